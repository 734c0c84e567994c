"""The kinds of numpy array that figures come in."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.signedinteger[Any]]
Hashes = NDArray[np.uint64]
Mask = NDArray[np.bool_]
