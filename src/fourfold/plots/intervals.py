"""The CI and the HDI, drawn the same way in every figure."""

import math
from typing import Any

from matplotlib.axes import Axes

from fourfold.inference.cells import Interval
from fourfold.inference.parameter import Parameter
from fourfold.plots import labels, look

_UNCLIPPED: dict[str, Any] = {"clip_on": False, "in_layout": False}


def draw_interval(
    ax: Axes, y: float, interval: Interval, point: float | None, colour: str = look.BAYESIAN
) -> None:
    """A flat bar for each piece of an interval, and a dot. An open end becomes an arrow."""
    (left, right), floor = ax.get_xlim(), 0 if ax.get_xscale() == "log" else -math.inf
    for piece in interval.pieces:
        open_low = piece.low <= floor
        ends = [left if open_low else piece.low, right if math.isinf(piece.high) else piece.high]
        ax.plot(ends, [y, y], color=colour, linewidth=2.5, solid_capstyle="butt")
        for end, is_open, arrow in zip(ends, (open_low, math.isinf(piece.high)), "<>", strict=True):
            if is_open:
                ax.plot(end, y, arrow, color=colour, **_UNCLIPPED)
    if point is not None and floor < point < math.inf:
        ax.plot(point, y, **point_style(colour), **_UNCLIPPED)


def draw_both(ax: Axes, y: float, parameter: Parameter, apart: float) -> None:
    """Whichever a parameter has of its CI, above row ``y``, and its HDI, below it."""
    if posterior := parameter.posterior:
        draw_interval(ax, y + apart, posterior.hdi(), posterior.mode)
    if estimate := parameter.estimate:
        draw_interval(ax, y - apart, estimate.ci, estimate.value, look.FREQUENTIST)


def point_style(colour: str) -> dict[str, Any]:
    """A square for a frequentist estimate and a circle for a mode, which differ in grey too."""
    marker = "s" if colour == look.FREQUENTIST else "o"
    return {"color": colour, "marker": marker, "markerfacecolor": "white", "markeredgewidth": 1.3}


def interval_key(ax: Axes, level: str) -> None:
    ax.plot([], [], linewidth=2.5, label=f"{level} CI", **point_style(look.FREQUENTIST))
    ax.plot([], [], linewidth=2.5, label=f"{level} HDI", **point_style(look.BAYESIAN))
    labels.legend(ax)
