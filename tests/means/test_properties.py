import math
import tracemalloc

import mpmath as mp
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import fourfold as ff

seeded = settings(max_examples=25, derandomize=True, deadline=None, database=None)
sizes = st.integers(2, 12) | st.integers(2, 10**5)
summaries = st.builds(ff.Summary, n=sizes, mean=st.floats(-3, 3), sd=st.floats(0.1, 10))
variances = st.sampled_from(["unequal", "equal"])


def located(parameter):
    estimate, hdi = parameter.estimate, parameter.posterior.hdi()
    return np.array([estimate.ci.low, estimate.ci.high, hdi.low, hdi.high])


@seeded
@given(summaries, summaries, variances)
def test_swapping_the_groups_flips_every_sign(x, y, variances):
    one, other = ff.two_means(x, y, variances=variances), ff.two_means(y, x, variances=variances)
    assert one.test.statistic == pytest.approx(-other.test.statistic)
    for name in one.names:
        ends = [
            np.log(located(r[name])) if name == "sd_ratio" else located(r[name])
            for r in (one, other)
        ]
        assert ends[0] == pytest.approx(-ends[1][[1, 0, 3, 2]], abs=1e-5 * np.ptp(ends[0]))
        assert one[name].evidence.log_bf10 == pytest.approx(other[name].evidence.log_bf10, abs=1e-6)


@seeded
@given(summaries, st.floats(-12, 12), st.floats(-1e4, 1e4))
def test_shift_and_scale_change_nothing(x, log_unit, shift):
    unit = 10**log_unit
    moved = ff.Summary(n=x.n, mean=(x.mean + shift) * unit, sd=x.sd * unit)
    one = ff.mean(x, null=0.5, null_sd=2)
    other = ff.mean(moved, null=(0.5 + shift) * unit, null_sd=2 * unit)
    for name, back in (
        ("mean", lambda v: v / unit - shift),
        ("d", lambda v: v),
        ("sd", lambda v: v / unit),
    ):
        assert back(located(other[name])) == pytest.approx(
            located(one[name]), abs=1e-5 * np.ptp(located(one[name]))
        )
        assert other[name].evidence.log_bf10 == pytest.approx(
            one[name].evidence.log_bf10, abs=1e-6, rel=1e-9
        )


@seeded
@given(summaries, summaries, variances, st.sampled_from([None, stats.norm(0, 0.4)]))
def test_the_two_sides_average_to_the_two_sided_bayes_factor(x, y, variances, prior):
    both, *sides = (
        ff.two_means(x, y, variances=variances, alternative=side, prior={"d": prior})
        for side in ("two-sided", "greater", "less")
    )
    average = np.logaddexp(*(side.evidence.log_bf10 for side in sides)) - math.log(2)
    assert average == pytest.approx(both.evidence.log_bf10, abs=1e-6)
    assert sides[0].estimate == both.estimate


@seeded
@given(summaries, summaries, st.floats(0.5, 0.9999), st.integers(0, 3))
def test_each_end_of_a_ci_is_where_p_equals_alpha(x, y, level, other_tests):
    options = {"level": level, "other_tests": other_tests}
    counted = ff.proportion(x.n, x.n + y.n, **options)
    results = ff.two_means(x, y, **options), ff.mean(x, null_sd=1, **options), counted
    for parameter in (parameter for result in results for parameter in result.parameters):
        ci = parameter.estimate.ci
        tails = parameter.sampling.log_tails(ci.low)[1], parameter.sampling.log_tails(ci.high)[0]
        assert 2 * np.exp(tails) == pytest.approx(1 - level, rel=1e-4)
        assert (parameter.test.p < 1 - level) == (parameter.null not in ci)


def jzs(t, n, side):
    """Rouder et al.'s integral over g, with the posterior probability of one side given g."""
    t, df = mp.mpf(t), mp.mpf(n - 1)

    def log_side(x):
        """Log 2·P(T > x) on df + 1 degrees of freedom, by integrating the density."""
        power, at = (df + 2) / 2, abs(x)
        step = (df + 1 + at * at) / (2 * power * at + mp.sqrt(df + 1 + at * at))
        fall = mp.quad(
            lambda s: ((df + 1 + at * at) / (df + 1 + (at + s * step) ** 2)) ** power,
            [0, 4, mp.inf],
        )
        tail = (
            fall
            * step
            * (1 + at * at / (df + 1)) ** -power
            / (mp.sqrt(df + 1) * mp.beta(power - 0.5, 0.5))
        )
        return mp.log(2 * (tail if x > 0 else 1 - tail))

    total = 0
    for log_g in np.arange(-4.5, 22 + math.log1p(t * t / n), 0.4):
        g = n * mp.exp(log_g) / 2
        kept = t * t / df * g / (1 + g + t * t / df)
        term = (df + 1) / 2 * mp.log1p(kept) - mp.log1p(g) / 2 - (log_g + mp.exp(-log_g)) / 2
        total += mp.exp(term + (log_side(-side * mp.sqrt((df + 1) * kept)) if side else 0))
    return float(mp.log(total * 0.4 / mp.sqrt(2 * mp.pi)))


@pytest.mark.parametrize(("t", "n"), [(0.3, 2), (5000, 2), (60, 40), (3, 10**7), (5000, 10**7)])
@pytest.mark.parametrize(("alternative", "side"), [("two-sided", 0), ("less", -1)])
def test_extreme_bayes_factors_match_mpmath(t, n, alternative, side):
    with mp.workdps(18):
        truth = jzs(t, n, side)
    for prior in (None, stats.t(1, 0, 0.5**0.5)):
        evidence = ff.from_t(t, n=n, alternative=alternative, prior=prior).evidence
        assert abs(evidence.log_bf10 - truth) <= min(evidence.error, 1e-6)


def test_frequentist_cells_match_scipy():
    rng = np.random.default_rng(4)
    x, y = rng.normal(1, 2, 17), rng.normal(0, 1, 31)
    for variances in ("equal", "unequal"):
        ours = ff.two_means(x, y, variances=variances, alternative="greater")
        theirs = stats.ttest_ind(x, y, equal_var=variances == "equal")
        assert (ours.test.statistic, ours.test.df) == pytest.approx((theirs.statistic, theirs.df))
        assert ours.test.p == pytest.approx(theirs.pvalue / 2)
        assert (ours.estimate.ci.low, ours.estimate.ci.high) == pytest.approx(
            theirs.confidence_interval()
        )


def test_every_kind_of_input_gives_the_same_answer():
    x, y = [4.1, 5.3, None, 6.0, 7.7], [3.0, 4.4, 2.8, 5.1, 4.9]
    long = {"the score": x + y, "arm": ["a"] * 5 + ["b"] * 5, "id": [*range(5), *range(5)]}
    shuffled = pd.DataFrame(long).sample(frac=1, random_state=1)
    expected = ff.two_means(x, y)
    for result in (
        ff.two_means(pd.Series(x, dtype="Float64"), pl.Series(y)),
        ff.two_means(np.ma.masked_invalid(np.array(x, dtype=float)), np.array(y)),
        *(
            ff.two_means("The Score ~ arm", data=data)
            for data in (long, shuffled, pl.DataFrame(long))
        ),
    ):
        assert (result.n, result.dropped) == (9, 1)
        assert result.evidence.log_bf10 == pytest.approx(expected.evidence.log_bf10)
        assert result.estimate.value == pytest.approx(expected.estimate.value)
    paired = ff.paired_means("the score ~ arm", data=shuffled, subject="id")
    assert paired.test.statistic == pytest.approx(ff.paired_means(x, y).test.statistic)


def test_changing_the_data_afterwards_does_not_change_the_result():
    x = np.array([4.1, 5.3, 6.0, 7.7])
    result = ff.mean(x)
    x[:] = 0
    assert result.data["x"].tolist() == [4.1, 5.3, 6.0, 7.7]


def test_a_large_sample_takes_under_twice_its_own_memory():
    x = np.random.default_rng(1).normal(size=2_000_000)
    x[::1000] = np.nan
    ff.mean([1, 2, 4])
    for analyse in (lambda: ff.mean(x), lambda: ff.paired_means(x, x[::-1])):
        tracemalloc.start()
        analyse().posterior.hdi()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 1.5 * x.nbytes


GROUPS = {"y": [1, 2, 4, 3, 5, 9], "g": list("aaabbb"), "id": [1, 1, 2, 1, 2, 3]}


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ff.mean([1.0, math.nan]), "too few values: 1 once 1 missing"),
        (lambda: ff.mean([0, 0, 0]), "no variance"),
        (lambda: ff.mean([1e200, 2e200]), "units"),
        (lambda: ff.mean(["1", "two"]), "'two' at position 2"),
        (lambda: ff.mean([[1, 2], [3, 4]]), "one column"),
        (lambda: ff.mean("y"), "data="),
        (lambda: ff.mean("z", data=GROUPS), "no column 'z'"),
        (lambda: ff.mean(ff.Summary(n=2.5, mean=0, sd=1)), "whole number"),
        (lambda: ff.mean([1, 2], level=95), "0.95"),
        (lambda: ff.mean([1, 2], prior_prob_null=1), "prior_prob_null"),
        (lambda: ff.mean([1, 2], alternative="bigger"), "'bigger'"),
        (lambda: ff.mean([1, 2], rope={"delta": (0, 1)}), "mean, d, sd"),
        (lambda: ff.mean([1, 2], paired=True), "no option 'paired'"),
        (lambda: ff.mean([1, 2])["delta"], "no parameter 'delta'"),
        (lambda: ff.two_means("y ~ g", data=GROUPS, levels=("a", "c")), "no level 'c'"),
        (lambda: ff.two_means("y ~ g + id", data=GROUPS), "one grouping column"),
        (lambda: ff.two_means("y ~ g", data=GROUPS | {"g": list("aaAbbb")}), "case or spacing"),
        (lambda: ff.paired_means("y ~ g", data=GROUPS, subject="id"), "'1' has 2 rows for 'a'"),
        (
            lambda: ff.paired_means(pd.Series([1, 2]), pd.Series([1, 5], index=[7, 8])),
            "share no label",
        ),
        (lambda: ff.from_t(2, n=10, n1=5), "Give n"),
        (lambda: ff.proportion(0.4, 10), "whole number"),
        (lambda: ff.proportion(["cat", "dog"]), "success="),
        (lambda: ff.proportion([0, 1, 2]), "holds 3"),
    ],
)
def test_bad_input_names_its_cause(call, words):
    with pytest.raises(ff.InputError, match=words):
        call()
