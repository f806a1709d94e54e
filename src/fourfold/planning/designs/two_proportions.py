"""Studies of two proportions."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from fourfold.errors import InputError
from fourfold.inference.result import Result
from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.integrals import POSITIVE, REAL_LINE
from fourfold.planning import regions
from fourfold.planning.criteria import Claim
from fourfold.planning.designs.base import Design, Request, Sizes, Summarised, increments
from fourfold.planning.designs.proportion import angle_of, count_at, likely_counts
from fourfold.planning.judges import Judge, Rate, faults
from fourfold.planning.truths import META_ANALYSES, Values, read_truth

_RANGES = {
    "proportion1": (0.0, 1.0),
    "proportion2": (0.0, 1.0),
    "log_odds_ratio": REAL_LINE,
    "difference": (-1.0, 1.0),
    "risk_ratio": POSITIVE,
}
_MOST_TABLES = 400_000
_TABLES_IN_A_SEARCH, _LEAST_COST = 4e6, 20_000
_NEGLIGIBLE = 1e-11
_MOST_OUTSIDE = 1e-3


def two_proportions_design(request: Request) -> Design:
    truth = read_truth(request.truth, _RANGES, ("two_proportions", *META_ANALYSES))
    if "proportion2" not in truth.names:
        raise InputError(
            'truth needs "proportion2", the second (control) group\'s rate, and either '
            '"proportion1" or an effect: "log_odds_ratio", "difference" or "risk_ratio".'
        )
    design = TwoProportions(
        analysis=request.analysis,
        options=request.options,
        truth=truth,
        focus="difference",
        groups=2,
        least=1,
        unit="per group",
        effect=truth.one_of("proportion1", "log_odds_ratio", "difference", "risk_ratio"),
    )
    if design.effect in ("difference", "risk_ratio"):
        first = design.first_rate(truth.draw(4000, np.random.default_rng(0)))
        if (outside := np.mean((first <= 0) | (first >= 1))) > _MOST_OUTSIDE:
            raise InputError(
                f"truth ({truth.label}) puts the first group's rate outside 0 to 1 with "
                f"probability {outside:.3g}. Narrow it, or give the log_odds_ratio."
            )
    return design


def _measures(first: Array, second: Array) -> Values:
    """Equal rates have no effect on any measure, even where both are 0 or 1."""
    with np.errstate(all="ignore"):
        log_odds_ratio, ratio = special.logit(first) - special.logit(second), first / second
    return {
        "log_odds_ratio": np.where(first == second, 0, log_odds_ratio),
        "difference": first - second,
        "risk_ratio": np.where(first == second, 1, ratio),
    }


@dataclass(frozen=True, eq=False, kw_only=True)
class TwoProportions(Summarised):
    """The statistics are the gap between the rates in standard errors, and their common level."""

    effect: str
    """How the truth states the first group's rate."""

    discrete = True

    def first_rate(self, given: Values) -> Array:
        effect, second = given[self.effect], given["proportion2"]
        if self.effect == "log_odds_ratio":
            return special.expit(special.logit(second) + effect)
        return {"difference": second + effect, "risk_ratio": second * effect}.get(
            self.effect, effect
        )

    def completed(self, given: Values) -> Values:
        first = np.clip(self.first_rate(given), 1e-12, 1 - 1e-12)
        # An effect of exactly none must survive the round trip through the logit.
        second = given["proportion2"]
        first = np.where(np.isclose(first, second, rtol=1e-13, atol=0), second, first)
        return _measures(first, second) | given | {"proportion1": first}

    def statistics(self, truths: Values, sizes: Index, rng: np.random.Generator) -> list[Array]:
        counts = [
            own.binomial(increments(sizes)[..., group], truths[f"proportion{group + 1}"][:, None])
            for group, own in enumerate(rng.spawn(2))
        ]
        return _statistics(np.cumsum(counts, axis=2), np.moveaxis(sizes, -1, 0))

    def result(self, statistics: list[float], sizes: Sizes) -> Result:
        counts = map(int, _counts(np.array(statistics), np.array(sizes)))
        return self.public(*zip(counts, sizes, strict=True))

    def estimate(self, name: str, points: Array) -> Array:
        sizes = self.sizes(points)
        return _measures(*_counts(points, sizes) / sizes)[name]

    def snap(self, points: Array) -> Array:
        sizes = self.sizes(points)
        return self.points(_statistics(_counts(points, sizes), sizes), sizes)

    def scales(self, claim: Claim, typical: Result) -> list[float]:
        return [4.0, 1.0]

    @cached_property
    def _rates(self) -> list[float]:
        truths = self.truths(1, np.random.default_rng(0))
        return [float(truths[name][0]) for name in ("proportion1", "proportion2")]

    def _likely_counts(self, sizes: Sizes) -> list[Index]:
        return [np.arange(low, high + 1) for low, high in map(likely_counts, self._rates, sizes)]

    def affordable_sums(self, sizes: Sizes) -> float:
        tables = math.prod(map(len, self._likely_counts(sizes)))
        return _TABLES_IN_A_SEARCH / max(tables, _LEAST_COST)

    def exact(self, judge: Judge, sizes: Sizes, rough: bool) -> Rate | None:
        if not self.truth.is_certain:
            return None
        truths, counts = self.truths(1, np.random.default_rng(0)), self._likely_counts(sizes)
        if math.prod(map(len, counts)) > _MOST_TABLES:
            return None
        chances = np.outer(*map(_binomial, counts, sizes, self._rates))
        likely = chances > _NEGLIGIBLE
        tables = np.array([own[at] for own, at in zip(counts, likely.nonzero(), strict=True)])
        groups = np.array(sizes)[:, None]
        points = self.points(_statistics(tables, groups), groups)
        verdicts = np.zeros(chances.shape)
        verdicts[likely] = judge.verdicts(points)
        if np.isnan(verdicts).any():
            return None
        rows = faults(judge.claim, truths, judge.sides(points))
        probability, wrong_sign, misleading = (rows @ (verdicts * chances)[likely]).tolist()
        # The boundary crosses the lattice at a slant, so most of its teeth cancel.
        layer = float((np.abs(np.diff(verdicts, axis=0)) * chances[1:]).sum())
        return Rate(min(probability, 1.0), wrong_sign, misleading, regions.ERROR, layer / 4)


def _binomial(counts: Index, size: int, rate: float) -> Array:
    log_ways = -math.log(size + 1) - special.betaln(counts + 1, size - counts + 1)
    logs: Array = log_ways + counts * math.log(rate) + (size - counts) * math.log1p(-rate)
    return np.exp(logs)


def _statistics(counts: Array | Index, sizes: Array | Index) -> list[Array]:
    first, second = map(angle_of, counts, sizes)
    level = (sizes[0] * first + sizes[1] * second) / (sizes[0] + sizes[1])
    return [2 * (first - second) / np.sqrt(1 / sizes[0] + 1 / sizes[1]), np.log(np.tan(level))]


def _counts(statistics: Array, sizes: Array | Index) -> Array:
    gap = statistics[0] * np.sqrt(1 / sizes[0] + 1 / sizes[1]) / 2
    level, share = np.arctan(np.exp(statistics[1])), sizes[0] / (sizes[0] + sizes[1])
    return count_at(np.array([level + (1 - share) * gap, level - share * gap]), sizes)
