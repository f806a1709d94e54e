"""From a formula and a table to a regression's result."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from fourfold.analyses import references
from fourfold.analyses.columns import as_names, column_name, label_of, left_out, listed, numbers
from fourfold.analyses.formula import Term, parse_formula
from fourfold.analyses.regression.design import Design
from fourfold.analyses.regression.model import DEFAULT_SCALE, ZellnerSiow
from fourfold.analyses.regression.parameters import OWN_NAMES, Cells
from fourfold.analyses.regression.residuals import residual_check
from fourfold.analyses.regression.result import RegressionResult
from fourfold.analyses.regression.subsets import check_count
from fourfold.analyses.regression.variables import (
    Variable,
    complete_rows,
    read_variable,
    subset,
)
from fourfold.analyses.rows import by_label
from fourfold.errors import InputError
from fourfold.inference.calls import recorded
from fourfold.inference.options import Options, checked_number

_LIANG = (
    "Liang, F., Paulo, R., Molina, G., Clyde, M. A., & Berger, J. O. (2008). Mixtures of g priors "
    "for Bayesian variable selection. Journal of the American Statistical Association, 103, "
    "410–423."
)
_SCALE_FACTORS = (0.25, 0.5, 1.0, 2.0, 4.0)
_MOST_CODES = 6
_MOST_LEVELS_REPORTED = 5


@recorded
def regression(
    formula: str,
    data: Any,
    *,
    factors: Sequence[str] = (),
    covariates: Sequence[str] = (),
    reference: Mapping[str, object] | None = None,
    centre: bool = False,
    prior_scale: float = DEFAULT_SCALE,
    **options: Unpack[Options],
) -> RegressionResult:
    """Linear regression: R², each term and coefficient, and every subset of the terms.

    Columns of words are factors, as are those named in ``factors``. Each level is compared with
    the first, or with the one that ``reference`` gives. ``covariates`` stay in every model.
    ``centre`` measures numeric predictors from their means, which changes what the intercept,
    and a main effect beside its interaction, stand for.

    The prior is Zellner and Siow's, with g ~ InvGamma(1/2, N × prior_scale² / 2) (Liang et al.,
    2008). ``r.evidence`` weighs the full model against the covariates alone. A term's
    ``evidence`` is its inclusion Bayes factor over all subsets, under a beta-binomial(1, 1) prior
    on them. Estimates, tests and posteriors are the full model's.

    >>> from fourfold import datasets
    >>> r = regression("rating ~ complaints + learning", datasets.attitude())
    >>> round(r.estimate.value, 3), round(r["learning"].evidence.bf10, 2)
    (0.708, 0.99)
    """
    parsed = parse_formula(formula)
    prior_scale = checked_number("prior_scale", prior_scale, (1e-3, 1e3))
    if not isinstance(reference, Mapping | None):
        raise InputError(
            f'reference must be a dict, as in {{"arm": "placebo"}}; got {reference!r}.'
        )
    factors, covariates = as_names(factors), as_names(covariates)
    mentioned = [parsed.outcome, *parsed.predictors, *covariates, *factors, *(reference or ())]
    keys = {name: column_name(data, name) for name in mentioned}
    names = {name: label_of(key) for name, key in keys.items()}
    columns = {label_of(key): key for key in keys.values()}
    outcome, kept = names[parsed.outcome], list(dict.fromkeys((names[c],) for c in covariates))
    terms = _terms(kept, [tuple(dict.fromkeys(map(names.__getitem__, t))) for t in parsed.terms])
    used = list(dict.fromkeys(name for term in terms for name in term))
    chosen = {names[name]: level for name, level in (reference or {}).items()}
    declared = [*(names[name] for name in factors), *chosen]
    _check_roles(outcome, used, declared)
    check_count(terms[len(kept) :])
    measured, *given = by_label([data[columns[n]] for n in (outcome, *used)], [outcome, *used])
    (response, *predictors), missing = complete_rows(
        [
            Variable(outcome, numbers(measured, outcome)),
            *(
                read_variable(values, name, name in declared, chosen.get(name))
                for name, values in zip(used, given, strict=True)
            ),
        ]
    )
    model = ZellnerSiow(Design(response, predictors, terms), len(kept), prior_scale, bool(centre))
    return _analyse(model, options, left_out(data, missing=missing))


def _terms(kept: Sequence[Term], written: Sequence[Term]) -> list[Term]:
    """The covariates, then the other terms."""
    found: dict[frozenset[str], Term] = {}
    for term in (*kept, *written):
        found.setdefault(frozenset(term), term)
    if len(found) == len(kept):
        raise InputError("The formula needs at least one predictor that is not a covariate.")
    for term in found.values():
        for part in itertools.combinations(term, len(term) - 1):
            if part and frozenset(part) not in found:
                raise InputError(
                    f"The interaction {':'.join(term)} lacks {':'.join(part)}, and never enters "
                    f"without its main effects. Write {' * '.join(term)}."
                )
    return list(found.values())


def _check_roles(outcome: str, predictors: Sequence[str], declared: Sequence[str]) -> None:
    if outcome in predictors:
        raise InputError(f"{outcome!r} is the outcome, so it cannot be a predictor or covariate.")
    if unused := [name for name in declared if name not in predictors]:
        raise InputError(f"{listed(unused)} is named as a factor, but is not a predictor.")
    if taken := [name for name in predictors if name in OWN_NAMES]:
        raise InputError(
            f"{taken[0]!r} names one of the model's own parameters. Rename the column."
        )


def _analyse(model: ZellnerSiow, options: Options, dropped: Mapping[str, int]) -> RegressionResult:
    design, cells = model.design, Cells(model, options, partial(_refits, model, options))
    spelled = [":".join(term) for term in design.terms]
    total = model.explained_squares + design.residual_squares
    unexplained = design.residual_squares / total
    details = [
        f"{design.outcome.name} ~ {' + '.join(spelled)}",
        f"n = {design.n}, R² = {1 - unexplained:.3f}, adjusted R² = "
        f"{1 - unexplained * (design.n - 1) / design.df:.3f}, residual SD "
        f"{design.unit * (design.residual_squares / design.df) ** 0.5:.4g}",
    ]
    details += [f"covariates: {', '.join(spelled[: model.kept])}"] if model.kept else []
    variables = design.outcome, *design.variables.values()
    details += [f"{v.name} against {v.levels[0]}" for v in variables if v.levels[2:]]
    details += [
        f"{v.name}: {v.levels[1]} minus {v.levels[0]}" for v in variables if len(v.levels) == 2
    ]
    return RegressionResult(
        title="Regression",
        parameters=tuple(cells.parameters()),
        n=design.n,
        left_out=dropped,
        details=tuple(details),
        notes=tuple(_notes(cells)),
        method=(
            "The linear model was fitted by least squares, and under the Zellner–Siow prior with "
            f"scale {model.scale:.4g}. Each term's Bayes factor is for its inclusion, over all "
            "subsets in which every interaction has its main effects, with a beta-binomial(1, 1) "
            "prior on the subsets. Estimates and posteriors are those of the full model, and R² "
            "refers to the observed values of the predictors."
        ),
        references=(*references.CORE, _LIANG),
        data={variable.name: variable.values for variable in variables},
        joint=cells.draws,
        predictive=partial(residual_check, design),
        first=partial(_first, model, options),
        steps=design.n,
        reported=tuple(_reported(design)),
        space=cells.subsets,
    )


def _reported(design: Design) -> Iterator[str]:
    for term, width in zip(design.terms, design.widths, strict=True):
        yield ":".join(term)
        if 1 < width <= _MOST_LEVELS_REPORTED:
            yield from map(design.column_name, design.span(term))


def _notes(cells: Cells) -> Iterator[str]:
    model, design = cells.model, cells.model.design
    if len(model.free_terms) > 1:
        yield "A term's BF10 is for its inclusion over all subsets. The rest is the full model's."
    if any(len(design.span(term)) > 1 for term in model.free_terms):
        yield "A single level's BF10 is for its coefficient within the full model."
    crossed = dict.fromkeys(name for term in design.terms if term[1:] for name in term)
    if crossed:
        zero = "its mean" if model.centred else "0"
        held = (f"{name} = {(*design.variables[name].levels, zero)[0]}" for name in crossed)
        yield f"A term that is part of an interaction is estimated and tested at {', '.join(held)}."
    for name, settings in cells.settings.items():
        if settings.prior:
            yield f"The prior on {name} bears on its own cells alone, within the full model."
        elif settings.side and not settings.theory:
            yield f"The test and BF10 of {name} are one-sided, within the full model."
    for name, values, levels in design.variables.values():
        codes = np.unique(values[:50])
        small = not levels and 2 < len(codes) <= _MOST_CODES and codes[0] in (0, 1)
        if small and (np.diff(codes) == 1).all() and np.isin(values, codes).all():
            yield f"{name} was fitted as a slope. If its values are codes, name it as a factor."


def _refits(model: ZellnerSiow, options: Options) -> dict[str, RegressionResult]:
    scales = (model.scale * factor for factor in _SCALE_FACTORS)
    return {f"scale {s:.3g}": _analyse(replace(model, scale=s), options, {}) for s in scales}


def _first(model: ZellnerSiow, options: Options, count: int) -> RegressionResult:
    whole = model.design
    outcome, *predictors = (
        subset(variable, slice(count)) for variable in (whole.outcome, *whole.variables.values())
    )
    if any(v.levels != whole.variables[v.name].levels for v in predictors):
        raise InputError(f"The first {count} rows do not hold every level.")
    return _analyse(replace(model, design=Design(outcome, predictors, whole.terms)), options, {})
