"""Comparing the texture of two parts of a picture, whatever their brightness."""

import cv2
import numpy as np

from motionscape.core.arrays import Array

FINE_PX, COARSE_PX = 3, 17
NOISE_LEVELS = 0.3


def detail(lines: Array) -> Array:
    """A band-pass filter along each row, which leaves out both noise and shading."""
    lines = lines.astype(np.float32)
    return cv2.blur(lines, (FINE_PX, 1)) - cv2.blur(lines, (COARSE_PX, 1))


def best_correlation(first: Array, second: Array, reach_px: int = 0) -> float:
    """Of two pieces of `detail`, over sideways shifts. Blank pieces give 0."""
    middle = first[:, reach_px : first.shape[1] - reach_px]
    products = sum(np.correlate(whole, part) for whole, part in zip(second, middle, strict=True))
    energies = np.convolve(np.square(second).sum(axis=0), np.ones(middle.shape[1]), "valid")
    noise = NOISE_LEVELS**2 * middle.size
    return float(np.max(products / np.sqrt((energies + noise) * (np.square(middle).sum() + noise))))
