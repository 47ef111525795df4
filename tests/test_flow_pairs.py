import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from motionscape.flow_pairs import COLUMNS, PAIR, FlowPairs, flow_mean
from motionscape.timeline import Span

ROWS = [(100, 106, 0.2, 10, 1), (106, 112, 0.2, 20, 0.5), (112, 115, 0.1, 40, 0.5), (116, 122, 0.2, 900, 0)]
PAIRS = FlowPairs("dis", np.array(ROWS, PAIR))


def test_the_mean_is_weighted_by_time_and_leaves_out_the_next_segment():
    assert PAIRS.columns(Span(100, 116))["flow_mean"] == pytest.approx(20)
    assert PAIRS.columns(Span(104, 111))["flow_mean"] == pytest.approx((2 * 10 + 4 * 20) / 6)


@given(st.integers(0, 12), st.integers(1, 13))
def test_part_of_a_published_row_has_the_flow_of_those_frames(start, length):
    clip = Span(102, 115)
    schema = pa.schema([(column.name, column.type) for column in COLUMNS])
    [row] = pa.Table.from_pylist([PAIRS.columns(clip)], schema).to_pylist()
    part = Span(start, min(start + length, len(clip)))
    assert flow_mean(row["flow_pairs"], part) == pytest.approx(PAIRS.columns(part.shifted(102))["flow_mean"])


def test_a_stage_that_was_off_gives_no_mean():
    assert flow_mean(None, Span(0, 10)) is None
