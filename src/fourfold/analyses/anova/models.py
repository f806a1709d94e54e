"""Every model's Bayes factor, and each term's inclusion Bayes factor."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import special

from fourfold.analyses.anova.design import Model, Term, contains
from fourfold.analyses.anova.gaussian import Gram
from fourfold.analyses.anova.hierarchy import Rouder
from fourfold.analyses.anova.subjects import Subjects
from fourfold.inference.cells import Evidence
from fourfold.inference.view import Row
from fourfold.numerics.integrals import Integral

# The stated error is three standard errors for each side of a ratio: 0.0048 in all.
_TOLERANCE, _STANDARD_ERRORS = 8e-4, 3
_FEWEST_POINTS = 1024


@dataclass(frozen=True, eq=False)
class Models:
    """The models under one prior scale, each integrated when it is first needed."""

    subjects: Subjects
    gram: Gram
    scale: float
    _found: dict[Model, Integral] = field(default_factory=dict, init=False)

    def log_evidence(self, model: Model) -> Integral:
        if model not in self._found:
            hierarchy = Rouder(self.subjects, self.gram, model, self.scale)
            found = hierarchy.sample(_TOLERANCE, _FEWEST_POINTS)
            # Sampling stops once the error looks small, so the tolerance is the safer figure.
            error = (
                _STANDARD_ERRORS * max(found.standard_error, _TOLERANCE) * bool(found.points.size)
            )
            self._found[model] = Integral(float(found.log_integral), error)
        return self._found[model]

    def ratio(self, above: Sequence[Model], below: Sequence[Model]) -> Integral:
        """The log of one set's summed marginal likelihoods over another's."""
        if above == below:
            return Integral(0.0, 0.0)
        first, second = self._total(above), self._total(below)
        return Integral(first.log - second.log, first.error + second.error)

    def inclusion(self, term: Term, prior_prob_null: float) -> Evidence:
        """Over matched models: those with the term and no interaction above it, and the same
        models without it."""
        holding = [
            model
            for model in self.subjects.design.models
            if [other for other in model if contains(other, term)] == [term]
        ]
        without = [tuple(other for other in model if other != term) for model in holding]
        return Evidence(*self.ratio(holding, without), prior_prob_null)

    @cached_property
    def rows(self) -> list[Row]:
        """The models from most to least probable, if all were equally probable beforehand."""
        design = self.subjects.design
        ratios = {model: self.ratio([model], [()]) for model in design.models}
        total = float(special.logsumexp([found.log for found in ratios.values()]))
        return [
            {
                "model": design.model_name(model),
                "probability": math.exp(found.log - total),
                "log_bf10": found.log,
                "bf_error": found.error,
            }
            for model, found in sorted(ratios.items(), key=lambda item: -item[1].log)
        ]

    def _total(self, models: Sequence[Model]) -> Integral:
        logs, errors = np.array([self.log_evidence(model) for model in models]).T
        total = np.logaddexp.reduce(logs)
        return Integral(float(total), float(np.exp(logs - total) @ errors))
