"""Integrals in a few dimensions, by lattice rules laid over each peak.

The points are spread as logistic variables, whose tails are heavier than the integrand's. Their
weights then fall smoothly to zero at the faces of the unit cube, where a lattice rule converges
far faster than random points.
"""

from functools import cache

import numpy as np
from scipy import special

from fourfold.analyses.robust.peaks import Flags, Peaks, SliceDensity, log_volume
from fourfold.numerics.arrays import Array, Index

# Generators with a small worst-case error for smooth integrands, found by random search.
_GENERATORS = {
    128: (1, 7, 31, 47),
    512: (1, 117, 247, 51),
    2048: (1, 577, 985, 275),
    8192: (1, 3679, 1809, 217),
    32768: (1, 6077, 5971, 5427, 9937),
}
_SHIFT = np.array([0.113, 0.387, 0.641, 0.859, 0.271])
_USUAL = 512
_LARGE = 2048
_ROUGH = 0.25
_SPREAD = 1.05
_POINTS_AT_ONCE = 2**12


@cache
def cube(count: int, size: int) -> Array:
    """The points of a lattice in the unit cube, as dimensions × points."""
    generator = _GENERATORS[count][:size]
    steps = np.outer(generator, np.arange(count)) + np.floor(_SHIFT[:size, None] * count)
    points: Array = (steps % count + 0.5) / count
    return points


def standard_points(uniform: Array, spread: float) -> Array:
    return spread * special.logit(uniform)


def log_standard(points: Array, spread: float) -> Array:
    """The log density of standard points, whose dimensions run along the last axis but one."""
    distance = np.abs(points) / spread
    logs: Array = -(distance + 2 * np.log1p(np.exp(-distance)) + np.log(spread)).sum(axis=-2)
    return logs


@cache
def _rule(count: int, size: int) -> tuple[Array, Array]:
    points = standard_points(cube(count, size), _SPREAD)
    return points, log_standard(points, _SPREAD)


def integrate_slices(
    log_density: SliceDensity, peaks: Peaks, tolerance: Array, confirm: Flags, matter: Flags
) -> tuple[Array, Array, Array]:
    """The log integral of each density, its error, and each peak's heaviest point.

    More points are laid wherever they are needed. One rule can miss a shoulder and still agree
    with itself, so where ``confirm`` is set a second is always laid, and the change from the first
    counts towards the error. The largest rules are kept for the integrals that ``matter``.
    """
    logs, errors = np.zeros(len(tolerance)), np.full(len(tolerance), np.inf)
    fitted, heaviest = peaks.copy(), peaks.centre.copy()
    for count in _GENERATORS:
        wanted = errors > tolerance if count >= _USUAL else (tolerance > _ROUGH) & ~confirm
        wanted &= matter | (count <= _LARGE)
        rows = np.flatnonzero(wanted[peaks.owner])
        if not len(rows):
            continue
        part = fitted.select(rows)
        log_weights = _log_weights(log_density, part, count)
        owners, first, place = np.unique(part.owner, return_index=True, return_inverse=True)
        top = np.maximum.reduceat(np.maximum(log_weights.max(axis=1), -1e300), first)
        weights = np.exp(log_weights - top[place, None])
        # Each quarter of a lattice is a shifted, coarser lattice, and far less accurate.
        quarters = np.add.reduceat(weights.reshape(len(rows), -1, 4).sum(axis=1), first)
        total = quarters.sum(axis=1)
        found = top + np.log(total / count)
        change = np.abs(found - logs[owners]) if count > _USUAL else np.inf
        scatter = quarters.std(axis=1) / (total + 1e-300)
        logs[owners] = found
        # Rules that overlap converge more slowly than one alone.
        confirmed = np.maximum(scatter / 4, change / 2) * np.minimum(np.bincount(place), 2)
        errors[owners] = np.where(confirm[owners] & (total > 0), confirmed, scatter)
        standard = _rule(count, part.centre.shape[1])[0][:, log_weights.argmax(axis=1)]
        heaviest[rows] = part.centre + np.einsum("rij,jr->ri", part.root, standard)
        unsettled = (errors > tolerance)[part.owner]
        _refit(fitted, rows[unsettled], weights[unsettled])
    return logs, errors, heaviest


def refitted(log_density: SliceDensity, peaks: Peaks) -> Peaks:
    """Peaks moved to the mean and covariance of the mass around them."""
    log_weights = _log_weights(log_density, peaks, _USUAL)
    weights = np.exp(log_weights - np.maximum(log_weights.max(axis=1, keepdims=True), -1e300))
    fitted = peaks.copy()
    _refit(fitted, np.arange(len(weights)), weights)
    return fitted


def _log_weights(log_density: SliceDensity, peaks: Peaks, count: int) -> Array:
    """The density over the sum of its peaks' proposals, at each peak's own points."""
    standard, log_own = _rule(count, peaks.centre.shape[1])
    volume = log_volume(peaks.root)
    log_proposal = log_own - volume[:, None]
    for own, other in zip(*peaks.rivals(), strict=True):
        apart = peaks.root[own] @ standard + (peaks.centre[own] - peaks.centre[other])[:, None]
        log_other = log_standard(np.linalg.inv(peaks.root[other]) @ apart, _SPREAD) - volume[other]
        log_proposal[own] = np.logaddexp(log_proposal[own], log_other)
    log_values = np.empty_like(log_proposal)
    block = max(_POINTS_AT_ONCE // count, 1)
    for start in range(0, len(volume), block):
        rows = slice(start, start + block)
        points = peaks.centre[rows, :, None] + peaks.root[rows] @ standard
        log_values[rows] = log_density(points, peaks.owner[rows])
    return log_values - log_proposal


def _refit(peaks: Peaks, rows: Index, weights: Array) -> None:
    """Move peaks to their weighted points' mean and covariance, which see skew and shoulders."""
    size = peaks.centre.shape[1]
    standard, _ = _rule(weights.shape[1], size)
    for row, weight in zip(rows, weights, strict=True):
        if weight.sum() < 1e-100:
            continue
        share = weight / weight.sum()
        mean = standard @ share
        deviations = standard - mean[:, None]
        # A few heavy points say little about the shape, so keep some of the old one.
        covariance = (deviations * share) @ deviations.T + size * (share @ share) * np.eye(size)
        peaks.centre[row] += peaks.root[row] @ mean
        peaks.root[row] = peaks.root[row] @ np.linalg.cholesky(covariance)
