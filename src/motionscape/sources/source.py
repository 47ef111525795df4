"""One video of a run, as the user listed it."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from motionscape.core.hashing import digest
from motionscape.sources.time_ranges import TimeRange

YES, NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")  # in a sheet's `publish` column


@dataclass(frozen=True)
class Excerpt:
    """One row of a sheet."""

    time_range: TimeRange = field(default_factory=TimeRange)
    columns: dict[str, str] = field(default_factory=dict)  # the user's own, carried into the dataset

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        # Runs of earlier versions recorded the two times beside the columns.
        edges = values.get("time_range") or {key: values[key] for key in ("start_s", "end_s")}
        return cls(TimeRange(**edges), values["columns"])


@dataclass(frozen=True)
class Source:
    name: str  # the `source` column; unique in a run, and fit to publish
    path: str | None = None  # absolute
    url: str | None = None  # as given, so it may hold a password
    size: int = 0  # with the next, notices a replaced file
    modified_ns: int = 0
    excerpts: list[Excerpt] = field(default_factory=list)  # none means the whole video
    lens: dict[str, Any] | None = None  # a KnownLens

    @property
    def id(self) -> str:
        """Names its folder of work and its logs. Safe in any path, shell or wildcard."""
        stem = unquote(urlsplit(self.name).path) if self.url else self.name
        words = re.findall(r"[A-Za-z0-9]+", stem.rpartition("/")[2].rsplit(".", 1)[0])
        return f"{'_'.join(words)[:40] or 'video'}-{digest(self.name)[:10]}"

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        return replace(cls(**values), excerpts=[Excerpt.from_dict(each) for each in values["excerpts"]])
