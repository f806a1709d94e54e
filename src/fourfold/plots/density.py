"""The posterior panel: density, mode, HDI, ROPE and prior."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fourfold.inference.parameter import Parameter
from fourfold.inference.posterior import Posterior
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import Range
from fourfold.numerics.scales import IDENTITY, LOG, Linear, Scale
from fourfold.plots import labels, look
from fourfold.plots.intervals import draw_interval
from fourfold.present import numbers
from fourfold.priors.base import Prior

_POINTS = 201
_NEARBY = 2.5
"""A null value or a ROPE widens the view only if it is within this many views of it."""


def scale_of(posterior: Posterior | None) -> Scale:
    """The scale of the mode and HDI. On any other, the curve would not peak at the mode."""
    scale: Scale = getattr(posterior, "scale", IDENTITY)
    return IDENTITY if isinstance(scale, Linear) else scale


def is_ratio(posterior: Posterior | None) -> bool:
    return scale_of(posterior) == LOG


def set_scale(ax: Axes, scale: Scale) -> None:
    """Space the x axis evenly in a scale's working values. Its ticks stay natural values."""
    if scale in (IDENTITY, LOG):
        ax.set_xscale("log" if scale == LOG else "linear")
    else:
        ax.set_xscale("function", functions=(scale.working, scale.natural))


def axis_name(parameter: Parameter) -> str:
    named = parameter.name.replace("_", " ").casefold() in parameter.label.casefold()
    label = labels.shorten(parameter.label, 110)
    plain = label == parameter.name or (named and len(parameter.name) > 2)
    return label if plain else f"{parameter.name}: {label}"


def view_of(
    posterior: Posterior, also: Iterable[float | None] = (), needed: Sequence[float] = ()
) -> Range:
    """Limits that hold the HDI, some of each tail, ``needed``, and any of ``also`` that is near."""
    forth, back = scale_of(posterior).working, scale_of(posterior).natural
    hdi = posterior.hdi()
    low, high = forth([hdi.low, hdi.high])
    floor, first, last, ceiling = forth(posterior.ppf([0, 5e-4, 1 - 5e-4, 1]))
    reach = 0.5 * (high - low)
    low, high = min(low, max(first, low - reach)), max(high, min(last, high + reach))
    held = forth(needed)[np.isfinite(forth(needed))]
    margin = 0.04 * np.ptp([low, high, *held])
    low, high = np.min([low, *(held - margin)]), np.max([high, *(held + margin)])
    span = high - low
    others = forth([value for value in also if value is not None])
    near = others[(others > low - _NEARBY * span) & (others < high + _NEARBY * span)]
    low, high = np.min([low, *(near - 0.08 * span)]), np.max([high, *(near + 0.08 * span)])
    # A prior can end the posterior short of values that must be seen.
    wanted = np.concatenate([held, near])
    low = floor if low - floor < 0.3 * span and (wanted >= floor).all() else low
    high = ceiling if ceiling - high < 0.3 * span and (wanted <= ceiling).all() else high
    # A margin must not pass the end of a scale that folds back, such as that of a share.
    left, right = back([max(low, float(forth(-math.inf))), high]).tolist()
    return left, right


def frame_intervals(ax: Axes, parameter: Parameter) -> Range | None:
    """Set an x axis that holds a parameter's CI and its posterior, if it has one."""
    posterior, estimate = parameter.posterior, parameter.estimate
    if posterior is None:
        return None
    ends = [estimate.ci.low, estimate.ci.high] if estimate else []
    view = view_of(posterior, [parameter.null, *(parameter.settings.rope or ())], ends)
    set_scale(ax, scale_of(posterior))
    ax.set_xlim(view)
    return view


def trace(
    distribution: Posterior | Prior,
    view: Range,
    scale: Scale = IDENTITY,
    also: Iterable[float] = (),
) -> tuple[Array, Array]:
    """Points along the density of a scale's working values, closer where its mass is."""
    even = np.clip(scale.natural(np.linspace(*scale.working_range(view), _POINTS)), *view)
    if isinstance(distribution, Prior):
        marks = np.unique(distribution.landmarks)
        close = np.interp(np.arange(0, len(marks) - 0.99, 1 / 12), range(len(marks)), marks)
    else:
        close = distribution.ppf(np.linspace(0.005, 0.995, 67))
    x = np.concatenate([even, close, list(also)])
    x = np.unique(x[(x >= view[0]) & (x <= view[1])])
    with np.errstate(all="ignore"):
        y = distribution.pdf(x) * np.exp(scale.log_slope(scale.working(x)))
    # A density that is infinite at a bound would flatten the rest of the picture.
    inner = (x >= even[1]) & (x <= even[-2]) & np.isfinite(y)
    drawn = ~np.isnan(y)
    return x[drawn], np.minimum(y[drawn], 1.5 * y[inner].max(initial=0))


def draw_posterior(
    ax: Axes,
    posterior: Posterior,
    *,
    null: float | None = None,
    rope: Range | None = None,
    prior: Prior | None = None,
    view: Range | None = None,
) -> None:
    """The density, shaded over each piece of its HDI, with the mode and HDI in the title."""
    scale, hdi = scale_of(posterior), posterior.hdi()
    view = view or view_of(posterior, [null, *(rope or ())])
    x, y = trace(posterior, view, scale, [*hdi.ends, posterior.mode])
    set_scale(ax, scale)
    ax.plot(x, y, color=look.BAYESIAN, label="posterior")
    for piece in hdi.pieces:
        inside = (x >= piece.low) & (x <= piece.high)
        ax.fill_between(x[inside], y[inside], color=look.BAYESIAN, alpha=0.25, linewidth=0)
    top = float(y.max()) or 1.0
    draw_interval(ax, -0.05 * top, hdi, posterior.mode)
    if prior is not None:
        at, height = trace(prior, view, scale)
        ax.plot(at, height, color=look.PRIOR, linestyle="--", linewidth=1.2, label="prior")
        top = min(max(top, float(height.max())), 4 * top)
    ax.set(xlim=view, ylim=(-0.12 * top, 1.06 * top))
    look.hide_y_axis(ax)
    if null is not None and view[0] <= null <= view[1]:
        look.mark_null(ax, null, "null")
    if rope:
        look.mark_rope(ax, *rope)
    ax.set_xlabel(posterior.name)
    mode, level = numbers.point(posterior.mode, hdi), numbers.level(posterior.level)
    ax.set_title(labels.unbroken(f"mode {mode}, {level} HDI {numbers.interval(hdi)}"))


def draw_parameter(
    ax: Axes, parameter: Parameter, *, prior: bool = False, view: Range | None = None
) -> None:
    """A parameter's posterior with its own label, null value and ROPE, or why it has none."""
    if parameter.posterior is None:
        explain(ax, f"No posterior: {parameter.why_not('posterior')}.")
        return
    draw_posterior(
        ax,
        parameter.posterior,
        null=parameter.null,
        rope=parameter.settings.rope,
        prior=parameter.prior if prior else None,
        view=view,
    )
    ax.set_xlabel(axis_name(parameter))
    if rope := parameter.rope:
        ax.set_title(f"{ax.get_title()}\n{numbers.percent(rope.mass)} in the ROPE: {rope.decision}")


def explain(ax: Axes, words: str, colour: str = look.GREY) -> None:
    """Words in place of a picture."""
    ax.set_axis_off()
    place: dict[str, Any] = {"ha": "center", "va": "center", "transform": ax.transAxes}
    ax.text(0.5, 0.5, words, color=colour, in_layout=False, **place)
