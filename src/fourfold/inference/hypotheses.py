"""Regions of a parameter as hypotheses, and the step from a Bayes factor to probabilities."""

import math
from dataclasses import dataclass

import numpy as np

from fourfold.errors import InputError
from fourfold.inference.cells import Evidence
from fourfold.inference.options import checked_number
from fourfold.numerics.integrals import POSITIVE, Range
from fourfold.priors.base import Prior
from fourfold.priors.derived import Mixture, Truncated


@dataclass(frozen=True)
class Outside:
    low: float
    high: float

    def __repr__(self) -> str:
        return f"ff.outside({self.low}, {self.high})"


def outside(low: float, high: float) -> Outside:
    """The hypothesis that a parameter is below ``low`` or above ``high``, for ``compare``."""
    if not low < high:
        raise InputError(f"outside() needs the low end first; got {low} and {high}.")
    return Outside(float(low), float(high))


def cut_to(prior: Prior, region: Range | Outside) -> Prior | None:
    """The prior given that the parameter is in a region, or ``None`` if it has no mass there."""
    if isinstance(region, Outside):
        ranges = [(-math.inf, region.low), (region.high, math.inf)]
    else:
        ranges = [region]
    parts = [cut for ends in ranges if (cut := Truncated(prior, *ends)).log_kept > -math.inf]
    if len(parts) < 2:
        return parts[0] if parts else None
    logs = np.array([part.log_kept for part in parts])
    return Mixture(tuple(parts), tuple((logs - np.logaddexp(*logs)).tolist()))


def update_odds(
    *, bf10: float | None = None, bf01: float | None = None, prior_prob_null: float = 0.5
) -> Evidence:
    """Turn a reported Bayes factor and your own prior belief into the probability of the null.

    >>> round(update_odds(bf01=32, prior_prob_null=0.01).prob_null, 3)
    0.244
    """
    if (bf10 is None) == (bf01 is None):
        raise InputError("Give either bf10 (for the alternative) or bf01 (for the null).")
    if bf10 is None:
        log_bf10 = -math.log(checked_number("bf01", bf01, POSITIVE))
    else:
        log_bf10 = math.log(checked_number("bf10", bf10, POSITIVE))
    return Evidence(log_bf10, 0.0, checked_number("prior_prob_null", prior_prob_null, (0, 1)))
