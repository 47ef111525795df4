import json
import shutil
from dataclasses import replace
from unittest.mock import patch

import cv2
import pyarrow.parquet as pq
import pytest
from support.datasets import Footage, add_video, build, contents, hugging_face, publish, settings

from motionscape.api import open_dataset
from motionscape.config.export import WindowSettings
from motionscape.core.errors import RunError
from motionscape.core.files import link, read_json, sha256
from motionscape.core.layout import Layout
from motionscape.records.ledger import Ledger
from motionscape.records.schema import CLIP_COLUMNS
from motionscape.records.tally import Tally
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion
from motionscape.sources.edits import Edit
from motionscape.sources.source import Excerpt
from motionscape.sources.time_ranges import TimeRange
from motionscape.stages.dataset.provenance import write_provenance
from motionscape.stages.ingest.stage import write_unreadable
from motionscape.video.writer import write_video
from motionscape.windows import windows_of

CONFIG = settings(selection={"validation_share": 0.33, "test_share": 0.33})
FAST = Flight(1, (320, 180), seconds=2.5, motion=Motion(speed=40, weave_deg=25))


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Two different flights, and a copy of the first: trimmed, shrunk, at another rate, between bars and compressed."""
    sheet = [Excerpt(columns={"group": "north", "pilot": "007", "split": "mine", "pose_file_name": "a.txt"})]
    other = Footage("test.mp4", Flight(2, (160, 90), seconds=1), excerpts=sheet)
    layout, sources = build(tmp_path_factory.mktemp("dataset"), [Footage("train.mp4", FAST), other], CONFIG)
    frames = open_dataset(layout.root)[1].frames(number for number in range(23, 70) if number % 5)
    small = (
        cv2.copyMakeBorder(cv2.resize(f, (214, 120), interpolation=cv2.INTER_AREA), 20, 20, 0, 0, 0) for f in frames
    )
    write_video(path := layout.root / "copy.mp4", small, 24, crf=30)
    return layout, [*sources, add_video(layout, Footage("a copy.mp4", FAST), CONFIG, path)]


@pytest.fixture
def run(made, tmp_path):
    return Layout(shutil.copytree(made[0].root, tmp_path / "run")), made[1]


def by_source(layout):
    return {clip["source"]: clip for clip in open_dataset(layout.root)}


def test_a_copy_joins_the_group_and_the_split_of_its_original(run):
    layout, sources = run
    before = {name: clip["split"] for name, clip in by_source(layout).items()}
    publish(layout, sources, CONFIG)
    clips = by_source(layout)
    original = clips["train.mp4"]["clip_id"]
    assert {name: (clip["duplicate_group"], clip["best_copy"], clip["split"]) for name, clip in clips.items()} == {
        "train.mp4": (original, True, before["train.mp4"]),
        "a copy.mp4": (original, False, before["train.mp4"]),
        "test.mp4": (None, True, before["test.mp4"]),
    }


def test_a_group_in_the_sheet_ties_videos_into_one_split(run):
    layout, (first, second, _) = run
    for seed in range(6):
        config = settings(selection={"validation_share": 0.33, "test_share": 0.33, "seed": seed})
        publish(layout, [replace(first, excerpts=second.excerpts), second], config)
        assert len({clip["split"] for clip in open_dataset(layout.root)}) == 1


def test_rows_hold_the_sheet_as_text_and_the_sums_of_their_files(made):
    layout, sources = made
    clip = by_source(layout)["test.mp4"]
    assert (clip["pilot"], clip["sheet_split"], clip["pose_file_name_text"]) == ("007", "mine", "a.txt")
    assert (clip["video_sha256"], clip["cameras_sha256"]) == (sha256(clip.video), sha256(clip.root / clip["cameras"]))
    assert set(Ledger.load(layout.video(sources[0].id).ledger).clips[0]) <= {column.name for column in CLIP_COLUMNS}


def test_hugging_face_loads_it_as_a_video_folder_whatever_the_sources_are_called(made, tmp_path):
    import datasets

    loaded = hugging_face("videofolder", data_dir=str(made[0].dataset), cache_dir=str(tmp_path))
    assert list(loaded) == ["train"]
    rows = list(loaded["train"].cast_column("video", datasets.Video(decode=False)))
    assert {row["source"]: row["video"]["path"] for row in rows} == {
        name: str(clip.video) for name, clip in by_source(made[0]).items()
    }


def test_a_rerun_after_a_failure_gives_the_same_files_and_spares_the_users(run):
    layout, sources = run
    own = by_source(layout)["test.mp4"].video.with_name("notes.mp4")
    own.write_text("the user's")
    expected = contents(layout.dataset)

    def fail_late(existing, new):
        link(existing, new)
        new.with_name(".partial-0123.mp4").touch()
        raise OSError

    with patch("motionscape.stages.dataset.stage.link", fail_late), pytest.raises(OSError):
        publish(layout, sources, CONFIG)
    publish(layout, sources[:2], CONFIG)
    assert contents(layout.dataset) == expected

    publish(layout, sources[:1], settings(clips={"videos": False}))
    (clip,) = open_dataset(layout.dataset)
    assert set(contents(layout.dataset)) == {"metadata.parquet", clip["cameras"], str(own.relative_to(layout.dataset))}
    with pytest.raises(RunError, match="has no video"):
        next(clip.frames())


def test_of_two_rows_for_a_clip_the_first_wins_but_any_can_keep_its_video_back(run):
    layout, (first, *_) = run
    of_folder, of_file = {"publish": "yes", "pilot": "Ann"}, {"publish": "No", "pilot": "Bo", "place": "Alps"}
    publish(layout, [replace(first, excerpts=[Excerpt(columns=of_folder), Excerpt(columns=of_file)])], CONFIG)
    (clip,) = open_dataset(layout.root)
    assert (clip["publish"], clip["pilot"], clip["place"]) == ("No", "Ann", "Alps")


def test_a_newer_format_is_not_opened_as_if_it_were_ours(run):
    layout, _ = run
    table = pq.read_table(layout.metadata)
    pq.write_table(table.replace_schema_metadata({"motionscape_format_version": "2"}), layout.metadata)
    with pytest.raises(RunError, match="format version 2"):
        open_dataset(layout.root)


def test_the_users_caption_reaches_the_clip_and_the_windows_that_it_covers(run):
    layout, (first, second, _) = run
    edits = [
        Edit(2, [second.name], caption="Mine, word for word"),
        Edit(3, [first.name], time_range=TimeRange(0, 1), caption="A red barn."),
        Edit(4, [first.name], time_range=TimeRange(60), action="drop"),
        Edit(5, [], action="keep"),
    ]
    publish(layout, [first, second], CONFIG, edits=edits)
    whole, partly = by_source(layout)[second.name], by_source(layout)[first.name]
    assert (whole["caption"], whole["caption_source"], whole["weather"]) == ("Mine, word for word", "user", "sunny")
    assert partly["caption_source"] == "mixed" and partly["caption_scene"] == "A village among fields. A red barn."
    early, late = (window.columns for window in windows_of(partly, WindowSettings(frames=35)))
    assert (early["caption"], early["caption_source"]) == ("A red barn.", "user")
    assert late["caption_source"] == "model" and "barn" not in late["caption"]
    assert read_json(layout.tally, Tally).idle_edits == {
        "row 4": "the video has no frames there",
        "row 5": "it matches no video or clip",
    }


def test_a_published_video_that_can_no_longer_be_read_is_not_dropped_unasked(run):
    layout, (first, second, _) = run
    before = contents(layout.dataset)
    layout.video(first.id).proxy.unlink()
    write_unreadable(layout.video(first.id), "the video was removed")
    Ledger([], []).save(layout.video(first.id).ledger)
    with pytest.raises(RunError, match=r"can no longer be read, such as train\.mp4"):
        publish(layout, [first, second], CONFIG)
    assert contents(layout.dataset) == before


def test_a_table_that_the_user_rewrote_is_saved(run):
    layout, sources = run
    pq.write_table(pq.read_table(layout.metadata).append_column("stars", [[5, 4]]), layout.metadata)
    publish(layout, sources[:2], CONFIG)
    assert "stars" in pq.read_schema(layout.root / "dataset.edited" / "metadata.parquet").names


def test_provenance_names_what_stored_work_was_made_with(tmp_path):
    jobs = [
        ("captions", {"versions": {"openai": ["1"]}, "settings_used": {"caption.temperature": [0.2]}}),
        ("captions", {"versions": {"openai": ["2"]}, "settings_used": {"caption.temperature": [0.2]}}),
    ]
    write_provenance(tmp_path / "p.json", {"caption": {"temperature": 0.9}}, jobs)
    provenance = json.loads((tmp_path / "p.json").read_bytes())
    assert provenance["settings"] == {"caption": {"temperature": 0.2}}
    assert provenance["stages"] == {"captions": {"openai": ["1", "2"]}}
