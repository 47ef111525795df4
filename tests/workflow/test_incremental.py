"""What reruns after each kind of change. Every test starts from the same finished run."""

import os
import shutil

import pytest
from support import numbered
from support.workflow import LIGHT, Workflow, chain, jobs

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
    assert jobs(workflow.run()) == AGGREGATES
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


@pytest.mark.parametrize(
    ("module", "stages"),
    [("stages/clips/h264.py", "clips"), ("stages/flow/dis.py", "flow spans clips"), ("stages/download.py", "")],
)
def test_a_module_reruns_the_stages_that_import_it(module, stages, workflow):
    with (workflow.folder / "src" / "motionscape" / module).open("a") as file:
        file.write("CHANGED = True\n")
    assert workflow.plan() == (chain(stages, "a", "b") | AGGREGATES if stages else set())


def test_a_threshold_recomputes_only_the_spans_that_it_changed(workflow):
    before, clips = workflow.stored(), workflow.clips
    assert jobs(workflow.run(segments={"min_seconds": 1})) == chain("segments flow spans clips", "a", "b") | AGGREGATES
    new = workflow.stored() - before
    assert [clip["clip_id"] for clip in workflow.clips[:3]] == [clip["clip_id"] for clip in clips]
    assert (workflow.clips[3]["start_frame"], workflow.clips[3]["end_frame"]) == (70, 100)
    assert [sum(path.parts[0] == kind and path.suffix != ".sha256" for path in new) for kind in ("flow", "clips")] == [
        1,
        1,
    ]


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


def test_new_prompts_run_no_model_on_the_video(workflow):
    config = LIGHT | {"relevance": {"threshold": 0}}
    relevant = Workflow(workflow.output, workflow.videos / "b.mp4", config, workflow.folder)
    relevant.run()
    before = relevant.stored()
    ran = jobs(relevant.run(relevance={"threshold": 0, "wanted": ["a coloured texture"]}))
    assert ran == {"relevance_prompts"} | chain("relevance segments flow spans clips", "b") | AGGREGATES
    assert relevant.stored() == before
