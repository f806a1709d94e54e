"""The keyword options that every analysis takes, checked and sorted by parameter."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, TypedDict

from fourfold.errors import InputError
from fourfold.inference.pivots import Pivot
from fourfold.inference.posterior import Posterior, checked_level
from fourfold.numerics.integrals import Range
from fourfold.priors.adapters import as_prior, confine
from fourfold.priors.base import Prior, spell_number

SIDES = {"two-sided": 0, "greater": 1, "less": -1}
_UNITLESS = {"", "effect", "mu", "new_study"}


class Options(TypedDict, total=False):
    """Any of ``prior``, ``alternative`` and ``rope`` may be a dict by parameter."""

    prior: Any
    """A distribution, an earlier posterior, or "kruschke" for that author's vague priors."""
    alternative: Any
    """"two-sided", "greater", "less", or the distribution that a theory predicts."""
    prior_prob_null: float
    """The probability of the null before the data: 0.5 unless given."""
    rope: Any
    """The region of practical equivalence, ``(low, high)``. None is ever assumed."""
    level: float
    """The level of both kinds of interval: 0.95 unless given."""
    stopping: "Stopping | None"
    """How sampling was meant to end, from ``fourfold.stop``: at a fixed n unless given."""
    other_tests: int
    """How many more independent tests of the same size were intended."""


class Stopping(ABC):
    """A stopping intention, which changes the sampling distribution and nothing else."""

    @property
    @abstractmethod
    def label(self) -> str: ...

    @property
    @abstractmethod
    def code(self) -> str:
        """The call in ``fourfold.stop`` that makes it."""

    @abstractmethod
    def adapt(self, pivot: Pivot, null: float, sizes: tuple[int, ...]) -> Pivot | None:
        """The pivot under this intention, or ``None`` if the intention does not apply to it."""


@dataclass(frozen=True)
class Settings:
    """The options as they bear on one parameter."""

    prior: Prior | None = None
    theory: Prior | None = None
    side: int = 0
    rope: Range | None = None
    level: float = 0.95
    prior_prob_null: float = 0.5
    stopping: Stopping | None = None
    other_tests: int = 0
    vague: bool = False
    """Whether ``prior="kruschke"`` was asked for."""


_DEFAULTS = Settings()


def read_options(
    options: Options,
    ranges: Mapping[str, Range],
    *,
    units: Sequence[str] = (),
    one_null: Sequence[str] = (),
    kruschke: bool = False,
) -> dict[str, Settings]:
    """Settings for each parameter named in ``ranges``, the main one first.

    ``units`` lists parameters that a bare prior or ROPE could equally mean, which is refused.
    Those in ``one_null`` share one test, and so one direction.
    """
    if not options:
        return dict.fromkeys(ranges, _DEFAULTS)
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    if unknown := sorted(set(given) - set(Options.__annotations__)):
        raise InputError(
            f"There is no option {unknown[0]!r}. The shared ones are "
            f"{', '.join(Options.__annotations__)}."
        )
    common = _common(given, kruschke)
    if common.vague:
        del given["prior"]
    found: dict[str, dict[str, Any]] = {name: {} for name in ranges}
    for option in ("prior", "alternative", "rope"):
        for name, value in _by_parameter(option, given.get(option), list(ranges), units).items():
            if option == "rope":
                found[name]["rope"] = _rope(value, name, ranges[name])
            elif option == "alternative" and isinstance(value, str):
                for sharer in one_null if name in one_null else [name]:
                    found[sharer]["side"] = _side(value)
            else:
                field = "prior" if option == "prior" else "theory"
                found[name][field] = checked_prior(value, option, name, ranges[name])
    return {name: replace(common, **own) if own else common for name, own in found.items()}


def checked_prior(given: object, argument: str, name: str, allowed: Range) -> Prior:
    """A user's distribution as a prior for the named parameter."""
    if isinstance(given, Posterior) and given.name != name and not {given.name, name} & _UNITLESS:
        raise InputError(
            f"{argument} is an earlier posterior of {given.name}, but is given for {name}. "
            f"Pass result[{name!r}].posterior."
        )
    return confine(as_prior(given, argument), allowed, argument, name)


def checked_number(name: str, value: object, allowed: Range = (-math.inf, math.inf)) -> float:
    """A finite number strictly inside a range."""
    if isinstance(value, float | int | Real) and allowed[0] < float(value) < allowed[1]:
        return float(value)
    low, high = map(spell_number, allowed)
    wanted = {
        (True, True): f"a number between {low} and {high}",
        (True, False): f"a finite number above {low}",
        (False, True): f"a finite number below {high}",
        (False, False): "a finite number",
    }[math.isfinite(allowed[0]), math.isfinite(allowed[1])]
    raise InputError(f"{name} must be {wanted}; got {value!r:.60}.")


def checked_count(name: str, value: object, least: int = 0) -> int:
    """A whole number, which may be stored as a float."""
    if isinstance(value, int | Integral | Real) and not isinstance(value, bool):
        number = float(value)
        if least <= number <= 1e15 and number.is_integer():
            return int(number)
    raise InputError(f"{name} must be a whole number from {least} to 1e15; got {value!r:.60}.")


def _common(given: Mapping[str, Any], kruschke: bool) -> Settings:
    named = given.get("prior") if isinstance(given.get("prior"), str) else None
    if named is not None and not (kruschke and named.lower() == "kruschke"):
        named_ones = (
            'The one named prior is "kruschke"' if kruschke else "This analysis has no named prior"
        )
        raise InputError(
            f"prior must be a distribution, such as stats.norm(0, 1); got {named!r}. {named_ones}."
        )
    stopping = given.get("stopping")
    if stopping is not None and not isinstance(stopping, Stopping):
        raise InputError(
            "stopping must be fourfold.stop.successes(), failures(), duration() or looks(); got "
            f"{stopping!r:.60}. A rule from stop.when() is for power() and sequence()."
        )
    return Settings(
        level=checked_level(given.get("level", 0.95)),
        prior_prob_null=checked_number(
            "prior_prob_null", given.get("prior_prob_null", 0.5), (0, 1)
        ),
        stopping=stopping,
        other_tests=checked_count("other_tests", given.get("other_tests", 0)),
        vague=named is not None,
    )


def _by_parameter(
    option: str, value: Any, names: list[str], units: Sequence[str]
) -> dict[str, Any]:
    if value is None:
        return {}
    if isinstance(value, Mapping):
        if unknown := [key for key in value if key not in names]:
            raise InputError(
                f"{option} names {unknown[0]!r}, which is not a parameter here. "
                f"The parameters are {', '.join(names)}."
            )
        return {name: entry for name, entry in value.items() if entry is not None}
    if isinstance(value, Posterior) and value.name in names:
        return {value.name: value}
    if units and not isinstance(value, str):
        shown = repr(tuple(value)) if isinstance(value, tuple | list) else "..."
        spellings = " or ".join(f'{option}={{"{name}": {shown}}}' for name in units)
        raise InputError(f"{option} needs its units, which are never guessed: {spellings}.")
    return {names[0]: value}


def _side(word: str) -> int:
    if word not in SIDES:
        raise InputError(
            f'alternative must be "two-sided", "greater", "less" or a distribution; got {word!r}.'
        )
    return SIDES[word]


def _rope(value: Any, name: str, allowed: Range) -> Range:
    try:
        low, high = map(float, () if isinstance(value, str) else value)
    except (TypeError, ValueError):
        raise InputError(f"rope must be two numbers, (low, high); got {value!r:.60}.") from None
    if not low < high:
        raise InputError(f"rope must have its low end first; got ({low}, {high}).")
    if high <= allowed[0] or low >= allowed[1] or (low <= allowed[0] and high >= allowed[1]):
        raise InputError(
            f"rope ({low}, {high}) must hold some, but not all, of the range of {name}, "
            f"{spell_number(allowed[0])} to {spell_number(allowed[1])}."
        )
    return low, high
