"""The kinds of array that the studies pass around, and a division that never warns."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """NaN unless `bottom` is above zero."""
    return np.asarray(top) / np.where(np.asarray(bottom) > 0, bottom, np.nan)
