"""One small example of each kind of analysis, with awkward labels where they fit."""

import math
from functools import cache

import numpy as np
import pandas as pd
from scipy import stats

import fourfold as ff

LONG = "A condition that paid $5 or $10 to each participant, <b>as planned</b> & registered, arm "


def scores() -> pd.DataFrame:
    values = np.random.default_rng(3).normal([104, 100], [15, 11], (20, 2)).ravel()
    return pd.DataFrame({"score": values, "group": [LONG + "one", LONG + "two"] * 20})


def _trial() -> ff.Result:
    trial = ff.datasets.anxiety_trial()
    return ff.anova("anxiety ~ treatment * time", trial, subject="subject", within=["time"])


def _beta_blockers() -> ff.Result:
    studies = ff.datasets.beta_blockers().head(4)
    return ff.meta_binary(
        studies.deaths_treated, studies.n_treated, studies.deaths_control, studies.n_control
    )


RESULTS = {
    "proportion": lambda: ff.proportion(14, 18, rope=(0.45, 0.55)),
    "all successes": lambda: ff.proportion(9, 9, prior=stats.beta(0.5, 0.5)),
    "mean": lambda: ff.mean(scores().score, null=100, null_sd=15, rope={"d": (-0.1, math.inf)}),
    "two means": lambda: ff.two_means("score ~ group", data=scores(), rope={"difference": (-2, 2)}),
    "paired": lambda: ff.paired_means("drug2", "drug1", data=ff.datasets.sleep()),
    "robust": lambda: ff.two_means("score ~ group", data=scores(), robust=True),
    "huge t": lambda: ff.from_t(90, n=5000),
    "remote effect": lambda: ff.effect(1.7e9, 1.0),
    "two proportions": lambda: ff.two_proportions((0, 40), (7, 44)),
    "correlation": lambda: ff.correlation("rating", "learning", data=ff.datasets.attitude()),
    "contingency": lambda: ff.contingency([[12, 5, 9], [4, 14, 8]]),
    "rates": lambda: ff.two_rates((12, 300.0), (25, 310.0)),
    "regression": lambda: ff.regression("len ~ supp + dose", ff.datasets.tooth_growth()),
    "anova": _trial,
    "contrast": lambda: made("anova").contrast({"time": ("Pre", "Post")}, rope=(-2, 2)),
    "from F": lambda: ff.from_f(4.2, 2, 57),
    "meta": lambda: ff.meta([0.1, 0.5, 0.3, 0.7, 0.2], [0.2, 0.25, 0.1, 0.3, 0.15], measure="smd"),
    "binary meta": _beta_blockers,
    "draws": lambda: ff.from_draws(np.random.default_rng(1).gamma(3, size=2000)),
}


@cache
def made(name: str):
    """Each example is made once, since results keep the cells that were worked out."""
    return (RESULTS | FOLLOW_UPS | PLANS)[name]()


FOLLOW_UPS = {
    "comparison": lambda: made("two means")["d"].compare(
        {LONG + "none": 0, LONG + "small": (-0.2, 0.2), "_theory": stats.norm(0.5, 0.1)}
    ),
    "sequence": lambda: made("mean").sequence(ff.stop.when(ff.goals.bf_null(3), min_n=10)),
    "intentions": lambda: ff.proportion(7, 24).intentions(
        {LONG + "fixed": None, "until 7": ff.stop.successes(), "one of two": {"other_tests": 1}}
    ),
    "contrasts": lambda: made("anova").pairwise("treatment", rope=(-2, 2)),
    "matrix": lambda: ff.correlation_matrix(ff.datasets.attitude().iloc[:, :4].add_prefix(LONG)),
}

_EQUAL = {"variances": "equal"}
_GOALS = {"effect": ff.goals.bf_alternative(6), "none": ff.goals.bf_null(3)}

PLANS = {
    "power": lambda: ff.power(ff.two_means, truth={"d": 0.5}, n=30, goals=_GOALS, options=_EQUAL),
    "sequential": lambda: ff.power(
        ff.two_means,
        truth={"d": 0.5},
        stopping=ff.stop.when(*_GOALS.values(), min_n=10, max_n=40, every=10),
        goals=_GOALS,
        options=_EQUAL,
        runs=200,
    ),
    "sample size": lambda: ff.sample_size(
        ff.proportion, truth={"proportion": 0.8}, goal=ff.goals.p_below(0.05), probability=0.8
    ),
}
