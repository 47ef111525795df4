"""A span's thumbnails: a few evenly spread frames, side by side in one JPEG."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from motionscape.core.arrays import Array, Image

TILE_PIXELS = 320 * 180
MOST_TILES, SECONDS_PER_TILE = 8, 2


def tile_count(frames: int, seconds: float) -> int:
    return min(frames, MOST_TILES, max(1, math.ceil(seconds / SECONDS_PER_TILE)))


def tile_frames(frames: int, seconds: float) -> Array:
    """The middle frame of each equal part, counted from the span's start."""
    count = tile_count(frames, seconds)
    return (2 * np.arange(count) + 1) * frames // (2 * count)


def save_strip(path: Path, images: Sequence[Image]) -> None:
    height, width = images[0].shape[:2]
    shrink = min(1.0, math.sqrt(TILE_PIXELS / (width * height)))
    size = max(1, round(width * shrink)), max(1, round(height * shrink))
    strip = np.hstack([cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in images])
    path.write_bytes(cv2.imencode(".jpg", strip[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes())


def load_strip(path: Path, count: int) -> list[Image]:
    return np.hsplit(cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB), count)
