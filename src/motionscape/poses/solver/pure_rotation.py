"""Whether a camera stays in one place."""

from dataclasses import replace

import numpy as np

from motionscape.poses.bundle.adjustment import adjust
from motionscape.poses.bundle.fit import Fit
from motionscape.poses.bundle.lens_model import LOG_FOCAL, Optics
from motionscape.poses.bundle.state import CENTRE, INVERSE, rotations
from motionscape.poses.solution import JUDGED_SIZE, LEAST_MOVE_PX
from motionscape.poses.solver.initialization import turned_through

WORTH_MOVING, TIE = 0.35, 0.005  # shares of the cost
WOBBLE = 0.02  # of the long side; a picture that shifts by less is hovering, whatever shifts it
LONG_LENSES, ENDLESS_LENS = (1.5, 2.5, 4.0), 30.0  # focal lengths, in long sides of the picture


def only_turning(fit: Fit) -> Fit | None:
    """The camera turning in one place, if that explains the tracks about as well or the move is too small to see."""
    if (turning := fit.in_place()) is None:
        return None
    bundle = fit.bundle
    focal_px = bundle.optics.focal * JUDGED_SIZE / max(bundle.tracks.size)
    inverse = np.percentile(np.repeat(bundle.points[:, INVERSE], bundle.tracks.count), 75)
    if np.linalg.norm(np.ptp(bundle.cameras[:, CENTRE], axis=0)) * inverse * focal_px < 2 * LEAST_MOVE_PX:
        return turning
    looks = rotations(turning.bundle.cameras)[:, :, 2]
    swept = np.linalg.norm(np.ptp(looks, axis=0)) * turning.bundle.optics.focal / max(bundle.tracks.size)
    if LOG_FOCAL in fit.freedom.optics and swept > WOBBLE:
        # Sliding over flat ground looks like turning with an endless lens, which a merely long one imitates well.
        *long, endless = (_with_lens(turning, share) for share in (*LONG_LENSES, ENDLESS_LENS))
        best = min(long, key=lambda each: each.bundle.cost)
        if endless.bundle.cost < min((1 + TIE) * best.bundle.cost, (1 - 2 * TIE) * turning.bundle.cost):
            return None
        if best.bundle.cost < (1 - 2 * TIE) * turning.bundle.cost:
            turning = best.adjusted(8)
    return turning if fit.gain_over(turning) < WORTH_MOVING else None


def _with_lens(turning: Fit, focal_share: float) -> Fit:
    optics = Optics.usual(turning.bundle.tracks.size, focal_share)
    bundle = replace(turned_through(turning.bundle.tracks, optics), noise=turning.bundle.noise)
    return Fit(adjust(bundle, replace(turning.freedom, optics={}), 3), replace(turning.freedom, expected=optics))
