import numpy as np
import pytest
from scipy import stats

import fourfold as ff
from tests.meta.normal_grid import Grid, log_sum
from tests.meta.stored import ends, stored

METAFOR = stored("metafor")
Y, SE = np.array([0.5, 0.2, 0.4, 0.9, -0.1, 0.3]), np.array([0.2, 0.15, 0.25, 0.3, 0.2, 0.1])
DOSE = np.array([3.0, 2, 3, 5, 1, 2])
MU_PRIOR = stats.norm(0.1, 0.5)


def log_marginal(y, se, design, sds):
    """With normal priors throughout, the effects are jointly normal given τ."""
    taus = Grid(y, se, size=151)
    shared = MU_PRIOR.var() + (design * sds**2) @ design.T
    covariances = shared + np.eye(len(y)) * (se**2 + taus.tau[:, None, None] ** 2)
    residuals = y - MU_PRIOR.mean()
    misfit = np.linalg.inv(covariances) @ residuals @ residuals + np.linalg.slogdet(covariances)[1]
    return log_sum(-misfit / 2, taus.tau_weights)


@pytest.mark.parametrize(
    ("name", "column"), [("bcg_latitude", "ablat"), ("bcg_allocation", "alloc")]
)
def test_a_meta_regression_matches_metafor(name, column):
    answer = METAFOR[name]
    r = ff.meta(answer["effects"], answer["ses"], "log_risk_ratio", moderators=answer["moderators"])
    assert r[column].test.p == pytest.approx(answer["moderators_p"], rel=1e-5)
    assert ends(r.estimate.ci) == pytest.approx((answer["low"][0], answer["high"][0]), rel=1e-5)
    assert r["tau"].estimate.value == pytest.approx(answer["tau"][0], rel=1e-5)
    if column == "ablat":
        wanted = answer["low"][1], answer["high"][1]
        assert ends(r[column].estimate.ci) == pytest.approx(wanted, rel=1e-5)


def test_bayes_factors_match_the_joint_normal_form():
    moderators = {"dose": DOSE, "site": list("aabbcc")}
    r = ff.meta(Y, SE, "smd", moderators=moderators, prior=MU_PRIOR)
    # Centred indicators with SD 0.5 put an SD of 0.5 √2 on each difference between levels.
    sites = np.repeat(np.eye(3), 2, axis=0) - 1 / 3
    dose = stats.zscore(DOSE, ddof=1)[:, None]
    both = log_marginal(Y, SE, np.hstack([dose, sites]), 0.5)
    for name, other in (("dose", sites), ("site", dose)):
        wanted = both - log_marginal(Y, SE, other, 0.5)
        assert r[name].evidence.log_bf10 == pytest.approx(wanted, abs=1e-4)


def test_a_slope_can_be_tested_against_a_side_or_a_theory():
    def dose(**options):
        return ff.meta(Y, SE, "smd", moderators={"dose": DOSE}, **options)["dose"]

    plain, theory = dose(), stats.norm(0.2, 0.05)
    share = np.log(2 * plain.posterior.prob(0, np.inf))
    greater = dose(alternative={"dose": "greater"}).evidence.log_bf10
    assert greater == pytest.approx(plain.evidence.log_bf10 + share, abs=1e-3)
    informed = dose(prior={"dose": theory}).evidence.log_bf10
    assert plain.compare({"none": 0, "theory": theory}).log_evidence["theory"] == pytest.approx(
        informed, abs=1e-3
    )
    assert dose(alternative={"dose": theory}).evidence.log_bf10 == pytest.approx(informed, abs=1e-3)
    assert plain.sensitivity().max_log_bf10 > informed


def test_a_level_with_one_study_has_a_smooth_posterior():
    y = np.random.default_rng(0).normal(0.2, 0.2, 31)
    moderators = {"site": ["many"] * 30 + ["one"]}
    r = ff.meta(y, [0.1] * 30 + [0.4], "smd", moderators=moderators)
    site = r["site"]
    wanted = site.curve.posterior(site.prior).hdi()
    assert not site.posterior.hdi().gaps
    assert ends(site.posterior.hdi()) == pytest.approx(ends(wanted), abs=1e-3)
    assert "site: many − one" in str(r)


def test_subgroups_differ_by_the_moderator_and_average_to_mu():
    r = ff.meta(Y, SE, "smd", moderators={"site": [1, 1, 2, 2, 1, 2]}, factors=["site"])
    groups = r.subgroups()
    assert groups.n.tolist() == [3, 3]
    assert groups.estimate[0] - groups.estimate[1] == pytest.approx(r["site"].estimate.value)
    assert groups.estimate.mean() == pytest.approx(r.estimate.value)


def test_the_units_of_a_moderator_only_rescale_its_slope():
    plain, moved = (
        ff.meta(Y, SE, "smd", moderators={"dose": dose})["dose"]
        for dose in (DOSE, 1.7e9 + 60 * DOSE)
    )
    assert moved.evidence.log_bf10 == pytest.approx(plain.evidence.log_bf10, abs=1e-6)
    assert 60 * moved.posterior.mode == pytest.approx(plain.posterior.mode, rel=1e-5)


def test_draws_hold_the_slope():
    r = ff.meta(Y, SE, "smd", moderators={"dose": DOSE})
    shares = [0.1, 0.5, 0.9]
    quantiles = r.draws(20_000).dose.quantile(shares)
    assert r["dose"].posterior.cdf(quantiles) == pytest.approx(shares, abs=0.01)
