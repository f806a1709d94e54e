"""Averaging over four models: an effect or none, with fixed or random effects."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import special

from fourfold.analyses.meta.fit import Fit
from fourfold.errors import InputError
from fourfold.inference.averaged import AveragedPosterior
from fourfold.inference.cells import Evidence
from fourfold.inference.curve import Curve
from fourfold.inference.options import checked_number
from fourfold.inference.parameter import Parameter
from fourfold.inference.posterior import DensityPosterior
from fourfold.inference.view import Row, View
from fourfold.numerics.arrays import Array
from fourfold.numerics.mixtures import log_sum
from fourfold.priors.base import Prior

_MODELS = ("fixed, no effect", "fixed, effect", "random, no effect", "random, effect")


@dataclass(frozen=True, eq=False, repr=False)
class ModelAverage(View):
    mu: Parameter
    alternative: Prior
    fit: Fit
    prior_prob_fixed: float

    @classmethod
    def of(cls, mu: Parameter, fit: Fit, prior_prob_fixed: float) -> "ModelAverage":
        if mu.alternative is None:
            raise InputError(f"model_average() needs Bayes factors, but {mu.why_not('evidence')}.")
        return cls(
            mu, mu.alternative, fit, checked_number("prior_prob_fixed", prior_prob_fixed, (0, 1))
        )

    @cached_property
    def log_evidence(self) -> Mapping[str, float]:
        """Each model's log marginal likelihood, less that of "fixed, no effect"."""
        return dict(zip(_MODELS, (self._logs - self._logs[0, 0]).ravel().tolist(), strict=True))

    @cached_property
    def probability(self) -> Mapping[str, float]:
        chances = special.softmax(self._logs + self._log_priors)
        return dict(zip(_MODELS, chances.ravel().tolist(), strict=True))

    @property
    def evidence(self) -> Evidence:
        """For an effect, averaged over fixed and random effects."""
        return self._inclusion(0, self.mu.settings.prior_prob_null)

    @property
    def heterogeneity(self) -> Evidence:
        """For random effects, averaged over an effect and none."""
        return self._inclusion(1, self.prior_prob_fixed)

    @cached_property
    def posterior_given_effect(self) -> DensityPosterior:
        """μ under H1, averaged over fixed and random effects."""
        fixed, random = self._fixed, self.fit.mu_curve
        shares = (
            math.log(self.prior_prob_fixed) + self._correction,
            math.log1p(-self.prior_prob_fixed),
        )
        likelihood = partial(_either, fixed, random, shares)
        curve = Curve(likelihood, np.append(fixed.landmarks, random.landmarks))
        return curve.posterior(self.alternative, "mu", self.fit.level)

    @cached_property
    def posterior(self) -> AveragedPosterior:
        """μ averaged over all four models. The null is a spike in it."""
        null, slab = self.evidence.prob_null, self.posterior_given_effect
        spikes = {self.fit.anchors[0]: null}
        return AveragedPosterior(spikes, slab, 1 - null, name="mu", level=self.fit.level)

    @property
    def title(self) -> str:
        return f"Model averaging for mu ({self.mu.label})"

    def rows(self) -> list[Row]:
        return [
            {
                "model": name,
                "prior_probability": prior,
                "log_evidence": self.log_evidence[name],
                "probability": self.probability[name],
            }
            for name, prior in zip(_MODELS, np.exp(self._log_priors).ravel().tolist(), strict=True)
        ]

    def figures(self) -> dict[str, object]:
        names = ("evidence", "heterogeneity", "posterior_given_effect", "posterior")
        return {name: getattr(self, name) for name in names}

    def remarks(self) -> list[str]:
        from fourfold.present import numbers

        given = self.posterior_given_effect
        return [
            f"Effect: mu ~ {self.alternative}. Random: tau ~ {self.fit.tau_prior}.",
            f"Averaged BF for an effect: {numbers.from_log(self.evidence.log_bf10)}; for "
            f"heterogeneity: {numbers.from_log(self.heterogeneity.log_bf10)}.",
            f"Given an effect, mu has mode {numbers.point(given.mode, given.hdi())} and "
            f"{numbers.level(given.level)} HDI {numbers.interval(given.hdi())}.",
        ]

    @cached_property
    def _fixed(self) -> Curve:
        return self.fit.mu_curve_at(0.0)

    @cached_property
    def _correction(self) -> float:
        """Makes the fixed-effect curve exact where its mass lies, however remote that is."""
        middle = self._fixed.posterior(self.alternative).ppf([0.5])
        return float(self.fit.shortfall(middle, 0.0)[0])

    @cached_property
    def _logs(self) -> Array:
        """Fixed and random (rows), without and with an effect (columns)."""
        null, random = self.fit.anchors[0], self.fit.mu_curve
        fixed_effect = self._fixed.log_marginal(self.alternative).log + self._correction
        return np.array(
            [
                [self.fit.surface.exact(np.array([null]), 0.0)[0], fixed_effect],
                [random.log_point(null), random.log_marginal(self.alternative).log],
            ]
        )

    @property
    def _log_priors(self) -> Array:
        fixed, null = self.prior_prob_fixed, self.mu.settings.prior_prob_null
        chances: Array = np.outer([fixed, 1 - fixed], [null, 1 - null])
        return np.log(chances)

    def _inclusion(self, averaged_axis: int, prior_prob: float) -> Evidence:
        without, with_it = np.logaddexp.reduce(self._logs + self._log_priors, axis=averaged_axis)
        log_bf10 = float(with_it - without + special.logit(prior_prob))
        return Evidence(log_bf10, 2 * self.fit.error, prior_prob)


def _either(fixed: Curve, random: Curve, log_shares: tuple[float, float], mu: Array) -> Array:
    return log_sum(
        np.stack([fixed.log_likelihood(mu), random.log_likelihood(mu)], -1) + log_shares, -1
    )
