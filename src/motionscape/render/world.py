"""The landscape that every flight crosses: hills, lakes, fields, woods and towns. Metres; z is up; it wraps around."""

import functools
import itertools
from typing import NamedTuple

import cv2
import numpy as np

from motionscape.core.arrays import Array

SIDE_M = 2048  # the ground's texture has one texel a metre
CELL_M = 4  # between height samples
DETAIL_TEXELS = 512
TREE, BUILDING = 0, 1
SUN = np.array([0.55, 0.35, 0.76])
FIELD_COLOURS = np.array(
    [(98, 128, 58), (122, 142, 66), (80, 112, 52), (176, 160, 100), (140, 114, 82), (108, 134, 72), (152, 152, 80)]
)
ROOF_COLOURS = np.array([(168, 88, 64), (146, 76, 60), (104, 104, 110), (186, 112, 80), (150, 148, 144)])


class World(NamedTuple):
    heights: Array
    obstacles: Array  # a row each: x, y, z, bounding radius, kind, three half sizes, cos and sin of its heading, RGB
    ground: Array  # textures, as `mip_chain` packs them; the ground's alpha says how rough it is
    detail: Array
    clouds: Array
    towns: Array  # their centres

    def ground_height(self, xy: Array) -> Array:
        """At the nearest sample."""
        return _height(self.heights, xy)


@functools.cache
def world() -> World:
    rng = np.random.default_rng(7)
    cells = SIDE_M // CELL_M
    relief = _noise(rng, cells, 4, 64, 0.42)
    heights = np.maximum(relief + 1.15, 0) ** 1.35 * 17
    woods = (_noise(rng, cells, 8, 64, 0.6) + 0.35 * relief > 0.85) & (heights > 1)
    places = rng.uniform(0, SIDE_M, (300, 2))
    towns = places[(np.abs(_height(heights, places) - 16) < 9) & ~_height(woods, places)][:9]

    ground = _fields(rng)
    _cover(ground, (46, 68, 38, 255), _enlarged(cv2.blur(woods.astype(np.float32), (3, 3))) > 0.5)
    roads = _roads(rng, ground, towns)
    shore = _enlarged(relief) + 1.15
    _cover(ground, (178, 168, 134, 160), shore < 0.05)
    lake = shore < 0
    depth = np.minimum(-shore[lake] * 5, 1)[:, None]
    ground[lake] = (1 - depth) * np.array([84, 128, 124, 40]) + depth * np.array([38, 82, 112, 24])

    buildings = _buildings(rng, heights, towns)
    obstacles = np.concatenate([buildings, _trees(rng, heights, woods)])
    columns, rows = obstacles[:, :2].astype(int).T % SIDE_M
    obstacles = obstacles[(roads[rows, columns] == 0) & (shore[rows, columns] > 0.08)]
    light = _light(rng, heights, obstacles)
    ground = cv2.multiply(ground, cv2.merge([light, light, light, np.full_like(light, 128)]), scale=1 / 128)
    for x, y, _, _, _, radius, _, _, _, _, *colour in obstacles:  # what shows where they are too far to draw
        cv2.circle(ground, (int(x), int(y)), int(radius * 0.7), (*(0.7 * np.array(colour)), 255), -1)
    ground = cv2.GaussianBlur(ground, (3, 3), 0.6)
    textures = mip_chain(ground), mip_chain(_detail(rng)), mip_chain(_clouds(rng))
    return World(heights.astype(np.float32), obstacles, *textures, towns)


def mip_chain(rgba: Array) -> Array:
    """A square texture and each of its halvings, end to end, with a texel in each 32-bit word."""
    levels = [rgba]
    while len(levels[-1]) > 1:
        levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return np.concatenate([level.ravel() for level in levels]).view(np.uint32)


def _height(grid: Array, xy: Array) -> Array:
    cell = np.round(xy / CELL_M).astype(int) % len(grid)
    return grid[cell[..., 1], cell[..., 0]]


def _noise(rng: np.random.Generator, side: int, coarsest: int, finest: int, falloff: float) -> Array:
    """Octaves of smooth noise that wraps around, with a standard deviation of 1."""
    total, cells, weight = np.zeros((side, side), np.float32), coarsest, 1.0
    while cells <= finest:
        grid = np.pad(rng.standard_normal((cells, cells), np.float32), 2, "wrap")
        zoom = side // cells
        smooth = cv2.resize(grid, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        total += weight * smooth[2 * zoom : -2 * zoom, 2 * zoom : -2 * zoom]
        cells, weight = cells * 2, weight * falloff
    return (total - total.mean()) / total.std()


def _enlarged(grid: Array) -> Array:
    return cv2.resize(grid, (SIDE_M, SIDE_M))


def _cover(ground: Array, colour: tuple[int, int, int, int], where: Array) -> None:
    ground.view(np.uint32)[..., 0][where] = np.array(colour, np.uint8).view(np.uint32)[0]


def _fields(rng: np.random.Generator) -> Array:
    ground = np.empty((SIDE_M, SIDE_M, 4), np.uint8)
    count = 18
    corners = np.stack(np.meshgrid(*[np.linspace(0, SIDE_M, count + 1)] * 2), axis=-1)
    corners[1:-1, 1:-1] += rng.uniform(-38, 38, (count - 1, count - 1, 2))
    for row, column in np.ndindex(count, count):
        a, b, d, c = corners[row : row + 2, column : column + 2].reshape(4, 2)
        if rng.random() < 0.5:
            b, d = d, b
        cuts = [0, *np.sort(rng.uniform(0.25, 0.75, rng.integers(2))), 1]
        for near, far in itertools.pairwise(cuts):
            colour = rng.choice(FIELD_COLOURS) * rng.uniform(0.9, 1.1)
            outline = np.array([a + near * (b - a), a + far * (b - a), d + far * (c - d), d + near * (c - d)], np.int32)
            cv2.fillConvexPoly(ground, outline, (*colour, 150))
            if rng.random() < 0.5:
                for share in np.arange(near, far, rng.uniform(0.04, 0.09)):
                    furrow = np.array([a + share * (b - a), d + share * (c - d)]) * 16
                    cv2.polylines(ground, [furrow.astype(np.int32)], False, (*colour * 0.87, 150), 1, cv2.LINE_AA, 4)
            cv2.polylines(ground, [outline], True, (58, 82, 44, 255), 2, cv2.LINE_AA)
    return ground


def _roads(rng: np.random.Generator, ground: Array, towns: Array) -> Array:
    """Draws a winding road through each town, and returns where nothing may stand."""
    taken = np.zeros((SIDE_M, SIDE_M), np.uint8)
    along = np.linspace(0, SIDE_M, 257)
    for number, town in enumerate(towns):
        axis = number % 2
        phase = 2 * np.pi * (along - town[axis]) / SIDE_M
        across = town[1 - axis] + sum(rng.uniform(-110, 110) / k * np.sin(k * phase) for k in (1, 2, 5))
        line = [(np.stack([across, along] if axis else [along, across], axis=-1) * 16).astype(np.int32)]
        cv2.polylines(ground, line, False, (160, 154, 132, 130), 8, cv2.LINE_AA, 4)
        cv2.polylines(ground, line, False, (112, 112, 116, 60), 5, cv2.LINE_AA, 4)
        cv2.polylines(taken, line, False, 1, 20, shift=4)
    return taken


def _buildings(rng: np.random.Generator, heights: Array, towns: Array) -> Array:
    rows = []
    for town in towns:
        angle = rng.uniform(0, np.pi)
        for plot in np.ndindex(11, 11):
            u, v = offset = (np.array(plot) - 5) * 24 + rng.uniform(-3, 3, 2)
            if np.linalg.norm(offset) < rng.uniform(30, 135):
                xy = town + np.array([u * np.cos(angle) - v * np.sin(angle), u * np.sin(angle) + v * np.cos(angle)])
                half = rng.uniform((5.5, 4, 6.5), (9.5, 5.5, 11))
                heading = angle + rng.integers(2) * np.pi / 2
                place = (*xy, _height(heights, xy), np.linalg.norm(half), BUILDING)
                rows.append((*place, *half, np.cos(heading), np.sin(heading), *rng.choice(ROOF_COLOURS)))
    return np.array(rows)


def _trees(rng: np.random.Generator, heights: Array, woods: Array) -> Array:
    xy = rng.uniform(0, SIDE_M, (56_000, 2))
    xy = xy[_height(woods, xy) | (rng.random(len(xy)) < 0.035)]
    radius = rng.uniform(2.6, 5.4, len(xy))
    tall = radius * rng.uniform(1.0, 1.5, len(xy))
    colour = rng.uniform((52, 88, 40), (84, 104, 50), (len(xy), 3)) * rng.uniform(0.8, 1.25, (len(xy), 1))
    one = np.ones(len(xy))
    z = _height(heights, xy) + 0.7 * tall
    return np.column_stack([xy, z, tall, TREE * one, radius, radius, tall, one, 0 * one, colour])


def _light(rng: np.random.Generator, heights: Array, obstacles: Array) -> Array:
    """Sun on the slopes, patchy soil and shadows; 128 leaves a colour as it is."""
    dx, dy = ((np.roll(heights, -1, axis) - np.roll(heights, 1, axis)) / (2 * CELL_M) for axis in (1, 0))
    sun = (SUN[2] - SUN[0] * dx - SUN[1] * dy) / np.sqrt(1 + dx * dx + dy * dy)
    patches = 1 + 0.07 * _noise(rng, len(heights), 16, 512, 0.8) * np.minimum(heights + 0.2, 1)
    light = _enlarged(np.clip(128 * (0.3 + 0.95 * sun) * patches, 0, 255).astype(np.uint8))
    for x, y, _, _, _, radius, _, tall, *_ in obstacles:
        tip = (int(x - SUN[0] * tall), int(y - SUN[1] * tall))
        cv2.line(light, (int(x), int(y)), tip, 68, int(1.7 * radius))
    return light


def _detail(rng: np.random.Generator) -> Array:
    """Tufts and stones, as a factor on a colour, so that there is something to see from close by."""
    grain = _noise(rng, DETAIL_TEXELS, 16, DETAIL_TEXELS, 0.95)
    hue = _noise(rng, DETAIL_TEXELS, 8, 128, 0.9)
    rgba = np.clip(128 + 24 * grain[..., None] + hue[..., None] * (7, 1, 2, 0), 0, 255).astype(np.uint8)
    for x, y, radius, shade in rng.integers((4, 4, 1, 30), (DETAIL_TEXELS - 4,) * 2 + (4, 210), (1100, 4)).tolist():
        cv2.circle(rgba, (x, y), radius, (shade,) * 4, -1, cv2.LINE_AA)
    return rgba


def _clouds(rng: np.random.Generator) -> Array:
    density = _noise(rng, 512, 8, 256, 0.55)
    white = 252 - 22 * np.clip(density - 0.9, 0, 2)
    return np.dstack([white - 3, white - 1, white + 2, 255 * np.clip(density * 0.8 - 0.1, 0, 1)]).astype(np.uint8)
