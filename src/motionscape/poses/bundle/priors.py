"""What is expected of consecutive cameras. These decide only what the tracks leave open."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from motionscape.core.arrays import Array
from motionscape.poses.bundle.state import CENTRE, SHIFT, ZOOM, rotations

AGILITY = 1.0  # the usual acceleration, as a share of the speed each second
RESTLESSNESS = 0.01  # and at rest, in scene depths per second squared
THROTTLE = 0.08  # the usual change of speed in the steadiest flight, as a share of it each second
MEMORY_S = 1.0  # for which such a change tends to go on
CRUISING = 0.05  # scene depths a second; far slower, speed comes and goes freely
GIVE, JOLT = 3.0, 200.0  # spreads at which a prior starts to give way, and at which it lets go
ZOOM_SPREAD = 0.03  # of its log, over one second
CROP_SPREAD_PX = 8.0


class Terms(NamedTuple):
    """R vectors that should be zero, in units of their spread. Vector r depends on cameras from `first[r]` on."""

    first: Array  # R
    axes: range  # of a camera's step
    values: Array  # R,V
    slopes: Array  # R,V,cameras,axes

    @property
    def cost(self) -> float:
        """It grows ever more slowly, so that a real jolt can overrule it."""
        return float(GIVE**2 * np.log1p(np.minimum(np.square(self.values).sum(axis=1), JOLT**2) / GIVE**2).sum())

    @property
    def weights(self) -> Array:
        size = np.square(self.values).sum(axis=1)
        return (size < JOLT**2) / (1 + size / GIVE**2)


class Prior(Protocol):
    def terms(self, cameras: Array) -> Terms:
        """Its times are those of the last cameras."""


@dataclass(frozen=True)
class SteadyFlight:
    """Over a distant scene a small move looks like a small turn. This keeps the path from jittering between them.

    Acceleration is measured against speed, or the solver would shrink the world to be rid of it.
    More is expected while the camera turns, since a racing drone's path turns with it.
    """

    time_s: Array
    scene_depth: Array | float
    swing: Array | float  # from `measure_swing`

    def terms(self, cameras: Array) -> Terms:
        first = len(cameras) - len(self.time_s)
        intervals = np.maximum(np.diff(self.time_s), 1e-4)
        before, after = intervals[:-1], intervals[1:]
        steps = np.diff(cameras[first:, CENTRE], axis=0)
        chord = (steps[:-1] + steps[1:]) / (before + after)[:, None]
        rest = np.broadcast_to(RESTLESSNESS * self.scene_depth, len(self.time_s))[1:-1]
        agility = np.hypot(AGILITY, self.swing)
        usual = np.sqrt(np.square(chord).sum(axis=1) * agility**2 + rest**2)
        stencil = (
            np.column_stack([1 / before, -1 / before - 1 / after, 1 / after]) * (2 / (before + after) / usual)[:, None]
        )
        values = stencil[:, 2:] * steps[1:] - stencil[:, :1] * steps[:-1]
        by_chord = chord * (agility**2 / usual**2 / (before + after))[:, None]
        slopes = np.einsum("rc,va->rvca", stencil, np.eye(3)) - np.einsum(
            "rv,c,ra->rvca", values, [-1.0, 0, 1], by_chord
        )
        return Terms(first + np.arange(len(values)), range(3, 6), values, slopes)


def measure_swing(cameras: Array, time_s: Array) -> Array:
    """How fast the direction of view turns, in radians a second, at each camera but the first and the last."""
    looks = rotations(cameras)[:, :, 2]
    return np.linalg.norm(looks[2:] - looks[:-2], axis=1) / np.maximum(time_s[2:] - time_s[:-2], 1e-4)


@dataclass(frozen=True)
class SteadySpeed:
    """A drone turns far faster than it gains speed. This carries the scale through a turn too blurred to measure it."""

    time_s: Array
    scene_depth: Array | float
    throttle: float  # the usual change of speed, as a share of it each second

    def terms(self, cameras: Array) -> Terms:
        first = len(cameras) - len(self.time_s)
        intervals = np.maximum(np.diff(self.time_s), 1e-4)[:, None]
        velocity = np.diff(cameras[first:, CENTRE], axis=0) / intervals
        # Both sides of a camera share its floor, or a change of depth would count as a change of speed.
        floor = np.broadcast_to(CRUISING * self.scene_depth, len(self.time_s))[1:-1, None] ** 2
        square = np.square(velocity).sum(axis=1, keepdims=True)
        before, after, between = square[:-1] + floor, square[1:] + floor, (intervals[:-1] + intervals[1:]) / 2
        growth = np.log(after / before) / 2 / between
        by_before, by_after = velocity[:-1] / before / intervals[:-1], velocity[1:] / after / intervals[1:]
        by_centre = np.stack([by_before, -by_before - by_after, by_after], axis=1) / between[:, None]
        # Each rate of growth is expected to be the one before it, fading; the first has none before it.
        kept = np.exp(-intervals[:-1] / MEMORY_S) * (np.arange(len(growth)) > 0)[:, None]
        spread = self.throttle * np.sqrt(1 - kept**2)
        slopes = np.zeros((len(growth), 4, 3))
        slopes[:, 1:] = by_centre
        slopes[:, :3] -= kept[:, None] * np.roll(by_centre, 1, axis=0)
        values = (growth - kept * np.roll(growth, 1, axis=0)) / spread
        return Terms(first - 1 + np.arange(len(values)), range(3, 6), values, (slopes / spread[:, None])[:, None])


def measure_throttle(cameras: Array, time_s: Array, scene_depth: Array) -> float:
    """A cruising drone's speed hardly changes; that of a hand-held camera or of unevenly timed frames does."""
    changes = np.abs(SteadySpeed(time_s, scene_depth, 1.0).terms(cameras).values)
    return max(1.5 * float(np.median(changes)), THROTTLE) if changes.size else THROTTLE


@dataclass(frozen=True)
class SteadyZoom:
    time_s: Array

    def terms(self, cameras: Array) -> Terms:
        first = len(cameras) - len(self.time_s)
        stencil = np.outer(1 / (ZOOM_SPREAD * np.sqrt(np.maximum(np.diff(self.time_s), 1e-3))), [-1, 1])
        values = stencil[:, 1] * np.diff(np.log(cameras[first:, ZOOM]))
        return Terms(first + np.arange(len(values)), range(6, 7), values[:, None], stencil[:, None, :, None])


@dataclass(frozen=True)
class CentredCrop:
    def terms(self, cameras: Array) -> Terms:
        slopes = np.tile(np.eye(2)[:, None] / CROP_SPREAD_PX, (len(cameras), 1, 1, 1))
        return Terms(np.arange(len(cameras)), range(7, 9), cameras[:, SHIFT] / CROP_SPREAD_PX, slopes)
