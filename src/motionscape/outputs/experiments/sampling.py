"""Drawing clips, and saying how sure a mean over them is."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.special import stdtrit

from motionscape.core.hashing import digest

T = TypeVar("T")


def drawn(items: Iterable[T], name: Callable[[T], str], count: int | None, seed: int) -> list[T]:
    """By a hash of each name, so that adding clips changes the sample as little as it can."""
    return sorted(items, key=lambda item: digest(seed, ascii(name(item))))[:count]


class Mean(NamedTuple):
    value: float | None
    margin: float | None = None  # half the width of the 95% interval
    clips: int = 0

    @classmethod
    def of(cls, values: Sequence[float]) -> "Mean":
        """With Student's t interval, which one value alone doesn't have."""
        count = len(values)
        margin = float(stdtrit(count - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(count)) if count > 1 else None
        return cls(float(np.mean(values)) if count else None, margin, count)

    def text(self, digits: int) -> str:
        if self.value is None:
            return "missing"
        return f"{self.value:.{digits}f}" + ("" if self.margin is None else f" ± {self.margin:.{digits}f}")

    @property
    def fields(self) -> dict[str, float | None]:
        """For a CSV file."""
        low = high = None
        if self.value is not None and self.margin is not None:
            low, high = self.value - self.margin, self.value + self.margin
        return {"mean": self.value, "low_95": low, "high_95": high, "clips": self.clips or None}
