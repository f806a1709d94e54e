"""Factorial, repeated-measures and split-plot designs.

fourfold finds the F table, every model's Bayes factor and each term's inclusion Bayes factor.
`anovaBF` finds the models' Bayes factors alone, at its default 10,000 iterations. The reference is
the full model's log Bayes factor by nested quadrature, which a balanced design allows. On 400
subjects `anovaBF` takes minutes, in proportion to its iterations. So one of its four models is
run for a tenth of them, and that time is multiplied by 40. From an F, BayesFactor gives one cell of
the four.
"""

from functools import partial

from scipy import stats

import fourfold as ff
from benchmarks.harness import Job, csv, r_peer
from tests.anova.exact import balanced_log_evidence, subsets
from tests.anova.trials import fit, simulate

TRIAL = {"a": 3}, {"t": 4}
FOUR_ARMS = {"a": 4}, {"t": 4}
MIXED = {"a": 2, "b": 2}, {"t": 3}
SLOPES = {"a": 2}, {"s": 2, "t": 3}
FOUR_WAY = {"a": 2, "b": 2}, {"s": 2, "t": 2}
CHANGE = {"a": (1, 0), "t": (3, 0)}
LARGEST_EXACT = 1000

ANOVA_BF = """
found <- anovaBF(y ~ {terms} + id, input$data, whichRandom = "id", progress = FALSE)
list(log_bf10 = tail(found@bayesFactor$bf, 1))
"""
ONE_MODEL = """
lmBF(y ~ t + id, input$data, whichRandom = "id", iterations = 1000, progress = FALSE)
list()
"""
EMMEANS = """
model <- aov_car(y ~ a + Error(id / t), input$data)
list(estimate = summary(pairs(emmeans(model, "a"), adjust = "tukey"))$estimate)
"""


def crossed(design):
    return " * ".join(design[0] | design[1])


def as_factors(data):
    labels = [name for name in data if name not in ("x", "y")]
    return {"data": data.astype(dict.fromkeys(labels, str))}


def anova_bf(design):
    code = ANOVA_BF.format(terms=crossed(design))
    return r_peer("anovaBF", ["BayesFactor"], code, as_factors, usual_only=True)


def whole_analysis(design, data):
    result = fit(data, *design)
    return {
        "p": result.table.p,
        "inclusion": [term.evidence.log_bf10 for term in result.parameters],
        "log_bf10": result.models.log_bf10[crossed(design)],
    }


def quadrature(design, data):
    if data.id.nunique() > LARGEST_EXACT:
        return {}
    full = balanced_log_evidence(data, *design, subsets(design[0] | design[1])[1:])
    return {"log_bf10": full - balanced_log_evidence(data, *design, [])}


def command(design, *options):
    def arguments(data):
        repeated = ["--subject", "id", "--within", *design[1]]
        return ["anova", csv(data), f"y ~ {crossed(design)}", *repeated, *options]

    return arguments


def job(name, design, size, lost=0.0, **fields):
    usual = {
        "make": partial(simulate, *design, lost=lost),
        "library": partial(whole_analysis, design),
    }
    return Job(name, size=size, unit="subjects", **usual | fields)


def four_cells(one):
    return one.test.p, one.estimate.ci, one.evidence.log_bf10, one.posterior.hdi()


def contrast(data):
    return {"p": four_cells(fit(data, *TRIAL).contrast(CHANGE, rope=(-0.2, 0.2)))[0]}


def welch(data):
    wide = data.pivot(index=["a", "id"], columns="t", values="y")
    change = wide[3] - wide[0]
    return {"p": stats.ttest_ind(change[1], change[0], equal_var=False).pvalue}


def pairs(data):
    return {"estimate": fit(data, *FOUR_ARMS).pairwise("a", adjust="tukey").to_frame().estimate}


def kruschke(data):
    result = fit(data, *TRIAL, prior="kruschke", estimand="sample")
    result.cell_means().rows()
    result.contrast(CHANGE).posterior.hdi()


def scales_and_order(data):
    result = fit(data, *TRIAL)
    result.sensitivity().rows()
    result.ordering({"a": [0, 1, 2], "t": 3}).rows()


def from_f(reported):
    return {"log_bf10": four_cells(ff.from_f(*reported))[2]}


JOBS = [
    job(
        "Trial of 3 arms × 4 times",
        TRIAL,
        80,
        goal=50,
        peers=[anova_bf(TRIAL)],
        command=command(TRIAL),
    ),
    job(
        "Mixed 2 × 2 × 3",
        MIXED,
        60,
        goal=50,
        peers=[anova_bf(MIXED)],
        command=command(MIXED),
        reference=partial(quadrature, MIXED),
    ),
    job(
        "Large trial of 3 arms × 4 times",
        TRIAL,
        400,
        goal=1000,
        peers=[
            r_peer(
                "anovaBF",
                ["BayesFactor"],
                ONE_MODEL,
                as_factors,
                fraction=1 / 40,
                usual_only=True,
            )
        ],
    ),
    job("2 × 2 × 3 with random slopes", SLOPES, 60, reference=partial(quadrature, SLOPES)),
    job("Four factors, 167 models", FOUR_WAY, 60),
    job(
        "Trial with dropouts",
        TRIAL,
        10_000,
        lost=0.1,
        memory_goal=lambda data: 1e9,
        command=command(TRIAL),
    ),
    job("Random slopes with dropouts", SLOPES, 10_000, lost=0.1, memory_goal=lambda data: 1e9),
    job(
        "One contrast, four cells",
        TRIAL,
        80,
        library=contrast,
        reference=welch,
        command=command(TRIAL, "--contrast", "a: 1 vs 0; t: 3 vs 0"),
    ),
    job(
        "All pairs of 4 arms, four cells each",
        FOUR_ARMS,
        80,
        library=pairs,
        goal=2,
        peers=[r_peer("afex and emmeans", ["afex", "emmeans"], EMMEANS, as_factors)],
    ),
    job("Kruschke's model: 12 cells and a contrast", TRIAL, 80, library=kruschke),
    job("Seven prior scales and an ordering", TRIAL, 80, library=scales_and_order),
    Job(
        "Four cells from F",
        size=30,
        unit="per group",
        make=lambda size, rng: (float(rng.uniform(2, 6)), 2, 3 * size - 3),
        library=from_f,
        command=lambda reported: ["from-f", *reported],
        peers=[
            r_peer(
                "BayesFactor",
                ["BayesFactor"],
                "list(log_bf10 = oneWayAOV.Fstat(input$f, input$n, 3)$bf)",
                lambda reported: {"f": reported[0], "n": reported[2] // 3 + 1},
            )
        ],
    ),
]
