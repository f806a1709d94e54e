"""The rest of a binomial model's joint posterior: the typical baseline, and each study's effect."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self, cast

import numpy as np
from scipy import special

from fourfold.analyses.meta.arms import find_peaks
from fourfold.analyses.meta.binomial import BinomialModel
from fourfold.analyses.meta.fit import Fit
from fourfold.analyses.meta.layers import Layer
from fourfold.analyses.meta.tabulated import MAX_TAU, TabulatedSurface
from fourfold.inference.posterior import DensityPosterior
from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.grids import interpolate
from fourfold.numerics.mixtures import log_sum
from fourfold.numerics.scales import Sinh

_SCORES = np.linspace(-5, 5, 81)
_STRETCHED = np.linspace(-4.2, 4.2, 57)
_NEGLIGIBLE = 1e-6


@dataclass(frozen=True)
class _Stratum:
    """A layer of the fit, with the posterior masses of location × spread × μ in it."""

    layer: Layer
    weight: float
    model: BinomialModel
    masses: Array
    """They sum to 1 for each μ."""

    @cached_property
    def location_quantiles(self) -> Array:
        """For each μ, the location's quantiles at the normal scores `_SCORES`."""
        count = self.model.counts[0]
        fine = np.linspace(0, count - 1, 24 * count)
        log_masses = np.log(self.masses.sum(axis=1).T + 1e-60)
        density = np.exp(interpolate(log_masses, fine, 6))
        below = density.cumsum(axis=1) - density / 2
        locations = self.model.axes[0].nodes(len(fine))[0]
        shares = special.ndtr(_SCORES)
        return np.array([np.interp(shares * row[-1], row, locations) for row in below])

    def locations(self, mu: Array, shares: Array) -> Array:
        nodes, table = self.layer.points.mu, self.location_quantiles
        row = np.clip(np.searchsorted(nodes, mu) - 1, 0, len(nodes) - 2)
        across = np.clip((mu - nodes[row]) / np.maximum(np.diff(nodes)[row], 1e-300), -1, 2)
        position = np.interp(special.ndtri(shares), _SCORES, np.arange(len(_SCORES)))
        column = np.minimum(position.astype(np.intp), len(_SCORES) - 2)
        lower, upper = (
            table[at, column] + (position - column) * np.diff(table)[at, column]
            for at in (row, row + 1)
        )
        locations: Array = lower + across * (upper - lower)
        return locations


@dataclass(frozen=True, eq=False)
class BinomialPosterior:
    fit: Fit
    strata: tuple[_Stratum, ...]

    @classmethod
    def of(cls, fit: Fit) -> Self:
        surface = cast(TabulatedSurface, fit.surface)
        strata: list[_Stratum] = []
        for layer in fit.layers:
            # Remote layers borrow from the last one that matters, as no grid could hold them.
            if strata and (layer.tau > MAX_TAU or layer.weight < _NEGLIGIBLE):
                strata.append(replace(strata[-1], weight=layer.weight))
                continue
            near = replace(cast(BinomialModel, surface.model_near(layer.tau)), for_rates=True)
            log_mass, model = near.settled(layer.points.mu, layer.resolved_tau)
            masses = np.exp(log_mass - log_sum(log_mass, axis=(0, 1)))
            strata.append(_Stratum(layer, layer.weight, model, masses))
        return cls(fit, tuple(strata))

    def locations(self, mu: Array, layers: Index, shares: Array) -> Array:
        """Quantiles of the baselines' location, given μ and the layer."""
        locations = np.empty(len(mu))
        for index in np.unique(layers):
            chosen = layers == index
            locations[chosen] = self.strata[index].locations(mu[chosen], shares[chosen])
        return locations

    def points(self) -> tuple[Array, Array, Array]:
        """Pairs of μ and the baselines' location with their masses: a rule for expectations."""
        parts = []
        for stratum in self.strata:
            mu, masses, _ = stratum.layer.points
            joint = stratum.weight * masses * stratum.masses.sum(axis=1)
            columns = np.broadcast_arrays(mu, stratum.model.nodes[0][:, None], joint)
            parts.append(np.reshape(columns, (3, -1)))
        mu, location, masses = np.concatenate(parts, axis=1)
        return mu, location, masses

    def effects(self) -> list[DensityPosterior]:
        scales = self._effect_scales()
        grids = np.array([scale.natural(_STRETCHED) for scale in scales])
        densities = np.zeros(grids.shape)
        for stratum in self.strata:
            layer = stratum.layer
            if stratum.weight > _NEGLIGIBLE:
                integrals = stratum.model.integrals(layer.points.mu, layer.resolved_tau)
                masses = stratum.masses * layer.points.masses
                densities += stratum.weight * integrals.effect_densities(masses, grids)
        return [
            self._posterior(scale, np.log(density + 1e-300))
            for scale, density in zip(scales, densities, strict=True)
        ]

    def _effect_scales(self) -> list[Sinh]:
        """Where each study's effect lies, from its mode at typical hyperparameters."""
        typical = max(self.strata, key=lambda stratum: stratum.weight)
        tau = typical.layer.resolved_tau
        coefficients = typical.model.integrals(typical.layer.points.mu, tau).coefficients
        place = np.unravel_index(typical.masses.sum(axis=2).argmax(), coefficients.shape[:2])
        mu = self.fit.mu.ppf([0.16, 0.5, 0.84])
        peaks = find_peaks(typical.model.arms, np.tile(coefficients[place], (3, 1)), mu, tau)
        widths = np.hypot(np.sqrt(peaks.effect_variance[1]), np.ptp(peaks.effect, axis=0) / 2)
        return [Sinh(*pair) for pair in zip(peaks.effect[1], widths, strict=True)]

    def _posterior(self, scale: Sinh, log_density: Array) -> DensityPosterior:
        held = np.flatnonzero(log_density > log_density.max() - 22)
        kept = slice(max(held[0] - 1, 0), held[-1] + 2)
        stretched = _STRETCHED[kept]
        marks = scale.natural(np.linspace(stretched[0], stretched[-1], 7))
        density = partial(_log_between, log_density[kept], scale, stretched[0])
        support = (float(marks[0]), float(marks[-1]))
        return DensityPosterior(density, marks, support, name="effect", level=self.fit.level)


def _log_between(log_density: Array, scale: Sinh, first: float, values: Array) -> Array:
    position = (scale.working(values) - first) / (_STRETCHED[1] - _STRETCHED[0])
    return interpolate(log_density, np.ravel(position)).reshape(np.shape(values))
