"""Finds where the lens zooms, which in flight is very like flying faster."""

import numpy as np
from scipy.spatial.transform import Rotation

from motionscape.core.arrays import Array
from motionscape.poses.bundle.adjustment import Bundle
from motionscape.poses.bundle.fit import Fit
from motionscape.poses.bundle.state import ZOOM, path_lengths, rotations

AROUND_S, AROUND_KEYFRAMES = 1.5, 4  # the least that is looked at on either side
MIN_LOG_ZOOM = 0.012  # of its log, over that window
MIN_GAIN, MAX_NEEDED_GAIN = 0.01, 0.3  # shares of the cost that a zoom must save, with exact and with poor tracks
# In fast flight, the noise is that of the tracker, not of waves or leaves, and a zoom can take up little of it.
FAST_MOVEMENT, FAST_NEEDED_GAIN = 0.5, 0.06  # scene depths and radians in a window; and a share of the cost
GAIN_PER_PX4 = 80  # how that share grows with the fourth power of the noise
TRACKING_BIAS_PX = 0.015
FALSE_ZOOM_PER_MOVE = 0.15  # log zoom per scene depth flown or radian turned


def detect_zoom(fit: Fit, time_s: Array) -> Array:
    """For each keyframe, whether the tracks around it fit clearly better if the focal length may change."""
    if _only_zooming(fit):
        return np.ones(len(time_s), bool)
    trial = fit.gauss_newton(6, zooms=True).adjusted(2)
    log_zoom, keyframes = np.log(trial.bundle.cameras[:, ZOOM]), np.arange(len(time_s))
    first = np.maximum(np.minimum(np.searchsorted(time_s, time_s - AROUND_S), keyframes - AROUND_KEYFRAMES), 0)
    last = np.minimum(
        np.maximum(np.searchsorted(time_s, time_s + AROUND_S), keyframes + AROUND_KEYFRAMES), keyframes[-1]
    )
    before, after = (np.append(0, np.cumsum(each.keyframe_costs(fit.bundle.noise))) for each in (fit, trial))
    gain = 1 - (after[last + 1] - after[first]) / (before[last + 1] - before[first] + 1e-12)
    change = np.abs(log_zoom[last] - log_zoom[first])
    found = np.zeros(len(time_s), bool)
    moved = _movement(fit.bundle)
    change *= gain > _needed_gain(fit.bundle.noise, change, moved[last] - moved[first])
    # A zoom bends the lens, which then fits badly everywhere. So only the clearest part is given up at a time.
    for centre in np.flatnonzero(change > max(MIN_LOG_ZOOM, 0.4 * change.max())):
        found[first[centre] : last[centre] + 1] = True
    return found


def _movement(bundle: Bundle) -> Array:
    """Up to each keyframe: the scene depths flown and the radians turned."""
    turns = Rotation.from_matrix(rotations(bundle.cameras))
    flown = np.diff(path_lengths(bundle.cameras)) / bundle.scene_depth()[1:]
    return np.append(0, np.cumsum(flown + (turns[:-1].inv() * turns[1:]).magnitude()))


def _needed_gain(noise: float, change: Array, movement: Array) -> Array:
    """The share of the cost that a false zoom can save, by soaking up errors of tracking."""
    # A steady bias shows as a slight zoom that saves a large share of a very small cost.
    from_bias = (TRACKING_BIAS_PX / noise) ** 2 * np.minimum(2 * MIN_LOG_ZOOM / (change + 1e-9), 1)
    # Points that rush past are tracked least well, and their errors add up as the camera moves.
    from_motion = np.clip(FALSE_ZOOM_PER_MOVE * movement / (change + 1e-9), 1, 5)
    most = np.where(movement > FAST_MOVEMENT, FAST_NEEDED_GAIN, MAX_NEEDED_GAIN)
    return np.minimum((MIN_GAIN + GAIN_PER_PX4 * noise**4) * from_motion, most) + from_bias


def _only_zooming(fit: Fit) -> bool:
    """Whether a camera that turns and zooms in one place explains everything, which a bent lens can hide."""
    still = fit.rotation_only(zooms=True)
    return (
        still is not None
        and np.ptp(np.log(still.bundle.cameras[:, ZOOM])) > 2 * MIN_LOG_ZOOM
        and fit.gain_over(still) < 0.1
    )
