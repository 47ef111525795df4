"""Chooses the simplest account of a shot: which lens, whether the crop moves, and whether the camera moves at all."""

from collections.abc import Sequence
from dataclasses import replace

from motionscape.core.arrays import Array
from motionscape.poses.bundle.adjustment import Freedom
from motionscape.poses.bundle.fit import FOCAL_SLACK, OFF_CENTRE, PLAIN_LENS, SHUTTER, SQUEEZED, WIDE_MODE, Fit
from motionscape.poses.bundle.lens_model import ALPHA, QUARTIC, READOUT, STRETCH, Optics
from motionscape.poses.bundle.state import SHIFT
from motionscape.poses.solver.incremental import WINDOW, grow, grow_back
from motionscape.poses.solver.pure_rotation import only_turning
from motionscape.poses.solver.splice import best_of, challenged
from motionscape.poses.tracking.tracks import Tracks

# A richer model must lower the cost by this share, since tracking errors alone reward any freedom a little.
WORTH_A_TERM, WORTH_A_STRETCH, WORTH_A_CROP = 0.015, 0.2, 0.4


def calibrate(tracks: Tracks, time_s: Array, known: Optics | None) -> Fit:
    """The keyframes' cameras. `tracks` are in order of their first keyframe."""
    usual = known or Optics.usual(tracks.size)
    lenses = [usual] if known else [usual, Optics.usual(tracks.size, 0.42, 0.6), Optics.usual(tracks.size, 0.3)]
    freedom = Freedom(optics=SHUTTER if known else PLAIN_LENS | SHUTTER, expected=usual, time_s=time_s)
    fit = _grown(tracks, time_s, lenses, freedom)
    if fit.expected_gain(shifts=True) > WORTH_A_CROP / 3:
        # Without that freedom, the path and the lens were bent to imitate a stabiliser's moving crop.
        cropping = replace(freedom, shifts=True, fixed=0)  # the first frame's crop is unknown too
        trials = Fit(fit.bundle, cropping).adjusted(4).settled(), _grown(tracks, time_s, lenses, cropping)
        cropped = trials[1] if trials[1].gain_over(trials[0]) > 0 else trials[0]
        # A sliding crop can also imitate a zoom, which must be left for `zoom.py` to find.
        if (
            cropped.gain_over(fit.adjusted(15, zooms=True)) > WORTH_A_CROP
            and cropped.bundle.cameras[:, SHIFT].std() > 1
        ):
            fit = cropped
    if not known and not fit.freedom.shifts:
        for terms, worth in ((WIDE_MODE, WORTH_A_STRETCH), (OFF_CENTRE, WORTH_A_TERM), (SQUEEZED, WORTH_A_TERM)):
            fit = _with(fit, terms, worth)
    for term, small in ((STRETCH, 0.03), (READOUT, 0.2), (ALPHA, 0.2)):
        fit = _without(fit, term, small)
    return only_turning(fit) or _polished(challenged(fit))


def _grown(tracks: Tracks, time_s: Array, lenses: Sequence[Optics], freedom: Freedom) -> Fit:
    forwards = Fit(grow(tracks, time_s, lenses, freedom), freedom).settled()
    if tracks.frames <= WINDOW:
        return forwards
    backwards = Fit(grow_back(forwards.bundle, time_s, freedom), freedom).settled()
    return best_of(forwards, backwards)


def _polished(fit: Fit) -> Fit:
    # Once the tracks have fixed the lens, a pull towards the usual one only makes the scale drift in long turns.
    expected = fit.bundle.optics if fit.focal_slack() < FOCAL_SLACK else fit.freedom.expected
    return fit.leapt(6, expected=expected).settled()


def _with(fit: Fit, terms: dict[int, float], worth: float) -> Fit:
    optics = terms | fit.freedom.optics
    if len(optics) > len(fit.freedom.optics) and fit.expected_gain(optics=optics) > worth / 4:
        richer = fit.adjusted(8, optics=optics)
        if (gain := richer.gain_over(fit)) > worth:
            return richer.settled() if gain > 0.15 else richer
    return fit


def _without(fit: Fit, term: int, small: float) -> Fit:
    """With a small term at zero, unless the tracks insist on it."""
    optics = fit.bundle.optics
    if term not in fit.freedom.optics or abs(optics.values[term]) > small or (term == ALPHA and optics.values[QUARTIC]):
        return fit
    others = {other: spread for other, spread in fit.freedom.optics.items() if other != term}
    plainer = replace(fit, bundle=replace(fit.bundle, optics=optics.with_values([term], 0))).adjusted(3, optics=others)
    return plainer if fit.gain_over(plainer) < (WORTH_A_STRETCH if term == STRETCH else WORTH_A_TERM) else fit
