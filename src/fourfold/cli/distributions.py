"""The distributions that can be named on the command line, spelled as results print them."""

import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from fourfold import priors
from fourfold.cli.notation import Vocabulary, interpret
from fourfold.errors import InputError
from fourfold.inference.options import checked_number
from fourfold.numerics.integrals import POSITIVE
from fourfold.numerics.scales import LOG
from fourfold.priors import Prior, families
from fourfold.priors.adapters import as_prior
from fourfold.priors.base import spell
from fourfold.priors.derived import Transformed


def parse_distribution(text: str, option: str, extras: Vocabulary | None = None) -> Any:
    """A prior, or whatever else the text spells: a word such as ``greater``, a number, a pair.

    >>> print(parse_distribution("truncated(t(3, 0.35, 0.1), low=0)", "--prior"))
    t(3, 0.35, 0.1) above 0
    """
    scipy = {name: partial(_from_scipy, name) for name in re.findall(r"\bstats\.\w+", text)}
    # A gamma prior is printed as "Gamma(2, rate 0.5)".
    text = re.sub(r", *rate +(?=[\d.])", ", rate=", text)
    return interpret(text, option, {**_VOCABULARY, **(extras or {}), **scipy}, "normal(0.35, 0.1)")


def posterior(command: str, parameter: str | None = None) -> Prior:
    """What an earlier analysis left to be believed about a parameter, or about its main one."""
    # The analyses' options are themselves parsed here.
    from fourfold.cli.earlier import earlier_result

    result = earlier_result(command, "posterior()")
    chosen = result[parameter] if parameter else result.main
    if chosen.posterior is None:
        raise InputError(f"That analysis has no posterior for {chosen.name}.")
    return as_prior(chosen.posterior)


def _positive(name: str, value: object) -> float:
    return checked_number(name, value, POSITIVE)


def _normal(mean: float, sd: float) -> Prior:
    return families.Normal(checked_number("mean", mean), _positive("sd", sd))


def _symmetric(family: Callable[[float, float], Prior], location: float, scale: float) -> Prior:
    return family(checked_number("location", location), _positive("scale", scale))


def _student(df: float, location: float, scale: float) -> Prior:
    return _symmetric(partial(families.StudentT, df=_positive("df", df)), location, scale)


def _beta(a: float, b: float) -> Prior:
    return families.Beta(_positive("a", a), _positive("b", b))


def _uniform(low: float, high: float) -> Prior:
    low = checked_number("low", low)
    return families.Beta(1, 1, low, checked_number("high", high, (low, math.inf)))


def _gamma(shape: float, *, rate: float) -> Prior:
    return families.Gamma(_positive("shape", shape), _positive("rate", rate))


def _inverse_gamma(shape: float, scale: float) -> Prior:
    return families.InverseGamma(_positive("shape", shape), _positive("scale", scale))


def _log_normal(mean_log: float, sd_log: float) -> Prior:
    return Transformed(_normal(mean_log, sd_log), LOG, spell("LogNormal", mean_log, sd_log))


def _half(family: Callable[[float, float], Prior], scale: float) -> Prior:
    return priors.truncated(_symmetric(family, 0, scale), low=0)


def _from_scipy(name: str, *arguments: float, **keywords: float) -> Prior:
    from scipy import stats

    family = vars(stats).get(name.removeprefix("stats."))
    if not isinstance(family, stats.rv_continuous):
        raise InputError(f"{name} is not one of SciPy's continuous distributions.")
    return as_prior(family(*arguments, **keywords))


_VOCABULARY: Vocabulary = {
    "normal": _normal,
    "norm": _normal,
    "t": _student,
    "cauchy": partial(_symmetric, families.Cauchy),
    "laplace": partial(_symmetric, families.Laplace),
    "logistic": partial(_symmetric, families.Logistic),
    "uniform": _uniform,
    "beta": _beta,
    "gamma": _gamma,
    "invgamma": _inverse_gamma,
    "lognormal": _log_normal,
    "halfnormal": partial(_half, families.Normal),
    "halfcauchy": partial(_half, families.Cauchy),
    "moment": priors.moment,
    "truncated": priors.truncated,
    "mixture": priors.mixture,
    "from_mode": priors.from_mode,
    "from_quantiles": priors.from_quantiles,
    "posterior": posterior,
}
