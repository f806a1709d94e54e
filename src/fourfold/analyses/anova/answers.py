"""What the answers to further questions about a fitted design share."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import wraps
from typing import ClassVar, Concatenate, ParamSpec, TypeVar

from fourfold.analyses.anova import wording
from fourfold.analyses.anova.fit import Fit
from fourfold.inference.calls import Call, recorded
from fourfold.inference.result import Result
from fourfold.inference.view import View
from fourfold.numerics.arrays import Array

Arguments = ParamSpec("Arguments")
Asked = TypeVar("Asked", bound=Result)
Answered = TypeVar("Answered", bound="Result | Answer")


@dataclass(frozen=True, eq=False, repr=False)
class Answer(View):
    """A table that a report can trace to its data and its call."""

    fit: Fit
    call: Call | None = field(default=None, kw_only=True)
    references: ClassVar[tuple[str, ...]] = wording.REFERENCES

    @property
    def data(self) -> Mapping[str, Array]:
        return self.fit.data


def question(
    method: Callable[Concatenate[Asked, Arguments], Answered],
) -> Callable[Concatenate[Asked, Arguments], Answered]:
    """Make a method note its call, after that of the analysis, on its answer."""

    @wraps(method)
    def wrapper(
        result: Asked, /, *arguments: Arguments.args, **keywords: Arguments.kwargs
    ) -> Answered:
        answer = recorded(method)(result, *arguments, **keywords)
        assert answer.call
        # Nothing here is data, so all is kept as given, but for distributions: now priors.
        priors = {k: v for k, v in answer.call.keywords.items() if k in ("prior", "alternative")}
        given = {k: priors[k] if k in priors else deepcopy(v) for k, v in keywords.items()}
        name = f"{result.call}.{method.__name__}".removeprefix("ff.")
        object.__setattr__(answer, "call", Call(name, deepcopy(arguments), given))
        return answer

    return wrapper
