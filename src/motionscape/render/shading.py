"""The colour of what the rays met. Textures are fixed to the world and filtered to each pixel's footprint."""

import math

import numpy as np

from motionscape.core.arrays import Array
from motionscape.render.casting import (
    FAR_M,
    GROUND,
    ROOF_SLOPE,
    SKY,
    Vector,
    along,
    dot,
    inlined,
    kernel,
    march,
    meet,
    to_local,
    unit,
    vector,
)
from motionscape.render.world import SUN, TREE

GROUND_BITS, DETAIL_BITS, CLOUD_BITS = 11, 9, 9  # a texture's side is 2 to this power
DETAIL_PER_M = 3.7
HAZE = (200.0, 214.0, 228.0)
ZENITH = (70.0, 126.0, 204.0)
WALL = (226.0, 216.0, 198.0)
TO_SUN = (SUN[0], SUN[1], SUN[2])
Texel = tuple[float, float, float, float]


@inlined
def _mix(a: Vector, b: Vector, share: float) -> Vector:
    return along(a, along(b, a, -1.0), share)


@inlined
def _spread(texel: int) -> int:
    """Gives each of four bytes 16 bits, so that one multiplication weights them all."""
    return int((np.int64(texel) | np.int64(texel) << 24) & 0x00FF00FF00FF00FF)


@inlined
def _bilinear(texture: Array, bits: int, level: int, u: float, v: float) -> int:
    start, wrap = ((4 << 2 * bits) - (4 << 2 * (bits - level))) // 3, (1 << bits - level) - 1
    x, y = (math.floor(u * 256) >> level) - 128, (math.floor(v * 256) >> level) - 128
    left, right = x >> 8 & wrap, (x >> 8) + 1 & wrap
    top, bottom = start + ((y >> 8 & wrap) << bits - level), start + (((y >> 8) + 1 & wrap) << bits - level)
    x, y = x & 255, y & 255
    both = x * y >> 8
    return (
        _spread(texture[np.uint64(top + left)]) * (256 - x - y + both)
        + _spread(texture[np.uint64(top + right)]) * (x - both)
        + _spread(texture[np.uint64(bottom + left)]) * (y - both)
        + _spread(texture[np.uint64(bottom + right)]) * both
    )


@inlined
def _sample(texture: Array, bits: int, u: float, v: float, footprint: float) -> Texel:
    """Trilinear; `footprint` is a pixel's width in texels."""
    if footprint <= 1:
        lanes = _bilinear(texture, bits, 0, u, v)
    else:
        exponent = np.float32(min(footprint, (1 << bits) - 1)).view(np.int32) - (127 << 23)  # a quick log2
        level, share = exponent >> 23, exponent >> 15 & 255
        fine = _bilinear(texture, bits, level, u, v) >> 8 & 0x00FF00FF00FF00FF
        coarse = _bilinear(texture, bits, level + 1, u, v) >> 8 & 0x00FF00FF00FF00FF
        lanes = fine * (256 - share) + coarse * share
    return (lanes & 65535) / 256, (lanes >> 32 & 65535) / 256, (lanes >> 16 & 65535) / 256, (lanes >> 48 & 65535) / 256


@inlined
def _roughened(colour: Vector, detail: Array, u: float, v: float, footprint: float, strength: float) -> Vector:
    r, g, b, _ = _sample(detail, DETAIL_BITS, u * DETAIL_PER_M, v * DETAIL_PER_M, footprint * DETAIL_PER_M)
    return _mix(colour, (colour[0] * r / 128, colour[1] * g / 128, colour[2] * b / 128), strength)


@inlined
def _sky(clouds: Array, ray: Vector, pixel_angle: float) -> Vector:
    """Infinitely far away, clouds included."""
    up = max(ray[2], 0.0)
    scale = 55 / (up + 0.12)
    r, g, b, cover = _sample(clouds, CLOUD_BITS, ray[0] * scale, ray[1] * scale, pixel_angle * scale / (up + 0.12))
    return _mix(_mix(HAZE, ZENITH, 1.2 * up / (up + 0.22)), (r, g, b), cover / 255 * min(up * 9, 1.0))


@inlined
def _ground(ground: Array, detail: Array, point: Vector, ray: Vector, width: float) -> Vector:
    length = width / max(abs(ray[2]), 0.06)
    if length <= 1:
        r, g, b, rough = _sample(ground, GROUND_BITS, point[0], point[1], length)
        colour = r, g, b
    else:  # a slanting pixel covers a long strip: two samples along it keep the distance sharp
        dx, dy, footprint = ray[0] * (length - 1) / 4, ray[1] * (length - 1) / 4, max(width, length / 2)
        r, g, b, rough = _sample(ground, GROUND_BITS, point[0] - dx, point[1] - dy, footprint)
        colour = _mix((r, g, b), _sample(ground, GROUND_BITS, point[0] + dx, point[1] + dy, footprint)[:3], 0.5)
    return _roughened(colour, detail, point[0], point[1], 0.4 * width + 0.6 * length, rough / 255)


@inlined
def _band(position: float, period: float, width: float) -> float:
    """1 in the middle of each period and 0 outside it, fading to the mean as pixels get too wide to show that."""
    phase = position / period - math.floor(position / period)
    sharp = min(max((0.2 - abs(phase - 0.5)) * period / width + 0.5, 0.0), 1.0)
    return sharp + (0.4 - sharp) * min(2 * width / period, 1.0)


@inlined
def _obstacle(obstacles: Array, index: int, detail: Array, point: Vector, width: float) -> Vector:
    offset = along(point, vector(obstacles, index), -1.0)
    long, wide, tall = obstacles[index, 5], obstacles[index, 6], obstacles[index, 7]
    colour = obstacles[index, 10], obstacles[index, 11], obstacles[index, 12]
    if obstacles[index, 4] == TREE:
        normal = offset[0] / wide, offset[1] / wide, offset[2] / tall
        light, strength = max(0.62 + 0.5 * dot(normal, TO_SUN), 0.4), 1.6
        unwrapped = 2.4 / (1.3 + normal[2])  # stereographic, so that leaves keep their shape all around the crown
        u, v = point[0] + offset[0] * (unwrapped - 1), point[1] + offset[1] * (unwrapped - 1)
    else:
        x, y, z = to_local(obstacles, index, offset)
        u, v, strength = point[0] + 0.7 * point[2], point[1] - 0.7 * point[2], 0.35
        if abs(x) < long * 0.999 and abs(y) < wide * 0.999:
            normal = unit((0.0, math.copysign(ROOF_SLOPE, y), 1.0))
        else:
            on_end = abs(x) >= long * 0.999
            normal = (math.copysign(1.0, x), 0.0, 0.0) if on_end else (0.0, math.copysign(1.0, y), 0.0)
            window = _band(y if on_end else x, 2.6, 1.5 * width) * _band(z, 3.0, 1.5 * width)
            colour = _mix(WALL, (50.0, 62.0, 76.0), window)
        light = 0.62 + 0.55 * max(dot(normal, to_local(obstacles, index, TO_SUN)), 0.0)
    return _roughened(along((0.0, 0.0, 0.0), colour, light), detail, u, v, 1.8 * width, strength)


@kernel
def shade(
    textures: tuple[Array, Array, Array],
    obstacles: Array,
    origins: Array,
    rays: Array,
    ranges: Array,
    surfaces: Array,
    pixel_angles: Array,
    tint: Vector,
) -> Array:
    ground, detail, clouds = textures
    image = np.empty(rays.shape, np.uint8)
    for y in range(rays.shape[0]):
        for x in range(rays.shape[1]):
            ray, distance = vector(rays, (y, x)), ranges[y, x]
            if surfaces[y, x] == SKY:
                colour = _sky(clouds, ray, pixel_angles[y, x])
            else:
                point, width = along(vector(origins, y), ray, distance), distance * pixel_angles[y, x]
                if surfaces[y, x] == GROUND:
                    colour = _ground(ground, detail, point, ray, width)
                else:
                    colour = _obstacle(obstacles, surfaces[y, x], detail, point, width)
                colour = _mix(HAZE, colour, (1 - distance / FAR_M) * (1 - 0.3 * distance / FAR_M))
            for channel in range(3):
                image[y, x, channel] = min(max(colour[channel] * tint[channel] + 0.5, 0.0), 255.0)
    return image


@kernel
def smooth_edges(
    image: Array, heights: Array, obstacles: Array, origins: Array, rays: Array, ranges: Array, surfaces: Array
) -> None:
    """Finds where each outline passes between two pixels, and blends the one that it cuts by the area cut off."""
    for y in range(image.shape[0] - 1):
        for x in range(image.shape[1] - 1):
            for other in ((y, x + 1), (y + 1, x)):
                front, back = ((y, x), other) if ranges[y, x] < ranges[other] else (other, (y, x))
                if surfaces[front] == surfaces[back] and ranges[back] < 1.2 * ranges[front]:
                    continue
                origin, edge, step = vector(origins, y), 0.5, 0.25
                for _ in range(3):
                    ray = _mix(vector(rays, front), vector(rays, back), edge)
                    if surfaces[front] == GROUND:
                        distance = march(heights, origin, ray, 0.98 * ranges[front], 1.15 * ranges[front])
                    else:
                        distance = meet(obstacles, surfaces[front], origin, ray)
                    edge, step = edge + (step if distance < ranges[back] else -step), step / 2
                cut, source = (front, back) if edge < 0.5 else (back, front)
                for channel in range(3):
                    own = float(image[cut][channel])
                    image[cut][channel] = own + abs(edge - 0.5) * (image[source][channel] - own) + 0.5
