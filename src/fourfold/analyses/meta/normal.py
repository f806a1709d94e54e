"""The normal random-effects model: effects ~ Normal(μ + moderators × slopes, √(SE² + τ²))."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fourfold.numerics.arrays import Array, Index

_CELLS_AT_ONCE = 200_000


@dataclass(frozen=True)
class NormalSections:
    """Parabolas in μ. Given μ, the slopes are normal, with means that are linear in it."""

    centre: Array
    width: Array
    height: Array
    slopes: Array
    """The slopes' means where μ is at its centre: τ × slope."""
    slopes_per_mu: Array
    slopes_covariance: Array

    def __call__(self, mu: Array, rows: Index) -> Array:
        offset = mu - self.centre[rows, None]
        value: Array = self.height[rows, None] - 0.5 * (offset / self.width[rows, None]) ** 2
        return value


@dataclass(frozen=True, eq=False)
class NormalSurface:
    """The likelihood in closed form, with the slopes integrated over independent normal priors."""

    effects: Array
    variances: Array
    design: Array
    """Study × slope."""
    prior_means: Array
    prior_precisions: Array
    """Zero stands for a flat prior."""

    @classmethod
    def plain(cls, effects: Array, variances: Array) -> Self:
        return cls(effects, variances, np.empty((len(effects), 0)), np.empty(0), np.empty(0))

    @property
    def scale(self) -> float:
        return float(np.sqrt(self.variances.min()))

    @property
    def reach(self) -> float:
        return 3 * float(self.effects.std() + np.sqrt(np.median(self.variances)))

    @property
    def studies(self) -> int:
        return len(self.effects)

    def at(self, tau: Array) -> NormalSections:
        origin, products = self._products
        blocks = np.array_split(tau, 1 + len(tau) * self.studies // _CELLS_AT_ONCE)
        sums, log_weights = [], []
        for block in blocks:
            weights = 1 / (self.variances + block[:, None] ** 2)
            sums.append(weights @ products)
            log_weights.append(np.log(weights).sum(axis=1))
        size = 2 + self.design.shape[1]
        gram = np.concatenate(sums).reshape(-1, size, size)
        precision = gram[:, 2:, 2:] + np.diag(self.prior_precisions)
        covariance = np.linalg.inv(precision)
        solved = covariance @ gram[:, 2:, :2]
        reduced = gram[:, :2, :2] - gram[:, :2, 2:] @ solved
        shift = reduced[:, 0, 1] / reduced[:, 0, 0]
        log_prior = np.log(self.prior_precisions[self.prior_precisions > 0]).sum()
        misfit = reduced[:, 1, 1] - shift * reduced[:, 0, 1] + np.linalg.slogdet(precision)[1]
        return NormalSections(
            centre=origin + shift,
            width=reduced[:, 0, 0] ** -0.5,
            height=(np.concatenate(log_weights) + log_prior - misfit) / 2,
            slopes=self.prior_means + solved[:, :, 1] - solved[:, :, 0] * shift[:, None],
            slopes_per_mu=-solved[:, :, 0],
            slopes_covariance=covariance,
        )

    def exact(self, mu: Array, tau: float) -> Array:
        row: Array = self.at(np.array([tau]))(mu, np.arange(1))[0]
        return row

    @cached_property
    def _products(self) -> tuple[float, Array]:
        """Each study's outer product of (1, effect, moderators), with the effects centred."""
        remaining = self.effects - self.design @ self.prior_means
        origin = float(np.average(remaining, weights=1 / self.variances))
        columns = np.column_stack([np.ones(self.studies), remaining - origin, self.design])
        return origin, (columns[:, :, None] * columns[:, None, :]).reshape(self.studies, -1)
