"""Runs the workflow through one of its three interfaces, and reads what each job cost."""

import json
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from benchmarks.timing import Cost, measured
from motionscape.layout import Layout
from motionscape.run.workflow import workflow_folder

BIN = Path(sys.executable).parent
INTERFACES = ("motionscape", "snakemake", "make")


@dataclass
class StageCost(Cost):
    peak_mb: float = 0.0


def run_workflow(videos: Path, output: Path, *settings: str, interface: str = "motionscape") -> Cost:
    """Captions are off: they are timed by a benchmark of their own."""
    config = ["--config", "caption={enabled: false}", *settings]
    commands: dict[str, list[str | Path]] = {
        "motionscape": [BIN / "motionscape", "run", videos, "--output", output, "--", *config],
        "snakemake": [BIN / "snakemake", "--cores", "all", *config, f"videos={videos}", f"output={output}"],
        "make": ["make", "run", f"VIDEOS={videos}", f"OUTPUT={output}", "ARGS=" + " ".join(map(repr, config))],
    }
    with measured() as cost:
        result = subprocess.run(commands[interface], cwd=workflow_folder(), capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    return cost


def stage_costs(output: Path) -> dict[str, StageCost]:
    """Of the jobs of the last run: times summed over videos, and the largest peak."""
    layout, costs = Layout(output), defaultdict[str, StageCost](StageCost)
    run_id = json.loads(layout.run.read_bytes())["id"]
    files = [*layout.videos.glob("*/notes/*.json"), *layout.notes.glob("*.json")]
    for file in sorted(files, key=lambda file: file.stat().st_mtime):
        if (notes := json.loads(file.read_bytes()))["run"] == run_id:
            cost = costs[file.stem]
            cost.wall_s += notes["wall_s"]
            cost.cpu_s += notes["cpu_s"]
            cost.peak_mb = max(cost.peak_mb, notes["peak_mb"])
    return dict(costs)
