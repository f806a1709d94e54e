"""The SD of one group, and the ratio of two SDs, as parameters."""

import math
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from scipy import special

from fourfold.analyses.means.effects import Effect
from fourfold.analyses.means.noise import OneVariance, TwoVariances
from fourfold.inference.curve import Curve
from fourfold.inference.options import Settings
from fourfold.inference.parameter import Parameter
from fourfold.inference.pivots import SpreadPivot
from fourfold.inference.posterior import DensityPosterior
from fourfold.numerics import cauchy_mixture
from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.integrals import around
from fourfold.numerics.scales import LOG
from fourfold.priors.base import Prior, spell
from fourfold.priors.derived import Transformed
from fourfold.priors.families import LocationScale, Normal

_SD_OF_LOG_SD = 0.5


@dataclass(frozen=True)
class _LogRatioOfSds(LocationScale):
    """The log of σ₁/σ₂ when σ₁²/(σ₁² + σ₂²) follows a symmetric beta distribution."""

    shape: float = 1.0

    def _standard_logpdf(self, z: Array) -> Array:
        log_shares = special.log_expit(2 * z) + special.log_expit(-2 * z)
        return self.shape * log_shares + math.log(2) - float(special.betaln(self.shape, self.shape))


@cache
def sd_ratio_prior(shape: float) -> Prior:
    label = f"{spell('Beta', shape, shape)} on the share of the variance"
    return Transformed(_LogRatioOfSds(shape=shape), LOG, label)


def sd_theory(null_sd: float) -> Prior:
    """H1 for the test of an SD."""
    label = f"{null_sd:.4g} × {spell('LogNormal', 0, _SD_OF_LOG_SD)}"
    return Transformed(Normal(math.log(null_sd), _SD_OF_LOG_SD), LOG, label)


def sd_parameter(effect: Effect, label: str, settings: Settings, null: float | None) -> Parameter:
    return Parameter(
        "sd",
        label,
        settings,
        null,
        pivot=partial(SpreadPivot, effect.unit, effect.test_df),
        likelihood=partial(_sd_curve, effect),
        default_theory=None if null is None else sd_theory(null),
        posterior_from=None if settings.prior else partial(_sd_posterior, effect, settings.level),
        reasons={} if null else dict.fromkeys(("test", "evidence"), "no null_sd was given"),
    )


def sd_ratio_parameter(effect: Effect, label: str, settings: Settings) -> Parameter:
    noise = effect.model.noise
    assert isinstance(noise, TwoVariances)
    ratio = math.exp(float(noise.log_ratio) / 2)
    return Parameter(
        "sd_ratio",
        label,
        settings,
        1.0,
        pivot=partial(SpreadPivot, ratio, float(noise.n1 - 1), float(noise.n2 - 1)),
        likelihood=partial(_ratio_curve, effect, noise),
        default_prior=sd_ratio_prior(noise.share_prior),
    )


def _sd_curve(effect: Effect) -> Curve:
    df = effect.test_df
    landmarks = around(math.log(effect.unit), (2 * df) ** -0.5, df / 4)
    return Curve(partial(_log_likelihood_of_sd, effect, df), landmarks, scale=LOG)


def _log_likelihood_of_sd(effect: Effect, power: float, log_sd: Array) -> Array:
    """With a flat prior on the mean."""
    excess = log_sd - math.log(effect.unit)
    return -power * excess - 0.5 * effect.test_df * np.expm1(-2 * excess)


def _sd_posterior(effect: Effect, level: float) -> DensityPosterior:
    landmarks = _sd_curve(effect).landmarks
    log_density = partial(_log_density_of_sd, effect)
    return DensityPosterior(log_density, landmarks, scale=LOG, name="sd", level=level)


def _log_density_of_sd(effect: Effect, log_sd: Array) -> Array:
    model, raw_prior = effect.model, effect.raw_prior
    assert isinstance(model.noise, OneVariance)
    excess = np.clip(log_sd - math.log(effect.unit), -150, 150)
    sd, se = np.exp(excess), model.noise.size**-0.5
    if raw_prior:
        centre, width = np.full_like(sd, model.difference), sd * se
    else:
        centre, width = model.difference / sd, np.full_like(sd, se)
        # A peak narrower than rounding acts as a point, and any resolvable width does the same.
        width = np.maximum(width, 1e-7 * np.abs(centre))

    def log_normal(effect_size: Array, row: Index) -> Array:
        scores = (effect_size - centre[row, None]) / width[row, None]
        logs: Array = -0.5 * scores * scores - np.log(width[row, None])
        return logs

    average = (raw_prior or effect.prior_on_d).log_averages(log_normal, around(centre, width))
    return average + _log_likelihood_of_sd(effect, model.df + (raw_prior is None), log_sd)


def _ratio_curve(effect: Effect, noise: TwoVariances) -> Curve:
    width = math.sqrt(0.5 / float(noise.n1) + 0.5 / float(noise.n2))
    landmarks = around(float(noise.log_ratio) / 2, width, float(min(noise.n1, noise.n2)) / 2)
    log_likelihood = partial(_log_likelihood_of_ratio, effect, noise)
    return Curve(log_likelihood, landmarks, scale=LOG, error=cauchy_mixture.ERROR)


def _log_likelihood_of_ratio(effect: Effect, noise: TwoVariances, log_ratio: Array) -> Array:
    # Beyond this the variances' ratio would overflow, and the likelihood is nil anyway.
    within = np.abs(log_ratio - noise.log_ratio / 2) < 150
    slices = noise.slices(np.where(within, 2 * log_ratio, noise.log_ratio), share_prior=0)
    raw_prior = effect.raw_prior
    marginal = effect.model.log_marginal_given(
        raw_prior or effect.prior_on_d, bool(raw_prior), slices
    )
    return np.where(within, slices.log_weight + marginal, -np.inf)
