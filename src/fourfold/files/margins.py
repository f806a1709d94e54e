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
_PROSE = re.compile(r"^[#`*]|: | .* ")
_TOTAL = r"(?:grand |sub-? ?)?(?:totals?|totaal|totale|gesamt|summe)"
_ASIDE = r"(?: ?\(.*\))?:?"
_TOTAL_LABEL = re.compile(rf"{_TOTAL}{_ASIDE}", re.IGNORECASE)
_GROUP_TOTAL_LABEL = re.compile(rf"(.+) {_TOTAL}|{_TOTAL} (.+)", re.IGNORECASE)
_FOOT_LABEL = re.compile(
    rf"(?:{_TOTAL}|sum|overall|pooled|mean|average|median|sd|mittelwert|moyenne){_ASIDE}",
    re.IGNORECASE,
)
# These may be names too, so they count only below an empty line.
_SUMMARY_LABEL = re.compile(
    r"(?:n|m|count|min(?:imum)?|max(?:imum)?|avg|st\.? ?d(?:ev)?\.?|sem?|var(?:iance)?):?",
    re.IGNORECASE,
)


def notes_below(cells: pd.DataFrame, width: int) -> list[str]:
    """The text of the last rows, as far up as they are notes and not data.

    A note holds no number, fills at most half of the table's width, and repeats no label. A lone
    word or two is taken for the id of a row without values, unless prose follows it.
    """
    notes: list[str] = []
    end = len(cells)
    for place in range(end - 1, max(end - _MOST_NOTES, 0), -1):
        row = {column: tidy(str(cell)) for column, cell in cells.iloc[place].dropna().items()}
        if not row or any(is_number(text) or is_missing_number(text) for text in row.values()):
            break
        text = " ".join(row.values())
        if 2 * len(row) > width and not (_is_set_apart(cells.index, place) or text[0] in "#`*"):
            break
        above = cells.iloc[:place]
        if any((above[column] == cells[column].iloc[place]).any() for column in row):
            break
        notes.append(text)
    is_apart = width > 1 and notes and _is_set_apart(cells.index, end - len(notes))
    return notes if is_apart or any(map(_PROSE.search, notes)) else []


def _is_set_apart(lines: pd.Index[int], place: int) -> bool:
    return place > 0 and lines[place] - lines[place - 1] > 1


def total_rows(columns: Sequence[Column]) -> dict[int, str]:
    """The lines that sum up other lines, each with the sign by which it was known."""
    found: dict[int, str] = {}
    is_short = len(columns[0].cells) <= _MOST_ROWS_SEARCHED
    numeric = [column for column in columns if is_short or column.cells.dtype.kind in "fiu"]
    if is_short:
        found |= _pooled(numeric)
    found |= _closing_row(numeric)
    for column in columns:
        if column.cells.dtype.kind not in "fiu":
            found |= _labelled(column, is_short)
    return dict(sorted(found.items()))


def _labelled(column: Column, is_short: bool) -> dict[int, str]:
    cells = column.cells if is_short else column.cells.iloc[-_FOOT_ROWS:]
    texts = {line: tidy(str(cell)) for line, cell in zip(cells.index, cells, strict=True)}
    labels, foot = set(texts.values()), cells.index[-_FOOT_ROWS:]
    gap = next((foot[i] for i in range(len(foot)) if _is_set_apart(foot, i)), math.inf)
    found = {}
    for line, text in texts.items():
        group = _GROUP_TOTAL_LABEL.fullmatch(text)
        # A "Total" that comes again and again is a level, such as the name of a scale.
        is_label = (_FOOT_LABEL if line in foot else _TOTAL_LABEL).fullmatch(text) or (
            line >= gap and _SUMMARY_LABEL.fullmatch(text)
        )
        is_total = is_label and (
            text.lower().startswith("sub") or (column.cells == cells[line]).sum() == 1
        )
        if is_total or (group and (group[1] or group[2]) in labels):
            found[line] = f"column {column.name!r} says {listed([text])}"
    return found


def _closing_row(columns: Sequence[Column]) -> dict[int, str]:
    """The last row, if each of its numbers is the sum, or each the mean, of those above it."""
    filled = [column for column in columns if np.isfinite(column.parsed[0][-1])]
    for summary, test in (("sum", _is_sum), ("mean", _is_mean)):
        pairs = ((column.parsed[0][:-1], float(column.parsed[0][-1])) for column in filled)
        with np.errstate(all="ignore"):
            if filled and all(len(above) > 3 and test(above, last) for above, last in pairs):
                return {filled[0].cells.index[-1]: _sign(filled[0], -1, summary, "above")}
    return {}


def _is_sum(above: NDArray[np.float64], last: float) -> bool:
    # A few small counts add up by chance.
    return (
        not (last.is_integer() and abs(last) < 20)
        and math.isclose(np.nansum(above, dtype=float), last, rel_tol=1e-9)
        and int(np.count_nonzero(np.nan_to_num(above))) > 3
    )


def _is_mean(above: NDArray[np.float64], last: float) -> bool:
    # Any value may lie near the mean, but only the mean has more decimals than all the others.
    decimals = next((places for places in range(7) if round(last, places) == last), 7)
    present = above[np.isfinite(above)] if decimals else above[:0]
    return (
        len(present) > 3
        and abs(present.mean() - last) <= 0.5 * 10**-decimals
        and np.array_equal(present.round(decimals - 1), present)
    )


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
                found[column.cells.index[place]] = _sign(column, place, "sum", side)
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


def _sign(column: Column, place: int, summary: str, side: str) -> str:
    value = tidy(column.parsed[0][place])
    return f"{value} in column {column.name!r} is the {summary} of rows {side} it"
