"""The posterior density of Cramér's V, fitted to independent draws.

A kernel estimate would miss the mode by a tenth of an SD. This density is known to be smooth,
with a power law at each bound, so a few coefficients describe it. They are fitted to a histogram
by Poisson regression (Lindsey's method).
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial import chebyshev
from scipy import special

from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import Range

_BINS = 300
_DEGREES = (2, 3, 4, 6, 9, 14, 20)


@dataclass(frozen=True, eq=False)
class FittedDensity:
    """V^a (1 − V)^b exp(polynomial), over the span of the draws."""

    support: Range
    folded: bool
    """Whether V is the size of one signed number that may be zero, as in a 2 × 2 table."""
    exponent: int
    """If this is 2 the density is a function of V², and so level at zero."""
    coefficients: Array
    """The two powers, then the polynomial's Chebyshev series."""

    @classmethod
    def of(cls, draws: Array, df: int) -> "FittedDensity":
        """The polynomial is the one with the best BIC."""
        low, high = float(draws.min()), float(draws.max())
        folded = df == 1 and low < 1e-3 * (high - low)
        span = 0.0 if folded else low, high
        counts, edges = np.histogram(draws, _BINS, span)
        fits: list[tuple[float, FittedDensity]] = []
        for exponent in (1, 2) if folded else (1,):
            bare = cls(span, folded, exponent, np.zeros(_DEGREES[-1] + 3))
            basis, last = bare._basis((edges[1:] + edges[:-1]) / 2), math.inf
            for degree in _DEGREES:
                coefficients, deviance = _poisson_fit(counts, basis[:, : degree + 3])
                score = deviance + degree * math.log(len(draws))
                fits.append((score, replace(bare, coefficients=coefficients)))
                if score > last and deviance < 1.3 * _BINS:
                    break
                last = score
        return min(fits, key=lambda fit: fit[0])[1]

    def __call__(self, values: Array) -> Array:
        """The log density, up to a constant."""
        logs: Array = self._basis(values) @ self.coefficients
        return logs

    def _basis(self, values: Array) -> Array:
        low, high = self.support
        # Past the outermost bins' centres nothing holds the polynomial down.
        limits = 0.0 if self.folded else 0.5 / _BINS, 1 - 0.5 / _BINS
        position = np.clip((values - low) / (high - low), *limits) ** self.exponent
        # Far from a bound, its power law cannot be told from a polynomial.
        below, above = np.clip(np.array([low, 1 - high]) / (high - low), 1e-4, 3.0)
        powers = np.log(position + below) * (not self.folded), np.log(1 - position + above)
        series = chebyshev.chebvander(2 * position - 1, len(self.coefficients) - 3)
        return np.column_stack([*powers, series])


def _poisson_fit(counts: Array, basis: Array) -> tuple[Array, float]:
    """Coefficients and deviance, by iteratively reweighted least squares."""
    means = counts + 0.5
    logs = np.log(means)
    for _ in range(30):
        root = np.sqrt(means)
        target = logs * root + (counts - means) / root
        coefficients = np.linalg.lstsq(basis * root[:, None], target)[0]
        logs, before = np.clip(basis @ coefficients, -50, 50), logs
        means = np.exp(logs)
        if means @ (logs - before) ** 2 < 1e-2:
            break
    return coefficients, 2 * float(special.kl_div(counts, means).sum())
