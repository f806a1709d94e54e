"""Awkward counts."""

import math

from validation.extremes import likelihoods
from validation.extremes.cases import Case, call, count, pick, size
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
        "risk_ratio": Place(ratio, ratio * logs, 1.0, (0.0, math.inf)),
    }
    chosen = choose(rng, places)
    code = call("ff.two_proportions", (events1, n1), (events2, n2), **chosen.options)
    if most > 1e3 or chosen.theories:
        return Case(code)
    curve = likelihoods.odds_ratio(events1, n1, events2, n2)
    return Case(code, chosen.exact("log_odds_ratio", curve, likelihoods.student(0, 1, math.inf), 0))


MAKERS = {"two_proportions": two_proportions}
