"""What the published dataset was made from. Runs check it before they drop anything, and `tidy` spares it."""

import os
from dataclasses import dataclass, field
from typing import Self

from motionscape.core.files import read_json, write_json
from motionscape.core.hashing import digest
from motionscape.core.layout import Layout
from motionscape.sources.source import Source
from motionscape.sources.urls import lasting_url


@dataclass(frozen=True)
class PublishedVideo:
    name: str
    id: str | None = None  # None, like the next two, if only the name is known
    place: str | None = None  # a hash of the real path or the URL, which may hold a secret
    stamp: tuple[int, int] | None = None
    path: str | None = None
    is_readable: bool = True

    @classmethod
    def of(cls, source: Source, is_readable: bool = True) -> Self:
        place = lasting_url(source.url) if source.url else os.path.realpath(str(source.path))
        stamp = source.size, source.modified_ns
        return cls(source.name, source.id, digest(ascii(place)), stamp, _text(source.path), is_readable)


@dataclass(frozen=True)
class Published:
    videos: list[PublishedVideo] = field(default_factory=list)
    column_stages: list[str] = field(default_factory=list)  # the user's own rules
    metadata_sha256: str | None = None  # None while it is being replaced

    def save(self, layout: Layout) -> None:
        write_json(layout.published, Published, self)

    @staticmethod
    def load(layout: Layout) -> "Published":
        if not layout.metadata.exists():
            return Published()
        if layout.published.exists():
            return read_json(layout.published, Published)
        # Version 0.1 made the dataset, or `work` was deleted.
        import pyarrow.parquet as pq

        names = pq.read_table(layout.metadata, columns=["source"])["source"].unique().to_pylist()
        return Published([PublishedVideo(name) for name in names])


def _text(path: str | None) -> str | None:
    return path and os.fsencode(path).decode(errors="replace")
