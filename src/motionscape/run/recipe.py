"""What a rule runs, and all that decides its result besides its input files."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from motionscape.core.hashing import digest
from motionscape.core.layout import for_any_video


@dataclass(eq=False)
class Recipe:
    """A rule's first parameter."""

    script: Path
    version: object
    settings: dict[str, Any]
    run_id: str
    values: dict[str, Any] = field(default_factory=dict)  # a function among them is called with the job's wildcards
    redo: Callable[[Any], bool] | None = None  # true for a job that must run although it is current

    @property
    def name(self) -> str:
        return self.script.stem

    def key(self, wildcards: Any) -> str:
        return digest(self._fixed_key, self._values(wildcards))

    def __call__(
        self, wildcards: Any, input: Iterable[str], output: Iterable[str], threads: int, resources: Mapping[str, Any]
    ) -> str:
        """The job's description, as `execute` reads it from its command line."""
        values = self._values(wildcards)
        description = {
            "script": str(self.script),
            "run": self.run_id,
            "key": digest(self._fixed_key, values),
            "settings": self.settings,
            "params": values,
            "wildcards": dict(wildcards.items()),
            "inputs": sorted(set(map(for_any_video, input))),  # a command line can't list ten thousand videos
            "outputs": list(map(str, output)),
            "threads": threads,
            "gpus": resources.get("gpu", 0),
        }
        return json.dumps(description)

    @cached_property
    def _fixed_key(self) -> str:
        return digest(self.version, self.settings)

    def _values(self, wildcards: Any) -> dict[str, Any]:
        return {name: value(wildcards) if callable(value) else value for name, value in self.values.items()}
