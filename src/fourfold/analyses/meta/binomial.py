"""The binomial models' likelihood of μ at one τ, with the baselines integrated out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from fourfold.analyses.meta.arms import Arms, StudyIntegrals
from fourfold.analyses.meta.baselines import Baselines
from fourfold.analyses.meta.tabulated import SlicedModel
from fourfold.numerics.arrays import Array
from fourfold.numerics.grids import Axis, ends
from fourfold.numerics.mixtures import log_sum

_DROP = 11.0


@dataclass(frozen=True)
class BinomialModel(SlicedModel):
    """Binomial arms, normal effects, and baselines from a population with unknown parameters.

    `axes` and `counts` describe a grid over that population's location and spread.
    """

    arms: Arms
    baselines: Baselines
    axes: Axis
    counts: tuple[int, int]
    for_rates: bool = False
    """Whether the grid must also hold the remote locations that make up a rare rate's SD."""

    @classmethod
    def of(cls, events: Array, totals: Array, baselines: Baselines) -> Self:
        arms = Arms(events, totals, np.full(events.shape[1], baselines.share))
        log_odds = arms.rough()[0]
        sd = float(np.hypot(log_odds.std(), 0.3))
        centre = np.array([log_odds.mean(), baselines.spread_of(sd)])
        reach = 0.5 + np.array([6 * sd, 4]) / np.sqrt(len(arms))
        return cls(arms, baselines, Axis(centre - reach, centre + reach, centre, reach), (13, 13))

    def rough(self) -> tuple[Array, Array]:
        return self.arms.rough()[1:]

    def moved_on_from(self, earlier: Self) -> Self:
        axes, shift = self.axes, self.axes.centre - earlier.axes.centre
        moved = Axis(axes.low + shift, axes.high + shift, axes.centre + shift, axes.core)
        return replace(self, axes=moved)

    @cached_property
    def nodes(self) -> tuple[Array, Array, Array]:
        """Locations, spreads, and the log weights of location × spread × 1."""
        location, location_weights = self.axes[0].nodes(self.counts[0])
        spread, spread_weights = self.axes[1].nodes(self.counts[1])
        return location, spread, (location_weights[:, None] + spread_weights)[:, :, None]

    def integrals(self, mu: Array, tau: float) -> StudyIntegrals:
        location, spread, _ = self.nodes
        coefficients = self.baselines.coefficients(location[:, None], spread)
        return StudyIntegrals(self.arms, coefficients, mu, tau, self.fineness)

    def log_mass(self, mu: Array, tau: float) -> Array:
        location, spread, log_weights = self.nodes
        log_prior = self.baselines.log_prior(location[:, None], spread)[:, :, None]
        return self.integrals(mu, tau).log_likelihood() + log_prior + log_weights

    def refined(self) -> Self:
        axes, margin = self.axes, 0.08 * (self.axes.high - self.axes.low)
        wider = Axis(axes.low - margin, axes.high + margin, axes.centre, axes.core)
        first, second = (int(1.4 * count) for count in self.counts)
        return replace(super().refined(), axes=wider, counts=(first, second))

    def review(self, log_mass: Array) -> tuple[bool, Self]:
        *both, log_weights = self.nodes
        log_density = log_mass - log_weights
        mass = np.exp(log_mass - log_sum(log_mass, axis=(0, 1)))
        if self.for_rates:
            typical = mass.sum(axis=(1, 2)) @ both[0] / mass.shape[2]
            inward = -np.sign(typical) * both[0]
            gain = special.log_expit(inward) - special.log_expit(-abs(typical))
            log_mass = np.dstack([log_mass, log_mass + 2 * np.maximum(gain - 1, 0)[:, None, None]])
        fields, counts, adequate = [], [], True
        for index, nodes in enumerate(both):
            along = [np.swapaxes(each, 0, index) for each in (log_density, log_mass, mass)]
            axis, step, held = self._wanted_axis(nodes, *along)
            used = self.counts[index]
            adequate &= held and bool(used >= self.axes[index].count(1.15 * step))
            fields.append([axis.low, axis.high, axis.centre, axis.core])
            # A peak that fell between two nodes is first found, and only then resolved.
            counts.append(int(np.clip(axis.count(step), 9, min(1.6 * used, 400))))
        axes = Axis(*np.transpose(fields))
        return adequate, replace(self, axes=axes, counts=(counts[0], counts[1]))

    def _wanted_axis(
        self, nodes: Array, log_density: Array, log_mass: Array, mass: Array
    ) -> tuple[Axis, Array, bool]:
        gaps = np.diff(nodes)[:, None, None]
        bend = -2 * np.diff(np.diff(log_density, axis=0) / gaps, axis=0) / (gaps[1:] + gaps[:-1])
        bend = np.concatenate([bend[:1], bend, bend[-1:]])
        information = (mass * np.maximum(bend, 0)).sum(axis=(0, 1)).max()
        step = 1.05 / self.fineness / np.sqrt(information + 1.5)
        marginal, drop = log_sum(log_mass, axis=1), _DROP * self.fineness
        low, high = ends(nodes, marginal, (drop, drop))
        held = bool((marginal[[0, -1]] - marginal.max(axis=0)).max() < 3 - drop)
        shares = mass.sum(axis=1)
        means = nodes @ shares
        sd = np.sqrt((shares * (nodes[:, None] - means) ** 2).sum(axis=0).max())
        centre = (means.min() + means.max()) / 2
        core = np.ptp(means) + max(3 * sd, 4 * step)
        return Axis(np.array(low), np.array(high), centre, core), step, held
