"""Finds the sources that a user means by a name, a path, a URL or a pattern."""

import glob
import re
import unicodedata
from collections import defaultdict
from fnmatch import translate
from functools import cached_property
from pathlib import Path, PurePosixPath

from motionscape.sources.source import Source
from motionscape.sources.urls import cleared_url, is_url, lasting_url


class SourceIndex:
    """The names of the sources, by all that a user may call them."""

    def __init__(self, sources: list[Source]) -> None:
        self.by_name: dict[str, set[str]] = defaultdict(set)
        self.by_part: dict[str, set[str]] = defaultdict(set)  # the file and the folders of a name
        self.by_place: dict[Path | str, set[str]] = defaultdict(set)  # a URL, or a path and its folders
        self.by_address: dict[str, set[str]] = defaultdict(set)  # with the path that a URL's name leaves out
        for source in sources:
            self.by_name[name := _plain(source.name)].add(source.name)
            if source.url:
                self.by_place[lasting_url(source.url)].add(source.name)
                self.by_address[_plain(cleared_url(source.url))].add(source.name)
                continue
            for part in PurePosixPath(name).name, *map(str, PurePosixPath(name).parents[:-1]):
                self.by_part[part].add(source.name)
            for place in (path := Path(str(source.path)).resolve()), *path.parents:
                self.by_place[place].add(source.name)

    def names_ending_in(self, entry: str) -> set[str]:
        """Of the files and folders whose path ends so."""
        parts = Path(entry).parts
        places = self._places_by_last_part.get(parts[-1], ()) if parts else ()
        return set[str]().union(*(self.by_place[place] for place in places if place.parts[-len(parts) :] == parts))

    @cached_property
    def _places_by_last_part(self) -> dict[str, list[Path]]:
        places = defaultdict(list)
        for place in self.by_place:
            if isinstance(place, Path):
                places[place.name].append(place)
        return places

    def names_meant_by(self, entry: str, base: Path = Path()) -> set[str]:
        """A relative path starts at `base`."""
        # A name that is some video's whole `source` is not also taken for a part of another's.
        names = self.by_name.get(_plain(entry)) or self.by_part.get(_plain(entry), set())
        if is_url(entry):
            names = names or self.by_place.get(lasting_url(entry)) or self.by_address.get(_plain(entry), set())
        else:
            paths = [base / Path(entry).expanduser()]
            if "*" in entry and "/" in entry:
                paths += map(Path, glob.glob(str(paths[0])))  # noqa: PTH207 (the pattern may be absolute)
            names = names.union(*(self.by_place.get(path.resolve(), ()) for path in paths))
        if "*" in entry:
            fits = re.compile(translate(_plain(entry)), re.IGNORECASE).match
            known = (*self.by_name.items(), *self.by_address.items())
            names = names.union(*(these for name, these in known if fits(name) or fits(name.rpartition("/")[2])))
        return names


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).rstrip("/")
