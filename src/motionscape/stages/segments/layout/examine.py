"""Decides from a few frames of a shot where its picture lies, and whether that is one ordinary camera's."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import groupby, pairwise
from operator import itemgetter
from pathlib import Path

import cv2
import numpy as np

from motionscape.core.arrays import Array
from motionscape.core.files import read_json, write_json
from motionscape.core.store import Store
from motionscape.core.versions import VERSIONS
from motionscape.records.proxy import PROXY_KEY_INTERVAL, Crop, Proxy
from motionscape.records.segments import Segment, Segmentation
from motionscape.stages.segments.layout.padding import MIN_BAR_COVERAGE, likeliest_bars
from motionscape.stages.segments.layout.panels import find_insets, split_coverage
from motionscape.stages.segments.layout.projections import dual_fisheye_score, equirectangular_score, stereo_score
from motionscape.stages.segments.layout.seams import MIN_COVERAGE, Seams
from motionscape.timeline import Rejection, Span

DUAL_FISHEYE = "the picture is a pair of fisheye views"
STEREO = "the picture is a stereo pair"
PANORAMA = "the picture is a panorama"
SPLIT_SCREEN = "the picture is a split screen"
LIMITS = {DUAL_FISHEYE: 0.4, STEREO: 0.4, PANORAMA: 0.3, SPLIT_SCREEN: MIN_COVERAGE}
TAGS = {"stereo": STEREO, "spherical": PANORAMA}

MOST_FRAMES, FEWEST_FRAMES = 8, 4
LONG_SIDE_PX = 740  # the default proxy's, at 16:9; larger ones are shrunk, since the tests count in pixels
MIN_SIDE_PX = 64  # a smaller picture has too few pixels to judge


@dataclass(frozen=True)
class FrameLayout:
    span: Span
    crop: Crop  # the picture without bars of any kind, in proxy pixels
    insets: tuple[Crop, ...]  # in proxy pixels too
    scores: dict[str, float]  # for each reason to reject it

    @property
    def fault(self) -> str:
        """The likeliest reason. A split screen comes last, since any pair of views has a seam too."""
        over = [reason for reason, score in self.scores.items() if score > LIMITS[reason]]
        return max(over, key=lambda reason: (reason != SPLIT_SCREEN, self.scores[reason]), default="")


def with_layouts(segmentation: Segmentation, proxy: Proxy, store: Store) -> Segmentation:
    """Rejects what no single lens saw, and gives the remaining segments their crop and insets."""
    judged = [each for segment in segmentation.segments for each in _judged(proxy, segment, store)]
    rejections = [*segmentation.rejections, *(each for each in judged if isinstance(each, Rejection))]
    return replace(
        segmentation, segments=[each for each in judged if isinstance(each, Segment)], rejections=sorted(rejections)
    )


def _judged(proxy: Proxy, segment: Segment, store: Store) -> Iterator[Segment | Rejection]:
    if proxy.info.projection:
        yield Rejection(segment.span, "segments", TAGS[proxy.info.projection])
        return

    def write(path: Path) -> None:
        write_json(path, list[FrameLayout], [examine(proxy, span, segment.crop) for span in windows(segment.span)])

    key = segment, proxy.info.proxy_key, VERSIONS["segments"]
    layouts = read_json(store.fetch("layouts", proxy.info.content_hash, key, ".json", write), list[FrameLayout])
    # A layout may begin in the window before the first that shows it, and end in the one after the last.
    found = ["", *(layout.fault for layout in layouts), ""]
    faults = (own or before or after for before, own, after in zip(found, found[1:], found[2:], strict=False))
    for fault, pairs in groupby(zip(faults, layouts, strict=True), itemgetter(0)):
        alike = [layout for _, layout in pairs]
        span = Span(alike[0].span.start_frame, alike[-1].span.end_frame)
        yield Rejection(span, "segments", fault) if fault else _joined(span, alike)


def windows(span: Span) -> list[Span]:
    """Equal parts, each with about as many key frames as are examined together."""
    count = math.ceil(len(span) / (MOST_FRAMES * PROXY_KEY_INTERVAL))
    return [
        Span(*ends) for ends in pairwise(np.linspace(span.start_frame, span.end_frame, count + 1, dtype=int).tolist())
    ]


def _joined(span: Span, layouts: list[FrameLayout]) -> Segment:
    """A bar or an inset that any window shows is left out of the whole segment."""
    crop = reduce(Crop.overlap, (layout.crop for layout in layouts))
    insets = dict.fromkeys(inset.overlap(crop) for layout in layouts for inset in layout.insets)
    return Segment(span, crop, tuple(inset.shifted(-crop.x, -crop.y) for inset in insets if min(inset.size)))


def examine(proxy: Proxy, span: Span, crop: Crop) -> FrameLayout:
    """`crop` is the picture without its black bars."""
    shrink = max(max(crop.size) / LONG_SIDE_PX, 1)
    if min(crop.size) < MIN_SIDE_PX * shrink:
        return FrameLayout(span, crop, (), {})
    size = round(crop.width / shrink), round(crop.height / shrink)
    pictures = proxy.grey(_sampled_frames(span), crop)
    columns, rows = _seams(np.array([cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in pictures]))
    x, y = (px * (coverage > MIN_BAR_COVERAGE) for px, coverage in map(likeliest_bars, (columns, rows)))
    if x or y:
        columns, rows = _seams(columns.frames[:, y : size[1] - y, x : size[0] - x])
        x, y = round(x * shrink), round(y * shrink)
        crop = Crop(crop.x + x, crop.y + y, crop.width - 2 * x, crop.height - 2 * y)
    if min(columns.frames.shape[1:]) < MIN_SIDE_PX:
        return FrameLayout(span, crop, (), {})
    scores = {
        DUAL_FISHEYE: dual_fisheye_score(columns.frames),
        STEREO: stereo_score(columns.frames),
        PANORAMA: equirectangular_score(columns.frames),
        SPLIT_SCREEN: split_coverage(columns, rows),
    }
    insets = (
        Crop(*(round(px * shrink) for px in inset)).shifted(crop.x, crop.y) for inset in find_insets(columns, rows)
    )
    return FrameLayout(span, crop, tuple(insets), scores)


def _sampled_frames(span: Span) -> Array:
    """Key frames where there are enough, since each other frame costs the decoding of those before it."""
    frames = np.array(span.frames)
    keys = frames[frames % PROXY_KEY_INTERVAL == 0]
    frames = keys if len(keys) >= FEWEST_FRAMES else frames
    return frames[np.unique(np.linspace(0, len(frames) - 1, MOST_FRAMES).round().astype(int))]


def _seams(frames: Array) -> tuple[Seams, Seams]:
    return Seams.of(frames), Seams.of(np.array([cv2.transpose(frame) for frame in frames]))
