import math

import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import fourfold as ff
from fourfold.analyses.contingency import frequentist

TABLE = [[12, 4], [5, 11]]
SPARSE = [[9, 2, 0, 4], [3, 7, 1, 1], [2, 2, 6, 3]]


def test_r_gives_the_same_answers(peers):
    for case in peers["tables"]:
        for weight, plans in case["log_bf10"].items():
            for fixed, log_bf10 in plans.items():
                r = ff.contingency(case["counts"], fixed=fixed, concentration=float(weight))
                assert r.evidence.log_bf10 == pytest.approx(log_bf10, abs=1e-9)
        assert (r.chi_squared.p, r.fisher.p) == pytest.approx((case["chi_squared"], case["fisher"]))


def test_the_test_is_fishers_only_where_counts_are_small():
    assert ff.contingency(TABLE).test.symbol == "χ²"
    sparse = ff.contingency(SPARSE)
    assert sparse.test == sparse.fisher
    assert "Fisher's exact test" in str(sparse)


def test_fishers_test_is_exact_for_any_two_by_two_table():
    rng = np.random.default_rng(1)
    tables = [*rng.integers(1, 7, (60, 2, 2)), [[5, 5], [5, 5]], [[10**6, 10**6], [10**6, 1004000]]]
    for table in tables:
        assert ff.contingency(table).fisher.p == pytest.approx(
            stats.fisher_exact(table).pvalue, rel=1e-6
        )


def test_a_simulated_p_is_near_the_exact_one_whatever_the_order(monkeypatch):
    table = np.array([[3, 1, 2], [1, 4, 0], [2, 2, 3]])
    exact = ff.contingency(table).fisher.p
    monkeypatch.setattr(frequentist, "_MOST_STATES", 1)
    simulated = ff.contingency(table).fisher
    assert "simulated" in simulated.symbol
    assert simulated.p == pytest.approx(exact, abs=4 * math.sqrt(exact / 1e5))
    assert ff.contingency(table.T[::-1]).fisher == simulated


def test_huge_counts_match_mpmath_within_the_stated_error():
    (a, b), (c, d) = table = [[2 * 10**8, 10**8], [2 * 10**8, 10**8 + 30_000]]
    with mpmath.workdps(40):
        apart = mpmath.beta(a + 1, b + 1) * mpmath.beta(c + 1, d + 1)
        expected = float(mpmath.log(apart / mpmath.beta(a + c + 1, b + d + 1)))
    evidence = ff.contingency(table, fixed="rows").evidence
    assert abs(evidence.log_bf10 - expected) < evidence.error < 1e-4


def test_the_interval_of_v_inverts_the_noncentral_chi_squared():
    table = np.array(SPARSE) * 5
    r = ff.contingency(table)
    assert r.estimate.value == pytest.approx(stats.contingency.association(table))
    limits = 2 * r.n * np.array([r.estimate.ci.low, r.estimate.ci.high]) ** 2
    assert stats.ncx2.sf(r.test.statistic, 6, limits) == pytest.approx([0.025, 0.975])


@pytest.mark.parametrize("table", [TABLE, [[30, 28], [25, 31]], [[40, 0], [0, 40]]])
def test_the_posterior_of_v_matches_a_grid_over_two_rates(table):
    shares, (first, second) = (np.arange(700) + 0.5) / 700, np.array(table)
    one, other = stats.beta(*first + 1).ppf(shares)[:, None], stats.beta(*second + 1).ppf(shares)
    weight = first.sum() / np.sum(table)
    pooled = weight * one + (1 - weight) * other
    v = np.abs(one - other) * np.sqrt(weight * (1 - weight) / (pooled * (1 - pooled)))
    v = np.sort(v.ravel())
    held = int(0.95 * len(v))
    start = (v[held:] - v[:-held]).argmin()
    posterior = ff.contingency(table, fixed="rows").posterior
    found = posterior.mean, posterior.hdi().low, posterior.hdi().high
    assert found == pytest.approx((v.mean(), v[start], v[start + held]), abs=0.04 * v.std())


def test_the_posterior_of_v_ends_on_zero_only_in_a_two_by_two_table():
    posterior = ff.contingency([[30, 30], [30, 30]]).posterior
    assert (posterior.mode, posterior.hdi().low) == pytest.approx((0, 0), abs=1e-9)
    r = ff.contingency([[10, 20, 30], [10, 20, 30]])
    assert r.posterior.hdi().low > 0
    assert "even for independent data" in " ".join(r.notes)


@pytest.mark.parametrize(
    "table",
    [[[1000, 500, 1], [500, 1000, 0], [0, 1, 0]], [[3198120, 89], [2008, 0]], [[1, 0], [0, 10**5]]],
)
def test_the_posterior_of_v_follows_fresh_draws_in_a_lopsided_table(table):
    r = ff.contingency(table)
    assert stats.kstest(r.draws(20_000, rng=1)["cramers_v"], r.posterior.cdf).statistic < 0.015
    assert not r.posterior.hdi().gaps


def test_the_mode_of_v_reaches_the_sample_value():
    r = ff.contingency(np.array(SPARSE) * 10**5)
    assert r.posterior.mode == pytest.approx(r.estimate.value, abs=0.04 * r.posterior.sd)


def test_the_log_odds_ratio_is_a_difference_of_beta_logits():
    r, shapes = ff.contingency(TABLE), np.ravel(TABLE) + 1
    posterior = r["log_odds_ratio"].posterior
    assert posterior.mean == pytest.approx(special.digamma(shapes) @ [1, -1, -1, 1])
    assert posterior.sd**2 == pytest.approx(special.polygamma(1, shapes).sum())
    assert stats.kstest(r.draws(3000)["log_odds_ratio"], posterior.cdf).pvalue > 1e-3


def test_a_direction_uses_one_tail_and_one_side_of_the_prior():
    r, whole = ff.contingency(TABLE, alternative="less"), ff.contingency(TABLE)
    assert r.test.p == pytest.approx(stats.fisher_exact(TABLE, alternative="less").pvalue)
    below = stats.beta(6, 12).expect(stats.beta(13, 5).cdf)
    assert r.evidence.bf10 == pytest.approx(2 * below * whole.evidence.bf10)


def test_a_prior_on_the_log_odds_ratio_is_that_of_two_proportions():
    prior = {"log_odds_ratio": stats.norm(0.5, 0.4)}
    r = ff.contingency(TABLE, prior=prior)
    assert (
        r["log_odds_ratio"].evidence == ff.two_proportions((12, 16), (5, 16), prior=prior).evidence
    )
    with pytest.raises(ff.InputError, match="Joint draws"):
        r.draws()


def test_a_test_that_is_bolder_than_the_exact_interval_is_explained():
    r = ff.contingency([[11, 5], [5, 11]])
    assert r.test.p < 0.05
    assert 0 in r["log_odds_ratio"].estimate.ci
    assert "CI holds 0" in " ".join(r.notes)
    assert not ff.contingency(TABLE).notes


def test_columns_weights_and_a_crosstab_give_the_same_table():
    lines = pd.DataFrame({"arm": list("aabb"), "got": list("xyxy"), "cases": np.ravel(TABLE)})
    people = lines.loc[lines.index.repeat(lines.cases)].reset_index(drop=True)
    people.loc[len(people)] = ["a", None, 1]
    results = [
        ff.contingency("arm", "got", data=people),
        ff.contingency(people.arm, people.got[::-1]),
        ff.contingency("arm", "got", data=lines, counts="cases"),
        ff.contingency(pd.crosstab(people.arm, people.got)),
    ]
    for r in results:
        assert r.observed.to_dict() == {"x": {"a": 12, "b": 5}, "y": {"a": 4, "b": 11}}
    assert results[0].dropped == 1
    assert results[0].expected.loc["a", "x"] == 8.5
    assert results[0].sequence(every=16).rows()[-1]["log_bf10"] == results[2].evidence.log_bf10


@pytest.mark.parametrize(("fixed", "axes"), [("rows", 2), ("columns", 1), ("total", (1, 2))])
def test_simulated_tables_keep_the_totals_that_were_fixed(fixed, axes):
    simulate = ff.contingency(SPARSE, fixed=fixed).predictive().replicate
    tables = simulate(20, np.random.default_rng(1))["cells"].reshape(20, 3, 4)
    assert (tables.sum(axes) == np.sum([SPARSE], axes)).all()


def test_the_check_and_sensitivity_show_a_prior_that_does_not_suit():
    assert ff.contingency(np.eye(5) * 6, concentration=8).check(400).misfits
    assert not ff.contingency(SPARSE).check(400).misfits
    rows = ff.contingency(TABLE).sensitivity().rows()
    assert rows[2]["log_bf10"] == ff.contingency(TABLE, concentration=4).evidence.log_bf10


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ([[12, 4, 0], [5, 11, 0]], {}, "column 3' is empty"),
        ([[0, 0], [5, 11]], {}, "row 1' is empty"),
        ([[1, 2, 3], [4, 5, 9], [5, 7, 12]], {}, "holds totals"),
        ([[0.3, 0.7], [0.4, 0.6]], {}, "not percentages"),
        ([[1, 2], [3]], {}, "one length"),
        ([[1, 2, 3]], {}, "at least 2"),
        (np.ones((51, 50)), {}, "limit"),
        (TABLE, {"fixed": "both"}, "fixed must be"),
        (TABLE, {"concentration": 0.5}, "concentration"),
        (SPARSE, {"alternative": "less"}, "2 × 2"),
        (SPARSE, {"prior": stats.beta(1, 3)}, "on its cells"),
    ],
)
def test_bad_input_names_its_cause(table, options, message):
    with pytest.raises(ff.InputError, match=message):
        ff.contingency(table, **options)


def test_two_columns_of_codes_are_not_taken_for_a_long_table():
    codes = pd.DataFrame({"arm": [1, 2] * 6, "cured": [1, 1, 2] * 4})
    for table in (codes, codes[1:], codes.sample(frac=1, random_state=0), codes.to_numpy()):
        with pytest.raises(ff.InputError, match="two columns of observations"):
            ff.contingency(table)
    assert ff.contingency(codes.rename_axis("site")).n == codes.to_numpy().sum()
    assert ff.contingency(np.arange(1, 25).reshape(12, 2)).n == 300
