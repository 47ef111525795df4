"""Where the experiments write, and how a change in a user's folder is noticed. The Snakefile imports this."""

import os
from collections.abc import Iterator
from pathlib import Path

from motionscape.core.hashing import digest
from motionscape.core.layout import Layout


class ExperimentFiles:
    def __init__(self, layout: Layout) -> None:
        self.flow_statistics = layout.experiments / "flow_statistics"
        self.continuation = layout.experiments / "continuation"
        self.cases = layout.experiments / "continuation_cases"
        self.work = layout.work / "experiments"
        self.networks = self.work / "networks.json"

    def other_dataset(self, name_digest: str) -> Path:
        return self.work / f"flow-{name_digest}.json"

    def cosmos(self, share: int | str) -> Path:
        return self.work / f"cosmos-{share}"


def files_in(folder: Path) -> Iterator[Path]:
    """At any depth and through links, leaving out hidden files and folders."""
    seen = set()
    for where, subfolders, names in os.walk(folder, followlinks=True):
        is_new = (real := Path(where).resolve()) not in seen
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if is_new and name[0] != ".")
        yield from (
            file for name in sorted(names) if is_new and name[0] != "." and (file := Path(where, name)).exists()
        )


def stamp(folder: Path) -> str:
    """Changes when any file in the folder does."""
    statuses = ((ascii(file), file.stat()) for file in files_in(folder))
    return digest([(name, status.st_size, status.st_mtime_ns) for name, status in statuses])
