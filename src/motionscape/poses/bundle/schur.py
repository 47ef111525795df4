"""The normal equations of a video's cameras once its points are eliminated (the Schur complement).

Only nearby cameras share points, so the matrix is a band, with a border for the lens that all of them share.
Solving it takes time and memory linear in the number of cameras.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cho_solve_banded, cholesky_banded
from scipy.linalg.lapack import dtbtrs

from motionscape.core.arrays import Array


@dataclass(frozen=True)
class BandedSystem:
    band: Array  # n,width: `band[i, d]` is the entry (i, i + d)
    border: Array  # n,m+1: the entries between cameras and m shared unknowns, then the cameras' gradient
    corner: Array  # m+1,m+1, lower triangle: the same for the shared unknowns, with their gradient as the last row

    @classmethod
    def zeros(cls, unknowns: int, width: int, shared: int) -> Self:
        return cls(np.zeros((unknowns, width)), np.zeros((unknowns, shared + 1)), np.zeros((shared + 1, shared + 1)))

    def add_squares(self, unknowns: Array, jacobians: Array, values: Array, weights: Array) -> None:
        """Adds `weights[r]` times the squared length of `values[r]`, which changes by `slopes[r] @ step[unknowns[r]]`.

        Each row of `unknowns` rises; a negative one stands for something that is fixed.
        """
        weighted, free = jacobians.swapaxes(1, 2) * weights[:, None, None], unknowns >= 0
        np.add.at(self.border[:, -1], unknowns[free], (weighted @ values[..., None])[free, 0])
        i, j = np.nonzero(np.tri(unknowns.shape[1]).T)
        entries = unknowns[:, i] * self.band.shape[1] + unknowns[:, j] - unknowns[:, i]
        np.add.at(self.band.reshape(-1), entries[free[:, i]], (weighted @ jacobians)[:, i, j][free[:, i]])

    def draw(self, count: int) -> Array:
        """count,n: seeded random steps of the cameras whose covariance is the inverse of the band."""
        noise = np.random.default_rng(0).normal(size=(len(self.band), count))
        for damping in (1e-10, 1e-7, 1e-4):
            with suppress(np.linalg.LinAlgError):
                return dtbtrs(self._factor(damping), noise, "L", "T")[0].T
        return noise.T / 1e-9

    def _factor(self, damping: float) -> Array:
        damped = self.band.copy()
        damped[:, 0] += damping * np.abs(damped[:, 0]) + 1e-9
        return cholesky_banded(damped.T, overwrite_ab=True, lower=True, check_finite=False)

    def solve(self, damping: float, free: Array, precision: Array, gradient: Array) -> tuple[Array, Array, Array]:
        """The cameras' step, the `free` shared unknowns' step, and what the data alone knows about those.

        `precision` and `gradient` are the curvature and gradient of a prior on each free unknown.
        Raises `LinAlgError` if there is too little damping.
        """
        factor = self._factor(damping)
        columns = np.append(free, len(self.corner) - 1)
        border = self.border[:, columns]
        solved = cho_solve_banded((factor, True), border, check_finite=False)
        reduced = (np.tril(self.corner) + np.tril(self.corner, -1).T)[np.ix_(columns, columns)] - border.T @ solved
        information = reduced[:-1, :-1]
        shared_step = -np.linalg.solve(information + np.diag(precision), reduced[:-1, -1] + gradient)
        return -solved[:, -1] - solved[:, :-1] @ shared_step, shared_step, information
