"""Simulating a batch of studies, following each to its end, and counting what came of them."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fourfold.errors import InputError
from fourfold.numerics.arrays import Array, Index
from fourfold.planning.criteria import Goal, point_estimate
from fourfold.planning.designs.base import Studies, Summarised
from fourfold.planning.judges import faults
from fourfold.planning.problems import Problem
from fourfold.planning.schedules import Schedule

_POINTS_IN_A_BATCH = 200_000
_MOST_IN_A_BATCH = 2500
_ANALYSES_IN_A_BATCH, _FEW_IN_A_BATCH = 200, 20
_REASONS_KEPT = 3


@dataclass(frozen=True)
class Endings:
    """How each study of a batch ended. A failed one reaches no goal."""

    look: Index
    reached: dict[Goal, np.typing.NDArray[np.bool_]]
    sides: dict[Goal, Array]
    """Where a goal is reached, the sign of the estimate less the centre of its claim."""
    estimates: Array
    """Of the parameter in focus, and NaN where there is none."""
    failures: dict[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Tally:
    """Sums over studies, whose size does not grow with their number."""

    runs: int
    counts: Array
    """For each goal: the studies that reach it, with a wrong sign, and misleadingly."""
    moments: Array
    """Of the estimate's error, in the studies that reach each goal and then in all: 1, x, x²."""
    sizes: Counter[int]
    stops: Counter[str]
    failed: int
    reasons: tuple[str, ...]

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.runs + other.runs,
            self.counts + other.counts,
            self.moments + other.moments,
            self.sizes + other.sizes,
            self.stops + other.stops,
            self.failed + other.failed,
            tuple(dict.fromkeys(self.reasons + other.reasons))[:_REASONS_KEPT],
        )

    @property
    def errors(self) -> Array:
        """Monte Carlo standard errors, which are not zero when no study, or every one, counts."""
        share = (self.counts[:, 0] + 1) / (self.runs + 2)
        return np.sqrt(share * (1 - share) / self.runs)


@dataclass(frozen=True)
class Job:
    """Batch i has the same studies wherever, and after whatever, it is run."""

    problem: Problem
    schedule: Schedule
    seed: int

    @property
    def batch_size(self) -> int:
        if not isinstance(self.problem.design, Summarised):
            return min(math.ceil(_ANALYSES_IN_A_BATCH / len(self.schedule.looks)), _FEW_IN_A_BATCH)
        return min(_POINTS_IN_A_BATCH // len(self.schedule.looks), _MOST_IN_A_BATCH)

    @property
    def stops(self) -> list[Goal]:
        rule = self.schedule.rule
        return [part for goal in rule.goals for part in goal.parts] if rule else []

    def studies(self, batch: int, runs: int) -> Studies:
        for_sizes, rng = np.random.default_rng([self.seed, batch]).spawn(2)
        return self.problem.design.simulate(self.schedule.sizes(runs, for_sizes), rng)

    def __call__(self, batch: int, runs: int) -> Tally:
        studies = self.studies(batch, runs)
        return self._tally(studies, self.follow(studies))

    def follow(self, studies: Studies) -> Endings:
        return self.one_by_one(studies) if studies.points is None else self.screened(studies)

    def one_by_one(self, studies: Studies) -> Endings:
        """The plain loop: analyse each study at each look, until it stops."""
        endings, stops, focus = self._blank(studies), self.stops, self.problem.focus
        for run in range(len(studies.sizes)):
            try:
                for look in range(len(self.schedule.looks)):
                    endings.look[run] = look
                    result = studies.result(run, look)
                    if any(part(result) for part in stops):
                        break
                verdicts = {part: part(result) for part in endings.reached}
                sides = {part: self._side(part, result) for part in verdicts if verdicts[part]}
                estimate = point_estimate(result[focus]) if focus else math.nan
            except Exception as error:
                endings.failures[run] = _reason(error)
                continue
            endings.estimates[run] = estimate
            for part, side in sides.items():
                endings.reached[part][run], endings.sides[part][run] = True, side
        return endings

    def _side(self, part: Goal, result: Any) -> float:
        claim = self.problem.claims[part]
        if claim is None or claim.centre is None:
            return 0.0
        return float(np.sign(point_estimate(result[claim.name]) - claim.centre))

    def screened(self, studies: Studies) -> Endings:
        """The same endings, for all studies and a stretch of looks at a time."""
        endings, points, design = self._blank(studies), studies.points, self.problem.design
        assert points is not None
        assert isinstance(design, Summarised)
        judges, going = self.problem.judges, np.arange(len(studies.sizes))
        for stage, looks in self._stages():
            ends = np.zeros((len(going), looks.stop - looks.start), dtype=bool)
            for part in self.stops:
                ahead = points[:, going, looks].reshape(len(points), -1)
                ends |= judges[part].verdicts(ahead, stage).reshape(ends.shape) != 0
            ends[:, -1] |= looks.stop == len(self.schedule.looks)
            over = ends.any(axis=1)
            runs, going = going[over], going[~over]
            endings.look[runs] = looks.start + ends[over].argmax(axis=1)
            last = points[:, runs, endings.look[runs]]
            verdicts = {part: judge.verdicts(last, stage) for part, judge in judges.items()}
            sound = np.isfinite([last[-1], *verdicts.values()]).all(axis=0)
            for part, verdict in verdicts.items():
                reached = sound & (verdict == 1)
                endings.reached[part][runs] = reached
                endings.sides[part][runs[reached]] = np.sign(judges[part].sides(last[:, reached]))
            if self.problem.focus:
                endings.estimates[runs[sound]] = design.estimate(self.problem.focus, last[:, sound])
            for run in runs[~sound].tolist():
                endings.failures[run] = self._why_failed(studies, run, endings.look[run])
            if not len(going):
                break
        return endings

    def _stages(self) -> list[tuple[object, slice]]:
        """Stretches of looks over which n at most doubles, each with a name for its sizes."""
        sizes = [look[0] for look in self.schedule.looks]
        stages: list[tuple[object, slice]] = []
        start = 0
        for _, stretch in itertools.groupby(sizes, lambda n: int(math.log2(n / sizes[0]))):
            end = start + len(list(stretch))
            stages.append(((sizes[start], sizes[end - 1]), slice(start, end)))
            start = end
        return stages

    def _why_failed(self, studies: Studies, run: int, look: int) -> str:
        try:
            result = studies.result(run, look)
            for part in self.problem.claims:
                part(result)
        except Exception as error:
            return _reason(error)
        return "A goal's value was not a number."

    def _blank(self, studies: Studies) -> Endings:
        runs, claims = len(studies.sizes), self.problem.claims
        return Endings(
            np.zeros(runs, dtype=np.intp),
            {part: np.zeros(runs, dtype=bool) for part in claims},
            {part: np.zeros(runs) for part in claims},
            np.full(runs, np.nan),
        )

    def _tally(self, studies: Studies, endings: Endings) -> Tally:
        problem, runs = self.problem, len(studies.sizes)
        counts, chosen = np.zeros((len(problem.goals), 3)), []
        for row, goal in zip(counts, problem.goals.values(), strict=True):
            for part in goal.parts:
                rows = faults(problem.claims[part], studies.truths, endings.sides[part])
                row += rows @ endings.reached[part]
            chosen.append(np.any([endings.reached[part] for part in goal.parts], axis=0))
        errors = endings.estimates - (studies.truths[problem.focus] if problem.focus else 0)
        known = np.isfinite(errors)
        powers = np.vander(errors[known], 3, increasing=True)
        final = studies.sizes[np.arange(runs), endings.look]
        stops, undecided = Counter[str](), np.ones(runs, dtype=bool)
        for part in self.stops:
            stops[part.label] += int(np.count_nonzero(endings.reached[part] & undecided))
            undecided &= ~endings.reached[part]
        reasons = dict.fromkeys(text for _, text in sorted(endings.failures.items()))
        return Tally(
            runs,
            counts,
            np.array([powers[mask[known]].sum(axis=0) for mask in [*chosen, known]]),
            Counter(final[:, 0].tolist()),
            stops,
            len(endings.failures),
            tuple(reasons)[:_REASONS_KEPT],
        )


def _reason(error: Exception) -> str:
    return (str(error) if isinstance(error, InputError) else repr(error))[:300]
