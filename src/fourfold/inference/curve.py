"""A likelihood curve in one parameter, and what a prior makes of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from fourfold.inference.posterior import DensityPosterior
from fourfold.numerics.arrays import Array, LogDensity
from fourfold.numerics.integrals import REAL_LINE, Integral, Range, integrate, intersect
from fourfold.numerics.panels import EPSILON
from fourfold.numerics.scales import IDENTITY, Scale
from fourfold.priors.base import Prior
from fourfold.priors.derived import Truncated, log_density_on
from fourfold.priors.families import Cauchy

CauchyShortcut = Callable[[float | Array, int], Array]
"""Maps the scales of Cauchy priors at zero, and a side (−1, 0 or 1), to log Bayes factors."""


@dataclass(frozen=True, eq=False)
class Curve:
    """The log likelihood of one parameter, up to a constant, with all others integrated out.

    The function takes a one-dimensional array of the working values of ``scale``, and must be
    defined on the whole support. ``landmarks`` and ``support`` are working values too; priors
    and hypotheses are always in natural values.
    """

    log_likelihood: LogDensity
    landmarks: Array
    support: Range = REAL_LINE
    scale: Scale = IDENTITY
    error: float = 0.0
    """A bound on the error of the log likelihood."""
    cauchy: CauchyShortcut | None = None

    def log_point(self, value: float) -> float:
        with np.errstate(all="ignore"):
            return float(self.log_likelihood(self.scale.working([value]))[0])

    def log_marginal(self, prior: Prior) -> Integral:
        """The log of the likelihood averaged over a prior."""
        found = self._integral(prior)
        return Integral(found.log, found.error + self.error)

    def log_bayes_factor(
        self, prior: Prior, null: float, posterior: DensityPosterior | None = None
    ) -> Integral:
        """``posterior`` is the one under this prior, if at hand: it holds the same integral."""
        if self.cauchy and null == 0 and (form := cauchy_form(prior)):
            log_bf10 = float(self.cauchy(*form))
            return Integral(log_bf10, 2 * self.error + 32 * EPSILON * abs(log_bf10))
        marginal = posterior.table.total if posterior else self._integral(prior)
        at_null = self.log_point(null)
        error = marginal.error + self.error + 32 * EPSILON * abs(at_null)
        return Integral(marginal.log - at_null, error)

    def posterior(
        self, prior: Prior | None, name: str = "", level: float = 0.95
    ) -> DensityPosterior:
        """The posterior under a prior, or under one that is flat on the working scale."""
        if prior is None:
            parts = self.log_likelihood, self.landmarks, self.support
        else:
            parts = partial(self._log_product, prior), *self._layout(prior)
        return DensityPosterior(*parts, self.scale, name=name, level=level)

    def _integral(self, prior: Prior) -> Integral:
        return integrate(partial(self._log_product, prior), *self._layout(prior))

    def _log_product(self, prior: Prior, working: Array) -> Array:
        return self.log_likelihood(working) + log_density_on(prior, self.scale, working)

    def _layout(self, prior: Prior) -> tuple[Array, Range]:
        landmarks = np.concatenate([self.landmarks, self.scale.working(prior.landmarks)])
        support = intersect(self.support, self.scale.working_range(prior.support))
        return landmarks[np.isfinite(landmarks)], support


def cauchy_form(prior: Prior) -> tuple[float, int] | None:
    """The scale and side of a Cauchy at zero, whole or halved; ``None`` for any other prior."""
    side: int | None = 0
    if isinstance(prior, Truncated):
        side = {(0.0, math.inf): 1, (-math.inf, 0.0): -1}.get((prior.low, prior.high))
        prior = prior.whole
    if side is not None and isinstance(prior, Cauchy) and prior.location == 0:
        return prior.scale, side
    return None
