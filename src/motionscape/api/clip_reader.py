"""Frames by number from a published clip, decoding as little else as H.264 allows."""

from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import numpy as np

from motionscape.core.arrays import Array
from motionscape.core.errors import RunError

SEEK_GAP_FRAMES = 30  # decoding through a shorter gap is cheaper than seeking over it


class ClipReader:
    """Clips play at a steady rate from time 0, so a frame's number follows from its time. Keeps its place."""

    def __init__(self, path: Path, fps: float) -> None:
        self.path, self._container = path, av.open(str(path))
        self._stream = self._container.streams.video[0]
        self._stream.codec_context.thread_count = 1
        self._ticks = 1 / (fps * float(self._stream.time_base or 1))
        self._packets = self._container.demux(self._stream)
        self._decoded: deque[av.VideoFrame] = deque()
        self._next = 0  # every frame from this one on is still to come

    def __del__(self) -> None:
        if hasattr(self, "_container"):
            self._container.close()

    def frames(self, numbers: Sequence[int] | Array) -> Iterator[av.VideoFrame]:
        """In any order and with repeats; rising order is the fast one."""
        numbers = np.asarray(numbers).tolist()
        wanted, last, at = set(numbers), max(numbers, default=0), None
        resumes, self._next = self._next, 2**62  # the place is lost if the caller stops early
        for number in numbers:
            if number != at:
                if not 0 <= number - resumes <= SEEK_GAP_FRAMES:
                    self._container.seek(round(number * self._ticks), stream=self._stream)
                    self._packets = self._container.demux(self._stream)
                    self._decoded.clear()
                frame, at, resumes = self._decode_to(number, wanted, last), number, number + 1
            yield frame
        self._next = max(resumes, last + 1) if at == last else self._next

    def _decode_to(self, number: int, wanted: set[int], last: int) -> av.VideoFrame:
        while True:
            while self._decoded:
                if self._number((frame := self._decoded.popleft()).pts) == number:
                    return frame
            if (packet := next(self._packets, None)) is None:
                raise RunError(f"{self.path} has no frame {number}.")
            shows = self._number(packet.pts)
            # An unwanted frame is decoded only if others are built on it.
            self._stream.codec_context.skip_frame = "DEFAULT" if shows in wanted or shows > last else "NONREF"
            self._decoded.extend(self._stream.decode(packet))

    def _number(self, pts: int | None) -> int:
        return -1 if pts is None else round(pts / self._ticks)
