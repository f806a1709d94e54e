"""Where the joint density peaks: overall, and in slices that hold one parameter fixed."""

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from fourfold.analyses.robust.grid import Grid
from fourfold.analyses.robust.model import Model, Point, SpreadPrior, Target
from fourfold.analyses.robust.peaks import Peaks, climb
from fourfold.numerics.arrays import Array, Index

# Normal scores of ν under its default prior: about 1.7 and 21.
_HEAVY_TAILS, _LIGHT_TAILS = -2.0, 0.0
_NARROW = 0.25
_SHOULDER, _TETHER, _SHRINKAGE = -2.3, 0.4, 0.4

Hints = dict[float, Array]
"""The peaks that earlier slices had, by the value that they held."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A model with the peaks of its joint density, from which every slice starts."""

    model: Model

    @cached_property
    def grid(self) -> Grid | None:
        return Grid.over(self.model)

    @cached_property
    def peaks(self) -> Peaks:
        """Outliers can be read as heavy tails or as a wide scale, so both readings are tried."""
        model = self.model
        readings = [(_HEAVY_TAILS, 1.2 * np.array(model.widths))]
        readings.append((_LIGHT_TAILS, 1.8 * np.array(model.widths)))
        sds = np.array([group.rough_sd for group in model.groups])
        if (sds > 5 * np.array(model.widths)).any():
            readings.append((_LIGHT_TAILS, sds))
        like = np.zeros((len(readings), len(model.axes)))
        like[:, 0] = [tails for tails, _ in readings]
        variances = np.square([scales for _, scales in readings])
        starts = model.coordinates(None, np.zeros(1), like, variances)
        return self._climb(None, np.zeros(1), starts, np.zeros(len(starts), dtype=np.intp))

    def spread(self, target: Target) -> tuple[float, float]:
        """A rough centre and SD of one parameter."""
        values = self._around_peak.value(target)[0]
        return float(values[0]), math.sqrt(np.square(values[1:] - values[0]).sum() / 2)

    @cached_property
    def _around_peak(self) -> Point:
        """The highest peak, then a step of one SD each way along each of its axes."""
        root = self.peaks.root[0]
        points = self.peaks.centre[0, :, None] + np.hstack([0 * root[:, :1], root, -root])
        return self.model.locate(None, np.zeros(1), points[None])[0]

    def _drift(self, target: Target, held: Array) -> Array:
        """How far the other coordinates move with the target, by regression near the peak."""
        centre, width = self.spread(target)
        ahead, behind = np.split(self._around_peak.value(target)[0, 1:], 2)
        direction = self.peaks.root[0] @ (ahead - behind) / (2 * width)
        return np.outer(np.clip((held - centre) / width, -4, 4), direction)

    def slice_peaks(self, target: Target, held: Array, hints: Hints) -> Peaks:
        """The peaks of each slice, sought also where its nearest neighbours had theirs."""
        starts, owner = self._starts(target, held)
        known = sorted(hints)
        for row, place in enumerate(np.searchsorted(known, held).tolist() if hints else ()):
            nearby = np.concatenate([hints[x] for x in known[max(place - 1, 0) : place + 2]])
            starts, owner = np.vstack([starts, nearby]), np.append(owner, [row] * len(nearby))
        return self._climb(target, held, starts, owner).major

    def log_density(self, target: Target | None, held: Array, free: Array, rows: Index) -> Array:
        return self.model.log_joint(target, held[rows, None], free, smooth=False)

    def _climb(self, target: Target | None, held: Array, starts: Array, owner: Index) -> Peaks:
        # A finer probe would see only rounding along ν, which large samples may leave vague.
        probe = max(0.03 / math.sqrt(self.model.n), 3e-4)
        with np.errstate(all="ignore"):
            heavy, rows = self._heavy_starts(target, held, starts, owner)
            guide = partial(self._guide, target, held)
            found = climb(
                guide, np.vstack([starts, heavy]), np.append(owner, rows + len(held)), probe
            )
            peaks = found.with_shoulders(len(held))
            if (prior := self.model.spread_prior) is None:
                return peaks
            starts = np.vstack([starts, peaks.centre, *self._moved(prior, target, held, peaks)])
            owner = np.append(owner, np.tile(peaks.owner, 1 + len(prior.marks)))
            exact = partial(self.log_density, target, held)
            return peaks.improved(exact, climb(exact, starts, owner, probe))

    def _guide(self, target: Target | None, held: Array, free: Array, rows: Index) -> Array:
        """Each slice's smooth density, and after those, each again with ν tethered low.

        Heavy tails about one cluster can hold mass far from any peak without making one, and a
        rule would not see it. The tether turns such a shoulder into a peak.
        """
        tethered, rows = np.divmod(rows, len(held))
        pull = tethered[:, None] * ((free[:, 0] - _SHOULDER) / _TETHER) ** 2 / 2
        logs: Array = self.model.log_joint(target, held[rows, None], free, smooth=True) - pull
        return logs

    def _heavy_starts(
        self, target: Target | None, held: Array, starts: Array, owner: Index
    ) -> tuple[Array, Index]:
        """Starts for shoulders: in the null's slice, or in all if the joint density has any."""
        model, null = self.model, np.flatnonzero(held == 0)
        rows = np.arange(len(held)) if target and len(self.peaks.owner) > 1 else null
        if target == "nu" or not len(rows):
            return starts[:0], owner[:0]
        heavy = starts[np.unique(owner, return_index=True)[1][rows]]
        heavy[:, np.equal(model.free_axes(target), "scale")] -= _SHRINKAGE
        # The narrowest group may also set the scale alone, with the other as its outliers.
        like = np.zeros((len(null), len(model.axes)))
        narrowest = np.full((len(null), len(model.groups)), min(model.widths) ** 2)
        heavy = np.vstack([heavy, model.coordinates(target, held[null], like, narrowest)])
        heavy[:, 0] = _SHOULDER
        return self._scattered(target, held, heavy, np.append(rows, null), to_quartiles=True)

    def _moved(
        self, prior: SpreadPrior, target: Target | None, held: Array, peaks: Peaks
    ) -> list[Array]:
        """The peaks, moved to each of a prior's marks, since it may have gaps between them."""
        step = np.array([axis == prior.target for axis in self.model.free_axes(target)], float)
        points = peaks.centre[:, :, None] + np.outer(step, [0, 1])
        here, ahead = (
            self.model.locate(target, held[peaks.owner, None], points)[0].value(prior.target).T
        )
        return [
            peaks.centre + np.outer((mark - here) / (ahead - here), step) for mark in prior.marks
        ]

    def _scattered(
        self,
        target: Target | None,
        held: Array,
        starts: Array,
        owner: Index,
        to_quartiles: bool = False,
    ) -> tuple[Array, Index]:
        """More starts where a group's scale is held below its spread, with a peak at each value."""
        model, found = self.model, [(starts, owner)]
        located = np.isin(model.free_axes(target), ["level", "effect"])
        if not located.any():
            return starts, owner
        steps = np.eye(len(located))[:, located]
        points = starts[:, :, None] + np.hstack([0 * steps[:, :1], steps])
        point = model.locate(target, held[owner, None], points)[0]
        offsets = np.stack(point.offsets, axis=1)
        for index, group in enumerate(model.groups):
            if not len(examples := group.examples):
                continue
            low, high = quartiles = examples[[len(examples) // 4, 3 * len(examples) // 4]]
            narrow = (point.variances[index][:, 0] < (_NARROW * (high - low)) ** 2) | to_quartiles
            if not narrow.any():
                continue
            slopes = offsets[narrow, :, 1:] - offsets[narrow, :, :1]
            along = np.linalg.pinv(slopes)[:, :, index] @ steps.T
            for value in quartiles if to_quartiles else examples:
                distance = value - offsets[narrow, index, :1]
                found.append((starts[narrow] + distance * along, owner[narrow]))
        return np.concatenate([x for x, _ in found]), np.concatenate([rows for _, rows in found])

    def _starts(self, target: Target, held: Array) -> tuple[Array, Index]:
        """Where each slice's peaks would be for normal data, from each of the joint peaks."""
        model = self.model
        owner, peak = np.divmod(np.arange(len(held) * len(self.peaks.owner)), len(self.peaks.owner))
        like, value = self.peaks.centre[peak], held[owner]
        if target not in ("d", "effect"):
            like += self._drift(target, value) * (peak == 0)[:, None]
        point = model.locate(None, np.zeros(1), like[:, :, None])[0]
        variances = np.hstack(point.variances)
        if target not in ("d", "effect"):
            parts, rows = [model.coordinates(target, value, like, variances)], [owner]
            if target == "ratio" and (null := value == 0).any():
                # One scale can also fit by staying narrow, and taking a group for outliers.
                like[:, 0], narrowest = (
                    _HEAVY_TAILS,
                    np.full_like(variances, min(model.widths) ** 2),
                )
                parts.append(model.coordinates(target, value, like, 1.5 * narrowest)[null])
                rows.append(owner[null])
            return self._scattered(target, held, np.concatenate(parts), np.concatenate(rows))
        seen, scale = point.effect[:, 0], np.sqrt(point.variance[:, 0])
        error = variances @ [model.n / group.n for group in model.groups]
        if target == "d":
            growth, _ = model.growth_at(value, seen, variances)
            left_over = seen - value * scale * growth
        else:
            left_over = seen - value
            growth = np.sqrt(1 + left_over**2 / error)
        grown = variances * growth[:, None] ** 2
        starts, owners = [model.coordinates(target, value, like, grown)], [owner]
        # Groups pulled far from their data have more peaks: one stays, and the other gives way.
        far = left_over**2 > np.maximum(0.3, 6 / model.n) * np.minimum(error, 4 * scale**2)
        far |= growth > 1.5 + 6 / model.n
        like, owner = like[far], owner[far]
        if model.unequal:
            for widened in np.eye(2):
                shared = variances[far] + np.outer(left_over[far] ** 2, widened)
                if target == "d":
                    # A d on the data's side ties the overall scale to the observed effect.
                    tied = np.where(value * seen > 0, grown.sum(axis=1), 0)[far]
                    shared *= np.where(tied, tied / shared.sum(axis=1), 1)[:, None]
                starts.append(model.coordinates(target, value[far], like, shared))
                owners.append(owner)
        elif len(model.groups) == 2:
            like[:, 0] = _HEAVY_TAILS
            starts.append(model.coordinates(target, value[far], like, variances[far]))
            owners.append(owner)
        return np.concatenate(starts), np.concatenate(owners)
