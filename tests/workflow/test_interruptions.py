"""Kills and full disks: the next run gives the dataset of an undisturbed one."""

import contextlib
import os
import random
import signal
import subprocess
import time

import pytest
from support import numbered
from support.workflow import Workflow

from motionscape.run.status import status


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    root = tmp_path_factory.mktemp("interruptions")
    workflow = Workflow(root / "results", numbered.write(root / "a.mp4", numbered.pictures(160, cuts=[65, 140])))
    start = time.monotonic()
    printed = workflow.run()
    return workflow, time.monotonic() - start, printed.count("steps (")


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 20))])
def test_a_kill_at_any_moment(seed, undisturbed, tmp_path):
    reference, seconds, steps = undisturbed
    workflow, rng = Workflow(tmp_path / "results", reference.videos), random.Random(seed)
    process = workflow.start()
    # Counting steps, then waiting up to one more, spreads the kills over the run on a machine of any speed.
    finished_steps = (line for line in process.stdout if "steps (" in line)
    for _ in range((seed + 3) % (steps - 1)):
        next(finished_steps)
    time.sleep(rng.uniform(0, seconds / steps / 2))
    # With odd seeds Snakemake alone dies, and its jobs run on beside the next run's.
    with contextlib.suppress(ProcessLookupError):
        (os.kill if seed % 2 else os.killpg)(process.pid, signal.SIGKILL)
    process.wait()
    workflow.run()
    process.stdout.close()
    assert workflow.published() == reference.published()


def test_a_full_disk(undisturbed, tmp_path):
    reference = undisturbed[0]
    needed_kb = int(subprocess.check_output(["du", "-sk", reference.output]).split()[0])
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", f"size={needed_kb // 5}k", "small", disk], capture_output=True
    ).returncode:
        pytest.skip("mounting a small disk needs root")
    try:
        workflow = Workflow(disk / "results", reference.videos)
        for room_kb in needed_kb * 2 // 3, needed_kb * 3:
            assert "No space left" in workflow.run(fails=True)
            subprocess.run(["mount", "-o", f"remount,size={room_kb}k", disk], check=True)
        workflow.run()
        assert workflow.published() == reference.published()
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_two_runs_cannot_share_an_output_folder(undisturbed, tmp_path):
    workflow = Workflow(tmp_path / "results", undisturbed[0].videos)
    first = workflow.start()
    next(line for line in first.stdout if "rule ingest_video:" in line)
    os.killpg(first.pid, signal.SIGSTOP)
    try:
        assert "Another run is writing to" in workflow.run(fails=True)
        printed = "\n".join(status(workflow.output))
        assert "is under way" in printed and "0 of 1 done" in printed and "no dataset yet" in printed
    finally:
        os.killpg(first.pid, signal.SIGKILL)
        first.communicate()
