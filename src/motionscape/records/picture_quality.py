"""Sharpness, exposure and colour, each the median over a few frames of a clip."""

from collections.abc import Sequence

import cv2
import numpy as np
import pyarrow as pa

from motionscape.core.arrays import Image
from motionscape.records.columns import Column

PIXELS = 640 * 360  # every picture is judged at this area, so a small one is as soft as it would look
BLACK, WHITE = 10, 248
# Log curves put black near 0.1 and leave colours at about a third of their strength.
FLAT_BLACK, FLAT_WHITE, FLAT_SATURATION = 0.12, 0.9, 0.2

COLUMNS = [
    Column("sharpness", pa.float32(), "Share of the edges' strength that a one-pixel blur removes at 640×360, 0 to 1."),
    Column("brightness", pa.float32(), "Mean grey level, 0 to 1."),
    Column("underexposed_share", pa.float32(), "Share of the picture that is black, 0 to 1."),
    Column("overexposed_share", pa.float32(), "Share of the picture that is white, 0 to 1."),
    Column("contrast", pa.float32(), "Range of grey levels without the darkest and brightest 0.5%, 0 to 1."),
    Column("saturation", pa.float32(), "Mean strength of colour, 0 to 1."),
    Column("flat_colour", pa.bool_(), "No black, no white and weak colour, as in ungraded log footage or thick fog."),
]


def picture_columns(images: Sequence[Image]) -> dict[str, float | bool]:
    frames = [_measure(image) for image in images]
    values = {name: float(np.median([frame[name] for frame in frames])) for name in frames[0]}
    darkest, brightest = values.pop("darkest"), values.pop("brightest")
    is_flat = darkest > FLAT_BLACK and brightest < FLAT_WHITE and values["saturation"] < FLAT_SATURATION
    return values | {"contrast": brightest - darkest, "flat_colour": is_flat}


def _measure(image: Image) -> dict[str, float]:
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    shares = np.bincount(grey.ravel(), minlength=256) / grey.size
    darkest, brightest = np.searchsorted(shares.cumsum(), [0.005, 0.995]) / 255
    _, saturation, value = cv2.split(cv2.cvtColor(image[::4, ::4], cv2.COLOR_RGB2HSV))
    return {
        "sharpness": _sharpness(grey),
        "brightness": shares @ np.arange(256) / 255,
        "underexposed_share": shares[: BLACK + 1].sum(),
        "overexposed_share": shares[WHITE:].sum(),
        # Weighted, since the hue of a dark pixel is mostly noise.
        "saturation": float(np.average(saturation, weights=value + 1e-6)) / 255,
        "darkest": darkest,
        "brightest": brightest,
    }


def _sharpness(grey: Image) -> float:
    """In the softer direction, so that motion blur counts."""
    scale = np.sqrt(PIXELS / grey.size)
    picture = cv2.resize(grey.astype(np.float32), None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    blurred = cv2.GaussianBlur(picture, (0, 0), 1)
    losses = []
    for axis in (0, 1):
        before, after = (cv2.norm(np.diff(each, axis=axis)) for each in (picture, blurred))
        losses.append((before - after) / (before + 1))
    return max(0.0, min(losses))
