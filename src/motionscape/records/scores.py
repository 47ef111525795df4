"""What the relevance and shots stages store, and `segments` applies thresholds to."""

from dataclasses import dataclass

import numpy as np

from motionscape.core.arrays import Array, ArrayRecord
from motionscape.timeline import Span, nearest


@dataclass(frozen=True)
class RelevanceScores(ArrayRecord):
    """A row per scored frame."""

    frames: Array
    score: Array  # the probability of any wanted prompt
    nearest_unwanted: Array  # index into `unwanted`
    unwanted: Array  # the prompts

    def rows_of(self, span: Span) -> slice:
        """The rows inside the span, or the nearest one if it falls between two."""
        start, end = np.searchsorted(self.frames, [span.start_frame, span.end_frame])
        if start == end:
            start = nearest(self.frames, np.array([(span.start_frame + span.end_frame - 1) / 2]))[0]
            end = start + 1
        return slice(start, end)


@dataclass(frozen=True)
class ShotScores(ArrayRecord):
    """A row per frame."""

    cut: Array  # TransNetV2's single-frame head: a shot ends with this frame, or a transition is halfway
    transition: Array  # its many-hot head: this frame is part of a transition
    slow_transition: Array  # the same head, shown the video sped up
    brightness: Array  # mean grey level, 0 to 255
    contrast: Array  # its standard deviation
    detail: Array  # mean strength of fine texture
    change: Array  # mean absolute difference from the frame before
    straightness: Array  # 1 for a mix of the frames before and after; 0.7 if the two changes are unrelated
