"""The broad shape of a flow field, which stands in where the picture shows nothing and beyond its edges."""

import functools
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from motionscape.core.arrays import Array
from motionscape.stages.flow.fields import grid, size_of

TURN, PLANE = 3, 8  # how many terms describe a turning camera, and a plane seen from a moving one
BEND = 2.0  # of the flow of a turn towards the edges: 1 / focal length² in picture widths, for a lens of 70 degrees
SAMPLED = slice(1, None, 3)


@dataclass(frozen=True)
class Trend:
    size: tuple[int, int]
    coefficients: Array

    @classmethod
    def fit(cls, flow: Array, weights: Array, terms: int) -> Self:
        """Robustly. With little weight to go on, it stays close to a plain shift."""
        basis = _sampled_basis(size_of(flow))[:, :terms]
        values, weights = flow[SAMPLED, SAMPLED].ravel(), np.repeat(weights[SAMPLED, SAMPLED].ravel(), 2)
        robust, damping = weights, np.diag([1e-6, 1e-6, 0.003, *[0.01] * 5][:terms])
        for _ in range(3):
            weighted = basis.T * robust
            coefficients = np.linalg.solve(weighted @ basis + damping, weighted @ values)
            misfit = np.abs(basis @ coefficients - values)
            robust = weights / (1 + (misfit / (2 * (misfit @ weights) / (weights.sum() + 1e-9) + 1e-3)) ** 2)
        return cls(size_of(flow), np.pad(coefficients, (0, PLANE - terms)))

    @functools.cached_property
    def field(self) -> Array:
        return self.at(grid(self.size))

    def at(self, points: Array) -> Array:
        width, height = self.size
        x, y = (points[..., 0] - width / 2) / max(self.size), (points[..., 1] - height / 2) / max(self.size)
        u, v, roll, grow_x, grow_y, shear, tilt_x, tilt_y = self.coefficients.tolist()
        tilt = (tilt_x + BEND * u) * x + (tilt_y + BEND * v) * y
        return cv2.merge([u + (grow_x + tilt) * x + (shear - roll) * y, v + (grow_y + tilt) * y + (shear + roll) * x])


@functools.lru_cache(maxsize=16)
def _sampled_basis(size: tuple[int, int]) -> Array:
    return np.column_stack([Trend(size, term).field[SAMPLED, SAMPLED].ravel() for term in np.eye(PLANE)])
