import os
import re
import stat

import pytest

from motionscape.core.errors import RunError
from motionscape.sources.listing import list_sources
from motionscape.sources.time_ranges import TimeRange
from motionscape.sources.urls import without_credentials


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
    files += ["lost+found/x.mp4", "#recycle/x.mp4"]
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
    assert source.name == "day/a.mp4"
    assert [each.time_range for each in source.excerpts] == [TimeRange(0, 5), TimeRange(9)]


@pytest.mark.parametrize(
    ("exclude", "left"),
    [
        ("a.mp4", ["day/a.mp4", "day/b[1].mp4"]),
        ("b[1].mp4", ["a.mp4", "day/a.mp4"]),
        ("day", ["a.mp4"]),
        ("in/day/a.mp4", ["a.mp4", "day/b[1].mp4"]),
        ("*a.mp4", ["day/b[1].mp4"]),
        ("b*", ["a.mp4", "day/a.mp4"]),
        ("*A.MP4", ["day/b[1].mp4"]),
        ("in/day/*", ["a.mp4"]),
    ],
)
def test_exclude(exclude, left, names, caplog):
    assert names(["in/a.mp4", "in/day/a.mp4", "in/day/b[1].mp4"], ["in"], [exclude]) == left
    assert not caplog.text


def test_an_exclusion_that_fits_nothing_is_pointed_out(names, caplog):
    assert names(["in/a.mp4", "in/private.mp4"], ["in"], ["a.mp4", "privat.mp4"]) == ["private.mp4"]
    assert caplog.messages == ["`exclude` matches no video with: privat.mp4"]


def test_excluding_a_url_spares_another_with_the_same_public_part(names):
    urls = [f"https://example.org/get?asset={letter * 20}" for letter in "ab"]
    first, second = names([], urls)
    assert names([], urls, [urls[1]]) == names([], urls, [second]) == [first]
    assert names([], urls, [urls[0]]) == names([], urls, [first]) == [second]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("gone.mp4", "no file or folder 'gone.mp4'"),
        ("in", "holds no video"),
        ("in/list.xlsx", 'Save it as "CSV UTF-8"'),
        ("http://[example.org/a.mp4", "is not valid"),
        ("https://me:hun#ter2@example.org/a.mp4", "^videos: the URL at example.org is not valid"),
    ],
)
def test_nothing_to_read_stops_the_run(entry, message, names):
    with pytest.raises(RunError, match=message):
        names(["in/notes.txt", "in/list.xlsx"], [entry])


@pytest.mark.parametrize("form", ["get?key={}", "share?token={}", "flight?pass={}", "#/video/{}"])
def test_videos_that_differ_only_in_what_may_be_a_secret_are_not_taken_for_one(form, names):
    listed = names([], [f"https://example.org/{form.format(word)}" for word in ("first", "second")])
    assert len(listed) == 2 and "first" not in str(listed) and "second" not in str(listed)


def test_a_file_under_two_signatures_is_one_video(names):
    assert len(names([], ["https://example.org/a.MP4?sig=1", "https://me:pw@example.org/a.MP4?sig=2"])) == 1


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("From https://me:pw@example.org/a?token=1, by Ann", "From https://example.org/a, by Ann"),
        ("https://example.org/a?p=2 shows take #3. Keep it?", "https://example.org/a?p=2 shows take #3. Keep it?"),
        ("https://example.org/my flight.mp4?sig=1", "https://example.org/my flight.mp4"),
        ("http://[to follow]", "http://[to follow]"),
    ],
)
def test_text_loses_its_credentials_and_nothing_else(text, public):
    assert without_credentials(text) == public


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_text_file_is_a_list(ending, names, tmp_path):
    lines = ["\ufeff# Monday", "day/a, b.mp4", "", ' "c d.mp4" ', "more", "https://vimeo.com/76979871"]
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "list.TXT").write_bytes(ending.join(lines).encode())
    listed = names(["in/day/a, b.mp4", "in/c d.mp4", "in/more/e.mp4"], ["in/list.TXT"])
    assert listed == ["day/a, b.mp4", "c d.mp4", "more/e.mp4", "https://vimeo.com/76979871"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.mp4\n\ngone.mp4", "list.txt, line 3: there is no file"),
        ("# none yet\n", "lists no videos"),
        ("list.txt", "is itself a list"),
        ("https://example.org/a https://example.org/b", "line 1: there is more than a URL"),
    ],
)
def test_a_bad_list_names_line_and_cause(text, message, names, tmp_path):
    (tmp_path / "list.txt").write_text(text)
    with pytest.raises(RunError, match=message):
        names(["a.mp4"], ["list.txt"])


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("b.mp4", lambda path: path.symlink_to("unmounted/b.mp4"), "link to unmounted/b.mp4, which is not there"),
        ("card", lambda path: path.symlink_to("unmounted"), "link to unmounted"),
        ("b.mp4", lambda path: path.symlink_to("b.mp4"), "link to b.mp4"),
        ("b.mp4", os.mkfifo, "named pipe"),
        ("b.mp4", lambda path: os.mknod(path, stat.S_IFSOCK), "socket"),
        ("b.mp4", lambda path: path.symlink_to(os.devnull), "device"),
    ],
)
def test_what_is_no_file_is_skipped_in_a_folder_and_refused_by_name(name, make, cause, names, tmp_path, caplog):
    (tmp_path / "in").mkdir()
    make(tmp_path / "in" / name)
    assert names(["in/a.mp4"], ["in"]) == ["a.mp4"]
    (warning,) = caplog.messages
    assert f"in/{name}" in warning and cause in warning
    with pytest.raises(RunError, match=f"in/{name}.*{cause}"):
        names([], [f"in/{name}"])
