"""From the `videos` and `exclude` settings to the run's sources."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from motionscape.core.errors import RunError
from motionscape.core.hashing import digest
from motionscape.sources.excluding import without_excluded
from motionscape.sources.folders import SUFFIXES, videos_in, why_not_a_file
from motionscape.sources.sheet import SHEET_SUFFIXES, read_sheet
from motionscape.sources.source import Source
from motionscape.sources.text_list import LIST_SUFFIX, read_list
from motionscape.sources.urls import cleared_url, is_url, is_well_formed, lasting_url, public_url

WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")


def list_sources(videos: Iterable[str], exclude: Sequence[str], output: Path) -> list[Source]:
    """Each video once, however often and by whatever path it is listed, and under a name of its own."""
    by_identity: dict[str, Source] = {}
    for entry in videos:
        for source in _entry(entry, output):
            identity = lasting_url(source.url) if source.url else os.path.realpath(str(source.path))
            by_identity[identity] = _merged(by_identity[identity], source) if identity in by_identity else source
    by_name: dict[str, Source] = {}
    for source in by_identity.values():
        name = next(name for name in _names(source) if name not in by_name)
        by_name[name] = source if name == source.name else replace(source, name=name)
    sources = without_excluded(list(by_name.values()), exclude)
    if not sources:
        raise RunError("`exclude` leaves no video.")
    return sources


def _entry(entry: str, output: Path) -> Iterator[Source]:
    path = Path(entry).expanduser()
    suffix = path.suffix.lower()
    if is_url(entry) or suffix not in (*SHEET_SUFFIXES, LIST_SUFFIX) or not path.is_file():
        yield from _videos(entry, Path(), output, "videos")
    elif suffix == LIST_SUFFIX:
        for place, video in read_list(path):
            yield from _videos(video, path.parent, output, place, named_as_written=True)
    else:
        for row in read_sheet(path):
            for source in _videos(row.video, path.parent, output, row.place, named_as_written=True):
                is_cleared = source.url and row.excerpt.columns.get("url") == cleared_url(source.url)
                name = row.excerpt.columns["url"] if is_cleared else source.name
                yield replace(source, name=name, excerpts=[row.excerpt], lens=row.lens)


def _videos(entry: str, base: Path, output: Path, place: str, named_as_written: bool = False) -> Iterator[Source]:
    if is_url(entry):
        if not is_well_formed(entry):
            host = re.split("[/?#]", entry.partition("//")[2].rpartition("@")[2])[0]
            raise RunError(f"{place}: the URL at {host} is not valid. In a password, write / ? # as %2F %3F %23.")
        yield Source(public_url(entry), url=entry)
        return
    base = Path(os.path.normpath(base.absolute()))
    path = (base / Path(entry).expanduser()).absolute()
    if not entry or not os.path.lexists(path):
        raise RunError(f"{place}: there is no file or folder {entry!r} (looked for {path}).")
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        raise RunError(f'{place}: {path.name} is a workbook, and a sheet must be .csv or .tsv. Save it as "CSV UTF-8".')
    is_folder = path.is_dir()
    if not is_folder and (fault := why_not_a_file(path)):
        raise RunError(f"{place}: {entry!r} can't be used: {fault}.")
    if not is_folder and path.suffix.lower() in (*SHEET_SUFFIXES, LIST_SUFFIX):
        raise RunError(f"{place}: {path.name} is itself a list. Name it under `videos`.")
    files = list(videos_in(path, output)) if is_folder else [path]
    if not files:
        raise RunError(f"{place}: the folder {entry!r} holds no video. Looked for: {SUFFIXES}")
    inside_base = named_as_written and ".." not in path.parts and path.is_relative_to(base)
    root = base if inside_base else path if is_folder else path.parent
    for file in files:
        try:
            status = file.stat()
        except OSError as error:
            raise RunError(f"{place}: {file} can't be read: {error.strerror}.") from None
        yield Source(_text(file.relative_to(root).as_posix()), str(file), None, status.st_size, status.st_mtime_ns)


def _merged(first: Source, again: Source) -> Source:
    if first.lens and again.lens and first.lens != again.lens:
        raise RunError(f"{first.name} is listed with two different lenses.")
    excerpts = [*first.excerpts, *(each for each in again.excerpts if each not in first.excerpts)]
    return replace(first, excerpts=excerpts, lens=first.lens or again.lens)


def _names(source: Source) -> Iterator[str]:
    """Its own name, then ever longer ones for when that is taken."""
    yield source.name
    parts = Path(source.path).resolve().parts[1:] if source.path else ()
    for count in range(source.name.count("/") + 2, len(parts) + 1):
        yield _text("/".join(parts[-count:]))
    mark = digest(ascii(source.path or lasting_url(str(source.url))))[:8]
    yield f"{source.name}#{mark}" if source.url else f"{mark}/{source.name}"


def _text(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")
