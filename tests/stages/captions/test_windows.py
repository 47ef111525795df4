from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from motionscape.records.proxy import Crop
from motionscape.records.segments import Segment
from motionscape.stages.captions.windows import plan_windows
from motionscape.timeline import Span, Timeline


def plan(span, timeline):
    return plan_windows([Segment(span, Crop(0, 0, 64, 36))], timeline, 5, 1)


@given(st.lists(st.sampled_from([1 / 60, 1 / 24, 1, 12]), min_size=1, max_size=200), st.data())
def test_windows_tile_the_segment_at_any_frame_rate(steps, data):
    start = data.draw(st.integers(0, len(steps) - 1))
    span = Span(start, data.draw(st.integers(start + 1, len(steps))))
    windows = plan(span, Timeline(np.cumsum([0, *steps])))
    assert [frame for window in windows for frame in window.span.frames] == list(span.frames)
    for window in windows:
        assert window.frames and set(window.frames) <= set(window.span.frames)
        assert all(a < b for a, b in pairwise(window.frames))


def test_short_ends_join_their_neighbours():
    spans = [window.span for window in plan(Span(120, 630), Timeline(np.arange(901) / 30))]
    assert spans == [Span(120, 300), Span(300, 450), Span(450, 630)]


def test_an_empty_video_has_no_windows():
    assert plan_windows([], Timeline(np.zeros(1)), 5, 1) == []
