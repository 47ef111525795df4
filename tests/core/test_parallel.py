import subprocess
import sys
import threading

import pytest

from motionscape.core.parallel import batches_ahead

# In a fresh interpreter, as in a job: the test runner has threads, and forking those is unsafe.
PROGRAM = """
import os, sys, time
from pathlib import Path
from motionscape.core.parallel import map_stored
from motionscape.records.proxy import Crop
from motionscape.records.segments import Segment
from motionscape.core.store import Store
from motionscape.timeline import Span

def fetch(segment):
    if len(segment.span) == int(sys.argv[2]):
        raise MemoryError("no room for this one")
    while len(segment.span) == 90 and sys.argv[2] == "0" and len(list(Path(sys.argv[1]).glob("*/*/*/[!.]*"))) < 2:
        time.sleep(0.01)  # the longest lasts until the others are done
    path = Store(Path(sys.argv[1])).fetch("kind", "a" * 64, segment, "", lambda path: path.write_text(str(os.getpid())))
    return path.read_text()

print(os.getpid(), *map_stored(fetch, [Segment(Span(0, end), Crop(0, 0, 9, 9)) for end in (30, 90, 50)], 2))
"""


def run(folder, failing_length):
    return subprocess.run([sys.executable, "-c", PROGRAM, folder, str(failing_length)], capture_output=True, text=True)


def test_a_free_process_takes_the_next_segment_and_they_come_back_in_order(tmp_path):
    parent, short, long, middle = run(tmp_path, 0).stdout.split()
    assert short == middle and len({parent, short, long}) == 3


def test_a_failure_in_another_process_fails_the_job_with_its_cause(tmp_path):
    result = run(tmp_path, 50)
    assert result.returncode and result.stderr.endswith("MemoryError: no room for this one\n")


def test_the_next_batch_is_made_while_this_one_is_in_use_and_no_more():
    made, second_is_ready = [], threading.Event()

    def items():
        for number in range(8):
            made.append(number)
            if number == 5:
                second_is_ready.set()
            yield number

    batches = batches_ahead(items(), 3)
    assert next(batches) == [0, 1, 2]
    assert second_is_ready.wait(60) and made == [0, 1, 2, 3, 4, 5]
    assert list(batches) == [[3, 4, 5], [6, 7]]


def test_a_failure_while_making_a_batch_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(batches_ahead((1 / number for number in (2, 1, 0)), 2))
