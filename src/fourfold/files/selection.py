"""Conditions that select rows, such as ``age >= 18``. They are parsed, never evaluated."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fourfold.errors import InputError
from fourfold.files.cells import as_number, listed, tidy
from fourfold.files.columns import Column

_ORDERINGS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_QUOTED = r"""(?:"[^"]*"|'[^']*'|`[^`]*`)"""
_COLUMN = rf"""({_QUOTED}|[^=!<>"`]+?)"""
# Tried in this order, since "age in years" is a fine name for a column.
_FORMS = (
    re.compile(rf"{_COLUMN} ?(==|!=|<=|>=|=|<|>) ?(.+)"),
    re.compile(rf"{_COLUMN} (is (?:not )?missing)()"),
    re.compile(rf"{_COLUMN} ((?:not )?in) (.+)"),
)
_AND = re.compile(rf"(?<!\w){_QUOTED}|( and )")
_LIST_ITEM = re.compile(rf" ?({_QUOTED}|[^,]+) ?(?:,|$)")
_LONGEST = 2000


@dataclass(frozen=True)
class Condition:
    """A column compared with one or more values. With no values, the test is for a missing one."""

    text: str
    column: str
    relation: str
    values: tuple[str, ...]

    def met_by(self, column: Column) -> NDArray[np.bool_]:
        if self.relation in _ORDERINGS:
            compare = _ORDERINGS[self.relation]
            return np.asarray(compare(column.numbers(), _number(self.values[0]) or 0.0))
        return self._matches(column) if self.relation == "=" else ~self._matches(column)

    def _matches(self, column: Column) -> NDArray[np.bool_]:
        labels = column.labels(check_case=False)
        if not self.values:
            return labels.isna().to_numpy()
        levels = labels.dropna().unique().tolist()
        matches = np.zeros(len(labels), dtype=bool)
        for value in self.values:
            spellings = [level for level in levels if level.casefold() == value.casefold()]
            if column.label_case == "keep":
                spellings = [level for level in spellings if level == value]
            found = labels.isin(spellings).to_numpy()
            if not spellings and (number := _number(value)) is not None:
                found = column.parsed[0] == number
            elif not spellings:
                # A misspelt label would keep every row, or none, without a word.
                raise InputError(
                    f"where={self.text!r}: column {column.name!r} has no value {value!r}. Its "
                    f"values are {listed(levels)}."
                )
            matches |= found
        return matches


def parse_conditions(text: str) -> list[Condition]:
    """The conditions in text such as ``age >= 18 and site in Leiden, Gent``.

    >>> [(c.column, c.relation, c.values) for c in parse_conditions("age>=18 and arm != pilot")]
    [('age', '>=', ('18',)), ('arm', '!=', ('pilot',))]
    """
    text = tidy(text)
    if len(text) > _LONGEST:
        raise InputError(f"A condition in where may have at most {_LONGEST:,} characters.")
    cuts = [found for found in _AND.finditer(text) if found[1]]
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(text)]
    return [_condition(text[start:end]) for start, end in zip(starts, ends, strict=True)]


def _condition(text: str) -> Condition:
    parts = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if parts is None:
        raise _unclear(text)
    column, relation, rest = parts.groups()
    values = [rest] if rest else []
    if relation.endswith("in"):
        values = _LIST_ITEM.findall(re.sub(r"^\((.*)\)$|^\[(.*)\]$", r"\1\2", rest))
        if not values:
            raise _unclear(text)
    if relation not in _ORDERINGS:
        relation = "!=" if "not" in relation or "!" in relation else "="
    if any(re.search("[=<>]", value) and not re.fullmatch(_QUOTED, value) for value in values):
        raise _unclear(text)
    values = [_unquoted(value) for value in values]
    if relation in _ORDERINGS and _number(values[0]) is None:
        raise InputError(f"where={text!r}: {relation} needs a number, and {values[0]!r} is none.")
    return Condition(text, _unquoted(column), relation, tuple(values))


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if re.fullmatch(_QUOTED, text) else text


def _number(text: str) -> float | None:
    return None if "," in text else as_number(text, ".")


def _unclear(text: str) -> InputError:
    return InputError(
        f"where={text!r} is not a condition. Write a column, one of = != < <= > >= and a value "
        '("age >= 18"), a list ("site in Leiden, Gent") or "age is not missing". Join conditions '
        'with "and", and put quotation marks around a value that holds such words or signs.'
    )
