"""Writing files so that a kill or a full disk never leaves one that looks finished."""

import fcntl
import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")
PARTIAL_PREFIX = ".partial-"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A path to write a file or make a folder at. It replaces `path` only if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield partial
        if partial.is_dir():
            remove(path)
        partial.replace(path)
    finally:
        remove(partial)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def link(existing: Path, new: Path, symbolic: bool = False) -> None:
    """Give a file a second name, or copy it where the file system has no links."""
    if new.exists() and new.samefile(existing):
        return
    with atomic(new) as partial:
        try:
            if symbolic:
                partial.symlink_to(os.path.relpath(existing, new.parent))
            else:
                partial.hardlink_to(existing)
        except OSError:
            shutil.copyfile(existing, partial)


def lock_until_exit(path: Path, wait: bool) -> bool:
    """False if another process holds it and we don't `wait`. The lock ends with this process, however that ends."""
    lock = os.open(path, os.O_CREAT | os.O_WRONLY)
    try:
        fcntl.lockf(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        os.close(lock)
        return False
    return True


def write_json(path: Path, kind: type[T], value: T) -> None:
    with atomic(path) as partial:
        partial.write_bytes(TypeAdapter(kind).dump_json(value, indent=1))


def read_json(path: Path, kind: type[T]) -> T:
    return TypeAdapter(kind).validate_json(path.read_bytes())


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
