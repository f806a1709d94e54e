"""One data set under one choice of prior: the parts that its results share, built when needed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fourfold.analyses.anova.design import Design
from fourfold.analyses.anova.gaussian import intercepts_gram
from fourfold.analyses.anova.hierarchy import Kruschke, Rouder, rouder_gram
from fourfold.analyses.anova.joint import Joint
from fourfold.analyses.anova.models import Models
from fourfold.analyses.anova.standard_errors import Reduced, pooled, specific
from fourfold.analyses.anova.strata import Strata
from fourfold.analyses.anova.subjects import Subjects
from fourfold.analyses.anova.trial import Trial
from fourfold.analyses.anova.weights import Weights
from fourfold.errors import InputError
from fourfold.inference.check import Predictive
from fourfold.inference.options import Settings
from fourfold.inference.posterior import Posterior
from fourfold.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Fit:
    trial: Trial
    settings: Settings
    """The options that hold for every term and contrast."""
    scale: float
    own_subjects: bool

    @property
    def subjects(self) -> Subjects:
        return self.trial.subjects

    @property
    def design(self) -> Design:
        return self.trial.subjects.design

    @cached_property
    def strata(self) -> Strata:
        return Strata(self.subjects)

    @cached_property
    def models(self) -> Models:
        if self.settings.vague:
            raise InputError(
                'There are no Bayes factors under prior="kruschke", which is for estimation. Leave '
                "it out to compare models."
            )
        return Models(self.subjects, rouder_gram(self.subjects), self.scale)

    @cached_property
    def joint(self) -> Joint:
        subjects, terms = self.subjects, self.design.terms
        if self.settings.vague:
            gram = intercepts_gram(subjects, subjects.covariates)
            return Joint(Kruschke(subjects, gram, terms), self.own_subjects)
        return Joint(Rouder(subjects, self.models.gram, terms, self.scale), self.own_subjects)

    def reduce(self, weights: Weights, error: str) -> Reduced:
        if checked_error(error) == "pooled":
            return pooled(self.strata, weights)
        return specific(self.subjects, weights)

    def posterior(self, weights: Weights, name: str, level: float) -> Posterior:
        return self.joint.posteriors(weights.cells[None], name, level)[0]

    @cached_property
    def cell_names(self) -> list[str]:
        return [", ".join(cell.values()) for cell in self.design.labels(self.design.every)]

    def by_cell(self, values: Array) -> dict[str, Array]:
        """Standardised values, whose last axes are subject and occasion, in the outcome's units."""
        subjects = self.subjects
        cells = [
            values[..., rows, occasion][..., seen]
            for rows in subjects.slices
            for occasion, seen in enumerate(subjects.seen[rows].T)
        ]
        order = self.design.order_seen(self.design.labels(self.design.every))
        return {self.cell_names[i]: subjects.centre + subjects.scale * cells[i] for i in order}

    @cached_property
    def data(self) -> dict[str, Array]:
        return self.by_cell(self.subjects.values)

    def draws(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        subjects, design = self.subjects, self.design
        drawn = self.joint.draw(count, rng)
        means = zip(self.cell_names, drawn.cells.T, strict=True)
        slopes = zip(subjects.covariate_sds.items(), drawn.slopes.T, strict=True)
        random = zip(design.strata, drawn.random_sds.T, strict=False)
        return (
            {f"mean[{name}]": subjects.centre + subjects.scale * mean for name, mean in means}
            | {f"slope[{name}]": subjects.scale / sd * slope for (name, sd), slope in slopes}
            | {"sd": subjects.scale * drawn.sd}
            | {
                f"sd_subject[{design.name(term)}]" if term else "sd_subject": subjects.scale * sd
                for term, sd in random
            }
        )

    def predictive(self) -> Predictive:
        return Predictive(self.data, self._replicate)

    def _replicate(self, runs: int, rng: np.random.Generator) -> dict[str, Array]:
        """New subjects, with the same groups, covariates and gaps."""
        subjects, basis = self.subjects, self.design.occasions
        drawn = self._population.draw(runs, rng)
        count, occasions = subjects.values.shape
        values = drawn.cells.reshape(runs, -1, occasions)[:, subjects.group]
        values += (drawn.slopes @ subjects.covariates.T)[:, :, None]
        values += drawn.sd[:, None, None] * rng.standard_normal(values.shape)
        for stratum, sd in zip(self.design.strata, drawn.random_sds.T, strict=False):
            columns = basis.matrix[:, basis.terms == stratum]
            effects = rng.standard_normal((runs, count, columns.shape[1]))
            values += sd[:, None, None] * effects @ columns.T
        return self.by_cell(values)

    @cached_property
    def _population(self) -> Joint:
        return Joint(self.joint.hierarchy, False) if self.own_subjects else self.joint


def checked_error(error: str) -> str:
    if error not in ("specific", "pooled"):
        raise InputError(f'error must be "specific" or "pooled"; got {error!r:.60}.')
    return error
