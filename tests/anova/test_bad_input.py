"""Each refusal names its cause."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fourfold as ff
from tests.anova.trials import fit, simulate

CALL = {"formula": "anxiety ~ treatment * time", "subject": "subject", "within": ["time"]}
PAIR = {"time": ("Pre", "Post")}


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (
            lambda d: d.query("treatment != 'Control' or time != 'Pre'"),
            "empty cell.*treatment = 'Control', time = 'Pre'",
        ),
        (
            lambda d: d.assign(treatment=d.treatment.mask(d.index == 1, "Medication")),
            "subject '1' is in two groups of treatment",
        ),
        (lambda d: d.assign(subject=d.groupby("treatment").cumcount() // 4), "ids restart"),
        (lambda d: d.assign(subject=d.index), "time does not vary within any subject"),
        (lambda d: pd.concat([d, d.head(1)]), "subject '1' has two rows for time = 'Pre'"),
        (lambda d: d.assign(time=d.time.mask(d.index == 0, "pre ")), "case or spacing"),
        (lambda d: d.query("treatment == 'Control'"), "treatment has 1"),
        (lambda d: d.assign(anxiety=5), "no variance"),
        (lambda d: d.assign(anxiety=d.subject), "no variance left"),
        (lambda d: d.assign(anxiety=d.anxiety.mask(d.index == 3, np.inf)), "inf"),
        (lambda d: d.assign(anxiety=np.nan), "None of the 320 rows"),
        (lambda d: d.head(0), "None of the 0 rows"),
        (lambda d: d.query("subject in (1, 31, 80)"), "too few subjects"),
        (lambda d: d.to_dict("list") | {"anxiety": [1, 2]}, "differ in length"),
    ],
)
def test_bad_data(spoil, words, anxiety):
    with pytest.raises(ff.InputError, match=words):
        ff.anova(data=spoil(anxiety), **CALL)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"within": None}, "within is required"),
        ({"subject": None}, "within needs subject"),
        ({"within": ["treatment"]}, "treatment does not vary"),
        ({"within": 3}, "no column 3"),
        ({"within": ["time", "age"]}, "not a factor"),
        ({"formula": "anxiety ~ time + treatment:time"}, "needs its parts"),
        ({"formula": "anxiety ~ time * subject"}, "two roles"),
        ({"formula": "anxiety ~ time * age", "covariates": "age"}, "cannot enter an interaction"),
        ({"formula": "anxiety ~ time * treatment * age * row * arm"}, "1 to 4 factors"),
        ({"formula": "anxiety ~ time * row"}, "name a measurement in covariates"),
        ({"covariates": "row"}, "row changes within subject '1'"),
        ({"covariates": "arm"}, "collinear"),
        ({"missing": "drop"}, "missing must be"),
        ({"estimand": "subjects"}, "estimand must be"),
        ({"estimand": "sample", "subject": None, "within": None}, "needs repeated measures"),
        ({"prior_scale": 0}, "prior_scale must be"),
        ({"prior_scale": 1, "prior": "kruschke"}, "scale belongs"),
        ({"prior": stats.norm()}, "Give a distribution to a contrast"),
        ({"alternative": "greater"}, "no direction"),
        ({"null": 1}, "Give null to a contrast"),
        ({"rope": (-1, 1)}, "several degrees of freedom"),
    ],
)
def test_bad_calls(change, words, anxiety):
    arm = anxiety.treatment.factorize()[0]
    data = anxiety.assign(age=anxiety.subject % 7, row=anxiety.index, arm=arm)
    with pytest.raises(ff.InputError, match=words):
        ff.anova(data=data, **CALL | change)


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda r: r.contrast({"time": ("Pre", "Week9")}), "Week9.*FollowUp1"),
        (lambda r: r.contrast({"arm": ("a", "b")}), "no factor 'arm'"),
        (lambda r: r.contrast({}), "dict by factor"),
        (lambda r: r.contrast({"time": ("Pre", "Post", "FollowUp1")}), "a tuple is a pair"),
        (lambda r: r.contrast({"time": ("Pre", ["Pre", "Post"])}), "both sides"),
        (lambda r: r.contrast({"time": ["Pre", "Post"]}), "nothing is compared"),
        (lambda r: r.contrasts([{"time": ["Pre", "Post"]}]), "nothing is compared"),
        (lambda r: r.contrast({"time": {"Pre": 0}}), "all 0"),
        (lambda r: r.contrast({"time": {"Pre": np.nan}}), "weight of 'Pre'"),
        (lambda r: r.contrast(PAIR, error="welch"), "error must be"),
        (lambda r: r.contrast(PAIR, prior=stats.norm()), "needs its units"),
        (lambda r: r.contrasts(PAIR), "named contrasts"),
        (lambda r: r.contrasts([]), "1 to 2000"),
        (lambda r: r.contrasts([PAIR, PAIR]), "2 times"),
        (lambda r: r.contrasts([{"time": {"Pre": 2, "Post": -1}}], adjust="tukey"), "two levels"),
        (lambda r: r.pairwise("time", adjust="sidak"), "adjust must be"),
        (lambda r: r.pairwise("time", adjust="dunnett"), "one control"),
        (lambda r: r.pairwise("time", adjust="tukey", alternative="less"), "two-sided"),
        (lambda r: r.pairwise("time", other_tests=1), "cannot be combined"),
        (lambda r: r.pairwise("time", at={"time": "Pre"}), "at holds time"),
        (lambda r: r.pairwise(at=3), "at must be a dict"),
        (lambda r: r.ordering({"time": "Pre"}), "lowest to highest"),
        (lambda r: r.ordering({"time": ["Pre", "Post", "Pre"]}), "repeated"),
        (lambda r: r.log_bf("treatment:time"), "not one of the models"),
        (lambda r: r.compare({"none": 0, "some": (0, 1)}), "Use it on a contrast"),
        (lambda r: r.sequence(), "Use it on a contrast"),
    ],
)
def test_bad_questions(ask, words, trial):
    with pytest.raises(ff.InputError, match=words):
        ask(trial)


def test_too_many_patterns_of_gaps_for_random_slopes():
    design = {"a": 2}, {"s": 4, "t": 16}
    data = simulate(*design, 300, np.random.default_rng(3), lost=0.1)
    with pytest.raises(ff.InputError, match="patterns of missing measurements"):
        print(fit(data, *design))


def test_a_group_of_one_has_no_variance_of_its_own():
    data = simulate({"a": 3}, {}, 12, np.random.default_rng(1)).drop([0, 3, 6])
    result = fit(data, ["a"], [])
    with pytest.raises(ff.InputError, match="Too few subjects with a = '0'"):
        result.contrast({"a": (0, 1)})
    assert result.contrast({"a": (0, 1)}, error="pooled").test.df == 6
    assert result.cell_means().to_frame().estimate.isna().tolist() == [True, False, False]


def test_no_complete_subject_leaves_the_bayesian_side(anxiety):
    result = ff.anova(data=anxiety[anxiety.index % 4 != anxiety.subject % 4], **CALL)
    assert result.test is None
    assert result["time"].evidence.log_bf10 > 10
    assert "too few subjects have every measurement" in " ".join(str(result).split())


def test_shares_that_sum_to_one_have_no_test_between_subjects():
    data = simulate({"a": 2}, {"t": 3}, 12, np.random.default_rng(2))
    result = fit(data.assign(y=data.y - data.groupby("id").y.transform("mean")), ["a"], ["t"])
    assert result["a"].test is None
    assert result["a"].why_not("test") == "its error term has no variance"
    assert result["t"].test.statistic == pytest.approx(fit(data, ["a"], ["t"])["t"].test.statistic)
