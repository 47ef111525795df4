"""Shi-Tomasi corner detection, bucketed so that tracks cover the picture."""

import cv2
import numpy as np

from motionscape.core.arrays import Array

CELL = 5  # at most one corner in each square of this side, in pixels of the searched level
MIN_RESPONSE = 0.15  # mean squared gradient, in grey levels per pixel; under it lies only noise
BUCKETS = 60  # the picture is shared out among about this many


def detect_corners(image: Array, scale: int, taken: Array, banned: Array, wanted: int) -> Array:
    """Up to `wanted` pixels, strong, spread out and clear of `taken` and of the mask `banned`.

    `image` is `scale` times smaller than the picture that pixels refer to; the mask may have any size.
    """
    dx, dy = (cv2.Sobel(image, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    # A constant gradient, like the sky's, looks the same wherever it moves.
    mean_x, mean_y = cv2.blur(dx, (7, 7)), cv2.blur(dy, (7, 7))
    dx, dy = dx - mean_x, dy - mean_y
    xx, xy, yy = (cv2.blur(product, (5, 5)) for product in (dx * dx, dx * dy, dy * dy))
    # The lesser eigenvalue, and a little of the greater, so that edges serve where a scene has no corners.
    response = (xx + yy) * 0.5 - 0.995 * cv2.magnitude((xx - yy) * 0.5, xy)
    height, width = image.shape
    occupied = np.zeros(image.shape, np.uint8)
    columns, rows = np.clip(np.round(taken / scale).astype(int), 0, (width - 1, height - 1)).T
    occupied[rows, columns] = 1
    free = cv2.dilate(occupied, np.ones((2 * CELL - 3,) * 2, np.uint8)) == 0
    free &= cv2.resize(banned.astype(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST) == 0
    margin = 8 // scale
    peaks = free & (response > MIN_RESPONSE) & (response == cv2.dilate(response, np.ones((CELL, CELL), np.uint8)))
    found = np.argwhere(peaks[margin:-margin, margin:-margin]) + margin
    found = found[np.argsort(-response[found[:, 0], found[:, 1]], kind="stable")]

    side = int(np.sqrt(width * height / BUCKETS)) + 1
    bucket = found[:, 0] // side * width + found[:, 1] // side
    rank = np.bincount(rows // side * width + columns // side, minlength=bucket.max(initial=0) + 1)[bucket]
    order = np.argsort(bucket, kind="stable")
    rank[order] += np.arange(len(order)) - np.searchsorted(bucket[order], bucket[order])
    priority = response[found[:, 0], found[:, 1]] ** 0.35 / (2 + rank)
    return found[np.argsort(-priority, kind="stable")[:wanted], ::-1] * float(scale)
