"""All that the SLAM system asks of the network. Frames are named by their number in the shot."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from motionscape.core.arrays import Image
from motionscape.poses.backends.droid.correlation import look_up
from motionscape.poses.backends.droid.network import Network
from motionscape.poses.backends.droid.tensor_cache import TensorCache

Pair = tuple[int, int]  # the source and the target of an edge


class Match(NamedTuple):
    delta: Tensor  # E,2,h,w: how far from the guess each pixel lands
    confidence: Tensor  # E,2,h,w
    damping: Tensor | None  # S,h,w: of the depths of each distinct source, in rising order


class Matcher(Protocol):
    def see(self, frame: int, image: Image) -> None:
        """Lets this frame be the target of an edge."""

    def keep(self, frame: int, image: Image) -> None:
        """Lets a frame that was seen be a source too."""

    def match(self, pairs: Sequence[Pair], coords: Tensor, motion: Tensor, with_damping: bool) -> Match:
        """One update of these edges, each of which remembers its earlier ones."""

    def forget(self, frames: Iterable[int] = (), pairs: Iterable[Pair] = ()) -> None: ...


class NetworkMatcher:
    def __init__(self, network: Network, cache: TensorCache) -> None:
        self.network, self.cache = network, cache

    def see(self, frame: int, image: Image) -> None:
        self._put([("features", frame)], self.network.fnet(self._batch(image)))

    def keep(self, frame: int, image: Image) -> None:
        self._put(
            [("hidden", frame), ("context", frame)], torch.cat(self.network.hidden_and_context(self._batch(image)))
        )

    def match(self, pairs: Sequence[Pair], coords: Tensor, motion: Tensor, with_damping: bool) -> Match:
        sources, targets = zip(*pairs, strict=True)
        features = (self._get([("features", frame) for frame in frames]) for frames in (sources, targets))
        correlation = look_up(next(features), next(features), coords)
        hidden = self._get([pair if pair in self.cache else ("hidden", pair[0]) for pair in pairs])
        context = self._get([("context", frame) for frame in sources])
        hidden, delta, confidence = self.network.update(hidden, context, correlation, motion)
        self._put(pairs, hidden)
        return Match(
            delta, confidence, self.network.update.agg(hidden, torch.tensor(sources)) if with_damping else None
        )

    def forget(self, frames: Iterable[int] = (), pairs: Iterable[Pair] = ()) -> None:
        for key in [*pairs, *((kind, frame) for frame in frames for kind in ("features", "hidden", "context"))]:
            self.cache.drop(key)

    def _batch(self, image: Image) -> Tensor:
        return torch.from_numpy(image)[None].to(self.network.fnet.conv1.weight.device)

    # Maps are cached with their channels last, which is how convolutions run fastest.
    def _put(self, keys: Sequence[tuple], maps: Tensor) -> None:
        for key, each in zip(keys, maps.permute(0, 2, 3, 1), strict=True):
            self.cache.put(key, each)

    def _get(self, keys: Sequence[tuple]) -> Tensor:
        return self.cache.stack(keys).permute(0, 3, 1, 2)
