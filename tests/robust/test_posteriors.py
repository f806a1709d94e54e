"""Posteriors against long JAGS runs (see jags.R), and the trimmed-mean cells against SciPy."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import fourfold as ff
from fourfold.analyses.robust import grid, group, model

JAGS = json.loads(Path(__file__).with_name("jags.json").read_text())
X, Y = np.array(JAGS["x"]), np.array(JAGS["y"])
CHANCES = np.array([0.025, 0.25, 0.5, 0.75, 0.975])
NAMES = {"ratio": "sd_ratio", "mu1": "mean", "s1": "sd"}
OPTIONS = {
    "default": {},
    "equal": {"variances": "equal"},
    "informed": {"prior": {"d": stats.uniform(0, 0.6)}},
    "raw": {"prior": {"difference": stats.norm(-1, 0.5)}},
    "kruschke": {"prior": "kruschke"},
}


def fitted(name):
    if name == "one":
        return ff.mean(X, null=10, robust=True)
    return ff.two_means(X, Y, robust=True, **OPTIONS[name])


@pytest.mark.parametrize("name", JAGS["fits"])
def test_posteriors_and_joint_draws_agree_with_jags(name):
    result = fitted(name)
    draws = result.draws(3000)
    for variable, found in JAGS["fits"][name].items():
        own = NAMES.get(variable, variable)
        error = np.sqrt(CHANCES * (1 - CHANCES) * (1 / found["ess"]))
        below = result[own].posterior.cdf(found["quantiles"])
        assert (np.abs(below - CHANCES) < 4 * error + 0.002).all(), own
        assert stats.kstest(draws[own], result[own].posterior.cdf).pvalue > 0.001, own


@pytest.mark.parametrize(
    ("sizes", "df", "shift"), [((30, 30), 4, 1), ((25, 40), 2, 0), ((300, 200), 50, -2)]
)
def test_the_grid_agrees_with_slices(sizes, df, shift, monkeypatch):
    rng = np.random.default_rng(df)
    x, y = shift + 1.5 * rng.standard_t(df, sizes[0]), rng.standard_t(df, sizes[1])

    def posteriors():
        return [p.posterior for p in ff.two_means(x, y, robust=True, prior="kruschke").parameters]

    with monkeypatch.context() as patch:
        patch.setattr("fourfold.analyses.robust.slices.Fit.slice_peaks", None)
        gridded = posteriors()
    monkeypatch.setattr(grid.Grid, "over", lambda _: None)
    monkeypatch.setattr("fourfold.analyses.robust.marginal._TOLERANCE", 5e-4)
    chances = np.array([1e-5, *CHANCES])
    for ours, sliced in zip(gridded, posteriors(), strict=True):
        assert ours.cdf(sliced.ppf(CHANCES)) == pytest.approx(CHANCES, abs=0.001)
        assert ours.cdf(sliced.ppf(chances)) == pytest.approx(chances, rel=0.05)


def test_joint_draws_are_consistent_with_each_other():
    draws = ff.two_means(Y, X, null=1, robust=True).draws(50)
    scale = np.hypot(draws.sd1, draws.sd2) / np.sqrt(2)
    assert draws.d.to_numpy() == pytest.approx((draws.difference - 1) / scale)
    assert draws.sd_ratio.to_numpy() == pytest.approx(draws.sd1 / draws.sd2)


def test_draws_follow_a_narrow_prior_on_the_scale():
    prior = ff.priors.truncated(stats.norm(1.5, 0.001), 0, np.inf)
    result = ff.mean(X, null=10, robust=True, prior={"sd": prior})
    assert stats.kstest(result.draws(1000).nu, result["nu"].posterior.cdf).pvalue > 0.001


@pytest.mark.parametrize("variances", ["unequal", "equal"])
@pytest.mark.parametrize("alternative", ["two-sided", "less"])
def test_the_frequentist_cells_are_yuens(variances, alternative):
    ours = ff.two_means(X, Y, robust=True, variances=variances, alternative=alternative)
    yuen = {"trim": 0.2, "equal_var": variances == "equal"}
    theirs = stats.ttest_ind(X, Y, alternative=alternative, **yuen)
    test, ci = ours.test, ours.estimate.ci
    assert (test.statistic, test.df, test.p) == pytest.approx(
        (theirs.statistic, theirs.df, theirs.pvalue)
    )
    assert (ci.low, ci.high) == pytest.approx(stats.ttest_ind(X, Y, **yuen).confidence_interval())
    assert ours["d"].test.p == test.p


def test_one_trimmed_mean():
    kept, winsorised = 9, np.sort(X).clip(*np.sort(X)[[3, -4]])
    se = np.sqrt(winsorised.var() * len(X) / (kept * (kept - 1)))
    t = (stats.trim_mean(X, 0.2) - 9) / se
    assert ff.mean(X, null=9, robust=True).test.p == pytest.approx(2 * stats.t.sf(t, kept - 1))


@pytest.mark.parametrize("nu", [1, 3, 1000])
def test_a_compressed_sample_has_the_same_likelihood(nu):
    values = np.sort(np.random.default_rng(nu).standard_t(nu, 20_000))
    offsets, spreads = np.array([0, 0.3, -2, 50]), np.array([1, nu, 4, 100.0])
    exact = np.log1p((values[:, None] - group.middle(values) - offsets) ** 2 / spreads).sum(axis=0)
    reduced = group.reduce(values, 1.0)
    assert len(reduced.powers) < 400
    assert reduced.misfit(offsets, spreads) == pytest.approx(exact, rel=1e-7)


def test_the_constant_of_the_density():
    nu = np.geomspace(1, 1e4, 30)
    exact = stats.t.logpdf(0, nu) - stats.norm.logpdf(0)
    assert model.log_constant(nu) == pytest.approx(exact, abs=1e-8)


def test_a_large_sample_recovers_the_truth():
    x, y = np.random.default_rng(3).standard_t(3, (2, 200_000))
    result = ff.two_means(2 * x + 0.5, y, robust=True)
    for name, truth in {"difference": 0.5, "d": 0.5 / 2.5**0.5, "sd_ratio": 2, "nu": 3}.items():
        hdi = result[name].posterior.hdi(0.999)
        assert truth in hdi
        assert hdi.width < 0.1 * truth
