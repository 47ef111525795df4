"""Model selection between pure rotation and a moving camera."""

from dataclasses import replace

import numpy as np

from motionscape.poses.bundle.adjustment import adjust
from motionscape.poses.bundle.fit import Fit
from motionscape.poses.bundle.lens_model import LOG_FOCAL, LensModel
from motionscape.poses.bundle.state import CENTRE, INVERSE, rotations
from motionscape.poses.solution import MIN_MOVE_PX, REFERENCE_SIZE_PX
from motionscape.poses.solver.initialization import rotation_only_bundle

MIN_TRANSLATION_GAIN, TIE = 0.35, 0.005  # shares of the cost
HOVER_SHIFT = 0.02  # of the long side; a picture that shifts by less is hovering, whatever shifts it
LONG_LENSES, ORTHOGRAPHIC_LENS = (1.5, 2.5, 4.0), 30.0  # focal lengths, in long sides of the picture


def select_pure_rotation(fit: Fit) -> Fit | None:
    """The camera turning in one place, if that explains the tracks about as well or the move is too small to see."""
    if (turning := fit.rotation_only()) is None:
        return None
    bundle = fit.bundle
    focal_px = bundle.lens_model.focal * REFERENCE_SIZE_PX / max(bundle.tracks.size)
    inverse = np.percentile(np.repeat(bundle.points[:, INVERSE], bundle.tracks.count), 75)
    if np.linalg.norm(np.ptp(bundle.cameras[:, CENTRE], axis=0)) * inverse * focal_px < 2 * MIN_MOVE_PX:
        return turning
    looks = rotations(turning.bundle.cameras)[:, :, 2]
    swept = np.linalg.norm(np.ptp(looks, axis=0)) * turning.bundle.lens_model.focal / max(bundle.tracks.size)
    if LOG_FOCAL in fit.options.lens_model and swept > HOVER_SHIFT:
        # Sliding over flat ground looks like turning with an endless lens, which a merely long one imitates well.
        *long, orthographic = (_with_lens(turning, share) for share in (*LONG_LENSES, ORTHOGRAPHIC_LENS))
        best = min(long, key=lambda each: each.bundle.cost)
        if orthographic.bundle.cost < min((1 + TIE) * best.bundle.cost, (1 - 2 * TIE) * turning.bundle.cost):
            return None
        if best.bundle.cost < (1 - 2 * TIE) * turning.bundle.cost:
            turning = best.adjusted(8)
    return turning if fit.gain_over(turning) < MIN_TRANSLATION_GAIN else None


def _with_lens(turning: Fit, focal_share: float) -> Fit:
    lens_model = LensModel.usual(turning.bundle.tracks.size, focal_share)
    bundle = replace(rotation_only_bundle(turning.bundle.tracks, lens_model), noise=turning.bundle.noise)
    return Fit(
        adjust(bundle, replace(turning.options, lens_model={}), 3), replace(turning.options, expected=lens_model)
    )
