"""The frame graph: directed edges, with the network's latest correspondences for each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from motionscape.core.arrays import Array


@dataclass
class Edges:
    """Always in order of source."""

    source: Array
    target: Array
    age: Array  # updates so far
    correspondences: Tensor  # E,2,P: where each pixel of the source lies in the target
    confidence: Tensor  # E,2,P

    @classmethod
    def between(cls, pairs: Array, pixels: int, device: torch.device) -> Self:
        """`pairs` is E,2. They say nothing until their first update."""
        source, target = np.unique(pairs, axis=0).T
        correspondences, confidence = torch.zeros(2, len(source), 2, pixels, device=device)
        return cls(source, target, np.zeros_like(source), correspondences, confidence)

    def __len__(self) -> int:
        return len(self.source)

    @property
    def pairs(self) -> Array:
        return np.column_stack([self.source, self.target])

    def take(self, which: Array | slice) -> Self:
        """A slice gives a view."""
        which = which if isinstance(which, slice) else np.arange(len(self))[which]
        return type(self)(*(column[which] for column in vars(self).values()))

    def joined(self, other: "Edges") -> Self:
        source, target = np.vstack([self.pairs, other.pairs]).T
        correspondences, confidence = (
            torch.cat([self.correspondences, other.correspondences]),
            torch.cat([self.confidence, other.confidence]),
        )
        both = type(self)(source, target, np.append(self.age, other.age), correspondences, confidence)
        return both.take(np.argsort(both.source, kind="stable"))

    def without_frame(self, place: int) -> Self:
        kept = self.take((self.source != place) & (self.target != place))
        kept.source, kept.target = kept.source - (kept.source > place), kept.target - (kept.target > place)
        return kept

    def batches(self, most: int) -> Iterator[Self]:
        """Views that each hold all the edges of some sources: at most this many, unless one source has more."""
        start, ends = 0, np.append(np.flatnonzero(np.diff(self.source)) + 1, len(self))
        while start < len(self):
            own, last = np.searchsorted(ends, [start, start + most], side="right")
            end = int(ends[max(own, last - 1)])
            yield self.take(slice(start, end))
            start = end
