import cv2
import numpy as np
import pytest

from motionscape.core.store import Store
from motionscape.flow_pairs import FlowPairs
from motionscape.records.segments import Segment
from motionscape.render.flight import Flight
from motionscape.stages.flow.dis import DisEstimator
from motionscape.stages.flow.stage import mean_flow, measure_segments, pair_stops
from motionscape.timeline import Span, Timeline
from motionscape.video.writer import write_video


def measured(proxy, spans, folder, estimator=None):
    segments = [Segment(span, proxy.picture_area(span)) for span in spans]
    measure_segments(proxy, segments, estimator or DisEstimator(), Store(folder)).save(folder / "flow.npz")
    return FlowPairs.load(folder / "flow.npz")


def test_every_pair_is_scaled_to_a_fifth_of_a_second(panning, ingested, tmp_path):
    flight, video = panning
    pairs = measured(ingested(video), [Span(0, 30)], tmp_path).pairs
    assert len(set(pairs["to_frame"] - pairs["from_frame"])) > 1
    assert pairs["flow"] == pytest.approx(mean_flow(flight.flow(10, 15)) * 4.8 / 5, rel=0.05)


def test_black_bars_do_not_count(panning, ingested, tmp_path):
    flight, video = panning
    boxed = (cv2.copyMakeBorder(frame, 40, 40, 0, 0, cv2.BORDER_CONSTANT) for frame in flight.frames())
    write_video(tmp_path / "boxed.mp4", boxed, flight.fps)
    with_bars, without = (measured(ingested(v), [Span(0, 30)], tmp_path) for v in (tmp_path / "boxed.mp4", video))
    assert with_bars.pairs["flow"] == pytest.approx(without.pairs["flow"], rel=0.02)


def test_no_pair_crosses_a_cut(ingested, tmp_path):
    stills = [Flight(seed, (320, 180)).frame(0) for seed in (0, 1)]
    write_video(tmp_path / "cut.mp4", [stills[0]] * 16 + [stills[1]] * 16, 30)
    pairs = measured(ingested(tmp_path / "cut.mp4"), [Span(0, 16), Span(16, 32)], tmp_path).pairs
    assert (pairs["to_frame"] - pairs["from_frame"]).sum() == 30
    assert pairs["flow"].max() < 1  # compression alone moves a still picture by a fraction of a pixel


def test_a_rerun_measures_only_new_segments(panning, ingested, tmp_path):
    class Counting(DisEstimator):
        def estimate(self, frames, stops):
            starts.append(stops[0])
            return super().estimate(frames, stops)

    starts, proxy = [], ingested(panning[1])
    measured(proxy, [Span(0, 12)], tmp_path, Counting())
    measured(proxy, [Span(0, 12), Span(15, 30)], tmp_path, Counting())
    assert starts == [0, 15]


@pytest.mark.parametrize("spans", [[], [Span(3, 4)]])
def test_nothing_to_measure_gives_no_flow(spans, panning, ingested, tmp_path):
    assert measured(ingested(panning[1]), spans, tmp_path).columns(Span(3, 4))["flow_mean"] is None


@pytest.mark.parametrize("fps", [1, 7.5, 24, 29.97, 240])
@pytest.mark.parametrize("frames", [2, 3, 50, 299])
def test_pairs_reach_from_the_first_frame_to_the_last(fps, frames):
    stops = pair_stops(Timeline(np.arange(400) / fps), Span(5, 5 + frames))
    assert (stops[0], stops[-1]) == (5, 4 + frames)
    assert 0 < np.diff(stops).min() <= np.diff(stops).max() <= 0.3 * fps + 1
