"""A meta-analysis of events and totals in two arms, by the binomial likelihood itself."""

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import special

from fourfold.analyses.meta.analysis import Analysis, Description, Frequentist, OwnResults
from fourfold.analyses.meta.baselines import Baselines
from fourfold.analyses.meta.binomial import BinomialModel
from fourfold.analyses.meta.binomial_posterior import BinomialPosterior
from fourfold.analyses.meta.conditional import ConditionalModel
from fourfold.analyses.meta.derived import from_even_draws, with_moments
from fourfold.analyses.meta.fit import Fit, fit_sliced
from fourfold.analyses.meta.profile import (
    MuPivot,
    Profile,
    SeparatedPivot,
    TauPivot,
    extremes,
    separation,
)
from fourfold.analyses.meta.reml import Reml
from fourfold.analyses.meta.tabulated import MAX_TAU
from fourfold.analyses.two_proportions import two_proportions
from fourfold.inference.check import Predictive
from fourfold.inference.options import Options
from fourfold.inference.parameter import Parameter
from fourfold.inference.posterior import DensityPosterior
from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.scales import Logit, Sinh
from fourfold.priors.base import Prior
from fourfold.priors.derived import Truncated
from fourfold.priors.families import Cauchy, InverseGamma

RATES = {
    "control_rate": ("typical rate of events in the control arm", (0.0, 1.0)),
    "treated_rate": ("typical rate of events in the treated arm", (0.0, 1.0)),
    "risk_difference": ("treated rate − control rate", (-1.0, 1.0)),
}
# A lattice that spreads its points evenly over a cube.
_EVEN_DRAWS, _LATTICE = 65_537, np.array([1, 3458, 30030])


@dataclass(frozen=True, eq=False)
class BinaryAnalysis(Analysis):
    """The studies have events_t, n_t, events_c and n_c."""

    baselines: Baselines

    @cached_property
    def model(self) -> BinomialModel:
        studies = self.studies
        events = np.stack([studies["events_t"], studies["events_c"]])
        return BinomialModel.of(events, np.stack([studies["n_t"], studies["n_c"]]), self.baselines)

    @cached_property
    def details(self) -> BinomialPosterior:
        return BinomialPosterior.of(self.fit)

    def fit_with(self, mu_prior: Prior | None, tau_prior: Prior) -> Fit:
        assert mu_prior is not None
        return fit_sliced(self.model, mu_prior, tau_prior, self.anchors, self.level)

    def frequentist_reason(self) -> str:
        return "too few studies have both outcomes, or every one has an empty cell"

    def frequentist(self) -> Frequentist:
        model = ConditionalModel.of(self.model.arms.events, self.model.arms.totals)
        if side := separation(model.arms):
            return Frequentist(SeparatedPivot(model.arms, side))
        if len(model.arms) < 2 or extremes(model.arms).all():
            return Frequentist()
        # These wide priors only tell the table where to be accurate.
        tau_prior = Truncated(InverseGamma(0.5, 0.01), 0, MAX_TAU)
        guide = fit_sliced(model, Cauchy(0, 5), tau_prior, self.anchors, self.level)
        profile = Profile(guide.surface)
        tau = TauPivot(profile)
        return Frequentist(MuPivot(profile), tau, tau.heterogeneity(), profile.prediction)

    def estimates(self) -> tuple[Array, Array]:
        """Log odds ratios, with ½ added to the cells of a study that has an empty one."""
        arms = self.model.arms
        cells = np.stack([arms.events, arms.totals - arms.events])
        cells += 0.5 * (cells == 0).any(axis=(0, 1))
        log_odds = np.log(cells[0] / cells[1])
        return log_odds[0] - log_odds[1], (1 / cells).sum(axis=(0, 1))

    def sizes(self) -> Array:
        return self.studies["n_t"] + self.studies["n_c"]

    def typical_variance(self) -> float:
        return Reml(*self.estimates(), np.empty((len(self.studies), 0))).typical_variance

    def own_results(self) -> OwnResults:
        alternative, arms = self.parameters()[0].alternative, self.model.arms
        options: Options = {"alternative": {"log_odds_ratio": alternative}, "level": self.level}
        tables = [
            tuple(map(tuple, table)) for table in np.array([arms.events, arms.totals]).T.tolist()
        ]
        alone = {table: two_proportions(*table, null=self.null, **options) for table in set(tables)}
        evidence = [alone[table].evidence if alternative else None for table in tables]
        return OwnResults(
            [alone[table].estimate for table in tables],
            [each.log_bf10 if each else None for each in evidence],
        )

    def shrunken(self) -> list[DensityPosterior]:
        return self.details.effects()

    def further_parameters(self) -> list[Parameter]:
        reasons = {"estimate": "the frequentist model leaves the baselines unmodelled"}
        return [
            Parameter(
                name,
                label,
                self.settings[name],
                posterior_from=partial(self._rate, name),
                reasons=reasons,
            )
            for name, (label, _) in RATES.items()
        ]

    def further_draws(
        self, mu: Array, tau: Array, layers: Index, rng: np.random.Generator
    ) -> dict[str, Array]:
        return self._rates(mu, self.details.locations(mu, layers, rng.random(len(mu))))

    def predictive(self) -> Predictive:
        return Predictive({"log odds ratios": self.model.arms.rough()[1]}, self._replicate)

    def description(self) -> Description:
        events, totals = (
            each.sum(axis=1) for each in (self.model.arms.events, self.model.arms.totals)
        )
        empty = int((self.model.arms.events.sum(axis=0) == 0).sum())
        notes = [f"The Bayesian model has {self.baselines.label}."]
        if empty:
            notes.append(
                f"Studies with no event in either arm: {empty}. They stay in the Bayesian model; "
                "the frequentist one learns nothing from them."
            )
        if self.settings["mu"].vague and events.sum() < 0.02 * totals.sum():
            notes.append(
                "Events are rare, and this model then overstates control rates and so favours the "
                "treatment. The default model does not."
            )
        return Description(
            title="Binomial random-effects meta-analysis, treated against control",
            details=(
                f"{len(self.studies)} studies",
                *(
                    f"{arm} {count:,.0f} events in {total:,.0f}"
                    for arm, count, total in zip(
                        ("treated", "control"), events, totals, strict=True
                    )
                ),
            ),
            notes=tuple(notes),
            method="The arms were modelled as binomial, with normally distributed log odds "
            f"ratios and no continuity correction. The Bayesian model had {self.baselines.label}. "
            "The frequentist analysis conditioned on each study's number of events (the "
            "hypergeometric-normal model) and referred the profile likelihood ratio to Student's "
            "t. The Bayes factor for the mean has random effects under both hypotheses.",
        )

    @cached_property
    def _even_rates(self) -> tuple[dict[str, Array], Array]:
        """The overall rates at quasi-random points, weighted so that many lie in the tails."""
        cube = (np.outer(_LATTICE, np.arange(_EVEN_DRAWS)) + 0.5) / _EVEN_DRAWS % 1
        eased = np.sin(np.pi / 2 * cube) ** 2
        mu, layers = self.fit.mu_quantiles(eased[0], eased[1])
        rates = self._rates(mu, self.details.locations(mu, layers, eased[2]))
        return rates, np.sin(np.pi * cube).prod(axis=0)

    def _rates(self, mu: Array, location: Array) -> dict[str, Array]:
        control = location - self.baselines.share * mu
        log_odds = np.array([control, control + mu])
        log_odds = np.maximum(log_odds, -60 - np.arcsinh(np.maximum(-60 - log_odds, 0)))
        # Rates within a few millionths of 1 are squeezed, as floats could not tell them apart.
        rates = special.expit(
            np.minimum(log_odds, 12 + np.arcsinh(np.maximum(log_odds - 12, 0)) / 2)
        )
        return dict(zip(RATES, (*rates, rates[1] - rates[0]), strict=True))

    def _rate(self, name: str) -> DensityPosterior:
        rates, weights = self._even_rates
        small = float(np.quantile(np.abs(rates[name]), 0.1))
        scale = Sinh(0.0, small) if name == "risk_difference" else Logit()
        bulk = from_even_draws(rates[name], weights, scale, name, self.level)
        return with_moments(bulk, partial(self._rate_moments, name))

    def _rate_moments(self, name: str) -> tuple[float, float]:
        mu, location, masses = self.details.points()
        values = self._rates(mu, location)[name]
        return float(values @ masses), math.sqrt(np.cov(values, aweights=masses, ddof=0))

    def _replicate(self, runs: int, rng: np.random.Generator) -> dict[str, Array]:
        """New effects for studies with the same sizes and baselines."""
        arms, draws = self.model.arms, self.draws(runs, rng)
        effects = rng.normal(draws["mu"][:, None], draws["tau"][:, None], (runs, len(arms)))
        pooled = (arms.events.sum(axis=0) + 0.5) / (arms.totals.sum(axis=0) + 1)
        weight = arms.totals[0] / arms.totals.sum(axis=0)
        log_odds = special.logit(pooled) + np.stack([1 - weight, -weight])[:, None] * effects
        totals = arms.totals[:, None].astype(int)
        events = rng.binomial(totals, special.expit(log_odds))
        seen = np.log((events + 0.5) / (totals - events + 0.5))
        return {"log odds ratios": seen[0] - seen[1]}
