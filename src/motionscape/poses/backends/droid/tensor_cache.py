"""Keeps any number of feature maps in bounded memory."""

from collections import OrderedDict
from collections.abc import Hashable, Iterable
from typing import IO

import torch
from torch import Tensor


class TensorCache:
    """An LRU cache of tensors of one shape and type. Those evicted from their device go to a scratch file."""

    def __init__(self, scratch: IO[bytes], budget_bytes: int) -> None:
        self.scratch, self.budget_bytes = scratch, budget_bytes
        self.near: OrderedDict[Hashable, Tensor] = OrderedDict()
        self.offsets: dict[Hashable, int] = {}  # of the up-to-date copies in the file
        self.vacant: list[int] = []

    def __contains__(self, key: Hashable) -> bool:
        return key in self.near or key in self.offsets

    def put(self, key: Hashable, tensor: Tensor) -> None:
        self.drop(key)
        # A view would keep its whole batch alive.
        self._hold(key, tensor.clone(memory_format=torch.contiguous_format))

    def stack(self, keys: Iterable[Hashable]) -> Tensor:
        return torch.stack([self._get(key) for key in keys])

    def drop(self, key: Hashable) -> None:
        self.near.pop(key, None)
        if key in self.offsets:
            self.vacant.append(self.offsets.pop(key))

    def _get(self, key: Hashable) -> Tensor:
        if key not in self.near:
            self.scratch.seek(self.offsets[key])
            stored = torch.frombuffer(bytearray(self.scratch.read(self._like.nbytes)), dtype=self._like.dtype)
            self._hold(key, stored.view_as(self._like).to(self._like.device))
        self.near.move_to_end(key)
        return self.near[key]

    def _hold(self, key: Hashable, tensor: Tensor) -> None:
        self.near[key] = self._like = tensor
        while len(self.near) > max(self.budget_bytes // tensor.nbytes, 1):
            oldest, evicted = self.near.popitem(last=False)
            if oldest not in self.offsets:
                self.offsets[oldest] = self.vacant.pop() if self.vacant else len(self.offsets) * tensor.nbytes
                self.scratch.seek(self.offsets[oldest])
                self.scratch.write(evicted.cpu().view(torch.uint8).numpy().data)
