"""The frequentist cells of the normal model: REML, Knapp–Hartung and the Q profile."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from fourfold.analyses.meta.normal import NormalSurface
from fourfold.analyses.meta.prediction import Prediction
from fourfold.inference.cells import Test
from fourfold.inference.pivots import Pivot, Statistic, StudentPivot
from fourfold.numerics import tails
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import POSITIVE, Range
from fourfold.numerics.roots import newton

_TAU_NODES, _TAU_TAIL = 96, 1e-10


@dataclass(frozen=True)
class WeightedFit:
    """Weighted least squares at one value of τ²."""

    weights: Array
    coefficients: Array
    covariance: Array
    residuals: Array
    leverages: Array

    @property
    def q(self) -> float:
        return float(self.weights @ self.residuals**2)

    @property
    def trace(self) -> float:
        return float(self.weights @ (1 - self.leverages))

    @property
    def q_slope(self) -> float:
        """How fast Q falls as τ² grows."""
        return float(self.weights**2 @ self.residuals**2)


@dataclass(frozen=True, eq=False)
class Reml(Pivot):
    """The fit, which is also the pivot of τ: the generalised Q is χ² at the true τ."""

    effects: Array
    variances: Array
    slopes: Array
    """The moderators' columns. An intercept is added."""
    support = POSITIVE

    @property
    def df(self) -> int:
        return len(self.effects) - 1 - len(self.slopes.T)

    def weighted(self, tau_squared: float) -> WeightedFit:
        design = np.column_stack([np.ones(len(self.effects)), self.slopes])
        weights = 1 / (self.variances + tau_squared)
        covariance = np.linalg.inv(design.T * weights @ design)
        centred = self.effects - self.effects[0]
        coefficients = covariance @ (design.T @ (weights * centred))
        residuals = centred - design @ coefficients
        coefficients[0] += self.effects[0]
        leverages = weights * (design @ covariance * design).sum(axis=1)
        return WeightedFit(weights, coefficients, covariance, residuals, leverages)

    @cached_property
    def value(self) -> float:
        """The REML estimate of τ. A scan finds the highest peak, which may be on the boundary."""
        flat = np.zeros(self.slopes.shape[1])
        surface = NormalSurface(self.effects, self.variances, self.slopes, flat, flat)
        reach = surface.reach * math.sqrt(len(self.effects) / self.df)
        tau = surface.scale * np.sinh(np.linspace(0, math.asinh(reach / surface.scale), 80))
        sections = surface.at(tau)
        best = int((sections.height + np.log(sections.width)).argmax())
        if best == 0 and self._falling(0.0)[0] >= 0:
            return 0.0
        low, high = tau[max(best - 1, 0)] ** 2, tau[min(best + 1, len(tau) - 1)] ** 2
        return math.sqrt(newton(self._falling, (low + high) / 2, low, high, 1e-11 * high))

    def _falling(self, tau_squared: float) -> tuple[float, float]:
        step = 1e-6 * (tau_squared + self.variances.min())
        here, there = self.weighted(tau_squared), self.weighted(tau_squared + step)
        value = here.trace - here.q_slope
        return value, (there.trace - there.q_slope - value) / step

    @cached_property
    def best(self) -> WeightedFit:
        return self.weighted(self.value**2)

    @cached_property
    def typical_variance(self) -> float:
        """Higgins and Thompson's typical sampling variance, against which I² is taken."""
        return self.df / self.weighted(0.0).trace

    @property
    def fits_exactly(self) -> bool:
        """With no residual at all, the Knapp–Hartung standard error would be zero."""
        return self.weighted(0.0).q < 1e-16 * self.df

    def combination(self, weights: Array) -> StudentPivot:
        """The Knapp–Hartung t of a weighted sum of the coefficients, intercept first."""
        variance = weights @ self.best.covariance @ weights * self.best.q / self.df
        centre = float(weights @ self.best.coefficients)
        return StudentPivot(centre, math.sqrt(variance), self.df)

    def prediction(self) -> Prediction:
        """For a new study at the intercept. τ is as if Q were χ², and 0 where Q cannot be."""
        fixed = self.weighted(0.0)
        scale = math.sqrt(fixed.covariance[0, 0])
        low, high = np.arcsinh(np.array(self.interval(_TAU_TAIL)) / scale)
        nodes, weights = special.roots_legendre(_TAU_NODES)
        stretched = low + (high - low) * (nodes + 1) / 2
        tau = scale * np.sinh(stretched)
        fits = map(self.weighted, tau**2)
        centres, variances, q, fall = np.transpose(
            [(fit.coefficients[0], fit.covariance[0, 0], fit.q, fit.q_slope) for fit in fits]
        )
        half = self.df / 2
        density = np.exp(special.xlogy(half - 1, q / 2) - q / 2 - special.gammaln(half))
        masses = density * fall * tau * scale * np.cosh(stretched) * weights * (high - low) / 2
        return Prediction(
            float(self.best.coefficients[0]),
            np.append(fixed.coefficients[0], centres),
            np.append(scale, np.sqrt(variances + tau**2)),
            np.append(special.chdtrc(self.df, fixed.q), masses),
        )

    def omnibus(self, columns: slice) -> Test:
        """The Knapp–Hartung F that a run of slopes are all zero."""
        slopes = self.best.coefficients[1:][columns]
        covariance = self.best.covariance[1:, 1:][columns, columns] * self.best.q / self.df
        f = float(slopes @ np.linalg.solve(covariance, slopes)) / len(slopes)
        return Test(float(tails.log_f_sf(f, len(slopes), self.df)), f, (len(slopes), self.df), "F")

    def heterogeneity(self) -> Test:
        """Cochran's Q, which is one-sided."""
        symbol, q, df = self.statistic(0.0)
        return Test(self.log_tails(0.0)[1], q, df, symbol)

    def statistic(self, null: float) -> Statistic:
        return "Q", self.weighted(null**2).q, self.df

    def log_tails(self, parameter: float) -> tuple[float, float]:
        q = max(self.weighted(parameter**2).q, 1e-300)
        return float(tails.log_chi2_cdf(q, self.df)), float(tails.log_chi2_sf(q, self.df))

    def interval(self, tail: float) -> Range:
        large, small = (
            special.gammainccinv(self.df / 2, tail),
            special.gammaincinv(self.df / 2, tail),
        )
        return self._tau_with_q(2 * float(large)), self._tau_with_q(2 * float(small))

    def _tau_with_q(self, target: float) -> float:
        if self.weighted(0.0).q <= target:
            return 0.0

        def excess(tau_squared: float) -> tuple[float, float]:
            # 1/Q is nearly linear in τ².
            fit = self.weighted(tau_squared)
            return 1 / fit.q - 1 / target, fit.q_slope / fit.q**2

        high = len(self.effects) * float(self.effects.var()) / target
        return math.sqrt(newton(excess, 0.0, 0.0, high, 1e-13 * high))
