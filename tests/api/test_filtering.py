import pyarrow as pa
import pytest

from motionscape.api.filtering import matches
from motionscape.core.errors import RunError

TABLE = pa.table(
    {
        "flow_mean": [10.0, 40.0, 50.0, None],
        "sharpness": pa.array([0.3, 0.1, 0.5, 0.3], pa.float32()),
        "width": pa.array([640, 1920, 3840, 1280], pa.int32()),
        "weather": ["sunny", "night", None, "foggy"],
        "height": [360, 1080, 2160, 720],
        "caption": ["A Lake.", "A `lake` = {x}", None, "Hills"],
        "best_copy": [True, False, True, None],
        "motion_tags": [["forward", "climb"], [], None, ["climb"]],
        "height (m)": ["120", " 35.5", "n/a", None],
    }
)


@pytest.mark.parametrize(
    ("expression", "rows"),
    [
        ('flow_mean > 30 and weather != "night"', [2]),
        ("not flow_mean > 30", [0, 3]),
        ("10 <= flow_mean < 50 or width == 1280", [0, 1, 3]),
        ("flow_mean / width * 100 > 1.5 and -abs(width) < -1000", [1]),
        ("sharpness <= 0.3 and sharpness >= 0.3", [0, 3]),
        ("weather in ['sunny', 'foggy']", [0, 3]),
        ("weather not in ('sunny', null)", [1, 3]),
        ("weather is None or flow_mean == null", [2, 3]),
        ("best_copy", [0, 2]),
        ("best_copy == false", [1]),
        ("'climb' in motion_tags and len(motion_tags) == 1", [3]),
        ("'forward' not in motion_tags", [1, 2, 3]),
        ("'lake' in lower(caption)", [0, 1]),
        ("'`lake` = {x}' in caption", [1]),
        ("float(`height (m)`) < 100", [1]),
        ("  width > 1000\nand width < 2000  # HD", [1, 3]),
        ("width < 100000000000000000000", [0, 1, 2, 3]),
    ],
)
def test_picks_the_rows_that_a_reader_would(expression, rows):
    chunked = pa.concat_tables([TABLE, TABLE]).slice(2, 4).take([2, 3, 0, 1])
    for table in TABLE, chunked:
        assert [row for row, is_picked in enumerate(matches(table, expression).to_pylist()) if is_picked] == rows
    assert len(matches(TABLE.schema.empty_table(), expression)) == 0


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("flow_meen > 3", "no column flow_meen; the nearest is flow_mean"),
        ("weather == night", "text needs quotes"),
        ("weather = 'night'", "Compare with =="),
        ("weather == “night”", "straight quotes"),
        ("(width > 1) & best_copy", "write `and`"),
        ("`height (m)` > 30", "is text, where a number is needed; float"),
        ("width == 'wide'", "is text, where a number is needed"),
        ("flow_mean", "is a number, where true or false is needed"),
        ("motion_tags == 'climb'", "is a list"),
        ("width in caption", "`in` is used as in"),
        ("width ** 2 > 1", "more than a filter can do"),
        ("caption.startswith('A')", "only functions"),
        ("open('x')", "only functions"),
        ("not " * 500 + "best_copy", "nested too deeply"),
    ],
)
def test_a_mistake_is_named_even_with_no_rows(expression, cause):
    with pytest.raises(RunError, match=cause):
        matches(TABLE.schema.empty_table(), expression)
