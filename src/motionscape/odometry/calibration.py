"""Chooses the simplest account of a shot: which lens, whether it zooms, and whether the camera moves at all."""

from dataclasses import dataclass, replace

import numpy as np

from motionscape.arrays import Array
from motionscape.odometry.bundle import CENTRE, SHIFT, ZOOM, Bundle, Freedom, Smoothness, adjust, linearise
from motionscape.odometry.optics import ALPHA, CX, CY, LOG_ASPECT, LOG_FOCAL, QUARTIC, READOUT

PLAIN_LENS = {LOG_FOCAL: 0.35, ALPHA: 0.3}  # the spread of the prior on each
# A richer model must lower the cost by this share, since tracking errors alone reward any freedom a little.
WORTH_A_TERM, WORTH_FRAMING, WORTH_MOVING = 0.015, 0.25, 0.35
FOCAL_SLACK = 0.5


@dataclass(frozen=True)
class Calibrated:
    bundle: Bundle
    freedom: Freedom
    focal_slack: float  # the change of log focal length that would double the cost, all else following it


def calibrate(bundle: Bundle, freedom: Freedom, time_s: Array) -> Calibrated:
    """`freedom` frees `PLAIN_LENS`, or nothing if the lens is known."""
    unknown = bool(freedom.optics)
    for _ in range(2):
        bundle = bundle.fitted()
        bundle = adjust(replace(bundle, noise=bundle.measured_noise()), freedom, 8)
    extras = [{READOUT: 0.5}]
    if unknown:
        offset = 0.015 * max(bundle.tracks.size)
        extras += [{CX: offset, CY: offset, QUARTIC: 0.03}, {LOG_ASPECT: 0.05}]
    for extra in extras:
        richer = replace(freedom, optics=freedom.optics | extra)
        if expected_gain(bundle, richer) > WORTH_A_TERM / 3:
            trial = adjust(bundle, richer, 6)
            if richer.cost(trial) < (1 - WORTH_A_TERM) * freedom.cost(bundle):
                bundle, freedom = trial, richer
    bundle, freedom = _try_framing(bundle, freedom, time_s)
    if unknown and QUARTIC not in freedom.optics and abs(bundle.optics.values[ALPHA]) < 0.1:
        plainer = replace(freedom, optics={term: spread for term, spread in freedom.optics.items() if term != ALPHA})
        trial = adjust(replace(bundle, optics=bundle.optics.with_values([ALPHA], 0)), plainer, 3)
        if trial.cost < (1 + WORTH_A_TERM / 3) * bundle.cost:
            bundle, freedom = trial, plainer
    if turning := _only_turning(bundle, freedom):
        bundle, freedom = turning, replace(freedom, moves=False)
    return Calibrated(bundle, freedom, _focal_slack(bundle, freedom))


def expected_gain(bundle: Bundle, freedom: Freedom) -> float:
    """The share of the cost that one step should remove."""
    system, (free, stiffness, offset) = linearise(bundle, freedom), freedom.optics_prior(bundle)
    try:
        step, optics_step, _ = system.solve(1e-6, free, stiffness, stiffness * offset)
    except np.linalg.LinAlgError:
        return 0.0
    return -(step @ system.border[:, -1] + optics_step @ (system.corner[-1, free] + stiffness * offset)) / bundle.cost


def steady_framing(time_s: Array, size: tuple[int, int], zooms: bool, shifts: bool) -> list[Smoothness]:
    """Priors on the framing of cameras at these times, which hold still whatever is not said to change."""
    change, root_s = np.tile([-1.0, 1.0], (len(time_s) - 1, 1)), np.sqrt(np.maximum(np.diff(time_s), 1e-3))
    level, each = np.ones((len(time_s), 1)), np.ones(len(time_s))
    return [
        Smoothness(change, 0.01 * root_s, [6]) if zooms else Smoothness(level, 1e-6 * each, [6]),
        Smoothness(level, (0.02 * max(size) if shifts else 1e-3) * each, [7, 8]),
    ]


def _try_framing(bundle: Bundle, freedom: Freedom, time_s: Array) -> tuple[Bundle, Freedom]:
    def framed(zooms: bool, shifts: bool) -> Freedom:
        return replace(freedom, framing=True, smoothness=steady_framing(time_s[1:], bundle.tracks.size, zooms, shifts))

    if len(time_s) < 6 or expected_gain(bundle, framed(True, True)) < WORTH_FRAMING / 4:
        return bundle, freedom
    zooms = False
    for shifts in (False, True):
        richer = framed(zooms or not shifts, shifts)
        trial = adjust(bundle, richer, 15, 0.004)
        notable = trial.cameras[:, SHIFT].std() > 1 if shifts else np.ptp(np.log(trial.cameras[:, ZOOM])) > 0.02
        if notable and trial.cost < (1 - WORTH_FRAMING) * bundle.cost:
            bundle, zooms = adjust(trial, richer, 15), zooms or not shifts
            freedom = richer
    return bundle, freedom


def _only_turning(bundle: Bundle, freedom: Freedom) -> Bundle | None:
    """The camera turning in one place, with every point at infinity, if that explains the tracks about as well."""
    cameras = bundle.cameras.copy()
    cameras[:, CENTRE] = 0
    turning = replace(bundle, cameras=cameras)
    freedom = replace(freedom, moves=False)
    turning = adjust(turning, freedom, 2)
    if turning.cost > 4 * bundle.cost:
        return None
    turning = adjust(turning, freedom, 8)
    return turning if (1 - WORTH_MOVING) * turning.cost < bundle.cost else None


def _focal_slack(bundle: Bundle, freedom: Freedom) -> float:
    if LOG_FOCAL not in freedom.optics:
        return 0.0
    # The principal point and the rest may be off even where freeing them gained nothing.
    offset = 0.015 * max(bundle.tracks.size)
    freedom = replace(freedom, optics=PLAIN_LENS | {CX: offset, CY: offset, QUARTIC: 0.03} | freedom.optics)
    free, stiffness, _ = freedom.optics_prior(bundle)
    try:
        information = linearise(bundle, freedom).solve(1e-9, free, stiffness, 0 * stiffness)[2]
    except np.linalg.LinAlgError:
        return np.inf
    variance = np.linalg.pinv(information + np.diag(stiffness * (free != LOG_FOCAL)), 1e-18)[0, 0]
    return float(np.sqrt(variance * bundle.cost)) if variance > 0 else np.inf
