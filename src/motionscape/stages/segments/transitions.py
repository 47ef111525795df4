"""From per-frame shot scores to hard cuts and the frames of dissolves and fades."""

from itertools import pairwise

import numpy as np

from motionscape.core.arrays import Array
from motionscape.records.scores import ShotScores
from motionscape.timeline import Span, runs

LONGEST_HARD_CUT_S = 0.11  # the many-hot head flags a frame or two beside some cuts
# A transition found at the threshold reaches as far as these lower ones, and then a margin that grows with it.
TRANSITION_TAIL, SLOW_TRANSITION_TAIL, MARGIN_S = 0.1, 0.2, 0.1
MIXED_STRAIGHTNESS = 0.88
SLOW_ECHO_S = 0.3  # sped up, a hard cut spreads this far
SHORTEST_SIDE_S = 0.3
LONGEST_FADE_S = 4.0
DISSOLVE_LENGTHS_S = np.geomspace(0.2, 3, 20)
ALIKE_DETAIL_RATIO = 1.5  # beyond it the dip is too shallow to tell from a change of scenery
DIP_MISFIT = 0.12  # as a share of the dip
# In fast flight the passing scenery makes such dips by chance, so there the network must have seen a hint too.
STEADY_CHANGE_PER_S, HINT = 80, 0.05


def find_edits(scores: ShotScores, fps: float, threshold: float) -> tuple[Array, Array]:
    """Two masks: the frames that begin a shot after a hard cut, and the frames that are blended or blank."""
    count = len(scores.cut)
    starts, blended, gradual = np.zeros(count + 1, bool), np.zeros(count, bool), np.zeros(count, bool)
    for run in runs(np.maximum(scores.cut, scores.transition) > threshold):
        if (cut := _hard_cut(scores, run, fps, threshold)) is not None:
            starts[[cut.start_frame, cut.end_frame]] = blended[cut.rows] = True
        elif len(run) > 1 and (scores.cut[run.rows].max() > threshold or len(run) > LONGEST_HARD_CUT_S * fps):
            gradual[run.rows] = True
    starts = starts[:count]
    slow = np.where(_widened(starts, SLOW_ECHO_S * fps), 0, scores.slow_transition)
    gradual |= _mean(slow, 0.4 * fps) > threshold
    tails = gradual | (scores.transition > TRANSITION_TAIL) | (slow > SLOW_TRANSITION_TAIL)
    # A weak but lasting response counts too, if there is a shot on each side for it to lie between.
    lasting = _mean(slow, 1.3 * fps) > 0.6 * threshold
    for run in runs(tails):
        if run.start_frame >= SHORTEST_SIDE_S * fps and count - run.end_frame >= SHORTEST_SIDE_S * fps:
            gradual[run.rows] |= lasting[run.rows]
    for shot in between(starts):
        mixed = _fades(scores, shot, fps) | _detail_dips(scores, shot, fps)
        for run in runs(tails[shot.rows]):
            if gradual[shot.rows][run.rows].any():
                mixed[max(run.start_frame - len(run) // 12, 0) : run.end_frame + len(run) // 12] = True
        blended[shot.rows] |= _widened(mixed, MARGIN_S * fps)
    return starts, blended


def between(starts: Array) -> list[Span]:
    """The spans that begin at the first frame and at each marked one."""
    edges = np.union1d(np.flatnonzero(starts), [0, len(starts)]).tolist()
    return [Span(start, end) for start, end in pairwise(edges)]


def _hard_cut(scores: ShotScores, run: Span, fps: float, threshold: float) -> Span | None:
    """If these flagged frames are a hard cut, the frames between its two shots: none, unless some mix both."""
    change, count = scores.change, len(scores.change)
    start = end = run.start_frame + int(scores.cut[run.rows].argmax()) + 1
    if len(run) > max(2, LONGEST_HARD_CUT_S * fps) or scores.cut[start - 1] <= threshold or start == count:
        return None
    sides = change[max(start - 7, 1) : start - 1], change[start + 2 : start + 8]
    usual = max((np.percentile(side, 70) for side in sides if len(side)), default=0)
    if len(run) > 1 and change[start] < 2 * usual:  # amid fast motion, the pixels can't say which frame it is
        return Span(run.start_frame + 1, min(run.end_frame, count))
    least = max(2 * usual, 0.1 * change[start])
    while scores.straightness[start - 1] > MIXED_STRAIGHTNESS and change[start - 1] > least:
        start -= 1
    while scores.straightness[end] > MIXED_STRAIGHTNESS and change[end + 1] > least:
        end += 1
    return Span(start, end)


def _fades(scores: ShotScores, shot: Span, fps: float) -> Array:
    """Black and white frames, and the steady ramps to and from them, which the network finds only in part."""
    brightness, contrast = scores.brightness[shot.rows], scores.contrast[shot.rows]
    faded = (contrast < 4) & ((brightness < 14) | (brightness > 245))
    for blank in runs(faded):
        distance = contrast + np.abs(brightness - np.median(brightness[blank.rows]))
        before, after = distance[blank.start_frame :: -1], distance[blank.end_frame - 1 :]
        faded[blank.start_frame - _ramp(before, fps) : blank.end_frame + _ramp(after, fps)] = True
    return faded


def _detail_dips(scores: ShotScores, shot: Span, fps: float) -> Array:
    """Dissolves between shots so alike that the network lets them pass.

    Unrelated textures add like noise, so between two steady shots the detail follows a known curve, 29% down halfway.
    """
    detail, found = scores.detail[shot.rows], np.zeros(len(shot), bool)
    hinted = np.maximum(scores.transition[shot.rows], scores.slow_transition[shot.rows]) > HINT
    for length in np.unique(np.round(DISSOLVE_LENGTHS_S * fps).astype(int)):
        offsets = np.round(np.linspace(-0.5, 1.5, 17) * length).astype(int)
        if length < 6 or len(starts := np.arange(-offsets[0], len(detail) - offsets[-1])) == 0:
            continue
        seen, mix = detail[starts[:, None] + offsets], np.clip(offsets / length, 0, 1)
        before, after = (seen[:, mix == side].mean(axis=1, keepdims=True) for side in (0, 1))
        expected = np.hypot((1 - mix) * before, mix * after)
        depth = ((1 - mix) * before + mix * after - expected).max(axis=1)
        is_alike = (np.maximum(before, after) < ALIKE_DETAIL_RATIO * np.minimum(before, after))[:, 0]
        fits = np.sqrt(((seen - expected) ** 2).mean(axis=1)) < DIP_MISFIT * depth
        for start in starts[is_alike & fits]:
            beside = scores.change[shot.rows][start + offsets[(mix == 0) | (mix == 1)]]
            if np.median(beside) * fps < STEADY_CHANGE_PER_S or hinted[start : start + length].any():
                found[start : start + length] = True
    return found


def _ramp(rising: Array, fps: float) -> int:
    """For how many frames the values keep rising at a good part of their rate so far."""
    step = max(1, round(0.1 * fps))
    rising = rising[: round(LONGEST_FADE_S * fps) + step + 1]
    frames = np.arange(len(rising) - step)
    rate_so_far = (rising[frames + step] - rising[0]) / (frames + step)
    stalls = (rising[frames + step] - rising[frames]) / step <= np.maximum(0.3 * rate_so_far, 3 / fps)
    return int(np.argmax(stalls)) if stalls.any() else len(rising) - 1


def _mean(values: Array, frames: float) -> Array:
    reach = round(frames / 2)
    totals = np.cumsum(np.pad(values.astype(float), (reach + 1, reach)))
    return (totals[2 * reach + 1 :] - totals[: len(values)]) / (2 * reach + 1)


def _widened(mask: Array, frames: float) -> Array:
    return _mean(mask, 2 * frames) > 0
