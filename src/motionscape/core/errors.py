"""The two kinds of fault, which must never be recorded as each other."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """Something is wrong with one video. It becomes a rejected row and the run goes on."""


class RunError(Exception):
    """Something is wrong with the settings or the machine. The message says what, and the job fails."""


@contextmanager
def stopping_on_run_error() -> Iterator[None]:
    """For the planning of a run, where Snakemake would bury the message under a traceback."""
    try:
        yield
    except RunError as error:
        sys.exit(f"\nMotionScape can't start. {error}\n")
