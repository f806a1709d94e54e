"""Student-t means, and draws from other samplers.

The samplers fit the same model, under Kruschke's priors, to an effective size of 10,000: of the
difference alone, or of each of four parameters. Each is timed on a shorter run, which is scaled by
the size that it reached. Only their sampling is timed, without compiling or warming up. The error
is their distance from fourfold's HDI of the difference, which is mostly their Monte Carlo error.
"""

import json
import time
from dataclasses import replace

import numpy as np

import fourfold as ff
from benchmarks.harness import Job, Timing, csv, python_peer, r_peer
from fourfold.analyses.draws.diagnostics import effective_size

EFFECTIVE_SIZE = 10_000

JAGS_MODEL = """model {
    for (i in 1:length(y)) { y[i] ~ dt(mu[group[i]], 1 / sigma[group[i]]^2, excess + 1) }
    for (j in 1:2) {
        mu[j] ~ dnorm(centre, 1 / (1000 * spread)^2)
        sigma[j] ~ dunif(spread / 1000, 1000 * spread)
    }
    excess ~ dexp(1 / 29)
}"""

JAGS_RUN = f"""
data <- c(input, centre = mean(input$y), spread = sd(input$y))
start <- list(sigma = rep(data$spread, 2), .RNG.name = "base::Mersenne-Twister", .RNG.seed = 1)
model <- jags.model(textConnection({json.dumps(JAGS_MODEL)}), data, start, quiet = TRUE)
watched <- c("excess", "mu", "sigma")
seconds <- system.time(draws <- coda.samples(model, watched, 8000, progress.bar = "none"))
list(seconds = c(seconds[[3]], seconds[[1]]), draws = t(as.matrix(draws)))
"""


def two_groups(size, rng):
    return 103 + 3 * rng.standard_t(4, size), 100 + 2 * rng.standard_t(4, size)


def long_form(groups):
    return {"y": np.concatenate(groups), "group": np.repeat([1, 2], len(groups[0]))}


def command(groups, *options):
    return ["two-means", csv(long_form(groups)), "y ~ group", "--robust", *options]


def hdi_of(parameter):
    hdi = parameter.posterior.hdi()
    return hdi.low, hdi.high


def vague_difference(groups):
    return {"hdi": hdi_of(ff.two_means(*groups, robust=True, prior="kruschke"))}


def vague_posteriors(groups):
    result = ff.two_means(*groups, robust=True, prior="kruschke")
    return {p.name: hdi_of(p) for p in result.parameters} | {"hdi": hdi_of(result)}


def four_cells(result):
    return {"p": result.test.p, "log_bf10": result.evidence.log_bf10, "hdi": hdi_of(result)}


def time_jags(groups, cpu):
    found = JAGS.time(groups, cpu).answer
    return found["seconds"][cpu], np.array(found["draws"])[:, None]


def time_nutpie(groups, cpu):
    import nutpie
    import pymc as pm

    y, group = long_form(groups).values()
    spread = y.std(ddof=1)
    with pm.Model() as model:
        mu = pm.Normal("mu", y.mean(), 1000 * spread, shape=2)
        sigma = pm.Uniform("sigma", spread / 1000, 1000 * spread, shape=2)
        nu = 1 + pm.Exponential("excess", 1 / 29)
        pm.StudentT("y", nu=nu, mu=mu[group - 1], sigma=sigma[group - 1], observed=y)
    compiled = nutpie.compile_pymc_model(model)
    clock, times = time.process_time if cpu else time.perf_counter, []
    # Short and long runs share their warm-up, so their difference is sampling alone.
    for draws in (10, 10, 10_010):
        start = clock()
        trace = nutpie.sample(compiled, draws=draws, chains=2, seed=1, progress_bar=False)
        times.append(clock() - start)
    kept = trace.posterior.dataset.isel(draw=slice(10, None)).transpose(..., "chain", "draw")
    return times[2] - times[1], [kept["excess"].values, *kept["mu"].values, *kept["sigma"].values]


def sampling(peer, timer, every):
    """A peer whose time is scaled to the effective size. Two jobs share each of its runs."""

    def timed(groups, cpu):
        key = timer, groups[0].tobytes()
        if key not in RUNS:
            RUNS[key] = timer(groups, cpu)
        seconds, (excess, mu1, mu2, sd1, sd2) = RUNS[key]
        others = [(mu1 - mu2) / np.hypot(sd1, sd2), np.log(sd1 / sd2), np.log1p(excess)]
        reached = min(map(effective_size, [mu1 - mu2, *others * every]))
        return Timing(seconds * EFFECTIVE_SIZE / reached, {"hdi": hdi_of(ff.from_draws(mu1 - mu2))})

    return replace(peer, time=timed)


RUNS = {}
JAGS = r_peer("JAGS", ["rjags"], JAGS_RUN, long_form, usual_only=True)
NUTPIE = python_peer("nutpie", ["nutpie", "pymc"], None)


def chains(size, rng):
    return {f"b{place}": rng.normal(size=(4, 1000)) for place in range(size)}


def summarised(draws):
    result = ff.from_draws(draws)
    return {"hdi": [hdi_of(p) for p in result.parameters], "r_hat": result.diagnostics.r_hat}


def arviz_summary(draws):
    import arviz as az

    table = az.summary(az.from_dict({"posterior": draws}), ci_kind="hdi", ci_prob=0.95, round_to=9)
    return {"r_hat": table["r_hat"]}


def draws_file(draws):
    columns = {name: values.ravel() for name, values in draws.items()}
    return csv({"chain": np.repeat(range(4), 1000), **columns})


GROUPS = {"size": 30, "unit": "per group", "make": two_groups}

JOBS = [
    *(
        Job(
            f"Robust {name}, against {peer.name}",
            goal=goal,
            library=library,
            command=(lambda groups: command(groups, "--prior", "kruschke")) if every else None,
            peers=[sampling(peer, timer, every)],
            **GROUPS,
        )
        for name, library, every in [
            ("difference, d, ratio and ν", vague_posteriors, True),
            ("difference alone", vague_difference, False),
        ]
        for peer, timer, goal in [(JAGS, time_jags, 500), (NUTPIE, time_nutpie, 10)]
    ),
    Job(
        "Robust two means, four cells",
        library=lambda groups: four_cells(ff.two_means(*groups, robust=True)),
        command=command,
        **GROUPS,
    ),
    Job(
        "Robust paired means, four cells",
        library=lambda pairs: four_cells(ff.paired_means(*pairs, robust=True)),
        **GROUPS | {"unit": "pairs"},
    ),
    Job(
        "Robust two means, large samples",
        library=lambda groups: four_cells(ff.two_means(*groups, robust=True)),
        memory_goal=lambda groups: 4 * sum(group.nbytes for group in groups),
        **GROUPS | {"size": 1_000_000},
    ),
    Job(
        "HDIs and diagnostics of 4,000 draws",
        size=10,
        unit="quantities",
        goal=2,
        make=chains,
        library=summarised,
        command=lambda draws: ["from-draws", draws_file(draws)],
        peers=[python_peer("ArviZ", ["arviz"], arviz_summary)],
    ),
]
