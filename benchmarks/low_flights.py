"""Rendered flights as hard as real FPV: low and fast, with a long shutter, few frames a second and few bits."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from motionscape.cameras import Lens
from motionscape.core.arrays import Array
from motionscape.render.flight import Flight
from motionscape.video.writer import write_video

SIZE, SECONDS = (640, 360), 8


@dataclass(frozen=True)
class LowFlight:
    flight: Flight
    brightness: float  # a shaded slope has little contrast, and an encoder spends few bits on it
    crf: int

    def write(self, path: Path) -> Path:
        frames = (cv2.convertScaleAbs(frame, alpha=self.brightness) for frame in self.flight.frames())
        write_video(path, frames, self.flight.fps, self.crf)
        return path


def low_flight(seed: int) -> LowFlight:
    """The speed swings by about a quarter, so that no prior can guess it."""
    rng = np.random.default_rng(seed)
    fps, fov_deg, altitude_m = float(rng.choice((15, 24, 30))), rng.uniform(85, 130), rng.uniform(3, 7)
    time_s, tilt_deg = np.arange(SECONDS * fps) / fps, rng.uniform(0, 15)

    def wander(size: float) -> Array:
        periods_s, phases = rng.uniform(3, 10, (3, 1)), rng.uniform(0, 2 * np.pi, (3, 1))
        return size * np.sin(2 * np.pi * time_s / periods_s + phases).sum(axis=0) / np.sqrt(1.5)

    speed, yaw_dps = altitude_m * rng.uniform(5, 10) * np.exp(wander(0.12)), wander(rng.uniform(5, 30))
    heading = Rotation.from_euler("y", np.cumsum(yaw_dps)[:, None] / fps, degrees=True)
    attitude = np.column_stack([wander(4), wander(3) - tilt_deg, 0.7 * yaw_dps])
    poses = np.tile(np.eye(4), (len(time_s), 1, 1))
    poses[:, :3, :3] = (
        heading * Rotation.from_euler("YXZ", attitude - attitude[0] * (0, 0, 1), degrees=True)
    ).as_matrix()
    poses[:, :3, 3] = np.cumsum(heading.apply(np.outer(speed / fps, (0, 0, 1))), axis=0)
    flight = Flight(
        seed,
        SIZE,
        fps,
        motion=poses,
        altitude_m=altitude_m,
        follows_ground=True,
        tilt_deg=-attitude[0, 1],
        lens=Lens.from_fov(SIZE, fov_deg, "opencv_fisheye" if fov_deg > 105 else "pinhole"),
        blur=rng.uniform(0.3, 0.6),
        bare=rng.random() < 0.6,
        rolling_shutter=rng.uniform(0, 0.8) * (rng.random() < 0.4),
    )
    return LowFlight(flight, rng.uniform(0.5, 1), int(rng.integers(24, 33)))
