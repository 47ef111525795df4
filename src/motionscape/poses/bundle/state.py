"""How cameras and points are laid out in the solver's arrays."""

import numpy as np
from scipy.spatial.transform import Rotation

from motionscape.core.arrays import Array

# Columns of a camera: its cam_to_world rotation, row by row; its centre; its zoom; its shift in pixels.
ROTATION, CENTRE, ZOOM, SHIFT = slice(0, 9), slice(9, 12), 12, slice(13, 15)
# Columns of a point: its bearing in the anchor camera; its inverse distance; the mean of the prior on that, and the
# prior's weight in noise variances.
BEARING, INVERSE, PRIOR_INVERSE, PRIOR_WEIGHT = slice(0, 3), 3, 4, 5
POINT_WIDTH = 6


def cameras_at_origin(count: int) -> Array:
    return np.tile([*np.eye(3).ravel(), 0, 0, 0, 1, 0, 0], (count, 1))


def rotations(cameras: Array) -> Array:
    return cameras[..., ROTATION].reshape(*cameras.shape[:-1], 3, 3)


def path_lengths(cameras: Array) -> Array:
    return np.cumsum(np.linalg.norm(np.diff(cameras[:, CENTRE], axis=0, prepend=cameras[:1, CENTRE]), axis=1))


def stepped(cameras: Array, step: Array) -> Array:
    """Cameras after a step of 6, 7 or 9 numbers each: a turn in world axes, a move, a log zoom and a shift."""
    cameras = cameras.copy()
    cameras[:, ROTATION] = (Rotation.from_rotvec(step[:, :3]).as_matrix() @ rotations(cameras)).reshape(-1, 9)
    cameras[:, CENTRE] += step[:, 3:6]
    framing = np.zeros((len(step), 3))
    framing[:, : step.shape[1] - 6] = step[:, 6:]
    cameras[:, ZOOM] *= np.exp(np.clip(framing[:, 0], -1, 1))
    cameras[:, SHIFT] += framing[:, 1:]
    return cameras
