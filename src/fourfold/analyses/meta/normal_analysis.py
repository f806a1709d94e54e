"""A meta-analysis of estimates with standard errors, with or without moderators."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy import special

from fourfold.analyses.meta.analysis import Analysis, Description, Frequentist, OwnResults
from fourfold.analyses.meta.derived import normal_mixture
from fourfold.analyses.meta.fit import Cloud, Fit
from fourfold.analyses.meta.moderators import Design, Term, design
from fourfold.analyses.meta.normal import NormalSections, NormalSurface
from fourfold.analyses.meta.reml import Reml
from fourfold.analyses.meta.shrinkage import shrunken
from fourfold.analyses.meta.slope import SlopeLikelihood
from fourfold.inference.cells import Estimate, Evidence, Interval, Test
from fourfold.inference.check import Predictive
from fourfold.inference.curve import Curve
from fourfold.inference.parameter import Parameter
from fourfold.inference.pivots import Pivot, StudentPivot
from fourfold.inference.posterior import DensityPosterior
from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.integrals import around
from fourfold.numerics.scales import LOG
from fourfold.priors.base import Prior

_EXACT_FIT = "the effects leave no residual, so the Knapp–Hartung standard error is zero"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Slope(Parameter):
    two_sided: Callable[[], Evidence | None]
    """The Bayes factor under the slope's own normal prior, which is quicker than its curve."""

    @cached_property
    def evidence(self) -> Evidence | None:
        return super().evidence if self.settings.side or self.settings.theory else self.two_sided()


@dataclass(frozen=True, eq=False)
class NormalAnalysis(Analysis):
    """The studies have effects and ses, or n1, mean1, sd1, n2, mean2 and sd2."""

    standardised: bool = False
    """Whether means by arm become Hedges's g, rather than stay in their units."""

    def estimates(self) -> tuple[Array, Array]:
        studies = self.studies
        if "ses" in studies.columns:
            return studies["effects"], studies["ses"] ** 2
        if "effects" in studies.columns:
            return np.arctanh(studies["effects"]), 1 / (studies["n"] - 3)
        n1, n2, difference = studies["n1"], studies["n2"], studies["mean1"] - studies["mean2"]
        if not self.standardised:
            return difference, studies["sd1"] ** 2 / n1 + studies["sd2"] ** 2 / n2
        half_df = (n1 + n2 - 2) / 2
        unbiased = special.poch(half_df - 0.5, 0.5) / np.sqrt(half_df)
        effects = unbiased * difference / pooled_sds(n1, studies["sd1"], n2, studies["sd2"])
        return effects, 1 / n1 + 1 / n2 + effects**2 / (2 * (n1 + n2))

    def sizes(self) -> Array | None:
        columns = self.studies.columns
        return columns["n1"] + columns["n2"] if "n1" in columns else columns.get("n")

    @cached_property
    def design(self) -> Design:
        return design(self.studies.moderators, len(self.studies), self.settings, self.measure.unit)

    @cached_property
    def surface(self) -> NormalSurface:
        return NormalSurface(*self.estimates(), self.design.matrix, *self.design.priors())

    @cached_property
    def reml(self) -> Reml:
        return Reml(*self.estimates(), self.design.matrix)

    def fit_with(self, mu_prior: Prior | None, tau_prior: Prior) -> Fit:
        return Fit(self.surface, mu_prior, tau_prior, self.anchors, self.level)

    def frequentist_reason(self) -> str:
        return _EXACT_FIT

    def frequentist(self) -> Frequentist:
        reml = self.reml
        found = Frequentist(tau=reml, heterogeneity=reml.heterogeneity())
        if reml.fits_exactly:
            return found
        return found._replace(mu=reml.combination(self._weights(1.0)), new_study=reml.prediction)

    def typical_variance(self) -> float:
        return self.reml.typical_variance

    def own_results(self) -> OwnResults:
        effects, variances = self.estimates()
        ses = np.sqrt(variances)
        margins = -special.ndtri((1 - self.level) / 2) * ses
        ends = np.transpose([effects, effects - margins, effects + margins]).tolist()
        estimates: list[Estimate | None] = [Estimate(value, Interval(*ci)) for value, *ci in ends]
        alternative = self.parameters()[0].alternative
        if alternative is None:
            return OwnResults(estimates, [None] * len(effects))
        marginals = alternative.log_averages(
            lambda x, row: -0.5 * ((x - effects[row, None]) / ses[row, None]) ** 2,
            around(effects, ses),
        )
        return OwnResults(
            estimates, (marginals + 0.5 * ((effects - self.null) / ses) ** 2).tolist()
        )

    def shrunken(self) -> list[DensityPosterior]:
        cloud = self.fit.cloud(blurred=bool(self.design.terms))
        regular = self.fit.mu_prior is None or self.fit.mu_prior.smoothness > 0
        components = partial(self._study_components, cloud)
        return shrunken(components, len(self.studies), cloud, self.level, regular)

    def combination(self, weights: Array, name: str) -> DensityPosterior:
        """The posterior of a weighted sum of μ and the coefficients."""
        cloud = self.fit.cloud(blurred=True)
        (means,), (variances,) = self._given(cloud, weights[None])
        return normal_mixture(means, np.sqrt(variances), cloud.masses, name, self.level)

    def explained(self) -> Array:
        cloud = self.fit.cloud()
        offsets: Array = self.design.matrix @ (
            cloud.masses @ self._slope_means(cloud.mu, cloud.layer)
        )
        return offsets

    def subgroup(
        self, term: Term, level: str
    ) -> tuple[Callable[[], Pivot | None], DensityPosterior]:
        """The average effect at one level of a moderator, the others being at their means."""
        weights = self._weights(1.0)
        weights[1:][term.columns] = term.levels[level]
        return partial(self._pivot, weights), self.combination(weights, "mu")

    def further_parameters(self) -> list[Parameter]:
        return [self._moderator(term) for term in self.design.terms]

    def further_draws(
        self, mu: Array, tau: Array, layers: Index, rng: np.random.Generator
    ) -> dict[str, Array]:
        coefficients = self._draw_coefficients(mu, layers, rng)
        draws = {}
        for term in self.design.terms:
            own = coefficients[:, term.columns]
            if term.size == 1:
                draws[term.name] = own[:, 0] * term.per_unit
            else:
                draws |= {f"{term.name}[{name}]": own @ row for name, row in term.levels.items()}
        return draws

    def predictive(self) -> Predictive:
        return Predictive({"effects": self.estimates()[0]}, self._replicate)

    def description(self) -> Description:
        sizes, notes = self.sizes(), []
        people = "" if sizes is None else f" of {sizes.sum():,.0f} participants"
        if terms := self.design.terms:
            notes.append("; ".join(f"{term.name}: {term.label}" for term in terms) + ".")
            notes.append(
                "mu and new_study are for a study at the mean of each continuous moderator, with "
                "the levels of a categorical one weighted equally."
            )
        effects = self.surface.effects
        if self.measure.own_scale == LOG and effects.min() > 0 and len(effects) > 3:
            notes.append("Every effect is above 0. If these are ratios, pool their logs instead.")
        return Description(
            title="Random-effects meta-" + ("regression" if self.design.terms else "analysis"),
            details=(f"{len(self.studies)} studies{people}",),
            notes=tuple(notes),
            method="Effects"
            + " (Hedges's g)" * self.standardised
            + " were pooled in a normal random-effects model. The frequentist analysis used REML, "
            "Knapp and Hartung's t for the mean, Cochran's Q, and the Q profile for τ, over which "
            "the prediction interval is averaged. The Bayes factor for the mean has random effects "
            "under both hypotheses.",
        )

    def _weights(self, of_mu: float, of_coefficients: Array | float = 0.0) -> Array:
        return np.append(of_mu, np.zeros(self.design.matrix.shape[1]) + of_coefficients)

    @cached_property
    def _layer_sections(self) -> NormalSections:
        return self.surface.at(np.array([layer.tau for layer in self.fit.layers]))

    def _slope_means(self, mu: Array, layers: Index) -> Array:
        sections = self._layer_sections
        offsets = mu - sections.centre[layers]
        means: Array = sections.slopes[layers] + sections.slopes_per_mu[layers] * offsets[:, None]
        return means

    def _given(self, cloud: Cloud, weights: Array) -> tuple[Array, Array]:
        """The means and variances of weighted sums (rows) at each point of the joint posterior."""
        sections, layer = self._layer_sections, cloud.layer
        of_mu, of_slopes = weights[:, :1], weights[:, 1:]
        per_mu = (of_mu + of_slopes @ sections.slopes_per_mu.T)[:, layer]
        at_centre = of_mu * sections.centre + of_slopes @ sections.slopes.T
        variances = (of_slopes @ sections.slopes_covariance * of_slopes).sum(axis=2).T
        means = at_centre[:, layer] + per_mu * (cloud.mu - sections.centre[layer])
        return means, variances[:, layer] + (per_mu * cloud.blur) ** 2

    def _study_components(self, cloud: Cloud, rows: Index) -> tuple[Array, Array]:
        effects, variances = self.surface.effects[rows, None], self.surface.variances[rows, None]
        predicted, doubt = cloud.mu, cloud.blur**2
        if self.design.terms:
            weights = np.column_stack([np.ones(len(rows)), self.design.matrix[rows]])
            predicted, doubt = self._given(cloud, weights)
        pull = variances / (variances + cloud.tau**2)
        return effects + pull * (predicted - effects), pull * (cloud.tau**2 + pull * doubt)

    def _draw_coefficients(self, mu: Array, layers: Index, rng: np.random.Generator) -> Array:
        coefficients = self._slope_means(mu, layers)
        for index, root in enumerate(np.linalg.cholesky(self._layer_sections.slopes_covariance)):
            chosen = layers == index
            coefficients[chosen] += rng.standard_normal((chosen.sum(), len(root))) @ root.T
        return coefficients

    def _replicate(self, runs: int, rng: np.random.Generator) -> dict[str, Array]:
        for_tau, for_mu = rng.random((2, runs))
        mu, layers = self.fit.mu_quantiles(for_tau, for_mu)
        means = mu[:, None] + self._draw_coefficients(mu, layers, rng) @ self.design.matrix.T
        sds = np.sqrt(self.fit.tau.ppf(for_tau)[:, None] ** 2 + self.surface.variances)
        return {"effects": rng.normal(means, sds)}

    def _pivot(self, weights: Array) -> StudentPivot | None:
        return None if self.reml.fits_exactly else self.reml.combination(weights)

    def _moderator(self, term: Term) -> Parameter:
        name, settings = term.name, self.settings[term.name]
        reasons = {"test": _EXACT_FIT, "estimate": _EXACT_FIT}
        evidence = partial(self._evidence, term)
        if term.size > 1:
            several = f"{name} has more than two levels; see subgroups()"
            what = f"each difference in {name}"
            return Parameter(
                name,
                term.label,
                settings,
                null=0.0,
                default_prior=term.prior,
                test_from=partial(self._omnibus, term),
                evidence_from=evidence,
                statements=(f"{what} = 0", f"{what} ~ {term.prior}") if term.prior else None,
                reasons=reasons | {"estimate": several, "posterior": several},
            )
        weights = self._weights(0.0)
        weights[1:][term.columns] = term.per_unit
        return _Slope(
            name,
            term.label,
            settings,
            null=0.0,
            default_prior=term.prior,
            pivot=partial(self._pivot, weights),
            likelihood=partial(self._slope_curve, term),
            posterior_from=partial(self.combination, weights, name),
            reasons=reasons,
            two_sided=evidence,
        )

    def _slope_curve(self, term: Term) -> Curve:
        likelihood = SlopeLikelihood.of(self.fit, self.surface, term.columns.start)
        return likelihood.curve(term.per_unit, self.reml.df)

    def _omnibus(self, term: Term) -> Test | None:
        return None if self.reml.fits_exactly else self.reml.omnibus(term.columns)

    def _evidence(self, term: Term) -> Evidence | None:
        """The model against the same model without this moderator."""
        settings, full = self.settings[term.name], self.surface
        if term.prior is None or settings.vague:
            return None
        kept = np.delete(np.arange(full.design.shape[1]), term.columns)
        priors = full.prior_means[kept], full.prior_precisions[kept]
        without = NormalSurface(full.effects, full.variances, full.design[:, kept], *priors)
        logs = [replace(self.fit, surface=each).mu.table.total.log for each in (full, without)]
        return Evidence(logs[0] - logs[1], 2 * self.fit.error, settings.prior_prob_null)


def pooled_sds(n1: Array, sd1: Array, n2: Array, sd2: Array) -> Array:
    return np.sqrt(((n1 - 1) * sd1**2 + (n2 - 1) * sd2**2) / (n1 + n2 - 2))
