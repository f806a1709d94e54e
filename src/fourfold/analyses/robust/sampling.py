"""Points from the joint posterior: the effect from its own posterior, then the rest given it."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import special

from fourfold.analyses.robust import lattice
from fourfold.analyses.robust.marginal import Marginal
from fourfold.analyses.robust.model import Point
from fourfold.analyses.robust.peaks import Peaks, log_volume
from fourfold.numerics.arrays import Array, LogDensity

_KNOT_SCORES = np.linspace(-4.5, 4.5, 25)
_CHAIN_LENGTH = 24
_DRAWS_AT_ONCE = 1000
_SPREAD = 0.7
_LATTICE_POINTS = 32768
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Sampler:
    """``quantiles`` maps probabilities to values of the marginal's target under its posterior."""

    marginal: Marginal
    quantiles: LogDensity

    def draw(self, count: int, rng: np.random.Generator) -> Point:
        """Independent draws: each is the end of a short independence chain of its own."""
        held = self.quantiles(rng.random(count))
        size = self._knots[1].centre.shape[1]
        chosen = np.empty((count, size, 1))
        for start in range(0, count, _DRAWS_AT_ONCE):
            block = slice(start, start + _DRAWS_AT_ONCE)
            rows = np.arange(len(held[block]))
            uniform = rng.uniform(1e-300, 1, (len(rows), size + 2, _CHAIN_LENGTH))
            free, log_weights = self._propose(held[block], uniform[:, :-1], _SPREAD)
            hurdles = log_weights - np.log(uniform[:, -1])
            state = np.zeros(len(rows), dtype=int)
            for step in range(1, _CHAIN_LENGTH):
                state[hurdles[:, step] > log_weights[rows, state]] = step
            chosen[block, :, 0] = free[rows, :, state]
        return self._locate(held, chosen)

    def weighted(self) -> tuple[Point, Array]:
        """Evenly spread points and their weights, far more precise than as many draws."""
        size = self._knots[1].centre.shape[1]
        first, *rest = lattice.cube(_LATTICE_POINTS, size + 1)
        choice = np.arange(_LATTICE_POINTS) * _GOLDEN % 1
        held = self.quantiles(first)
        free, log_weights = self._propose(held, np.array([*rest, choice]).T[:, :, None], 0.9)
        log_weights = log_weights[:, 0] - self.marginal(held)
        weights = np.exp(log_weights - log_weights.max())
        return self._locate(held, free), weights / weights.sum()

    def _locate(self, held: Array, free: Array) -> Point:
        with np.errstate(all="ignore"):
            return self.marginal.fit.model.locate(self.marginal.target, held[:, None], free)[0]

    @cached_property
    def _knots(self) -> tuple[Array, Peaks]:
        fit, target = self.marginal.fit, self.marginal.target
        knots = np.unique(self.quantiles(special.ndtr(_KNOT_SCORES)))
        with np.errstate(all="ignore"):
            log_density = partial(fit.log_density, target, knots)
            return knots, lattice.refitted(
                log_density, fit.slice_peaks(target, knots, self.marginal.hints)
            )

    def _propose(self, held: Array, uniform: Array, spread: float) -> tuple[Array, Array]:
        """Points near the nearest knot's peaks, and their log importance weights.

        ``uniform`` is rows × (dimensions + 1) × points. Its last dimension picks the peak.
        """
        knots, peaks = self._knots
        path = peaks.highest.centre
        nearest = np.searchsorted((knots[1:] + knots[:-1]) / 2, held)
        drift = np.stack([np.interp(held, knots, axis) for axis in path.T], axis=1) - path[nearest]
        standard = lattice.standard_points(uniform[:, :-1], spread)
        free, log_proposal = np.empty_like(standard), np.empty_like(standard[:, 0])
        for knot in np.unique(nearest):
            rows, near = nearest == knot, peaks.select(peaks.owner == knot)
            shares = special.softmax(near.log_mass / 2)
            pick = shares.cumsum()[:-1].searchsorted(uniform[rows, -1])
            points = np.einsum("rpij,rjp->rip", near.root[pick], standard[rows])
            points += near.centre[pick].mT
            apart = points - near.centre[:, None, :, None]
            logs = lattice.log_standard(np.linalg.inv(near.root)[:, None] @ apart, spread)
            logs += (np.log(shares) - log_volume(near.root))[:, None, None]
            free[rows], log_proposal[rows] = points, np.logaddexp.reduce(logs)
        free += drift[:, :, None]
        model, target = self.marginal.fit.model, self.marginal.target
        with np.errstate(all="ignore"):
            return free, model.log_joint(target, held[:, None], free, smooth=False) - log_proposal
