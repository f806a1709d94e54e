"""Exact probabilities, against SciPy's distributions and sums written out here."""

import math

import numpy as np
import pytest
from scipy import integrate, optimize, stats

import fourfold as ff
from fourfold import goals

EQUAL = {"variances": "equal"}


def only(plan):
    (probability,) = plan.probability.values()
    return probability


def t_power(noncentrality, df, alpha=0.05):
    critical = stats.t.isf(alpha / 2, df)
    return stats.nct.sf(critical, df, noncentrality) + stats.nct.sf(critical, df, -noncentrality)


@pytest.mark.parametrize(("d", "n"), [(0.5, (64, 64)), (-0.3, (12, 90)), (3, (2, 2)), (0, (9, 9))])
def test_two_means_follow_the_noncentral_t(d, n):
    plan = ff.power(ff.two_means, truth={"d": d}, n=n, options=EQUAL, goals=goals.p_below(0.01))
    expected = t_power(d * math.sqrt(n[0] * n[1] / sum(n)), sum(n) - 2, 0.01)
    assert plan.exact
    assert only(plan) == pytest.approx(expected, abs=2e-6)


def test_one_mean_in_its_own_units_and_one_sided():
    plan = ff.power(
        ff.mean,
        truth={"mean": 105, "sd": 15},
        n=30,
        options={"null": 100, "alternative": "greater"},
        goals=goals.p_below(),
    )
    expected = stats.nct.sf(stats.t.isf(0.05, 29), 29, math.sqrt(30) / 3)
    assert only(plan) == pytest.approx(expected, abs=2e-6)


def test_a_direction_leaves_out_the_wrong_sign():
    named = {"either": goals.p_below(), "up": goals.p_below(direction="greater")}
    plan = ff.power(ff.paired_means, truth={"d": 0.1}, n=10, goals=named)
    wrong = stats.nct.cdf(stats.t.ppf(0.025, 9), 9, 0.1 * math.sqrt(10))
    assert plan.wrong_sign["either"] == pytest.approx(wrong, abs=2e-6)
    assert plan.probability["either"] - plan.probability["up"] == pytest.approx(wrong, abs=2e-6)
    assert plan.wrong_sign["up"] == plan.misleading["either"] == 0


def test_a_normal_truth_widens_the_noncentral_t():
    spread = math.sqrt(1 + 40 * 0.3**2)
    critical, centre = stats.t.isf(0.025, 39) / spread, 0.2 * math.sqrt(40) / spread
    expected = stats.nct.sf(critical, 39, [centre, -centre]).sum()
    plan = ff.power(ff.mean, truth={"d": stats.norm(0.2, 0.3)}, n=40, goals=goals.p_below())
    assert only(plan) == pytest.approx(expected, abs=2e-6)


def test_welchs_test_over_both_variances():
    n1, n2, sd1, sd2 = 8, 20, 3.0, 1.0
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    first, second = (
        sd**2 / n * stats.chi2.ppf(stats.norm.cdf(nodes).clip(1e-15, 1 - 1e-15), n - 1) / (n - 1)
        for n, sd in ((n1, sd1), (n2, sd2))
    )
    total = np.add.outer(first, second)
    df = total**2 / np.add.outer(first**2 / (n1 - 1), second**2 / (n2 - 1))
    edge, law = stats.t.isf(0.025, df) * total**0.5, stats.norm(2, (9 / n1 + 1 / n2) ** 0.5)
    expected = weights @ (law.sf(edge) + law.cdf(-edge)) @ weights / weights.sum() ** 2
    truth = {"difference": 2, "sd1": sd1, "sd2": sd2}
    plan = ff.power(ff.two_means, truth=truth, n=(n1, n2), goals={"p": goals.p_below()})
    assert abs(only(plan) - expected) < plan.error["p"] < 1e-4


def test_equal_groups_need_only_half_the_ratios_of_their_variances():
    def probability(ratio):
        truth = {"d": 0.6, "sd_ratio": ratio}
        return only(ff.power(ff.two_means, truth=truth, n=9, goals=goals.bf_alternative(3)))

    assert probability(1) == pytest.approx(probability(1 + 1e-9), abs=1e-7)


def test_a_raw_width_follows_the_chi_square():
    wanted = goals.ci_width(8, on="mean")
    plan = ff.power(ff.mean, truth={"mean": 0, "sd": 10}, n=25, goals=wanted)
    largest_sd = 4 * math.sqrt(25) / stats.t.isf(0.025, 24)
    assert only(plan) == pytest.approx(stats.chi2.cdf(24 * largest_sd**2 / 100, 24), abs=2e-6)


def test_evidence_for_the_null_lies_between_two_values_of_t():
    edge = optimize.brentq(lambda t: ff.from_t(t, n=200).evidence.bf01 - 10, 0, 3)
    expected = np.diff(stats.nct.cdf([-edge, edge], 199, 0.05 * math.sqrt(200)))[0]
    plan = ff.power(ff.mean, truth={"d": 0.05}, n=200, goals={"null": goals.bf_null(10)})
    assert only(plan) == pytest.approx(expected, abs=2e-6)
    assert plan.misleading["null"] == pytest.approx(expected, abs=2e-6)


def test_a_narrow_region_is_found_under_a_wide_truth():
    edge = optimize.brentq(lambda t: ff.from_t(t, n=900).evidence.bf01 - 25, 0, 3)
    spread = math.sqrt(1 + 900 * 2**2)
    expected = np.diff(stats.nct.cdf(np.array([-edge, edge]) / spread, 899, 30 / spread))[0]
    plan = ff.power(ff.mean, truth={"d": stats.norm(1, 2)}, n=900, goals=goals.bf_null(25))
    assert only(plan) == pytest.approx(expected, rel=1e-3)


def test_a_narrow_region_is_found_far_out_in_a_tail():
    edge = optimize.brentq(lambda t: ff.from_t(t, n=900).evidence.bf01 - 10, 0, 3)
    spread = math.sqrt(1 + 900 * 0.5**2)
    expected = np.diff(stats.nct.cdf(np.array([-edge, edge]) / spread, 899, 57 / spread))[0]
    plan = ff.power(ff.mean, truth={"d": stats.norm(1.9, 0.5)}, n=900, goals=goals.bf_null(10))
    assert only(plan) == pytest.approx(expected, rel=0.01)


def test_every_goal_of_a_proportion_is_a_sum_over_counts():
    options = {"rope": (0.35, 0.65), "prior_prob_null": 0.8}
    wanted = [
        goals.p_below(),
        goals.ci_width(0.25),
        goals.hdi_width(0.22),
        goals.rope_reject(direction="greater"),
        goals.rope_accept(),
        goals.rope_decided(),
        goals.bf_alternative(3),
        goals.bf_null(3),
        goals.prob_null_below(0.1),
    ]
    truth = ff.proportion(6, 9)
    plan = ff.power(ff.proportion, truth=truth, n=60, options=options, goals=wanted)
    results = [ff.proportion(z, 60, **options) for z in range(61)]
    chances = stats.betabinom.pmf(range(61), 60, 7, 4)
    for goal in wanted:
        expected = chances @ [goal(result) for result in results]
        assert 0.02 < expected < 0.98
        assert plan.probability[goal.label] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_random_studies_of_a_proportion_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    n, null = int(rng.choice([2, 7, 15, 30, 50])), rng.choice([0.5, 0.1, 0.75])
    options = {
        "null": null,
        "rope": (null - 0.08, null + 0.2),
        "prior": stats.beta(*rng.choice([0.5, 2, 20], 2)),
    }
    shapes = rng.choice([0.5, 5, 50], 2)
    wanted = [
        goals.bf_null(rng.uniform(1, 5)),
        goals.bf_alternative(1.5, direction="less"),
        goals.hdi_width(rng.uniform(0.8, 2) / n**0.5),
        goals.rope_reject(direction="greater"),
        goals.rope_accept(),
    ]
    truth = {"proportion": stats.beta(*shapes)}
    plan = ff.power(ff.proportion, truth=truth, n=n, options=options, goals=wanted)
    results = [ff.proportion(z, n, **options) for z in range(n + 1)]
    verdicts = [[goal(result) for result in results] for goal in wanted]
    expected = verdicts @ stats.betabinom.pmf(range(n + 1), n, *shapes)
    assert list(plan.probability.values()) == pytest.approx(expected, abs=1e-6)


def test_a_rejection_that_the_prior_drives_takes_its_sign_from_the_estimate():
    options = {"prior": {"d": stats.norm(1, 0.05)}, "rope": {"d": (-0.1, 0.1)}}
    named = {"either": goals.rope_reject(), "up": goals.rope_reject(direction="greater")}
    plan = ff.power(ff.mean, truth={"d": 0.2}, n=9, options=options, goals=named)
    assert plan.probability == pytest.approx({"either": 1, "up": stats.norm.cdf(0.6)}, abs=1e-5)
    assert plan.wrong_sign["either"] == pytest.approx(stats.norm.sf(0.6), abs=1e-5)


def test_a_function_of_a_proportion_is_summed_too():
    plan = ff.power(
        ff.proportion, truth={"proportion": 0.3}, n=20, goals=lambda r: r.estimate.value > 0.42
    )
    assert only(plan) == pytest.approx(stats.binom.sf(8, 20, 0.3))


def test_two_proportions_are_a_sum_over_tables():
    first, second = np.mgrid[:15, :11]
    tables = stats.hypergeom(24, first + second, 14)
    rejects = 2 * np.minimum(tables.cdf(first), tables.sf(first - 1)) < 0.05
    expected = (rejects * stats.binom.pmf(first, 14, 0.7) * stats.binom.pmf(second, 10, 0.2)).sum()
    for effect in {"proportion1": 0.7}, {"difference": 0.5}, {"risk_ratio": 3.5}:
        truth = {"proportion2": 0.2} | effect
        plan = ff.power(ff.two_proportions, truth=truth, n=(14, 10), goals=goals.p_below())
        assert only(plan) == pytest.approx(expected, abs=1e-8)


def test_empty_cells_raise_no_warning():
    plan = ff.power(
        ff.two_proportions,
        truth={"proportion2": 0.6, "log_odds_ratio": 0.0},
        n=2,
        options={"rope": {"log_odds_ratio": (-0.1, 0.1)}},
        goals=goals.rope_accept(),
    )
    assert only(plan) == 0


def slope_power(slope, df):
    def given(squares):
        return t_power(slope * squares**0.5, df) * stats.chi2.pdf(squares, df + 1)

    return integrate.fixed_quad(given, 0, 5 * df, n=80)[0]


def test_a_correlation():
    plan = ff.power(ff.correlation, truth={"rho": -0.4}, n=30, goals=goals.p_below())
    assert only(plan) == pytest.approx(slope_power(0.4 / math.sqrt(0.84), 28), abs=2e-6)


def test_a_coefficient_loses_power_to_correlated_predictors():
    truth = {"a": 0.6, "b": 1, "c": 0, "sigma": 1.5, "predictor_correlation": 0.5}
    named = {"p": goals.p_below(on="a"), "ci": goals.ci_width(1.4, on="a")}
    plan = ff.power(ff.regression, truth=truth, n=30, goals=named)
    own_variance = 1 / np.linalg.inv(0.5 + 0.5 * np.eye(3))[0, 0]
    assert plan.probability["p"] == pytest.approx(
        slope_power(0.4 * own_variance**0.5, 26), abs=2e-6
    )
    simulated = ff.power(ff.regression, truth=truth, n=30, goals=named, exact=False, runs=300)
    for name in named:
        assert abs(plan.probability[name] - simulated.probability[name]) < 3 * simulated.error[name]


@pytest.mark.parametrize(
    ("analysis", "truth", "options", "wanted"),
    [
        (
            ff.two_means,
            {"difference": stats.norm(2, 3), "sd": 10},
            {"rope": {"difference": (-4, 4)}} | EQUAL,
            [goals.rope_accept(), goals.rope_reject()],
        ),
        (
            ff.paired_means,
            {"d": stats.norm(0.1, 0.3)},
            {"prior": {"d": stats.t(3, 0.35, 0.1)}},
            [goals.bf_null(3), goals.hdi_width(0.4, on="d")],
        ),
        (ff.two_means, ff.from_t(2, n1=20, n2=20), {}, [goals.bf_alternative(3)]),
        (
            ff.correlation,
            ff.from_r(0.3, 20),
            {"rope": (-0.3, 0.3)},
            [goals.rope_decided(), goals.ci_width(0.45)],
        ),
    ],
)
def test_simulation_agrees(analysis, truth, options, wanted):
    study = {"truth": truth, "n": 60, "options": options, "goals": wanted}
    exact, simulated = ff.power(analysis, **study), ff.power(analysis, **study, exact=False)
    assert exact.exact
    assert simulated.runs == 10_000
    for name, probability in exact.probability.items():
        error = simulated.error[name]
        assert 0.02 < probability < 0.98
        assert abs(simulated.probability[name] - probability) < 3.5 * error
        if exact.misleading[name] is not None:
            assert abs(simulated.misleading[name] - exact.misleading[name]) < 3.5 * error
