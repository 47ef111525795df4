"""Measures the mean flow of each pair of frames, 0.2 s apart, in each segment."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from motionscape.core.arrays import Array
from motionscape.core.parallel import map_stored
from motionscape.core.progress import progress
from motionscape.core.store import Store
from motionscape.core.versions import VERSIONS
from motionscape.flow_pairs import FPS, PAIR, SIZE, FlowPairs
from motionscape.records.proxy import Proxy
from motionscape.records.segments import Segment
from motionscape.stages.flow.dis import DisEstimator
from motionscape.stages.flow.estimator import Estimator, Frames, ProxyFrames
from motionscape.stages.flow.fields import magnitude
from motionscape.timeline import Span, Timeline

if TYPE_CHECKING:
    from motionscape.run.job import Job


def chosen_estimator(job: "Job") -> Estimator:
    if job.config.flow.backend == "dis":
        return DisEstimator()
    from motionscape.models.compute import choose_compute
    from motionscape.stages.flow.learned import PtlflowEstimator

    compute = choose_compute(job.config.device, "float32")  # half precision rounds a fast pixel's flow too coarsely
    job.notes |= compute.description
    return PtlflowEstimator(job.config.flow, job.weights("flow"), compute.device)


def measure_segments(
    proxy: Proxy, segments: list[Segment], estimator: Estimator, store: Store, processes: int = 1
) -> FlowPairs:
    def write(segment: Segment, path: Path) -> None:
        np.save(path, measure(ProxyFrames(proxy, segment.crop), proxy.timeline, segment.span, estimator))

    def fetch(segment: Segment) -> Array:
        key = segment, proxy.info.proxy_key, estimator.name, estimator.key, VERSIONS["flow"]
        return np.load(store.fetch("flow", proxy.info.content_hash, key, ".npy", functools.partial(write, segment)))

    return FlowPairs(estimator.name, np.concatenate([np.zeros(0, PAIR), *map_stored(fetch, segments, processes)]))


def measure(frames: Frames, timeline: Timeline, span: Span, estimator: Estimator) -> Array:
    """Rows of `PAIR`. Where the frame rate puts a pair more or less than 0.2 s apart, its flow is scaled to that."""
    stops = pair_stops(timeline, span)
    if len(stops) < 2:
        return np.zeros(0, PAIR)
    estimates = progress(estimator.estimate(frames, stops), len(stops) - 1, "pairs")
    rows = []
    for estimate, start, end in zip(estimates, stops[:-1], stops[1:], strict=True):
        seconds = timeline.seconds(Span(start, end))
        rows.append((start, end, seconds, mean_flow(estimate.flow) / (seconds * FPS), estimate.support))
    return np.array(rows, PAIR)


def pair_stops(timeline: Timeline, span: Span) -> list[int]:
    """Frames at 5 fps. The last pair is made longer or shorter to end on the span's last frame."""
    stops, last = timeline.sample(span, FPS).tolist(), span.end_frame - 1
    if len(stops) > 1 and timeline.seconds(Span(stops[-1], last)) < 0.5 / FPS:
        stops.pop()
    return [*stops, last] if len(span) > 1 else []


def mean_flow(flow: Array) -> float:
    """Ground that passes behind the camera has no finite flow, so no point counts for more than a picture's width."""
    return float(np.minimum(magnitude(flow, SIZE), SIZE[0]).mean())
