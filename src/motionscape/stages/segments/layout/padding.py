"""Bars that are not black: a blurred copy of the picture, or a plain colour, which fills a frame of another shape."""

import cv2
import numpy as np
from scipy.ndimage import maximum_filter1d

from motionscape.stages.segments.layout.seams import EDGE_PX, Seams
from motionscape.stages.segments.layout.texture import NOISE_LEVELS

BAR_SHARES = 0.04, 0.4  # of the frame's side
MIN_SHARPNESS_RATIO = 2.0  # of the picture to either bar
MIN_BAR_COVERAGE = 0.35  # lower than other seams need, since a bar is much like the picture beside it


def likeliest_bars(seams: Seams) -> tuple[int, float]:
    """Of equal bars at the left and right: their width in pixels, and the coverage of the weaker one's edge."""
    width = seams.frames.shape[2]
    # Measured along the columns, so that the bars' own edges don't count.
    fine = (cv2.convertScaleAbs(cv2.Sobel(frame, cv2.CV_16S, 0, 2, ksize=1)) for frame in seams.frames[::2])
    sharpness = np.mean([cv2.reduce(each, 0, cv2.REDUCE_AVG, dtype=cv2.CV_32F)[0] for each in fine], axis=0)
    totals, coverage = np.cumsum([0, *sharpness + NOISE_LEVELS]), seams.coverage
    bars = np.arange(*np.ceil(np.multiply(BAR_SHARES, width)).astype(int))
    inner = (totals[width - bars] - totals[bars]) / (width - 2 * bars)
    outer = np.maximum(totals[bars], totals[width] - totals[width - bars]) / bars
    edges = (coverage[bars], maximum_filter1d(coverage, 3)[width - bars])
    evidence = np.minimum(*edges) * (inner > MIN_SHARPNESS_RATIO * outer)
    return int(bars[evidence.argmax()]) + EDGE_PX, float(evidence.max())
