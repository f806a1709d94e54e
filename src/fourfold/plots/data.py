"""Pictures of the data, in bins and summaries from which no single value can be read."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fourfold.errors import InputError
from fourfold.inference.pivots import BinomialPivot
from fourfold.inference.result import Result
from fourfold.numerics.arrays import Array
from fourfold.plots import labels, look
from fourfold.plots.canvas import Canvas

_MOST_HISTOGRAMS = 6
_MOST_ROWS = 40
_MOST_BINS = 40
FEWEST_POOLED = 5
"""Fewer values than this could be read back from their bins, or from a few statistics."""


def data(result: Result, canvas: Canvas) -> None:
    main = result.main
    if main.sizes and main.pivot and isinstance(counted := main.pivot(), BinomialPivot):
        name = main.label.removeprefix("proportion of ")
        draw_shares(canvas.panel((look.NARROW, 1.1)), {name: (counted.successes, counted.trials)})
        return
    groups = {name: x for name, x in result.data.items() if np.ndim(x) == 1 and len(x)}
    if not groups:
        raise InputError("There are no data to draw: this result was made from summaries.")
    if len(groups) > _MOST_HISTOGRAMS or min(map(len, groups.values())) < FEWEST_POOLED:
        shown = dict(list(groups.items())[:_MOST_ROWS])
        ax = canvas.panel((look.NARROW, 0.8 + 0.32 * len(shown)))
        _spreads(ax, shown)
        if len(shown) < len(groups):
            ax.set_title(f"The first {len(shown)} of {len(groups)} groups")
    else:
        _histograms(canvas.panel((look.NARROW, 1.0 + 0.6 * len(groups))), groups)


def draw_shares(ax: Axes, counts: Mapping[str, tuple[int, int]]) -> None:
    """A bar for each group, filled as far as its share of successes."""
    shares = [count / total for count, total in counts.values()]
    ax.barh(range(len(counts)), 1, 0.6, color=look.PALE)
    ax.barh(range(len(counts)), shares, 0.6, color=look.DATA)
    _name_rows(ax, {name: f"{count} of {total}" for name, (count, total) in counts.items()})
    ax.set(xlim=(0, 1), xlabel="proportion")


def bin_edges(values: Array, count: int) -> Array:
    """Round edges, so that not even the extremes are given away. Whole numbers fall mid-bin."""
    low, high = float(values.min()), float(values.max())
    whole = high - low < 4 * _MOST_BINS and bool((values == values.round()).all())
    if whole:
        step = max(math.ceil((high - low + 1) / count), 1)
        start = math.floor(low / step) * step - 0.5
        return start + step * np.arange(math.ceil((high - start) / step) + 1, dtype=float)
    return np.asarray(MaxNLocator(count, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high))


def _histograms(ax: Axes, groups: Mapping[str, Array]) -> None:
    smallest = min(map(len, groups.values()))
    bins = min(int(2.4 * math.sqrt(smallest)), _MOST_BINS)
    edges = bin_edges(np.concatenate(list(groups.values())), bins)
    shares = [np.histogram(values, edges)[0] / len(values) for values in groups.values()]
    for row, (share, values) in enumerate(zip(shares, groups.values(), strict=True)):
        heights = -0.72 * share / np.max(shares)
        ax.bar(edges[:-1], heights, np.diff(edges), row + 0.28, align="edge", color="#B5B5B5")
        _mean_and_sd(ax, row + 0.39, values)
    for bar in ax.patches:
        bar.set(edgecolor="white", linewidth=0.5)
    _name_rows(ax, {name: f"n = {len(values)}" for name, values in groups.items()})
    ax.use_sticky_edges = False
    ax.set_xlabel("observed values, with mean ± SD")


def _spreads(ax: Axes, groups: Mapping[str, Array]) -> None:
    for row, values in enumerate(groups.values()):
        _mean_and_sd(ax, row, values)
    _name_rows(ax, {name: f"n = {len(values)}" for name, values in groups.items()})
    ax.set_xlabel("mean ± SD")


def _mean_and_sd(ax: Axes, y: float, values: Array) -> None:
    spread = values.std(ddof=1) if len(values) > 1 else 0.0
    ax.errorbar(values.mean(), y, xerr=spread, fmt="o", color=look.INK, markersize=3, linewidth=1)


def _name_rows(ax: Axes, notes: Mapping[str, str]) -> None:
    labels.label_rows(ax, list(notes))
    lines = 1 if len(notes) > _MOST_HISTOGRAMS else 2
    names = [f"{labels.wrap(name, 22, lines)}\n{note}" for name, note in notes.items()]
    ax.set_yticks(range(len(notes)), names)
