"""Split screens and insets, found by their seams."""

from collections.abc import Callable
from itertools import combinations, product
from typing import NamedTuple

import cv2
import numpy as np

from motionscape.core.arrays import Array
from motionscape.records.proxy import Crop
from motionscape.stages.segments.layout.seams import (
    BESIDE_PX,
    CELL_PX,
    EDGE_PX,
    MIN_COVERAGE,
    Seams,
    has_detail,
    is_renewed,
)

MIN_PANEL_SHARE = 0.2  # of the frame's side; a narrower band is a caption or a ticker
INSET_SIDE_SHARES = 0.15, 0.7
MAX_DIVIDER_PX = 6  # of a line drawn between two panels
FULL_COVERAGE = 0.95
MOST_EDGES = 8  # candidates in each direction


class Side(NamedTuple):
    seams: Seams
    line: int
    extent: slice
    outwards: int

    @property
    def stands_out(self) -> Array:
        return self.seams.stands_out[self.extent.start // CELL_PX : self.extent.stop // CELL_PX, self.line]


def split_coverage(columns: Seams, rows: Seams) -> float:
    """That of the strongest line from edge to edge that can't be part of a scene."""
    return max(_strongest(columns, _is_upright_seam), _strongest(rows, _is_level_seam))


def _strongest(seams: Seams, is_seam: Callable[[Seams, int], bool]) -> float:
    coverage = seams.coverage
    lines = _peaks(coverage, round(MIN_PANEL_SHARE * len(coverage)))
    return next((float(coverage[line]) for line in lines if seams.separates(line) and is_seam(seams, line)), 0.0)


def _is_upright_seam(columns: Seams, line: int) -> bool:
    """A wall or a mast is most unlikely to halve the frame or to fill one column exactly. There, nothing need move."""
    exact = _halves(columns, line) or columns.coverage[line] > FULL_COVERAGE
    return exact or any(is_renewed(columns.beside(line, side)) for side in (-1, 1))


def _is_level_seam(rows: Seams, line: int) -> bool:
    """Water below a horizon or a far shore is always renewed, so only what lies above counts.

    A level camera's horizon does halve the frame, but it has the brighter side above.
    """
    above, below = (rows.frames[:, :, line + side * BESIDE_PX[1]].mean() for side in (-1, 1))
    return is_renewed(rows.beside(line, -1)) or (_halves(rows, line) and above < below)


def _halves(seams: Seams, line: int) -> bool:
    return abs(2 * line - seams.frames.shape[2]) <= 2 * EDGE_PX + MAX_DIVIDER_PX


def find_insets(columns: Seams, rows: Seams) -> list[Crop]:
    """Rectangles whose every side is a seam or the frame's edge."""
    candidates = []
    for xs, ys in product(_extents(columns), _extents(rows)):
        sides = _sides(columns, xs, ys) + _sides(rows, ys, xs)
        evidence = [side.stands_out for side in sides]
        if all(each.mean() >= MIN_COVERAGE for each in evidence):
            candidates.append((sum((each - 0.5).sum() for each in evidence), xs, ys, sides))
    insets: list[Crop] = []
    height, width = columns.frames.shape[1:]
    taken = np.zeros((height, width), np.uint8)
    for _, xs, ys, sides in sorted(candidates, key=lambda candidate: -candidate[0]):
        (left, right), (top, bottom) = np.clip(np.add([xs, ys], (-EDGE_PX, EDGE_PX)), 0, [[width], [height]]).tolist()
        area = Crop(left, top, right - left, bottom - top)
        if area.of(taken).mean() < 0.5 and _cuts_off_motion(sides):
            area.of(taken)[:] = 1
            insets.append(area)
    return insets


def _cuts_off_motion(sides: list[Side]) -> bool:
    """A block of houses below a hovering camera is a rectangle too, but the scene doesn't flow across its edges."""
    for outwards in (1, -1):
        strips = [side.seams.beside(side.line, outwards * side.outwards, side.extent)[[0, -1]] for side in sides]
        if (textured := list(filter(has_detail, strips))) and all(map(is_renewed, textured)):
            return True
    return False


def _extents(seams: Seams) -> list[tuple[int, int]]:
    """The pairs of lines between which an inset may lie."""
    cells, length = seams.stands_out.shape
    least, most = INSET_SIDE_SHARES
    best_stretch = cv2.blur(seams.stands_out.astype(np.float32), (1, max(round(least * cells), 1))).max(axis=0)
    lines = sorted(line for line in _peaks(best_stretch, 2 * EDGE_PX) if best_stretch[line] >= MIN_COVERAGE)
    return [pair for pair in combinations([0, *lines, length], 2) if least <= (pair[1] - pair[0]) / length <= most]


def _sides(seams: Seams, lines: tuple[int, int], extent: tuple[int, int]) -> list[Side]:
    """Those of two opposite sides that are not the frame's edge."""
    inside = [
        (line, outwards) for line, outwards in zip(lines, (-1, 1), strict=True) if 0 < line < seams.frames.shape[2]
    ]
    return [Side(seams, line, slice(*extent), outwards) for line, outwards in inside]


def _peaks(values: Array, margin: int) -> list[int]:
    """The highest local maxima, in falling order."""
    inner = np.arange(margin, len(values) - margin)
    peaks = inner[(values[inner] > values[inner - 1]) & (values[inner] >= values[inner + 1])]
    return peaks[np.argsort(-values[peaks], kind="stable")][:MOST_EDGES].tolist()
