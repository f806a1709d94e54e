"""Plots of regressions, correlation matrices, tables of counts and refitted models."""

import math

import numpy as np

from fourfold.analyses.contingency.interface import ContingencyResult
from fourfold.analyses.correlation.matrix import CorrelationMatrix
from fourfold.analyses.refits import Refits
from fourfold.analyses.regression.result import RegressionResult
from fourfold.errors import InputError
from fourfold.plots import labels, look
from fourfold.plots.canvas import Canvas
from fourfold.plots.cells import cells
from fourfold.plots.data import draw_groups, draw_pairs, draw_spreads
from fourfold.plots.dispatch import Kind
from fourfold.plots.evidence import evidence_across

_MOST_PREDICTORS = 12
_MOST_LEVELS = 8
_MOST_WRITTEN = 14
_MOST_NAMED = 45
_DIGITS_IN_A_ROW = 36


def outcome(result: RegressionResult, canvas: Canvas) -> None:
    variable = result.space.model.design.outcome
    draw_groups(canvas, {variable.name: variable.values})


def predictors(result: RegressionResult, canvas: Canvas) -> None:
    """The outcome against each predictor alone."""
    design = result.space.model.design
    shown, y = list(design.variables.values())[:_MOST_PREDICTORS], design.outcome
    axes = canvas.tiles(len(shown), 2.2 if len(shown) > 1 else 3.0, margin=0)
    for ax, x in zip(axes, shown, strict=True):
        if x.levels:
            levels = enumerate(x.levels[:_MOST_LEVELS])
            draw_spreads(ax, {level: y.values[x.values == code] for code, level in levels})
            labels.label_rows(ax, x.levels[:_MOST_LEVELS], 12, 1)
            part = f" ({_MOST_LEVELS} of {len(x.levels)})" * (len(x.levels) > _MOST_LEVELS)
            ax.set(ylabel=x.name + part, xlabel=f"{y.name}, mean ± SD")
        else:
            draw_pairs(ax, (x.name, x.values), (y.name, y.values))
    if len(shown) < len(design.variables):
        axes[0].set_title(f"{len(shown)} of {len(design.variables)} predictors")


def matrix(view: CorrelationMatrix, canvas: Canvas) -> None:
    lower = view.square().to_numpy()[1:, :-1].copy()
    lower[np.triu_indices(len(lower), 1)] = np.nan
    side = min(max(2.0 + 0.45 * len(lower), 3.4), 10)
    ax = canvas.panel((side + 0.6, side))
    picture = ax.imshow(lower, cmap="RdBu", vmin=-1, vmax=1, aspect="auto", interpolation="none")
    written = np.argwhere(np.isfinite(lower) & (len(lower) < _MOST_WRITTEN))
    for row, column in written.tolist():
        value = lower[row, column]
        text = labels.unbroken(f"{round(value, 2) + 0.0:.2f}")
        colour = "white" if abs(value) > 0.6 else look.INK
        ax.text(column, row, text, ha="center", va="center", color=colour, fontsize=look.SMALL)
    stride = math.ceil(len(lower) / _MOST_NAMED)
    names = [name * (place % stride == 0) for place, name in enumerate(view.columns[1:])]
    labels.label_rows(ax, names, 20, 1)
    labels.label_columns(ax, view.columns[:-1])
    ax.spines["bottom"].set_visible(False)
    key = ax.figure.colorbar(picture, ax=ax, shrink=0.6, label="r", ticks=[-1, 0, 1])
    key.ax.tick_params(labelsize=look.SMALL)


def crosstab(result: ContingencyResult, canvas: Canvas) -> None:
    """The counts, each shaded by its share of its row."""
    table = result.crosstab
    counts = table.counts[:_MOST_NAMED]
    shares = counts / counts.sum(axis=1, keepdims=True)
    ax = canvas.panel((look.NARROW, 0.9 + 0.34 * len(counts)))
    ax.imshow(shares, cmap="Greys", vmin=0, vmax=2 * shares.max(), aspect="auto")
    if counts.shape[1] * (len(f"{counts.max():.0f}") + 1) <= _DIGITS_IN_A_ROW:
        for (row, column), count in np.ndenumerate(counts):
            ax.text(column, row, f"{count:.0f}", ha="center", va="center", fontsize=look.SMALL)
    labels.label_rows(ax, table.rows[:_MOST_NAMED], 18)
    labels.label_columns(ax, table.columns)
    part = f" (the first {len(counts)})" * (len(counts) < len(table.rows))
    ax.set(ylabel=labels.shorten(table.names[0], 24) + part, xlabel=table.names[1])
    ax.spines["bottom"].set_visible(False)


def refits(view: Refits, canvas: Canvas) -> None:
    """The Bayes factor under each prior."""
    rows = view.to_frame().dropna(subset="log_bf10")
    if rows.empty:
        raise InputError(f"{view.name} has no Bayes factor to draw. Print the table instead.")
    ax = canvas.panel((look.NARROW, 0.8 + 0.26 * len(rows)))
    ax.plot(rows["log_bf10"], range(len(rows)), "o", color=look.BAYESIAN)
    evidence_across(ax, rows["log_bf10"].to_numpy(float), f"BF10 for {view.name}")
    labels.label_rows(ax, list(rows["prior"]), 30, 1)


KINDS = {
    ContingencyResult: {
        "cells": Kind(cells),
        "data": Kind(crosstab, "Each count is shaded by its share of its row."),
    },
    Refits: {"priors": Kind(refits, "The Bayes factor under other priors.")},
    RegressionResult: {
        "cells": Kind(cells),
        "predictors": Kind(
            predictors,
            "The outcome against each predictor alone, not adjusted for the others. Darker cells "
            "hold more rows, and each dot is the mean of a slice of them.",
        ),
        "data": Kind(outcome),
    },
    CorrelationMatrix: {"matrix": Kind(matrix, "The correlation of each pair of columns.")},
}
