"""Selects the simplest camera model that fits: which lens, whether the crop moves, and whether the camera does."""

from collections.abc import Sequence
from dataclasses import replace

from motionscape.core.arrays import Array
from motionscape.poses.bundle.adjustment import BundleOptions
from motionscape.poses.bundle.fit import (
    ASPECT_RATIO,
    FOCAL_AND_DISTORTION,
    MAX_FOCAL_UNCERTAINTY,
    OFF_CENTRE,
    ROLLING_SHUTTER,
    WIDE_MODE,
    Fit,
)
from motionscape.poses.bundle.lens_model import ALPHA, QUARTIC, READOUT, LensModel
from motionscape.poses.bundle.state import SHIFT
from motionscape.poses.solver.incremental import WINDOW, reconstruct_backwards, reconstruct_forwards
from motionscape.poses.solver.pure_rotation import select_pure_rotation
from motionscape.poses.solver.splice import merge_best, resolve_depth_reversal
from motionscape.poses.tracking.tracks import Tracks

# A richer model must lower the cost by this share, since tracking errors alone reward any free parameter a little.
MIN_TERM_GAIN, MIN_STRETCH_GAIN, MIN_CROP_GAIN = 0.015, 0.2, 0.4


def solve_keyframes(tracks: Tracks, time_s: Array, known: LensModel | None) -> Fit:
    """The keyframes' cameras. `tracks` are in order of their first keyframe."""
    usual = known or LensModel.usual(tracks.size)
    lenses = [usual] if known else [usual, LensModel.usual(tracks.size, 0.42, 0.6), LensModel.usual(tracks.size, 0.3)]
    options = BundleOptions(
        lens_model=ROLLING_SHUTTER if known else FOCAL_AND_DISTORTION | ROLLING_SHUTTER, expected=usual, time_s=time_s
    )
    fit = _reconstruct(tracks, time_s, lenses, options)
    if fit.expected_gain(shifts=True) > MIN_CROP_GAIN / 3:
        # Without those parameters, the path and the lens were bent to imitate a stabiliser's moving crop.
        cropping = replace(options, shifts=True, fixed=0)  # the first frame's crop is unknown too
        trials = Fit(fit.bundle, cropping).adjusted(4).refined(), _reconstruct(tracks, time_s, lenses, cropping)
        cropped = trials[1] if trials[1].gain_over(trials[0]) > 0 else trials[0]
        # A sliding crop can also imitate a zoom, which must be left for `zoom.py` to find.
        if (
            cropped.gain_over(fit.adjusted(15, zooms=True)) > MIN_CROP_GAIN
            and cropped.bundle.cameras[:, SHIFT].std() > 1
        ):
            fit = cropped
    if not known and not fit.options.shifts:
        for terms in (OFF_CENTRE, ASPECT_RATIO):
            fit = _with(fit, terms, MIN_TERM_GAIN)
        fit = with_stretch(fit)
    for term, small in ((READOUT, 0.2), (ALPHA, 0.2)):
        fit = _without(fit, term, small)
    return select_pure_rotation(fit) or _final_adjustment(resolve_depth_reversal(fit))


def _reconstruct(tracks: Tracks, time_s: Array, lenses: Sequence[LensModel], options: BundleOptions) -> Fit:
    forwards = Fit(reconstruct_forwards(tracks, time_s, lenses, options), options).refined()
    if tracks.frames <= WINDOW:
        return forwards
    backwards = Fit(reconstruct_backwards(forwards.bundle, time_s, options), options).refined()
    return merge_best(forwards, backwards)


def _final_adjustment(fit: Fit) -> Fit:
    # Once the tracks have fixed the lens, a pull towards the usual one only makes the scale drift in long turns.
    expected = fit.bundle.lens_model if fit.focal_uncertainty() < MAX_FOCAL_UNCERTAINTY else fit.options.expected
    return fit.gauss_newton(6, expected=expected).refined()


def with_stretch(fit: Fit) -> Fit:
    """With a wide mode's stretch, if the tracks call for it."""
    return _with(fit, WIDE_MODE, MIN_STRETCH_GAIN)


def _with(fit: Fit, terms: dict[int, float], min_gain: float) -> Fit:
    lens_model = terms | fit.options.lens_model
    if len(lens_model) > len(fit.options.lens_model) and fit.expected_gain(lens_model=lens_model) > min_gain / 4:
        richer = fit.adjusted(8, lens_model=lens_model)
        if (gain := richer.gain_over(fit)) > min_gain:
            return richer.refined() if gain > 0.15 else richer
    return fit


def _without(fit: Fit, term: int, small: float) -> Fit:
    """With a small term at zero, unless the tracks insist on it."""
    lens_model = fit.bundle.lens_model
    if (
        term not in fit.options.lens_model
        or abs(lens_model.values[term]) > small
        or (term == ALPHA and lens_model.values[QUARTIC])
    ):
        return fit
    others = {other: sigma for other, sigma in fit.options.lens_model.items() if other != term}
    plainer = replace(fit, bundle=replace(fit.bundle, lens_model=lens_model.with_values([term], 0))).adjusted(
        3, lens_model=others
    )
    return plainer if fit.gain_over(plainer) < MIN_TERM_GAIN else fit
