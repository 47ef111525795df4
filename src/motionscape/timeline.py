"""Spans of frames and their arithmetic. A frame is named by its decode index; `end_frame` is exclusive."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from motionscape.core.arrays import Array

# Containers round timestamps, to a millisecond at worst.
TIME_SLACK_S = 1.5e-3


@dataclass(frozen=True, order=True)
class Span:
    start_frame: int
    end_frame: int

    def __len__(self) -> int:
        return self.end_frame - self.start_frame

    @property
    def frames(self) -> range:
        return range(self.start_frame, self.end_frame)

    @property
    def rows(self) -> slice:
        return slice(self.start_frame, self.end_frame)

    def shifted(self, frames: int) -> "Span":
        return Span(self.start_frame + frames, self.end_frame + frames)

    def overlap(self, other: "Span") -> "Span":
        """The shared frames; empty, and so false, if there are none."""
        start = max(self.start_frame, other.start_frame)
        return Span(start, max(start, min(self.end_frame, other.end_frame)))

    def without(self, holes: Iterable["Span"]) -> list["Span"]:
        kept = np.ones(len(self), bool)
        for hole in holes:
            kept[self.overlap(hole).shifted(-self.start_frame).rows] = False
        return [run.shifted(self.start_frame) for run in runs(kept)]


@dataclass(frozen=True, order=True)
class Rejection:
    span: Span
    stage: str
    reason: str  # the same words for the same cause, since drops are counted by reason


@dataclass(frozen=True)
class Timeline:
    """When each frame of a video is shown."""

    edges_s: Array  # N+1: each frame's time from the first frame, then the time at which the last one ends

    def __len__(self) -> int:
        return len(self.edges_s) - 1

    @property
    def time_s(self) -> Array:
        return self.edges_s[:-1]

    @property
    def whole(self) -> Span:
        return Span(0, len(self))

    def seconds(self, span: Span) -> float:
        return float(self.edges_s[span.end_frame] - self.edges_s[span.start_frame])

    def lasts(self, span: Span, seconds: float) -> bool:
        return self.seconds(span) >= seconds - TIME_SLACK_S

    def steady_rate(self, span: Span) -> Fraction:
        """The frame rate of the span's clip: the video's own, or the span's mean where the rate varies."""
        mean = len(self) / self.seconds(self.whole)
        standard = [Fraction(max(round(mean), 1)), Fraction(max(round(mean * 1.001), 1) * 1000, 1001)]
        rate = min(standard, key=lambda rate: abs(rate - mean))
        if self.is_steady(span, rate):
            return rate
        return Fraction(len(span) / self.seconds(span)).limit_denominator(1000) or Fraction(1, 1000)

    def is_steady(self, span: Span, rate: Fraction) -> bool:
        times = self.time_s[span.rows] - self.edges_s[span.start_frame]
        return bool(np.abs(times - np.arange(len(span)) / float(rate)).max() <= max(TIME_SLACK_S, 0.1 / rate))

    def sample(self, span: Span, fps: float) -> Array:
        """The distinct frames nearest to a steady `fps` from the span's start."""
        times = self.time_s[span.rows]
        if not len(times):
            return np.zeros(0, int)
        ticks = np.arange(times[0], times[-1] + TIME_SLACK_S, 1 / fps)
        return span.start_frame + np.unique(nearest(times, ticks))


def runs(mask: Array) -> list[Span]:
    """The longest stretches where `mask` is true."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    return [Span(start, end) for start, end in np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2).tolist()]


def nearest(rising: Array, wanted: Array) -> Array:
    """For each wanted value, the index of the closest one in `rising`; the earlier on a tie."""
    return np.searchsorted((rising[:-1] + rising[1:]) / 2 + 1e-9, wanted)
