"""Plots of follow-up analyses: comparisons, sequences, checks and intentions."""

import numpy as np
from matplotlib.axes import Axes

from fourfold.errors import InputError
from fourfold.inference.check import Band, Check, Discrepancy
from fourfold.inference.comparison import Comparison
from fourfold.inference.sensitivity import Sensitivity
from fourfold.inference.sequence import Sequence
from fourfold.inference.side_by_side import Intentions
from fourfold.numerics.arrays import Array
from fourfold.plots import labels, look, sensitivity
from fourfold.plots.canvas import Canvas, tile_columns
from fourfold.plots.density import axis_name, scale_of, set_scale, trace, view_of
from fourfold.plots.dispatch import Kind
from fourfold.plots.evidence import evidence_axis
from fourfold.plots.intervals import draw_both, interval_key
from fourfold.present import numbers
from fourfold.priors.base import spell_number

_MOST_GROUPS = 12
_MOST_ROWS = 40
_MOST_IN_ONE_PANEL = 12


def comparison(view: Comparison, canvas: Canvas) -> None:
    height = max(3.0, 1.2 + 0.42 * len(view.hypotheses))
    left, right = canvas.panels(1, 2, (look.WIDE, height))
    _probabilities(left, view)
    _averaged(right, view)


def probabilities(view: Comparison, canvas: Canvas) -> None:
    _probabilities(canvas.panel((look.NARROW, 1.2 + 0.42 * len(view.hypotheses))), view)


def averaged(view: Comparison, canvas: Canvas) -> None:
    _averaged(canvas.panel(), view)


def _probabilities(ax: Axes, view: Comparison) -> None:
    rows, after = np.arange(len(view.hypotheses)), list(view.probability.values())
    before = list(view.prior_probability.values())
    ax.barh(rows - 0.22, before, 0.2, color=look.PALE, label="before the data")
    bars = ax.barh(rows + 0.1, after, 0.4, color=look.BAYESIAN, label="after")
    for bar, chance in zip(bars, after, strict=True):
        inside = chance > 0.6
        ax.annotate(
            numbers.probability(chance),
            (chance, bar.get_y() + 0.2),
            (-3 if inside else 3, 0),
            textcoords="offset points",
            ha="right" if inside else "left",
            va="center",
            color="white" if inside else look.INK,
            fontsize=look.SMALL,
        )
    labels.label_rows(ax, list(view.hypotheses), 20)
    ax.set(xlim=(0, 1), xlabel="probability")
    labels.legend(ax)


def _averaged(ax: Axes, view: Comparison) -> None:
    posterior, scale = view.posterior, scale_of(view.posterior.slab)
    set_scale(ax, scale)
    if posterior.slab:
        limits = view_of(posterior.slab, needed=list(posterior.spikes))
        x, y = trace(posterior.slab, limits, scale)
        # A density has no common unit with a spike, so its peak stands for its probability.
        y *= posterior.slab_probability / y.max()
        ax.fill_between(x, y, color=look.BAYESIAN, alpha=0.25, linewidth=0)
        rest = f"spread out: {numbers.probability(posterior.slab_probability)}"
        ax.plot(x, y, color=look.BAYESIAN, label=rest)
    for index, (value, chance) in enumerate(posterior.spikes.items()):
        ax.plot(
            [value, value],
            [0, chance],
            color=look.INK,
            marker=look.MARKERS[index % len(look.MARKERS)],
            markevery=[1],
            clip_on=False,
            label=f"exactly {spell_number(value)}: {numbers.probability(chance)}" * (index < 6),
        )
    ax.set(ylim=(0, None), xlabel=axis_name(view.parameter), title="Averaged over the hypotheses")
    look.hide_y_axis(ax)
    labels.legend(ax, 2)


def sequence(view: Sequence, canvas: Canvas) -> None:
    steps = view.to_frame().dropna(axis="columns", how="all")
    parts = [name for name in ("log_bf10", "mode") if name in steps]
    if not parts:
        raise InputError("This sequence has no Bayes factors or posteriors to draw.")
    axes = canvas.panels(len(parts), 1, (look.NARROW + 0.6, 1.0 + 1.7 * len(parts)), sharex=True)
    marker = "o" if len(steps) < 25 else ""
    for ax, part in zip(axes, parts, strict=True):
        ax.plot(steps["n"], steps[part], color=look.BAYESIAN, marker=marker, markersize=3)
        if view.stopped_at is not None:
            stop = f"the rule stops at n = {view.stopped_at}"
            ax.axvline(view.stopped_at, color=look.INK, linestyle="--", linewidth=1, label=stop)
        ax.locator_params(axis="x", integer=True)
    if "log_bf10" in parts:
        evidence_axis(axes[0], steps["log_bf10"].to_numpy(float))
    if "mode" in parts:
        _running_hdi(axes[-1], view, *steps[["n", "hdi_low", "hdi_high"]].to_numpy(float).T)
    axes[0].set_title(axis_name(view.parameter))
    axes[-1].set_xlabel("n in each group" if len(view.parameter.sizes) > 1 else "n")
    labels.legend(axes[-1])


def _running_hdi(ax: Axes, view: Sequence, n: Array, low: Array, high: Array) -> None:
    parameter = view.parameter
    key = f"{numbers.level(parameter.settings.level)} HDI"
    # The first few intervals are so wide that they would flatten all the rest.
    late = slice(min(len(n) // 8, 4), None)
    ax.update_datalim(np.column_stack([np.tile(n[late], 2), np.append(low[late], high[late])]))
    if parameter.null is not None:
        ax.axhline(parameter.null, color=look.INK, linewidth=0.8, linestyle=":")
    ax.autoscale_view()
    bottom, top = ax.get_ylim()
    ax.fill_between(n, low, high, color=look.BAYESIAN, alpha=0.25, linewidth=0, label=key)
    if rope := parameter.settings.rope:
        ends = np.clip(rope, bottom, top)
        ax.axhspan(*ends, color=look.ROPE, alpha=0.25, linewidth=0, zorder=0, label="ROPE")
    ax.set(ylim=(bottom, top), ylabel=parameter.name)


def quantiles(view: Check, canvas: Canvas) -> None:
    """Each group's sorted values against the model's. Counts and outcomes have no such picture."""
    bands = {name: band for name, band in view.bands.items() if len(set(band.observed)) > 2}
    if not bands:
        statistics(view, canvas)
        return
    misfitting = {found.group for found in view.misfits}
    names = sorted(bands, key=lambda name: len(bands) > _MOST_GROUPS and name not in misfitting)
    names = names[:_MOST_GROUPS]
    columns = tile_columns(len(names))
    axes = canvas.tiles(len(names), 2.6 if len(names) == columns else 2.0, margin=0.5)
    for ax, name, title in zip(axes, names, labels.wrap_apart(names, 60, 1), strict=True):
        _band(ax, title, bands[name])
    labels.legend(axes[::columns][-1])


def _band(ax: Axes, name: str, band: Band) -> None:
    ax.fill_between(
        band.median,
        band.low,
        band.high,
        color=look.BAYESIAN,
        alpha=0.25,
        lw=0,
        label="95% of simulated",
    )
    ax.plot(band.median, band.median, color=look.BAYESIAN, linewidth=1)
    ax.plot(band.median, band.observed, "o", color=look.INK, markersize=2.5, label="observed")
    ax.set(title=name, xlabel="expected, in order", ylabel="observed, in order")


def statistics(view: Check, canvas: Canvas) -> None:
    """Each statistic against its own central 95%, so that all share one axis."""
    found = view.discrepancies
    worst = dict.fromkeys(each.group for each in sorted(found, key=lambda each: each.p))
    groups = [group for group in view.bands if group in list(worst)[:_MOST_ROWS]]
    features = list(dict.fromkeys(each.statistic for each in found))
    if len(groups) * len(features) <= _MOST_IN_ONE_PANEL:
        ax = canvas.panel((look.NARROW, 0.9 + 0.22 * len(found)))
        _departures(ax, dict(enumerate(found)), view)
        short = dict(zip(groups, labels.wrap_apart(groups, 16, 1), strict=True))
        prefixes = [f"{short[each.group]}: " * (len(groups) > 1) for each in found]
        names = [prefix + each.statistic for prefix, each in zip(prefixes, found, strict=True)]
        labels.label_rows(ax, names, 42, 1)
        ax.set_xlabel("the data, among simulated data")
        return
    axes = canvas.panels(1, len(features), (look.WIDE, 1.0 + 0.22 * len(groups)))
    for ax, feature in zip(axes, features, strict=True):
        own = (each for each in found if each.statistic == feature and each.group in groups)
        _departures(ax, {groups.index(each.group): each for each in own}, view)
        labels.label_rows(ax, groups if ax is axes[0] else [""] * len(groups), 24, 1)
        ax.set_title(feature)
    if len(groups) < len(worst):
        axes[0].set_ylabel(f"the {len(groups)} least expected of {len(worst)} groups")


def _departures(ax: Axes, rows: dict[int, Discrepancy], view: Check) -> None:
    ax.axvspan(-1, 1, color=look.BAYESIAN, alpha=0.2, linewidth=0)
    misfits = view.misfits
    for row, found in rows.items():
        middle, reach = (found.low + found.high) / 2, (found.high - found.low) / 2
        away = found.observed - middle
        place = away / reach if reach > 1e-9 * abs(middle) else np.sign(away) * 3 * (found.p < 1)
        marker = ">" if place > 2 else "<" if place < -2 else "D" if found in misfits else "o"
        colour = look.VERMILION if found in misfits else look.INK
        ax.plot(np.clip(place, -2, 2), row, marker, color=colour, markersize=4)
    ax.set_xticks([-1, 1], ["2.5%", "97.5%"])
    ax.set_xlim(-2.2, 2.2)


def intentions(view: Intentions, canvas: Canvas) -> None:
    each, first = view.parameters, next(iter(view.parameters.values()))
    ax = canvas.panel((look.NARROW + 1.2, 1.2 + 0.55 * len(each)))
    names = labels.wrap_apart(each, 26, 2)
    for row, parameter in enumerate(each.values()):
        draw_both(ax, row, parameter, 0.14)
        found = [f"p = {numbers.p_value(parameter.test.log_p)}"] if parameter.test else []
        if parameter.evidence:
            found.append(f"BF10 = {numbers.from_log(parameter.evidence.log_bf10)}")
        names[row] += f"\n{', '.join(found)}"
    if first.null is not None:
        look.mark_null(ax, first.null)
    labels.label_rows(ax, names)
    ax.set_yticks(range(len(names)), names)
    ax.set_xlabel(axis_name(first))
    interval_key(ax, numbers.level(first.settings.level))


KINDS = {
    Comparison: {
        "comparison": Kind(comparison),
        "probabilities": Kind(probabilities, "Each hypothesis before and after the data."),
        "posterior": Kind(
            averaged,
            "The posterior averaged over the hypotheses. A spike is as high as its probability, "
            "and the curve peaks at the probability of all the rest.",
        ),
    },
    Sensitivity: {
        "sensitivity": Kind(sensitivity.overview),
        "scale": Kind(
            sensitivity.scale,
            "The Bayes factor if the prior were narrower or wider. Above 1 it favours H1.",
        ),
    },
    Sequence: {
        "sequence": Kind(sequence, "The Bayes factor, mode and HDI as the observations came in.")
    },
    Check: {
        "quantiles": Kind(quantiles),
        "statistics": Kind(
            statistics,
            "Features of the data, against the band that holds 95% of data sets simulated from "
            "the posterior. A point far outside it is something that the model does not reproduce.",
        ),
    },
    Intentions: {
        "intentions": Kind(intentions, "The CI moves with the intention, and the HDI does not.")
    },
}
