"""The plots that every result has."""

from collections.abc import Sequence

from fourfold.errors import InputError
from fourfold.inference.parameter import Parameter
from fourfold.inference.result import Result
from fourfold.plots import labels, look
from fourfold.plots.canvas import Canvas
from fourfold.plots.cells import MOST_NAMED, cells, chosen
from fourfold.plots.data import data
from fourfold.plots.density import draw_parameter, frame_intervals
from fourfold.plots.dispatch import Kind, kinds
from fourfold.plots.intervals import draw_both, interval_key
from fourfold.present import numbers


def posterior(result: Result, canvas: Canvas, parameter: str | None = None) -> None:
    """One posterior against its prior."""
    with_one = (each for each in result.parameters if each.posterior)
    own_posterior(result[parameter] if parameter else next(with_one, result.main), canvas)


def own_posterior(parameter: Parameter, canvas: Canvas) -> None:
    if parameter.posterior is None:
        raise InputError(f"There is no posterior to draw: {parameter.why_not('posterior')}.")
    ax = canvas.panel()
    draw_parameter(ax, parameter, prior=True)
    if len(ax.get_legend_handles_labels()[1]) > 1:
        labels.legend(ax, 4)


def intervals(result: Result, canvas: Canvas, parameters: Sequence[str] | None = None) -> None:
    """The CI and HDI of many parameters, each on its own axis, since their units differ."""
    asked = chosen(result, parameters, MOST_NAMED)
    shown = [each for each in asked if each.estimate or each.posterior]
    if not shown:
        raise InputError(f"There are no intervals to draw: {asked[0].why_not('posterior')}.")
    axes = canvas.panels(len(shown), 1, (look.NARROW + 1, 0.5 + 0.62 * len(shown)))
    for ax, each in zip(axes, shown, strict=True):
        frame_intervals(ax, each)
        if each.null is not None:
            look.mark_null(ax, each.null)
        draw_both(ax, 0.0, each, 0.2)
        if each.settings.rope:
            look.mark_rope(ax, *each.settings.rope)
        labels.label_rows(ax, [each.name])
    if parameters is None and len(asked) < len(result.names):
        axes[0].set_title(f"The first {len(asked)} of {len(result.names)} parameters")
    interval_key(axes[-1], numbers.level(result.main.settings.level))


def sensitivity(result: Result, canvas: Canvas) -> None:
    _follow_up(result.sensitivity(), canvas)


def check(result: Result, canvas: Canvas) -> None:
    _follow_up(result.check(), canvas)


def sequence(result: Result, canvas: Canvas) -> None:
    _follow_up(result.sequence(every=max(result.steps // 200, 1)), canvas)


def _follow_up(view: object, canvas: Canvas) -> None:
    kind = next(iter(kinds(view).values()), None)
    if kind is None:
        raise InputError(f"A {type(view).__name__} has no plot. Print it, or use to_frame().")
    kind.draw(view, canvas)


KINDS = {
    Result: {
        draw.__name__: Kind(draw)
        for draw in (cells, data, posterior, intervals, sensitivity, check, sequence)
    },
    Parameter: {"posterior": Kind(own_posterior)},
}
