"""The workflow through a real Slurm, in its conda environments."""

import re
import shutil
import subprocess

import pytest
from support import numbered, slurm
from support.workflow import LIGHT, Workflow

from motionscape.render.flight import Flight
from motionscape.run.workflow import PACKAGE, workflow_folder

pytestmark = [
    pytest.mark.cluster,
    pytest.mark.skipif(not (slurm.is_available() and shutil.which("conda")), reason="needs Slurm, conda and root"),
]
PROFILE = ["--profile", "slurm", *slurm.POLLING.split()]
CLUSTER = {"account": "lab", "partition": "plain", "gpu_partition": "graphics", "gpu_model": "pretend"}


@pytest.fixture(scope="module")
def cluster():
    with slurm.running_slurm() as running:
        yield running


def requests(cluster):
    """The options of each sbatch call so far, by rule."""
    found = {}
    for line in cluster.requests.read_text().splitlines():
        if rule := re.search(r"--comment rule_(\w+?)(?:_video|_wildcards| )", line):
            found.setdefault(rule[1], []).append(line.partition("--wrap")[0])
    cluster.requests.unlink()
    return found


def test_a_run_with_a_cancelled_job_gives_the_clips_of_a_local_run(cluster, tmp_path):
    Flight(seed=3, seconds=2.5).write(tmp_path / "flight.mp4")
    config = {"device": "cpu", "cluster": CLUSTER, "export": {"formats": ["tum"]}}
    remote = Workflow(tmp_path / "remote", tmp_path / "flight.mp4", config, environment=cluster.environment)
    with (tmp_path / "printed").open("w") as printed:
        process = remote.start(*PROFILE, to=printed)
        slurm.wait_until(
            lambda: process.poll() is not None or list(remote.output.glob("work/unfinished/shots *")), 1500
        )
        queue = cluster.call("squeue", "--noheader", "--format=%i %k")
        cluster.call("scancel", *re.findall(r"(\d+) rule_shots", queue))
        assert process.wait() == 0, (tmp_path / "printed").read_text()[-6000:]

    asked = requests(cluster)
    assert set(asked) >= set("ingest relevance shots segments captions trajectories flow spans clips dataset".split())  # noqa: SIM905
    assert not {"clip_weights", "caption_weights"} & set(asked)  # compute nodes may be offline
    assert all(
        "--gpus" not in each and "-p plain" in each and "-A lab" in each for rule in asked.values() for each in rule
    )
    first, second = ([int(re.search(rf"{flag} (\d+)", each)[1]) for flag in ("--mem", "-t")] for each in asked["shots"])
    assert second == [2 * value for value in first]

    local = Workflow(tmp_path / "local", remote.videos, config)
    local.run()
    assert len(remote.clips) == 1 and remote.clips[0]["caption"] and remote.clips == local.clips
    assert remote.published().keys() == local.published().keys()


def test_only_model_rules_ask_for_a_gpu_and_one_that_cannot_use_it_says_so(cluster, tmp_path):
    video = numbered.write(tmp_path / "a.mp4", numbered.pictures(70))
    workflow = Workflow(tmp_path / "results", video, {"cluster": CLUSTER}, environment=cluster.environment)
    planned = re.findall(r"rule (\w+):\n(?:    .*\n)*?    resources: .*\bgpu=1", workflow.run(*PROFILE, "--dry-run"))
    assert set(planned) == {"relevance_video", "shots_video", "captions_video"}

    printed = workflow.run("shots", *PROFILE, "--retries", "0", fails=True, **LIGHT)
    asked = requests(cluster)
    assert "--gpus" not in asked["ingest"][0] and "-p plain" in asked["ingest"][0]
    assert "--gpus=pretend:1" in asked["shots"][0] and "-p graphics" in asked["shots"][0]
    assert "a.mp4: shots failed: This job should run on a GPU" in printed and "CPU-only" not in printed


# Each back end's libraries are imported only when it runs, so they are named here.
EVERYTHING = {
    "pose": {"backend": "droid"},
    "flow": {"backend": "ptlflow"},
    "export": {"formats": ["tum", "release"]},
    "experiments": {"continuation": {"generators": ["cosmos"]}},
}
LATE_IMPORTS = {
    "base": "motionscape.stages.captions.remote motionscape.stages.flow.dis",
    "models": "open_clip transformers torchmetrics motionscape.stages.captions.describer",
    "ptlflow": "ptlflow motionscape.stages.flow.learned",
    "cosmos": "diffusers.pipelines.cosmos.pipeline_cosmos2_5_predict cosmos_guardrail",
}


@pytest.mark.parametrize("name", LATE_IMPORTS)
def test_each_environment_alone_can_import_its_scripts(name, tmp_path):
    workflow = Workflow(tmp_path / "results", None, EVERYTHING)
    workflow.run("all", "continuation", *PROFILE, "--conda-create-envs-only")
    listed = workflow.run("all", "continuation", *PROFILE, "--list-conda-envs")
    prefix = workflow.output / re.search(rf"envs/{name}\.yaml\s+(\S+)", listed)[1]

    rules = "".join(path.read_text() for path in (workflow_folder() / "rules").glob("*.smk"))
    scripts = re.findall(rf'conda:\n +"\.\./envs/{name}\.yaml"\n(?:    .*\n)*?.*job\(\s*"(\w+)"', rules)
    assert scripts
    (tmp_path / "library").mkdir()
    (tmp_path / "library" / "motionscape").symlink_to(PACKAGE)
    code = f"import sys; sys.path += {[str(tmp_path / 'library'), str(workflow_folder() / 'scripts')]}; "
    code += f"import {', '.join(['motionscape.run.execute', *scripts, *LATE_IMPORTS[name].split()])}"
    subprocess.run([prefix / "bin" / "python", "-I", "-c", code], check=True, cwd=tmp_path)
