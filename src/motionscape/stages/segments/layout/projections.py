"""Frames that hold more than one lens's view: stereo pairs, equirectangular panoramas and dual fisheyes.

Each score is the correlation between two places that the format makes alike, less that between two places which it
doesn't. So a horizon, a row of windows or a mirror effect, which make many places alike, score about 0.
"""

import numpy as np

from motionscape.core.arrays import Array
from motionscape.stages.segments.layout.texture import best_correlation, detail

MAX_DISPARITY = 0.03  # of the frame's width
STEREO_ROWS = 12  # compared in each view
STEREO_CONTROL = 0.38  # of the frame's side; no simple fraction, so that what repeats at a half doesn't repeat here
WRAP_CONTROL = 0.04  # of the width
MAX_POLE_DETAIL = 0.5  # as a share of the detail at 30° below the horizon
RIM_RADII = np.linspace(0.8, 1, 21)  # where a lens of 180° to 220° sees at right angles to its axis
RIM_CONTROL, RIM_SAMPLES = 0.6, 360
CLIP_LEVELS = 2.0
DISC_MARGIN = 0.1  # of the radius
BLACK_LEVELS = 16


def stereo_score(frames: Array) -> float:
    """Whether one half shows what the other does, shifted sideways by a disparity that may differ from row to row."""
    _, height, width = frames.shape
    frames, reach_px = frames[::2], round(MAX_DISPARITY * width)
    places = (np.arange(STEREO_ROWS) + 0.5) / STEREO_ROWS

    def row(y: float) -> Array:
        return detail(frames[:, int(y) : int(y) + 2].mean(axis=1))

    def beside(line: Array, share: float) -> float:
        return best_correlation(line[:, : width // 2], line[:, int(share * width) :][:, : width // 2], reach_px)

    def below(y: int, share: float) -> float:
        return best_correlation(row(y), row(y + share * height), reach_px)

    side_by_side = [beside(line, 0.5) - beside(line, STEREO_CONTROL) for line in map(row, places * height)]
    stacked = [below(y, 0.5) - below(y, STEREO_CONTROL) for y in (places * height / 2).astype(int)]
    return float(np.percentile([side_by_side, stacked], 75, axis=1).max())  # the rest may be sky


def equirectangular_score(frames: Array) -> float:
    """Whether the right edge continues at the left one, in a picture whose bottom row shows a single point."""
    bottom, lower_half = (np.abs(detail(frames[:, row])).mean() for row in (-1, frames.shape[1] * 2 // 3))
    if bottom > MAX_POLE_DETAIL * lower_half:
        return 0.0

    def alike(column: int) -> float:
        return _correlation_without_horizon(frames[:, :, column], frames[:, :, -1 - column])

    return alike(0) - max(alike(round(WRAP_CONTROL * frames.shape[2])), 0)


def _correlation_without_horizon(first: Array, second: Array) -> float:
    """Each pixel counts alike, so that the one strong edge which crosses any picture doesn't decide."""
    return best_correlation(
        np.clip(detail(first), -CLIP_LEVELS, CLIP_LEVELS), np.clip(detail(second), -CLIP_LEVELS, CLIP_LEVELS)
    )


def dual_fisheye_score(frames: Array) -> float:
    """Whether two discs, side by side, lie on black or share their rim, as those of two lenses back to back do."""
    _, height, width = frames.shape
    halves = frames[::2, :, : width // 2], frames[::2, :, : -(width // 2) - 1 : -1]  # the second is mirrored
    return max(_discs_on_black(frames), _shared_rim(halves, (width // 2, height)))


def _discs_on_black(frames: Array) -> float:
    """How much more is lit just inside the discs than outside, in all but the worst of their eight corners."""
    lit = frames[:, ::4, ::4].max(axis=0) > BLACK_LEVELS
    rows, columns = (np.flatnonzero(lit.any(axis=axis)) for axis in (1, 0))
    if min(len(rows), len(columns)) < len(lit) / 2:
        return 0.0
    lit = lit[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]  # some cameras leave a black band beside them
    x, y = np.meshgrid(np.linspace(0, 4, lit.shape[1], endpoint=False), np.linspace(0, 2, len(lit), endpoint=False))
    radius, corner = np.hypot(x % 2 - 1, y - 1), (4 * y.astype(int) + x.astype(int))
    inside, outside = (
        np.bincount(corner[ring], lit[ring], 8) / np.maximum(np.bincount(corner[ring], minlength=8), 1)
        for ring in (np.abs(radius - 1 + 2 * DISC_MARGIN) < DISC_MARGIN, radius > 1 + DISC_MARGIN)
    )
    return float(np.sort(inside - outside)[1])


def _shared_rim(halves: tuple[Array, Array], size: tuple[int, int]) -> float:
    directions = 1j * np.exp(2j * np.pi * np.arange(RIM_SAMPLES) / RIM_SAMPLES)  # from the bottom
    rings = np.outer([RIM_CONTROL, *RIM_RADII], directions)
    x, y = ((along + 1) * (side - 1) / 2 for along, side in zip((rings.real, rings.imag), size, strict=True))
    first, second = (half[:, np.round(y).astype(int), np.round(x).astype(int)].swapaxes(0, 1) for half in halves)
    # Both the outer and the inner half of the rim must match, which chance seldom brings about.
    arcs = np.split(np.arange(RIM_SAMPLES), 2)
    mirror_effect, *rims = (
        min(_correlation_without_horizon(one[:, arc], other[:, arc]) for arc in arcs)
        for one, other in zip(first, second, strict=True)
    )
    best = 1 + int(np.argmax(rims))
    same_heights = _correlation_without_horizon(first[best], second[best, :, -np.arange(RIM_SAMPLES)].T)
    return max(rims) - max(mirror_effect, same_heights, 0)
