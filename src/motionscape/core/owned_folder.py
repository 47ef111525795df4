"""A folder that the workflow fills and users may change. Only what the workflow wrote is ever replaced or deleted.

A journal lists the workflow's files, each with what tells it from an edited one: its checksum, or its size.
"""

import hashlib
import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from motionscape.core.files import atomic, copy, link, remove_partials, remove_stale, sha256
from motionscape.core.progress import console

JOURNAL = ".files"
PROSE = ".md"  # meant to be edited, so the user's text stays in its place
Marks = dict[str, list[str]]  # by file name, the checksums or sizes that the workflow's own file may have


class OwnedFolder:
    def __init__(self, root: Path, journal: TextIO, marks: Marks, hard_links: bool) -> None:
        self.root, self._journal, self.marks, self._hard_links = root, journal, marks, hard_links
        self.names: set[str] = set()

    def claim(self, name: str, *marks: str) -> Path:
        """The path of a file that belongs in the folder. It is on record before it exists, in case of a kill."""
        if name not in self.names and self.is_edited(name):
            set_aside(self.root, name)
        self.names.add(name)
        # The old file's marks hold until it is replaced.
        print(name, *marks, *(self.marks.get(name, ()) if marks else ()), sep="\t", file=self._journal, flush=True)
        self.marks[name] = list(marks)
        return self.root / name

    def write(self, name: str, content: str | bytes) -> None:
        data = content.encode() if isinstance(content, str) else content
        if name.endswith(PROSE) and self.is_edited(name) and (self.root / name).read_bytes() != data:
            console.warning(f"{self.root / name} was edited, and stays as it is. Delete it to get a current one.")
            self.names.add(name)
            self.marks.setdefault(name, [])
            return
        with atomic(self.claim(name, hashlib.sha256(data).hexdigest()), durable=False) as partial:
            partial.write_bytes(data)

    def copy(self, name: str, existing: Path) -> None:
        (link if self._hard_links else copy)(existing, self.claim(name))

    def is_edited(self, name: str) -> bool:
        if not (path := self.root / name).is_file():
            return False
        if not (marks := self.marks.get(name)):
            return name.endswith(PROSE)
        return str(path.stat().st_size) not in marks and (all(map(str.isdigit, marks)) or sha256(path) not in marks)


@contextmanager
def owned_folder(root: Path, hard_links: bool = False) -> Iterator[OwnedFolder]:
    """When the block ends well, files that earlier runs claimed and this one did not are gone."""
    journal = root / JOURNAL
    # A last line with no end was cut short by a kill.
    lines = journal.read_text(encoding="utf-8").split("\n")[:-1] if journal.exists() else []
    earlier = {name: marks for name, *marks in (line.split("\t") for line in lines)}
    # The folder may have come from elsewhere, and its list must not reach outside it.
    earlier = {name: marks for name, marks in earlier.items() if name[:1] not in "/" and ".." not in name.split("/")}
    remove_partials({root, *((root / name).parent for name in earlier)})
    _record(journal, earlier)
    with journal.open("a", encoding="utf-8") as file:
        yield (folder := OwnedFolder(root, file, dict(earlier), hard_links))
    stale = earlier.keys() - folder.names
    for name in filter(folder.is_edited, stale):
        set_aside(root, name)
    remove_stale(root, stale)
    _record(journal, {name: folder.marks[name] or _size_mark(root / name) for name in folder.names})


def disown(root: Path) -> None:
    """Deletes what the workflow wrote there, and the folder too if that was all."""
    if (root / JOURNAL).exists():
        with owned_folder(root):
            pass
        (root / JOURNAL).unlink()
        with suppress(OSError):
            root.rmdir()


def set_aside(root: Path, name: str) -> None:
    """Copies a file that the user edited to the folder `ROOT.edited`, before the workflow replaces or removes it."""
    first = root.with_name(f"{root.name}.edited") / name
    places = itertools.chain([first], (first.with_stem(f"{first.stem}-{number}") for number in itertools.count(2)))
    place = next(place for place in places if not place.exists())
    copy(root / name, place)
    console.warning(f"{root / name} was edited, so your version has been saved as {place}")


def _size_mark(path: Path) -> list[str]:
    return [str(path.stat().st_size)] if path.is_file() and path.suffix != PROSE else []


def _record(journal: Path, marks: Marks) -> None:
    with atomic(journal) as partial:
        lines = ("\t".join([name, *marks[name]]) + "\n" for name in sorted(marks))
        partial.write_text("".join(lines), encoding="utf-8")
