"""Awkward input, through the whole workflow."""

import numpy as np
import pytest
from support import formats, numbered
from support.site import serve
from support.workflow import LIGHT, Workflow, chain, jobs, motionscape

from motionscape.core.files import sha256
from motionscape.sources.urls import public_url

WITHOUT_FLOW = LIGHT | {"flow": {"enabled": False}}


def assert_exact(workflow):
    for clip in workflow.clips:
        frames = numbered.numbers(workflow.output / "dataset" / clip["file_name"])
        assert frames == list(range(clip["start_frame"], clip["end_frame"]))


def test_any_name_works_and_bad_files_do_not_stop_the_rest(tmp_path):
    folder = tmp_path / "my {videos} 100%"
    (folder / "train").mkdir(parents=True)
    name = 'train/-it\'s "a" {wild} $(card) 100%d; v1.2 空撮 🚁.MP4'
    source = numbered.write(folder / name, numbered.pictures(72), times=formats.VARIABLE_TIMES, format="mp4")
    (folder / "empty.mp4").touch()
    before = sha256(source)
    workflow = Workflow(folder / "out {put}", folder, WITHOUT_FLOW)
    printed = workflow.run()

    (clip,) = workflow.clips
    assert clip["source"] == name and clip["clip_id"].replace("_", "").isalnum() and "train" not in clip["file_name"]
    assert clip["frame_times_s"] == pytest.approx(formats.VARIABLE_TIMES, abs=1e-4)
    assert clip["caption"] is None and clip["cameras"] is None and clip["flow_mean"] is None
    assert_exact(workflow)
    empty = {"source": "empty.mp4", "start_frame": 0, "end_frame": 0, "start_s": 0, "end_s": 0}
    assert workflow.rejected == [empty | {"stage": "ingest", "reason": "the file is empty"}]
    assert "Kept 1 clip" in printed and "empty.mp4: the file is empty" in printed
    assert sha256(source) == before and workflow.plan() == set()


def test_a_sheet_of_urls_with_a_removed_video_and_a_failing_one(tmp_path):
    video = numbered.write(tmp_path / "a.mp4", numbered.pictures(200)).read_bytes()
    pages = {"/hunter2/good.mp4": video, "/busy.mp4": 429}
    with serve(pages) as site:
        urls = [f"http://{site.host}/{name}.mp4" for name in ("hunter2/good", "gone", "busy")]
        good, gone, busy = map(public_url, urls)
        secret = urls[0].replace("//", "//me:hunter2@") + "?pw=hunter2"
        rows = ["URL;Start;End;Pilot;Weather", f"{secret};0,5;0:03;Ann;calm", f"{secret};4;;Bo", *urls[1:]]
        (tmp_path / "videos.csv").write_text("\n".join(rows), encoding="utf-8-sig")
        download = {"folder": tmp_path / "downloads", "pause_seconds": 0}
        workflow = Workflow(tmp_path / "results", tmp_path / "videos.csv", WITHOUT_FLOW | {"download": download})

        printed = workflow.run(fails=True)
        assert f"{busy}: download failed" in printed and "download.log" in printed and f'exclude=["{busy}"]' in printed
        workflow.config["exclude"] = [busy]
        assert jobs(workflow.run()) == {"dataset", "report"}

        columns = "source", "url", "start_frame", "end_frame", "pilot", "sheet_weather"
        assert [[clip[name] for name in columns] for clip in workflow.clips] == [
            [good, None, 15, 90, "Ann", "calm"],
            [good, None, 120, 200, "Bo", None],
        ]
        assert_exact(workflow)
        assert {(row["source"], row["start_frame"], row["stage"]) for row in workflow.rejected} == {
            (gone, 0, "download"),
            (good, 0, "ingest"),
            (good, 90, "ingest"),
        }
        holders = [
            file.name for file in workflow.output.rglob("*") if file.is_file() and b"hunter2" in file.read_bytes()
        ]
        assert holders == ["run.json"] and "hunter2" not in printed

        pages["/gone.mp4"] = video
        assert workflow.plan() == set()
        ran = jobs(workflow.run(download=download | {"retry_unavailable": True}))
        assert ran == chain("download ingest shots segments spans clips", "video") | {"dataset", "report"}
        assert gone in {clip["source"] for clip in workflow.clips} and workflow.plan() == set()


def test_a_mistake_stops_the_run_at_once_without_a_traceback(tmp_path):
    printed = Workflow(tmp_path / "results", tmp_path).run(segments={"min_secs": 1}, fails=True)
    assert "segments.min_secs is not a setting. Did you mean min_seconds?" in printed and "Traceback" not in printed
    assert not (tmp_path / "results").exists()


def test_a_repeated_key_stops_the_run(tmp_path):
    (tmp_path / "mine.yaml").write_text("pose:\n  enabled: false\npose:\n  backend: droid\n")
    command = ["run", "-o", tmp_path / "results", "--", "--dry-run"]
    assert "line 3: pose is given twice" in motionscape(*command, "--configfile", tmp_path / "mine.yaml", fails=True)
    assert "flow.enabled is given twice" in motionscape(
        *command, "--config", "flow={enabled: 0, enabled: 1}", fails=True
    )


@pytest.mark.slow
def test_ordinary_real_videos_are_accounted_for_frame_by_frame(test_data, tmp_path):
    folder = test_data / "footage" / "ordinary"
    workflow = Workflow(tmp_path / "results", folder, WITHOUT_FLOW | {"segments": {"min_seconds": 0}})
    workflow.run()
    for video in folder.iterdir():
        rows = [row for row in workflow.clips + workflow.rejected if row["source"] == video.name]
        frames = np.concatenate([np.arange(row["start_frame"], row["end_frame"]) for row in rows])
        assert sorted(frames) == list(range(len(numbered.decode(video)))) and "clip_id" in rows[0]
