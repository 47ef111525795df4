"""The version of the dataset's format, which each published table names in its schema."""

from pathlib import Path

import pyarrow as pa

from motionscape.core.errors import RunError

FORMAT_VERSION = 1
VERSION_KEY = b"motionscape_format_version"


def checked_version(schema: pa.Schema, root: Path) -> int | None:
    """None if the table names none, as when another program wrote it again. A newer one than ours raises RunError."""
    text = (schema.metadata or {}).get(VERSION_KEY, b"")
    if not text.isdigit():
        return None
    if (version := int(text)) > FORMAT_VERSION:
        raise RunError(
            f"{root} has format version {version}, and this program knows versions up to {FORMAT_VERSION}. "
            "Install a newer MotionScape."
        )
    return version
