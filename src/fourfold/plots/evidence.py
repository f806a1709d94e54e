"""Axes of Bayes factors, which are spaced in logs and read as ratios."""

import math

import numpy as np
from matplotlib.axes import Axes

from fourfold.inference.sensitivity import THRESHOLDS
from fourfold.numerics.arrays import Array
from fourfold.plots import look
from fourfold.plots.ticks import bayes_factor_ticks


def evidence_axis(ax: Axes, log_bf10: Array) -> None:
    """A y axis of Bayes factors, with faint lines at the customary thresholds."""
    low, high = _limits(log_bf10)
    for threshold in THRESHOLDS if high - low < 15 else (1.0,):
        colour = look.GREY if threshold == 1 else look.PALE
        ax.axhline(math.log(threshold), color=colour, linewidth=0.7, zorder=0)
    ax.set(ylim=(low, high), ylabel="BF10")
    bayes_factor_ticks(ax.yaxis)


def evidence_across(ax: Axes, log_bf10: Array, name: str = "BF10") -> None:
    """An x axis of Bayes factors, with a line at even odds."""
    ax.set(xlim=_limits(log_bf10), xlabel=name)
    look.mark_null(ax, 0.0)
    bayes_factor_ticks(ax.xaxis)


def _limits(log_bf10: Array) -> tuple[float, float]:
    """Limits at least a factor of 3 wide, which hold even odds unless those are remote."""
    finite = log_bf10[np.isfinite(log_bf10)]
    low, high = float(finite.min()), float(finite.max())
    if min(abs(low), abs(high)) < max(high - low, math.log(30)):
        low, high = min(low, 0.0), max(high, 0.0)
    margin = max(0.08 * (high - low), (math.log(4) - (high - low)) / 2, 1e-9 * abs(high))
    return low - margin, high + margin
