"""Where the joint density peaks: overall, and in slices that hold one parameter fixed."""

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from fourfold.analyses.robust.model import Model, Target
from fourfold.analyses.robust.peaks import Peaks, climb
from fourfold.numerics.arrays import Array, Index

# Normal scores of ν under its default prior: about 1.7 and 21.
_HEAVY_TAILS, _LIGHT_TAILS = -2.0, 0.0


@dataclass(frozen=True, eq=False)
class Fit:
    """A model with the peaks of its joint density, from which every slice starts."""

    model: Model

    @cached_property
    def peaks(self) -> Peaks:
        """Outliers can be read as heavy tails or as a wide scale, so both readings are tried."""
        model = self.model
        like = np.zeros((2, len(model.axes)))
        like[:, 0] = _HEAVY_TAILS, _LIGHT_TAILS
        variances = np.square(np.outer([1.2, 1.8], model.widths))
        starts = model.coordinates(None, np.zeros(1), like, variances)
        return self._climb(None, np.zeros(1), starts, np.zeros(2, dtype=np.intp))

    def spread(self, target: Target) -> tuple[float, float]:
        """A rough centre and SD of one parameter."""
        root = self.peaks.root[0]
        points = self.peaks.centre[0, :, None] + np.hstack([0 * root[:, :1], root, -root])
        values = self.model.locate(None, np.zeros(1), points[None])[0].value(target)[0]
        width = math.sqrt(np.square(values[1:] - values[0]).sum() / 2)
        return float(values[0]), width

    def slice_peaks(self, target: Target, held: Array) -> Peaks:
        return self._climb(target, held, *self._starts(target, held))

    def log_density(
        self, target: Target | None, held: Array, free: Array, rows: Index, smooth: bool = False
    ) -> Array:
        return self.model.log_joint(target, held[rows, None], free, smooth)

    def _climb(self, target: Target | None, held: Array, starts: Array, owner: Index) -> Peaks:
        probe = 0.03 / math.sqrt(self.model.n) / (1 + self.model.rough_d * (target == "d"))
        with np.errstate(all="ignore"):
            return climb(partial(self.log_density, target, held, smooth=True), starts, owner, probe)

    def _starts(self, target: Target, held: Array) -> tuple[Array, Index]:
        """Where each slice's peaks would be for normal data, from each of the joint peaks."""
        model = self.model
        owner, peak = np.divmod(np.arange(len(held) * len(self.peaks.owner)), len(self.peaks.owner))
        like, value = self.peaks.centre[peak], held[owner]
        point = model.locate(None, np.zeros(1), like[:, :, None])[0]
        variances = np.hstack(point.variances)
        if target not in ("d", "effect"):
            return model.coordinates(target, value, like, variances), owner
        seen, scale = point.effect[:, 0], np.sqrt(point.variance[:, 0])
        error = variances @ [model.n / group.n for group in model.groups]
        if target == "d":
            pull, curvature = seen * value * scale / error, 1 + seen**2 / error
            growth = np.exp(-np.arcsinh(pull / (2 * np.sqrt(curvature)))) * np.sqrt(curvature)
            left_over = seen - value * scale * growth
        else:
            left_over = seen - value
            growth = np.sqrt(1 + left_over**2 / error)
        grown = variances * growth[:, None] ** 2
        starts, owners = [model.coordinates(target, value, like, grown)], [owner]
        # Groups pulled far from their data have more peaks: one stays, and the other gives way.
        far = left_over**2 > np.maximum(0.3, 6 / model.n) * error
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
