"""Plots of how the Bayesian cells move with the prior."""

import numpy as np
from matplotlib.axes import Axes

from fourfold.inference.cells import Interval
from fourfold.inference.sensitivity import Sensitivity
from fourfold.plots import labels, look
from fourfold.plots.canvas import Canvas
from fourfold.plots.density import is_ratio
from fourfold.plots.evidence import evidence_across, evidence_axis
from fourfold.plots.intervals import draw_interval
from fourfold.present import numbers

_ROW = 0.21
_FACTOR = "prior's scale, as a multiple"


def overview(view: Sensitivity, canvas: Canvas) -> None:
    """The evidence along the prior's scale, then every cell for each other prior."""
    rows = view.to_frame()
    heights = (1.7, _ROW * len(rows))
    grid = canvas.grid(2, 1, (look.WIDE, sum(heights) + 2.0), height_ratios=heights)
    above, below = grid[0].subgridspec(1, 2), grid[1].subgridspec(1, 4, width_ratios=(3, 2, 2, 2))
    _along_scale(canvas.add(above[0]), view)
    chance = canvas.add(above[1])
    chance.plot(view.curve.factors, view.curve.prob_null, color=look.BAYESIAN)
    chance.plot(1, view.at_scales(np.ones(1)).prob_null, "o", color=look.BAYESIAN)
    before = view.parameter.settings.prior_prob_null
    chance.axhline(before, color=look.PRIOR, linestyle="--", linewidth=1, label="before the data")
    chance.set(xscale="log", xlim=(0.1, 10), ylim=(0, 1), xlabel=_FACTOR, ylabel="P(H0|data)")
    labels.legend(chance)

    evidence, probability, estimate = (canvas.add(below[column]) for column in (1, 2, 3))
    places = np.arange(len(rows))
    evidence.plot(rows["log_bf10"], places, "o", color=look.BAYESIAN)
    evidence_across(evidence, rows["log_bf10"].to_numpy())
    probability.plot(rows["prob_null"], places, "o", color=look.BAYESIAN, clip_on=False)
    estimate.set_xscale("log" if is_ratio(view.parameter.posterior) else "linear")
    for place, (low, high, mode) in enumerate(rows[["hdi_low", "hdi_high", "mode"]].to_numpy()):
        draw_interval(estimate, place, Interval(low, high), mode)
    look.mark_null(estimate, view.variations.null)
    if rope := view.parameter.settings.rope:
        look.mark_rope(estimate, *rope)
    for ax in (evidence, probability, estimate):
        labels.label_rows(ax, [""] * len(rows))
        for place in places[1:][rows["change"].to_numpy()[1:] != rows["change"].to_numpy()[:-1]]:
            ax.axhline(place - 0.5, color=look.PALE, linewidth=0.8)
    labels.label_rows(evidence, list(rows["prior"]), 34, 1)
    evidence.yaxis.set_in_layout(False)
    probability.set(xlabel="P(H0|data)", xlim=(0, 1))
    estimate.set_xlabel(f"{view.parameter.name}: mode and HDI")


def scale(view: Sensitivity, canvas: Canvas) -> None:
    _along_scale(canvas.panel(), view)


def _along_scale(ax: Axes, view: Sensitivity) -> None:
    curve, own = view.curve, float(view.at_scales(np.ones(1)).log_bf10[0])
    ax.plot(curve.factors, curve.log_bf10, color=look.BAYESIAN)
    stated = f"{view.prior.label}: {numbers.from_log(own)}"
    ax.plot(1, own, "o", color=look.BAYESIAN, label=stated)
    logs = curve.log_bf10
    if view.max_log_bf10 - logs.max() < max(np.ptp(logs), 2):
        bound = f"most under any prior: {numbers.from_log(view.max_log_bf10)}"
        ax.axhline(view.max_log_bf10, color=look.INK, linestyle="--", linewidth=1, label=bound)
        logs = np.append(logs, view.max_log_bf10)
    ax.set(xscale="log", xlim=(0.1, 10), xlabel=_FACTOR)
    evidence_axis(ax, logs)
    labels.legend(ax)
