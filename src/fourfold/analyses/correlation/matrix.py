"""The correlation of every pair of columns."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from fourfold.analyses import references
from fourfold.analyses.columns import (
    as_names,
    column_names,
    folded,
    is_categorical,
    is_table,
    label_of,
    left_out,
    listed,
)
from fourfold.analyses.correlation.interface import (
    NEARLY_PERFECT,
    analyse,
    from_variables,
    read_columns,
)
from fourfold.analyses.regression.design import standard
from fourfold.analyses.regression.variables import Variable, subset
from fourfold.errors import InputError
from fourfold.inference.calls import recorded
from fourfold.inference.multiplicity import holm
from fourfold.inference.options import Options
from fourfold.inference.result import Result, UnknownParameter
from fourfold.inference.view import Row, View, frequentist_row, summary_row
from fourfold.numerics.arrays import Array
from fourfold.priors.base import spell_number

if TYPE_CHECKING:
    import pandas as pd

MOST_COLUMNS = 200


@dataclass(frozen=True, eq=False, repr=False)
class CorrelationMatrix(View):
    """``m["a", "b"]`` is one pair's whole result, and ``m.square()`` the familiar table."""

    columns: tuple[str, ...]
    covariates: tuple[str, ...]
    skipped: tuple[str, ...]
    """The table's columns that do not hold numbers."""
    _pairs: Mapping[tuple[str, str], Result]
    """Without their data, which would be held once for each pair."""
    _whole: Callable[[str, str], Result]
    data: Mapping[str, Array] = field(kw_only=True)
    references = references.CORE

    def __getitem__(self, pair: tuple[str, str]) -> Result:
        names = tuple(map(label_of, pair)) if isinstance(pair, tuple) else ()
        if names in self._pairs or names[::-1] in self._pairs:
            return self._whole(*names)
        raise UnknownParameter(f"There is no pair {pair!r}. Name two of {listed(self.columns)}.")

    @property
    def title(self) -> str:
        given = f", given {', '.join(self.covariates)}" if self.covariates else ""
        return f"Correlations of {len(self.columns)} columns{given}"

    def rows(self) -> list[Row]:
        return [dict(row) for row in self._rows]

    def shown_rows(self) -> list[Row]:
        hidden = ("first", "second", "prob_null", "rope_mass")
        return [
            {"pair": f"{row['first']}, {row['second']}"}
            | {name: value for name, value in row.items() if name not in hidden}
            for row in self._rows
        ]

    def remarks(self) -> list[str]:
        parameter = next(iter(self._pairs.values())).main
        settings, (null, alternative) = parameter.settings, parameter.hypotheses or ("", "")
        said = [
            f"H0: {null}. H1: {alternative}. P(H0) = {spell_number(settings.prior_prob_null)}. "
            f"Intervals are {100 * settings.level:g}%. Each pair uses its own complete rows. Only "
            f"Holm's p allows for the {len(self._pairs)} tests."
        ]
        return said + [f"Not numbers, so left out: {listed(self.skipped)}."] * bool(self.skipped)

    def square(self, value: str = "estimate") -> "pd.DataFrame":
        """One column of ``to_frame`` as a symmetric table. Only estimates have a diagonal."""
        import pandas as pd

        known = [name for name, entry in self._rows[0].items() if not isinstance(entry, str)]
        if value not in known:
            raise InputError(f"value must be one of {', '.join(known)}; got {value!r:.40}.")
        table = np.full((len(self.columns),) * 2, 1.0 if value == "estimate" else np.nan)
        upper = np.triu_indices(len(table), 1)
        table[upper] = table.T[upper] = np.array([row[value] for row in self._rows])
        return pd.DataFrame(table, index=list(self.columns), columns=list(self.columns))

    @cached_property
    def _rows(self) -> list[Row]:
        results = self._pairs.values()
        stepped = holm([result.test.log_p for result in results if result.test])
        return [
            {"first": first, "second": second, "n": result.n}
            | frequentist_row(result.test, result.estimate)
            | {"p_holm": math.exp(log_holm)}
            | summary_row(result.evidence, result.posterior)
            | ({"rope_decision": rope.decision, "rope_mass": rope.mass} if rope else {})
            for (first, second), result, rope, log_holm in zip(
                self._pairs, results, (result.rope for result in results), stepped, strict=True
            )
        ]


@recorded
def correlation_matrix(
    data: Any,
    columns: Sequence[str] | None = None,
    *,
    covariates: Sequence[str] = (),
    factors: Sequence[str] = (),
    null: float = 0.0,
    **options: Unpack[Options],
) -> CorrelationMatrix:
    """``correlation`` for every pair of ``columns``, or of all the numeric columns of a table.

    >>> from fourfold import datasets
    >>> m = correlation_matrix(datasets.attitude(), ["rating", "raises", "advance"])
    >>> round(m["raises", "rating"].estimate.value, 2), m.square().shape
    (0.59, (3, 3))
    """
    if not is_table(data):
        raise InputError(
            f"data must be a DataFrame or a dict of columns; got {type(data).__name__}."
        )
    covariates = as_names(covariates)
    skipped = []
    if columns is None:
        held = set(map(folded, covariates))
        keys = column_names(data)
        kinds = {
            label_of(key): _holds_numbers(data[key]) for key in keys if folded(key) not in held
        }
        columns = [name for name, numeric in kinds.items() if numeric]
        skipped = [name for name, numeric in kinds.items() if not numeric]
    if isinstance(columns, str) or not 2 <= len(columns) <= MOST_COLUMNS:
        raise InputError(
            f"A matrix needs from 2 to {MOST_COLUMNS} columns of numbers; got "
            f"{listed(as_names(columns))}."
        )
    names = [label_of(name) for name in columns]
    variables = read_columns(data, [(name, name) for name in names], covariates, factors)
    copies = [subset(v, slice(None)) if not v.levels else v for v in variables]
    own, given = {v.name: v for v in copies[: len(names)]}, copies[len(names) :]
    whole = partial(_pair, own, given, null, options, left_out(data))
    quick = {} if given else dict(_all_at_once(list(own.values())))
    pairs = {
        pair: analyse(quick[pair], len(copies[0].values), 0, "", null, options)
        if pair in quick
        else replace(whole(*pair), data={}, predictive=None, first=None)
        for pair in itertools.combinations(own, 2)
    }
    values = {variable.name: variable.values for variable in copies}
    return CorrelationMatrix(
        tuple(own), tuple(v.name for v in given), tuple(skipped), pairs, whole, data=values
    )


def _pair(
    own: Mapping[str, Variable],
    given: Sequence[Variable],
    null: float,
    options: Options,
    unread: Mapping[str, int],
    first: str,
    second: str,
) -> Result:
    return from_variables([own[first], own[second], *given], null, options, unread)


def _all_at_once(variables: Sequence[Variable]) -> Iterator[tuple[tuple[str, str], float]]:
    """The correlations among the columns that lack no value, from one matrix product."""
    n = len(variables[0].values)
    complete = [v for v in variables if len(v.values) == n > 2 and not np.isnan(v.values).any()]
    scores = np.empty((len(complete), n))
    for row, variable in zip(scores, complete, strict=True):
        mean, sd = standard(variable)
        row[:] = (variable.values - mean) / sd
    products = (scores @ scores.T / max(n - 1, 1)).tolist()
    for (i, x), (j, y) in itertools.combinations(enumerate(complete), 2):
        if abs(products[i][j]) < NEARLY_PERFECT:
            yield (x.name, y.name), products[i][j]


def _holds_numbers(values: Any) -> bool:
    return not is_categorical(values) and np.asarray(values).dtype.kind in "fiub"
