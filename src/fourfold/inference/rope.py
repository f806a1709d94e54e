"""The region of practical equivalence, and the decisions that rest on it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from fourfold.errors import AccuracyError
from fourfold.inference.cells import Interval
from fourfold.inference.hypotheses import cut_to, outside

if TYPE_CHECKING:
    from fourfold.inference.parameter import Parameter
    from fourfold.inference.posterior import Posterior

Decision = Literal["reject", "accept", "undecided"]


def decide(hdi: Interval, low: float, high: float) -> Decision:
    """Accept the null if the whole HDI is inside the ROPE, and reject it if none of it is."""
    if low <= hdi.low and hdi.high <= high:
        return "accept"
    if all(piece.high < low or piece.low > high for piece in hdi.pieces):
        return "reject"
    return "undecided"


@dataclass(frozen=True, eq=False, repr=False)
class Rope:
    low: float
    high: float
    _parameter: "Parameter"
    _posterior: "Posterior"

    @property
    def decision(self) -> Decision:
        return decide(self._posterior.hdi(), self.low, self.high)

    @cached_property
    def mass(self) -> float:
        """The share of the whole posterior that lies in the ROPE."""
        return self._posterior.prob(self.low, self.high)

    @cached_property
    def log_bf_inside(self) -> float | None:
        """Inside against outside. ``None`` unless a proper prior has mass on both sides."""
        prior, curve = self._parameter.prior_for_regions, self._parameter.curve
        if prior is None or curve is None:
            return None
        try:
            inside = cut_to(prior, (self.low, self.high))
            beyond = cut_to(prior, outside(self.low, self.high))
            if inside is None or beyond is None:
                return None
            return curve.log_marginal(inside).log - curve.log_marginal(beyond).log
        except AccuracyError:
            # One side lies so far out in the prior's tail that it has no mass to speak of.
            return None

    @cached_property
    def p(self) -> float | None:
        """The larger p of the one-sided tests against each finite end."""
        pivot = self._parameter.sampling
        if pivot is None:
            return None
        logs = [pivot.log_tails(self.low)[1]] if self.low > pivot.support[0] else []
        logs += [pivot.log_tails(self.high)[0]] if self.high < pivot.support[1] else []
        return math.exp(max(logs))

    def __repr__(self) -> str:
        return f"<ROPE {self.low:g} to {self.high:g}: {self.decision}, mass {self.mass:.4g}>"
