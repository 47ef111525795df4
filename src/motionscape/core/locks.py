"""Locks that last as long as their process, so that a kill leaves nothing to unlock."""

from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

FOR_EVER = -1
_held: list[BaseFileLock] = []  # a lock that nothing refers to is released


def lock_until_exit(path: Path, wait_s: float = 0) -> bool:
    """False if another process still holds it after `wait_s`."""
    try:
        (lock := FileLock(path, timeout=wait_s, thread_local=False)).acquire()
    except Timeout:
        return False
    _held.append(lock)
    return True


def is_locked(path: Path) -> bool:
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True
