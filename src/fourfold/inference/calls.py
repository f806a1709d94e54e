"""A record of the call behind a result, so that a report can say how to rerun it."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Number
from typing import Any, ParamSpec, TypeVar

from fourfold.errors import InputError
from fourfold.inference.posterior import Posterior
from fourfold.priors.adapters import as_prior

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_LONGEST_LIST = 4


@dataclass(frozen=True)
class Call:
    """Scalars and options are kept. Data are replaced by ``<data>``, and so never printed."""

    function: str
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]

    def __str__(self) -> str:
        parts = [_spelled(value) for value in self.arguments]
        parts += [f"{key}={_spelled(value)}" for key, value in self.keywords.items()]
        return f"ff.{self.function}({', '.join(parts)})"


def recorded(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Make a public analysis note its call on the result."""

    @functools.wraps(function)
    def wrapper(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
        result = function(*arguments, **keywords)
        kept = tuple(map(_without_data, arguments))
        options = {k: v if k in _OPTIONS else _without_data(v) for k, v in keywords.items()}
        for key in _OPTIONS[:2]:
            if key in options:
                options[key] = _portable(options[key])
        object.__setattr__(result, "call", Call(function.__name__, kept, options))
        return result

    return wrapper


_OPTIONS = ("prior", "alternative", "rope")


class _Shown(str):
    """Text that stands for itself, without quotes."""

    def __repr__(self) -> str:
        return str(self)


def _without_data(value: Any) -> Any:
    if isinstance(value, str | float | int | Number) or value is None:
        return value
    if isinstance(value, tuple | list):
        names = all(isinstance(item, str) for item in value[:50]) and len(value) < 50
        short = isinstance(value, tuple) and len(value) <= _LONGEST_LIST
        return value if names or (short and all(map(_is_plain, value))) else _Shown("<data>")
    return _Shown("<data>") if hasattr(value, "__len__") or hasattr(value, "shape") else value


def _is_plain(value: Any) -> bool:
    return isinstance(value, str | Number)


def _portable(value: Any) -> Any:
    """A distribution as its label, which pickles whatever library made it."""
    if isinstance(value, dict):
        return {name: _portable(entry) for name, entry in value.items()}
    if isinstance(value, str) or value is None:
        return value
    if isinstance(value, Posterior):
        return _Shown(f"<earlier posterior of {value.name}>")
    try:
        return _Shown(f"<{as_prior(value).label}>")
    except InputError:
        return value


def _spelled(value: Any) -> str:
    return repr(value.item() if hasattr(value, "item") else value)
