"""The likelihood and posterior of each measure of effect, with the baseline integrated out."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from fourfold.analyses.two_proportions.measures import (
    MEASURES,
    Counts,
    LogOddsRatio,
    Measure,
    Rates,
)
from fourfold.errors import AccuracyError
from fourfold.inference.curve import Curve
from fourfold.inference.posterior import DensityPosterior
from fourfold.numerics import nuisance
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import REAL_LINE, around, integrate_rows
from fourfold.numerics.panels import cover
from fourfold.priors.base import Prior, generator
from fourfold.priors.derived import log_density_on
from fourfold.priors.families import Logistic, Normal

DEFAULT_PRIOR = Normal(0.0, 1.0)
DEFAULT_BASELINE = Logistic(0.0, 1.0)

Integrand = Callable[[Array, Array], Array]
"""Maps a column of effects, and a row of baselines for each, to log densities."""

_ERROR = 1e-7
_NEAR = 9.0
_STENCIL = np.array([-1.0, 0.0, 1.0])
_NEWTON_STEPS = 8
_DRAWS_AT_ONCE = 2000
_LOGIT_HALVES = np.array([-60.0, 0.0]), np.array([0.0, 60.0])


@dataclass(frozen=True, eq=False)
class Model:
    """Two binomial counts, with independent priors on one measure's effect and baseline."""

    counts: Counts
    measure: Measure
    prior: Prior = DEFAULT_PRIOR
    baseline: Prior = DEFAULT_BASELINE

    def curve(self, measure: Measure) -> Curve:
        """The likelihood of any measure, averaged over the prior on its own baseline."""
        # The baselines of two of the measures bend where the higher rate becomes the lower.
        landmarks = np.append(around(*rough_estimate(self.counts, measure), df=50), 0.0)
        log_likelihood = partial(self._log_likelihood, measure)
        return Curve(log_likelihood, landmarks, measure.support, measure.scale, _ERROR)

    def implied_posterior(self, measure: Measure, level: float) -> DensityPosterior | None:
        """The posterior of a measure other than the one that has the prior.

        A heavy-tailed prior can put a rate nearer to 0 or 1 than floating-point numbers resolve,
        if a group's outcomes are all alike. Then there is none.
        """
        effects = _effects(measure, *self._scout)
        low, centre, high = np.quantile(effects, [0.16, 0.5, 0.84])
        landmarks = np.append(around(centre, (high - low) / 2, df=50), 0.0)
        log_density = partial(self._log_implied, measure)
        posterior = DensityPosterior(
            log_density, landmarks, measure.support, measure.scale, name=measure.name, level=level
        )
        try:
            posterior.hdi()
        except AccuracyError:
            return None
        return posterior

    def implied_prior(self, measure: Measure) -> DensityPosterior | None:
        return replace(self, counts=Counts(0, 0, 0, 0)).implied_posterior(measure, 0.95)

    def draws(self, n: int, rng: np.random.Generator) -> dict[str, Array]:
        signs, rates = self._draw(n, rng)
        high, low = np.exp(rates.high), np.exp(rates.low)
        return {m.name: m.scale.natural(_effects(m, signs, rates)) for m in MEASURES} | {
            "proportion1": np.where(signs > 0, high, low),
            "proportion2": np.where(signs > 0, low, high),
        }

    @cached_property
    def _posterior(self) -> DensityPosterior:
        return self.curve(self.measure).posterior(self.prior)

    @cached_property
    def _scout(self) -> tuple[Array, Rates]:
        """A few draws, which only show the integrator where to look."""
        return self._draw(40, generator(None))

    def _log_given(self, measure: Measure, effect: Array, baseline: Array) -> Array:
        rates = measure.rates(np.abs(effect), baseline)
        return log_binomials(self.counts, effect, rates) + self.baseline.logpdf(baseline)

    def _log_joint(self, measure: Measure, effect: Array, baseline: Array) -> Array:
        """The joint posterior density, in the coordinates of another measure."""
        rates = measure.rates(np.abs(effect), baseline)
        size, own_baseline = self.measure.coordinates(rates)
        return (
            log_binomials(self.counts, effect, rates)
            + log_density_on(self.prior, self.measure.scale, np.copysign(size, effect))
            + self.baseline.logpdf(own_baseline)
            + (measure.log_area(rates) - self.measure.log_area(rates))
        )

    def _log_likelihood(self, measure: Measure, effects: Array) -> Array:
        integrand = partial(self._log_given, measure)
        # The default's integrand is analytic with one peak, so a short trapezoid rule will do.
        plain = isinstance(measure, LogOddsRatio) and self.baseline == DEFAULT_BASELINE
        near, logs = plain & (np.abs(effects) < _NEAR), np.empty(len(effects))
        if near.any():
            centre, width = _peak(self.counts, measure, effects[near])
            reach = 6.5 + 20 / math.sqrt(1 + _rarer(self.counts))
            rows = partial(_around_peak, integrand, effects[near], centre, width)
            logs[near] = nuisance.settle(rows, -reach, reach, 0.5).log_integral + np.log(width)
        if not near.all():
            far = effects[~near]
            logs[~near] = log_integrals(integrand, far, self._landmarks(measure, far))
        return logs

    def _log_implied(self, measure: Measure, effects: Array) -> Array:
        landmarks = [peak_landmarks(self.counts, measure, effects)]
        for which, prior in enumerate((self.prior, self.baseline)):
            if prior not in (DEFAULT_PRIOR, DEFAULT_BASELINE):
                landmarks.append(self._crossings(measure, effects, which, prior))
        return log_integrals(partial(self._log_joint, measure), effects, np.hstack(landmarks))

    def _landmarks(self, measure: Measure, effects: Array) -> Array:
        peaks = peak_landmarks(self.counts, measure, effects)
        if self.baseline == DEFAULT_BASELINE:
            return peaks
        features = _features(self.baseline)
        return np.hstack([peaks, np.tile(features[np.isfinite(features)], (len(effects), 1))])

    def _crossings(self, measure: Measure, effects: Array, which: int, prior: Prior) -> Array:
        """The baselines at which each effect meets a feature of a prior on the other coordinates.

        Those coordinates are monotone on each side of a baseline of zero.
        """
        from scipy.optimize.elementwise import find_root

        def excess(baseline: Array, effect: Array, feature: Array) -> Array:
            size, own_baseline = self.measure.coordinates(measure.rates(np.abs(effect), baseline))
            return (own_baseline if which else np.copysign(size, effect)) - feature

        features = _features(prior) if which else self.measure.scale.working(_features(prior))
        arguments = effects[:, None, None], features[np.isfinite(features), None]
        found = find_root(excess, _LOGIT_HALVES, args=arguments, tolerances={"xatol": 1e-13})
        return np.where(found.success, found.x, np.nan).reshape(len(effects), -1)

    def _draw(self, n: int, rng: np.random.Generator) -> tuple[Array, Rates]:
        effects = self._posterior.table.ppf(rng.random(n))
        blocks = np.array_split(effects, -(-n // _DRAWS_AT_ONCE))
        with np.errstate(all="ignore"):
            baselines = np.concatenate([self._draw_baselines(block, rng) for block in blocks])
            return np.sign(effects), self.measure.rates(np.abs(effects), baselines)

    def _draw_baselines(self, effects: Array, rng: np.random.Generator) -> Array:
        """Pick one of each integral's panels by its mass, then a point in it by rejection."""
        integrand = partial(self._log_given, self.measure)
        edges = np.sort(self._landmarks(self.measure, effects), axis=1)
        panels = cover(lambda x, row: integrand(effects[row, None], x), edges, REAL_LINE).panels
        order = np.lexsort((-panels.log_mass - rng.gumbel(size=len(panels.row)), panels.row))
        chosen = panels.select(order[np.searchsorted(panels.row[order], np.arange(len(effects)))])
        ceiling = chosen.log_values.max(axis=1) + 0.25
        baselines, waiting = np.empty(len(effects)), np.arange(len(effects))
        while len(waiting):
            baselines[waiting] = rng.uniform(chosen.low[waiting], chosen.high[waiting])
            shortfall = ceiling[waiting] - integrand(effects[waiting], baselines[waiting])
            waiting = waiting[shortfall > rng.exponential(size=len(waiting))]
        return baselines


def log_binomials(counts: tuple[float, float, float, float], effect: Array, rates: Rates) -> Array:
    events1, n1, events2, n2 = counts
    higher = effect > 0
    return (
        np.where(higher, events1, events2) * rates.high
        + np.where(higher, n1 - events1, n2 - events2) * rates.not_high
        + np.where(higher, events2, events1) * rates.low
        + np.where(higher, n2 - events2, n1 - events1) * rates.not_low
    )


def log_integrals(integrand: Integrand, effects: Array, landmarks: Array) -> Array:
    return integrate_rows(lambda x, row: integrand(effects[row, None], x), landmarks)[0]


def rough_estimate(counts: Counts, measure: Measure) -> tuple[float, float]:
    """An effect near the likelihood's peak, and its standard error by the delta method."""
    rates, variance = np.array(counts.smoothed()), 0.0
    effect = measure.between(*rates)
    for unit, rate, n in zip(np.eye(2), rates, (counts.n1, counts.n2), strict=True):
        nudge = 0.1 * np.sqrt(rate * (1 - rate) / (n + 1))
        variance += (10 * (measure.between(*(rates + nudge * unit)) - effect)) ** 2
    return effect, float(np.sqrt(variance))


def peak_landmarks(counts: Counts, measure: Measure, effects: Array) -> Array:
    return around(*_peak(counts, measure, effects), df=2 * _rarer(counts))


def _rarer(counts: Counts) -> int:
    """How often the rarer outcome occurred, which sets how heavy the baseline's tails are."""
    events = counts.events1 + counts.events2
    return min(events, counts.n1 + counts.n2 - events)


def _around_peak(
    integrand: Integrand, effects: Array, centre: Array, width: Array, scores: Array
) -> Array:
    return integrand(effects[:, None], centre[:, None] + width[:, None] * scores)


def _peak(counts: Counts, measure: Measure, effects: Array) -> tuple[Array, Array]:
    """For each effect, the likeliest baseline and its standard error, by Newton's method."""
    padded = counts.events1 + 0.5, counts.n1 + 1, counts.events2 + 0.5, counts.n2 + 1
    effect = effects[:, None]
    centre = np.full(len(effects), measure.coordinates(Rates.of(*counts.smoothed()))[1])
    width = np.full(len(effects), 0.1)
    for _ in range(_NEWTON_STEPS):
        rates = measure.rates(np.abs(effect), centre[:, None] + width[:, None] * _STENCIL)
        before, here, after = log_binomials(padded, effect, rates).T
        bend = np.maximum(2 * here - before - after, (width / 1.5) ** 2)
        step = np.clip(width * (after - before) / (2 * bend), -1.0, 1.0)
        centre, width = centre + step, np.clip(width / np.sqrt(bend), 1e-5, None)
        if (np.abs(step) < width).all():
            break
    return centre, width


def _effects(measure: Measure, signs: Array, rates: Rates) -> Array:
    return signs * measure.coordinates(rates)[0]


def _features(prior: Prior) -> Array:
    return np.unique(np.append(prior.landmarks, prior.support))
