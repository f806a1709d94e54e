"""The posterior predictive check: does the model produce data like the data?"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fourfold.errors import InputError
from fourfold.inference.options import checked_count
from fourfold.inference.view import View
from fourfold.numerics.arrays import Array

if TYPE_CHECKING:
    from fourfold.inference.result import Result

Statistic = Callable[[Array], Array]
"""Reduces the last axis, so that it applies to one data set or to many."""

SURPRISING = 0.01
_VALUES_AT_ONCE = 1_000_000
_MOST_VALUES = 100_000_000
_FEWEST_RUNS = 20
_QUANTILES_KEPT = 200


def _sd(values: Array) -> Array:
    sds: Array = values.std(axis=-1, ddof=min(1, values.shape[-1] - 1))
    return sds


def _scores(values: Array) -> Array:
    deviations = values - values.mean(axis=-1, keepdims=True)
    scores: Array = deviations / np.maximum(_sd(values), 1e-300)[..., None]
    return scores


def _mean(values: Array) -> Array:
    means: Array = values.mean(axis=-1)
    return means


def _skew(values: Array) -> Array:
    scores = _scores(values)
    return _mean(scores * scores * scores)


def _farthest(values: Array) -> Array:
    largest: Array = np.abs(_scores(values)).max(axis=-1)
    return largest


SHAPE: Mapping[str, Statistic] = {
    "mean": _mean,
    "SD": _sd,
    "skew": _skew,
    "farthest value, in SDs": _farthest,
}


@dataclass(frozen=True)
class Predictive:
    """What an analysis supplies: the data by group, and a way to simulate more."""

    observed: Mapping[str, Array]
    replicate: Callable[[int, np.random.Generator], Mapping[str, Array]]
    """Gives, for each group, an array of runs × observations drawn from the posterior."""
    statistics: Mapping[str, Statistic] = field(default_factory=lambda: SHAPE)


class Discrepancy(NamedTuple):
    """One statistic of one group, against its central 95% in simulated data."""

    group: str
    statistic: str
    observed: float
    low: float
    high: float
    p: float
    """Twice the smaller share of simulated data sets that are at least as extreme."""


class Band(NamedTuple):
    """A group's sorted values, against where 95% of simulated data sets put the same ranks."""

    observed: Array
    low: Array
    median: Array
    high: Array


@dataclass(frozen=True, repr=False)
class Check(View):
    discrepancies: tuple[Discrepancy, ...]
    bands: Mapping[str, Band]
    runs: int

    @property
    def misfits(self) -> tuple[Discrepancy, ...]:
        """The statistics that the model reproduces less than once in a hundred times.

        With more than two groups the limit is lowered, so that false alarms do not pile up.
        """
        limit = max(SURPRISING / max(1, len(self.bands) / 2), 2.5 / (self.runs + 1))
        return tuple(found for found in self.discrepancies if found.p < limit)

    @property
    def title(self) -> str:
        return f"Posterior predictive check, {self.runs} simulated data sets"

    def rows(self) -> list[dict[str, object]]:
        return [found._asdict() for found in self.discrepancies]

    def remarks(self) -> list[str]:
        if not self.misfits:
            return ["The model reproduces each of these features of the data."]
        features = "; ".join(f"{found.statistic} of {found.group}" for found in self.misfits)
        return [
            f"The model rarely produces data like these ({features}). A Bayes factor only "
            "compares hypotheses within the model, so read it with care."
        ]


def check(result: "Result", runs: int, rng: np.random.Generator) -> Check:
    if result.predictive is None:
        raise InputError("check() needs the raw data, and this result was made without them.")
    predictive = result.predictive()
    size = sum(len(values) for values in predictive.observed.values())
    runs = min(checked_count("runs", runs, _FEWEST_RUNS), max(_MOST_VALUES // size, _FEWEST_RUNS))
    block = max(_VALUES_AT_ONCE // size, 1)
    features: dict[str, list[Array]] = {group: [] for group in predictive.observed}
    for start in range(0, runs, block):
        for group, values in predictive.replicate(min(block, runs - start), rng).items():
            features[group].append(_features(values, predictive))
    discrepancies, bands, count = [], {}, len(predictive.statistics)
    for group, values in predictive.observed.items():
        observed = _features(values[None, :], predictive)[0]
        simulated = np.concatenate(features[group])
        low, median, high = np.quantile(simulated, [0.025, 0.5, 0.975], axis=0)
        # Statistics that cannot vary, such as the skew of two values, differ only by rounding.
        slack = 1e-9 * np.maximum(high - low, 1e-3 * (np.abs(median) + (high - low < 1e-9)))
        sides = (
            (simulated <= observed + slack).sum(axis=0),
            (simulated >= observed - slack).sum(axis=0),
        )
        p = np.minimum(2 * (np.minimum(*sides) + 1) / (runs + 1), 1)
        table = np.array([observed, low, high, p]).T.tolist()
        discrepancies += [
            Discrepancy(group, name, *row)
            for name, row in zip(predictive.statistics, table, strict=False)
        ]
        bands[group] = Band(observed[count:], low[count:], median[count:], high[count:])
    return Check(tuple(discrepancies), bands, runs)


def _features(values: Array, predictive: Predictive) -> Array:
    """For each data set: the statistics, then its sorted values at evenly spaced ranks."""
    length = values.shape[1]
    ranks = np.linspace(0, length - 1, min(length, _QUANTILES_KEPT)).round().astype(int)
    statistics = [statistic(values) for statistic in predictive.statistics.values()]
    return np.column_stack([*statistics, np.sort(values, axis=1)[:, ranks]])
