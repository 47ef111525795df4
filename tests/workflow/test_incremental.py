"""What reruns after each kind of change. Every test starts from the same finished run."""

import os
import shutil

import pytest
from support import numbered
from support.workflow import LIGHT, Workflow, chain, jobs

from motionscape.core.files import sha256
from motionscape.run.status import status
from motionscape.run.workflow import workflow_folder

AGGREGATES = {"dataset", "report"}
EVERY_STAGE = "ingest shots segments flow spans clips"
PARTS = "Snakefile config.yaml envs profiles rules scripts src".split()  # noqa: SIM905


def copy_workflow(folder):
    for part in PARTS:
        source = workflow_folder() / part
        folder.mkdir(exist_ok=True)
        shutil.copytree(source, folder / part, copy_function=shutil.copy) if source.is_dir() else shutil.copy(
            source, folder
        )
    return folder


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    root = tmp_path_factory.mktemp("incremental") / "live"
    (root / "videos").mkdir(parents=True)
    numbered.write(root / "videos" / "a.mp4", numbered.pictures(135, cuts=[65]))
    numbered.write(root / "videos" / "b.mp4", numbered.pictures(100, cuts=[70], scene=2))
    workflow = Workflow(root / "results", root / "videos", folder=copy_workflow(root / "checkout"))
    assert jobs(workflow.run()) == chain(EVERY_STAGE, "a", "b") | AGGREGATES
    shutil.copytree(root, root.with_name("saved"), symlinks=True)
    return workflow


@pytest.fixture
def workflow(finished):
    root = finished.output.parent
    shutil.rmtree(root)
    shutil.copytree(root.with_name("saved"), root, symlinks=True)
    return finished


def test_nothing_reruns_after_a_reinstall_or_a_setting_that_changes_no_result(workflow, tmp_path):
    elsewhere = Workflow(workflow.output, workflow.videos, folder=copy_workflow(tmp_path / "reinstalled"))
    assert elsewhere.plan(cluster={"account": "lab"}, download={"pause_seconds": 1}) == set()


def test_an_added_video_runs_its_own_chain_and_a_removed_one_leaves_nothing_behind(workflow):
    before = workflow.published()
    added = shutil.copy(workflow.videos / "b.mp4", workflow.videos / "c.mp4")  # and so shares b's stored work
    os.utime(added, (1e9, 1e9))
    assert jobs(workflow.run()) == chain(EVERY_STAGE, "c") | AGGREGATES
    assert [clip["source"] for clip in workflow.clips] == ["a.mp4", "a.mp4", "b.mp4", "c.mp4"]
    assert workflow.plan() == set()

    own_file = (workflow.output / "dataset" / workflow.clips[-1]["file_name"]).with_name("my-notes.mp4")
    own_file.write_text("not the workflow's")
    added.unlink()
    assert "This run would drop" in workflow.run(fails=True)
    assert jobs(workflow.run(prune=True)) == AGGREGATES
    own_file.unlink()
    assert workflow.published() == before


def test_a_replaced_file_is_noticed_though_its_date_is_older(workflow):
    os.utime(numbered.write(workflow.videos / "b.mp4", numbered.pictures(80, scene=7)), (1e9, 1e9))
    assert jobs(workflow.run()) == chain(EVERY_STAGE, "b") | AGGREGATES
    assert [(clip["source"], clip["end_frame"]) for clip in workflow.clips] == [
        ("a.mp4", 65),
        ("a.mp4", 135),
        ("b.mp4", 80),
    ]
    assert len(list(workflow.output.glob("dataset/videos/*/*"))) == 3


@pytest.mark.parametrize(
    ("setting", "stages"),
    [
        ({"clips": {"crf": 20}}, "clips"),
        ({"flow": {"enabled": False}}, "spans clips"),
        ({"pose": {"enabled": True}}, "trajectories spans clips"),
        ({"precision": "float32"}, "shots segments flow spans clips"),
    ],
)
def test_a_setting_reruns_the_stages_that_use_it(setting, stages, workflow):
    assert workflow.plan(**setting) == chain(stages, "a", "b") | AGGREGATES


@pytest.mark.parametrize(("stage", "stages"), [("clips", "clips"), ("flow", "flow spans clips"), ("download", "")])
def test_an_upgrade_reruns_only_the_stages_whose_version_it_raises(stage, stages, workflow):
    for module in (workflow.folder / "src").rglob("*.py"):
        module.write_text(module.read_text() + "# a new comment\n")
    for environment in (workflow.folder / "envs").iterdir():
        environment.write_text(environment.read_text().replace("numpy==", "numpy==1"))
    table = workflow.folder / "src/motionscape/core/versions.py"
    table.write_text(table.read_text() + f"VERSIONS[{stage!r}] += 1\n")
    assert workflow.plan() == (chain(stages, "a", "b") | AGGREGATES if stages else set())


def test_what_is_current_does_not_depend_on_snakemakes_own_records(workflow):
    shutil.rmtree(workflow.output / ".snakemake")
    assert workflow.plan() == set()
    assert workflow.plan(clips={"crf": 20}) == chain("clips", "a", "b") | AGGREGATES
    # Nor on dates: here a stage has run since the ones after it, and no file shows that.
    workflow.run("segments", segments={"min_seconds": 1})
    shutil.rmtree(workflow.output / ".snakemake")
    for path in workflow.output.glob("work/videos/*/segments.json"):
        os.utime(path, ns=(path.with_name("shots.npz").stat().st_mtime_ns + 1,) * 2)
    assert workflow.plan(segments={"min_seconds": 1}) == chain("flow spans clips", "a", "b") | AGGREGATES


def test_damage_in_the_store_and_edits_of_published_files_are_mended_and_the_edits_saved(workflow):
    before, (first, second, _) = workflow.published(), workflow.clips
    stored = {sha256(path): path for path in workflow.output.glob("work/store/clips/*/*/*/result.mp4")}
    os.truncate(halved := stored[second["video_sha256"]], halved.stat().st_size // 2)
    (workflow.videos / "a.mp4").touch()
    workflow.run()
    assert workflow.published() == before and sha256(halved) == second["video_sha256"]

    with (workflow.output / "dataset" / first["file_name"]).open("ab") as file:
        file.write(b"the user's")
    assert sha256(stored[first["video_sha256"]]) == first["video_sha256"]
    assert jobs(workflow.run()) == chain("clips", "a") | AGGREGATES and workflow.published() == before
    assert (workflow.output / "dataset.edited" / first["file_name"]).read_bytes().endswith(b"the user's")


def test_the_dataset_stays_readable_while_its_job_fails(workflow):
    before = workflow.published()
    (workflow.folder / "scripts" / "dataset.py").write_text("def main(job):\n    raise MemoryError\n")
    workflow.run(selection={"seed": 5}, fails=True)
    assert workflow.published() == before
    printed = "\n".join(status(workflow.output))
    assert "is not complete" in printed and "dataset failed: MemoryError" in printed and "Kept 3 clips" in printed


def test_a_threshold_recomputes_only_the_spans_that_it_changed(workflow):
    before, clips = workflow.stored(), workflow.clips
    assert jobs(workflow.run(segments={"min_seconds": 1})) == chain("segments flow spans clips", "a", "b") | AGGREGATES
    new = workflow.stored() - before
    assert [clip["clip_id"] for clip in workflow.clips[:3]] == [clip["clip_id"] for clip in clips]
    assert (workflow.clips[3]["start_frame"], workflow.clips[3]["end_frame"]) == (70, 100)
    assert [sum(path.parts[0] == kind for path in new) for kind in ("flow", "clips")] == [1, 1]


def test_a_stage_that_failed_under_new_settings_is_not_skipped_by_the_next_run(workflow):
    script = workflow.folder / "scripts" / "segments.py"
    working = script.read_text()
    script.write_text("def main(job):\n    raise MemoryError\n")
    workflow.run("segments", segments={"min_seconds": 1}, fails=True)
    script.write_text(working)
    assert workflow.plan(segments={"min_seconds": 1}) == chain("segments flow spans clips", "a", "b") | AGGREGATES


def test_tidy_frees_proxies_and_unused_work_but_no_caption_and_reruns_nothing(workflow):
    store = workflow.output / "work" / "store"
    paid, unused = (store / kind / "ab" / "cdef" / "entry.json" for kind in ("captions", "flow"))
    for entry in paid, unused:
        entry.parent.mkdir(parents=True)
        entry.write_text("{}")
    published, before = workflow.published(), workflow.stored()
    Workflow(workflow.output, None, folder=workflow.folder).run("tidy")  # even without saying which videos
    assert not list(workflow.output.rglob("proxy.mp4"))
    assert workflow.stored() == {path for path in before if path.parts[0] != "proxies"} - {unused.relative_to(store)}
    assert workflow.published() == published and workflow.plan() == set()


def test_tidy_spares_the_published_work_after_a_run_that_stopped_halfway(workflow):
    before = {path for path in workflow.stored() if path.parts[0] != "proxies"}
    workflow.run("flow", segments={"min_seconds": 3})  # after which no video's own jobs use most of it
    workflow.run("tidy")
    assert workflow.stored() >= before
    (workflow.output / "edits.csv").write_text("video,start,end,action\na.mp4,1,3,keep\n")
    workflow.run()  # which needs the proxies back
    assert [(clip["end_frame"], clip["kept_by_user"]) for clip in workflow.clips] == [(135, True), (70, False)]


def test_new_prompts_run_no_model_on_the_video(workflow):
    config = LIGHT | {"relevance": {"threshold": 0}}
    relevant = Workflow(workflow.output, workflow.videos / "b.mp4", config, workflow.folder)
    relevant.config["prune"] = True
    relevant.run()
    before = relevant.stored()
    ran = jobs(relevant.run(relevance={"threshold": 0, "wanted": ["a coloured texture"]}))
    assert ran == {"relevance_prompts"} | chain("relevance segments flow spans clips", "b") | AGGREGATES
    assert relevant.stored() == before
