"""Publication bias: the plain answer beside those of a selection model, PET and PEESE."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from fourfold.analyses.meta.analysis import Analysis
from fourfold.analyses.meta.fit import Fit, fit_sliced
from fourfold.analyses.meta.normal import NormalSurface
from fourfold.analyses.meta.reml import Reml
from fourfold.analyses.meta.selection import SelectionModel
from fourfold.errors import InputError
from fourfold.inference.cells import Test
from fourfold.inference.parameter import Parameter
from fourfold.inference.view import Row, View, frequentist_row, summary_row
from fourfold.priors.families import Cauchy

_DIRECTIONS = {"greater": 1, "less": -1}
_FEWEST = 3
_RELIABLE = 10
_BAYESIAN_ONLY = "the selection model is fitted in its Bayesian form only"


@dataclass(frozen=True, eq=False, repr=False)
class Bias(View):
    """`bias["selection"]` holds the cells of μ under one model."""

    analysis: Analysis
    plain: Parameter
    sign: int

    @classmethod
    def of(cls, analysis: Analysis, plain: Parameter, direction: str | None) -> "Bias":
        if direction is not None and direction not in list(_DIRECTIONS):
            raise InputError(f'direction must be "greater" or "less"; got {direction!r:.60}.')
        if len(analysis.studies) < _FEWEST or analysis.studies.moderators:
            raise InputError(
                f"Adjusting for publication bias needs at least {_FEWEST} studies and no "
                "moderators. Analyse the studies, or each subgroup, without them."
            )
        observed = 1 if analysis.fit.mu.median >= analysis.null else -1
        return cls(
            analysis, plain, _DIRECTIONS.get(direction or "", plain.settings.side or observed)
        )

    @cached_property
    def models(self) -> dict[str, Parameter]:
        models = {"unadjusted": self.plain, "selection": self._adjusted(self._selection, None)}
        for name, reml in self.regressions.items():
            flat = np.zeros(1)
            surface = NormalSurface(reml.effects, reml.variances, reml.slopes, flat, flat)
            models[name] = self._adjusted(replace(self.analysis.fit, surface=surface), reml)
        return models

    @cached_property
    def regressions(self) -> dict[str, Reml]:
        """The effects on their standard errors (PET) and on their variances (PEESE)."""
        effects, variances = self.analysis.estimates()
        if np.ptp(variances) < 1e-4 * variances.max():
            return {}
        relative = (variances / variances.max())[:, None]
        slopes = {"PET": np.sqrt(relative), "PEESE": relative}
        return {name: Reml(effects, variances, column) for name, column in slopes.items()}

    @property
    def asymmetry(self) -> Test | None:
        """Egger's test, in its random-effects form: the slope of PET."""
        pet = self.regressions.get("PET")
        return pet.omnibus(slice(None)) if pet and not pet.fits_exactly else None

    @property
    def preferred(self) -> str | None:
        """PET-PEESE's choice: PEESE if PET finds an effect at one-sided p < .05, or else PET."""
        pivot = self.models["PET"].sampling if self.regressions else None
        if pivot is None:
            return None
        found = pivot.log_tails(self.analysis.null)[self.sign > 0] < np.log(0.05)
        return "PEESE" if found else "PET"

    @cached_property
    def log_bf_selection(self) -> float | None:
        """Selection against none, with an effect under both."""
        if self.plain.evidence is None or self.plain.prior is None:
            return None
        unselected = replace(
            self._selection, surface=NormalSurface.plain(*self.analysis.estimates())
        )
        return self._selection.mu.table.total.log - unselected.mu.table.total.log

    def __getitem__(self, model: str) -> Parameter:
        if model not in self.models:
            raise InputError(f"There is no model {model!r}. They are {', '.join(self.models)}.")
        return self.models[model]

    @property
    def title(self) -> str:
        return f"mu ({self.plain.label}), adjusted for publication bias"

    def rows(self) -> list[Row]:
        return [
            {"model": name}
            | frequentist_row(mu.test, mu.estimate)
            | summary_row(mu.evidence, mu.posterior)
            for name, mu in self.models.items()
        ]

    def figures(self) -> dict[str, object]:
        return {
            "direction": "greater" if self.sign > 0 else "less",
            "log_bf_selection": self.log_bf_selection,
            "asymmetry": self.asymmetry,
            "preferred": self.preferred,
        }

    def remarks(self) -> list[str]:
        from fourfold.present import numbers

        count, side = len(self.analysis.studies), "above" if self.sign > 0 else "below"
        said = [
            f"selection: studies significantly {side} {self.analysis.null:g} "
            f"({self._model.significant} of {count}) are always published, and the others with a "
            "probability that is uniform beforehand."
        ]
        if self.log_bf_selection is not None:
            said[0] += f" BF for selection against none: {numbers.from_log(self.log_bf_selection)}."
        if self.asymmetry:
            said.append(
                "PET and PEESE extrapolate to a study with no sampling error; PET-PEESE picks "
                f"{self.preferred}. Funnel asymmetry: p = {numbers.p_value(self.asymmetry.log_p)}."
            )
        elif not self.regressions:
            said.append("PET and PEESE need standard errors that differ.")
        if "events_t" in self.analysis.studies.columns:
            said.append(
                "The adjusted rows take each log odds ratio as normal, with 0.5 added to the cells "
                "of a study that has an empty one. That is rough when events are few."
            )
        if count < _RELIABLE:
            said.append(f"With fewer than {_RELIABLE} studies, no adjustment is dependable.")
        return said

    @cached_property
    def _model(self) -> SelectionModel:
        return SelectionModel(*self.analysis.estimates(), self.analysis.null, self.sign)

    @cached_property
    def _selection(self) -> Fit:
        fit = self.analysis.fit
        # Under strong selection the likelihood levels off, so a flat prior would be improper.
        mu_prior = fit.mu_prior or Cauchy(self.analysis.null, fit.surface.reach)
        return fit_sliced(self._model, mu_prior, fit.tau_prior, fit.anchors, fit.level)

    def _adjusted(self, fit: Fit, reml: Reml | None) -> Parameter:
        pivot = (
            None if reml is None or reml.fits_exactly else partial(reml.combination, np.eye(2)[0])
        )
        reasons = self.plain.reasons if reml else dict.fromkeys(self.plain.reasons, _BAYESIAN_ONLY)
        return replace(
            self.plain,
            pivot=pivot,
            likelihood=partial(getattr, fit, "mu_curve"),
            posterior_from=partial(getattr, fit, "mu"),
            reasons=reasons,
        )
