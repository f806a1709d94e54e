import pickle

import numpy as np
import pytest
from scipy import special, stats

import fourfold as ff
from fourfold.analyses.meta.arms import Arms
from fourfold.analyses.meta.conditional import Margins
from tests.meta.stored import ends, stored

BRUTE_FORCE, JAGS, CONDITIONAL = stored("brute_force"), stored("jags"), stored("conditional")
COUNTS = ("zt", "nt", "zc", "nc")
SMALL = [3, 0, 12], [80, 45, 210], [9, 4, 21], [78, 44, 205]


@pytest.mark.parametrize("name", BRUTE_FORCE)
def test_the_extremes_match_brute_force(name):
    answer = BRUTE_FORCE[name]
    prior = "kruschke" if name.startswith("kruschke") else None
    r = ff.meta_binary(*np.tile(answer["counts"], answer["repeats"]), prior=prior)
    for parameter, key in (("mu", "log_bf10"), ("tau", "log_bf_tau")):
        if answer[key] is not None:
            evidence = r[parameter].evidence
            assert abs(evidence.log_bf10 - answer[key]) < evidence.error < 0.01
    for key, quantiles in answer["quantiles"].items():
        posterior = r.study_posteriors[0] if key == "first study" else r[key].posterior
        assert posterior.cdf(quantiles) == pytest.approx([0.025, 0.5, 0.975], abs=5e-4)
    for key, (mean, sd) in answer["moments"].items():
        assert r[key].posterior.mean == pytest.approx(mean, abs=0.002 * sd)
        assert r[key].posterior.sd == pytest.approx(sd, rel=0.01)


@pytest.mark.parametrize("name", JAGS)
def test_posteriors_match_long_jags_runs(name):
    answer, shares = JAGS[name], np.array([0.1, 0.5, 0.9])
    prior = "kruschke" if answer["model"] == "kruschke" else None
    r = ff.meta_binary(*(answer["data"][key] for key in COUNTS), prior=prior)
    for key, found in answer["posterior"].items():
        is_study = key.startswith("rho")
        posterior = r.study_posteriors[int(key[4]) - 1] if is_study else r[key].posterior
        chain_error = np.sqrt(shares * (1 - shares) / found["effective_size"])
        assert (np.abs(posterior.cdf(found["quantiles"]) - shares) < 4 * chain_error).all(), key


@pytest.mark.parametrize("name", CONDITIONAL)
def test_the_frequentist_estimates_match_metafors_exact_conditional_model(name):
    answer = CONDITIONAL[name]
    r = ff.meta_binary(*(answer["data"][key] for key in COUNTS))
    assert r.estimate.value == pytest.approx(answer["value"], abs=1e-3)
    # metafor searches over log τ², and so stops just short of an estimate of zero.
    assert r["tau"].estimate.value ** 2 == pytest.approx(answer["tau"] ** 2, abs=2e-3)


@pytest.mark.parametrize(
    "table", [(0, 10, 3, 12), (9, 10, 2, 7), (250, 700, 280, 400), (990, 1000, 40, 45)]
)
def test_the_conditional_likelihood_is_the_noncentral_hypergeometric(table):
    zt, nt, zc, nc = table
    effects = np.linspace(-2, 2, 5)
    arms = Arms(np.array([[zt], [zc]], float), np.array([[nt], [nc]], float), np.zeros(1))
    wanted = stats.nchypergeom_fisher.logpmf(zt, nt + nc, nt, zt + zc, np.exp(effects))
    assert Margins.of(arms).log_likelihood(effects[None])[0] == pytest.approx(wanted, abs=1e-6)


def test_many_small_arms_bias_neither_mu_nor_tau():
    rng, arms = np.random.default_rng(1), np.full(2000, 10)
    baselines = rng.normal(0, 0.5, 2000)
    treated, control = rng.binomial(arms, special.expit([baselines + 1, baselines]))
    r = ff.meta_binary(treated, arms, control, arms, level=0.99)
    assert 1 in r.estimate.ci
    assert 0 in r["tau"].estimate.ci


def test_with_large_equal_studies_the_test_is_students_t():
    treated, arms = np.array([52_000, 47_000, 55_000, 51_000, 54_000]), [100_000] * 5
    r = ff.meta_binary(treated, arms, [50_000] * 5, arms)
    wanted = stats.ttest_1samp(special.logit(treated / 100_000), 0)
    assert r.test.statistic == pytest.approx(wanted.statistic, rel=1e-3)
    assert ends(r.estimate.ci) == pytest.approx(wanted.confidence_interval(), abs=1e-3)


def test_the_interval_holds_the_values_that_the_test_does_not_reject():
    high = ff.meta_binary(*SMALL).estimate.ci.high
    assert ff.meta_binary(*SMALL, null=high).test.p == pytest.approx(0.05, abs=1e-4)


def test_swapping_the_arms_flips_every_sign():
    r, swapped = ff.meta_binary(*SMALL), ff.meta_binary(*SMALL[2:], *SMALL[:2])
    assert swapped.evidence.log_bf10 == pytest.approx(r.evidence.log_bf10, abs=1e-5)
    assert swapped.test.p == pytest.approx(r.test.p, rel=1e-4)
    low, high = ends(r.posterior.hdi())
    assert ends(swapped.posterior.hdi()) == pytest.approx((-high, -low), abs=1e-5)
    assert swapped.studies["mode"].tolist() == pytest.approx(-r.studies["mode"], abs=1e-4)


def test_with_no_treated_events_the_test_is_the_exact_conditional_one():
    r = ff.meta_binary([0, 0], [40, 25], [3, 2], [40, 30])
    exact = stats.hypergeom.pmf(0, 80, 40, 3) * stats.hypergeom.pmf(0, 55, 25, 2)
    assert r.test.p == pytest.approx(2 * exact)
    assert r.estimate.ci.low == -np.inf


def test_studies_that_are_extreme_to_opposite_sides_have_only_bayesian_cells():
    r = ff.meta_binary([0, 52], [171, 52], [142, 10], [151, 26])
    assert r.estimate is None
    assert "empty cell" in r.main.why_not("estimate")
    assert r["tau"].evidence.bf10 > 1000


def test_a_study_without_events_is_kept_and_takes_the_effect_of_a_new_study(catheters):
    assert (catheters.n, catheters.dropped) == (18, 0)
    assert any("no event in either arm: 1" in note for note in catheters.notes)
    new_study = catheters["new_study"].posterior
    assert catheters.study_posteriors[14].median == pytest.approx(new_study.median, abs=0.1)


def test_each_study_alone_is_a_two_by_two_table(catheters):
    alone = ff.two_proportions((1, 44), (3, 35), prior={"log_odds_ratio": stats.t(4, 0, 0.58)})
    assert catheters.studies.log_bf10[1] == pytest.approx(alone.evidence.log_bf10, abs=1e-4)


def test_the_hdi_of_the_risk_difference_matches_its_draws(catheters):
    draws = np.sort(catheters.draws(200_000).risk_difference)
    start = (draws[190_000:] - draws[:10_000]).argmin()
    hdi = catheters["risk_difference"].posterior.hdi()
    assert ends(hdi) == pytest.approx(draws[[start, start + 190_000]], abs=0.01 * hdi.width)


@pytest.mark.parametrize(
    "counts",
    [
        ([29, 33], [331_681, 474_683], [432, 366], [466_873, 367_145]),
        ([19_901, 22], [20_339, 22], [31_843, 389], [32_659, 393]),
        ([9, 23, 0, 1, 0], [29, 84, 1, 4, 1], [269, 803, 3, 4, 1], [269, 812, 4, 4, 1]),
    ],
)
def test_data_far_from_the_null_keep_a_small_error(counts):
    r = ff.meta_binary(*counts)
    assert r.evidence.error < 0.01
    assert r.estimate.value in r.estimate.ci


def test_a_prior_that_puts_tau_out_of_reach_is_refused():
    r = ff.meta_binary([0, 0], [6, 3], [2, 0], [2, 1], prior={"tau": stats.halfnorm(0, 85)})
    with pytest.raises(ValueError, match="tau far beyond"):
        r.to_dict()


def test_a_result_survives_pickling(catheters):
    before = catheters.to_dict()
    assert pickle.loads(pickle.dumps(catheters)).to_dict() == before
