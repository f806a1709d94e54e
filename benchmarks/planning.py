"""Planning.

fourfold runs in one process unless a row says otherwise; nutpie always uses every core.
The sequential studies have d = 0.5, stop at a Bayes factor of
10 or 1/10, and are analysed after every pair from n = 20 to 400. R's loop over `ttest.tstat`
assumes equal variances in both rows, and its error is that of its few studies. The robust studies
have 50 values a group and are judged by BF10 and by the HDI; nutpie's time is for sampling alone,
four chains of 1,000 draws after 1,000 of tuning, without compiling. An exact sample size is set
against 100 analyses of one study of that size, each with its four cells.
"""

import math
from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy import stats

import fourfold as ff
from benchmarks.core import four_cells
from benchmarks.harness import Job, python_peer, r_peer, time_call
from fourfold import goals

IN_R, IN_NUTPIE, ROBUST_N = 100, 5, 50
RULE = ff.stop.when(goals.bf_alternative(10), goals.bf_null(10), min_n=20, max_n=400)
R_LOOP = """
ends <- replicate(input$runs, {
    x <- rnorm(400, 0.5); y <- rnorm(400)
    for (n in 20:400) {
        t <- (mean(x[1:n]) - mean(y[1:n])) / sqrt((var(x[1:n]) + var(y[1:n])) / n)
        if (abs(ttest.tstat(t, n, n)$bf) >= log(10)) break
    }
    n
})
list(log_mean_n = log(mean(ends)))
"""


def as_given(size, rng):
    return size


def sequential(runs, variances):
    options = {"variances": variances}
    plan = ff.power(
        ff.two_means, truth={"d": 0.5}, stopping=RULE, options=options, runs=runs, workers=1
    )
    return {"log_mean_n": math.log(plan.expected_n)}


def sequential_job(variances, size, goal):
    rule = "when(bf_alternative(10), bf_null(10), min_n=20, max_n=400)"
    command = ["power", "two-means", "--truth", "d=0.5", "--stopping", rule, "--workers", 1]
    return Job(
        f"Sequential design, {variances} variances",
        size=size,
        unit="studies",
        goal=goal,
        make=as_given,
        library=partial(sequential, variances=variances),
        command=(lambda runs: [*command, "--runs", runs]) if variances == "unequal" else None,
        command_goal=goal,
        memory_goal=lambda runs: 5e7,
        peers=[LOOP],
    )


def robust(runs, workers=1):
    ff.power(
        ff.two_means,
        truth={"d": 0.5, "nu": 5},
        n=ROBUST_N,
        options={"robust": True, "rope": {"d": (-0.1, 0.1)}},
        goals=[goals.bf_alternative(10), goals.rope_reject()],
        runs=runs,
        workers=workers,
    )


def nutpie_sampling(_, cpu):
    import nutpie
    import pymc as pm

    studies = np.random.default_rng(1).standard_t(5, (IN_NUTPIE, ROBUST_N, 2)) + np.array([0.5, 0])
    with pm.Model() as model:
        scale, share = pm.math.exp(pm.Flat("log_scale")), pm.Beta("share", 1.5, 1.5)
        gap = pm.Cauchy("d", 0, 0.5**0.5) * scale * np.array([0.5, -0.5])
        pm.StudentT(
            "y",
            nu=1 + pm.Exponential("excess", 1 / 29),
            mu=pm.Flat("level") + gap,
            sigma=scale * pm.math.sqrt(2 * pm.math.stack([share, 1 - share])),
            observed=pm.Data("values", studies[0]),
        )
    compiled = nutpie.compile_pymc_model(model)

    def sample():
        for values in studies:
            study = compiled.with_data(values=values)
            nutpie.sample(study, draws=1000, tune=1000, chains=4, seed=1, progress_bar=False)

    nutpie.sample(compiled, draws=10, tune=10, chains=1, seed=1, progress_bar=False)
    return time_call(sample, cpu)


def hundred(analyse):
    return python_peer(
        "100 analyses", ["fourfold"], lambda n: [analyse(n, i) for i in range(100)][-1]
    )


def one_study_of_means(n, index):
    first = ff.Summary(n=n, mean=(index / 25 + 1) * (2 / n) ** 0.5, sd=1.1)
    four_cells(ff.two_means(first, ff.Summary(n=n, mean=0, sd=1))["d"])


def one_count(n, index):
    four_cells(ff.proportion(round(n / 2 + index / 40 * n**0.5), n))


def size_job(name, goal_for, **more):
    """The effect and the goal shrink as the size grows, so that the answer is about that size."""

    def library(n):
        return {"n": ff.sample_size(ff.two_means, truth={"d": 4 / n**0.5}, goal=goal_for(n)).n}

    return Job(
        f"Exact sample size for two means, {name}",
        size=64,
        unit="per group",
        goal=1,
        make=as_given,
        library=library,
        peers=[hundred(one_study_of_means)],
        **more,
    )


def n_for_students_t(size):
    n = np.arange(2, 2 * size)
    power = stats.ncf.sf(stats.f.isf(0.05, 1, 2 * n - 2), 1, 2 * n - 2, 8 * n / size)
    return {"n": n[np.argmax(power >= 0.8)]}


def size_for_counts(n):
    truth = {"proportion": 0.5 + 1.4 / n**0.5}
    ff.sample_size(ff.proportion, truth=truth, goal=goals.bf_alternative(3))


def trial(runs):
    means = {"drug": {"pre": 50, "mid": 47, "end": 44}, "none": {"pre": 50, "mid": 49, "end": 48}}
    ff.power(
        ff.anova,
        truth={"means": means, "sd": 10, "correlation": 0.6},
        options={"formula": "y ~ arm * time", "within": ["time"]},
        contrast={"arm": ("drug", "none"), "time": ("end", "pre")},
        dropout=0.2,
        stopping=replace(RULE, every=10),
        runs=runs,
        workers=1,
    )


def next_study(runs):
    earlier = ff.meta([0.3, 0.1, 0.45, 0.2, 0.35], [0.15, 0.2, 0.18, 0.12, 0.25], measure="smd")
    ff.power(ff.meta, truth=earlier, n=100, goals=goals.bf_alternative(10), runs=runs, workers=1)


def once(peer, studies, time):
    """A peer that runs the same few studies whatever the job's size, so one timing serves all."""
    timing = cache(partial(time, None))
    return replace(peer, time=lambda _, cpu: timing(cpu), fraction=lambda runs: studies / runs)


_LOOP = r_peer("BayesFactor", ["BayesFactor"], R_LOOP, lambda _: {"runs": IN_R})
LOOP = once(_LOOP, IN_R, _LOOP.time)
NUTPIE = once(python_peer("nutpie", ["nutpie", "pymc"], None), IN_NUTPIE, nutpie_sampling)

JOBS = [
    sequential_job("equal", size=10_000, goal=500),
    sequential_job("unequal", size=1000, goal=50),
    Job("Robust two-group studies", 100, "studies", as_given, robust, goal=10, peers=[NUTPIE]),
    Job(
        "Robust two-group studies, on all cores",
        size=100,
        unit="studies",
        goal=10,
        make=as_given,
        library=partial(robust, workers=None),
        peers=[NUTPIE],
    ),
    size_job(
        "p",
        lambda n: goals.p_below(),
        reference=n_for_students_t,
    ),
    size_job("BF10", lambda n: goals.bf_alternative(3)),
    size_job("HDI width", lambda n: goals.hdi_width(5.6 / n**0.5, on="d")),
    Job(
        "Exact sample size for a proportion, with its sawtooth",
        size=90,
        unit="trials",
        goal=1,
        make=as_given,
        library=size_for_counts,
        peers=[hundred(one_count)],
    ),
    Job("Sequential trial with dropout", 1000, "studies", as_given, trial),
    Job("Next study of a meta-analysis", 10_000, "studies", as_given, next_study),
]
