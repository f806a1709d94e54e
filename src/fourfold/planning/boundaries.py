"""Where along one statistic a goal is reached, found in few analyses."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import Range
from fourfold.planning.criteria import Width
from fourfold.planning.judges import Judge

SCORES = np.array([-5.0, -3.0, -1.4, 0, 1.4, 3.0, 5.0])
"""The normal scores at which a line is first probed."""

Piece = tuple[Range, float]
"""A stretch of the statistic, and the side of the goal's centre that its estimates are on."""

_PROBES_IF_RAGGED = 161
_LAST_STEP, _LAST_STEP_IF_ROUGH = 1e-5, 3e-2
_NARROWEST_PEAK = 1e-4
_STEEPENING = 2.0


class Unanalysable(Exception):
    pass


@dataclass(frozen=True)
class Line:
    """Studies that differ in one statistic, whose distribution depends on one true effect."""

    point: Callable[[float], Array]
    probes: Array
    """Rising values of the statistic, at ``SCORES`` of its distribution or thereabouts."""
    cdf: Callable[[float, Array], Array]
    """The probability of at most a statistic, under each effect."""
    landmarks: Callable[[float], Array]
    """The effects between which that probability goes from one to zero."""
    whole: bool = False
    """Whether the statistic is a count. Boundaries then lie halfway between two counts."""

    def nearest(self, statistic: float) -> float:
        return float(round(statistic)) if self.whole else statistic


def pieces_reached(judge: Judge, line: Line, rough: bool) -> list[Piece]:
    @cache
    def margin(statistic: float) -> float:
        value = judge.margin(line.point(statistic))
        if math.isnan(value):
            raise Unanalysable
        return value

    probes = _with_peaks(margin, _first_probes(judge, line, rough), line)
    step, ends = _LAST_STEP_IF_ROUGH if rough else _LAST_STEP, [-math.inf]
    for index, (low, high) in enumerate(itertools.pairwise(probes)):
        if (margin(low) > 0) != (margin(high) > 0):
            # A boundary far out in a tail holds little mass, and needs few digits.
            score = np.abs(np.interp([low, high], line.probes, SCORES)).min()
            tolerance = step * min(high - low, 1.0) * math.exp(max(score - 1, 0) ** 2 / 2)
            ends.append(_crossing(margin, probes, index, line, tolerance))
    stretches = list(itertools.pairwise([*ends, math.inf]))[int(margin(probes[0]) <= 0) :: 2]
    return [piece for stretch in stretches for piece in _by_side(judge, line, stretch)]


def _first_probes(judge: Judge, line: Line, rough: bool) -> list[float]:
    places = np.linspace(0, len(SCORES) - 1, _PROBES_IF_RAGGED if judge.is_ragged else len(SCORES))
    if rough and isinstance(judge.goal, Width) and not (judge.is_ragged or line.whole):
        # A width changes slowly from study to study.
        places = places[1::2]
    probes = set(map(line.nearest, np.interp(places, range(len(SCORES)), line.probes).tolist()))
    if len(probes) < len(places):
        # They have piled up on a bound.
        probes |= set(map(line.nearest, np.linspace(min(probes), max(probes), 5).tolist()))
    return sorted(probes)


def _by_side(judge: Judge, line: Line, stretch: Range) -> list[Piece]:
    """A firm prior can reject on one side while the estimate is on the other."""
    if not (judge.claim and judge.claim.rejects):
        return [(stretch, 0.0)]

    def side(statistic: float) -> float:
        return float(judge.sides(line.point(statistic)))

    def inner(ends: Range) -> list[float]:
        inset = line.whole / 2
        return [
            line.nearest(min(max(end, line.probes[0]), line.probes[-1]))
            for end in (ends[0] + inset, ends[1] - inset)
        ]

    low, high = inner(stretch)
    if side(low) * side(high) > 0:
        return [(stretch, side(low))]
    cuts = set(stretch)
    # A count can give an estimate that is on neither side.
    for signed in (side, lambda statistic: -side(statistic))[: 1 + line.whole]:
        if (signed(low) > 0) != (signed(high) > 0):
            cuts.add(_crossing(signed, [low, high], 0, line, _LAST_STEP))
    parts = itertools.pairwise(sorted(cuts))
    return [(part, side(line.nearest(sum(inner(part)) / 2))) for part in parts]


def _crossing(
    margin: Callable[[float], float], probes: list[float], index: int, line: Line, tolerance: float
) -> float:
    """Where the margin changes sign, between a probe and the next.

    Each value costs an analysis. A cubic through the nearest ones, neighbouring probes included,
    needs half as many as Brent's method, which starts from the bracket alone.
    """
    known, (low, high) = list(probes), probes[index : index + 2]
    starts_above, latest, last_step = margin(low) > 0, math.inf, math.inf
    while high - low > (1 if line.whole else tolerance / 100):
        middle = (low + high) / 2
        centre = latest if math.isfinite(latest) else middle
        nearest = sorted(known, key=lambda x: (x not in (low, high), abs(x - centre)))[:4]
        guess = _root_of_cubic(nearest, [margin(x) for x in nearest], low, high)
        if abs(guess - latest) < tolerance and not line.whole:
            return guess
        # Steps that do not shrink mean a jump or a kink, which only halving can find.
        if abs(guess - latest) > last_step / 2 or not low < guess < high:
            guess = middle
        if line.whole:
            guess = min(max(line.nearest(guess), low + 1), high - 1)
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


def _with_peaks(margin: Callable[[float], float], probes: list[float], line: Line) -> list[float]:
    """Add probes wherever the margin turns back towards zero, and might cross it unseen."""
    while True:
        values, steps = np.array([margin(probe) for probe in probes]), np.diff(probes)
        slopes = np.diff(values) / steps
        turns = (slopes[:-1] * values[1:-1] < 0) & (slopes[1:] * values[1:-1] >= 0)
        # Straight flanks would rise the most: to where one meets the far end of the other's step.
        before, after = np.abs(slopes[1:]) * steps[:-1], np.abs(slopes[:-1]) * steps[1:]
        doubtful = [
            j
            for i in np.flatnonzero(turns).tolist()
            for j, rise in ((i, before[i]), (i + 1, after[i]))
            if rise > abs(values[i + 1])
        ]
        # A peak in an outermost step shows no turn, only a flank that leads up to it.
        for j, end, inner, outward in ((0, 0, 1, -1), (len(steps) - 1, -1, -2, 1)):
            reached = values[inner] + _STEEPENING * outward * slopes[inner] * steps[j]
            if values[end] * values[inner] > 0 > reached * values[inner]:
                doubtful.append(j)
        added = {
            line.nearest(float(probes[j] + steps[j] / 2))
            for j in doubtful
            if steps[j] > _NARROWEST_PEAK
        }
        if added <= set(probes):
            return probes
        probes = sorted({*probes, *added})
