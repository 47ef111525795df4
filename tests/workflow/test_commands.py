"""The ways to start the workflow, and to look at it."""

import itertools
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv

import pyarrow.parquet as pq
import pytest
from snakemake.cli import parse_config
from support import numbered
from support.workflow import Workflow, jobs

from motionscape.cli import main
from motionscape.config.loading import load_config
from motionscape.config.trees import dotted
from motionscape.run.command import snakemake_command
from motionscape.run.workflow import workflow_folder

OFF = [f"{stage}={{enabled: false}}" for stage in ("relevance", "caption", "pose", "flow")]
DIAGRAM = "download ingest relevance shots segments captions trajectories flow spans clips dataset report exports"


def run(*command, **options):
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert result.returncode == 0, result.stdout[-4000:]
    return result.stdout


def test_our_settings_join_the_users_instead_of_replacing_them():
    command = snakemake_command(
        {"videos": ["a: b.mp4"]}, [], "paper", None, ["-C", "device=cpu", "--configfile=mine.yaml", "--", "shots"]
    )
    paper = str(workflow_folder() / "presets" / "paper.yaml")
    assert command[-8:] == [
        "-C",
        'videos=["a: b.mp4"]',
        "device=cpu",
        "--configfile",
        paper,
        "mine.yaml",
        "--",
        "shots",
    ]


def test_a_dotted_key_is_answered_with_the_right_form(capsys):
    assert main(["run", "--", "--config", "device=cpu", "pose.gate.limit=3"]) == 1
    assert "--set pose.gate.limit=3" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("assignment", "name", "value"),
    [
        ("pose.enabled=false", "pose.enabled", False),
        ("pose.gate.min_tracks=9", "pose.gate.min_tracks", 9),
        ("caption.validity=", "caption.validity", None),
        ("caption.validity=null", "caption.validity", None),
        ('caption.instructions=note: "boats", {cars} # too', "caption.instructions", 'note: "boats", {cars} # too'),
        ("export.size=[640, 352]", "export.size", [640, 352]),
        ("export.formats=tum,colmap", "export.formats", ["tum", "colmap"]),
        ("prune=true", "prune", True),
    ],
)
def test_set_takes_a_setting_as_the_manual_names_it(assignment, name, value):
    command = snakemake_command({}, ["relevance.enabled=false", "pose.gate.max_error_px=4", assignment], None, None, [])
    settings = load_config(parse_config(command[command.index("--config") + 1 :])).model_dump(mode="json")
    assert dict(dotted(settings)).items() >= {"pose.gate.max_error_px": 4}.items()
    assert dict(dotted(settings))[name] == value


def test_an_option_for_snakemake_is_told_its_place(capsys):
    with pytest.raises(SystemExit):
        main(["run", "a.mp4", "--dry-run"])
    assert "go after `--`" in capsys.readouterr().err


def test_make_passes_any_name_whole(tmp_path):
    video = tmp_path / 'it\'s $HOME "1", 2%.mp4'
    video.touch()
    arguments = [f"VIDEOS={video}", f"OUTPUT={tmp_path / 'out put'}", "ARGS=--dry-run --jobs 2"]
    printed = run("make", "--old-file=.venv/.installed", "run", *arguments, cwd=workflow_folder())
    assert "ingest:it_s_HOME_1_2" in jobs(printed)
    assert "gpu=0" in printed and "gpu=1" not in printed  # --jobs alone doesn't mean a cluster


def test_every_stage_is_a_target_and_the_whole_graph_is_known_without_opening_a_video(tmp_path):
    (tmp_path / "a.mp4").write_bytes(b"video")
    os.utime(tmp_path / "a.mp4", (0, 1))  # a read renews a time of access that is older than the last change
    workflow = Workflow(
        tmp_path / "results", [tmp_path / "a.mp4", "http://127.0.0.1:1/b.mp4"], {"export": {"formats": "tum"}}
    )
    assert set(workflow.run("--list-target-rules").split()) >= {*DIAGRAM.split(), "experiments", "weights", "tidy"}
    for option in "--dag", "--rulegraph":
        graph = workflow.run(option, "dot")
        assert all(f'"{stage}' in graph for stage in DIAGRAM.split()[:-1])
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    lines = re.findall(r"^ +(.*) --> (.*)", (workflow_folder() / "docs" / "running.md").read_text(), re.MULTILINE)
    drawn = {edge for line in lines for edge in itertools.product(*(side.split(" & ") for side in line))}
    assert drawn == {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graph)}
    assert (tmp_path / "a.mp4").stat().st_atime == 0
    (tmp_path / "a.mp4").read_bytes()
    if (tmp_path / "a.mp4").stat().st_atime == 0:
        pytest.skip("this file system keeps no times of access, so a read would have gone unseen")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_runs_anywhere(source, tmp_path):
    checkout, pip = tmp_path / "checkout", [sys.executable, "-m", "pip", "--quiet"]
    shutil.copytree(workflow_folder(), checkout, ignore=shutil.ignore_patterns(".*", "results", "__pycache__"))
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    if source == "git":
        for command in "init", "add .", "-c user.name=test -c user.email=test@example.org commit -m test":
            run("git", *command.split(), cwd=checkout)
    run(*pip, "wheel", *offline, "-w", tmp_path, checkout if source == "wheel" else f"git+{checkout.as_uri()}")
    venv.create(tmp_path / "env", symlinks=True)
    run(*pip, "--python", tmp_path / "env/bin/python", "install", "--no-deps", "--no-index", *tmp_path.glob("*.whl"))
    shutil.rmtree(checkout)
    # The dependencies are borrowed. Their folder's own .pth files, which point at the checkout, are not read.
    (next(tmp_path.glob("env/lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    numbered.write(tmp_path / "a.mp4", numbered.pictures(70))
    command = [tmp_path / "env/bin/motionscape", "run", "a.mp4", "--output", "out", "--"]
    planned = run(*command, "--profile", "slurm", "--dry-run", "--sdm", "env-modules", cwd=tmp_path)
    assert "gpu=1" in planned and str(tmp_path / "env") in planned
    if source == "wheel":
        assert "Kept 1 clip" in run(*command, "--config", *OFF, cwd=tmp_path)
        assert pq.read_table(tmp_path / "out/dataset/metadata.parquet")["end_frame"].to_pylist() == [70]
        run(*command, "--report", tmp_path / "snakemake.html", "--config", *OFF, cwd=tmp_path)
        assert "shots_video" in (tmp_path / "snakemake.html").read_text()
