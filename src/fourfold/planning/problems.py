"""A design with its goals, checked on one simulated study before many are run."""

import contextlib
import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from fourfold.inference.result import Result
from fourfold.planning.criteria import Claim, Goal, PBelow, Threshold
from fourfold.planning.designs.base import Design, Observed, Sizes, Summarised
from fourfold.planning.judges import Judge, Rate, faults
from fourfold.priors.base import generator

_TRIALS = 20
_RESULTS_KEPT = 256
_TRUTHS_FOR_A_LIMIT = 2000


@dataclass(frozen=True, eq=False)
class Problem:
    design: Design
    goals: Mapping[str, Goal]
    claims: Mapping[Goal, Claim | None]
    """For each part of each goal, and of the stopping rule."""
    typical: Any
    """The result of one simulated study, which shows the priors and the parameters."""

    @classmethod
    def checked(
        cls, design: Design, goals: Mapping[str, Goal], others: tuple[Goal, ...], sizes: Sizes
    ) -> "Problem":
        parts = dict.fromkeys(part for goal in (*others, *goals.values()) for part in goal.parts)
        studies = design.simulate(np.broadcast_to(sizes, (_TRIALS, 1, len(sizes))), generator(None))

        def trial(run: int) -> Any:
            result = studies.result(run, 0)
            for part in parts:
                part(result)
            return result

        for run in range(1, _TRIALS):
            with contextlib.suppress(Exception):
                typical = trial(run)
                break
        else:
            # A fault in every study is a fault in the request, and is raised as it is.
            typical = trial(0)
        claims = {
            part: part.claim(typical) if isinstance(part, Threshold) else None for part in parts
        }
        for part, claim in claims.items():
            if claim:
                design.check(part, claim, typical)
        return cls(design, goals, claims, typical)

    @cached_property
    def focus(self) -> str | None:
        """The parameter whose estimates are compared with the truth."""
        if isinstance(self.design, Summarised) or not isinstance(self.typical, Result):
            return self.design.focus
        known = self.design.truths(2, generator(None))
        named = [claim.name for claim in self.claims.values() if claim]
        candidates = [self.design.focus, *named, *self.typical.names]
        return next((name for name in candidates if name in known and name in self.typical), None)

    @cached_property
    def judges(self) -> dict[Goal, Judge]:
        design = self.design
        assert isinstance(design, Summarised)
        # Goals ask about the same studies, whose cells are then worked out once.
        analyse = lru_cache(_RESULTS_KEPT)(lambda point: design.analyse(np.array(point)))
        return {
            part: Judge(design, part, claim, self.typical, analyse)
            for part, claim in self.claims.items()
        }

    def exact(self, goal: Goal, sizes: Sizes, rough: bool = False) -> Rate | None:
        design, rates = self.design, []
        for part in goal.parts:
            rate = None
            if isinstance(design, Summarised):
                rate = design.exact(self.judges[part], sizes, rough)
            elif isinstance(design, Observed) and (claim := self.claims[part]):
                rate = design.closed_form(part, claim, self.typical, sizes)
            if rate is None:
                return None
            rates.append(rate)
        return Rate(*map(sum, zip(*rates, strict=True)))

    def without_goals(self) -> "Problem":
        """The same studies with the same focus, and nothing to judge."""
        return replace(self, design=replace(self.design, focus=self.focus), goals={}, claims={})

    def limit(self, goal: Goal) -> float:
        """Roughly the goal's probability as n grows without end. NaN if that is not known.

        Only true conclusions are then reached, except that p keeps its rate of false alarms.
        """
        total = 0.0
        for part in goal.parts:
            claim = self.claims[part]
            if claim is None or claim.rejects is None or not self.design.converges:
                return math.nan
            truths = self.design.truths(_TRUTHS_FOR_A_LIMIT, generator(None))
            false = faults(claim, truths, np.zeros(_TRUTHS_FOR_A_LIMIT))[2]
            true, alarms = 1 - false, part.bound if isinstance(part, PBelow) else 0.0
            if not claim.tests_null and claim.name in truths:
                # An interval hardly ever clears the edge of a ROPE that the truth is on.
                true *= ~np.isin(truths[claim.name], claim.null)
            if claim.direction and claim.name in truths:
                true *= claim.direction * (truths[claim.name] - (claim.centre or 0.0)) > 0
                alarms /= 1 + (claim.null[0] == claim.null[1])
            total += float(np.mean(true + false * alarms))
        return total

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
