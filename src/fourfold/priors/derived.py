"""Priors made from other priors."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import Range, intersect
from fourfold.numerics.scales import IDENTITY, Linear, Logit, Scale
from fourfold.priors.base import Prior, spell, spell_number
from fourfold.priors.families import Beta


@dataclass(frozen=True)
class Truncated(Prior):
    """A prior cut to a range and renormalised."""

    whole: Prior
    low: float
    high: float

    @property
    def label(self) -> str:
        if self.high >= self.whole.support[1]:
            return f"{self.whole.label} above {spell_number(self.low)}"
        if self.low <= self.whole.support[0]:
            return f"{self.whole.label} below {spell_number(self.high)}"
        return f"{self.whole.label} within {spell('', self.low, self.high)}"

    @property
    def support(self) -> Range:
        return intersect(self.whole.support, (self.low, self.high))

    @cached_property
    def landmarks(self) -> Array:
        # A point just inside each end, since a mixture's integral may not stop at the cut.
        low, high = self.support
        inset = 1e-3 * min(high - low, float(np.ptp(self.whole.landmarks)))
        ends = np.array([low, low + inset, high - inset, high])
        return np.append(self.whole.landmarks, ends[np.isfinite(ends)])

    @cached_property
    def log_kept(self) -> float:
        """The log of the share of the whole prior that lies in the range."""
        return self.whole.log_mass(self.low, self.high)

    def logpdf(self, x: Array) -> Array:
        inside = (x >= self.low) & (x <= self.high)
        return np.where(inside, self.whole.logpdf(x) - self.log_kept, -np.inf)


@dataclass(frozen=True)
class Mixture(Prior):
    parts: tuple[Prior, ...]
    log_weights: tuple[float, ...]

    @property
    def label(self) -> str:
        pairs = zip(self.log_weights, self.parts, strict=True)
        return " + ".join(f"{math.exp(log):.3g} {part.label}" for log, part in pairs)

    @property
    def support(self) -> Range:
        return min(p.support[0] for p in self.parts), max(p.support[1] for p in self.parts)

    @cached_property
    def landmarks(self) -> Array:
        points = np.concatenate([np.append(part.landmarks, part.support) for part in self.parts])
        return np.unique(points[np.isfinite(points)])

    def logpdf(self, x: Array) -> Array:
        pairs = zip(self.log_weights, self.parts, strict=True)
        terms = [log_weight + part.logpdf(x) for log_weight, part in pairs]
        logs: Array = np.logaddexp.reduce(terms)
        return logs


@dataclass(frozen=True)
class Transformed(Prior):
    """The natural values of a prior that was stated on a working scale, such as a log-normal."""

    working: Prior
    scale: Scale
    name: str

    @property
    def label(self) -> str:
        return self.name

    @property
    def support(self) -> Range:
        return self.scale.natural_range(self.working.support)

    @cached_property
    def landmarks(self) -> Array:
        points = self.scale.natural(self.working.landmarks)
        return points[np.isfinite(points)]

    @property
    def median(self) -> float:
        return float(self.scale.natural(self.working.median))

    @property
    def smoothness(self) -> float:
        return self.working.smoothness * self.scale.unit if isinstance(self.scale, Linear) else 0.0

    def logpdf(self, x: Array) -> Array:
        values = self.scale.working(x)
        finite = np.isfinite(values)
        values = np.where(finite, values, 0.0)
        return np.where(finite, self.working.logpdf(values) - self.scale.log_slope(values), -np.inf)


def log_density_on(prior: Prior, scale: Scale, working: Array) -> Array:
    """A prior's log density with respect to the working values of a scale."""
    if isinstance(prior, Transformed) and prior.scale == scale:
        return prior.working.logpdf(working)
    if isinstance(prior, Beta) and scale == Logit(*prior.support):
        # Directly, since natural values round to the bounds long before the density is spent.
        logs = prior.a * special.log_expit(working) + prior.b * special.log_expit(-working)
        return logs - float(special.betaln(prior.a, prior.b))
    if isinstance(prior, Beta) and isinstance(scale, Linear) and scale != IDENTITY:
        return Beta(prior.a, prior.b, *scale.working_range(prior.support)).logpdf(working)
    return prior.logpdf(scale.natural(working)) + scale.log_slope(working)
