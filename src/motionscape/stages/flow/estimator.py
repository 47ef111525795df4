"""What a flow back end is given and what it answers."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from motionscape.core.arrays import Array, Image
from motionscape.records.proxy import Crop, Proxy


class Estimate(NamedTuple):
    flow: Array  # H,W,2 over the whole picture, at any resolution, in its own pixels
    support: float = math.nan  # the share of the picture where it was checked and held; NaN if it is not checked


class Frames(Protocol):
    def grey(self, numbers: Iterable[int]) -> Iterator[Image]: ...

    def rgb(self, numbers: Iterable[int]) -> Iterator[Image]: ...


class Estimator(Protocol):
    name: str
    key: str  # with the name and the code, all that decides its answers

    def estimate(self, frames: Frames, stops: Sequence[int]) -> Iterator[Estimate]:
        """From each of these frames of one shot to the next."""


@dataclass(frozen=True)
class ProxyFrames:
    proxy: Proxy
    crop: Crop

    def grey(self, numbers: Iterable[int]) -> Iterator[Image]:
        return self.proxy.grey(numbers, self.crop)

    def rgb(self, numbers: Iterable[int]) -> Iterator[Image]:
        return self.proxy.rgb(numbers, self.crop)
