"""The public calls for means: from their several kinds of input to one study."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Unpack

import numpy as np

from fourfold.analyses.columns import column, factor, left_out, name_of, numbers
from fourfold.analyses.formula import parse_formula
from fourfold.analyses.means.normal import normal_result
from fourfold.analyses.means.study import Study
from fourfold.analyses.rows import aligned, matched, two_levels
from fourfold.analyses.samples import Summary, differences, sample
from fourfold.errors import InputError
from fourfold.inference.calls import recorded
from fourfold.inference.options import Options, checked_number
from fourfold.inference.result import Result
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import POSITIVE


@recorded
def mean(
    x: Any,
    *,
    null: float = 0.0,
    null_sd: float | None = None,
    data: Any = None,
    robust: bool = False,
    **options: Unpack[Options],
) -> Result:
    """The mean of one group: ``mean``, ``d`` (its distance from ``null`` in SDs) and ``sd``.

    ``x`` is an array-like, a ``Summary``, or the name of a column of ``data``. The noise is
    normal, or Student's t if ``robust``. The default prior is d ~ Cauchy(0, √2/2), with a flat
    prior on log σ (Rouder et al., 2009). ``null_sd`` adds a test of the SD.

    >>> r = mean(Summary(n=1200, mean=101.5, sd=15), null=100)
    >>> round(r.test.p, 3), round(r.evidence.bf10, 1), round(r["d"].posterior.hdi().high, 2)
    (0.001, 12.5, 0.16)
    """
    if isinstance(x, str) and "~" in x:
        formula = parse_formula(x)
        if formula.terms:
            raise InputError(f'mean() takes one column, or "y ~ 1"; got {x!r}. Try two_means().')
        x = formula.outcome
    group = sample(*_named(x, data, "x"))
    study = Study(
        "One mean",
        "mean",
        f"mean of {group.label}",
        (group,),
        checked_number("null", null),
        options,
        null_sd=None if null_sd is None else checked_number("null_sd", null_sd, POSITIVE),
        robust=robust,
        left_out=left_out(data, missing=group.missing),
    )
    return _analyse(study)


@recorded
def paired_means(
    x: Any,
    y: Any = None,
    *,
    null: float = 0.0,
    data: Any = None,
    subject: str | None = None,
    levels: Sequence[object] | None = None,
    robust: bool = False,
    **options: Unpack[Options],
) -> Result:
    """The mean of paired differences, x minus y: ``difference``, and ``d`` in their SDs.

    Give two array-likes (labelled Series are paired by label), two columns of ``data``, a
    ``Summary`` of the differences, or "score ~ condition" with ``subject`` for long data. The
    model is that of ``mean``, on the differences.

    >>> r = paired_means([5.1, 6.3, 4.9, 7.2, 5.8], [4.2, 5.9, 4.1, 6.0, 5.7])
    >>> round(r.estimate.value, 2), round(r.test.p, 3)
    (0.68, 0.025)
    """
    unused: dict[str, int] = {}
    if isinstance(x, Summary) and y is None:
        group = sample(x, "differences")
    elif isinstance(x, Summary) or isinstance(y, Summary):
        raise InputError(
            "Two summaries do not say how the pairs go together. Give one Summary of the "
            "differences, or the values themselves."
        )
    else:
        if y is None:
            first, second, labels, unused = _pairs_from_long(x, data, subject, levels)
        else:
            columns = _named(x, data, "x"), _named(y, data, "y")
            first, second = aligned(*columns)
            labels = _distinct(*(name_of(*named) for named in columns))
        group = differences(first, second, " minus ".join(labels))
    unused["missing"] = unused.get("missing", 0) + group.missing
    study = Study(
        "Paired means",
        "difference",
        group.label if group.values is not None else "mean difference",
        (group,),
        checked_number("null", null),
        options,
        robust=robust,
        left_out=left_out(data, **unused),
    )
    return _analyse(study)


@recorded
def two_means(
    x: Any,
    y: Any = None,
    *,
    null: float = 0.0,
    data: Any = None,
    levels: Sequence[object] | None = None,
    variances: Literal["unequal", "equal"] = "unequal",
    robust: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Two independent groups, first minus second: ``difference``, ``d`` and ``sd_ratio``.

    Give two array-likes or summaries, two columns of ``data``, or "score ~ group". ``levels``
    picks and orders the groups, which are otherwise sorted. Each group has its own variance
    unless ``variances="equal"``, which gives the Bayes factor of Rouder et al. (2009). The
    default prior is d ~ Cauchy(0, √2/2), and Beta(1.5, 1.5) on the first group's share of the
    variance. ``robust`` makes the noise Student's t.

    >>> r = two_means(Summary(n=30, mean=1.0, sd=1.0), Summary(n=30, mean=0.4, sd=1.0))
    >>> round(r.test.p, 3), round(r.evidence.bf10, 2), round(r["d"].posterior.mode, 2)
    (0.024, 2.25, 0.5)
    """
    if variances not in ("unequal", "equal"):
        raise InputError(f'variances must be "unequal" or "equal"; got {variances!r}.')
    # A pooled variance needs only one group that varies.
    read = partial(sample, constant=variances == "equal" and not robust)
    if isinstance(x, str) and "~" in x and (y is None or data is None):
        data = y if data is None else data
        outcome, groups, unused = two_levels(x, data, levels)
        values = numbers(outcome, parse_formula(x).outcome)
        first, second = (read(values[groups.codes == i], groups.labels[i]) for i in (0, 1))
    elif y is None or levels is not None:
        raise InputError(
            'two_means() needs two samples, or "score ~ group" with data= and levels=.'
        )
    else:
        first, second, unused = read(*_named(x, data, "x")), read(*_named(y, data, "y")), {}
        if first.label == second.label:
            labels = _distinct(first.label, second.label)
            first, second = replace(first, label=labels[0]), replace(second, label=labels[1])
    unused["missing"] = unused.get("missing", 0) + first.missing + second.missing
    study = Study(
        f"Two means, {variances} variances",
        "difference",
        f"{first.label} minus {second.label}",
        (first, second),
        checked_number("null", null),
        options,
        equal_variances=variances == "equal",
        robust=robust,
        left_out=left_out(data, **unused),
    )
    return _analyse(study)


def _analyse(study: Study) -> Result:
    if study.robust:
        from fourfold.analyses.robust import robust_result

        return robust_result(study)
    return normal_result(study)


def _named(given: Any, data: Any, default: str) -> tuple[Any, str]:
    if isinstance(given, str) and data is not None:
        return column(data, given), given
    return given, default


def _distinct(first: str, second: str) -> tuple[str, ...]:
    return (f"first {first}", f"second {second}") if first == second else (first, second)


def _pairs_from_long(
    formula: Any, data: Any, subject: str | None, levels: Sequence[object] | None
) -> tuple[Array, Array, tuple[str, ...], dict[str, int]]:
    if not isinstance(formula, str) or subject is None:
        raise InputError(
            'paired_means() needs two samples, or "score ~ condition" with data= and subject=, '
            "the column that says whose each row is."
        )
    parsed = parse_formula(formula)
    data = matched(data, parsed.outcome, *parsed.predictors, subject)
    outcome, conditions, unused = two_levels(formula, data, levels)
    values, ids = numbers(outcome, parsed.outcome), factor(column(data, subject), subject)
    used = (conditions.codes >= 0) & (ids.codes >= 0)
    unused["missing"] += int(np.count_nonzero(conditions.codes >= 0) - np.count_nonzero(used))
    cells = 2 * ids.codes[used] + conditions.codes[used]
    counts = np.bincount(cells, minlength=2 * len(ids.labels))
    if counts.max(initial=0) > 1:
        who, condition = divmod(int(counts.argmax()), 2)
        raise InputError(
            f"{subject} {ids.labels[who]!r} has {counts.max()} rows for "
            f"{conditions.labels[condition]!r}. Keep one, or average them first."
        )
    wide = np.full(len(counts), np.nan)
    wide[cells] = values[used]
    # Subjects keep the order in which they first appear, which a sequence follows.
    order = list(dict.fromkeys(ids.codes[used].tolist()))
    first, second = wide.reshape(-1, 2)[order].T
    return first, second, conditions.labels, unused
