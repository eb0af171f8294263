"""Names for the array types that pass between the layers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]

Block: TypeAlias = Any
"""An array that may be in a device's memory. It takes operators, ufuncs and indexing, but only with
others from the same side: see the device's ``to_device`` and ``to_host``."""

Sparse: TypeAlias = Any
"""A SciPy ``csr_array``. A stored zero is a value, such as an edge of length zero."""

Points: TypeAlias = Any
"""One point a row, as ``Floats`` or ``Sparse``."""
