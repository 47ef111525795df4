"""Names for the kinds of array that the library passes around, and records made of arrays."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from motionscape.core.files import atomic

Array = NDArray[Any]
Image = NDArray[np.uint8]  # H,W grey or H,W,3 RGB


class ArrayRecord:
    """Base of dataclasses whose fields are all arrays."""

    def save(self, path: Path) -> None:
        with atomic(path) as partial, partial.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **vars(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            return cls(**file)
