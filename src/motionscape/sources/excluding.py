"""The `exclude` setting."""

from collections.abc import Sequence

from motionscape.core.progress import console
from motionscape.sources.index import SourceIndex
from motionscape.sources.source import Source
from motionscape.sources.urls import is_url, public_url


def without_excluded(sources: list[Source], exclude: Sequence[str]) -> list[Source]:
    if not exclude:
        return sources
    index = SourceIndex(sources)
    meant = {entry: index.names_meant_by(entry) for entry in exclude}
    if idle := [public_url(entry) if is_url(entry) else entry for entry, names in meant.items() if not names]:
        console.warning(f"`exclude` matches no video with: {', '.join(idle)}")
    excluded = set[str]().union(*meant.values())
    return [source for source in sources if source.name not in excluded]
