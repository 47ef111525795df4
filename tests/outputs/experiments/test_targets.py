import csv
import inspect
import shutil

import pytest
from support.tiny_cosmos import SafetyChecker, save_tiny_cosmos
from support.workflow import Workflow

pytestmark = pytest.mark.slow


def install_checker_for_seeded_weights(folder):
    (folder / "cosmos_guardrail-0.dist-info").mkdir(parents=True)
    (folder / "cosmos_guardrail-0.dist-info/METADATA").write_text("Name: cosmos_guardrail\nVersion: 0\n")
    source = inspect.getsource(SafetyChecker).replace("SafetyChecker", "CosmosSafetyChecker")
    (folder / "cosmos_guardrail.py").write_text(f"import torch\n{source}")


def test_both_experiments_run_as_targets_and_notice_new_outputs(flights, tmp_path):
    save_tiny_cosmos(tmp_path / "tiny")
    install_checker_for_seeded_weights(tmp_path / "site")
    videos = flights["right"].write(tmp_path / "videos/right.mp4").parent
    continuation = {"split": "all", "observed_frames": 20, "future_frames": 8, "size": [128, 64], "lpips": False}
    experiments = {"flow_statistics": {"datasets": {"Raw video": {"path": videos}}}, "continuation": continuation}
    workflow = Workflow(tmp_path / "out", videos, environment={"PYTHONPATH": str(tmp_path / "site")})
    workflow.config |= {"segments": {"min_seconds": 1}, "experiments": experiments}
    results = workflow.output / "experiments"

    workflow.run("continuation_cases")
    [case] = (results / "continuation_cases").glob("*/")
    (tmp_path / "mine/none").mkdir(parents=True)
    shutil.copy(case / "future.mp4", tmp_path / f"mine/none/{case.name}.mp4")
    continuation |= {
        "generators": ["hold", "cosmos", "folder"],
        "conditions": "none",
        "folders": {"Mine": {"path": tmp_path / "mine", "context_frames": 0}},
        "cosmos": {"model": tmp_path / "tiny", "steps": 2, "min_frames": 1, "jobs": 1},
    }
    workflow.run("experiments")

    with (results / "continuation/future.csv").open() as file:
        psnr = {row["generator"]: float(row["mean"]) for row in csv.DictReader(file) if row["metric"] == "psnr"}
    assert psnr["truth"] == psnr["Mine: none"] > psnr["hold"] > psnr["cosmos: none"]
    with (results / "flow_statistics/table.csv").open() as file:
        own, raw, *_ = (float(row["mean"]) for row in csv.DictReader(file))
    assert own == pytest.approx(raw, rel=0.02)

    assert "rule continuation:" not in workflow.run("experiments", "--dry-run")
    shutil.copy(case / "observed.mp4", tmp_path / f"mine/none/{case.name}.mp4")
    assert "rule continuation:" in workflow.run("experiments", "--dry-run")
