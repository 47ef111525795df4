from types import SimpleNamespace

import numpy as np
import pytest
import torch
from support.tiny_cosmos import SafetyChecker, save_tiny_cosmos

from motionscape.config.experiments import ContinuationSettings, CosmosSettings
from motionscape.core.store import Store
from motionscape.models.weights import Weights, local_weights
from motionscape.outputs.experiments.continuation.cosmos import Cosmos
from motionscape.outputs.experiments.continuation.generators import chosen_generators
from motionscape.outputs.experiments.continuation.networks import Networks, fetch_networks
from motionscape.outputs.experiments.continuation.results import write_results
from motionscape.outputs.experiments.continuation.scoring import Scorer
from motionscape.outputs.experiments.pictures import read_video

CPU = torch.device("cpu")
SETTINGS = ContinuationSettings(generators="cosmos", cosmos=CosmosSettings(steps=2, min_frames=1))


def scorer(folder):
    return Scorer(2, 640, Networks(fetch_networks(False, None), CPU), Store(folder))


def test_the_benchmark_runs_through_a_tiny_pipeline(make_cases, tmp_path, monkeypatch):
    monkeypatch.setattr("diffusers.pipelines.cosmos.pipeline_cosmos2_5_predict.CosmosSafetyChecker", SafetyChecker)
    save_tiny_cosmos(tmp_path / "tiny")
    cases, outputs = make_cases(size=(64, 64), future_frames=15), tmp_path / "outputs"

    def generate():
        cosmos = Cosmos(SETTINGS.cosmos, local_weights(tmp_path / "tiny"), CPU, 0)
        cosmos.write_outputs(outputs, cases, SETTINGS.conditions, Store(tmp_path))
        return {path.relative_to(outputs).as_posix(): path.stat().st_ino for path in outputs.glob("*/*")}

    made = generate()
    assert set(made) == {"none/left.mp4", "none/right.mp4", "caption/left.mp4", "caption/right.mp4", "pose/right.mp4"}
    assert generate() == made
    plain, posed = (np.array(list(read_video(outputs / name))) for name in ("none/right.mp4", "pose/right.mp4"))
    assert len(np.unique(plain, axis=0)) == len(plain) == 21
    assert not np.array_equal(plain, posed)

    write_results(tmp_path / "out", cases, chosen_generators(SETTINGS, cases, [outputs]), scorer(tmp_path), 1)
    page = (tmp_path / "out/index.html").read_text("utf-8")
    assert "cosmos: pose, as a motion description has no output for 1 of 2" in page


def test_a_perfect_model_gets_a_perfect_score(cases, tmp_path):
    """Like Cosmos, this one repeats the five frames that it is given, and then runs on past the target."""
    case, size = cases[0], cases[0].info.size

    def foresee(video, num_frames, **others):
        assert num_frames == 93
        assert video == pytest.approx(np.array(case.last_observed(5, size)) / 255)
        frames = np.concatenate([video, np.array(case.future(size), np.float32) / 255])
        return SimpleNamespace(frames=[np.pad(frames, [(0, num_frames - len(frames)), (0, 0), (0, 0), (0, 0)])])

    cosmos = Cosmos(CosmosSettings(), Weights("perfect", tmp_path, ""), CPU, 0)
    cosmos.pipeline = foresee
    cosmos.write_outputs(tmp_path / "outputs", [case], ["none"], Store(tmp_path))
    generator = chosen_generators(SETTINGS, cases, [tmp_path / "outputs"])[1]
    assert scorer(tmp_path).result(generator, case).ranges["target"].values["psnr"] > 42  # a frame late gives under 30
