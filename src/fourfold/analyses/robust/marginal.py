"""The likelihood of one parameter, with all the others integrated out.

The other parameters are integrated out in slices, at a few dozen values of the one, and a spline
joins the slices' logs. Each slice has a rule of its own, so a null value far from the data is
integrated as well as the peak is.
"""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fourfold.analyses.robust.lattice import integrate_slices
from fourfold.analyses.robust.model import Target
from fourfold.analyses.robust.slices import Fit
from fourfold.errors import AccuracyError
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import Range

if TYPE_CHECKING:
    from scipy.interpolate import BSpline

_FIRST_NODES = np.array([-7.2, -4.8, -3.1, -1.8, -0.85, 0, 0.85, 1.8, 3.1, 4.8, 7.2])
_MORE_NODES = 2.5 * np.sinh(np.linspace(-1.8, 1.8, 17))
_LEAST_ERROR = 1e-3
_GROWTH = 1.5
_NEGLIGIBLE_DEPTH = 12.0
_TOLERANCE = 0.01
_MOST_ROUNDS = 7
_LOG_NU_RANGE = 0.0, 9.0


class Slices(NamedTuple):
    """Sorted values of a parameter, with the log likelihood and its error at each."""

    held: Array
    logs: Array
    errors: Array


@dataclass(frozen=True, eq=False)
class Marginal:
    """The log likelihood of ``target``, at least as far out as it has any mass.

    It also has a slice at each of ``anchors``, and holds throughout ``span``, however far down the
    likelihood falls there. Beyond its last slice it goes on as a power law.
    """

    fit: Fit
    target: Target
    anchors: tuple[float, ...] = ()
    span: Range | None = None

    def __call__(self, x: Array) -> Array:
        spline, ends, slopes = self._spline
        position = self._position(x)
        inside = np.clip(position, *ends)
        beyond = position - inside
        return spline(inside) + beyond * np.where(beyond < 0, *slopes)  # type: ignore[no-any-return]

    @property
    def landmarks(self) -> Array:
        """Enough points for an integrator to find the peak."""
        held, logs, _ = self.slices
        return held[logs > min(logs.max() - 3 * _NEGLIGIBLE_DEPTH, np.sort(logs)[-3])]

    @cached_property
    def error(self) -> float:
        """A bound on the error of a log ratio between the bulk and an anchor."""
        held, logs, errors = self.slices
        heights = np.exp(logs - logs.max())
        _, doubt, depth = self._doubt(self.slices)
        bulk = errors @ heights / heights.sum() + doubt @ np.exp(-depth) / np.exp(-depth).sum()
        nearest = np.abs(held[:, None] - self.anchors).argmin(axis=0)
        return float(bulk + errors[nearest].max(initial=0)) + _LEAST_ERROR

    @cached_property
    def spread(self) -> tuple[float, float]:
        centre, width = self.fit.spread(self.target)
        if self.target == "nu":
            # At the bound the peak is a slope, which a normal curve makes look too narrow.
            width = max(width, 1 / self.fit.model.n)
        return centre, width

    @cached_property
    def slices(self) -> Slices:
        centre, width = self.spread
        wanted = self._first_nodes()
        known = Slices(np.empty(0), np.empty(0), np.empty(0))
        for _ in range(_MOST_ROUNDS):
            known = self._extend(known, wanted)
            wanted = np.concatenate([self._beyond(known), self._between(known)])
            if not len(wanted):
                break
        return known

    @property
    def _support(self) -> tuple[float, float]:
        return _LOG_NU_RANGE if self.target == "nu" else (-math.inf, math.inf)

    @property
    def _bend(self) -> float:
        """How far from its centre an effect's log likelihood turns from a parabola to a log."""
        return self.spread[1] * math.sqrt(self.fit.model.n / 2 + 4)

    def _position(self, x: Array) -> Array:
        if self.target in ("d", "effect"):
            return np.arcsinh((x - self.spread[0]) / self._bend)
        return x

    def _value(self, position: Array) -> Array:
        if self.target in ("d", "effect"):
            return self.spread[0] + self._bend * np.sinh(position)
        return position

    def _first_nodes(self) -> Array:
        centre, width = self.spread
        if self.target == "nu":
            low, high = np.clip(centre + width * np.array([-8, 12]), *_LOG_NU_RANGE)
            return self._anchored(
                low + (high - low) * np.linspace(0, 1, 12) ** (1.4 if low else 1.9)
            )
        # Small samples have longer tails.
        smallest = self.fit.model.groups[-1].n
        steps = _FIRST_NODES if smallest > 15 else _MORE_NODES
        steps = steps * np.abs(steps) ** (2 / (smallest + 2))
        nodes = self._position(centre + width * steps)
        return self._anchored(nodes)

    def _anchored(self, nodes: Array) -> Array:
        """Values at the nodes and out to the span's ends, with the nearest moved to each anchor."""
        for reach in self._position(np.array([*self.anchors, *(self.span or ())])):
            nodes = np.union1d(nodes, _outward(nodes, reach))
        held = np.unique(np.clip(self._value(nodes), *self._support))
        for anchor in np.clip(self.anchors, *self._support):
            nearest = np.abs(self._position(held) - self._position(anchor)).argmin()
            if held[nearest] not in (*self.anchors, *self._support):
                held[nearest] = anchor
        return held

    def _extend(self, known: Slices, held: Array) -> Slices:
        peaks = self.fit.slice_peaks(self.target, held)
        rough = peaks.highest.log_mass + peaks.centre.shape[1] * math.log(2 * math.pi) / 2
        with np.errstate(all="ignore"):
            tolerance = self._tolerance(np.append(known.logs, rough).max() - rough)
            if self.anchors:
                nearest = np.abs(held[:, None] - self.anchors).argmin(axis=0)
                tolerance[nearest] = np.minimum(tolerance[nearest], _TOLERANCE)
            log_density = partial(self.fit.log_density, self.target, held)
            logs, errors = integrate_slices(log_density, peaks, tolerance)
        found = Slices(*map(np.concatenate, zip(known, (held, logs, errors), strict=True)))
        order = found.held.argsort()
        order = order[found.logs[order] > -1e299]
        if len(order) < 6:
            raise AccuracyError(
                "The priors give no probability to values that could have produced the data. "
                "Choose wider priors."
            )
        return Slices(*(column[order] for column in found))

    def _beyond(self, known: Slices) -> Array:
        """Further nodes on each side on which the likelihood has not died away."""
        nodes = self._position(known.held)
        mass = known.logs + np.abs(nodes) * (self.target in ("d", "effect"))
        wanted = []
        for end, inner, bound in zip((0, -1), (1, -2), self._support, strict=True):
            missing = mass[end] - mass.max() + _NEGLIGIBLE_DEPTH
            if missing > 0 and known.held[end] != bound:
                steps = missing / max(mass[inner] - mass[end], missing / 3)
                reach = nodes[end] + (nodes[end] - nodes[inner]) * max(steps, 1)
                wanted += np.clip(self._value(_outward(nodes, reach)), *self._support).tolist()
        return np.unique(wanted)

    def _between(self, known: Slices) -> Array:
        """The middle of each gap in which a cubic and a quintic spline disagree."""
        middles, doubt, depth = self._doubt(known)
        noise = np.maximum(known.errors[1:], known.errors[:-1])
        return self._value(middles[doubt > self._tolerance(depth) + noise])

    def _tolerance(self, depth: Array) -> Array:
        """An error matters less the deeper it lies, and for the bulk alone, hardly at all."""
        return _TOLERANCE * (1 + depth / 4 if self.span else np.exp(np.minimum(depth / 2, 50)))

    def _doubt(self, known: Slices) -> tuple[Array, Array, Array]:
        nodes, logs = self._position(known.held), known.logs - known.logs.max()
        middles = (nodes[1:] + nodes[:-1]) / 2
        cubic, quintic = (_interpolate(nodes, logs, degree)(middles) for degree in (3, 5))
        return middles, np.abs(cubic - quintic), -np.maximum(logs[1:], logs[:-1])

    @cached_property
    def _spline(self) -> tuple["BSpline", Array, Array]:
        nodes, logs = self._position(self.slices.held), self.slices.logs - self.slices.logs.max()
        slopes = (np.diff(logs) / np.diff(nodes))[[0, -1]]
        slopes = np.array([max(slopes[0], 0), min(slopes[1], 0)])
        return _interpolate(nodes, logs, 5), nodes[[0, -1]], slopes


def _outward(nodes: Array, reach: float) -> Array:
    """Ever more widely spaced nodes from the nearer end of ``nodes`` until ``reach`` is passed."""
    end, inner = nodes[[0, 1]] if reach < nodes[0] else nodes[[-1, -2]]
    added, step = [], end - inner
    while (reach - end) * step > 0:
        step = math.copysign(min(abs(step) * _GROWTH, max(abs(step), 0.5 + abs(end) / 4)), step)
        end += step
        added.append(end)
    return np.array(added)


def _interpolate(nodes: Array, values: Array, degree: int) -> "BSpline":
    from scipy.interpolate import make_interp_spline

    return make_interp_spline(nodes, values, degree, check_finite=False)
