from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from motionscape.timeline import Span, Timeline, runs

spans = st.builds(lambda start, length: Span(start, start + length), st.integers(0, 40), st.integers(0, 40))


@given(spans, spans)
def test_overlap_is_the_shared_frames(a, b):
    assert set(a.overlap(b).frames) == set(a.frames) & set(b.frames)


@given(spans, st.lists(spans, max_size=4))
def test_without_leaves_the_other_frames_in_the_fewest_spans(span, holes):
    left = span.without(holes)
    assert [frame for part in left for frame in part.frames] == [
        frame for frame in span.frames if not any(frame in hole.frames for hole in holes)
    ]
    assert all(left) and not {part.end_frame for part in left} & {part.start_frame for part in left}


@given(st.lists(st.booleans(), max_size=30))
def test_runs_cover_exactly_the_true_frames(mask):
    assert [frame for run in runs(np.array(mask, bool)) for frame in run.frames] == np.flatnonzero(mask).tolist()


def test_samples_follow_timestamps_not_frame_counts():
    timeline = Timeline(np.concatenate([np.arange(60) / 60, 1 + np.arange(11) / 10]))
    assert timeline.sample(timeline.whole, 5).tolist() == [0, 12, 24, 36, 48, 60, 62, 64, 66, 68]
    assert Timeline(np.arange(4.0)).sample(Span(0, 3), 5).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "rate", [Fraction(24000, 1001), Fraction(25), Fraction(30), Fraction(60000, 1001), Fraction(25, 2)]
)
def test_the_rate_is_recovered_from_timestamps_rounded_to_milliseconds(rate):
    timeline = Timeline((np.arange(601) / float(rate)).round(3))
    assert timeline.steady_rate(Span(7, 67)) == rate


def test_sixty_frames_at_thirty_last_two_seconds_despite_rounding():
    timeline = Timeline(np.floor(np.arange(100) / 30 * 1000) / 1000)
    assert all(timeline.lasts(Span(start, start + 60), 2) for start in range(30))
    assert not timeline.lasts(Span(0, 59), 2)
