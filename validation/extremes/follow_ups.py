"""Awkward hypotheses, intentions, priors, batches and draws."""

import math
from functools import partial

import numpy as np

import fourfold as ff
from validation.extremes.cases import (
    Case,
    Code,
    call,
    count,
    magnitude,
    pick,
    score,
    short,
    size,
    some,
    unit,
)
from validation.extremes.options import KINDS, Place, awkward_prior, choose
from validation.extremes.reading import require


def compare(rng):
    t, n, reach = score(rng), size(rng, 2, 1e7), magnitude(rng, 1e-3, 10)
    place = Place(t / math.sqrt(n), math.sqrt((1 + t * t / (2 * n)) / n))
    hypotheses = {
        "point": pick(rng, 0, place.step(1)),
        "small": (-reach, reach),
        "large": call("ff.outside", -reach, reach),
        "positive": (0, math.inf),
        "theory": awkward_prior(rng, place, pick(rng, *KINDS)).code,
    }
    kept = {name: hypotheses[name] for name in rng.permutation(list(hypotheses))[:3].tolist()}
    return Case(Code(f"{call('ff.from_t', t, n)}.{call('compare', kept)}"))


def intentions(rng):
    n = size(rng, 6, 1e4)
    boundary = pick(rng, "pocock", "obrien-fleming", "unadjusted")
    stopping = pick(
        rng,
        call("ff.stop.duration", expected_n=short(n * magnitude(rng, 0.3, 3))),
        call("ff.stop.looks", [n // 3, n, 2 * n][: pick(rng, 2, 3)], boundary=boundary),
    )
    side = some(rng, 0.3, "greater", "less")
    if rng.random() < 0.5:
        return Case(call("ff.from_t", score(rng, 100), n, stopping=stopping, alternative=side))
    successes = count(rng, n)
    ends = ["successes"] * (successes > 0) + ["failures"] * (successes < n)
    stopping = pick(rng, stopping, call(f"ff.stop.{pick(rng, *ends)}"))
    null = pick(rng, 0.5, 0.01)
    return Case(call("ff.proportion", successes, n, null=null, stopping=stopping, alternative=side))


def batch(rng):
    t, n = [score(rng) for _ in range(5)], [size(rng, 2, 1e7) for _ in range(5)]
    side, posterior = some(rng, 0.5, "greater", "less"), some(rng, 0.3, True)
    code = call("ff.batch.from_t", t, n, alternative=side, posterior=posterior)
    return Case(code, verify=partial(_as_one_by_one, t, n, side))


def _as_one_by_one(t, n, side, table):
    for row, *study in zip(table.itertuples(), t, n, strict=True):
        alone = ff.from_t(*study, alternative=side)
        found, right = (row.log_p, row.log_bf10), (alone.test.log_p, alone.evidence.log_bf10)
        require(np.allclose(found, right, 1e-12, 1e-7), "a batch and from_t disagree", found, right)


def built_priors(rng):
    """From ``ff.priors``, or from an earlier study that may conflict with this one."""
    centre, width = score(rng, 30), magnitude(rng, 1e-3, 30)
    prior = pick(
        rng,
        call("ff.priors.moment", width),
        call("ff.priors.from_mode", centre, width),
        call("ff.priors.from_mode", abs(centre) + 0.01, width, (0, math.inf)),
        call("ff.priors.from_quantiles", {0.05: centre, pick(rng, 0.06, 0.95): centre + width}),
        call("ff.priors.from_log_density", Code(f"lambda x: -(x / {width}) ** 4"), [0]),
        Code(f"{call('ff.from_t', score(rng), size(rng, 2, 1e7))}.posterior"),
    )
    return Case(call("ff.from_t", score(rng), size(rng, 2, 1e7), prior=prior))


def from_draws(rng):
    n, sd = size(rng, 4000, 1e5), unit(rng)
    centre = short(pick(rng, 0, 1, 1e6) * sd)
    shape = pick(rng, "normal", "outlier", "heavy", "skewed", "two peaks", "bounded")
    draws = call("values", n, centre, sd, shape, int(rng.integers(1000)))
    options = choose(rng, {"x": Place(centre, sd, centre)}).options
    shared = {name: options.get(name) for name in ("rope", "level")}
    return Case(call("ff.from_draws", {"x": draws}, **shared))


MAKERS = {
    "compare": compare,
    "intentions": intentions,
    "built_priors": built_priors,
    "batch": batch,
    "from_draws": from_draws,
}
