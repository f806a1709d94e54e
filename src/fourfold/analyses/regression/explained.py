"""The share of variance that a regression's terms explain, at the predictors' observed values.

It is worked on the scale of Cohen's f, with R² = f² / (1 + f²) and noncentrality N f². On R²
itself, the posterior of a single predictor has a pole at zero, however strong the effect.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from fourfold.analyses.regression.model import ZellnerSiow
from fourfold.inference.cells import Test
from fourfold.inference.curve import Curve
from fourfold.inference.pivots import Pivot, Statistic
from fourfold.inference.posterior import DensityPosterior
from fourfold.numerics import noncentral_f
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import POSITIVE, Range, around
from fourfold.numerics.scales import Scale
from fourfold.numerics.tails import log_f_sf
from fourfold.priors.base import Prior
from fourfold.priors.derived import Transformed


@dataclass(frozen=True)
class CohenF(Scale):
    def working(self, natural: ArrayLike) -> Array:
        share = np.clip(np.asarray(natural, dtype=float), 0, 1)
        with np.errstate(divide="ignore"):
            return np.asarray(np.sqrt(share / (1 - share)))

    def natural(self, working: ArrayLike) -> Array:
        squares = np.clip(np.asarray(working, dtype=float), 0, 1e100) ** 2
        return np.asarray(squares / (1 + squares))

    def log_slope(self, working: Array) -> Array:
        # At zero itself the slope vanishes, which would leave a density of 0 / 0.
        return np.asarray(np.log(np.maximum(2 * working, 1e-300)) - 2 * np.log1p(working**2))


@dataclass(frozen=True)
class CauchyLength(Prior):
    """The length of a multivariate Cauchy vector: what Zellner and Siow's prior says of f."""

    dimensions: int
    scale: float

    @property
    def label(self) -> str:
        return f"Zellner–Siow, scale {self.scale:.4g}"

    @property
    def support(self) -> Range:
        return POSITIVE

    @property
    def landmarks(self) -> Array:
        return np.multiply([0.4, 1.0, 3.0], self.scale * math.sqrt(self.dimensions))

    def logpdf(self, x: Array) -> Array:
        z, k = np.abs(x) / self.scale, self.dimensions
        constant = math.log(self.scale / 2) + special.betaln(k / 2, 0.5)
        logs = special.xlogy(k - 1, z) - (k + 1) / 2 * np.log1p(z * z) - constant
        return np.where(x >= 0, logs, -np.inf)


@dataclass(frozen=True)
class Explained(Pivot):
    """The F test of some columns, and the likelihood of the share that they explain."""

    f: float
    df1: int
    df2: int
    n: int
    support = (0.0, 1.0)

    @classmethod
    def by(cls, model: ZellnerSiow, squares: float, columns: int) -> "Explained":
        design = model.design
        f = squares / columns / (design.residual_squares / design.df)
        return cls(f, columns, design.df, design.n)

    @property
    def value(self) -> float:
        return self.f * self.df1 / (self.f * self.df1 + self.df2)

    def statistic(self, null: float) -> Statistic:
        return "F", self.f, (self.df1, self.df2)

    def test(self) -> Test:
        return Test(float(log_f_sf(self.f, self.df1, self.df2)), self.f, (self.df1, self.df2), "F")

    def log_tails(self, parameter: float) -> tuple[float, float]:
        noncentrality = self.n * parameter / (1 - parameter)
        return noncentral_f.log_tails(noncentrality, self.f, self.df1, self.df2)

    def interval(self, tail: float) -> Range:
        low, high = noncentral_f.interval(self.f, self.df1, self.df2, tail)
        return low / (low + self.n), high / (high + self.n)

    def curve(self) -> Curve:
        centre = math.sqrt(self.df1 * max(self.f - 1, 0) / self.n)
        width = math.sqrt(1 / self.n + centre**2 / (2 * self.df2))
        return Curve(self._log_likelihood, around(centre, width, 50), POSITIVE, CohenF(), 1e-9)

    def _log_likelihood(self, size: Array) -> Array:
        return noncentral_f.log_ratio(self.n * size * size, self.f, self.df1, self.df2)


def implied_prior(model: ZellnerSiow) -> Prior:
    length = CauchyLength(model.design.rank - model.kept_rank, model.scale)
    return Transformed(length, CohenF(), length.label)


def posterior_beside_covariates(
    model: ZellnerSiow, explained: Explained, name: str, level: float
) -> DensityPosterior:
    """The covariates share g with the terms, so their fit bears on the terms' shrinkage."""
    log_density = partial(_log_density, model, explained.df1)
    landmarks = explained.curve().landmarks
    return DensityPosterior(log_density, landmarks, POSITIVE, CohenF(), name=name, level=level)


def _log_density(model: ZellnerSiow, columns: int, size: Array) -> Array:
    """Given g and σ, N f² / s is noncentral χ². Over σ, that has the noncentral F's kernel."""
    n = model.design.n
    df = n - 1 - columns
    total = np.full(len(size), -np.inf)
    for factor, squares, log_weight in zip(*model.shrinkage, strict=True):
        odds = factor * model.added_squares / squares
        kernel = noncentral_f.log_ratio(n * size * size / factor, odds * df / columns, columns, df)
        constant = log_weight - columns / 2 * math.log(factor) - (n - 1) / 2 * math.log1p(odds)
        total = np.logaddexp(total, kernel + constant)
    total += special.xlogy(columns - 1, size)
    return total
