"""Names for the kinds of array that the library passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Image = NDArray[np.uint8]  # H,W grey or H,W,3 RGB
