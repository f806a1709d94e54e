"""A regression's parameters: the share of variance explained, each term, and the intercept."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from fourfold.analyses.effect import student_curve
from fourfold.analyses.formula import Term
from fourfold.analyses.refits import Refitted, no_joint_draws
from fourfold.analyses.regression.explained import (
    SHARE,
    explained_by,
    implied_prior,
    posterior_beside_covariates,
)
from fourfold.analyses.regression.model import ZellnerSiow
from fourfold.analyses.regression.subsets import Subsets
from fourfold.errors import InputError
from fourfold.inference.cells import Evidence, Test
from fourfold.inference.curve import Curve
from fourfold.inference.options import Options, Settings, read_options
from fourfold.inference.parameter import Parameter
from fourfold.inference.pivots import RescaledPivot, StudentPivot
from fourfold.inference.result import Result
from fourfold.numerics import cauchy_mixture
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import REAL_LINE
from fourfold.numerics.panels import EPSILON

R_SQUARED, INTERCEPT, SIGMA = OWN_NAMES = "r_squared", "intercept", "sigma"

_ALWAYS_IN = {"evidence": "it is in every model"}
_SEVERAL = dict.fromkeys(("estimate", "posterior"), "it has several coefficients")


@dataclass(frozen=True, eq=False)
class Cells:
    """Ties the options to the model. Its methods work out the cells when they are first read."""

    model: ZellnerSiow
    options: Options
    refits: Callable[[], Mapping[str, Result]]

    @cached_property
    def subsets(self) -> Subsets:
        return Subsets(self.model)

    @cached_property
    def coefficients(self) -> list[str]:
        design = self.model.design
        return [INTERCEPT, *map(design.column_name, range(design.rank))]

    @cached_property
    def settings(self) -> dict[str, Settings]:
        ranges = {R_SQUARED: (0.0, 1.0)} | dict.fromkeys(self.coefficients, REAL_LINE)
        example = self.coefficients[self.model.kept_rank + 1]
        settings = read_options(self.options, ranges, units=(example, R_SQUARED))
        if settings[R_SQUARED].side:
            raise InputError(
                "alternative needs the coefficient whose direction is predicted, as in "
                f'alternative={{"{example}": "greater"}}.'
            )
        return settings

    def parameters(self) -> Iterator[Parameter]:
        design = self.model.design
        yield self._explained()
        for term in (*self.model.free_terms, *design.terms[: self.model.kept]):
            columns = design.span(term)
            if len(columns) > 1:
                yield self._term(term)
            yield from (self._coefficient(index + 1, term) for index in columns)
        yield self._coefficient(0, ())

    def draws(self, n: int, rng: np.random.Generator) -> dict[str, Array]:
        if own := [name for name, settings in self.settings.items() if settings.prior]:
            no_joint_draws(own[0])
        coefficients, sigma, share = self.model.draw(n, rng)
        named = dict(zip(self.coefficients, coefficients, strict=True))
        return {R_SQUARED: share} | named | {SIGMA: sigma}

    def _explained(self) -> Parameter:
        model, settings = self.model, self.settings[R_SQUARED]
        explained = explained_by(model, model.added_squares, model.design.rank - model.kept_rank)
        outcome, cells = model.design.outcome.name, dict[str, Any]()
        if not (settings.prior or settings.theory):
            null = "the covariates alone" if model.kept else "the intercept alone"
            cells["statements"] = null, f"all terms, {implied_prior(model)}"
            cells["evidence_from"] = partial(self._whole_evidence, explained.df1)
        if model.kept and not settings.prior:
            cells["posterior_from"] = partial(
                posterior_beside_covariates, model, explained, R_SQUARED, settings.level
            )
        return Refitted(
            R_SQUARED,
            f"partial R² of {outcome}, beyond the covariates" if model.kept else f"R² of {outcome}",
            settings,
            # Zero is a bound, so whether an HDI reaches it is no test of the model.
            None if "evidence_from" in cells else 0.0,
            pivot=partial(RescaledPivot, explained, SHARE),
            likelihood=partial(explained.curve, SHARE),
            default_prior=None if model.kept else implied_prior(model),
            test_from=explained.test,
            refits=self.refits,
            **cells,
        )

    def _term(self, term: Term) -> Parameter:
        name, shared = ":".join(term), self.settings[R_SQUARED]
        free = term in self.model.free_terms
        return Refitted(
            name,
            f"all coefficients of {name}{self._condition(term)}",
            Settings(
                level=shared.level,
                prior_prob_null=shared.prior_prob_null,
                other_tests=shared.other_tests,
            ),
            test_from=partial(self._term_test, term),
            evidence_from=partial(self._inclusion, term) if free else None,
            statements=_inclusion_statements(name) if free else None,
            reasons=_SEVERAL | _ALWAYS_IN,
            refits=self.refits,
        )

    def _coefficient(self, index: int, term: Term) -> Parameter:
        name = self.coefficients[index]
        settings, cells = self.settings[name], dict[str, Any]()
        if term in self.model.free_terms and not (settings.prior or settings.theory):
            if settings.side or len(self.model.design.span(term)) > 1:
                direction = ("free", "above 0", "below 0")[settings.side]
                cells["statements"] = f"{name} = 0 in the full model", f"{name} is {direction}"
                cells["evidence_from"] = partial(self._within_full_model, index)
            else:
                cells["statements"] = _inclusion_statements(name)
                cells["evidence_from"] = partial(self._inclusion, term)
        if not settings.prior:
            cells["posterior_from"] = partial(self.model.posterior, index, name, settings.level)
        return Refitted(
            name,
            self._meaning(index) + self._condition(term),
            settings,
            0.0,
            pivot=partial(self._pivot, index),
            likelihood=partial(self._curve, index),
            reasons=_ALWAYS_IN,
            refits=self.refits,
            **cells,
        )

    def _meaning(self, index: int) -> str:
        design = self.model.design
        if index == 0:
            return f"mean {design.outcome.name}"
        steps = []
        for name, level in design.columns[index - 1]:
            levels = design.variables[name].levels
            steps.append(
                f"for {name} {levels[level]} minus {levels[0]}" if levels else f"per unit of {name}"
            )
        return f"change in {design.outcome.name} {', '.join(steps)}"

    def _condition(self, term: Term) -> str:
        """Where the variables that interact with a term stand, for its coefficients to hold."""
        design, own = self.model.design, set(term)
        others = (name for whole in design.terms if own < set(whole) for name in whole)
        zero = "its mean" if self.model.centred else "0"
        held = [
            f"{name} is {(*design.variables[name].levels, zero)[0]}"
            for name in dict.fromkeys(others)
            if name not in own
        ]
        return f", where {' and '.join(held)}" if held else ""

    def _pivot(self, index: int) -> StudentPivot:
        return StudentPivot(*self.model.least_squares(index), self.model.design.df)

    def _curve(self, index: int) -> Curve:
        return student_curve(*self.model.least_squares(index), self.model.design.df)

    def _term_test(self, term: Term) -> Test:
        columns = self.model.design.span(term)
        return explained_by(self.model, self.model.squares_of(columns), len(columns)).test()

    def _whole_evidence(self, columns: int) -> Evidence:
        return self._evidence(self.model.log_bayes_factor(self.model.added_squares, columns))

    def _inclusion(self, term: Term) -> Evidence:
        before, after = self.subsets.log_inclusion_odds(term)
        return self._evidence(after - before)

    def _within_full_model(self, index: int) -> Evidence:
        log_bf10 = self.model.log_bayes_factor(self.model.squares_of(range(index - 1, index)), 1)
        if side := self.settings[self.coefficients[index]].side:
            posterior = self.model.posterior(index, "", 0.95)
            predicted = (0.0, math.inf) if side > 0 else (-math.inf, 0.0)
            log_bf10 += math.log(2) + posterior.log_prob(*predicted).log
        return self._evidence(log_bf10)

    def _evidence(self, log_bf10: float) -> Evidence:
        error = 2 * cauchy_mixture.ERROR + 32 * EPSILON * (abs(log_bf10) + self.model.design.n)
        return Evidence(log_bf10, error, self.settings[R_SQUARED].prior_prob_null)


def _inclusion_statements(name: str) -> tuple[str, str]:
    return f"the subsets without {name}", f"the subsets with {name}"
