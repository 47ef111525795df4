import os
import re

import pytest

from motionscape.errors import RunError
from motionscape.sources.listing import list_sources
from motionscape.sources.urls import public_url


@pytest.fixture
def names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, videos, exclude=(), output="results"):
        for file in files:
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).touch()
        sources = list_sources(videos, exclude, tmp_path / output)
        assert len({source.id for source in sources}) == len(sources)
        assert all(re.fullmatch(r"\w+-[0-9a-f]{10}", source.id, re.ASCII) for source in sources)
        return [source.name for source in sources]

    return run


def test_a_memory_card(names):
    files = ["DJI_1.MP4", "DJI_1.LRF", "DJI_1.SRT", "._DJI_1.MP4", "100/GX01.MP4", "100/GL01.LRV", ".Trashes/old.mp4"]
    assert names([f"card/{file}" for file in files], ["card"]) == ["DJI_1.MP4", "100/GX01.MP4"]


def test_results_inside_the_input_are_not_input(names):
    files = [
        "in/a.mp4",
        "in/out/dataset/x.mp4",
        "in/earlier/work/run.json",
        "in/earlier/dataset/y.mp4",
        "in/work/b.mp4",
    ]
    assert names(files, ["in"], output="in/out") == ["a.mp4", "work/b.mp4"]


def test_the_output_may_be_the_input_folder_itself(names):
    assert names(["in/a.mp4", "in/work/run.json", "in/work/proxy.mp4"], ["in"], output="in") == ["a.mp4"]


def test_the_same_name_in_two_places_gives_two_videos(names):
    assert names(["day1/a.mp4", "day2/a.mp4"], ["day1", "day2"]) == ["a.mp4", "day2/a.mp4"]


def test_a_video_listed_twice_is_one(names, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "loop").symlink_to(tmp_path / "in")
    (tmp_path / "in" / "b.mp4").symlink_to("a.mp4")
    assert names(["in/a.mp4"], ["in", "in/a.mp4", "./in/../in"]) == ["a.mp4"]


def test_a_name_that_is_not_utf8(names):
    assert names([os.fsdecode(b"in/caf\xe9.mp4")], ["in"]) == ["caf\ufffd.mp4"]


def test_a_sheet_names_videos_from_its_own_folder_and_may_repeat_them(tmp_path):
    (tmp_path / "day").mkdir()
    (tmp_path / "day" / "a.mp4").touch()
    (tmp_path / "v.csv").write_text("video,start,end\nday/a.mp4,0,5\nday/a.mp4,9,\n")
    (source,) = list_sources([str(tmp_path / "v.csv")], [], tmp_path / "results")
    assert (source.name, [(each.start_s, each.end_s) for each in source.excerpts]) == ("day/a.mp4", [(0, 5), (9, None)])


@pytest.mark.parametrize(
    ("exclude", "left"),
    [
        ("a.mp4", ["day/a.mp4", "day/b[1].mp4"]),
        ("b[1].mp4", ["a.mp4", "day/a.mp4"]),
        ("day", ["a.mp4"]),
        ("in/day/a.mp4", ["a.mp4", "day/b[1].mp4"]),
        ("*a.mp4", ["day/b[1].mp4"]),
    ],
)
def test_exclude(exclude, left, names):
    assert names(["in/a.mp4", "in/day/a.mp4", "in/day/b[1].mp4"], ["in"], [exclude]) == left


@pytest.mark.parametrize(("entry", "message"), [("gone.mp4", "no file or folder 'gone.mp4'"), ("in", "holds no video")])
def test_nothing_to_read_stops_the_run(entry, message, names):
    with pytest.raises(RunError, match=message):
        names(["in/notes.txt"], [entry])


@pytest.mark.parametrize(
    ("url", "public"),
    [
        ("https://me:p%40ss@example.org:8443/a.mp4", "https://example.org:8443/a.mp4"),
        ("https://example.org/watch?v=dQw4w9WgXcQ&si=Zq8u1X0aPb3Lw7Yt", "https://example.org/watch?v=dQw4w9WgXcQ"),
        ("https://example.org/a.mp4?X-Amz-Signature=ab&token=1&part=2#access=3", "https://example.org/a.mp4?part=2"),
    ],
)
def test_credentials_are_no_part_of_a_name(url, public, names):
    assert public_url(url) == public and names([], [url]) == [public]
