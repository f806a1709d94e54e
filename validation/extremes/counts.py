"""Awkward counts."""

import math

import numpy as np

from validation.extremes import likelihoods
from validation.extremes.cases import (
    Case,
    call,
    count,
    listed,
    magnitude,
    pick,
    short,
    size,
    some,
    unit,
)
from validation.extremes.exact import POSITIVE
from validation.extremes.options import Place, choose


def two_proportions(rng):
    most = pick(rng, 1e3, 1e9)
    n1, n2 = size(rng, 1, most), size(rng, 1, most)
    events1, events2 = count(rng, n1), count(rng, n2)
    first, second = likelihoods.binomial(events1, n1), likelihoods.binomial(events2, n2)
    ratio = first.centre / second.centre
    logs = math.hypot(first.width / first.centre, second.width / second.centre)
    places = {
        "log_odds_ratio": Place(*likelihoods.log_odds_ratio(events1, n1, events2, n2)),
        "difference": Place(
            first.centre - second.centre, math.hypot(first.width, second.width), 0.0, (-1.0, 1.0)
        ),
        "risk_ratio": Place(ratio, ratio * logs, 1.0, POSITIVE),
    }
    chosen = choose(rng, places)
    code = call("ff.two_proportions", (events1, n1), (events2, n2), **chosen.options)
    if most > 1e3 or chosen.theories:
        return Case(code)
    curve = likelihoods.odds_ratio(events1, n1, events2, n2)
    return Case(code, chosen.exact("log_odds_ratio", curve, likelihoods.student(0, 1, math.inf), 0))


def contingency(rng):
    """Sparse, lopsided or huge tables, with no empty row or column."""
    shape = pick(rng, (2, 2), (2, 2), (2, 3), (4, 3), (2, 12), (6, 6))
    chances = rng.dirichlet(np.full(math.prod(shape), pick(rng, 0.1, 1, 1e4)))
    table = rng.multinomial(size(rng, 1, pick(rng, 1e3, 1e9)), chances).reshape(shape)
    diagonal = np.arange(max(shape))
    table[diagonal % shape[0], diagonal % shape[1]] += 1
    options = {"rope": some(rng, 0.3, {"cramers_v": (0, pick(rng, 0.001, 0.1, 0.99))})}
    if shape == (2, 2) and rng.random() < 0.5:
        (a, b), (c, d) = table.tolist()
        place = Place(*likelihoods.log_odds_ratio(a, a + b, c, c + d))
        options = choose(rng, {"log_odds_ratio": place}).options
    fixed, concentration = pick(rng, "total", "rows", "columns", "none"), some(rng, 0.2, 2.5, 1e4)
    return Case(
        call("ff.contingency", listed(table), fixed=fixed, concentration=concentration, **options)
    )


def _events(rng):
    return pick(rng, 0, size(rng, 1, 1e3), size(rng, 1, 1e9))


def rate(rng):
    events, exposure = _events(rng), unit(rng)
    curve = likelihoods.poisson(events, exposure)
    null = short(curve.centre * pick(rng, 1, magnitude(rng, 0.5, 2), magnitude(rng, 1e-4, 1e4)))
    chosen = choose(rng, {"rate": Place(curve.centre, curve.width, null, POSITIVE)})
    code = call("ff.rate", events, exposure, null=null, **chosen.options)
    default = likelihoods.log_normal(null)
    return Case(code, chosen.exact("rate", curve, default, null, posterior=bool(chosen.priors)))


def two_rates(rng):
    first, second, exposure = _events(rng), _events(rng), unit(rng)
    other = short(exposure * pick(rng, 1, magnitude(rng, 1e-3, 1e3)))
    curve = likelihoods.rate_ratio(first, second, exposure / other)
    chosen = choose(rng, {"rate_ratio": Place(curve.centre, curve.width, 1.0, POSITIVE)})
    code = call("ff.two_rates", (first, exposure), (second, other), **chosen.options)
    return Case(code, chosen.exact("rate_ratio", curve, likelihoods.log_normal(1.0), 1.0))


MAKERS = {
    "two_proportions": two_proportions,
    "contingency": contingency,
    "rate": rate,
    "two_rates": two_rates,
}
