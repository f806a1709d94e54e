"""Awkward meta-analyses."""

import math

import numpy as np
from scipy import special

from validation.extremes import likelihoods
from validation.extremes.cases import Case, Code, call, listed, magnitude, near, pick, size, unit
from validation.extremes.exact import POSITIVE
from validation.extremes.means import CAUCHY
from validation.extremes.options import Place, choose


def _studies(rng):
    """Effects that are alike, identical, far apart or have one outlier, with unlike precisions."""
    count, typical, spread = size(rng, 2, 40), magnitude(rng, 1e-3, 3), pick(rng, 1, 3, 100)
    ses = [magnitude(rng, typical / spread, typical * spread) for _ in range(count)]
    tau, mu = pick(rng, 0, 0.2, 10), pick(rng, 0, 0.3, -20)
    effects = rng.normal(mu, np.hypot(ses, tau) * pick(rng, 1, 1, 1, 0))
    effects[0] += pick(rng, 0, 0, 0, 50 * typical)
    return [near(effect, typical) for effect in effects], ses


def _places(centre, width, spread, count):
    tau = Place(spread, spread / math.sqrt(count), None, POSITIVE)
    return {"mu": Place(centre, width), "tau": tau}


def meta(rng):
    effects, ses = _studies(rng)
    curve = likelihoods.average_effect(effects, ses, 1, 0.15)
    spread = float(np.std(effects)) + min(ses)
    chosen = choose(rng, _places(curve.centre, curve.width, spread, len(ses))).sometimes_vague(rng)
    code = call("ff.meta", effects, ses, "smd", **chosen.options)
    return Case(code, chosen.exact("mu", curve, CAUCHY, 0.0))


def meta_means(rng):
    count, scale = size(rng, 2, 15), unit(rng)
    arms = [
        column
        for shift in (pick(rng, 0, 0.5, 100), 0)
        for column in (
            [size(rng, 2, 1e6) for _ in range(count)],
            [near(scale * rng.normal(shift), scale) for _ in range(count)],
            [scale * magnitude(rng, 0.1, 10) for _ in range(count)],
        )
    ]
    return Case(call("ff.meta_means", *arms, pick(rng, "smd", "md")))


def _arms(rng):
    """Rare or universal events, tiny or huge arms, and effects from nil to total."""
    count, most = size(rng, 2, 25), pick(rng, 30, 1e3, 1e6)
    sizes = np.array([size(rng, 1, most) for _ in range(2 * count)]).reshape(2, count)
    baselines = rng.normal(pick(rng, 0, -2, -7, 5), pick(rng, 0, 0.5, 3), count)
    effects = rng.normal(pick(rng, 0, 0.5, -6), pick(rng, 0, 0.3, 3), count)
    events = rng.binomial(sizes, special.expit([baselines + effects, baselines]))
    return [listed(column) for column in (events[0], sizes[0], events[1], sizes[1])]


def meta_binary(rng):
    arms = _arms(rng)
    chosen = choose(rng, _places(0.3, 0.3, 0.3, len(arms[0]))).sometimes_vague(rng)
    return Case(call("ff.meta_binary", *arms, **chosen.options))


def meta_follow_ups(rng):
    effects, ses = _studies(rng)
    fitted = call("ff.meta", effects[:12], ses[:12], "smd")
    if rng.random() < 0.25:
        fitted = call("ff.meta_binary", *(column[:6] for column in _arms(rng)))
    elif len(ses) > 4 and rng.random() < 0.3:
        scale = unit(rng)
        years = [scale * (2000 + index % 7) for index in range(len(ses))]
        moderator = pick(rng, years, ["ab"[index % 2] for index in range(len(ses))])
        return Case(call("ff.meta", effects, ses, "smd", moderators={"m": moderator}))
    methods = "model_average", "publication_bias", "cumulative", "leave_one_out", "prior_grid"
    return Case(Code(f"{fitted}.{pick(rng, *methods)}()"))


MAKERS = {
    "meta": meta,
    "meta_means": meta_means,
    "meta_binary": meta_binary,
    "meta_follow_ups": meta_follow_ups,
}
