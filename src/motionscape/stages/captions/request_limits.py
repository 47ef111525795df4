"""The limits that all jobs of a run share. They lie in files, so they hold on any host that sees the output folder."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NoReturn

from filelock import BaseFileLock, Timeout

from motionscape.core.errors import RunError
from motionscape.core.locks import file_lock

POLL_S = 0.05
MOST_UNUSABLE_IN_A_ROW = 20
KEPT = "The answers so far are kept, and the next run asks only for the rest."


@dataclass
class Spending:
    """What a run has spent, failed and killed jobs included."""

    run_id: str
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    unusable_in_a_row: int = 0
    stopped: str = ""  # the cause


@dataclass(frozen=True)
class Gate:
    locks: Path
    run_id: str
    concurrency: int = 1
    max_requests: int | None = None

    @contextmanager
    def slot(self) -> Iterator[None]:
        """One of `concurrency` locks. The system frees it however its holder dies."""
        while True:
            for number in range(self.concurrency):
                try:
                    held = self.lock(f"slot-{number}").acquire(blocking=False)
                except Timeout:
                    continue
                with held:
                    yield
                return
            time.sleep(POLL_S * self.concurrency**0.5)

    def spend(self) -> None:
        """Counts a request that is about to be sent, or raises if none may be."""
        with self.spending() as spending:
            if spending.stopped:
                raise RunError(spending.stopped)
            if self.max_requests is not None and spending.requests >= self.max_requests:
                raise RunError(f"The budget of {self.max_requests:,} requests (caption.max_requests) is spent. {KEPT}")
            spending.requests += 1

    def record(self, fault: str | None) -> None:
        """Many bad answers in a row are a fault of the model or its settings, and not worth more money."""
        with self.spending() as spending:
            spending.unusable_in_a_row = spending.unusable_in_a_row + 1 if fault else 0
        if spending.unusable_in_a_row >= MOST_UNUSABLE_IN_A_ROW:
            self.stop(
                f"{MOST_UNUSABLE_IN_A_ROW} answers in a row were unusable: {fault}. "
                "Try another caption.model, or raise caption.max_tokens if they were cut off."
            )

    def stop(self, cause: str) -> NoReturn:
        """From now on, every job of this run fails with this cause in place of sending a request."""
        with self.spending() as spending:
            spending.stopped = cause
        raise RunError(cause) from None

    @contextmanager
    def spending(self) -> Iterator[Spending]:
        path = self.locks / "captions" / "spending.json"
        with self.lock("spending"):
            path.touch()
            # Overwritten in place by one write: on NFS, other hosts go on reading a file that was replaced by name.
            with path.open("r+b", buffering=0) as file:
                stored = json.loads(old) if (old := file.read()) else {}
                spending = Spending(**stored) if stored.get("run_id") == self.run_id else Spending(self.run_id)
                yield spending
                file.seek(0)
                file.write(json.dumps(asdict(spending)).encode().ljust(len(old)))

    def lock(self, name: str) -> BaseFileLock:
        return file_lock(self.locks / "captions" / f"{name}.lock")


def run_usage(locks: Path, run_id: str) -> dict[str, int]:
    with Gate(locks, run_id).spending() as spending:
        return {name: getattr(spending, name) for name in ("requests", "input_tokens", "output_tokens")}
