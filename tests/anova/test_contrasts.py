"""Contrasts, against the t tests that they reduce to, and by simulation."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fourfold as ff
from tests.anova.trials import fit, simulate

CHANGE = {"treatment": ("Medication", "Control"), "time": ("Pre", "Post")}


@pytest.fixture(scope="module")
def wide(anxiety):
    return anxiety.pivot_table("anxiety", ["treatment", "subject"], "time")


def assert_same_test(contrast, theirs):
    ours = contrast.test.statistic, contrast.test.df, contrast.test.p
    assert ours == pytest.approx((theirs.statistic, theirs.df, theirs.pvalue))
    ci = contrast.estimate.ci
    assert (ci.low, ci.high) == pytest.approx(tuple(theirs.confidence_interval()))


def test_an_interaction_is_welchs_test_of_the_changes(trial, wide):
    change, contrast = wide.Pre - wide.Post, trial.contrast(CHANGE)
    assert_same_test(contrast, stats.ttest_ind(change.Medication, change.Control, equal_var=False))
    hdi, ci = contrast.posterior.hdi(), contrast.estimate.ci
    assert (hdi.low, hdi.high) == pytest.approx((ci.low, ci.high))
    assert contrast.counts == (30, 24)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"alternative": "less", "null": 3},
        {"prior": {"d": stats.t(3, 0.35, 0.1)}},
        {"alternative": {"d": stats.norm(0.5, 0.2)}, "other_tests": 2},
    ],
)
def test_a_trend_in_one_group_is_a_test_of_one_mean(options, trial, wide):
    weights = {"Pre": 3, "Post": 1, "FollowUp1": -1, "FollowUp2": -3}
    ours = trial.contrast({"treatment": "Control", "time": weights}, **options)
    theirs = ff.mean(wide.loc["Control"] @ pd.Series(weights), **{"null": 0} | options)
    assert ours.test.p == pytest.approx(theirs.test.p)
    assert ours.evidence.log_bf10 == pytest.approx(theirs.evidence.log_bf10)
    assert ours["d"].estimate.ci.low == pytest.approx(theirs["d"].estimate.ci.low)
    if "prior" in options:
        assert ours.posterior.mean == pytest.approx(theirs["mean"].posterior.mean)


def test_groups_left_out_are_averaged_with_equal_weight(trial, wide):
    groups = (wide.Post - (wide.FollowUp1 + wide.FollowUp2) / 2).groupby("treatment")
    parts = groups.var() / groups.size() / 9
    contrast = trial.contrast({"time": ("Post", ["FollowUp1", "FollowUp2"])})
    assert contrast.estimate.value == pytest.approx(groups.mean().mean())
    assert contrast.se == pytest.approx(math.sqrt(parts.sum()))
    assert contrast.test.df == pytest.approx(
        parts.sum() ** 2 / (parts**2 / (groups.size() - 1)).sum()
    )


def test_cells_that_differ_in_group_and_occasion(trial, wide):
    family = trial.pairwise(control=("Control", "Pre"), adjust="none")
    theirs = stats.ttest_ind(wide.Post.Medication, wide.Pre.Control, equal_var=False)
    assert_same_test(family["(Medication, Post) - (Control, Pre)"], theirs)
    paired = stats.ttest_rel(wide.Post.Control, wide.Pre.Control)
    assert_same_test(family["(Control, Post) - (Control, Pre)"], paired)


@pytest.mark.parametrize("error", ["specific", "pooled"])
def test_weights_change_the_units_and_nothing_else(error, trial):
    plain = trial.contrast(CHANGE, error=error)
    scaled = trial.contrast(CHANGE | {"treatment": {"Control": 5, "Medication": -5}}, error=error)
    assert scaled.estimate.ci.low == pytest.approx(-5 * plain.estimate.ci.high)
    assert scaled.posterior.hdi().low == pytest.approx(-5 * plain.posterior.hdi().high)
    assert scaled["d"].estimate.value == pytest.approx(-plain["d"].estimate.value)
    assert scaled.evidence.log_bf10 == pytest.approx(plain.evidence.log_bf10)


def test_a_pooled_contrast_of_two_levels_is_the_f_test():
    design = {"a": 2}, {"s": 2, "t": 3}
    result = fit(simulate(*design, 21, np.random.default_rng(1)), *design, covariates="x")
    contrast = result.contrast({"a": (0, 1), "s": (0, 1)}, error="pooled")
    assert contrast.test.statistic**2 == pytest.approx(result["a:s"].test.statistic)
    assert contrast.estimate.ci.low == pytest.approx(result["a:s"].estimate.ci.low)


def test_the_pooled_posterior_shrinks_noise():
    between = {"a": 12}
    result = fit(simulate(between, {}, 72, np.random.default_rng(2), effect=0), between, {})
    means = result.cell_means().to_frame()
    assert means["mode"].std() < 0.6 * means.estimate.std()


def test_rope_and_equivalence(trial, wide):
    contrast = trial.contrast({"treatment": "Control", "time": ("Post", "FollowUp1")}, rope=(-6, 6))
    scores = (wide.Post - wide.FollowUp1).Control
    belief = stats.t(29, scores.mean(), scores.sem())
    assert contrast.rope.decision == "accept"
    assert contrast.rope.mass == pytest.approx(belief.cdf(6) - belief.cdf(-6))
    assert contrast.rope.p == pytest.approx(max(belief.cdf(-6), belief.sf(6)))


def test_a_correction_moves_only_the_frequentist_cells(trial):
    none, tukey = (trial.pairwise("treatment", adjust=name) for name in (None, "tukey"))
    for name in none:
        test = none[name].test
        games_howell = stats.studentized_range.sf(abs(test.statistic) * math.sqrt(2), 3, test.df)
        assert tukey[name].test.p == pytest.approx(games_howell, abs=1e-8)
        assert tukey[name]["d"].estimate.ci.width > none[name]["d"].estimate.ci.width
        assert tukey[name].evidence == none[name].evidence
        assert tukey[name].posterior.hdi() == none[name].posterior.hdi()


def test_one_sided_dunnett_against_scipy():
    data = simulate({"a": 4}, {}, 30, np.random.default_rng(3))
    control, *treated = (group.y for _, group in data.groupby("a"))
    theirs = stats.dunnett(*treated, control=control, alternative="greater", rng=1)
    options = {"adjust": "dunnett", "error": "pooled", "alternative": "greater"}
    ours = fit(data, {"a": 4}, {}).pairwise("a", control=0, **options)
    assert [ours[name].test.p for name in ours] == pytest.approx(theirs.pvalue, abs=1e-3)


def test_cell_means_come_from_their_own_subjects(trial, wide):
    means = trial.cell_means().to_frame().set_index(["treatment", "time"])
    theirs = stats.ttest_1samp(wide.Post.Medication, 0).confidence_interval()
    row = means.loc["Medication", "Post"]
    assert (row.n, row.ci_low, row.ci_high) == pytest.approx((24, *theirs))
    margins = trial.cell_means("time").to_frame().set_index("time")
    assert margins["mean"].to_dict() == pytest.approx(
        means["mean"].groupby("time").mean().to_dict()
    )


def test_a_sequence_takes_each_groups_subjects_as_they_came():
    design = {"a": 3}, {"t": 2}
    data = simulate(*design, 30, np.random.default_rng(4))[::-1]
    spec = {"a": (0, [1, 2]), "t": (0, 1)}
    followed = fit(data, *design, covariates="x").contrast(spec).sequence(every=5)
    early = fit(data.head(30), *design, covariates="x").contrast(spec)
    assert [row["n"] for row in followed.rows()] == [5, 10]
    assert followed.rows()[0]["log_bf10"] == pytest.approx(early.evidence.log_bf10)
    assert "n counts each group." in followed.remarks()


def test_levels_that_two_factors_share_are_told_apart():
    between = {"fear": 2, "disgust": 2}
    data = simulate(between, {}, 20, np.random.default_rng(5))
    data = data.assign(**{name: data[name].map({0: "low", 1: "high"}) for name in between})
    family = fit(data, between, {}).contrasts([{name: ("high", "low")} for name in between])
    assert list(family) == ["fear high − fear low", "disgust high − disgust low"]


def test_coverage_with_unequal_variances_and_autocorrelated_errors():
    """The small group has the large SD, which the pooled error cannot survive."""
    rng, runs, sizes = np.random.default_rng(6), 400, (6, 24)
    root = np.linalg.cholesky(0.8 ** np.abs(np.subtract.outer(range(4), range(4))))
    subject, time = np.divmod(np.arange(4 * sum(sizes)), 4)
    arm = (subject >= sizes[0]).astype(int)
    covered = np.zeros(2)
    for _ in range(runs):
        noise = (rng.normal(size=(sum(sizes), 4)) @ root.T).ravel() * np.where(arm, 1, 3)
        data = {"id": subject, "a": pd.Series(arm), "t": pd.Series(time), "y": noise + arm * time}
        result = fit(data, ["a"], ["t"])
        spec = {"a": (1, 0), "t": (3, 0)}
        default, pooled = result.contrast(spec), result.contrast(spec, error="pooled")
        covered += 3 in default.estimate.ci, 3 in pooled.estimate.ci
    assert stats.binomtest(int(covered[0]), runs, 0.95).pvalue > 0.01
    assert covered[1] < 0.8 * runs


def test_a_series_gives_weights_and_an_array_is_a_list(trial):
    weights = {"Pre": 1, "Post": -0.5, "FollowUp1": -0.5}
    expected = trial.contrast({"time": weights}).estimate
    later = ["Post", "FollowUp1"]
    for entry in (pd.Series(weights), ("Pre", np.array(later)), ["Pre", later]):
        assert trial.contrast({"time": entry}).estimate == expected


def test_a_list_of_two_levels_is_a_mean_beside_a_comparison(trial):
    listed, weighted = (
        trial.contrast({"time": ("Pre", "Post"), "treatment": entry}).estimate
        for entry in (["Control", "Medication"], {"Control": 0.5, "Medication": 0.5})
    )
    assert listed == weighted


def test_series_in_a_dict_pair_by_label(anxiety):
    post = anxiety[anxiety["time"] == "Post"]
    shuffled = {"anxiety": post["anxiety"], "treatment": post["treatment"][::-1]}
    assert (
        ff.anova("anxiety ~ treatment", shuffled).test == ff.anova("anxiety ~ treatment", post).test
    )
