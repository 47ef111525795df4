"""The lens as the solver sees it: one smooth family from rectilinear to fisheye, and its translation to OpenCV's.

A ray (x, y, z) of length 1 lands at `focal * (x, y) / (z + alpha * (1 - z))` (the unified model: alpha is 0 for a
rectilinear lens, 0.5 for a stereographic and about 0.65 for an equidistant one), and is seen farther out, by
`quartic * r**4` of the radius r at which it is seen (1 in the corners). A frame's *framing* is the log of a zoom and a
shift in pixels, applied last. `readout` is the time from the top row to the bottom one, in frame intervals.

The *stretch* of an action camera's wide mode is not radial. It moves a pixel outwards by shares of its two offsets from
the middle, each a polynomial in their squares u and v (1 at the edges): u, v, u², uv, v² and, sideways only, u³.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from motionscape.cameras import Lens, pixel_grid
from motionscape.core.arrays import Array

LOG_FOCAL, LOG_ASPECT, CX, CY, ALPHA, QUARTIC, READOUT = range(7)
STRETCH = list(range(7, 18))  # six coefficients for x, then five for y


@dataclass(frozen=True)
class LensModel:
    values: Array  # indexed by the names above
    size: tuple[int, int]

    @classmethod
    def usual(cls, size: tuple[int, int], focal_share: float = 0.7, alpha: float = 0.0) -> Self:
        """By default a camera drone's lens, which sees 71 degrees along the picture's long side."""
        return cls.of(size, np.log(focal_share * max(size)), 0, (size[0] - 1) / 2, (size[1] - 1) / 2, alpha)

    @classmethod
    def of(cls, size: tuple[int, int], *leading: float) -> Self:
        """With the remaining values at zero."""
        return cls(np.pad(np.array(leading, float), (0, STRETCH[-1] + 1 - len(leading))), size)

    @classmethod
    def nearest(cls, lens: Lens, size: tuple[int, int]) -> Self:
        fx, fy, cx, cy = lens.intrinsics
        pixels = _sample_pixels(size)
        rays = lens.rays(pixels)
        family = [cls.of(size, np.log(fx), np.log(fy / fx), cx, cy, a / 20) for a in range(-6, 21)]
        return min(family, key=lambda lens_model: np.abs(lens_model.project(rays) - pixels).mean())

    @property
    def focal(self) -> float:
        return float(np.exp(self.values[LOG_FOCAL]))

    @property
    def packed(self) -> Array:
        """As the compiled loops take it."""
        width, height = self.size
        per_area, middle = 4 / (width**2 + height**2), (np.array(self.size) - 1) / 2
        return np.concatenate([np.exp(self.values[:2]), self.values[2:], [per_area], middle])

    @property
    def stretched(self) -> bool:
        return bool(self.values[STRETCH].any())

    def with_values(self, which: Array | list[int], values: Array | float) -> Self:
        changed = self.values.copy()
        changed[which] = values
        return replace(self, values=changed)

    def project(self, rays: Array) -> Array:
        """As if there were no quartic term and no stretch."""
        focal, aspect, cx, cy, alpha = self.packed[:5]
        return rays[:, :2] / np.maximum(rays[:, 2:] + alpha * (1 - rays[:, 2:]), 1e-3) * (focal, focal * aspect) + (
            cx,
            cy,
        )

    def rays(self, pixels: Array) -> Array:
        packed = self.packed
        (focal, aspect, cx, cy, alpha, quartic), per_area, middle = packed[:6], packed[-3], packed[-2:]
        flat = (pixels - (cx, cy)) / (1, aspect)
        if quartic:
            flat *= 1 - quartic * (np.square(flat).sum(axis=1, keepdims=True) * per_area) ** 2
        if self.stretched:
            u, v = np.square(pixels / middle - 1).T
            monomials = np.column_stack([u, v, u * u, u * v, v * v, u**3])
            flat -= (pixels - middle) * (monomials @ np.append(self.values[STRETCH], 0).reshape(2, 6).T) / (1, aspect)
        flat /= focal
        square = np.square(flat).sum(axis=1, keepdims=True)
        z = (1 - alpha**2 * square) / (alpha * np.sqrt(np.maximum(1 - (2 * alpha - 1) * square, 0)) + 1 - alpha)
        rays = np.concatenate([flat, z], axis=1)
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)

    def lens(self) -> Lens:
        """The simplest of OpenCV's models that agrees with this one across the picture. None has a stretch."""
        focal, aspect, cx, cy, alpha, quartic = self.packed[:6]
        intrinsics = np.array([focal, focal * aspect, cx, cy])
        if not alpha and not quartic:
            return Lens(intrinsics)
        pixels = _sample_pixels(self.size)
        rays, radius = self.rays(pixels), np.linalg.norm((pixels - (cx, cy)) / intrinsics[:2], axis=1)
        angle = np.arccos(np.clip(rays[:, 2], -1, 1))
        # OpenCV inverts its plain model by five fixed-point steps, which is accurate only for mild distortion.
        if angle.max() < 1.2 and np.abs(np.tan(angle) - radius).max() < 0.06 * radius.max():
            k1, k2, k3 = _odd_polynomial(np.tan(angle), radius, 3)
            return Lens(intrinsics, "opencv", np.array([k1, k2, 0, 0, k3]))
        return Lens(intrinsics, "opencv_fisheye", _odd_polynomial(angle, radius, 4))


def _sample_pixels(size: tuple[int, int]) -> Array:
    return pixel_grid((16, 12)).reshape(-1, 2) / (15, 11) * np.subtract(size, 1)


def _odd_polynomial(x: Array, y: Array, terms: int) -> Array:
    """The k for which y is nearest to x (1 + k1 x**2 + k2 x**4 + …)."""
    return np.linalg.lstsq(x[:, None] ** (3 + 2 * np.arange(terms)), y - x)[0]
