"""The joint posterior of the cell means: Gaussian given the variances, mixed over them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from fourfold.analyses.anova.hierarchy import Hierarchy
from fourfold.inference.posterior import DensityPosterior
from fourfold.numerics.arrays import Array
from fourfold.numerics.importance import WeightedPoints
from fourfold.numerics.integrals import around
from fourfold.numerics.mixtures import log_mixture
from fourfold.numerics.scales import Linear

# No Bayes factor rests on this sample, and a posterior needs less accuracy than one.
_TOLERANCE, _FEWEST_POINTS = 3e-3, 2048


class Moments(NamedTuple):
    """At each point, the quantities are t with this centre and scale matrix `noise` × `spread`."""

    centre: Array
    spread: Array
    noise: Array


class Draws(NamedTuple):
    """In the standardised units of `Subjects`."""

    cells: Array
    slopes: Array
    sd: Array
    random_sds: Array


@dataclass(frozen=True, eq=False)
class Joint:
    """With `own_subjects`, a cell's mean includes the mean effect of its group's subjects."""

    hierarchy: Hierarchy
    own_subjects: bool

    @cached_property
    def sample(self) -> WeightedPoints:
        return self.hierarchy.sample(_TOLERANCE, _FEWEST_POINTS)

    def posteriors(self, weights: Array, name: str, level: float) -> list[DensityPosterior]:
        """Of each row of `weights` times the cell means, in the outcome's units."""
        subjects, df = self.hierarchy.subjects, self.hierarchy.df
        parts = [
            (centre, noise[:, None] * spread.diagonal(axis1=1, axis2=2))
            for centre, spread, noise in self.moments(weights, self.sample.points)
        ]
        centres, variances = (np.concatenate(part).T for part in zip(*parts, strict=True))
        shares, found = np.exp(self.sample.log_weights), []
        for row, centre, variance in zip(weights, centres, variances, strict=True):
            mean = shares @ centre
            sd = math.sqrt(shares @ (variance + (centre - mean) ** 2))
            offsets, widths = (centre - mean) / sd, np.sqrt(variance) / sd
            density = partial(log_mixture, offsets, widths, self.sample.log_weights, df)
            origin = subjects.centre * math.fsum(row) + subjects.scale * mean
            scale = Linear(origin, subjects.scale * sd)
            found.append(
                DensityPosterior(density, around(0.0, 1.0, 50), scale=scale, name=name, level=level)
            )
        return found

    def draw(self, count: int, rng: np.random.Generator) -> Draws:
        hierarchy, sample = self.hierarchy, self.sample
        picks = rng.choice(len(sample.points), count, p=np.exp(sample.log_weights))
        cells = len(hierarchy.subjects.design.cells.terms)
        size = cells + len(hierarchy.subjects.covariate_sds)
        values, sd = rng.standard_normal((count, size)), np.ones(count)
        if math.isfinite(hierarchy.df):
            sd = np.sqrt(hierarchy.df / rng.chisquare(hierarchy.df, count))
        order = np.argsort(picks, kind="stable")
        used, starts = np.unique(picks[order], return_index=True)
        takers = iter(np.split(order, starts[1:]))
        for centres, spreads, noises in self.moments(np.eye(size), sample.points[used]):
            # The cell means of a model without some interaction have a singular covariance.
            ridge = 1e-9 * spreads.diagonal(axis1=1, axis2=2)[:, None] * np.eye(size)
            roots = np.linalg.cholesky(spreads + ridge)
            for centre, root, noise, rows in zip(centres, roots, noises, takers, strict=False):
                sd[rows] *= math.sqrt(noise)
                values[rows] = centre + sd[rows, None] * (values[rows] @ root.T)
        random_sds = sd[:, None] * np.sqrt(hierarchy.variances(sample.points[picks])[0])
        return Draws(values[:, :cells], values[:, cells:] @ hierarchy.slope_map.T, sd, random_sds)

    def moments(self, weights: Array, points: Array) -> Iterator[Moments]:
        """For runs of the points. Columns of `weights` past the cells are the covariates'."""
        hierarchy = self.hierarchy
        cells = len(hierarchy.subjects.design.cells.terms)
        on_effects = self._on_effects(weights)
        all_g, all_precisions = hierarchy.variances(points)
        for rows in hierarchy.saturated.chunks(len(points)):
            g = all_g[rows]
            matrix, _ = hierarchy.gram.with_prior(g, all_precisions[rows])
            loads = np.broadcast_to(on_effects, (len(g), *on_effects.shape))
            offset: Array = np.zeros(1)
            own_spread = offset
            if self.own_subjects:
                pull, offset, own_spread = self._own_effects(weights[:, :cells], g)
                loads = loads - pull
            targets = np.concatenate([matrix[:, :-1, -1:], loads.mT], axis=2)
            solved = np.linalg.solve(matrix[:, :-1, :-1], targets)
            products = targets.mT @ solved
            noise = hierarchy.noise(points[rows], matrix[:, -1, -1] - products[:, 0, 0])
            yield Moments(products[:, 0, 1:] + offset, products[:, 1:, 1:] + own_spread, noise)

    def prior_spread(self, weights: Array, points: Array) -> Array:
        """The covariance before the data, over σ², for weights that sum to zero."""
        g, precisions = self.hierarchy.variances(points)
        loads = self._on_effects(weights)[:, 1:]
        spread = (loads / precisions[:, None, 1:]) @ loads.T
        return np.asarray(spread + self._own_spread(weights, g) if self.own_subjects else spread)

    def _on_effects(self, weights: Array) -> Array:
        basis = self.hierarchy.subjects.design.cells.matrix
        loads = np.zeros((len(weights), self.hierarchy.saturated.pieces.shape[1]))
        loads[:, : weights.shape[1]] = weights
        loads[:, : len(basis)] = weights[:, : len(basis)] @ basis
        return loads[:, self.hierarchy.columns]

    def _own_effects(self, weights: Array, g: Array) -> tuple[Array, Array, Array]:
        """The weighted mean of the subjects' effects has mean offset − pull · θ, given θ.

        Its covariance with the data is X h, for an h on the saturated columns, so the Gram matrix
        holds all that is needed.
        """
        shares, inflation = self._shares(weights), self._inflation(g)
        loads = shares[None] * inflation[:, None]
        cross = loads @ self.hierarchy.saturated.at(g)[0][:, : shares.shape[1]]
        explained = cross[:, :, : shares.shape[1]] @ loads.mT
        spread = self._own_spread(weights, g) - explained
        return cross[:, :, self.hierarchy.columns], cross[:, :, -1], spread

    def _own_spread(self, weights: Array, g: Array) -> Array:
        basis = self.hierarchy.subjects.design.cells.matrix
        return np.asarray(
            (self._shares(weights) * self._inflation(g)[:, None]) @ (weights @ basis).T
        )

    def _shares(self, weights: Array) -> Array:
        """Each subject's share of the weights, as saturated effects."""
        subjects = self.hierarchy.subjects
        basis = subjects.design.cells.matrix
        sizes = np.repeat(subjects.count(), subjects.seen.shape[1])
        return np.asarray((weights / sizes) @ basis / np.square(basis).sum(axis=0))

    def _inflation(self, g: Array) -> Array:
        """The variance that the random terms add in each saturated column's stratum."""
        design = self.hierarchy.subjects.design
        strata = design.cells.terms & design.within
        loadings: Array = np.array([design.repeats(s) * (strata == s) for s in design.strata])
        return g @ loadings[: g.shape[1]]
