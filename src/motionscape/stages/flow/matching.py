"""Flow between two grey pictures: OpenCV's DIS corrects a guess, and is believed only where the pictures agree."""

from dataclasses import dataclass

import cv2
import numpy as np

from motionscape.core.arrays import Array, Image
from motionscape.stages.flow.fields import filled, grid, magnitude, pulled_back, resized, size_of, stays_inside
from motionscape.stages.flow.trend import PLANE, TURN, Trend

CELL = 4  # a field has one vector for each square of this many pixels
WELL_EXPLAINED = 0.75
MAX_PASSES = 3
FULL_TEXTURE = 0.5  # mean squared gradient in the weaker direction, in grey levels a pixel
MIN_MATCHES = 12


@dataclass(frozen=True)
class Match:
    flow: Array  # on the cells
    trend: Trend
    explained: float  # the share of the texture in view that looks the same where the flow takes it
    support: float  # the same, as a share of the whole picture

    def after(self, earlier: Array) -> Array:
        """An earlier flow and then this one. Points that have left the picture carry on along the trend."""
        size = np.array(size_of(earlier), np.float32)
        places = np.clip(earlier + grid(size_of(earlier)), -size / 2, 1.5 * size)
        return earlier + self.trend.at(places) + pulled_back(self.flow - self.trend.field, earlier)


class Matcher:
    def __init__(self) -> None:
        self.dis = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self.dis.setFinestScale(1)
        self.orb = cv2.ORB_create(700, nlevels=4, edgeThreshold=15, patchSize=21, fastThreshold=7)

    def match(self, first: Image, second: Image, guess: Array) -> Match:
        match = self._settle(first, second, guess)
        if match.explained < WELL_EXPLAINED and (fresh := self._guess_from_features(first, second)) is not None:
            match = max(match, self._settle(first, second, fresh), key=lambda each: each.support)
        return match

    def _settle(self, first: Image, second: Image, guess: Array) -> Match:
        """A patch can't follow a roll or a zoom, so after a large correction it looks again from there."""
        for _ in range(MAX_PASSES):
            match = self._correct(first, second, guess)
            if magnitude(match.flow - guess).mean() < 1 / CELL + 0.1 * magnitude(match.flow).mean():
                break
            guess = match.flow
        return match

    def _correct(self, first: Image, second: Image, guess: Array) -> Match:
        cells = size_of(guess)
        guess = resized(cv2.GaussianBlur(guess, (0, 0), 1.2, borderType=cv2.BORDER_REPLICATE), size_of(first))
        rest = self.dis.calc(first, np.where(stays_inside(guess), pulled_back(second, guess), first), None)
        flow = rest + pulled_back(guess, rest)
        texture, likeness = _evidence(first, pulled_back(second, flow), cells)
        flow = resized(flow, cells)
        in_view = texture * stays_inside(flow)
        trust = in_view * likeness

        # A blank part is most often sky, which only turns. What leaves the picture is the nearest ground.
        turn = Trend.fit(flow, trust * (cv2.blur(1 - texture, (7, 7)) + 0.01), TURN)
        speed = magnitude(flow)
        plane = Trend.fit(flow, trust * (speed / (speed.mean() + 1e-6)) ** 2, PLANE)
        near = plane.field + filled(flow - plane.field, trust)
        flow = turn.field + np.minimum(3 * cv2.blur(texture, (7, 7)), 1)[..., None] * (near - turn.field)
        return Match(flow, plane, float((trust.sum() + 1) / (in_view.sum() + 1)), float(trust.mean()))

    def _guess_from_features(self, first: Image, second: Image) -> Array | None:
        (before, described), (after, candidates) = (self.orb.detectAndCompute(each, None) for each in (first, second))
        if min(len(before), len(after)) < MIN_MATCHES:
            return None
        pairs = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(described, candidates, k=2)
        clear = [best for best, runner_up in pairs if best.distance < 0.8 * runner_up.distance]
        if len(clear) < MIN_MATCHES:
            return None
        ends = np.array([(before[each.queryIdx].pt, after[each.trainIdx].pt) for each in clear], np.float32) / CELL
        motion, fits = cv2.estimateAffine2D(ends[:, 0].copy(), ends[:, 1].copy(), ransacReprojThreshold=3)
        if motion is None or fits.sum() < MIN_MATCHES:
            return None
        cells = grid((first.shape[1] // CELL, first.shape[0] // CELL))
        return cv2.transform(cells, motion) - cells


def _evidence(first: Image, warped: Image, cells: tuple[int, int]) -> tuple[Array, Array]:
    """For each cell, from 0 to 1: has it texture in both directions, and do the two pictures' gradients agree?"""

    def mean(values: Array) -> Array:
        return cv2.blur(cv2.resize(values, cells, interpolation=cv2.INTER_AREA), (3, 3))

    ax, bx = (cv2.Sobel(each, cv2.CV_32F, 1, 0, scale=1 / 8) for each in (first, warped))
    ay, by = (cv2.Sobel(each, cv2.CV_32F, 0, 1, scale=1 / 8) for each in (first, warped))
    xx, xy, yy = mean(ax * ax), mean(ax * ay), mean(ay * ay)
    weakest = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)
    weakest /= np.clip(mean(first) / np.float32(200), 0.3, 1) ** 2  # faint texture counts in shade, not in a bright sky
    correlation = mean(ax * bx + ay * by) / np.sqrt((xx + yy) * mean(bx * bx + by * by) + 1e-3)
    return np.clip(weakest / FULL_TEXTURE - 0.1, 0, 1), np.clip(3 * (correlation - 0.5), 0, 1)
