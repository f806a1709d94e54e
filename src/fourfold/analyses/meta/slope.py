"""The likelihood of one moderator's slope, with μ, τ and the other slopes integrated out."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from fourfold.analyses.meta.fit import Fit
from fourfold.analyses.meta.normal import NormalSections, NormalSurface
from fourfold.inference.curve import Curve
from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.grids import interpolate
from fourfold.numerics.integrals import around
from fourfold.numerics.mixtures import log_sum
from fourfold.numerics.scales import Sinh
from fourfold.priors.base import Prior

_STRETCHED = np.linspace(-9, 9, 91)
_ERROR = 1e-3


@dataclass(frozen=True, eq=False)
class SlopeLikelihood:
    """At each τ, a parabola in the slope times the prior of μ seen through a normal kernel."""

    sections: NormalSections
    """With a flat prior on this slope."""
    log_weights: Array
    column: int
    mu_prior: Prior | None

    @classmethod
    def of(cls, fit: Fit, surface: NormalSurface, column: int) -> Self:
        precisions, (tau, log_weights, _) = surface.prior_precisions.copy(), fit.tau_rule
        precisions[column] = 0
        sections = replace(surface, prior_precisions=precisions).at(tau)
        return cls(sections, log_weights, column, fit.mu_prior)

    def curve(self, per_unit: float, studies: int) -> Curve:
        """Tabulated, since each value takes an integral over μ at every τ."""
        likeliest = (self.log_weights + self.sections.height).argmax()
        centre = float(self.sections.slopes[likeliest, self.column])
        width = math.sqrt(self._variances[likeliest])
        table = self._at(Sinh(centre, width).natural(_STRETCHED))
        scale = Sinh(per_unit * centre, per_unit * width)
        landmarks = around(scale.origin, scale.unit, studies)
        return Curve(partial(_read, table, scale), landmarks, error=_ERROR)

    @property
    def _variances(self) -> Array:
        sections, column = self.sections, self.column
        through_mu = sections.slopes_per_mu[:, column] * sections.width
        return sections.slopes_covariance[:, column, column] + through_mu**2

    def _at(self, coefficients: Array) -> Array:
        sections, column = self.sections, self.column
        tie = sections.slopes_per_mu[:, column]
        given_mu = sections.slopes_covariance[:, column, column]
        variance = self._variances
        offsets = coefficients[:, None] - sections.slopes[:, column]
        terms = self.log_weights + sections.height + np.log(sections.width)
        terms = terms - (offsets**2 / variance + np.log(variance)) / 2
        if self.mu_prior is None:
            return log_sum(terms, axis=1)
        centres = sections.centre + tie * sections.width**2 / variance * offsets
        widths = np.broadcast_to(sections.width * np.sqrt(given_mu / variance), centres.shape)
        # No density of μ averages above a kernel's peak, which rules most values of τ out.
        bounds = terms - np.log(widths)
        likeliest = terms == terms.max(axis=1, keepdims=True)
        found = np.full(terms.shape, -np.inf)
        found[likeliest] = self._averages(centres[likeliest], widths[likeliest])
        others = ~likeliest & (bounds > (terms + found).max(axis=1, keepdims=True) - 18)
        found[others] = self._averages(centres[others], widths[others])
        return log_sum(terms + found, axis=1)

    def _averages(self, centres: Array, widths: Array) -> Array:
        def kernel(mu: Array, row: Index) -> Array:
            return -0.5 * ((mu - centres[row, None]) / widths[row, None]) ** 2

        assert self.mu_prior is not None
        landmarks = centres[:, None] + np.outer(widths, [-7, -2.5, 2.5, 7])
        logs: Array = self.mu_prior.log_averages(kernel, landmarks) - np.log(widths)
        return logs


def _read(table: Array, scale: Sinh, slopes: Array) -> Array:
    """Past the table, 4000 standard errors out, the likelihood goes on falling as a power."""
    position = (scale.working(slopes).ravel() - _STRETCHED[0]) / (_STRETCHED[1] - _STRETCHED[0])
    inside = np.clip(position, 0, len(table) - 1)
    fall = np.where(position < 0, table[1] - table[0], table[-1] - table[-2])
    values: Array = interpolate(table, inside, 10) + fall * (position - inside)
    return values.reshape(slopes.shape)
