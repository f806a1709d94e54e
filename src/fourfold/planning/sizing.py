"""The search for a sample size, on exact or simulated probabilities."""

import math
from dataclasses import dataclass, field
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
_ROUGH_RUNS = 100
_ROUGH_RUNS_IF_QUICK = 2000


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
        search = Search(self._rough, self._fine, least, largest, self.target)
        try:
            if not self._quick and self._never and not self._peaks and self._falls_short(least):
                raise self._refusal(f"tends to about {self._limit:.2g} as n grows")
            n = search.crossing()
            stable: int | None = n
            if self._discrete and self._plans[n, False].exact:
                n, stable = search.sawtooth(n)
        except OutOfReach as ceiling:
            best = f"{ceiling.probability:.3f}".rstrip("0").rstrip(".")
            if ceiling.n == largest and not self._limit < self.target:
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
        stable = None if self._never else stable
        return SampleSize(self._plans[n, False], self.target, stable, self._n_error(n, False))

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

    def _falls_short(self, n: int, rough: bool = True) -> bool:
        return self._rate(n, rough).probability < self.target

    def _rough(self, n: int) -> Rate:
        return self._rate(n, True)

    def _fine(self, n: int) -> Rate:
        return self._rate(n, False)

    def _rate(self, n: int, rough: bool) -> Rate:
        if (n, rough) not in self._plans:
            job = Job(self.problem, Schedule.fixed(n, self.problem.design, self.ratios), self.seed)
            few = Effort(
                min(self.effort.runs, _ROUGH_RUNS_IF_QUICK if self._quick else _ROUGH_RUNS)
            )
            plan = evaluate(job, few if rough else self.effort, self.workers, self.exact, rough)
            if plan.partial:
                raise KeyboardInterrupt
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
