"""Chooses the simplest account of a shot: which lens, whether it zooms, and whether the camera moves at all."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from motionscape.arrays import Array
from motionscape.odometry.bundle import Bundle, Freedom, adjust, linearise
from motionscape.odometry.growth import Growth
from motionscape.odometry.optics import ALPHA, CX, CY, LOG_ASPECT, LOG_FOCAL, QUARTIC, READOUT, Optics
from motionscape.odometry.state import CENTRE, SHIFT, USUAL, ZOOM
from motionscape.odometry.tracks import Tracks

E = lambda k, d: float(os.environ.get(k, d))


def LOG(*a):
    if E("LOG", 0):
        print("     ", *a)


# The spread of the prior on each unknown.
SHUTTER = {READOUT: 0.4}
PLAIN_LENS = {LOG_FOCAL: 0.35, ALPHA: 0.2}
OFF_CENTRE = {CX: 10.0, CY: 10.0, QUARTIC: 0.03}
SQUEEZED = {LOG_ASPECT: 0.05}
# A richer model must lower the cost by this share, since tracking errors alone reward any freedom a little.
WORTH_A_TERM, WORTH_FRAMING, WORTH_MOVING = 0.015, 0.25, 0.35
FOCAL_SLACK = 0.5


@dataclass(frozen=True)
class Fit:
    bundle: Bundle
    freedom: Freedom

    def adjusted(self, steps: int, **changes: object) -> Self:
        freedom = replace(self.freedom, **changes)
        return replace(self, bundle=adjust(self.bundle, freedom, steps), freedom=freedom)

    def settled(self) -> Self:
        """Adjusted at the noise that the tracks turn out to have."""
        fit = self
        for _ in range(2):
            bundle = fit.bundle.fitted()
            depth = bundle.scene_depth()
            bundle.points[:, USUAL] = 1 / depth[bundle.anchors]
            fit = replace(fit, bundle=replace(bundle, noise=bundle.measured_noise())).adjusted(8, scene_depth=depth)
        return fit

    def gain_over(self, other: "Fit") -> float:
        """The share of the other's cost that this one saves, at the same noise."""
        noise = min(self.bundle.noise, other.bundle.noise)
        mine, theirs = (fit.freedom.cost(replace(fit.bundle, noise=noise).fitted(0)) for fit in (self, other))
        return 1 - mine / theirs

    def expected_gain(self, **changes: object) -> float:
        """The share of the cost that one step with more freedom should save. It is cheap to find out."""
        freedom = replace(self.freedom, **changes)
        system, (free, stiffness, offset) = linearise(self.bundle, freedom), freedom.optics_prior(self.bundle)
        try:
            step, lens_step, _ = system.solve(1e-7, free, stiffness, stiffness * offset)
        except np.linalg.LinAlgError:
            return 0.0
        saved = -step @ system.border[:, -1] - lens_step @ (system.corner[-1, free] + stiffness * offset)
        return saved / self.bundle.cost

    def focal_slack(self) -> float:
        """The change of log focal length that would double the cost, with everything else following it."""
        if LOG_FOCAL not in self.freedom.optics:
            return 0.0
        # The principal point and the rest may be off even where freeing them gained nothing.
        freedom = replace(self.freedom, optics=PLAIN_LENS | OFF_CENTRE | self.freedom.optics)
        free, stiffness, _ = freedom.optics_prior(self.bundle)
        try:
            information = linearise(self.bundle, freedom).solve(1e-10, free, stiffness, 0 * stiffness)[2]
            variance = np.linalg.inv(information + np.diag(stiffness * (free != LOG_FOCAL)))[0, 0]
        except np.linalg.LinAlgError:
            return np.inf
        return float(np.sqrt(variance * self.bundle.cost)) if variance > 0 else np.inf


def calibrate(tracks: Tracks, time_s: Array, known: Optics | None) -> Fit:
    """The keyframes' cameras. `tracks` are in order of their first keyframe."""
    usual = known or Optics.usual(tracks.size)
    lenses = [usual] if known else [usual, Optics.usual(tracks.size, 0.42, 0.6), Optics.usual(tracks.size, 0.3)]
    freedom = Freedom(optics=SHUTTER if known else PLAIN_LENS | SHUTTER, expected=usual, time_s=time_s)
    fit = _grown(tracks, lenses, freedom)
    if not known:
        fit = _with_lens_terms(fit)
    if framed := _reframed(fit, lenses, freedom):
        fit = framed if known else _with_lens_terms(framed)
    for term in (READOUT, ALPHA):
        fit = _without(fit, term)
    return _only_turning(fit) or fit


def _grown(tracks: Tracks, lenses: Sequence[Optics], freedom: Freedom) -> Fit:
    """Grown again if much of it was grown with a lens that turned out wrong, which can leave kinks in the path."""
    assert freedom.time_s is not None
    growth = Growth(tracks, freedom.time_s, lenses, freedom)
    fit = Fit(growth.run(), freedom).settled()
    error = np.abs([used.values - fit.bundle.optics.values for used in growth.lenses_used]).max(axis=0)
    if error[LOG_FOCAL] > 0.06 or error[ALPHA] > 0.15 or error[READOUT] > 0.3:
        regrown = Growth(tracks, freedom.time_s, [fit.bundle.optics], replace(freedom, optics={})).run()
        again = Fit(regrown, freedom).settled()
        LOG("regrow", error, again.gain_over(fit))
        if again.gain_over(fit) > 0:
            return again
    return fit


def _with_lens_terms(fit: Fit) -> Fit:
    for terms in (OFF_CENTRE, SQUEEZED):
        optics = fit.freedom.optics | terms
        if fit.expected_gain(optics=optics) > WORTH_A_TERM / 3:
            richer = fit.adjusted(6, optics=optics)
            LOG("terms", terms, richer.gain_over(fit))
            if (gain := richer.gain_over(fit)) > WORTH_A_TERM:
                fit = richer.settled() if gain > 0.15 else richer
    return fit


def _without(fit: Fit, term: int) -> Fit:
    """With a small term at zero, unless the tracks insist on it."""
    optics = fit.bundle.optics
    if term not in fit.freedom.optics or abs(optics.values[term]) > 0.2 or (term == ALPHA and optics.values[QUARTIC]):
        return fit
    others = {other: spread for other, spread in fit.freedom.optics.items() if other != term}
    plainer = replace(fit, bundle=replace(fit.bundle, optics=optics.with_values([term], 0))).adjusted(3, optics=others)
    return plainer if fit.gain_over(plainer) < WORTH_A_TERM else fit


def _reframed(fit: Fit, lenses: Sequence[Optics], freedom: Freedom) -> Fit | None:
    """With a zoom, a stabiliser's moving crop or both, if the tracks call for that."""
    best, tracks = None, fit.bundle.tracks
    for change in ("zooms", "shifts"):
        base = best or fit
        LOG(change, "expected", base.expected_gain(**{change: True}))
        if base.expected_gain(**{change: True}) < 0.02:
            continue
        trial = base.adjusted(6, **{change: True})
        LOG(change, "trial", trial.gain_over(base), np.ptp(trial.bundle.cameras[:, 12:], axis=0))
        if trial.gain_over(base) < WORTH_FRAMING / 2:
            continue
        # Without that freedom, the path and the lens were bent to imitate it.
        afresh = _grown(tracks, lenses, replace(freedom, zooms=trial.freedom.zooms, shifts=trial.freedom.shifts))
        trial = trial.settled()
        trial = afresh if afresh.gain_over(trial) > 0 else trial
        cameras = trial.bundle.cameras
        LOG(change, "final", trial.gain_over(base), trial is afresh, np.ptp(trial.bundle.cameras[:, 12:], axis=0))
        notable = np.ptp(np.log(cameras[:, ZOOM])) > 0.02 if change == "zooms" else cameras[:, SHIFT].std() > 1
        if notable and trial.gain_over(base) > WORTH_FRAMING:
            best = trial
    return best


def _only_turning(fit: Fit) -> Fit | None:
    """The camera turning in one place, if that explains the tracks about as well."""
    cameras = fit.bundle.cameras.copy()
    cameras[:, CENTRE] = 0
    turning = replace(fit, bundle=replace(fit.bundle, cameras=cameras)).adjusted(2, moves=False)
    LOG("turning", fit.gain_over(turning))
    if fit.gain_over(turning) > 0.75:
        return None
    turning = turning.adjusted(8)
    LOG("turning", fit.gain_over(turning))
    return turning if fit.gain_over(turning) < WORTH_MOVING else None
