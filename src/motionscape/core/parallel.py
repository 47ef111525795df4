"""Keeping several cores busy: a video's segments in processes, and decoding in a thread beside a model."""

import multiprocessing
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Protocol, TypeVar

from motionscape.core.progress import progress

T = TypeVar("T")


class HasSpan(Protocol):
    @property
    def span(self) -> Sized: ...


S = TypeVar("S", bound=HasSpan)


def map_stored(fetch: Callable[[S], T], segments: Sequence[S], processes: int = 1) -> list[T]:
    """`fetch` must keep its costly work in the store, which is all that the processes share.

    This process then fetches every result in turn, so whatever failed in another fails again here, with its cause.
    """
    if min(processes, len(segments)) > 1:
        fork = multiprocessing.get_context("fork")
        queue, taken = sorted(segments, key=lambda segment: -len(segment.span)), fork.Value("i")

        def work() -> None:
            # Taken as a process comes free: fast flight costs several times as much a frame as a hover.
            for _ in progress(queue, None, "segments"):
                with taken.get_lock():
                    at, taken.value = taken.value, taken.value + 1
                if at >= len(queue):
                    return
                fetch(queue[at])

        workers = [fork.Process(target=work, daemon=True) for _ in queue[:processes]]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    return [fetch(segment) for segment in progress(segments, len(segments), "segments")]


def batches_ahead(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Another thread makes the next batch while the caller works on this one. It is never further ahead than that."""
    waiting = iter(items)
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(list, islice(waiting, size))
        while batch := coming.result():
            coming = thread.submit(list, islice(waiting, size))
            yield batch
