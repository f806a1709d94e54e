"""Robust means, regressions, meta-analyses and the user's own functions."""

import numpy as np
import pytest
from scipy import stats

import fourfold as ff
from fourfold import goals
from fourfold.errors import InputError

P = {"p": goals.p_below()}
EFFECTS, SES = [0.3, 0.1, 0.45, 0.2, 0.35], [0.15, 0.2, 0.18, 0.12, 0.25]


def test_the_robust_analysis_has_more_power_under_heavy_tails():
    study = {"truth": {"difference": 0.8, "sd": 1, "nu": 2}, "n": 30, "goals": P, "runs": 300}
    first, second = np.random.default_rng(0).standard_t(2, (2, 5000, 30))
    for robust in True, False:
        plan = ff.power(ff.two_means, options={"robust": robust}, **study)
        p = stats.ttest_ind(first + 0.8, second, axis=1, equal_var=False, trim=0.2 * robust).pvalue
        assert abs(plan.probability["p"] - np.mean(p < 0.05)) < 3 * plan.error["p"]


@pytest.mark.parametrize("analysis", [ff.mean, ff.paired_means, ff.two_means])
def test_robust_studies_are_decided_by_the_public_analysis(analysis):
    options = {"robust": True, "rope": {"d": (-0.1, 0.1)}}
    wanted = [goals.bf_alternative(3), goals.rope_reject()]
    plan = ff.power(
        analysis, truth={"d": 0.55, "nu": 4}, n=25, options=options, goals=wanted, runs=6
    )
    results = [plan.job.studies(0, 6).result(run, 0) for run in range(6)]
    assert all(result.call.function == analysis.__name__ and "nu" in result for result in results)
    assert plan.probability["BF10 ≥ 3"] == np.mean([r.evidence.bf10 >= 3 for r in results])
    decisions = [result["d"].rope.decision == "reject" for result in results]
    assert plan.probability["HDI outside the ROPE"] == np.mean(decisions)


def test_a_robust_pilot_passes_on_its_tails():
    rng = np.random.default_rng(4)
    pilot = ff.two_means(rng.standard_t(1.5, 40) + 1, 2 * rng.standard_t(1.5, 40), robust=True)
    plan = ff.power(ff.two_means, truth=pilot, n=20, options={"robust": True}, goals=P, runs=20)
    truths = plan.job.studies(0, 400).truths
    for name in "difference", "nu", "sd_ratio":
        assert pilot[name].posterior.cdf(np.median(truths[name])) == pytest.approx(0.5, abs=0.1)
    assert (plan.runs, plan.failed) == (20, 0)


def test_a_regression_with_a_factor_and_an_interaction_recovers_its_truth():
    truth = {"dose": 0.5, "arm": -1, "dose:arm": 0.25, "sigma": 0.01}
    options = {"formula": "y ~ dose * arm", "factors": ["arm"]}
    plan = ff.power(ff.regression, truth=truth, n=60, options=options, goals=P, runs=1)
    found = plan.job.studies(0, 1).result(0, 0)
    estimates = {name: found[name].estimate.value for name in ("dose", "arm", "dose:arm")}
    assert estimates | {"sigma": 0.01} == pytest.approx(truth, abs=0.01)


def test_a_regression_pilot_gives_its_posterior_and_its_predictors():
    pilot = ff.regression("rating ~ complaints + learning", ff.datasets.attitude())
    wanted = goals.p_below(on="learning")
    plan = ff.power(ff.regression, truth=pilot, n=60, goals=wanted, runs=100)
    assert abs(plan.bias) < 3 * plan.bias_error
    rows = plan.job.studies(0, 1).result(0, 0).data["learning"]
    assert set(rows) <= set(pilot.data["learning"])


def test_a_meta_analysis_as_truth_is_its_new_study():
    earlier = ff.meta(EFFECTS, SES, measure="smd")
    study = {"n": 80, "goals": P, "options": {"variances": "equal"}}
    effects = earlier["new_study"].posterior.ppf((np.arange(2000) + 0.5) / 2000)
    expected = stats.ncf.sf(stats.f.isf(0.05, 1, 158), 1, 158, 40 * effects**2).mean()
    plan = ff.power(ff.two_means, truth=earlier, **study)
    assert plan.probability["p"] == pytest.approx(expected, abs=2e-4)


def test_the_next_study_updates_the_meta_analysis():
    earlier, n = ff.meta(EFFECTS, SES, measure="smd"), 50
    rng, reached = np.random.default_rng(6), []
    for effect in earlier["new_study"].posterior.sample(200, rng):
        first, second = rng.normal([[effect], [0]], 1, (2, n))
        d = (first.mean() - second.mean()) / np.sqrt((first.var(ddof=1) + second.var(ddof=1)) / 2)
        g = d * (1 - 3 / (8 * n - 9))
        updated = ff.meta([*EFFECTS, g], [*SES, (2 / n + g * g / (4 * n)) ** 0.5], measure="smd")
        reached.append(updated.test.p < 0.01)
    plan = ff.power(ff.meta, truth=earlier, n=n, goals={"p": goals.p_below(0.01)})
    assert 0.2 < plan.probability["p"] < 0.8
    assert plan.probability["p"] == pytest.approx(np.mean(reached), abs=3 * (0.25 / 200) ** 0.5)


def test_the_next_trial_of_a_binary_meta_analysis_has_n_in_each_arm():
    earlier = ff.meta_binary([10, 4, 20], [100, 50, 200], [15, 9, 28], [100, 50, 200])
    plan = ff.power(ff.meta_binary, truth=earlier, n=(300, 150), goals=P, runs=3)
    updated = plan.job.studies(0, 1).result(0, 0)
    assert (updated.n, updated.data["n_t"][-1], updated.data["n_c"][-1]) == (4, 300, 150)


def shifted(n, rng, shift):
    return rng.normal(shift, 1, n)


def z_score(values):
    return values.mean() * len(values) ** 0.5


def test_own_functions_at_a_fixed_n_and_in_a_search():
    study = {"truth": {"shift": stats.norm(0.4, 0.1)}, "simulate": shifted}
    plan = ff.power(z_score, n=25, goals={"z": lambda z: z > 1.96}, **study)
    expected = stats.norm.sf(1.96, 2, 1.25**0.5)
    assert abs(plan.probability["z"] - expected) < 3 * plan.error["z"] <= 0.03
    study["truth"] = {"shift": 0.4}
    found = ff.sample_size(z_score, goal=lambda z: z > 1.96, runs=1000, **study)
    assert abs(found.n - ((1.96 + 0.8416) / 0.4) ** 2) < 1 + 3 * found.n_error < 10


def test_a_rule_sees_the_first_rows_of_own_data():
    rule = ff.stop.when(lambda sizes: sizes == (7, 14), min_n=3, max_n=10)
    plan = ff.power(
        lambda first, second: (len(first), len(second)),
        simulate=lambda n, rng: (np.zeros(n), np.zeros(2 * n)),
        stopping=rule,
        runs=3,
    )
    assert plan.n_distribution == {7: 1}


def test_failed_analyses_are_counted_and_reach_no_goal():
    def fragile(values):
        return 1 / int(values[0] > 0)

    study = {"truth": {"shift": 0}, "simulate": shifted, "n": 5, "runs": 400}
    plan = ff.power(fragile, goals={"any": lambda _: True}, **study)
    assert 160 < plan.failed < 240
    assert plan.probability["any"] == (400 - plan.failed) / 400
    assert "ZeroDivisionError" in plan.failures[0]
    assert f"failed in {plan.failed} of the 400" in " ".join(str(plan).split())


@pytest.mark.parametrize(
    ("analysis", "changes", "said"),
    [
        (ff.two_means, {"truth": 0.5}, "must name its quantities"),
        (ff.two_means, {"truth": {"delta": 1}}, "names 'delta'"),
        (ff.two_means, {"truth": {"d": float("nan")}}, "truth for d"),
        (ff.two_means, {"truth": {"d": 1, "difference": 1}}, "exactly one of"),
        (ff.two_means, {"truth": {"difference": 1}}, "needs the SD"),
        (ff.two_means, {"truth": {"d": 1, "sd": stats.norm(1, 1)}}, "sd"),
        (ff.two_means, {"truth": ff.proportion(3, 9)}, "result of proportion"),
        (ff.two_means, {"goals": goals.hdi_width(1)}, 'on="difference".*on="d"'),
        (ff.two_means, {"goals": goals.hdi_width(1, on="difference")}, "needs its SD"),
        (ff.two_means, {"goals": goals.rope_accept()}, "needs a ROPE"),
        (ff.two_means, {"goals": goals.p_below(on="slope")}, "no parameter 'slope'"),
        (ff.two_means, {"goals": goals.p_below}, "needs its brackets"),
        (ff.two_means, {"goals": lambda result: result.test.p}, "True or False"),
        (ff.two_means, {"goals": {}}, "at least one goal"),
        (ff.two_means, {"n": 1}, "n must be a whole number from 2"),
        (ff.two_means, {"n": (9, 9, 9)}, "one number, or 2"),
        (ff.two_means, {"n": 10**12}, "past the limit"),
        (ff.two_means, {"stopping": ff.stop.duration(9)}, "not both"),
        (ff.two_means, {"n": None, "stopping": ff.stop.when(goals.p_below())}, "max_n"),
        (ff.two_means, {"n": None, "stopping": ff.stop.when(*P.values(), max_n=10**6)}, "every="),
        (ff.two_means, {"dropout": 0.1}, "anova alone"),
        (ff.two_means, {"options": {"variance": "equal"}}, "variance"),
        (ff.two_means, {"runs": 10**10}, "past the limit"),
        (ff.two_means, {"executor": 4}, "concurrent.futures"),
        (ff.mean, {"ratio": 2}, "several groups"),
        (ff.contingency, {}, "simulate="),
        (ff.meta, {}, "meta-analysis so far"),
        (ff.regression, {"truth": {"x": 1}}, "lacks 'sigma'"),
        (ff.two_proportions, {"truth": {"proportion2": 0.6, "risk_ratio": 2}}, "outside 0 to 1"),
    ],
)
def test_refusals(analysis, changes, said):
    with pytest.raises(InputError, match=said):
        ff.power(analysis, **{"truth": {"d": 0.5}, "n": 20, "goals": P} | changes)
