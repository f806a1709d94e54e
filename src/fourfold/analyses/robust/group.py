"""One group's values, reduced to what a Student-t likelihood needs.

The data enter only through the misfit, Σ log(1 + (y − μ)² / c) with c = ν σ². No sufficient
statistic exists, but each term is smooth in y, so a long sample can be replaced by a few hundred
weighted values. After that one pass, the cost does not depend on n.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import polynomial

from fourfold.errors import InputError
from fourfold.numerics.arrays import Array

_WIDEST = 1e40
_LONGEST_UNWEIGHTED = 400
_MOST_EXAMPLES = 12
_FACTORS_PER_LOG = 32
_CACHED_TERMS = 2**15

_STEP = 0.08
_ORDER = 8
_TO_LAGRANGE = np.linalg.inv(
    polynomial.polyvander(np.arange(_ORDER) - (_ORDER - 1) / 2, _ORDER - 1)
)


@dataclass(frozen=True, eq=False)
class Group:
    """Values in the model's unit, less the group's median. ``weights`` of None are all one."""

    n: int
    rough_sd: float
    powers: Array
    weights: Array | None

    @property
    def examples(self) -> Array:
        """A few values from all through the group. A compressed one has too many to matter."""
        count = min(self.n, _MOST_EXAMPLES) if self.weights is None else 0
        values: Array = self.powers[np.linspace(0, self.n - 1, count).round().astype(int), 1]
        return values

    def misfit(self, offset: Array, spread: Array) -> Array:
        """Σ log(1 + (y − offset)² / spread), for arrays of one shape."""
        precision = 1 / spread.ravel()
        slope = offset.ravel() * precision
        coefficients = np.array([1 + slope * offset.ravel(), -2 * slope, precision])
        totals = np.empty(len(precision))
        block = max(_CACHED_TERMS // min(len(self.powers), _FACTORS_PER_LOG), 1)
        for start in range(0, len(totals), block):
            totals[start : start + block] = self._add_logs(coefficients[:, start : start + block])
        return totals.reshape(spread.shape)

    def _add_logs(self, coefficients: Array) -> Array:
        total = np.zeros(coefficients.shape[1])
        for start in range(0, len(self.powers), _FACTORS_PER_LOG):
            rows = slice(start, start + _FACTORS_PER_LOG)
            factors = self.powers[rows] @ coefficients
            if self.weights is not None:
                total += self.weights[rows] @ np.log(factors)
                continue
            # One log of a product costs a fifth of many logs, but far outliers overflow it.
            logs = np.log(factors.prod(axis=0))
            if logs.max() == np.inf:
                logs = np.log(factors).sum(axis=0)
            total += logs
        return total


def middle(ordered: Array) -> float:
    """The median of sorted values."""
    return float(ordered[(len(ordered) - 1) // 2] / 2 + ordered[len(ordered) // 2] / 2)


def core_width(ordered: Array) -> float:
    """Half the range of the tightest majority: a scale that no minority of outliers can move."""
    half = len(ordered) // 2
    return float((ordered[half:] / 2 - ordered[: len(ordered) - half] / 2).min())


def check(ordered: Array, label: str, vague: bool) -> None:
    """Refuse sorted values for which the posterior does not exist or cannot be held in floats."""
    n = len(ordered)
    if n < 3:
        raise InputError(
            f"robust=True needs at least 3 values to tell an outlier from the rest, and {label} "
            f"has {n}. Use robust=False."
        )
    if vague and n < 4:
        raise InputError(
            f'prior="kruschke" needs at least 4 values in each group, and {label} has {n}. With '
            "fewer, the result would describe the prior's arbitrary bounds."
        )
    value, tied = commonest(ordered)
    if 2 * tied >= n:
        raise InputError(
            f"robust=True cannot be used: {tied} of the {n} values of {label} are tied at "
            f"{value:g}. With half of a group tied, the Student-t model shrinks its scale to "
            "zero and calls the rest outliers, so there is no posterior. Use robust=False, or "
            "compare the shares at that value with two_proportions."
        )
    core = core_width(ordered)
    if core < 1e-13 * abs(middle(ordered)):
        raise InputError(
            f"robust=True cannot be used: over half of the values of {label} are tied at "
            f"{middle(ordered):g}, but for rounding error. Use robust=False."
        )
    if ordered[-1] / 2 - ordered[0] / 2 > _WIDEST * core:
        raise InputError(
            f"{label} runs from {ordered[0]:g} to {ordered[-1]:g}, over {_WIDEST:g} times the "
            "spread of most of its values. Check for a missing-value code."
        )


def commonest(ordered: Array) -> tuple[float, int]:
    """The most repeated of some sorted values and its count, if it is over a quarter of them."""
    # A run that long must touch one of the eighths.
    candidates = ordered[np.linspace(0, len(ordered) - 1, 9).astype(int)]
    counts = ordered.searchsorted(candidates, "right") - ordered.searchsorted(candidates)
    return float(candidates[counts.argmax()]), int(counts.max())


def reduce(ordered: Array, unit: float) -> Group:
    """Centre and scale sorted values, and compress them if they are many."""
    centre, weights = middle(ordered), None
    if len(ordered) <= _LONGEST_UNWEIGHTED:
        values = (ordered - centre) / unit
    else:
        core = core_width(ordered)
        values, weights = _compress(ordered, centre, core / 2)
        values = values / unit
    rough_sd = float(np.std(ordered[:: len(ordered) // 10_000 + 1] - centre)) / unit
    return Group(len(ordered), rough_sd, polynomial.polyvander(values, 2), weights)


def _compress(ordered: Array, centre: float, width: float) -> tuple[Array, Array]:
    """Nodes and weights that sum any smooth function as the values do.

    The nodes are evenly spaced in asinh(y), so they are dense in the core and sparse among
    outliers. Each value is shared among its nearest nodes by Lagrange interpolation.
    """
    first, last = np.floor(np.arcsinh((ordered[[0, -1]] - centre) / width) / _STEP)
    moments = np.zeros((int(last - first) + 1, _ORDER))
    for start in range(0, len(ordered), _CACHED_TERMS):
        position = np.arcsinh((ordered[start : start + _CACHED_TERMS] - centre) / width) / _STEP
        cell = np.clip(np.floor(position), first, last)
        cells, starts = np.unique(cell, return_index=True)
        powers = polynomial.polyvander(position - cell - 0.5, _ORDER - 1)
        moments[(cells - first).astype(int)] += np.add.reduceat(powers, starts)
    weights = np.zeros(len(moments) + _ORDER - 1)
    for shift, shares in enumerate((moments @ _TO_LAGRANGE).T):
        weights[shift : shift + len(moments)] += shares
    used = np.flatnonzero(weights)
    return width * np.sinh(_STEP * (used + first + 1 - _ORDER // 2)), weights[used]
