import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from motionscape.records.caption_windows import (
    COLUMNS,
    CaptionWindow,
    caption_columns,
    invalid_spans,
    load_windows,
    save_windows,
    sub_range_columns,
)
from motionscape.timeline import Rejection, Span, Timeline

TIMELINE = Timeline(np.arange(1001) / 8)
FOREST = ("sunny", "pine forest", "A pine forest covers a hill.", "It is bright.", "The camera rises.")
WOODS = ("sunny", "forest", "A dense pine forest covers the hill.", "It is bright.", "The camera rises.")
LAKE = ("foggy", "lake", "Boats lie on a lake.", "It is dim.", "The camera sinks.")
TOWN = ("unknown", "town", "Red roofs crowd around a church.", "", "The camera sinks.")


def windows(*texts):
    return [CaptionWindow(Span(40 * index, 40 * index + 40), *each) for index, each in enumerate(texts)]


def columns(texts, motion="The camera turns left."):
    return caption_columns(windows(*texts), Span(0, 40 * len(texts)), TIMELINE, motion)


def test_measured_motion_replaces_every_guess():
    row = columns([FOREST])
    assert row["caption"] == "A pine forest covers a hill. It is bright. The camera turns left."
    assert row["caption_motion_source"] == "poses" and "rises" not in str(row)


def test_without_poses_the_guess_is_used_and_marked():
    row = columns([FOREST], motion=None)
    assert row["caption"].endswith("It is bright. The camera rises.") and row["caption_motion_source"] == "model"


def test_a_long_clip_tells_each_scene_once_and_in_order():
    row = columns([LAKE, LAKE, FOREST, WOODS, FOREST, TOWN, TOWN, TOWN, TOWN])
    assert row["caption_scene"] == (
        "Boats lie on a lake. Later, a pine forest covers a hill. Finally, red roofs crowd around a church."
    )
    assert (row["weather"], row["caption_light"], len(row["caption_windows"])) == ("sunny", "It is bright.", 9)


def test_one_place_in_other_words_is_not_a_later_scene():
    assert "Later" not in columns([LAKE, ("foggy", "lake", "Mist hangs over still water.", *LAKE[3:])])["caption"]


def test_a_sliver_of_another_window_does_not_change_the_caption():
    row = caption_columns(windows(LAKE, FOREST), Span(38, 80), TIMELINE, None)
    assert (row["caption_scene"], row["environment"], row["weather"]) == (FOREST[2], "pine forest", "sunny")
    assert [(each["start_s"], each["end_s"]) for each in row["caption_windows"]] == [(0, 0.25), (0.25, 5.25)]


@given(st.integers(10, 149), st.integers(1, 140), st.sampled_from([None, "The camera climbs."]))
def test_a_row_read_back_gives_the_columns_of_any_part(start, length, motion):
    all_windows, clip = windows(LAKE, FOREST, WOODS, TOWN), Span(10, 150)
    schema = pa.schema([(column.name, column.type) for column in COLUMNS])
    (row,) = pa.Table.from_pylist([caption_columns(all_windows, clip, TIMELINE, motion)], schema).to_pylist()
    part = Span(start, start + length).overlap(clip)
    times = (part.start_frame - 10) / 8, (part.end_frame - 10) / 8
    assert sub_range_columns(row, *times, motion) == caption_columns(all_windows, part, TIMELINE, motion)


def test_a_row_without_captions_gives_nulls():
    assert sub_range_columns({"caption_windows": None}, 0, 1, None) == dict.fromkeys(column.name for column in COLUMNS)


def test_rejections_survive_saving_and_join_their_like(tmp_path):
    reasons = {0: "a", 1: "a", 2: "b", 3: None, 4: "b", 6: "b"}
    save_windows(tmp_path / "w.json", [CaptionWindow(Span(n, n + 1), rejection=why) for n, why in reasons.items()])
    assert invalid_spans(load_windows(tmp_path / "w.json")) == [
        Rejection(Span(*span), "captions", why)
        for span, why in [((0, 2), "a"), ((2, 3), "b"), ((4, 5), "b"), ((6, 7), "b")]
    ]
