"""Runs the workflow through one of its three interfaces, and reads what each job cost."""

import json
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.timing import Cost, measured
from motionscape.core.layout import Layout
from motionscape.run.record import Run
from motionscape.run.workflow import workflow_folder

BIN = Path(sys.executable).parent
INTERFACES = ("motionscape", "snakemake", "make")
MEMORY_EVERY_S = 0.5


@dataclass
class StageCost(Cost):
    peak_mb: float = 0.0

    def __add__(self, later: "StageCost") -> "StageCost":
        return StageCost(self.wall_s + later.wall_s, self.cpu_s + later.cpu_s, max(self.peak_mb, later.peak_mb))

    def times(self, factor: float) -> "StageCost":
        return StageCost(self.wall_s * factor, self.cpu_s * factor, self.peak_mb)


@contextmanager
def measured_with_memory() -> Iterator[StageCost]:
    """The peak is sampled: what this process has grown by, and all that its descendants hold."""
    cost, own, ended = StageCost(), psutil.Process(), threading.Event()
    before = own.memory_info().rss

    def watch() -> None:
        while not ended.wait(MEMORY_EVERY_S):
            with suppress(psutil.NoSuchProcess):
                held = sum(process.memory_info().rss for process in (own, *own.children(recursive=True)))
                cost.peak_mb = max(cost.peak_mb, (held - before) / 1e6)

    threading.Thread(target=watch, daemon=True).start()
    with measured() as time:
        yield cost
    ended.set()
    cost.wall_s, cost.cpu_s = time.wall_s, time.cpu_s


def run_workflow(videos: Path, output: Path, *settings: str, interface: str = "motionscape") -> StageCost:
    """Captions are off: they are timed by a benchmark of their own."""
    config = ["--config", "caption={enabled: false}", *settings]
    variables = [f"VIDEOS={videos}", f"OUTPUT={output}", "ARGS=" + " ".join(map(repr, config))]
    commands: dict[str, list[str | Path]] = {
        "motionscape": [BIN / "motionscape", "run", videos, "--output", output, "--", *config],
        "snakemake": [BIN / "snakemake", "--cores", "all", *config, f"videos={videos}", f"output={output}"],
        "make": ["make", "--old-file=.venv/.installed", "run", f"BIN={BIN}", *variables],
    }
    with measured_with_memory() as cost:
        result = subprocess.run(commands[interface], cwd=workflow_folder(), capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    return cost


def stage_costs(output: Path) -> dict[str, StageCost]:
    """Of the jobs of the last run: times summed over videos, and the largest peak of one process."""
    layout, costs = Layout(output), defaultdict[str, StageCost](StageCost)
    run_id = Run.load(layout).id
    files = [*layout.videos.glob("*/jobs/*.json"), *layout.jobs.glob("*.json")]
    for file in sorted(files, key=lambda file: file.stat().st_mtime):
        if (notes := json.loads(file.read_bytes()))["run"] == run_id:
            costs[file.stem] += StageCost(notes["wall_s"], notes["cpu_s"], notes["peak_mb"])
    return dict(costs)
