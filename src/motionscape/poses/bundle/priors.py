"""Motion priors on consecutive cameras. They decide only what the tracks leave open."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from motionscape.core.arrays import Array
from motionscape.poses.bundle.state import CENTRE, SHIFT, ZOOM, rotations

ACCELERATION_PER_SPEED = 1.0  # the usual acceleration, as a share of the speed each second
ACCELERATION_AT_REST = 0.01  # and at rest, in scene depths per second squared
MIN_SPEED_SIGMA = 0.08  # the usual change of speed in the steadiest flight, as a share of it each second
CORRELATION_S = 1.0  # the correlation time of that change, a Gauss-Markov process
SPEED_FLOOR = 0.05  # scene depths a second; far slower, speed comes and goes freely
CAUCHY_SCALE, TRUNCATION = 3.0, 200.0  # in standard deviations: the Cauchy loss's scale, and where it is truncated
ZOOM_SIGMA = 0.03  # of its log, over one second
CROP_SIGMA_PX = 8.0


class Residuals(NamedTuple):
    """R whitened residual vectors. Vector r depends on cameras from `first[r]` on."""

    first: Array  # R
    axes: range  # of a camera's step
    values: Array  # R,V
    jacobians: Array  # R,V,cameras,axes

    @property
    def cost(self) -> float:
        """A truncated Cauchy loss, so that a real jolt can overrule the prior."""
        return float(
            CAUCHY_SCALE**2
            * np.log1p(np.minimum(np.square(self.values).sum(axis=1), TRUNCATION**2) / CAUCHY_SCALE**2).sum()
        )

    @property
    def weights(self) -> Array:
        size = np.square(self.values).sum(axis=1)
        return (size < TRUNCATION**2) / (1 + size / CAUCHY_SCALE**2)


class Prior(Protocol):
    def terms(self, cameras: Array) -> Residuals:
        """Its times are those of the last cameras."""


@dataclass(frozen=True)
class AccelerationPrior:
    """Over a distant scene a small move looks like a small turn. This keeps the path from jittering between them.

    Acceleration is measured against speed, or the solver would shrink the world to be rid of it.
    More is expected while the camera turns, since a racing drone's path turns with it.
    """

    time_s: Array
    scene_depth: Array | float
    turn_rate: Array | float  # from `view_turn_rates`

    def terms(self, cameras: Array) -> Residuals:
        first = len(cameras) - len(self.time_s)
        intervals = np.maximum(np.diff(self.time_s), 1e-4)
        before, after = intervals[:-1], intervals[1:]
        steps = np.diff(cameras[first:, CENTRE], axis=0)
        chord = (steps[:-1] + steps[1:]) / (before + after)[:, None]
        rest = np.broadcast_to(ACCELERATION_AT_REST * self.scene_depth, len(self.time_s))[1:-1]
        relative_sigma = np.hypot(ACCELERATION_PER_SPEED, self.turn_rate)
        sigma = np.sqrt(np.square(chord).sum(axis=1) * relative_sigma**2 + rest**2)
        stencil = (
            np.column_stack([1 / before, -1 / before - 1 / after, 1 / after]) * (2 / (before + after) / sigma)[:, None]
        )
        values = stencil[:, 2:] * steps[1:] - stencil[:, :1] * steps[:-1]
        by_chord = chord * (relative_sigma**2 / sigma**2 / (before + after))[:, None]
        jacobians = np.einsum("rc,va->rvca", stencil, np.eye(3)) - np.einsum(
            "rv,c,ra->rvca", values, [-1.0, 0, 1], by_chord
        )
        return Residuals(first + np.arange(len(values)), range(3, 6), values, jacobians)


def view_turn_rates(cameras: Array, time_s: Array) -> Array:
    """How fast the direction of view turns, in radians a second, at each camera but the first and the last."""
    looks = rotations(cameras)[:, :, 2]
    return np.linalg.norm(looks[2:] - looks[:-2], axis=1) / np.maximum(time_s[2:] - time_s[:-2], 1e-4)


@dataclass(frozen=True)
class SpeedPrior:
    """A drone turns far faster than it gains speed. This carries the scale through a turn too blurred to measure it."""

    time_s: Array
    scene_depth: Array | float
    speed_sigma: float  # the usual change of speed, as a share of it each second

    def terms(self, cameras: Array) -> Residuals:
        first = len(cameras) - len(self.time_s)
        intervals = np.maximum(np.diff(self.time_s), 1e-4)[:, None]
        velocity = np.diff(cameras[first:, CENTRE], axis=0) / intervals
        # Both sides of a camera share its floor, or a change of depth would count as a change of speed.
        floor = np.broadcast_to(SPEED_FLOOR * self.scene_depth, len(self.time_s))[1:-1, None] ** 2
        square = np.square(velocity).sum(axis=1, keepdims=True)
        before, after, between = square[:-1] + floor, square[1:] + floor, (intervals[:-1] + intervals[1:]) / 2
        growth = np.log(after / before) / 2 / between
        by_before, by_after = velocity[:-1] / before / intervals[:-1], velocity[1:] / after / intervals[1:]
        by_centre = np.stack([by_before, -by_before - by_after, by_after], axis=1) / between[:, None]
        # Each rate of growth is expected to be the one before it, fading; the first has none before it.
        kept = np.exp(-intervals[:-1] / CORRELATION_S) * (np.arange(len(growth)) > 0)[:, None]
        sigma = self.speed_sigma * np.sqrt(1 - kept**2)
        jacobians = np.zeros((len(growth), 4, 3))
        jacobians[:, 1:] = by_centre
        jacobians[:, :3] -= kept[:, None] * np.roll(by_centre, 1, axis=0)
        values = (growth - kept * np.roll(growth, 1, axis=0)) / sigma
        return Residuals(first - 1 + np.arange(len(values)), range(3, 6), values, (jacobians / sigma[:, None])[:, None])


def speed_change_sigma(cameras: Array, time_s: Array, scene_depth: Array) -> float:
    """A cruising drone's speed hardly changes; that of a hand-held camera or of unevenly timed frames does."""
    changes = np.abs(SpeedPrior(time_s, scene_depth, 1.0).terms(cameras).values)
    return max(1.5 * float(np.median(changes)), MIN_SPEED_SIGMA) if changes.size else MIN_SPEED_SIGMA


@dataclass(frozen=True)
class ZoomPrior:
    time_s: Array

    def terms(self, cameras: Array) -> Residuals:
        first = len(cameras) - len(self.time_s)
        stencil = np.outer(1 / (ZOOM_SIGMA * np.sqrt(np.maximum(np.diff(self.time_s), 1e-3))), [-1, 1])
        values = stencil[:, 1] * np.diff(np.log(cameras[first:, ZOOM]))
        return Residuals(first + np.arange(len(values)), range(6, 7), values[:, None], stencil[:, None, :, None])


@dataclass(frozen=True)
class CropPrior:
    def terms(self, cameras: Array) -> Residuals:
        jacobians = np.tile(np.eye(2)[:, None] / CROP_SIGMA_PX, (len(cameras), 1, 1, 1))
        return Residuals(np.arange(len(cameras)), range(7, 9), cameras[:, SHIFT] / CROP_SIGMA_PX, jacobians)
