"""The default estimator: follows each point through as many of the frames in between as its speed calls for."""

import itertools
import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from motionscape.core.arrays import Array, Image
from motionscape.stages.flow.estimator import Estimate, Frames
from motionscape.stages.flow.fields import magnitude, resized, size_of
from motionscape.stages.flow.matching import CELL, WELL_EXPLAINED, Matcher
from motionscape.stages.flow.overlay import without_overlay

PIXELS_BY_HOPS = {1: 448 * 256, 2: 320 * 180}  # one long hop can afford a larger picture than several short ones
FEWEST_PIXELS = 256 * 144
MIN_SIDE = 48
MAX_HOPS = 12
REACH = 0.026  # of one hop, as a share of the picture's mean side


class DisEstimator:
    name = "dis"
    key = cv2.__version__

    def estimate(self, frames: Frames, stops: Sequence[int]) -> Iterator[Estimate]:
        images, chain = frames.grey(range(stops[0], stops[-1] + 1)), Chain()
        window = [next(images)]
        for start, end in itertools.pairwise(stops):
            window = [window[-1], *itertools.islice(images, end - start)]
            yield chain.follow(window)


class Chain:
    """Remembers the last motion as its next guess, so one instance serves one shot, in order."""

    def __init__(self) -> None:
        self.matcher = Matcher()
        self.per_frame: Array = np.zeros((2, 2, 2), np.float32)
        self.hops = 1

    def follow(self, frames: Sequence[Image]) -> Estimate:
        """From the first of these grey frames to the last."""
        most, guess = min(len(frames) - 1, MAX_HOPS), self.per_frame
        hops = min(self.hops, most)
        while True:
            estimate, explained = self._hop_through(frames, hops, guess)
            fastest = np.percentile(magnitude(estimate.flow), 95) / math.sqrt(math.prod(size_of(estimate.flow)))
            self.hops = max(1, math.ceil(fastest / REACH))
            wanted = max(self.hops, 3 * hops if explained < WELL_EXPLAINED else 0)
            if hops == most or wanted <= 2 * hops:
                return estimate
            hops = min(wanted, most)

    def _hop_through(self, frames: Sequence[Image], hops: int, per_frame: Array) -> tuple[Estimate, float]:
        """Also returns how much of the picture the worst hop explained."""
        size = _working_size(size_of(frames[0]), PIXELS_BY_HOPS.get(hops, FEWEST_PIXELS))
        stops = np.linspace(0, len(frames) - 1, hops + 1).round().astype(int).tolist()
        shrunk = [cv2.resize(frames[stop], size, interpolation=cv2.INTER_AREA) for stop in stops]
        small = dict(zip(stops, without_overlay(shrunk) if hops > 1 else shrunk, strict=True))
        per_frame = resized(per_frame, (size[0] // CELL, size[1] // CELL))
        flow, explained, supports = np.zeros_like(per_frame), 1.0, []
        for start, end in itertools.pairwise(stops):
            is_repeat = cv2.norm(small[start], small[end], cv2.NORM_L1) < 0.1 * small[start].size
            match = self.matcher.match(small[start], small[end], per_frame * (0 if is_repeat else end - start))
            flow, explained = match.after(flow), min(explained, match.explained)
            supports.append(match.support)
            if not is_repeat:
                per_frame = match.flow / (end - start)
        self.per_frame = per_frame
        return Estimate(flow, float(np.mean(supports))), explained


def _working_size(size: tuple[int, int], pixels: int) -> tuple[int, int]:
    shrink = math.sqrt(pixels / math.prod(size))
    width, height = (max(MIN_SIDE, 8 * round(length * shrink / 8)) for length in size)
    return width, height
