"""A record of the call behind a result, so that a report can say how to rerun it."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral, Number, Real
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
_NO_BEARING = ("executor", "workers")


@dataclass(frozen=True)
class Call:
    """Scalars and options are kept. Data are replaced by ``<data>``, and so never printed."""

    function: str
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    owner: "Call | str" = "ff"

    @classmethod
    def written(
        cls, function: str, arguments: Any, keywords: Mapping[str, Any], owner: "Call | str" = "ff"
    ) -> "Call":
        """A call that takes no data, turned to text at once, so that it holds none of its input."""
        stated = {k: v for k, v in keywords.items() if v is not None and k not in _NO_BEARING}
        return cls(
            function,
            tuple(_Shown(_spelled(value)) for value in arguments),
            {key: _Shown(_spelled(value)) for key, value in stated.items()},
            owner,
        )

    def __str__(self) -> str:
        parts = [_spelled(value) for value in self.arguments]
        parts += [f"{key}={_spelled(value)}" for key, value in self.keywords.items()]
        return f"{self.owner}.{self.function}({', '.join(parts)})"


def recorded(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Make a public analysis note its call on the result."""

    @functools.wraps(function)
    def wrapper(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
        _adapt_priors(keywords)
        result = function(*arguments, **keywords)
        kept = tuple(map(_without_data, arguments))
        options = {
            k: v if k in _OPTIONS else _without_data(v, k in _NAMES) for k, v in keywords.items()
        }
        object.__setattr__(result, "call", Call(function.__name__, kept, options))
        return result

    return wrapper


def follow_up(method: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Make a result's method trace its answer to the result's call, data and references."""

    @functools.wraps(method)
    def wrapper(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
        _adapt_priors(keywords)
        answer = method(*arguments, **keywords)
        result: Any = arguments[0]
        call = Call.written(method.__name__, arguments[1:], keywords, result.call or "result")
        object.__setattr__(answer, "call", call)
        for name in ("data", "references"):
            if not getattr(answer, name):
                object.__setattr__(answer, name, getattr(result, name))
        return answer

    return wrapper


class _Shown(str):
    """Text that stands for itself, without quotes."""

    def __repr__(self) -> str:
        return str(self)


def _without_data(value: Any, named: bool = False) -> Any:
    """Keep scalars, a count with its total or exposure, and a keyword's list of names."""
    if isinstance(value, str | float | int | Number) or value is None:
        return value
    if isinstance(value, tuple) and len(value) == 2:
        named = named or (isinstance(value[0], Integral) and isinstance(value[1], Real))
    if named and isinstance(value, tuple | list) and all(isinstance(v, str | Real) for v in value):
        return value
    return _Shown("<data>") if hasattr(value, "__len__") or hasattr(value, "shape") else value


def _adapt_priors(keywords: dict[str, Any]) -> None:
    """Distributions become priors, so that a result can be pickled whichever library made them."""
    for key in keywords.keys() & ("prior", "alternative"):
        keywords[key] = _adapted(keywords[key], key)


def _adapted(value: Any, argument: str) -> Any:
    if isinstance(value, dict):
        return {name: _adapted(entry, argument) for name, entry in value.items()}
    return as_prior(value, argument) if hasattr(value, "logpdf") else value


def _spelled(value: Any) -> str:
    """As code where there is any, and never with data, an address or a path."""
    match value:
        case Mapping():
            return f"{{{', '.join(f'{key!r}: {_spelled(entry)}' for key, entry in value.items())}}}"
        case list():
            return f"[{', '.join(map(_spelled, value))}]"
        case tuple():
            return f"({', '.join(map(_spelled, value))}{',' * (len(value) == 1)})"
        case Posterior():
            return f"<earlier posterior of {value.name}>"
        case Stopping():
            return f"ff.stop.{value.code}"
        case _ if isinstance(value, Prior) or hasattr(value, "logpdf"):
            return code_of(as_prior(value))
        case _ if hasattr(value, "shape"):
            return "<data>" if value.shape else repr(value.item())
        case _ if hasattr(value, "parameters") and hasattr(value, "call"):
            return str(value.call or f"<{value.title}>")
        case _ if callable(value) and " at 0x" in repr(value):
            name = getattr(value, "__name__", "function")
            ours = str(getattr(value, "__module__", "")).startswith("fourfold.")
            return f"ff.{name}" if ours else f"<{name.strip('<>')}>"
    return repr(value)
