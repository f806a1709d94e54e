"""One correlation."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Unpack

import numpy as np

from fourfold.analyses import references
from fourfold.analyses.columns import (
    as_names,
    column,
    column_names,
    dimensions,
    folded,
    is_table,
    left_out,
    listed,
    name_of,
    numbers,
)
from fourfold.analyses.correlation.model import CorrelationPivot, correlation_curve
from fourfold.analyses.regression.design import Design, standard
from fourfold.analyses.regression.residuals import residual_check
from fourfold.analyses.regression.variables import (
    Variable,
    complete_rows,
    read_variable,
    subset,
)
from fourfold.analyses.rows import by_label
from fourfold.errors import InputError
from fourfold.inference.calls import recorded
from fourfold.inference.check import Predictive
from fourfold.inference.options import Options, checked_count, checked_number, read_options
from fourfold.inference.parameter import Parameter
from fourfold.inference.result import Result
from fourfold.priors.families import Beta

DEFAULT_PRIOR = Beta(1, 1, -1.0, 1.0)
NEARLY_PERFECT = 0.999
"""Past this, only the residuals hold enough digits to tell noise from rounding."""
_UNSTRETCHED = (
    "This prior rules out a negative correlation. A beta prior covers -1 to 1 only when it is "
    "stretched, as beta(3, 3, -1, 2) is."
)
_RANGES = {"rho": (-1.0, 1.0)}
_PERFECT = 1 - 1e-14


@recorded
def from_r(
    r: float, n: int, *, controlled: int = 0, null: float = 0.0, **options: Unpack[Options]
) -> Result:
    """The population correlation ``rho`` behind a reported r from ``n`` pairs.

    The likelihood is the exact density of r in a bivariate normal sample, and the default prior
    is uniform. The test is Student's t, and the interval inverts the exact distribution. For a
    partial correlation, ``controlled`` counts the covariates.

    >>> r = from_r(0.3, 50)
    >>> round(r.test.p, 3), round(r.evidence.bf10, 2), round(r.estimate.ci.low, 3)
    (0.034, 1.56, 0.023)
    """
    r, controlled = checked_number("r", r), checked_count("controlled", controlled)
    if abs(r) > 1:
        raise InputError(f"r must lie between -1 and 1; got {r:g}. The correlation comes before n.")
    n = checked_count("n", n, least=3 + controlled)
    given = f" given {controlled} covariate{'s' * (controlled > 1)}" if controlled else ""
    return analyse(r, n, controlled, f"rho behind a reported r{given}", null, options)


@recorded
def correlation(
    x: Any,
    y: Any,
    *,
    data: Any = None,
    covariates: Any = (),
    factors: Sequence[str] = (),
    null: float = 0.0,
    **options: Unpack[Options],
) -> Result:
    """Pearson's correlation of two columns, with the model of ``from_r``.

    With ``data``, give the columns' names. ``covariates``, as names or as columns, make it a
    partial correlation. Those that hold words, or are named in ``factors``, are factors.

    >>> from fourfold import datasets
    >>> r = correlation("rating", "learning", data=datasets.attitude(), covariates=["complaints"])
    >>> round(r.estimate.value, 3), r.test.df
    (0.289, 27)
    """
    variables = read_columns(data, [(x, "x"), (y, "y")], covariates, factors)
    return from_variables(variables, null, options, left_out(data))


def read_columns(
    data: Any, columns: Sequence[tuple[Any, str]], covariates: Any, factors: Sequence[str]
) -> list[Variable]:
    """The columns, then the covariates, with their rows matched and with distinct names."""
    given, names = [], []
    for values, name in (*columns, *_covariate_columns(covariates)):
        named = isinstance(values, str) and data is not None
        given.append(column(data, values) if named else values)
        names.append(name_of(given[-1], values if named else name))
    declared = set(map(folded, as_names(factors)))
    if unused := sorted(declared - set(map(folded, names[len(columns) :]))):
        raise InputError(f"factors names {listed(unused)}, which is not among the covariates.")
    variables = []
    for place, (values, name) in enumerate(zip(by_label(given, names), names, strict=True)):
        label = f"{name} ({names[: place + 1].count(name)})" if names.count(name) > 1 else name
        if place < len(columns):
            variables.append(Variable(label, numbers(values, label)))
        else:
            variables.append(read_variable(values, label, folded(name) in declared))
    return variables


def from_variables(
    variables: Sequence[Variable], null: float, options: Options, unread: Mapping[str, int]
) -> Result:
    """The correlation of the first two variables, given the rest.

    ``unread`` counts the rows that a file's reader left out.
    """
    (x, y, *covariates), missing = complete_rows(variables)
    if len(x.values) < 3:
        raise InputError(
            f"{x.name} and {y.name} have too few complete pairs: {len(x.values)}. At least 3 are "
            "needed."
        )
    r, controlled = _observed(x, y, covariates)
    label = f"correlation of {x.name} and {y.name}"
    if covariates:
        label += f" given {', '.join(variable.name for variable in covariates)}"
    return analyse(
        r,
        len(x.values),
        controlled,
        label,
        null,
        options,
        left_out=dict(Counter(unread) + Counter(left_out(missing=missing))),
        data={variable.name: variable.values for variable in (x, y, *covariates)},
        predictive=partial(_predictive, x, y, covariates),
        first=partial(_first, (x, y, *covariates), null, options),
        steps=len(x.values),
    )


def _observed(x: Variable, y: Variable, covariates: Sequence[Variable]) -> tuple[float, int]:
    """The correlation, and how many columns it is adjusted for."""
    if not covariates:
        first, second = standard(x), standard(y)
        products = float((x.values - first.mean) @ (y.values - second.mean))
        r = products / (first.sd * second.sd * (len(x.values) - 1))
        if abs(r) < NEARLY_PERFECT:
            return r, 0
    design = _design(x, y, covariates)
    (own, shared), (_, unshared) = design.triangle[-2:, -2:].tolist()
    return math.copysign(1, own) * shared / math.hypot(shared, unshared), design.rank - 1


def _design(x: Variable, y: Variable, covariates: Sequence[Variable]) -> Design:
    return Design(y, [*covariates, x], [(variable.name,) for variable in (*covariates, x)])


def _predictive(x: Variable, y: Variable, covariates: Sequence[Variable]) -> Predictive:
    return residual_check(_design(x, y, covariates))


def _covariate_columns(covariates: Any) -> list[tuple[Any, str]]:
    if is_table(covariates):
        return [(covariates[name], str(name)) for name in column_names(covariates)]
    if covariates is None or isinstance(covariates, str):
        columns = [covariates] if covariates else []
    elif not hasattr(covariates, "__len__"):
        raise InputError(f"covariates must be columns or their names; got {covariates!r:.60}.")
    elif isinstance(covariates, np.ndarray) and covariates.ndim == 2:
        columns = list(covariates.T)
    else:
        several = all(isinstance(entry, str) or dimensions(entry) for entry in covariates)
        columns = list(covariates) if several else [covariates]
    return [(values, f"covariate {place}") for place, values in enumerate(columns, 1)]


def _first(variables: Sequence[Variable], null: float, options: Options, count: int) -> Result:
    leading = [subset(variable, slice(count)) for variable in variables]
    return from_variables(leading, null, options | {"stopping": None}, {})


def analyse(
    r: float, n: int, controlled: int, label: str, null: float, options: Options, **extras: Any
) -> Result:
    """The four cells that follow from r and its sample size."""
    if abs(r) > _PERFECT:
        raise InputError(
            f"The correlation is perfect (r = {r:.0f}), so there is no noise to estimate. Check "
            "that one was not computed from the other or, if r was rounded, give more digits."
        )
    parameter = Parameter(
        "rho",
        label,
        read_options(options, _RANGES)["rho"],
        checked_number("null", null, (-1, 1)),
        pivot=partial(CorrelationPivot, r, n - controlled),
        likelihood=partial(correlation_curve, r, n - controlled),
        default_prior=DEFAULT_PRIOR,
    )
    prior = parameter.prior
    is_unstretched = prior is not None and tuple(prior.support) == (0, 1)
    return Result(
        title="Partial correlation" if controlled else "Correlation",
        parameters=(parameter,),
        n=n,
        details=(f"r = {r:.6g}, n = {n}",),
        notes=(_UNSTRETCHED,) * is_unstretched,
        method=(
            f"Pearson's {'partial ' * bool(controlled)}correlation was analysed through its exact "
            "sampling distribution in a bivariate normal population, which gave the likelihood, "
            "the test and the confidence interval."
        ),
        references=references.CORE,
        **extras,
    )
