"""A linear model's columns, reduced to one small triangular matrix.

Numbers are centred and scaled before they are multiplied into interactions, so that no offset or
unit can cost digits. The coefficients are then mapped back to the user's own units.
"""

import itertools
import math
from collections.abc import Sequence
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from fourfold.analyses.columns import listed
from fourfold.analyses.formula import Term
from fourfold.analyses.regression.variables import Variable
from fourfold.analyses.samples import sample
from fourfold.errors import InputError
from fourfold.numerics.arrays import Array
from fourfold.numerics.panels import EPSILON

MOST_COLUMNS = 500
_COLLINEAR = 1e-7
_PERFECT_FIT = 1e-11
_MOST_DECADES = 120
_VALUES_AT_ONCE = 50_000

Piece = tuple[str, int]
"""A variable's name with one of its levels, or with 0 if it is a number."""


class Standard(NamedTuple):
    mean: float = 0.0
    sd: float = 1.0


class Design:
    """Terms in the order given. Each interaction's lower terms must be among them."""

    def __init__(
        self, outcome: Variable, predictors: Sequence[Variable], terms: Sequence[Term]
    ) -> None:
        self.outcome, self.terms, self.n = outcome, tuple(terms), len(outcome.values)
        self.variables = {variable.name: variable for variable in predictors}
        options = {v.name: range(1, len(v.levels)) if v.levels else [0] for v in predictors}
        self.widths = [math.prod(len(options[name]) for name in term) for term in terms]
        self.rank = sum(self.widths)
        self.df = self.n - self.rank - 1
        self._check_size()
        self.standards = {v.name: standard(v) for v in (outcome, *predictors)}
        self._check_units()
        self.columns: list[tuple[Piece, ...]] = [
            tuple(zip(term, levels, strict=True))
            for term in terms
            for levels in itertools.product(*(options[name] for name in term))
        ]
        whole = self._triangulated()
        self._check_independent(whole)
        self.triangle: Array = whole[1:, 1:]
        """R of the QR decomposition of the centred columns, with the outcome last."""
        self._means = whole[0, 1:] / whole[0, 0]

    @property
    def projections(self) -> Array:
        """The standardised outcome along each column's own, orthogonal, direction."""
        return self.triangle[:-1, -1]

    @property
    def residual_squares(self) -> float:
        return float(self.triangle[-1, -1]) ** 2

    @property
    def unit(self) -> float:
        return self.standards[self.outcome.name].sd

    def span(self, term: Term) -> range:
        """The indices of a term's columns."""
        place = self.terms.index(term)
        return range(sum(self.widths[:place]), sum(self.widths[: place + 1]))

    def column_name(self, index: int) -> str:
        """As in "dose:arm[placebo]". A factor with two levels needs no more than its name."""
        pieces = ((self.variables[name], level) for name, level in self.columns[index])
        return ":".join(f"{v.name}[{v.levels[k]}]" if v.levels[2:] else v.name for v, k in pieces)

    def matrix(self, rows: slice = slice(None)) -> Array:
        """The constant, the columns and the outcome."""
        outcome = self._piece(self.outcome, 0, rows)
        matrix = np.ones((self.rank + 2, len(outcome)))
        for row, pieces in zip(matrix[1:], self.columns, strict=False):
            for name, level in pieces:
                row *= self._piece(self.variables[name], level, rows)
        matrix[-1] = outcome
        return matrix.T

    def coefficient_weights(self, centred: bool) -> Array:
        """Rows that turn projections into the intercept's offset, then into each coefficient.

        With ``centred``, numeric predictors are measured from their means and not from zero.
        """
        place = {frozenset(pieces): i for i, pieces in enumerate([(), *self.columns])}
        expansion = np.zeros((self.rank + 1, self.rank + 1))
        for pieces, source in place.items():
            # Multiply out the product of (x − mean) / sd over the column's pieces.
            parts = [(pieces, self.unit)]
            for piece in sorted(pieces):
                mean, sd = self.standards[piece[0]]
                parts = [(kept, weight / sd) for kept, weight in parts]
                if mean and not centred:
                    parts += [(kept - {piece}, -mean * weight) for kept, weight in parts]
            for kept, weight in parts:
                expansion[place[kept], source] = weight
        slopes = expansion[:, 1:] - np.outer(expansion[:, 0], self._means[:-1])
        weights: Array = slopes @ self._inverse
        return weights

    @cached_property
    def _inverse(self) -> Array:
        return np.linalg.inv(self.triangle[:-1, :-1])

    def _piece(self, variable: Variable, level: int, rows: slice) -> Array:
        mean, sd = self.standards[variable.name]
        values = variable.values[rows]
        return (values == level).astype(float) if level else (values - mean) / sd

    def _triangulated(self) -> Array:
        """A block of rows at a time, so that the whole matrix is never held."""
        step = max(_VALUES_AT_ONCE // (self.rank + 2), 8 * self.rank)
        blocks = (triangular(self.matrix(slice(i, i + step))) for i in range(0, self.n, step))
        return reduce(lambda above, below: triangular(np.vstack([above, below])), blocks)

    def _check_size(self) -> None:
        widest = max(self.variables.values(), key=lambda variable: len(variable.levels))
        many = len(widest.levels) > 2
        cause = f" {widest.name} alone has {len(widest.levels)} levels." if many else ""
        if self.n == 0:
            raise InputError(
                f"No row has a value for each of {listed([self.outcome.name, *self.variables])}."
            )
        if self.df < 1:
            raise InputError(
                f"There are too many terms for the rows: {self.rank + 1} coefficients need at "
                f"least {self.rank + 2} complete rows, and there are {self.n}.{cause} Drop terms."
            )
        if self.rank > MOST_COLUMNS:
            raise InputError(
                f"{self.rank} coefficients are past the limit of {MOST_COLUMNS}.{cause} Drop terms."
            )

    def _check_units(self) -> None:
        for term in self.terms:
            spread = sum(math.log10(self.standards[name].sd) for name in term)
            if abs(math.log10(self.unit) - spread) > _MOST_DECADES:
                raise InputError(
                    f"The coefficient of {':'.join(term)} is on a scale beyond 1e-120 to 1e120. "
                    f"Change its units, or those of {self.outcome.name}."
                )

    def _check_independent(self, whole: Array) -> None:
        lengths = np.linalg.norm(whole, axis=0)
        # What is left of a column must stand out from the rounding of the values as given.
        rounding = 8 * EPSILON * max(abs(mean) / sd for mean, sd in self.standards.values())
        limits = np.append(np.full(self.rank + 1, _COLLINEAR), _PERFECT_FIT) + rounding
        dependent = np.abs(np.diag(whole)) <= limits * lengths
        if not dependent.any():
            return
        at = int(dependent.argmax())
        shares = np.linalg.solve(whole[:at, :at], whole[:at, at]) * lengths[:at]
        involved = np.flatnonzero(np.abs(shares[1:]) > 1e-5 * lengths[at])
        others = listed([self.column_name(int(index)) for index in involved])
        if at > self.rank:
            raise InputError(
                f"{self.outcome.name} is a perfect linear function of {others} (R² = 1), so there "
                "is no noise to estimate. Check that it was not computed from them."
            )
        name = self.column_name(at - 1)
        empty = len(self.columns[at - 1]) > 1 and any(k for _, k in self.columns[at - 1])
        fix = "A combination of levels may have too few rows: " if empty else ""
        relation = f"collinear with {others}" if len(involved) else "constant"
        raise InputError(
            f"{name} is {relation}, so its effect cannot be told apart. {fix}Drop one such term."
        )


def triangular(matrix: Array) -> Array:
    """R of the QR decomposition."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def standard(variable: Variable) -> Standard:
    """The mean and SD of numbers, which must vary. A factor's codes are left as they are."""
    values, levels = variable.values, variable.levels
    if values.min() == values.max():
        raise InputError(
            f"{variable.name} is constant, with no variance: all {len(values)} complete rows hold "
            f"{levels[0] if levels else format(values[0], '.6g')}. Leave it out."
        )
    if levels:
        return Standard()
    summary = sample(values, variable.name)
    return Standard(summary.mean, summary.sd)
