"""Awkward hypotheses, intentions, batches and plans."""

import math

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
)
from validation.extremes.options import KINDS, Place, awkward_prior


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
    table = call("ff.batch.from_t", t, n, alternative=side, posterior=posterior)
    return Case(Code(f"{table}.select_dtypes('number').to_string()"))


def _plan(rng):
    """An analysis, and the keywords and goal of a plan for it."""
    effect = pick(rng, 0.0, 0.01, 0.5, -5.0)
    analysis, name, truth = pick(
        rng,
        ("proportion", "proportion", pick(rng, 0.5, 0.6, 1e-4, 0.999)),
        ("mean", "d", effect),
        ("paired_means", "d", effect),
        ("two_means", "d", effect),
        ("correlation", "rho", short(0.99 * math.tanh(effect))),
    )
    null = 0.5 if analysis == "proportion" else 0.0
    if name == "d" and rng.random() < 0.3:
        truth = call("stats.norm", truth, pick(rng, 0.001, 0.2, 5))
    goal = pick(
        rng,
        call("ff.goals.p_below", pick(rng, 0.05, 1e-8)),
        call(f"ff.goals.bf_{pick(rng, 'alternative', 'null')}", pick(rng, 3, 1000)),
        call(f"ff.goals.{pick(rng, 'hdi', 'ci')}_width", pick(rng, 0.05, 1), on=name),
        call(f"ff.goals.rope_{pick(rng, 'accept', 'reject', 'decided')}"),
    )
    options = {"rope": {name: (null - 0.1, null + 0.1)}}
    return Code(f"ff.{analysis}"), {"truth": {name: truth}, "options": options, "workers": 1}, goal


def power(rng):
    analysis, keywords, goal = _plan(rng)
    rule = call("ff.stop.when", goal, min_n=4, max_n=40, every=pick(rng, 1, 12))
    design = pick(rng, {"stopping": rule}, *[{"n": size(rng, 3, 1e5)}] * 3)
    return Case(call("ff.power", analysis, goals=goal, runs=100, **design, **keywords))


def sample_size(rng):
    analysis, keywords, goal = _plan(rng)
    wanted = pick(rng, 0.1, 0.8, 0.99)
    return Case(call("ff.sample_size", analysis, goal=goal, probability=wanted, **keywords))


MAKERS = {
    "compare": compare,
    "intentions": intentions,
    "batch": batch,
    "power": power,
    "sample_size": sample_size,
}
