"""Groups of things that are linked, however indirectly."""

from collections.abc import Iterable
from typing import TypeVar

Name = TypeVar("Name", int, str)


def connected(links: Iterable[tuple[Name, Name]]) -> dict[Name, Name]:
    """The least member of its group, for everything that is in a link."""
    parent: dict[Name, Name] = {}

    def root(name: Name) -> Name:
        while (above := parent.setdefault(name, name)) != name:
            parent[name] = parent[above]
            name = above
        return name

    for link in links:
        least, other = sorted(map(root, link))
        parent[other] = least
    return {name: root(name) for name in parent}
