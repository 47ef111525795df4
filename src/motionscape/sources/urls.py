"""URLs without their credentials."""

import re
from urllib.parse import unquote, urlsplit

from motionscape.sources.folders import is_video_name

SCHEME = r"(?:https?|ftp)://"
# Unlike urlsplit, this never raises on a sheet's free text.
PARTS = re.compile(
    r"(?P<scheme>\w+://)(?:[^/?#]*@)?(?P<place>[^?#]*)(?:\?(?P<query>[^#]*))?(?P<fragment>.*)", re.DOTALL
)
# It ends at a space, unless that is in a file's name before the query, and leaves a sentence its punctuation.
URL_IN_TEXT = re.compile(rf"{SCHEME}(?:[^\s?]+(?: [^\s?:]+)+\?[\w-]+=)?\S*(?<![.,;:!?)])", re.I)
SECRET = re.compile(r"token|sig|key|secret|pass|pwd|auth|cred|session|expire|policy|jwt|hmac|^x-amz|^x-goog", re.I)
IDENTIFIERS = {"v", "id", "bvid", "video", "file", "name", "title"}
LONGEST_PLAIN_VALUE = 11


def is_url(text: str) -> bool:
    return re.match(SCHEME, text, re.I) is not None


def is_well_formed(url: str) -> bool:
    try:
        return bool(urlsplit(url).hostname) and urlsplit(url).port != 0
    except ValueError:
        return False


def public_url(url: str) -> str:
    """Fit to publish: no login, no fragment, no parameter named like a secret and no long one of unknown meaning."""
    address, parameters, _ = _split(url)
    return _joined(address, [each for each in parameters if not (_is_secret(each) or _is_obscure(each))])


def without_credentials(text: str) -> str:
    """With each URL in it made fit to publish."""
    return URL_IN_TEXT.sub(lambda found: public_url(found[0]), text)


def lasting_url(url: str) -> str:
    """What tells one video from another, and stays the same when a password or a file's signature is renewed.

    Where the path names no video, a `key` or a `token` may be all that does. So this is not fit to publish.
    """
    address, parameters, fragment = _split(url)
    if is_video_name(address):
        parameters = [each for each in parameters if not _is_secret(each)]
    return _joined(address, parameters) + fragment


def _split(url: str) -> tuple[str, list[str], str]:
    """The address without its login, the parameters and the fragment."""
    parts = PARTS.fullmatch(url)
    assert parts
    return parts["scheme"].lower() + parts["place"], (parts["query"] or "").split("&"), parts["fragment"]


def _joined(address: str, parameters: list[str]) -> str:
    return f"{address}?{query}" if (query := "&".join(parameters)) else address


def _is_secret(parameter: str) -> bool:
    return SECRET.search(unquote(parameter).partition("=")[0]) is not None


def _is_obscure(parameter: str) -> bool:
    key, _, value = unquote(parameter).partition("=")
    return key.lower() not in IDENTIFIERS and len(value or key) > LONGEST_PLAIN_VALUE
