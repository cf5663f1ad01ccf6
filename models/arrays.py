"""Names for the array types that the models pass around."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Pixels = NDArray[np.uint8]

# Named numeric arrays can be cached on disk without pickling anything.
Arrays = Mapping[str, NDArray[Any]]
