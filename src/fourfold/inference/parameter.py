"""One parameter's four cells, each worked out when it is first read."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from fourfold.errors import AccuracyError, InputError
from fourfold.inference.cells import Estimate, Evidence, Interval, Test
from fourfold.inference.curve import Curve
from fourfold.inference.multiplicity import OneOfMany, log_any
from fourfold.inference.options import Settings
from fourfold.inference.pivots import Pivot, log_p_value
from fourfold.inference.posterior import DensityPosterior, Posterior
from fourfold.inference.rope import Rope
from fourfold.priors.base import Prior, spell_number
from fourfold.priors.derived import Truncated

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from fourfold.inference.comparison import Comparison
    from fourfold.inference.sensitivity import Sensitivity
    from fourfold.inference.view import View

TOO_VAGUE = "Kruschke's vague priors are for estimation, and would favour any null"


@dataclass(frozen=True, eq=False, repr=False)
class Parameter:
    """An analysis gives a pivot, a likelihood and a default prior, and the cells follow.

    Where a cell does not follow from those, it gives a function for that cell instead. A cell
    that has no meaning is ``None``, and ``why_not`` says why.
    """

    name: str
    label: str
    """What the parameter is, with the real labels and the direction of any difference."""
    settings: Settings
    null: float | None = None
    pivot: Callable[[], Pivot | None] | None = None
    likelihood: Callable[[], Curve] | None = None
    default_prior: Prior | None = None
    """``None`` is flat, which gives a posterior but no Bayes factor."""
    default_theory: Prior | None = None
    """H1, where it is not the prior."""
    sizes: tuple[int, ...] = ()
    """The size of each group, if stopping intentions apply."""
    shares: "Parameter | None" = None
    """The parameter whose Bayes factor this one reports until it has a prior of its own."""
    test_from: Callable[[], Test | None] | None = None
    estimate_from: Callable[[], Estimate | None] | None = None
    evidence_from: Callable[[], Evidence | None] | None = None
    posterior_from: Callable[[], Posterior | None] | None = None
    posterior_given: Callable[[Prior], Posterior] | None = None
    """This parameter's posterior if ``shares`` had another prior."""
    statements: tuple[str, str] | None = None
    """H0 and H1 in words, where the Bayes factor is not of a point against a prior."""
    reasons: Mapping[str, str] = field(default_factory=dict)
    """Why a cell is ``None``, by the cell's name."""

    def __post_init__(self) -> None:
        cut = self.alternative if self.settings.side else None
        if isinstance(cut, Truncated) and not _has_mass(cut):
            raise InputError(
                f"alternative puts {self.name} on the side of {self.null} where the prior "
                f"{cut.whole.label} has no mass. Change the direction or the prior."
            )

    @property
    def prior(self) -> Prior | None:
        return self.settings.prior or self.default_prior

    @property
    def prior_for_regions(self) -> Prior | None:
        """The proper prior that is cut to a region, to say what the region predicts."""
        return None if self.settings.vague else self.prior or self.default_theory

    @cached_property
    def alternative(self) -> Prior | None:
        """The distribution of the parameter under H1."""
        settings = self.settings
        whole = settings.theory or settings.prior or self.default_theory or self.default_prior
        if whole is None or self.null is None or (settings.vague and not settings.theory):
            return None
        if settings.side > 0:
            return Truncated(whole, self.null, math.inf)
        return Truncated(whole, -math.inf, self.null) if settings.side else whole

    @property
    def tested(self) -> "Parameter":
        """The parameter in whose units the Bayes factor's hypotheses are stated."""
        return self.shares if self.shares and self.alternative is None else self

    @property
    def hypotheses(self) -> tuple[str, str] | None:
        """H0 and H1 in words."""
        tested = self.tested
        if tested.statements or tested.alternative is None or tested.null is None:
            return tested.statements
        return (
            f"{tested.name} = {spell_number(tested.null)}",
            f"{tested.name} ~ {tested.alternative}",
        )

    @cached_property
    def curve(self) -> Curve | None:
        return self.likelihood() if self.likelihood else None

    @cached_property
    def sampling(self) -> Pivot | None:
        """The pivot under the stated stopping and testing intentions."""
        pivot = self.pivot() if self.pivot else None
        if pivot and (stopping := self.settings.stopping):
            applies = self.sizes and self.null is not None
            pivot = stopping.adapt(pivot, self.null or 0.0, self.sizes) if applies else None
        if pivot and self.settings.other_tests:
            return OneOfMany(pivot, self.settings.other_tests + 1)
        return pivot

    @cached_property
    def test(self) -> Test | None:
        if self.test_from:
            test = None if self.settings.stopping else self.test_from()
            if test and self.settings.other_tests:
                return replace(test, log_p=log_any(test.log_p, self.settings.other_tests + 1))
            return test
        if self.null is None or self.sampling is None:
            return None
        log_p = log_p_value(*self.sampling.log_tails(self.null), self.settings.side)
        symbol, statistic, df = self.sampling.statistic(self.null)
        return Test(float(log_p), statistic, df, symbol)

    @cached_property
    def estimate(self) -> Estimate | None:
        if self.estimate_from:
            return self.estimate_from()
        if self.sampling is None:
            return None
        ends = self.sampling.interval((1 - self.settings.level) / 2)
        return Estimate(self.sampling.value, Interval(*ends))

    @cached_property
    def evidence(self) -> Evidence | None:
        if self.evidence_from:
            return self.evidence_from()
        if self.alternative is None:
            return self.shares.evidence if self.shares else None
        if self.curve is None or self.null is None:
            return None
        own = self._from_curve if self.alternative is self.prior and not self.curve.cauchy else None
        found = self.curve.log_bayes_factor(self.alternative, self.null, own)
        return Evidence(found.log, found.error, self.settings.prior_prob_null)

    @cached_property
    def posterior(self) -> Posterior | None:
        return self.posterior_from() if self.posterior_from else self._from_curve

    @cached_property
    def _from_curve(self) -> DensityPosterior | None:
        curve = self.curve
        return curve.posterior(self.prior, self.name, self.settings.level) if curve else None

    @cached_property
    def rope(self) -> Rope | None:
        if self.settings.rope is None or self.posterior is None:
            return None
        return Rope(*self.settings.rope, self, self.posterior)

    def why_not(self, cell: str) -> str:
        """Why "test", "estimate", "evidence" or "posterior" is ``None``."""
        if cell in self.reasons:
            return self.reasons[cell]
        if cell in ("test", "estimate") and self.settings.stopping:
            return f"the stopping intention does not apply to {self.name}"
        if cell in ("test", "evidence") and self.null is None:
            return f"{self.name} has no null value"
        if cell == "evidence" and self.settings.vague:
            return TOO_VAGUE
        if cell == "evidence":
            return f"a Bayes factor needs a proper prior on {self.name}, and none was given"
        return f"not defined for {self.name}"

    def compare(
        self,
        hypotheses: Mapping[str, object],
        prior_probabilities: Mapping[str, float] | None = None,
    ) -> "Comparison":
        """Weigh hypotheses: numbers are points, pairs are regions, distributions are themselves."""
        from fourfold.inference.comparison import compare

        return compare(self, hypotheses, prior_probabilities)

    def sensitivity(self) -> "Sensitivity | View":
        """How the Bayesian cells move with the prior, and where a conclusion would change.

        Where the Bayes factor compares whole models, the answer is a table of refits instead.
        """
        from fourfold.inference.sensitivity import Sensitivity

        return Sensitivity.of(self)

    def plot(self, kind: str | None = None, **options: Any) -> "Figure":
        """A figure of this parameter alone."""
        from fourfold.plots import plot

        return plot(self, kind, **options)

    def __repr__(self) -> str:
        from fourfold.present.terminal import parameter_text

        return parameter_text(self)


def _has_mass(cut: Truncated) -> bool:
    """A side hundreds of SDs from the prior is a slip of direction, not a hypothesis."""
    low, high = cut.support
    try:
        return low < high and cut.log_kept > -1e5
    except AccuracyError:
        return False
