"""Terms and contrasts of factorial and repeated-measures trials."""

import math

import numpy as np
import pytest
from scipy import stats

import fourfold as ff
from fourfold import goals
from fourfold.errors import InputError
from fourfold.planning.designs.trial import _reduce

# Neither the arms nor the times are in alphabetical order.
MEANS = {"placebo": {"pre": 50, "mid": 49, "end": 48}, "drug": {"pre": 50, "mid": 45, "end": 42}}
TRUTH = {"means": MEANS, "sd": 10, "correlation": 0.6}
OPTIONS = {"formula": "y ~ arm * time", "within": ["time"]}
CHANGE = {"arm": ("drug", "placebo"), "time": ("end", "pre")}
P = {"p": goals.p_below()}


def power(truth=TRUTH, options=OPTIONS, **more):
    return ff.power(ff.anova, truth=truth, options=options, **{"goals": P} | more)


def f_power(df1, df2, noncentrality):
    return stats.ncf.sf(stats.f.isf(0.05, df1, df2), df1, df2, noncentrality)


def test_a_change_in_two_arms_is_a_study_of_two_means():
    wanted = [goals.p_below(), goals.bf_null(2), goals.ci_width(1.2, on="d")]
    trial = power(n=(30, 20), contrast=CHANGE, goals=wanted[:1])
    truth = {"difference": -6, "sd": math.sqrt(80)}
    means = ff.power(ff.two_means, truth=truth, n=(30, 20), goals=wanted[:1])
    assert trial.exact
    assert trial.probability == pytest.approx(means.probability, abs=1e-6)
    exact = power(n=(30, 20), contrast=CHANGE, goals=wanted)
    simulated = power(n=(30, 20), contrast=CHANGE, goals=wanted, exact=False)
    assert simulated.probability == pytest.approx(exact.probability, abs=0.016)


@pytest.mark.parametrize(
    ("time", "missing", "effect", "staying"),
    [("end", "available", 6, 0.6), ("mid", "available", 4, 0.8), ("mid", "complete", 4, 0.6)],
)
def test_dropout_leaves_a_binomial_number_of_scores(time, missing, effect, staying):
    n = np.arange(2, 41)
    expected = stats.binom.pmf(n, 40, staying) @ f_power(1, n - 1, n * (effect * 0.7) ** 2 / 80)
    means = {"pre": 0, "mid": 2.8, "end": 4.2}
    options = {"formula": "y ~ time", "within": "time", "missing": missing}
    study = {"truth": TRUTH | {"means": means}, "options": options, "n": 40, "dropout": 0.4}
    plan = power(contrast={"time": (time, "pre")}, **study)
    assert abs(plan.probability["p"] - expected) < 3 * plan.error["p"]


def test_the_four_statistics_give_the_public_contrast():
    means = MEANS | {"talk": {"pre": 50, "mid": 47, "end": 45}}
    spec = {"arm": (["drug", "talk"], "placebo"), "time": (["mid", "end"], "pre")}
    options = OPTIONS | {"rope": (-1, 1), "null": -0.5}
    study = {"truth": TRUTH | {"means": means}, "options": options, "contrast": spec}
    fast, raw = (
        power(n=(14, 9, 11), dropout=0.3, runs=1, goals=goal, **study).job.problem.design
        for goal in (P, lambda result: True)
    )
    truth = {name: values[0] for name, values in raw.truths(1, np.random.default_rng(0)).items()}
    assert (truth["contrast"], truth["d"]) == pytest.approx((-3.75, -3.25 / 60**0.5))
    data = raw.generate(truth, (14, 9, 11), np.random.default_rng(1))
    scores = [data[0][:n, group] @ [-1, 0.5, 0.5] for group, n in enumerate((14, 9, 11))]
    centres, variances, counts = np.transpose(
        [(np.nanmean(own), np.nanvar(own, ddof=1), np.isfinite(own).sum()) for own in scores]
    )
    weights = np.array([-1, 0.5, 0.5])
    reduced = fast.result(_reduce(weights @ centres + 0.5, weights, variances, counts), ())
    public = raw.analyse(data, (14, 9, 11))
    assert counts.sum() == public.n < 34
    for name in public.names:
        assert reduced[name].test.p == pytest.approx(public[name].test.p)
        assert reduced[name].evidence.log_bf10 == pytest.approx(public[name].evidence.log_bf10)
        assert reduced[name].posterior.hdi().low == pytest.approx(public[name].posterior.hdi().low)


def test_measurements_have_the_planted_moments_and_gaps():
    truth = TRUTH | {"slope[age]": 2.0}
    design = power(
        truth, OPTIONS | {"covariates": "age"}, n=9, dropout=0.3, runs=1
    ).job.problem.design
    planted = {
        name: values[0] for name, values in design.truths(1, np.random.default_rng(0)).items()
    }
    values, ages = design.generate(planted, (40_000, 40_000), np.random.default_rng(2))
    values -= 2 * ages
    seen = np.isfinite(values[:, 1])
    assert np.nanmean(values, axis=0).ravel() == pytest.approx([50, 49, 48, 50, 45, 42], abs=0.2)
    assert seen.mean(axis=0) == pytest.approx([1, 0.85, 0.7], abs=0.01)
    assert (seen[:, 1] >= seen[:, 2]).all()
    assert np.cov(values[seen[:, 2], 1].T) == pytest.approx(60 + 40 * np.eye(3), abs=3)


def test_a_one_way_term_follows_the_noncentral_f():
    means, n = np.array([0, 0.8, 0.3]), np.array([30, 10, 15])
    truth = {"means": dict(zip("zab", means.tolist(), strict=True)), "sd": 1.2}
    plan = power(truth, {"formula": "y ~ arm"}, n=tuple(n))
    spread = n @ (means - n @ means / n.sum()) ** 2 / 1.2**2
    assert plan.exact
    assert plan.probability["p"] == pytest.approx(f_power(2, 52, spread), abs=1e-8)


def test_each_term_of_a_split_plot_has_its_own_error():
    means = {arm: {"pre": own["pre"], "end": own["end"]} for arm, own in MEANS.items()}
    named = {term: goals.p_below(on=term) for term in ("arm", "time", "time:arm")}
    plan = power(TRUTH | {"means": means}, n=12, goals=named)
    # A subject's mean has variance 80, and so has a subject's change.
    shifts = np.array([3**2 * 6, 5**2 * 24, 6**2 * 6]) / 80
    assert list(plan.probability.values()) == pytest.approx(f_power(1, 22, shifts), abs=2e-6)


def test_a_simulated_term_agrees_and_an_absent_one_misleads():
    means = {
        arm: {"pre": level, "mid": level, "end": level} for arm, level in (("b", 0.1), ("a", 6))
    }
    named = {term: goals.p_below(0.2, on=term) for term in ("arm", "arm:time")}
    plan = power(TRUTH | {"means": means}, n=12, goals=named, exact=False, runs=120)
    exact = power(TRUTH | {"means": means}, n=12, goals={"arm": named["arm"]})
    assert abs(plan.probability["arm"] - exact.probability["arm"]) < 3 * plan.error["arm"]
    assert plan.misleading["arm"] == 0
    assert plan.misleading["arm:time"] == plan.probability["arm:time"] > 0.1


def test_a_pilot_gives_its_cells_and_variances():
    trial = ff.datasets.anxiety_trial()
    pilot = ff.anova("anxiety ~ treatment * time", trial, subject="subject", within=["time"])
    spec = {"treatment": ("Medication", "Control"), "time": ("Pre", "Post")}
    design = power(pilot, {}, n=20, contrast=spec, runs=1).job.problem.design
    truths = design.truths(4000, np.random.default_rng(3))
    joint = pilot.contrast(spec, error="pooled").posterior
    assert abs(truths["contrast"].mean() - joint.mean) < 0.06 * joint.sd
    assert design.score_sd(truths) == pytest.approx(truths["sd"] * math.sqrt(2))


def test_groups_that_dropout_empties_are_counted():
    plan = power(n=3, contrast=CHANGE, dropout=0.5, runs=600)
    assert plan.failed / plan.runs == pytest.approx(1 - stats.binom.sf(1, 3, 0.5) ** 2, abs=0.05)


@pytest.mark.parametrize(
    ("truth", "more", "said"),
    [
        ({"d": 0.5}, {}, "formula and cell means"),
        ({"means": MEANS, "sd": 1}, {}, "lacks 'correlation'"),
        (TRUTH | {"correlation": -0.7}, {}, "between -0.5 and 1"),
        (TRUTH | {"means": {"a": 1, "b": 2}}, {}, "nested by arm, then time"),
        (TRUTH | {"means": MEANS | {"talk": {"pre": 1}}}, {}, "no mean for talk, mid"),
        (TRUTH, {"contrast": {"arm": ("drug", "sugar")}}, "sugar"),
        (TRUTH, {"dropout": 1}, "dropout must be"),
        (TRUTH, {"options": OPTIONS | {"error": "pooled"}}, "option of a contrast"),
        (TRUTH, {"options": OPTIONS | {"within": "week"}}, "not a factor"),
    ],
)
def test_refusals(truth, more, said):
    with pytest.raises(InputError, match=said):
        power(truth, n=20, **more)
