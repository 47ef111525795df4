"""Weighs a guess at which rows of a clip some frames of a copy show, against guesses that are a few rows off.

An encoder that is short of bits lets slow footage lag by a frame or more, so the closest fit need not be the truth.
One guess beats another only by a margin that such a lag does not produce.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from motionscape.core.arrays import Array
from motionscape.records.fingerprints import BLOCK, HEIGHT, MARGIN, TRACE, WIDTH, Fingerprints

PLAIN_RATIO = 5.0  # of squared errors; enough by itself, even for one frame
NOISE_FLOOR = 0.5  # squared grey levels that rounding alone leaves
LEVEL_SIGMAS, FLICKER_SIGMAS = 3.0, 3.5
LAGGING_ERROR = 0.6  # squared, over that between neighbouring frames
LEAST_FLICKER_SHARE = 0.2  # of the difference in flicker between two guesses, that the copy must show
MOST_MISFIT, MOST_FRAME_MISFIT = 0.3, 0.6  # error over the picture's contrast
MOST_DISPLACEMENT = 0.0015  # of the picture's width
FEWEST_FOR_MEDIAN = 4
ALL = slice(None)


@dataclass(frozen=True)
class Wanted:
    """A clip to be found. Its rows count from its first frame."""

    fingerprints: Fingerprints
    start_frame: int
    time_s: Array  # of each row
    fps: float
    is_steady: bool
    source_frames: int

    @classmethod
    def of(cls, row: dict[str, Any]) -> Self:
        fingerprints = Fingerprints.from_text(row["fingerprints"], row["frames"])
        times = row["frame_times_s"]
        time_s = np.array(times) if times else np.arange(row["frames"]) / row["fps"]
        return cls(fingerprints, row["start_frame"], time_s, row["fps"], not times, row["source_frames"])

    def __len__(self) -> int:
        return len(self.time_s)

    def blocks(self, rows: Array) -> Array:
        return np.clip(rows, 0, len(self) - 1) // BLOCK

    def values(self, rows: Array, blocks: Array) -> Array:
        """What these blocks' probes show in these rows; NaN where that is not recorded."""
        place, in_source = rows - blocks * BLOCK + MARGIN, rows + self.start_frame
        is_known = (place >= 0) & (place < TRACE) & (rows < len(self) + MARGIN)
        is_known &= (in_source >= 0) & (in_source < self.source_frames)
        values = self.fingerprints.traces[blocks, np.clip(place, 0, TRACE - 1)].astype(np.float32)
        values[~is_known] = np.nan
        return values


class Evidence:
    """Other guesses are named by their shift from this one, in rows."""

    def __init__(self, wanted: Wanted, thumbnails: Array, frames: Array, rows: Array) -> None:
        self.wanted, self.thumbnails, self.frames, self.rows = wanted, thumbnails, frames, rows
        self.blocks = wanted.blocks(rows)
        self.probes = wanted.fingerprints.probes[self.blocks]
        seen, left, right, up, down = (
            thumbnails[frames[:, None], self.probes + step].astype(np.float32) for step in (0, -1, 1, -WIDTH, WIDTH)
        )
        self._gradient = (right - left) / 2, (down - up) / 2
        # A copy may be a little brighter, harder or softer than the source.
        changes = np.stack([np.ones_like(seen), seen - seen.mean(), left + right + up + down - 4 * seen], axis=-1)
        limits = np.array([20, 0.2, 0.5])
        self.seen = seen + changes @ np.clip(_fit(changes, self.expected(0) - seen), -limits, limits)

    def expected(self, shift: int) -> Array:
        return self.wanted.values(self.rows + shift, self.blocks)

    def frame_costs(self, shift: int) -> Array:
        return ((self.seen - self.expected(shift)) ** 2).mean(axis=1) + NOISE_FLOOR

    def sharp_frame_costs(self, shift: int) -> Array:
        """Without the error that a probe has all through its block, so they place a frame only within that block."""
        return ((self.seen - self._lasting_error - self.expected(shift)) ** 2).mean(axis=1) + NOISE_FLOOR / 2

    @cached_property
    def block_parts(self) -> list[slice]:
        edges = np.flatnonzero(np.diff(self.blocks, prepend=-1, append=-1)).tolist()
        return list(map(slice, edges, edges[1:]))

    @cached_property
    def _lasting_error(self) -> Array:
        errors = np.nan_to_num(self.seen - self.expected(0))
        for part in self.block_parts:
            errors[part] = np.median(errors[part], axis=0) * (part.stop - part.start >= FEWEST_FOR_MEDIAN)
        return errors

    def cost(self, shift: int = 0) -> float:
        return _mean(self.frame_costs(shift))

    def may_lag(self) -> bool:
        """Whether the copy is so coarse, for footage this slow, that it may show its frames late."""
        return self.cost() > LAGGING_ERROR * _mean((self.expected(1) - self.expected(0)) ** 2)

    def flicker_cost(self, shift: int) -> float:
        return _mean(self._flicker(self.seen - self.expected(shift), ALL) ** 2)

    def is_alike(self, each_frame: bool = False) -> bool:
        contrast = np.sqrt(_mean(self.expected(0).var(axis=1)))
        if each_frame:
            return not (np.sqrt(self.frame_costs(0)) > MOST_FRAME_MISFIT * contrast + 3).any()
        costs = self.frame_costs(0)
        return bool(np.isfinite(costs).any() and np.sqrt(np.nanmedian(costs)) <= MOST_MISFIT * contrast + 1.5)

    def is_framed_alike(self) -> bool:
        """False if the copy is cropped, zoomed or moved, which would make the intrinsics wrong."""
        y, x = np.divmod(self.probes, WIDTH)
        across, down = self._gradient
        moves = np.stack([across, down, across * (x - WIDTH / 2), down * (y - HEIGHT / 2)], axis=-1)
        explained = moves @ _fit(moves, self.expected(0) - self.seen)
        steepness = _mean(across**2 + down**2) / 2 + 4  # a flat picture shows no displacement
        return _mean(explained**2) <= max((MOST_DISPLACEMENT * WIDTH) ** 2 * steepness, 0.15 * self.cost())

    def beats(self, shift: int, other: int, part: slice = ALL) -> bool:
        seen, ours, theirs = self.seen[part], self.expected(shift)[part], self.expected(other)[part]
        is_known = np.isfinite(ours + theirs)
        if not is_known.any():
            return False
        seen, ours, theirs = (np.where(is_known, values, np.nan) for values in (seen, ours, theirs))
        our_cost, their_cost = (seen - ours) ** 2, (seen - theirs) ** 2
        if _mean(their_cost) > PLAIN_RATIO * (_mean(our_cost) + NOISE_FLOOR):
            return True
        # Lag comes in fits and starts, so it leaves an error larger than the share of the step that it explains.
        step = _mean((ours - theirs) ** 2)
        is_close = np.sqrt(_mean(our_cost) * step) < min(_mean(their_cost - our_cost) + 0.3 * step, step)
        if is_close and _sigmas(their_cost - our_cost, self.blocks[part]) > LEVEL_SIGMAS:
            return True
        # Changes from frame to frame, such as glints and jolts, can be lost but don't come late.
        seen, ours, theirs = (self._flicker(values, part) for values in (seen, ours, theirs))
        gain, agreement = (seen - theirs) ** 2 - (seen - ours) ** 2, seen * (ours - theirs)
        is_sure = min(_sigmas(each, self.blocks[part][1:]) for each in (gain, agreement)) > FLICKER_SIGMAS
        return is_sure and _mean(gain) > LEAST_FLICKER_SHARE * _mean((ours - theirs) ** 2)

    def _flicker(self, values: Array, part: slice) -> Array:
        return np.where(np.diff(self.blocks[part])[:, None] == 0, np.diff(values, axis=0), np.nan)


def _mean(values: Array) -> float:
    known = values[np.isfinite(values)]
    return float(known.mean()) if known.size else np.inf


def _sigmas(gains: Array, blocks: Array) -> float:
    """How surely the gains are above zero. A probe counts once in each block, since its errors last."""
    if not len(gains):
        return 0.0
    sums = np.add.reduceat(np.nan_to_num(gains), np.flatnonzero(np.diff(blocks, prepend=-1)))
    return float(sums.sum() / np.sqrt((sums.astype(float) ** 2).sum() + 1e-9))


def _fit(terms: Array, values: Array) -> Array:
    is_known = np.isfinite(values)
    return np.linalg.lstsq(terms[is_known], values[is_known])[0]
