"""Awkward plans, each held against a plain simulation of itself where it claims to be exact."""

import math
from functools import partial

from validation.extremes import data
from validation.extremes.cases import Case, Code, call, pick, short, size, unit
from validation.extremes.reading import require

_RUNS = 300


def _summarised(rng):
    """An analysis of a few statistics, the parameter in question, and the truth."""
    effect, chance = pick(rng, 0.0, 0.01, 0.5, -5.0), pick(rng, 0.5, 0.6, 1e-4, 0.999)
    d = pick(rng, effect, effect, call("stats.norm", effect, pick(rng, 0.001, 0.2, 5)))
    return pick(
        rng,
        ("proportion", "proportion", {"proportion": chance}),
        ("mean", "d", {"d": d}),
        ("paired_means", "d", {"d": d}),
        ("two_means", "d", {"d": d}),
        ("correlation", "rho", {"rho": short(0.99 * math.tanh(effect))}),
        ("two_proportions", "log_odds_ratio", {"proportion2": chance, "log_odds_ratio": effect}),
    )


def _plan(rng, analysis, name, truth):
    """The analysis, the keywords and the goal of a plan."""
    goal = pick(
        rng,
        call("ff.goals.p_below", pick(rng, 0.05, 1e-8)),
        call(f"ff.goals.bf_{pick(rng, 'alternative', 'null')}", pick(rng, 3, 1000)),
        call(f"ff.goals.{pick(rng, 'hdi', 'ci')}_width", pick(rng, 0.05, 1), on=name),
        call(f"ff.goals.rope_{pick(rng, 'accept', 'reject', 'decided')}", on=name),
    )
    null = 0.5 if analysis == "proportion" else 0.0
    options = None if analysis == "meta" else {"rope": {name: (null - 0.1, null + 0.1)}}
    return Code(f"ff.{analysis}"), {"truth": truth, "options": options, "workers": 1}, goal


def power(rng):
    analysis, keywords, goal = _plan(rng, *_summarised(rng))
    rule = call("ff.stop.when", goal, min_n=4, max_n=40, every=pick(rng, 1, 12))
    design = pick(rng, {"stopping": rule}, *[{"n": size(rng, 3, 1e5)}] * 3)
    code = partial(call, "ff.power", analysis, goals=goal, runs=_RUNS, **design, **keywords)
    return Case(code(), verify=partial(_as_simulated, code(exact=False)))


def _as_simulated(code, plan):
    (stated,) = plan.probability.values()
    require(0 <= stated <= 1, "a plan's probability is out of range", stated)
    if plan.exact:
        (simulated,) = data.run(code).probability.values()
        allowed = 5 * math.sqrt(stated * (1 - stated) / _RUNS) + 4 / _RUNS
        close = abs(simulated - stated) < allowed
        require(close, "exact and simulated power disagree", stated, simulated)


def power_of_models(rng):
    """Plans in which every simulated study is analysed in full."""
    effect = pick(rng, 0.0, 0.5, -5.0)
    earlier = call("ff.meta", [effect, 0.1, 0.3], [pick(rng, 0.001, 0.2), 0.3, 2.0], "smd")
    earlier = Code(f"{earlier[:-1]}, rope=(-0.1, 0.1))")
    slopes = {"x": effect, "z": 0.2, "sigma": pick(rng, 1e-4, 1.0, 1e4)}
    model = pick(rng, ("regression", "x", slopes), ("meta", "mu", earlier))
    analysis, keywords, goal = _plan(rng, *model)
    return Case(call("ff.power", analysis, n=size(rng, 6, 3000), goals=goal, runs=20, **keywords))


def power_of_trials(rng):
    sd, effect = unit(rng), pick(rng, 0.0, 0.5, -5.0)
    means = {"drug": {"pre": sd, "post": sd * (1 + effect)}, "none": {"pre": sd, "post": sd}}
    truth = {"means": means, "sd": sd, "correlation": pick(rng, 0.0, 0.5, 0.999, -0.9)}
    analysis, keywords, goal = _plan(rng, "anova", "d", truth)
    keywords["options"] |= {"formula": "y ~ arm * time", "within": "time"}
    keywords["contrast"] = {"arm": ("drug", "none"), "time": ("post", "pre")}
    keywords |= {"n": size(rng, 4, 3000), "dropout": pick(rng, 0.0, 0.3), "runs": _RUNS}
    code = partial(call, "ff.power", analysis, goals=goal, **keywords)
    return Case(code(), verify=partial(_as_simulated, code(exact=False)))


def sample_size(rng):
    analysis, keywords, goal = _plan(rng, *_summarised(rng))
    wanted = pick(rng, 0.1, 0.8, 0.99)
    code = call("ff.sample_size", analysis, goal=goal, probability=wanted, **keywords)
    return Case(code, verify=_reaches_its_target)


def _reaches_its_target(found):
    reached = found.probability + 3 * found.error >= found.target
    require(reached, "a sample size misses its target", found.n, found.probability)


MAKERS = {
    "power": power,
    "power_of_models": power_of_models,
    "power_of_trials": power_of_trials,
    "sample_size": sample_size,
}
