import pytest

from motionscape.core.errors import RunError
from motionscape.records.schema import clip_id
from motionscape.sources.edits import EditIndex, read_edits
from motionscape.sources.source import Source
from motionscape.sources.time_ranges import TimeRange

SOURCES = [Source(name, f"/cards/{name}") for name in ("1/a.mp4", "2/a.mp4", "2/b.mp4")]


def read(tmp_path, text):
    (tmp_path / "edits.csv").write_text(text, encoding="utf-8-sig")
    return read_edits(tmp_path / "edits.csv", SOURCES)


def test_a_row_names_a_video_a_folder_a_range_or_a_clip(tmp_path):
    clip = clip_id("2/b.mp4", "content", 30, 90)
    rows = ["Video;Clip ID;Start;End;Action;Caption", "b.mp4;;0:01,5;4;Keep;", f';{clip};;;;"A\n bay."', "2;;;;DROP"]
    edits = read(tmp_path, "\r\n".join([*rows, "gone.mp4;;;;drop"]))
    index = EditIndex(edits)
    assert [(edit.time_range, edit.action, edit.caption) for edit in index.of("2/b.mp4", "content")] == [
        (TimeRange(1.5, 4), "keep", None),
        (TimeRange(start_frame=30, end_frame=90), None, "A bay."),
        (TimeRange(), "drop", None),
    ]
    assert [len(index.of(source.name, "other content")) for source in SOURCES] == [0, 1, 2]
    assert (edits[-1].row, edits[-1].sources) == (5, [])


def test_a_path_means_the_same_from_any_folder(tmp_path):
    assert read(tmp_path, "video,action\ncards/1/a.mp4,drop")[0].sources == ["1/a.mp4"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a.mp4,,,drop", "a.mp4 may be 1/a.mp4 or 2/a.mp4"),
        ("b.mp4,,,delete", "action is 'delete'"),
        (",1.23E+11,,drop", "clip_id is '1.23E.11'"),
        (",0123456789ab_0000000_0000150,3,drop", "both a clip_id and times"),
        (",,,drop", "needs a video or a clip_id"),
    ],
)
def test_an_unclear_row_stops_the_run(row, message, tmp_path):
    with pytest.raises(RunError, match=f"edits.csv, row 2: .*{message}"):
        read(tmp_path, f"video,clip_id,start,action\n{row}\n")
