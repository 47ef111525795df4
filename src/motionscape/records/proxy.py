"""An ingested video: its small upright copy and what is known about each frame. All analysis reads this."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from motionscape.cameras import PixelMap
from motionscape.core.arrays import Array, ArrayRecord, Image
from motionscape.core.files import read_json
from motionscape.core.layout import VideoFiles
from motionscape.timeline import Span, Timeline
from motionscape.video.reader import read_frames

PROXY_TICKS_PER_FRAME = 1000
CROP_COLUMNS = "crop_x", "crop_y", "crop_width", "crop_height"
PROXY_KEY_INTERVAL = 30  # frames
_STRETCH_TO_FULL_RANGE = np.clip(np.round((np.arange(256) - 16) * 255 / 219), 0, 255).astype(np.uint8)

Projection = Literal["spherical", "stereo"]


class Crop(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Crop":
        return cls(*(row[name] for name in CROP_COLUMNS))

    def of(self, image: Image) -> Image:
        return image[self.y : self.y + self.height, self.x : self.x + self.width]

    def shifted(self, right: int, down: int) -> "Crop":
        return Crop(self.x + right, self.y + down, self.width, self.height)

    def overlap(self, other: "Crop") -> "Crop":
        x, y = max(self.x, other.x), max(self.y, other.y)
        right, bottom = (
            min(self.x + self.width, other.x + other.width),
            min(self.y + self.height, other.y + other.height),
        )
        return Crop(x, y, max(right - x, 0), max(bottom - y, 0))


@dataclass(frozen=True)
class VideoInfo:
    content_hash: str  # SHA-256 of the source file
    size: tuple[int, int] = (0, 0)  # (width, height) of its clips: upright, with square pixels
    proxy_size: tuple[int, int] = (0, 0)
    proxy_key: str = ""  # changes whenever the proxy's pixels may; part of the store key of work that reads them
    frame_count: int = 0
    decoder: str = "cpu"  # what decoded the source for the proxy
    fault: str | None = None  # why no frame could be read
    fault_stage: str = "ingest"
    details: dict[str, str | None] = field(default_factory=dict)  # columns about the source: codec, title, licence
    projection: Projection | None = None  # where the source is tagged as other than one ordinary view


@dataclass(frozen=True)
class FrameTable(ArrayRecord):
    """A row per decoded frame."""

    edges_s: Array  # N+1, as in Timeline
    pts: Array  # the source's own timestamps
    damaged: Array  # decoded with errors, or from a frame that was
    breaks: Array  # the stream itself starts anew here, at another size
    bars: Array  # N,4: black proxy pixels at the left, top, right and bottom


class Proxy:
    def __init__(self, files: VideoFiles) -> None:
        self.path = files.proxy
        self.info = read_json(files.info, VideoInfo)
        self.table = FrameTable.load(files.frames)
        self.timeline = Timeline(self.table.edges_s)

    def decode(self, numbers: Iterable[int]) -> Iterator[av.VideoFrame]:
        pts = range(0, len(self.timeline) * PROXY_TICKS_PER_FRAME, PROXY_TICKS_PER_FRAME)
        return read_frames(self.path, numbers, pts) if pts else iter(())

    def grey(self, numbers: Iterable[int], crop: Crop | None = None) -> Iterator[Image]:
        for frame in self.decode(numbers):
            image = luma(frame)
            yield np.asarray(cv2.LUT(crop.of(image) if crop else image, _STRETCH_TO_FULL_RANGE), np.uint8)

    def rgb(self, numbers: Iterable[int], crop: Crop | None = None) -> Iterator[Image]:
        converter = VideoReformatter()
        for frame in self.decode(numbers):
            image = np.asarray(converter.reformat(frame, format="rgb24", threads=1).to_ndarray(), np.uint8)
            yield np.ascontiguousarray(crop.of(image) if crop else image)

    def picture_area(self, span: Span) -> Crop:
        """What is left of the proxy without the black bars that last through the whole span."""
        left, top, right, bottom = map(int, self.table.bars[span.rows].min(axis=0))
        width, height = self.info.proxy_size
        x, width = _between_bars(left, right, width)
        y, height = _between_bars(top, bottom, height)
        return Crop(x, y, width, height)

    def to_clip_pixels(self, crop: Crop) -> PixelMap:
        """From pixels of a cropped proxy frame to pixels of the published clip."""
        return PixelMap.crop(crop.x, crop.y).inverse().then(PixelMap.resize(self.info.proxy_size, self.info.size))


def size_columns(crop: Crop, size: tuple[int, int], clip_size: tuple[int, int]) -> dict[str, int]:
    """The columns of a clip's size and crop, given the crop in a copy of another `size`."""
    scale, corner = np.divide(clip_size, size), np.array([crop.x, crop.y])
    # Inwards to even numbers, so that the area can be cut from 4:2:0 video.
    start = 2 * np.ceil(corner * scale / 2 - 1e-6)
    end = 2 * np.floor((corner + crop.size) * scale / 2 + 1e-6)
    names = "width", "height", *CROP_COLUMNS
    return dict(zip(names, map(int, (*clip_size, *start, *(end - start))), strict=True))


def luma(frame: av.VideoFrame) -> Image:
    """The brightness plane of an 8-bit frame, without a copy."""
    plane = frame.planes[0]
    return np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)[: frame.height, : frame.width]


def _between_bars(before: int, after: int, length: int) -> tuple[int, int]:
    # Bars come in equal pairs. A black band on one side is a night sky, and no picture at all is a black frame.
    if abs(before - after) > max(2, 0.02 * length):
        before = after = min(before, after)
    if min(before, after) < 2 or before + after > 0.8 * length:
        return 0, length
    return before + 1, length - before - after - 2  # scaling blends the row beside each bar
