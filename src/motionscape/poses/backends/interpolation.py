"""Poses between known ones."""

import numpy as np
from scipy.spatial.transform import Rotation

from motionscape.core.arrays import Array


def neighbours(known_s: Array, time_s: Array) -> tuple[Array, Array, Array]:
    """For each time, the known ones before and after it, and its share of the way between them. Ends are held."""
    place = np.interp(time_s, known_s, np.arange(len(known_s)))
    before = place.astype(int)
    return before, np.minimum(before + 1, len(known_s) - 1), place - before


def blend_poses(first: Array, second: Array, share: Array) -> Array:
    """Poses (N,4,4) this share of the way from the first to the second."""
    poses = first + share[:, None, None] * (second - first)
    turn = Rotation.from_matrix(first[:, :3, :3].mT @ second[:, :3, :3]).as_rotvec()
    poses[:, :3, :3] = first[:, :3, :3] @ Rotation.from_rotvec(turn * share[:, None]).as_matrix()
    return poses


def interpolate_poses(known_s: Array, cam_to_world: Array, time_s: Array) -> Array:
    before, after, share = neighbours(known_s, time_s)
    return blend_poses(cam_to_world[before], cam_to_world[after], share)
