"""A pan or zoom across a photograph only shifts and scales it. A real camera adds perspective, parallax or roll."""

import numpy as np

from motionscape.core.arrays import Array
from motionscape.poses.false_motion.view_pairs import ViewPair, cauchy_weights

MAX_MISFIT = 0.008  # of the distance moved; a real pan through a lens of 20° leaves twice as much
GRID, MIN_CELL_POINTS, MIN_CELLS = (4, 3), 5, 4


def still_picture_misfit(pairs: list[ViewPair]) -> float:
    """What a shift and a scale leave unexplained, as a share of the distance moved. Infinite if that is unknown."""
    misfit_px = moved_px = 0.0
    for before, after in pairs:
        if len(misfits := _regional_misfits(before, after)) >= MIN_CELLS:
            misfit_px += np.sqrt(np.square(misfits).sum(axis=1).mean())
            moved_px += np.median(np.linalg.norm(after - before, axis=1))
    return float(misfit_px / moved_px) if moved_px > 1 else np.inf


def _regional_misfits(before: Array, after: Array) -> Array:
    """The median in each cell of a grid, in which the noise of tracking cancels but perspective doesn't."""
    weights = np.ones(len(before))
    for _ in range(4):
        # Each axis has its own scale, since editors round the window's sides to whole pixels.
        old, new = (xy - np.average(xy, axis=0, weights=weights) for xy in (before, after))
        misfits = new - old * (weights @ (old * new)) / (weights @ (old * old) + 1e-9)
        weights = cauchy_weights(np.linalg.norm(misfits, axis=1))
    cells = ((before - before.min(axis=0)) / (np.ptp(before, axis=0) + 1e-6) * GRID).astype(int) @ (1, GRID[0])
    filled = np.flatnonzero(np.bincount(cells) >= MIN_CELL_POINTS)
    return np.array([np.median(misfits[cells == cell], axis=0) for cell in filled])
