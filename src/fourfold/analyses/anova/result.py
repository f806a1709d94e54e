"""The result of an ANOVA, and the questions that can be put to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NoReturn, Unpack

from fourfold.analyses.anova import families, wording
from fourfold.analyses.anova.cell_means import CellMeans
from fourfold.analyses.anova.contrasts import Contrast, contrast
from fourfold.analyses.anova.design import Model, Term
from fourfold.analyses.anova.families import Contrasts
from fourfold.analyses.anova.fit import Fit, checked_error
from fourfold.analyses.anova.ordering import Ordering, read_order
from fourfold.analyses.anova.sensitivity import ScaleSensitivity
from fourfold.analyses.anova.strata import FRow
from fourfold.analyses.anova.weights import Spec, find_factor, means_of, read_contrast
from fourfold.analyses.formula import parse_terms
from fourfold.analyses.term_result import TermResult
from fourfold.errors import InputError
from fourfold.inference.calls import follow_up
from fourfold.inference.options import Options
from fourfold.inference.view import Row

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Anova(TermResult):
    """One parameter for each term. ``n`` counts the rows used."""

    fit: Fit

    @property
    def dropouts(self) -> dict[str, int]:
        """By group, the subjects who lack one measurement or more."""
        counts = self.fit.trial.dropouts.tolist()
        return dict(zip(wording.group_names(self.fit), counts, strict=True))

    @cached_property
    def f_rows(self) -> list[FRow]:
        return self.fit.strata.rows(self.fit.settings.level, self.fit.settings.other_tests)

    @property
    def table(self) -> "pd.DataFrame":
        """The type III F tests, by term. ``df``, ``df2`` and ``p`` are Greenhouse–Geisser's."""
        return _frame(self.f_rows, "term")

    @property
    def models(self) -> "pd.DataFrame":
        """Each model's probability, and its Bayes factor against the one with no fixed term."""
        return _frame(self.fit.models.rows, "model")

    def log_bf(self, model: str, against: str = "1") -> float:
        """The log Bayes factor of one model, such as ``"a + b"``, against another.

        ``"1"`` is the model with no fixed term. Subjects and covariates are in every model.
        """
        return self.fit.models.ratio([self._model(model)], [self._model(against)]).log

    @follow_up
    def contrast(
        self, spec: Spec, *, error: str = "specific", null: float = 0.0, **options: Unpack[Options]
    ) -> Contrast:
        """The four cells of one contrast, in the outcome's units.

        For each factor in ``spec``, a tuple is first minus second, a list is its mean, one level
        holds the factor there, and a dict gives weights. A factor left out is averaged over.

        ``error="specific"`` uses each subject's own score and each group's own variance.
        ``"pooled"`` uses the ANOVA's mean squares, and the joint model for the posterior.
        """
        weights = read_contrast(self.fit.design, spec)
        return contrast(self.fit, weights, self.fit.reduce(weights, error), error, null, options)

    @follow_up
    def contrasts(
        self,
        specs: Mapping[str, Spec] | Sequence[Spec],
        *,
        adjust: str | None = "holm",
        error: str = "specific",
        null: float = 0.0,
        **options: Unpack[Options],
    ) -> Contrasts:
        """A family of contrasts, by name.

        ``adjust`` corrects p and the CI: "holm", "bonferroni", "tukey", "scheffe", "dunnett" or
        "none". The Bayesian cells take no correction; ``error="pooled"`` gives them shrinkage.
        """
        weights = families.named(self.fit.design, specs)
        return families.family(self.fit, weights, adjust, error, null, options)

    @follow_up
    def pairwise(
        self,
        *factors: str,
        at: Spec | None = None,
        control: object = None,
        adjust: str | None = "holm",
        error: str = "specific",
        null: float = 0.0,
        **options: Unpack[Options],
    ) -> Contrasts:
        """All pairs of a factor's levels, or each level minus a ``control``.

        Several factors give the pairs of their cells. ``at`` treats the other factors as
        ``contrast`` does.
        """
        design, compared = self.fit.design, factors or self._factors(at)
        weights = families.pairs(design, compared, at, control)
        found = families.family(self.fit, weights, adjust, error, null, options)
        return replace(found, scope=families.scope_of_pairs(design, compared, at))

    @follow_up
    def cell_means(self, *factors: str, error: str = "specific") -> CellMeans:
        """Each cell with its CI and HDI or, if factors are named, each of their margins."""
        cells = means_of(self.fit.design, factors or self._factors(None), None)
        return CellMeans(self.fit, cells, checked_error(error))

    @follow_up
    def ordering(self, order: Spec | Sequence[Spec]) -> Ordering:
        """The probability and Bayes factor that means rise in this order.

        ``{"arm": ["Drug", "Therapy", "Control"], "time": "Post"}`` says that Drug is lowest and
        Control highest at Post. A list of dicts orders any cells.
        """
        return Ordering(self.fit, read_order(self.fit.design, order))

    @follow_up
    def sensitivity(self) -> ScaleSensitivity:
        """How every term's inclusion Bayes factor moves with the prior's scale."""
        fit = self.fit
        return ScaleSensitivity(fit.models, fit.design.terms, fit.settings.prior_prob_null)

    def sequence(self, rule: object = None, every: int = 1) -> NoReturn:
        """A sequence follows one number, so it belongs to a contrast."""
        raise InputError("sequence() follows one number, not a table. Use it on a contrast().")

    def tables(self) -> "Mapping[str, pd.DataFrame]":
        tables = {"F tests": self.table} if self.f_rows else {}
        if not self.fit.settings.vague:
            tables["Models"] = self.models
        if self.fit.design.within and any(self.dropouts.values()):
            groups = zip(self.dropouts.items(), self.fit.trial.enrolled.tolist(), strict=True)
            rows: list[Row] = [{"group": g, "n": n, "incomplete": k} for (g, k), n in groups]
            tables["Dropouts"] = _frame(rows, "group").astype(int)
        return tables

    def summary(self, parameter: str | None = None, labels: bool = False) -> str:
        """What ``print`` shows: every term, or the four cells of the one named."""
        from fourfold.present.anova import anova_text

        return anova_text(self, parameter, labels)

    def text(self, parameter: str | None = None, labels: bool = False) -> str:
        """A paragraph of results for a manuscript, on every term or on the one named."""
        from fourfold.present.anova import anova_paragraph

        return anova_paragraph(self, parameter, labels)

    def _factors(self, at: Spec | None) -> list[str]:
        design = self.fit.design
        held = [find_factor(design, name) for name in at] if isinstance(at, Mapping) else []
        return [factor.name for factor in design.factors if factor not in held]

    def _model(self, text: str) -> Model:
        design, wanted = self.fit.design, set[Term]()
        for names in parse_terms(text):
            if len(names) > 1 or names[0] not in self.fit.subjects.covariate_sds:
                factors = {find_factor(design, name) for name in names}
                wanted.add(sum(1 << design.factors.index(factor) for factor in factors))
        for model in design.models:
            if set(model) == wanted:
                return model
        raise InputError(
            f"{text!r} is not one of the models. A model has terms from "
            f"{design.model_name(design.terms)}, and each interaction comes with its parts."
        )


def _frame(rows: Sequence[Mapping[str, object]], index: str) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(rows, columns=None if rows else [index]).set_index(index).astype(float)
