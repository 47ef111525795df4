"""How much motion blur the tracked points must outlast."""

from collections import deque

import cv2
import numpy as np

from motionscape.core.arrays import Array
from motionscape.poses.tracking.matching import Pyramid

RECENT_FRAMES = 7  # a frame is compared with several, since they may be timed unevenly
STEADY_SMEAR_PX = 11.0  # too little for the coarsest templates
HARMLESS_LURCH_PX = 2.0


class Smear:
    """A steady blur does less harm than a very wide patch. One that grows, as in a sudden turn, does more."""

    def __init__(self) -> None:
        self.recent: deque[tuple[float, float]] = deque(maxlen=RECENT_FRAMES)  # each frame's step and crispness
        self.lurch_px = 0.0  # the largest recent rise of the step that blurred the picture

    def update(self, step_px: float, pyramid: Pyramid) -> None:
        crispness = cv2.norm(cv2.Laplacian(pyramid.levels[1], -1), cv2.NORM_L1)
        self.lurch_px *= 0.93
        if len(self.recent) == RECENT_FRAMES:
            fastest, crispest = map(max, zip(*self.recent, strict=True))
            if crispness < 0.95 * crispest:
                self.lurch_px = max(self.lurch_px, step_px - fastest)
        self.recent.append((step_px, crispness))

    def px(self, speed: Array) -> Array:
        steady = np.minimum(0.4 * speed, STEADY_SMEAR_PX)
        return np.minimum(speed, steady + 4 * max(self.lurch_px - HARMLESS_LURCH_PX, 0))
