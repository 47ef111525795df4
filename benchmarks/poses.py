"""The default pose back end beside COLMAP, on real video: CPU time, coverage and, where true poses exist, error.

Errors are measured on the frames that both give a pose, for each of our clips by itself.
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

from benchmarks.accuracy import ate_percent
from benchmarks.colmap import ColmapModel, run_colmap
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


def shared_errors(video: Path, parts: list[PosedPart], model: ColmapModel) -> Array:
    """Our ATE and COLMAP's, as geometric means over our clips. NaN without true poses."""
    if not video.with_suffix(".tum").exists():
        return np.full(2, np.nan)
    rows, errors = np.loadtxt(video.with_suffix(".tum")), []
    truth = np.tile(np.eye(4), (len(rows), 1, 1))
    truth[:, :3, :3], truth[:, :3, 3] = Rotation.from_quat(rows[:, 4:]).as_matrix(), rows[:, 1:4]
    for part in parts:
        frames, ours, theirs = np.intersect1d(part.span.frames, model.posed_frames, return_indices=True)
        if len(frames) >= 3:
            both = part.trajectory.cam_to_world[ours], model.cam_to_world[theirs]
            errors.append([ate_percent(poses, truth[frames]) for poses in both])
    return gmean(errors) if errors else np.full(2, np.nan)


def compare(video: Path, model: ColmapModel, scratch: Path) -> Array:
    """Our and COLMAP's frames per CPU-second, coverage and ATE. Ingest is shared by all stages, and is not counted."""
    files = VideoFiles(scratch / "video")
    ingest(video, files, Store(scratch / "store"), 640 * 480)
    proxy = Proxy(files)
    run_tracks(proxy, Span(0, 12), scratch)  # loads the compiled loops
    with measured() as ours:
        parts = run_tracks(proxy, Span(0, model.frames), scratch)
    coverage = sum(len(part.span) for part in parts) / model.frames, len(model.posed_frames) / model.sampled
    return np.array(
        [model.frames / ours.cpu_s, model.frames / model.cpu_s, *coverage, *shared_errors(video, parts, model)]
    )


def print_row(name: str, row: Array) -> None:
    print("{:24}{:7.0f}{:7.1f}{:9.0%}{:7.0%}{:9.3f}{:7.3f}".format(name, *row), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="*")
    parser.add_argument("--seconds", type=float, help="of each video; all of it if videos are named")
    parser.add_argument("--cache", type=Path, help="a folder that keeps COLMAP's results and times for the next run")
    args = parser.parse_args()
    if not args.videos and not os.environ.get("MOTIONSCAPE_TEST_DATA"):
        parser.error("name some videos, or set MOTIONSCAPE_TEST_DATA")
    videos = args.videos or [Path(os.environ["MOTIONSCAPE_TEST_DATA"], name) for name in PRIOR_INVERSE]
    cv2.setNumThreads(1)
    print(f"{'tracks, then COLMAP':24}{'frames/CPU-s':>14}{'coverage':>16}{'ATE %':>16}")
    rows = []
    for video in videos:
        model = run_colmap(video, args.seconds or (None if args.videos else 3), args.cache)
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(compare(video, model, Path(scratch)))
        print_row(video.stem, rows[-1])
    means = gmean(rows, nan_policy="omit")
    means[2:4] = np.mean(rows, axis=0)[2:4]
    print_row("mean", means)
    print(f"{means[0] / means[1]:.1f} times COLMAP's speed (bar 10). Means of speed and ATE are geometric.")


if __name__ == "__main__":
    main()
