"""What the normal and the binomial meta-analysis share: parameters, draws and refitting."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import attrgetter
from typing import Any, NamedTuple, Self

import numpy as np

from fourfold.analyses.meta.derived import normal_mixture, with_moments
from fourfold.analyses.meta.fit import Fit
from fourfold.analyses.meta.measures import Measure
from fourfold.analyses.meta.studies import Studies
from fourfold.inference.cells import Estimate, Test
from fourfold.inference.check import Predictive
from fourfold.inference.curve import Curve
from fourfold.inference.options import Settings
from fourfold.inference.parameter import Parameter
from fourfold.inference.pivots import Pivot, RescaledPivot
from fourfold.inference.posterior import DensityPosterior
from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.scales import LOG, Scale, ShareOfVariance
from fourfold.priors.base import Prior
from fourfold.priors.derived import Transformed


class Frequentist(NamedTuple):
    """The frequentist side. What cannot be estimated is ``None``."""

    mu: Pivot | None = None
    tau: Pivot | None = None
    heterogeneity: Test | None = None
    new_study: Callable[[], Pivot] | None = None
    """Dearer than the rest, so made only when asked for."""


class OwnResults(NamedTuple):
    """What each study says by itself."""

    estimates: list[Estimate | None]
    log_bf10: list[float | None]


class Description(NamedTuple):
    """What a result says of its studies and its model."""

    title: str
    details: tuple[str, ...]
    notes: tuple[str, ...]
    method: str


class _Restated(Parameter):
    """μ or τ on another scale, to which its prior carries over."""

    @property
    def prior_for_regions(self) -> Prior | None:
        prior = self.shares.prior_for_regions if self.shares else None
        if prior is None or self.curve is None:
            return None
        return Transformed(prior, self.curve.scale, f"{prior} on {self.tested.name}")


@dataclass(frozen=True, eq=False)
class Analysis(ABC):
    """Studies with their priors and options. Everything else is worked out when first needed."""

    studies: Studies
    measure: Measure
    settings: Mapping[str, Settings]
    null: float
    default_priors: tuple[Prior | None, Prior]
    """For μ and τ."""

    @abstractmethod
    def fit_with(self, mu_prior: Prior | None, tau_prior: Prior) -> Fit: ...

    @abstractmethod
    def frequentist(self) -> Frequentist: ...

    @abstractmethod
    def estimates(self) -> tuple[Array, Array]:
        """Each study's effect and sampling variance, as a funnel plot would show them."""

    @abstractmethod
    def sizes(self) -> Array | None:
        """Each study's number of participants, if known."""

    @abstractmethod
    def typical_variance(self) -> float: ...

    @abstractmethod
    def own_results(self) -> OwnResults: ...

    @abstractmethod
    def shrunken(self) -> list[DensityPosterior]:
        """The posterior of each study's true effect, given all the studies."""

    @abstractmethod
    def predictive(self) -> Predictive: ...

    @abstractmethod
    def further_parameters(self) -> list[Parameter]: ...

    @abstractmethod
    def further_draws(
        self, mu: Array, tau: Array, layers: Index, rng: np.random.Generator
    ) -> dict[str, Array]: ...

    @abstractmethod
    def description(self) -> Description: ...

    @abstractmethod
    def frequentist_reason(self) -> str:
        """Why a frequentist cell would be missing."""

    @property
    def level(self) -> float:
        return self.settings["mu"].level

    @property
    def anchors(self) -> tuple[float, ...]:
        """The values of μ that hypotheses dwell on."""
        settings = self.settings["mu"]
        ends = [end for end in settings.rope or () if math.isfinite(end)]
        return (self.null, *ends, *([settings.theory.median] if settings.theory else []))

    @property
    def priors(self) -> tuple[Prior | None, Prior]:
        mu_prior, tau_prior = self.default_priors
        return self.settings["mu"].prior or mu_prior, self.settings["tau"].prior or tau_prior

    @cached_property
    def fit(self) -> Fit:
        return self.fit_with(*self.priors)

    def notes(self) -> list[str]:
        """What any meta-analysis may need to have pointed out."""
        said, (mu_prior, tau_prior) = self.studies.notes(), self.priors
        said.append(f"The studies' true effects are normal about mu, with SD tau ~ {tau_prior}.")
        if mu_prior is None:
            said.append("The prior on mu is flat, since the units of the effects are unknown.")
        rope = self.settings["mu"].rope
        if rope and self.measure.own_scale == LOG and 0 < rope[0] < 1 < rope[1]:
            said.append(
                f"The ROPE is on the log scale. For ratios from {rope[0]:g} to {rope[1]:g}, give "
                f"it for {self.measure.own_name}."
            )
        return said

    @cached_property
    def sampling(self) -> Frequentist:
        return self.frequentist()

    @cached_property
    def posteriors(self) -> list[DensityPosterior]:
        return self.shrunken()

    def explained(self) -> Array:
        """How far the moderators put each study from μ, on average over the posterior."""
        return np.zeros(len(self.studies))

    def of(self, rows: Index) -> Self:
        """The same analysis of some of the studies."""
        return replace(self, studies=self.studies.take(rows))

    def parameters(self) -> tuple[Parameter, ...]:
        settings, why = self.settings, self.frequentist_reason()
        reasons = {"test": why, "estimate": why}
        mu = Parameter(
            "mu",
            f"average {self.measure.label}",
            settings["mu"],
            self.null,
            pivot=self._later("sampling.mu"),
            likelihood=self._later("fit.mu_curve"),
            default_prior=self.default_priors[0],
            posterior_from=self._later("fit.mu"),
            reasons=reasons,
        )
        tau = Parameter(
            "tau",
            "SD of the true effects" + " that the moderators leave" * bool(self.studies.moderators),
            settings["tau"],
            0.0,
            pivot=self._later("sampling.tau"),
            likelihood=self._later("fit.tau_curve"),
            default_prior=self.default_priors[1],
            test_from=self._later("sampling.heterogeneity"),
            posterior_from=self._later("fit.tau"),
            reasons=reasons,
        )
        new_study = Parameter(
            "new_study",
            f"true {self.measure.label} in a new study",
            settings["new_study"],
            pivot=self._prediction,
            posterior_from=self._new_study,
            reasons={"estimate": why},
        )
        share = self._restated(tau, "i_squared", "share of the variance due to heterogeneity")
        own = self.measure.own_name
        ratio = [self._restated(mu, own, f"mu as {_article(own)}")] if own else []
        return mu, *ratio, tau, share, new_study, *self.further_parameters()

    def draws(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        for_tau, for_mu = rng.random((2, count))
        mu, layers = self.fit.mu_quantiles(for_tau, for_mu)
        tau = self.fit.tau.ppf(for_tau)
        draws = {"mu": mu}
        if own := self.measure.own_name:
            draws[own] = self._scale(own).natural(mu)
        draws |= {"tau": tau, "i_squared": self._scale("i_squared").natural(tau)}
        draws["new_study"] = rng.normal(mu, tau)
        return draws | self.further_draws(mu, tau, layers, rng)

    def _later(self, path: str) -> Callable[[], Any]:
        """A picklable thunk for an attribute that is worked out on first use."""
        return partial(attrgetter(path), self)

    def _prediction(self) -> Pivot | None:
        predict = self.sampling.new_study
        return predict() if predict else None

    def _new_study(self) -> DensityPosterior:
        _, mu, tau, blur, masses = self.fit.cloud()
        bulk = normal_mixture(mu, np.hypot(tau, blur), masses, "new_study", self.level)
        return with_moments(bulk, self._new_study_moments)

    def _new_study_moments(self) -> tuple[float | None, float | None]:
        mu, tau = self.fit.mu, self.fit.tau
        if tau.mean is None:
            return None, None
        return mu.mean, mu.sd and tau.sd and math.hypot(mu.sd, tau.mean, tau.sd)

    def _scale(self, name: str) -> Scale:
        own = self.measure.own_scale
        return own if own and name != "i_squared" else ShareOfVariance(self.typical_variance())

    def _restated(self, source: Parameter, name: str, label: str) -> Parameter:
        """The same parameter on another scale, with the same tests and the image of its HDI."""
        own = self.measure.own_scale
        null = float(own.natural(self.null)) if own and source.name == "mu" else 0.0
        return _Restated(
            name,
            label,
            replace(self.settings[name], side=source.settings.side),
            null,
            pivot=partial(self._restated_pivot, source, name),
            likelihood=partial(self._restated_curve, source, name),
            shares=source,
            test_from=source.test_from,
            posterior_from=partial(self._restated_posterior, source, name),
            reasons=source.reasons,
        )

    def _restated_pivot(self, source: Parameter, name: str) -> Pivot | None:
        pivot = source.pivot() if source.pivot else None
        return pivot and RescaledPivot(pivot, self._scale(name))

    def _restated_curve(self, source: Parameter, name: str) -> Curve:
        assert source.curve is not None
        return replace(source.curve, scale=self._scale(name))

    def _restated_posterior(self, source: Parameter, name: str) -> DensityPosterior:
        posterior = self.fit.mu if source.name == "mu" else self.fit.tau
        return replace(posterior, scale=self._scale(name), name=name)


def _article(name: str) -> str:
    return f"{'an' if name[0] in 'aeiou' else 'a'} {name.replace('_', ' ')}"
