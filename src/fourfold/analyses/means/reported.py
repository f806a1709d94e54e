"""A t statistic as a paper reports it."""

import math
from functools import partial
from typing import Unpack

from fourfold.analyses import references
from fourfold.analyses.means.effects import DEFAULT_PRIOR, LARGEST_T
from fourfold.analyses.means.model import NormalModel
from fourfold.analyses.means.noise import OneVariance
from fourfold.errors import InputError
from fourfold.inference.calls import recorded
from fourfold.inference.options import Options, checked_count, checked_number, read_options
from fourfold.inference.parameter import Parameter
from fourfold.inference.pivots import StandardisedPivot
from fourfold.inference.result import Result
from fourfold.numerics.integrals import REAL_LINE
from fourfold.priors.families import Cauchy

_RANGES = {"d": REAL_LINE}
_REFERENCES = (*references.CORE, references.ROUDER)


@recorded
def from_t(
    t: float,
    n: int | None = None,
    *,
    n1: int | None = None,
    n2: int | None = None,
    df: float | None = None,
    null: float = 0.0,
    **options: Unpack[Options],
) -> Result:
    """The effect size ``d`` behind Student's t: give ``n`` for one group or pairs, or n1 and n2.

    The likelihood is the noncentral t, and the default prior Cauchy(null, √2/2) (Rouder et al.,
    2009). ``df``, if given, is checked: a Welch t does not say enough to recover d.

    >>> r = from_t(2.5, n=30)
    >>> round(r.test.p, 3), round(r.evidence.bf10, 2)
    (0.018, 2.71)
    """
    t, null = checked_number("t", t, (-LARGEST_T, LARGEST_T)), checked_number("null", null)
    sizes, size, expected_df = design(n, n1, n2, df)
    root = math.sqrt(size)
    model = NormalModel(
        t / root, OneVariance(size, expected_df, expected_df), 1 / root, expected_df
    )
    two = len(sizes) == 2
    parameter = Parameter(
        "d",
        "first group minus second, in SDs" if two else "mean minus null, in SDs",
        read_options(options, _RANGES)["d"],
        null,
        pivot=partial(StandardisedPivot, t, expected_df, size),
        likelihood=model.standardised_curve,
        default_prior=Cauchy(null, DEFAULT_PRIOR.scale) if null else DEFAULT_PRIOR,
        sizes=sizes,
    )
    return Result(
        title="From a reported t",
        parameters=(parameter,),
        n=sum(sizes),
        details=(f"t = {t:g}, n = {' and '.join(map(str, sizes))}",),
        method="The reported t was modelled as noncentral t, as for normal noise of one variance.",
        references=_REFERENCES,
    )


def design(n: object, n1: object, n2: object, df: object) -> tuple[tuple[int, ...], float, float]:
    """The groups' sizes, the effective sample size and the degrees of freedom of a Student's t."""
    sizes: tuple[int, ...]
    if n is not None and n1 is None and n2 is None:
        sizes = (checked_count("n", n, least=2),)
        size = float(sizes[0])
    elif n is None and n1 is not None and n2 is not None:
        sizes = checked_count("n1", n1, least=2), checked_count("n2", n2, least=2)
        size = sizes[0] * sizes[1] / sum(sizes)
    else:
        raise InputError("Give n, for one group or for pairs, or else both n1 and n2.")
    expected = float(sum(sizes) - len(sizes))
    if df is not None and df != expected:
        raise InputError(
            f"df is {df}, but Student's t with n = {' and '.join(map(str, sizes))} has "
            f"{expected:.0f}. A Welch t cannot be converted: give two_means() each group's Summary."
        )
    return sizes, size, expected
