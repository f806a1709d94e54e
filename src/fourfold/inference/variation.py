"""Priors widened, narrowed and moved, and their Bayes factors in one batch."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fourfold.inference.curve import Curve, cauchy_form
from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.integrals import REAL_LINE, Range, integrate_rows, intersect
from fourfold.numerics.interpolation import evaluate_smooth
from fourfold.numerics.scales import IDENTITY, LOG, Logit, Scale
from fourfold.priors.base import Prior
from fourfold.priors.derived import Transformed, Truncated, log_density_on
from fourfold.priors.families import LocationScale


@dataclass(frozen=True)
class _Linked(Prior):
    """A prior's image on a link scale, stretched about an anchor and then shifted."""

    natural: Prior
    link: Scale
    anchor: float = 0.0
    factor: float = 1.0
    shift: float = 0.0

    @property
    def label(self) -> str:
        return self.natural.label

    def moved(self, original: Array) -> Array:
        return self.anchor + self.shift + self.factor * (original - self.anchor)

    @property
    def support(self) -> Range:
        low, high = self.moved(self.link.working(self.natural.support)).tolist()
        return low, high

    @cached_property
    def landmarks(self) -> Array:
        points = self.moved(
            self.link.working(np.append(self.natural.landmarks, self.natural.support))
        )
        points = points[np.isfinite(points)]
        return points if len(points) > 1 else np.append(points, points.sum() + self.factor)

    def logpdf(self, x: Array) -> Array:
        original = self.anchor + (x - self.shift - self.anchor) / self.factor
        logs = log_density_on(self.natural, self.link, original) - math.log(self.factor)
        # Far out on the link scale the natural value rounds to its bound, which may be a pole.
        return np.where(logs < np.inf, logs, -np.inf)


@dataclass(frozen=True)
class Variations:
    """Changes to a prior, made on a scale where the parameter is unbounded."""

    curve: Curve
    null: float
    side: int

    @cached_property
    def natural_range(self) -> Range:
        return self.curve.scale.natural_range(self.curve.support)

    @cached_property
    def link(self) -> Scale:
        low, high = self.natural_range
        if not low < self.null < high:
            return IDENTITY
        if math.isfinite(high - low):
            return Logit(low, high)
        return LOG if low == 0 else IDENTITY

    @property
    def link_words(self) -> str:
        return "" if self.link == IDENTITY else f" in {type(self.link).__name__.lower()}s"

    @cached_property
    def origin(self) -> float:
        """The null value on the link scale."""
        return float(self.link.working(self.null))

    @cached_property
    def allowed(self) -> Range:
        """Where H1 lies on the link scale."""
        half = {0: REAL_LINE, 1: (self.origin, math.inf), -1: (-math.inf, self.origin)}[self.side]
        return intersect(half, self.link.working_range(self.natural_range))

    @cached_property
    def landmarks(self) -> Array:
        points = self.link.working(self.curve.scale.natural(self.curve.landmarks))
        flanks = [0.0] if self.link == IDENTITY else [-1.0, 0.0, 1.0]
        return np.append(points[np.isfinite(points)], self.origin + np.array(flanks))

    def log_ratio(self, linked: Array) -> Array:
        """The log likelihood at values of the link scale, less that at the null."""
        working = self.curve.scale.working(self.link.natural(linked.ravel()))
        finite = np.isfinite(working)
        logs = np.full(len(working), -np.inf)
        with np.errstate(all="ignore"):
            logs[finite] = evaluate_smooth(self.curve.log_likelihood, working[finite])
        logs -= self._at_null
        return logs.reshape(linked.shape)

    def anchor(self, prior: Prior) -> float:
        """The point about which a prior is stretched: the null if it starts there."""
        return self.origin if self.null in prior.support else float(self.link.working(prior.median))

    def spread(self, prior: Prior) -> float:
        """The median distance of a prior from its anchor, roughly, on the link scale."""
        if self.null in prior.support:
            return abs(float(self.link.working(prior.median)) - self.origin)
        return float(np.ptp(self.link.working(prior.ppf([0.25, 0.75])))) / 2

    def varied(self, prior: Prior, factor: float = 1.0, shift: float = 0.0) -> Prior:
        if (factor, shift) == (1, 0):
            return prior
        if isinstance(prior, LocationScale) and self.link == IDENTITY:
            return replace(prior, location=prior.location + shift, scale=prior.scale * factor)
        change = f"{factor:.3g} times as wide" if shift == 0 else f"moved by {shift:.3g}"
        change += self.link_words
        return self.unlinked(_Linked(prior, self.link, self.anchor(prior), factor, shift), change)

    def unlinked(self, linked: Prior, label: str) -> Prior:
        """A prior stated on the link scale, as one for the parameter itself."""
        same = self.link == IDENTITY and label == linked.label
        prior = linked if same else Transformed(linked, self.link, label)
        inside = intersect(prior.support, self.natural_range) == prior.support
        return prior if inside else Truncated(prior, *self.natural_range)

    def log_bayes_factors(self, prior: Prior, factors: Array, shift: float = 0.0) -> Array:
        """Log BF10 with the prior stretched by each factor."""
        form = cauchy_form(prior)
        if self.curve.cauchy and form and self.null == shift == 0:
            return self.curve.cauchy(form[0] * factors, form[1] or self.side)
        anchor = self.anchor(prior)
        return self.stretched(_Linked(prior, self.link, shift=shift), anchor + shift, factors)

    def stretched(self, linked: Prior, anchor: float, factors: Array) -> Array:
        """Log BF10 with a prior on the link scale stretched about an anchor by each factor."""

        def log_prior(x: Array, row: Index) -> Array:
            factor = factors[row, None]
            return linked.logpdf(anchor + (x - anchor) / factor) - np.log(factor)

        points = np.union1d(linked.landmarks, [e for e in linked.support if math.isfinite(e)])
        own = anchor + np.multiply.outer(factors, points - anchor)
        shared = np.broadcast_to(self.landmarks, (len(factors), len(self.landmarks)))
        logs, _ = integrate_rows(
            lambda x, row: log_prior(x, row) + self.log_ratio(x),
            np.concatenate([own, shared], axis=1),
            self.allowed,
        )
        if self.allowed == REAL_LINE:
            return logs
        # A prior that has moved wholly off the side predicted leaves H1 with no support at all.
        log_kept = np.maximum(integrate_rows(log_prior, own, self.allowed)[0], -1e300)
        return logs - log_kept

    @cached_property
    def _at_null(self) -> float:
        return self.curve.log_point(self.null)
