"""Finds where the lens zooms. In flight that is so like flying faster that it can be noticed, but not measured."""

import numpy as np

from motionscape.arrays import Array
from motionscape.odometry.fit import Fit
from motionscape.odometry.state import ZOOM

AROUND_S, AROUND_KEYFRAMES = 1.5, 4  # the least that is looked at on either side
LEAST_ZOOM = 0.012  # of its log, over that window


def zooming(fit: Fit, time_s: Array) -> Array:
    """For each keyframe, whether the tracks around it fit clearly better if the focal length may change."""
    if _only_zooming(fit):
        return np.ones(len(time_s), bool)
    trial = fit.adjusted(1, zooms=True)
    if np.ptp(np.log(trial.bundle.cameras[:, ZOOM])) > LEAST_ZOOM / 2:
        trial = trial.adjusted(5)
    log_zoom, keyframes = np.log(trial.bundle.cameras[:, ZOOM]), np.arange(len(time_s))
    first = np.maximum(np.minimum(np.searchsorted(time_s, time_s - AROUND_S), keyframes - AROUND_KEYFRAMES), 0)
    last = np.minimum(
        np.maximum(np.searchsorted(time_s, time_s + AROUND_S), keyframes + AROUND_KEYFRAMES), keyframes[-1]
    )
    before, after = (np.append(0, np.cumsum(_cost_by_keyframe(each))) for each in (fit, trial))
    gain = 1 - (after[last + 1] - after[first]) / (before[last + 1] - before[first] + 1e-12)
    change = np.abs(log_zoom[last] - log_zoom[first])
    found = np.zeros(len(time_s), bool)
    # The noisier the tracks, the more of their errors a zoom can soak up. Some are a steady bias, which shows
    # as a large share of a very small cost.
    noise = fit.bundle.noise
    change *= gain > 0.4 * noise + max(0.035, (0.015 / noise) ** 2)
    # A zoom bends the lens, which then fits badly everywhere. So only the clearest part is given up at a time.
    for centre in np.flatnonzero(change > max(LEAST_ZOOM, 0.4 * change.max())):
        found[first[centre] : last[centre] + 1] = True
    return found


def _only_zooming(fit: Fit) -> bool:
    """Whether a camera that turns and zooms in one place explains everything, which a bent lens can hide."""
    still = fit.in_place(zooms=True)
    return (
        still is not None
        and np.ptp(np.log(still.bundle.cameras[:, ZOOM])) > 2 * LEAST_ZOOM
        and fit.gain_over(still) < 0.1
    )


def _cost_by_keyframe(fit: Fit) -> Array:
    tracks = fit.bundle.tracks
    share = fit.bundle.robust_costs / np.maximum(tracks.count, 1)
    return np.cumsum(
        np.bincount(tracks.first, share, tracks.frames + 1) - np.bincount(tracks.end, share, tracks.frames + 1)
    )[:-1]
