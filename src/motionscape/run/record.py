"""The record of the latest run. Jobs read the list of videos from it, and the next run carries on from it."""

import json
import uuid
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from motionscape.core.files import write_json
from motionscape.core.layout import Layout
from motionscape.sources.edits import Edit, EditIndex
from motionscape.sources.source import Source


@dataclass(frozen=True)
class Run:
    config: dict[str, Any]  # every setting
    sources: list[Source]
    edits: list[Edit] = field(default_factory=list)
    given: dict[str, Any] | None = None  # the settings that the user named; None in records of version 0.1
    snakefile: str | None = None  # the user's own, if the run had one
    id: str = field(default_factory=lambda: uuid.uuid4().hex)  # one for all jobs of a command, and their retries

    def save(self, layout: Layout) -> None:
        write_json(layout.run, Run, self, private=True)  # URLs may hold passwords

    @classmethod
    def load(cls, layout: Layout) -> Self:
        run = cls(**(values := json.loads(layout.run.read_bytes())))
        sources, edits = map(Source.from_dict, values["sources"]), map(Edit.from_dict, values.get("edits", ()))
        return replace(run, sources=list(sources), edits=list(edits))

    @cached_property
    def by_id(self) -> dict[str, Source]:
        return {source.id: source for source in self.sources}

    @cached_property
    def edit_index(self) -> EditIndex:
        return EditIndex(self.edits)
