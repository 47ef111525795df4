"""The record of the current run. Jobs read it, so that none lists the input folders again."""

import json
import uuid
from dataclasses import asdict, dataclass
from typing import Any, Self

from filelock import BaseFileLock, FileLock, Timeout

from motionscape.errors import RunError
from motionscape.files import atomic, remove
from motionscape.layout import Layout
from motionscape.sources.source import Source

_held: list[BaseFileLock] = []


@dataclass(frozen=True)
class Run:
    config: dict[str, Any]
    sources: list[Source]
    id: str = ""

    def begin(self, layout: Layout) -> None:
        """Claims the output folder until this process ends. Unlike Snakemake's own lock, it can't outlive a kill."""
        layout.locks.mkdir(parents=True, exist_ok=True)
        try:
            _held.append(FileLock(layout.locks / "run.lock", timeout=0).acquire().lock)
        except Timeout:
            raise RunError(f"Another run is writing to {layout.root.absolute()}. Wait for it, or stop it.") from None
        remove(layout.unfinished)
        with atomic(layout.run) as partial:
            partial.touch(0o600)  # URLs may hold passwords
            partial.write_text(json.dumps(asdict(self) | {"id": uuid.uuid4().hex}))

    @classmethod
    def load(cls, layout: Layout) -> Self:
        values = json.loads(layout.run.read_bytes())
        return cls(**values | {"sources": [Source.from_dict(each) for each in values["sources"]]})

    def source(self, video_id: str) -> Source:
        return next(source for source in self.sources if source.id == video_id)
