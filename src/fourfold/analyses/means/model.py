"""The normal model's likelihood curves and posteriors, in units of the sample SD.

The observed difference is normal around the true one with variance σ²/size, and the prior on σ
is flat in its log. The prior on the effect is on d, or on the raw difference d·σ.
"""

import math
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from fourfold.analyses.means.noise import OneVariance, Slices, TwoVariances
from fourfold.inference.curve import Curve, cauchy_form
from fourfold.numerics import cauchy_mixture, noncentral_t, nuisance
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import around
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
        return np.array([null + factor, null + 0 * factor])

    alternative, null = noise.log_average(both_hypotheses, np.abs(difference))
    return alternative - null  # type: ignore[no-any-return]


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
        return self.noise.log_average(partial(self.given_d, d[:, None]), self.gap(d))

    def log_likelihood_of_error(self, error: Array) -> Array:
        """The likelihood of the raw difference, as its distance from the observed one."""
        gap = float(np.abs(error).max())
        return self.noise.log_average(partial(self.given_error, error[:, None]), gap)

    def gap(self, d: Array) -> float:
        return float(np.abs(d - self.difference).max())

    def given_d(self, d: Array, slices: Slices) -> Array:
        t = self.difference * np.sqrt(self.df * slices.size / slices.squares)
        ratio = noncentral_t.log_ratio(d * np.sqrt(slices.size), t, self.df)
        return ratio + self.given_error(-self.difference, slices)

    def given_error(self, error: float | Array, slices: Slices) -> Array:
        return -0.5 * (self.df + 1) * np.log1p(slices.size / slices.squares * (error * error))

    def log_density_of_error(self, prior_on_d: Prior, error: Array) -> Array:
        """The posterior of the raw difference when the prior is on d."""
        raw, squared = error[:, None] + self.difference, error[:, None] ** 2
        form = cauchy_form(prior_on_d)

        def given(slices: Slices) -> Array:
            growth = slices.size / slices.squares * squared
            # d = multiple·y, where y = √(residual)/σ follows a χ distribution.
            multiple = raw / np.sqrt(slices.squares * (1 + growth))
            if form and not form[1]:
                average = _log_average_cauchy(multiple / form[0], self.df + 2)
            else:
                average = _log_average_prior(prior_on_d, multiple, 1, self.df + 2, 0.0)
            return average - 0.5 * ((self.df + 2) * np.log1p(growth) + np.log(slices.squares))

        return self.noise.log_average(given, float(np.abs(error).max()))

    def log_density_of_d(self, raw_prior: Prior, d: Array) -> Array:
        """The posterior of d when the prior is on the raw difference."""

        def given(slices: Slices) -> Array:
            total = slices.squares + slices.size * self.difference**2
            shift = d[:, None] * slices.size * self.difference / np.sqrt(total)
            average = _log_average_prior(raw_prior, d[:, None] * np.sqrt(total), -1, self.df, shift)
            tilt = noncentral_t.log_tilt(shift, self.df)
            fall = 0.5 * d[:, None] ** 2 * slices.size * slices.squares / total
            null = self.given_error(-self.difference, slices)
            return average + tilt - fall + null + 0.5 * np.log(total)

        return self.noise.log_average(given, self.gap(d))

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


def _log_average_cauchy(multiple: Array, power: float) -> Array:
    """``_log_average_prior`` for a standard Cauchy, which is smooth enough for a fixed rule."""
    squares, weights = _chi_squared_rule(power)
    terms = np.multiply.outer(squares, (multiple * multiple).ravel())
    terms += 1
    return np.log(weights @ np.reciprocal(terms, out=terms)).reshape(multiple.shape)  # type: ignore[no-any-return]


@lru_cache(maxsize=1024)
def _chi_squared_rule(df: float) -> tuple[Array, Array]:
    shape = df / 2
    lowest = -math.sqrt(38 / (shape - 1)) - 17 / (shape - 1)
    highest = math.log1p(math.sqrt(38 / shape) + 16 / shape)
    logs = np.arange(lowest, highest, 1 / math.sqrt(1.2 * shape + 5))
    weights = np.exp(shape * (logs - np.expm1(logs)))
    return df * np.exp(logs), weights / weights.sum()


def _log_average_prior(
    prior: Prior, multiple: Array, exponent: int, power: float, shift: float | Array
) -> Array:
    """The log mean of a prior's density at multiple·y^exponent.

    y has the density y^(power − 1)·exp(−(y − shift)²/2). The integral runs over the prior's own
    variable, so that its kinks and gaps fall on the edges of panels.
    """
    shifts = np.broadcast_to(shift, multiple.shape).ravel()
    angle = noncentral_t.peak_angle(shifts, power)
    peak = math.sqrt(power) * np.exp(angle)
    centre = np.where(multiple == 0, 1e-100, multiple).ravel() * peak**exponent
    widths = 1 / np.sqrt(peak**2 + power)
    # The constant of the density, up to a factor that does not depend on the shift.
    log_constant = power * (angle - 0.5 * np.expm1(-2 * angle)) - noncentral_t.log_tilt(
        shifts, power
    )

    def log_kernel(value: Array, row: np.typing.NDArray[np.intp]) -> Array:
        log_step = exponent * np.log(value / centre[row, None])
        grown = np.expm1(log_step)
        fall = power * (log_step - grown) - 0.5 * (peak[row, None] * grown) ** 2
        return np.fmax(fall - np.log(np.abs(value)), -np.inf)

    landmarks = centre[:, None] * np.exp(around(0.0, widths))
    return (prior.log_averages(log_kernel, landmarks) + log_constant).reshape(multiple.shape)
