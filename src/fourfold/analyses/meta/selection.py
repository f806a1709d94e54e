"""A selection model: studies that are not significant are published with probability ω."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from fourfold.analyses.meta.tabulated import SlicedModel
from fourfold.numerics.arrays import Array
from fourfold.numerics.grids import interpolate

CRITICAL = float(special.ndtri(0.975))
_CELLS_AT_ONCE = 200_000
_LOG_ODDS = (-30, 16)


@dataclass(frozen=True)
class SelectionModel(SlicedModel):
    """Normal random effects, seen through a step in the one-sided p at .025, with ω uniform.

    Its likelihood has the same constant as the plain normal model's.
    """

    effects: Array
    variances: Array
    null: float
    sign: int
    """The direction in which significant results are favoured."""

    @property
    def unit(self) -> float:
        return float(np.sqrt(np.quantile(self.variances, 0.25)))

    @property
    def significant(self) -> int:
        distances = self.sign * (self.effects - self.null)
        return int((distances > CRITICAL * np.sqrt(self.variances)).sum())

    def rough(self) -> tuple[Array, Array]:
        return self.effects, self.variances

    def log_odds(self) -> Array:
        """The grid of logit ω, fine enough for the number of studies that bear on it."""
        fewer = min(self.significant, len(self.effects) - self.significant)
        return np.arange(*_LOG_ODDS, min(0.6, 1 / np.sqrt(fewer + 1)) / self.fineness)

    def log_mass(self, mu: Array, tau: float) -> Array:
        sds = np.sqrt(self.variances + tau**2)[:, None]
        plain = (-0.5 * ((self.effects[:, None] - mu) / sds) ** 2 - np.log(sds)).sum(axis=0)
        margins = self.sign * (mu - self.null) - CRITICAL * np.sqrt(self.variances)[:, None]
        power = special.ndtr(margins / sds)
        log_odds = self.log_odds()
        omega = special.expit(log_odds)[:, None]
        log_published = self._log_published(power, log_odds)
        steps = np.log(omega * (1 - omega) * (log_odds[1] - log_odds[0]))
        unlucky = (len(self.effects) - self.significant) * np.log(omega)
        terms: Array = plain + steps + unlucky - log_published
        return terms[None]

    def _log_published(self, power: Array, log_odds: Array) -> Array:
        """The log chance that all the studies appear: ω × μ.

        It is smooth in logit ω however many there are, so a coarse grid does for the costly sum.
        """
        step = 0.6 / self.fineness
        omega = special.expit(np.arange(_LOG_ODDS[0], _LOG_ODDS[1] + step, step))
        total = np.zeros((power.shape[1], len(omega)))
        for block in np.array_split(power, 1 + power.size * len(omega) // _CELLS_AT_ONCE):
            total += np.log(omega + (1 - omega) * block[:, :, None]).sum(axis=0)
        return interpolate(total, (log_odds - _LOG_ODDS[0]) / step, 12).T
