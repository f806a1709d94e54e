"""What the text of one cell says: a number, a label, or that a value is missing."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any

Cell = str | float

# What programs write for a missing value of any kind. "None" is not among them: it names groups.
MISSING_LABELS = frozenset(
    {"", ".", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "#NULL!"}
)
_MISSING_NUMBER = re.compile(
    r"|[-–—]+|\.[a-z]?|\?|n\.?[ /]?a\.?|#n/a|#nv|<na>|-?nan|null|#null!|none|missing", re.IGNORECASE
)

_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u00ad\u200b\u2060\ufeff]")


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<gap>[{thousands} '’])\d{{3}}(?:(?P=gap)\d{{3}})*"
    digits = rf"(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[-+−–]?(?:{digits})(?:[eE][-+−]?\d+)?", re.ASCII)


_MINUS = {"−": "-", "–": "-", " ": None, "'": None, "’": None}
_CONVENTIONS = {
    ".": (_number_pattern(".", ","), str.maketrans({**_MINUS, ",": None})),
    ",": (_number_pattern(",", "."), str.maketrans({**_MINUS, ".": None, ",": "."})),
}


def tidy(cell: Cell) -> str:
    """A cell as text, without the differences that a reader cannot see."""
    if not isinstance(cell, str):
        return repr(float(cell)).removesuffix(".0")
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).translate(_FULL_WIDTH)
    return " ".join(cell.split())


def name_key(name: str) -> str:
    """What is left of a column's name without its case and the marks between its words."""
    # Between digits a mark matters: dose 1.5 is not dose 15.
    marked = re.sub(r"[\s_.]+", ".", tidy(name).casefold())
    return re.sub(r"(?<!\d)\.|\.(?!\d)", "", marked)


def as_number(text: str, decimal: str) -> float | None:
    """The number that tidy text spells with this decimal mark, if it spells one."""
    pattern, plain = _CONVENTIONS[decimal]
    return float(text.translate(plain)) if pattern.fullmatch(text) else None


@lru_cache(maxsize=4096)
def is_number(cell: Cell) -> bool:
    """Whether a cell is a number with either decimal mark."""
    return not isinstance(cell, str) or any(
        pattern.fullmatch(cell) for pattern, _ in _CONVENTIONS.values()
    )


def is_long_id(text: str) -> bool:
    """Whether text has more digits than a float can keep apart."""
    return len(text) > 15 and text.isdigit()


def is_padded(text: str) -> bool:
    """Whether text is a whole number with zeros in front, as ids have."""
    return len(text) > 1 and text[0] == "0" and text.isdigit()


def is_missing_number(text: str) -> bool:
    """Whether tidy text is one of the usual ways to say that a number is missing."""
    return _MISSING_NUMBER.fullmatch(text) is not None


def proven_mark(text: str) -> str | None:
    """The decimal mark that a number can only have been written with: none for ``1,234``."""
    marks = [mark for mark, (pattern, _) in _CONVENTIONS.items() if pattern.fullmatch(text)]
    return marks[0] if len(marks) == 1 else None


def listed(values: Iterable[object], most: int = 12) -> str:
    """Values from a file, short and harmless enough for a message."""
    shown = [repr(v if not isinstance(v, str) or len(v) <= 60 else v[:57] + "...") for v in values]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def several(value: Any) -> list[Any]:
    """An option that takes one value or many, as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, Collection) and not isinstance(value, str) else [value]
