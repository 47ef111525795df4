"""Frames that show nothing new: those of a freeze, and the doubles that a change of frame rate leaves."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import cv2
import numpy as np
from scipy.ndimage import uniform_filter1d

from motionscape.core.arrays import Array, Image
from motionscape.timeline import runs

SHRINK = 4  # averaging over this many pixels a side removes most of a codec's noise
PATCH = 4, 4  # of the shrunk pixels
REFRESH_LEVELS = 3.0  # the most that a patch changes when a codec encodes the same picture anew
IDENTICAL_LEVELS = 0.025  # a mean change below this is less than any sensor's noise leaves
MOVING_LEVELS = 0.5
MIN_FREEZE_S, MIN_ABRUPT_FREEZE_S = 1.0, 0.2  # the second where the picture was moving until then
MAX_DOUBLE_RATIO = 0.4  # of its neighbours' change; unevenly dropped frames give a half, and a codec's touch-up less
CADENCES, CADENCE_CYCLES, MIN_CADENCE_SHARE = range(2, 7), 9, 0.7  # from 15 fps to 25 fps, when shown at 30


class FrameChanges:
    def __init__(self) -> None:
        self.levels: list[float] = []  # each frame's mean difference from the one before
        self.new_pictures: list[int] = []  # the frames that differ somewhere from the last one listed

    def watch(self, frames: Iterable[Image]) -> Iterator[Image]:
        """Passes the grey frames on, so that they are decoded only once."""
        before = anchor = None
        for number, frame in enumerate(frames):
            small = np.asarray(cv2.resize(frame, None, fx=1 / SHRINK, fy=1 / SHRINK, interpolation=cv2.INTER_AREA))
            patches = cv2.boxFilter(small, cv2.CV_32F, PATCH)
            self.levels.append(0.0 if before is None else cv2.norm(small, before, cv2.NORM_L1) / small.size)
            if anchor is None or cv2.norm(patches, anchor, cv2.NORM_INF) > REFRESH_LEVELS:
                self.new_pictures.append(number)
                anchor = patches
            before = small
            yield frame

    def frozen(self, time_s: Array) -> Array:
        """In a real hover something always changes: by a little in most frames, or by more over a second."""
        identical, lasting, frozen = np.zeros((3, len(time_s)), bool)
        for start, end in pairwise([*self.new_pictures, len(time_s)]):
            shortest_s = MIN_ABRUPT_FREEZE_S if self.levels[start] > REFRESH_LEVELS else MIN_FREEZE_S
            identical[start:end] = end > start + 1 and np.median(self.levels[start + 1 : end]) < IDENTICAL_LEVELS
            lasting[start] = time_s[end - 1] - time_s[start] >= shortest_s
        for run in runs(identical):  # a freeze goes on through a key frame that changes it by more
            frozen[run.start_frame + (run.start_frame > 0) : run.end_frame] = lasting[run.rows].any()
        return frozen

    def doubled(self) -> Array:
        """A codec goes on refining a doubled frame, so it does change a little. Its steady cadence gives it away."""
        levels, doubled = np.array(self.levels), np.zeros(len(self.levels), bool)
        if len(levels) < 2 * CADENCE_CYCLES:
            return doubled
        around = np.pad(levels[1:], 1, mode="reflect")
        pace = np.minimum(around[:-2], around[2:])
        dips = (levels[1:] < MAX_DOUBLE_RATIO * pace) & (pace > MOVING_LEVELS)
        for cadence in CADENCES:
            for phase in range(cadence):
                in_step = dips[phase::cadence]
                share = uniform_filter1d(in_step.astype(float), CADENCE_CYCLES)
                doubled[1:][phase::cadence] |= in_step & (share > MIN_CADENCE_SHARE)
        return doubled
