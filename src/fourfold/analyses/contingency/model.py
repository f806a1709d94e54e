"""Gunel and Dickey's model of a two-way table, under each sampling plan."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from fourfold.analyses.contingency.density import FittedDensity
from fourfold.analyses.contingency.frequentist import pearson
from fourfold.analyses.two_proportions.measures import LOG_ODDS_RATIO, Counts
from fourfold.analyses.two_proportions.model import (
    log_binomials,
    log_integrals,
    peak_landmarks,
    rough_estimate,
)
from fourfold.inference.posterior import DensityPosterior
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import Integral, around
from fourfold.numerics.panels import EPSILON
from fourfold.priors.base import generator

PLANS = {
    "total": "only the total fixed",
    "rows": "the row totals fixed",
    "columns": "the column totals fixed",
    "none": "no total fixed",
}
_DRAWS = 50_000
_MOST_CELLS_DRAWN = 10_000_000
_CELLS_AT_ONCE = 100_000


@dataclass(frozen=True, eq=False)
class GunelDickey:
    counts: Array
    fixed: str
    concentration: float

    @property
    def df(self) -> int:
        rows, columns = self.counts.shape
        return int((rows - 1) * (columns - 1))

    def log_bayes_factor(self, side: int = 0) -> Integral:
        """Association against independence. A side is that of a 2 × 2 table's log odds ratio."""
        counts, weight = self.counts, self.concentration
        log_bf10 = _log_dirichlet_average(counts, weight)
        for plan, axis in (("rows", 1), ("columns", 0)):
            summed = counts.shape[axis]
            # Given independence, a free margin keeps the cells' weights less one for each merger.
            margin = summed * weight - (0 if self.fixed == plan else summed - 1)
            log_bf10 -= _log_dirichlet_average(counts.sum(axis=axis), margin)
        n, whole, df = counts.sum(), weight * counts.size, self.df
        if self.fixed == "none":
            log_bf10 += float(special.betaln(whole - df, df) - special.betaln(n + whole - df, df))
            log_bf10 -= df * math.log1p(n / whole)
        error = 8 * EPSILON * math.lgamma(n + whole)
        if not side:
            return Integral(log_bf10, error)
        posterior = self.log_odds_ratio("", 0.95)
        predicted = (0.0, math.inf) if side > 0 else (-math.inf, 0.0)
        part = posterior.log_prob(*predicted)
        return Integral(log_bf10 + math.log(2) + part.log, error + part.error)

    @property
    def pairs(self) -> Counts:
        """A 2 × 2 table, as each row's count in the first column out of its total."""
        (a, b), (c, d) = self.counts.astype(int).tolist()
        return Counts(a, a + b, c, c + d)

    def log_odds_ratio(self, name: str, level: float) -> DensityPosterior:
        """The same under every plan: a difference of the logits of two beta variables."""
        landmarks = around(*rough_estimate(self.pairs, LOG_ODDS_RATIO), df=50)
        landmarks = np.append(landmarks, 0.0)
        return DensityPosterior(self._log_odds_density, landmarks, name=name, level=level)

    def cramers_v(self, name: str, level: float) -> DensityPosterior:
        """Fitted to independent draws with a fixed seed."""
        count = min(_DRAWS, _MOST_CELLS_DRAWN // self.counts.size)
        density = FittedDensity.of(self.draws(count, generator(None))["cramers_v"], self.df)
        landmarks = np.linspace(*density.support, 7)
        return DensityPosterior(density, landmarks, density.support, name=name, level=level)

    def replicate(self, runs: int, rng: np.random.Generator) -> dict[str, Array]:
        """Tables from the posterior, as rows of cells, with the totals that the design fixed."""
        cells = rng.standard_gamma(self.counts + self.concentration, (runs, *self.counts.shape))
        if self.fixed == "columns":
            cells, totals = cells.swapaxes(1, 2), self.counts.sum(axis=0)
        elif self.fixed == "rows":
            totals = self.counts.sum(axis=1)
        else:
            cells, totals = cells.reshape(runs, 1, -1), self.counts.sum()
        tables = rng.multinomial(totals.astype(np.int64), cells / cells.sum(axis=2, keepdims=True))
        tables = tables.swapaxes(1, 2) if self.fixed == "columns" else tables
        return {"cells": tables.reshape(runs, -1).astype(float)}

    def draws(self, n: int, rng: np.random.Generator) -> dict[str, Array]:
        sizes = np.diff([*range(0, n, _CELLS_AT_ONCE // self.counts.size), n])
        blocks = [self._draw_block(size, rng) for size in sizes]
        return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}

    def _draw_block(self, n: int, rng: np.random.Generator) -> dict[str, Array]:
        shapes = (self.counts + self.concentration)[:, :, None]
        # With the draws innermost in memory, the sums over cells run along long rows.
        cells = np.moveaxis(rng.standard_gamma(shapes, (*self.counts.shape, n)), -1, 0)
        if axis := {"rows": -1, "columns": -2}.get(self.fixed):
            cells *= self.counts.sum(axis, keepdims=True) / cells.sum(axis, keepdims=True)
        largest = cells.sum(axis=(1, 2)) * (min(self.counts.shape) - 1)
        draws = {"cramers_v": np.sqrt(pearson(cells) / largest)}
        if self.counts.size == 4:
            odds = cells[:, :, 0] / cells[:, :, 1]
            draws[LOG_ODDS_RATIO.name] = np.log(odds[:, 0] / odds[:, 1])
        return draws

    def _log_odds_density(self, effects: Array) -> Array:
        (a, b), (c, d) = (self.counts + self.concentration).tolist()
        landmarks = peak_landmarks(self.pairs, LOG_ODDS_RATIO, effects)
        return log_integrals(partial(_log_betas, (a, a + b, c, c + d)), effects, landmarks)


def _log_betas(shapes: tuple[float, float, float, float], effect: Array, baseline: Array) -> Array:
    return log_binomials(shapes, effect, LOG_ODDS_RATIO.rates(np.abs(effect), baseline))


def _log_dirichlet_average(counts: Array, weight: float) -> float:
    """The log of Π θ^count, averaged over a symmetric Dirichlet."""
    whole = weight * counts.size
    cells = special.gammaln(counts + weight).sum() - counts.size * math.lgamma(weight)
    return float(cells) + math.lgamma(whole) - math.lgamma(counts.sum() + whole)
