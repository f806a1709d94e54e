"""Draws in any of the forms that samplers return, as chains of named scalar quantities."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import product
from typing import Any

import numpy as np

from fourfold.analyses.columns import folded, listed
from fourfold.errors import InputError
from fourfold.numerics.arrays import Array

UNNAMED = "effect"
_CHAIN_NAMES = ("chain", ".chain", "chain__")
_COUNTERS = ("draw", ".draw", "draw__", ".iteration", "iter__", "iteration")
_SHORTEST_CHAIN = 10
_MOST_NUMBERS = 50_000_000
_LARGEST = 1e100


@dataclass(frozen=True, eq=False)
class Chains:
    values: Mapping[str, Array]
    """Each quantity's read-only draws, as chains × draws."""
    divergent: int = 0

    @property
    def shape(self) -> tuple[int, ...]:
        return next(iter(self.values.values())).shape

    def matching(self, wanted: object) -> list[str]:
        """A quantity, every element of a variable, or all that fit a pattern with ``*``."""
        if not isinstance(wanted, str):
            raise InputError(f"A quantity is named by text; got {wanted!r:.60}.")
        if wanted in self.values:
            return [wanted]
        found = [name for name in self.values if _fits(name, wanted)]
        if not found:
            raise InputError(
                f"The draws hold no {wanted!r:.80}. They hold {listed(list(self.values))}."
            )
        return found


def read_chains(draws: Any) -> Chains:
    divergent = 0
    if hasattr(draws, "groups") and not (
        hasattr(draws, "columns") or getattr(draws, "has_data", False)
    ):
        if not hasattr(draws, "posterior"):
            raise InputError("draws has no posterior group. Pass what the sampler returned.")
        divergent = int(np.sum(getattr(getattr(draws, "sample_stats", None), "diverging", 0)))
        draws = draws.posterior
    if hasattr(draws, "data_vars"):
        variables = [_labelled(variable) for variable in draws.data_vars.values()]
    elif hasattr(draws, "dims"):
        variables = [_labelled(draws)]
    elif hasattr(draws, "columns"):
        variables, divergent = _from_table(draws)
    else:
        named = draws if isinstance(draws, Mapping) else {getattr(draws, "name", None): draws}
        variables = [_Variable.of(name, values) for name, values in named.items()]
    if sum(variable.values.size for variable in variables) > _MOST_NUMBERS:
        raise InputError(
            f"draws holds more than {_MOST_NUMBERS:,} numbers. Pass only the variables that you "
            'need, as in trace.posterior.dataset[["slope", "sigma"]].'
        )
    return Chains(_checked([pair for each in variables for pair in each.scalars()]), divergent)


@dataclass(frozen=True)
class _Variable:
    name: str
    values: Array
    """Chains × draws × any further dimensions, which ``labels`` name."""
    labels: Sequence[Sequence[object]] = ()

    @classmethod
    def of(cls, given_name: object, given: Any) -> "_Variable":
        name = UNNAMED if given_name is None else str(given_name)
        try:
            values = np.asarray(given).astype(float, casting="same_kind", copy=False)
        except (TypeError, ValueError):
            raise InputError(
                f"The draws of {name} must be numbers, in chains of one length; got {given!r:.60}."
            ) from None
        if np.ma.is_masked(given):
            values = np.where(given.mask, np.nan, values)
        values = np.atleast_2d(values)
        if values.shape[1] < max(len(values), _SHORTEST_CHAIN):
            raise InputError(
                f"The draws of {name} read as {len(values)} chain(s) of {values.shape[1]} draws. "
                "Chains go first and draws second. Give a table of draws by quantity as a "
                "DataFrame, or as a dict of its columns."
            )
        return cls(name, values, [range(size) for size in values.shape[2:]])

    def scalars(self) -> Iterator[tuple[str, Array]]:
        elements = np.moveaxis(self.values.reshape(*self.values.shape[:2], -1), 2, 0)
        for labels, element in zip(product(*self.labels), elements, strict=True):
            index = f"[{', '.join(map(str, labels))}]" if labels else ""
            yield self.name + index, element


def _labelled(array: Any) -> _Variable:
    if "sample" in array.dims and "draw" in array.coords:
        size, array = array.size, array.unstack("sample")
        if array.size > size:
            raise InputError("draws is a subsample of the chains. Pass them whole, to be checked.")
    if "draw" not in array.dims:
        raise InputError(
            f'{array.name or "draws"} needs a dimension "draw", and one "chain" if there are '
            f"several; it has {listed(list(map(str, array.dims)))}."
        )
    array = array if "chain" in array.dims else array.expand_dims("chain")
    array = array.transpose("chain", "draw", ...)
    plain = _Variable.of(array.name, array.values)
    return _Variable(plain.name, plain.values, [list(array[dim].values) for dim in array.dims[2:]])


def chain_columns(table: Any) -> list[Any]:
    return [name for name in table.columns if folded(name) in _CHAIN_NAMES]


def _is_quantity(name: Any, values: Any) -> bool:
    """Counters, remarks, and Stan's own columns, whose names end in __, are not."""
    if folded(name) in (*_CHAIN_NAMES, *_COUNTERS) or str(name).endswith("__"):
        return False
    import pandas as pd

    return values.dtype.kind != "O" or bool(pd.notna(pd.to_numeric(values, errors="coerce")).any())


def _from_table(table: Any) -> tuple[list[_Variable], int]:
    """A row for each draw."""
    if "chain" in getattr(getattr(table, "index", None), "names", ()):
        table = table.reset_index()
    if len(set(table.columns)) < len(table.columns):
        raise InputError("Two columns of draws have the same name. Rename one.")
    if ".log_weight" in table.columns:
        raise InputError("draws has weights, in .log_weight. Resample them first.")
    rows = np.arange(len(table))[None]
    if keys := chain_columns(table):
        chain = np.asarray(table[keys[0]]).astype(str)
        counts = np.unique(chain, return_counts=True)[1]
        if len(set(counts)) > 1:
            raise InputError(
                f"The chains must be of one length, but have {listed(list(map(str, counts)))} "
                "draws. Cut them to the shortest."
            )
        rows = chain.argsort(kind="stable").reshape(max(len(counts), 1), -1)
    variables = [
        _Variable.of(name, np.asarray(table[name])[rows])
        for name in table.columns
        if _is_quantity(name, np.asarray(table[name]))
    ]
    flags = table["divergent__"] if "divergent__" in table.columns else ()
    return variables, int(np.count_nonzero(np.asarray(flags)))


def _checked(scalars: list[tuple[str, Array]]) -> dict[str, Array]:
    if not scalars:
        raise InputError("draws is empty. Give an array, a dict, a DataFrame or a DataTree.")
    first, shape = scalars[0][0], scalars[0][1].shape
    values: dict[str, Array] = {}
    for name, chains in scalars:
        if chains.shape != shape:
            raise InputError(
                f"Every quantity needs the same chains × draws, but {first} has {shape} and "
                f"{name} has {chains.shape}."
            )
        if name in values:
            raise InputError(f"Two quantities are called {name!r}. Rename one.")
        values[name] = np.array(chains, order="C")
        values[name].flags.writeable = False
    return values


def require_finite(name: str, chains: Array) -> None:
    if faults := np.count_nonzero(~(np.abs(chains) < _LARGEST)):
        raise InputError(
            f"{faults} of the draws of {name} are missing, infinite or beyond {_LARGEST:g}. "
            "Dropping them would bias the rest: find their cause in the model."
        )


def _fits(name: str, pattern: str) -> bool:
    """Spaces after commas do not count, and brackets stand for themselves."""
    name, pattern = (re.sub(r", +", ",", text) for text in (name, pattern))
    return name.startswith(f"{pattern}[") or fnmatchcase(name, re.sub(r"([\[?])", r"[\1]", pattern))
