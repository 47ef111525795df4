"""What each pixel's ray meets. Rays have unit length, and each row of pixels has its own origin."""

import math

import numba
import numpy as np

from motionscape.core.arrays import Array
from motionscape.render.world import CELL_M, SIDE_M, TREE

SKY, GROUND = -2, -1  # other surfaces are rows of the obstacles
FAR_M = 3500.0
NOTHING = 1e9  # the range of the sky
TOP_M = 95.0  # no hill is higher
STEEPEST = 0.4
ROOF_SLOPE = 0.7
TILE = 8  # pixels
BLOCK = 64
Vector = tuple[float, float, float]

kernel = numba.njit(cache=True, fastmath=True, error_model="numpy")
inlined = numba.njit(fastmath=True, error_model="numpy", forceinline=True, _nrt=False)


@inlined
def vector(rows: Array, index: int | tuple[int, int]) -> Vector:
    row = rows[index]
    return np.float64(row[0]), np.float64(row[1]), np.float64(row[2])


@inlined
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def along(origin: Vector, ray: Vector, distance: float) -> Vector:
    return origin[0] + distance * ray[0], origin[1] + distance * ray[1], origin[2] + distance * ray[2]


@inlined
def unit(a: Vector) -> Vector:
    return along((0.0, 0.0, 0.0), a, 1 / math.sqrt(dot(a, a)))


@inlined
def clearance(heights: Array, origin: Vector, ray: Vector, distance: float) -> tuple[float, float]:
    """How high this point of the ray is above the ground, and how fast that changes along the ray."""
    x, y, z = along(origin, ray, distance)
    x, y, wrap = x / CELL_M, y / CELL_M, SIDE_M // CELL_M - 1
    left, top = math.floor(x), math.floor(y)
    x, y = x - left, y - top
    a, b = heights[top & wrap, left & wrap], heights[top & wrap, (left + 1) & wrap]
    c, d = heights[(top + 1) & wrap, left & wrap], heights[(top + 1) & wrap, (left + 1) & wrap]
    slope_x, slope_y = b - a + y * (a - b - c + d), c - a + x * (a - b - c + d)
    return z - (a + x * (b - a) + y * slope_y), ray[2] - (slope_x * ray[0] + slope_y * ray[1]) / CELL_M


@inlined
def march(heights: Array, origin: Vector, ray: Vector, distance: float, limit: float) -> float:
    """The range of the ground, searched for from `distance` to `limit`."""
    closing = max(STEEPEST * math.sqrt(1.001 - ray[2] ** 2) - ray[2], 1e-3)
    before = distance
    while distance < limit and (ray[2] < 0 or origin[2] + distance * ray[2] < TOP_M):
        above, rate = clearance(heights, origin, ray, distance)
        if above < 0:
            beyond = distance
            for _ in range(12):  # Newton's method, kept inside the bracket
                distance -= above / min(rate, -1e-6)
                if not before <= distance <= beyond:
                    distance = (before + beyond) / 2
                above, rate = clearance(heights, origin, ray, distance)
                if abs(above) < 2e-3:
                    break
                before, beyond = (distance, beyond) if above > 0 else (before, distance)
            return distance
        before, distance = distance, distance + max(above / closing, 0.02 * distance + 0.05)
    return NOTHING


@inlined
def to_local(obstacles: Array, index: int, direction: Vector) -> Vector:
    cos, sin = obstacles[index, 8], obstacles[index, 9]
    return cos * direction[0] + sin * direction[1], cos * direction[1] - sin * direction[0], direction[2]


@inlined
def meet(obstacles: Array, index: int, origin: Vector, ray: Vector) -> float:
    """The range of a tree, which is a spheroid, or of a building, which is a box under a gabled roof."""
    start = along(origin, vector(obstacles, index), -1.0)
    long, wide, tall = obstacles[index, 5], obstacles[index, 6], obstacles[index, 7]
    if obstacles[index, 4] == TREE:
        start, ray = (start[0] * tall, start[1] * tall, start[2] * wide), (ray[0] * tall, ray[1] * tall, ray[2] * wide)
        a, b = dot(ray, ray), dot(start, ray)
        inside = b * b - a * (dot(start, start) - (wide * tall) ** 2)
        return (-b - math.sqrt(inside)) / a if inside > 0 and b < 0 else NOTHING
    start, ray = to_local(obstacles, index, start), to_local(obstacles, index, ray)
    enter, leave = 0.0, NOTHING
    for side in (-1.0, 1.0):
        for normal, reach in (
            ((side, 0.0, 0.0), long),
            ((0.0, side, 0.0), wide),
            ((0.0, side * ROOF_SLOPE, 1.0), tall),
            ((0.0, 0.0, -1.0), tall),
        ):
            rate = dot(normal, ray) + 1e-12
            crossing = (reach - dot(normal, start)) / rate
            enter, leave = (max(enter, crossing), leave) if rate < 0 else (enter, min(leave, crossing))
    return enter if 0 < enter < leave else NOTHING


@kernel
def cast_ground(heights: Array, origins: Array, rays: Array) -> Array:
    """Marches only at the corners of tiles. Between them, Newton's method finishes an interpolated guess."""
    height, width = rays.shape[:2]
    corners = np.empty((height // TILE + 2, width // TILE + 2))
    for row, column in np.ndindex(corners.shape):
        y, x = min(row * TILE, height - 1), min(column * TILE, width - 1)
        corners[row, column] = 1 / march(heights, vector(origins, y), vector(rays, (y, x)), 0.0, FAR_M)
    ranges = np.full((height, width), NOTHING)
    for y in range(height):
        row, down, origin = y // TILE, y % TILE / TILE, vector(origins, y)
        for column in range((width + TILE - 1) // TILE):
            a, b = corners[row, column], corners[row, column + 1]
            c, d = corners[row + 1, column], corners[row + 1, column + 1]
            nearest, farthest = 1 / max(a, b, c, d), 1 / min(a, b, c, d)
            if nearest > FAR_M:
                continue
            left, right = a + down * (c - a), b + down * (d - b)
            for x in range(column * TILE, min((column + 1) * TILE, width)):
                ray = vector(rays, (y, x))
                distance, step = 1 / (left + (right - left) * (x % TILE / TILE)), NOTHING
                for _ in range(3 if farthest < 1.6 * nearest else 0):
                    above, rate = clearance(heights, origin, ray, distance)
                    step = above / min(rate, -1e-6)
                    distance -= step
                    if not 0.004 * nearest < abs(step) < 0.2 * nearest:
                        break
                settled = abs(step) <= 0.004 * nearest
                ranges[y, x] = distance if settled else march(heights, origin, ray, 0.9 * nearest, FAR_M)
    return ranges


@kernel
def _cull(spheres: Array, among: Array, kept: Array, rays: Array, top: int, left: int, side: int) -> Array:
    """Those of `among` whose bounding spheres touch the cone of this square of pixels, written into `kept`."""
    bottom, right = min(top + side, rays.shape[0]) - 1, min(left + side, rays.shape[1]) - 1
    axis, cos = unit(along(vector(rays, (top, left)), vector(rays, (bottom, right)), 1.0)), 1.0
    for corner in ((top, left), (top, right), (bottom, left), (bottom, right)):
        cos = min(cos, dot(axis, unit(vector(rays, corner))))
    sin, count = math.sqrt(1 - cos * cos), 0
    for index in among:
        kept[count] = index
        count += dot(axis, vector(spheres, index)) >= cos * spheres[index, 3] - sin * spheres[index, 4]
    return kept[:count]


@kernel
def cast_obstacles(obstacles: Array, spheres: Array, origins: Array, rays: Array, ranges: Array) -> Array:
    """Shortens `ranges` where an obstacle is in the way, and returns each pixel's surface.

    `spheres` has, nearest first: the direction, the cosine and sine of the angular radius, and the least range.
    """
    height, width = ranges.shape
    surfaces = np.empty((height, width), np.int32)
    everything, block_buffer, tile_buffer = np.arange(len(spheres)), np.arange(len(spheres)), np.arange(len(spheres))
    for block_top in range(0, height, BLOCK):
        for block_left in range(0, width, BLOCK):
            in_block = _cull(spheres, everything, block_buffer, rays, block_top, block_left, BLOCK)
            for top in range(block_top, min(block_top + BLOCK, height), TILE):
                for left in range(block_left, min(block_left + BLOCK, width), TILE):
                    in_tile = _cull(spheres, in_block, tile_buffer, rays, top, left, TILE)
                    for y in range(top, min(top + TILE, height)):
                        for x in range(left, min(left + TILE, width)):
                            best, ray = ranges[y, x], vector(rays, (y, x))
                            surface = GROUND if best < NOTHING else SKY
                            for index in in_tile:
                                if spheres[index, 5] > best:
                                    break
                                if dot(ray, vector(spheres, index)) > spheres[index, 3] - 2e-7:
                                    distance = meet(obstacles, index, vector(origins, y), ray)
                                    if distance < best:
                                        best, surface = distance, index
                            ranges[y, x], surfaces[y, x] = best, surface
    return surfaces


@kernel
def turn_rays(rotations: Array, rays_in_camera: Array) -> Array:
    rays = np.empty(rays_in_camera.shape, np.float32)
    for y in range(len(rays)):
        a, b, c = vector(rotations, (y, 0)), vector(rotations, (y, 1)), vector(rotations, (y, 2))
        for x in range(rays_in_camera.shape[1]):
            ray = vector(rays_in_camera, (y, x))
            rays[y, x, 0], rays[y, x, 1], rays[y, x, 2] = dot(a, ray), dot(b, ray), dot(c, ray)
    return rays
