"""An F statistic as a paper reports it."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Unpack

import numpy as np
from scipy import special

from fourfold.analyses.anova import wording
from fourfold.analyses.anova.hierarchy import FIXED_SCALE
from fourfold.analyses.anova.interface import SCALES
from fourfold.analyses.anova.strata import eta_squared_interval
from fourfold.errors import InputError
from fourfold.inference.calls import recorded
from fourfold.inference.cells import Test
from fourfold.inference.curve import Curve
from fourfold.inference.options import Options, checked_count, checked_number, read_options
from fourfold.inference.parameter import Parameter
from fourfold.inference.pivots import Pivot, Statistic
from fourfold.inference.result import Result
from fourfold.numerics import noncentral_f, tails
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import POSITIVE, Range, around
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
    pivot = CohensF(f, checked_count("df1", df1, least=1), checked_count("df2", df2, least=1))
    settings = read_options(options, {NAME: POSITIVE})[NAME]
    if settings.side:
        raise InputError("F has no direction, so alternative can only be a distribution.")
    parameter = Parameter(
        NAME,
        "Cohen's f, the SD of the group means over the SD within groups",
        settings,
        0.0,
        pivot=partial(CohensF, f, pivot.df1, pivot.df2),
        likelihood=pivot.curve,
        default_prior=ImpliedPrior(pivot.df1, checked_number("prior_scale", prior_scale, SCALES)),
        test_from=pivot.test,
    )
    low, high = eta_squared_interval(f, pivot.df1, pivot.df2, (1 - settings.level) / 2)
    model = (
        f"The F was taken to come from a one-way design of {pivot.df1 + 1} equal, independent "
        f"groups with {pivot.n} subjects in all."
    )
    return Result(
        title="From a reported F",
        parameters=(parameter,),
        n=pivot.n,
        details=(
            f"F({pivot.df1}, {pivot.df2}) = {f:g}",
            f"η² = {f * df1 / (f * df1 + df2):.3f}, {100 * settings.level:g}% CI "
            f"[{low:.3f}, {high:.3f}]",
        ),
        notes=(f"{model} That does not hold for a repeated-measures F.",),
        method=f"{model} Its likelihood is the noncentral F.",
        references=wording.REFERENCES,
    )


@dataclass(frozen=True)
class CohensF(Pivot):
    """F is noncentral, with noncentrality n times the square of Cohen's f."""

    f: float
    df1: int
    df2: int
    support = POSITIVE

    @property
    def n(self) -> int:
        return self.df1 + self.df2 + 1

    @property
    def value(self) -> float:
        return math.sqrt(self.f * self.df1 / self.df2)

    def statistic(self, null: float) -> Statistic:
        return "F", self.f, (self.df1, self.df2)

    def log_tails(self, parameter: float) -> tuple[float, float]:
        return noncentral_f.log_tails(self.n * parameter**2, self.f, self.df1, self.df2)

    def interval(self, tail: float) -> Range:
        low, high = noncentral_f.interval(self.f, self.df1, self.df2, tail)
        return math.sqrt(low / self.n), math.sqrt(high / self.n)

    def test(self) -> Test:
        log_p = float(tails.log_f_sf(self.f, self.df1, self.df2))
        return Test(log_p, self.f, (self.df1, self.df2), "F")

    def curve(self) -> Curve:
        centre = math.sqrt(max(self.f - 1, 0) * self.df1 / self.n)
        width = math.sqrt(1 / self.n + centre**2 / (2 * self.df2))
        return Curve(self._log_likelihood, around(centre, width), POSITIVE)

    def _log_likelihood(self, size: Array) -> Array:
        noncentrality = self.n * np.minimum(size, 1e60) ** 2
        return noncentral_f.log_ratio(noncentrality, self.f, self.df1, self.df2)


@dataclass(frozen=True)
class ImpliedPrior(Prior):
    """Cohen's f when the df1 orthonormal effects are multivariate Cauchy with this scale."""

    df1: int
    scale: float

    @property
    def label(self) -> str:
        return f"Rouder's prior with scale {self.scale:.4g}"

    @property
    def support(self) -> Range:
        return POSITIVE

    @property
    def landmarks(self) -> Array:
        return np.array([self.scale * share for share in (0, 0.15, 0.3, 0.6, 1.2, 4)])

    def logpdf(self, x: Array) -> Array:
        unit = self.scale / math.sqrt(self.df1 + 1)
        length = np.maximum(x, 0) / unit
        logs = special.xlogy(self.df1 - 1, length) - (self.df1 + 1) * np.log(np.hypot(1, length))
        constant = math.log(2 / unit) - special.betaln(self.df1 / 2, 0.5)
        return np.where((x >= 0) & (x < np.inf), logs + constant, -np.inf)
