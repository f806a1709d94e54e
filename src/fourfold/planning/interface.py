"""The two public calls of planning."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from typing import Any

from fourfold.errors import InputError
from fourfold.inference.intentions import Duration
from fourfold.inference.options import checked_count, checked_number
from fourfold.inference.result import Result
from fourfold.planning.calls import recorded
from fourfold.planning.criteria import Custom, Goal, as_goal
from fourfold.planning.designs import design_for
from fourfold.planning.designs.base import Design, Request, Summarised
from fourfold.planning.plans import Plan, SampleSize, evaluate
from fourfold.planning.problems import Problem
from fourfold.planning.rules import When
from fourfold.planning.schedules import checked_size, read_ratio, read_schedule, sizes_at
from fourfold.planning.simulation import Job
from fourfold.planning.sizing import Sizing
from fourfold.planning.workers import Effort, Workers

AnyGoal = Goal | Callable[[Any], bool]

_TYPICAL_N = 30


@recorded
def power(
    analysis: Callable[..., Any],
    *,
    truth: Any = None,
    n: int | tuple[int, ...] | None = None,
    goals: Mapping[str, AnyGoal] | Iterable[AnyGoal] | AnyGoal | None = None,
    options: Mapping[str, Any] | None = None,
    stopping: When | Duration | None = None,
    ratio: float = 1.0,
    contrast: Mapping[str, Any] | None = None,
    dropout: float = 0.0,
    simulate: Callable[..., Any] | None = None,
    exact: bool = True,
    runs: int | None = None,
    precision: float | None = None,
    seed: int = 1,
    executor: Executor | None = None,
    workers: int | None = None,
) -> Plan:
    """The probability that a study reaches each of its goals (Kruschke & Liddell, 2018, fig. 12).

    Parameters are taken from ``truth``, the study is run as it really will be, and it is
    analysed by ``analysis(..., **options)``. Where sums or integrals give the answer, they replace
    the simulation.

    >>> import fourfold as ff
    >>> plan = power(ff.two_means, truth={"d": 0.5}, n=64, options={"variances": "equal"},
    ...              goals={"p": ff.goals.p_below(0.05), "bf": ff.goals.bf_alternative(10)})
    >>> round(plan.probability["p"], 4), round(plan.probability["bf"], 4)
    (0.8015, 0.44)

    Args:
        analysis: One of fourfold's, or with ``simulate`` any function of one study's data.
        truth: Values or distributions by name, or an earlier result, for its joint posterior.
        n: The size of each group, or one size for each.
        goals: From ``fourfold.goals``, or functions of a result; by name, or named by their
            labels. The stopping rule's goals unless given.
        options: The analysis's own keywords, such as ``rope`` and ``prior``.
        stopping: ``stop.when(...)`` or ``stop.duration(...)``, in place of ``n``.
        ratio: The size of every other group over that of the first.
        contrast: For ``anova``, the contrast that the goals are about.
        dropout: For ``anova``, the share of subjects who leave before the last measurement.
        simulate: Makes one study's data from ``(n, rng, **truth)``. A tuple is unpacked.
        exact: ``False`` simulates even where the answer could be exact.
        runs: How many studies to simulate: 10,000 if they are known by a few statistics, and
            otherwise enough for a ``precision`` of 0.01.
        precision: Simulate until no probability's Monte Carlo standard error is above this.
        seed: The same seed gives the same answer, on any number of workers.
        executor: Any ``concurrent.futures`` executor. Without one, long jobs use the local cores.
        workers: How many local processes at most. All the cores unless given.
    """
    rule_goals = stopping.goals if isinstance(stopping, When) else ()
    named = _named(rule_goals if goals is None else goals)
    everything = (*rule_goals, *named.values())
    design = _design(analysis, truth, options, everything, simulate, contrast, dropout)
    schedule = read_schedule(n, stopping, design, read_ratio(ratio, design))
    effort = Effort.read(runs, precision, _usual_effort(design))
    problem = Problem.checked(design, named, rule_goals, schedule.looks[-1])
    _require_one_null(truth, problem)
    with Workers(executor, workers) as pool:
        return evaluate(Job(problem, schedule, checked_count("seed", seed)), effort, pool, exact)


@recorded
def sample_size(
    analysis: Callable[..., Any],
    *,
    truth: Any = None,
    goal: AnyGoal,
    probability: float = 0.8,
    options: Mapping[str, Any] | None = None,
    ratio: float = 1.0,
    min_n: int | None = None,
    max_n: int | None = None,
    contrast: Mapping[str, Any] | None = None,
    dropout: float = 0.0,
    simulate: Callable[..., Any] | None = None,
    exact: bool = True,
    runs: int | None = None,
    precision: float | None = None,
    seed: int = 1,
    executor: Executor | None = None,
    workers: int | None = None,
) -> SampleSize:
    """The smallest n per group at which a study reaches ``goal`` with this ``probability``.

    The search runs from ``min_n`` to ``max_n``: a million if a study is known by a few statistics,
    and otherwise ten thousand. A target out of reach is refused, with the highest probability
    there is. The other arguments are those of ``power``.

    >>> import fourfold as ff
    >>> found = sample_size(ff.two_means, truth={"d": 0.5}, goal=ff.goals.p_below(0.05))
    >>> found.n, round(found.probability, 3)
    (64, 0.801)
    """
    wanted, target = as_goal(goal, "goal"), checked_number("probability", probability, (0, 1))
    design = _design(analysis, truth, options, (wanted,), simulate, contrast, dropout)
    ratios, seed = read_ratio(ratio, design), checked_count("seed", seed)
    least = design.least if min_n is None else checked_size("min_n", min_n, design)
    largest = max(design.largest, least) if max_n is None else checked_size("max_n", max_n, design)
    if largest < least:
        raise InputError(f"max_n ({largest}) cannot be below min_n ({least}).")
    typical = sizes_at(min(max(3 * design.least, least, _TYPICAL_N), largest), design, ratios)
    problem = Problem.checked(design, {wanted.label: wanted}, (), typical)
    _require_one_null(truth, problem)
    effort = Effort.read(runs, precision, _usual_effort(design))
    with Workers(executor, workers) as pool:
        return Sizing(problem, ratios, seed, effort, pool, exact, target).solve(least, largest)


def _design(
    analysis: Callable[..., Any],
    truth: object,
    options: object,
    goals: Iterable[Goal],
    simulate: Callable[..., Any] | None,
    contrast: Mapping[str, Any] | None,
    dropout: object,
) -> Design:
    if not isinstance(options, Mapping | None):
        raise InputError(f"options must be a dict of the analysis's keywords; got {options!r:.60}.")
    reads_data = any(isinstance(goal, Custom) for goal in goals)
    share = checked_number("dropout", dropout, (0, 1)) if dropout else 0.0
    return design_for(
        Request(analysis, truth, dict(options or {}), reads_data, simulate, contrast, share)
    )


def _require_one_null(truth: object, problem: Problem) -> None:
    """A pilot's options do not carry over, which must not silently change the question."""
    typical = problem.typical
    if not (isinstance(truth, Result) and isinstance(typical, Result)):
        return
    earlier, planned = truth.main, typical.main
    claims = filter(None, problem.claims.values())
    if (
        "null" not in problem.design.options
        and earlier.name == planned.name
        and None not in (earlier.null, planned.null)
        and earlier.null != planned.null
        and any(claim.tests_null or claim.name == "d" for claim in claims)
    ):
        raise InputError(
            f"truth was analysed with null={earlier.null:g}, but the planned study would take "
            f'null={planned.null:g}. Say which you mean: options={{"null": {earlier.null:g}}}.'
        )


def _usual_effort(design: Design) -> Effort:
    return Effort(10_000) if isinstance(design, Summarised) else Effort(10_000, 0.01)


def _named(goals: object) -> dict[str, Goal]:
    if isinstance(goals, Mapping):
        named = {str(name): as_goal(goal, f"goals[{name!r}]") for name, goal in goals.items()}
    else:
        named = {}
        for given in (
            goals if isinstance(goals, Iterable) and not isinstance(goals, str) else [goals]
        ):
            goal = as_goal(given, "Each goal")
            named[f"{goal.label} ({len(named) + 1})" if goal.label in named else goal.label] = goal
    if not named:
        raise InputError("goals needs at least one goal, such as fourfold.goals.p_below(0.05).")
    return named
