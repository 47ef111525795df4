"""Finds what is fixed to the frame: edges that stay where they are while the scene slides across them."""

import cv2
import numpy as np

from motionscape.cameras import pixel_grid
from motionscape.core.arrays import Array
from motionscape.poses.tracking.matching import MIN_NEIGHBOURS, flow_field

SCALE = 2  # it works on the pyramid's second level
EDGE_GRADIENT = 5.0  # grey levels per pixel
CROSSING_PX = 5.0
MIN_CROSSINGS = 3  # crossings in a row
SETTLED_LOOKS = 6  # after which it looks less often


class OverlayFinder:
    def __init__(self, small: Array) -> None:
        self.gradients = _gradients(small)
        self.crossings, self.times_fixed = np.zeros((2, *small.shape), np.int32)
        self._avoid(np.zeros(small.shape, bool))
        self.looks = self.waited = 0

    def update(self, small: Array, xy: Array, travel: Array, sharpness: Array) -> bool:
        """Takes a look, if the points at `xy` have travelled far enough since the last one."""
        self.waited += 1
        distance = np.linalg.norm(travel, axis=1)
        if len(xy) < MIN_NEIGHBOURS or np.percentile(distance, 75) < 1.5 * CROSSING_PX:
            return False
        sweeping = self.looks < 3 * SETTLED_LOOKS and np.median(distance) > 6 * CROSSING_PX
        if self.looks >= SETTLED_LOOKS and self.waited < 8 and not sweeping:
            return False
        (old_x, old_y, old_magnitude), self.gradients = self.gradients, _gradients(small)
        dx, dy, magnitude = self.gradients
        same = (np.minimum(magnitude, old_magnitude) > EDGE_GRADIENT / 2) & (
            dx * old_x + dy * old_y > 0.9 * magnitude * old_magnitude
        )
        staying = same & (magnitude > EDGE_GRADIENT)
        # An overlay's own points would vouch that nothing moves around it, and so would a codec's frozen blocks.
        scene = (distance >= 0.5) & ~_at(_dilated(_without_specks(staying), 9), xy)
        if scene.sum() >= MIN_NEIGHBOURS:
            nodes = (pixel_grid((16, 9)) + 0.5) / (16, 9) * small.shape[::-1] * SCALE
            reach = 0.15 * max(small.shape)
            flow = flow_field(xy[scene], travel[scene], nodes.reshape(-1, 2), reach, sharpness[scene])[0]
            flow = cv2.resize(flow.reshape(nodes.shape).astype(np.float32), small.shape[::-1])
            self.crossings += staying & (np.abs(flow[..., 0] * dx + flow[..., 1] * dy) > CROSSING_PX * magnitude)
        # An overlay's edge fades now and then, against a scene of its own brightness.
        self.crossings = np.where(
            same, np.minimum(self.crossings, 3 * MIN_CROSSINGS), np.maximum(self.crossings - 2, 0)
        )
        fixed = _without_specks(self.crossings >= MIN_CROSSINGS)
        self.times_fixed += fixed
        self._avoid(fixed)
        self.looks, self.waited = self.looks + 1, 0
        return True

    def touches(self, xy: Array) -> Array:
        return _at(self.near, xy)

    def distance_px(self, xy: Array) -> Array:
        return SCALE * _at(self.distances, xy).astype(float)

    def _avoid(self, fixed: Array) -> None:
        self.distances = cv2.distanceTransform((~fixed).astype(np.uint8), cv2.DIST_C, 3)
        self.near = self.distances <= 3

    def finish(self) -> Array | None:
        """The mask of what was fixed for a good part of the shot; None if the scene moved too little to tell."""
        if self.looks < MIN_CROSSINGS:
            return None
        lasting = _without_specks(self.times_fixed > 0.3 * (self.looks - MIN_CROSSINGS + 1))
        self._avoid(lasting)
        return cv2.morphologyEx(lasting.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8)) > 0


def _gradients(image: Array) -> tuple[Array, Array, Array]:
    dx, dy = (cv2.Sobel(image, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    return dx, dy, cv2.magnitude(dx, dy)


def _dilated(mask: Array, side: int) -> Array:
    return cv2.dilate(mask.astype(np.uint8), np.ones((side, side), np.uint8)) > 0


def _without_specks(mask: Array) -> Array:
    return mask & (cv2.boxFilter(mask.astype(np.uint8), -1, (9, 9), normalize=False) >= 12)


def _at(mask: Array, xy: Array) -> Array:
    columns, rows = np.clip(np.round(xy / SCALE).astype(int), 0, np.subtract(mask.shape[::-1], 1)).T
    return mask[rows, columns]
