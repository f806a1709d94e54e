"""The evidence and the HDI as the observations came in."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from fourfold.errors import AccuracyError, InputError
from fourfold.inference.options import checked_count
from fourfold.inference.parameter import Parameter
from fourfold.inference.result import Result
from fourfold.inference.view import Row, View, summary_row

_MOST_STEPS = 20_000
_ROWS_SHOWN = 10


@runtime_checkable
class Rule(Protocol):
    """A sequential stopping rule."""

    def looks(self, steps: int) -> Iterable[int]:
        """The sample sizes, up to ``steps``, at which the rule is checked."""

    def verdict(self, result: Result) -> str | None:
        """The goal that a result reaches, if any."""


@dataclass(frozen=True, eq=False, repr=False)
class Sequence(View):
    parameter: Parameter
    steps: tuple[Row, ...]
    has_rule: bool
    stopped_at: int | None
    """The first n at which the rule would have stopped."""
    reached: str | None

    @property
    def title(self) -> str:
        return f"{self.parameter.name} ({self.parameter.label}) as the data came in"

    def rows(self) -> list[Row]:
        return [dict(step) for step in self.steps]

    def shown_rows(self) -> list[Row]:
        rows = self.rows()
        spaced = rows[:: -max(len(rows) // _ROWS_SHOWN, 1)]
        return [row for row in rows if row in spaced or row["n"] == self.stopped_at]

    def figures(self) -> dict[str, object]:
        return {"stopped_at": self.stopped_at, "reached": self.reached}

    def remarks(self) -> list[str]:
        said = ["n counts each group."] if len(self.parameter.sizes) > 1 else []
        if self.stopped_at is not None:
            return [*said, f"The rule would have stopped at n = {self.stopped_at}: {self.reached}."]
        return [*said, "The rule would not have reached a goal."] if self.has_rule else said


def follow(result: Result, rule: Rule | None, every: int) -> Sequence:
    if result.first is None:
        raise InputError("sequence() needs the observations in their order, not a summary of them.")
    if rule is not None and not isinstance(rule, Rule):
        raise InputError(f"rule must come from fourfold.stop.when(); got {rule!r:.60}.")
    every = checked_count("every", every, least=1)
    if result.steps // every > _MOST_STEPS:
        raise InputError(
            f"A sequence of {result.steps // every} steps is past the limit of {_MOST_STEPS}. "
            f"Give every={-(-result.steps // 1000)} for about a thousand."
        )
    shown = {*range(every, result.steps, every), result.steps}
    looks = set(rule.looks(result.steps)) if rule else set()
    steps, stopped_at, reached = [], None, None
    for n in sorted(shown | looks):
        checking = n in looks and stopped_at is None
        if not (checking or n in shown):
            continue
        try:
            so_far = result.first(n)
        except AccuracyError:
            raise
        except InputError:
            # The first few values may be too few, or all alike.
            continue
        if rule and checking and (reached := rule.verdict(so_far)):
            stopped_at = n
        if n in shown or n == stopped_at:
            steps.append({"n": n} | summary_row(so_far.evidence, so_far.posterior))
    return Sequence(result.main, tuple(steps), rule is not None, stopped_at, reached)
