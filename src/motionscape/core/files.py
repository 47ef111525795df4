"""Writing files so that a kill, a power cut or a full disk never leaves one that looks finished."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")
PARTIAL_PREFIX = ".partial-"


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """An unused name in the same folder. Whatever is left under it goes when the block ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield partial
    finally:
        remove(partial)


@contextmanager
def atomic(path: Path, durable: bool = True) -> Iterator[Path]:
    """A path to write a file or make a folder at. It replaces `path` only if the block ends well.

    `durable` waits for the disk, which is too slow for many small files that are easily made again.
    """
    with scratch_beside(path) as partial:
        yield partial
        if durable:
            sync(partial)
        if partial.is_dir():
            remove(path)
        partial.replace(path)


def sync(path: Path) -> None:
    """Returns once the file, or the folder with all that it holds, is on the disk."""
    for each in (*path.rglob("*"), path):
        descriptor = os.open(each, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def remove_stale(root: Path, names: Iterable[str]) -> None:
    """Removes these files under `root`, and the subfolders that this leaves empty."""
    paths = list(map(Path, names))
    for path in paths:
        remove(root / path)
    for parent in sorted({parent for path in paths for parent in path.parents[:-1]}, reverse=True):
        with suppress(OSError):  # it still holds something
            (root / parent).rmdir()


def remove_partials(folders: Iterable[Path]) -> None:
    """Removes what killed writers left. No writer may be at work there."""
    for path in [path for folder in folders for path in folder.glob(f"{PARTIAL_PREFIX}*")]:
        remove(path)


def link(existing: Path, new: Path, symbolic: bool = False) -> None:
    """Give a file a second name, or copy it where the file system has no links."""
    if new.exists() and new.samefile(existing):
        return
    with atomic(new, durable=False) as partial:
        try:
            if symbolic:
                partial.symlink_to(os.path.relpath(existing, new.parent))
            else:
                partial.hardlink_to(existing)
        except OSError:
            shutil.copy2(existing, partial)


def copy(existing: Path, new: Path) -> None:
    """For what users can reach: unlike a link, a copy can be edited without changing the original."""
    if not (new.exists() and stamp(new) == stamp(existing) and not new.samefile(existing)):
        with atomic(new, durable=False) as partial:
            shutil.copy2(existing, partial)


def stamp(path: Path) -> tuple[int, int]:
    """A file's size and date, which stand in for its content where reading that would take too long."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def write_json(path: Path, kind: type[T], value: T, private: bool = False) -> None:
    with atomic(path) as partial:
        partial.touch(0o600 if private else 0o666)
        partial.write_bytes(TypeAdapter(kind).dump_json(value, indent=1))


def read_json(path: Path, kind: type[T]) -> T:
    return TypeAdapter(kind).validate_json(path.read_bytes())


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
