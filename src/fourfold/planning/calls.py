"""The call behind a plan, as a report shows it."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ParamSpec, TypeVar

from fourfold.inference.options import Stopping
from fourfold.inference.result import Result
from fourfold.planning.criteria import Goal, function_name
from fourfold.planning.rules import When
from fourfold.priors.adapters import as_prior

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_NO_BEARING = ("executor", "workers")


def recorded(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    @functools.wraps(function)
    def wrapper(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
        plan: Any = function(*arguments, **keywords)
        parts = [_spelled(argument) for argument in arguments]
        parts += [
            f"{name}={_spelled(value)}"
            for name, value in keywords.items()
            if name not in _NO_BEARING and value is not None
        ]
        noted: Returned = replace(plan, call=f"ff.{function.__name__}({', '.join(parts)})")
        return noted

    return wrapper


def _spelled(value: Any) -> str:
    """No data, addresses or paths."""
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{key!r}: {_spelled(entry)}' for key, entry in value.items())}}}"
    if isinstance(value, list | tuple):
        inner = ", ".join(map(_spelled, value))
        return f"[{inner}]" if isinstance(value, list) else f"({inner}{',' * (len(value) == 1)})"
    if isinstance(value, Result):
        return str(value.call or f"<{value.title}>")
    if isinstance(value, Stopping):
        return f"<{value.label}>"
    if isinstance(value, Goal | When | str | int | None):
        return repr(value)
    if hasattr(value, "logpdf"):
        return f"<{as_prior(value)}>"
    if callable(value):
        ours = str(getattr(value, "__module__", "")).startswith("fourfold.")
        return f"ff.{value.__name__}" if ours else f"<{function_name(value, 'function')}>"
    if isinstance(value, Real):
        return repr(int(value) if isinstance(value, Integral) else float(value))
    return "<data>"
