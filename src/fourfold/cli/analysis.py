"""The options that every analysis shares: hypotheses, priors and intentions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from cyclopts import Group, Parameter

from fourfold.cli.arguments import Count, Ratio, RopeEnds, Words
from fourfold.cli.distributions import parse_distribution, posterior
from fourfold.cli.notation import Vocabulary, by_name, interpret, named, number
from fourfold.errors import InputError


@Parameter(name="*", group=Group("Hypotheses and intentions", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class Analysis:
    null: Ratio = None
    "The null value of the main parameter: 100, 0.25 or 1/3."

    prior: Annotated[Words, Parameter(metavar="PRIOR...")] = ()
    'What is believed beforehand: "beta(2, 2)", or by parameter, "d=t(3, 0.35, 0.1)".'

    alternative: Words = ()
    'two-sided, greater, less, or what a theory predicts: "d=normal(0.35, 0.1)".'

    prior_prob_null: Ratio = None
    "The probability of the null before the data. 0.5 unless given."

    rope: RopeEnds = ()
    "The region of practical equivalence: 0.45 0.55, or d -0.1 0.1. An end may be inf or -inf."

    level: float | None = None
    "The level of both kinds of interval. 0.95 unless given."

    stopping: str | None = None
    'How sampling was meant to end: successes, failures, "duration(24)" or "looks([20, 40])".'

    other_tests: Count | None = None
    "How many more independent tests were intended."

    def keywords(self) -> dict[str, Any]:
        """The options that were given, as the library's analyses take them."""
        options = vars(self) | {
            "prior": _distributions(self.prior, "--prior"),
            "alternative": _distributions(self.alternative, "--alternative"),
            "rope": parse_rope(self.rope),
            "stopping": self.stopping and parse_stopping(self.stopping, "--stopping"),
        }
        return {name: value for name, value in options.items() if value is not None}


ANALYSIS = Analysis()


def parse_rope(words: Sequence[str]) -> Any:
    """Two ends, or a dict of them by parameter.

    >>> parse_rope(["d", "-0.1", "0.1", "difference=(-inf, 2)"])
    {'d': (-0.1, 0.1), 'difference': (-inf, 2.0)}
    """
    ropes: list[tuple[str | None, list[float]]] = []
    for name, rest in map(named, words):
        ends = [number(end) for end in re.split(r"[\s,()\[\]]+", rest) if end]
        if name is None and None in ends:
            name, ends = rest, []
        if name is not None or not ropes:
            ropes.append((name, []))
        ropes[-1][1].extend(end for end in ends if end is not None)
        if None in ends:
            raise _unclear_rope(words)
    if any(len(ends) != 2 for _, ends in ropes):
        raise _unclear_rope(words)
    return by_name([(name, tuple(ends)) for name, ends in ropes], "--rope")


def parse_stopping(text: str, option: str, extras: Vocabulary | None = None) -> Any:
    """A stopping intention, or ``None`` for ``fixed``."""
    from fourfold import stop

    vocabulary: Vocabulary = {
        "fixed": lambda: None,
        "successes": stop.successes,
        "failures": stop.failures,
        "duration": stop.duration,
        "looks": stop.looks,
        **(extras or {}),
    }
    call = f"{text}()" if text.isidentifier() else text
    return interpret(call, option, vocabulary, "duration(24)")


def parse_goal(text: str, option: str) -> Any:
    """A goal such as ``hdi_width(0.5, on=d)``, or a rule made of goals with ``when(...)``."""
    from fourfold import goals, stop

    vocabulary = {name: getattr(goals, name) for name in goals.__all__ if name.islower()}
    call = f"{text}()" if text.isidentifier() else text
    return interpret(call, option, {**vocabulary, "when": stop.when}, "bf_alternative(10)")


def _distributions(texts: Sequence[str], option: str) -> Any:
    entries = [
        (name, parse_distribution(text, option, {"posterior": partial(posterior, parameter=name)}))
        for name, text in map(named, texts)
    ]
    return by_name(entries, option)


def _unclear_rope(words: Sequence[str]) -> InputError:
    return InputError(
        "--rope takes two numbers, low and high, or a parameter's name and two numbers, as in "
        f"--rope d -0.1 0.1; got {' '.join(words)!r:.200}."
    )
