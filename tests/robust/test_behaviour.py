"""Invariances, the shared features, and refusals."""

import json
import pickle

import numpy as np
import pytest
from scipy import stats

import fourfold as ff
from fourfold.cli import main

TABLE = ff.datasets.outliers()
X, Y = (TABLE.score[TABLE.group == name].to_numpy() for name in ("drug", "placebo"))


@pytest.fixture(scope="module")
def result():
    return ff.two_means(X, Y, robust=True, rope={"d": (-0.1, 0.1)})


def ends(parameter):
    hdi = parameter.posterior.hdi()
    return np.array([hdi.low, parameter.posterior.mode, hdi.high])


def test_swapping_the_groups_flips_every_sign(result):
    swapped = ff.two_means(Y, X, robust=True)
    assert swapped.evidence.log_bf10 == pytest.approx(result.evidence.log_bf10, abs=1e-9)
    assert swapped.test.statistic == pytest.approx(-result.test.statistic)
    assert -ends(swapped.main)[::-1] == pytest.approx(ends(result.main))
    assert 1 / ends(swapped["sd_ratio"])[::-1] == pytest.approx(ends(result["sd_ratio"]))


@pytest.mark.parametrize(("unit", "origin"), [(1e-30, 0), (1e12, 0), (1, 1.7e9)])
def test_units_and_origin_do_not_matter(result, unit, origin):
    moved = ff.two_means(unit * (X + 2) + origin, unit * Y + origin, null=2 * unit, robust=True)
    assert moved.evidence.log_bf10 == pytest.approx(result.evidence.log_bf10, abs=1e-4)
    assert ends(moved.main) / unit - 2 == pytest.approx(ends(result.main), abs=1e-4)


def test_pairs_are_one_group_of_differences():
    paired = ff.paired_means(X[:26], Y, robust=True)
    single = ff.mean(X[:26] - Y, robust=True)
    assert (paired.evidence, paired.test) == (single.evidence, single.test)
    assert (ends(paired.main) == ends(single.main)).all()


def test_an_outlier_stops_mattering_as_it_moves_away():
    near, far = (ff.two_means([*X, value], Y, robust=True) for value in (1e4, 1e12))
    assert abs(near.posterior.median - far.posterior.median) < 0.15
    assert far.posterior.hdi().low > 1
    assert far["nu"].posterior.hdi().high < 2


def test_the_two_sides_average_to_the_whole(result):
    sides = [ff.two_means(X, Y, robust=True, alternative=side) for side in ("greater", "less")]
    average = np.mean([side.evidence.bf10 for side in sides])
    assert np.log(average) == pytest.approx(result.evidence.log_bf10, abs=result.evidence.error)
    assert (ends(sides[1].main) == ends(result.main)).all()


def test_sensitivity_and_compare_agree_with_fresh_analyses(result):
    wide = ff.two_means(X, Y, robust=True, prior={"d": stats.cauchy(0, 2 * 0.5**0.5)}).evidence
    varied = result.sensitivity().at_scales(np.array([1.0, 2.0])).log_bf10
    assert varied == pytest.approx([result.evidence.log_bf10, wide.log_bf10], abs=wide.error)
    regions = result["d"].compare({"small": (-0.1, 0.1), "large": ff.outside(-0.1, 0.1)})
    small, large = regions.log_evidence.values()
    assert small - large == pytest.approx(result["d"].rope.log_bf_inside)


def test_kruschkes_priors_give_no_bayes_factor():
    vague = ff.two_means(X, Y, robust=True, prior="kruschke")
    assert [parameter.evidence for parameter in vague.parameters] == [None] * 4
    assert "for estimation" in vague["d"].why_not("evidence")


def test_the_check_shows_the_tails_that_normal_noise_misses():
    values = np.random.default_rng(1).standard_t(1.5, 200)
    assert ff.mean(values).check(200).misfits
    assert not ff.mean(values, robust=True).check(200).misfits
    skewed = ff.mean(np.exp(values.clip(-2, 2)), robust=True).check(200)
    assert "skew of the deciles" in [found.statistic for found in skewed.misfits]


def test_a_sequence_ends_at_the_result():
    small = ff.two_means(X[:20], Y[:20], robust=True)
    assert small.sequence(every=10).rows()[-1]["log_bf10"] == small.evidence.log_bf10


def test_pickling_and_the_command_line_give_the_same_digits(result, capsys):
    expected = result.to_dict()["parameters"]
    assert pickle.loads(pickle.dumps(result)).to_dict()["parameters"] == expected
    words = ["two-means", "@outliers", "score ~ group", "--robust", "--json"]
    assert main([*words, "--levels", "drug", "placebo"]) == 0
    printed = json.loads(capsys.readouterr().out)["parameters"]
    for name, cells in expected.items():
        assert printed[name]["posterior"] == cells["posterior"]
        assert printed[name]["evidence"] == cells["evidence"]


def test_many_ties_are_noted(result):
    assert "8 of the 20 values" in ff.mean([0] * 8 + list(range(1, 13)), robust=True).notes[-1]
    assert len(result.notes) == 1


@pytest.mark.parametrize(
    ("x", "options", "words"),
    [
        ([0] * 5 + [1, 2, 3, 4, 5], {}, "5 of the 10 values of x are tied at 0"),
        ([1, 2, 3, 4, 5] + [9] * 5, {}, "tied at 9"),
        ([0.3, 0.1 + 0.2, 0.1 * 3, 0.3, 7, 8, 9], {}, "rounding error"),
        ([1, 2], {}, "at least 3"),
        ([1, 2, 4], {"prior": "kruschke"}, "at least 4"),
        ([*X, 1e6], {"prior": "kruschke"}, "describe that bound"),
        ([*X, 1e60], {}, "missing-value code"),
        (X * 1e-12, {}, "units"),
        (X, {"null": 1e12}, "null value"),
        (X, {"prior": {"nu": stats.uniform(0, 2)}}, "nu"),
        (ff.Summary(n=20, mean=1, sd=1), {}, "raw values"),
    ],
)
def test_refusals_name_the_cause(x, options, words):
    with pytest.raises(ff.InputError, match=words):
        ff.two_means(x, Y, robust=True, **options)
