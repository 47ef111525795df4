import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from motionscape.config.curation import RelevanceSettings
from motionscape.records.proxy import FrameTable, Proxy, VideoInfo
from motionscape.records.scores import RelevanceScores, ShotScores
from motionscape.sources.edits import Edit
from motionscape.sources.time_ranges import TimeRange
from motionscape.stages.segments.stage import find_segments
from motionscape.stages.segments.transitions import find_edits
from motionscape.timeline import Span, Timeline


def segment(count, cuts=(), unwanted=(), damaged=(), noise=0.0, steps=None, excerpts=(), min_seconds=2, edits=()):
    def mask(frames):
        return np.isin(np.arange(count), list(frames))

    proxy = Proxy.__new__(Proxy)
    proxy.info = VideoInfo("", proxy_size=(64, 36))
    proxy.timeline = Timeline(np.cumsum([0, *(steps or [1 / 30] * count)]))
    proxy.table = FrameTable(proxy.timeline.edges_s, np.arange(count), mask(damaged), mask(()), np.zeros((count, 4)))
    stray = noise * np.random.default_rng(count).random((6, count)) ** 4
    ends = np.maximum(mask(cut - 1 for cut in cuts), stray[0])
    shots = ShotScores(
        ends,
        np.maximum(ends, stray[1]),
        stray[2],
        100 - 100 * stray[3] ** 0.1,
        9 - 9 * stray[4] ** 0.1,
        np.ones(count),
        1 + 40.0 * mask(cuts),
        np.zeros(count),
    )
    sampled = np.arange(0, count, 6)
    relevance = RelevanceScores(
        sampled, 1.0 - mask(unwanted)[sampled], np.zeros(len(sampled), int), np.array(["a title"])
    )
    ranges = [TimeRange(*times) for times in excerpts]
    return find_segments(proxy, shots, 0.5, relevance, RelevanceSettings(), min_seconds, ranges, edits), proxy.timeline


def kept(*arguments, **keywords):
    return [(each.span.start_frame, each.span.end_frame) for each in segment(*arguments, **keywords)[0].segments]


def test_one_odd_frame_does_not_split_a_flight():
    assert kept(300, unwanted=range(150, 162)) == [(0, 300)]


def test_a_short_unwanted_shot_is_not_smoothed_into_its_neighbours():
    result, _ = segment(300, cuts=[100, 130], unwanted=range(100, 130))
    assert [each.span for each in result.segments] == [Span(0, 100), Span(130, 300)]
    assert [(each.span, each.stage, each.reason) for each in result.rejections] == [
        (Span(100, 130), "relevance", "looks like a title")
    ]


def test_short_shots_and_damage_are_rejected():
    assert kept(300, cuts=[59, 119], damaged=range(200, 210)) == [(59, 119), (119, 200), (210, 300)]


@pytest.mark.parametrize(("change", "hint", "is_dissolve"), [(0.7, 0, True), (6, 0, False), (6, 0.1, True)])
def test_a_dip_in_detail_in_fast_flight_needs_a_hint_from_the_network(change, hint, is_dissolve):
    mix, level = np.clip((np.arange(200) - 80) / 40, 0, 1), np.ones(200)
    network = 0 * level, hint * (mix == 0.5), 0 * level
    scores = ShotScores(*network, 100 * level, 50 * level, 12 * np.hypot(1 - mix, mix), change * level, 0.8 * level)
    blended = find_edits(scores, 30, 0.5)[1]
    assert blended[81:120].all() if is_dissolve else not blended.any()


def test_a_sheets_times_bound_the_segments():
    assert kept(300, excerpts=[(1, 4), (4, 6.5), (7.5, None)]) == [(30, 120), (120, 195), (225, 300)]


def test_lost_seconds_end_a_segment():
    assert kept(200, steps=[1 / 30] * 99 + [3] + [1 / 30] * 100) == [(0, 100), (100, 200)]


frames = st.lists(st.integers(0, 200), max_size=6)
times = st.tuples(st.floats(0, 8), st.floats(0.01, 8)).map(lambda pair: (pair[0], sum(pair)))


@given(
    st.integers(1, 200),
    frames,
    frames,
    frames,
    st.sampled_from([0, 0.6, 1]),
    st.lists(times, max_size=2),
    st.floats(0, 2),
)
def test_every_frame_is_accounted_for_once(count, cuts, unwanted, damaged, noise, excerpts, min_seconds):
    unwanted = [frame + step for frame in unwanted for step in range(50)]
    result, timeline = segment(count, cuts, unwanted, damaged, noise, None, excerpts, min_seconds)
    spans = sorted(each.span for each in [*result.segments, *result.rejections])
    assert all(spans) and [frame for span in spans for frame in span.frames] == list(range(count))
    for each in result.segments:
        assert timeline.lasts(each.span, min_seconds) and not set(damaged) & set(each.span.frames)


def edit(action, start_frame=0, end_frame=None):
    return Edit(0, time_range=TimeRange(start_frame=start_frame, end_frame=end_frame), action=action)


def test_a_kept_video_overrules_relevance_and_a_kept_range_also_the_cuts_inside_it():
    video = {"cuts": [100, 200, 300], "unwanted": range(100, 300), "damaged": range(390, 400)}
    assert kept(400, **video) == [(0, 100), (300, 390)]
    assert kept(400, **video, edits=[edit("keep")]) == [(0, 100), (100, 200), (200, 300), (300, 390)]
    assert kept(400, **video, edits=[edit("keep", 100, 300)]) == [(0, 100), (100, 300), (300, 390)]
    assert kept(400, **video, edits=[edit("keep", 290, 400)]) == [(0, 100), (290, 390)]


def test_only_a_wholly_dropped_shot_is_spared_the_costly_stages_and_the_later_row_wins():
    result, _ = segment(300, cuts=[100, 200], edits=[edit("drop"), edit("keep", 150, 200)])
    assert [each.span for each in result.segments] == [Span(100, 200)]
    assert (result.kept, result.dropped) == ([Span(150, 200)], [Span(0, 150), Span(200, 300)])
