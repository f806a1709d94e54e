"""The density of d when the prior is on the raw difference, d·σ.

For each d, σ is integrated out along the raw difference, so that the prior's kinks fall on panel
edges. All slices share that one integral, and each is then given its part of it.
"""

import numpy as np

from fourfold.analyses.means.noise import Slices
from fourfold.analyses.means.scale_averages import peak_and_width
from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.integrals import around, cover_rows
from fourfold.numerics.panels import WEIGHTS, nodes_of
from fourfold.priors.base import Prior

_SLICES_AT_ONCE = 6000


def log_density_given(
    prior: Prior, difference: float, df: float, d: Array, slices: Slices, flat: Array
) -> Array:
    """One row for each d. ``flat`` is the same density under a flat prior, and guides it."""
    columns = np.array(np.broadcast_arrays(*slices, flat))
    d, rows = np.where(d == 0, 1e-100, d), max(_SLICES_AT_ONCE // flat.shape[1], 1)
    blocks = (slice(start, start + rows) for start in range(0, len(d), rows))
    return np.concatenate([_block(prior, difference, df, d[b], columns[:, b]) for b in blocks])


def _block(prior: Prior, difference: float, df: float, d: Array, columns: Array) -> Array:
    log_weight, size, squares, flat = columns
    half = (df + 1) / 2
    constant = log_weight + half * (np.log(squares / (df + 1)) + 1)
    coefficients = np.stack([constant, -squares / 2, -size / 2], axis=1)

    def by_slice(raw: Array, row: Index) -> tuple[Array, Array]:
        """Each slice's term relative to the largest, and the log of the largest."""
        inverse_sd = np.clip(d[row] / raw, 0, 1e100)
        features = [np.ones_like(raw), inverse_sd**2, ((difference - raw) * inverse_sd) ** 2]
        terms = np.stack(features, axis=-1) @ coefficients[row]
        top = terms.max(axis=-1)
        terms -= top[..., None]
        return np.exp(terms, out=terms), top + 2 * half * np.log(inverse_sd)

    def log_density(raw: Array, row: Index) -> Array:
        terms, top = by_slice(raw, row)
        logs: Array = np.fmax(top + np.log(terms.sum(axis=-1)) + prior.logpdf(raw), -np.inf)
        return logs

    root = np.sqrt(squares + size * difference**2)
    peak, width = peak_and_width(d * size * difference / root, df)
    peaks, best = d * root / peak, (np.arange(len(d)), (flat + log_weight).argmax(axis=1))
    landmarks = [
        peaks[best][:, None] * np.exp(around(0, width[best])),
        peaks[:, [0, -1]],
        np.tile(np.append(prior.landmarks, 0), (len(d), 1)),
    ]
    panels, log_total, _ = cover_rows(log_density, np.hstack(landmarks), prior.support)

    log_total = np.maximum(log_total, -1e300)
    panels = panels.select(panels.log_mass > log_total[panels.row] - 40)
    with np.errstate(all="ignore"):
        terms, _ = by_slice(nodes_of(panels.low, panels.high), panels.row)
        log_scale = np.log(panels.high - panels.low) - log_total[panels.row]
        masses = np.exp(panels.log_values + log_scale[:, None]) * WEIGHTS / terms.sum(axis=-1)
        shares = np.zeros(flat.shape)
        np.add.at(shares, panels.row, np.einsum("pn,pnk->pk", masses, terms))
        logs: Array = np.log(shares) + (log_total[:, None] - np.log(np.abs(d))) - log_weight
    return logs
