"""Jobs that began and have not ended well."""

from contextlib import suppress
from dataclasses import dataclass

from motionscape.core.files import read_json
from motionscape.core.layout import Layout


@dataclass
class Unfinished:
    run: str
    script: str
    video: str | None
    log: str
    lock: str  # held for as long as the job lives
    cause: str = "it was stopped, or ran out of memory or time"


def unfinished_jobs(layout: Layout, run_id: str) -> list[Unfinished]:
    jobs = []
    for path in sorted(layout.unfinished.glob("[!.]*.json")):
        with suppress(FileNotFoundError, ValueError):  # it has just ended, or an earlier version wrote it
            jobs.append(read_json(path, Unfinished))
    return [job for job in jobs if job.run == run_id]
