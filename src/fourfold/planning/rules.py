"""Sampling until a goal is reached."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fourfold.errors import InputError
from fourfold.inference.options import checked_count
from fourfold.planning.criteria import Goal, as_goal


@dataclass(frozen=True, repr=False)
class When:
    goals: tuple[Goal, ...]
    min_n: int
    max_n: int | None
    every: int

    @property
    def label(self) -> str:
        goals = " or ".join(goal.label for goal in self.goals)
        step = "observation" if self.every == 1 else f"{self.every} observations"
        end = f" to {self.max_n}" if self.max_n else ""
        return f"stop when {goals}, looking after every {step} from n = {self.min_n}{end}"

    def looks(self, steps: int) -> list[int]:
        """The sizes at which the data are analysed, if at most ``steps`` can be had."""
        sizes = list(range(self.min_n, min(steps, self.max_n or steps) + 1, self.every))
        if self.max_n and sizes and sizes[-1] < self.max_n <= steps:
            sizes.append(self.max_n)
        return sizes

    def verdict(self, result: Any) -> str | None:
        """The label of the first goal that a result reaches."""
        parts = (part for goal in self.goals for part in goal.parts)
        return next((part.label for part in parts if part(result)), None)

    def __repr__(self) -> str:
        sizes = f"min_n={self.min_n}, max_n={self.max_n}, every={self.every}"
        return f"ff.stop.when({', '.join(map(repr, self.goals))}, {sizes})"


def when(
    *goals: Goal | Callable[[Any], bool], min_n: int = 10, max_n: int | None = None, every: int = 1
) -> When:
    """Sample until any of the goals is reached, or until ``max_n``.

    The data are analysed at ``min_n``, after each ``every`` more observations, and at ``max_n``.
    All three are per group. The rule is for ``power``, which needs ``max_n``, and ``sequence``.

    >>> import fourfold as ff
    >>> when(ff.goals.bf_alternative(10), min_n=20, max_n=45, every=10).looks(100)
    [20, 30, 40, 45]
    """
    if not goals:
        raise InputError("stop.when() needs at least one goal, such as goals.bf_alternative(10).")
    least = checked_count("min_n", min_n, least=1)
    return When(
        tuple(as_goal(goal, "Each goal of stop.when()") for goal in goals),
        least,
        None if max_n is None else checked_count("max_n", max_n, least=least),
        checked_count("every", every, least=1),
    )
