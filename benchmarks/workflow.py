"""Times every stage and the whole run beside the plain recipe and one bare decode. Needs the `ffmpeg` program.

The plain recipe would take hours, so its three slowest steps are timed on a sample and scaled to the video's length.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import cv2
import pyarrow.parquet as pq

from benchmarks import plain
from benchmarks.colmap import run_colmap
from benchmarks.flow import raft_seconds
from benchmarks.inputs import NAMES, benchmark_input
from benchmarks.running import BIN, INTERFACES, StageCost, run_workflow, stage_costs
from benchmarks.timing import Cost, measured
from motionscape import flow_pairs
from motionscape.layout import Layout

SAMPLE_SECONDS = 10
CURATION = ("ingest", "relevance", "shots")


def compare(video: Path, scratch: Path, with_plain: bool) -> None:
    with measured() as floor:
        frames = plain.bare_decode(video)
    analysis = run_workflow(video, scratch / "run", "clips={videos: false}")
    stages = stage_costs(scratch / "run")
    writing = run_workflow(video, scratch / "run")
    stages["clips"] = stage_costs(scratch / "run")["clips"]
    clips = pq.read_table(Layout(scratch / "run").metadata).to_pylist()
    seconds, kept_s = frames / clips[0]["fps"], sum(clip["seconds"] for clip in clips)
    print(f"\n{video.name}: {frames} frames, {seconds:.0f} s; kept {kept_s:.0f} s in {len(clips)} clips")

    stock = plain_costs(video, seconds, kept_s, scratch) if with_plain else {}
    print(f"{'':20}{'wall s':>8}{'CPU s':>8}{'decodes':>9}{'peak MB':>9}{'plain CPU s':>13}")
    rows: dict[str, Cost] = {"bare decode": floor, **stages, "all but clips": analysis}
    for name, cost in rows.items():
        peak = f"{cost.peak_mb:9.0f}" if isinstance(cost, StageCost) else ""
        theirs = f"{stock[name]:13.1f}" if name in stock else ""
        print(f"{name:20}{cost.wall_s:8.1f}{cost.cpu_s:8.1f}{cost.cpu_s / floor.cpu_s:9.2f}{peak}{theirs}")
    print(f"cores busy, all but clips: {analysis.cpu_s / analysis.wall_s / (os.cpu_count() or 1):.0%}")
    if stock:
        whole_s, plain_s = analysis.cpu_s + writing.cpu_s, sum(stock.values())
        curation = sum(stages[name].cpu_s for name in CURATION) / (stock["relevance"] + stock["shots"])
        same_flow = (plain_s - stock["flow"] + stages["flow"].cpu_s) / whole_s
        print(f"ingest, relevance and shots: {curation:.2f} of the plain way")
        print(f"clips: {stock['clips'] / stages['clips'].cpu_s:.1f} times as fast")
        print(f"whole run: {plain_s / whole_s:.1f} times as fast; {same_flow:.1f} with our flow on both sides")


def plain_costs(video: Path, seconds: float, kept_s: float, scratch: Path) -> dict[str, float]:
    with measured() as relevance:
        plain.relevance(video)
    with measured() as shots:
        plain.shots(video)
    with measured() as poses:
        run_colmap(video, scratch / "colmap", SAMPLE_SECONDS)
    with measured() as decoding:
        list(plain.sampled(video, flow_pairs.FPS, (856, 480), SAMPLE_SECONDS))
    with measured() as encoding:
        plain.clip(video, 0, SAMPLE_SECONDS, scratch / "clip.mp4")
    return {
        "relevance": relevance.cpu_s,
        "shots": shots.cpu_s,
        "trajectories": poses.cpu_s / SAMPLE_SECONDS * kept_s,
        "flow": decoding.cpu_s / SAMPLE_SECONDS * seconds + raft_seconds() * flow_pairs.FPS * kept_s,
        "clips": encoding.cpu_s / SAMPLE_SECONDS * kept_s,
    }


def overheads(folder: Path, scratch: Path) -> None:
    """With videos this short, their whole cost is an upper bound on the fixed cost."""
    videos = sorted(folder.glob("*.mp4"))
    cost = run_workflow(folder, scratch / "run")
    print(f"\n{len(videos)} videos of 5 s: {cost.cpu_s / len(videos):.1f} CPU s each, {cost.wall_s:.0f} s in all")
    print(*(f"{name} {each.cpu_s / len(videos):.2f}" for name, each in stage_costs(scratch / "run").items()), sep=", ")
    for interface in INTERFACES:
        print(f"nothing to do, {interface}: {run_workflow(folder, scratch / 'run', interface=interface).wall_s:.1f} s")
    with measured() as cost:
        subprocess.run([BIN / "motionscape", "--help"], capture_output=True, check=True)
    print(f"--help: {cost.wall_s:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", default=NAMES, help=f"video files, or any of {', '.join(NAMES)}")
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "motionscape-benchmark"))
    parser.add_argument("--short-videos", type=int, default=100)
    parser.add_argument("--without-plain", action="store_true")
    arguments = parser.parse_args()
    if not (arguments.without_plain or shutil.which("ffmpeg")):
        parser.error("the plain recipe needs the ffmpeg program")
    cv2.setNumThreads(1)
    for name in arguments.inputs:
        path = benchmark_input(name, arguments.folder, arguments.short_videos) if name in NAMES else Path(name)
        with tempfile.TemporaryDirectory(dir=arguments.folder if name in NAMES else None) as scratch:
            if path.is_dir():
                overheads(path.absolute(), Path(scratch))
            else:
                compare(path.absolute(), Path(scratch), not arguments.without_plain)


if __name__ == "__main__":
    main()
