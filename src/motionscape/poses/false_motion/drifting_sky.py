"""Clouds that drift over a fixed camera look like flight under a ceiling. But in flight the ground would move too."""

import numpy as np

from motionscape.core.arrays import Array
from motionscape.poses.false_motion.view_pairs import ViewPair, cauchy_weights

GROUND_SHARE, MIN_GROUND_POINTS = 0.1, 8  # the lowest points in the picture
RIGID_PX = 1.0  # tracking may deform the ground by this much
MAX_SHAKE_SHARE = 0.02  # of the width that the points cover
NOISE_PX = 0.1
MIN_DRIFT_RATIO = 4.0  # of the sky's drift over the ground to the ground's own deformation
MAX_STILL_GROUND_SHARE = 0.5


def still_ground_share(pairs: list[ViewPair]) -> float:
    """The share of the pairs of views in which the ground stands still and what lies above it drifts."""
    return float(np.mean([_only_sky_drifts(pair) for pair in pairs] or [False]))


def _only_sky_drifts(pair: ViewPair) -> bool:
    before, after = (xy[np.argsort(pair.before[:, 1])] @ (1, 1j) for xy in pair)
    lowest, half = len(before) - max(round(GROUND_SHARE * len(before)), MIN_GROUND_POINTS), len(before) // 2
    parts = slice(half // 2), slice(half, lowest), slice(lowest, None)
    drift = _drift_over(parts[-1], before, after)
    sky, between, ground = (np.median(drift[part]) for part in parts)
    sky_moved, _, ground_moved = (np.median(np.abs(after - before)[part]) for part in parts)
    return bool(
        ground < RIGID_PX
        and ground_moved < MAX_SHAKE_SHARE * np.ptp(before.real)
        and sky > MIN_DRIFT_RATIO * (ground + NOISE_PX)
        and sky_moved > ground_moved  # unlike far hills above ground that slides past
        and sky > between  # unlike a landscape above a drone's own nose
    )


def _drift_over(ground: slice, before: Array, after: Array) -> Array:
    """How far each point, a complex number, moves once the camera's shake is taken out: the ground's shift and turn."""
    weights = np.ones(len(before[ground]))
    for _ in range(4):
        old, new = (points - np.average(points[ground], weights=weights) for points in (before, after))
        drift = np.abs(new - old * np.exp(1j * np.angle(weights @ (new * old.conj())[ground])))
        weights = cauchy_weights(drift[ground])
    return drift
