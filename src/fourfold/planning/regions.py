"""Exact probabilities: the mass of the stretches of a statistic in which a goal is reached.

Any further statistics are held at the nodes of a Gauss rule, each of which gives one line.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from fourfold.inference.pivots import StandardisedPivot
from fourfold.numerics.arrays import Array
from fourfold.planning.boundaries import SCORES, Line, Piece, Unanalysable, pieces_reached
from fourfold.planning.judges import Judge, Rate, faults
from fourfold.planning.truths import Belief, Values, quadrature, quantiles

ERROR = 1e-6

_ORDERS = {1: (3, 5, 9, 17), 2: (3, 5)}
_SETTLED = 3e-5
_TOLERABLE = 5e-4
_HOPELESS = 0.03


@dataclass(frozen=True)
class Effects:
    belief: Belief
    truths: Callable[[Array], Values]
    """The true parameters under each effect, which are linear in it."""

    def scattered(self) -> Array:
        """The effects that go with ``SCORES``."""
        return quantiles(self.belief, special.ndtr(0.9 * SCORES))


def over_lines(
    judge: Judge,
    effects: Effects,
    line: Callable[..., Line],
    others: int,
    rough: bool,
    mirrored: bool = False,
) -> Rate | None:
    """Average over ``others`` statistics, which ``line`` takes as normal scores.

    If ``mirrored``, the sign of the last one makes no difference.
    ``None`` if the average does not settle, as when the goal jumps along one of them.
    """
    found: dict[tuple[float, ...], Array] = {}

    def average(order: int) -> Array:
        nodes, weights = special.roots_hermitenorm(order)
        total = np.zeros(3)
        for indices in itertools.product(range(order), repeat=others):
            scores = tuple(nodes[list(indices)].tolist())
            if mirrored and scores:
                scores = *scores[:-1], abs(scores[-1])
            if scores not in found:
                along = line(*scores)
                found[scores] = masses(judge, effects, along, pieces_reached(judge, along, rough))
            total += found[scores] * np.prod(weights[list(indices)] / weights.sum())
        return total

    try:
        latest, error = average(1), 0.0
        for order in () if rough or not others else _ORDERS[others]:
            earlier, latest = latest, average(order)
            error = abs(float(latest[0] - earlier[0]))
            if order > 3 and not _SETTLED < error < _HOPELESS:
                break
    except Unanalysable:
        return None
    probability, wrong_sign, misleading = np.clip(latest, 0, 1).tolist()
    return Rate(probability, wrong_sign, misleading, error + ERROR) if error < _TOLERABLE else None


def masses(judge: Judge, effects: Effects, law: Line, pieces: list[Piece]) -> Array:
    """The three parts of a rate, from ranges of the statistic and the side that each is on."""
    claim = judge.claim
    marks = [law.landmarks(end) for piece, _ in pieces for end in piece if math.isfinite(end)]
    if claim and claim.centre is not None:
        start, end = effects.truths(np.array([0.0, 1.0]))[claim.name]
        if start != end:
            marks.append((np.array([*claim.null, claim.centre]) - start) / (end - start))
    values, weights = quadrature(effects.belief, np.concatenate([[], *marks]))
    truths = effects.truths(values)

    def below(end: float) -> Array | float:
        return law.cdf(end, values) if math.isfinite(end) else float(end > 0)

    total = 0 * faults(claim, truths, values)[:, 0]
    for (low, high), side in pieces:
        if not (claim and claim.direction) or claim.direction * side > 0:
            rows = faults(claim, truths, np.full(len(values), side))
            total += rows @ (weights * (below(high) - below(low)))
    return total


def t_probes(noncentrality: Array, df: float) -> Array:
    """Roughly the quantiles of a noncentral t at ``SCORES``."""
    spread = np.sqrt(1 + noncentrality[len(SCORES) // 2] ** 2 / (2 * df))
    return np.asarray(noncentrality + spread * special.stdtrit(df, special.ndtr(SCORES)))


def t_cdf(t: float, df: float, noncentrality: Array) -> Array:
    """The noncentral t's distribution function, by the numerics of the interval for d."""
    return 1 - StandardisedPivot(t, df, 1.0)._table.cdf(noncentrality)


def t_landmarks(t: float, df: float) -> Array:
    return t + math.sqrt(1 + t * t / (2 * df)) * np.linspace(-8, 8, 7)
