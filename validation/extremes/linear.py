"""Awkward inputs for correlations, regressions and factorial designs."""

import math

import numpy as np

from validation.extremes import data, likelihoods
from validation.extremes.cases import (
    Case,
    Code,
    call,
    magnitude,
    pick,
    score,
    short,
    size,
    some,
    unit,
)
from validation.extremes.exact import FLAT, Exact
from validation.extremes.options import Place, choose

_DESIGNS = (
    ({"a": 2}, {}),
    ({"a": 7}, {}),
    ({"a": 2, "b": 3}, {}),
    ({}, {"w": 2}),
    ({}, {"w": 5}),
    ({"a": 3}, {"w": 3}),
    ({}, {"w": 2, "v": 3}),
    ({"a": 2}, {"w": 2, "v": 2}),
)


def _placing(rng):
    """A unit, an offset, a shape and a seed, as the data sets take them."""
    return unit(rng), pick(rng, 0, 0, 1e6), pick(rng, *data.SHAPES), int(rng.integers(1000))


def _correlated(rng, most):
    n = size(rng, 3, most)
    r = pick(rng, 0.0, short(rng.uniform(-0.99, 0.99)), 1 - magnitude(rng, 1e-9, 0.1))
    r = pick(rng, -1, 1) * pick(rng, r, r, short(0.99 * math.tanh(score(rng, 30) / math.sqrt(n))))
    curve, null = likelihoods.correlation(r, n), pick(rng, 0.0, 0.0, 0.5, -0.99)
    return r, n, null, curve, choose(rng, {"rho": Place(r, curve.width, null, (-1.0, 1.0))})


def from_r(rng):
    r, n, null, curve, chosen = _correlated(rng, 1e7)
    code = call("ff.from_r", r, n, null=null, **chosen.options)
    return Case(code, chosen.exact("rho", curve, FLAT, null))


def correlation(rng):
    r, n, null, _, chosen = _correlated(rng, 3000)
    both = Code("*" + call("pair", n, r, *_placing(rng)))
    return Case(call("ff.correlation", both, null=null, **chosen.options))


def from_f(rng):
    df1, df2, f = size(rng, 1, 200), size(rng, 2, 1e7), short(score(rng, 1000) ** 2)
    n, scale = df1 + df2 + 1, pick(rng, 0.5, 0.5, 0.01, 100)
    centre = math.sqrt((f + 0.1) * df1 / n)
    width = math.sqrt(1 / n + centre**2 / (2 * df2))
    chosen = choose(rng, {"cohens_f": Place(centre, width, None, (0.0, math.inf))})
    options = chosen.options | {"alternative": None}
    code = call("ff.from_f", f, df1, df2, prior_scale=scale, **options)
    if chosen.priors:
        return Case(code)
    given_g = likelihoods.variance_of_effects(f * df1 / df2, df1, df2)
    prior = likelihoods.inverse_gamma(0.5, scale**2 / 2 * n / (df1 + 1))
    return Case(code, {"cohens_f": Exact(given_g, [prior], 0.0, posterior=False)})


def regression(rng):
    count, extra = pick(rng, 1, 2, 3, 6), pick(rng, "", "", " + g", " + x0 * g")
    n = size(rng, count + (9 if extra else 2), 20_000)
    shared, effect = pick(rng, 0, 0.5, 0.9999), short(score(rng, 1000) / math.sqrt(n))
    arguments = n, count, shared, effect, *_placing(rng)
    names = [f"x{index}" for index in range(count)]
    width = 1 / math.sqrt(n * (1 - shared * (count > 1)))
    options = choose(rng, {"x0": Place(effect, width)}).options
    if isinstance(options.get("alternative"), str):
        options["alternative"] = {"x0": options["alternative"]}
    covariates = some(rng, 0.2 * (count > 1), names[-1:])
    formula, table = f"y ~ {' + '.join(names)}{extra}", call("predictors", *arguments)
    code = call("ff.regression", formula, table, covariates=covariates, **options)
    if extra or covariates or arguments[5]:
        return Case(code)
    plain = data.predictors(*arguments[:4], 1.0, *arguments[5:])
    x, y = (plain[part] - plain[part].mean() for part in (names, "y"))
    fitted = x @ np.linalg.lstsq(x, y)[0]
    explained = (fitted @ fitted) / ((y - fitted) @ (y - fitted))
    given_g = likelihoods.variance_of_effects(float(explained), count, n - count - 1)
    exact = Exact(given_g, [likelihoods.inverse_gamma(0.5, n / 16)], 0.0, posterior=False)
    return Case(code, {"r_squared": exact})


def correlation_matrix(rng):
    table = call("predictors", size(rng, 4, 3000), 3, pick(rng, 0, 0.9999), 1.0, *_placing(rng))
    return Case(call("ff.correlation_matrix", table))


def _anova(rng):
    """The call, its factors, and roughly where a difference of the first factor's levels lies."""
    between, within = pick(rng, *_DESIGNS)
    sizes = [size(rng, 3, 300) for _ in range(pick(rng, 1, 3))]
    effect, placing = short(score(rng, 1000) / math.sqrt(sizes[0])), _placing(rng)
    spread = pick(rng, 0, 1, 100) if within else 0
    missing = pick(rng, 0, 0, 0.1, 0.5)
    table = call("design", between, within, sizes, effect, spread, missing, *placing)
    code = call(
        "ff.anova",
        f"y ~ {' * '.join([*between, *within])}",
        table,
        subject="id" if within else None,
        within=[*within] or None,
        covariates=some(rng, 0.2, ["x"]),
        **pick(rng, {}, {}, {}, {"prior": "kruschke"}, {"prior_scale": pick(rng, 0.01, 100)}),
    )
    place = Place(effect * placing[0], placing[0] / math.sqrt(sizes[0]))
    return code, [*between, *within], place


def anova(rng):
    return Case(_anova(rng)[0])


def anova_contrasts(rng):
    code, factors, place = _anova(rng)
    first, last, error = factors[0], factors[-1], pick(rng, "specific", "pooled")
    spec = {last: pick(rng, f"{last}0", (f"{last}0", f"{last}1"))}
    spec[first] = f"{first}1", f"{first}0"
    adjust = pick(rng, "holm", "tukey", "scheffe", "bonferroni")
    follow_up = pick(
        rng,
        call("contrast", spec, error=error, **choose(rng, {"contrast": place}).options),
        call("contrast", spec, error=error),
        call("pairwise", first, adjust=adjust, error=error),
        call("pairwise", first, control=f"{first}0", adjust="dunnett", error=error),
        call("cell_means", error=error),
        call("ordering", {first: [f"{first}0", f"{first}1"]}),
    )
    return Case(Code(f"{code}.{follow_up}"))


MAKERS = {
    "from_r": from_r,
    "correlation": correlation,
    "correlation_matrix": correlation_matrix,
    "regression": regression,
    "from_f": from_f,
    "anova": anova,
    "anova_contrasts": anova_contrasts,
}
