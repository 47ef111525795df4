"""How far a trajectory's scale may have drifted: a second bundle adjustment, of the held-out tracks alone.

It shares no track with the back end, has its own lens, and expects no steady speed. Where its speeds differ from the
back end's, or its covariance leaves them open, the scale is uncertain.
"""

from dataclasses import replace

import numpy as np

from motionscape.core.arrays import Array
from motionscape.poses.bundle.adjustment import Bundle, BundleOptions, linearise
from motionscape.poses.bundle.fit import FOCAL_AND_DISTORTION, ROLLING_SHUTTER, Fit
from motionscape.poses.bundle.priors import view_turn_rates
from motionscape.poses.bundle.state import CENTRE, rotations
from motionscape.poses.solver.model_selection import with_stretch

DRAWS = 12
# A speed is measured over at least this long and this many scene depths.
WINDOW_S, WINDOW_DEPTHS = 1.0, 0.1


def scale_drift(keys: Bundle, keyframe_s: Array, scene_depth: Array, time_s: Array, may_zoom: bool) -> Array:
    """N,DRAWS: for each frame, likely values of the log of its true speed over the trajectory's, each up to a constant.

    `keys` holds the trajectory's keyframes with the held-out tracks. `scene_depth` is for those keyframes too.
    """
    steps = _steps(keys.cameras, keys.cameras[:, CENTRE])
    flown = np.append(0, np.cumsum(np.linalg.norm(steps, axis=1) / scene_depth[1:]))
    if flown[-1] <= WINDOW_DEPTHS or not len(keys.tracks):
        return np.zeros((len(time_s), DRAWS))
    first, last = _windows(keyframe_s, flown)

    def ratios(others: Array, own: Array) -> Array:
        """In each window, the least-squares factor from one path's steps to other steps."""
        sums = (np.cumsum(np.insert((each * own).sum(axis=-1), 0, 0, axis=-1), axis=-1) for each in (others, own))
        across, squared = (each[..., last] - each[..., first] for each in sums)
        return across / (squared + 1e-300)

    fit = _readjusted(keys, keyframe_s, may_zoom)
    cameras = fit.bundle.cameras
    new_steps = _steps(cameras, cameras[:, CENTRE])
    moves = linearise(fit.bundle, fit.options).draw(DRAWS).reshape(DRAWS, -1, fit.options.block)[..., 3:6]
    moves = np.insert(moves, 0, 0, axis=1) * fit.bundle.noise
    drift = np.log(np.maximum(ratios(new_steps, steps), 1e-3)) + ratios(_steps(cameras, moves), new_steps)
    return np.column_stack([np.interp(time_s, (keyframe_s[first] + keyframe_s[last]) / 2, each) for each in drift])


def _readjusted(keys: Bundle, time_s: Array, may_zoom: bool) -> Fit:
    depth = keys.scene_depth()
    keys = replace(keys.with_depth_prior(depth), noise=keys.measured_noise())
    options = BundleOptions(
        lens_model=FOCAL_AND_DISTORTION | ROLLING_SHUTTER,
        expected=keys.lens_model,
        zooms=may_zoom,
        time_s=time_s,
        scene_depth=depth,
        turn_rate=view_turn_rates(keys.cameras, time_s),
    )
    fit = with_stretch(Fit(keys.triangulated(), options))
    fit = fit.gauss_newton(4, speed_sigma=options.speed_sigma)
    return replace(fit, options=replace(fit.options, lens_model={}))


def _steps(cameras: Array, centres: Array) -> Array:
    """From each centre (…,K,3) to the next, in its own camera's axes."""
    return np.einsum("kji,...kj->...ki", rotations(cameras)[:-1], np.diff(centres, axis=-2))


def _windows(time_s: Array, flown: Array) -> tuple[Array, Array]:
    """The first and the last keyframe of each; at least one window, which may be shorter than wanted."""
    last = np.maximum(np.searchsorted(time_s, time_s + WINDOW_S), np.searchsorted(flown, flown + WINDOW_DEPTHS))
    first = np.arange(max((last < len(time_s)).sum(), 1))
    return first, np.minimum(last[first], len(time_s) - 1)
