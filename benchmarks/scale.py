"""How cost grows: `length` (a video ten times as long) and `planning` (a dry run of 10,000 videos)."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.inputs import repeat
from benchmarks.running import BIN, run_workflow, stage_costs
from benchmarks.timing import measured
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion
from motionscape.run.workflow import workflow_folder

JOBS_PER_VIDEO = 9
TOY_WORKFLOW = """
rule all:
    input: expand("{{video}}/{last}", video=range({videos}))
for step in range({last} + 1):
    rule:
        name: f"step_{{step}}"
        input: [f"{{{{video}}}}/{{step - 1}}"] if step else []
        output: f"{{{{video}}}}/{{step}}"
        shell: "touch {{output}}"
"""


def length(folder: Path, seconds: int = 20) -> None:
    """One unbroken shot, the hardest case for memory. Trajectories are timed at length by their own benchmark."""
    flight = Flight(
        seed=990, size=(640, 360), seconds=seconds, motion=Motion(speed=15, weave_deg=5), there_and_back=True
    )
    flight.write(folder / "1.mp4")
    repeat(folder / "1.mp4", folder / "10.mp4", 10)
    costs = []
    for name in "1", "10":
        run_workflow(folder / f"{name}.mp4", folder / name, "pose={enabled: false}", "cluster={max_threads: 1}")
        costs.append(stage_costs(folder / name))
    print(f"{seconds} s against {10 * seconds} s:  CPU s (ratio), peak MB (ratio)")
    for stage, short in costs[0].items():
        long = costs[1][stage]
        time = f"{short.cpu_s:6.1f} {long.cpu_s:6.1f} ({long.cpu_s / short.cpu_s:4.1f})"
        print(f"{stage:18} {time}  {short.peak_mb:5.0f} {long.peak_mb:5.0f} ({long.peak_mb / short.peak_mb:.2f})")


def planning(folder: Path, videos: int) -> None:
    (folder / "videos").mkdir()
    for number in range(videos):
        (folder / "videos" / f"{number}.mp4").touch()
    (folder / "Snakefile").write_text(TOY_WORKFLOW.format(videos=videos, last=JOBS_PER_VIDEO - 1))
    ours = ["--snakefile", str(workflow_folder() / "Snakefile"), "--config", "videos=videos"]
    seconds = []
    for name, arguments in ("toy", []), ("MotionScape", ours):
        with measured() as cost, (folder / "printed").open("w") as printed:
            subprocess.run(
                [BIN / "snakemake", "-n", *arguments], cwd=folder, stdout=printed, stderr=printed, check=True
            )
        jobs = next(line for line in (folder / "printed").open() if line.startswith("total")).split()[1]
        seconds.append(cost.cpu_s)
        print(f"{name}: {jobs} jobs in {cost.cpu_s:.1f} CPU s, {cost.wall_s:.1f} s")
    print(f"ratio {seconds[1] / seconds[0]:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["length", "planning"])
    parser.add_argument("--videos", type=int, default=10_000)
    arguments = parser.parse_args(sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        length(Path(scratch)) if arguments.what == "length" else planning(Path(scratch), arguments.videos)
