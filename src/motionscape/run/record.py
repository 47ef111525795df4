"""The record of the current run. Jobs read it, so that none lists the input folders again."""

import json
import uuid
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from motionscape.core.errors import RunError
from motionscape.core.files import atomic, lock_until_exit, remove
from motionscape.core.layout import Layout
from motionscape.sources.source import Source


@dataclass(frozen=True)
class Run:
    config: dict[str, Any]
    sources: list[Source]
    id: str = field(default_factory=lambda: uuid.uuid4().hex)  # one for all jobs of a command, and their retries

    def begin(self, layout: Layout, jobs: dict[str, dict[str, Any]]) -> None:
        """Claims the output folder until this process ends. Unlike Snakemake's own lock, it can't outlive a kill."""
        layout.locks.mkdir(parents=True, exist_ok=True)
        if not lock_until_exit(layout.locks / "run.lock", wait=False):
            raise RunError(f"Another run is writing to {layout.root.absolute()}. Wait for it, or stop it.")
        remove(layout.unfinished)
        for path, values in (layout.run, asdict(self)), (layout.jobs, {"run": self.id, "jobs": jobs}):
            with atomic(path) as partial:
                partial.touch(0o600)  # URLs may hold passwords
                partial.write_text(json.dumps(values))

    @classmethod
    def load(cls, layout: Layout) -> Self:
        values = json.loads(layout.run.read_bytes())
        return cls(**values | {"sources": [Source.from_dict(each) for each in values["sources"]]})

    def source(self, video_id: str) -> Source:
        return next(source for source in self.sources if source.id == video_id)
