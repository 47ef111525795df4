import shutil
from unittest.mock import patch

import pyarrow.parquet as pq
import pytest
from support.datasets import Footage, build, contents, settings

from motionscape.api import open_dataset
from motionscape.config.export import ExportSettings
from motionscape.core.errors import RunError
from motionscape.core.layout import Layout
from motionscape.core.store import Store
from motionscape.outputs.exports.check import check_filter, check_formats
from motionscape.outputs.exports.stage import FORMATS, encode_ahead, export
from motionscape.outputs.exports.withdraw import unlisted_exports, withdraw
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion
from motionscape.sources.source import Excerpt, Source
from motionscape.windows import Window

SMALL = {"size": (64, 32), "fps": 6, "frames": 4, "cosmos_frames": 3}


def written(run, target, name, **options):
    summary = export(open_dataset(run.root), name, ExportSettings(**options), target, Store(target.store))
    return summary, contents(target.exports / name)


@pytest.mark.parametrize("name", FORMATS)
def test_a_changed_filter_leaves_what_a_fresh_run_would_and_the_users_files(run, tmp_path, name):
    target, only_one = Layout(tmp_path), SMALL | {"filter": "source == 'zoom.mp4'"}
    summary, fresh = written(run, target, name, **only_one)
    assert (summary.filtered_out, summary.clips, summary.windows) == (2, 1, {"train": 2})
    shutil.rmtree(target.store)
    written(run, target, name, **SMALL)
    (target.exports / name / "train" / "mine.txt").write_text("mine")
    assert written(run, target, name, **only_one)[1] == fresh | {"train/mine.txt": b"mine"}

    assert not unlisted_exports(target, [name])
    withdraw(target, unlisted_exports(target, []))
    assert contents(target.exports) == {f"{name}/train/mine.txt": b"mine"}


def test_once_the_store_is_filled_no_format_decodes_anything(run, tmp_path):
    target, clips = Layout(tmp_path), open_dataset(run.root)
    options = ExportSettings(**SMALL, formats=[*FORMATS, "release"])
    for sources in ["train.mp4"], ["fisheye.mp4", "zoom.mp4"]:
        encode_ahead(clips, sources, options, Store(target.store), threads=2)
    with patch.object(Window, "images", side_effect=AssertionError):
        assert all(written(run, target, name, **SMALL, caption="scene")[0].clips == 3 for name in FORMATS)
    assert set(pq.read_table(target.exports / "tum" / "windows.parquet")["caption"].to_pylist()) == {
        "A village among fields. Low sun."
    }


def test_clips_that_a_format_cannot_use_are_counted_and_splits_are_kept_apart(tmp_path):
    flights = [Flight(1, (96, 54), fps=10, seconds=1), Flight(2, (96, 54), seconds=0.6, motion=Motion(0, yaw_dps=9))]
    footages = [Footage(f"{flight.seed}.mp4", flight) for flight in flights]
    run, _ = build(tmp_path, footages, settings(selection={"validation_share": 0, "test_share": 1}))
    summary, files = written(run, run, "nerfstudio", fps=15)
    assert summary.unusable == {"frame rate too low": 1, "camera stays in place": 1}
    assert "camera stays in place: 1" in str(summary)
    assert set(files) == {".files", "summary.json", "windows.parquet"}
    written(run, run, "tum")
    for clip in open_dataset(run.root):
        exported = run.exports / "tum/test" / clip.video.name
        assert exported.read_bytes() == clip.video.read_bytes() and not exported.samefile(clip.video)
    export(open_dataset(run.root), "tum", ExportSettings(), run, Store(run.store, hard_links=True))
    assert exported.samefile(clip.video)


@pytest.mark.parametrize(
    ("off", "works", "refused"),
    [({"clips": {"videos": False}}, "tum", "cosmos"), ({"pose": {"enabled": False}}, "webdataset", "colmap")],
)
def test_with_a_stage_off_a_format_works_or_is_refused_at_the_start(tmp_path, off, works, refused):
    with pytest.raises(RunError, match=f"The {refused} export needs"):
        check_formats(settings(**off, export={"formats": [works, refused]}))
    check_formats(
        config := settings(**off, caption={"enabled": False}, flow={"enabled": False}, export={"formats": works})
    )
    run, _ = build(tmp_path, [Footage("a.mp4", Flight(1, (96, 54), seconds=0.6))], config)
    assert sum(written(run, run, works, frames=6)[0].windows.values()) == 3


def test_a_filter_is_checked_against_our_columns_and_the_sheets():
    sources = [Source("a.mp4", excerpts=[Excerpt(columns={"pilot": "Ann"})])]
    check_filter("pilot == 'Ann' and best_copy and 'climb' in motion_tags and overlay_share < 0.1", sources)
    with pytest.raises(RunError, match="no column pilot"):
        check_filter("pilot == 'Ann'", [])
