"""Spreads a video's segments over processes."""

import multiprocessing
from collections.abc import Callable, Sequence
from typing import TypeVar

from motionscape.progress import progress
from motionscape.segment import Segment

T = TypeVar("T")


def map_stored(fetch: Callable[[Segment], T], segments: Sequence[Segment], processes: int = 1) -> list[T]:
    """`fetch` must keep its work in the store, which is all that the processes share.

    This process then fetches every result in turn, so whatever failed in another fails again here, with its cause.
    """
    shares: list[list[Segment]] = [[] for _ in range(min(processes, len(segments)))]
    if len(shares) > 1:
        for segment in sorted(segments, key=lambda segment: -len(segment.span)):
            min(shares, key=lambda share: sum(len(each.span) for each in share)).append(segment)
        fork = multiprocessing.get_context("fork")
        workers = [fork.Process(target=_fetch_each, args=(fetch, share), daemon=True) for share in shares]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    return _fetch_each(fetch, segments)


def _fetch_each(fetch: Callable[[Segment], T], segments: Sequence[Segment]) -> list[T]:
    return [fetch(segment) for segment in progress(segments, len(segments), "segments")]
