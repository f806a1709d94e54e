"""Garbled priors, contrasts and formulas, each parsed and then put to use."""

import re

from validation.extremes.cases import Case, Code, call, pick

_PRIORS = (
    "normal(0.35, 0.1)",
    "t(3, 0.35, scale=0.1)",
    "uniform(-1, 2)",
    "Gamma(2, rate 0.5)",
    "invgamma(1, 0.15)",
    "lognormal(0, 1)",
    "half_cauchy(0.5)",
    "beta(2, 5)",
    "moment(0.5)",
    "truncated(laplace(0, 1), low=-1, high=inf)",
    "mixture([normal(0, 1), logistic(1, 2)], weights=[1, 3])",
    "from_mode(0.3, 0.2, support=(0, 1))",
    "from_quantiles({0.05: 0.1, 0.95: 0.6})",
    "stats.skewnorm(4, 0, scale=0.5)",
)
_CONTRASTS = (
    "a: a0 vs a1",
    "a: a0 vs a1, a2; w: w1",
    "a: `a2` vs. a0; w: w0 vs w2",
    "w: w0=-1, w1=0.5, w2=0.5; a: a1",
    "a: a0=1, a1=-1",
)
_ORDERS = ("a: a0 < a1 < a2", "w: w2 > w0, w1; a: a1")
_REGRESSIONS = ("y ~ x0 + x1", "y ~ x0 * g", "`y` ~ (x0 + x1):g + g + 1", "y ~ x0:x1 + x0")
_FACTORIALS = ("y ~ a * w", "y ~ a + w + a:w", "y ~ (`a` + w)")

_TOKEN = re.compile(r"-?\d[\d.]*|\w+|.")
_NUMBERS = (
    *("0", "1", "-1", "0.5", "1e-9", "1e9", "1e-300", "1e300", "1e999", "9" * 400),
    *("inf", "-inf", "nan", "True", "None", "1j", "()", "'1'", "[0, 1]", "{}"),
)
_SCRAPS = (*"()[]{},;:=+-*~<>`'\"\\./^|%# \t\n\0−é😀", " vs ", "**", "", "x" * 2000)


def _garbled(rng, texts):
    """One to three slips: a token lost, doubled, swapped or replaced, or a scrap put in."""
    tokens = _TOKEN.findall(pick(rng, *texts))
    for _ in range(pick(rng, 1, 1, 2, 3)):
        numbers = [index for index, token in enumerate(tokens) if token[-1:].isdigit()]
        if numbers and rng.random() < 0.4:
            tokens[pick(rng, *numbers)] = pick(rng, *_NUMBERS)
            continue
        index, scrap = rng.integers(len(tokens)), pick(rng, *_SCRAPS)
        borrowed = pick(rng, *_TOKEN.findall(pick(rng, *texts)))
        own = tokens[index]
        tokens[index] = pick(rng, "", 2 * own, scrap, own + scrap, borrowed, borrowed)
    return "".join(tokens)


def priors(rng):
    prior = call("parse_distribution", _garbled(rng, _PRIORS), "--prior")
    return Case(call("ff.from_t", 2.1, 30, **{pick(rng, "prior", "alternative"): prior}))


def contrasts(rng):
    if rng.random() < 0.25:
        return Case(Code(f"fitted().ordering({call('parse_order', _garbled(rng, _ORDERS))})"))
    spec = call("parse_contrast", _garbled(rng, _CONTRASTS), "--contrast")
    return Case(Code(f"fitted().contrast({spec})"))


def formulas(rng):
    if rng.random() < 0.5:
        table = call("predictors", 30, 2, 0, 0.5, 1.0, 0, "normal", 0)
        return Case(call("ff.regression", _garbled(rng, _REGRESSIONS), table))
    formula = _garbled(rng, _FACTORIALS)
    return Case(call("ff.anova", formula, Code("trial()"), subject="id", within=["w"]))


MAKERS = {"priors": priors, "contrasts": contrasts, "formulas": formulas}
