"""The frequentist cells: a t test of 20% trimmed means (Yuen's, for two groups)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from fourfold.inference.pivots import StudentPivot
from fourfold.numerics.arrays import Array


class _Trimmed(NamedTuple):
    mean: float
    kept: int
    squares: float
    """Of the winsorised values about their own mean."""


def trimmed_pivot(groups: Sequence[Array], equal_variances: bool) -> StudentPivot:
    """The trimmed mean of one sorted group, or the difference between those of two."""
    parts = [_trim(values) for values in groups]
    centre = parts[0].mean - sum(part.mean for part in parts[1:])
    if len(parts) == 2 and not equal_variances:
        errors = [part.squares / (part.kept * (part.kept - 1)) for part in parts]
        shares = [(error / sum(errors)) ** 2 for error in errors]
        df = 1 / sum(share / (part.kept - 1) for share, part in zip(shares, parts, strict=True))
        return StudentPivot(centre, math.sqrt(sum(errors)), df)
    df = sum(part.kept - 1 for part in parts)
    variance = sum(part.squares for part in parts) / df
    return StudentPivot(centre, math.sqrt(variance * sum(1 / p.kept for p in parts)), float(df))


def _trim(ordered: Array) -> _Trimmed:
    cut = len(ordered) // 5
    kept = ordered[cut : len(ordered) - cut]
    winsorised = ordered.clip(kept[0], kept[-1]) - kept[0]
    return _Trimmed(float(kept.mean()), len(kept), float(winsorised.var()) * len(ordered))
