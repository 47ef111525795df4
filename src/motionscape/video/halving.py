"""Halving a frame by averaging each square of four pixels, at half the cost of FFmpeg's general scaler."""

import av
import cv2
import numpy as np

from motionscape.core.arrays import Array

# The type of a sample, and how many chroma samples lie side by side in one plane.
FORMATS = {
    "yuv420p": (np.uint8, 1),
    "yuvj420p": (np.uint8, 1),
    "nv12": (np.uint8, 2),
    "yuv420p10le": (np.uint16, 1),
    "yuv422p10le": (np.uint16, 1),
    "p010le": (np.uint16, 2),
}
SPARE_RESOLUTION = 1.25  # for the last, fractional step to stay sharp


def halvings(frame: av.VideoFrame, size: tuple[int, int]) -> int:
    """How often the frame can be halved exactly, chroma too, on its way to `size`."""
    if frame.format.name not in FORMATS or frame.interlaced_frame:
        return 0
    lengths, count = np.array([frame.width, frame.height]), 0
    while not (lengths % 4).any() and (lengths / 2 >= SPARE_RESOLUTION * np.array(size)).all():
        lengths, count = lengths // 2, count + 1
    return count


def halved(frame: av.VideoFrame, times: int) -> av.VideoFrame:
    for _ in range(times):
        half = av.VideoFrame(frame.width // 2, frame.height // 2, frame.format.name)
        half.colorspace, half.color_range = frame.colorspace, frame.color_range
        half.color_primaries, half.color_trc = frame.color_primaries, frame.color_trc
        for large, small in zip(_planes(frame), _planes(half), strict=True):
            cv2.resize(large, small.shape[1::-1], small, interpolation=cv2.INTER_AREA)
        frame = half
    return frame


def _planes(frame: av.VideoFrame) -> list[Array]:
    kind, side_by_side = FORMATS[frame.format.name]
    return [
        np.frombuffer(memoryview(plane), kind).reshape(plane.height, -1, side_by_side if at else 1)[:, : plane.width]
        for at, plane in enumerate(frame.planes)
    ]
