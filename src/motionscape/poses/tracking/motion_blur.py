"""Estimates the length of motion blur, which chooses each template's pyramid level."""

from collections import deque

import cv2
import numpy as np

from motionscape.core.arrays import Array
from motionscape.poses.tracking.matching import Pyramid

RECENT_FRAMES = 7  # a frame is compared with several, since they may be timed unevenly
MAX_STEADY_BLUR_PX = 11.0  # too little for the coarsest templates
HARMLESS_ONSET_PX = 2.0
ONSET_DECAY = 0.93  # per frame
EXPOSURE = 0.4  # the assumed share of a frame interval


class MotionBlur:
    """A steady blur does less harm than a very wide patch. One that grows, as in a sudden turn, does more."""

    def __init__(self) -> None:
        self.recent: deque[tuple[float, float]] = deque(maxlen=RECENT_FRAMES)  # each frame's step and sharpness
        self.onset_px = 0.0  # the largest recent rise of the step that blurred the picture

    def update(self, step_px: float, pyramid: Pyramid) -> None:
        sharpness = cv2.norm(cv2.Laplacian(pyramid.levels[1], -1), cv2.NORM_L1)
        self.onset_px *= ONSET_DECAY
        if len(self.recent) == RECENT_FRAMES:
            fastest, sharpest = map(max, zip(*self.recent, strict=True))
            if sharpness < 0.95 * sharpest:
                self.onset_px = max(self.onset_px, step_px - fastest)
        self.recent.append((step_px, sharpness))

    def px(self, speed: Array) -> Array:
        steady = np.minimum(EXPOSURE * speed, MAX_STEADY_BLUR_PX)
        return np.minimum(speed, steady + 4 * max(self.onset_px - HARMLESS_ONSET_PX, 0))
