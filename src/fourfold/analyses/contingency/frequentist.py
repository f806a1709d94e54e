"""Pearson's χ², Fisher's exact test, and the interval for Cramér's V."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from fourfold.analyses.two_proportions.exact import conditional_tail
from fourfold.analyses.two_proportions.measures import Counts
from fourfold.inference.cells import Test
from fourfold.inference.pivots import Pivot, Statistic
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import POSITIVE, Range
from fourfold.numerics.roots import crossing
from fourfold.numerics.tails import log_chi2_sf
from fourfold.priors.base import generator

_MOST_TABLES_DRAWN = 100_000
_MOST_CELLS_DRAWN = 25_000_000
_MOST_STATES = 300_000
_CELLS_AT_ONCE = 1_000_000
_TIE = 1e-7
FISHER = "Fisher's exact test"

Whole = np.typing.NDArray[np.int64]


def expected_counts(counts: Array) -> Array:
    """Under independence. Leading axes hold separate tables."""
    rows, columns = counts.sum(axis=-1, keepdims=True), counts.sum(axis=-2, keepdims=True)
    expected: Array = rows * (columns / rows.sum(axis=-2, keepdims=True))
    return expected


def pearson(counts: Array) -> Array:
    expected = expected_counts(counts)
    statistic: Array = ((counts - expected) ** 2 / expected).sum(axis=(-2, -1))
    return statistic


def is_sparse(counts: Array) -> bool:
    """Cochran's rule: χ² needs no expected count under 1, and at most a fifth under 5."""
    expected = expected_counts(counts) + 1e-9
    return bool(expected.min() < 1 or (expected < 5).mean() > 0.2)


@dataclass(frozen=True)
class CramerPivot(Pivot):
    """χ² is noncentral, with noncentrality V² times the largest value that it could take."""

    chi_squared: float
    df: int
    largest: float
    support = (0.0, 1.0)

    @classmethod
    def of(cls, counts: Array) -> "CramerPivot":
        rows, columns = counts.shape
        largest = float(counts.sum()) * (min(rows, columns) - 1)
        return cls(float(pearson(counts)), (rows - 1) * (columns - 1), largest)

    @property
    def value(self) -> float:
        return min(math.sqrt(self.chi_squared / self.largest), 1.0)

    def statistic(self, null: float) -> Statistic:
        return "χ²", self.chi_squared, self.df

    def test(self) -> Test:
        return Test(float(log_chi2_sf(self.chi_squared, self.df)), self.chi_squared, self.df, "χ²")

    def log_tails(self, parameter: float) -> tuple[float, float]:
        at_most = self._cdf(self.largest * parameter**2)
        return math.log(max(at_most, 1e-300)), math.log(max(1 - at_most, 1e-16))

    def interval(self, tail: float) -> Range:
        def limit(probability: float) -> float:
            if self._cdf(0.0) <= probability:
                return 0.0
            step = 2 * math.sqrt(self.df + self.chi_squared)
            found = crossing(lambda x: probability - self._cdf(x), self.chi_squared, step, POSITIVE)
            return min(math.sqrt(found / self.largest), 1.0)

        return limit(1 - tail), limit(tail)

    def _cdf(self, noncentrality: float) -> float:
        return float(special.chndtr(self.chi_squared, self.df, noncentrality))


class _States(NamedTuple):
    """Partly filled tables: what each row still lacks, and what the filled cells add up to."""

    lacking: Whole
    log_factorials: Array
    log_ways: Array


def fisher_test(counts: Array) -> Test:
    """The probability, given the margins, of a table no likelier than this one.

    It is summed exactly where that is quick, and otherwise simulated with a fixed seed.
    """
    # Neither the order of the categories nor which factor is first may change a simulated p.
    margins = sorted((np.sort(counts.sum(axis=a)).astype(np.int64) for a in (0, 1)), key=_order)
    observed = float(special.gammaln(counts + 1).sum())
    threshold = observed - _TIE - 1e-14 * observed
    if counts.size == 4:
        return Test(_two_by_two(margins[0], margins[1], threshold), None, None, FISHER)
    states = _all_tables(*margins)
    if states is None:
        log_p = _simulated(margins[0], margins[1], threshold)
        return Test(log_p, None, None, "Fisher's test, simulated")
    logs = states.log_ways - states.log_factorials
    log_extreme = special.logsumexp(logs[states.log_factorials >= threshold])
    return Test(min(float(log_extreme - special.logsumexp(logs)), 0.0), None, None, FISHER)


def _two_by_two(rows: Whole, columns: Whole, threshold: float) -> float:
    """The tables that are no likelier lie in two tails: one that favours each row."""
    total, logs = int(columns[0]), [-math.inf]
    for n1, n2 in (rows.tolist(), rows[::-1].tolist()):

        def log_factorials(k: int, n1: int = n1, n2: int = n2) -> float:
            return sum(math.lgamma(cell + 1) for cell in (k, n1 - k, total - k, n2 - total + k))

        upper = range((n1 + 1) * (total + 1) // (n1 + n2 + 2), min(n1, total) + 1)
        tail = upper[bisect_left(upper, threshold, key=log_factorials) :]
        logs += [conditional_tail(Counts(k, n1, total - k, n2), 0.0) for k in tail[:1]]
    return min(float(np.logaddexp.reduce(logs)), 0.0)


def _order(margin: Whole) -> tuple[int, list[int]]:
    return len(margin), margin.tolist()


def _all_tables(rows: Whole, columns: Whole) -> _States | None:
    """Fill in one cell at a time, merging tables whose futures and probabilities are the same."""
    states = _States(rows[None, :], np.zeros(1), np.zeros(1))
    for total in columns[:-1]:
        left = np.full(len(states.lacking), total)
        for row in range(len(rows)):
            least = np.maximum(left - states.lacking[:, row + 1 :].sum(axis=1), 0)
            choices = np.minimum(left, states.lacking[:, row]) - least + 1
            if choices.sum() > _MOST_STATES:
                return None
            parent = np.repeat(np.arange(len(left)), choices)
            cell = np.arange(len(parent)) + (least + choices - choices.cumsum())[parent]
            lacking, left = states.lacking[parent], left[parent] - cell
            lacking[:, row] -= cell
            logs = states.log_factorials[parent] + special.gammaln(cell + 1)
            states = _States(lacking, logs, states.log_ways[parent])
        states = _merged(states)
    last = special.gammaln(states.lacking + 1).sum(axis=1)
    return states._replace(log_factorials=states.log_factorials + last)


def _merged(states: _States) -> _States:
    lacking = np.sort(states.lacking, axis=1)
    order = np.lexsort((states.log_factorials, *lacking.T))
    lacking, logs = lacking[order], states.log_factorials[order]
    changes = np.diff(lacking, axis=0).any(axis=1) | (np.diff(logs) > 1e-3 * _TIE)
    starts = np.flatnonzero(np.append(True, changes))
    ways = np.logaddexp.reduceat(states.log_ways[order], starts)
    return _States(lacking[starts], logs[starts], ways)


def _simulated(rows: Whole, columns: Whole, threshold: float) -> float:
    from scipy.stats import random_table

    tables = random_table(rows, columns, seed=generator(None))
    cells = len(rows) * len(columns)
    runs = min(_MOST_TABLES_DRAWN, _MOST_CELLS_DRAWN // cells)
    block, extreme = _CELLS_AT_ONCE // cells, 0
    for start in range(0, runs, block):
        drawn = tables.rvs(min(block, runs - start))
        extreme += int((special.gammaln(drawn + 1).sum(axis=(1, 2)) >= threshold).sum())
    return math.log((extreme + 1) / (runs + 1))
