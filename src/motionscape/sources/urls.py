"""What of a URL may be shown. A secret can't be told from a name, so paths and queries are private by default."""

import re
from urllib.parse import unquote, urlsplit

from motionscape.core.hashing import digest
from motionscape.sources.folders import is_video_name

SCHEME = r"(?:https?|ftp)://"
# Unlike urlsplit, this never raises on a sheet's free text.
PARTS = re.compile(
    r"(?P<scheme>\w+://)(?:[^/?#]*@)?(?P<place>[^?#]*)(?:\?(?P<query>[^#]*))?(?P<fragment>.*)", re.DOTALL
)
# It ends at a space, unless that is in a file's name before the query, and leaves a sentence its punctuation.
URL_IN_TEXT = re.compile(rf"{SCHEME}(?:[^\s?]+(?: [^\s?:]+)+\?[\w-]+=)?\S*(?<![.,;:!?)])", re.I)
# These decide a source's identity, and with it the folder of its download, so they must stay as they are.
RENEWED = re.compile(r"token|sig|key|secret|pass|pwd|auth|cred|session|expire|policy|jwt|hmac|^x-amz|^x-goog", re.I)
SECRET = re.compile(rf"{RENEWED.pattern}|^(?:pw|code|pin|otp)$", re.I)
IDENTIFIERS = {"v", "id", "bvid", "video", "file", "name", "title"}
LONGEST_PLAIN_VALUE = 11

# The public part of an address on well-known sites. Names come from it, and must not change with yt-dlp's version.
PUBLIC_PAGE = re.compile(
    r"https?://(?:(?:www|m|music|player)\.)?(?:"
    r"youtu\.be/[\w-]+|youtube(?:-nocookie)?\.com/(?:watch|(?:shorts|embed|live|v|c|channel|user)/[\w-]+|@[^/]+)"
    r"|vimeo\.com/(?:video/|channels/[\w-]+/|groups/[\w-]+/videos/|(?:album|showcase)/\d+/video/)?\d+"
    r"|dailymotion\.com/(?:embed/)?video/[\w-]+|dai\.ly/\w+|bilibili\.com/video/\w+|twitch\.tv/videos/\d+"
    r"|rumble\.com/v[\w.-]+|tiktok\.com/@[\w.-]+/video/\d+|(?:twitter|x)\.com/\w+/status/\d+"
    r"|instagram\.com/(?:p|reel|tv)/[\w-]+|flickr\.com/photos/[\w@-]+/\d+"
    r"|(?:archive\.org/(?:details|download)|(?:commons|upload)\.wikimedia\.org|creativecommons\.org"
    r"|(?:videos\.)?pexels\.com|(?:cdn\.)?pixabay\.com)/.+"
    r")(?:/$|(?=/|$))",
    re.I,
)
PAGE_PARAMETER = re.compile(
    r"(?:v|p|t|start|end|time_continue|list|index|start_radio|feature|ab_channel|app|si|pp|hl|rel|autoplay|share|fl|fe"
    r"|from|ref|lang|s|utm_\w+)="
)
MARK_DIGITS = 12


def is_url(text: str) -> bool:
    return re.match(SCHEME, text, re.I) is not None


def is_well_formed(url: str) -> bool:
    try:
        return bool(urlsplit(url).hostname) and urlsplit(url).port != 0
    except ValueError:
        return False


def public_url(url: str) -> str:
    """Fit to publish: a page of a well-known site, or else the host with a hash in place of the path and query."""
    if page := public_page(url):
        return page
    if is_host_only(cleared := cleared_url(url)):
        fragment = _split(url)[2]
        return cleared + fragment * bool(re.fullmatch(r"(?:#[0-9a-f]{8,12})+", fragment))  # a name stays itself
    return f"{'/'.join(_split(url)[0].split('/')[:3])}#{digest(ascii(cleared))[:MARK_DIGITS]}"


def public_page(url: str) -> str | None:
    address, parameters, _ = _split(cleared_url(url))
    page = PUBLIC_PAGE.match(address)
    return _joined(page[0], list(filter(PAGE_PARAMETER.match, parameters))) if page else None


def is_host_only(url: str) -> bool:
    """Such a name of a source leads to no video."""
    address, parameters, _ = _split(url)
    return address.rstrip("/").count("/") <= 2 and not any(parameters)


def cleared_url(url: str) -> str:
    """One that the user gave as a credit: less any login, fragment, and parameter that is long or named as a secret."""
    address, parameters, _ = _split(url)
    return _joined(address, [each for each in parameters if not (SECRET.search(_key(each)) or _is_obscure(each))])


def with_public_urls(text: str) -> str:
    return URL_IN_TEXT.sub(lambda found: public_url(found[0]), text)


def without_credentials(text: str) -> str:
    """For text whose URLs are cleared. Any other text needs `with_public_urls`."""
    return URL_IN_TEXT.sub(lambda found: (public_url if is_host_only(found[0]) else cleared_url)(found[0]), text)


def lasting_url(url: str) -> str:
    """What tells one video from another, and stays the same when a password or a file's signature is renewed.

    Where the path names no video, a `key` or a `token` may be all that does. So this is not fit to publish.
    """
    address, parameters, fragment = _split(url)
    if is_video_name(address):
        parameters = [each for each in parameters if not RENEWED.search(_key(each))]
    return _joined(address, parameters) + fragment


def _split(url: str) -> tuple[str, list[str], str]:
    """The address without its login, the parameters and the fragment."""
    parts = PARTS.fullmatch(url)
    assert parts
    return parts["scheme"].lower() + parts["place"], (parts["query"] or "").split("&"), parts["fragment"]


def _joined(address: str, parameters: list[str]) -> str:
    return f"{address}?{query}" if (query := "&".join(parameters)) else address


def _key(parameter: str) -> str:
    return unquote(parameter).partition("=")[0]


def _is_obscure(parameter: str) -> bool:
    key, _, value = unquote(parameter).partition("=")
    return key.lower() not in IDENTIFIERS and len(value or key) > LONGEST_PLAIN_VALUE
