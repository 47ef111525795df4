"""A folder that the workflow fills and users may add to. Only files that the workflow wrote are ever deleted."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from motionscape.core.files import PARTIAL_PREFIX, atomic, link, remove

JOURNAL = ".files"


class OwnedFolder:
    def __init__(self, root: Path, journal: TextIO) -> None:
        self.root, self._journal = root, journal
        self.names: set[str] = set()

    def claim(self, name: str) -> Path:
        """The path of a file that belongs in the folder. It is on record before it exists, in case of a kill."""
        self.names.add(name)
        print(name, file=self._journal, flush=True)
        return self.root / name

    def write(self, name: str, content: str | bytes) -> None:
        with atomic(self.claim(name)) as partial:
            partial.write_bytes(content.encode() if isinstance(content, str) else content)

    def link(self, name: str, existing: Path) -> None:
        link(existing, self.claim(name))


@contextmanager
def owned_folder(root: Path) -> Iterator[OwnedFolder]:
    """When the block ends well, files that earlier runs claimed and this one did not are gone."""
    journal = root / JOURNAL
    # A last line with no end was cut short by a kill.
    earlier = set(journal.read_text(encoding="utf-8").split("\n")[:-1]) if journal.exists() else set()
    # The folder may have come from elsewhere, and its list must not reach outside it.
    earlier = {name for name in earlier if name and not name.startswith("/") and ".." not in name.split("/")}
    for parent in {root, *((root / name).parent for name in earlier)}:
        for path in list(parent.glob(f"{PARTIAL_PREFIX}*")):
            remove(path)
    _record(journal, earlier)
    with journal.open("a", encoding="utf-8") as file:
        yield (folder := OwnedFolder(root, file))
    stale = earlier - folder.names
    for name in stale:
        (root / name).unlink(missing_ok=True)
    for parent in sorted({parent for name in stale for parent in Path(name).parents}, reverse=True):
        with suppress(OSError):  # it still holds something
            (root / parent).rmdir()
    _record(journal, folder.names)


def disown(root: Path) -> None:
    """Deletes what the workflow wrote there, and the folder too if that was all."""
    if (root / JOURNAL).exists():
        with owned_folder(root):
            pass
        (root / JOURNAL).unlink()
        with suppress(OSError):
            root.rmdir()


def _record(journal: Path, names: Iterable[str]) -> None:
    with atomic(journal) as partial:
        partial.write_text("".join(f"{name}\n" for name in sorted(names)), encoding="utf-8")
