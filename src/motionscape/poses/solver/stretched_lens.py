"""A picture that a wide mode has stretched, described by a lens that OpenCV's models can hold."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from motionscape.core.arrays import Array
from motionscape.poses.bundle.adjustment import adjust
from motionscape.poses.bundle.fit import Fit
from motionscape.poses.bundle.lens_model import READOUT, STRETCH
from motionscape.poses.bundle.state import rotations

MAX_ROTATION_ERROR_DPS = 2.0
NOISY_PX = 0.2  # with noisier tracks than this, the path is less certain than the stretch would make it


def unstretched(fit: Fit, time_s: Array) -> Fit:
    """With the nearest plain lens. The gate then says whether that is near enough.

    Poses that give way to this lens agree better with the picture. They may, as long as they stay close to the truth.
    """
    terms = {term: sigma for term, sigma in fit.options.lens_model.items() if term != STRETCH}
    lens_only = replace(fit.options, fixed=len(time_s) - 1, lens_model={t: s for t, s in terms.items() if t != READOUT})
    bundle = adjust(
        replace(fit.bundle, lens_model=fit.bundle.lens_model.with_values([STRETCH], 0), noise=1.0), lens_only, 10
    )
    true_poses = Fit(replace(bundle, cameras=fit.bundle.cameras).triangulated(), replace(fit.options, lens_model=terms))
    for moves in (True, False) if fit.bundle.noise > NOISY_PX else (False,):
        bent = true_poses.adjusted(6, moves=moves)
        bent = replace(bent, bundle=replace(bent.bundle, noise=fit.bundle.noise)).adjusted(12)
        if _turn_error_dps(bent, fit, time_s) < MAX_ROTATION_ERROR_DPS:
            return bent
    return true_poses


def _turn_error_dps(fit: Fit, truth: Fit, time_s: Array) -> float:
    """The median, between keyframes a second apart."""
    later = np.minimum(np.searchsorted(time_s, time_s[:-1] + 1), len(time_s) - 1)
    turns, true_turns = (
        Rotation.from_matrix(rotations(each.bundle.cameras[:-1]).swapaxes(1, 2) @ rotations(each.bundle.cameras[later]))
        for each in (fit, truth)
    )
    error_dps = np.degrees((true_turns.inv() * turns).magnitude()) / np.maximum(time_s[later] - time_s[:-1], 0.5)
    return float(np.quantile(error_dps, 0.5, weights=np.diff(time_s) + 1e-9, method="inverted_cdf"))
