"""Exact tests and intervals for a 2 × 2 table, all of which agree with Fisher's test.

The odds ratio's come from the distribution of one cell given the margins. The difference and the
risk ratio meld the two Clopper–Pearson confidence distributions; at no effect, that gives Fisher's
tail exactly.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from fourfold.analyses.two_proportions.measures import Counts, Difference, LogOddsRatio, Measure
from fourfold.analyses.two_proportions.model import rough_estimate
from fourfold.inference.pivots import Pivot, Statistic
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import Range, around, integrate
from fourfold.numerics.roots import crossing
from fourfold.numerics.tails import log_beta_cdf, log_beta_sf


@dataclass(frozen=True)
class ExactPivot(Pivot):
    counts: Counts
    measure: Measure

    @property
    def support(self) -> Range:
        return self.measure.scale.natural_range(self.measure.support)

    @property
    def value(self) -> float:
        events1, n1, events2, n2 = self.counts
        return float(self.measure.scale.natural(self.measure.between(events1 / n1, events2 / n2)))

    def statistic(self, null: float) -> Statistic:
        return "exact test", None, None

    def log_tails(self, parameter: float) -> tuple[float, float]:
        effect = float(self.measure.scale.working(parameter))
        return self._log_tail(self.counts.swapped(), -effect), self._log_tail(self.counts, effect)

    def interval(self, tail: float) -> Range:
        ends = self._lowest(self.counts, tail), -self._lowest(self.counts.swapped(), tail)
        return self.measure.scale.natural_range(ends)

    def _log_tail(self, counts: Counts, effect: float) -> float:
        """The log probability of data that favour the first group at least as much."""
        if effect == 0 or isinstance(self.measure, LogOddsRatio):
            return conditional_tail(counts, effect)
        if isinstance(self.measure, Difference):
            return _melded_tail(counts, 1.0, effect)
        return _melded_tail(counts, math.exp(effect), 0.0)

    def _lowest(self, counts: Counts, tail: float) -> float:
        none, every = counts.events1 == 0, counts.events2 == counts.n2
        odds, difference = (isinstance(self.measure, kind) for kind in (LogOddsRatio, Difference))
        if (none and every) or (none and not difference) or (every and odds):
            return self.measure.support[0]
        target = float(special.ndtri(tail))
        centre, width = rough_estimate(counts, self.measure)

        def excess(effect: float) -> float:
            # As a normal score the tail is almost linear, so the root takes few steps.
            score = special.ndtri_exp(self._log_tail(counts, effect))
            return float(np.clip(score, -50, 50)) - target

        start = max(centre + target * width, (centre + self.measure.support[0]) / 2, centre - 50)
        return crossing(excess, start, width / 2, self.measure.support)


def conditional_tail(counts: Counts, log_odds_ratio: float) -> float:
    """The log probability, given the margins, of at least this many events in the first group."""
    events, n1, _, n2 = counts
    total = counts.events1 + counts.events2
    possible = range(max(total - n2, 0), min(total, n1) + 1)

    def fall(k: int) -> float:
        return math.log((k + 1) * (n2 - total + k + 1) / ((n1 - k) * (total - k)))

    # Only the terms around the observed count, and around the likeliest one, matter.
    mode = possible[bisect_left(possible[:-1], log_odds_ratio, key=fall)]
    reach = 40 + int(10 * math.sqrt(len(possible)))
    cells, logs = _terms(n1, n2, total, events - reach, events + reach)
    if abs(mode - events) > reach / 2 and len(cells) < len(possible):
        others, other_logs = _terms(n1, n2, total, mode - reach, mode + reach)
        new = np.abs(others - events) > reach
        cells, logs = np.append(cells, others[new]), np.append(logs, other_logs[new])
    logs = logs + log_odds_ratio * (cells - events)
    weights = np.exp(logs - logs.max())
    share = weights[cells >= events].sum() / weights.sum()
    if share > 1e-250:
        return min(math.log(share), 0.0)
    return float(special.logsumexp(logs[cells >= events]) - special.logsumexp(logs))


@lru_cache(maxsize=4)
def _terms(n1: int, n2: int, total: int, first: int, last: int) -> tuple[Array, Array]:
    """Values of the first cell, and their hypergeometric log probabilities up to a constant."""
    cells = np.arange(max(first, total - n2, 0), min(last, total, n1) + 1.0)
    table = np.array([cells, n1 - cells, total - cells, n2 - total + cells])
    logs = -special.gammaln(table + 1).sum(axis=0)
    return cells, logs


def _melded_tail(counts: Counts, slope: float, shift: float) -> float:
    """Log P(first ≤ slope × second + shift), by the first's lower and second's upper limits."""
    first = counts.events1, counts.n1 - counts.events1 + 1
    second = counts.events2 + 1, counts.n2 - counts.events2
    if not second[1]:
        return float(log_beta_cdf(*first, min(slope + shift, 1))) if first[0] else 0.0
    if not first[0]:
        return float(log_beta_sf(*second, -shift)) if shift < 0 else 0.0

    def log_integrand(rate: Array) -> Array:
        log_density = special.xlogy(second[0] - 1, rate) + special.xlog1py(second[1] - 1, -rate)
        return log_density + log_beta_cdf(*first, np.clip(slope * rate + shift, 0, 1))

    features = np.append(_beta_landmarks(*first)[::2], 1.0)
    landmarks = np.append(_beta_landmarks(*second), (features - shift) / slope)
    found = integrate(log_integrand, landmarks, (max(-shift / slope, 0.0), 1.0))
    return min(found.log - float(special.betaln(*second)), 0.0)


def _beta_landmarks(a: float, b: float) -> Array:
    mean = a / (a + b)
    return around(mean, math.sqrt(mean * (1 - mean) / (a + b + 1)), df=min(a, b))
