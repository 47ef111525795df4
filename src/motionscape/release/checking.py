"""Checks a guess frame by frame, and corrects it where the copy plainly drops or repeats a frame."""

from dataclasses import dataclass

import numpy as np

from motionscape.arrays import Array
from motionscape.errors import InputError
from motionscape.fingerprints import BLOCK, MARGIN
from motionscape.release.evidence import PLAIN_RATIO, Evidence
from motionscape.timeline import Span, runs

OTHER_PICTURES = "the video shows something else, or is too coarse to recognise"
CROPPED = "the video is cropped or zoomed"
INCOMPLETE = "the video lacks some of the frames, or they were changed"
UNSETTLED = "the frames are too alike to be told apart in this copy"
UNEVEN = "the copy drops or repeats frames that are too alike to be told apart"

MOST_FRAMES_LOST = 2  # at a clip's ends, or in a row
NEARBY = 8  # frames around a break in the cadence that must each be certain
SHIFTS = range(-MARGIN, MARGIN + 1)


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
    evidence = _corrected(guess)
    if evidence is None or (np.diff(evidence.rows) < 0).any():
        return None
    frames, rows, length = evidence.frames, evidence.rows, len(guess.wanted)
    is_inside = (rows >= 0) & (rows < length)
    in_doubt = _near_breaks(evidence, rows != guess.rows) if is_trusted else True
    costs = _costs(evidence)
    is_certain = np.delete(costs, MARGIN, axis=0).min(axis=0) > PLAIN_RATIO * costs[MARGIN]
    parts = (slice(max(end - 2 * BLOCK, 0), end) for end in range(BLOCK, len(frames) + 2 * BLOCK, BLOCK))
    if (in_doubt & is_inside & ~is_certain).any() or any(evidence.beats(s, 0, part) for part in parts for s in (-1, 1)):
        return None
    check_picture(evidence)
    rows, firsts = np.unique(rows[is_inside], return_index=True)
    lost = np.diff(rows, prepend=-1, append=length).max() - usual_step
    if lost > MOST_FRAMES_LOST or len(rows) < min(2, length) or not evidence.is_alike(each_frame=True):
        raise InputError(INCOMPLETE)
    return Match(frames[is_inside][firsts], rows, "pictures")


def _corrected(evidence: Evidence) -> Evidence | None:
    for _ in range(3):
        costs = _costs(evidence)
        moves = np.where(costs[MARGIN] > PLAIN_RATIO * costs.min(axis=0), costs.argmin(axis=0) - MARGIN, 0)
        if not moves.any():
            return evidence
        evidence = Evidence(evidence.wanted, evidence.thumbnails, evidence.frames, evidence.rows + moves)
    return None


def _near_breaks(evidence: Evidence, was_moved: Array) -> Array:
    """After a break, a stretch of frames is trusted only on its own evidence."""
    in_doubt = np.convolve(was_moved, np.ones(2 * NEARBY + 1))[NEARBY:-NEARBY] > 0
    for run in runs(~in_doubt) if was_moved.any() else ():
        in_doubt[run.rows] = not all(evidence.beats(0, shift, run.rows) for shift in (-1, 1))
    return in_doubt


def _costs(evidence: Evidence) -> Array:
    return np.nan_to_num([evidence.frame_costs(shift) for shift in SHIFTS], nan=np.inf, posinf=np.inf)
