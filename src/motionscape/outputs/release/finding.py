"""The files that may be a release's source: in the user's folders, or at its URL."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

from motionscape.config.machines import DownloadSettings
from motionscape.core.errors import RunError
from motionscape.core.files import sha256, stamp
from motionscape.core.hashing import digest
from motionscape.core.progress import console, progress
from motionscape.core.store import Store
from motionscape.core.terminal import printable
from motionscape.outputs.release.package import Row
from motionscape.sources.folders import videos_in, why_not_a_file
from motionscape.sources.urls import is_host_only, is_url
from motionscape.stages.download import download

NOT_FOUND = "no file was found for it, and it was not downloaded"
NO_URL = "no file was found for it, and it has no URL"
NOT_DOWNLOADED = "the download failed, and may work another time"
# Files whose name and content say nothing are tried for every source, which is affordable only if they are few.
MOST_STRAYS = 8
SOURCE_COLUMNS = ("source", "source_sha256", "url", "title")


@dataclass(frozen=True)
class Candidate:
    path: Path | None
    fault: str | None = None  # why there is no path
    is_stray: bool = False


class Finder:
    def __init__(
        self,
        folders: Sequence[Path],
        sources: Iterable[Row],
        output: Path,
        store: Store,
        downloads: DownloadSettings | None,
    ) -> None:
        self.store, self.downloads = store, downloads
        if lacking := [folder for folder in folders if not folder.exists()]:
            raise RunError(f"There is no file or folder {lacking[0]}.")
        for place in folders:
            if not place.is_dir() and (fault := why_not_a_file(place)):
                raise RunError(f"{place} can't be used: {fault}.")
        files = [file for place in folders for file in (videos_in(place, output) if place.is_dir() else [place])]
        self._by_key: dict[str, list[Path]] = defaultdict(list)
        for file in progress(files, len(files), "files read"):
            # yt-dlp names a file "title [id]".
            for key in {self.checksum(file), _plain(file.stem), *map(_plain, re.findall(r"\[(.+?)\]", file.stem))}:
                self._by_key[key].append(file)
        claimed = {file for source in sources for file in self._named(source)} if files else set()
        strays = [file for file in files if file not in claimed]
        self._strays = strays if len(strays) <= MOST_STRAYS else []

    def checksum(self, file: Path) -> str:
        place = digest(ascii(file.absolute()))
        return self.store.fetch(
            "checksums", place, stamp(file), ".txt", lambda path: path.write_text(sha256(file))
        ).read_text()

    def candidates(self, row: Row) -> Iterator[Candidate]:
        """The likeliest first. Nothing is downloaded until the files are used up."""
        yield from map(Candidate, self._named(row))
        yield from (Candidate(file, is_stray=True) for file in self._strays)
        url = next((text for text in (row["source"], row["url"]) if text and _is_link(text)), None)
        if url is None or self.downloads is None:
            yield Candidate(None, NOT_FOUND if url else NO_URL)
            return
        # Where a site offers several sizes, the one that was annotated.
        settings = self.downloads.model_copy(update={"max_height": min(row["width"], row["height"])})
        try:
            fetched = download(url, settings)
        except RunError as error:
            console.warning(printable(error))
            yield Candidate(None, NOT_DOWNLOADED)
        else:
            yield Candidate(fetched.path, fetched.fault)

    def _named(self, row: Row) -> list[Path]:
        names = [row["title"] or ""]
        for text in filter(None, (row["source"], row["url"])):
            path, query = (unquote(urlsplit(text).path), urlsplit(text).query) if is_url(text) else (text, "")
            names += [*parse_qs(query).get("v", []), PurePosixPath(path).stem]
        keys = [row["source_sha256"], *map(_plain, reversed(names))]
        return list(dict.fromkeys(file for key in keys if key for file in self._by_key.get(key, [])))


def _is_link(text: str) -> bool:
    return is_url(text) and not is_host_only(text)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())
