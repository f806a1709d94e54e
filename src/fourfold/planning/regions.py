"""Exact probabilities: find where along a statistic a goal is reached, and sum the mass there.

Any further statistics are held at the nodes of a Gauss rule, each of which gives one line.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import special

from fourfold.inference.pivots import StandardisedPivot
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import Range
from fourfold.planning.criteria import Width
from fourfold.planning.judges import Judge, Rate, faults
from fourfold.planning.truths import Belief, Values, quadrature, quantiles

SCORES = np.array([-5.0, -3.0, -1.4, 0, 1.4, 3.0, 5.0])
"""The normal scores at which a line is first probed."""
ERROR = 1e-6

_ORDERS = {1: (3, 5, 9, 17), 2: (3, 5)}
_SETTLED = 3e-5
_TOLERABLE = 5e-4
_HOPELESS = 0.03
_PROBES_IF_RAGGED = 161
_LAST_STEP, _LAST_STEP_IF_ROUGH = 1e-5, 3e-2


class _Unanalysable(Exception):
    pass


class Law(Protocol):
    """The distribution of a statistic, which depends on one true effect."""

    @property
    def cdf(self) -> Callable[[float, Array], Array]:
        """The probability of at most a statistic, under each effect."""

    @property
    def landmarks(self) -> Callable[[float], Array]:
        """The effects between which that probability goes from one to zero."""


@dataclass(frozen=True)
class Line:
    """Studies that differ in one statistic, with its law."""

    point: Callable[[float], Array]
    probes: Array
    """Rising values of the statistic, at ``SCORES`` of its distribution or thereabouts."""
    cdf: Callable[[float, Array], Array]
    landmarks: Callable[[float], Array]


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
                found[scores] = masses(judge, effects, along, list(_pieces(judge, along, rough)))
            total += found[scores] * np.prod(weights[list(indices)] / weights.sum())
        return total

    try:
        latest, error = average(1), 0.0
        for order in () if rough or not others else _ORDERS[others]:
            earlier, latest = latest, average(order)
            error = abs(float(latest[0] - earlier[0]))
            if order > 3 and not _SETTLED < error < _HOPELESS:
                break
    except _Unanalysable:
        return None
    probability, wrong_sign, misleading = np.clip(latest, 0, 1).tolist()
    return Rate(probability, wrong_sign, misleading, error + ERROR) if error < _TOLERABLE else None


def masses(judge: Judge, effects: Effects, law: Law, pieces: list[tuple[Range, float]]) -> Array:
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


def _pieces(judge: Judge, line: Line, rough: bool) -> Iterator[tuple[Range, float]]:
    def margin(statistic: float) -> float:
        value = judge.margin(line.point(statistic))
        if math.isnan(value):
            raise _Unanalysable
        return value

    step = _LAST_STEP_IF_ROUGH if rough else _LAST_STEP
    fine = np.linspace(0, len(SCORES) - 1, _PROBES_IF_RAGGED if judge.is_ragged else len(SCORES))
    if rough and isinstance(judge.goal, Width) and not judge.is_ragged:
        # A width changes slowly from study to study.
        fine = fine[1::2]
    probes = _with_peaks(margin, np.interp(fine, range(len(SCORES)), line.probes).tolist())
    reached = [margin(probe) > 0 for probe in probes]
    start = -math.inf
    for i, probe in enumerate(probes):
        if i + 1 < len(probes) and reached[i] == reached[i + 1]:
            continue
        end = math.inf
        if i + 1 < len(probes):
            # A boundary far out in a tail holds little mass, and needs few digits.
            score = np.abs(np.interp(probes[i : i + 2], line.probes, SCORES)).min()
            tolerance = (
                step * min(probes[i + 1] - probe, 1.0) * math.exp(max(score - 1, 0) ** 2 / 2)
            )
            end = _crossing(margin, probes, i, tolerance)
        if reached[i]:
            yield (start, end), float(judge.sides(line.point(probe)))
        start = end


def _crossing(
    margin: Callable[[float], float], probes: list[float], index: int, tolerance: float
) -> float:
    """Where the margin changes sign, between a probe and the next.

    Each value costs an analysis. A cubic through the nearest ones, neighbouring probes included,
    needs half as many as Brent's method, which starts from the bracket alone.
    """
    known, (low, high) = list(probes), probes[index : index + 2]
    starts_above, latest, last_step = margin(low) > 0, math.inf, math.inf
    while high - low > tolerance / 100:
        middle = (low + high) / 2
        centre = latest if math.isfinite(latest) else middle
        nearest = sorted(known, key=lambda x: (x not in (low, high), abs(x - centre)))[:4]
        guess = _root_of_cubic(nearest, [margin(x) for x in nearest], low, high)
        if abs(guess - latest) < tolerance:
            return guess
        # Steps that do not shrink mean a jump or a kink, which only halving can find.
        if abs(guess - latest) > last_step / 2 or not low < guess < high:
            guess = middle
        latest, last_step = guess, abs(guess - latest)
        known.append(guess)
        low, high = (guess, high) if (margin(guess) > 0) == starts_above else (low, guess)
    return (low + high) / 2


def _root_of_cubic(nodes: list[float], values: list[float], low: float, high: float) -> float:
    from scipy.optimize import brentq

    def cubic(x: float) -> float:
        return sum(
            value * math.prod((x - other) / (node - other) for other in nodes if other != node)
            for node, value in zip(nodes, values, strict=True)
        )

    return float(brentq(cubic, low, high))


def _with_peaks(margin: Callable[[float], float], probes: list[float]) -> list[float]:
    """Add probes wherever the margin turns back towards zero, and might cross it unseen."""
    for _ in range(40):
        values, steps = np.array([margin(probe) for probe in probes]), np.diff(probes)
        slopes = np.diff(values) / steps
        turns = (slopes[:-1] * values[1:-1] < 0) & (slopes[1:] * values[1:-1] >= 0)
        # Straight flanks would rise the most: to where one meets the far end of the other's step.
        before, after = np.abs(slopes[1:]) * steps[:-1], np.abs(slopes[:-1]) * steps[1:]
        added = []
        for i in np.flatnonzero(turns):
            for j, rise in ((i, before[i]), (i + 1, after[i])):
                if rise > abs(values[i + 1]) and steps[j] > 1e-4:
                    added.append(probes[j] + steps[j] / 2)
        if not added:
            break
        probes = sorted({*probes, *added})
    return probes


def t_probes(noncentrality: Array, df: float) -> Array:
    """Roughly the quantiles of a noncentral t at ``SCORES``."""
    spread = np.sqrt(1 + noncentrality[len(SCORES) // 2] ** 2 / (2 * df))
    return np.asarray(noncentrality + spread * special.stdtrit(df, special.ndtr(SCORES)))


def t_cdf(t: float, df: float, noncentrality: Array) -> Array:
    """The noncentral t's distribution function, by the numerics of the interval for d."""
    return 1 - StandardisedPivot(t, df, 1.0)._table.cdf(noncentrality)


def t_landmarks(t: float, df: float) -> Array:
    return t + math.sqrt(1 + t * t / (2 * df)) * np.linspace(-8, 8, 7)
