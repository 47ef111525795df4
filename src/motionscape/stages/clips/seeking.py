"""A source's frames by number, checked against the timestamps that ingest saw."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import av
import numpy as np

from motionscape.core.arrays import Array
from motionscape.core.errors import InputError, RunError
from motionscape.timeline import Span
from motionscape.video.picture import Picture
from motionscape.video.source import NO_PTS, SourceVideo
from motionscape.video.source_io import ReadError

# A seek may land too late, as in transport streams and open groups of pictures. Then it is tried from further back.
STEPS_BACK_FRAMES = (0, 16, 300, 3000)
SHORT_GAP_FRAMES = 30


class NumberedSource:
    def __init__(self, path: Path, pts: Array, threads: int) -> None:
        self.path, self.pts, self.threads = path, pts, threads
        self.is_seekable = bool(pts[0] != NO_PTS and (pts[1:] > pts[:-1]).all())
        self.video = self._open()
        frames = self.video.frames()
        if (first := next(frames, None)) is None:
            raise ReadError(path, "it no longer holds the frames that it did")
        self.picture = Picture.of(first, self.video.stream)
        self.is_published_as_decoded = self.picture.leaves_unchanged(first)
        self.extradata = self.video.stream.codec_context.extradata or b""
        self._frames: Iterator[av.VideoFrame] = itertools.chain([first], frames)
        self._next = 0  # no frame before this one is still to come

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.video.close()

    def _open(self) -> SourceVideo:
        try:
            return SourceVideo(self.path, self.threads)
        except InputError as fault:
            raise ReadError(self.path, f"it was a video before, but now: {fault}") from fault

    def number(self, pts: int | None) -> int | None:
        at = len(self.pts) if pts is None else int(np.searchsorted(self.pts, pts))
        return at if at < len(self.pts) and self.pts[at] == pts else None

    def frames(self, span: Span) -> Iterator[av.VideoFrame]:
        gap = span.start_frame - self._next
        if gap < 0 or (self.is_seekable and gap > SHORT_GAP_FRAMES):
            self._go_before(span.start_frame)
        for wanted in span.frames:
            number = -1
            while number < wanted and (frame := next(self._frames, None)) is not None:
                found = self.number(frame.pts) if self.is_seekable else self._next
                number = -1 if found is None else found
                self._next = max(self._next, number + 1)
            if number != wanted or frame is None:
                raise RunError(f"Frame {wanted} of {self.path} no longer decodes as it did at ingest.")
            yield frame

    def packets_from(self, number: int) -> Iterator[av.Packet]:
        """In decoding order, from a key frame that is not after this frame."""
        self._next = len(self.pts)  # the decoder has lost its place
        for back in STEPS_BACK_FRAMES if self.is_seekable else ():
            if number - back <= 0:
                break
            if not self.video.seek(int(self.pts[number - back])):
                break
            packets = itertools.dropwhile(lambda packet: not packet.is_keyframe, self.video.packets())
            first = next(packets, None)
            if first is not None and first.pts is not None and first.pts <= self.pts[number]:
                return itertools.chain([first], packets)
        self.video.close()
        self.video = self._open()
        return self.video.packets()

    def _go_before(self, number: int) -> None:
        """With gradual refresh, a key frame is whole only some frames later, and those between never come out."""
        for back in (*STEPS_BACK_FRAMES, number):
            packets = self.packets_from(max(number - back, 0))
            frames = self.video.frames(packets)
            first = list(itertools.islice(frames, 1))
            self._frames, self._next = itertools.chain(first, frames), 0
            if not self.is_seekable or (first and (first[0].pts or 0) <= self.pts[number]):
                return
