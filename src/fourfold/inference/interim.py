"""The intention to test at several planned looks, and to stop at the first that rejects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
from scipy import special

from fourfold.errors import InputError
from fourfold.inference.intentions import Resampled
from fourfold.inference.options import Stopping, checked_count, checked_number
from fourfold.inference.pivots import BinomialPivot, Pivot, StandardisedPivot, StudentPivot
from fourfold.numerics import tails
from fourfold.numerics.arrays import Array
from fourfold.numerics.first_passage import binomial_exits, normal_exits
from fourfold.numerics.roots import crossing

_BOUNDARIES = {"unadjusted": "unadjusted", "pocock": "Pocock", "obrienfleming": "O'Brien-Fleming"}
_MOST_LOOKS = 200
_LARGEST_N = 1_000_000


@dataclass(frozen=True)
class Looks(Stopping):
    sizes: tuple[int, ...]
    boundary: str
    alpha: float

    @property
    def label(self) -> str:
        shown = ", ".join(map(str, self.sizes))
        return f"looks at n = {shown} ({self.boundary} boundary, alpha {self.alpha:g})"

    @property
    def code(self) -> str:
        return f"looks({list(self.sizes)}, {self.boundary!r}, {self.alpha})"

    def false_alarm_rate(self, alpha: float = 0.05) -> float:
        """How often a true null is rejected if every look is tested at ``alpha``, unadjusted."""
        z = -float(special.ndtri(checked_number("alpha", alpha, (0, 1)) / 2))
        return self._rejections(np.full(len(self.sizes), z))

    @cached_property
    def critical_z(self) -> Array:
        """The boundary: the size of z that stops the study at each look."""
        single = -float(special.ndtri(self.alpha / 2))
        shape = np.ones(len(self.sizes))
        if self.boundary == "unadjusted":
            return single * shape
        if self.boundary != "Pocock":
            shape = np.sqrt(self.sizes[-1] / np.array(self.sizes))
        return shape * crossing(lambda z: self.alpha - self._rejections(z * shape), single, 0.3)

    def adapt(self, pivot: Pivot, null: float, sizes: tuple[int, ...]) -> Pivot | None:
        if not isinstance(pivot, BinomialPivot | StudentPivot | StandardisedPivot):
            return None
        n = sum(sizes) / len(sizes)
        stage = next((k for k, size in enumerate(self.sizes) if abs(size - n) <= 0.5), None)
        if stage is None:
            raise InputError(
                f"The data have n = {n:g}{' a group' if len(sizes) > 1 else ''}, which is not one "
                f"of the looks {list(self.sizes)}. List the looks as they were really taken."
            )
        if stage == 0:
            return pivot
        if isinstance(pivot, BinomialPivot):
            counts = [
                _critical_counts(size, z, null)
                for size, z in zip(self.sizes[:stage], self.critical_z, strict=False)
            ]
            return Resampled(pivot, partial(self._binomial_tails, pivot, counts))
        return Resampled(pivot, partial(self._normal_tails, pivot, stage, _score(pivot, null)))

    def _rejections(self, z: Array) -> float:
        return sum(normal_exits(np.array(self.sizes, dtype=float), -z, z))

    def _binomial_tails(
        self, pivot: BinomialPivot, counts: list[tuple[int, int]], chance: float
    ) -> tuple[float, float]:
        lower, upper = map(list, zip(*counts, (pivot.successes, pivot.successes), strict=True))
        return _logs(binomial_exits(list(self.sizes[: len(lower)]), lower, upper, chance))

    def _normal_tails(
        self, pivot: Pivot, stage: int, at_null: float, value: float
    ) -> tuple[float, float]:
        """Each look's t is treated as the z with the same p (Pocock, 1977)."""
        sizes, z = np.array(self.sizes[: stage + 1], dtype=float), _score(pivot, value)
        drift = (at_null - z) * np.sqrt(sizes[:stage] / sizes[stage])
        bound = self.critical_z[:stage]
        return _logs(normal_exits(sizes, np.append(-bound - drift, z), np.append(bound - drift, z)))


def looks(sizes: Sequence[int], boundary: str = "unadjusted", alpha: float = 0.05) -> Looks:
    """Two-sided tests were planned at these sizes (of each group), to stop at the first rejection.

    ``boundary`` is "unadjusted", "pocock" or "obrien-fleming". Outcomes are ordered by stage: an
    earlier stop is more extreme than a later one.

    >>> round(looks([20, 40, 60, 80, 100]).false_alarm_rate(0.05), 3)
    0.142
    """
    listed = list(sizes) if np.ndim(sizes) == 1 else []
    counts = tuple(checked_count("each look", size, least=1) for size in listed)
    rising = all(earlier < later for earlier, later in pairwise(counts))
    if not (1 <= len(counts) <= _MOST_LOOKS and rising and counts[-1] <= _LARGEST_N):
        raise InputError(
            f"looks needs a list of 1 to {_MOST_LOOKS} rising sample sizes up to {_LARGEST_N}, "
            f"such as [20, 40, 60]; got {sizes!r:.80}."
        )
    key = "".join(filter(str.isalpha, str(boundary))).casefold()
    if key not in _BOUNDARIES:
        raise InputError(
            f'boundary must be "unadjusted", "pocock" or "obrien-fleming"; got {boundary!r}.'
        )
    return Looks(counts, _BOUNDARIES[key], checked_number("alpha", alpha, (0, 1)))


def _score(pivot: Pivot, value: float) -> float:
    at_most, at_least = pivot.log_tails(value)
    return float(special.ndtri_exp(at_most) if at_most < at_least else -special.ndtri_exp(at_least))


def _critical_counts(size: int, z: float, null: float) -> tuple[int, int]:
    """The counts at and beyond which the exact test rejects at the nominal level of ``z``."""
    counts, log_level = np.arange(size), special.log_ndtr(-z)
    few = np.count_nonzero(tails.log_beta_sf(counts + 1, size - counts, null) <= log_level)
    many = np.count_nonzero(tails.log_beta_cdf(counts + 1, size - counts, null) <= log_level)
    return int(few) - 1, size + 1 - int(many)


def _logs(exits: tuple[float, float]) -> tuple[float, float]:
    return math.log(max(exits[0], 1e-320)), math.log(max(exits[1], 1e-320))
