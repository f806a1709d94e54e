"""Model formulas, which are parsed and never evaluated.

``+`` adds terms, ``:`` interacts them, ``*`` does both, and parentheses group. Everything else
is part of a column's name, spaces included; backticks protect a name that holds an operator.
"""

import re
from typing import NamedTuple

from fourfold.errors import InputError

Term = tuple[str, ...]

_TOKEN = re.compile(
    r"\s*(?:`(?P<quoted>[^`]+)`|(?P<operator>[~+*:()])"
    r"|(?P<name>[^~+*:()`\s](?:[^~+*:()`]|\([^~+*:()`]*\))*))"
)
_MOST_TERMS = 500
_DEEPEST = 20


class Formula(NamedTuple):
    outcome: str
    terms: tuple[Term, ...]
    """Main effects first, then interactions by their order. ``y ~ 1`` has none."""

    @property
    def predictors(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for term in self.terms for name in term))


def parse_formula(text: str) -> Formula:
    """Read a formula.

    >>> parse_formula("reaction time (ms) ~ arm * week")
    Formula(outcome='reaction time (ms)', terms=(('arm',), ('week',), ('arm', 'week')))
    """
    parser = _Parser(text)
    outcome = parser.name()
    if not parser.take("~"):
        raise parser.refusal("it needs one outcome, then ~")
    formula = Formula(outcome, parser.whole())
    if outcome in formula.predictors:
        raise parser.refusal(f"{outcome!r} is on both sides")
    return formula


def parse_terms(text: str) -> tuple[Term, ...]:
    """Read the right-hand side of a formula alone."""
    return _Parser(text).whole()


class _Parser:
    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise InputError(f'A formula is text, such as "y ~ a + b"; got {type(text).__name__}.')
        self.text = text
        self.tokens: list[tuple[bool, str]] = []
        position = 0
        while text[position:].strip():
            match = _TOKEN.match(text, position)
            if match is None:
                raise self.refusal("a backtick is not closed")
            word = match["operator"] or match["quoted"] or match["name"].strip()
            self.tokens.insert(0, (match["operator"] is not None, word))
            position = match.end()

    def refusal(self, cause: str) -> InputError:
        return InputError(
            f'Cannot read the formula {self.text!r:.200}: {cause}. Write it like "y ~ a + b * c", '
            "with backticks around a name that holds one of ~ + * : ( )."
        )

    def take(self, operator: str) -> bool:
        if self.tokens and self.tokens[-1] == (True, operator):
            self.tokens.pop()
            return True
        return False

    def name(self) -> str:
        if not self.tokens or self.tokens[-1][0]:
            place = f"before {self.tokens[-1][1]}" if self.tokens else "at the end"
            raise self.refusal(f"a column's name is missing {place}")
        return self.tokens.pop()[1]

    def whole(self) -> tuple[Term, ...]:
        terms = self.sum(0)
        if self.tokens:
            raise self.refusal(f"{self.tokens[-1][1]!r} is out of place")
        return tuple(sorted(filter(None, terms), key=len))

    def sum(self, depth: int) -> list[Term]:
        terms = self.product(depth)
        while self.take("+"):
            terms = self.distinct(terms + self.product(depth))
        return terms

    def product(self, depth: int) -> list[Term]:
        terms = self.interaction(depth)
        while self.take("*"):
            others = self.interaction(depth)
            terms = self.distinct(terms + others + _crossed(terms, others))
        return terms

    def interaction(self, depth: int) -> list[Term]:
        terms = self.atom(depth)
        while self.take(":"):
            terms = self.distinct(_crossed(terms, self.atom(depth)))
        return terms

    def atom(self, depth: int) -> list[Term]:
        if not self.take("("):
            name = self.name()
            return [() if name == "1" else (name,)]
        if depth > _DEEPEST:
            raise self.refusal(f"its parentheses are nested more than {_DEEPEST} deep")
        terms = self.sum(depth + 1)
        if not self.take(")"):
            raise self.refusal("a parenthesis is not closed")
        return terms

    def distinct(self, terms: list[Term]) -> list[Term]:
        found: dict[frozenset[str], Term] = {}
        for term in terms:
            found.setdefault(frozenset(term), term)
        if len(found) > _MOST_TERMS:
            raise self.refusal(f"it has more than {_MOST_TERMS} terms")
        return list(found.values())


def _crossed(first: list[Term], second: list[Term]) -> list[Term]:
    return [tuple(dict.fromkeys(left + right)) for left in first for right in second]
