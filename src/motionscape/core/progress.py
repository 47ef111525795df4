"""Progress lines for long work. Whole lines, not bars, because parallel jobs share one terminal."""

import logging
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
EVERY_S = 15
console = logging.getLogger("motionscape.console")  # what a job says here also reaches the user's terminal


def progress(items: Iterable[T], total: int | None, unit: str) -> Iterator[T]:
    start = said = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) - said >= EVERY_S:
            said = now
            if total and done <= total:
                console.info(f"{done:,} of {total:,} {unit}, {(now - start) * (total / done - 1) / 60:.1f} min left")
            else:
                console.info(f"{done:,} {unit}")
