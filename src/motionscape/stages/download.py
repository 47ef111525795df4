"""Download: fetches a URL with yt-dlp, once for all runs."""

import io
import logging
import re
import time
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from platformdirs import user_cache_path
from yt_dlp import YoutubeDL
from yt_dlp.extractor import get_info_extractor
from yt_dlp.utils import DownloadError

from motionscape.config.machines import DownloadSettings
from motionscape.core.errors import InputError, RunError
from motionscape.core.files import read_json, write_json
from motionscape.core.hashing import digest
from motionscape.core.locks import file_lock
from motionscape.records.source_file import SourceFile
from motionscape.sources.urls import is_url, lasting_url, public_page, public_url, with_public_urls

# Checked first, because YouTube's message for throttling also begins "Video unavailable".
# A failure after the page was read is an expired link more often than a removal.
PASSING = re.compile(r"try again later|rate.?limit|too many requests|not a bot|captcha|video data|fragment", re.I)
LASTING = {
    "the video is private": r"private video|video is private|members.only|confirm your age|HTTP Error 401",
    "the video was removed": r"been removed|was removed|no longer available|been terminated|HTTP Error (404|410)",
    "the video is blocked here": r"in your country|from your location|geo.?restrict|HTTP Error 451",
    "the video is unavailable": r"video (is )?(unavailable|not available)",
    "there is no video at the URL": r"Unsupported URL|No video formats found",
}
# Extractors for which the address is itself the permission to watch.
SHARE_LINKS = re.compile(
    r"Generic|Dropbox|GoogleDrive|OneDrive|SharePoint|Microsoft(?:Stream|Embed)|Box$|YandexDisk|Gofile|Zoom|Webex|Cisco"
    r"|Loom|Panopto|Kaltura|Wistia|Vidyard|CloudflareStream|BunnyCdn|Mux|Screen|Vimeo(?:Review|Pro)"
)


def download(url: str, settings: DownloadSettings) -> SourceFile:
    """A video that is gone is a result, with its fault. Anything that may pass raises RunError."""
    root = settings.folder or user_cache_path("motionscape") / "downloads"
    folder = root / digest(lasting_url(url), settings.max_height)
    folder.mkdir(parents=True, exist_ok=True)
    record = folder / "download.json"
    with file_lock(folder / "lock"):
        if record.exists():
            known = read_json(record, SourceFile)
            if (path := folder / Path(known.path or "").name).is_file() and path.stat().st_size == known.size:
                return _fit_to_publish(replace(known, path=path), url)
        _wait_for_turn(root / f"{digest(urlsplit(url).hostname)}.turn", settings.pause_seconds)
        try:
            fetched = _fetch(url, folder, settings)
        except InputError as fault:
            return SourceFile(None, details={"url": public_page(url)}, fault=str(fault))
        write_json(record, SourceFile, fetched)
        return _fit_to_publish(fetched, url)


def _fit_to_publish(fetched: SourceFile, url: str) -> SourceFile:
    """Also of a download that an earlier version recorded, with the path under `url` and no `page`."""
    details = dict(fetched.details)
    details["url"] = details.pop("page", None) or public_page(url)
    if title := details.get("title"):
        details["title"] = None if not details["url"] and _is_from_path(title, url) else with_public_urls(title)
    return replace(fetched, details=details)


def _is_from_path(title: str | None, url: str) -> bool:
    """For want of a title, yt-dlp takes the end of the path."""
    return re.sub(r" \(\d+\)$", "", title or "") in unquote(url)


def canonical_page(info: dict[str, Any]) -> str | None:
    """The video's public page, if an extractor that knows the site gives one."""
    page, extractor = info.get("webpage_url") or "", info["extractor_key"]
    if SHARE_LINKS.match(extractor) or not get_info_extractor(extractor).suitable(page) or not is_url(page):
        return None
    if known := public_page(page):
        return known
    if info.get("availability") not in (None, "public"):
        return None
    # Many extractors hand back the address that they were given, query and all.
    parts = urlsplit(page)
    query = urlencode([(key, value) for key, value in parse_qsl(parts.query) if value == info["id"]])
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query=query, fragment="").geturl()


def lasting_fault(message: str) -> str | None:
    if PASSING.search(message) or re.search(r"HTTP Error (429|5\d\d)", message):
        return None
    return next((fault for fault, pattern in LASTING.items() if re.search(pattern, message, re.I)), None)


def _wait_for_turn(turn: Path, pause_seconds: float) -> None:
    with file_lock(turn.with_suffix(".lock")):
        if turn.exists():
            time.sleep(min(max(turn.stat().st_mtime + pause_seconds - time.time(), 0), pause_seconds))
        turn.touch()


def _fetch(url: str, folder: Path, settings: DownloadSettings) -> SourceFile:
    silent = logging.Logger("yt-dlp", logging.CRITICAL)  # its messages quote the URL, password and all
    options: dict[str, Any] = {
        # One stream, so that nothing needs merging by FFmpeg. At equal size H.264 wins: its frames can be copied.
        "format": "bv[dynamic_range=?SDR]/bv*/b",
        "format_sort": [f"res:{settings.max_height}", "fps", "vcodec:h264"],
        "paths": {"home": str(folder)},
        "outtmpl": "video-%(format_id).40s.%(ext)s",  # so that a broken transfer is never resumed from another format
        "overwrites": True,
        "noplaylist": True,
        "extract_flat": "in_playlist",
        "playlist_items": "1:2",
        "fixup": "never",
        "retries": 3,
        "fragment_retries": 3,
        "skip_unavailable_fragments": False,
        "socket_timeout": 60,
        "logger": silent,
        "cookiefile": settings.cookies and _cookies(settings.cookies),
    }
    try:
        with YoutubeDL(options) as downloader:
            info = downloader.extract_info(url, download=False)
            if len(entries := info.get("entries", [info])) != 1:
                raise InputError("the URL is a playlist, not one video")
            if entries[0].get("is_live"):
                raise InputError("the URL is a live stream")
            info = downloader.process_ie_result(entries[0], download=True)
    except DownloadError as error:
        # After the extractor's name stands the video's id, which may be the end of the path.
        message = with_public_urls(re.sub(r"^ERROR: (?:\[[\w:]+\] (?:(?!Unable|Unsupported).*?: )?)?", "", str(error)))
        if fault := lasting_fault(message):
            raise InputError(fault) from None
        raise RunError(f"Could not download {public_url(url)}: {_without_parts_of(url, message)}") from None
    path = Path(info["requested_downloads"][0]["filepath"])
    details = {key: info.get(key) and str(info[key]) for key in ("title", "uploader", "license")}
    details |= {"page": canonical_page(info), "source_format": info.get("format_id")}
    if not details["page"] and _is_from_path(details["title"], info.get("webpage_url") or ""):  # after a redirect
        details["title"] = None
    return SourceFile(path, path.stat().st_size, details)


def _without_parts_of(url: str, message: str) -> str:
    """HTTP libraries quote a path without its host, where no search for URLs finds it."""
    parts = urlsplit(url)
    for private in (parts.query, parts.path, unquote(parts.path), parts.password):
        if private and len(private) > 1:
            message = message.replace(private, "…")
    return message


def _cookies(path: Path) -> io.StringIO:
    """A copy, because yt-dlp would write to the user's file."""
    if not path.is_file():
        raise RunError(f"download.cookies: there is no file {path}.")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    for number, line in enumerate(text.split("\n"), 1):
        # Left to yt-dlp, such a line would be printed, and the download tried without it.
        if line.strip() and not re.match("#(?!HttpOnly_)", line) and line.count("\t") != 6:
            raise RunError(
                f"download.cookies: line {number} of {path} is not in Netscape format, seven fields parted by tabs."
            )
    return io.StringIO(f"# Netscape HTTP Cookie File\n{text}")
