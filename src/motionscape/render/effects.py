"""What is done to a picture after it is drawn."""

import cv2
import numpy as np

from motionscape.core.arrays import Array, Image

MAX_BLUR_SAMPLES = 24


def blurred(image: Image, streaks: Array) -> Image:
    """Each pixel averaged along its streak (H,W,2), which is centred on it."""
    count = min(int(np.abs(streaks).max() / 1.5) + 2, MAX_BLUR_SAMPLES)
    total = np.zeros(image.shape, np.float32)
    relative = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
    for share in (np.arange(count) + 0.5) / count - 0.5:
        cv2.accumulate(cv2.remap(image, streaks * float(share), None, relative, borderMode=cv2.BORDER_REFLECT), total)
    return cv2.convertScaleAbs(total, alpha=1 / count)


def overlay(size: tuple[int, int]) -> Image:
    """A logo, telemetry and two propeller guards, as RGBA."""
    rgba = np.zeros((360, 640, 4), np.uint8)
    white, dark = (255, 255, 255, 255), (28, 28, 32, 255)
    for x in (0, 640):
        cv2.ellipse(rgba, (x, 300), (110, 46), 0, 0, 360, dark, 12)
    cv2.rectangle(rgba, (500, 16), (624, 54), (200, 40, 40, 255), -1)
    for text, corner in (("MY LOGO", (506, 45)), ("REC 4K", (18, 40)), ("ALT 52m  16.4V  CH 7", (190, 340))):
        cv2.putText(rgba, text, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.8, white, 2)
    cv2.drawMarker(rgba, (320, 180), white, cv2.MARKER_CROSS, 22, 2)
    return cv2.resize(rgba, size, interpolation=cv2.INTER_NEAREST)
