"""Results as plain text, 80 columns wide."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from fourfold.inference.parameter import Parameter
from fourfold.inference.result import Result
from fourfold.inference.view import Row, View
from fourfold.present import layout, numbers

WIDTH = 80
_COLUMNS = (8, 24, 42)
_MOST_ROWS = 40
_WIDEST_LABEL = 36


def result_text(result: Result, name: str | None = None, labels: bool = False) -> str:
    shown = result.main if name is None else result[name]
    lines = wrapped([f"{result.title}: {shown.label}"])
    lines += packed(layout.described(result), "; ")
    lines += [*_four_cells(shown, labels), *packed(layout.assumptions(shown), " ")]
    if others := layout.other_parameters(result, shown):
        lines += ["", *table_lines(others), *packed(layout.other_statements(result, shown), " ")]
    for title, frame in result.tables().items():
        lines += ["", *wrapped([title]), *table_lines(layout.frame_rows(frame))]
    if notes := layout.notes(result, shown):
        lines += ["", *wrapped(notes)]
    return "\n".join(lines)


def parameter_text(parameter: Parameter) -> str:
    heading = wrapped([f"{parameter.name}: {parameter.label}"])
    return "\n".join(
        [*heading, *_four_cells(parameter, False), *wrapped(layout.assumptions(parameter))]
    )


def view_text(view: View) -> str:
    remarks = wrapped(view.remarks())
    return "\n".join(
        [*wrapped([view.title]), *table_lines(view.shown_rows()), *[""] * bool(remarks), *remarks]
    )


def table_lines(rows: Sequence[Row]) -> list[str]:
    """A table, its middle left out if it is long, and folded into blocks if it is wide."""
    skipped = len(rows) - _MOST_ROWS
    table = layout.text_table(rows if skipped <= 0 else [*rows[: _MOST_ROWS - 5], *rows[-5:]])
    columns = []
    for heading, numeric, *entries in zip(table.headings, table.numeric, *table.rows, strict=True):
        texts = [numbers.plain(heading), *entries]
        if not numeric and len(table.headings) > 2:
            texts = [_shortened(text) for text in texts]
        width = max(map(len, texts))
        columns.append([text.rjust(width) if numeric else text.ljust(width) for text in texts])
    blocks = [columns[:1]]
    for column in columns[1:]:
        if len(blocks[-1]) > 1 and sum(len(c[0]) + 2 for c in [*blocks[-1], column]) - 2 > WIDTH:
            blocks.append(columns[:1])
        blocks[-1].append(column)
    lines: list[str] = []
    for block in blocks:
        printed = ["  ".join(entries).rstrip() for entries in zip(*block, strict=True)]
        if skipped > 0:
            printed.insert(-5, f"... {skipped} more rows")
        elif len(blocks) > 1:
            # A row with nothing in this block would be a bare name.
            printed = [line for line in printed if len(line) > len(block[0][0])]
        lines += ["", *printed] if lines else printed
    return lines


def _four_cells(parameter: Parameter, labels: bool) -> list[str]:
    cells = layout.cells(parameter, labels)
    rule = "-+-".join("-" * width for width in _COLUMNS)
    return [
        "",
        *_band([""], ["Frequentist"], ["Bayesian"]),
        rule,
        *_band(["Test"], cells.test, cells.evidence),
        rule,
        *_band(["Estimate"], cells.estimate, cells.posterior),
        rule,
    ]


def _band(*cells: list[str]) -> list[str]:
    columns = [wrapped(cell, width) for cell, width in zip(cells, _COLUMNS, strict=True)]
    return [
        " | ".join(text.ljust(width) for text, width in zip(row, _COLUMNS, strict=True)).rstrip()
        for row in zip_longest(*columns, fillvalue="")
    ]


def wrapped(paragraphs: Iterable[str], width: int = WIDTH) -> list[str]:
    # A line never breaks beside an equals sign.
    glued = (re.sub(" ([=~]) ", "\0\\1\0", numbers.plain(text)) for text in paragraphs)
    lines = (line for text in glued for line in textwrap.wrap(text, width, break_on_hyphens=False))
    return [line.replace("\0", " ") for line in lines]


def packed(parts: Iterable[str], separator: str) -> list[str]:
    """As many parts to a line as fit whole."""
    lines: list[str] = []
    for part in parts:
        joint = " " if lines and lines[-1].endswith(".") else separator
        if lines and len(lines[-1] + joint + part) <= WIDTH:
            lines[-1] += joint + part
        else:
            lines.append(part)
    return wrapped(lines)


def _shortened(text: str) -> str:
    """Cut in the middle, since long labels often differ only at their ends."""
    half = (_WIDEST_LABEL - 3) // 2
    return text if len(text) <= _WIDEST_LABEL else f"{text[: half + 1]}...{text[-half:]}"
