"""What a study may set out to achieve, and how far a result is from achieving it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np
from scipy import special

from fourfold.errors import InputError
from fourfold.inference.cells import Interval
from fourfold.inference.parameter import Parameter
from fourfold.inference.result import Result
from fourfold.numerics.integrals import Range
from fourfold.priors.base import spell_number

Cell = TypeVar("Cell")

# Counts can give a Bayes factor of exactly 3, which rounding must not decide.
_TIE = 1e-9
_OTHER_UNITS = ("d", "risk_ratio")


@dataclass(frozen=True)
class Claim:
    """What reaching a goal asserts about a parameter."""

    name: str
    rejects: bool | None = None
    """Whether the parameter is said to lie outside ``null`` or inside it. A width says neither."""
    null: Range = (0.0, 0.0)
    centre: float | None = None
    """The value on either side of which a rejection has a sign."""
    direction: int = 0
    tests_null: bool = False
    """Whether it rests on a test of the point null, and not on an interval."""


class Goal(ABC):
    """Call a goal on a result to learn whether the result reaches it."""

    @property
    @abstractmethod
    def label(self) -> str: ...

    @abstractmethod
    def __call__(self, result: Any) -> bool: ...

    @property
    def parts(self) -> tuple["Goal", ...]:
        """The ways of reaching the goal, which exclude each other."""
        return (self,)

    def __repr__(self) -> str:
        return f"<{self.label}>"


@dataclass(frozen=True, repr=False)
class Custom(Goal):
    function: Callable[[Any], object]

    @property
    def label(self) -> str:
        return function_name(self.function, "own goal")

    def __call__(self, result: Any) -> bool:
        answer = self.function(result)
        if not (isinstance(answer, bool) or getattr(answer, "dtype", None) == "bool"):
            raise InputError(f"A goal must return True or False; got {answer!r:.60}.")
        return bool(answer)


@dataclass(frozen=True, repr=False, kw_only=True)
class Threshold(Goal):
    """A goal that is reached where any, or all, of a few smooth margins are positive."""

    on: str | None = None
    direction: int = 0

    @property
    @abstractmethod
    def _criterion(self) -> str: ...

    @property
    @abstractmethod
    def _call(self) -> tuple[str, float | None]:
        """The function of ``fourfold.goals`` that makes this goal, and its argument."""

    def __repr__(self) -> str:
        return _spelled_call(*self._call, self.on, self.direction)

    @abstractmethod
    def _margins(self, parameter: Parameter) -> tuple[float, ...]: ...

    @abstractmethod
    def _claim(self, parameter: Parameter) -> Claim: ...

    def _usual(self, result: Result) -> Parameter:
        return result.main

    @property
    def label(self) -> str:
        side = ("", " (greater)", " (less)")[self.direction]
        return f"{self._criterion}{f' for {self.on}' if self.on else ''}{side}"

    def parameter(self, result: Result) -> Parameter:
        if not isinstance(result, Result):
            raise InputError(
                f"The goal {self.label} reads a fourfold result, but the analysis returned "
                f"{type(result).__name__}. Give a function of that as the goal."
            )
        return self._usual(result) if self.on is None else result[self.on]

    @property
    def needs_all(self) -> bool:
        return False

    def margins(self, result: Result) -> tuple[float, ...]:
        """How far the result is past each threshold, whatever the goal's direction."""
        return self._margins(self.parameter(result))

    def claim(self, result: Result) -> Claim:
        claim = self._claim(self.parameter(result))
        if self.direction and claim.centre is None:
            raise InputError(f"direction does not apply to {claim.name}, which has no sign.")
        return claim

    def __call__(self, result: Result) -> bool:
        if (min if self.needs_all else max)(self.margins(result)) <= 0:
            return False
        if not self.direction:
            return True
        centre = self.claim(result).centre
        assert centre is not None
        return self.direction * (point_estimate(self.parameter(result)) - centre) > 0

    def _cell(self, parameter: Parameter, name: str, cell: Cell | None) -> Cell:
        if cell is None:
            raise InputError(f"The goal {self.label} cannot be judged: {parameter.why_not(name)}.")
        return cell

    def _hdi(self, parameter: Parameter) -> Interval:
        return self._cell(parameter, "posterior", parameter.posterior).hdi()


@dataclass(frozen=True, repr=False, kw_only=True)
class NullTest(Threshold):
    """A verdict on the point null."""

    bound: float
    rejects: bool = True

    def _claim(self, parameter: Parameter) -> Claim:
        if parameter.null is None:
            return Claim(parameter.name, self.rejects, tests_null=True)
        null, side = parameter.null, parameter.settings.side
        span = -math.inf if side > 0 else null, math.inf if side < 0 else null
        return Claim(parameter.name, self.rejects, span, null, self.direction, tests_null=True)


class PBelow(NullTest):
    @property
    def _call(self) -> tuple[str, float]:
        return "p_below", self.bound

    @property
    def _criterion(self) -> str:
        return f"p < {spell_number(self.bound)}"

    def _margins(self, parameter: Parameter) -> tuple[float, ...]:
        log_p = self._cell(parameter, "test", parameter.test).log_p
        if parameter.settings.side or parameter.null is None or parameter.sampling is None:
            return (math.log(self.bound) - log_p - _TIE,)
        # As a normal score with a sign, a two-sided p has no kink at the null.
        size, critical = -special.ndtri_exp(np.array([log_p, math.log(self.bound)]) - math.log(2))
        score = math.copysign(min(size, 1e100), parameter.sampling.value - parameter.null)
        return score - critical - _TIE, -score - critical - _TIE


class BayesFactor(NullTest):
    @property
    def _call(self) -> tuple[str, float]:
        return "bf_alternative" if self.rejects else "bf_null", self.bound

    @property
    def _criterion(self) -> str:
        return f"{'BF10' if self.rejects else 'BF01'} ≥ {spell_number(self.bound)}"

    def _margins(self, parameter: Parameter) -> tuple[float, ...]:
        log_bf10 = self._cell(parameter, "evidence", parameter.evidence).log_bf10
        return ((log_bf10 if self.rejects else -log_bf10) - math.log(self.bound) + _TIE,)


class NullImprobable(NullTest):
    @property
    def _call(self) -> tuple[str, float]:
        return "prob_null_below", self.bound

    @property
    def _criterion(self) -> str:
        return f"P(H0) < {spell_number(self.bound)}"

    def _margins(self, parameter: Parameter) -> tuple[float, ...]:
        log_odds = self._cell(parameter, "evidence", parameter.evidence).log_odds_null
        return (math.log(self.bound / (1 - self.bound)) - log_odds - _TIE,)


@dataclass(frozen=True, repr=False, kw_only=True)
class Width(Threshold):
    width: float
    interval: Literal["CI", "HDI"]

    @property
    def _call(self) -> tuple[str, float]:
        return f"{self.interval.lower()}_width", self.width

    @property
    def _criterion(self) -> str:
        return f"{self.interval} width ≤ {spell_number(self.width)}"

    def _usual(self, result: Result) -> Parameter:
        for name in _OTHER_UNITS:
            if name in result and name != result.main.name:
                call = f"{self.interval.lower()}_width({spell_number(self.width)}"
                raise InputError(
                    "A width needs its units, which are never guessed: "
                    f'{call}, on="{result.main.name}") or {call}, on="{name}").'
                )
        return result.main

    def _margins(self, parameter: Parameter) -> tuple[float, ...]:
        if self.interval == "HDI":
            found = self._hdi(parameter)
        else:
            found = self._cell(parameter, "estimate", parameter.estimate).ci
        return (math.log(self.width) - math.log(min(found.width, 1e300)),)

    def _claim(self, parameter: Parameter) -> Claim:
        return Claim(parameter.name)


@dataclass(frozen=True, repr=False, kw_only=True)
class RopeDecision(Threshold):
    rejects: bool

    @property
    def _call(self) -> tuple[str, None]:
        return "rope_reject" if self.rejects else "rope_accept", None

    @property
    def _criterion(self) -> str:
        return f"HDI {'outside' if self.rejects else 'inside'} the ROPE"

    @property
    def needs_all(self) -> bool:
        return not self.rejects

    def _usual(self, result: Result) -> Parameter:
        having = [parameter for parameter in result.parameters if parameter.settings.rope]
        if len(having) > 1:
            spellings = " or ".join(f'on="{parameter.name}"' for parameter in having)
            raise InputError(f"Several parameters have a ROPE. Give the goal {spellings}.")
        return having[0] if having else result.main

    def _rope(self, parameter: Parameter) -> Range:
        if parameter.settings.rope is None:
            raise InputError(
                f"The goal {self.label} needs a ROPE, and none is ever assumed. Give the analysis "
                f'one among its options: rope={{"{parameter.name}": (low, high)}}.'
            )
        return parameter.settings.rope

    def _margins(self, parameter: Parameter) -> tuple[float, ...]:
        (low, high), hdi = self._rope(parameter), self._hdi(parameter)
        if not self.rejects:
            # An HDI and a ROPE that end on the same bound of the parameter do not part there.
            gaps = hdi.low - low or hdi.width, high - hdi.high or hdi.width
        elif hdi.gaps:
            gaps = (min(max(piece.low - high, low - piece.high) for piece in hdi.pieces),) * 2
        else:
            gaps = low - hdi.high, hdi.low - high
        return tuple(
            gap / hdi.width
            for gap, end in zip(gaps, (low, high), strict=True)
            if math.isfinite(end)
        )

    def _claim(self, parameter: Parameter) -> Claim:
        rope = self._rope(parameter)
        ends = [end for end in rope if math.isfinite(end)]
        return Claim(parameter.name, self.rejects, rope, sum(ends) / len(ends), self.direction)


@dataclass(frozen=True, repr=False)
class RopeDecided(Goal):
    on: str | None = None

    @property
    def label(self) -> str:
        return f"HDI inside or outside the ROPE{f' for {self.on}' if self.on else ''}"

    @property
    def parts(self) -> tuple[Goal, ...]:
        return RopeDecision(rejects=True, on=self.on), RopeDecision(rejects=False, on=self.on)

    def __call__(self, result: Result) -> bool:
        return any(part(result) for part in self.parts)

    def __repr__(self) -> str:
        return _spelled_call("rope_decided", None, self.on, 0)


def _spelled_call(name: str, number: float | None, on: str | None, direction: int) -> str:
    parts = [] if number is None else [repr(number).removesuffix(".0")]
    parts += [f"on={on!r}"] * bool(on)
    parts += [f"direction={'greater' if direction > 0 else 'less'!r}"] * bool(direction)
    return f"ff.goals.{name}({', '.join(parts)})"


def function_name(function: object, otherwise: str) -> str:
    name = str(getattr(function, "__name__", "<lambda>"))
    return otherwise if name == "<lambda>" else name


def as_goal(given: object, argument: str) -> Goal:
    if isinstance(given, Goal):
        return given
    if getattr(given, "__module__", None) == "fourfold.goals":
        name = getattr(given, "__name__", "")
        raise InputError(f"{argument} needs its brackets: fourfold.goals.{name}(...).")
    if not callable(given):
        raise InputError(
            f"{argument} must come from fourfold.goals, such as p_below(0.05), or be a function "
            f"of a result; got {given!r:.60}."
        )
    return Custom(given)


def point_estimate(parameter: Parameter) -> float:
    """The frequentist estimate, or the posterior's mode where there is none. NaN if neither."""
    if parameter.pivot and (pivot := parameter.pivot()):
        return pivot.value
    if parameter.estimate:
        return parameter.estimate.value
    return parameter.posterior.mode if parameter.posterior else math.nan
