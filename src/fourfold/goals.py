"""Goals for ``power``, ``sample_size`` and ``stop.when``.

A goal is about the main parameter unless ``on`` names another. A rejection counts on either side
unless ``direction`` is "greater" or "less". Any function from a result to ``True`` or ``False``
is a goal too, and each of these can be called on a result.

>>> import fourfold as ff
>>> p_below(0.05)(ff.proportion(14, 18)), bf_alternative(10)(ff.proportion(14, 18))
(True, False)
"""

import math
from typing import Literal

from fourfold.errors import InputError
from fourfold.inference.options import checked_number
from fourfold.numerics.integrals import POSITIVE
from fourfold.planning import criteria
from fourfold.planning.criteria import Goal

__all__ = [
    "Goal",
    "bf_alternative",
    "bf_null",
    "ci_width",
    "hdi_width",
    "p_below",
    "prob_null_below",
    "rope_accept",
    "rope_decided",
    "rope_reject",
]

Direction = Literal["greater", "less"] | None


def p_below(alpha: float = 0.05, *, on: str | None = None, direction: Direction = None) -> Goal:
    """p is below ``alpha``. With a point as the truth, its probability is classical power."""
    bound = checked_number("alpha", alpha, (0, 1))
    return criteria.PBelow(bound=bound, on=on, direction=_sign(direction))


def bf_alternative(factor: float, *, on: str | None = None, direction: Direction = None) -> Goal:
    """The Bayes factor favours the alternative by at least ``factor``."""
    return criteria.BayesFactor(bound=_factor(factor), on=on, direction=_sign(direction))


def bf_null(factor: float, *, on: str | None = None) -> Goal:
    """The Bayes factor favours the null by at least ``factor``: 10 means BF10 ≤ 1/10."""
    return criteria.BayesFactor(bound=_factor(factor), rejects=False, on=on)


def prob_null_below(
    probability: float, *, on: str | None = None, direction: Direction = None
) -> Goal:
    """The null's posterior probability, from the analysis's ``prior_prob_null``, is below this."""
    bound = checked_number("probability", probability, (0, 1))
    return criteria.NullImprobable(bound=bound, on=on, direction=_sign(direction))


def ci_width(width: float, *, on: str | None = None) -> Goal:
    """The confidence interval is at most this wide from end to end, in the units of ``on``."""
    return criteria.Width(width=checked_number("width", width, POSITIVE), interval="CI", on=on)


def hdi_width(width: float, *, on: str | None = None) -> Goal:
    """The HDI is at most this wide from end to end, in the units of ``on``."""
    return criteria.Width(width=checked_number("width", width, POSITIVE), interval="HDI", on=on)


def rope_reject(*, on: str | None = None, direction: Direction = None) -> Goal:
    """The HDI lies wholly outside the ROPE. ``on`` is the parameter that has one."""
    return criteria.RopeDecision(rejects=True, on=on, direction=_sign(direction))


def rope_accept(*, on: str | None = None) -> Goal:
    """The HDI lies wholly inside the ROPE: equivalence, or non-inferiority if an end is open."""
    return criteria.RopeDecision(rejects=False, on=on)


def rope_decided(*, on: str | None = None) -> Goal:
    """The HDI lies wholly inside the ROPE, or wholly outside it."""
    return criteria.RopeDecided(on)


def _sign(direction: Direction) -> int:
    if direction not in (None, "greater", "less"):
        raise InputError(f'direction must be "greater" or "less"; got {direction!r:.60}.')
    return {None: 0, "greater": 1, "less": -1}[direction]


def _factor(factor: float) -> float:
    checked = checked_number("factor", factor, (0, math.inf))
    if checked < 1:
        raise InputError(
            f"factor must be at least 1; got {checked:.4g}. For odds of {1 / checked:.4g} in "
            f"favour of the null, use bf_null({1 / checked:.4g})."
        )
    return checked
