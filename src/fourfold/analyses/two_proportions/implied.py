"""A measure whose prior follows from the one on another measure."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fourfold.errors import AccuracyError
from fourfold.inference.parameter import Parameter
from fourfold.inference.posterior import DensityPosterior
from fourfold.inference.rope import Rope


@dataclass(frozen=True, eq=False, repr=False)
class Implied(Parameter):
    beforehand: Callable[[], DensityPosterior | None] = field(kw_only=True)
    """Its distribution given no data."""

    @cached_property
    def rope(self) -> Rope | None:
        if self.settings.rope is None or self.posterior is None:
            return None
        return ImpliedRope(*self.settings.rope, self, self.posterior)


@dataclass(frozen=True, eq=False, repr=False)
class ImpliedRope(Rope):
    _parameter: Implied

    @cached_property
    def log_bf_inside(self) -> float | None:
        """The change in the odds on the ROPE, since no one likelihood curve goes with the prior."""
        before, after = self._parameter.beforehand(), self._posterior
        if before is None or not isinstance(after, DensityPosterior):
            return None
        try:
            change = self._log_odds(after) - self._log_odds(before)
        except AccuracyError:
            return None
        return change if math.isfinite(change) else None

    def _log_odds(self, belief: DensityPosterior) -> float:
        parts = (-math.inf, self.low), (self.low, self.high), (self.high, math.inf)
        below, inside, above = (belief.log_prob(*part).log for part in parts)
        return inside - float(np.logaddexp(below, above))
