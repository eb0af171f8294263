"""An eigenvector's sign is arbitrary; this rule makes it repeatable."""

import numpy as np

from lowdim.arrays import Floats


def axis_signs(coordinates: Floats) -> Floats:
    """The factors, 1 or -1, that make the coordinate farthest from zero positive on each axis.

    Among coordinates equally far to within a millionth, as on symmetric data, the first decides.
    """
    sizes = np.abs(coordinates)
    farthest = np.argmax(sizes >= (1 - 1e-6) * sizes.max(axis=0), axis=0)
    return np.where(coordinates[farthest, np.arange(coordinates.shape[1])] < 0, -1.0, 1.0)
