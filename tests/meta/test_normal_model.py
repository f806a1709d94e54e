import pickle

import numpy as np
import pytest
from scipy import stats

import fourfold as ff
from fourfold.inference.posterior import DensityPosterior
from tests.meta.normal_grid import Grid
from tests.meta.stored import ends, stored

METAFOR = stored("metafor")
SHARES = np.array([0.025, 0.25, 0.5, 0.75, 0.975])
Y, SE = np.array([0.5, 0.2, 0.4, 0.7, -0.1]), np.array([0.2, 0.15, 0.25, 0.3, 0.2])


def many(tau):
    rng = np.random.default_rng(0)
    ses = rng.uniform(0.05, 0.5, 2000)
    return rng.normal(0.02, np.hypot(ses, tau)), ses


EXTREMES = {
    "two studies": ([0.5, 0.1], [0.2, 0.3], {}),
    "two vague studies": ([0.5, 0.1], [2, 3], {}),
    "two precise studies": ([0.5, 0.1], [0.001, 0.002], {}),
    "tau near 0": ([0.3, 0.31, 0.29], [0.2, 0.3, 0.2], {"tau": stats.halfnorm(0, 0.02)}),
    "very large tau": ([-30, 12, 45, 3], [0.1, 0.2, 0.1, 0.3], {}),
    "an outlier": ([0.1, 0.1, 0.12, 0.08, 0.1, 3], [0.05] * 5 + [0.7], {}),
    "far from the prior": ([8, 8.2, 7.9], [0.1, 0.1, 0.2], {"mu": stats.norm(0, 0.3)}),
    "2000 studies": (*many(0.2), {}),
    "2000 studies with no heterogeneity": (*many(0), {}),
}


@pytest.mark.parametrize("name", EXTREMES)
def test_the_bayesian_cells_match_a_dense_grid(name):
    y, se, priors = EXTREMES[name]
    grid = Grid(y, se, size=701, **{f"{key}_prior": prior for key, prior in priors.items()})
    r = ff.meta(y, se, "smd", prior=priors)
    log_bf10 = grid.log_total - grid.log_without_effect()
    assert abs(r.evidence.log_bf10 - log_bf10) < r.evidence.error < 1e-4
    assert r.posterior.mean == pytest.approx(grid.mean(grid.mu), abs=1e-4 * r.posterior.sd)
    assert r["tau"].posterior.mean == pytest.approx(grid.mean(grid.tau), rel=1e-4)
    for posterior, given in (
        (r["new_study"].posterior, (grid.mu, grid.tau)),
        (r.study_posteriors[-1], grid.study(-1)),
    ):
        assert grid.normal_cdf(posterior.ppf(SHARES), *given) == pytest.approx(SHARES, abs=2e-4)
        assert not posterior.hdi().gaps


@pytest.mark.parametrize("seed", range(6))
def test_the_table_of_studies_agrees_with_each_posterior_density(seed):
    rng = np.random.default_rng(seed)
    ses, level = np.exp(rng.uniform(-3, 0, 3 + 3 * seed)), rng.choice([0.5, 0.95, 0.99])
    effects = rng.normal(0.3, ses) + 4 * ses * (rng.random(len(ses)) < 0.15)
    for posterior in ff.meta(effects, ses, "smd", level=level).study_posteriors:
        tabulated = DensityPosterior(posterior.log_density, posterior.landmarks, level=level)
        found, wanted = ((each.mode, *ends(each.hdi())) for each in (posterior, tabulated))
        assert found == pytest.approx(wanted, abs=1e-5 * tabulated.hdi().width)


def test_a_study_that_may_be_an_outlier_can_have_two_modes():
    ses, prior, pieces = [0.02] * 12 + [0.2], {"tau": stats.halfcauchy(0, 0.5)}, set()
    for effect in np.linspace(1.6, 2.1, 11):
        last = ff.meta([0.1] * 12 + [effect], ses, "smd", prior=prior).study_posteriors[-1]
        wanted = DensityPosterior(last.log_density, last.landmarks).hdi()
        assert ends(last.hdi()) == pytest.approx(ends(wanted), abs=1e-5)
        pieces.add(len(last.hdi().pieces))
    assert pieces == {1, 2}


def test_the_bayes_factor_for_heterogeneity():
    grid, r = Grid(Y, SE), ff.meta(Y, SE, "smd")
    assert r["tau"].evidence.log_bf10 == pytest.approx(grid.log_total - grid.log_fixed(), abs=1e-5)
    assert r["i_squared"].evidence == r["tau"].evidence


def test_a_new_study_has_no_sd_if_tau_has_none():
    # Under a flat prior on μ and a half-Cauchy on τ, the density of τ falls as τ⁻³.
    posterior = ff.meta([12, 30], [4, 9], "md")["new_study"].posterior
    assert posterior.sd is None
    assert 12 < posterior.mean < 30


def assert_as_metafor(r, answer):
    assert r.estimate.value == pytest.approx(answer["value"], rel=1e-6)
    assert ends(r.estimate.ci) == pytest.approx((answer["low"], answer["high"]), rel=1e-6)
    assert r.test.p == pytest.approx(answer["p"], rel=1e-5)
    tau = r["tau"].estimate
    assert (tau.value, *ends(tau.ci)) == pytest.approx(answer["tau"], rel=1e-5)
    assert r["tau"].test.statistic == pytest.approx(answer["q"], rel=1e-6)
    assert r["tau"].test.p == pytest.approx(answer["q_p"], rel=1e-5)
    assert r["i_squared"].estimate.value == pytest.approx(answer["i_squared"], rel=1e-6)
    assert r["new_study"].estimate.value == r.estimate.value


@pytest.mark.parametrize("name", ["raudenbush1985", "bangertdrowns2004", "hackshaw1998"])
def test_the_frequentist_cells_match_metafor(name):
    answer = METAFOR[name]
    assert_as_metafor(ff.meta(answer["effects"], answer["ses"], "smd"), answer)


@pytest.mark.parametrize("measure", ["smd", "md"])
def test_means_by_arm_match_metafor(measure):
    answer = METAFOR[f"normand1999_{measure}"]
    arms = (answer[name] for name in ("n1i", "m1i", "sd1i", "n2i", "m2i", "sd2i"))
    assert_as_metafor(ff.meta_means(*arms, measure), answer)


def test_correlations_are_pooled_as_fishers_z_and_shown_as_correlations():
    answer = METAFOR["molloy2014"]
    r = ff.meta(answer["ri"], measure="correlation", n=answer["ni"])
    assert_as_metafor(r, answer)
    own = r["correlation"]
    assert ends(own.estimate.ci) == pytest.approx(np.tanh([answer["low"], answer["high"]]))
    assert ends(own.posterior.hdi()) == pytest.approx(np.tanh(ends(r.posterior.hdi())))


def test_a_ratio_gives_the_answers_of_its_log():
    ropes = {"odds_ratio": (0.8, 1.25), "mu": np.log([0.8, 1.25])}
    r = ff.meta(Y, SE, "log_odds_ratio", rope=ropes)
    ratio = r["odds_ratio"]
    for field in ("mass", "p", "log_bf_inside"):
        assert getattr(ratio.rope, field) == pytest.approx(getattr(r.rope, field), abs=1e-6)
    own = ratio.compare({"none": 1, "harm": (1, np.inf)}).probability
    assert own == pytest.approx(r.compare({"none": 0, "harm": (0, np.inf)}).probability)


def test_each_study_alone_is_an_effect_under_the_same_prior():
    studies = ff.meta(Y, SE, "smd", alternative="greater").studies
    alone = ff.effect(Y[3], SE[3], prior=stats.cauchy(0, 0.5**0.5), alternative="greater")
    assert studies.log_bf10[3] == pytest.approx(alone.evidence.log_bf10, abs=1e-6)
    assert (studies.ci_low[3], studies.ci_high[3]) == pytest.approx(ends(alone.estimate.ci))


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_units_and_origin_change_nothing(unit):
    def pooled(unit, origin):
        first = origin + unit * np.array([5.1, 4.8, 6.0])
        second = origin + unit * np.array([4.5, 4.6, 4.9])
        sds = unit * np.array([1, 1.2, 0.9])
        return ff.meta_means([20, 35, 50], first, sds, [22, 30, 50], second, sds, "md")

    plain, moved = pooled(1, 0), pooled(unit, 1000 * unit)
    for name in ("mu", "tau"):
        assert moved[name].evidence.log_bf10 == pytest.approx(plain[name].evidence.log_bf10, 1e-5)
        assert moved[name].test.p == pytest.approx(plain[name].test.p)
        hdi = np.array(ends(moved[name].posterior.hdi())) / unit
        assert hdi == pytest.approx(ends(plain[name].posterior.hdi()), rel=1e-5)


def test_the_null_value_carries_the_default_prior_with_it():
    plain, moved = ff.meta(Y, SE, "smd"), ff.meta(Y + 3, SE, "smd", null=3)
    assert moved.evidence.log_bf10 == pytest.approx(plain.evidence.log_bf10, abs=1e-6)
    assert moved.posterior.mode == pytest.approx(plain.posterior.mode + 3, abs=1e-5)
    assert moved.test.p == pytest.approx(plain.test.p)


def test_identical_effects_have_a_posterior_but_no_knapp_hartung_test():
    r = ff.meta([0.2] * 3, [0.1] * 3, "smd")
    assert r.test is None
    assert "no residual" in r.main.why_not("test")
    assert 0.2 in r.posterior.hdi()


def test_draws_are_joint():
    grid, draws = Grid(Y, SE), ff.meta(Y, SE, "smd").draws(40_000)
    wide = grid.tau > 0.2
    spread = grid.mean(wide * np.abs(grid.mu - 0.3)) / grid.mean(wide)
    assert (draws.mu - 0.3).abs()[draws.tau > 0.2].mean() == pytest.approx(spread, rel=0.03)
    assert ((draws.new_study - draws.mu) / draws.tau).std() == pytest.approx(1, abs=0.02)


def test_a_result_survives_pickling():
    r = ff.meta(Y, SE, "log_risk_ratio", moderators={"dose": [1, 2, 3, 5, 1]})
    assert pickle.loads(pickle.dumps(r)).to_dict() == r.to_dict()
