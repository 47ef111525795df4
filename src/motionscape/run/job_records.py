"""The record that each finished job leaves beside its results. These alone decide whether a result is current.

A job is current if its key is the same, the jobs that made its inputs have not run since, and its files are unchanged.
Snakemake's own records can't promise that: they are hidden, and are often lost when a folder is copied.
"""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from motionscape.core.files import stamp
from motionscape.core.hashing import digest
from motionscape.core.layout import ANY_VIDEO, Layout, video_of


class JobRecord(NamedTuple):
    """The part of a record that planning needs. `details` reads the rest."""

    path: str
    id: str  # new each time that the job runs
    key: str
    inputs: list[str]
    inputs_id: str
    outputs: dict[str, str | None]  # each one's fingerprint
    published: dict[str, str | None]  # the same for files that Snakemake doesn't manage, since it would delete them

    def details(self) -> dict[str, Any]:
        return read_record(Path(self.path))


class JobRecords:
    def __init__(self, layout: Layout, video_ids: Sequence[str]) -> None:
        self.layout, self.video_ids = layout, sorted(video_ids)
        self._by_video: dict[str | None, dict[str, JobRecord]] = {}

    def of(self, video: str | None) -> dict[str, JobRecord]:
        """By job name: a video's records, or those of the jobs that belong to no video."""
        if video not in self._by_video:
            self._by_video[video] = dict(_read_folder(self.layout.video(video).jobs if video else self.layout.jobs))
        return self._by_video[video]

    def is_current(self, script: str, wildcards: Mapping[str, str], key: str) -> bool:
        video = wildcards.get("video")
        if not (record := self.of(video).get(job_name(script, wildcards))):
            return False
        root = self.layout.root
        return (
            record.key == key
            and record.inputs_id == self.inputs_id(record.inputs, video)
            # Snakemake makes a missing output again if it is needed.
            and all(not then or fingerprint(root / path) in (then, None) for path, then in record.outputs.items())
            and all(fingerprint(root / path, dated=True) == then for path, then in record.published.items())
        )

    def inputs_id(self, inputs: Iterable[str], video: str | None) -> str:
        """Changes whenever one of these files is made again. A file that no job of ours made counts by its date."""
        makers = ((path, self._maker(path)) for path in self._expanded(inputs, video))
        return digest([maker.id if maker else fingerprint(self.layout.root / path, True) for path, maker in makers])

    def upstream(self, inputs: Iterable[str]) -> Iterator[JobRecord]:
        """Each job that these files were made from, however indirectly."""
        seen, waiting = set(), list(self._expanded(inputs, None))
        while waiting:
            if (record := self._maker(path := waiting.pop())) and record.id not in seen:
                seen.add(record.id)
                waiting += self._expanded(record.inputs, video_of(path))
                yield record

    def _maker(self, path: str) -> JobRecord | None:
        return next((record for record in self.of(video_of(path)).values() if path in record.outputs), None)

    def _expanded(self, inputs: Iterable[str], video: str | None) -> Iterator[str]:
        for path in inputs:
            videos = [video] if video else self.video_ids
            yield from (path.replace(ANY_VIDEO, each) for each in videos) if ANY_VIDEO in path else [path]


def job_name(script: str, wildcards: Mapping[str, str]) -> str:
    return "-".join([script, *(value for key, value in sorted(wildcards.items()) if key != "video")])


def record_path(layout: Layout, script: str, wildcards: Mapping[str, str]) -> Path:
    folder = layout.video(wildcards["video"]).jobs if "video" in wildcards else layout.jobs
    return folder / f"{job_name(script, wildcards)}.json"


def forget_makers(record: Path, outputs: Sequence[str]) -> None:
    """As a job starts: its own record goes, and that of any other script which wrote these files before."""
    record.unlink(missing_ok=True)
    for _, other in list(_read_folder(record.parent)):
        if other.outputs.keys() & outputs:
            Path(other.path).unlink(missing_ok=True)


def read_record(path: Path) -> dict[str, Any]:
    """Empty if there is no sound one, as while the job runs."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


def fingerprint(path: Path, dated: bool = False) -> str | None:
    """Changes when the file, or one in the folder, is edited or cut short. None if there is no such file.

    Snakemake renews the date of a job's output after the job, so a plain file's date counts only if `dated`.
    """
    try:
        if not path.is_dir():
            return digest(_coarse(path)[: 2 if dated or path.is_symlink() else 1])
        files = (Path(where, name) for where, _, names in os.walk(path) for name in names if name[0] != ".")
        return digest(sorted((ascii(file.name), _coarse(file)) for file in files if file.exists()))
    except FileNotFoundError:
        return None


def _coarse(file: Path) -> tuple[int, int]:
    # Network file systems report dates with less precision on some hosts.
    size, modified_ns = stamp(file)
    return size, modified_ns // 10**9


def _read_folder(folder: Path) -> Iterator[tuple[str, JobRecord]]:
    for path in folder.glob("[!.]*.json"):
        if values := read_record(path):
            yield path.stem, JobRecord(str(path), *(values[name] for name in JobRecord._fields[1:]))
