import subprocess
import sys

# In a fresh interpreter, as in a job: the test runner has threads, and forking those is unsafe.
PROGRAM = """
import os, sys
from pathlib import Path
from motionscape.parallel import map_stored
from motionscape.proxy import Crop
from motionscape.segment import Segment
from motionscape.store import Store
from motionscape.timeline import Span

def fetch(segment):
    if len(segment.span) == int(sys.argv[2]):
        raise MemoryError("no room for this one")
    path = Store(Path(sys.argv[1])).fetch("kind", "a" * 64, segment, "", lambda path: path.write_text(str(os.getpid())))
    return path.read_text()

print(os.getpid(), *map_stored(fetch, [Segment(Span(0, end), Crop(0, 0, 9, 9)) for end in (30, 90, 50)], 2))
"""


def run(folder, failing_length):
    return subprocess.run([sys.executable, "-c", PROGRAM, folder, str(failing_length)], capture_output=True, text=True)


def test_segments_are_shared_out_by_length_and_come_back_in_order(tmp_path):
    parent, short, long, middle = run(tmp_path, 0).stdout.split()
    assert short == middle and len({parent, short, long}) == 3


def test_a_failure_in_another_process_fails_the_job_with_its_cause(tmp_path):
    result = run(tmp_path, 50)
    assert result.returncode and result.stderr.endswith("MemoryError: no room for this one\n")
