"""Counts, correlation and regression.

`regressionBF` gives each subset's Bayes factor and nothing else; past 8 predictors it is given
the subsets of the first 8, and its time is scaled to all of them. pingouin gives no posterior:
its `corr` is timed against all four cells, and its regression and χ² against the cells that they
share. `pairwise_corr` is given the first 10 columns, and scaled by the number of pairs. For the
other posteriors BayesFactor takes 10,000 draws, or 50,000 for Cramér's V as fourfold does; its
model of two proportions has another prior. `poisson.test` gives the frequentist cells alone, so no
goal is set against it.
"""

import itertools
import math

import numpy as np
import pandas as pd
from scipy import integrate, stats

import fourfold as ff
from benchmarks.core import four_cells
from benchmarks.harness import Job, csv, python_peer, r_peer

PEER_PREDICTORS = 8
PEER_COLUMNS = 10

CRAMERS_V = """
fit <- contingencyTableBF(table(input$table), sampleType = "jointMulti")
cells <- unclass(posterior(fit, iterations = 5e4))
rows <- cells %*% (rep(1, 4) %x% diag(3)); columns <- cells %*% (diag(4) %x% rep(1, 3))
expected <- rows[, rep(1:3, 4)] * columns[, rep(1:4, each = 3)]
v <- sqrt(rowSums((cells - expected)^2 / expected) / 2)
list(log_bf10 = fit@bayesFactor$bf, hdi = as.numeric(coda::HPDinterval(coda::mcmc(v))))
"""
MEASURES = """
table <- cbind(input$events, input$n - input$events)
fit <- contingencyTableBF(table, sampleType = "indepMulti", fixedMargin = "rows")
draws <- posterior(fit, iterations = 1e4)
a <- draws[, "omega[1,1]"]; b <- draws[, "omega[2,1]"]
coda::HPDinterval(coda::mcmc(cbind(qlogis(a) - qlogis(b), a - b, log(a / b))))
list(exact = fisher.test(table)$p.value)
"""


def predictors(count):
    def make(size, rng):
        columns = rng.normal(size=(size, count)) + rng.normal(0, 0.5, (size, 1))
        table = pd.DataFrame(columns, columns=[f"x{place}" for place in range(count)])
        slopes = rng.normal(0, 3 / size**0.5, count) * (rng.random(count) < 0.5)
        return table.assign(y=columns @ slopes + rng.normal(size=size))

    return make


def formula(table):
    return f"y ~ {' + '.join(table.columns[:-1])}"


def all_subsets(table):
    result = ff.regression(formula(table), table)
    return {
        "full": result.evidence.log_bf10,
        "first": result.log_bf("x0"),
        "inclusion": [result[name].evidence.log_bf10 for name in table.columns[:-1]],
    }


def zellner_siow(table):
    """Liang et al.'s integral over g, from the R² of least squares."""

    def log_bf(columns):
        n, rank = len(table), len(columns)
        centred = table - table.mean()
        left = np.linalg.lstsq(centred[columns], centred.y)[1][0] / (centred.y @ centred.y)

        def log_term(log_g):
            fit = (n - 1 - rank) * np.logaddexp(0, log_g) - (n - 1) * np.log1p(np.exp(log_g) * left)
            return (fit - log_g - n / 8 * np.exp(-log_g) + math.log(n / 16 / math.pi)) / 2

        top = log_term(np.arange(-5.0, 40)).max()
        area = integrate.quad(lambda x: math.exp(log_term(x) - top), -5, 60, points=range(12))
        return top + math.log(area[0])

    return {"full": log_bf(list(table.columns[:-1])), "first": log_bf(["x0"])}


def regression_bf(count):
    return r_peer(
        "BayesFactor",
        ["BayesFactor"],
        "fits <- regressionBF(y ~ ., input$table, progress = FALSE)\n"
        "list(first = fits@bayesFactor$bf[1])",
        lambda table: {"table": table[[*table.columns[:PEER_PREDICTORS], "y"]]},
        fraction=(2**PEER_PREDICTORS - 1) / (2**count - 1),
        usual_only=True,
    )


def least_squares(table):
    result = ff.regression(formula(table), table)
    slopes = [result[name] for name in table.columns[:-1]]
    return {"p": [s.test.p for s in slopes], "ci": [s.estimate.ci.low for s in slopes]}


def coefficients(table):
    result = ff.regression(formula(table), table)
    cells = {name: four_cells(result[name]) for name in result.names[:-1]}
    return {"full": cells["r_squared"]["log_bf10"]}


def pingouin_regression(table):
    import pingouin

    return {"p": pingouin.linear_regression(table.iloc[:, :-1], table.y)["pval"][1:]}


def pairs(size, rng):
    x = rng.normal(size=size)
    return x, 2 / size**0.5 * x + rng.normal(size=size)


def pingouin_corr(columns):
    import pingouin

    return {"p": pingouin.corr(*columns)["p_val"].iloc[0]}


def pingouin_partial(table):
    import pingouin

    return {"p": pingouin.partial_corr(table, "x0", "y", ["x1", "x2"])["p_val"].iloc[0]}


def wide_table(size, rng):
    """``size`` is the number of pairs."""
    return predictors(round(math.sqrt(2 * size + 0.25) - 0.5))(200, rng)


def matrix(table):
    return {"p": ff.correlation_matrix(table).to_frame()["p"]}


def first_pairs(table):
    leading = itertools.islice(itertools.combinations(table, 2), PEER_COLUMNS - 1)
    return {"p": [stats.pearsonr(table[x], table[y]).pvalue for x, y in leading]}


def pingouin_pairwise(table):
    import pingouin

    return {"p": pingouin.pairwise_corr(table.iloc[:, :PEER_COLUMNS])["p_unc"][: PEER_COLUMNS - 1]}


def categories(size, rng):
    arm = rng.choice(["drug", "placebo", "therapy"], size)
    return pd.DataFrame({"arm": arm, "grade": rng.choice(list("ABCD"), size)})


def pingouin_independence(table):
    import pingouin

    return {"p": pingouin.chi2_independence(table, "arm", "grade")[2]["pval"].iloc[0]}


def independence(table):
    result = ff.contingency("arm", "grade", data=table)
    return {"p": result.test.p, "ci": result.estimate.ci.low, "log_bf10": result.evidence.log_bf10}


def trial(size, rng):
    return tuple((int(rng.binomial(size, chance)), size) for chance in (0.2, 0.2 + size**-0.5))


def twice_fisher(arms):
    table = [[events, n - events] for events, n in arms]
    sides = (stats.fisher_exact(table, alternative=side).pvalue for side in ("less", "greater"))
    return {"p": min(2 * min(sides), 1)}


def twice_binomial(arms):
    (first, _), (second, _) = arms
    return {"p": stats.binomtest(first, first + second).pvalue}


def all_measures(arms):
    result = ff.two_proportions(*arms)
    return [four_cells(parameter) for parameter in result.parameters][-1]


def arm_counts(arms):
    return dict(zip(("events", "n"), np.array(arms).T, strict=True))


REGRESSION = {"unit": "rows", "goal": 100, "library": all_subsets, "reference": zellner_siow}
TRIAL = {"size": 200, "unit": "per group", "make": trial}

JOBS = [
    Job(
        "All subsets of 8 predictors",
        size=100,
        make=predictors(8),
        command=lambda table: ["regression", csv(table), formula(table)],
        peers=[regression_bf(8)],
        **REGRESSION,
    ),
    Job(
        "All subsets of 20 predictors",
        size=500,
        make=predictors(20),
        memory_goal=lambda table: 1e9,
        peers=[regression_bf(20)],
        **REGRESSION,
    ),
    Job(
        "Regression on 5 predictors, p and CI",
        size=100_000,
        unit="rows",
        goal=2,
        make=predictors(5),
        library=least_squares,
        peers=[python_peer("pingouin", ["pingouin"], pingouin_regression)],
    ),
    Job(
        "Regression on 5 predictors, four cells each",
        size=100,
        unit="rows",
        goal=10,
        make=predictors(5),
        library=coefficients,
        reference=zellner_siow,
        peers=[
            r_peer(
                "BayesFactor",
                ["BayesFactor"],
                "fits <- regressionBF(y ~ ., input$table, progress = FALSE)\n"
                "coda::HPDinterval(posterior(fits, 31, iterations = 1e4, progress = FALSE))\n"
                "list(full = fits@bayesFactor$bf[31])",
                lambda table: {"table": table},
                usual_only=True,
            )
        ],
    ),
    Job(
        "Correlation, four cells",
        size=100,
        unit="pairs",
        goal=2,
        make=pairs,
        library=lambda columns: four_cells(ff.correlation(*columns)),
        command=lambda columns: ["correlation", csv(dict(zip("xy", columns, strict=True))), *"xy"],
        reference=lambda columns: {"p": stats.pearsonr(*columns).pvalue},
        peers=[python_peer("pingouin", ["pingouin"], pingouin_corr)],
    ),
    Job(
        "Partial correlation, four cells",
        size=100,
        unit="rows",
        goal=2,
        make=predictors(3),
        library=lambda table: four_cells(
            ff.correlation("x0", "y", data=table, covariates=["x1", "x2"])
        ),
        peers=[python_peer("pingouin", ["pingouin"], pingouin_partial)],
    ),
    Job(
        "Correlation matrix, four cells a pair",
        size=45,
        unit="pairs of columns",
        goal=2,
        make=wide_table,
        library=matrix,
        command=lambda table: ["correlation-matrix", csv(table)],
        reference=first_pairs,
        peers=[
            python_peer(
                "pingouin",
                ["pingouin"],
                pingouin_pairwise,
                fraction=lambda size: math.comb(PEER_COLUMNS, 2) / size,
            )
        ],
    ),
    Job(
        "Table of 3 × 4, p, CI and Bayes factor",
        size=500,
        unit="rows",
        goal=2,
        make=categories,
        library=independence,
        command=lambda table: ["contingency", csv(table), "arm", "grade"],
        reference=lambda table: {
            "p": stats.chi2_contingency(pd.crosstab(table.arm, table.grade)).pvalue
        },
        peers=[python_peer("pingouin", ["pingouin"], pingouin_independence)],
    ),
    Job(
        "Table of 3 × 4, four cells",
        size=500,
        unit="rows",
        goal=10,
        make=categories,
        library=lambda table: four_cells(ff.contingency("arm", "grade", data=table)),
        peers=[
            r_peer(
                "BayesFactor", ["BayesFactor"], CRAMERS_V, lambda t: {"table": t}, usual_only=True
            )
        ],
    ),
    Job(
        "Two proportions, four cells of three measures",
        goal=2,
        library=all_measures,
        command=lambda arms: ["two-proportions", *arms[0], *arms[1]],
        reference=twice_fisher,
        peers=[r_peer("BayesFactor", ["BayesFactor"], MEASURES, arm_counts, usual_only=True)],
        **TRIAL,
    ),
    Job(
        "Two rates, four cells",
        library=lambda arms: four_cells(ff.two_rates(*arms)),
        command=lambda arms: ["two-rates", *arms[0], *arms[1]],
        command_goal=None,
        reference=twice_binomial,
        peers=[
            r_peer(
                "poisson.test",
                [],
                "list(ci = as.numeric(poisson.test(input$events, input$n)$conf.int))",
                arm_counts,
            )
        ],
        **TRIAL,
    ),
]
