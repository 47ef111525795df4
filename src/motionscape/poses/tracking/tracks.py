"""Feature tracks, stored as runs of consecutive observations."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from motionscape.core.arrays import Array

# Columns of a sample, which is one observation. SQRT_INFO is its square-root information matrix (xx, xy, yy): the
# identity for a perfect corner, flat along an edge, zero where the point was not found. RS_SHIFT is how far a rolling
# shutter that takes one whole frame interval to read out would have displaced the point.
XY, SQRT_INFO, RS_SHIFT = slice(0, 2), slice(2, 5), slice(5, 7)
SAMPLE_WIDTH = 7


@dataclass(frozen=True)
class Tracks:
    """Track `t` is seen in `count[t]` frames from `first[t]`, as the rows of `samples` from `start[t]`."""

    first: Array
    count: Array
    start: Array
    samples: Array  # float32; shared between selections, so it may hold rows of other tracks too
    frames: int
    size: tuple[int, int]  # (width, height) of the picture

    def __len__(self) -> int:
        return len(self.first)

    @property
    def end(self) -> Array:
        return self.first + self.count

    def take(self, which: Array | slice) -> Self:
        return replace(self, first=self.first[which], count=self.count[which], start=self.start[which])

    def batches(self, samples: int = 200_000) -> list[Array]:
        """The indices of all the tracks, a few at a time, which bounds the memory of work on each sample."""
        edges = np.searchsorted(np.cumsum(self.count), np.arange(samples, self.count.sum(), samples))
        return np.split(np.arange(len(self)), edges)

    def clipped(self, first: Array | int, end: Array | int) -> Self:
        """The same tracks, some perhaps empty, seen only in these frames."""
        first = np.clip(first, self.first, self.end)
        count = np.clip(end, first, self.end) - first
        return replace(self, first=first, count=count, start=self.start + first - self.first)

    def during(self, first: int, end: int) -> Self:
        """The tracks seen at least twice in these frames, which are then numbered from 0."""
        seen = self.clipped(first, end)
        seen = seen.take(seen.count >= 2)
        return replace(seen, first=seen.first - first, frames=end - first)

    def flat(self) -> tuple[Array, Array, Array]:
        """The track, frame and row of every sample, track after track."""
        track, step = _expand(self.count)
        return track, self.first[track] + step, self.start[track] + step

    def xy(self, frame: Array | int) -> Array:
        """Each track's pixel in a frame in which it is seen."""
        return self.samples[:, XY][np.asarray(self.start + frame - self.first, int)]

    def velocities(self) -> Array:
        """Of every sample, in pixels per frame and in the order of `flat`. No track may have a single sample."""
        track, _, row = self.flat()
        earlier = np.maximum(row - 1, self.start[track])
        later = np.minimum(row + 1, (self.start + self.count - 1)[track])
        return (self.samples[later, XY] - self.samples[earlier, XY]) / (later - earlier)[:, None]

    def across(self, earlier: int, later: int) -> Array:
        """The tracks that were found in both frames."""
        alive = np.flatnonzero((self.first <= earlier) & (self.end > later))
        row = self.start[alive] - self.first[alive]
        return alive[(self.samples[row + earlier, 2] > 0) & (self.samples[row + later, 2] > 0)]

    def at(self, frames: Array) -> Self:
        """A copy of the same tracks, some perhaps empty, in a video made of only these rising frames."""
        first, end = np.searchsorted(frames, self.first), np.searchsorted(frames, self.end)
        track, step = _expand(end - first)
        rows = (self.start - self.first)[track] + frames[first[track] + step]
        start = np.cumsum(end - first) - (end - first)
        return replace(
            self, first=first, count=end - first, start=start, samples=self.samples[rows], frames=len(frames)
        )

    def split(self, longest: int) -> tuple[Self, Array]:
        """Long tracks cut into overlapping pieces at staggered frames, in order of first frame; and whose each is."""
        stride = longest - 1
        lead = np.where(self.count > longest, self.start * 7919 % (stride - 1), 0)
        track, piece = _expand(np.maximum(-(-(self.count - 1 + lead) // stride), 0))
        first = (self.first - lead)[track] + piece * stride
        pieces = self.take(track).clipped(first, first + longest)
        order = np.argsort(pieces.first, kind="stable")
        return pieces.take(order), track[order]

    def reversed(self) -> Self:
        """As in the video played backwards, in order of first frame."""
        first, start = self.frames - self.end, len(self.samples) - self.start - self.count
        backwards = replace(self, first=first, start=start, samples=self.samples[::-1].copy())
        return backwards.take(np.argsort(first, kind="stable"))

    def links(self) -> Array:
        """For each frame, how many tracks reach it from the one before."""
        seen = self.take(self.count > 0)
        births, ends = (np.bincount(frame, minlength=self.frames + 1) for frame in (seen.first + 1, seen.end))
        return np.cumsum(births - ends)[: self.frames]


def gather_tracks(observations: list[tuple[Array, Array]], ids: int, size: tuple[int, int]) -> Tracks:
    """From each frame's track ids and their samples without `RS_SHIFT`. Empties the list, to save memory."""
    frames, (first, count) = len(observations), np.zeros((2, ids), int)
    for frame, (seen, samples) in reversed(list(enumerate(observations))):
        first[seen] = frame
        count[seen] += (count[seen] > 0) | (samples[:, 2] > 0)  # not the last, fruitless searches
    count[count < 3] = 0
    start = np.cumsum(count) - count
    tracks = Tracks(first, count, start, np.zeros((count.sum(), SAMPLE_WIDTH), np.float32), frames, size)
    for frame in reversed(range(frames)):
        seen, samples = observations.pop()
        kept = frame < first[seen] + count[seen]
        tracks.samples[(start[seen] + frame - first[seen])[kept], : RS_SHIFT.start] = samples[kept]
    tracks = tracks.take(count > 0)
    for some in map(tracks.take, tracks.batches()):
        row = some.flat()[2]
        tracks.samples[row, RS_SHIFT] = some.velocities() * (tracks.samples[row, 1:2] / size[1] - 0.5)
    return tracks


def principal_weights(sqrt_info: Array) -> tuple[Array, Array]:
    """The greater and the lesser eigenvalue of each square-root information matrix."""
    xx, xy, yy = sqrt_info.T
    mean, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    return mean + spread, mean - spread


def _expand(counts: Array) -> tuple[Array, Array]:
    """For counts (2, 3): the owners (0, 0, 1, 1, 1) and the steps (0, 1, 0, 1, 2)."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def quantile_by(group: Array, values: Array, groups: int, share: float = 0.5, weights: Array | None = None) -> Array:
    """A weighted quantile of the values in each group; NaN for a group with none."""
    order = np.lexsort((values, group))
    weights = np.ones(len(values)) if weights is None else weights
    totals = np.bincount(group, weights, groups)
    at = np.searchsorted(np.cumsum(weights[order], dtype=float), np.cumsum(totals) - (1 - share) * totals)
    return np.where(totals > 0, np.append(values[order], np.nan)[at], np.nan)
