"""Each track's reference patch, and the covariance of a match with it."""

import numpy as np

from motionscape.core.arrays import Array
from motionscape.poses.tracking import patches
from motionscape.poses.tracking.matching import Pyramid, inverse

CORNER_SIGMA_PX = 0.12  # of a perfect corner
GREY_NOISE = 1.0
# Keeps a patch that says little about its place (2) or shape (4) near what was predicted.
DAMPING = np.diag([0.01] * 2 + [6.0] * 4)
MAX_TEMPLATE_LEVEL = 2  # level of the pyramid
BLURRING_PX = 3.0  # in a level's own pixels; a point that is smeared less needs no template from that level
ENOUGH_DETAIL = 40.0  # with this Shi-Tomasi score, a patch is sharp however fast it moves
MIN_COARSER_GAIN = 1.7  # times the detail; a sharp picture has about as much at every level
ERROR_PER_PX_MOVED = 0.005
WEIGHT_EXPONENT = 0.7  # over 0.5, since an uncertain patch also drifts


class Templates:
    """Each is cut from one level of the pyramid. A patch slides along a streak of blur unless it is far wider."""

    def __init__(self, slots: int) -> None:
        self.pixels = np.zeros((slots, 7, patches.AREA), np.float32)
        self.hessians, self.inverses = np.zeros((2, slots, 6, 6))
        self.contrasts, self.levels = np.zeros(slots), np.zeros(slots, int)

    def extract(self, pyramid: Pyramid, slots: Array, xy: Array, levels: Array) -> None:
        self.levels[slots] = levels
        for level in np.unique(levels):
            here = levels == level
            image = pyramid.padded[level]
            patches.extract_templates(
                image, xy[here] / 2**level, slots[here], self.pixels, self.hessians, self.contrasts
            )
        hessians = self.hessians[slots]
        trace = hessians[:, 0, 0] + hessians[:, 1, 1] + 1e-6
        self.inverses[slots] = np.linalg.inv(hessians + trace[:, None, None] * DAMPING)

    def align(self, pyramid: Pyramid, slots: Array, xy: Array, shape: Array) -> tuple[Array, Array, Array]:
        """The best position and affine warp near these, and the NCC there."""
        xy, shape, ncc, levels = xy.copy(), shape.copy(), np.empty(len(xy)), self.levels[slots]
        for level in np.unique(levels):
            here = levels == level
            found = xy[here] / 2**level, shape[here], ncc[here]
            patches.align_affine(pyramid.padded[level], slots[here], self.pixels, self.inverses, *found)
            xy[here], shape[here], ncc[here] = found[0] * 2**level, *found[1:]
        return xy, shape, ncc

    def maybe_too_fine(self, slots: Array, blur_px: Array) -> Array:
        return (self.levels[slots] < MAX_TEMPLATE_LEVEL) & (blur_px > BLURRING_PX * 2 ** (self.levels[slots] + 1))

    def too_wide(self, slots: Array, blur_px: Array, room_px: Array) -> Array:
        scale = 2 ** self.levels[slots]
        return (scale > 1) & ((room_px < 5 * (scale - 1)) | (blur_px < BLURRING_PX * scale / 4))

    def footprints(self, slots: Array, shape: Array) -> Array:
        """The covariance (N,2,2) of the pixels that each covers."""
        return shape @ shape.swapaxes(1, 2) * (patches.AREA / 12 * 4.0 ** self.levels[slots])[:, None, None]

    def weigh(self, slots: Array, shape: Array, ncc: Array, speed: Array) -> tuple[Array, Array, Array]:
        """A match's columns `SQRT_INFO`, and the weights of its most and its least certain direction."""
        levels = self.levels[slots]
        back = inverse(shape) / 2.0 ** levels[:, None, None]
        xx, xy, _, yy = (back.swapaxes(1, 2) @ self.hessians[slots, :2, :2] @ back).reshape(-1, 4).T
        mean, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy) + 1e-12
        # Jagged pixels give even a straight edge some gradient along itself.
        eigenvalues = np.maximum([mean + spread, mean - spread - 0.02 * (mean + spread)], 1e-7)
        # A coarser level has less noise, but its patch spans more of the scene's relief.
        mismatch = 1.005 - np.minimum(ncc, 1) + (GREY_NOISE * 0.7**levels / self.contrasts[slots]) ** 2
        variance = (
            (CORNER_SIGMA_PX * 1.4**levels) ** 2 + (ERROR_PER_PX_MOVED * speed) ** 2 + 0.06 * mismatch / eigenvalues
        )
        strong, weak = (CORNER_SIGMA_PX**2 / variance) ** WEIGHT_EXPONENT
        middle, tilt = (strong + weak) / 2, (strong - weak) / 2 / spread
        sqrt_info = np.stack([middle + tilt * (xx - yy) / 2, tilt * xy, middle - tilt * (xx - yy) / 2], axis=1)
        return sqrt_info, strong, weak


def choose_levels(pyramid: Pyramid, xy: Array, blur_px: Array, room_px: Array) -> Array:
    """The level for each point's template. `room_px` is its distance from the picture's edge or an overlay."""
    levels, rising = np.zeros(len(xy), int), np.arange(len(xy))
    for level in range(1, MAX_TEMPLATE_LEVEL + 1):
        rising = rising[(blur_px[rising] > BLURRING_PX * 2**level) & (room_px[rising] > patches.SIDE / 2 * 2**level)]
        if not len(rising):
            break
        finer, coarser = (_detail(pyramid.padded[each], xy[rising] / 2**each) for each in (level - 1, level))
        rising = rising[(finer < ENOUGH_DETAIL) & (coarser > MIN_COARSER_GAIN * finer)]
        levels[rising] = level
    return levels


def _detail(image: Array, xy: Array) -> Array:
    detail = np.empty(len(xy))
    patches.min_eigenvalues(image, np.ascontiguousarray(xy), detail)
    return detail
