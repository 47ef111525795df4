"""Finds the frames of a video's clips in a copy that may have another encoding, size, rate or beginning."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from motionscape.arrays import Array
from motionscape.errors import InputError
from motionscape.fingerprints import BLOCK, MARGIN
from motionscape.release.evidence import PLAIN_RATIO, Evidence, Wanted
from motionscape.timeline import Timeline, nearest, runs

OTHER_PICTURES = "the video shows something else, or is too coarse to recognise"
CROPPED = "the video is cropped or zoomed"
INCOMPLETE = "the video lacks some of the frames, or they were changed"
UNSETTLED = "the frames are too alike to be told apart in this copy"
UNEVEN = "the copy drops or repeats frames that are too alike to be told apart"

SEARCHED_ROWS, SEARCHED_PLACES = 8, 3
REACH = 6  # rows to either side within which a guess must beat the others
RATE_TOLERANCE = 0.003  # 29.97 and 30 count as one rate; the frame that slips is found like any dropped one
MOST_FRAMES_LOST = 2  # at a clip's ends, or in a row
NEARBY = 8  # frames around a break in the cadence that must each be certain


@dataclass(frozen=True)
class Match:
    frames: Array  # of the copy
    rows: Array  # of the clip, that those frames show
    settled_by: str  # checksum, pictures or time
    cadence: tuple[int, int] | None = None  # (step, shift) where source frame = step * frame + shift throughout


def locate(clips: Sequence[Wanted], thumbnails: Array, timeline: Timeline) -> list[Match | str]:
    """For each clip of one source, in the source's order: its frames, or why they can't be given."""
    searches = [_Search(wanted, thumbnails, timeline) for wanted in clips]
    by_pictures = [search.by_pictures() for search in searches]
    known = [found.cadence if isinstance(found, Match) else None for found in by_pictures]
    results = []
    for at, (search, found) in enumerate(zip(searches, by_pictures, strict=True)):
        if found == UNSETTLED:
            before = next(filter(None, reversed(known[:at])), search.cadence_from_start)
            found = search.by_time(before, next(filter(None, known[at:]), search.cadence_from_end))
        results.append(found)
    return results


class _Search:
    """A guess is a `shift`: source frame = `step` * copy frame + shift. With no whole step, it is only near that."""

    def __init__(self, wanted: Wanted, thumbnails: Array, timeline: Timeline, step: int | None = None) -> None:
        self.wanted, self.thumbnails, self.timeline = wanted, thumbnails, timeline
        self.ratio = wanted.fps * float(np.median(np.diff(timeline.edges_s)))
        mean_ratio = wanted.fps * timeline.seconds(timeline.whole) / len(timeline)
        if abs(mean_ratio / self.ratio - 1) < 0.05:
            self.ratio = mean_ratio  # rounded timestamps make the median coarse
        whole = max(round(self.ratio), 1)
        is_whole = wanted.is_steady and abs(self.ratio / whole - 1) < RATE_TOLERANCE
        self.step = step or (whole if is_whole else 1 if len(timeline) == wanted.source_frames else None)
        # Converters differ in which frames they keep, so a video's ends say nothing exact about another rate.
        self.cadence_from_start = (1, 0) if self.step == 1 else None
        self.cadence_from_end = (1, wanted.source_frames - len(timeline)) if self.step == 1 else None
        self.shift, self.cost, self.may_lag, self.plausible = 0, math.inf, False, set[int]()

    def by_pictures(self) -> Match | str:
        try:
            return self._at_whole_step(self.step) if self.step else self._at_other_rate()
        except InputError as fault:
            return str(fault)

    def by_time(self, before: tuple[int, int] | None, after: tuple[int, int] | None) -> Match | str:
        """Where the pictures leave a choice, what lies before and after the clip may settle it."""
        shifts = [cadence[1] for cadence in (before, after) if cadence and cadence[0] == self.step]
        is_narrow = max(self.plausible, default=0) - min(self.plausible, default=0) <= 2 * MARGIN
        try:
            if len(shifts) == 2 and shifts[0] == shifts[1]:
                evidence = self._evidence(*self._pairs(shifts[0]))
                is_refuted = any(evidence.beats(other, 0) for other in range(-REACH, REACH + 1) if other)
                allowance = 2 if self.may_lag and shifts[0] > self.shift else 1.02
                if not is_refuted and evidence.cost() <= allowance * self.cost:
                    return self._checked(shifts[0], "time")
            elif is_narrow and self.plausible & set(shifts) == {self.shift}:
                return self._checked(self.shift, "time")
        except InputError as fault:
            return str(fault)
        return UNSETTLED

    def _at_whole_step(self, step: int) -> Match:
        guesses = {self.wanted.start_frame - step * frame for frame in self._likely_starts()}
        costs = {shift: self._rough_cost(*self._pairs(shift)) for guess in guesses for shift in self._around(guess)}
        for cadence in filter(None, (self.cadence_from_start, self.cadence_from_end)):
            costs[cadence[1]] = 0.9 * self._rough_cost(*self._pairs(cadence[1]))  # wins where the footage loops
        guess = min(costs, key=costs.__getitem__)
        evidence = self._evidence(*self._pairs(guess))
        guess += min(range(-MARGIN, MARGIN + 1), key=evidence.cost)
        evidence, shifts = self._evidence(*self._pairs(guess)), range(-REACH, REACH + 1)
        best = {0, min(shifts, key=evidence.flicker_cost)}
        plausible = {shift for shift in shifts if not any(evidence.beats(one, shift) for one in best - {shift})}
        self.shift, self.plausible = guess, {guess + shift for shift in plausible}
        self.cost, self.may_lag = evidence.cost(), evidence.may_lag()
        if len(plausible) == 1 and plausible <= best:
            return self._checked(guess + plausible.pop(), "pictures")
        _check_picture(evidence)
        if (certain := self._frame_by_frame(*self._pairs(guess), everywhere=True)) is None:
            raise InputError(UNSETTLED)
        return certain

    def _at_other_rate(self) -> Match:
        """No cadence can be relied on, so each frame has to show which row it is."""
        if (every := round(1 / self.ratio)) > 1 and abs(every * self.ratio - 1) < RATE_TOLERANCE:
            return self._at_multiple_of_rate(every)
        tick_s, time_s = min(self.ratio, 1) / self.wanted.fps / 2, self.timeline.time_s
        starts_s = [time_s[frame] + tick_s * n for frame in self._likely_starts() for n in self._around(0)]
        frames, rows = min(map(self._pairs_in_time, starts_s), key=lambda pairs: self._rough_cost(*pairs))
        if (match := self._frame_by_frame(frames, rows, everywhere=True)) is None:
            _check_picture(self._evidence(frames, rows))
            raise InputError(UNEVEN)
        return match

    def _at_multiple_of_rate(self, every: int) -> Match:
        tries = []
        for first in range(min(every, len(self.timeline))):
            edges_s = np.append(
                self.timeline.time_s[first::every], self.timeline.edges_s[-1] + self.timeline.edges_s[first]
            )
            search = _Search(self.wanted, self.thumbnails[first::every], Timeline(edges_s - edges_s[0]), step=1)
            found = search.by_pictures()
            tries.append((search.cost, first, found))
        _, first, found = min(tries)
        if isinstance(found, str):
            raise InputError(UNEVEN if found == UNSETTLED else found)
        return Match(first + every * found.frames, found.rows, found.settled_by)

    def _checked(self, shift: int, settled_by: str) -> Match:
        frames, rows = self._pairs(shift)
        if (match := self._frame_by_frame(frames, rows, everywhere=False)) is None:
            evidence = self._evidence(frames, rows)
            _check_picture(evidence)
            raise InputError(UNEVEN if evidence.is_alike(each_frame=True) else INCOMPLETE)
        is_even = np.array_equal(match.frames, frames) and np.array_equal(match.rows, rows)
        return replace(match, settled_by=settled_by, cadence=(self.step or 1, shift) if is_even else None)

    def _frame_by_frame(self, frames: Array, guessed: Array, everywhere: bool) -> Match | None:
        """Corrects frames that plainly show another row. None if that leaves a doubt, near them or `everywhere`."""
        shifts, rows = np.arange(-MARGIN, MARGIN + 1), guessed
        for _ in range(3):
            evidence = self._evidence(frames, rows)
            costs = np.nan_to_num([evidence.frame_costs(shift) for shift in shifts], nan=np.inf, posinf=np.inf)
            moves = np.where(costs[MARGIN] > PLAIN_RATIO * costs.min(axis=0), shifts[costs.argmin(axis=0)], 0)
            if not moves.any():
                break
            rows = rows + moves
        is_certain = np.delete(costs, MARGIN, axis=0).min(axis=0) > PLAIN_RATIO * costs[MARGIN]
        in_doubt = cv2.dilate((rows != guessed).astype(np.uint8), np.ones((2 * NEARBY + 1, 1))).ravel() | everywhere
        for run in runs(in_doubt == 0) if in_doubt.any() else ():
            in_doubt[run.rows] = not all(evidence.beats(0, shift, run.rows) for shift in (-1, 1))
        is_inside = (rows >= 0) & (rows < len(self.wanted))
        parts = (slice(max(end - 2 * BLOCK, 0), end) for end in range(BLOCK, len(frames) + 2 * BLOCK, BLOCK))
        if (
            moves.any()
            or (in_doubt.astype(bool) & is_inside & ~is_certain).any()
            or (np.diff(rows) < 0).any()
            or any(evidence.beats(shift, 0, part) for part in parts for shift in (-1, 1))
        ):
            return None
        _check_picture(evidence)
        rows, firsts = np.unique(rows[is_inside], return_index=True)
        lost = np.diff(rows, prepend=-1, append=len(self.wanted)) - math.ceil(self.ratio - RATE_TOLERANCE)
        if (
            not evidence.is_alike(each_frame=True)
            or lost.max() > MOST_FRAMES_LOST
            or len(rows) < min(2, len(self.wanted))
        ):
            raise InputError(INCOMPLETE)
        return Match(frames[is_inside][firsts], rows, "pictures")

    def _likely_starts(self) -> list[int]:
        """Frames of the copy, perhaps before its first, at which a few of the clip's rows fit best."""
        wanted, count, group = self.wanted, len(self.timeline), math.ceil(self.ratio)
        frames_in = np.arange(len(wanted)) // self.step if self.step else wanted.time_s * wanted.fps / self.ratio
        frames_in = np.round(frames_in).astype(int)
        total = np.zeros(count + frames_in[-1])  # by the frame of the clip's last row
        for row in np.unique(np.linspace(0, max(len(wanted) - group, 0), SEARCHED_ROWS).astype(int)):
            rows = np.arange(row, min(row + group, len(wanted)))  # a slower copy holds one of these
            blocks = np.full_like(rows, row // BLOCK)
            seen = self.thumbnails[:, wanted.fingerprints.probes[row // BLOCK]]
            errors = np.fmin.reduce([(seen - values).std(axis=1) for values in wanted.values(rows, blocks)])
            errors = cv2.erode(np.log(errors + 1), np.ones((3, 1))).ravel()
            total += np.pad(errors, (frames_in[-1] - frames_in[row], frames_in[row]), constant_values=errors.max())
        starts = []
        for _ in range(SEARCHED_PLACES):
            starts.append(int(total.argmin() - frames_in[-1]))
            total[max(total.argmin() - REACH, 0) : total.argmin() + REACH + 1] = np.inf
        return starts

    def _around(self, guess: int) -> range:
        reach = REACH + 2 * math.ceil(self.ratio)
        return range(guess - reach, guess + reach + 1)

    def _pairs(self, shift: int) -> tuple[Array, Array]:
        step, offset = self.step or 1, shift - self.wanted.start_frame
        first, last = -(offset // step), (len(self.wanted) - 1 - offset) // step
        frames = np.arange(max(first, 0), min(last + 1, len(self.timeline)))
        return frames, step * frames + offset

    def _pairs_in_time(self, start_s: float) -> tuple[Array, Array]:
        half_s, time_s = 0.5 / self.wanted.fps, self.timeline.time_s
        frames = np.arange(*np.searchsorted(time_s, [start_s - half_s, start_s + self.wanted.time_s[-1] + half_s]))
        return frames, nearest(self.wanted.time_s, time_s[frames] - start_s)

    def _rough_cost(self, frames: Array, rows: Array) -> float:
        if not len(frames) or 4 * (rows[-1] - rows[0] + self.ratio) < len(self.wanted):
            return math.inf
        blocks = self.wanted.blocks(rows)
        seen = self.thumbnails[frames[:, None], self.wanted.fingerprints.probes[blocks]]
        return float((seen - self.wanted.values(rows, blocks)).std(axis=1).mean())

    def _evidence(self, frames: Array, rows: Array) -> Evidence:
        if not len(frames):
            raise InputError(OTHER_PICTURES)
        return Evidence(self.wanted, self.thumbnails, frames, rows)


def _check_picture(evidence: Evidence) -> None:
    if not evidence.is_alike():
        raise InputError(OTHER_PICTURES)
    if not evidence.is_framed_alike():
        raise InputError(CROPPED)
