import csv
import urllib.error

import cv2
import numpy as np
import pytest
import scipy.linalg
import torch
import torchvision

from motionscape.config.experiments import ContinuationSettings
from motionscape.core.errors import RunError
from motionscape.core.store import Store
from motionscape.outputs.experiments.continuation import metrics
from motionscape.outputs.experiments.continuation.generators import (
    BASELINES,
    TRUTH,
    Computed,
    Folder,
    chosen_generators,
)
from motionscape.outputs.experiments.continuation.networks import Networks, fetch_networks
from motionscape.outputs.experiments.continuation.results import write_results
from motionscape.outputs.experiments.continuation.scoring import Scorer
from motionscape.outputs.experiments.pictures import read_video
from motionscape.video.writer import write_video

SIZE = (320, 176)
CPU = torch.device("cpu")


class SeededExtractor(torch.nn.Module):
    """Called as StyleGAN-V's I3D is."""

    def __init__(self):
        super().__init__()
        self.convolution = torch.nn.Conv3d(3, 16, 3, stride=(2, 4, 4))

    def forward(self, x, rescale: bool = True, resize: bool = True, return_features: bool = False):
        assert return_features and not rescale and not resize
        assert x.shape[1] == 3 and x.shape[3] == 224 and bool(x.min() < 0) and bool(x.abs().max() <= 1)
        return self.convolution(x).abs().mean((2, 3, 4))


@pytest.fixture(scope="module")
def scorer(tmp_path_factory):
    return Scorer(2, 640, Networks(fetch_networks(False, None), CPU), Store(tmp_path_factory.mktemp("store")))


@pytest.fixture
def seeded_networks(tmp_path, monkeypatch):
    """The real loading code, on seeded weights in the places of the real ones."""
    torch.manual_seed(0)
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    state = torchvision.models.alexnet().state_dict()
    state |= {name: torch.zeros(1).expand(value.shape) for name, value in state.items() if "classifier" in name}
    (tmp_path / "hub/checkpoints").mkdir(parents=True)
    torch.save(state, tmp_path / "hub/checkpoints/alexnet-owt-7be5be79.pth")
    torch.jit.script(SeededExtractor()).save(tmp_path / "seeded.pt")
    return Networks(fetch_networks(True, tmp_path / "seeded.pt"), CPU)


def blurred(sigma):
    return Computed(f"blur {sigma}", lambda case, size: [cv2.GaussianBlur(f, (0, 0), sigma) for f in case.future(size)])


def late(frames):
    return Computed(f"late {frames}", lambda case, size: (case.last_observed(frames, size) + case.future(size))[:16])


def read_csv(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("damaged", [[blurred(0.7), blurred(1.5), blurred(3)], [late(1), late(2), late(4)]])
def test_the_truth_scores_best_and_more_damage_scores_worse(damaged, cases, seeded_networks, tmp_path):
    scorer = Scorer(2, 160, seeded_networks, Store(tmp_path))
    write_results(tmp_path / "out", cases, [TRUTH, *damaged], scorer, 0)
    for frames in ("future", "target"):
        records = read_csv(tmp_path / "out" / f"{frames}.csv")
        for metric, worse in {"psnr": -1, "ssim": -1, "lpips": 1, "fvd": 1}.items():
            means = [float(record["mean"]) for record in records if record["metric"] == metric]
            assert (worse * np.diff(means) > 0).all(), (metric, means)
    assert "extractor is seeded.pt" in (tmp_path / "out/index.html").read_text("utf-8")


@pytest.mark.parametrize("context", [0, 1, 2, 5])
def test_outputs_line_up_with_the_truth_however_much_context_they_repeat(context, cases, scorer, tmp_path):
    case, folder = cases[0], tmp_path / "none" / cases[0].name
    folder.mkdir(parents=True)
    frames = case.last_observed(context, SIZE) + case.future(SIZE) + [np.zeros((176, 320, 3), np.uint8)] * 3
    for number, frame in enumerate(frames):
        cv2.imwrite(str(folder / f"{number}.png"), frame[..., ::-1])
    result = scorer.result(Folder("model", "none", [tmp_path], context), case)
    assert result.ranges == scorer.result(TRUTH, case).ranges
    assert result.ranges["target"].values["psnr"] == pytest.approx(58.9, abs=0.05)


def test_extrapolating_beats_holding_and_the_truth_beats_both(cases, scorer, flights):
    true, held, carried = (scorer.result(each, cases[0]).ranges["future"].values for each in (TRUTH, *BASELINES))
    assert true["psnr"] > carried["psnr"] > held["psnr"] + 1
    for error in ("rotation_error", "translation_error"):
        assert true[error] == pytest.approx(0, abs=1e-4)
    flown = 35 * 8.5 / 30 / flights["left"].trajectory.scene_depth[19]  # by the middle of the future
    assert held["translation_error"] == pytest.approx(flown, rel=0.3)
    assert held["rotation_error"] == pytest.approx(15 * 8.5 / 30, rel=0.02)
    assert held["warping_error"] == pytest.approx(0, abs=1e-9)


def test_flicker_raises_the_warping_error_by_its_square(cases):
    frame = cases[0].future(SIZE)[0] // 2
    [(error, share, _)] = metrics.warping([frame, frame + 5])
    assert error == pytest.approx((5 / 255) ** 2, rel=0.1)
    assert share > 0.9


def test_frechet_distance_agrees_with_the_textbook_formula():
    a, b = np.random.default_rng(0).normal([[[0]], [[0.5]]], [[[1]], [[2]]], (2, 60, 8))
    first, second = np.cov(a.T, bias=True), np.cov(b.T, bias=True)
    spread = np.trace(first + second - 2 * scipy.linalg.sqrtm(first @ second)).real
    assert metrics.frechet_distance(a, b) == pytest.approx(((a.mean(0) - b.mean(0)) ** 2).sum() + spread)


def test_the_page_shows_what_is_missing_and_what_failed(cases, scorer, tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (16, 176, 320, 3), np.uint8)
    write_video(tmp_path / "model/pose/left.mp4", noise, 30)
    for case in cases:
        write_video(tmp_path / f"model/none/{case.name}.mp4", case.future((640, 352)), 30)
    folders = {"my_model": {"path": tmp_path / "model", "context_frames": 0}}
    generators = chosen_generators(ContinuationSettings(generators=["hold", "folder"], folders=folders), cases, [])

    write_results(tmp_path / "out", cases, generators, scorer, 1)

    page = (tmp_path / "out/index.html").read_text("utf-8")
    assert all(text in page for text in ("LPIPS is missing", "FVD is missing", "no output for 1 of 2", "&lt;b&gt;"))
    assert {row["mean"] for row in read_csv(tmp_path / "out/future.csv") if row["metric"] in ("lpips", "fvd")} == {""}
    failures = {row["generator"]: row["failed_to_track"] for row in read_csv(tmp_path / "out/motion.csv")}
    assert failures == {"truth": "0", "hold": "0", "my_model: none": "0", "my_model: pose": "1"}
    psnr = {(r["generator"], r["case"], r["frames"]): float(r["psnr"]) for r in read_csv(tmp_path / "out/clips.csv")}
    paired = next(r for r in read_csv(tmp_path / "out/differences.csv") if r["difference"].endswith("my_model: none"))
    expected = psnr["my_model: pose", "left", "future"] - psnr["my_model: none", "left", "future"]
    assert float(paired["mean"]) == pytest.approx(expected)
    assert (tmp_path / "out/future.tex").read_text("utf-8").isascii()
    assert len(list(read_video(tmp_path / "out/videos/left.mp4"))) == 18


def test_outputs_that_are_short_broken_or_absent_stop_the_run(cases, scorer, tmp_path):
    folders = {"model": {"path": tmp_path, "context_frames": 5}}
    with pytest.raises(RunError, match="holds no output"):
        chosen_generators(ContinuationSettings(generators="folder", folders=folders), cases, [])
    write_video(tmp_path / "none/left.mp4", cases[0].future(SIZE), 30)
    (tmp_path / "none/right.mp4").write_bytes(b"half a download")
    for case, cause in zip(cases, ("has 16 frames", "not a readable video"), strict=True):
        with pytest.raises(RunError, match=cause):
            scorer.result(Folder("model", "none", [tmp_path], 5), case)


def test_lpips_is_missing_if_its_backbone_cannot_be_fetched(tmp_path, monkeypatch, cases):
    def unreachable(*args, **kwargs):
        raise urllib.error.URLError("no network")

    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setattr(torch.hub, "download_url_to_file", unreachable)
    frames = cases[0].future(SIZE)
    assert Networks(fetch_networks(True, None), CPU).lpips(frames, frames) is None
