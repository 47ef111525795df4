"""Checks a guess frame by frame, and corrects it where the copy plainly drops or repeats a frame."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from motionscape.core.arrays import Array
from motionscape.core.errors import InputError
from motionscape.outputs.release.evidence import PLAIN_RATIO, Evidence
from motionscape.records.fingerprints import BLOCK, MARGIN
from motionscape.timeline import Span, runs

OTHER_PICTURES = "the video shows something else, or is too coarse to recognise"
CROPPED = "the video is cropped or zoomed"
INCOMPLETE = "the video lacks some of the frames, or they were changed"
UNSETTLED = "the frames are too alike to be told apart in this copy"
UNEVEN = "the copy drops or repeats frames that are too alike to be told apart"

MOST_FRAMES_LOST = 2  # at a clip's ends, or in a row
NEARBY = 8  # frames around a break in the cadence that must each be certain
SUSPECT_RATIO, MOVING_RATIO, CERTAIN_RATIO = 1.3, 1.8, 2.3  # between a frame's sharp costs for two rows


@dataclass(frozen=True)
class Match:
    frames: Array  # of the copy
    rows: Array  # of the clip, that those frames show
    settled_by: str  # checksum, pictures or time
    cadence: tuple[int, int] | None = None  # (step, shift) where source frame = step * frame + shift throughout

    @property
    def span(self) -> Span:
        return Span(int(self.frames[0]), int(self.frames[-1]) + 1)


def check_picture(evidence: Evidence) -> None:
    if not evidence.is_alike():
        raise InputError(OTHER_PICTURES)
    if not evidence.is_framed_alike():
        raise InputError(CROPPED)


def check_frames(guess: Evidence, usual_step: int, is_trusted: bool) -> Match | None:
    """None if a doubt remains. Unless the guess as a whole `is_trusted`, each frame must show which row it is."""
    # A converter that halves a rate by rounded timestamps keeps now an even frame and now an odd one.
    may_waver = usual_step > 1 or not is_trusted
    evidence = _corrected(guess, may_waver)
    if evidence is None or (np.diff(evidence.rows) < 0).any():
        return None
    frames, rows, length = evidence.frames, evidence.rows, len(guess.wanted)
    is_inside, was_moved = (rows >= 0) & (rows < length), rows != guess.rows
    if may_waver:
        suspects = np.count_nonzero(_better_shifts(evidence.sharp_frame_costs, SUSPECT_RATIO))
        in_doubt = is_inside & (not is_trusted or was_moved.any() or suspects > 1 + len(rows) // 50)
    else:
        in_doubt = is_inside & _near_breaks(evidence, was_moved)
    if in_doubt.any() and (in_doubt & ~_is_certain(evidence)).any():
        return None
    parts = (slice(max(end - 2 * BLOCK, 0), end) for end in range(BLOCK, len(frames) + 2 * BLOCK, BLOCK))
    if any(evidence.beats(shift, 0, part) for part in parts for shift in (-1, 1)):
        return None
    check_picture(evidence)
    rows, firsts = np.unique(rows[is_inside], return_index=True)
    lost = np.diff(rows, prepend=-1, append=length).max() - usual_step
    if lost > MOST_FRAMES_LOST or len(rows) < min(2, length) or not evidence.is_alike(each_frame=True):
        raise InputError(INCOMPLETE)
    return Match(frames[is_inside][firsts], rows, "pictures")


def _corrected(evidence: Evidence, may_waver: bool) -> Evidence | None:
    for _ in range(4):
        moves = _better_shifts(evidence.frame_costs, PLAIN_RATIO)
        if may_waver and not moves.any():
            moves = _better_shifts(evidence.sharp_frame_costs, MOVING_RATIO)
        if not moves.any():
            return evidence
        evidence = Evidence(evidence.wanted, evidence.thumbnails, evidence.frames, evidence.rows + moves)
    return None


def _is_certain(evidence: Evidence) -> Array:
    is_certain, is_sharp = (
        _is_best(evidence.frame_costs, PLAIN_RATIO),
        _is_best(evidence.sharp_frame_costs, CERTAIN_RATIO),
    )
    for part in evidence.block_parts:
        if not is_certain[part].all() and _is_placed(evidence, part):
            is_certain[part] |= is_sharp[part]
    return is_certain


def _near_breaks(evidence: Evidence, was_moved: Array) -> Array:
    """After a break, a stretch of frames is trusted only on its own evidence."""
    in_doubt = np.convolve(was_moved, np.ones(2 * NEARBY + 1))[NEARBY:-NEARBY] > 0
    for run in runs(~in_doubt) if was_moved.any() else ():
        in_doubt[run.rows] = not _is_placed(evidence, run.rows)
    return in_doubt


def _is_placed(evidence: Evidence, part: slice) -> bool:
    return all(evidence.beats(0, shift, part) for shift in (-1, 1))


def _better_shifts(frame_costs: Callable[[int], Array], ratio: float) -> Array:
    costs = _by_shift(frame_costs)
    return np.where(costs[MARGIN] > ratio * costs.min(axis=0), costs.argmin(axis=0) - MARGIN, 0)


def _is_best(frame_costs: Callable[[int], Array], ratio: float) -> Array:
    costs = _by_shift(frame_costs)
    return np.delete(costs, MARGIN, axis=0).min(axis=0) > ratio * costs[MARGIN]


def _by_shift(frame_costs: Callable[[int], Array]) -> Array:
    return np.nan_to_num([frame_costs(shift) for shift in range(-MARGIN, MARGIN + 1)], nan=np.inf, posinf=np.inf)
