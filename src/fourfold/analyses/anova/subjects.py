"""The data of a design as one row a subject."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fourfold.analyses.anova.design import Design, Model
from fourfold.numerics.arrays import Array, Index

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class RoughFit:
    """Least squares as if the design were balanced: near enough to start a search from."""

    squared_effects: Array  # by term
    sums: Array  # of squares, by term
    slopes: Array
    errors: Array  # sums of squares, by stratum


@dataclass(frozen=True, eq=False)
class Subjects:
    """Rows sorted by group, in an order that does not depend on the order of the input.

    The outcome is `centre` + `scale` × `values`, and `values` is 0 where it was not `seen`.
    `covariates` have mean 0 and SD 1 over the subjects.
    """

    design: Design
    group: Index
    values: Array
    seen: Mask
    covariates: Array
    covariate_sds: Mapping[str, float]
    centre: float
    scale: float

    @cached_property
    def n(self) -> int:
        """The number of measurements."""
        return int(self.seen.sum())

    @cached_property
    def complete(self) -> Mask:
        return np.asarray(self.seen.all(axis=1))

    @cached_property
    def slices(self) -> list[slice]:
        """The rows of each group."""
        return [slice(*ends) for ends in pairwise([0, *np.cumsum(self.count()).tolist()])]

    def count(self, rows: Mask | slice = slice(None)) -> Index:
        """How many of the chosen subjects are in each group."""
        return np.bincount(self.group[rows], minlength=len(self.design.groups.terms))

    def group_means(self, table: Array, rows: Mask | slice = slice(None)) -> Array:
        """Of a table with a row for each chosen subject. An empty group's are 0."""
        counts = self.count(rows)
        filled = counts > 0
        means = np.zeros((len(counts), table.shape[1]))
        sums = np.add.reduceat(table, (np.cumsum(counts) - counts)[filled])
        means[filled] = sums / counts[filled, None]
        return means

    @cached_property
    def rough(self) -> RoughFit:
        design, seen = self.design, self.seen
        means = self.group_means(self.values) / self.group_means(seen.astype(float))
        residuals = (self.values - means[self.group]) * seen
        own = residuals.sum(axis=1) / seen.sum(axis=1)
        typical = self.group_means(self.covariates)
        spread = self.covariates - typical[self.group]
        slopes = np.linalg.lstsq(spread, own)[0]
        residuals = np.where(seen, residuals, own[:, None]) - (spread @ slopes)[:, None]
        means -= (typical @ slopes)[:, None]
        lengths = np.square(design.cells.matrix).sum(axis=0)
        squares = np.square(means.ravel() @ design.cells.matrix / lengths)
        by_term = np.arange(design.every + 1)[:, None] == design.cells.terms
        return RoughFit(
            by_term @ squares,
            by_term @ (squares * lengths) * len(seen) / len(means),
            slopes,
            np.array([np.square(residuals @ design.projection(s)).sum() for s in design.strata]),
        )

    def rough_variances(self, model: Model, random_terms: int | None = None) -> tuple[float, Array]:
        """σ², and the variances of the first strata's random terms (all but the last, by default).

        The terms that the model leaves out count as error.
        """
        design = self.design
        sums = self.rough.errors.copy()
        for term in set(range(1, design.every + 1)) - set(model):
            sums[design.strata.index(term & design.within)] += self.rough.sums[term]
        df = np.bincount(design.occasions.terms)[list(design.strata)] * len(self.group)
        split = len(sums) - 1 if random_terms is None else random_terms
        noise = float(sums[split:].sum() / df[split:].sum())
        repeats = [design.repeats(stratum) for stratum in design.strata[:split]]
        return noise, np.maximum(sums[:split] / df[:split] - noise, noise / 4) / repeats
