"""An F statistic as a paper reports it."""

import math
from functools import partial
from typing import Unpack

from fourfold.analyses.anova import wording
from fourfold.analyses.anova.hierarchy import FIXED_SCALE
from fourfold.analyses.anova.interface import SCALES
from fourfold.analyses.anova.strata import eta_squared_interval
from fourfold.analyses.cohens_f import CauchyLength, CohensF
from fourfold.errors import InputError
from fourfold.inference.calls import recorded
from fourfold.inference.options import Options, checked_count, checked_number, read_options
from fourfold.inference.parameter import Parameter
from fourfold.inference.result import Result
from fourfold.numerics.integrals import POSITIVE
from fourfold.priors.base import Prior

NAME = "cohens_f"
_LARGEST_F = 1e12


@recorded
def from_f(
    f: float, df1: int, df2: int, *, prior_scale: float = FIXED_SCALE, **options: Unpack[Options]
) -> Result:
    """Cohen's f behind the F of a between-subjects design.

    The model is a one-way design of ``df1`` + 1 equal groups and ``df1`` + ``df2`` + 1 subjects,
    under the prior of Rouder et al. (2012). For such a design the Bayes factor is that of
    ``anova``; for unequal groups, or one term among several, it is an approximation.

    >>> r = from_f(4.85, 2, 27)
    >>> round(r.test.p, 3), round(r.evidence.bf10, 2)
    (0.016, 3.91)
    """
    f = checked_number("f", f, (-math.inf, _LARGEST_F))
    if f < 0:
        raise InputError(f"f is {f:g}, but an F statistic cannot be negative.")
    if any(checked_number(name, df) % 1 for name, df in (("df1", df1), ("df2", df2))):
        raise InputError(
            f"df1 and df2 must be whole numbers; got {df1} and {df2}. A corrected or Welch F does "
            "not say enough to recover the design."
        )
    df1, df2 = checked_count("df1", df1, least=1), checked_count("df2", df2, least=1)
    pivot = CohensF(f, df1, df2, df1 + df2 + 1)
    settings = read_options(options, {NAME: POSITIVE})[NAME]
    if settings.side:
        raise InputError("F has no direction, so alternative can only be a distribution.")
    parameter = Parameter(
        NAME,
        "Cohen's f, the SD of the group means over the SD within groups",
        settings,
        0.0,
        pivot=partial(CohensF, f, df1, df2, pivot.n),
        likelihood=pivot.curve,
        default_prior=_implied_prior(df1, checked_number("prior_scale", prior_scale, SCALES)),
        test_from=pivot.test,
    )
    low, high = eta_squared_interval(f, df1, df2, (1 - settings.level) / 2)
    model = (
        f"The F was taken to come from a one-way design of {df1 + 1} equal, independent "
        f"groups with {pivot.n} subjects in all."
    )
    return Result(
        title="From a reported F",
        parameters=(parameter,),
        n=pivot.n,
        details=(
            f"F({df1}, {df2}) = {f:g}",
            f"η² = {f * df1 / (f * df1 + df2):.3f}, {100 * settings.level:g}% CI "
            f"[{low:.3f}, {high:.3f}]",
        ),
        notes=(f"{model} That does not hold for a repeated-measures F.",),
        method=f"{model} Its likelihood is the noncentral F.",
        references=wording.REFERENCES,
    )


def _implied_prior(df1: int, scale: float) -> Prior:
    """Cohen's f when the df1 orthonormal effects are multivariate Cauchy with this scale."""
    return CauchyLength(df1, scale / math.sqrt(df1 + 1), f"Rouder's prior with scale {scale:.4g}")
