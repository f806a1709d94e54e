"""Adaptive integration of log densities, one at a time or many at once.

The range is cut into panels at the caller's landmarks: every peak, kink and jump that it knows
of. Each panel gets a 17-point Gauss–Lobatto rule, and is split until the last two Legendre
coefficients of its interpolant are negligible. That bounds the error of the interpolant, which
is far larger than the error of a smooth integral, so the estimate is on the safe side. The rule
includes a panel's ends, so a peak at a landmark cannot be missed, however narrow it is.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from fourfold.errors import AccuracyError
from fourfold.numerics.arrays import Array, Index

RowLogDensity = Callable[[Array, Index], Array]
"""Maps nodes (panels × 17), and the integral that each panel belongs to, to log values."""

ORDER = 17
NODES = np.concatenate([[-1.0], legendre.Legendre.basis(ORDER - 1).deriv().roots().real, [1.0]])
FRACTIONS = (NODES + 1) / 2
_TO_LEGENDRE = np.linalg.inv(legendre.legvander(NODES, ORDER - 1)).T
WEIGHTS = _TO_LEGENDRE[:, 0].copy()
_MEAN_AND_ROUGHNESS = _TO_LEGENDRE[:, [0, -2, -1]].copy()

EPSILON = math.ulp(1.0)
_LOG_TOLERANCE = math.log(1e-7)
_LOG_TAIL_TOLERANCE = math.log(1e-10)
_LARGEST_ERROR = 1e-3
_RESOLUTION = 2.0**-32
_FARTHEST = 1e140
_MOST_ROUNDS = 150
_MOST_PANELS = 150
"""For each integral of a batch, which may lend them to one another."""
_PIECES = 6
_EVEN_CUTS = np.linspace(0, 1, _PIECES + 1)
_POWERS = np.arange(_PIECES, -1, -1)


class Panels(NamedTuple):
    """Panels of one or more integrals, in no particular order."""

    row: Index
    low: Array
    high: Array
    log_values: Array
    log_mass: Array
    log_error: Array

    def select(self, which: Index | np.typing.NDArray[np.bool_]) -> "Panels":
        return Panels._make(column[which] for column in self)


class Covering(NamedTuple):
    """Converged panels, with each integral's log value and the error of that log."""

    panels: Panels
    log_total: Array
    error: Array


def cover(log_density: RowLogDensity, edges: Array, support: tuple[float, float]) -> Covering:
    """Integrate one density for each row of sorted ``edges``.

    A finite end of the support must be among the edges. Toward an infinite end, panels are added
    until the rest is negligible.
    """
    row, column = np.nonzero(edges[:, 1:] > edges[:, :-1])
    low, high = edges[row, column], edges[row, column + 1]
    tails = _Tails(edges, support)
    kept = None
    with np.errstate(all="ignore"):
        for _ in range(_MOST_ROUNDS):
            panels = _evaluate(log_density, row, low, high)
            tails.observe(panels)
            if kept is not None:
                for index in np.flatnonzero(panels.high - panels.low <= _smallest_width(panels)):
                    if np.isin([panels.low[index], panels.high[index]], edges[row[index]]).any():
                        _close_pole(panels, int(index))
                panels = Panels._make(map(np.concatenate, zip(kept, panels, strict=True)))
            log_total = np.full(len(edges), -np.inf)
            np.logaddexp.at(log_total, panels.row, panels.log_mass)
            rough = _needs_splitting(panels, log_total)
            pending = tails.extend(log_total)
            if rough is not None:
                pending.append(_split(panels.select(rough)))
            if not pending or len(panels.row) > _MOST_PANELS * (len(edges) + 100):
                break
            kept = panels if rough is None else panels.select(~rough)
            row, low, high = map(np.concatenate, zip(*pending, strict=True))
        log_error = np.logaddexp(*tails.log_rest)
        np.logaddexp.at(log_error, panels.row, panels.log_error)
        finite_total = np.maximum(log_total, -1e300)
        error = np.logaddexp(0, log_error - finite_total)
    rounding = 32 * EPSILON * np.abs(finite_total)
    # A remote integral may lie in a sliver too thin to resolve, yet its log has many digits.
    if not (error <= _LARGEST_ERROR + 2e-8 * np.abs(finite_total)).all():
        raise AccuracyError(
            "An integral did not converge: the density is undefined, not integrable, or narrower "
            "than floating-point numbers can resolve. Check the prior, or rescale the data."
        )
    return Covering(panels, log_total, error + np.where(log_total > -np.inf, rounding, 0))


def nodes_of(low: Array, high: Array) -> Array:
    """The rule's nodes, with the two ends moved just inside, to the near side of any jump."""
    width = high - low
    nodes: Array = low[:, None] + width[:, None] * FRACTIONS
    nodes[:, 0] += np.minimum(1e-11 * width + 2e-15 * np.abs(low), 0.005 * width)
    nodes[:, -1] = high - np.minimum(1e-11 * width + 2e-15 * np.abs(high), 0.005 * width)
    return nodes


def _evaluate(log_density: RowLogDensity, row: Index, low: Array, high: Array) -> Panels:
    log_values = log_density(nodes_of(low, high), row)
    top = np.maximum(log_values.max(axis=1), -1e300)
    relative = log_values - top[:, None]
    sums = np.abs(np.exp(relative) @ _MEAN_AND_ROUGHNESS)
    log_size = top + np.log(high - low)
    log_error = log_size + np.log(sums[:, 1] + sums[:, 2])
    # A peak that falls between two nodes can be far higher than both: allow for its curvature.
    bend = -(relative[:, :-2] + relative[:, 2:])
    log_error += bend.max(axis=1, where=(relative[:, 1:-1] == 0) & (bend < np.inf), initial=4) - 4
    return Panels(row, low, high, log_values, log_size + np.log(sums[:, 0]), log_error)


def _smallest_width(panels: Panels) -> Array:
    return np.maximum(_RESOLUTION * np.maximum(np.abs(panels.low), np.abs(panels.high)), 1e-280)


def _needs_splitting(panels: Panels, log_total: Array) -> np.typing.NDArray[np.bool_] | None:
    rough = panels.log_error > log_total[panels.row] + _LOG_TOLERANCE
    if not rough.any():
        return None
    # Splitting cannot remove rounding noise, whether in the log values or in the nodes.
    width, smallest = panels.high - panels.low, _smallest_width(panels)
    noise = 30 * EPSILON * (np.abs(panels.log_mass) + smallest / (_RESOLUTION * width))
    rough &= panels.log_error > panels.log_mass + np.log(noise) + 4 * noise
    rough &= width > smallest
    return rough if rough.any() else None


def _close_pole(panels: Panels, index: int) -> None:
    """Finish the last panel beside an infinite density as the power law that it follows."""
    low, high, values = panels.low[index], panels.high[index], panels.log_values[index]
    nodes = nodes_of(low[None], high[None])[0]
    distances = nodes - low
    if values[-1] > values[0]:
        distances, values = (high - nodes)[::-1], values[::-1]
    probes = [2, 6, ORDER - 1]
    exponents = 1 + np.diff(values[probes]) / np.diff(np.log(distances[probes]))
    if values[0] > values[1] + 0.01 and (exponents > 0).all() and (exponents < 1).all():
        log_height = values[-1] - math.log(exponents[1])
        panels.log_values[index] = log_height
        panels.log_mass[index] = log_height + math.log(high - low)
        mismatch = abs(exponents[0] / exponents[1] - 1) + 1e-5 * _RESOLUTION
        panels.log_error[index] = panels.log_mass[index] + math.log(mismatch)


def _split(panels: Panels) -> tuple[Index, Array, Array]:
    """Cut panels evenly, or ever more finely toward an end that holds a spike."""
    values, width = panels.log_values, (panels.high - panels.low)[:, None]
    deepest = np.maximum(5.0 ** (1 - _PIECES), 0.5 * _smallest_width(panels)[:, None] / width)
    graded = deepest ** (_POWERS / (_PIECES - 1))
    graded[:, 0] = 0
    spike = values[:, 1:-1].max(axis=1, keepdims=True) + 1
    low, high = panels.low[:, None], panels.high[:, None]
    cuts = np.where(
        values[:, -1:] > spike, high - width * graded[:, ::-1], low + width * _EVEN_CUTS
    )
    cuts = np.where(values[:, :1] > spike, low + width * graded, cuts)
    cuts[:, 0], cuts[:, -1] = panels.low, panels.high
    return np.repeat(panels.row, _PIECES), cuts[:, :-1].ravel(), cuts[:, 1:].ravel()


class _Tails:
    """How far each integral has been followed toward each infinite end, and what may be left."""

    def __init__(self, edges: Array, support: tuple[float, float]) -> None:
        self.sides = [side for side in (0, -1) if math.isinf(support[side])]
        self.ends = edges.T[[0, -1]]
        middle = edges[:, edges.shape[1] // 2]
        self.anchors = np.where(self.ends == middle, self.ends[::-1], middle)
        self.log_rest = np.full(self.ends.shape, -np.inf)
        self.steps = 1

    def observe(self, panels: Panels) -> None:
        # Enough for any tail that falls as fast as the power 1.2.
        log_reach = np.log(5 * np.abs(self.ends - self.anchors))
        for side in self.sides:
            outermost = (panels.high if side else panels.low) == self.ends[side][panels.row]
            row = panels.row[outermost]
            self.log_rest[side][row] = panels.log_values[:, side][outermost] + log_reach[side][row]

    def extend(self, log_total: Array) -> list[tuple[Index, Array, Array]]:
        unfinished = self.log_rest > log_total + _LOG_TAIL_TOLERANCE
        if not unfinished.any():
            return []
        side, row = np.nonzero(unfinished & (np.abs(self.ends) < _FARTHEST))
        self.steps = min(2 * self.steps, 24)
        anchor, end = self.anchors[side, row, None], self.ends[side, row, None]
        cuts = end + (end - anchor) * (2.2 ** np.arange(self.steps + 1) - 1)
        self.ends[side, row] = cuts[:, -1]
        cuts.sort(axis=1)
        pieces = np.repeat(row, self.steps), cuts[:, :-1].ravel(), cuts[:, 1:].ravel()
        return [pieces] if len(row) else []
