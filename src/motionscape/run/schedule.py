"""The jobs that the latest run set out to do, so that `status` can count them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from motionscape.core.files import read_json, write_json
from motionscape.core.layout import Layout
from motionscape.run.job_records import read_record, record_path


@dataclass
class StageJobs:
    total: int
    to_run: list[dict[str, str]] = field(default_factory=list)  # each job's wildcards


@dataclass
class Schedule:
    run: str = ""
    stages: dict[str, StageJobs] = field(default_factory=dict)  # by script, earlier stages first

    @classmethod
    def of(cls, run_id: str, totals: Mapping[str, int], to_run: Iterable[tuple[str, dict[str, str]]]) -> Self:
        """`to_run` has the script and the wildcards of each job that is not current."""
        schedule = cls(run_id, {script: StageJobs(total) for script, total in totals.items()})
        for script, wildcards in to_run:
            schedule.stages.setdefault(script, StageJobs(1)).to_run.append(wildcards)
        return schedule

    def save(self, layout: Layout) -> None:
        # A run such as `tidy` says nothing of the videos, so the schedule before it stands.
        if "ingest" in self.stages or "download" in self.stages:
            write_json(layout.schedule, Schedule, self)

    @staticmethod
    def load(layout: Layout) -> "Schedule":
        return read_json(layout.schedule, Schedule) if layout.schedule.exists() else Schedule()

    def waiting(self, layout: Layout, script: str) -> list[dict[str, str]]:
        """The stage's jobs that have not finished."""
        return [each for each in self.stages[script].to_run if not self.is_done(layout, script, each)]

    def is_done(self, layout: Layout, script: str, wildcards: Mapping[str, str]) -> bool:
        return read_record(record_path(layout, script, wildcards)).get("run") == self.run
