"""Lenses and trajectories. Axes are OpenCV's (x right, y down, z forward); pixel centres are at integers."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

import cv2
import numpy as np

from motionscape.core.arrays import Array

CameraModel = Literal["pinhole", "opencv", "opencv_fisheye"]


@dataclass(frozen=True)
class PixelMap:
    """Where pixels go when a picture is cropped and resized: `new = old * scale + offset`, each as (x, y)."""

    scale: tuple[float, float] = (1.0, 1.0)
    offset: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def resize(cls, old_size: tuple[float, float], new_size: tuple[float, float]) -> Self:
        x, y = new_size[0] / old_size[0], new_size[1] / old_size[1]
        return cls((x, y), ((x - 1) / 2, (y - 1) / 2))

    @classmethod
    def crop(cls, left: float, top: float) -> Self:
        return cls(offset=(-left, -top))

    def then(self, other: "PixelMap") -> "PixelMap":
        (x, y), (dx, dy) = np.multiply(self.scale, other.scale), other.pixels(np.array(self.offset))
        return PixelMap((x, y), (dx, dy))

    def inverse(self) -> "PixelMap":
        (x, y), (dx, dy) = self.scale, self.offset
        return PixelMap((1 / x, 1 / y), (-dx / x, -dy / y))

    def pixels(self, xy: Array) -> Array:
        return xy * np.array(self.scale) + np.array(self.offset)

    def intrinsics(self, fx_fy_cx_cy: Array) -> Array:
        return np.concatenate([fx_fy_cx_cy[..., :2] * self.scale, self.pixels(fx_fy_cx_cy[..., 2:])], axis=-1)


@dataclass(frozen=True)
class Lens:
    intrinsics: Array  # fx, fy, cx, cy
    camera_model: CameraModel = "pinhole"
    distortion: Array = field(default_factory=lambda: np.zeros(0))  # in OpenCV's order

    @classmethod
    def from_fov(cls, size: tuple[int, int], horizontal_fov_deg: float, camera_model: CameraModel = "pinhole") -> Self:
        """A centred lens with no distortion terms: rectilinear, or equidistant if it is a fisheye."""
        half = np.radians(horizontal_fov_deg) / 2
        focal = size[0] / 2 / (half if camera_model == "opencv_fisheye" else np.tan(half))
        intrinsics = np.array([focal, focal, (size[0] - 1) / 2, (size[1] - 1) / 2])
        return cls(intrinsics, camera_model, np.zeros(0 if camera_model == "pinhole" else 4))

    @property
    def matrix(self) -> Array:
        fx, fy, cx, cy = self.intrinsics
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1.0]])

    def mapped(self, pixel_map: PixelMap) -> Self:
        return replace(self, intrinsics=pixel_map.intrinsics(self.intrinsics))

    def project(self, points_in_camera: Array) -> Array:
        """Pixels (…,2) of points (…,3) in front of the camera."""
        x, y, z = np.moveaxis(points_in_camera, -1, 0)
        if self.camera_model == "opencv_fisheye":
            radius = np.maximum(np.hypot(x, y), 1e-12)
            bent = self._fisheye_radius(np.arctan2(radius, z)) / radius
            x, y = x * bent, y * bent
        else:
            x, y = x / z, y / z
        if self.camera_model == "opencv":
            k1, k2, p1, p2, k3 = np.pad(self.distortion, (0, 5 - len(self.distortion)))
            r2 = x * x + y * y
            radial = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
            x, y = (
                x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
                y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y),
            )
        return np.stack([x, y], axis=-1) * self.intrinsics[:2] + self.intrinsics[2:]

    def rays(self, pixels: Array) -> Array:
        """Unit directions (…,3) of pixels (…,2)."""
        flat = (pixels - self.intrinsics[2:]) / self.intrinsics[:2]
        if self.camera_model == "opencv_fisheye":
            # OpenCV's own inverse lands on a plane, so it can't pass 90 degrees from the axis.
            radius = np.maximum(np.linalg.norm(flat, axis=-1, keepdims=True), 1e-12)
            angles = np.linspace(0, np.pi, 4096)
            angle = np.interp(radius, np.maximum.accumulate(self._fisheye_radius(angles)), angles)
            return np.concatenate([flat / radius * np.sin(angle), np.cos(angle)], axis=-1)
        if self.distortion.any() and flat.size:
            until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-9)
            flat = cv2.undistortPoints(flat.reshape(-1, 1, 2), np.eye(3), self.distortion, criteria=until).reshape(
                flat.shape
            )
        rays = np.concatenate([flat, np.ones_like(flat[..., :1])], axis=-1)
        return rays / np.linalg.norm(rays, axis=-1, keepdims=True)

    def _fisheye_radius(self, angle: Array) -> Array:
        return angle * np.polyval([*self.distortion[::-1], 1.0], angle * angle)


@dataclass(frozen=True)
class Trajectory:
    """A camera for each of N frames: the contents of a clip's `.npz`."""

    cam_to_world: Array  # N,4,4
    scene_depth: Array  # N; each frame's median depth
    time_s: Array  # N
    intrinsics: Array  # N,4
    camera_model: CameraModel
    distortion: Array
    up: Array | None = None  # unit vector against gravity in the world, where it could be estimated

    def __len__(self) -> int:
        return len(self.time_s)

    def lens(self, row: int = 0) -> Lens:
        return Lens(self.intrinsics[row], self.camera_model, self.distortion)

    def mapped(self, pixel_map: PixelMap) -> Self:
        return replace(self, intrinsics=pixel_map.intrinsics(self.intrinsics))

    def take(self, rows: slice | Array) -> Self:
        """These rows, in the same world."""
        per_frame = ("cam_to_world", "scene_depth", "time_s", "intrinsics")
        return replace(self, **{name: getattr(self, name)[rows] for name in per_frame})

    def normalised(self) -> Self:
        """As published: the first pose is the identity at time 0, and the median scene depth is 1."""
        scale = np.median(self.scene_depth)
        world_to_first = invert(self.cam_to_world[0])
        cam_to_world = world_to_first @ self.cam_to_world
        cam_to_world[:, :3, 3] /= scale
        cam_to_world[0] = np.eye(4)
        return replace(
            self,
            cam_to_world=cam_to_world,
            scene_depth=self.scene_depth / scale,
            time_s=self.time_s - self.time_s[0],
            up=None if self.up is None else world_to_first[:3, :3] @ self.up,
        )

    def normalise_points(self, points_in_world: Array) -> Array:
        """The same points in the world of `normalised()`."""
        return transform(invert(self.cam_to_world[0]), points_in_world) / np.median(self.scene_depth)

    def save(self, path: Path, **extra_arrays: Array) -> None:
        arrays = {name: value for name, value in vars(self).items() if value is not None}
        with path.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **arrays, **extra_arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            arrays = {name: file[name] for name in cls.__dataclass_fields__ if name in file}
        arrays["camera_model"] = str(arrays["camera_model"])
        return cls(**arrays)


def invert(poses: Array) -> Array:
    """Inverses of rigid transforms (…,4,4)."""
    inverse = poses.copy()
    inverse[..., :3, :3] = np.swapaxes(poses[..., :3, :3], -1, -2)
    inverse[..., :3, 3:] = -inverse[..., :3, :3] @ poses[..., :3, 3:]
    return inverse


def transform(pose: Array, points: Array) -> Array:
    """Points (…,3) moved by one rigid transform (4,4)."""
    return points @ pose[:3, :3].T + pose[:3, 3]


def pixel_grid(size: tuple[int, int]) -> Array:
    """The (x, y) of every pixel of a picture of this (width, height), as H,W,2."""
    return np.stack(np.meshgrid(np.arange(size[0], dtype=float), np.arange(size[1], dtype=float)), axis=-1)
