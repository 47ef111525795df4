import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from support.droid import TrueMatcher, path_error
from support.workflow import LIGHT, Workflow

from motionscape.cameras import PixelMap, pixel_grid
from motionscape.config.loading import load_config
from motionscape.config.pose import GateSettings
from motionscape.core.store import Store
from motionscape.models.compute import Compute, choose_compute
from motionscape.models.weights import local_weights
from motionscape.poses.backends.droid import backend
from motionscape.poses.backends.droid.backend import DroidBackend
from motionscape.poses.backends.droid.slam import Slam
from motionscape.records.proxy import Crop
from motionscape.records.segments import Segment
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion
from motionscape.run.workflow import workflow_folder
from motionscape.stages.spans.gate import posed_parts
from motionscape.stages.trajectories import write_trajectories
from motionscape.timeline import Span


def published_parts(proxy, span, droid, folder):
    segment = Segment(span, Crop(0, 0, *proxy.info.proxy_size))
    write_trajectories(folder / "trajectories", proxy, [segment], droid, None, Store(folder / "store"))
    return posed_parts(folder / "trajectories", span, proxy.timeline, GateSettings(), 1)[0]


def test_good_matches_pass_the_gate_with_their_depth(ingested, seeded_checkpoint, tmp_path, monkeypatch):
    flight = Flight(size=(480, 270), fps=15, seconds=3, motion=Motion(orbit_dps=15), tilt_deg=35)
    proxy, span = ingested(flight.write(tmp_path / "orbit.mp4")), Span(5, 45)

    class Checked(TrueMatcher):
        def see(self, frame, image):
            assert image.shape == (8 * self.grid.shape[0], 8 * self.grid.shape[1], 3)
            super().see(frame, image)

    monkeypatch.setattr(backend, "Slam", lambda _, grid, *rest: Slam(Checked(flight, grid, first=5), grid, *rest))
    droid = DroidBackend(
        local_weights(seeded_checkpoint), Compute(torch.device("cpu"), torch.float32), 192 * 256, True, tmp_path
    )
    [part] = published_parts(proxy, span, droid, tmp_path)

    truth = flight.trajectory.take(span.rows)
    assert part.span == span and part.columns["pose_backend"] == "droid"
    assert path_error(part.trajectory.cam_to_world, truth.cam_to_world) < 0.005
    frames, depth, confidence = (part.arrays[name] for name in ("depth_frames", "depth", "depth_confidence"))
    assert (frames[0], frames[-1]) == (0, 39) and depth.shape == confidence.shape
    size = depth.shape[:0:-1]
    x, y = PixelMap.resize(size, flight.size).pixels(pixel_grid(size)).round().astype(int).T
    metres = np.array([flight.depth(5 + frame)[y.T, x.T] for frame in frames])
    scale = np.linalg.norm(np.ptp(truth.normalised().cam_to_world[:, :3, 3], axis=0)) * np.median(truth.scene_depth)
    scale /= np.linalg.norm(np.ptp(part.trajectory.cam_to_world[:, :3, 3], axis=0))
    assert np.median(np.abs(scale * depth / metres - 1)[confidence > 0.5]) < 0.03


def test_the_paper_preset_is_valid_and_selects_its_models():
    defaults, preset = (
        yaml.safe_load((workflow_folder() / name).read_text()) for name in ("config.yaml", "presets/paper.yaml")
    )
    config = load_config(defaults | {name: defaults.get(name, {}) | values for name, values in preset.items()})
    assert (config.pose.backend, config.pose.weights) == ("droid", None)
    assert (config.flow.backend, config.flow.model) == ("ptlflow", "raft_small")
    assert (config.relevance.threshold, config.relevance.skip_alike) == (0.2, False)
    assert (config.caption.backend, config.caption.model_name) == ("openai", "gpt-5.4-mini")
    assert config.ingest.proxy_pixels >= 854 * 480


@pytest.mark.slow
def test_seeded_weights_run_to_the_end_and_publish_no_wrong_clip(seeded_checkpoint, tmp_path):
    flights = {
        "ahead": Motion(speed=30),
        "orbit": Motion(orbit_dps=15),
        "creeping": Motion(speed=1),
        "hover": Motion(speed=0),
    }
    flights = {name: Flight(size=(480, 270), fps=12, seconds=2.25, motion=motion) for name, motion in flights.items()}
    videos = [flight.write(tmp_path / f"{name}.mp4") for name, flight in flights.items()]
    weights = Path(shutil.copy(seeded_checkpoint, tmp_path))
    pose = {"backend": "droid", "weights": weights, "droid_pixels": 96 * 128, "save_depth": True}
    workflow = Workflow(tmp_path / "out", videos, LIGHT | {"pose": pose, "flow": {"enabled": False}})
    workflow.config["cluster"] = {"max_threads": 1}  # at this size, more threads only wait for each other
    workflow.run()

    print(
        *(
            (row["source"], row["start_frame"], row["end_frame"], row.get("reason"))
            for row in workflow.clips + workflow.rejected
        ),
        sep="\n",
    )
    assert sum(row["end_frame"] - row["start_frame"] for row in workflow.clips + workflow.rejected) == 4 * 27
    assert {row["stage"] for row in workflow.rejected} == {"trajectories"}
    for clip in workflow.clips:
        poses = np.load(workflow.output / "dataset" / clip["cameras"])["cam_to_world"]
        truth = flights[Path(clip["source"]).stem].trajectory.take(slice(clip["start_frame"], clip["end_frame"]))
        np.testing.assert_allclose(poses, truth.normalised().cam_to_world, atol=0.003)

    assert not workflow.plan()
    weights.write_bytes(b"spoiled")
    os.utime(weights, (0, 0))
    assert "is not DROID-SLAM's checkpoint" in workflow.run(fails=True)


@pytest.mark.slow
def test_the_published_weights_recover_public_sequences(test_data, ingested, tmp_path):
    if not os.environ.get("MOTIONSCAPE_DROID_WEIGHTS"):
        pytest.skip("MOTIONSCAPE_DROID_WEIGHTS does not name the published droid.pth")
    weights = local_weights(Path(os.environ["MOTIONSCAPE_DROID_WEIGHTS"]))
    droid, coverage, errors = DroidBackend(weights, choose_compute(), 384 * 512, False, tmp_path), [], []
    for video in sorted((test_data / "poses").glob("*.mp4")):
        proxy, rows = ingested(video), np.loadtxt(video.with_suffix(".tum"))
        truth = np.tile(np.eye(4), (len(rows), 1, 1))
        truth[:, :3, 3] = rows[:, 1:4]
        parts = published_parts(proxy, proxy.timeline.whole, droid, tmp_path / video.stem)
        own = [path_error(part.trajectory.cam_to_world, truth[part.span.rows]) for part in parts]
        coverage.append(sum(len(part.span) for part in parts) / len(rows))
        errors += own
        print(f"{video.stem}: {coverage[-1]:.0%} of frames, errors of {', '.join(f'{e:.2%}' for e in own)} of the path")
    assert np.mean(coverage) >= 0.8 and max(errors) < 0.03
