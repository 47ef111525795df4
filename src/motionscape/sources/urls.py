"""URLs without their credentials."""

import re
from urllib.parse import unquote, urlsplit, urlunsplit

SECRET = re.compile(r"token|sig|key|secret|pass|pwd|auth|cred|session|expire|policy|jwt|hmac|^x-amz|^x-goog", re.I)
IDENTIFIERS = {"v", "id", "bvid", "video", "file", "name", "title"}
LONGEST_PLAIN_VALUE = 11


def is_url(text: str) -> bool:
    return re.match(r"(https?|ftp)://", text, re.I) is not None


def public_url(url: str) -> str:
    """Fit to publish: no login, no parameter named like a secret, and no long one whose meaning is unknown."""
    return _without(url, unknown_too=True)


def lasting_url(url: str) -> str:
    """What stays the same when a password or a signature is renewed."""
    return _without(url, unknown_too=False)


def _without(url: str, unknown_too: bool) -> str:
    def is_kept(parameter: str) -> bool:
        key, _, value = unquote(parameter).partition("=")
        unknown = key.lower() not in IDENTIFIERS and len(value or key) > LONGEST_PLAIN_VALUE
        return not (SECRET.search(key) or (unknown and unknown_too))

    parts = urlsplit(url)
    query = "&".join(filter(is_kept, parts.query.split("&")))
    return urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2], parts.path, query, ""))
