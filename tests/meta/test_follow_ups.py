import numpy as np
import pytest
from scipy import optimize, special, stats

import fourfold as ff
from tests.meta.normal_grid import Grid
from tests.meta.stored import ends, stored

METAFOR = stored("metafor")
Y, SE = np.array([0.5, 0.2, 0.55, 0.7, -0.1]), np.array([0.2, 0.15, 0.25, 0.3, 0.2])


def test_model_averaging_matches_a_dense_grid():
    grid = Grid(Y, SE)
    logs = [grid.plain(0.0, 0.0)[0], grid.log_fixed(), grid.log_without_effect(), grid.log_total]
    chances = special.softmax(np.array(logs) + np.log(np.outer([0.2, 0.8], [0.7, 0.3]).ravel()))
    average = ff.meta(Y, SE, "smd", prior_prob_null=0.7).model_average(prior_prob_fixed=0.2)
    assert list(average.probability.values()) == pytest.approx(chances, abs=1e-6)
    assert average.evidence.prob_null == pytest.approx(chances[::2].sum(), abs=1e-6)
    assert average.heterogeneity.prob_null == pytest.approx(chances[:2].sum(), abs=1e-6)
    fixed = np.average(
        grid.mu[:, 0], weights=grid.mu_weights * np.exp(grid.plain(grid.mu, 0)[:, 0])
    )
    mean = chances[1] * fixed + chances[3] * grid.mean(grid.mu)
    assert average.posterior.mean == pytest.approx(mean, abs=1e-5)


def test_model_averaging_of_counts_agrees_with_the_two_bayes_factors(catheters):
    logs = catheters.model_average().log_evidence
    for name, without in (("mu", "random, no effect"), ("tau", "fixed, effect")):
        evidence = catheters[name].evidence
        assert abs(logs["random, effect"] - logs[without] - evidence.log_bf10) < evidence.error


def log_selected(y, se, mu, tau, omega):
    """The density of published effects, where the others appear with probability ω."""
    total = 0
    for effect, error in zip(y, se, strict=True):
        sd, bar = np.hypot(error, tau), stats.norm.isf(0.025) * error
        published = omega + (1 - omega) * special.ndtr((mu - bar) / sd)
        weight = 1 if effect > bar else omega
        total = total - 0.5 * ((effect - mu) / sd) ** 2 + np.log(weight / published / sd)
    return total


def test_the_reference_selection_likelihood_peaks_where_metafors_does():
    answer = METAFOR["hackshaw1998"]
    found = optimize.minimize(
        lambda x: -log_selected(answer["effects"], answer["ses"], *x),
        [0.2, 0.1, 0.7],
        bounds=[(-1, 1), (0.01, 1), (0.05, 5)],
    )
    assert found.x[[0, 2]] == pytest.approx(answer["selection"], abs=2e-3)


def test_the_selection_model_matches_a_dense_grid():
    nodes, weights = np.polynomial.legendre.leggauss(24)
    roots = (nodes + 1) / 2

    def likelihood(mu, tau):
        logs = log_selected(Y, SE, mu, tau, roots[:, None, None] ** 2)
        return special.logsumexp(logs, axis=0, b=(weights * roots)[:, None, None])

    grid, bias = (
        Grid(Y, SE, likelihood=likelihood, size=101),
        ff.meta(Y, SE, "smd").publication_bias(),
    )
    evidence = bias["selection"].evidence
    assert abs(evidence.log_bf10 - grid.log_total + grid.log_without_effect()) < evidence.error
    assert bias["selection"].posterior.mean == pytest.approx(grid.mean(grid.mu), abs=1e-3)
    assert bias.log_bf_selection == pytest.approx(grid.log_total - Grid(Y, SE).log_total, abs=1e-3)


def test_selection_explains_away_a_file_drawer():
    rng = np.random.default_rng(2)
    ses = rng.uniform(0.1, 0.4, 600)
    effects = rng.normal(0, ses)
    published = (effects > 1.96 * ses) | (rng.random(600) < 0.03)
    bias = ff.meta(effects[published], ses[published], "smd").publication_bias()
    assert bias["unadjusted"].evidence.bf10 > 30
    assert bias["selection"].evidence.bf10 < 1
    assert 0 in bias["selection"].posterior.hdi()


def test_bias_follows_the_direction_of_the_effects():
    up, down = (ff.meta(sign * Y, SE, "smd").publication_bias() for sign in (1, -1))
    assert down["selection"].posterior.mode == pytest.approx(-up["selection"].posterior.mode, 1e-3)


@pytest.mark.parametrize("model", ["PET", "PEESE"])
def test_pet_and_peese_match_metafor(model):
    answer = METAFOR[f"hackshaw1998_{model.lower()}"]
    bias = ff.meta(answer["effects"], answer["ses"], "log_odds_ratio").publication_bias()
    wanted = answer["low"][0], answer["high"][0]
    assert ends(bias[model].estimate.ci) == pytest.approx(wanted, rel=1e-5)
    if model == "PET":
        assert bias.asymmetry.p == pytest.approx(answer["moderators_p"], rel=1e-5)


def test_the_bayesian_pet_is_a_meta_regression_with_a_flat_slope():
    def likelihood(mu, tau):
        weights = 1 / (SE[:, None] ** 2 + tau**2)
        along, size = (Y * SE) @ weights - mu * (SE @ weights), SE**2 @ weights
        return plain.plain(mu, tau) + (along**2 / size - np.log(size)) / 2

    plain = Grid(Y, SE)
    grid = Grid(Y, SE, likelihood=likelihood)
    found = ff.meta(Y, SE, "smd").publication_bias()["PET"].evidence.log_bf10
    assert found == pytest.approx(grid.log_total - grid.log_without_effect(), abs=1e-4)


def test_equal_standard_errors_leave_only_the_selection_model():
    bias = ff.meta(Y, [0.2] * 5, "smd").publication_bias()
    assert list(bias.models) == ["unadjusted", "selection"]
    assert "standard errors that differ" in str(bias)


def assert_row_is(row, r):
    found = row["p"], row["log_bf10"], row["hdi_low"], row["tau_mode"]
    wanted = r.test.p, r.evidence.log_bf10, r.posterior.hdi().low, r["tau"].posterior.mode
    assert found == pytest.approx(wanted, rel=1e-5)


def test_leaving_one_out_is_the_analysis_of_the_rest():
    rows = ff.meta(Y, SE, "smd", list("abcde"), alternative="greater").leave_one_out().rows()
    assert [row["without"] for row in rows] == list("abcde")
    rest = ff.meta(np.delete(Y, 1), np.delete(SE, 1), "smd", alternative="greater")
    assert_row_is(rows[1], rest)


def test_a_cumulative_analysis_follows_the_years_of_the_studies_that_were_kept():
    r = ff.meta([np.nan, *Y], [0.1, *SE], "smd", list("xabcde"))
    rows = r.cumulative(by=[1990, 2005, 2001, 2003, 2004, 2002]).rows()
    assert [row["up_to"] for row in rows] == list("ecda")
    assert_row_is(rows[1], ff.meta(Y[[1, 4, 2]], SE[[1, 4, 2]], "smd"))


def test_a_cumulative_analysis_of_counts_ends_at_the_whole(catheters):
    assert_row_is(catheters.cumulative(every=18).rows()[-1], catheters)


def test_the_grid_of_priors_is_the_analysis_under_each():
    rows = ff.meta(Y, SE, "smd").prior_grid().to_frame().set_index(["tau_prior", "mu_prior"])
    priors = {"mu": stats.cauchy(0, 2**0.5), "tau": stats.invgamma(1, scale=0.6)}
    row, r = rows.loc["× 4", "× 2"], ff.meta(Y, SE, "smd", prior=priors)
    wanted = r.evidence.log_bf10, r.posterior.hdi().high
    assert (row.log_bf10, row.hdi_high) == pytest.approx(wanted, abs=1e-5)


def test_the_grid_of_priors_holds_for_counts(catheters):
    rows = catheters.prior_grid().to_frame().set_index(["tau_prior", "mu_prior"])
    prior = {"tau": stats.invgamma(1.77, scale=2.2)}
    r = ff.meta_binary("zt", "nt", "zc", "nc", data=ff.datasets.catheters(), prior=prior)
    assert rows.loc["× 4", "× 1"].log_bf10 == pytest.approx(r.evidence.log_bf10, abs=2e-3)


def test_one_more_study_is_the_analysis_of_all():
    more = ff.meta(Y[:4], SE[:4], "smd").with_study(Y[4], SE[4])
    assert more.evidence == ff.meta(Y, SE, "smd").evidence


def test_the_predictive_check_finds_an_outlier(exercise):
    effects = np.append(np.random.default_rng(0).normal(0.2, 0.1, 30), 2.5)
    assert ff.meta(effects, [0.1] * 31, "smd").check().misfits
    assert not exercise.check().misfits
