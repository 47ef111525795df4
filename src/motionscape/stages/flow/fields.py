"""Arithmetic on flow fields: float32 arrays H,W,2 of (x, y) displacements, in their own pixels."""

import functools

import cv2
import numpy as np

from motionscape.cameras import pixel_grid
from motionscape.core.arrays import Array


def size_of(image: Array) -> tuple[int, int]:
    return image.shape[1], image.shape[0]


@functools.lru_cache(maxsize=16)
def grid(size: tuple[int, int]) -> Array:
    return pixel_grid(size).astype(np.float32)


def resized(flow: Array, size: tuple[int, int]) -> Array:
    width, height = size_of(flow)
    shrinks = cv2.INTER_AREA if size[0] < width else cv2.INTER_LINEAR
    return cv2.multiply(cv2.resize(flow, size, interpolation=shrinks), (size[0] / width, size[1] / height, 0, 0))


def pulled_back(image: Array, flow: Array) -> Array:
    """What `image` shows where each pixel goes; its edge, for those that leave."""
    return cv2.remap(image, flow + grid(size_of(flow)), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def stays_inside(flow: Array) -> Array:
    width, height = size_of(flow)
    return cv2.inRange(flow + grid((width, height)), (-0.5, -0.5), (width - 0.5, height - 0.5)) > 0


def magnitude(flow: Array, size: tuple[int, int] | None = None) -> Array:
    """In the pixels of a picture stretched to `size`, if given."""
    x, y = np.divide(size or size_of(flow), size_of(flow)).tolist()
    return np.sqrt((flow[..., 0] * x) ** 2 + (flow[..., 1] * y) ** 2)


def filled(values: Array, weights: Array) -> Array:
    """`values` (H,W,C) where `weights` reach 1, and elsewhere more and more of their surroundings' weighted mean."""
    return _fill(np.dstack([values * weights[..., None], weights]))[..., :-1]


def _fill(weighted: Array) -> Array:
    weights = weighted[..., -1:]
    if max(weighted.shape[:2]) <= 2:
        return weighted / (weights + 1e-12)
    around = cv2.pyrUp(_fill(cv2.pyrDown(weighted) * 2), dstsize=size_of(weighted))
    return weighted / np.maximum(weights, 1) + around * np.maximum(1 - weights, 0)
