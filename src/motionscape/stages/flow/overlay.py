"""Logos and telemetry have the sharpest edges in a picture, and would hold the flow around them at zero."""

from collections.abc import Sequence

import cv2
import numpy as np

from motionscape.core.arrays import Image

NEIGHBOURS = np.ones((3, 3), np.uint8)


def without_overlay(frames: Sequence[Image]) -> list[Image]:
    """Paints over the edges that stay put through these grey frames while the picture around them moves."""
    darkest, lightest = np.min(frames, axis=0), np.max(frames, axis=0)
    change = lightest - darkest
    lasting_contrast = cv2.subtract(cv2.dilate(darkest, NEIGHBOURS), cv2.erode(lightest, NEIGHBOURS))
    moves = change > cv2.convertScaleAbs(cv2.morphologyEx(frames[0], cv2.MORPH_GRADIENT, NEIGHBOURS), alpha=0.8, beta=2)
    amid_motion = cv2.blur(moves.astype(np.float32), (31, 31)) > 0.25  # which a distant horizon is not
    fixed = (lasting_contrast > 30) & (change < lasting_contrast // 5) & amid_motion
    if not fixed.any():
        return list(frames)
    covered = cv2.dilate(cv2.morphologyEx(fixed.view(np.uint8), cv2.MORPH_CLOSE, NEIGHBOURS), NEIGHBOURS)
    clear = (1 - covered).astype(np.float32)
    weight = cv2.blur(clear, (15, 15)) + 1e-3
    return [np.where(covered, cv2.convertScaleAbs(cv2.blur(each * clear, (15, 15)) / weight), each) for each in frames]
