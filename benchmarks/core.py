"""Proportions, means and the engine.

The reference for a Bayes factor is Rouder's integral over g, by `scipy.integrate.quad`.
`pingouin.ttest` gives no posterior, and its Bayes factor assumes equal variances, so only p is
compared there. The sensitivity curve is timed against ten runs of the analysis that it varies.
"""

import math

import numpy as np
import pandas as pd
from scipy import integrate, stats

import fourfold as ff
from benchmarks.harness import Job, csv, python_peer, r_peer

SCALE = math.sqrt(0.5)
LOOPED = 500
INFORMED = stats.t(3, 0.35, 0.1)


def rouder(t, n1, n2):
    size, df = n1 * n2 / (n1 + n2), n1 + n2 - 2

    def term(log_g):
        spread = 1 + size * SCALE**2 * math.exp(log_g)
        fit = math.log1p(t * t / df) - math.log1p(t * t / (spread * df))
        return math.exp(0.5 * ((df + 1) * fit - math.log(spread) - log_g - math.exp(-log_g)))

    return math.log(integrate.quad(term, -8, 40, epsabs=0, epsrel=1e-12)[0] / math.tau**0.5)


def four_cells(parameter):
    hdi = parameter.posterior.hdi()
    return {
        "p": parameter.test.p,
        "ci": (parameter.estimate.ci.low, parameter.estimate.ci.high),
        "log_bf10": parameter.evidence.log_bf10,
        "hdi": (hdi.low, hdi.high),
    }


def reported_t(size, rng):
    return float(rng.uniform(1.5, 3.5)), size, size + 3


def from_t(study, **options):
    t, n1, n2 = study
    return ff.from_t(t, n1=n1, n2=n2, **options)


def pingouin_bayes_factor(study):
    import pingouin

    return {"log_bf10": math.log(pingouin.bayesfactor_ttest(*study, r=SCALE))}


def two_groups(size, rng):
    return rng.normal(100 + 40 / size**0.5, 15, size), rng.normal(100, 12, size)


def long_file(groups):
    names = np.repeat(["drug", "placebo"], len(groups[0]))
    return csv({"score": np.concatenate(groups), "group": names})


def pingouin_ttest(groups, **options):
    import pingouin

    return {"p": pingouin.ttest(*groups, **options)["p_val"].iloc[0]}


def many_t(size, rng):
    counts = rng.integers(5, 500, (2, size))
    return pd.DataFrame({"t": rng.normal(1, 2, size), "n1": counts[0], "n2": counts[1]})


def batch(table):
    return {"log_bf10": ff.batch.from_t(table.t, n1=table.n1, n2=table.n2)["log_bf10"]}


def leading(table):
    return table.head(LOOPED).itertuples(index=False)


def pingouin_loop(table):
    return {"log_bf10": [pingouin_bayes_factor(row)["log_bf10"] for row in leading(table)]}


def counts(size, rng):
    return int(rng.binomial(size, 0.5 + size**-0.5)), size


def pingouin_proportion(study):
    import pingouin

    test = stats.binomtest(*study)
    log_bf10 = math.log(pingouin.bayesfactor_binom(*study))
    return {"p": test.pvalue, "ci": tuple(test.proportion_ci()), "log_bf10": log_bf10}


def informed_by_quadrature(study):
    t, n1, n2 = study
    df, root = n1 + n2 - 2, math.sqrt(n1 * n2 / (n1 + n2))

    def joint(d):
        return stats.nct.pdf(t, df, d * root) * INFORMED.pdf(d)

    marginal = integrate.quad(joint, (t - 7) / root, (t + 7) / root)[0]
    return {"log_bf10": math.log(marginal / stats.t.pdf(t, df))}


def t_for_r(study):
    return dict(zip(("t", "n1", "n2"), study, strict=True))


def regions(study):
    found = from_t(study).compare({"inside": (-0.1, 0.1), "outside": ff.outside(-0.1, 0.1)})
    return {"log_bf": found.log_evidence["inside"] - found.log_evidence["outside"]}


def ten_analyses(groups):
    for _ in range(10):
        four_cells(ff.two_means(*groups))


def sensitivity_curve(groups):
    return {"curve": ff.two_means(*groups).sensitivity().curve.log_bf10}


def sequence(pairs):
    return {"last": ff.paired_means(*pairs).sequence().rows()[-1]["log_bf10"]}


def pingouin_sequence(pairs):
    import pingouin

    for count in range(2, len(pairs[0]) + 1):
        last = pingouin.ttest(pairs[0][:count], pairs[1][:count], paired=True, r=SCALE)
    return {"last": math.log(float(last["BF10"].iloc[0]))}


def interim_looks(study):
    t, n, _ = study
    result = ff.from_t(t, n, stopping=ff.stop.looks([n // 3, 2 * n // 3, n], boundary="pocock"))
    return {"p": result.test.p, "low": result.estimate.ci.low}


BATCH = {
    "unit": "rows",
    "make": many_t,
    "library": batch,
    "goal": 100,
    "reference": lambda table: {"log_bf10": [rouder(*row) for row in leading(table)]},
    "peers": [
        python_peer("pingouin", ["pingouin"], pingouin_loop, fraction=lambda rows: LOOPED / rows)
    ],
}

JOBS = [
    Job(
        "One Bayes factor from t",
        size=30,
        unit="per group",
        goal=2,
        make=reported_t,
        library=lambda study: {"log_bf10": from_t(study).evidence.log_bf10},
        command=lambda study: ["from-t", study[0], "--n1", study[1], "--n2", study[2]],
        reference=lambda study: {"log_bf10": rouder(*study)},
        peers=[
            python_peer("pingouin", ["pingouin"], pingouin_bayes_factor),
            r_peer(
                "BayesFactor",
                ["BayesFactor"],
                "list(log_bf10 = ttest.tstat(input$t, input$n1, input$n2)$bf)",
                t_for_r,
            ),
        ],
    ),
    Job(
        "Two means, four cells",
        size=50,
        unit="per group",
        goal=2,
        make=two_groups,
        library=lambda groups: four_cells(ff.two_means(*groups)),
        command=lambda groups: ["two-means", long_file(groups), "score ~ group"],
        reference=lambda groups: {"p": stats.ttest_ind(*groups, equal_var=False).pvalue},
        peers=[python_peer("pingouin", ["pingouin"], lambda x: pingouin_ttest(x, correction=True))],
    ),
    Job(
        "Paired means, four cells",
        size=50,
        unit="pairs",
        goal=2,
        make=two_groups,
        library=lambda pairs: four_cells(ff.paired_means(*pairs)),
        reference=lambda pairs: {"p": stats.ttest_rel(*pairs).pvalue},
        peers=[python_peer("pingouin", ["pingouin"], lambda x: pingouin_ttest(x, paired=True))],
    ),
    Job(
        "Two means, large samples",
        size=500_000,
        unit="per group",
        goal=2,
        make=two_groups,
        library=lambda groups: four_cells(ff.two_means(*groups)),
        reference=lambda groups: {"p": stats.ttest_ind(*groups, equal_var=False).pvalue},
        memory_goal=lambda groups: 2 * sum(group.nbytes for group in groups),
        peers=[python_peer("pingouin", ["pingouin"], lambda x: pingouin_ttest(x, correction=True))],
    ),
    Job(
        "One proportion, four cells",
        size=50,
        unit="trials",
        goal=2,
        make=counts,
        library=lambda study: four_cells(ff.proportion(*study)),
        command=lambda study: ["proportion", *study],
        peers=[python_peer("pingouin and SciPy", ["pingouin"], pingouin_proportion)],
    ),
    Job(
        "Bayes factor with an informed prior",
        size=30,
        unit="per group",
        goal=2,
        make=reported_t,
        library=lambda study: {"log_bf10": from_t(study, prior=INFORMED).evidence.log_bf10},
        # SciPy's noncentral t overflows at the larger size.
        peers=[python_peer("SciPy", ["scipy.stats"], informed_by_quadrature, usual_only=True)],
    ),
    Job(
        "Interval hypotheses",
        size=30,
        unit="per group",
        goal=2,
        make=reported_t,
        library=regions,
        peers=[
            r_peer(
                "BayesFactor",
                ["BayesFactor"],
                "bf <- function(outside) ttest.tstat(input$t, input$n1, input$n2, c(-0.1, 0.1), "
                "complement = outside)$bf; list(log_bf = bf(FALSE) - bf(TRUE))",
                t_for_r,
            )
        ],
    ),
    Job(
        "Sensitivity curve of 100 points",
        size=50,
        unit="per group",
        goal=1,
        make=two_groups,
        library=sensitivity_curve,
        peers=[python_peer("ten analyses", ["fourfold"], ten_analyses)],
    ),
    Job(
        "Evidence after each observation",
        size=30,
        unit="pairs",
        goal=2,
        make=two_groups,
        library=sequence,
        peers=[python_peer("pingouin", ["pingouin"], pingouin_sequence)],
    ),
    Job(
        "Posterior predictive check",
        size=50,
        unit="per group",
        make=two_groups,
        library=lambda groups: {"rows": ff.two_means(*groups).check().rows()},
    ),
    Job("p and CI after interim looks", 60, "values", reported_t, interim_looks),
    Job(
        "Batch of Bayes factors",
        size=10_000,
        command=lambda table: ["batch", csv(table)],
        **BATCH,
    ),
    Job(
        "Large batch of Bayes factors",
        size=1_000_000,
        memory_goal=lambda table: 1e9 - table.memory_usage().sum(),
        **BATCH,
    ),
]
