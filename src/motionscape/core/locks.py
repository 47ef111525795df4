"""Locks that end with their process at the latest, so that a kill leaves nothing to unlock."""

from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

FOR_EVER = -1
_held: list[BaseFileLock] = []  # a lock that nothing refers to is released


def file_lock(path: Path, wait_s: float = FOR_EVER) -> BaseFileLock:
    """For a `with` block, which raises `Timeout` after `wait_s`. Never a marker file, which would outlive a kill."""
    return FileLock(path, timeout=wait_s, fallback_to_soft=False)


def lock_until_exit(path: Path, wait_s: float = 0) -> bool:
    """False if another process still holds it after `wait_s`."""
    try:
        (lock := file_lock(path, wait_s)).acquire()
    except Timeout:
        return False
    _held.append(lock)
    return True


def is_locked(path: Path) -> bool:
    try:
        with file_lock(path, 0):
            return False
    except Timeout:
        return True
