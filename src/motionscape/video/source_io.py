"""Reading a source's bytes so that a fault of the disk or the network is never taken for one of the video."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from motionscape.core.errors import RunError
from motionscape.core.files import stamp


class ReadError(RunError):
    """It may pass, so nothing may be concluded about the video."""

    def __init__(self, path: Path, cause: str | None) -> None:
        super().__init__(f"{path} could not be read: {cause}. Check the file and its disk, and run again.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ReadError(path, error.strerror) from error


class FileStamp:
    """A file's size and date, for work that opens it more than once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._first = self._now()

    def check(self) -> None:
        if self._now() != self._first:
            raise ReadError(self.path, "it changed meanwhile")

    def _now(self) -> tuple[int, int]:
        with reading(self.path):
            return stamp(self.path)


class SourceReader:
    """A file for FFmpeg to read through. Its demuxers take a failed read for the file's end, so `check` must tell."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, f"file:{path}"  # FFmpeg guesses some formats from the name
        with reading(path):
            self._file = path.open("rb", buffering=0)
            self.size = os.fstat(self._file.fileno()).st_size
        self._position = 0
        self._failure: str | None = None

    def check(self) -> None:
        if self._failure:
            raise ReadError(self.path, self._failure)

    @property
    def is_at_end(self) -> bool:
        return self._position >= self.size

    def read(self, count: int) -> bytes:
        if self._failure or self.is_at_end:
            return b""
        try:
            data = os.pread(self._file.fileno(), count, self._position)
        except OSError as error:
            self._failure = error.strerror or repr(error)
            return b""
        if not data:
            self._failure = "it became shorter meanwhile"
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int) -> int:
        position = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self.size}[whence]
        if position < 0:  # as a damaged index may ask
            return -1
        self._position = position
        return position

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        self._file.close()
