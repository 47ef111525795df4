"""Short hashes of values, for names and keys."""

import hashlib

from pydantic_core import to_json


def digest(*values: object) -> str:
    """Of anything JSON can hold, settings and dataclasses included."""
    return hashlib.sha256(to_json(values)).hexdigest()[:20]


def clip_id_prefix(source: str, content_hash: str) -> str:
    """The part of a clip's id that stands for its video."""
    return digest(source, content_hash)[:12]
