"""Assembling large datasets, and opening their report: python -m benchmarks.assembly [CLIPS ...]

The ledgers are made up: 50 clips of 5 s a video. Every video opens with the same intro, and has a noisy copy
of a clip from the video before. The report is timed in Chromium for the first size.
"""

import base64
import os
import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from playwright.sync_api import sync_playwright

from benchmarks.timing import measured
from motionscape.cameras import Lens, Trajectory
from motionscape.config.root import Config
from motionscape.core.arrays import Array
from motionscape.core.files import write_json
from motionscape.core.layout import Layout, span_file
from motionscape.outputs.report.stage import write_report
from motionscape.records.frame_codes import CODES_FILE, WORDS, VideoCodes
from motionscape.records.ledger import Ledger
from motionscape.records.proxy import VideoInfo
from motionscape.records.schema import CLIP_COLUMNS
from motionscape.records.tally import Tally
from motionscape.records.thumbnails import save_strip
from motionscape.sources.source import Source
from motionscape.stages.dataset.stage import assemble

CLIPS_PER_VIDEO, FRAMES = 50, 150
CONFIG = Config.model_validate({"relevance": {"enabled": False}})
VOCABULARY = "drone flies over a wide green valley with small town river road forest lake under low sun"
MEASURES = [column.name for column in CLIP_COLUMNS if pa.types.is_floating(column.type)]
luck = np.random.default_rng(0)


def rare_bits(halvings: int) -> Array:
    return np.bitwise_and.reduce(luck.integers(0, 2**32, (halvings, FRAMES, WORDS), "<u4"))


def drifting_codes() -> Array:
    return luck.integers(0, 2**32, WORDS, "<u4") ^ np.bitwise_xor.accumulate(rare_bits(6))


def made_up_row(number: int) -> dict[str, Any]:
    caption = " ".join(luck.choice(VOCABULARY.split(), 50))
    return dict(zip(MEASURES, 50 * luck.random(len(MEASURES)), strict=True)) | {
        **{"start_frame": number * FRAMES, "end_frame": (number + 1) * FRAMES, "frames": FRAMES, "fps": 30},
        **{"start_s": 5 * number, "end_s": 5 * number + 5, "seconds": 5, "overlay_share": 0},
        **{"width": 1920, "height": 1080, "crop_x": 0, "crop_y": 0, "crop_width": 1920, "crop_height": 1080},
        **{"caption": caption, "caption_scene": caption, "caption_windows": [{"scene": caption}], "weather": "sunny"},
        "environment": caption[:12],
        "motion_tags": ["forward"],
        "flow_pairs": [{"from_frame": at, "to_frame": at + 6, "seconds": 0.2, "flow": 9} for at in range(0, 144, 6)],
        "fingerprints": base64.b64encode(luck.bytes(26 * FRAMES)).decode(),
    }


def make_videos(layout: Layout, count: int) -> list[Source]:
    sources = [Source(f"flight {number}.mp4") for number in range(count)]
    intro, reused = drifting_codes(), drifting_codes()
    lenses = np.tile(Lens.from_fov((1920, 1080), 80).intrinsics, (FRAMES, 1))
    still = Trajectory(
        np.tile(np.eye(4), (FRAMES, 1, 1)), np.ones(FRAMES), np.arange(FRAMES) / 30, lenses, "pinhole", np.zeros(0)
    )
    still.save(layout.root / "all.npz", points=luck.random((1000, 3)), point_colours=np.zeros((1000, 3), np.uint8))
    save_strip(layout.root / "all.jpg", [np.zeros((180, 320, 3), np.uint8)] * 3)
    for source in sources:
        files = layout.video(source.id)
        write_json(files.info, VideoInfo, VideoInfo(luck.bytes(32).hex(), (1920, 1080)))
        codes = [intro ^ rare_bits(6), reused ^ rare_bits(6), *(drifting_codes() for _ in range(CLIPS_PER_VIDEO - 2))]
        reused = codes[-1]
        VideoCodes.of(codes).save(files.spans / CODES_FILE)
        Ledger(list(map(made_up_row, range(CLIPS_PER_VIDEO))), []).save(files.ledger)
        files.clips.mkdir()
        for folder, suffix in (
            (files.spans, ".npz"),
            (files.spans, ".jpg"),
            (files.clips, ".mp4"),
            (files.clips, ".sha256"),
        ):
            first = span_file(folder, 0, suffix)
            first.write_bytes((layout.root / f"all{suffix}").read_bytes() if folder == files.spans else b"")
            for number in range(1, CLIPS_PER_VIDEO):
                os.link(first, span_file(folder, number * FRAMES, suffix))
    return sources


def assemble_alone(layout: Layout, sources: list[Source]) -> tuple[float, float]:
    """CPU seconds and peak megabytes, for a process that does nothing else."""
    with measured() as cost:
        write_json(layout.tally, Tally, assemble(layout, sources, CONFIG))
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return cost.cpu_s, int(status["VmHWM"].split()[0]) / 1000


def time_report(layout: Layout, sources: list[Source]) -> None:
    write_report(layout, sources, CONFIG)
    index = layout.report / "index.html"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, session = browser.new_page(), browser.new_browser_cdp_session()

        def browser_cpu_s() -> float:
            return sum(process["cpuTime"] for process in session.send("SystemInfo.getProcessInfo")["processInfo"])

        page.wait_for_timeout(3000)  # the browser's own start is not the page's
        steps = {
            "overview": lambda: page.goto(index.as_uri()),
            "gallery": lambda: page.evaluate("location.hash = 'clips'"),
            "search": lambda: page.get_by_label("search").fill("valley lake"),
            "sort": lambda: page.get_by_label("sort", exact=True).select_option("sharpness"),
        }
        times = []
        for name, step in steps.items():
            start, cpu_s = time.perf_counter(), browser_cpu_s()
            step()
            page.wait_for_selector(".funnel" if name == "overview" else ".card")
            page.evaluate("new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))")
            times.append(f"{name} {time.perf_counter() - start:.2f} s ({browser_cpu_s() - cpu_s:.2f} CPU-s)")
    print(f"  its report, {index.stat().st_size / 1e6:.0f} MB: {', '.join(times)}")


def main(sizes: list[int]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        layout = Layout(Path(scratch))
        everything = make_videos(layout, max(sizes) // CLIPS_PER_VIDEO)
        for size in sizes:
            sources = everything[: size // CLIPS_PER_VIDEO]
            shutil.rmtree(layout.dataset, ignore_errors=True)
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                cpu_s, peak_mb = pool.submit(assemble_alone, layout, sources).result()
            grouped = size - pq.read_table(layout.metadata, columns=["duplicate_group"])[0].null_count
            print(f"{size:,} clips: {1000 * cpu_s / size:.2f} CPU-ms each, {peak_mb:.0f} MB peak, {grouped:,} grouped")
            if size == sizes[0]:
                time_report(layout, sources)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [20_000, 100_000])
