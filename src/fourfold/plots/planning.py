"""Figures for plans: probability against n, sequential paths, final sizes, and the dance."""

import math
from collections.abc import Callable, Iterable
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fourfold.errors import InputError
from fourfold.inference.options import checked_count
from fourfold.inference.parameter import Parameter
from fourfold.inference.result import Result
from fourfold.planning import criteria
from fourfold.planning.designs.base import Studies, Summarised
from fourfold.planning.plans import Plan, Planned, SampleSize
from fourfold.planning.simulation import Endings
from fourfold.plots import density, labels, look
from fourfold.plots.canvas import Canvas
from fourfold.plots.dispatch import Kind
from fourfold.plots.ticks import bayes_factor_ticks
from fourfold.present import numbers

_SIZE = (5.2, 3.6)
_MOST_STUDIES = 200
_LONGEST_TRUTH = 80


def power_curve(
    planned: Planned, canvas: Canvas, sizes: Iterable[int] | None = None, runs: int | None = None
) -> None:
    plan, ax = _plan(planned), canvas.panel(_SIZE)
    schedule, curve = plan.job.schedule, plan.curve(sizes, runs)
    for index, (name, goal) in enumerate(plan.job.problem.goals.items()):
        own, style = curve[curve["goal"] == name], look.series(index)
        ax.plot(own["n"], own["probability"], label=goal.label, **style)
        reach = 2 * own["error"]
        band = own["probability"] - reach, own["probability"] + reach
        ax.fill_between(own["n"], *band, color=style["color"], alpha=0.2, linewidth=0)
        ax.plot(schedule.looks[-1][0], plan.probability[name], "o", color=style["color"])
    if isinstance(planned, SampleSize):
        ax.axhline(planned.target, color=look.INK, linewidth=0.8, linestyle=":", label="target")
        look.mark_null(ax, planned.n)
    ax.set(ylim=(-0.02, 1.02), ylabel="probability of reaching the goal")
    _size_axis(
        ax, plan, "largest n" if schedule.rule else "expected n" if schedule.expected else "n"
    )
    truth = plan.job.problem.design.truth.label
    ax.set_title(f"Truth: {truth}" if 0 < len(truth) <= _LONGEST_TRUTH else planned.title)
    labels.legend(ax)


def paths(planned: Planned, canvas: Canvas, studies: int | None = None) -> None:
    plan = _plan(planned)
    job, quick = plan.job, isinstance(plan.job.problem.design, Summarised)
    goal = next((part for part in job.stops if isinstance(part, criteria.Threshold)), None)
    if goal is None:
        raise InputError("The paths need a sequential rule with a goal from fourfold.goals.")
    ax = canvas.panel(_SIZE)
    simulated, endings = _examples(plan, (40 if quick else 10) if studies is None else studies)
    read, named = _tracked(goal), set()
    for run in (run for run in range(len(endings.look)) if run not in endings.failures):
        last = int(endings.look[run])
        looks = np.unique(np.rint(np.linspace(0, last**0.7, 50 if quick else 15) ** (1 / 0.7)))
        values = [read(goal.parameter(simulated.result(run, int(at)))) for at in looks]
        sizes = simulated.sizes[run, looks.astype(int), 0]
        index = next((i for i, part in enumerate(job.stops) if endings.reached[part][run]), None)
        name = "no goal reached" if index is None else job.stops[index].label
        colour = look.GREY if index is None else look.series(index)["color"]
        marker = "x" if index is None else look.MARKERS[index % len(look.MARKERS)]
        ax.plot(sizes, values, color=colour, linewidth=0.7, alpha=0.5)
        label = None if name in named else name
        ax.plot(sizes[-1], values[-1], marker, color=colour, markersize=3.5, label=label)
        named.add(name)
    _thresholds(ax, plan, goal)
    _size_axis(ax, plan, "n")
    ax.set_title(f"{len(endings.look)} simulated studies, each until it stops")
    labels.legend(ax)


def final_sizes(planned: Planned, canvas: Canvas) -> None:
    plan = _plan(planned)
    if plan.job.schedule.is_fixed:
        raise InputError("n is fixed, so it has no distribution. Give the plan a stopping rule.")
    ax, rule = canvas.panel(_SIZE), plan.job.schedule.rule
    sizes, shares = zip(*plan.n_distribution.items(), strict=True)
    step = rule.every if rule else 1
    width = step * math.ceil((sizes[-1] - sizes[0] + 1) / step / 40)
    edges = np.arange(sizes[0] - step / 2, sizes[-1] + width, width)
    ax.hist(sizes, edges.tolist(), weights=shares, color=look.BLUE, alpha=0.7, rwidth=0.9)
    look.mark_null(ax, plan.expected_n, f"mean {plan.expected_n:.1f}")
    ax.set_ylabel("share of studies")
    _size_axis(ax, plan, "final n")
    labels.legend(ax)


def dance(
    planned: Planned,
    canvas: Canvas,
    studies: int = 25,
    interval: Literal["both", "ci", "hdi"] = "both",
    parameter: str | None = None,
) -> None:
    plan = _plan(planned)
    problem = plan.job.problem
    if interval not in ("both", "ci", "hdi"):
        raise InputError(f'interval must be "both", "ci" or "hdi"; got {interval!r:.60}.')
    if not isinstance(problem.typical, Result):
        raise InputError("The dance needs an analysis that returns a fourfold result.")
    typical = problem.typical[parameter or problem.focus or problem.typical.main.name]
    with_ci = interval != "hdi" and typical.estimate is not None
    with_hdi = interval != "ci" and typical.posterior is not None
    if not (with_ci or with_hdi):
        raise InputError(f"{typical.name} has no interval: {typical.why_not('estimate')}.")
    simulated, endings = _examples(plan, studies)
    runs = [run for run in range(len(endings.look)) if run not in endings.failures]
    ax, shift = canvas.panel((_SIZE[0], 1.4 + 0.17 * len(runs))), 0.19 * (with_ci and with_hdi)
    level = numbers.level(typical.settings.level)
    for row, run in enumerate(runs):
        found = simulated.result(run, int(endings.look[run]))[typical.name]
        shown = []
        if with_ci:
            shown.append((f"{level} CI", -shift, found.estimate.ci, found.estimate.value, 1))
        if with_hdi:
            shown.append((f"{level} HDI", shift, found.posterior.hdi(), found.posterior.mode, 0))
        for name, offset, ends, centre, index in shown:
            colour, y = (look.BAYESIAN, look.FREQUENTIST)[index], row + offset
            for piece in ends.pieces:
                ax.plot([piece.low, piece.high], [y, y], color=colour, linewidth=1.1)
            label = None if row else name
            ax.plot(centre, y, look.MARKERS[index], color=colour, markersize=2.8, label=label)
    if typical.name in simulated.truths:
        true, rows = simulated.truths[typical.name][runs], np.arange(len(runs))
        ax.vlines(true, rows - 0.5, rows + 0.5, color=look.INK, linewidth=1.1, label="truth")
    if density.is_ratio(typical.posterior):
        ax.set_xscale("log")
    low, high = ax.get_xlim()
    if typical.null is not None and low < typical.null < high:
        look.mark_null(ax, typical.null, "null")
    if typical.settings.rope:
        look.mark_rope(ax, *typical.settings.rope)
    if plan.job.schedule.is_fixed:
        look.hide_y_axis(ax)
        ax.set_ylim(len(runs) - 0.4, -0.6)
    else:
        labels.label_rows(ax, [f"n = {simulated.sizes[run, endings.look[run], 0]}" for run in runs])
    ax.set(xlabel=typical.name.replace("_", " "), title=f"{len(runs)} simulated studies")
    labels.legend(ax, columns=5)


def _plan(planned: Planned) -> Plan:
    plan = planned.plan if isinstance(planned, SampleSize) else planned
    assert isinstance(plan, Plan)
    return plan


def _examples(plan: Plan, count: int) -> tuple[Studies, Endings]:
    if checked_count("studies", count, least=1) > _MOST_STUDIES:
        raise InputError(f"studies is {count}, but at most {_MOST_STUDIES} can be told apart.")
    studies = plan.job.studies(0, int(count))
    return studies, plan.job.follow(studies)


def _size_axis(ax: Axes, plan: Plan, name: str) -> None:
    unequal = len(set(plan.job.schedule.looks[-1])) > 1
    unit = "in the first group" if unequal else plan.job.problem.design.unit
    ax.set_xlabel(f"{name} ({unit})" if unit else name)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))


def _tracked(goal: criteria.Threshold) -> Callable[[Parameter], float]:
    """The quantity that a goal watches. Its cell exists, or the plan would have been refused."""

    def read(parameter: Parameter) -> float:
        match goal:
            case criteria.PBelow() if parameter.test:
                return max(parameter.test.p, 1e-12)
            case criteria.NullTest() if parameter.evidence:
                return parameter.evidence.log_bf10
            case criteria.Width(interval="CI") if parameter.estimate:
                return parameter.estimate.ci.width
            case criteria.Width() if parameter.posterior:
                return parameter.posterior.hdi().width
        return criteria.point_estimate(parameter)

    return read


def _thresholds(ax: Axes, plan: Plan, goal: criteria.Threshold) -> None:
    parameter, levels = goal.parameter(plan.job.problem.typical), []
    if isinstance(goal, criteria.PBelow):
        levels = [goal.bound]
        ax.set(yscale="log", ylabel="p")
    elif isinstance(goal, criteria.NullTest):
        for part in plan.job.stops:
            if isinstance(part, criteria.BayesFactor):
                levels.append(math.log(part.bound) * (1 if part.rejects else -1))
            elif isinstance(part, criteria.NullImprobable):
                prior = parameter.settings.prior_prob_null
                levels.append(math.log(prior / (1 - prior) * (1 - part.bound) / part.bound))
        ax.set_ylabel("BF₁₀")
    elif isinstance(goal, criteria.Width):
        levels = [goal.width]
        ax.set_ylabel(f"{goal.interval} width of {parameter.name}")
    elif parameter.settings.rope:
        low, high = np.clip(parameter.settings.rope, *(view := ax.get_ylim()))
        ax.axhspan(low, high, color=look.ROPE, alpha=0.25, linewidth=0, zorder=0, label="ROPE")
        ax.set(ylim=view, ylabel=f"estimate of {parameter.name}")
    for level in levels:
        ax.axhline(level, color=look.INK, linewidth=0.8, linestyle=":")
    if isinstance(goal, criteria.BayesFactor | criteria.NullImprobable):
        bayes_factor_ticks(ax.yaxis)


KINDS = {
    Planned: {
        "power": Kind(
            power_curve,
            "The probability of each goal at other sample sizes. The dot is this plan, and a band "
            "spans two Monte Carlo errors on each side.",
        ),
        "paths": Kind(paths, "Simulated studies as their data come in, marked by what ended them."),
        "sizes": Kind(final_sizes, "How large the study turns out to be."),
        "dance": Kind(
            dance, "The final intervals of simulated studies: how much one study owes to chance."
        ),
    }
}
