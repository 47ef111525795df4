"""Cuts a path into clips whose scale is certain enough."""

import numpy as np

from motionscape.core.arrays import Array
from motionscape.timeline import Span, Timeline

STEP_S = 0.25  # between the places that are tried for a cut
CUT_COST_S = 1.0  # fewer clips are worth losing this much video for each


def scale_uncertainty(drift: Array) -> float:
    """The likely ratio, less 1, between the largest and the smallest scale in these rows of `Evidence.scale_drift`."""
    return float(np.expm1(min(_growing_range(drift)[-1], 10)))


def certain_spans(drift: Array, span: Span, timeline: Timeline, limit: float, min_seconds: float) -> list[Span]:
    """The parts of `span` that keep the most video within the limit, by dynamic programming. `drift` has its rows."""
    if scale_uncertainty(drift) <= limit:
        return [span]
    edges_s = timeline.edges_s[span.start_frame : span.end_frame + 1]
    cuts = np.union1d(np.searchsorted(edges_s, np.arange(edges_s[0], edges_s[-1], STEP_S)), [len(span)])
    merit, last_start = np.zeros(len(cuts)), np.full(len(cuts), -1)  # of the best choice up to each cut
    for start, frame in enumerate(cuts):
        if start and merit[start - 1] >= merit[start]:
            merit[start], last_start[start] = merit[start - 1], -1
        ends = cuts[start + 1 :]
        ranges, seconds = _growing_range(drift[frame:])[ends - frame - 1], edges_s[ends] - edges_s[frame]
        # Of two ways to cut, that with the more even uncertainty wins.
        gain = merit[start] + seconds - CUT_COST_S - ranges**2
        better = (ranges <= np.log1p(limit)) & (seconds >= min_seconds) & (gain > merit[start + 1 :])
        merit[start + 1 :][better], last_start[start + 1 :][better] = gain[better], start
    spans, end = [], len(cuts) - 1
    while end > 0:
        if (start := last_start[end]) >= 0:
            spans.append(Span(int(cuts[start]), int(cuts[end])).shifted(span.start_frame))
        end = start if start >= 0 else end - 1
    return spans[::-1]


def _growing_range(drift: Array) -> Array:
    """Up to each frame: the root mean square, over the draws, of their range."""
    return np.sqrt(np.square(np.maximum.accumulate(drift) - np.minimum.accumulate(drift)).mean(axis=1))
