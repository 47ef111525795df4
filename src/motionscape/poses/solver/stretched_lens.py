"""A picture that a wide mode has stretched, described by a lens that OpenCV's models can hold."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from motionscape.core.arrays import Array
from motionscape.poses.bundle.adjustment import BundleOptions, adjust
from motionscape.poses.bundle.fit import Fit
from motionscape.poses.bundle.lens_model import ALPHA, LOG_ASPECT, LOG_FOCAL, QUARTIC, STRETCH, LensModel
from motionscape.poses.bundle.state import ROTATION, rotations

RADIAL_LENS = dict.fromkeys((LOG_FOCAL, LOG_ASPECT, ALPHA, QUARTIC), 1.0)
LENS_ERROR_PX = 1.0  # what such a lens typically leaves


def unstretched(fit: Fit, cameras: Array, time_s: Array) -> tuple[Array, LensModel]:
    """Each frame's camera, and the nearest radial lens. The gate then says whether that is near enough.

    The cameras turn a little to suit this lens. They don't move, since that would make the scale drift.
    """
    keys = fit.bundle
    bundle = replace(keys, lens_model=keys.lens_model.with_values(STRETCH, 0), noise=LENS_ERROR_PX)
    # Short tracks fit any lens. This keeps those to which half of the samples belong.
    bundle = bundle.take(keys.tracks.count >= np.median(np.repeat(keys.tracks.count, keys.tracks.count)))
    for fixed in (len(keys.cameras) - 1, 0):
        bundle = adjust(bundle, BundleOptions(fixed, RADIAL_LENS, moves=False), 15)
    corrections = Rotation.from_matrix(rotations(bundle.cameras) @ rotations(keys.cameras).swapaxes(1, 2))
    cameras = cameras.copy()
    cameras[:, ROTATION] = (Slerp(fit.options.time_s, corrections)(time_s).as_matrix() @ rotations(cameras)).reshape(
        -1, 9
    )
    return cameras, bundle.lens_model
