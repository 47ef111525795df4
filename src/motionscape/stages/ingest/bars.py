"""Black bars around one frame."""

import cv2
import numpy as np

from motionscape.core.arrays import Array, Image

BLACK = 22  # limited-range luma; true black is 16


def black_bars(luma: Image) -> tuple[int, int, int, int]:
    """Their thickness at the left, top, right and bottom."""
    black = cv2.threshold(luma, BLACK, 1, cv2.THRESH_BINARY_INV)[1]
    columns, rows = (cv2.reduce(black, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel() for axis in (0, 1))
    columns, rows = columns / len(rows), rows / len(columns)
    return _thickness(columns), _thickness(rows), _thickness(columns[::-1]), _thickness(rows[::-1])


def _thickness(black_share: Array) -> int:
    """From each line's share of black pixels, outermost first."""
    if black_share[0] < 0.5:
        return 0
    wholly, mostly = (int(np.argmax(np.append(black_share, 0) < share)) for share in (0.98, 0.5))
    # A logo or subtitle may lie in a bar. Then the bar is known by its straight, clean edge.
    edge = black_share[max(mostly - 4, 0) : mostly]
    return mostly if edge.max() >= 0.98 and black_share[mostly : mostly + 3].min(initial=1) < 0.3 else wholly
