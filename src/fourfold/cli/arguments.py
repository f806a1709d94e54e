"""Types for the arguments of subcommands."""

from collections.abc import Sequence
from typing import Annotated

from cyclopts import Parameter, Token

from fourfold.cli.notation import fraction, number


def whole_number(text: str) -> int:
    value = number(text)
    if value is None or not value.is_integer():
        raise ValueError(f"{text!r} is not a whole number.")
    return int(value)


def _one(_: object, tokens: Sequence[Token]) -> int:
    return whole_number(tokens[0].value)


def _several(_: object, tokens: Sequence[Token]) -> tuple[int, ...]:
    return tuple(whole_number(token.value) for token in tokens)


def _ratio(_: object, tokens: Sequence[Token]) -> float:
    value = fraction(tokens[0].value)
    if value is None:
        raise ValueError(f"{tokens[0].value!r} is not a number, such as 0.25 or 1/4.")
    return value


# The parser's own int would round 14.6 to 15.
Count = Annotated[int, Parameter(converter=_one)]
CountPair = Annotated[tuple[int, int], Parameter(converter=_several)]
Counts = Annotated[tuple[int, ...], Parameter(converter=_several, consume_multiple=1)]
Ratio = Annotated[float | None, Parameter(converter=_ratio)]
File = Annotated[str | None, Parameter(metavar="FILE")]
Words = Annotated[tuple[str, ...], Parameter(consume_multiple=1)]
"""An option that takes one or more values, and may be repeated."""
RopeEnds = Annotated[Words, Parameter(metavar="[NAME] LOW HIGH")]
