"""A record of the call behind a result, so that a report can say how to rerun it."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Number
from typing import Any, ParamSpec, TypeVar

from fourfold.inference.options import Stopping
from fourfold.inference.posterior import Posterior
from fourfold.priors.adapters import as_prior
from fourfold.priors.base import Prior
from fourfold.priors.code import code_of

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_NAMES = ("levels", "within", "covariates", "factors", "parameters")
_OPTIONS = ("prior", "alternative", "rope")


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
    """Make a public analysis note its call on the result.

    Distributions become priors on the way in, so that a result can be pickled whichever library
    made them.
    """

    @functools.wraps(function)
    def wrapper(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
        for key in keywords.keys() & ("prior", "alternative"):
            keywords[key] = _adapted(keywords[key], key)
        result = function(*arguments, **keywords)
        kept = tuple(map(_without_data, arguments))
        options = {
            k: v if k in _OPTIONS else _without_data(v, k in _NAMES) for k, v in keywords.items()
        }
        object.__setattr__(result, "call", Call(function.__name__, kept, options))
        return result

    return wrapper


class _Shown(str):
    """Text that stands for itself, without quotes."""

    def __repr__(self) -> str:
        return str(self)


def _without_data(value: Any, named: bool = False) -> Any:
    """Keep scalars, a pair of counts, and a keyword's list of names."""
    if isinstance(value, str | float | int | Number) or value is None:
        return value
    if isinstance(value, tuple | list):
        counts = isinstance(value, tuple) and len(value) == 2 and all(type(v) is int for v in value)
        if counts or (named and all(isinstance(item, str | int) for item in value)):
            return value
    return _Shown("<data>") if hasattr(value, "__len__") or hasattr(value, "shape") else value


def _adapted(value: Any, argument: str) -> Any:
    if isinstance(value, dict):
        return {name: _adapted(entry, argument) for name, entry in value.items()}
    return as_prior(value, argument) if hasattr(value, "logpdf") else value


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{name!r}: {_spelled(entry)}' for name, entry in value.items())}}}"
    if isinstance(value, Posterior):
        return f"<earlier posterior of {value.name}>"
    if isinstance(value, Prior):
        return code_of(value)
    if isinstance(value, Stopping):
        return f"ff.stop.{value.code}"
    return repr(value.item() if hasattr(value, "item") else value)
