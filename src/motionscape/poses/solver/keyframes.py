"""Which frames bundle adjustment works on."""

import numpy as np

from motionscape.core.arrays import Array
from motionscape.poses.tracking.tracks import Tracks

# Long tracks hold the scale, but set the width of the band. They are cut after this long, within these bounds.
LONGEST_TRACK_S, TRACK_KEYFRAMES = 8.0, (30, 100)
KEYFRAME_SHIFT = 0.08  # of the picture's long side
KEYFRAME_S = 0.5
MIN_KEYFRAMES = 18
KEYFRAME_TURNOVER = 0.3  # share of the tracks


def choose_keyframes(tracks: Tracks, step_px: Array, time_s: Array) -> Array:
    """A new one whenever the picture has moved, time has passed or tracks have ended."""
    ended = np.bincount(tracks.end, minlength=tracks.frames + 1)[:-1]
    by_time = np.diff(time_s, prepend=time_s[0]) / min(KEYFRAME_S, (time_s[-1] - time_s[0]) / MIN_KEYFRAMES)
    by_shift = step_px / (KEYFRAME_SHIFT * max(tracks.size))
    urgency = np.maximum.reduce([by_shift, by_time, ended / (KEYFRAME_TURNOVER * tracks.links() + 1)])
    keyframes, due = [0], 0.0
    for frame in range(1, tracks.frames - 1):
        due += urgency[frame]
        if due + urgency[frame + 1] / 2 >= 1:
            keyframes.append(frame)
            due = 0.0
    return np.array([*keyframes, tracks.frames - 1])


def longest_track(keyframe_s: Array) -> int:
    """In keyframes."""
    return int(np.clip(LONGEST_TRACK_S * len(keyframe_s) / max(np.ptp(keyframe_s), 1e-3), *TRACK_KEYFRAMES))
