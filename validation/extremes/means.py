"""Awkward inputs for one proportion, estimates and means."""

import math
from functools import partial

from validation.extremes import likelihoods
from validation.extremes.cases import (
    Case,
    Code,
    call,
    count,
    magnitude,
    near,
    pick,
    score,
    short,
    size,
    some,
    unit,
)
from validation.extremes.data import SHAPES
from validation.extremes.exact import FLAT, POSITIVE, Exact
from validation.extremes.options import SIDES, Place, choose

CAUCHY = likelihoods.student(0.0, math.sqrt(0.5), 1)


def proportion(rng):
    trials = size(rng, 1, 1e9)
    successes, null = count(rng, trials), pick(rng, 0.5, 0.5, 0.3, 1e-6, 0.999)
    curve = likelihoods.binomial(successes, trials)
    chosen = choose(rng, {"proportion": Place(curve.centre, curve.width, null, (0.0, 1.0))})
    tails = partial(likelihoods.binomial_tails, successes, trials, null)
    return Case(
        call("ff.proportion", successes, trials, null=null, **chosen.options),
        chosen.exact("proportion", curve, FLAT, null, log_tails=tails),
    )


def effect(rng):
    se, df = unit(rng), pick(rng, math.inf, math.inf, 1, 2.5, 30, 1e6)
    null = short(pick(rng, 0, 0, 1e6) * se)
    estimate = null + se * score(rng)
    chosen = choose(rng, {"effect": Place(estimate, se, null)})
    tails = partial(likelihoods.student_tails, (estimate - null) / se, df)
    return Case(
        call("ff.effect", estimate, se, df, null=null, **chosen.options),
        chosen.exact("effect", likelihoods.student(estimate, se, df), None, null, log_tails=tails),
    )


def _reported(rng):
    t, n1, n2 = score(rng), size(rng, 2, 1e7), some(rng, 0.5, size(rng, 2, 1e7))
    if n2 is None:
        return t, {"n": n1}, likelihoods.noncentral_t(t, n1 - 1, n1), n1 - 1
    df = n1 + n2 - 2
    return t, {"n1": n1, "n2": n2}, likelihoods.noncentral_t(t, df, n1 * n2 / (n1 + n2)), df


def default_t(rng):
    """The default Bayes factor on each side, for n from 2 to 1e7 and |t| up to 5,000."""
    (t, sizes, curve, df), side = _reported(rng), pick(rng, *SIDES)
    exact = Exact(curve, [CAUCHY], 0.0, SIDES[side], partial(likelihoods.student_tails, t, df))
    return Case(call("ff.from_t", t, **sizes, alternative=side), {"d": exact})


def from_t(rng):
    t, sizes, curve, df = _reported(rng)
    chosen = choose(rng, {"d": Place(curve.centre, curve.width)})
    tails = partial(likelihoods.student_tails, t, df)
    return Case(
        call("ff.from_t", t, **sizes, **chosen.options),
        chosen.exact("d", curve, CAUCHY, 0.0, log_tails=tails),
    )


def _sample(rng, n, mean, sd, raw):
    if raw or (n < 2000 and rng.random() < 0.5):
        return call("values", n, mean, sd, pick(rng, *SHAPES), int(rng.integers(1000)))
    return call("ff.Summary", n=n, mean=mean, sd=sd)


def _chosen(rng, places, least):
    return choose(rng, places).sometimes_vague(rng) if least >= 4 else choose(rng, places)


def mean(rng, robust=False):
    n, sd = (size(rng, 5, 3000) if robust else size(rng, 2, 1e7)), unit(rng)
    se, null = sd / math.sqrt(n), short(pick(rng, 0, 0, 1e3) * sd)
    centre = near(null + score(rng) * se, se)
    null_sd = some(rng, 0.4, sd, short(sd * magnitude(rng, 0.01, 100)))
    curve = likelihoods.noncentral_t((centre - null) / se, n - 1, n)
    places = {
        "mean": Place(centre, se, null),
        "d": Place(curve.centre, curve.width),
        "sd": Place(sd, sd / math.sqrt(2 * n), null_sd, POSITIVE),
    }
    chosen = _chosen(rng, places, n)
    data = _sample(rng, n, centre, sd, robust)
    code = call(
        "ff.mean", data, null=null, null_sd=null_sd, robust=robust or None, **chosen.options
    )
    if robust or "Summary" not in data:
        return Case(code)
    exact = chosen.exact("d", curve, CAUCHY, 0.0)
    exact |= chosen.exact("mean", likelihoods.student(centre, se, n - 1), None, null)
    if null_sd and not isinstance(chosen.options.get("alternative"), str):
        exact |= chosen.exact("sd", likelihoods.spread(sd, n - 1), None, null_sd)
    return Case(code, exact)


def paired_means(rng, robust=False):
    n, sd = size(rng, 5 if robust else 2, 3000), unit(rng)
    se = sd / math.sqrt(n)
    centre = near(score(rng) * se, se)
    curve = likelihoods.noncentral_t(centre / se, n - 1, n)
    places = {"difference": Place(centre, se), "d": Place(curve.centre, curve.width)}
    options = _chosen(rng, places, n).options
    before = _sample(rng, n, short(pick(rng, 0, 1e6) * sd), short(pick(rng, 1, 100) * sd), True)
    after = Code(f"{before} + {_sample(rng, n, centre, sd, True)}")
    return Case(call("ff.paired_means", after, before, robust=robust or None, **options))


def two_means(rng, equal=False, robust=False):
    least, most = (5, 3000) if robust else (2, pick(rng, 1e3, 1e7))
    n1, n2, sd1 = size(rng, least, most), size(rng, least, most), unit(rng)
    sd2 = short(sd1 * pick(rng, 1, magnitude(rng, 0.3, 3), magnitude(rng, 1e-4, 1e4)))
    df, effective = n1 + n2 - 2, n1 * n2 / (n1 + n2)
    pooled = math.sqrt(((n1 - 1) * sd1**2 + (n2 - 1) * sd2**2) / df)
    se = pooled / math.sqrt(effective) if equal else math.sqrt(sd1**2 / n1 + sd2**2 / n2)
    second = short(pick(rng, 0, 0, 1e6) * se)
    first = near(second + score(rng) * se, se)
    difference = first - second
    sd = pooled if equal else math.sqrt((sd1**2 + sd2**2) / 2)
    places = {
        "difference": Place(difference, se),
        "d": Place(difference / sd, math.hypot(se, difference / math.sqrt(2 * df)) / sd),
    }
    if not equal:
        places["sd_ratio"] = Place(sd1 / sd2, sd1 / sd2 / math.sqrt(min(n1, n2)), 1.0, POSITIVE)
    chosen = _chosen(rng, places, min(n1, n2))
    groups = _sample(rng, n1, first, sd1, robust), _sample(rng, n2, second, sd2, robust)
    model = {"variances": "equal" if equal else None, "robust": robust or None}
    code = call("ff.two_means", *groups, **model, **chosen.options)
    if robust or not all("Summary" in group for group in groups) or not (equal or most == 1e3):
        return Case(code)
    if not equal:
        curve = likelihoods.unequal_variances(difference, n1, sd1, n2, sd2)
        return Case(code, chosen.exact("d", curve, CAUCHY, 0.0))
    return Case(
        code,
        chosen.exact("d", likelihoods.noncentral_t(difference / se, df, effective), CAUCHY, 0.0)
        | chosen.exact("difference", likelihoods.student(difference, se, df), None, 0.0),
    )


MAKERS = {
    "proportion": proportion,
    "effect": effect,
    "default_t": default_t,
    "from_t": from_t,
    "mean": mean,
    "paired_means": paired_means,
    "two_means": two_means,
    "two_means_equal": partial(two_means, equal=True),
    "mean_robust": partial(mean, robust=True),
    "paired_means_robust": partial(paired_means, robust=True),
    "two_means_robust": partial(two_means, robust=True),
}
