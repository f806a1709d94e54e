"""The plots that every result has."""

from fourfold.inference.parameter import Parameter
from fourfold.inference.result import Result
from fourfold.plots import labels
from fourfold.plots.canvas import Canvas
from fourfold.plots.density import draw_parameter
from fourfold.plots.dispatch import Kind


def posterior(result: Result, canvas: Canvas, parameter: str | None = None) -> None:
    own_posterior(result[parameter] if parameter else result.main, canvas)


def own_posterior(parameter: Parameter, canvas: Canvas) -> None:
    ax = canvas.panel()
    draw_parameter(ax, parameter, prior=True)
    labels.legend(ax, 4)


KINDS = {Result: {"posterior": Kind(posterior)}, Parameter: {"posterior": Kind(own_posterior)}}
