"""The result of a meta-analysis."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fourfold.analyses import references
from fourfold.analyses.columns import listed
from fourfold.analyses.meta import refits
from fourfold.analyses.meta.analysis import Analysis
from fourfold.analyses.meta.averaging import ModelAverage
from fourfold.analyses.meta.bias import Bias
from fourfold.analyses.meta.normal_analysis import NormalAnalysis
from fourfold.analyses.meta.studies import read_studies
from fourfold.errors import InputError
from fourfold.inference.calls import follow_up
from fourfold.inference.parameter import Parameter
from fourfold.inference.posterior import Posterior
from fourfold.inference.result import Result
from fourfold.inference.view import Row, frequentist_row, summary_row

if TYPE_CHECKING:
    import pandas as pd

_UNREPORTED = ("control_rate", "treated_rate")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MetaResult(Result):
    """The cells of μ and τ, each study's share in them, and the usual follow-up analyses."""

    analysis: Analysis

    @classmethod
    def of(cls, analysis: Analysis) -> Self:
        described, studies = analysis.description(), analysis.studies
        parameters = analysis.parameters()
        sources = () if analysis.settings["mu"].vague else analysis.measure.sources
        return cls(
            title=described.title,
            details=described.details,
            notes=(*analysis.notes(), *described.notes),
            method=f"{described.method} The prior on τ was {analysis.priors[1]}.",
            references=(*references.CORE, *sources),
            analysis=analysis,
            reported=tuple(p.name for p in parameters[1:] if p.name not in _UNREPORTED),
            parameters=parameters,
            n=len(studies),
            left_out=studies.left_out,
            data=studies.columns,
            joint=analysis.draws,
            predictive=analysis.predictive,
            first=partial(_first, analysis),
            steps=len(studies),
        )

    @property
    def studies(self) -> "pd.DataFrame":
        """Each study alone (estimate, CI, Bayes factor) and shrunken by the rest (mode, HDI)."""
        return self._studies.copy()

    @property
    def study_posteriors(self) -> tuple[Posterior, ...]:
        """The posterior of each study's true effect, in the order of `studies`."""
        return tuple(self.analysis.posteriors)

    def subgroups(self, moderator: str | None = None) -> "pd.DataFrame":
        """The average effect at each level of a categorical moderator, or of all of them."""
        import pandas as pd

        analysis, names = self.analysis, self._factors
        if not isinstance(analysis, NormalAnalysis) or not names or moderator not in (None, *names):
            raise InputError(
                f"subgroups() needs a categorical moderator; got {moderator!r}, and this analysis "
                f"has {listed(names)}."
            )
        rows = []
        for term in (term for term in analysis.design.terms if moderator in (None, term.name)):
            for level, codes in term.levels.items():
                pivot, posterior = analysis.subgroup(term, level)
                mean = Parameter("mu", level, self.main.settings, pivot=pivot)
                count = (analysis.design.matrix[:, term.columns] == codes).all(axis=1).sum()
                row: Row = {"moderator": term.name, "level": level, "n": int(count)}
                rows.append(
                    row | frequentist_row(None, mean.estimate) | summary_row(None, posterior)
                )
        return pd.DataFrame(rows).drop(columns=["p", "log_p", "log_bf10", "prob_null"])

    @follow_up
    def model_average(self, prior_prob_fixed: float = 0.5) -> ModelAverage:
        """Weigh fixed against random effects, each with and without an effect."""
        return ModelAverage.of(self.main, self.analysis.fit, prior_prob_fixed)

    @follow_up
    def publication_bias(self, direction: str | None = None) -> Bias:
        """μ under a selection model, PET and PEESE, beside the plain answer.

        `direction` is the side on which significant results were favoured: "greater" or "less".
        Unless given, it is that of a one-sided `alternative`, or else of the average effect.
        """
        return Bias.of(self.analysis, self.main, direction)

    @follow_up
    def cumulative(self, by: Any = None, every: int = 1) -> refits.Refits:
        """The analysis after each study, in the order given or that of `by`, such as years."""
        return refits.cumulative(self.analysis, self.main, by, every)

    @follow_up
    def leave_one_out(self) -> refits.Refits:
        """The analysis without each study in turn."""
        return refits.leave_one_out(self.analysis, self.main)

    @follow_up
    def prior_grid(self) -> refits.PriorGrid:
        """How μ's Bayes factor and HDI move with the priors of μ and τ together."""
        return refits.PriorGrid.of(self.main, self.analysis.fit)

    def with_study(self, *values: float, label: str = "new study") -> Self:
        """The same analysis with one more study, given as the columns were: see `data`."""
        studies = self.analysis.studies
        if studies.moderators or len(values) != len(studies.columns):
            raise InputError(
                f"with_study() takes {', '.join(studies.columns)}, for an analysis without "
                f"moderators; got {values!r:.60}."
            )
        columns = {k: [*studies[k], v] for k, v in zip(studies.columns, values, strict=True)}
        more = read_studies(columns, (*studies.labels, label), {}, studies.left_out)
        return self.of(replace(self.analysis, studies=more))

    def tables(self) -> "Mapping[str, pd.DataFrame]":
        subgroups = {"Subgroups": self.subgroups()} if self._factors else {}
        return subgroups | {"Each study alone, and shrunken by the others": self.studies}

    @property
    def _factors(self) -> list[str]:
        moderators = self.analysis.studies.moderators
        return [name for name, values in moderators.items() if not isinstance(values, np.ndarray)]

    @cached_property
    def _studies(self) -> "pd.DataFrame":
        import pandas as pd

        own, sizes = self.analysis.own_results(), self.analysis.sizes()
        hdis = [posterior.hdi() for posterior in self.study_posteriors]
        figures = {
            "estimate": [each and each.value for each in own.estimates],
            "ci_low": [each and each.ci.low for each in own.estimates],
            "ci_high": [each and each.ci.high for each in own.estimates],
            "log_bf10": own.log_bf10,
            "mode": [posterior.mode for posterior in self.study_posteriors],
            "hdi_low": [hdi.low for hdi in hdis],
            "hdi_high": [hdi.high for hdi in hdis],
        }
        counts = [None] * len(hdis) if sizes is None else sizes.astype(int)
        return pd.DataFrame({"study": self.analysis.studies.labels, "n": counts, **figures})


def _first(analysis: Analysis, count: int) -> MetaResult:
    if count < 2:
        raise InputError("A meta-analysis needs at least 2 studies.")
    return MetaResult.of(analysis.of(np.arange(count)))
