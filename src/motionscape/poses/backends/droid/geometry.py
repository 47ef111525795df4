"""Poses and dense inverse depths. Pixels are those of the network's grid, an eighth of the picture, in one row."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor

from motionscape.cameras import invert, pixel_grid
from motionscape.core.arrays import Array

STRIDE, RELEASED_PIXELS = 8, 48 * 64
# Depths in the target frame, as a share of the depth in the source.
NEAREST_PROJECTED, NEAREST_COUNTED = 0.1, 0.25
FAR_APART = 1000.0


@dataclass(frozen=True)
class Grid:
    """A pinhole camera."""

    shape: tuple[int, int]  # (height, width)
    focal: float
    centre: Tensor  # 2,1
    pixels: Tensor  # 2,P
    rays: Tensor  # 3,P, with z = 1

    @classmethod
    def of(cls, picture_size: tuple[int, int], intrinsics: Array, device: torch.device) -> Self:
        """`intrinsics` are the picture's, with square pixels."""
        width, height = picture_size[0] // STRIDE, picture_size[1] // STRIDE
        pixels = pixel_grid((width, height)).reshape(-1, 2).T
        focal, centre = float(intrinsics[0]) / STRIDE, intrinsics[2:, None] / STRIDE
        rays = np.vstack([(pixels - centre) / focal, np.ones(width * height)])
        tensors = (
            torch.tensor(each, dtype=torch.float32, device=device).contiguous() for each in (centre, pixels, rays)
        )
        return cls((height, width), focal, *tensors)

    @property
    def unit(self) -> float:
        """What a pixel of the released system's grid measures on this one."""
        return (self.shape[0] * self.shape[1] / RELEASED_PIXELS) ** 0.5

    def moved(self, source_to_target: Tensor, inverse_depth: Tensor) -> Tensor:
        """Each pixel's point in the target camera (E,3,P), divided by its depth in the source."""
        return torch.addcmul(source_to_target[..., :3] @ self.rays, source_to_target[..., 3:], inverse_depth[:, None])

    def project(self, points: Tensor) -> Tensor:
        depth = points[:, 2:]
        return points[:, :2] * (self.focal / torch.where(depth < NEAREST_PROJECTED, 1, depth)) + self.centre

    def shifted(self, source_to_target: Tensor, inverse_depth: Tensor) -> Tensor:
        """As `moved`, if the camera did not turn."""
        return torch.addcmul(self.rays, source_to_target[..., 3:], inverse_depth[:, None])

    def flow_length(self, points: Tensor) -> Tensor:
        return torch.hypot(*(self.project(points) - self.pixels).unbind(1))


@dataclass
class Scene:
    """What is estimated. Edges name frames by their place in `frames`."""

    grid: Grid
    frames: list[int]  # numbers in the shot; the arrays may have rows to spare
    world_to_cam: Array  # K,4,4
    inverse_depth: Tensor  # K,P
    damping: Tensor  # K,P

    @classmethod
    def empty(cls, grid: Grid, room: int) -> Self:
        ones = grid.rays[2].repeat(room, 1)
        return cls(grid, [], np.tile(np.eye(4), (room, 1, 1)), ones, torch.zeros_like(ones))

    def __len__(self) -> int:
        return len(self.frames)

    def delete(self, place: int) -> None:
        later = np.arange(place + 1, len(self))
        self.world_to_cam[later - 1] = self.world_to_cam[later]
        self.inverse_depth[later - 1], self.damping[later - 1] = self.inverse_depth[later], self.damping[later]
        del self.frames[place]

    def subsampled(self, count: int, first: int = 0) -> tuple["Scene", Array]:
        """A copy of the keyframes from `first` on, with only this many scattered pixels; and which those are."""
        few, rows = np.random.default_rng(0).permutation(self.damping.shape[1])[:count], slice(first, len(self))
        grid = replace(self.grid, pixels=self.grid.pixels[:, few], rays=self.grid.rays[:, few])
        maps = self.inverse_depth[rows, few], self.damping[rows, few]
        return Scene(grid, self.frames[rows], self.world_to_cam[rows].copy(), *maps), few

    def relative(self, source: Array, target: Array) -> Array:
        """E,4,4 from the source camera to the target's. In float64, so that a long path loses no precision."""
        return self.world_to_cam[target] @ invert(self.world_to_cam[source])

    def seen(self, source: Array, target: Array) -> tuple[Tensor, Tensor]:
        """The arguments of `Grid.moved` for these edges."""
        return self.tensor(self.relative(source, target)[:, :3]), self.inverse_depth[source]

    def tensor(self, values: Array) -> Tensor:
        return torch.from_numpy(values).to(self.inverse_depth)

    def coords(self, source: Array, target: Array) -> Tensor:
        """Where each source pixel lands in the target: E,2,P."""
        return self.grid.project(self.grid.moved(*self.seen(source, target)))

    def distance(self, first: Array, second: Array, least_share: float = 0.75) -> Array:
        """The mean flow between frames, counting that of the translation most; `FAR_APART` if they share too little."""
        seen = self.seen(np.append(first, second), np.append(second, first))
        points = torch.cat([self.grid.moved(*seen), self.grid.shifted(*seen)])
        counted = (points[:, 2] > NEAREST_COUNTED).to(points.dtype)
        means = torch.stack([(self.grid.flow_length(points) * counted).mean(1), counted.mean(1)]).cpu().numpy()
        flow, share = np.average(means.reshape(2, 2, -1), axis=1, weights=(0.3, 0.7))
        return np.where(share < least_share, FAR_APART, flow / np.maximum(share, 1e-9)).reshape(2, -1).mean(axis=0)


def cross_matrices(vectors: Array) -> Array:
    return np.cross(np.eye(3), vectors[:, None])


def exponential(twists: Array) -> Array:
    """Rigid transforms (N,4,4) from twists (N,6): a move, then a turn."""
    turn = cross_matrices(twists[:, 3:])
    angle = np.maximum(np.linalg.norm(twists[:, 3:], axis=1), 1e-4)[:, None, None]
    swept = np.eye(3) + (1 - np.cos(angle)) / angle**2 * turn + (angle - np.sin(angle)) / angle**3 * turn @ turn
    poses = np.tile(np.eye(4), (len(twists), 1, 1))
    poses[:, :3, :3], poses[:, :3, 3:] = Rotation.from_rotvec(twists[:, 3:]).as_matrix(), swept @ twists[:, :3, None]
    return poses


def adjoint(poses: Array) -> Array:
    """N,6,6 such that `pose @ exponential(twist) == exponential(adjoint @ twist) @ pose`."""
    matrices = np.zeros((len(poses), 6, 6))
    matrices[:, :3, :3] = matrices[:, 3:, 3:] = poses[:, :3, :3]
    matrices[:, :3, 3:] = cross_matrices(poses[:, :3, 3]) @ poses[:, :3, :3]
    return matrices
