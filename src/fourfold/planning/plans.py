"""What ``power`` and ``sample_size`` return."""

import itertools
import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fourfold.errors import InputError
from fourfold.inference.calls import Call
from fourfold.inference.options import checked_number
from fourfold.inference.result import UnknownParameter
from fourfold.inference.view import Row, View
from fourfold.planning.designs.base import Summarised
from fourfold.planning.judges import Rate
from fourfold.planning.schedules import checked_size
from fourfold.planning.simulation import Job, Tally
from fourfold.planning.wording import Wording
from fourfold.planning.workers import Effort, Workers

if TYPE_CHECKING:
    import pandas as pd

_RUNS_FOR_BIAS, _QUICK_RUNS_FOR_BIAS = 200, 40_000
_POINTS_ON_A_CURVE = 12
_REFINEMENTS, _STEEPEST_STEP = 3, 0.2


def evaluate(
    job: Job, effort: Effort, workers: Workers, exact: bool, rough: bool = False
) -> "Plan":
    """Each goal by sums and integrals if it can be, and the others by one simulation."""
    problem, sizes = job.problem, job.schedule.looks[0]
    rates = dict.fromkeys(problem.goals)
    if exact and job.schedule.is_fixed:
        rates = {name: problem.exact(goal, sizes, rough) for name, goal in problem.goals.items()}
    found = {name: rate for name, rate in rates.items() if rate}
    if len(found) == len(rates):
        return Plan(job, found, frozenset(found))
    tally, partial = workers.run(job, effort)
    simulated = {
        name: Rate(*row)
        for name, row in zip(
            rates, np.column_stack([tally.counts / tally.runs, tally.errors]).tolist(), strict=True
        )
    }
    return Plan(job, simulated | found, frozenset(found), tally, partial)


class Planned(View):
    """What a plan and a sample size can both do."""

    @abstractmethod
    def _wording(self) -> Wording: ...

    @property
    def title(self) -> str:
        return self._wording().title()

    def shown_rows(self) -> list[Row]:
        return self._wording().rows()

    def remarks(self) -> list[str]:
        return self._wording().remarks()

    def text(self) -> str:
        """A paragraph for a preregistration."""
        return self._wording().paragraph()


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Planned):
    """The probability of each goal, by the goal's name, and what else the study will be like."""

    job: Job
    rates: Mapping[str, Rate]
    exact_goals: frozenset[str]
    tally: Tally | None = None
    partial: bool = False
    """Whether Ctrl-C ended the simulation early."""
    call: Call | None = None
    references: tuple[str, ...] = ()

    @property
    def probability(self) -> Mapping[str, float]:
        return _ByGoal({name: rate.probability for name, rate in self.rates.items()})

    @property
    def error(self) -> Mapping[str, float]:
        """Each probability's Monte Carlo standard error or, if it is exact, its numerical error."""
        return _ByGoal({name: rate.error for name, rate in self.rates.items()})

    @property
    def wrong_sign(self) -> Mapping[str, float | None]:
        """The probability of rejecting with the estimate on the wrong side: part of the goal's."""
        return _ByGoal({name: _known(rate.wrong_sign) for name, rate in self.rates.items()})

    @property
    def misleading(self) -> Mapping[str, float | None]:
        """The probability of rejecting a true null or ROPE, or of accepting a false one."""
        return _ByGoal({name: _known(rate.misleading) for name, rate in self.rates.items()})

    @property
    def exact(self) -> bool:
        return self.tally is None

    @property
    def runs(self) -> int:
        return self.tally.runs if self.tally else 0

    @property
    def failed(self) -> int:
        """Simulated studies whose analysis failed. They count among the runs, and reach no goal."""
        return self.tally.failed if self.tally else 0

    @property
    def failures(self) -> tuple[str, ...]:
        """The first few different reasons."""
        return self.tally.reasons if self.tally else ()

    @property
    def n_distribution(self) -> dict[int, float]:
        """The probability of each final n, which is the first group's."""
        if self.tally is None:
            return {self.job.schedule.looks[0][0]: 1.0}
        return {n: count / self.runs for n, count in sorted(self.tally.sizes.items())}

    @property
    def expected_n(self) -> float:
        return sum(n * share for n, share in self.n_distribution.items())

    @property
    def expected_n_error(self) -> float:
        mean = self.expected_n
        variance = sum((n - mean) ** 2 * share for n, share in self.n_distribution.items())
        return math.sqrt(variance / max(self.runs - 1, 1))

    def n_quantile(self, probability: float) -> int:
        """The n by which this share of the studies have ended."""
        share, found = checked_number("probability", probability, (0, 1)), self.n_distribution
        ended = itertools.accumulate(found.values())
        return next(n for n, total in zip(found, ended, strict=True) if total >= share - 1e-9)

    @property
    def stopped_by(self) -> dict[str, float]:
        """The share of studies that each goal of a sequential rule ended."""
        stops = self.tally.stops if self.tally else {}
        return {part.label: stops.get(part.label, 0) / self.runs for part in self.job.stops}

    @property
    def bias(self) -> float | None:
        """The mean of the final estimate less the truth. It is simulated even in an exact plan."""
        return self._biases[-1][0]

    @property
    def bias_error(self) -> float | None:
        return self._biases[-1][1]

    @property
    def bias_if_reached(self) -> Mapping[str, float | None]:
        """The same among the studies that reach each goal. ``None`` in an exact plan."""
        biases = [bias for bias, _ in self._biases[:-1]] if self.tally else [None] * len(self.rates)
        return _ByGoal(zip(self.rates, biases, strict=True))

    @cached_property
    def _biases(self) -> list[tuple[float | None, float | None]]:
        tally = self.tally
        if tally is None:
            alone = replace(self.job, problem=self.job.problem.without_goals())
            quick = isinstance(alone.problem.design, Summarised)
            tally = alone(0, _QUICK_RUNS_FOR_BIAS if quick else _RUNS_FOR_BIAS)
        return [_mean_and_error(*moments) for moments in tally.moments.tolist()]

    def curve(self, sizes: Iterable[int] | None = None, runs: int | None = None) -> "pd.DataFrame":
        """Each goal's probability at other sizes: of n, of a rule's max_n, or of expected n."""
        import pandas as pd

        schedule, design = self.job.schedule, self.job.problem.design
        quick = isinstance(design, Summarised)
        effort = Effort.read(runs, None, Effort(min(self.runs or 2500, 2500 if quick else 200)))
        if not isinstance(sizes, Iterable | None):
            raise InputError(f"sizes must be a list of sample sizes; got {sizes!r:.60}.")
        given = None if sizes is None else [checked_size("sizes", n, design) for n in sizes]
        plans = {} if given is not None else {schedule.looks[-1][0]: self}
        wanted = self._usual_sizes() if given is None else given
        with Workers() as workers:
            for _ in range(1 + _REFINEMENTS * (given is None and (quick or self.exact))):
                for n in sorted(set(wanted) - set(plans)):
                    other = replace(self.job, schedule=schedule.up_to(n, design))
                    plans[n] = evaluate(other, effort, workers, bool(self.exact_goals))
                    if plans[n].partial:
                        raise KeyboardInterrupt
                # The probability of a width can rise from 0 to 1 between two of the sizes.
                wanted = [
                    (low + high) // 2
                    for low, high in itertools.pairwise(sorted(plans))
                    for name, probability in plans[low].probability.items()
                    if abs(plans[high].probability[name] - probability) > _STEEPEST_STEP
                ]
        return pd.DataFrame(
            {"n": n, "goal": name, "probability": rate.probability, "error": rate.error}
            for n in sorted(plans)
            for name, rate in plans[n].rates.items()
        )

    def _usual_sizes(self) -> list[int]:
        schedule, design = self.job.schedule, self.job.problem.design
        own, quick = schedule.looks[-1][0], isinstance(design, Summarised)
        low = schedule.looks[0][0] if schedule.rule else max(design.least, own // 8)
        high = own if schedule.rule else 2 * own + 4
        if self.exact and isinstance(design, Summarised) and design.discrete and design.groups == 1:
            return list(range(low, high + 1, high // 200 + 1))
        count = _POINTS_ON_A_CURVE if self.exact else 10 if quick else 5
        return [round(root**2) for root in np.linspace(low**0.5, high**0.5, count).tolist()]

    def _wording(self) -> Wording:
        return Wording(self)

    def rows(self) -> list[Row]:
        return [
            {
                "goal": name,
                "criterion": goal.label,
                "probability": self.probability[name],
                "error": self.error[name],
                "exact": name in self.exact_goals,
                "wrong_sign": self.wrong_sign[name],
                "misleading": self.misleading[name],
                "bias_if_reached": self.bias_if_reached[name],
            }
            for name, goal in self.job.problem.goals.items()
        ]

    def figures(self) -> dict[str, object]:
        names = (
            "probability error expected_n expected_n_error n_distribution stopped_by bias "
            "bias_error exact runs failed failures partial"
        )
        described = {"truth": self.job.problem.design.truth.label, "seed": self.job.seed}
        return described | {name: getattr(self, name) for name in names.split()}


@dataclass(frozen=True, eq=False, repr=False)
class SampleSize(Planned):
    plan: Plan
    """The study at ``n``."""
    target: float
    n_stable: int | None
    """From here on the target stays reached. ``None`` if it is lost again at a large n."""
    n_error: float
    """The Monte Carlo standard error of ``n``, which is 0 if the probabilities are exact."""
    partial: bool = False
    """Whether Ctrl-C ended the search early, so that a smaller n may do."""
    call: Call | None = None
    references: tuple[str, ...] = ()

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.plan.job.schedule.looks[0]

    @property
    def n(self) -> int:
        """Per group, or of the first group if they differ."""
        return self.sizes[0]

    @property
    def probability(self) -> float:
        return next(iter(self.plan.probability.values()))

    @property
    def error(self) -> float:
        return next(iter(self.plan.error.values()))

    def _wording(self) -> Wording:
        return Wording(self.plan, self)

    def rows(self) -> list[Row]:
        return [{"n": self.n, "n_stable": self.n_stable} | row for row in self.plan.rows()]

    def figures(self) -> dict[str, object]:
        names = "n sizes n_stable n_error target probability error partial"
        return self.plan.figures() | {name: getattr(self, name) for name in names.split()}


class _ByGoal(dict[str, Any]):
    def __missing__(self, name: object) -> None:
        raise UnknownParameter(
            f"There is no goal {name!r}. The goals are {', '.join(map(repr, self))}."
        )


def _known(rate: float) -> float | None:
    return None if math.isnan(rate) else rate


def _mean_and_error(
    count: float, total: float, squares: float
) -> tuple[float | None, float | None]:
    if count < 2:
        return None, None
    mean = total / count
    return mean, math.sqrt(max(squares / count - mean * mean, 0) / (count - 1))
