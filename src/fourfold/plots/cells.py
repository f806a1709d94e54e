"""The data above the four cells, as in Kruschke and Liddell's figures 3 and 7."""

from collections.abc import Sequence
from contextlib import suppress

from matplotlib.axes import Axes

from fourfold.errors import InputError
from fourfold.inference.parameter import Parameter
from fourfold.inference.result import Result
from fourfold.plots import labels, look
from fourfold.plots.canvas import Canvas
from fourfold.plots.density import axis_name, draw_parameter, explain, frame_intervals
from fourfold.plots.dispatch import kinds
from fourfold.plots.intervals import draw_interval
from fourfold.present import layout

MOST_NAMED = 24
_MOST_PARAMETERS = 4
_MOST_DETAILS = 5
_LINE, _HEADING, _CURVE, _AXIS_TEXT = 0.165, 0.2, 0.95, 0.72
"""Heights in inches."""
_LETTERS = 44
"""The length of a line in one cell."""


def cells(result: Result, canvas: Canvas, parameters: str | Sequence[str] | None = None) -> None:
    shown = chosen(result, parameters, _MOST_PARAMETERS)
    unshown = result.names[_MOST_PARAMETERS:] if parameters is None else ()
    tests = _tests(shown)
    estimated = [each for each in shown if each.estimate or each.posterior]
    picture = _picture_height(result)
    described = [result.title, *_abridged(result.details)]
    described += [str(layout.dropped(result))] * bool(result.left_out)
    # The figure travels alone, so it states whatever else its numbers rest on.
    described += [said for said in layout.assumptions(shown[0]) if not said.startswith("H0")]
    if unshown:
        described.append(f"Not drawn: {labels.shorten(', '.join(unshown), 70)}")
    top = "\n".join(labels.wrap(line, 2 * _LETTERS) for line in described)
    heights = [
        _height(top),
        *[picture] * bool(picture),
        _HEADING,
        *(max(map(_height, pair)) for pair in tests),
        _HEADING,
        *([_CURVE] * len(estimated) or [3 * _LINE]),
    ]
    inches = sum(heights) + 0.13 * len(heights) + _AXIS_TEXT * len(estimated)
    grid = canvas.grid(len(heights), 2, (look.WIDE, inches), height_ratios=heights, hspace=0)
    rows = iter(range(len(heights)))

    def pair() -> tuple[Axes, Axes]:
        row = next(rows)
        return canvas.add(grid[row, 0]), canvas.add(grid[row, 1])

    explain(canvas.add(grid[next(rows), :]), top, look.INK)
    if picture:
        # Its own grid, so that the groups' names do not push the cells aside.
        place = grid[next(rows), :].subgridspec(1, 3, width_ratios=(3, 5, 1.5))[1]
        ax = canvas.add(place)
        kinds(result)["data"].draw(result, Canvas(ax, None))
        ax.yaxis.set_in_layout(False)
    _headings(pair(), "test")
    for texts in tests:
        for ax, text in zip(pair(), texts, strict=True):
            explain(ax, text, look.INK)
    _headings(pair(), "estimate")
    for parameter in estimated:
        _estimates(*pair(), parameter)
    if not estimated:
        for ax, cell in zip(pair(), ("estimate", "posterior"), strict=True):
            explain(ax, f"None: {shown[0].why_not(cell)}.")


def chosen(result: Result, names: str | Sequence[str] | None, most: int) -> list[Parameter]:
    """The parameters that the user named, or else the first few."""
    if names is None:
        return list(result.parameters[:most])
    listed = [names] if isinstance(names, str) else names
    if not isinstance(listed, list | tuple) or not 1 <= len(listed) <= MOST_NAMED:
        raise InputError(
            f"parameters must be a name, or a list of 1 to {MOST_NAMED} names, from "
            f"{labels.shorten(', '.join(result.names))}; got {names!r:.60}."
        )
    return [result[name] for name in listed]


def _abridged(lines: Sequence[str]) -> Sequence[str]:
    more = len(lines) - _MOST_DETAILS
    return [*lines[:_MOST_DETAILS], f"and {more} more"] if more > 1 else lines


def _picture_height(result: Result) -> float:
    """The height that the picture of the data asks for, or 0 if there is none."""
    trial = Canvas(None, None)
    with suppress(InputError):
        kinds(result)["data"].draw(result, trial)
        return min(trial.height - 0.1, 4.5)
    return 0.0


def _height(text: str) -> float:
    return _LINE * (text.count("\n") + 1)


def _headings(axes: tuple[Axes, Axes], noun: str) -> None:
    sides = ("Frequentist", look.FREQUENTIST), ("Bayesian", look.BAYESIAN)
    for ax, (side, colour) in zip(axes, sides, strict=True):
        explain(ax, f"{side} {noun}", look.INK)
        ax.texts[0].set_fontweight("bold")
        ax.axhspan(0, 1, color=colour, alpha=0.15, linewidth=0)
        ax.set_ylim(0, 1)


def _tests(shown: list[Parameter]) -> list[tuple[str, str]]:
    """The words in the two test cells. Parameters that share a test share a row."""
    sharing: dict[Parameter, list[Parameter]] = {}
    for each in shown:
        if each.test or each.evidence:
            sharing.setdefault(each.tested, []).append(each)
    rows = []
    for group in sharing.values() or [shown[:1]]:
        first = group[0]
        words = layout.cells(first)
        stated = first.hypotheses if first.evidence else None
        named = ", ".join(labels.shorten(each.name, _LETTERS) for each in group)
        hypotheses = [f"H0: {stated[0]}", f"H1: {stated[1]}"] if stated else []
        if len(joined := "; ".join(hypotheses)) <= _LETTERS:
            hypotheses = [joined] * bool(joined)
        rows.append((_lines([named, *words.test]), _lines([*hypotheses, *words.evidence[:2]])))
    return rows


def _lines(lines: list[str]) -> str:
    return "\n".join(labels.wrap(labels.unbroken(line), _LETTERS, 3) for line in lines)


def _estimates(left: Axes, right: Axes, parameter: Parameter) -> None:
    estimate, view = parameter.estimate, frame_intervals(left, parameter)
    draw_parameter(right, parameter, view=view)
    if estimate is None:
        explain(left, f"No estimate of {parameter.name}: {parameter.why_not('estimate')}.")
        return
    # A flat bar: a confidence interval says nothing of which values in it are likelier.
    draw_interval(left, 0.0, estimate.ci, estimate.value, look.FREQUENTIST)
    left.set(ylim=(-1, 1), xlabel=axis_name(parameter))
    look.hide_y_axis(left)
    if parameter.null is not None:
        look.mark_null(left, parameter.null)
    if parameter.settings.rope:
        look.mark_rope(left, *parameter.settings.rope)
    value, interval, *twin = layout.cells(parameter).estimate
    left.set_title(labels.unbroken("\n".join([f"{value}, {interval}", *twin])))
