"""The full regression model under the Zellner–Siow prior.

Given g, with shrinkage s = g / (1 + g), the projections are Normal(s × observed, s σ²) and σ² is
inverse gamma. Every posterior is therefore a mixture over one short grid in log g.
"""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy import special

from fourfold.analyses.formula import Term
from fourfold.analyses.regression.design import Design
from fourfold.inference.posterior import DensityPosterior
from fourfold.numerics import cauchy_mixture, nuisance
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import around
from fourfold.numerics.mixtures import log_mixture
from fourfold.numerics.scales import Linear
from fourfold.numerics.table import Table

DEFAULT_SCALE = math.sqrt(2) / 4
_NEGLIGIBLE = 1e-13


class Shrinkage(NamedTuple):
    """Nodes of the posterior of g."""

    factors: Array
    squares: Array
    """What is left of the standardised outcome's sum of squares."""
    log_weights: Array


@dataclass(frozen=True, eq=False)
class ZellnerSiow:
    """Coefficient 0 is the intercept, and coefficient i + 1 belongs to the design's column i."""

    design: Design
    kept: int = 0
    """How many of the leading terms are covariates."""
    scale: float = DEFAULT_SCALE
    centred: bool = False

    @property
    def free_terms(self) -> tuple[Term, ...]:
        return self.design.terms[self.kept :]

    @property
    def kept_rank(self) -> int:
        return sum(self.design.widths[: self.kept])

    @cached_property
    def explained_squares(self) -> float:
        return float(self.design.projections @ self.design.projections)

    @cached_property
    def added_squares(self) -> float:
        """What the terms explain beyond the covariates."""
        return float(np.sum(self.design.projections[self.kept_rank :] ** 2))

    def log_marginal(self, residual_squares: Array, rank: int) -> Array:
        """The log Bayes factor, against the intercept alone, of models with this many columns."""
        if rank == 0:
            return np.zeros_like(residual_squares)
        total, n = self.explained_squares + self.design.residual_squares, self.design.n
        explained = np.maximum(total / residual_squares - 1, 0)
        return cauchy_mixture.log_bayes_factor(explained, n - rank - 1.0, n * self.scale**2, rank)

    def log_bayes_factor(self, extra_squares: float, columns: int) -> float:
        """The full model against one with fewer columns, which leaves more unexplained."""
        squares, rank = np.array([self.design.residual_squares]), self.design.rank
        smaller = self.log_marginal(squares + extra_squares, rank - columns)
        return float(self.log_marginal(squares, rank)[0] - smaller[0])

    @cached_property
    def weights(self) -> Array:
        return self.design.coefficient_weights(self.centred)

    def least_squares(self, index: int) -> tuple[float, float]:
        """A coefficient's estimate and standard error."""
        design, weights = self.design, self.weights[index]
        offset, floor = self._intercept(index)
        noise = math.sqrt(design.residual_squares / design.df)
        return offset + float(weights @ design.projections), noise * math.hypot(floor, *weights)

    def squares_of(self, columns: range) -> float:
        """What would go unexplained if these columns' coefficients were all zero."""
        weights = self.weights[columns.start + 1 : columns.stop + 1]
        directions = np.linalg.qr(weights.T)[0]
        return float(np.sum((self.design.projections @ directions) ** 2))

    @cached_property
    def shrinkage(self) -> Shrinkage:
        step = 0.8 / math.sqrt(4 + self.design.rank)
        grid = nuisance.settle(self._log_g_density, self._log_g - 4, self._log_g + 6, step)
        used = grid.heights > _NEGLIGIBLE
        return Shrinkage(*self._given(grid.nodes[used]), np.log(grid.heights[used]))

    def posterior(self, index: int, name: str, level: float) -> DensityPosterior:
        """A mixture of t densities, in standard errors from the least-squares estimate."""
        (estimate, se), (offset, floor) = self.least_squares(index), self._intercept(index)
        factors, squares, log_weights = self.shrinkage
        df, length = self.design.n - 1, math.hypot(*self.weights[index])
        centres = (factors - 1) * (estimate - offset) / se
        widths = np.sqrt(squares / df * ((floor / se) ** 2 + factors * (length / se) ** 2))
        likeliest = log_weights.argmax()
        return DensityPosterior(
            partial(log_mixture, centres, widths, log_weights, df),
            around(centres[likeliest], widths[likeliest], min(df, 50)),
            scale=Linear(estimate, se),
            name=name,
            level=level,
        )

    def draw_noise(self, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Shrinkage factors, and σ in SDs of the outcome."""
        table = Table(self._log_g_density, around(self._log_g, 1.0), (-math.inf, math.inf))
        factors, squares = self._given(table.ppf(rng.random(n)))
        return factors, np.sqrt(squares / rng.chisquare(self.design.n - 1, n))

    def draw(self, n: int, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        """Coefficients (one row each), σ, and the share of variance that the free terms explain."""
        design = self.design
        factors, sigma = self.draw_noise(n, rng)
        projections = np.outer(design.projections, factors)
        projections += np.sqrt(factors) * sigma * rng.standard_normal((design.rank, n))
        coefficients = self.weights @ projections
        offset, floor = self._intercept(0)
        coefficients[0] += offset + floor * sigma * rng.standard_normal(n)
        added = np.sum(projections[self.kept_rank :] ** 2, axis=0)
        return coefficients, sigma * design.unit, added / (added + design.n * sigma**2)

    def _intercept(self, index: int) -> tuple[float, float]:
        """The part of a coefficient that is never shrunk: its value, and its error per unit σ."""
        mean, sd = self.design.standards[self.design.outcome.name]
        return (0.0, 0.0) if index else (mean, sd / math.sqrt(self.design.n))

    @cached_property
    def _log_g(self) -> float:
        """Roughly where its posterior peaks."""
        design = self.design
        signal = self.explained_squares / design.residual_squares * design.df
        return math.log((design.n * self.scale**2 + signal) / (design.rank + 1))

    def _given(self, log_g: Array) -> tuple[Array, Array]:
        unshrunk = self.explained_squares * special.expit(-log_g)
        return special.expit(log_g), self.design.residual_squares + unshrunk

    def _log_g_density(self, log_g: Array) -> Array:
        design = self.design
        excess = self.explained_squares / design.residual_squares * special.expit(-log_g)
        log_prior = -log_g - design.n * self.scale**2 * np.exp(-log_g)
        fit = design.rank * special.log_expit(-log_g) - (design.n - 1) * np.log1p(excess)
        logs: Array = 0.5 * (fit + log_prior)
        return logs
