"""Pictures of a meta-analysis and of its follow-up analyses."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy import special

from fourfold.analyses.meta.averaging import ModelAverage
from fourfold.analyses.meta.bias import Bias
from fourfold.analyses.meta.binary_analysis import BinaryAnalysis
from fourfold.analyses.meta.refits import PriorGrid, Refits
from fourfold.analyses.meta.result import MetaResult
from fourfold.errors import InputError
from fourfold.inference.parameter import Parameter
from fourfold.inference.view import Row
from fourfold.plots import labels, look
from fourfold.plots.canvas import Canvas
from fourfold.plots.density import draw_parameter, view_of
from fourfold.plots.dispatch import Kind
from fourfold.plots.evidence import evidence_across
from fourfold.plots.forest import forest, own_scale_axis
from fourfold.plots.intervals import interval_key, point_style
from fourfold.present import numbers

_SCATTERED = 1500
_MOST_NAMED = 100


def funnel(result: MetaResult, canvas: Canvas) -> None:
    analysis, ax = result.analysis, canvas.panel((look.NARROW, 4.2))
    effects, variances = analysis.estimates()
    ses, null, centre = np.sqrt(variances), analysis.null, analysis.fit.mu.mode
    heights = np.linspace(0, 1.08 * ses.max(), 60)
    z = float(special.ndtri((1 + analysis.level) / 2))
    unremarkable = f"p > {1 - analysis.level:.3g}"
    ax.fill_betweenx(
        heights,
        null - z * heights,
        null + z * heights,
        color=look.PALE,
        alpha=0.6,
        linewidth=0,
        label=unremarkable,
    )
    explained = np.var(analysis.explained())
    reach = z * np.sqrt(heights**2 + analysis.fit.tau.median**2 + explained)
    expected = f"{numbers.level(analysis.level)} of studies expected"
    ax.plot(centre - reach, heights, "--", color=look.BAYESIAN, linewidth=1, label=expected)
    ax.plot(centre + reach, heights, "--", color=look.BAYESIAN, linewidth=1)
    ax.axvline(centre, color=look.BAYESIAN, linewidth=1, label="average")
    size = float(np.clip(600 / len(effects), 4, 22))
    ax.scatter(effects, ses, size, color=look.INK, alpha=0.7, linewidth=0, zorder=3)
    low, high = min(effects.min(), centre - reach[-1]), max(effects.max(), centre + reach[-1])
    ax.set_xlim(low - 0.05 * (high - low), high + 0.05 * (high - low))
    ax.set(ylim=(heights[-1], 0), xlabel=analysis.measure.label, ylabel="standard error")
    if isinstance(analysis, BinaryAnalysis) and (np.array(list(result.data.values())) == 0).any():
        ax.set_xlabel(f"{analysis.measure.label} (½ added where a cell is empty)")
    own_scale_axis(ax, result)
    labels.legend(ax, columns=2)


def rates(result: MetaResult, canvas: Canvas) -> None:
    if not isinstance(result.analysis, BinaryAnalysis):
        raise InputError('The plot "rates" needs the events and totals of meta_binary().')
    joint, difference = canvas.panels(1, 2, (look.WIDE, 3.4))
    control, treated = result.draws(_SCATTERED)[["control_rate", "treated_rate"]].to_numpy().T
    low, high = np.quantile([control, treated], [0.002, 0.995])
    view = max(low - 0.05 * (high - low), 0), min(high + 0.05 * (high - low), 1)
    joint.scatter(control, treated, 4, color=look.BAYESIAN, alpha=0.3, linewidth=0)
    joint.plot(view, view, ":", color=look.INK, linewidth=0.8)
    joint.set(xlim=view, ylim=view, xlabel="control rate", ylabel="treated rate")
    joint.set_title("joint posterior (dotted: equal rates)")
    parameter = result["risk_difference"]
    assert parameter.posterior is not None
    draw_parameter(difference, parameter, view=view_of(parameter.posterior, [0.0]))
    limits = difference.get_xlim()
    look.mark_null(difference, 0.0)
    difference.set_xlim(limits)


def estimates(result: MetaResult, canvas: Canvas) -> None:
    ax, effects = canvas.panel((look.NARROW, 2.2)), result.analysis.estimates()[0]
    ax.hist(effects, bins="sturges", color=look.DATA, edgecolor="white")
    ax.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    ax.set(xlabel=f"each study's {result.analysis.measure.label}", ylabel="studies")


def heterogeneity(result: MetaResult, canvas: Canvas) -> None:
    ax = canvas.panel()
    draw_parameter(ax, result["tau"], prior=True)
    labels.legend(ax)


def bias(view: Bias, canvas: Canvas) -> None:
    _both_intervals(canvas, view.rows(), "model", view.plain)


def refits(view: Refits, canvas: Canvas) -> None:
    rows = view.rows()
    key = next(iter(rows[0]))
    ax = _both_intervals(canvas, rows, key, view.mu)
    ax.set_ylabel(key.replace("_", " "))
    if view.mu.posterior:
        ax.axvline(view.mu.posterior.mode, color=look.PALE, linewidth=1, zorder=0)


def _both_intervals(canvas: Canvas, rows: Sequence[Row], key: str, mu: Parameter) -> Axes:
    ax = canvas.panel((look.WIDE, 1.3 + 0.24 * min(len(rows), _MOST_NAMED)))
    places, level = np.arange(len(rows)), numbers.level(mu.settings.level)
    bayesian, frequentist = (
        np.array([[row[name] for name in names] for row in rows], dtype=float).T
        for names in (("mode", "hdi_low", "hdi_high"), ("estimate", "ci_low", "ci_high"))
    )
    # The CI of two or three studies is so wide that it would flatten everything else.
    low, high = bayesian[1].min(), bayesian[2].max()
    others = np.append(frequentist, mu.null or 0.0)
    near = others[np.abs(others - (low + high) / 2) < high - low]
    low, high = near.min(initial=low), near.max(initial=high)
    view = low - 0.05 * (high - low), high + 0.05 * (high - low)
    for (point, first, last), shift, colour in (
        (frequentist, -0.18, look.FREQUENTIST),
        (bayesian, 0.18, look.BAYESIAN),
    ):
        ax.hlines(places + shift, np.clip(first, *view), np.clip(last, *view), color=colour)
        ax.plot(point, places + shift, linestyle="", markersize=4, **point_style(colour))
        for end, cut, arrow in zip(view, (first < view[0], last > view[1]), "<>", strict=True):
            at = places[cut] + shift
            ax.plot(np.full(len(at), end), at, arrow, color=colour, markersize=4, clip_on=False)
    stride = -(-len(rows) // _MOST_NAMED)
    names = [row[key] for row in rows]
    labels.label_rows(ax, [n if i % stride == 0 else "" for i, n in enumerate(names)], 34, 1)
    ax.set(xlim=view, xlabel=mu.label)
    look.mark_null(ax, mu.null or 0.0)
    interval_key(ax, level)
    return ax


def model_average(view: ModelAverage, canvas: Canvas) -> None:
    ax, rows = canvas.panel((look.NARROW, 2.4)), view.rows()
    places = np.arange(len(rows))
    ax.barh(
        places, list(view.probability.values()), 0.6, color=look.BAYESIAN, label="after the data"
    )
    before = [cast(float, row["prior_probability"]) for row in rows]
    ax.plot(before, places, "|", color=look.INK, markersize=14, label="before")
    labels.label_rows(ax, list(view.probability))
    ax.set(xlim=(0, 1), xlabel="probability of the model")
    labels.legend(ax)


def prior_grid(view: PriorGrid, canvas: Canvas) -> None:
    rows: list[dict[str, Any]] = view.rows()
    tested = rows[0]["log_bf10"] is not None
    axes = canvas.panels(1, 1 + tested, (look.WIDE, 3.6))
    names = list(dict.fromkeys(row["tau_prior"] for row in rows))
    factors = list(dict.fromkeys(row["mu_prior"] for row in rows))
    for index, factor in enumerate(factors):
        own = {key: [row[key] for row in rows if row["mu_prior"] == factor] for key in rows[0]}
        places = np.arange(len(names)) + 0.22 * (index - (len(factors) - 1) / 2)
        style: dict[str, Any] = {
            "color": look.COLOURS[index],
            "marker": look.MARKERS[index],
            "linestyle": "",
        }
        axes[0].hlines(places, own["hdi_low"], own["hdi_high"], color=look.COLOURS[index])
        axes[0].plot(own["mode"], places, markersize=4, label=factor, **style)
        if tested:
            axes[1].plot(own["log_bf10"], places, markersize=4, **style)
    axes[0].set(xlabel="mode and HDI of mu", ylabel="prior on tau")
    labels.label_rows(axes[0], names)
    labels.legend(axes[0], title="prior on mu")
    if tested:
        labels.label_rows(axes[1], [""] * len(names))
        evidence_across(axes[1], np.array([row["log_bf10"] for row in rows]))


KINDS = {
    MetaResult: {
        "forest": Kind(
            forest,
            "Each row is a posterior density with its mode and HDI. A triangle is the study's own "
            "estimate; the posterior is drawn from it toward the average.",
        ),
        "funnel": Kind(
            funnel,
            "Each point is a study. If imprecise studies are missing from the grey region, where "
            "results are not significant, suspect publication bias.",
        ),
        "rates": Kind(
            rates, "The typical rates of events in the two arms, jointly, and their difference."
        ),
        "heterogeneity": Kind(heterogeneity, "How much the studies' true effects differ."),
        "data": Kind(estimates),
    },
    Bias: {"models": Kind(bias, "The average effect under each account of publication bias.")},
    Refits: {"intervals": Kind(refits, "The average effect for each set of studies.")},
    ModelAverage: {"models": Kind(model_average, "The probability of each of the four models.")},
    PriorGrid: {"priors": Kind(prior_grid, "The average effect under other priors.")},
}
