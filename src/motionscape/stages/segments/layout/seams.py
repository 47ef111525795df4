"""Seams: straight lines, fixed in the frame, along which two unrelated pictures meet."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import cv2
import numpy as np

from motionscape.core.arrays import Array
from motionscape.stages.segments.layout.texture import best_correlation, detail

CELL_PX = 4  # along a line; averaging over it removes noise, and leaves the line sharp
EDGE_PX = 2  # scaling and compression spread a seam this far
STEP_RATIO, STEP_LEVELS = 2.0, 2.0  # a step stands out if it is this many times those beside it, and this much more
BESIDE_PX = 4, 10  # at two distances, since one may fall on the other edge of a dividing line
CODEC_BLOCK_PX = 16  # the edges of blocks are fixed lines too, but they come in a grid
MIN_COVERAGE = 0.65
MIN_DETAIL_LEVELS = 1.0  # a clear sky has less
RENEWED_CORRELATION = 0.8


@dataclass(frozen=True)
class Seams:
    """The evidence for a seam at each column. For rows, transpose the frames."""

    frames: Array  # K,H,W
    stands_out: (
        Array  # H/CELL_PX,W: the median over the frames of the step from the column before is unlike those nearby
    )

    @classmethod
    def of(cls, frames: Array) -> Self:
        count, height, width = frames.shape
        rows = height // CELL_PX
        cells = frames[:, : rows * CELL_PX].reshape(count, rows, CELL_PX, width).sum(axis=2, dtype=np.int16)
        steps = np.sort(np.abs(np.diff(cells, prepend=cells[..., :1])), axis=0)[count // 2] / np.float32(CELL_PX)
        means = cv2.blur(steps, (3, 3))
        left, right = (np.minimum(*(np.roll(means, side * px, axis=1) for px in BESIDE_PX)) for side in (1, -1))
        blocks = np.minimum(*(np.roll(steps, side * CODEC_BLOCK_PX, axis=1) for side in (1, -1)))
        return cls(frames, steps > STEP_RATIO * np.maximum.reduce([left, right, blocks]) + STEP_LEVELS)

    @property
    def coverage(self) -> Array:
        """The share of each column's length along which its step stands out."""
        return self.stands_out.mean(axis=0)

    def separates(self, column: int) -> bool:
        """Whether its two sides differ more than either does within itself, which those of a lane marking don't."""
        columns = np.clip(column + BESIDE_PX[1] * np.array([-3, -1, 1, 3]) // 2, 0, self.frames.shape[2] - 1)
        left, across, right = np.median(np.abs(np.diff(self.frames[:, :, columns].astype(np.int16))), axis=(0, 1))
        return bool(across > max(left, right))

    def beside(self, column: int, side: int, rows: slice = slice(None)) -> Array:
        """K,H: the detail along a strip to the left (-1) or the right (1) of a column, clear of any dividing line."""
        middle = np.clip(column + side * BESIDE_PX[1], 1, self.frames.shape[2] - 2)
        return detail(self.frames[:, rows, middle - 1 : middle + 2].mean(axis=2))


def has_detail(strips: Array) -> bool:
    return bool(np.median(strips.std(axis=1)) > MIN_DETAIL_LEVELS)


def is_renewed(strips: Array) -> bool:
    """Whether the scene flows across a line. Beside a real edge that stays in place, it can only slide along it."""
    matches = [best_correlation(before[None], after[None], len(before) // 6) for before, after in pairwise(strips)]
    return has_detail(strips) and bool(np.median(matches or [1]) < RENEWED_CORRELATION)
