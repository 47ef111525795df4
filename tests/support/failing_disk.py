"""A disk on which reading one file fails, at the system call."""

import os
from types import SimpleNamespace


def fail_reads(monkeypatch, path, code, from_byte=0):
    """Reads that start at `from_byte` or later fail, for as long as `is_failing` stays true."""
    disk, pread, inode = SimpleNamespace(is_failing=True), os.pread, path.stat().st_ino

    def failing(descriptor, count, offset):
        if disk.is_failing and os.fstat(descriptor).st_ino == inode:
            if offset >= from_byte:
                raise OSError(code, os.strerror(code))
            count = min(count, from_byte - offset)
        return pread(descriptor, count, offset)

    monkeypatch.setattr(os, "pread", failing)
    return disk
