"""The linear model given its variances, from sufficient statistics.

A subject's measurements have covariance σ²V, where V = I + Σ g_s Z_s Z_s' over the random terms.
Everything follows from the Gram matrix [X y]' V⁻¹ [X y], summed over subjects. It is a sum of a few
fixed matrices with weights that depend on g, so its cost does not depend on the number of subjects.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fourfold.analyses.anova.subjects import Mask, Subjects
from fourfold.errors import InputError
from fourfold.numerics.arrays import Array, Index

MAX_GAP_ENTRIES = 20_000_000


@dataclass(frozen=True)
class Gaps:
    """What missing measurements take from the Gram matrix when there are random slopes.

    With K the inverse of a complete subject's V, a subject who lacks the occasions M has the
    precision K − K[:, M] K[M, M]⁻¹ K[M, :]. K scales each stratum by one number, so y is split into
    a column for each stratum, and every column of `products` belongs to one stratum.
    """

    projections: tuple[Array, ...]  # for each size of M: stratum × pattern × M × M
    counts: tuple[Array, ...]  # for each size of M: subjects with each pattern
    products: Array  # (pattern, i ≤ j in M) × column × column
    column_strata: Index

    def correction(self, precisions: Array) -> tuple[Array, Array]:
        """The loss to the Gram matrix, and the change in log |V|, for rows of strata precisions."""
        features, log_det = [], np.zeros(len(precisions))
        for projection, counts in zip(self.projections, self.counts, strict=True):
            inverse, log_dets = _invert(np.tensordot(projection, precisions, (0, 1)))
            log_det += counts @ log_dets
            rows, columns = np.triu_indices(projection.shape[-1])
            features.append(inverse[:, rows, columns].reshape(-1, len(precisions)))
        scales = precisions[:, self.column_strata]
        loss = np.tensordot(np.concatenate(features), self.products, (0, 0))
        loss *= scales[:, :, None] * scales[:, None, :]
        y = len(self.column_strata) - precisions.shape[1]
        loss[:, y] = loss[:, y:].sum(axis=1)
        loss[:, :, y] = loss[:, :, y:].sum(axis=2)
        return loss[:, : y + 1, : y + 1], log_det


def _invert(matrices: Array) -> tuple[Array, Array]:
    """Inverses and log determinants of a pattern × M × M × point array, by Gauss–Jordan steps.

    For many tiny matrices this is several times quicker than a LAPACK call for each.
    """
    log_det = np.zeros_like(matrices[:, 0, 0])
    for k in range(matrices.shape[1]):
        pivot, column = matrices[:, k, k].copy(), matrices[:, :, k].copy()
        matrices[:, :, k] = 0
        matrices[:, k, k] = 1
        row = matrices[:, k] / pivot[:, None]
        matrices -= column[:, :, None] * row[:, None]
        matrices[:, k] = row
        log_det += np.log(pivot)
    return matrices, log_det


@dataclass(frozen=True)
class Gram:
    """Σ_k pieces[k] / (1 + loadings[k] · g), less what the gaps take.

    The columns are the effects of `Design.cells`, then the covariates, then y.
    """

    pieces: Array
    loadings: Array
    dimensions: Array  # how many of the data's dimensions each piece spans
    gaps: Gaps | None = None

    def select(self, columns: Index) -> Self:
        """The same for a model with only these columns, and y."""
        y = self.pieces.shape[1] - 1
        kept = np.append(columns, y)
        gaps = self.gaps
        if gaps is not None:
            split = np.append(columns, np.arange(y, len(gaps.column_strata)))
            products = np.ascontiguousarray(gaps.products[:, split[:, None], split])
            gaps = replace(gaps, products=products, column_strata=gaps.column_strata[split])
        pieces = np.ascontiguousarray(self.pieces[:, kept[:, None], kept])
        return replace(self, pieces=pieces, gaps=gaps)

    def at(self, g: Array) -> tuple[Array, Array]:
        """The matrix and Σ log |V|, for each row of the random terms' variance ratios."""
        variances = 1 + g @ self.loadings.T
        size = self.pieces.shape[1]
        matrix = ((1 / variances) @ self.pieces.reshape(-1, size**2)).reshape(-1, size, size)
        log_det = np.log(variances) @ self.dimensions
        if self.gaps is not None:
            loss, change = self.gaps.correction(1 / variances)
            matrix -= loss
            log_det += change
        return matrix, log_det

    def with_prior(self, g: Array, precisions: Array) -> tuple[Array, Array]:
        """The same, with the effects' prior precisions (times σ²) added to the diagonal."""
        matrix, log_det = self.at(g)
        size = matrix.shape[1]
        matrix.reshape(len(g), -1)[:, : -1 : size + 1] += precisions
        return matrix, log_det

    def chunks(self, points: int) -> list[slice]:
        """Runs of points small enough for their matrices to stay in the cache."""
        entries = self.pieces[0].size + (len(self.gaps.products) if self.gaps else 0)
        step = max(32, 2**17 // entries)
        return [slice(start, start + step) for start in range(0, points, step)]


def intercepts_gram(subjects: Subjects, covariates: Array) -> Gram:
    """With random intercepts alone, V⁻¹ depends only on how many measurements a subject has."""
    design = subjects.design
    occasions, cells = subjects.seen.shape[1], len(design.cells.terms)
    size = cells + covariates.shape[1] + 1
    counts = subjects.seen.sum(axis=1)
    distinct, frequencies = np.unique(counts, return_counts=True)
    pieces = np.zeros((1 + len(distinct), size, size))
    # Takes one group's own columns (occasions, covariates, y) to those of the whole design.
    to_design = np.eye(size)[cells - occasions :]
    for group, rows in enumerate(subjects.slices):
        to_design[:occasions, :cells] = design.cells.matrix[group * occasions :][:occasions]
        seen, values, count = subjects.seen[rows], subjects.values[rows], counts[rows, None]
        totals = values.sum(axis=1, keepdims=True)
        deviations = (values - totals / count) * seen
        within = np.zeros((len(to_design),) * 2)
        within[:occasions, :occasions] = np.diag(seen.sum(axis=0)) - seen.T @ (seen / count)
        within[:occasions, -1] = within[-1, :occasions] = deviations.sum(axis=0)
        within[-1, -1] = np.square(deviations).sum()
        pieces[0] += to_design.T @ within @ to_design
        sums = np.hstack([seen, count * covariates[rows], totals])
        for piece, measured in zip(pieces[1:], distinct, strict=True):
            chosen = sums[count[:, 0] == measured]
            piece += to_design.T @ (chosen.T @ chosen / measured) @ to_design
    loadings = np.append(0.0, distinct)[:, None][:, : int(occasions > 1)]
    return Gram(pieces, loadings, np.append(subjects.n - len(counts), frequencies).astype(float))


def slopes_gram(subjects: Subjects, covariates: Array) -> Gram:
    """With a random term for each stratum but the last, complete subjects share eigenvectors."""
    design = subjects.design
    projections = np.array([(p := design.projection(s)) @ p.T for s in design.strata])
    column_strata = np.concatenate([
        np.searchsorted(design.strata, design.cells.terms & design.within),
        np.zeros(covariates.shape[1], dtype=np.intp),
        np.arange(len(design.strata)),
    ])  # fmt: skip
    # Any value may stand in a gap, since `Gaps` takes it out again. A near one loses fewer digits.
    means = subjects.values.sum(axis=1, keepdims=True) / subjects.seen.sum(axis=1, keepdims=True)
    filled = np.where(subjects.seen, subjects.values, means)
    data = np.hstack([design.groups.matrix[subjects.group], covariates, filled])
    maps = _row_maps(subjects, covariates.shape[1], projections)

    whole = (maps @ (data.T @ data) @ maps.transpose(0, 2, 1)).sum(axis=0)
    y = len(column_strata) - len(design.strata)
    merge = np.eye(y + 1)[np.minimum(np.arange(len(column_strata)), y)]
    own_columns = [merge * (column_strata == s)[:, None] for s in range(len(design.strata))]
    pieces = np.array([own.T @ whole @ own for own in own_columns])
    loadings = np.diag([design.repeats(s) for s in design.strata])[:, :-1]
    dimensions = len(data) * np.trace(projections, axis1=1, axis2=2)
    if subjects.complete.all():
        return Gram(pieces, loadings, dimensions)
    partial = ~subjects.complete
    gaps = _gaps(~subjects.seen[partial], data[partial], maps, projections, column_strata)
    return Gram(pieces, loadings, dimensions, gaps)


def _row_maps(subjects: Subjects, covariates: int, projections: Array) -> Array:
    """For each occasion, the matrix that takes a subject's data to that row of [X, y's strata]."""
    basis = subjects.design.occasions.matrix
    groups, occasions = len(subjects.slices), len(basis)
    cells = groups * occasions
    shape = (cells + covariates + len(projections), groups + covariates + occasions)
    maps = np.zeros((occasions, *shape))
    for occasion, row_map in enumerate(maps):
        row_map[:cells, :groups] = np.kron(np.eye(groups), basis[occasion, :, None])
        row_map[cells : cells + covariates, groups:-occasions] = np.eye(covariates)
        row_map[cells + covariates :, -occasions:] = projections[:, occasion]
    return maps


def _gaps(missing: Mask, data: Array, maps: Array, projections: Array, strata: Index) -> Gaps:
    patterns, which, counts = np.unique(missing, axis=0, return_inverse=True, return_counts=True)
    sizes = patterns.sum(axis=1)
    if (sizes * (sizes + 1) // 2).sum() * len(strata) ** 2 > MAX_GAP_ENTRIES:
        raise InputError(
            f"data has {len(patterns):,} patterns of missing measurements, too many for a design "
            'of this size with random slopes. Pass missing="complete", or use fewer levels.'
        )
    members = np.split(data[np.argsort(which, kind="stable")], np.cumsum(counts)[:-1])
    blocks, block_counts, products = [], [], []
    for size in np.unique(sizes):
        chosen = np.flatnonzero(sizes == size)
        lost = np.nonzero(patterns[chosen])[1].reshape(-1, size)
        blocks.append(projections[:, lost[:, :, None], lost[:, None, :]])
        block_counts.append(counts[chosen].astype(float))
        i, j = np.triu_indices(size)
        for pattern, occasions in zip(chosen, lost, strict=True):
            moments = members[pattern].T @ members[pattern]
            cross = maps[occasions[i]] @ moments @ maps[occasions[j]].transpose(0, 2, 1)
            products.append((cross + cross.transpose(0, 2, 1)) / (1 + (i == j))[:, None, None])
    return Gaps(tuple(blocks), tuple(block_counts), np.concatenate(products), strata)
