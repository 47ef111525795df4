"""The default pose back end beside COLMAP, on real video: CPU time, coverage and, where true poses exist, error.

By default it takes the first 3 seconds of three videos in MOTIONSCAPE_TEST_DATA, because COLMAP is slow.
"""

import argparse
import os
import tempfile
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation
from scipy.stats import gmean

from benchmarks.accuracy import pose_errors
from benchmarks.colmap import run_colmap
from benchmarks.timing import measured
from motionscape.config.pose import GateSettings
from motionscape.core.arrays import Array
from motionscape.core.layout import VideoFiles
from motionscape.core.store import Store
from motionscape.poses.backends.interface import TracksBackend
from motionscape.records.proxy import Proxy
from motionscape.records.segments import Segment
from motionscape.stages.ingest.stage import ingest
from motionscape.stages.spans.gate import PosedPart, posed_parts
from motionscape.stages.trajectories import write_trajectories
from motionscape.timeline import Span

PRIOR_INVERSE = ("poses/tsukuba.mp4", "footage/aerial/fpv_sea_cliff.mp4", "footage/aerial/city_canal_avenue.mp4")


def run_tracks(proxy: Proxy, span: Span, scratch: Path) -> list[PosedPart]:
    segments = [Segment(span, proxy.picture_area(span))]
    write_trajectories(scratch / "trajectories", proxy, segments, TracksBackend(), None, Store(scratch / "store"))
    return posed_parts(scratch / "trajectories", span, proxy.timeline, GateSettings(), 2.0)[0]


def ate_percent(video: Path, frames: Array, cam_to_world: Array) -> float:
    if not video.with_suffix(".tum").exists() or len(frames) < 3:
        return np.nan
    rows = np.loadtxt(video.with_suffix(".tum"))[frames]
    truth = np.tile(np.eye(4), (len(rows), 1, 1))
    truth[:, :3, :3], truth[:, :3, 3] = Rotation.from_quat(rows[:, 4:]).as_matrix(), rows[:, 1:4]
    return pose_errors(cam_to_world, truth, 1).ate_percent


def compare(video: Path, seconds: float | None, scratch: Path) -> tuple[float, float, float]:
    """How many times faster than COLMAP, and both errors. Ingest is shared by all stages, and is not counted."""
    files = VideoFiles(scratch / "video")
    ingest(video, files, Store(scratch / "store"), 640 * 480)
    proxy = Proxy(files)
    run_tracks(proxy, Span(0, 12), scratch)  # loads the compiled loops
    with measured() as theirs:
        model = run_colmap(video, scratch / "colmap", seconds)
    with measured() as ours:
        parts = run_tracks(proxy, Span(0, model.frames), scratch)
    errors = [ate_percent(video, np.array(part.span.frames), part.trajectory.cam_to_world) for part in parts]
    ate, colmap_ate = gmean(errors or [np.nan]), ate_percent(video, model.posed_frames, model.cam_to_world)
    print(
        f"{video.stem:24}{model.frames / ours.cpu_s:7.0f}{model.frames / theirs.cpu_s:7.1f}"
        f"{sum(len(part.span) for part in parts) / model.frames:9.0%}{len(model.posed_frames) / model.sampled:7.0%}"
        f"{ate:9.3f}{colmap_ate:7.3f}",
        flush=True,
    )
    return theirs.cpu_s / ours.cpu_s, ate, colmap_ate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="*")
    parser.add_argument("--seconds", type=float, help="of each video; all of it if videos are named")
    args = parser.parse_args()
    if not args.videos and not os.environ.get("MOTIONSCAPE_TEST_DATA"):
        parser.error("name some videos, or set MOTIONSCAPE_TEST_DATA")
    videos = args.videos or [Path(os.environ["MOTIONSCAPE_TEST_DATA"], name) for name in PRIOR_INVERSE]
    cv2.setNumThreads(1)
    print(f"{'tracks, then COLMAP':24}{'frames/CPU-s':>14}{'coverage':>16}{'ATE %':>16}")
    results = []
    for video in videos:
        with tempfile.TemporaryDirectory() as scratch:
            results.append(compare(video, args.seconds or (None if args.videos else 3), Path(scratch)))
    ratio, ate, colmap_ate = gmean(results, nan_policy="omit")
    print(f"geometric means: {ratio:.1f} times COLMAP's speed (bar 10); ATE {ate:.3f}% against {colmap_ate:.3f}%")


if __name__ == "__main__":
    main()
