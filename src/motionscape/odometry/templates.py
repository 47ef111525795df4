"""What each tracked point looked like when its template was cut, and how precisely that can be found again."""

import numpy as np

from motionscape.arrays import Array
from motionscape.odometry import patches
from motionscape.odometry.matching import inverse

BEST_ERROR_PX = 0.12  # of a perfect corner
GREY_NOISE = 1.0
# Keeps a patch that says little about its place (2) or shape (4) near what was predicted.
DAMPING = np.diag([0.01] * 2 + [6.0] * 4)


class Templates:
    def __init__(self, slots: int) -> None:
        self.pixels = np.zeros((slots, 7, patches.AREA), np.float32)
        self.hessians, self.inverses = np.zeros((2, slots, 6, 6))
        self.contrasts = np.zeros(slots)

    def cut(self, image: Array, slots: Array, xy: Array) -> None:
        patches.cut_templates(image, xy.copy(), slots.copy(), self.pixels, self.hessians, self.contrasts)
        hessians = self.hessians[slots]
        slope = hessians[:, 0, 0] + hessians[:, 1, 1] + 1e-6
        self.inverses[slots] = np.linalg.inv(hessians + slope[:, None, None] * DAMPING)

    def find(self, image: Array, slots: Array, xy: Array, shape: Array) -> tuple[Array, Array, Array]:
        """The best place and shape near these, and the likeness there."""
        xy, shape, likeness = xy.copy(), shape.copy(), np.empty(len(xy))
        patches.hold(image, slots.copy(), self.pixels, self.inverses, xy, shape, likeness)
        return xy, shape, likeness

    def weigh(self, slots: Array, shape: Array, likeness: Array, speed: Array) -> tuple[Array, Array, Array]:
        """A match's columns `WHITEN`, and the weights of its most and its least certain direction."""
        back = inverse(shape)
        xx, xy, _, yy = (back.swapaxes(1, 2) @ self.hessians[slots, :2, :2] @ back).reshape(-1, 4).T
        mean, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy) + 1e-12
        # Jagged pixels give even a straight edge some slope along itself.
        slopes = np.maximum([mean + spread, mean - spread - 0.02 * (mean + spread)], 1e-7)
        mismatch = 1.005 - np.minimum(likeness, 1) + (GREY_NOISE / self.contrasts[slots]) ** 2
        variance = BEST_ERROR_PX**2 + (0.005 * speed) ** 2 + 0.06 * mismatch / slopes
        # A vague patch also drifts, so its real error grows faster than this estimate.
        strong, weak = (BEST_ERROR_PX**2 / variance) ** 0.7
        middle, tilt = (strong + weak) / 2, (strong - weak) / 2 / spread
        whiten = np.stack([middle + tilt * (xx - yy) / 2, tilt * xy, middle - tilt * (xx - yy) / 2], axis=1)
        return whiten, strong, weak
