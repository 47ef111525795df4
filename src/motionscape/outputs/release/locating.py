"""Finds the frames of a video's clips in a copy that may have another encoding, size, rate or beginning."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from motionscape.core.arrays import Array
from motionscape.core.errors import InputError
from motionscape.outputs.release.checking import (
    INCOMPLETE,
    OTHER_PICTURES,
    UNEVEN,
    UNSETTLED,
    Match,
    check_frames,
    check_picture,
)
from motionscape.outputs.release.evidence import Evidence, Wanted
from motionscape.records.fingerprints import BLOCK, MARGIN
from motionscape.timeline import Timeline, nearest

SEARCHED_ROWS, SEARCHED_PLACES = 8, 3
REACH = 6  # rows to either side within which a guess must beat the others
RATE_TOLERANCE = 0.003  # 29.97 and 30 count as one rate; the frame that slips is found like any dropped one
# FFmpeg's `-r` halves a rate as 0, 1, 2, 3, 5, 7…, and the first three are not on that cadence.
UNSTEADY_FIRST_FRAMES = 3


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
        steps_s = np.diff(timeline.edges_s)
        # The median would be coarse where timestamps are rounded, and the mean wrong after an intro at another rate.
        is_usual = np.abs(steps_s / np.quantile(steps_s, 0.5, method="lower") - 1) < 0.15
        self.ratio = wanted.fps * float(steps_s[is_usual].mean())  # rows to a frame
        self.usual_step = math.ceil(self.ratio * (1 - RATE_TOLERANCE))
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
        check_picture(evidence)
        if (certain := check_frames(evidence, self.usual_step, is_trusted=False)) is None:
            raise InputError(UNSETTLED)
        return certain

    def _at_other_rate(self) -> Match:
        """No cadence can be relied on, so each frame has to show which row it is."""
        if (every := round(1 / self.ratio)) > 1 and abs(every * self.ratio - 1) < RATE_TOLERANCE:
            return self._at_multiple_of_rate(every)
        tick_s, time_s = min(self.ratio, 1) / self.wanted.fps / 2, self.timeline.time_s
        starts_s = [time_s[max(frame, 0)] + tick_s * n for frame in self._likely_starts() for n in self._around(0)]
        evidence = self._evidence(*min(map(self._pairs_in_time, starts_s), key=lambda pairs: self._rough_cost(*pairs)))
        if (match := check_frames(evidence, self.usual_step, is_trusted=False)) is None:
            check_picture(evidence)
            raise InputError(UNEVEN)
        return match

    def _at_multiple_of_rate(self, every: int) -> Match:
        tries = []
        for first in range(min(every, len(self.timeline))):
            time_s = self.timeline.time_s[first::every]
            timeline = Timeline(np.append(time_s, time_s[-1] + 1 / self.wanted.fps))
            search = _Search(self.wanted, self.thumbnails[first::every], timeline, step=1)
            found = search.by_pictures()
            tries.append((search.cost, first, found))
        _, first, found = min(tries)
        if isinstance(found, str):
            raise InputError(UNEVEN if found == UNSETTLED else found)
        return Match(first + every * found.frames, found.rows, found.settled_by)

    def _checked(self, shift: int, settled_by: str) -> Match:
        evidence = self._evidence(*self._pairs(shift))
        steps_s = np.diff(self.timeline.time_s[evidence.frames])
        has_gaps = self.wanted.is_steady and (steps_s * self.wanted.fps > 1.5 * self.ratio).any()
        if (match := check_frames(evidence, self.usual_step, is_trusted=not has_gaps)) is None:
            check_picture(evidence)
            raise InputError(UNEVEN if evidence.is_alike(each_frame=True) else INCOMPLETE)
        is_even = np.array_equal(match.rows, evidence.rows)
        return replace(match, settled_by=settled_by, cadence=(self.step or 1, shift) if is_even else None)

    def _likely_starts(self) -> list[int]:
        """Frames of the copy, perhaps before its first, at which a few of the clip's rows fit best."""
        wanted, count, group = self.wanted, len(self.timeline), self.usual_step
        in_time = np.round(wanted.time_s * wanted.fps / self.ratio).astype(int)
        frames_in = (np.arange(len(wanted)) // self.step if self.step else in_time).tolist()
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
        reach = REACH + 2 * self.usual_step
        return range(guess - reach, guess + reach + 1)

    def _pairs(self, shift: int) -> tuple[Array, Array]:
        step, offset = self.step or 1, shift - self.wanted.start_frame
        first, last = -(offset // step), (len(self.wanted) - 1 - offset) // step
        least = UNSTEADY_FIRST_FRAMES if (step, shift) == (2, -UNSTEADY_FIRST_FRAMES) else 0
        frames = np.arange(max(first, least), min(last + 1, len(self.timeline)))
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
