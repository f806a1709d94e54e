"""Codings of a factor's levels."""

import numpy as np

from fourfold.numerics.arrays import Array


def helmert(levels: int) -> Array:
    """Orthonormal columns that sum to zero. SciPy's would cost the import of its linear algebra."""
    steps, level = np.arange(1, levels), np.arange(levels)[:, None]
    return np.asarray(((level < steps) - steps * (level == steps)) / np.sqrt(steps * (steps + 1)))
