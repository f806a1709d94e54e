"""Results as fragments of HTML. Every piece of text is escaped."""

from collections.abc import Iterable, Sequence
from html import escape

from fourfold.inference.parameter import Parameter
from fourfold.inference.result import Result
from fourfold.inference.view import Row, View
from fourfold.present import layout

_MOST_ROWS = 200


def result_html(result: Result) -> str:
    shown = result.main
    parts = [
        _heading(f"{result.title}: {shown.label}"),
        _lines(layout.described(result)),
        cells_html(shown),
        _lines(layout.assumptions(shown)),
        table_html(layout.other_parameters(result, shown)),
        _lines(layout.other_statements(result, shown)),
    ]
    for title, frame in result.tables().items():
        parts += [_heading(title), table_html(layout.frame_rows(frame))]
    return _block([*parts, _lines(layout.notes(result, shown))])


def view_html(view: View) -> str:
    return _block([_heading(view.title), table_html(view.shown_rows()), _lines(view.remarks())])


def cells_html(parameter: Parameter) -> str:
    test, evidence, estimate, posterior = (
        _cell("td", "<br>".join(map(escape, lines))) for lines in layout.cells(parameter)
    )
    headings = "".join(_cell("th", word) for word in ("", "Frequentist", "Bayesian"))
    return (
        f'<table class="cells"><tr>{headings}</tr>'
        f"<tr>{_cell('th', 'Test')}{test}{evidence}</tr>"
        f"<tr>{_cell('th', 'Estimate')}{estimate}{posterior}</tr></table>"
    )


def table_html(rows: Sequence[Row]) -> str:
    if not rows:
        return ""
    table = layout.text_table(rows[:_MOST_ROWS])
    lines = [
        "".join(
            _cell(tag, escape(text), right)
            for text, right in zip(texts, table.numeric, strict=True)
        )
        for tag, texts in [("th", table.headings), *(("td", row) for row in table.rows)]
    ]
    more = _lines([f"... {len(rows) - _MOST_ROWS} more rows"] * (len(rows) > _MOST_ROWS))
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>{more}"


def _cell(tag: str, html: str, right: bool = False) -> str:
    side = "right" if right else "left"
    return f'<{tag} style="text-align:{side};vertical-align:top">{html}</{tag}>'


def _heading(text: str) -> str:
    return f"<p><strong>{escape(text)}</strong></p>"


def _lines(texts: Iterable[str]) -> str:
    joined = "<br>".join(map(escape, texts))
    return f"<p>{joined}</p>" if joined else ""


def _block(parts: list[str]) -> str:
    # These classes keep a notebook from reading dollar signs in labels as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
