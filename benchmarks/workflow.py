"""Times every stage and the whole run beside the plain recipe and one bare decode. Needs the `ffmpeg` program.

With no arguments it takes most of an hour on two cores. `aerial` is left out unless MOTIONSCAPE_TEST_DATA is set.
"""

import argparse
import math
import os
import shutil
import subprocess
import tempfile
from itertools import islice
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
import pyarrow.parquet as pq

from benchmarks import plain
from benchmarks.inputs import NAMES, benchmark_input
from benchmarks.running import BIN, INTERFACES, StageCost, measured_with_memory, run_workflow, stage_costs
from benchmarks.timing import measured
from motionscape.core.layout import Layout
from motionscape.records.proxy import FrameTable
from motionscape.stages.clips.seeking import NumberedSource
from motionscape.timeline import Span

CURATION = ("ingest", "relevance", "shots")
NO_CLIPS = "clips={videos: false}"
ANY_LENGTH = "segments={min_seconds: 0}"
COMPARED_CLIPS, COMPARED_SECONDS = 4, 3


def compare(video: Path, scratch: Path, interfaces: tuple[str, ...], with_plain: bool) -> None:
    with measured_with_memory() as floor:
        frames = plain.bare_decode(video)
    runs = {name: run_workflow(video, scratch / name, NO_CLIPS, interface=name) for name in interfaces}
    layout = Layout(scratch / interfaces[0])
    stages = stage_costs(layout.root)
    whole = runs[interfaces[0]] + run_workflow(video, layout.root)
    stages["clips"] = stage_costs(layout.root)["clips"]
    clips = pq.read_table(layout.metadata).to_pylist()
    seconds, kept_s = frames / clips[0]["fps"], sum(clip["seconds"] for clip in clips)
    print(f"\n{video.name}: {frames} frames, {seconds:.0f} s; kept {kept_s:.0f} s in {len(clips)} clips")

    stock: dict[str, StageCost] = {}
    if with_plain:
        stock = plain.analysis_costs(video, seconds, kept_s)
        stock["clips"], quality = compare_clips(video, layout, clips, scratch)
        stock["whole run"] = sum(stock.values(), StageCost())
    rows = {"bare decode": floor, **stages, "whole run": whole}
    rows |= {f"no clips, {name}": cost for name, cost in runs.items()}
    heading = f"{'wall s':>8}{'CPU s':>8}{'peak MB':>9}"
    print(f"{'':22}{heading}{'decodes':>9}{'busy':>6}" + f"   plain:{heading}" * with_plain)
    for name, cost in rows.items():
        theirs = f"{'':9}{_cells(stock[name])}" if name in stock else ""
        print(f"{name:22}{_cells(cost)}{cost.cpu_s / floor.cpu_s:9.2f}{_busy(cost):6.0%}{theirs}")
    if with_plain:
        curation = sum(stages[name].cpu_s for name in CURATION) / (stock["relevance"] + stock["shots"]).cpu_s
        plain_s = stock["whole run"].cpu_s
        same_flow = (plain_s - stock["flow"].cpu_s + stages["flow"].cpu_s) / whole.cpu_s
        print(f"ingest, relevance and shots: {curation:.2f} of the plain way")
        print(f"clips: {stock['clips'].cpu_s / stages['clips'].cpu_s:.1f} times as fast; {quality}")
        print(f"whole run: {plain_s / whole.cpu_s:.1f} times as fast; {same_flow:.1f} with our flow on both sides")


def compare_clips(video: Path, layout: Layout, clips: list[dict[str, Any]], scratch: Path) -> tuple[StageCost, str]:
    """The plain way's cost, scaled from the start of a few clips. That is where ours are encoded, and so worst."""
    cost, errors = StageCost(), []
    (files,) = (layout.video(folder.name) for folder in layout.videos.iterdir())
    with NumberedSource(video, FrameTable.load(files.frames).pts, os.cpu_count() or 1) as source:
        for clip in clips[:: math.ceil(len(clips) / COMPARED_CLIPS)]:
            span = Span(0, min(clip["frames"], round(COMPARED_SECONDS * clip["fps"]))).shifted(clip["start_frame"])
            with measured_with_memory() as encoding:
                plain.clip(video, clip["start_s"], len(span), scratch / "plain.mp4")
            cost += encoding
            with av.open(layout.dataset / clip["file_name"]) as ours, av.open(scratch / "plain.mp4") as theirs:
                truth = source.picture.convert(source.frames(span), source.picture.size)
                copies = (islice(each.decode(video=0), len(span)) for each in (ours, theirs))
                for frames in zip(truth, *copies, strict=True):
                    true, *copied = (frame.to_ndarray(format="yuv420p") for frame in frames)
                    errors.append([cv2.norm(each, true, cv2.NORM_L2SQR) / true.size for each in copied])
    with np.errstate(divide="ignore"):
        overall, worst = (10 * np.log10(255**2 / pool(errors, axis=0)) for pool in (np.mean, np.max))
    quality = "PSNR {:.2f} dB against {:.2f}, in the worst frame {:.2f} against {:.2f}".format(*overall, *worst)
    return cost.times(sum(clip["frames"] for clip in clips) / len(errors)), quality


def overheads(folder: Path, scratch: Path) -> None:
    """A video's whole cost bounds its fixed cost from above, the more closely the shorter it is."""
    count = len(list(folder.glob("*.mp4")))
    whole = run_workflow(folder, scratch, ANY_LENGTH)
    print(f"\n{folder.name}: {count} videos, {whole.wall_s:.0f} s in all, with the cores {_busy(whole):.0%} busy")
    print(f"{'for each video':26}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}")
    for name, cost in (stage_costs(scratch) | {"whole run": whole}).items():
        print(f"{name:26}{_cells(cost.times(1 / count), digits=2)}")
    for name in INTERFACES:
        rerun = run_workflow(folder, scratch, ANY_LENGTH, interface=name)
        print(f"{'nothing to do, ' + name:26}{_cells(rerun, digits=2)}")
    with measured() as helping:
        subprocess.run([BIN / "motionscape", "--help"], capture_output=True, check=True)
    print(f"{'--help':26}{helping.wall_s:8.2f}{helping.cpu_s:8.2f}")


def _cells(cost: StageCost, digits: int = 1) -> str:
    return f"{cost.wall_s:8.{digits}f}{cost.cpu_s:8.{digits}f}{cost.peak_mb:9.0f}"


def _busy(cost: StageCost) -> float:
    return cost.cpu_s / cost.wall_s / (os.cpu_count() or 1)


def main() -> None:
    names = [name for name in NAMES if name != "aerial" or os.environ.get("MOTIONSCAPE_TEST_DATA")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", default=names, help=f"video files, or any of {', '.join(NAMES)}")
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "motionscape-benchmark"))
    parser.add_argument("--short-videos", type=int, default=100)
    parser.add_argument("--without-plain", action="store_true")
    parser.add_argument("--one-interface", action="store_true", help="or the first input goes through all three")
    arguments = parser.parse_args()
    if not (arguments.without_plain or shutil.which("ffmpeg")):
        parser.error("the plain recipe needs the ffmpeg program")
    if "aerial" in arguments.inputs and "aerial" not in names:
        parser.error("aerial is made from the footage in MOTIONSCAPE_TEST_DATA, which is not set")
    cv2.setNumThreads(1)
    folder, inputs = arguments.folder.absolute(), arguments.inputs
    paths = [benchmark_input(name, folder, arguments.short_videos) if name in NAMES else Path(name) for name in inputs]
    one_short = benchmark_input("short", folder, 1)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:  # the first run ever fetches weights and compiles kernels
        print(f"warming up on one video of 5 s: {run_workflow(one_short, Path(scratch)).cpu_s:.1f} CPU s")
    for at, path in enumerate(paths):
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            if path.is_dir():
                overheads(path.absolute(), Path(scratch))
            else:
                interfaces = INTERFACES[:1] if at or arguments.one_interface else INTERFACES
                compare(path.absolute(), Path(scratch), interfaces, not arguments.without_plain)


if __name__ == "__main__":
    main()
