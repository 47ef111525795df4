"""Divides a video's frames into segments and rejected spans."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from motionscape.config.curation import RelevanceSettings
from motionscape.core.arrays import Array
from motionscape.records.edited_frames import EditedFrames
from motionscape.records.proxy import Proxy
from motionscape.records.scores import RelevanceScores, ShotScores
from motionscape.records.segments import DROPPED, TOO_SHORT, Segment, Segmentation
from motionscape.sources.edits import DROP, KEEP, Edit
from motionscape.sources.time_ranges import TimeRange
from motionscape.stages.segments.transitions import between, find_edits
from motionscape.timeline import Rejection, Span, Timeline, nearest, runs

SMOOTHING_FPS = 5
# Frames this far apart in time, and far more than is usual for the video, have lost what lay between them.
GAP_S, GAP_FRAMES = 1.0, 8


def find_segments(
    proxy: Proxy,
    shots: ShotScores,
    shot_threshold: float,
    relevance: RelevanceScores | None,
    settings: RelevanceSettings,
    min_seconds: float,
    excerpts: Sequence[TimeRange] = (),
    edits: Sequence[Edit] = (),
) -> Segmentation:
    timeline = proxy.timeline
    if not len(timeline):
        return Segmentation([], [Rejection(Span(0, 0), proxy.info.fault_stage, str(proxy.info.fault))])
    steps = np.diff(timeline.edges_s)
    starts, blended = find_edits(shots, 1 / np.median(steps), shot_threshold)
    breaks = proxy.table.breaks | np.append(False, steps[:-1] > max(GAP_S, GAP_FRAMES * np.median(steps)))
    starts |= breaks
    edited = EditedFrames(edits, timeline)
    kept, dropped = edited.with_action(KEEP), edited.with_action(DROP)
    asked_for, excerpt_starts = _excerpts(timeline, excerpts)

    free = np.ones(len(timeline), bool)
    rejections = []

    def reject(mask: Array) -> list[Span]:
        taken = mask & free
        free[taken] = False
        return runs(taken)

    rejections += [Rejection(run, "ingest", "outside the times in the sheet") for run in reject(~asked_for)]
    rejections += [Rejection(run, "ingest", "damaged frames") for run in reject(proxy.table.damaged)]
    if relevance is not None:
        unwanted = (
            _smoothed(relevance, timeline, _pieces(starts, ~blended), settings.smoothing_seconds) < settings.threshold
        )
        for run in runs(blended):  # a transition goes with its shots only if none of them is wanted
            beside = [frame for frame in (run.start_frame - 1, run.end_frame) if 0 <= frame < len(timeline)]
            unwanted[run.rows] = unwanted[beside].all()
        for span in kept:
            unwanted[span.rows] = False
        rejections += [Rejection(run, "relevance", _looks_like(relevance, run)) for run in reject(unwanted)]
    # Only a range vouches for one shot. A whole video that is kept may well be an edited one.
    for span in edited.ranges_with_action(KEEP):
        blended[span.rows] = starts[span.start_frame + 1 : span.end_frame] = False
    rejections += [Rejection(run, "shots", "dissolve, fade or blank") for run in reject(blended)]

    segments = []
    for span in _pieces(starts | breaks | excerpt_starts, free):
        # A partly dropped segment is worked through whole, so that its other clips stay as they were.
        if dropped and not span.without(dropped):
            rejections.append(Rejection(span, *DROPPED))
        elif timeline.lasts(span, min_seconds):
            segments.append(Segment(span, proxy.picture_area(span)))
        else:
            rejections.append(Rejection(span, "segments", TOO_SHORT))
    return Segmentation(segments, sorted(rejections), kept, dropped)


def _pieces(starts: Array, kept: Array) -> list[Span]:
    return [run.shifted(shot.start_frame) for shot in between(starts) for run in runs(kept[shot.rows])]


def _excerpts(timeline: Timeline, excerpts: Sequence[TimeRange]) -> tuple[Array, Array]:
    """The frames that some row of the sheet asks for, and those at which a row starts or stops applying."""
    inside, starts = np.full(len(timeline), not excerpts), np.zeros(len(timeline) + 1, bool)
    time_s = timeline.time_s.tolist()
    for excerpt in excerpts:
        start, end = excerpt.frames(time_s)
        inside[start:end] = starts[[start, end]] = True
    return inside, starts[:-1]


def _smoothed(relevance: RelevanceScores, timeline: Timeline, shots: list[Span], seconds: float) -> Array:
    """Each frame's score: a running median over its own shot's samples."""
    smoothed = np.ones(len(timeline))
    reach = round(seconds * SMOOTHING_FPS / 2)
    for shot in shots:
        own = relevance.rows_of(shot)
        frames = timeline.sample(shot, SMOOTHING_FPS) if reach else np.array(shot.frames)
        steady = relevance.score[own][nearest(relevance.frames[own], frames)]
        medians = np.median(sliding_window_view(np.pad(steady, reach, "reflect"), 2 * reach + 1), axis=1)
        smoothed[shot.rows] = medians[nearest(frames, np.array(shot.frames))]
    return smoothed


def _looks_like(relevance: RelevanceScores, span: Span) -> str:
    commonest = np.bincount(relevance.nearest_unwanted[relevance.rows_of(span)]).argmax()
    return f"looks like {relevance.unwanted[commonest]}"
