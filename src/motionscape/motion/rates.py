"""How fast the camera moves and turns, along the axes that a pilot would name."""

from dataclasses import dataclass

import numpy as np

from motionscape.cameras import Trajectory
from motionscape.core.arrays import Array

SMOOTHING_S = 0.5  # shake is faster than this, and a manoeuvre is slower
# Within 20 degrees of straight down, the lens has no heading and the top of the picture counts as ahead.
STEEP_SINE = np.sin(np.radians(70))


@dataclass(frozen=True)
class Rates:
    """A row for each step from one frame to the next, smoothed over SMOOTHING_S."""

    edges_s: Array  # one more than the rows, from 0
    levelled: bool  # the axes follow gravity; otherwise they are the picture's
    velocity: Array  # rightward, upward, forward; in scene depths a second
    speed: Array  # in scene depths a second
    world_speed: Array  # in the trajectory's own units, which don't change as the scene draws near
    turning: Array  # yaw to the right, pitch up, roll clockwise; in degrees a second
    turn_rate: Array  # about any axis, in degrees a second
    zoom: Array  # of the focal length's logarithm, a second

    @property
    def step_s(self) -> Array:
        return np.diff(self.edges_s)


def measure_rates(trajectory: Trajectory) -> Rates:
    """Needs two frames or more."""
    edges_s = trajectory.time_s - trajectory.time_s[0]
    rotations = trajectory.cam_to_world[:, :3, :3]
    moves = np.diff(trajectory.cam_to_world[:, :3, 3], axis=0)
    depths = (trajectory.scene_depth[:-1] + trajectory.scene_depth[1:]) / 2
    spins_in_camera = _rotation_vectors(np.swapaxes(rotations[:-1], 1, 2) @ rotations[1:])
    if trajectory.up is None:
        axes = np.stack([rotations[:, :, 0], -rotations[:, :, 1], rotations[:, :, 2]], axis=1)
        turns = spins_in_camera[:, [1, 0, 2]]
    else:
        axes = _level_axes(rotations, trajectory.up)
        turns = _yaw_pitch_roll(spins_in_camera, rotations[:-1], axes[:-1])
    moves_along_axes = np.einsum("nij,nj->ni", (axes[:-1] + axes[1:]) / 2, moves)
    world_speed = np.linalg.norm(per_second(moves, edges_s), axis=1)
    return Rates(
        edges_s=edges_s,
        levelled=trajectory.up is not None,
        velocity=per_second(moves_along_axes, edges_s) / depths[:, None],
        speed=world_speed / depths,
        world_speed=world_speed,
        turning=np.degrees(per_second(turns, edges_s)),
        turn_rate=np.degrees(np.linalg.norm(per_second(spins_in_camera, edges_s), axis=1)),
        zoom=per_second(np.diff(np.log(trajectory.intrinsics[:, :1]), axis=0), edges_s)[:, 0],
    )


def per_second(steps: Array, edges_s: Array, over_s: float = SMOOTHING_S) -> Array:
    """The rate at which `steps` (N,K) add up, over the `over_s` around each, slid inward at the ends."""
    over_s = min(over_s, edges_s[-1])
    start_s = np.clip((edges_s[:-1] + edges_s[1:] - over_s) / 2, 0, edges_s[-1] - over_s)
    totals = np.cumsum(np.pad(steps, ((1, 0), (0, 0))), axis=0).T
    gains = [np.interp(start_s + over_s, edges_s, total) - np.interp(start_s, edges_s, total) for total in totals]
    return np.stack(gains, axis=1) / over_s


def _rotation_vectors(rotations: Array) -> Array:
    skew = rotations - np.swapaxes(rotations, 1, 2)
    axis_times_sine = skew[:, [2, 0, 1], [1, 2, 0]] / 2
    sine = np.linalg.norm(axis_times_sine, axis=1)
    angle = np.arctan2(sine, (np.trace(rotations, axis1=1, axis2=2) - 1) / 2)
    return axis_times_sine * (angle / np.maximum(sine, 1e-12))[:, None]


def _level_axes(rotations: Array, up: Array) -> Array:
    """N,3,3: each frame's right, up and ahead in the world, with right and ahead horizontal."""
    look = rotations[:, :, 2]
    rise = (look @ up)[:, None]
    ahead = np.where(np.abs(rise) > STEEP_SINE, rotations[:, :, 1] * np.sign(rise), look)
    right = np.cross(ahead, up)
    right /= np.linalg.norm(right, axis=1, keepdims=True)
    return np.stack([right, np.broadcast_to(up, right.shape), np.cross(up, right)], axis=1)


def _yaw_pitch_roll(spins_in_camera: Array, rotations: Array, level_axes: Array) -> Array:
    """Splits each spin between the vertical, the horizontal across the view, and the lens's axis."""
    spins = np.einsum("nij,nj->ni", rotations, spins_in_camera)
    about_right, about_up, _ = np.einsum("nij,nj->in", level_axes, spins)
    about_lens = spins_in_camera[:, 2]
    dip = -np.einsum("ni,ni->n", rotations[:, :, 2], level_axes[:, 1])
    # Looking straight down, yaw and roll are the same turn, and a gimbal makes it by yawing.
    steep = np.abs(dip) > STEEP_SINE
    yaw = np.where(steep, -about_up, (-about_up - dip * about_lens) / np.maximum(1 - dip**2, 1e-9))
    roll = np.where(steep, 0, about_lens - dip * yaw)
    # A flip keeps pitching the same way while it is upside down.
    upright = np.einsum("ni,ni->n", rotations[:, :, 0], level_axes[:, 0]) >= 0
    return np.stack([yaw, np.where(upright, about_right, -about_right), roll], axis=1)
