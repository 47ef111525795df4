"""The default flow estimator against truth, and its CPU time beside raft_small's.

With MOTIONSCAPE_TEST_DATA set, it also scores the public pairs in `flow/` and times the footage in `footage/aerial/`.
"""

import os
import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torchvision.models.optical_flow import raft_small

from benchmarks.timing import measured
from motionscape.cameras import Lens
from motionscape.core.arrays import Array, Image
from motionscape.core.layout import VideoFiles
from motionscape.core.store import Store
from motionscape.flow_pairs import FPS
from motionscape.records.proxy import Proxy
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion
from motionscape.stages.flow.dis import Chain, DisEstimator
from motionscape.stages.flow.estimator import ProxyFrames
from motionscape.stages.flow.fields import magnitude, resized, size_of
from motionscape.stages.flow.stage import mean_flow, measure
from motionscape.stages.ingest.stage import ingest
from motionscape.timeline import Span

FISHEYE = Lens.from_fov((640, 360), 140, "opencv_fisheye")
FLIGHTS: dict[str, dict[str, Any]] = {
    "creeping forward": {"motion": Motion(speed=3.4)},
    "slow pan": {"motion": Motion(speed=0, yaw_dps=1.5)},
    "slow, looking down": {"motion": Motion(speed=5), "tilt_deg": 90, "altitude_m": 100},
    "forward": {"motion": Motion(speed=20)},
    "level with the horizon": {"motion": Motion(speed=35), "altitude_m": 20, "tilt_deg": 0},
    "orbit": {"motion": Motion(orbit_dps=15)},
    "sideways": {"motion": Motion(speed=40, direction=(1, 0, 0))},
    "backward, over calm water": {"motion": Motion(speed=-50), "altitude_m": 20},
    "skimming": {"motion": Motion(speed=30), "altitude_m": 12, "tilt_deg": 10, "fov_deg": 100},
    "rolling dive": {"motion": Motion(45, (0, -1, 1), roll_dps=50), "tilt_deg": 50, "altitude_m": 25},
    "weaving, fisheye": {"motion": Motion(35, weave_deg=25, weave_period_s=2.5), "altitude_m": 18, "lens": FISHEYE},
    "fast, looking down": {"motion": Motion(speed=50), "tilt_deg": 90},
    "pitching": {"motion": Motion(pitch_dps=-55), "tilt_deg": -5},
    "rolling": {"motion": Motion(roll_dps=125), "tilt_deg": 5},
    "turning": {"motion": Motion(yaw_dps=52), "tilt_deg": 5},
    "turning, 60 fps": {"motion": Motion(yaw_dps=30), "fps": 60},
    "turning, 15 fps": {"motion": Motion(yaw_dps=30), "fps": 15},
    "turning, with an overlay": {"motion": Motion(yaw_dps=30), "overlay": True},
    "backward": {"motion": Motion(speed=-50), "altitude_m": 20},
    "racing 4 m above the ground": {"motion": Motion(speed=60), "altitude_m": 4, "tilt_deg": 10, "fov_deg": 100},
}
FIRST_SEED = 100


def plain_dis(first: Image, second: Image) -> Array:
    return cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(first, second, None)


def measured_video(video: Path, scratch: Path, most_frames: int = 450) -> tuple[Proxy, Array, float]:
    """Its proxy, its pairs and their CPU seconds, decoding included."""
    ingest(video, VideoFiles(scratch / video.stem), Store(scratch), 640 * 480)
    proxy = Proxy(VideoFiles(scratch / video.stem))
    span = Span(0, min(len(proxy.timeline), most_frames))
    with measured() as cost:
        pairs = measure(ProxyFrames(proxy, proxy.picture_area(span)), proxy.timeline, span, DisEstimator())
    return proxy, pairs, cost.cpu_s


def rendered(scratch: Path) -> float:
    """Returns the CPU seconds a pair."""
    print(f"{'rendered flight':28}{'true px':>8}{'error':>8}{'plain DIS':>11}")
    costs = []
    for seed, (name, settings) in enumerate(FLIGHTS.items(), FIRST_SEED):
        flight = Flight(seed, seconds=1 + 1 / settings.get("fps", 30), blur=0.5, **settings)
        proxy, pairs, cpu_s = measured_video(flight.write(scratch / f"{seed}.mp4"), scratch)
        ends = pairs[["from_frame", "to_frame"]].tolist()
        true = np.mean([mean_flow(np.nan_to_num(flight.flow(*pair), nan=np.inf)) for pair in ends])
        plain = np.mean([mean_flow(plain_dis(*proxy.grey(pair))) for pair in ends])
        print(f"{name:28}{true:8.1f}{pairs['flow'].mean() / true - 1:+8.1%}{plain / true - 1:+11.1%}")
        costs.append(cpu_s / len(pairs))
    return float(np.mean(costs))


def public_pairs(folder: Path) -> None:
    print(f"\n{'public pair':28}{'true px':>8}{'error':>8}{'plain DIS':>11}")
    errors = []
    for pair in sorted(folder.iterdir()):
        frames, truth = [cv2.imread(str(pair / f"frame{n}.png"), 0) for n in (0, 1)], np.load(pair / "flow.npz")
        fields = (
            truth["flow"].astype(float),
            resized(Chain().follow(frames).flow, size_of(frames[0])),
            plain_dis(*frames),
        )
        true, ours, plain = (magnitude(flow)[truth["valid"]].mean() for flow in fields)
        errors.append((ours / true - 1, plain / true - 1))
        print(f"{pair.name:28}{true:8.1f}{errors[-1][0]:+8.1%}{errors[-1][1]:+11.1%}")
    print("{:36}{:8.1%}{:11.1%}".format("mean size of the error", *np.abs(errors).mean(axis=0)))


def footage(folder: Path, scratch: Path) -> float:
    """Returns the CPU seconds a pair, as a mean over videos."""
    print(f"\n{'footage':28}{'px':>8}{'support':>8}{'ms a pair':>11}")
    costs = []
    for video in sorted(folder.iterdir()):
        _, pairs, cpu_s = measured_video(video, scratch)
        costs.append(cpu_s / len(pairs))
        print(f"{video.stem:28}{pairs['flow'].mean():8.1f}{pairs['support'].mean():8.2f}{1000 * costs[-1]:11.0f}")
    return float(np.mean(costs))


@torch.inference_mode()
def raft_seconds() -> float:
    """As the paper's authors run it. Its time doesn't depend on its weights, so none are fetched."""
    model, images = raft_small().eval(), torch.rand(2, 1, 3, 480, 856)
    model(*images, num_flow_updates=1)
    with measured() as cost:
        model(*images)
        model(*images)
    return cost.cpu_s / 2


def main() -> None:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        costs = {"rendered flights": rendered(Path(scratch))}
        if data := os.environ.get("MOTIONSCAPE_TEST_DATA"):
            public_pairs(Path(data, "flow"))
            costs["footage"] = footage(Path(data, "footage", "aerial"), Path(scratch))
    raft_s = raft_seconds()
    print(f"\nraft_small: {raft_s:.2f} CPU-s a pair")
    for name, cpu_s in costs.items():
        print(f"{name}: {1000 * cpu_s:.0f} ms a pair, 1/{raft_s / cpu_s:.0f} of that; {FPS * cpu_s:.2f} CPU-s a second")


if __name__ == "__main__":
    main()
