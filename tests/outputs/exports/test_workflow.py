import json

from support import numbered
from support.datasets import contents
from support.workflow import LIGHT, Workflow, jobs


def test_exports_follow_their_settings_and_rerun_no_model(tmp_path):
    video = numbered.write(tmp_path / "a.mp4", numbered.pictures(72))
    workflow = Workflow(tmp_path / "out", video, LIGHT | {"flow": {"enabled": False}, "selection": {"seed": 1}})
    exports, wanted = workflow.output / "exports", {"formats": ["cosmos"], "frames": 24, "cosmos_frames": 23}

    assert "there is no column flow_meen" in workflow.run(fails=True, export=wanted | {"filter": "flow_meen > 1"})
    assert not (workflow.output / "work" / "videos").exists()

    workflow.run(export=wanted | {"filter": "'{a}' not in source"})
    videos = sorted(exports.glob("cosmos/*/videos/*.mp4"))
    assert [numbered.numbers(video) for video in videos] == [list(range(at, at + 24)) for at in (0, 24, 48)]
    assert (workflow.output / "report" / "index.html").exists()

    assert "export.formats no longer lists: cosmos" in workflow.run(fails=True)
    printed = workflow.run(export={"formats": ["webdataset"], "frames": 24, "filter": "seconds > 60"}, prune=True)
    assert jobs(printed) == {"export_part", "export_format", "export_withdraw", "report"}
    assert set(contents(exports)) == {f"webdataset/{name}" for name in (".files", "summary.json", "windows.parquet")}
    assert json.loads((exports / "webdataset" / "summary.json").read_bytes())["filtered_out"] == 1
