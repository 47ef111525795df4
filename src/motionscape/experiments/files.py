"""Where the experiments write, and how a change in a user's folder is noticed. The Snakefile imports this."""

from pathlib import Path

from motionscape.hashing import digest
from motionscape.layout import Layout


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


def stamp(path: Path) -> str:
    """Changes when any file in the folder does."""
    statuses = {ascii(file): file.stat() for file in sorted(path.rglob("*")) if file.is_file()}
    return digest([(name, status.st_size, status.st_mtime_ns) for name, status in statuses.items()])
