"""The subjects of a study, checked for whether they can carry its model."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fourfold.analyses import columns
from fourfold.analyses.anova.design import Design
from fourfold.analyses.anova.subjects import Subjects
from fourfold.errors import InputError
from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.panels import EPSILON

# Below this share of the outcome's variance, the noise is lost in the rounding of the Gram matrix.
_LEAST_NOISE = 1e-10


@dataclass(frozen=True, eq=False)
class Trial:
    """The subjects, and what was left out on the way."""

    subjects: Subjects
    outcome: str
    left_out: dict[str, int]
    enrolled: Index
    """By group, with the subjects who have no measurement or were left out as incomplete."""
    first_rows: Index
    """Where each subject first stands in the data."""

    @property
    def dropouts(self) -> Index:
        """By group, the subjects who lack one measurement or more."""
        return self.enrolled - self.subjects.count(self.subjects.complete)

    def first(self, count: int) -> "Trial":
        """The first subjects of each group, in the order of the data."""
        whole = self.subjects
        firsts = [rows.start + np.argsort(self.first_rows[rows])[:count] for rows in whole.slices]
        kept = np.sort(np.concatenate(firsts))
        values = np.where(whole.seen[kept], whole.centre + whole.scale * whole.values[kept], np.nan)
        pairs = zip(whole.covariate_sds.items(), whole.covariates[kept].T, strict=True)
        covariates = {name: sd * column for (name, sd), column in pairs}
        subjects = standardised(whole.design, self.outcome, whole.group[kept], values, covariates)
        return Trial(subjects, self.outcome, {}, subjects.count(), self.first_rows[kept])


def standardised(
    design: Design, outcome: str, group: Index, values: Array, covariates: Mapping[str, Array]
) -> Subjects:
    """From values with NaN in their gaps, if the model can be fitted to them."""
    seen = ~np.isnan(values)
    subject, occasion = np.nonzero(seen)
    cells = group[subject] * values.shape[1] + occasion
    if not (counts := np.bincount(cells, minlength=design.size(design.every))).all():
        raise InputError(
            f"The design has an empty cell: no {outcome} is left for "
            f"{design.spelled(design.every, int(counts.argmin()))}. Every combination of levels "
            "needs data: drop or merge a level, or join two factors into one."
        )
    centre, scale = _location(values[seen], outcome)
    means, sds = np.reshape([_location(x, name) for name, x in covariates.items()], (-1, 2)).T
    subjects = Subjects(
        design,
        group,
        np.where(seen, (values - centre) / scale, 0.0),
        seen,
        (np.reshape(list(covariates.values()), (-1, len(group))).T - means) / sds,
        dict(zip(covariates, sds.tolist(), strict=True)),
        centre,
        scale,
    )
    _check_estimable(subjects, outcome)
    return subjects


def _location(values: Array, name: str) -> tuple[float, float]:
    size = float(np.abs(values).max())
    if size > 1e100 or 0 < size < 1e-100:
        raise InputError(f"{name} is on a scale beyond 1e-100 to 1e100. Change its units.")
    mean, sd = float(values.mean()), float(values.std(ddof=1))
    if sd <= 4 * EPSILON * size:
        raise InputError(f"{name} has no variance: all {len(values)} values are {mean:.6g}.")
    return mean, sd


def _check_estimable(subjects: Subjects, outcome: str) -> None:
    design, count, names = subjects.design, len(subjects.group), list(subjects.covariate_sds)
    between = design.groups.matrix[:, np.isin(design.groups.terms, (0, *design.terms))]
    if count <= (needed := between.shape[1] + len(names)):
        raise InputError(
            f"There are too few subjects: {count}, where the model needs more than {needed} to "
            "estimate the noise. Collect more, or leave out an interaction or a covariate."
        )
    if names:
        spread = subjects.covariates - subjects.group_means(subjects.covariates)[subjects.group]
        if np.linalg.eigvalsh(spread.T @ spread / count)[0] < 1e-10:
            raise InputError(
                f"The covariates {columns.listed(names)} are collinear: one follows "
                "from the others and the groups. Leave it out."
            )
    if subjects.rough_variances(design.terms)[0] < _LEAST_NOISE:
        raise InputError(
            f"{outcome} has no variance left once the model is fitted, so nothing can be "
            "estimated about noise. Check that it is not computed from the other columns."
        )
