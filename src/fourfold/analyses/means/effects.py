"""The raw difference and d as parameters, for anything that reduces to a t statistic."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from fourfold.analyses.means.model import NormalModel
from fourfold.inference.curve import Curve, cauchy_form
from fourfold.inference.options import Settings
from fourfold.inference.parameter import Parameter
from fourfold.inference.pivots import StandardisedPivot, StudentPivot
from fourfold.inference.posterior import DensityPosterior
from fourfold.numerics import nuisance
from fourfold.numerics.integrals import around
from fourfold.numerics.scales import Linear
from fourfold.priors.base import Prior
from fourfold.priors.derived import Transformed
from fourfold.priors.families import Cauchy

DEFAULT_PRIOR = Cauchy(0.0, math.sqrt(0.5))
LARGEST_T = 1e12
"""The most standard errors from the null at which an effect can be analysed."""


@dataclass(frozen=True)
class Effect:
    """A normal model, with what ties it to the user's units."""

    model: NormalModel
    observed: float
    null: float
    unit: float
    test_df: float
    raw: Settings
    standardised: Settings
    default_raw_prior: Prior | None = None

    @property
    def raw_prior(self) -> Prior | None:
        """The prior on the raw difference, in the model's units, if that is where it lies."""
        prior = self.raw.prior or self.default_raw_prior
        if prior is None:
            return None
        return Transformed(prior, Linear(-self.null / self.unit, 1 / self.unit), prior.label)

    @property
    def prior_on_d(self) -> Prior:
        return self.standardised.prior or DEFAULT_PRIOR

    def parameters(
        self, name: str, label: str, d_label: str, sizes: tuple[int, ...]
    ) -> tuple[Parameter, Parameter]:
        model = self.model
        follows_raw = self.raw_prior is not None and self.standardised.prior is None
        d = Parameter(
            "d",
            d_label,
            self.standardised,
            0.0,
            pivot=partial(
                StandardisedPivot, model.difference / model.se, self.test_df, model.se**-2
            ),
            likelihood=model.standardised_curve,
            default_prior=None if follows_raw else DEFAULT_PRIOR,
            default_theory=DEFAULT_PRIOR,
            sizes=sizes,
            posterior_from=self._posterior_of_d if follows_raw else None,
        )
        given = None if self.raw_prior else partial(self._raw_posterior, name)
        raw = Parameter(
            name,
            label,
            self.raw,
            self.null,
            pivot=partial(StudentPivot, self.observed, model.se * self.unit, self.test_df),
            likelihood=self._raw_curve,
            default_prior=self.default_raw_prior,
            sizes=sizes,
            shares=d,
            posterior_from=given and partial(given, self.prior_on_d),
            posterior_given=given,
        )
        return raw, d

    def _raw_curve(self) -> Curve:
        model = self.model
        return Curve(
            model.log_likelihood_of_error,
            around(0.0, model.se, model.se_df),
            scale=Linear(self.observed, self.unit),
            error=2 * nuisance.ERROR,
        )

    def _raw_posterior(self, name: str, prior: Prior) -> DensityPosterior:
        model = self.model
        landmarks, (low, high) = around(0.0, model.se, model.se_df), prior.support
        form = cauchy_form(prior)
        if form is None or form[1] or form[0] < 2 * model.se:
            landmarks = np.append(landmarks, np.append(prior.landmarks, 0) - model.difference)
        return DensityPosterior(
            partial(model.log_density_of_error, prior),
            landmarks,
            (
                -model.difference if low >= 0 else -math.inf,
                -model.difference if high <= 0 else math.inf,
            ),
            Linear(self.observed, self.unit),
            name=name,
            level=self.raw.level,
        )

    def _posterior_of_d(self) -> DensityPosterior:
        model, prior = self.model, self.raw_prior
        assert prior is not None
        # The raw posterior is cheap, and shows where d lies however the prior has moved it.
        raw = self._raw_curve().posterior(self.raw.prior or self.default_raw_prior).table
        errors = raw.ppf(np.array([1e-7, 0.005, 0.2, 0.5, 0.8, 0.995, 1 - 1e-7]))
        inflation = np.sqrt(1 + (errors / model.se) ** 2 / (model.df + 1))
        centres = (errors + model.difference) / inflation
        spread = abs(centres[3]) / math.sqrt(2 * model.se_df) * np.array([-8, -4, -1, 0, 1, 4, 8])
        low, high = prior.support
        return DensityPosterior(
            partial(model.log_density_of_d, prior if self.raw.prior else None),
            centres + spread,
            (0.0 if low >= 0 else -math.inf, 0.0 if high <= 0 else math.inf),
            name="d",
            level=self.standardised.level,
        )
