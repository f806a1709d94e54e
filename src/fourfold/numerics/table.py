"""A distribution tabulated from its log density: CDF, quantiles, mode and densest region."""

import math
from functools import cached_property

import numpy as np
from numpy.polynomial import polynomial

from fourfold.errors import AccuracyError
from fourfold.numerics.arrays import Array, Index, LogDensity
from fourfold.numerics.integrals import Integral, Range, cover_one
from fourfold.numerics.panels import FRACTIONS, NODES, ORDER, WEIGHTS
from fourfold.numerics.roots import newton

_TO_POWERS = np.linalg.inv(polynomial.polyvander(NODES, ORDER - 1)).T
_TO_INTEGRAL = polynomial.polyint(_TO_POWERS, lbnd=-1, axis=1)[:, ::-1].copy() / 2
_TO_POWERS = _TO_POWERS[:, ::-1].copy()
_PARTIAL_MEANS = _TO_INTEGRAL @ np.vander(NODES, ORDER + 1).T
_FLAT = 1e-7


class Table:
    """A density held as one polynomial on each panel, in a coordinate that runs from -1 to 1."""

    def __init__(self, log_density: LogDensity, landmarks: Array, support: Range) -> None:
        panels, log_total, error = cover_one(log_density, landmarks, support)
        if log_total[0] == -np.inf:
            raise AccuracyError(
                "The prior gives no probability to any value that could have produced the data. "
                "Choose a wider prior."
            )
        order = panels.low.argsort()
        self.total = Integral(float(log_total[0]), float(error[0]))
        self.low, self.high = panels.low[order], panels.high[order]
        self.width = self.high - self.low
        self.density = np.exp(panels.log_values[order] - self.total.log)
        self.masses = self.density * self.width[:, None] * WEIGHTS
        panel_mass = self.masses.sum(axis=1)
        self._below = panel_mass.cumsum() - panel_mass
        self._powers = self.density @ _TO_POWERS
        self._integrals = self.density @ _TO_INTEGRAL * self.width[:, None]

    @property
    def nodes(self) -> Array:
        """The points whose probabilities are ``masses``: a rule for expectations."""
        nodes: Array = self.low[:, None] + self.width[:, None] * FRACTIONS
        return nodes

    def cdf(self, x: Array) -> Array:
        panel = np.maximum(np.searchsorted(self.low, x, side="right") - 1, 0)
        inside = np.clip(x, self.low[panel], self.high[panel])
        local = 2 * (inside - self.low[panel]) / self.width[panel] - 1
        probability = self._below[panel] + _horner_rows(self._integrals, panel, local)
        return np.where(x >= self.high[-1], 1.0, np.clip(probability, 0, 1) * (x > self.low[0]))

    def ppf(self, probability: Array) -> Array:
        known = self._below[:, None] + self.density @ _PARTIAL_MEANS * self.width[:, None]
        known = np.maximum.accumulate(known[:, :-1].ravel())
        index = np.maximum(np.searchsorted(known, probability, side="right") - 1, 0)
        panel, node = np.divmod(index, ORDER - 1)
        left, right = NODES[node], NODES[node + 1]
        rise = np.maximum(np.diff(known, append=1.0)[index], 1e-300)
        local = left + (right - left) * np.clip((probability - known[index]) / rise, 0, 1)
        wanted = probability - self._below[panel]
        for _ in range(4):
            excess = _horner_rows(self._integrals, panel, local) - wanted
            slope = _horner_rows(self._powers, panel, local) * self.width[panel] / 2
            local = np.clip(local - excess / np.maximum(slope, 1e-300), left, right)
        quantiles: Array = self.low[panel] + self.width[panel] * (local + 1) / 2
        return quantiles

    @property
    def mode(self) -> float:
        panel, _, local, _ = self._peak
        if self.density[panel].min() == self.density[panel].max():
            # A panel of constant density closes a pole, which lies at an end of the range.
            local = -1.0 if panel == 0 else 1.0 if panel == len(self.low) - 1 else 0.0
        return self._position(panel, local)

    def densest(self, mass: float) -> list[Range]:
        """The shortest set of intervals that holds ``mass``."""
        heights = self.density.ravel()
        order = heights.argsort()[::-1]
        rank = min(int(self.masses.ravel()[order].cumsum().searchsorted(mass)), len(order) - 1)
        highest = math.log(self._peak[3])
        start = math.log(max(heights[order[rank]], 1e-300))

        def shortfall(log_height: float) -> tuple[float, float]:
            _, held, slope = self._above(math.exp(log_height))
            # The log of the mass left out is nearly linear in the log height.
            left_out = max(1 - held, 1e-300)
            return math.log(left_out / (1 - mass)), slope / left_out

        height = math.exp(
            newton(shortfall, min(start, highest - 1e-9), -745.0, highest, 3e-4 * mass**4)
        )
        pieces, held, _ = self._above(height)
        if abs(held - mass) > 1e-6 or (np.abs(heights - height) < _FLAT * height).sum() > ORDER / 2:
            return self._trim_plateau(height, mass)
        return pieces

    @cached_property
    def _peak(self) -> tuple[int, int, float, float]:
        """Panel, nearest node, local coordinate and height of the highest point."""
        top = int(self.density.argmax())
        # A panel's end is also its neighbour's start, and the peak may be on either side.
        twins = {0: (top, top - 1), ORDER - 1: (top, top + 1)}.get(top % ORDER, (top,))
        peaks = [self._climb(*divmod(i, ORDER)) for i in twins if 0 <= i < self.density.size]
        return max(peaks, key=lambda peak: peak[3])

    def _climb(self, panel: int, node: int) -> tuple[int, int, float, float]:
        powers = self._powers[panel].tolist()
        falling = [-c * (ORDER - 1 - k) for k, c in enumerate(powers[:-1])]
        left, right = float(NODES[max(node - 1, 0)]), float(NODES[min(node + 1, ORDER - 1)])
        local = float(NODES[node])
        if _horner(falling, left)[0] < 0 < _horner(falling, right)[0]:
            local = newton(lambda x: _horner(falling, x), local, left, right, 1e-6)
        return panel, node, local, max(_horner(powers, local)[0], self.density.item(panel, node))

    @cached_property
    def _outline(self) -> tuple[Array, list[float]]:
        """Heights at the nodes between two zeros, with the peak in place of its nearest node."""
        panel, node, local, height = self._peak
        heights = np.concatenate([[0.0], self.density.ravel(), [0.0]])
        locals_ = NODES.tolist() * len(self.low)
        if 0 < node < ORDER - 1:
            locals_[panel * ORDER + node] = local
            heights[panel * ORDER + node + 1] = height
        return heights, locals_

    def _above(self, height: float) -> tuple[list[Range], float, float]:
        """Where the density exceeds a height, the mass there, and its fall per log height."""
        heights, locals_ = self._outline
        above = heights > height
        ends, held, rate, sign = [], 0.0, 0.0, -1
        for index in (above[1:] != above[:-1]).nonzero()[0].tolist():
            sign = -sign
            panel, node = divmod(index, ORDER)
            if node == 0:
                panel, local = (panel, -1.0) if sign > 0 else (panel - 1, 1.0)
            else:
                bracket = locals_[index - 1], locals_[index], *heights[index : index + 2].tolist()
                local, slope = _meeting(self._powers[panel].tolist(), height, sign, *bracket)
                rate += height * self.width.item(panel) / 2 / max(slope / height, 1e-12)
            within = _horner(self._integrals[panel].tolist(), local)[0]
            held -= sign * (self._below.item(panel) + within)
            ends.append(self._position(panel, local))
        return list(zip(ends[::2], ends[1::2], strict=True)), held, rate

    def _trim_plateau(self, height: float, mass: float) -> list[Range]:
        """On a flat stretch no set is the densest: take the flat's excess off its outer ends."""
        pieces, held, _ = self._above(height * (1 - 10 * _FLAT))
        ends = np.array([pieces[0][0], pieces[-1][1]])
        denser = self._above(height * (1 + 10 * _FLAT))[0]
        below = self.cdf(ends)
        room = np.abs(self.cdf(np.array([denser[0][0], denser[-1][1]])) - below) if denser else 1
        share = (room + 1e-300) * np.ones(2)
        low, high = self.ppf(below + (held - mass) * share / share.sum() * [1, -1]).tolist()
        return [(max(a, low), min(b, high)) for a, b in pieces if b > low and a < high]

    def _position(self, panel: int, local: float) -> float:
        if local == 1:
            return self.high.item(panel)
        return self.low.item(panel) + self.width.item(panel) * (local + 1) / 2


def _meeting(
    powers: list[float],
    height: float,
    sign: int,
    left: float,
    right: float,
    before: float,
    after: float,
) -> tuple[float, float]:
    """Where a polynomial passes a height between two nodes, and how steeply."""
    steepness = 0.0

    def excess(x: float) -> tuple[float, float]:
        nonlocal steepness
        value, slope = _horner(powers, x)
        steepness = sign * slope
        return sign * (value - height), steepness

    guess = left + (right - left) * (height - before) / (after - before)
    return newton(excess, guess, left, right, 1e-5), steepness


def _horner(powers: list[float], x: float) -> tuple[float, float]:
    value = slope = 0.0
    for coefficient in powers:
        slope = slope * x + value
        value = value * x + coefficient
    return value, slope


def _horner_rows(powers: Array, panel: Index, x: Array) -> Array:
    value = np.zeros(np.shape(x))
    for column in powers.T:
        value *= x
        value += column[panel]
    return value
