"""Where points lie at both ends of each few seconds of a shot."""

from typing import NamedTuple

import numpy as np

from motionscape.core.arrays import Array
from motionscape.poses.tracking.tracks import Tracks

LENGTHS_S = 4.0, 2.0, 1.0, 0.5, 0.25
MIN_POINTS, MIN_SURVIVING_SHARE = 30, 0.3


class ViewPair(NamedTuple):
    before: Array  # N,2 in pixels
    after: Array


def view_pairs(tracks: Tracks, time_s: Array) -> list[ViewPair]:
    """One after another, each as far apart as a fair share of the tracks reach."""
    pairs, first, last = [], 0, len(time_s) - 1
    while time_s[last] - time_s[first] >= LENGTHS_S[-1]:
        enough = max(MIN_POINTS, MIN_SURVIVING_SHARE * len(tracks.across(first, first)))
        for seconds in LENGTHS_S:
            second = min(int(np.searchsorted(time_s, time_s[first] + seconds)), last)
            if len(seen := tracks.take(tracks.across(first, second))) >= enough:
                pairs.append(ViewPair(seen.xy(first).astype(float), seen.xy(second).astype(float)))
                break
        first = second
    return pairs


def cauchy_weights(errors: Array) -> Array:
    return 1 / (1 + (errors / (2 * np.median(errors) + 1e-3)) ** 2)
