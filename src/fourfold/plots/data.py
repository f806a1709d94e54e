"""Pictures of the data, in bins and summaries from which no single value can be read."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fourfold.analyses.two_proportions.exact import ExactPivot
from fourfold.errors import InputError
from fourfold.inference.pivots import BinomialPivot
from fourfold.inference.result import Result
from fourfold.numerics.arrays import Array
from fourfold.plots import labels, look
from fourfold.plots.canvas import Canvas

_MOST_HISTOGRAMS = 6
_MOST_ROWS = 40
_MOST_BINS = 40
_WHOLE_STEPS = (1, 2, 3, 4, 5, 10, 15, 20, 25, 50, 100)
FEWEST_POOLED = 5
"""Fewer values than this could be read back from their bins, or from a few statistics."""


def data(result: Result, canvas: Canvas) -> None:
    groups = {name: x for name, x in result.data.items() if np.ndim(x) == 1 and len(x)}
    if counts := _counts(result):
        _shares(canvas.panel((look.NARROW, 0.6 + 0.45 * len(counts))), counts)
    elif not groups:
        raise InputError("There are no data to draw: this result was made from summaries.")
    elif result.names == ("rho",) and len(groups) > 1:
        ax = canvas.panel((look.NARROW, 2.8))
        draw_pairs(ax, *list(groups.items())[:2])
        ax.set_title("Darker cells hold more pairs; a dot is the mean of a slice", size=look.SMALL)
    else:
        draw_groups(canvas, groups)


def draw_groups(canvas: Canvas, groups: Mapping[str, Array]) -> None:
    """A histogram for each group, or only means and SDs if the groups are many or small."""
    if len(groups) > _MOST_HISTOGRAMS or min(map(len, groups.values())) < FEWEST_POOLED:
        shown = dict(list(groups.items())[:_MOST_ROWS])
        row = 0.32 if len(shown) > _MOST_HISTOGRAMS else 0.44
        ax = canvas.panel((look.NARROW, 0.7 + row * len(shown)))
        draw_spreads(ax, shown)
        if len(shown) < len(groups):
            ax.set_title(f"The first {len(shown)} of {len(groups)} groups")
    else:
        _histograms(canvas.panel((look.NARROW, 1.0 + 0.6 * len(groups))), groups)


def draw_pairs(ax: Axes, across: tuple[str, Array], up: tuple[str, Array]) -> None:
    """Counts in a coarse grid, and the means of equal slices, in place of a scatter plot."""
    x, y = across[1], up[1]
    bins = int(np.clip(0.9 * math.sqrt(len(x)), 2, _MOST_BINS))
    edges = _bin_edges(x, bins), _bin_edges(y, bins)
    counts = np.histogram2d(x, y, edges)[0].T
    shades = np.ma.masked_equal(np.sqrt(counts / counts.max()), 0)
    ax.pcolormesh(*edges, shades, cmap="Greys", vmin=-0.1, vmax=1.7, rasterized=bins > 12)
    # Tied values stay in one slice, whose mean would otherwise depend on the order of the rows.
    cuts = np.quantile(x, np.linspace(0, 1, min(len(x) // FEWEST_POOLED, 10) + 1)[1:-1])
    slices = np.searchsorted(cuts, x)
    sizes = np.bincount(slices)
    full = sizes >= FEWEST_POOLED
    means = (np.bincount(slices, values)[full] / sizes[full] for values in (x, y))
    ax.plot(*means, "o-", color=look.INK, linewidth=1, markersize=4)
    ax.set(xlabel=labels.shorten(across[0]), ylabel=labels.shorten(up[0]))


def _counts(result: Result) -> dict[str, tuple[int, int]]:
    """The successes and trials of each group, if the data are yes-or-no outcomes."""
    pivot = result.main.pivot() if result.main.pivot else None
    if isinstance(pivot, BinomialPivot):
        name = result.main.label.removeprefix("proportion of ")
        return {name: (pivot.successes, pivot.trials)}
    if isinstance(pivot, ExactPivot) and result.predictive:
        first, second = result.predictive().observed
        return {first: pivot.counts[:2], second: pivot.counts[2:]}
    return {}


def _shares(ax: Axes, counts: Mapping[str, tuple[int, int]]) -> None:
    """A bar for each group, filled as far as its share of successes."""
    shares = [count / total for count, total in counts.values()]
    ax.barh(range(len(counts)), 1, 0.6, color=look.PALE)
    ax.barh(range(len(counts)), shares, 0.6, color=look.DATA)
    _name_rows(ax, {name: f"{count} of {total}" for name, (count, total) in counts.items()})
    ax.set(xlim=(0, 1), xlabel="proportion")


def _bin_edges(values: Array, count: int) -> Array:
    """Round edges, so that not even the extremes are given away. Whole numbers fall mid-bin."""
    low, high = float(values.min()), float(values.max())
    whole = high - low < _WHOLE_STEPS[-1] * count and bool((values == values.round()).all())
    if whole:
        step = next(step for step in _WHOLE_STEPS if step * count > high - low)
        start = math.floor(low / step) * step - 0.5
        return start + step * np.arange(math.ceil((high - start) / step) + 1, dtype=float)
    return np.asarray(MaxNLocator(count, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high))


def _histograms(ax: Axes, groups: Mapping[str, Array]) -> None:
    smallest = min(map(len, groups.values()))
    bins = min(int(2.4 * math.sqrt(smallest)), _MOST_BINS)
    edges = _bin_edges(np.concatenate(list(groups.values())), bins)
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


def draw_spreads(ax: Axes, groups: Mapping[str, Array]) -> None:
    for row, values in enumerate(groups.values()):
        _mean_and_sd(ax, row, values)
    _name_rows(ax, {name: f"n = {len(values)}" for name, values in groups.items()})
    ax.set_xlabel("mean ± SD")


def _mean_and_sd(ax: Axes, y: float, values: Array) -> None:
    spread = values.std(ddof=1) if len(values) > 1 else 0.0
    ax.errorbar(values.mean(), y, xerr=spread, fmt="o", color=look.INK, markersize=3, linewidth=1)


def _name_rows(ax: Axes, notes: Mapping[str, str]) -> None:
    labels.label_rows(ax, list(notes))
    width, lines = (28, 1) if len(notes) > _MOST_HISTOGRAMS else (22, 2)
    pairs = zip(labels.wrap_apart(notes, width, lines), notes.values(), strict=True)
    ax.set_yticks(range(len(notes)), [f"{name}\n{note}" for name, note in pairs])
