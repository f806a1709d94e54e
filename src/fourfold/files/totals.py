"""Rows that sum up other rows: totals, means and pooled results."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import takewhile

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fourfold.files.cells import is_number, listed, tidy
from fourfold.files.columns import Column
from fourfold.files.margins import is_set_apart

_FOOT_ROWS = 10
# Subtotals are a habit of tables that people read. Longer ones are checked at the foot alone.
_MOST_ROWS_SEARCHED = 2000
_MOST_ROWS_SUMMED_AGAIN = 100_000
_MOST_COUNTS_SEARCHED = 50

_TOTAL = r"(?:grand |sub-? ?)?(?:totals?|totaal|totale|gesamt|summe)"
_MEAN = r"(?:grand |group )?(?:means?|averages?|avg|mittelwert|moyenne|gemiddelde)"
_ASIDE = r"(?: (?:score|effect|effect size|estimate|value|sample|studies)s?)?(?: ?\(.*\))?[.:]?"
_TOTAL_LABEL = re.compile(rf"{_TOTAL}{_ASIDE}", re.IGNORECASE)
_ARITHMETIC_LABEL = re.compile(rf"(?:{_TOTAL}|{_MEAN}|sum|median){_ASIDE}", re.IGNORECASE)
_SUMMARY_LABEL = re.compile(
    rf"(?:{_TOTAL}|{_MEAN}|sum|median|st(?:d|andard)?\.? ?(?:dev(?:iation)?|err(?:or)?)|overall|"
    rf"pooled|combined|summary|(?-i:[Aa]ll)|(?:random|fixed|common)[- ]effects?(?: model)?|"
    rf"[rfec]e model){_ASIDE}",
    re.IGNORECASE,
)
# These are initials, names and states too.
_SHORT_LABEL = re.compile(
    r"(?:[nm]|count|min(?:imum)?|max(?:imum)?|s\.?d|std|sem?|var(?:iance)?|[pt](?:[- ]\w+)?)[.:]?",
    re.IGNORECASE,
)
_GROUP_LABEL = re.compile(rf"(.+) (?:{_TOTAL}|{_MEAN})|(?:{_TOTAL}|{_MEAN}) (.+)", re.IGNORECASE)


def total_rows(columns: Sequence[Column]) -> dict[int, str]:
    """The lines that sum up other lines, each with the sign by which it was known."""
    lines = columns[0].cells.index
    is_short = len(lines) <= _MOST_ROWS_SEARCHED
    numeric = [column for column in columns if is_short or column.cells.dtype.kind in "fiu"]
    found = _pooled(numeric) if is_short else {}
    found |= _block_without_ids(columns[0], numeric) | closing_rows(numeric)
    for place, column in enumerate(columns):
        if column.cells.dtype.kind not in "fiu":
            found |= _labelled(column, columns[:place])
    return dict(sorted(found.items()))


def _labelled(column: Column, before: Sequence[Column]) -> dict[int, str]:
    """The rows whose label in this column names a summary, and is not just one of its levels."""
    lines = column.cells.index
    is_short = len(lines) <= _MOST_ROWS_SEARCHED
    cells = (column.cells if is_short else column.cells.iloc[-3 * _FOOT_ROWS :]).dropna()
    spelled = {cell: tidy(str(cell)) for cell in cells.unique()}
    distinct = set(spelled.values())
    named = {t for t in distinct if _SUMMARY_LABEL.fullmatch(t) or _SHORT_LABEL.fullmatch(t)}
    if not named and not any(map(_group_summed, distinct)):
        return {}
    texts = {line: spelled[cell] for line, cell in zip(cells.index, cells, strict=True)}
    counts = Counter(texts.values())
    others = [text for text in counts if text not in named]
    is_numbered = len(others) > 1 and all(map(is_number, others))
    holds_ids = is_numbered or (len(others) > 2 and all(counts[text] == 1 for text in others))
    closing = list(takewhile(lambda line: texts[line] in named, reversed(texts)))
    gap = _last_gap(lines)

    def is_summary(line: int, text: str) -> bool:
        # A "Total" that comes again and again among levels is a level, such as a scale's name.
        is_alone = counts[text] == 1 and (is_short or (column.cells == cells[line]).sum() == 1)
        if text not in named:
            return is_alone and _group_summed(text) in counts
        leads = len(before) < 2 or all(pd.isna(other.cells[line]) for other in before)
        if _SHORT_LABEL.fullmatch(text):
            in_company = len({texts[other] for other in closing}) > 1
            is_apart = gap is not None and line >= lines[gap]
            stands_out = is_numbered or in_company or is_apart
            return leads and is_alone and stands_out and line in closing
        if text.lower().startswith("sub") or (is_alone and _TOTAL_LABEL.fullmatch(text)):
            return True
        if not is_alone:
            return leads and holds_ids and _ARITHMETIC_LABEL.fullmatch(text) is not None
        return leads and (holds_ids or line in closing)

    return {
        line: f"column {column.name!r} says {listed([text])}"
        for line, text in texts.items()
        if (text in named or _group_summed(text)) and is_summary(line, text)
    }


def _group_summed(text: str) -> str | None:
    """The group that a label such as ``drug Total`` or ``Mean drug`` names."""
    found = _GROUP_LABEL.fullmatch(text)
    return found[1] or found[2] if found else None


def _last_gap(lines: pd.Index[int]) -> int | None:
    """The place of the row below an empty line near the foot, unless such lines are the rule."""
    places = range(max(len(lines) - _FOOT_ROWS, 1), len(lines))
    gaps = [place for place in places if is_set_apart(lines, place)]
    return gaps[0] if 0 < len(gaps) < 3 else None


def _block_without_ids(first: Column, numeric: Sequence[Column]) -> dict[int, str]:
    """Rows of numbers below an empty line, none of which has an id like those of all above."""
    gap = _last_gap(first.cells.index)
    if gap is None or gap < 3 or first.cells.iloc[:gap].hasnans:
        return {}
    block = first.cells.iloc[gap:]
    is_numbered = all(is_number(tidy(str(cell))) for cell in first.cells.iloc[:gap].iloc[-100:])
    # A first column of measurements may just as well end before the others do.
    is_sorted = is_numbered and bool((np.diff(first.parsed[0][:gap]) >= 0).all())
    if is_numbered and (not is_sorted or np.isfinite(first.parsed[0][gap:]).any()):
        return {}
    if not is_numbered and block.notna().any():
        return {}
    return {
        line: f"column {first.name!r} has no id, below an empty line"
        for place, line in enumerate(block.index, start=gap)
        if any(np.isfinite(column.parsed[0][place]) for column in numeric)
    }


def closing_rows(columns: Sequence[Column]) -> dict[int, str]:
    """A row near the foot whose numbers are all sums, or all means, and the rows around it."""
    if not columns:
        return {}
    lines = columns[0].cells.index
    gap = _last_gap(lines)
    depth = _FOOT_ROWS // 2 if len(lines) <= _MOST_ROWS_SUMMED_AGAIN else 1
    for row in range(max(len(lines) - depth, 4), len(lines)):
        end = row if gap is None else min(gap, row)
        filled = [column.parsed[0] for column in columns if np.isfinite(column.parsed[0][row])]
        if not filled:
            continue
        with np.errstate(all="ignore"):
            # Data that go on below an empty line may hit the mean; a summary ends or gives an SD.
            is_closed = row == len(lines) - 1 or _has_spread(filled[0][:end], filled[0][row + 1 :])
            is_apart = row == gap and is_closed
            if not is_closed and row != gap:
                continue
            if all(_is_sum(values[:end], float(values[row])) for values in filled):
                summary = "sum"
            elif all(_is_mean(values[:end], float(values[row]), is_apart) for values in filled):
                summary = "mean"
            else:
                continue
        first = next(column for column in columns if column.parsed[0] is filled[0])
        beside = dict.fromkeys(lines[end:], f"the row goes with the {summary} on line {lines[row]}")
        return beside | {lines[row]: _sign(first, row, summary, "above")}
    return {}


def _has_spread(above: NDArray[np.float64], below: NDArray[np.float64]) -> bool:
    """Whether the SD or the standard error of the values above is among those below."""
    above = above[np.isfinite(above)]
    if len(above) < 2:
        return False
    sd = above.std(ddof=1)
    spreads = np.array([above.std(), sd, sd / math.sqrt(len(above))])
    return bool(np.isclose(below[:, None], spreads, rtol=0.005, atol=0.005).any())


def _is_sum(above: NDArray[np.float64], value: float) -> bool:
    # A few small counts add up by chance.
    return (
        not (value.is_integer() and abs(value) < 20)
        and math.isclose(np.nansum(above, dtype=float), value, rel_tol=1e-9)
        and int(np.count_nonzero(np.nan_to_num(above))) > 3
    )


def _is_mean(above: NDArray[np.float64], value: float, is_apart: bool) -> bool:
    decimals = next((places for places in range(7) if round(value, places) == value), 7)
    present = above[np.isfinite(above)] if decimals or is_apart else above[:0]
    if len(present) < 4 or present.min() == present.max():
        return False
    if (is_apart or decimals == 7) and math.isclose(present.mean(), value, rel_tol=1e-8):
        return True
    # Any value may lie near the mean, but only the mean has more decimals than all the others.
    return (
        decimals > 0
        and abs(present.mean() - value) <= 0.5 * 10**-decimals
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
            if len(counts) == _MOST_COUNTS_SEARCHED:
                break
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
