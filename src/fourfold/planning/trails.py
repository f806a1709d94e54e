"""A goal's boundaries among counts, followed from one n to the next at about one analysis each."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from fourfold.planning.boundaries import Piece

# Near another boundary, or an end of the counts, a margin is too curved to be taken as a line.
_CLEARANCE = 6
_FARTHEST_FROM_SCAN = 0.2
_STEPS, _NEAREST = 4, 0.55


@dataclass(frozen=True)
class Trail:
    """Where a full scan found the boundaries, and where they were last seen."""

    scanned: int
    pieces: list[Piece]
    slopes: dict[float, float]
    """How much the margin rises across each of the scan's boundaries."""
    size: int
    roots: list[float]
    """Where the margin, taken as a line between counts, is zero at this size."""

    @classmethod
    def of(cls, size: int, pieces: list[Piece], margin: Callable[[float], float]) -> Self | None:
        cuts = sorted(end for stretch, _ in pieces for end in stretch if math.isfinite(end))
        if not cuts or not _are_clear(cuts, size):
            return None
        slopes = {cut: margin(cut + 0.5) - margin(cut - 0.5) for cut in cuts}
        if not all(0 < abs(slope) < math.inf for slope in slopes.values()):
            return None
        roots = [cut - 0.5 - margin(cut - 0.5) / slope for cut, slope in slopes.items()]
        return cls(size, pieces, slopes, size, roots)

    def follow(
        self, size: int, margin: Callable[[float], float], ends: list[int]
    ) -> tuple[Self, list[Piece]] | None:
        """The pieces at another size, or ``None`` if it needs a scan of its own.

        The analysis decides the count nearest each boundary, and the ``ends``, at which a new
        piece could begin.
        """
        if abs(math.log(size / self.scanned)) > _FARTHEST_FROM_SCAN:
            return None
        roots, moved = [], {-math.inf: -math.inf, math.inf: math.inf}
        for (cut, slope), earlier in zip(self.slopes.items(), self.roots, strict=True):
            root = earlier * size / self.size
            for _ in range(_STEPS):
                if not 0 < root < size:
                    return None
                count = round(root)
                value = margin(count)
                root = count - value / slope
                if abs(root - count) <= _NEAREST:
                    break
            else:
                return None
            roots.append(root)
            moved[cut] = count + (-0.5 if (value > 0) == (slope > 0) else 0.5)
        pieces = [((moved[low], moved[high]), side) for (low, high), side in self.pieces]
        if not _are_clear(roots, size) or any(
            (margin(end) > 0) != any(low < end < high for (low, high), _ in pieces) for end in ends
        ):
            return None
        return replace(self, size=size, roots=roots), pieces


def _are_clear(cuts: list[float], size: int) -> bool:
    pairs = zip([0, *cuts], [*cuts, size], strict=True)
    return all(high - low >= _CLEARANCE for low, high in pairs)
