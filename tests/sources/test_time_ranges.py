import json
import subprocess
import sys
from dataclasses import asdict

import pytest

from motionscape.sources.csv_rows import column_name, read_rows
from motionscape.sources.source import Excerpt, Source
from motionscape.sources.time_ranges import TimeRange, pop_range

SECONDS, FRAMES = TimeRange(60, 90), TimeRange(start_frame=60, end_frame=90)


def row(headers, cells):
    return dict(zip(map(column_name, headers.split(",")), cells.split(","), strict=True))


@pytest.mark.parametrize(
    ("headers", "cells", "expected"),
    [
        ("In,Out", "1:00,1:30", SECONDS),
        ("In point,Out point", "60,90", SECONDS),
        ("From,To", "60s,90 sec", SECONDS),
        ("Begin (s),Finish (s)", "60,90", SECONDS),
        ("startTime,endTime", "60,90", SECONDS),
        ("t_start,t_end", "60,90", SECONDS),
        ("Clip start,Clip end", "60,90", SECONDS),
        ("start_ms,end_ms", "60000,90000", SECONDS),
        ("Start (min),End (min)", "1,1.5", SECONDS),
        ("start,Duration", "60,0:30", SECONDS),
        ("start,Length", "60,30", SECONDS),
        ("end,duration", "90,30", SECONDS),
        ("start,from,end,duration", "60,1:00,90,30", SECONDS),
        ("Time range", "1:00 - 1:30", SECONDS),
        ("duration", "30", TimeRange(0, 30)),
        ("start_frame,end_frame", "6.0E+01,90.0", FRAMES),
        ("Frame in,Frame out", "60,90", FRAMES),
        ("First frame,Last frame", "60,89", FRAMES),
        ("start_frame,num_frames", "60,30", FRAMES),
        ("start_frame,Duration (frames)", "60,30", FRAMES),
        ("start_frame", "60", TimeRange(start_frame=60)),
    ],
)
def test_a_range_is_read_under_its_usual_headers(headers, cells, expected):
    left = row(f"{headers},pilot", f"{cells},Ann")
    assert (pop_range(left), left) == (expected, {"pilot": "Ann"})


@pytest.mark.parametrize(
    ("headers", "cells"),
    [
        ("from,to", "Zermatt,3rd bridge"),
        ("first,last", "Ann,Lee"),
        ("start_date,start_lat,length_m,frames,range", "2024-05-01,46.0,300,900,100-200"),
    ],
)
def test_other_columns_stay_the_users(headers, cells):
    left = row(f"{headers},start,end", f"{cells},60,90")
    assert (pop_range(left), left) == (SECONDS, row(headers, cells))


@pytest.mark.parametrize(
    ("headers", "cells", "message"),
    [
        ("start,in", "3,4", r"start \(3\) and in \(4\) contradict"),
        ("start,end,duration", "3,9,9", "contradict"),
        ("end,duration", "3,9", "contradict"),
        ("start,start_frame", "3,90", "in one way only"),
        ("start_frame,duration", "3,90", "in one way only"),
        ("from,to", "0:10,Zermatt", r"to \(Zermatt\) does not"),
        ("in,out", "00:00:10:12,00:00:20:00", "in is '00:00:10:12'"),
        ("start_frame", "1.5", "whole number"),
        ("start_frame,end_frame", "9,9", "not after"),
        ("length", "1:23", "how long the video is"),
        ("duration", "0", "leaves nothing"),
    ],
)
def test_an_unclear_range_is_refused(headers, cells, message):
    with pytest.raises(ValueError, match=message):
        pop_range(row(headers, cells))


@pytest.mark.parametrize(
    ("time_range", "frames"),
    [
        (TimeRange(), (0, 90)),
        (TimeRange(1 / 30, 2), (1, 60)),
        (TimeRange(5), (90, 90)),
        (TimeRange(start_frame=10, end_frame=500), (10, 90)),
        (TimeRange(start_frame=400, end_frame=500), (90, 90)),
    ],
)
def test_frames_of_a_range_despite_rounded_timestamps(time_range, frames):
    time_s = [round(frame / 30, 3) for frame in range(90)]
    assert time_range.frames(time_s) == frames
    assert [frame for frame, time in enumerate(time_s) if time_range.contains(frame, time)] == list(range(*frames))


def test_ranges_are_read_back_from_a_runs_record_old_or_new():
    source = Source("a.mp4", excerpts=[Excerpt(SECONDS), Excerpt(FRAMES)])
    recorded = json.loads(json.dumps(asdict(source)))
    recorded["excerpts"][0] = {"start_s": 60, "end_s": 90, "columns": {}}
    assert Source.from_dict(recorded) == source


def test_any_key_column_marks_the_header(tmp_path):
    (tmp_path / "a.csv").write_text("My notes\nClip;Action\nabc;drop\n")
    rows = read_rows(tmp_path / "a.csv", {"video": ("file",), "clip_id": ("clip",)})
    assert list(rows) == [(3, {"clip_id": "abc", "action": "drop"})]


def test_listing_sources_loads_no_numpy():
    code = "import sys, motionscape.sources.listing; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
