"""Cutting segments into the windows that are captioned, and choosing each one's frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from motionscape.records.proxy import Crop
from motionscape.records.segments import Segment
from motionscape.timeline import Span, Timeline, nearest

NOT_VALID = "not the wanted kind of footage"
REFUSED = "the caption model refused"
CUT_OFF = "the caption was cut off"
UNUSABLE = "the caption model's answer was invalid"


@dataclass(frozen=True)
class Window:
    span: Span
    frames: tuple[int, ...]
    segment: Segment

    @property
    def crop(self) -> Crop:
        return self.segment.crop


def plan_windows(segments: Sequence[Segment], timeline: Timeline, seconds: float, fps: float) -> list[Window]:
    """Windows and frames follow the video's own clock, not the segment's start. A segment that grows or shrinks
    then keeps all its answers but those at that end. A remainder of under half a window joins its neighbour.
    """
    bounds_s = np.arange(seconds, timeline.edges_s[-1], seconds)
    bounds = np.unique(nearest(timeline.edges_s, bounds_s))
    samples = np.unique(nearest(timeline.time_s, np.arange(0.5 / fps, timeline.edges_s[-1], 1 / fps)))
    windows = []
    for segment in segments:
        first, end = segment.span.start_frame, segment.span.end_frame
        room_s = np.minimum(
            timeline.edges_s[bounds] - timeline.edges_s[first], timeline.edges_s[end] - timeline.edges_s[bounds]
        )
        for start, stop in pairwise([first, *bounds[room_s >= seconds / 2].tolist(), end]):
            frames = samples[slice(*np.searchsorted(samples, [start, stop]))].tolist() or [(start + stop) // 2]
            windows.append(Window(Span(start, stop), tuple(frames), segment))
    return windows
