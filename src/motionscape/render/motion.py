"""How the camera moves."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from motionscape.core.arrays import Array

PoseAt = Callable[[Array], Array]  # from N times in seconds to cam_to_world (N,4,4)
LEVEL = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])  # a camera that looks along y, in a world whose z is up
STEP_S = 0.002
MARGIN_S = 1.0  # a shutter opens before the first frame's time and closes after the last one's


@dataclass(frozen=True)
class Motion:
    speed: float = 20.0  # metres a second; 0 hovers
    direction: tuple[float, float, float] = (0, 0, 1)  # right, up and forward of the heading, whatever the tilt
    acceleration: float = 0.0  # metres a second, each second
    yaw_dps: float = 0.0  # to the right; the path turns with it
    pitch_dps: float = 0.0  # upwards
    roll_dps: float = 0.0  # clockwise, seen from behind
    weave_deg: float = 0.0  # banked turns to either side, as a racing pilot flies
    weave_period_s: float = 4.0
    orbit_dps: float = 0.0  # circles a point ahead, moving to the right; replaces speed and direction
    orbit_radius_m: float = 100.0

    def poses(self, tilt_deg: float, seconds: float) -> PoseAt:
        """From the origin, heading along y."""
        ticks = np.arange(-MARGIN_S, seconds + MARGIN_S, STEP_S)
        midway = ticks - STEP_S / 2
        if self.orbit_dps:
            speed, direction = np.full_like(ticks, np.radians(self.orbit_dps) * self.orbit_radius_m), np.eye(3)[0]
        else:
            speed = self.speed + self.acceleration * midway
            direction = np.array(self.direction)[[0, 2, 1]] / np.linalg.norm(self.direction)
        track = np.cumsum(rotation(2, -self._heading_deg(midway)) @ direction * speed[:, None] * STEP_S, axis=0)
        track -= track[round(MARGIN_S / STEP_S)]

        def pose_at(time_s: Array) -> Array:
            bank = 0.8 * self.weave_deg * np.sin(2 * np.pi * time_s / self.weave_period_s)
            poses = np.tile(np.eye(4), (len(time_s), 1, 1))
            poses[:, :3, :3] = (
                rotation(2, -self._heading_deg(time_s))
                @ LEVEL
                @ rotation(0, self.pitch_dps * time_s - tilt_deg)
                @ rotation(2, self.roll_dps * time_s + bank)
            )
            poses[:, :3, 3] = np.column_stack([np.interp(time_s, ticks, axis) for axis in track.T])
            return poses

        return pose_at

    def _heading_deg(self, time_s: Array) -> Array:
        weave = self.weave_deg * (1 - np.cos(2 * np.pi * time_s / self.weave_period_s))
        return (self.yaw_dps - self.orbit_dps) * time_s + weave


def through(cam_to_world: Array, fps: float, tilt_deg: float) -> PoseAt:
    """Smoothly through a pose for each frame, moved as a whole so that it starts as a `Motion` does."""
    from scipy.interpolate import CubicSpline
    from scipy.spatial.transform import Rotation, RotationSpline

    start = Motion().poses(tilt_deg, 0)(np.zeros(1))[0]
    placed = start @ np.linalg.inv(cam_to_world[0]) @ cam_to_world
    ticks = np.arange(len(placed)) / fps
    turn, track = RotationSpline(ticks, Rotation.from_matrix(placed[:, :3, :3])), CubicSpline(ticks, placed[:, :3, 3])

    def pose_at(time_s: Array) -> Array:
        poses = np.tile(np.eye(4), (len(time_s), 1, 1))
        poses[:, :3, :3], poses[:, :3, 3] = turn(time_s).as_matrix(), track(time_s)
        return poses

    return pose_at


def rotation(axis: int, degrees: Array) -> Array:
    """Right-handed turns (N,3,3) about x, y or z."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrices, i, j = np.tile(np.eye(3), (len(degrees), 1, 1)), (axis + 1) % 3, (axis + 2) % 3
    matrices[:, i, i], matrices[:, i, j], matrices[:, j, i], matrices[:, j, j] = cos, -sin, sin, cos
    return matrices
