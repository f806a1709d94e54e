"""The mean of each cell, or of each level of some factors, with both kinds of interval."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fourfold.analyses.anova import wording
from fourfold.analyses.anova.fit import Fit
from fourfold.analyses.anova.weights import Spec, Weights
from fourfold.errors import InputError
from fourfold.inference.pivots import StudentPivot
from fourfold.inference.posterior import Posterior
from fourfold.inference.view import Row, View

_COLUMNS = ("n", "estimate", "ci_low", "ci_high", "mode", "mean", "hdi_low", "hdi_high")


@dataclass(frozen=True, eq=False, repr=False)
class CellMeans(View):
    fit: Fit
    cells: Sequence[tuple[Spec, Weights]]
    error: str
    unprinted = ("mean",)

    @property
    def title(self) -> str:
        return f"Mean {self.fit.trial.outcome} by {' and '.join(self.cells[0][0])}"

    @cached_property
    def posteriors(self) -> Sequence[Posterior]:
        weights = np.array([weights.cells for _, weights in self.cells])
        return self.fit.joint.posteriors(weights, "mean", self.fit.settings.level)

    def rows(self) -> list[Row]:
        return [dict(row) for row in self._rows]

    def shown_rows(self) -> list[Row]:
        order = self.fit.design.order_seen([spec for spec, _ in self.cells])
        rows = super().shown_rows()
        return [rows[i] for i in order]

    def remarks(self) -> list[str]:
        source = "the ANOVA's mean squares" if self.error == "pooled" else "its own subjects"
        said = [f"Each estimate and {100 * self.fit.settings.level:g}% CI comes from {source}."]
        if any(row["estimate"] is None for row in self._rows):
            said.append("There is none where too few subjects are left, or their values are equal.")
        if self.fit.subjects.covariate_sds:
            said.append(wording.adjustment(self.fit))
        return [" ".join([*said, wording.joint_posterior(self.fit)])]

    @cached_property
    def _rows(self) -> list[Row]:
        rows: list[Row] = []
        for (spec, weights), posterior in zip(self.cells, self.posteriors, strict=True):
            hdi = posterior.hdi()
            values = (*self._classical(weights), posterior.mode, posterior.mean, hdi.low, hdi.high)
            labels = {f"{name}_level" if name in _COLUMNS else name: v for name, v in spec.items()}
            rows.append(labels | dict(zip(_COLUMNS, values, strict=True)))
        return rows

    def _classical(self, weights: Weights) -> tuple[float | None, ...]:
        try:
            reduced = self.fit.reduce(weights, self.error)
        except InputError:
            # One cell without a variance of its own should not cost the whole table.
            return (None,) * 4
        pivot = StudentPivot(reduced.value, reduced.se, reduced.df)
        return sum(reduced.counts), pivot.value, *pivot.interval((1 - self.fit.settings.level) / 2)
