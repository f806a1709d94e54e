"""A contrast's estimate and standard error, from its own scores or from the pooled mean squares."""

import math
from dataclasses import dataclass

import numpy as np

from fourfold.analyses.anova.strata import NO_VARIANCE, Strata
from fourfold.analyses.anova.subjects import Mask, Subjects
from fourfold.analyses.anova.weights import Part, Weights
from fourfold.errors import InputError
from fourfold.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Reduced:
    """A contrast as a t statistic, in the outcome's units."""

    value: float
    se: float
    df: float
    size: float
    """The effective sample size: the squared SD of a score over the squared standard error."""
    counts: tuple[int, ...]
    """The subjects used, for each group involved."""
    influence: Array
    """Two contrasts' estimates correlate as their influences do."""


def specific(subjects: Subjects, weights: Weights) -> Reduced:
    """Each subject's own score, each group's own variance, and Satterthwaite's df."""
    fits = [_Scores(subjects, part, weights.label) for part in weights.parts]
    group, groups = subjects.group, len(subjects.slices)
    variances = np.zeros(groups)
    for first in fits:
        for second in fits:
            products = np.bincount(group, first.loads * second.loads, groups)
            variances += products * np.bincount(group, first.residuals * second.residuals, groups)
    variance = float(variances.sum())
    size = 1 / sum(float(fit.loads @ fit.loads) for fit in fits)
    if variance * size <= NO_VARIANCE * float(np.square(weights.cells).sum()):
        raise InputError(
            f"The scores for {weights.label} have no variance within any group. Pass "
            'error="pooled" to borrow the variance of the whole design.'
        )
    dfs = np.min([np.where(fit.df > 0.5, fit.df, np.inf) for fit in fits], axis=0)
    counts = np.sum([fit.counts * (fit.part.groups != 0) for fit in fits], axis=0)
    return Reduced(
        subjects.centre * weights.total + subjects.scale * sum(fit.value for fit in fits),
        subjects.scale * math.sqrt(variance),
        _whole(1 / float((np.square(variances / variance) / dfs).sum())),
        size,
        tuple(counts[counts > 0].tolist()),
        np.sum([f.loads * f.residuals * np.sqrt(f.counts[group]) for f in fits], axis=0),
    )


class _Scores:
    """The regression of one part's scores on the groups and covariates, with common slopes.

    The estimate is `loads` · scores. A group's squared `residuals` sum to its variance. Both are 0
    for a subject who lacks a measurement that the score needs.
    """

    def __init__(self, subjects: Subjects, part: Part, label: str) -> None:
        rows = np.asarray(subjects.seen[:, part.occasions != 0].all(axis=1))
        self.part, self.counts = part, subjects.count(rows)
        self._require(subjects, self.counts >= 2, label)
        group = subjects.group[rows]
        table = np.column_stack([subjects.covariates, subjects.values @ part.occasions])[rows]
        means = subjects.group_means(table, rows)
        deviations = table - means[group]
        residuals, leverages = deviations[:, -1], 1 / self.counts[group]
        loads = part.groups[group] * leverages
        if subjects.covariate_sds:
            basis, sizes, axes = np.linalg.svd(deviations[:, :-1], full_matrices=False)
            if len(sizes) < len(axes.T) or sizes[-1] < 1e-7:
                raise InputError(
                    f"The covariates are collinear among the subjects with a score for {label}. "
                    "Leave one out."
                )
            loads -= basis @ (axes @ (part.groups @ means[:, :-1]) / sizes)
            residuals = residuals - basis @ (residuals @ basis)
            leverages += np.square(basis).sum(axis=1)
        self.df = np.bincount(group, 1 - leverages, len(self.counts))
        self._require(subjects, self.df > 0.5, label)
        self.value = float(loads @ table[:, -1])
        self.loads = _spread(loads, rows)
        self.residuals = _spread(residuals / np.sqrt(np.maximum(self.df, 0.5))[group], rows)

    def _require(self, subjects: Subjects, enough: Mask, label: str) -> None:
        if (lacking := (self.part.groups != 0) & ~enough).any():
            design, group = subjects.design, int(lacking.argmax())
            where = design.spelled(design.between, group)
            raise InputError(
                f"Too few subjects{f' with {where}' * bool(where)} have a score for {label}: "
                f"{self.counts[group]}. Each group's own variance needs at least 2, and more with "
                'covariates. Pass error="pooled" to share one variance.'
            )


def pooled(strata: Strata, weights: Weights) -> Reduced:
    """The complete subjects, the mean square of each stratum involved, and Satterthwaite's df."""
    subjects, design = strata.subjects, strata.subjects.design
    if not strata.fits:
        raise InputError(f'error="pooled" needs the F table, but {strata.obstacle(0)}.')
    grid = weights.cells.reshape(len(subjects.slices), -1)
    value = unit_variance = shortfall = 0.0
    influences = []
    for stratum, fit in strata.fits.items():
        loads = design.groups.matrix[:, fit.effects].T @ grid @ design.projection(stratum)
        value += float((loads * fit.coefficients[: len(loads)]).sum())
        whitened = (fit.root[: len(loads)].T @ loads).ravel()
        unit_variance += (squares := float(whitened @ whitened))
        shortfall += (squares * fit.mean_square) ** 2 / fit.df
        influences.append(whitened * math.sqrt(fit.mean_square))
    influence = np.concatenate(influences)
    variance = float(influence @ influence)
    if unit_variance * len(subjects.group) < NO_VARIANCE * np.square(grid).sum():
        raise InputError(
            f"The formula fixes {weights.label} at 0, since it leaves out that interaction. Add "
            'it to the formula, or pass error="specific".'
        )
    if variance < NO_VARIANCE * unit_variance:
        raise InputError(f"The error term for {weights.label} has no variance.")
    return Reduced(
        subjects.centre * weights.total + subjects.scale * value,
        subjects.scale * math.sqrt(variance),
        _whole(variance**2 / shortfall),
        float(np.square(weights.parts[0].occasions).sum()) / unit_variance,
        tuple(subjects.count(subjects.complete).tolist()),
        influence,
    )


def _spread(values: Array, rows: Mask) -> Array:
    spread = np.zeros(len(rows))
    spread[rows] = values
    return spread


def _whole(df: float) -> float:
    """A df that is whole but for rounding prints as a whole number."""
    return float(round(df)) if abs(df - round(df)) < 1e-11 * df else df
