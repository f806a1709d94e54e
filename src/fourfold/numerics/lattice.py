"""Quasi-Monte Carlo points: a rank-1 lattice under several shifts.

The shifts have a fixed seed, so an integrand always gives the same digits. Their spread is the
error.
"""

from functools import cache

import numpy as np

from fourfold.numerics.arrays import Array

SHIFTS = 8
PERIOD = 2**16  # rows, after which the lattice starts again under new shifts
_PERIODS = 24

# Chosen one component at a time, each to minimise the worst ratio of the weighted P2 criterion to
# its best value over 2**6 ... 2**13 points, so that a lattice can be doubled without waste.
_GENERATOR = np.array([
    1, 1745, 3697, 3131, 2695, 3419, 2195, 3609, 2857, 2441, 3085, 3037, 1181, 3913, 4029, 3787,
    1505, 327, 3573, 1575, 3845, 3221, 1937, 3263, 1051, 1815, 3279, 1789, 1101, 2933, 2463, 429,
    1969, 3161, 491, 2321, 3797, 285, 1413, 407, 3167, 3017, 1973, 1383, 87, 4003, 195, 2611,
])  # fmt: skip
MAX_DIMENSIONS = len(_GENERATOR)


def uniforms(start: int, stop: int, dimensions: int) -> Array:
    """Rows start ... stop of one sequence in the unit cube. Row i is under shift i % SHIFTS."""
    periods, index = np.divmod(np.arange(start // SHIFTS, stop // SHIFTS), PERIOD // SHIFTS)
    lattice = _radical_inverse()[index, None] * _GENERATOR[:dimensions]
    shifted = lattice[:, None, :] + _shifts()[periods, :, :dimensions]
    # Folding makes the integrand periodic, which a lattice needs to converge quickly.
    folded: Array = np.abs(2 * (shifted - np.floor(shifted)) - 1)
    return folded.reshape(-1, dimensions)


def log_mean(log_values: Array) -> tuple[float, float]:
    """The log of the mean of values taken at rows of `uniforms`, and its standard error."""
    top = log_values.max()
    means = np.exp(log_values - top).reshape(-1, SHIFTS).mean(axis=0)
    mean = means.mean()
    return float(top + np.log(mean)), float(means.std(ddof=1) / mean / np.sqrt(SHIFTS))


@cache
def _radical_inverse() -> Array:
    values = np.zeros(1)
    while len(values) < PERIOD // SHIFTS:
        values = np.concatenate([values, values + 0.5 / len(values)])
    return values


@cache
def _shifts() -> Array:
    return np.random.default_rng(0).random((_PERIODS, SHIFTS, MAX_DIMENSIONS))
