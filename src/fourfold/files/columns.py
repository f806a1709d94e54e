"""Turning a column of cells into numbers or labels, and refusing what could be misread."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fourfold.errors import InputError
from fourfold.files.cells import (
    MISSING_LABELS,
    Cell,
    as_number,
    is_long_id,
    is_missing_number,
    is_number,
    is_padded,
    listed,
    proven_mark,
    tidy,
)

LabelCase = Literal["merge", "keep"]

_UNIT = re.compile(r"(?:^|(?<=^[-−]))[$€£] ?| ?[%$€£]$")
_SEVERAL_ANSWERS = re.compile(r"\d+(,\d+){2,}")
_MOST_LEVELS = 20


@dataclass(frozen=True)
class Fault:
    """Why a cell is not a number, and what settles it."""

    text: str
    reason: str
    fix: str


@dataclass(frozen=True)
class Column:
    """A column's cells, indexed by line, and what is known about how to read them."""

    name: str
    cells: pd.Series[Any]
    decimal: str | None = None
    """The decimal mark that the user gave."""
    likely_decimal: str | None = None
    """The decimal mark of the rest of the file."""
    missing: Collection[str] = ()
    not_missing: Collection[str] = ()
    value_labels: Mapping[Cell, str] = field(default_factory=dict)
    label_case: LabelCase | None = None

    def rows(self, keep: NDArray[np.bool_]) -> Column:
        return self if keep.all() else replace(self, cells=self.cells[keep])

    def numbers(self) -> NDArray[Any]:
        """The column as numbers; any cell that is neither a number nor missing is refused."""
        values, faults = self.parsed
        if faults:
            line, fault = next(iter(faults.items()))
            if len(faults) > 2 and not any(is_number(_UNIT.sub("", text)) for text in self._texts):
                raise InputError(
                    f"Line {line}, column {self.name!r}: {listed([fault.text])} is not a number, "
                    "nor is any other cell of the column. Name a column of numbers here."
                )
            others = f" (the first of {len(faults):,} such cells)" if len(faults) > 1 else ""
            raise InputError(
                f"Line {line}, column {self.name!r}: {listed([fault.text])} {fault.reason}"
                f"{others}. {fault.fix.replace('<line>', str(line))}"
            )
        if values.dtype.kind == "f" and _are_whole(values):
            return values.astype(np.int64)
        return values

    def labels(self, *, check_case: bool = True) -> pd.Series[Any]:
        """The column as text. Numbers and labelled codes become categories, in their own order."""
        codes = self._distinct[0]
        texts = self._texts
        absent = self._missing_labels(texts)
        present = [text for text in texts if text not in absent] if absent else texts
        levels: dict[str, str] = {}
        if self.value_labels or all(map(is_number, present)):
            levels = self._levels(present)
            texts = [levels.get(text, text) for text in texts]
        elif check_case and self.label_case == "keep":
            # Analyses take categories as they are, and would refuse such labels as plain text.
            levels = {text: text for text in sorted(sorted(present), key=str.casefold)}
        elif check_case:
            texts = self._one_spelling(texts, absent)
        names = np.fromiter(chain(texts, [np.nan]), dtype=object, count=len(texts) + 1)
        if absent:
            names[:-1][[text in absent for text in self._texts]] = np.nan
        distinct = pd.Series(names)
        if levels:
            distinct = distinct.astype(pd.CategoricalDtype(list(dict.fromkeys(levels.values()))))
        return pd.Series(distinct.array.take(codes), copy=False)

    def as_written(self) -> pd.Series[Any]:
        """The column to copy: as numbers if that loses nothing, and otherwise as text."""
        if self.cells.dtype.kind not in "fiu":
            has_more = any(is_padded(text) or _UNIT.search(text) for text in self._texts)
            if has_more or not self._holds_numbers() or self.parsed[1]:
                return pd.Series(np.array([*self._texts, None], dtype=object)[self._distinct[0]])
        values = pd.Series(self.parsed[0])
        return values.astype("Int64") if _are_whole(values.dropna().to_numpy(float)) else values

    def inferred(self) -> NDArray[Any] | pd.Series[Any]:
        """The column as numbers if it is mostly numbers, and otherwise as labels."""
        if self._holds_numbers():
            try:
                return self.numbers()
            except InputError as error:
                raise InputError(
                    f"{error} If the column holds labels, say labels=[{json.dumps(self.name)}]."
                ) from None
        # Free text may differ in case as it likes.
        count = len(self._texts)
        labels = self.labels(check_case=count <= _MOST_LEVELS and count < len(self.cells))
        if count == 2 and set(map(str.upper, self._texts)) == {"TRUE", "FALSE"}:
            return labels if labels.hasnans else labels.str.upper() == "TRUE"
        return labels

    @cached_property
    def parsed(self) -> tuple[NDArray[Any], dict[int, Fault]]:
        """The numbers, with NaN where there is none, and the fault on each line that has one."""
        faults: dict[int, Fault] = {}
        if self.cells.dtype.kind in "fiu":
            values = self.cells.to_numpy()
        else:
            cells = self.cells.to_numpy(dtype=object)
            is_text = np.array([type(cell) in (str, bool) for cell in cells.tolist()], dtype=bool)
            values = np.where(is_text, np.nan, cells).astype(float)
            codes, distinct = pd.factorize(cells[is_text])
            readings = self._read([tidy(str(cell)) for cell in distinct])
            bad = np.array([isinstance(reading, Fault) for reading in readings], dtype=bool)
            values[is_text] = np.where(bad, np.nan, np.array(readings, dtype=object))[codes]
            lines = self.cells.index[is_text][bad[codes]]
            for line, code in zip(lines, codes[bad[codes]], strict=True):
                if isinstance(reading := readings[code], Fault):
                    faults[line] = reading
        if missing := self._missing_codes:
            values = np.where(np.isin(values, missing), np.nan, values)
        if values.dtype.kind == "f" and (infinite := np.isinf(values)).any():
            faults |= dict.fromkeys(self.cells.index[infinite], _not_a_number("inf"))
            values = np.where(infinite, np.nan, values)
        return values, dict(sorted(faults.items()))

    @cached_property
    def _missing_codes(self) -> list[float]:
        codes = [as_number(text, "," if "," in text else ".") for text in self.missing]
        codes += [np.inf for text in self.missing if text.lower() in ("inf", "infinity")]
        codes += [-np.inf] if np.inf in codes else []
        return [code for code in codes if code is not None]

    @cached_property
    def _distinct(self) -> tuple[NDArray[np.intp], list[Any]]:
        sample = self.cells.iloc[:1000]
        # Ids and free text hardly repeat, so looking for repeats would only cost time.
        if self.cells.dtype == object and sample.nunique() > 900:
            return np.arange(len(self.cells)), self.cells.fillna("").tolist()
        codes, cells = pd.factorize(self.cells)
        return codes, cells.tolist()

    @cached_property
    def _texts(self) -> list[str]:
        cells = self._distinct[1]
        # One search spares a column of a million tidy ids a million calls.
        if set(map(type, cells)) == {str}:
            joined = f"|{'|'.join(cells)}|"
            spaced = " " in joined and any(gap in joined for gap in ("  ", " |", "| "))
            if joined.isascii() and joined.isprintable() and not spaced:
                return cells
        return [tidy(str(cell) if isinstance(cell, bool) else cell) for cell in cells]

    def _missing_labels(self, texts: list[str]) -> set[str]:
        absent = ({*MISSING_LABELS, *self.missing} - set(self.not_missing)).intersection(texts)
        if codes := self._missing_codes:
            absent |= {text for text in texts if as_number(text, ".") in codes}
        return absent

    def _read(self, texts: list[str]) -> list[float | Fault]:
        """Read each distinct text, with the decimal mark that the column or the file proves."""
        skipped = {text for text in texts if text in self.missing or is_missing_number(text)}
        units = {tuple(_UNIT.findall(text)) for text in texts if text not in skipped}
        # A sign that every cell carries, such as %, is the column's unit.
        bare = [_UNIT.sub("", text) for text in texts] if len(units) == 1 else texts
        proofs = [proven_mark(text) if "," in text or "." in text else None for text in bare]
        votes = Counter(filter(None, proofs))
        mark = self.decimal or (votes.most_common(1)[0][0] if votes else self.likely_decimal)
        # 1,234 is settled by another number that uses a comma, never by the absence of one.
        settled = {sign for text, p in zip(bare, proofs, strict=True) if p for sign in text}
        settled |= {".", ","} if self.decimal else {mark or ""}
        readings: list[float | Fault] = []
        for text, digits, proof in zip(texts, bare, proofs, strict=True):
            value = as_number(digits, mark or ".")
            if text in skipped:
                readings.append(np.nan)
            elif value is None:
                readings.append(_other_mark(text, mark) if proof else _not_a_number(text))
            elif not proof and {".", ","}.intersection(digits) - settled:
                readings.append(_ambiguous(text, digits))
            else:
                readings.append(value)
        return readings

    def _holds_numbers(self) -> bool:
        if self.value_labels:
            return not self.cells.dropna().isin(list(self.value_labels)).all()
        if self.cells.dtype.kind in "fiu":
            return True
        # Spread over the column, 300 cells show a column of words for what it is.
        sample = self.cells.iloc[:: len(self.cells) // 300 + 1].dropna()
        texts = [_UNIT.sub("", tidy(str(cell))) for cell in sample]
        numbers = [text for text in texts if is_number(text)]
        # In a column of doses, "None" is one of the doses.
        if "none" in map(str.lower, texts) and len(set(numbers)) <= min(len(numbers) // 2, 5):
            return False
        words = [
            text
            for text in texts
            if not (is_number(text) or is_missing_number(text) or text in self.missing)
        ]
        if any(map(is_long_id, numbers)):
            return False
        if any(map(_SEVERAL_ANSWERS.fullmatch, words)) or set(texts) & set(self.not_missing):
            return False
        return not words or 4 * len(words) < len(numbers) or len(words) == 1 < len(numbers)

    def _levels(self, texts: list[str]) -> dict[str, str]:
        """The name of each code, in the codes' order. 1 and 1.0 are one level."""
        mark = self.decimal or self.likely_decimal or "."
        values = {text: as_number(text, mark) or as_number(text, ",") or 0.0 for text in texts}
        labels = {tidy(code): tidy(label) for code, label in self.value_labels.items()}
        shared = Counter(labels[text] for text in texts if text in labels)
        levels = {}
        for text in sorted(texts, key=lambda text: (values[text], text)):
            if label := labels.get(text):
                levels[text] = label if shared[label] == 1 else f"{label} ({text})"
            else:
                levels[text] = re.sub(rf"(?<=\d)[{mark}]0+$", "", text).replace(mark, ".")
        return levels

    def _one_spelling(self, texts: list[str], absent: set[str]) -> list[str]:
        keys = [text.casefold().replace(" ", "").removesuffix(".") for text in texts]
        if len(set(keys)) == len(set(texts)):
            return texts
        codes = self._distinct[0]
        counts = np.bincount(codes[codes >= 0], minlength=len(texts))
        usual: dict[str, str] = {}
        for code in np.argsort(-counts, kind="stable"):
            text = texts[code]
            if text not in absent and usual.setdefault(keys[code], text) != text:
                if self.label_case == "merge":
                    continue
                raise InputError(
                    f"Line {self.cells.index[codes == code][0]}, column {self.name!r}: "
                    f"{listed([text])} differs from {listed([usual[keys[code]]])} only in case, "
                    'spacing or a full stop. If they are one label, say label_case="merge"; if '
                    'they are two, label_case="keep".'
                )
        return [usual.get(key, text) for key, text in zip(keys, texts, strict=True)]


def _are_whole(values: NDArray[np.float64]) -> bool:
    return all(
        bool((np.abs(part) < 2**53).all() and (part == np.rint(part)).all())
        for part in (values[:100], values)
    )


def _not_a_number(text: str) -> Fault:
    code = json.dumps(text[:60], ensure_ascii=False)
    return Fault(
        text,
        "is not a finite number" if "inf" in text.lower() else "is not a number",
        f"Correct the cell, declare it missing with missing=[{code}], or leave the line out with "
        "skip=[<line>].",
    )


def _other_mark(text: str, mark: str | None) -> Fault:
    return Fault(
        text,
        f"does not fit the column's decimal mark, {mark!r}",
        "Write every number of the column in one way, or leave the line out with skip=[<line>].",
    )


def _ambiguous(text: str, digits: str) -> Fault:
    point, comma = (tidy(as_number(digits, mark) or 0) for mark in ".,")
    return Fault(
        text,
        f"could be {point} or {comma}",
        f'Name the decimal mark: decimal="." for {point}, or decimal="," for {comma}.',
    )
