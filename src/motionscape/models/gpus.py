"""Spreads the jobs of one machine over its GPUs, which Snakemake only counts."""

import functools
import itertools
import os
import time
from pathlib import Path
from tempfile import gettempdir

from motionscape.core.locks import lock_until_exit

JOBS_PER_GPU = 3  # enough to keep it busy while others decode, and few enough for the memory of a small one


@functools.cache
def claim_gpu(names: tuple[str, ...]) -> int:
    """The index of a least busy GPU, waiting if all are full. The claim lasts until the process ends, however."""
    while True:
        for place, (index, name) in itertools.product(range(JOBS_PER_GPU), enumerate(names)):
            if lock_until_exit(Path(gettempdir(), f"motionscape-{os.getuid()}-{name}-{place}.lock")):
                return index
        time.sleep(0.2)
