"""Turning decoded frames into the picture that is published: upright, progressive, SDR, with square pixels."""

import itertools
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import av
from av.filter import Graph
from av.video.reformatter import ColorRange

from motionscape.video.halving import halved, halvings
from motionscape.video.tone import HLG, PQ, cube_file
from motionscape.video.writer import BT709

UNSPECIFIED, BT470BG, BT601, BT2020 = 2, 5, 6, 9


@dataclass(frozen=True)
class Picture:
    """How a source's frames become a clip's. The first frame settles it for the whole video."""

    size: tuple[int, int]  # upright, and even, as 4:2:0 needs
    turns: tuple[str, ...]  # FFmpeg filters that make it upright
    pixel_aspect: Fraction
    colour: tuple[int, int, int]  # FFmpeg's codes for the matrix, primaries and transfer curve of the result

    @classmethod
    def of(cls, first: av.VideoFrame, stream: av.VideoStream) -> Self:
        aspect = Fraction(stream.sample_aspect_ratio or 1)
        if abs(aspect - 1) < 0.01 or not 0.25 <= aspect <= 4:  # left over from rounding a size, or nonsense
            aspect = Fraction(1)
        width, height = _even(round(first.width * aspect)), _even(first.height)
        turns = _turns(first)
        # Ordinary colour stays as it is, tags too, so that any loader sees in a clip what it sees in the source.
        keeps_colour = first.colorspace in (BT709, UNSPECIFIED, BT470BG, BT601) and not first.format.is_rgb
        colour = (first.colorspace, first.color_primaries, first.color_trc)
        return cls(
            (height, width) if "transpose" in "".join(turns) else (width, height),
            turns,
            aspect,
            colour if keeps_colour and not _is_wide_colour(first) else (BT709, BT709, BT709),
        )

    def leaves_unchanged(self, frame: av.VideoFrame) -> bool:
        return (
            (frame.width, frame.height, frame.format.name) == (*self.size, "yuv420p")
            and (frame.colorspace, frame.color_primaries, frame.color_trc) == self.colour
            and frame.color_range != ColorRange.JPEG
            and not (self.turns or frame.interlaced_frame or self.pixel_aspect != 1)
        )

    def convert(self, frames: Iterable[av.VideoFrame], size: tuple[int, int]) -> Iterator[av.VideoFrame]:
        """One limited-range yuv420p frame of `size` for each frame given."""
        for _, alike in itertools.groupby(frames, _layout):
            first = next(alike)
            group = itertools.chain([first], alike)  # noqa: B031
            if size == self.size and self.leaves_unchanged(first):
                yield from group
            else:
                times = halvings(first, self._as_stored(size))
                # After halving, a second average over areas would blur.
                filters = self._filters(first, size, "bicubic" if times or size == self.size else "area")
                yield from _filtered((halved(frame, times) for frame in group), halved(first, times), filters)

    def _as_stored(self, size: tuple[int, int]) -> tuple[int, int]:
        return (size[1], size[0]) if "transpose" in "".join(self.turns) else size

    def _filters(self, frame: av.VideoFrame, size: tuple[int, int], kernel: str) -> list[str]:
        (width, height), whole = self._as_stored(size), self._as_stored(self.size)
        filters = ["bwdif=mode=send_frame"] if frame.interlaced_frame else []
        if (frame.width % 2 and self.pixel_aspect == 1) or frame.height % 2:
            filters.append(f"crop={_even(frame.width)}:{_even(frame.height)}:0:0")
        # If the shape changes midway, the new one is fitted between bars, not stretched.
        wider = frame.width * self.pixel_aspect / frame.height * whole[1] / whole[0]
        inner = (width, height)
        if abs(wider - 1) > 0.03:
            inner = (width, _even(round(height / wider))) if wider > 1 else (_even(round(width * wider)), height)
        scale = f"scale={inner[0]}:{inner[1]}:flags={kernel}"
        matrix = "" if self.colour[0] == UNSPECIFIED else f":out_color_matrix={self.colour[0]}"
        if _is_wide_colour(frame):
            matrix_in = ":in_color_matrix=bt2020nc" if frame.colorspace == UNSPECIFIED else ""
            filters += [scale + matrix_in, "format=gbrp10le", "lut3d", f"scale=out_range=tv{matrix}"]
        else:
            filters.append(f"{scale}:out_range=tv{matrix}")
        filters.append("format=yuv420p")
        if inner != (width, height):
            filters.append(f"pad={width}:{height}:-1:-1")
        return [*filters, *self.turns]


def _even(length: int) -> int:
    return max(2, length - length % 2)


def _is_wide_colour(frame: av.VideoFrame) -> bool:
    return frame.color_trc in (PQ, HLG) or frame.color_primaries == BT2020


def _layout(frame: av.VideoFrame) -> tuple[object, ...]:
    colour = frame.colorspace, frame.color_range, frame.color_trc, frame.color_primaries
    return frame.width, frame.height, frame.format.name, frame.interlaced_frame, colour


def _turns(frame: av.VideoFrame) -> tuple[str, ...]:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return ()
    a, b, _, c, d = struct.unpack("9i", bytes(matrix))[:5]
    if abs(b) > abs(a):
        return (f"transpose={'clock' if c < 0 else 'cclock'}{'_flip' if b * c > 0 else ''}",)
    return ("hflip",) * (a < 0) + ("vflip",) * (d < 0)


def _filtered(frames: Iterable[av.VideoFrame], like: av.VideoFrame, filters: list[str]) -> Iterator[av.VideoFrame]:
    graph = Graph()
    graph.threads = 1
    source = f"video_size={like.width}x{like.height}:pix_fmt={like.format.name}:time_base=1/1"
    nodes = [graph.add("buffer", f"{source}:colorspace={like.colorspace}:range={like.color_range}")]
    for description in filters:
        if description == "lut3d":
            with cube_file(like.color_trc, like.color_primaries != BT709) as table:
                nodes.append(graph.add(description, file=table))
        else:
            nodes.append(graph.add(*description.split("=", 1)))
    graph.link_nodes(*nodes, graph.add("buffersink")).configure()
    for number, frame in enumerate(itertools.chain(frames, [None])):
        if frame is not None:
            frame.pts = number
        graph.vpush(frame)
        while True:
            try:
                yield graph.vpull()
            except (av.BlockingIOError, av.EOFError):
                break
