"""Studies of one proportion."""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from fourfold.inference.options import checked_number
from fourfold.inference.result import Result
from fourfold.numerics.arrays import Array, Index
from fourfold.planning import regions
from fourfold.planning.boundaries import SCORES, Line, Piece, Unanalysable, pieces_reached
from fourfold.planning.criteria import Claim
from fourfold.planning.designs.base import Design, Request, Sizes, Summarised, increments
from fourfold.planning.judges import Judge, Rate
from fourfold.planning.regions import Effects
from fourfold.planning.trails import Trail
from fourfold.planning.truths import Belief, Values, quantiles, read_truth

_NEGLIGIBLE = np.array([1e-9, 1 - 1e-9])
_FEW_COUNTS, _COUNTS_AT_ONCE = 12, 2000


def proportion_design(request: Request) -> Design:
    truth = read_truth(request.truth, {"proportion": (0.0, 1.0)}, ["proportion"])
    return OneProportion(
        analysis=request.analysis,
        options=request.options,
        truth=truth.only("proportion"),
        focus="proportion",
        least=1,
        null=checked_number("null", request.options.get("null", 0.5), (0, 1)),
    )


def angle_of(count: Array | Index, size: Array | Index) -> Array:
    """A count on Anscombe's scale, where its standard error is 1/(2√size) at any rate."""
    return np.arcsin(np.sqrt((count + 0.375) / (size + 0.75)))


def count_at(angle: Array, size: Array | Index) -> Array:
    share = np.sin(np.clip(angle, 0, math.pi / 2)) ** 2
    return np.asarray(np.clip(np.rint(share * (size + 0.75) - 0.375), 0, size))


def likely_counts(belief: Belief, size: int) -> tuple[int, int]:
    """The fewest and the most successes that have a probability to speak of."""
    chances = quantiles(belief, _NEGLIGIBLE)
    reach = 6 * np.sqrt(size * chances * (1 - chances)) + 6
    low, high = np.clip(size * chances + reach * [-1, 1], 0, size).tolist()
    return math.floor(low), math.ceil(high)


@dataclass(frozen=True, eq=False, kw_only=True)
class OneProportion(Summarised):
    """The statistic is the count's distance from the null, in standard errors."""

    null: float

    discrete = True

    def statistics(self, truths: Values, sizes: Index, rng: np.random.Generator) -> list[Array]:
        counts = rng.binomial(increments(sizes)[..., 0], truths["proportion"][:, None])
        return [self._score(counts.cumsum(axis=1), sizes[..., 0])]

    def result(self, statistics: list[float], sizes: Sizes) -> Result:
        count = self._count(np.array(statistics[0]), np.array(sizes[0]))
        return self.public(int(count), sizes[0])

    def estimate(self, name: str, points: Array) -> Array:
        size = self.sizes(points)[0]
        return np.asarray(self._count(points[0], size) / size)

    def snap(self, points: Array) -> Array:
        size = self.sizes(points)[0]
        return self._points(self._count(points[0], size), size)

    def _score(self, count: Array | Index, size: Array | Index) -> Array:
        return np.asarray(2 * np.sqrt(size) * (angle_of(count, size) - math.asin(self.null**0.5)))

    def _count(self, score: Array, size: Array) -> Array:
        return count_at(score / (2 * np.sqrt(size)) + math.asin(self.null**0.5), size)

    def _points(self, counts: Array | Index, size: Array) -> Array:
        return self.points([self._score(counts, size)], [size])

    def scales(self, claim: Claim, typical: Result) -> list[float]:
        return [4.0]

    def exact(self, judge: Judge, sizes: Sizes, rough: bool) -> Rate | None:
        n, belief = sizes[0], self.truth.beliefs["proportion"]
        size, law = np.array(float(n)), _Binomial(n)
        effects = Effects(belief, lambda chances: {"proportion": chances})
        probes = count_at(np.arcsin(np.sqrt(effects.scattered())) + SCORES / (2 * n**0.5), size)
        low, high = probes[[0, -1]] = likely_counts(belief, n)
        line = Line(
            lambda count: self._points(np.array(count), size),
            np.sort(probes.clip(low, high)),
            law.cdf,
            law.landmarks,
            whole=True,
        )
        try:
            if judge.axes is None or high - low < _FEW_COUNTS:
                pieces = self._by_count(judge, low, high, size)
            else:
                pieces = _followed(judge, line, n, belief, rough)
        except Unanalysable:
            return None
        probability, wrong_sign, misleading = regions.masses(judge, effects, line, pieces).tolist()
        # The counts on either side of each boundary.
        cuts = {end for stretch, _ in pieces for end in stretch if math.isfinite(end)}
        edges = [((cut - 1, cut + 1), 0.0) for cut in sorted(cuts)]
        tooth = regions.masses(replace(judge, claim=None), effects, line, edges)[0] / 2
        return Rate(min(probability, 1.0), wrong_sign, misleading, regions.ERROR, float(tooth))

    def _by_count(self, judge: Judge, low: int, high: int, size: Array) -> list[Piece]:
        """Without relying on a smooth margin: every count or, among very many, every change."""
        counts = np.unique(np.linspace(low, high, min(high - low + 1, _COUNTS_AT_ONCE)).round())
        while True:
            points = self._points(counts, size)
            verdicts = judge.verdicts(points)
            if np.isnan(verdicts).any():
                raise Unanalysable
            kinds = verdicts * (2 + np.sign(judge.sides(points)))
            changes = np.flatnonzero(np.diff(kinds))
            if (np.diff(counts)[changes] == 1).all():
                break
            counts = np.union1d(counts, (counts[changes] + counts[changes + 1]) // 2)
        cuts = [-math.inf, *(counts[changes] + 0.5).tolist(), math.inf]
        stretches = zip(itertools.pairwise(cuts), kinds[[*changes, -1]], strict=True)
        return [(stretch, kind - 2) for stretch, kind in stretches if kind]


def _followed(judge: Judge, line: Line, size: int, belief: Belief, rough: bool) -> list[Piece]:
    """From the boundaries at a nearby size if there are any, and otherwise by a scan."""

    def margin(count: float) -> float:
        return judge.margin(line.point(count))

    if judge.trail:
        low, high = quantiles(belief, _NEGLIGIBLE).tolist()
        chances = {0: (1 - low) ** size, size: high**size}
        ends = [count for count, chance in chances.items() if chance > _NEGLIGIBLE[0]]
        if found := judge.trail.follow(size, margin, ends):
            judge.trail, pieces = found
            return pieces
    pieces = pieces_reached(judge, line, rough)
    # A firm prior of the user's may open a new piece anywhere.
    if not any(each.settings.prior or each.settings.theory for each in judge.typical.parameters):
        judge.trail = Trail.of(size, pieces, margin)
    return pieces


@dataclass(frozen=True)
class _Binomial:
    size: int

    def cdf(self, count: float, chances: Array) -> Array:
        if not 0 < count < self.size:
            return np.full(len(chances), float(count > 0))
        # betaincc is several times slower, and small tails need no digits here.
        return 1 - special.betainc(math.ceil(count), self.size - math.floor(count), chances)

    def landmarks(self, count: float) -> Array:
        count = min(max(count, 0.5), self.size - 0.5)
        chances = special.ndtr(np.array([-7.0, -4.5, -2, 0, 2, 4.5, 7]))
        return special.betaincinv(math.ceil(count), self.size - math.floor(count), chances)
