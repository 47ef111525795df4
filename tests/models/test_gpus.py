import os
import subprocess
import sys

import pytest
import torch

from motionscape.core.errors import RunError
from motionscape.models.compute import choose_compute

CLAIM = "from motionscape.models.gpus import claim_gpu; print(claim_gpu(('first', 'second')), flush=True); input()"


def test_jobs_spread_over_the_gpus_and_a_killed_one_frees_its_place(tmp_path):
    jobs = []

    def start():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        jobs.append(
            subprocess.Popen([sys.executable, "-c", CLAIM], env=os.environ | {"TMPDIR": str(tmp_path)}, **pipes)
        )
        return int(jobs[-1].stdout.readline())

    try:
        assert [start() for _ in range(4)] == [0, 1, 0, 1]
        jobs[1].kill()
        jobs[1].wait()
        assert start() == 1
    finally:
        for job in jobs:
            job.kill()
            job.communicate()


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
def test_a_job_that_should_use_a_gpu_never_runs_without():
    with pytest.raises(RunError, match="should run on a GPU"):
        choose_compute("cuda")
