"""Decoding the videos that users bring. Everything that numbers source frames goes through here."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.stream import Disposition

from motionscape.core.errors import InputError
from motionscape.video.source_io import ReadError, SourceReader

MAX_SIDE = 16384
MAX_PIXELS = 8192 * 8192
MAX_FPS = 1000
MATROSKA_HEADER_BYTES = 100
NO_PTS = -(2**63)
PICTURES = Disposition.attached_pic | Disposition.timed_thumbnails
PROBED_PACKETS = 100  # a stream with one picture while another has this many is a cover
TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf")  # FFmpeg would draw these as a terminal does
SYSTEM_ERRORS = (errno.ESTALE, errno.ETIMEDOUT, errno.EACCES, errno.EMFILE, errno.ENFILE)
NOT_A_VIDEO = "not a video, or its index is missing"


class SourceVideo:
    """The main video stream of a file. Opening raises InputError if there is none, and any step may raise ReadError."""

    def __init__(self, path: Path, threads: int = 1, hardware: HWAccel | None = None) -> None:
        with ExitStack() as stack:
            self._reader = SourceReader(path)
            stack.callback(self._reader.close)
            if not self._reader.size:
                raise InputError("the file is empty")
            self.container = stack.enter_context(_open(self._reader, hardware))
            self._reader.check()
            self.stream = self._main_stream()
            self.close = stack.pop_all().close
        self.time_base = self.stream.time_base or Fraction(1, 90000)
        self.stream.codec_context.thread_count = threads
        self.stream.thread_type = "AUTO"
        self.after_holes: set[int | None] = set()  # timestamps of packets before which part of the file went unread

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _main_stream(self) -> av.VideoStream:
        if self.container.format.name in TEXT_FORMATS:
            raise InputError(NOT_A_VIDEO)
        streams = [stream for stream in self.container.streams.video if not stream.disposition & PICTURES]
        if not streams:
            raise InputError("the file has no video stream")
        if not (streams := [stream for stream in streams if stream.codec_context is not None]):
            raise InputError("no decoder for its codec")
        frames = {stream.index: stream.frames for stream in streams}
        if len(frames) > 1 and not all(frames.values()):  # Matroska and transport streams state no counts
            frames = _first_packets(self._reader.path, frames)
        stream = max(streams, key=lambda stream: (min(frames[stream.index], 2), stream.width * stream.height))
        if max(stream.width, stream.height) > MAX_SIDE or stream.width * stream.height > MAX_PIXELS:
            raise InputError(f"the picture is over the limit of {MAX_SIDE} pixels a side or 8192×8192 in area")
        if stream.frames > 1 and (stream.average_rate or 0) > MAX_FPS:
            raise InputError(f"the frame rate is over the limit of {MAX_FPS} fps")
        return stream

    def seek(self, pts: int) -> bool:
        """To a key frame near this timestamp. False if the container can't."""
        try:
            self.container.seek(pts, stream=self.stream)
        except av.FFmpegError as error:
            _raise_unless_damage(error, self._reader)
            return False
        self._reader.check()
        return True

    def packets(self) -> Iterator[av.Packet]:
        """From the current position, up to the end or to damage that the container can't get past."""
        if "matroska" in self.container.format.name:
            return self._packets_noting_holes()
        return _demux(self.container, self._reader, self.stream)

    def _packets_noting_holes(self) -> Iterator[av.Packet]:
        """Matroska's reader steps over damage in silence. Bytes that belong to no stream give it away."""
        read_to, has_skipped = None, False
        for packet in _demux(self.container, self._reader):
            if packet.pos is None:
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


def _open(reader: SourceReader, hardware: HWAccel | None = None) -> InputContainer:
    try:
        # A playlist under a video's name must not make FFmpeg reach for the network.
        return av.open(reader, "r", metadata_errors="replace", options={"protocol_whitelist": "file"}, hwaccel=hardware)
    except av.FFmpegError as error:
        _raise_unless_damage(error, reader)
        raise InputError(NOT_A_VIDEO) from error


def _demux(container: InputContainer, reader: SourceReader, *streams: av.VideoStream) -> Iterator[av.Packet]:
    try:
        for packet in container.demux(*streams):
            reader.check()
            if packet.size:
                yield packet
    except av.FFmpegError as error:
        _raise_unless_damage(error, reader)
    reader.check()


def _raise_unless_damage(error: av.FFmpegError, reader: SourceReader) -> None:
    reader.check()
    if isinstance(error, MemoryError):
        raise error
    # Demuxers also say EIO of a file that ends too soon.
    if error.errno in SYSTEM_ERRORS or (error.errno == errno.EIO and not reader.is_at_end):
        raise ReadError(reader.path, error.strerror) from error


def _first_packets(path: Path, indices: Iterable[int]) -> dict[int, int]:
    """How many packets each of these streams has near the file's start."""
    counts = dict.fromkeys(indices, 0)
    with closing(SourceReader(path)) as reader, _open(reader) as container:
        for packet in _demux(container, reader, *(each for each in container.streams.video if each.index in counts)):
            counts[packet.stream.index] += 1
            if min(counts.values()) > 1 or max(counts.values()) >= PROBED_PACKETS:
                break
    return counts
