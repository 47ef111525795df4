"""One look at the world, through any bundle of rays."""

from typing import NamedTuple

import numpy as np

from motionscape.core.arrays import Array, Image
from motionscape.render import casting, shading
from motionscape.render.world import SIDE_M, world

# Obstacles shrink away between these ranges, where they are a few pixels wide and the ground's texture shows them.
WHOLE_M, GONE_M = 850.0, 1020.0


class Optics(NamedTuple):
    rays: Array  # H,W,3 in the camera
    pixel_angles: Array  # H,W in radians

    @staticmethod
    def of(rays: Array) -> "Optics":
        rays = rays.astype(np.float32)
        steps = [np.gradient(rays, axis=axis) for axis in (0, 1)]
        return Optics(rays, np.sqrt(np.maximum(*(np.einsum("...i,...i", step, step) for step in steps))))


class View:
    def __init__(self, optics: Optics, row_to_world: Array, obstacles: Array) -> None:
        """`row_to_world` is the camera's pose (H,4,4) as each row of pixels is exposed."""
        self.optics = optics
        self.origins = np.ascontiguousarray(row_to_world[:, :3, 3])
        self.rays = casting.turn_rays(np.ascontiguousarray(row_to_world[:, :3, :3]), optics.rays)
        self.obstacles, spheres = _around(obstacles, self.origins)
        self.ranges = casting.cast_ground(world().heights, self.origins, self.rays)
        self.surfaces = casting.cast_obstacles(self.obstacles, spheres, self.origins, self.rays, self.ranges)

    @property
    def is_sky(self) -> Array:
        return self.surfaces == casting.SKY

    def points(self, step: int = 1) -> Array:
        """In the world, at every `step`th pixel. Those of the sky are too far away to show parallax."""
        return self.origins[::step, None] + self.rays[::step, ::step] * self.ranges[::step, ::step, None]

    def depth(self) -> Array:
        return np.where(self.is_sky, np.inf, self.ranges * self.optics.rays[..., 2])

    def image(self, tint: tuple[float, float, float]) -> Image:
        land = world()
        geometry = self.obstacles, self.origins, self.rays, self.ranges, self.surfaces
        image = shading.shade((land.ground, land.detail, land.clouds), *geometry, self.optics.pixel_angles, tint)
        shading.smooth_edges(image, land.heights, *geometry)
        return image


def wrapped(offsets: Array) -> Array:
    """To the nearest copy of each place, since the world repeats."""
    return offsets - np.round(offsets / SIDE_M) * (SIDE_M, SIDE_M, 0)


def _around(obstacles: Array, origins: Array) -> tuple[Array, Array]:
    """The obstacles in range, nearest first, and their bounding spheres as `cast_obstacles` takes them."""
    centre = origins[len(origins) // 2]
    offsets = wrapped(obstacles[:, :3] - centre)
    distance = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    near = np.flatnonzero(distance < GONE_M)
    near = near[np.argsort(distance[near] - obstacles[near, 3])]
    obstacles, offsets, distance = obstacles.take(near, 0), offsets.take(near, 0), distance[near]
    radius = obstacles[:, 3] + np.linalg.norm(origins - centre, axis=1).max()
    obstacles[:, :3] = centre + offsets
    obstacles[:, 5:8] *= np.minimum((GONE_M - distance) / (GONE_M - WHOLE_M), 1)[:, None]
    sin = np.minimum(radius / distance, 1)
    cos = np.where(sin < 1, np.sqrt(1 - sin * sin), -1)
    return obstacles, np.column_stack([offsets / distance[:, None], cos, sin, distance - radius])
