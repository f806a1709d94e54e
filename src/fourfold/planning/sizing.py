"""The search for a sample size, on exact or simulated probabilities."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

from fourfold.errors import InputError
from fourfold.planning.criteria import Goal
from fourfold.planning.designs.base import Summarised
from fourfold.planning.judges import Rate
from fourfold.planning.plans import Plan, SampleSize, evaluate
from fourfold.planning.problems import Problem
from fourfold.planning.schedules import Ratios, Schedule
from fourfold.planning.search import OutOfReach, Search
from fourfold.planning.simulation import Job
from fourfold.planning.workers import Effort, Workers

# Covers the noise in a limit, and the false conclusions that a finite n still reaches.
_PAST_THE_LIMIT = 0.04
_ROUGH_RUNS = (20, 100)
_ROUGH_RUNS_IF_QUICK = (2000,)


@dataclass
class Sizing:
    problem: Problem
    ratios: Ratios
    seed: int
    effort: Effort
    workers: Workers
    exact: bool
    target: float
    _plans: dict[tuple[int, bool], Plan] = field(default_factory=dict)

    def solve(self, least: int, largest: int) -> SampleSize:
        search = Search(self._rough, self._fine, least, largest, self.target, self._steady)
        try:
            if not self._quick and self._never and not self._peaks and self._falls_short(least):
                raise self._refusal(f"tends to about {self._limit:.2g} as n grows")
            n, stable = self._settle(search)
            if self._never:
                stable = None
            elif self._quick and not self._steady and (lost := search.relapse(stable or n)):
                try:
                    stable = self._settle(replace(search, least=lost))[1]
                except OutOfReach:
                    stable = None
        except OutOfReach as ceiling:
            best = f"{ceiling.probability:.3f}".rstrip("0").rstrip(".")
            rising = self.problem.design.converges or largest < self.problem.design.largest
            if ceiling.n == largest and rising and not self._limit < self.target:
                found = f"is {best} at n = {largest}, the largest searched"
                raise self._refusal(found, "Raise max_n") from None
            place = f" (at n = {ceiling.n})" if ceiling.n < largest else ""
            raise self._refusal(f"is at most {best}{place}, for any n up to {largest}") from None
        except KeyboardInterrupt:
            enough = [(n, rough) for n, rough in self._plans if not self._falls_short(n, rough)]
            if not enough:
                raise
            n, rough = min(enough, key=lambda key: key[::-1])
            return SampleSize(
                self._plans[n, rough], self.target, None, self._n_error(n, rough), True
            )
        return SampleSize(self._plans[n, False], self.target, stable, self._n_error(n, False))

    def _settle(self, search: Search) -> tuple[int, int | None]:
        n, design = search.crossing(), self.problem.design
        plan = self._plans[n, False]
        if not (isinstance(design, Summarised) and design.discrete and plan.exact):
            return n, n
        return search.sawtooth(n, design.affordable_sums(plan.job.schedule.looks[0]))

    @property
    def _steady(self) -> bool:
        """A prior of the user's may reach a goal with hardly any data, which then overrule it."""
        parameters = getattr(self.problem.typical, "parameters", ())
        custom = None in self.problem.claims.values()
        return not (custom or self._peaks or any(each.settings.prior for each in parameters))

    @property
    def _goal(self) -> Goal:
        return next(iter(self.problem.goals.values()))

    @property
    def _quick(self) -> bool:
        return isinstance(self.problem.design, Summarised)

    @property
    def _discrete(self) -> bool:
        return isinstance(self.problem.design, Summarised) and self.problem.design.discrete

    @cached_property
    def _limit(self) -> float:
        return self.problem.limit(self._goal)

    @property
    def _never(self) -> bool:
        return self._limit + _PAST_THE_LIMIT < self.target

    @property
    def _peaks(self) -> bool:
        """Evidence for a false null may be likely at some n, whatever its limit."""
        claims = (self.problem.claims[part] for part in self._goal.parts)
        return any(claim and claim.tests_null and not claim.rejects for claim in claims)

    @property
    def _rough_efforts(self) -> list[Effort]:
        """A few runs show that an n is far from the one sought."""
        counts = _ROUGH_RUNS_IF_QUICK if self._quick else _ROUGH_RUNS
        return [Effort(min(self.effort.runs, runs)) for runs in counts]

    def _falls_short(self, n: int, rough: bool = True) -> bool:
        return self._rate(n, rough).probability < self.target

    def _rough(self, n: int) -> Rate:
        return self._rate(n, True)

    def _fine(self, n: int) -> Rate:
        return self._rate(n, False)

    def _rate(self, n: int, rough: bool) -> Rate:
        if (n, rough) not in self._plans:
            job = Job(self.problem, Schedule.fixed(n, self.problem.design, self.ratios), self.seed)
            for effort in self._rough_efforts if rough else [self.effort]:
                plan = evaluate(job, effort, self.workers, self.exact, rough)
                if plan.partial:
                    raise KeyboardInterrupt
                gap = abs(next(iter(plan.probability.values())) - self.target)
                if plan.exact or gap > 4 * math.sqrt(self.target * (1 - self.target) / plan.runs):
                    break
            self._plans[n, rough] = plan
            if plan.exact and self._discrete:
                self._plans[n, not rough] = plan
        return next(iter(self._plans[n, rough].rates.values()))

    def _n_error(self, n: int, rough: bool) -> float:
        """The probability's error over its slope, read from the nearest n that clearly differs."""
        if self._plans[n, rough].exact:
            return 0.0
        here = self._rate(n, rough)
        for other, kind in sorted(self._plans, key=lambda key: abs(math.log(key[0] / n))):
            there = self._rate(other, kind)
            rise = abs(there.probability - here.probability)
            if other != n and rise > 3 * math.hypot(here.error, there.error):
                return here.error * abs(math.log(other / n)) * n / rise
        return 0.0

    def _refusal(self, finding: str, fix: str = "Change the goal or the truth") -> InputError:
        truth = self.problem.design.truth.label or "the simulation"
        return InputError(
            f"probability {self.target:g} is out of reach: under {truth}, "
            f"the probability of {self._goal.label} {finding}. {fix}, or ask for less."
        )
