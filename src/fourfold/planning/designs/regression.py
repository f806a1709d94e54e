"""Studies analysed by linear regression, with predictors that are random from study to study."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from fourfold.analyses.columns import listed
from fourfold.analyses.formula import parse_formula
from fourfold.analyses.regression.result import RegressionResult
from fourfold.errors import InputError
from fourfold.inference.options import checked_number
from fourfold.inference.result import Result
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import POSITIVE, REAL_LINE
from fourfold.planning import classical, regions
from fourfold.planning.criteria import Claim, Goal, PBelow, Width
from fourfold.planning.designs.base import Design, Observed, Request, Sizes, names_in
from fourfold.planning.judges import Rate
from fourfold.planning.truths import Truth, as_mapping, quadrature, read_truth

Rows = tuple[Mapping[str, Any], Mapping[str, Array]]
"""The predictors as the analysis gets them, and the column that each coefficient multiplies."""

_CORRELATION = "predictor_correlation"
_OTHERS = {"sigma": POSITIVE, "intercept": REAL_LINE, _CORRELATION: (-1.0, 1.0)}


def regression_design(request: Request) -> Design:
    options = dict(request.options)
    if isinstance(request.truth, Result):
        truth = read_truth(request.truth, {"x": REAL_LINE}, ["regression"])
        return _like_pilot(request, truth, options)
    slopes = [str(name) for name in as_mapping(request.truth, "x") if name not in _OTHERS]
    if not slopes:
        raise InputError('truth must give each predictor\'s coefficient, as in {"x": 0.3}.')
    written = " + ".join(":".join(f"`{part}`" for part in name.split(":")) for name in slopes)
    formula = options.pop("formula", f"outcome ~ {written}")
    parsed = parse_formula(formula)
    terms = [*parsed.terms, *((name,) for name in names_in(options.get("covariates")))]
    coefficients = list(dict.fromkeys(map(":".join, terms)))
    truth = read_truth(request.truth, dict.fromkeys(coefficients, REAL_LINE) | _OTHERS, [])
    if missing := [name for name in (*coefficients, "sigma") if name not in truth.names]:
        raise InputError(
            f'truth must give every coefficient, and "sigma", the SD of the residuals; it lacks '
            f"{listed(missing)}."
        )
    binary = names_in(options.get("factors"))
    names = list(dict.fromkeys(name for term in terms for name in term))
    count = len(set(names) - set(binary))
    allowed = -1 / max(count - 1, 1), 1.0
    correlation = checked_number(_CORRELATION, truth.beliefs.get(_CORRELATION, 0.0), allowed)
    said = [f"Numeric predictors are normal with SD 1 and correlation {correlation:g}."] * bool(
        count
    )
    said += ["Each factor has two levels, assigned at random."] * bool(binary)
    own_variance = 1 - (count - 1) * correlation**2 / (1 + max(count - 2, 0) * correlation)
    return Regression(
        analysis=request.analysis,
        options=options,
        truth=truth,
        focus=None,
        least=len(coefficients) + 3,
        remarks=tuple(said),
        formula=formula,
        rows=partial(_normal_rows, names, binary, coefficients, correlation),
        own_variances=dict.fromkeys(names, own_variance)
        if count == len(names) == len(coefficients)
        else {},
    )


def _like_pilot(request: Request, truth: Truth, options: dict[str, Any]) -> Design:
    if not isinstance(truth.pilot, RegressionResult):
        raise InputError("truth must be a regression, whose predictors the new study resamples.")
    model = truth.pilot.space.model
    design = model.design
    predictors, columns = {}, {}
    for name, values, levels in design.variables.values():
        predictors[name] = np.array(levels)[values.astype(int)] if levels else values
    for index, pieces in enumerate(design.columns):
        column = np.ones(design.n)
        for name, level in pieces:
            _, values, levels = design.variables[name]
            centre = design.standards[name].mean * model.centred
            column = column * (values == level if levels else values - centre)
        columns[design.column_name(index)] = column
    terms = " + ".join(":".join(f"`{name}`" for name in term) for term in design.terms)
    alike = {
        "reference": {name: levels[0] for name, _, levels in design.variables.values() if levels},
        "covariates": [term[0] for term in design.terms[: model.kept]],
        "centre": model.centred,
    }
    return Regression(
        analysis=request.analysis,
        formula=options.pop("formula", f"`{design.outcome.name}` ~ {terms}"),
        options=alike | options,
        truth=truth,
        focus=None,
        least=design.rank + 3,
        remarks=("The predictors are rows of the earlier data, drawn with replacement.",),
        rows=partial(_resampled_rows, (predictors, columns), design.n),
    )


def _normal_rows(
    names: list[str],
    binary: list[str],
    coefficients: list[str],
    correlation: float,
    n: int,
    rng: np.random.Generator,
) -> Rows:
    numeric = [name for name in names if name not in binary]
    scores = dict(zip(names, rng.standard_normal((n, len(names))).T, strict=True))
    predictors = {name: (scores[name] > 0).astype(float) for name in names if name in binary}
    # Independent scores, with their mean stretched until each pair has this correlation.
    mean = sum(scores[name] for name in numeric) / max(len(numeric), 1)
    apart, together = (math.sqrt(1 + correlation * k) for k in (-1, max(len(numeric) - 1, 0)))
    predictors |= {name: apart * (scores[name] - mean) + together * mean for name in numeric}
    return predictors, {
        name: np.prod([predictors[part] for part in name.split(":")], axis=0)
        for name in coefficients
    }


def _resampled_rows(whole: Rows, count: int, n: int, rng: np.random.Generator) -> Rows:
    chosen = rng.integers(count, size=n)
    predictors, columns = ({name: part[name][chosen] for name in part} for part in whole)
    return predictors, columns


@dataclass(frozen=True, eq=False, kw_only=True)
class Regression(Observed):
    formula: str
    rows: Callable[[int, np.random.Generator], Rows]
    own_variances: Mapping[str, float] = field(default_factory=dict)
    """If every column is normal, each one's variance given the others."""

    def closed_form(self, goal: Goal, claim: Claim, typical: Result, sizes: Sizes) -> Rate | None:
        sigma, settings = self.truth.beliefs.get("sigma"), typical[claim.name].settings
        known = claim.name in self.own_variances and classical.is_plain(settings)
        if not (known and isinstance(sigma, float)):
            return None
        df = sizes[0] - len(self.own_variances) - 1
        unit = sigma / math.sqrt(self.own_variances[claim.name])
        if isinstance(goal, Width) and goal.interval == "CI":
            # The squared standard error is a ratio of two χ²s.
            largest = goal.width / (2 * unit * classical.critical_t(1 - settings.level, df, 0))
            probability = float(special.fdtr(df, df + 1, (df + 1) * min(largest, 1e100) ** 2))
            return Rate(probability, math.nan, math.nan, regions.ERROR)
        if not isinstance(goal, PBelow):
            return None
        critical = classical.critical_t(goal.bound, df, settings.side)
        marks = regions.t_landmarks(critical, df) * unit / math.sqrt(df + 1)
        slopes, weights = quadrature(self.truth.beliefs[claim.name], np.r_[marks, 0, -marks])
        cdf = partial(classical.slope_cdf, df=df, slopes=slopes / unit)
        return classical.t_test(claim, settings.side, critical, cdf, {claim.name: slopes}, weights)

    def generate(self, truth: Mapping[str, Any], sizes: Sizes, rng: np.random.Generator) -> Any:
        for_rows, for_noise = rng.spawn(2)
        predictors, columns = self.rows(sizes[0], for_rows)
        outcome = for_noise.normal(truth.get("intercept", 0.0), truth["sigma"], sizes[0])
        outcome += sum(truth[name] * column for name, column in columns.items())
        return {parse_formula(self.formula).outcome: outcome, **predictors}

    def analyse(self, data: Any, sizes: Sizes) -> Any:
        first = {name: column[: sizes[0]] for name, column in data.items()}
        return self.public(self.formula, first)
