import numpy as np
import pytest
from scipy import stats

import fourfold as ff
from tests.meta.stored import ends


@pytest.mark.parametrize("count", [2, 3, 12])
def test_precise_studies_give_the_t_interval_for_one_more_value(count):
    effects = np.random.default_rng(count).normal(size=count)
    sd = effects.std(ddof=1) * np.sqrt(1 + 1 / count)
    r = ff.meta(effects, [1e-5] * count, "smd", level=0.9, rope={"new_study": (-np.inf, 2)})
    wanted = stats.t(count - 1, effects.mean(), sd)
    assert ends(r["new_study"].estimate.ci) == pytest.approx(wanted.interval(0.9), rel=1e-6)
    assert r["new_study"].rope.p == pytest.approx(wanted.sf(2), rel=1e-6)


def test_unequal_studies_match_draws_of_tau_from_the_q_profile():
    effects, ses = np.array([0.5, 0.2, 0.4, 0.7, -0.1]), np.array([0.2, 0.1, 0.25, 0.5, 0.3])
    tau = np.append(0, np.geomspace(1e-3, 1e3, 5000))
    weights = 1 / (ses**2 + tau[:, None] ** 2)
    means = weights @ effects / weights.sum(axis=1)
    q = (weights * (effects - means[:, None]) ** 2).sum(axis=1)
    drawn = np.searchsorted(-q, -stats.chi2(4).ppf((np.arange(20_000) + 0.5) / 20_000))
    given = stats.norm(means[drawn], np.sqrt(tau**2 + 1 / weights.sum(axis=1))[drawn])
    limits = ends(ff.meta(effects, ses, "smd")["new_study"].estimate.ci)
    assert [given.cdf(end).mean() for end in limits] == pytest.approx([0.025, 0.975], abs=1e-4)


def test_the_interval_covers_where_tau_is_often_estimated_as_zero():
    rng, ses, truth = np.random.default_rng(0), np.linspace(0.1, 0.4, 6), stats.norm(0, 0.2)
    results = [ff.meta(rng.normal(0, np.hypot(ses, 0.2)), ses, "smd") for _ in range(100)]
    limits = [ends(r["new_study"].estimate.ci) for r in results]
    assert 0.93 < np.diff(truth.cdf(limits)).mean() < 0.98


def test_large_binomial_studies_are_predicted_as_normal_ones():
    treated, totals = np.array([300, 500, 420]), [1000] * 3
    counts = ff.meta_binary(treated, totals, [400] * 3, totals)
    effects = np.log(treated / (1000 - treated) * 600 / 400)
    ses = np.sqrt(1 / treated + 1 / (1000 - treated) + 1 / 400 + 1 / 600)
    wanted = ends(ff.meta(effects, ses, "log_odds_ratio")["new_study"].estimate.ci)
    assert ends(counts["new_study"].estimate.ci) == pytest.approx(wanted, rel=0.01)
