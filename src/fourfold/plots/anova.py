"""Plots of factorial designs: cell means, families of contrasts, and the prior's scale."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from matplotlib.axes import Axes

from fourfold.analyses.anova.cell_means import CellMeans
from fourfold.analyses.anova.design import Factor
from fourfold.analyses.anova.families import Contrasts
from fourfold.analyses.anova.ordering import Ordering
from fourfold.analyses.anova.result import Anova
from fourfold.analyses.anova.sensitivity import ScaleSensitivity
from fourfold.analyses.anova.weights import find_factor
from fourfold.errors import InputError
from fourfold.inference.posterior import Posterior
from fourfold.plots import labels, look
from fourfold.plots.canvas import Canvas, tile_columns
from fourfold.plots.density import draw_parameter
from fourfold.plots.dispatch import Kind
from fourfold.plots.evidence import evidence_axis
from fourfold.plots.intervals import draw_both, interval_key
from fourfold.present import numbers

_MOST_PANELS, _MOST_LINES, _MOST_ROWS = 16, 12, 120
_MARGIN = 1.2


def means(result: Anova, canvas: Canvas, x: str | None = None, lines: str | None = None) -> None:
    cell_means(result.cell_means(), canvas, x, lines)


def cell_means(
    view: CellMeans, canvas: Canvas, x: str | None = None, lines: str | None = None
) -> None:
    """One factor across, one as lines, and a panel for each combination of the rest."""
    across, series, rest = _roles(view, x, lines)
    panels = list(product(*(factor.as_seen for factor in rest)))
    if len(panels) > _MOST_PANELS or (series and len(series.levels) > _MOST_LINES):
        raise InputError(
            "There are too many cells for one figure. Plot cell_means() of fewer factors."
        )
    found = {
        frozenset(spec.items()): posterior
        for (spec, _), posterior in zip(view.cells, view.posteriors, strict=True)
    }
    axes = canvas.tiles(len(panels), 2.3, _MARGIN, wide=len(across.levels) > 8)
    for ax, held in zip(axes, panels, strict=True):
        ax.sharey(axes[0])
        where = [(factor.name, level) for factor, level in zip(rest, held, strict=True)]
        keys = [[(series.name, level)] for level in series.as_seen] if series else [[]]
        for index, key in enumerate(keys):
            cells = [found[frozenset([*where, *key, (across.name, at)])] for at in across.as_seen]
            shift = (index - (len(keys) - 1) / 2) * min(0.1, 0.6 / len(keys))
            _line(
                ax,
                cells,
                index,
                shift,
                ": ".join(key[0]) if key else None,
                joined=bool(series) or across.within,
            )
        labels.label_columns(ax, across.as_seen)
        ax.set_xlabel(labels.shorten(across.name))
        ax.set_title("\n".join(labels.shorten(f"{name}: {level}", 40) for name, level in where))
    level = numbers.level(view.fit.settings.level)
    for ax in axes[:: tile_columns(len(panels))]:
        ax.set_ylabel(f"{labels.shorten(view.fit.trial.outcome, 40)}, with {level} HDI")
    labels.legend(axes[-2] if len(axes) % 3 == 0 else axes[-1])


def _roles(
    view: CellMeans, x: str | None, lines: str | None
) -> tuple[Factor, Factor | None, list[Factor]]:
    """Unless the user chooses, the longest within factor runs across and a between one is lines."""
    design = view.fit.design
    left = [find_factor(design, name) for name in view.cells[0][0]]
    across, series = (None if name is None else find_factor(design, name) for name in (x, lines))
    for chosen in filter(None, (across, series)):
        if chosen not in left:
            raise InputError(
                f"x and lines must be two different factors of these means; got {chosen.name}."
            )
        left.remove(chosen)
    if across is None and not left:
        raise InputError("lines needs a second factor to run across. Leave it out.")
    across = across or max(left, key=lambda factor: (factor.within, len(factor.levels)))
    left = [factor for factor in left if factor != across]
    series = series or min(left, key=lambda factor: factor.within, default=None)
    return across, series, [factor for factor in left if factor != series]


def _line(
    ax: Axes, cells: Sequence[Posterior], index: int, shift: float, label: str | None, joined: bool
) -> None:
    places, style = np.arange(len(cells)) + shift, look.series(index)
    ends = np.array([(cell.hdi().low, cell.hdi().high) for cell in cells])
    ax.vlines(places, *ends.T, color=style["color"], linewidth=1.2)
    ax.plot(
        places,
        [cell.mode for cell in cells],
        **(style if joined else style | {"linestyle": ""}),
        marker=look.MARKERS[index % len(look.MARKERS)],
        linewidth=1,
        label=label,
    )


def contrasts(view: Contrasts, canvas: Canvas) -> None:
    (posteriors if len(view) <= 8 else intervals)(view, canvas)


def posteriors(view: Contrasts, canvas: Canvas) -> None:
    if len(view) > _MOST_PANELS:
        raise InputError(f'{len(view)} contrasts are too many for a panel each. Plot "intervals".')
    axes = canvas.tiles(len(view), 1.7, _MARGIN, widest=2)
    for ax, (name, member) in zip(axes, view.members.items(), strict=True):
        draw_parameter(ax, member.main)
        ax.set_xlabel(labels.shorten(name, 90))
    labels.legend(axes[-1])


def intervals(view: Contrasts, canvas: Canvas) -> None:
    if len(view) > _MOST_ROWS:
        raise InputError(f"{len(view)} contrasts are too many for one figure. Use to_frame().")
    ax = canvas.panel((look.NARROW + 1.2, 1.2 + 0.36 * len(view)))
    for row, member in enumerate(view.members.values()):
        draw_both(ax, row, member.main, 0.16)
    first = next(iter(view.members.values())).main
    look.mark_null(ax, first.null or 0.0)
    if first.settings.rope:
        look.mark_rope(ax, *first.settings.rope)
    labels.label_rows(ax, list(view))
    ax.set_xlabel(labels.shorten(view.title))
    interval_key(ax, numbers.level(first.settings.level))


def ordering(view: Ordering, canvas: Canvas) -> None:
    fit, ax = view.fit, canvas.panel()
    weights = np.array([mean.cells for mean in view.means])
    _line(ax, fit.joint.posteriors(weights, "mean", fit.settings.level), 0, 0.0, None, joined=True)
    labels.label_columns(ax, [mean.label for mean in view.means])
    level = numbers.level(fit.settings.level)
    ax.set_ylabel(f"{labels.shorten(fit.trial.outcome, 40)}, with {level} HDI")
    title = numbers.equals("P(this order)", numbers.probability(view.probability))
    evidence = "" if view.log_bf10 is None else f", BF10 = {numbers.from_log(view.log_bf10)}"
    ax.set_title(title + evidence)


def scales(view: ScaleSensitivity, canvas: Canvas) -> None:
    """A panel for each term, since their Bayes factors can be many powers of ten apart."""
    axes = canvas.tiles(len(view.evidence), 1.5, _MARGIN)
    for ax, (name, evidence) in zip(axes, view.evidence.items(), strict=True):
        logs = np.array([one.log_bf10 for one in evidence])
        fine = np.geomspace(view.scales[0], view.scales[-1], 80)
        ax.plot(fine, view.curves[name](np.log(fine)), color=look.BAYESIAN)
        ax.plot(view.models.scale, logs[len(logs) // 2], "o", color=look.BAYESIAN)
        ax.set(xscale="log", xlabel="prior's scale", title=labels.shorten(name))
        evidence_axis(ax, logs)


_MEANS = "Each mean's posterior mode and HDI, from the joint model."
KINDS = {
    Anova: {"means": Kind(means, _MEANS)},
    CellMeans: {"means": Kind(cell_means, _MEANS)},
    Contrasts: {
        "contrasts": Kind(contrasts),
        "posteriors": Kind(posteriors, "Each contrast's posterior, shaded over its HDI."),
        "intervals": Kind(intervals, "Each contrast's CI, with any correction, above its HDI."),
    },
    Ordering: {"means": Kind(ordering, "The means in the order predicted, lowest first.")},
    ScaleSensitivity: {
        "scale": Kind(scales, "Each term's inclusion Bayes factor under narrower and wider priors.")
    },
}
