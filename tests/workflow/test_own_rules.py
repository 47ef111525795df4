"""A user's own rule, in a folder of their own."""

import json
import re
import shutil
import tarfile

import pyarrow.parquet as pq
import pytest
from support import numbered
from support.workflow import LIGHT, Workflow, chain, jobs, motionscape

from motionscape.api import open_dataset
from motionscape.render.flight import Flight
from motionscape.run.workflow import workflow_folder

AS_MODULE = """
from motionscape.run.workflow import SNAKEFILE

module motionscape:
    snakefile: SNAKEFILE
    config: config

use rule * from motionscape

use rule shots_video from motionscape with:
    threads: 1

rule greenness_video:
    input: motionscape.VIDEO.proxy, motionscape.VIDEO.spans
    output: motionscape.VIDEO.columns("greenness")
    params: motionscape.job("greenness.py")
    shell: motionscape.RUN
"""


def test_the_example_adds_a_column_that_reaches_everything_and_outlives_reruns(tmp_path):
    mine = shutil.copytree(workflow_folder() / "examples" / "greenness", tmp_path / "mine")
    assert sum(len(path.read_text().splitlines()) for path in mine.glob("[Sg]*")) < 40
    pictures = list(numbered.pictures(140, cuts=[70]))
    for image in pictures[70:]:
        image[..., 1] = 250
    video = numbered.write(tmp_path / "a.mp4", pictures)
    export = {"formats": ["webdataset"], "filter": "green_share > 0.9"}
    workflow = Workflow(tmp_path / "out", video, LIGHT | {"flow": {"enabled": False}, "export": export}, mine)
    workflow.run()

    assert [clip["start_frame"] for clip in open_dataset(workflow.output, "green_share < 0.9")] == [0]
    (window,) = pq.read_table(workflow.output / "exports/webdataset/windows.parquet").to_pylist()
    with tarfile.open(next(workflow.output.glob("exports/webdataset/*/*.tar"))) as shard:
        sample = json.load(shard.extractfile(f"{window['window_id']}.json"))
    assert sample["green_share"] == window["green_share"] == workflow.clips[1]["green_share"] > 0.9
    assert "more green than red or blue" in (workflow.output / "report/index.html").read_text()

    assert "greenness" in Workflow(workflow.output, video, workflow.config).run(fails=True)
    assert "Nothing to be done" in motionscape("run", "-o", workflow.output)

    (mine / "Snakefile").write_text(AS_MODULE)
    (mine / "greenness.py").write_text((mine / "greenness.py").read_text().replace("== 1", "!= 1"))
    shutil.rmtree(workflow.output / ".snakemake")
    ran = jobs(workflow.run())
    assert ran == chain("greenness", "a") | {"dataset", "export_part", "export_format", "report"}
    assert workflow.clips[1]["green_share"] < 0.1


@pytest.mark.slow
def test_the_manuals_pose_back_end_takes_the_place_of_ours(tmp_path):
    page = (workflow_folder() / "docs" / "extending.md").read_text()
    snakefile, script = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    (tmp_path / "Snakefile").write_text(snakefile)
    (tmp_path / "my_poses.py").write_text(script)
    Flight(seed=3, seconds=2.5, fov_deg=90).write(tmp_path / "a.mp4")
    config = LIGHT | {"pose": {"enabled": True}, "flow": {"enabled": False}}
    ours, theirs = (Workflow(tmp_path / "out", tmp_path / "a.mp4", config, at) for at in (workflow_folder(), tmp_path))
    for workflow, name in (ours, "tracks"), (theirs, "mine"), (ours, "tracks"):
        workflow.run()
        assert [clip["pose_backend"] for clip in workflow.clips] == [name]
        assert len(list(workflow.output.glob("work/videos/*/jobs/[mt]*.json"))) == 1
