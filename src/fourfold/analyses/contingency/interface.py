"""A contingency table's four cells."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from fourfold.analyses import references
from fourfold.analyses.columns import column, left_out, name_of
from fourfold.analyses.contingency.counting import Crosstab, Observations, from_table, observations
from fourfold.analyses.contingency.frequentist import (
    FISHER,
    CramerPivot,
    expected_counts,
    fisher_test,
    is_sparse,
)
from fourfold.analyses.contingency.model import PLANS, GunelDickey
from fourfold.analyses.refits import Refitted, no_joint_draws
from fourfold.analyses.two_proportions.exact import ExactPivot
from fourfold.analyses.two_proportions.measures import LOG_ODDS_RATIO
from fourfold.analyses.two_proportions.model import Model
from fourfold.errors import InputError
from fourfold.inference.calls import recorded
from fourfold.inference.cells import Evidence, Test
from fourfold.inference.check import Predictive, Statistic
from fourfold.inference.options import Options, Settings, checked_number, read_options
from fourfold.inference.parameter import Parameter
from fourfold.inference.result import Result
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import REAL_LINE

if TYPE_CHECKING:
    import pandas as pd

_GUNEL_DICKEY = (
    "Gunel, E., & Dickey, J. (1974). Bayes factors for independence in contingency tables. "
    "Biometrika, 61, 545–557."
)
_V, _ODDS = "cramers_v", LOG_ODDS_RATIO.name
_CONCENTRATIONS = (1.0, 2.0, 4.0, 8.0, 16.0)
_WEIGHTY_PRIOR = 0.25


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ContingencyResult(Result):
    crosstab: Crosstab

    @cached_property
    def chi_squared(self) -> Test:
        """Pearson's test, without a continuity correction."""
        return CramerPivot.of(self.crosstab.counts).test()

    @cached_property
    def fisher(self) -> Test:
        """Fisher's two-sided test. Its ``symbol`` says if the table needed simulation."""
        return fisher_test(self.crosstab.counts)

    @property
    def observed(self) -> "pd.DataFrame":
        return self._labelled(self.crosstab.counts.astype(int))

    @property
    def expected(self) -> "pd.DataFrame":
        """The counts that independence predicts."""
        return self._labelled(expected_counts(self.crosstab.counts))

    def tables(self) -> "Mapping[str, pd.DataFrame]":
        # A category's own name could be taken for a column of results, such as "p".
        counts = self.observed.rename(columns="{} (n)".format)
        return {f"Counts by {' and '.join(self.crosstab.names)}": counts}

    def _labelled(self, values: Any) -> "pd.DataFrame":
        import pandas as pd

        _, rows, columns, names = self.crosstab
        return pd.DataFrame(values, pd.Index(rows, name=names[0]), pd.Index(columns, name=names[1]))


@recorded
def contingency(
    table: Any,
    columns: Any = None,
    *,
    data: Any = None,
    counts: Any = None,
    fixed: str = "total",
    concentration: float = 1.0,
    **options: Unpack[Options],
) -> ContingencyResult:
    """Association in a table of counts, or between two columns of categories, as Cramér's V.

    With ``data``, give the two columns' names, and ``counts`` if each row stands for several
    cases. ``fixed`` is what the design fixed: the ``"total"``, the totals of the ``"rows"`` or the
    ``"columns"``, or ``"none"``. A 2 × 2 table also has a ``"log_odds_ratio"``.

    The Bayes factor is Gunel and Dickey's (1974), with a Dirichlet prior of this ``concentration``
    on the cells. The test is Pearson's χ², or Fisher's where expected counts are too small for
    it; ``r.chi_squared`` and ``r.fisher`` give either.

    >>> r = contingency([[12, 4], [5, 11]], fixed="rows")
    >>> round(r.test.p, 3), round(r.fisher.p, 3), round(r.evidence.bf10, 2)
    (0.013, 0.032, 8.13)
    """
    if not isinstance(fixed, str) or fixed not in PLANS:
        raise InputError(f'fixed must be "total", "rows", "columns" or "none"; got {fixed!r:.40}.')
    if not 1 <= checked_number("concentration", concentration) <= 1e6:
        raise InputError(f"concentration must be from 1 to 1e6; got {concentration!r}.")
    if columns is None:
        if data is not None or counts is not None:
            raise InputError('data and counts go with two columns, as in ("arm", "outcome").')
        return _analyse(from_table(table), fixed, concentration, options)
    if isinstance(columns, str) and columns in PLANS and not isinstance(table, str):
        raise InputError(f"Name the sampling plan by keyword: fixed={columns!r}.")
    first, second, weights = (
        column(data, given) if isinstance(given, str) else given
        for given in (table, columns, counts)
    )
    names = (
        name_of(first, table if isinstance(table, str) else "rows"),
        name_of(second, columns if isinstance(columns, str) else "columns"),
    )
    seen, missing = observations(first, second, names, weights)
    ordered = counts is None
    return _analyse(
        seen.crosstab(),
        fixed,
        concentration,
        options,
        left_out=left_out(data, missing=missing),
        first=partial(_first, seen, fixed, concentration, options) if ordered else None,
        steps=len(seen.rows.codes) * ordered,
    )


def _first(
    seen: Observations, fixed: str, concentration: float, options: Options, count: int
) -> Result:
    return _analyse(seen.crosstab(count), fixed, concentration, options)


def _refits(table: Crosstab, fixed: str, used: float, options: Options) -> dict[str, Result]:
    tried = sorted({*_CONCENTRATIONS, used})
    return {f"concentration {a:g}": _analyse(table, fixed, a, options) for a in tried}


def _analyse(
    table: Crosstab, fixed: str, concentration: float, options: Options, **extras: Any
) -> ContingencyResult:
    counts = table.counts
    model = GunelDickey(counts, fixed, concentration)
    settings = _settings(options, counts.size == 4)
    side, exact = settings[_V].side, is_sparse(counts)
    direction = ("", ", with an odds ratio above 1", ", with an odds ratio below 1")[side]
    refits = partial(_refits, table, fixed, concentration, options)
    main = Refitted(
        _V,
        f"Cramér's V of {' and '.join(table.names)}",
        settings[_V],
        pivot=partial(CramerPivot.of, counts),
        test_from=partial(_test, model, side, exact),
        evidence_from=partial(_evidence, model, settings[_V]),
        posterior_from=partial(model.cramers_v, _V, settings[_V].level),
        statements=("independence", f"association{direction}, Dirichlet({concentration:g})"),
        refits=refits,
    )
    parameters: list[Parameter] = [main]
    if counts.size == 4:
        own = settings[_ODDS]
        odds = Refitted(
            _ODDS,
            f"log odds ratio of {table.columns[0]}, {table.rows[0]} against {table.rows[1]}",
            own,
            0.0,
            pivot=partial(ExactPivot, model.pairs, LOG_ODDS_RATIO),
            likelihood=partial(Model(model.pairs, LOG_ODDS_RATIO).curve, LOG_ODDS_RATIO),
            shares=main,
            posterior_from=None if own.prior else partial(model.log_odds_ratio, _ODDS, own.level),
            refits=refits,
        )
        parameters.append(odds)
    test = FISHER if exact or side else "Pearson's χ² without continuity correction"
    return ContingencyResult(
        title="Contingency table",
        parameters=tuple(parameters),
        n=int(counts.sum()),
        details=(f"{' × '.join(map(str, counts.shape))}, n = {counts.sum():.0f}, {PLANS[fixed]}",),
        notes=tuple(_notes(model, settings, exact)),
        method=(
            f"Independence was tested by {test}, and by Gunel and Dickey's Bayes factor with "
            f"{PLANS[fixed]} and prior concentration {concentration:g}. The confidence interval "
            "for Cramér's V inverts the noncentral χ² distribution."
        ),
        references=(*references.CORE, _GUNEL_DICKEY),
        data={"counts": counts.ravel()},
        joint=partial(no_joint_draws, _ODDS) if parameters[-1].settings.prior else model.draws,
        predictive=partial(_predictive, model),
        reported=tuple(parameter.name for parameter in parameters[1:]),
        crosstab=table,
        **extras,
    )


def _settings(options: Options, two_by_two: bool) -> dict[str, Settings]:
    ranges = {_V: (0.0, 1.0), _ODDS: REAL_LINE} if two_by_two else {_V: (0.0, 1.0)}
    names = list(ranges)
    settings = read_options(options, ranges, units=names if two_by_two else (), one_null=names)
    if settings[_V].prior or settings[_V].theory:
        raise InputError(
            "A table's prior is on its cells, not on cramers_v. Raise concentration= to expect a "
            "weaker association or, in a 2 × 2 table, put a prior on log_odds_ratio."
        )
    if settings[_V].side and not two_by_two:
        raise InputError("alternative gives a direction, which only a 2 × 2 table has.")
    return settings


def _notes(model: GunelDickey, settings: dict[str, Settings], exact: bool) -> Iterator[str]:
    if settings[_V].side:
        yield "p is from Fisher's exact test, one-sided."
    elif exact:
        yield "Expected counts are too small for χ², so p is Fisher's, and the CI of V only rough."
    log_tail = math.log((1 - settings[_V].level) / 2)
    if model.df == 1 and not settings[_V].side:
        rejects = _test(model, 0, exact).log_p < log_tail + math.log(2)
        if rejects and min(_test(model, side, True).log_p for side in (1, -1)) > log_tail:
            yield "p rejects, yet the log odds ratio's CI holds 0: that CI is exact and cautious."
    if model.df > 1 and model.log_bayes_factor().log < 0:
        yield "V cannot be negative, so its HDI lies above 0 even for independent data."
    added, n = model.concentration * model.counts.size, model.counts.sum()
    if added > _WEIGHTY_PRIOR * n:
        yield f"The prior weighs as much as {added:g} cases, against {n:.0f} in the table."
    if _ODDS in settings and settings[_ODDS].prior:
        yield f"The prior on {_ODDS} bears on its own cells alone, as in two_proportions."


def _predictive(model: GunelDickey) -> Predictive:
    """Any table fits the model itself, so what this checks is the prior on the cells."""
    statistics: dict[str, Statistic] = {
        "largest count": partial(np.max, axis=-1),
        "empty cells": _empty_cells,
    }
    return Predictive({"cells": model.counts.ravel()}, model.replicate, statistics)


def _empty_cells(tables: Array) -> Array:
    empty: Array = (tables == 0).sum(axis=-1, dtype=float)
    return empty


def _test(model: GunelDickey, side: int, exact: bool) -> Test:
    if side:
        log_p = ExactPivot(model.pairs, LOG_ODDS_RATIO).log_tails(0.0)[side > 0]
        return Test(log_p, None, None, FISHER)
    return fisher_test(model.counts) if exact else CramerPivot.of(model.counts).test()


def _evidence(model: GunelDickey, settings: Settings) -> Evidence:
    return Evidence(*model.log_bayes_factor(settings.side), settings.prior_prob_null)
