"""How the terms' inclusion Bayes factors move with the scale of their prior."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from fourfold.analyses.anova.design import Term
from fourfold.analyses.anova.models import Models
from fourfold.inference.cells import Evidence
from fourfold.inference.sensitivity import THRESHOLDS
from fourfold.inference.view import Row, View
from fourfold.numerics.arrays import Array

if TYPE_CHECKING:
    from scipy.interpolate import CubicSpline

_FACTORS = 2.0 ** np.arange(-3, 4)


@dataclass(frozen=True, eq=False, repr=False)
class ScaleSensitivity(View):
    """All fixed terms change their scale together. Subjects and covariates keep theirs."""

    models: Models
    terms: tuple[Term, ...]
    prior_prob_null: float
    unprinted = ("bf_error",)

    @property
    def scales(self) -> Array:
        return self.models.scale * _FACTORS

    @cached_property
    def evidence(self) -> Mapping[str, tuple[Evidence, ...]]:
        """For each term, its evidence at each of ``scales``."""
        own, design = self.models, self.models.subjects.design
        varied = [own if s == own.scale else replace(own, scale=s) for s in self.scales.tolist()]
        return {
            design.name(term): tuple(m.inclusion(term, self.prior_prob_null) for m in varied)
            for term in self.terms
        }

    @cached_property
    def curves(self) -> Mapping[str, "CubicSpline"]:
        """By term, log BF10 interpolated over the log of the scale."""
        from scipy.interpolate import CubicSpline

        return {
            name: CubicSpline(np.log(self.scales), [one.log_bf10 for one in evidence])
            for name, evidence in self.evidence.items()
        }

    @cached_property
    def tipping_scales(self) -> Mapping[str, Mapping[float, tuple[float, ...]]]:
        """By term, the interpolated scales that give a BF10 of 1/10, 1/3, 1, 3 and 10."""
        return {
            name: {
                bf10: tuple(np.exp(curve.solve(math.log(bf10), extrapolate=False)).tolist())
                for bf10 in THRESHOLDS
            }
            for name, curve in self.curves.items()
        }

    @property
    def title(self) -> str:
        return f"Inclusion Bayes factors by the prior's scale, which is {self.models.scale:g}"

    def rows(self) -> list[Row]:
        return [
            {"term": name, "scale": scale, "log_bf10": one.log_bf10}
            | {"bf_error": one.error, "prob_null": one.prob_null}
            for name, evidence in self.evidence.items()
            for scale, one in zip(self.scales.tolist(), evidence, strict=True)
        ]

    def figures(self) -> dict[str, object]:
        return {
            "tipping_scales": {
                name: {f"{bf10:.3g}": scales for bf10, scales in found.items()}
                for name, found in self.tipping_scales.items()
            }
        }

    def remarks(self) -> list[str]:
        said = []
        for name, found in self.tipping_scales.items():
            crossings = sorted((scale, bf10) for bf10, scales in found.items() for scale in scales)
            tips = ", ".join(f"{bf10:.3g} near scale {scale:.2g}" for scale, bf10 in crossings)
            steady = "crosses none of 1/10, 1/3, 1, 3 and 10"
            said.append(f"{name}: BF10 {f'reaches {tips}' if tips else steady}.")
        return said
