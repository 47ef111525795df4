"""Decoding the videos that users bring. Everything that numbers source frames goes through here."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
from av.codec.hwaccel import HWAccel
from av.stream import Disposition

from motionscape.core.errors import InputError

MAX_SIDE = 16384
MAX_PIXELS = 8192 * 8192
MAX_FPS = 1000
MATROSKA_HEADER_BYTES = 100
NO_PTS = -(2**63)
PICTURES = Disposition.attached_pic | Disposition.timed_thumbnails


class SourceVideo:
    """The main video stream of a file. Opening raises InputError if there is none."""

    def __init__(self, path: Path, threads: int = 1, hardware: HWAccel | None = None) -> None:
        if not path.stat().st_size:
            raise InputError("the file is empty")
        try:
            # A playlist under a video's name must not make FFmpeg reach for the network.
            options = {"protocol_whitelist": "file"}
            self.container = av.open(f"file:{path}", metadata_errors="replace", options=options, hwaccel=hardware)
        except MemoryError:
            raise
        except av.FFmpegError as error:
            raise InputError("not a video, or its index is missing") from error
        try:
            self.stream = self._main_stream()
        except InputError:
            self.container.close()
            raise
        self.time_base = self.stream.time_base or Fraction(1, 90000)
        self.stream.codec_context.thread_count = threads
        self.stream.thread_type = "AUTO"
        self.after_holes: set[int | None] = set()  # timestamps of packets before which part of the file went unread

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.container.close()

    def _main_stream(self) -> av.VideoStream:
        streams = [stream for stream in self.container.streams.video if not stream.disposition & PICTURES]
        if not streams:
            raise InputError("the file has no video stream")
        if not (streams := [stream for stream in streams if stream.codec_context is not None]):
            raise InputError("no decoder for its codec")
        stream = max(streams, key=lambda stream: (stream.frames != 1, stream.width * stream.height))
        if max(stream.width, stream.height) > MAX_SIDE or stream.width * stream.height > MAX_PIXELS:
            raise InputError(f"the picture is over the limit of {MAX_SIDE} pixels a side or 8192×8192 in area")
        if stream.frames > 1 and (stream.average_rate or 0) > MAX_FPS:
            raise InputError(f"the frame rate is over the limit of {MAX_FPS} fps")
        return stream

    def packets(self) -> Iterator[av.Packet]:
        """From the current position, for as long as the container can be read."""
        try:
            if "matroska" in self.container.format.name:
                yield from self._packets_noting_holes()
            else:
                yield from (packet for packet in self.container.demux(self.stream) if packet.size)
        except MemoryError:
            raise
        except av.FFmpegError:
            return

    def _packets_noting_holes(self) -> Iterator[av.Packet]:
        """Matroska's reader steps over damage in silence. Bytes that belong to no stream give it away."""
        read_to, has_skipped = None, False
        for packet in self.container.demux():
            if not packet.size or packet.pos is None:
                continue
            has_skipped |= read_to is not None and packet.pos - read_to > MATROSKA_HEADER_BYTES
            read_to = max(read_to or 0, packet.pos) + packet.size
            if packet.stream.index == self.stream.index:
                if has_skipped:
                    self.after_holes.add(packet.pts)
                has_skipped = False
                yield packet

    def decode(self, packet: av.Packet | None) -> list[av.VideoFrame] | None:
        """The frames that come out after this packet, or None if the decoder met damage. No packet flushes it."""
        try:
            return self.stream.codec_context.decode(packet)
        except MemoryError:
            raise
        except av.EOFError:
            return []
        except av.FFmpegError:
            return None

    def frames(self, packets: Iterable[av.Packet] | None = None) -> Iterator[av.VideoFrame]:
        for packet in packets or self.packets():
            yield from self.decode(packet) or ()
        yield from self.decode(None) or ()
