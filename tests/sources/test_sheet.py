import pytest

from motionscape.core.errors import RunError
from motionscape.sources.sheet import read_sheet
from motionscape.sources.source import Excerpt
from motionscape.sources.time_ranges import TimeRange

CLEAN = "video,start,end,fov_deg,pilot\na.mp4,83.5,120,90.5,Zoë\nb c.mp4,,,,007\n"


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "videos.csv").write_bytes(text.encode(encoding))
    return [(row.video, row.excerpt, row.lens and row.lens["fov_deg"]) for row in read_sheet(tmp_path / "videos.csv")]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("start,end", "Start (sec),End time (seconds)"),
        CLEAN.replace("start,end", "Start (mm:ss),Stop"),
        CLEAN.replace("start,end", "In,Out"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",,\n,,,\n\n"),
        "sep=;\nVideo;Start;End;FOV;Pilot\na.mp4;83,5;120;90,5;Zoë\nb c.mp4;;;;007\n",
        'Flights\n\n"File name","Start (s)",End time,fov,Pilot\n"a.mp4",1:23.5,0:02:00,90.5°,Zoë\nb c.mp4,,,,007',
    ],
)
def test_a_sheet_as_people_save_it_reads_like_the_clean_one(text, tmp_path):
    assert read(tmp_path, text) == [
        ("a.mp4", Excerpt(TimeRange(83.5, 120), {"pilot": "Zoë"}), 90.5),
        ("b c.mp4", Excerpt(TimeRange(), {"pilot": "007"}), None),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.mp4,3,4\n", "needs a header row"),
        ("video,start\n", "lists no videos"),
        ("video,start,Start\na,1,2\n", "row 1: the column start stands twice"),
        ("video,start\n\na.mp4,soon\n", "row 3: start is 'soon'"),
        ("video,start\na.mp4,1:75\n", "row 2: start is '1:75'"),
        ('video,start\na.mp4,"1,234"\n', "may be 1234 or 1.234"),
        ("video,start,end\na.mp4,9,3\n", "row 2: end .* is not after start"),
        ("video,start\n,3\n", "row 2: the video is missing"),
        ("video,start\na,b.mp4,3\n", "row 2: more cells than headers"),
        ('video,note\na.mp4,"open\nb.mp4,fine\n', "row 2: a quote opens"),
        ("video,Camera model\na.mp4,DJI Mini 3\n", "row 2: camera_model .* give the column another header"),
        ("video,from,to\na.mp4,0:10,0:20\nb.mp4,Bern,Thun\n", "row 3: from holds a time in only one of rows 2 and 3"),
        ("video,start,end,duration\na.mp4,1,5,9\n", "row 2: .* contradict"),
        ("video,publish\na.mp4,yes\nb.mp4,x\n", "row 3: publish is 'x'. Write yes or no"),
        ("video,Publish (y/n)\na.mp4,y?\n", "row 2: publish_y_n is"),
        ("video,publish,OK to publish\na.mp4,yes,no\n", "row 2: .* contradict"),
        ("video,fx,fov\na.mp4,500,90\n", "row 2: give either fov_deg or fx"),
    ],
)
def test_a_bad_sheet_names_row_and_cause(text, message, tmp_path):
    with pytest.raises(RunError, match=message):
        read(tmp_path, text)


def test_another_encoding_is_refused_not_garbled(tmp_path):
    with pytest.raises(RunError, match="not UTF-8"):
        read(tmp_path, CLEAN, "cp1252")


def test_a_calibrated_lens(tmp_path):
    (tmp_path / "v.tsv").write_text(
        "path\tcamera_model\tfx\tdistortion\na.mp4\tOpenCV\t458.6\t[-0.28, 0.07, 0, 1e-5]\n"
    )
    lens = read_sheet(tmp_path / "v.tsv")[0].lens
    assert (lens["camera_model"], lens["fx"], lens["distortion"]) == ("opencv", 458.6, [-0.28, 0.07, 0, 1e-5])


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "v.csv").open("wb") as file:
        file.truncate(10**9)
    with pytest.raises(RunError, match="over the limit"):
        read_sheet(tmp_path / "v.csv")


@pytest.mark.parametrize("header", ["publish", "Publish (y/n)", "Publish?", "PUBLISH [Yes/No]", "OK to publish"])
def test_publish_counts_under_its_usual_headers(header, tmp_path):
    rows = read(tmp_path, f"video,{header},Publisher,Published\na,Y,Ann,2024-05-01\nb,n,,\nc,,,\n")
    assert [excerpt.columns.get("publish") for _, excerpt, _ in rows] == ["Y", "n", None]
    assert rows[0][1].columns.keys() == {"publish", "publisher", "published"}


@pytest.mark.parametrize("header", ["Do not publish", "Published", "Public?", "Private", "Release (y/n)", "Pubilsh"])
def test_a_header_that_may_mean_publish_stops_the_run(header, tmp_path):
    with pytest.raises(RunError, match=r"row 2: the column \w+ may or may not"):
        read(tmp_path, f"video,{header}\na.mp4,n\n")
