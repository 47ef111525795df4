"""A 256-bit code for each frame, which survives encoding, scaling, grading and a logo."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from motionscape.core.arrays import Array, ArrayRecord, Image

CODES_FILE = "codes.npz"  # in a video's `spans` folder
WORDS = 8  # of 32 bits
SIDE, FREQUENCIES = 64, 16
FULL_EDGE = 4.0  # grey levels; a stronger edge counts no more, so that a logo can't outweigh the scene
FAINT_EDGE, LEAST_DETAIL = 0.75, 0.15


def frame_code(grey: Image) -> Array | None:
    """The signs of the picture's lowest frequencies. None if too little of it shows anything, as in a whiteout."""
    small = cv2.resize(grey, (4 * SIDE, 4 * SIDE), interpolation=cv2.INTER_LINEAR).astype(np.float32)
    small = cv2.resize(small, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    edges = cv2.GaussianBlur(small, (0, 0), 1) - cv2.GaussianBlur(small, (0, 0), 3)
    if np.count_nonzero(np.abs(edges) > FAINT_EDGE) < LEAST_DETAIL * edges.size:
        return None
    # The first row and column are left out: they hold the horizon, which all level views share.
    spectrum = cv2.dct(np.tanh(edges / FULL_EDGE))[1 : FREQUENCIES + 1, 1 : FREQUENCIES + 1]
    return np.packbits(spectrum > 0).view("<u4")


@dataclass(frozen=True)
class VideoCodes(ArrayRecord):
    """The codes of a video's clips, in the order of its ledger."""

    codes: Array  # N,WORDS
    counts: Array  # of each clip

    @classmethod
    def of(cls, clips: Sequence[Array]) -> Self:
        return cls(np.concatenate([np.zeros((0, WORDS), "<u4"), *clips]), np.array([len(clip) for clip in clips], int))

    def by_clip(self) -> list[Array]:
        return np.split(self.codes, self.counts.cumsum())[:-1]
