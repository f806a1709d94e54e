"""The forest plot: each study's posterior density and HDI, and its own estimate."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from fourfold.analyses.meta.result import MetaResult
from fourfold.errors import InputError
from fourfold.inference.posterior import Posterior
from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.integrals import Range
from fourfold.numerics.scales import LOG
from fourfold.plots import labels, look
from fourfold.plots.canvas import Canvas
from fourfold.present import numbers

MOST_NAMED = 250
_ROOMY = 60
_SUMMARIES = 3
"""Rows above the studies: the average, a new study, and a gap."""
_RATIO_TICKS = ((1, 1.25, 1.5, 2, 3, 4, 5, 6, 8), (1, 2, 5), (1,))


def forest(result: MetaResult, canvas: Canvas, order: str | None = None) -> None:
    count, own = len(result.study_posteriors), _own_estimates(result)
    named = count <= MOST_NAMED
    rows = _ordered(result, own, order or ("given" if named else "effect"))
    studies = [result.study_posteriors[row] for row in rows]
    new_study = result["new_study"].posterior
    assert new_study is not None
    posteriors = [result.analysis.fit.mu, new_study, *studies]
    pitch = 0.27 if count <= _ROOMY else 0.16
    ax = canvas.panel((look.WIDE, 1.7 + pitch * (count + _SUMMARIES) if named else 8.0))
    places = np.append([0, 1], _SUMMARIES + np.arange(count) * (1 if named else 25 / count))
    view = _view(result, posteriors, own)
    drawn = len(posteriors) if named else 2
    _densities(ax, posteriors[:drawn], places[:drawn], view)
    _intervals(ax, posteriors, places, 1.8 if count <= _ROOMY else 1.1 if named else 0.2, drawn)
    _markers(
        ax, result, own[rows], rows, places[2:], view, 70 * (pitch / 0.27) ** 2 * (named or 0.1)
    )
    names = [result.analysis.studies.labels[row] for row in rows] if named else []
    labels.label_rows(ax, ["Average", "A new study", "", *names], width=34, lines=1)
    for name in ax.get_yticklabels()[:2]:
        name.set_fontweight("bold")
    _figures(ax, posteriors[:drawn], places[:drawn])
    _beside(ax, f"mode [{numbers.level(posteriors[0].level)} HDI]", -1.0, color=look.GREY)
    ax.axhline(1.9, color=look.PALE, linewidth=0.8)
    ax.set(xlim=view, ylim=(places[-1] + 0.7, -1.0), xlabel=result.analysis.measure.label)
    look.mark_null(ax, result.analysis.null)
    if result.main.settings.rope:
        look.mark_rope(ax, *result.main.settings.rope)
    own_scale_axis(ax, result, repeat=count > 30)
    labels.legend(ax, columns=2)


def own_scale_axis(ax: Axes, result: MetaResult, repeat: bool = False) -> None:
    """Along the top: the ratio or correlation that the effect stands for."""
    measure, view = result.analysis.measure, ax.get_xlim()
    if measure.own_scale is None or measure.own_name is None:
        ax.tick_params(axis="x", top=repeat, labeltop=repeat)
        return
    low, high = measure.own_scale.natural_range(view)
    ticks = np.asarray(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, min(high, 1e100)))
    if measure.own_scale == LOG and high > 3 * low:
        decades = 10.0 ** np.arange(-8, 9)[:, None]
        choices = [np.ravel(decades * heads) for heads in _RATIO_TICKS]
        choices += [np.ravel(decades[::2]), np.ravel(decades[::4])]
        ticks = next((t for t in choices if ((t > low) & (t < high)).sum() <= 7), choices[-1])
    ticks = ticks[(ticks > low) & (ticks < high)]
    top = ax.secondary_xaxis("top")
    names = [f"{tick:.6g}".replace("-", "−") for tick in ticks.round(12) + 0.0]
    top.set_ticks(measure.own_scale.working(ticks), names)
    top.tick_params(labelsize=look.SMALL, color=look.GREY, length=3)
    top.set_xlabel(measure.own_name.replace("_", " "))


def _own_estimates(result: MetaResult) -> Array:
    """Infinite where one arm has no events, and NaN where neither has."""
    if "events_t" not in result.data:
        return result.analysis.estimates()[0]
    events = np.array([result.data["events_t"], result.data["events_c"]])
    with np.errstate(all="ignore"):
        log_odds = np.log(events / (np.array([result.data["n_t"], result.data["n_c"]]) - events))
        return np.asarray(log_odds[0] - log_odds[1])


def _ordered(result: MetaResult, own: Array, order: str) -> Index:
    if order not in ("given", "effect", "precision"):
        raise InputError(f'order must be "given", "effect" or "precision"; got {order!r:.60}.')
    if order == "given":
        return np.arange(len(own))
    modes = [posterior.mode for posterior in result.study_posteriors]
    return np.argsort(modes if order == "effect" else result.analysis.estimates()[1], kind="stable")


def _view(result: MetaResult, posteriors: Sequence[Posterior], own: Array) -> Range:
    """Every HDI, and the estimates and null value unless they would squeeze the HDIs too far."""
    low = min(posterior.hdi().low for posterior in posteriors)
    high = max(posterior.hdi().high for posterior in posteriors)
    others = np.append(own, result.analysis.null)
    near = others[np.abs(others - (low + high) / 2) < 1.5 * (high - low)]
    low, high = near.min(initial=low), near.max(initial=high)
    return low - 0.07 * (high - low), high + 0.07 * (high - low)


def _densities(ax: Axes, posteriors: Sequence[Posterior], places: Array, view: Range) -> None:
    shapes = []
    for posterior, place in zip(posteriors, places, strict=True):
        hdi = posterior.hdi()
        reach = 0.7 * (hdi.high - hdi.low)
        x = np.linspace(max(hdi.low - reach, view[0]), min(hdi.high + reach, view[1]), 121)
        density = posterior.pdf(x)
        y = place + 0.2 - 0.8 * np.concatenate([[0], density / density.max(), [0]])
        shapes.append(np.column_stack([np.concatenate([x[:1], x, x[-1:]]), y]))
    opacity = np.where(np.arange(len(shapes)) < 2, 0.45, 0.22)
    ax.add_collection(PolyCollection(shapes, color=look.BAYESIAN, alpha=opacity, linewidth=0))


def _intervals(
    ax: Axes, posteriors: Sequence[Posterior], places: Array, thickness: float, with_modes: int
) -> None:
    bars = [
        ([(piece.low, place + 0.2), (piece.high, place + 0.2)], 2.2 if place < 2 else thickness)
        for posterior, place in zip(posteriors, places, strict=True)
        for piece in posterior.hdi().pieces
    ]
    segments, widths = zip(*bars, strict=True)
    name = f"posterior, {numbers.level(posteriors[0].level)} HDI"
    ax.add_collection(LineCollection(segments, linewidths=widths, color=look.BAYESIAN, label=name))
    modes, at = [posterior.mode for posterior in posteriors[:with_modes]], places[:with_modes]
    ax.vlines(modes, at + 0.2, at - 0.6, color=look.BAYESIAN, linewidth=0.7)


def _markers(
    ax: Axes, result: MetaResult, own: Array, rows: Index, places: Array, view: Range, area: float
) -> None:
    sizes = result.analysis.sizes()
    weights = (1 / result.analysis.estimates()[1] if sizes is None else sizes)[rows]
    areas = area * (0.12 + 0.88 * weights / weights.max())
    margin = 0.012 * (view[1] - view[0])
    below, above = own < view[0], own > view[1]
    shown = np.clip(own, view[0] + margin, view[1] - margin)
    for marker, chosen in (("^", ~below & ~above), ("<", below), (">", above)):
        face = look.FREQUENTIST if marker == "^" else "white"
        style: dict[str, Any] = {"edgecolor": look.FREQUENTIST, "linewidth": 0.6, "zorder": 3}
        ax.scatter(
            shown[chosen],
            places[chosen] + 0.1,
            areas[chosen],
            marker=marker,
            facecolor=face,
            **style,
        )
    by = "precision" if sizes is None else "N"
    key: dict[str, Any] = {"color": look.FREQUENTIST, "linestyle": ""}
    ax.add_line(Line2D([], [], marker="^", label=f"own estimate, sized by {by}", **key))
    if (below | above).any():
        name = "own estimate off the scale"
        ax.add_line(Line2D([], [], marker="<", markerfacecolor="white", label=name, **key))


def _figures(ax: Axes, posteriors: Sequence[Posterior], places: Array) -> None:
    """Modes and HDIs down the right side, all to the same number of decimals."""
    narrowest = np.quantile([posterior.hdi().width for posterior in posteriors], 0.2)
    precision = float(min(10 * narrowest, max(narrowest, 5)))
    for posterior, place in zip(posteriors, places, strict=True):
        hdi = posterior.hdi()
        values = (posterior.mode, hdi.low, hdi.high)
        mode, low, high = (numbers.number(value, precision) for value in values)
        text = f"{mode} [{low}, {high}]".replace("-", "−")
        _beside(ax, text, place, fontweight="bold" if place < 2 else "normal")


def _beside(ax: Axes, text: str, place: float, **style: Any) -> None:
    ax.annotate(
        text,
        (1, place),
        (6, 0),
        xycoords=("axes fraction", "data"),
        textcoords="offset points",
        va="center",
        fontsize=look.SMALL,
        **style,
    )
