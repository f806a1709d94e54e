"""One correlation."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Unpack

import numpy as np

from fourfold.analyses import references
from fourfold.analyses.columns import column, folded, left_out, listed, name_of
from fourfold.analyses.correlation.model import CorrelationPivot, correlation_curve
from fourfold.analyses.regression.design import Design
from fourfold.analyses.regression.residuals import residual_check
from fourfold.analyses.regression.variables import Variable, complete_rows, read_variable, subset
from fourfold.analyses.samples import aligned
from fourfold.errors import InputError
from fourfold.inference.calls import recorded
from fourfold.inference.options import Options, checked_count, checked_number, read_options
from fourfold.inference.parameter import Parameter
from fourfold.inference.result import Result
from fourfold.priors.families import Beta

DEFAULT_PRIOR = Beta(1, 1, -1.0, 1.0)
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
    return _analyse(r, n, controlled, f"rho behind a reported r{given}", null, options)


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

    With ``data``, give the columns' names. ``covariates`` make it a partial correlation: names in
    ``data`` (words, and those in ``factors``, are factors), or else columns of numbers.

    >>> from fourfold import datasets
    >>> r = correlation("rating", "learning", data=datasets.attitude(), covariates=["complaints"])
    >>> round(r.estimate.value, 3), r.test.df
    (0.289, 27)
    """
    variables = [*read_columns(data, [(x, "x"), (y, "y")], covariates, factors)]
    return from_variables(variables, null, options, data)


def read_columns(
    data: Any, columns: Sequence[tuple[Any, str]], covariates: Any, factors: Sequence[str]
) -> list[Variable]:
    """The columns, then the covariates, with their rows matched and with distinct names."""
    extra = _covariate_columns(covariates)
    declared = set(map(folded, [factors] if isinstance(factors, str) else factors))
    named = [given for given, _ in extra if isinstance(given, str) and data is not None]
    if unused := sorted(declared - set(map(folded, named))):
        raise InputError(f"factors names {listed(unused)}, which is not among the covariates.")
    numeric = [
        (column(data, given), given)
        if isinstance(given, str) and data is not None
        else (given, name)
        for given, name in (*columns, *extra)
        if not (isinstance(given, str) and given in named and (given, name) in extra)
    ]
    names = [name_of(values, name) for values, name in numeric]
    variables = list(map(Variable, names, aligned(*numeric)))
    variables += [
        read_variable(column(data, name), name, folded(name) in declared) for name in named
    ]
    seen = [variable.name for variable in variables]
    return [
        variable._replace(name=f"{variable.name} ({seen[: i + 1].count(variable.name)})")
        if seen.count(variable.name) > 1
        else variable
        for i, variable in enumerate(variables)
    ]


def from_variables(
    variables: Sequence[Variable], null: float, options: Options, data: Any = None
) -> Result:
    """The correlation of the first two variables, given the rest."""
    (x, y, *covariates), missing = complete_rows(variables)
    if len(x.values) < 3:
        raise InputError(
            f"{x.name} and {y.name} have too few complete pairs: {len(x.values)}. At least 3 are "
            "needed."
        )
    design = Design(y, [*covariates, x], [(variable.name,) for variable in (*covariates, x)])
    (own, shared), (_, unshared) = design.triangle[-2:, -2:].tolist()
    r = math.copysign(1, own) * shared / math.hypot(shared, unshared)
    label = f"correlation of {x.name} and {y.name}"
    if covariates:
        label += f" given {', '.join(variable.name for variable in covariates)}"
    return _analyse(
        r,
        design.n,
        design.rank - 1,
        label,
        null,
        options,
        left_out=left_out(data, missing=missing),
        data={variable.name: variable.values for variable in (x, y, *covariates)},
        predictive=partial(residual_check, design),
        first=partial(_first, (x, y, *covariates), null, options),
        steps=design.n,
    )


def _covariate_columns(covariates: Any) -> list[tuple[Any, str]]:
    if isinstance(covariates, Mapping) or hasattr(covariates, "columns"):
        names = covariates if isinstance(covariates, Mapping) else covariates.columns
        return [(covariates[name], str(name)) for name in names]
    if covariates is None or isinstance(covariates, str):
        columns = [covariates] if covariates else []
    elif not hasattr(covariates, "__len__"):
        raise InputError(f"covariates must be columns or their names; got {covariates!r:.60}.")
    elif isinstance(covariates, np.ndarray) and covariates.ndim == 2:
        columns = list(covariates.T)
    else:
        several = all(isinstance(entry, str) or np.ndim(entry) for entry in covariates)
        columns = list(covariates) if several else [covariates]
    return [(values, f"covariate {place}") for place, values in enumerate(columns, 1)]


def _first(variables: Sequence[Variable], null: float, options: Options, count: int) -> Result:
    leading = [subset(variable, slice(count)) for variable in variables]
    return from_variables(leading, null, options | {"stopping": None})


def _analyse(
    r: float, n: int, controlled: int, label: str, null: float, options: Options, **extras: Any
) -> Result:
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
    return Result(
        title="Partial correlation" if controlled else "Correlation",
        parameters=(parameter,),
        n=n,
        details=(f"r = {r:.6g}, n = {n}",),
        method=(
            f"Pearson's {'partial ' * bool(controlled)}correlation was analysed through its exact "
            "sampling distribution in a bivariate normal population, which gave the likelihood, "
            "the test and the confidence interval."
        ),
        references=references.CORE,
        **extras,
    )
