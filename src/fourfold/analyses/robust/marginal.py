"""The likelihood of one parameter, with all the others integrated out.

The others are integrated out in slices, at a dozen or more values of the one, and the slices'
logs are interpolated. Each slice has a rule of its own, so a null value far from the data is
integrated as well as the peak is.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from fourfold.analyses.robust.joining import WINDOW, Joined
from fourfold.analyses.robust.lattice import integrate_slices
from fourfold.analyses.robust.model import Target
from fourfold.analyses.robust.slices import Fit, Hints
from fourfold.errors import AccuracyError
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import REAL_LINE, Range

_FIRST_NODES = np.array([-7.2, -4.8, -3.1, -1.8, -0.85, 0, 0.85, 1.8, 3.1, 4.8, 7.2])
_MORE_NODES = 2.5 * np.sinh(np.linspace(-1.8, 1.8, 17))
_FEW = 12
_GROWTH = 1.5
_LARGE_D = 8.0
_LOG_NU_RANGE = 0.0, 9.0
_MATERIAL_DEPTH = 7.0
_NEGLIGIBLE_DEPTH = 12.0
_MOST_ROUNDS = 9
_MOST_GAPS = 10

_TOLERANCE = 0.01
_TOLERANCE_OF_TESTS = 0.002
_CONFIRMED = 0.006
_GRID_ERROR = 1e-3
_RIDGES = 0.015
_BROKEN = 0.3
_LEAST_ERROR = 1.5e-3
_LARGEST_ERROR = 0.25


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
    hints: Hints = field(default_factory=dict, init=False)

    def __call__(self, x: Array) -> Array:
        return self._settled[1](self._position(x))

    @property
    def slices(self) -> Slices:
        return self._settled[0]

    @cached_property
    def error(self) -> float:
        """An estimate, on the safe side, of the error in a log ratio of the bulk to an anchor."""
        (held, logs, errors), joined = self._settled
        heights = np.exp(logs - logs.max())
        masses = np.maximum(heights[1:], heights[:-1]) * np.diff(held)
        bulk = masses @ (joined.doubt + (errors[1:] + errors[:-1]) / 2) / masses.sum()
        nearest = np.abs(held[:, None] - self.anchors).argmin(axis=0)
        at_anchors = errors[nearest].max(initial=0)
        if max(bulk, at_anchors) > _LARGEST_ERROR:
            raise AccuracyError(
                "The Student-t model's posterior is too rugged to integrate, as when a group falls "
                "into far-apart clusters, or far from a prior on its scale. Analyse any subgroups "
                "on their own, or widen the prior."
            )
        return float(bulk + at_anchors) + _LEAST_ERROR * (2 if self._few else 1)

    @cached_property
    def _gridded(self) -> Slices | None:
        """The bulk from a grid, if there is one. Anchors and spans may lie far outside it."""
        grid = None if self.anchors or self.span else self.fit.grid
        curve = grid.log_curve(self.target) if grid else None
        if curve is None or len(curve[0]) < WINDOW:
            return None
        return Slices(*curve, np.full(len(curve[0]), _GRID_ERROR))

    @cached_property
    def _spread(self) -> tuple[float, float]:
        if not self._gridded:
            return self.fit.spread(self.target)
        held, logs, _ = self._gridded
        masses = np.exp(logs - logs.max()) * np.gradient(held)
        centre = masses @ held / masses.sum()
        return centre, math.sqrt(masses @ (held - centre) ** 2 / masses.sum())

    def _joined(self, known: Slices) -> Joined:
        return Joined.through(self._position(known.held), known.logs - known.logs.max())

    @cached_property
    def _settled(self) -> tuple[Slices, Joined]:
        if self._gridded:
            return self._gridded, self._joined(self._gridded)
        known, wanted = Slices(np.empty(0), np.empty(0), np.empty(0)), self._first_nodes()
        for _ in range(_MOST_ROUNDS):
            known = self._extend(known, wanted)
            joined = self._joined(known)
            wanted = np.union1d(self._beyond(known), self._between(known, joined))
            if not len(wanted):
                break
        return known, joined

    @property
    def _few(self) -> bool:
        """A few values can be read in several ways, each of which leaves a shoulder."""
        return self.fit.model.groups[-1].n <= _FEW

    @property
    def _support(self) -> Range:
        return _LOG_NU_RANGE if self.target == "nu" else REAL_LINE

    @cached_property
    def _bend(self) -> tuple[float, float] | None:
        """The origin of an effect's log likelihood, and where it turns from a parabola to a log."""
        centre, width = self._spread
        if self.target == "d" and abs(centre) > _LARGE_D:
            # Such a d is a fixed effect over an uncertain scale, and so regular in its log.
            return 0.0, 2.0
        if self.target in ("d", "effect"):
            return centre, width * math.sqrt(self.fit.model.n / 2 + 4)
        return None

    def _position(self, x: Array) -> Array:
        return np.arcsinh((x - self._bend[0]) / self._bend[1]) if self._bend else x

    def _value(self, position: Array) -> Array:
        return self._bend[0] + self._bend[1] * np.sinh(position) if self._bend else position

    def _first_nodes(self) -> Array:
        centre, width = self._spread
        if self.target == "nu":
            low, high = np.clip(centre + width * np.array([-8, 12]), *_LOG_NU_RANGE)
            steps = np.linspace(0, 1, 12) ** (1.4 if low else 1.9)
            return self._anchored(low + (high - low) * steps)
        # Small samples have longer tails.
        smallest = self.fit.model.groups[-1].n
        steps = _FIRST_NODES if smallest > 15 else _MORE_NODES
        steps = steps * np.abs(steps) ** (2 / (smallest + 2))
        if self.target == "d" and abs(centre) > _LARGE_D:
            return self._anchored(self._position(np.array(centre)) + width / abs(centre) * steps)
        return self._anchored(self._position(centre + width * steps))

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

    def _extend(self, known: Slices, held: Array, again: bool = True) -> Slices:
        """The known slices with new ones, which replace any at the same values."""
        peaks = self.fit.slice_peaks(self.target, held, self.hints)
        rough = peaks.highest.log_mass + peaks.centre.shape[1] * math.log(2 * math.pi) / 2
        with np.errstate(all="ignore"):
            depth = np.append(known.logs, rough).max() - rough
            depth[np.isin(held, self.anchors)] = 0
            if self.span and self.anchors:
                # A prior that the data contradict leaves its mass on the way from it to them.
                ends = *self.anchors, self._spread[0]
                on_way = (held > min(ends)) & (held < max(ends))
                depth[on_way] = np.minimum(depth[on_way], _MATERIAL_DEPTH / 2)
            # A few values leave tails so long that low slices may hold much of the mass.
            deepest = _MATERIAL_DEPTH + (2 if self._few and self.span else 0)
            tolerance, matter = self._tolerance(depth), depth < deepest
            # Several peaks are joined by thin ridges, which even rules that agree can miss.
            ruggedness = np.maximum(peaks.ruggedness, self.fit.peaks.ruggedness / 4)
            ridges = _RIDGES * np.sqrt(ruggedness) * np.isin(held, self.anchors)
            confirm = depth < _NEGLIGIBLE_DEPTH if self._few else tolerance < _CONFIRMED
            log_density = partial(self.fit.log_density, self.target, held)
            logs, errors, heaviest = integrate_slices(
                log_density,
                peaks,
                np.where(ridges > tolerance, tolerance / 5, tolerance),
                confirm,
                matter,
            )
        # An integral that will not settle has a peak that was missed, near its heaviest point.
        failed = matter & (errors > np.maximum(2 * tolerance, _TOLERANCE))
        errors += ridges
        for row, value in enumerate(held.tolist()):
            own = peaks.owner == row
            self.hints[value] = np.vstack([peaks.centre[own], heaviest[own & failed[row]]])
        found = Slices(*map(np.concatenate, zip((held, logs, errors), known, strict=True)))
        order = np.unique(found.held, return_index=True)[1]
        order = order[found.logs[order] > -1e299]
        if len(order) < WINDOW:
            raise AccuracyError(
                "The priors give no probability to values that could have produced the data. "
                "Choose wider priors."
            )
        known = Slices(*(column[order] for column in found))
        return self._extend(known, held[failed], again=False) if again and failed.any() else known

    def _beyond(self, known: Slices) -> list[float]:
        """Further nodes on each side on which the likelihood has not died away."""
        nodes = self._position(known.held)
        mass = known.logs + np.abs(nodes) * bool(self._bend)
        wanted = []
        for end, inner, bound in zip((0, -1), (1, -2), self._support, strict=True):
            # A shelf before a second, minor peak must not be taken for the tail's power law.
            shelf = self._bend and mass[inner] - mass[end] < 2 * abs(nodes[end] - nodes[inner])
            missing = mass[end] - mass.max() + _NEGLIGIBLE_DEPTH * (2.5 if shelf else 1)
            if missing > 0 and known.held[end] != bound:
                steps = missing / max(mass[inner] - mass[end], missing / 3)
                reach = nodes[end] + (nodes[end] - nodes[inner]) * max(steps, 1)
                wanted += np.clip(self._value(_outward(nodes, reach)), *self._support).tolist()
        return wanted

    def _between(self, known: Slices, joined: Joined) -> Array:
        """The middles of the highest doubtful gaps, and a break's ends, which may lack a peak."""
        depth = known.logs.max() - np.maximum(known.logs[1:], known.logs[:-1])
        noise = np.maximum(known.errors[1:], known.errors[:-1])
        doubtful = joined.doubt > self._tolerance(depth) / 2 + noise
        doubtful[np.flatnonzero(doubtful)[depth[doubtful].argsort()[_MOST_GAPS:]]] = False
        broken = doubtful & (joined.doubt > _BROKEN)
        middles = self._value((joined.nodes[1:] + joined.nodes[:-1])[doubtful] / 2)
        return np.concatenate([middles, known.held[:-1][broken], known.held[1:][broken]])

    def _tolerance(self, depth: Array) -> Array:
        """An error matters less the deeper it lies, and for the bulk alone, hardly at all."""
        least = _TOLERANCE_OF_TESTS if self.anchors else _TOLERANCE
        for_bulk = least * np.exp(np.minimum(depth / 2, 50))
        return np.minimum(for_bulk, _TOLERANCE * (1 + depth / 4)) if self.span else for_bulk


def _outward(nodes: Array, reach: float) -> Array:
    """Ever more widely spaced nodes from the nearer end of ``nodes`` until ``reach`` is passed."""
    end, inner = nodes[[0, 1]] if reach < nodes[0] else nodes[[-1, -2]]
    added, step = [], end - inner
    while (reach - end) * step > 0:
        step = math.copysign(min(abs(step) * _GROWTH, max(abs(step), 0.5 + abs(end) / 4)), step)
        end += step
        added.append(end)
    return np.array(added)
