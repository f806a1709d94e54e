"""The normal model's likelihood curves and posteriors, in units of the sample SD.

The observed difference is normal around the true one with variance σ²/size, and the prior on σ
is flat in its log. The prior on the effect is on d, or on the raw difference d·σ.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from fourfold.analyses.means.noise import OneVariance, Slices, TwoVariances
from fourfold.analyses.means.raw_prior import log_density_given
from fourfold.analyses.means.scale_averages import log_average_cauchy, log_average_prior
from fourfold.inference.curve import Curve, cauchy_form
from fourfold.numerics import cauchy_mixture, noncentral_t, nuisance
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import around
from fourfold.numerics.interpolation import evaluate_smooth
from fourfold.priors.base import Prior


def cauchy_log_bayes_factor(
    difference: float | Array, noise: OneVariance | TwoVariances, scale: float | Array, side: int
) -> Array:
    """Log BF10 under d ~ Cauchy(0, scale). Either the studies or the scales may be arrays."""
    if isinstance(noise, OneVariance):
        return _cauchy_given(difference, noise.df, scale, side, noise.size, noise.residual_df)
    observed, df, scales = (np.asarray(value)[..., None] for value in (difference, noise.df, scale))

    def both_hypotheses(slices: Slices) -> Array:
        null = -0.5 * (df + 1) * np.log1p(slices.size / slices.squares * observed**2)
        factor = _cauchy_given(observed, df, scales, side, slices.size, slices.squares)
        both = np.empty((2, *factor.shape))
        both[0], both[1] = null + factor, null
        return both

    alternative, null = noise.grid(both_hypotheses, np.abs(difference)).log_integral
    log_bf10: Array = alternative - null
    return log_bf10


def _cauchy_given(
    difference: float | Array,
    df: float | Array,
    scale: float | Array,
    side: int,
    size: float | Array,
    squares: float | Array,
) -> Array:
    sign = side * np.copysign(1.0, difference) if side else None
    explained = size * difference * difference / squares
    return cauchy_mixture.log_bayes_factor(explained, df, size * scale * scale, sign=sign)


@dataclass(frozen=True)
class NormalModel:
    difference: float
    """The observed difference from the null."""
    noise: OneVariance | TwoVariances
    se: float
    se_df: float
    """The degrees of freedom of the standard error, which guide the integrals."""

    @property
    def df(self) -> float:
        return float(self.noise.df)

    def standardised_curve(self) -> Curve:
        width = math.sqrt(self.se**2 + self.difference**2 / (2 * self.se_df))
        return Curve(
            self.log_likelihood_of_d,
            around(self.difference, width),
            error=cauchy_mixture.ERROR + nuisance.ERROR,
            cauchy=self._cauchy,
        )

    def log_likelihood_of_d(self, d: Array) -> Array:
        return self.noise.log_average(self.given_d, d, np.abs(d - self.difference))

    def log_likelihood_of_error(self, error: Array) -> Array:
        """The likelihood of the raw difference, as its distance from the observed one."""
        return self.noise.log_average(self.given_error, error, np.abs(error))

    def given_d(self, d: Array, slices: Slices) -> Array:
        t = self.difference * np.sqrt(self.df * slices.size / slices.squares)
        ratio = noncentral_t.log_ratio(d * np.sqrt(slices.size), t, self.df)
        return ratio + self.given_error(-self.difference, slices)

    def given_error(self, error: float | Array, slices: Slices) -> Array:
        return -0.5 * (self.df + 1) * np.log1p(slices.size / slices.squares * (error * error))

    def log_density_of_error(self, prior_on_d: Prior, error: Array) -> Array:
        """The posterior of the raw difference when the prior is on d."""
        form = cauchy_form(prior_on_d)

        def given(error: Array, slices: Slices) -> Array:
            growth = slices.size / slices.squares * (error * error)
            # d = multiple·y, where y = √(residual)/σ follows a χ distribution.
            multiple = (error + self.difference) / np.sqrt(slices.squares * (1 + growth))
            if form and not form[1]:
                average = log_average_cauchy(multiple / form[0], self.df + 2)
            else:
                averaged = partial(log_average_prior, prior_on_d, power=self.df + 2)
                average = evaluate_smooth(averaged, multiple)
            return average - 0.5 * ((self.df + 2) * np.log1p(growth) + np.log(slices.squares))

        return self.noise.log_average(given, error, np.abs(error))

    def log_density_of_d(self, raw_prior: Prior | None, d: Array) -> Array:
        """The posterior of d when the prior is on the raw difference. ``None`` is flat."""

        def given(d: Array, slices: Slices) -> Array:
            total = slices.squares + slices.size * self.difference**2
            shift = d * slices.size * self.difference / np.sqrt(total)
            fall = 0.5 * d**2 * slices.size * slices.squares / total
            null = self.given_error(-self.difference, slices)
            flat: Array = noncentral_t.log_tilt(shift, self.df) - fall + null + 0.5 * np.log(total)
            if raw_prior is None:
                return flat
            return log_density_given(raw_prior, self.difference, self.df, d, slices, flat)

        return self.noise.log_average(given, d, np.abs(d - self.difference), bool(raw_prior))

    def log_marginal_given(self, prior: Prior, raw: bool, slices: Slices) -> Array:
        """The likelihood of each slice, with the effect integrated over its prior."""
        size, squares = np.asarray(slices.size), np.asarray(slices.squares)
        if not raw and (form := cauchy_form(prior)):
            factor = _cauchy_given(self.difference, self.df, *form, size, squares)
            return factor + self.given_error(-self.difference, slices)

        def log_likelihood(effect: Array, row: np.typing.NDArray[np.intp]) -> Array:
            chosen = Slices(0.0, size[row, None], squares[row, None])
            if raw:
                return self.given_error(effect - self.difference, chosen)
            return self.given_d(effect, chosen)

        sd = np.sqrt(squares / self.df)
        if raw:
            landmarks = around(self.difference, sd / np.sqrt(size), self.df)
        else:
            centre = self.difference / sd
            landmarks = around(centre, np.sqrt(1 / size + centre**2 / (2 * self.df)))
        return prior.log_averages(log_likelihood, landmarks)

    def _cauchy(self, scale: float | Array, side: int) -> Array:
        return cauchy_log_bayes_factor(self.difference, self.noise, scale, side)
