"""A term of the design as a parameter."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NoReturn

from fourfold.analyses.anova.design import Term
from fourfold.analyses.anova.fit import Fit
from fourfold.analyses.anova.sensitivity import ScaleSensitivity
from fourfold.analyses.anova.weights import Weights, read_weights
from fourfold.errors import InputError
from fourfold.inference.cells import Evidence, Test
from fourfold.inference.multiplicity import OneOfMany
from fourfold.inference.options import Settings
from fourfold.inference.parameter import TOO_VAGUE, Parameter
from fourfold.inference.pivots import Pivot, StudentPivot
from fourfold.inference.posterior import Posterior

_SEVERAL = "the term has several degrees of freedom; use contrast()"


@dataclass(frozen=True, eq=False, repr=False)
class TermParameter(Parameter):
    """A term whose factors all have two levels is also one difference, first level minus second."""

    fit: Fit = field(kw_only=True)
    term: Term = field(kw_only=True)
    weights: Weights | None = field(kw_only=True)

    @cached_property
    def sampling(self) -> Pivot | None:
        if self.weights is None or self.settings.stopping or self._obstacle:
            return None
        reduced = self.fit.reduce(self.weights, "pooled")
        pivot = StudentPivot(reduced.value, reduced.se, reduced.df)
        others = self.settings.other_tests
        return OneOfMany(pivot, others + 1) if others else pivot

    def why_not(self, cell: str) -> str:
        if cell in ("estimate", "posterior") and self.weights is None:
            return _SEVERAL
        if cell == "evidence":
            return TOO_VAGUE
        return self._obstacle or super().why_not(cell)

    def sensitivity(self) -> ScaleSensitivity:
        """How the inclusion Bayes factor moves with the prior's scale."""
        return ScaleSensitivity(self.fit.models, (self.term,), self.settings.prior_prob_null)

    def compare(self, hypotheses: object, prior_probabilities: object = None) -> NoReturn:
        """Hypotheses about a term are models, or are about one of its contrasts."""
        raise InputError(
            f"compare() weighs values of one number, and {self.name} is a term. Use it on a "
            "contrast(), or weigh models with log_bf() and orders with ordering()."
        )

    @property
    def _obstacle(self) -> str | None:
        return self.fit.strata.obstacle(self.term & self.fit.design.within)


def term_parameter(fit: Fit, term: Term, settings: Settings) -> TermParameter:
    name, factors = fit.design.name(term), fit.design.factors_of(term)
    weights = None
    if all(len(factor.levels) == 2 for factor in factors):
        weights = read_weights(fit.design, {factor.name: factor.levels for factor in factors})
    return TermParameter(
        name,
        weights.label if weights else f"the effect of {name}",
        settings,
        0.0 if weights else None,
        test_from=partial(_test, fit, term),
        evidence_from=partial(_evidence, fit, term),
        posterior_from=partial(_posterior, fit, weights, name),
        statements=None if settings.vague else (f"no effect of {name}", f"{name} has an effect"),
        fit=fit,
        term=term,
        weights=weights,
    )


def _test(fit: Fit, term: Term) -> Test | None:
    return fit.strata.test(term)


def _evidence(fit: Fit, term: Term) -> Evidence | None:
    return None if fit.settings.vague else fit.models.inclusion(term, fit.settings.prior_prob_null)


def _posterior(fit: Fit, weights: Weights | None, name: str) -> Posterior | None:
    return None if weights is None else fit.posterior(weights, name, fit.settings.level)
