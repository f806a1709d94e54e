"""A prior, and the data that it predicts."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from fourfold.analyses.effect import effect
from fourfold.analyses.means.reported import design, from_t
from fourfold.analyses.proportion import proportion
from fourfold.errors import InputError
from fourfold.inference.options import checked_count, checked_number
from fourfold.inference.result import Result
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import POSITIVE, Range
from fourfold.plots import labels, look
from fourfold.plots.canvas import Canvas
from fourfold.plots.density import trace
from fourfold.plots.dispatch import render
from fourfold.priors.adapters import as_prior
from fourfold.priors.base import Prior, spell_number
from fourfold.priors.families import Normal, StudentT

_OUTCOMES = 101


@dataclass(frozen=True)
class Outcomes:
    """What a study could find, with each finding's probability or density under the null."""

    parameter: str
    label: str
    null: float
    values: Array
    log_null: Array
    analyse: Callable[[float, Prior], Result]
    counts: bool = False

    def predicted_by(self, prior: Prior) -> Array:
        """A Bayes factor is the ratio of the two predictions, so one gives the other."""
        found = [self.analyse(value, prior).evidence for value in self.values.tolist()]
        return np.exp(self.log_null + [evidence.log_bf10 for evidence in found if evidence])


def plot_prior(prior: object, **options: Any) -> Figure:
    """Draw a prior, or a dict of them by name, and the data that each predicts.

    ``n`` predicts a count if the prior lies within 0 to 1, and otherwise an observed d; a pair is
    two groups, and ``on="proportion"`` or ``on="d"`` settles it. ``se`` predicts any estimate.
    What the ``null`` value predicts is drawn for comparison.

    >>> from scipy import stats
    >>> [ax.get_xlabel() for ax in plot_prior(stats.beta(7, 2), n=20).axes]
    ['proportion', 'successes in 20 trials']
    """
    return render(_draw, prior, **options)


def _draw(
    given: object,
    canvas: Canvas,
    n: int | tuple[int, int] | None = None,
    se: float | None = None,
    on: str | None = None,
    null: float | None = None,
) -> None:
    named = given if isinstance(given, Mapping) and given else {None: given}
    priors = {str(name or as_prior(one).label): as_prior(one) for name, one in named.items()}
    views = np.array([_view(prior) for prior in priors.values()])
    view = float(views.min()), float(views.max())
    null = None if null is None else checked_number("null", null)
    outcomes = _outcomes(list(priors.values()), view, n, se, on, null)
    axes = canvas.panels(1, 2) if outcomes else [canvas.panel()]
    for index, (name, prior) in enumerate(priors.items()):
        x, y = trace(prior, view)
        axes[0].plot(x, y, label=name, **look.series(index))
        if len(priors) == 1:
            low, high = prior.ppf([0.025, 0.975]).tolist()
            inside = (x >= low) & (x <= high)
            axes[0].fill_between(x[inside], y[inside], alpha=0.2, linewidth=0)
            middle = f"central 95% from {spell_number(low)} to {spell_number(high)}"
            axes[0].set_title(f"Prior: {name}\n{middle}")
    axes[0].set(xlim=view, ylim=(0, None), xlabel=outcomes.parameter if outcomes else on or "value")
    look.hide_y_axis(axes[0])
    if len(priors) > 1:
        axes[0].set_title("Priors")
        labels.legend(axes[0])
    if outcomes:
        _predictions(axes[1], priors, outcomes)


def _view(prior: Prior) -> Range:
    first, low, high, last = prior.ppf([0.002, 0.25, 0.75, 0.998]).tolist()
    left, right = max(first, low - 2 * (high - low)), min(last, high + 2 * (high - low))
    (floor, ceiling), near = prior.support, 2 * (right - left)
    return floor if left - floor < near else left, ceiling if ceiling - right < near else right


def _predictions(ax: Axes, priors: Mapping[str, Prior], outcomes: Outcomes) -> None:
    style: dict[str, Any] = {"drawstyle": "steps-mid"} if outcomes.counts else {}
    for index, (name, prior) in enumerate(priors.items()):
        label = name if len(priors) > 1 else "under the prior"
        predicted = outcomes.predicted_by(prior)
        ax.plot(outcomes.values, predicted, label=label, **look.series(index), **style)
    ax.fill_between(
        outcomes.values,
        np.exp(outcomes.log_null),
        step="mid" if outcomes.counts else None,
        color=look.PALE,
        label=f"if {outcomes.parameter} = {spell_number(outcomes.null)}",
    )
    ax.set(xlabel=outcomes.label, ylabel="probability" if outcomes.counts else "density")
    ax.set(title="The data predicted", ylim=(0, None))
    ax.locator_params(axis="x", integer=outcomes.counts)
    labels.legend(ax)


def _outcomes(
    priors: list[Prior], view: Range, n: Any, se: float | None, on: str | None, null: float | None
) -> Outcomes | None:
    if se is not None:
        if n is not None:
            raise InputError("Give n (for a count or d) or se (for any estimate), not both.")
        return _estimates(view, checked_number("se", se, POSITIVE), null or 0.0, on or "effect")
    if n is None:
        return None
    bounded = all(prior.support[0] >= 0 and prior.support[1] <= 1 for prior in priors)
    on = on or ("proportion" if bounded and np.ndim(n) == 0 else "d")
    if on == "proportion":
        null = checked_number("null", 0.5 if null is None else null, (0, 1))
        return _counts(checked_count("n", n, least=1), null)
    if on != "d" or null or np.shape(n) not in ((), (2,)):
        raise InputError(
            'n is one size, or a pair, for a prior on="proportion" or on="d" (whose null is 0). '
            "For any other estimate, give its standard error as se=."
        )
    return _standardised(view, n)


def _around(view: Range, null: float, se: float) -> Array:
    whole = np.linspace(min(view[0], null) - 3 * se, max(view[1], null) + 3 * se, _OUTCOMES)
    return np.union1d(whole, null + se * np.linspace(-4, 4, 41))


def _estimates(view: Range, se: float, null: float, name: str) -> Outcomes:
    values = _around(view, null, se)
    return Outcomes(
        name,
        f"estimate, with SE {spell_number(se)}",
        null,
        values,
        Normal(null, se).logpdf(values),
        lambda value, prior: effect(value, se, null=null, prior=prior),
    )


def _standardised(view: Range, n: Any) -> Outcomes:
    groups = {"n": n} if np.ndim(n) == 0 else {"n1": n[0], "n2": n[1]}
    sizes, size, df = design(groups.get("n"), groups.get("n1"), groups.get("n2"), None)
    se = 1 / math.sqrt(size)
    values = _around(view, 0.0, se)
    return Outcomes(
        "d",
        f"observed d, with n = {' and '.join(map(str, sizes))}",
        0.0,
        values,
        StudentT(0.0, se, df).logpdf(values),
        lambda value, prior: from_t(value / se, prior=prior, **groups),
    )


def _counts(n: int, null: float) -> Outcomes:
    near = n * null + math.sqrt(n * null * (1 - null)) * np.linspace(-4, 4, 41)
    values = np.unique(np.append(np.linspace(0, n, _OUTCOMES), near).clip(0, n).round())
    ways = -math.log1p(n) - special.betaln(values + 1, n - values + 1)
    return Outcomes(
        "proportion",
        f"successes in {n} trials",
        null,
        values,
        ways + values * math.log(null) + (n - values) * math.log1p(-null),
        lambda value, prior: proportion(value, n, null=null, prior=prior),
        counts=True,
    )
