"""Rows inside a table's frame that are not data: notes below it, totals and pooled rows."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fourfold.files.cells import is_missing_number, is_number, listed, tidy
from fourfold.files.columns import Column

_MOST_NOTES = 50
_FOOT_ROWS = 10
# Subtotals are a habit of tables that people read. Longer ones are checked at the foot alone.
_MOST_ROWS_SEARCHED = 2000
_TOTAL = r"(?:grand |sub-? ?)?(?:totals?|totaal|totale|gesamt|summe)"
_ASIDE = r"(?: ?\(.*\))?:?"
_TOTAL_LABEL = re.compile(rf"{_TOTAL}{_ASIDE}", re.IGNORECASE)
_GROUP_TOTAL_LABEL = re.compile(rf"(.+) {_TOTAL}|{_TOTAL} (.+)", re.IGNORECASE)
_FOOT_LABEL = re.compile(
    rf"(?:{_TOTAL}|sum|overall|pooled|mean|average|median|sd|mittelwert|moyenne){_ASIDE}",
    re.IGNORECASE,
)


def notes_below(cells: pd.DataFrame, width: int) -> list[str]:
    """The text of the last rows, as far up as they are notes and not data.

    A note holds no number, fills at most half of the table's width, and repeats no label.
    """
    notes: list[str] = []
    end = len(cells)
    for place in range(end - 1, max(end - _MOST_NOTES, 0), -1):
        row = {column: tidy(str(cell)) for column, cell in cells.iloc[place].dropna().items()}
        if not row or any(is_number(text) or is_missing_number(text) for text in row.values()):
            break
        text = " ".join(row.values())
        set_apart = cells.index[place] - cells.index[place - 1] > 1 or not re.match(r"\w", text)
        if 2 * len(row) > width and not set_apart:
            break
        above = cells.iloc[:place]
        if any((above[column] == cells[column].iloc[place]).any() for column in row):
            break
        notes.append(text)
    return notes


def total_rows(columns: Sequence[Column]) -> dict[int, str]:
    """The lines that sum up other lines, each with the sign by which it was known."""
    found: dict[int, str] = {}
    is_short = len(columns[0].cells) <= _MOST_ROWS_SEARCHED
    numeric = [column for column in columns if is_short or column.cells.dtype.kind in "fiu"]
    if is_short:
        found |= _pooled(numeric)
    found |= _closing_sum(numeric)
    for column in columns:
        if column.cells.dtype.kind not in "fiu":
            found |= _labelled(column, is_short)
    return dict(sorted(found.items()))


def _labelled(column: Column, is_short: bool) -> dict[int, str]:
    cells = column.cells if is_short else column.cells.iloc[-_FOOT_ROWS:]
    texts = {line: tidy(str(cell)) for line, cell in zip(cells.index, cells, strict=True)}
    labels, foot = set(texts.values()), cells.index[-_FOOT_ROWS:]
    found = {}
    for line, text in texts.items():
        group = _GROUP_TOTAL_LABEL.fullmatch(text)
        # A "Total" that comes again and again is a level, such as the name of a scale.
        is_total = (_FOOT_LABEL if line in foot else _TOTAL_LABEL).fullmatch(text) and (
            text.lower().startswith("sub") or (column.cells == cells[line]).sum() == 1
        )
        if is_total or (group and (group[1] or group[2]) in labels):
            found[line] = f"column {column.name!r} says {listed([text])}"
    return found


def _closing_sum(columns: Sequence[Column]) -> dict[int, str]:
    """The last row, if each of its numbers is the sum of those above it."""
    filled = [column for column in columns if np.isfinite(column.parsed[0][-1])]
    for column in filled:
        above, last = column.parsed[0][:-1].astype(float), column.parsed[0][-1]
        with np.errstate(over="ignore", invalid="ignore"):
            if not math.isclose(np.nansum(above), last, rel_tol=1e-9):
                return {}
        # A few small counts add up by chance.
        if np.count_nonzero(np.nan_to_num(above)) < 4 or (last == int(last) and abs(last) < 20):
            return {}
    return {c.cells.index[-1]: _sum_of(c, -1, "above") for c in filled[:1]}


def _pooled(columns: Sequence[Column]) -> dict[int, str]:
    """Rows whose counts are the sums of one run of neighbouring rows, beyond any chance."""
    counts = []
    for column in columns:
        values = np.nan_to_num(column.parsed[0].astype(float))
        if values.any() and ((values >= 0) & (values < 1e12) & (values == np.rint(values))).all():
            whole = values.astype(np.int64)
            counts.append((column, whole // np.gcd.reduce(whole)))
    if len(counts) < 2:
        return {}
    found = {}
    filled = np.column_stack([np.isfinite(column.parsed[0]) for column in columns])
    for side, step in (("below", 1), ("above", -1)):
        matches: dict[tuple[int, int], dict[int, Column]] = defaultdict(dict)
        for column, whole in counts:
            for row, end in _runs(whole[::step]):
                matches[row, end][int(whole[::step][row])] = column
        for (row, end), sums in matches.items():
            # A count of x is hit by chance about one time in x, in each place that was tried.
            tries = len(columns[0].cells) * math.comb(len(counts), len(sums))
            if len(sums) < 2 or math.prod(sums) < 10 * tries:
                continue
            # Less proof is needed of a row with statistics of its own, which the run lacks.
            rows = filled[::step][row : end + 1]
            stands_out = end - row > 2 and (rows[0] & ~rows[1:].any(axis=0)).sum() > 2
            if stands_out or math.prod(sums) > 10_000 * tries:
                column, place = sums[max(sums)], row if step == 1 else -1 - row
                found[column.cells.index[place]] = _sum_of(column, place, side)
    return found


def _runs(counts: NDArray[np.int64]) -> list[tuple[int, int]]:
    """Each row whose count is the sum of two or more of the next ones, with where the run ends."""
    totals = np.cumsum(counts)
    first = np.searchsorted(totals, totals + counts, side="left")
    after = np.searchsorted(totals, totals + counts, side="right")
    return [
        (int(row), end)
        for row in np.flatnonzero((first < after) & (counts >= 10))
        if np.count_nonzero(counts[row + 1 : first[row] + 1]) > 1
        # Zeros leave open where the run ends.
        for end in range(first[row], min(after[row], first[row] + 5))
    ]


def _sum_of(column: Column, place: int, side: str) -> str:
    return f"{tidy(column.parsed[0][place])} in column {column.name!r} is the sum of rows {side} it"
