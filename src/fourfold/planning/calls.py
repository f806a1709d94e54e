"""The call behind a plan, and its sources, as a report shows them."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ParamSpec, TypeVar

from fourfold.analyses import references
from fourfold.inference.calls import Call

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def recorded(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    @functools.wraps(function)
    def wrapper(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
        found: Any = function(*arguments, **keywords)
        typical = getattr(found, "plan", found).job.problem.typical
        sources = dict.fromkeys((*references.CORE, *getattr(typical, "references", ())))
        call = Call.written(function.__name__, arguments, keywords)
        noted: Returned = replace(found, call=call, references=tuple(sources))
        return noted

    return wrapper
