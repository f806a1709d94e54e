import math
import pickle

import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fourfold as ff
from fourfold import datasets

ATTITUDE = datasets.attitude()
X, Y = np.random.default_rng(1).normal(size=(2, 30))


def tail_above(r, n, rho):
    """P(R ≥ r), by integrating Hotelling's density over r on Fisher's scale."""
    rho, n = mpmath.mpf(rho), mpmath.mpf(n)
    constant = (n - 2) * mpmath.gamma(n - 1) / mpmath.gamma(n - 0.5) / mpmath.sqrt(2 * mpmath.pi)

    def density(z):
        x = mpmath.tanh(z)
        series = mpmath.hyp2f1(0.5, 0.5, n - 0.5, (1 + rho * x) / 2)
        powers = (1 - rho**2) ** ((n - 1) / 2) * mpmath.sech(z) ** (n - 2)
        return constant * powers * series / (1 - rho * x) ** (n - 1.5)

    cuts = mpmath.atanh(r) + np.array([0, 1, 3, 8, 20, 50]) / mpmath.sqrt(n)
    return float(mpmath.quad(density, list(cuts), method="gauss-legendre", maxdegree=3))


@pytest.mark.parametrize(
    ("r", "n"),
    [(0, 3), (0.5, 3), (-0.9, 4), (0.3, 50), (0.999999, 8), (1 - 1e-12, 40), (0.002, 10**6)],
)
def test_the_bayes_factor_matches_its_closed_form(r, n):
    with mpmath.workdps(40):
        square, half = mpmath.mpf(r) ** 2, mpmath.mpf(n) / 2
        series = mpmath.hyp2f1(1.5, 1.5, half + 1, square) * (1 - square) ** (2 - half)
        expected = float(mpmath.log(mpmath.beta(0.5, half + 0.5) / 2 * series))
    assert ff.from_r(r, n).evidence.log_bf10 == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("r", "n", "level"),
    [(0.5, 3, 0.95), (-0.8, 6, 0.5), (0.3, 50, 0.999), (0.99, 2000, 0.95), (0.3, 20, 0.999999)],
)
def test_the_interval_inverts_the_exact_distribution(r, n, level):
    ci, tail = ff.from_r(r, n, level=level).estimate.ci, (1 - level) / 2
    assert tail_above(r, n, ci.low) == pytest.approx(tail, rel=1e-6)
    assert tail_above(-r, n, -ci.high) == pytest.approx(tail, rel=1e-6)


def test_the_test_of_any_null_agrees_with_the_interval():
    ci = ff.from_r(0.4, 25).estimate.ci
    assert ff.from_r(0.4, 25, null=ci.high).test.p == pytest.approx(0.05)
    assert ff.from_r(0.4, 25, rope=(ci.low, 1)).rope.p == pytest.approx(0.025)
    assert ff.from_r(0.4, 25, null=1e-12).test.p == pytest.approx(ff.from_r(0.4, 25).test.p)


def test_r_gives_the_same_answers(peers):
    expected, columns = peers["correlation"], (ATTITUDE.rating, ATTITUDE.critical)
    r = ff.correlation(*columns)
    assert (r.test.p, r.evidence.log_bf10) == pytest.approx((expected["p"], expected["uniform"]))
    medium = ff.correlation(*columns, prior=stats.beta(3, 3, -1, 2))
    assert medium.evidence.log_bf10 == pytest.approx(expected["medium"])
    partial = ff.correlation(
        "rating", "learning", data=ATTITUDE, covariates=["complaints", "raises"]
    )
    assert partial.test.p == pytest.approx(expected["partial_p"])
    assert partial.evidence == ff.from_r(partial.estimate.value, 30, controlled=2).evidence
    holm = ff.correlation_matrix(ATTITUDE.iloc[:, :4]).to_frame()["p_holm"]
    assert list(holm) == pytest.approx(expected["holm"])


def test_the_two_sides_average_to_the_whole():
    sides = [ff.from_r(0.6, 200, alternative=s).evidence.log_bf10 for s in ("less", "greater")]
    assert np.logaddexp(*sides) - math.log(2) == pytest.approx(
        ff.from_r(0.6, 200).evidence.log_bf10
    )


@pytest.mark.parametrize("noise", [1, 0.1, 0.05, 0.04, 1e-4])
def test_units_do_not_matter_on_either_side_of_nearly_perfect(noise):
    y = X + noise * Y
    r = ff.correlation(X * 1e-12, 1e6 - y * 1e3)
    assert 1 + r.estimate.value == pytest.approx(1 - stats.pearsonr(X, y).statistic, rel=1e-6)


def test_series_pair_by_label_and_missing_pairs_are_counted():
    x, y = pd.Series(X), pd.Series(Y).iloc[:1:-1]
    r = ff.correlation(x, y)
    assert (r.n, r.dropped) == (28, 2)
    assert r.estimate.value == pytest.approx(np.corrcoef(X[2:], Y[2:])[0, 1])


def test_a_covariate_of_words_or_codes_is_a_factor():
    codes = np.arange(30) % 3
    data = {"x": X, "y": Y, "code": codes, "site": np.array(list("abc"))[codes]}
    dummies = ff.correlation(X, Y, covariates=[codes == 1, codes == 2])
    for r in (
        ff.correlation("x", "y", data=data, covariates="site"),
        ff.correlation("x", "y", data=data, covariates=["code"], factors=["code"]),
        ff.correlation(X, Y, covariates={"site": data["site"]}),
    ):
        assert (r.estimate.value, r.test.df) == (pytest.approx(dummies.estimate.value), 26)


def test_a_result_does_not_change_with_its_input():
    x = X.copy()
    r, matrix = ff.correlation(x, Y), ff.correlation_matrix({"x": x, "y": Y})
    x[:] = 0
    assert (r.data["x"] == X).all()
    assert matrix["x", "y"].estimate.value == pytest.approx(r.estimate.value)


def test_the_check_sees_a_curve():
    misfits = ff.correlation(X, X + X**2 + 0.2 * Y).check(400).misfits
    assert "curvature" in [found.statistic for found in misfits]
    assert not ff.correlation(X, X + Y).check(400).misfits


@pytest.mark.parametrize("covariates", [[], ["advance"]])
def test_a_matrix_holds_each_pairs_own_analysis(covariates):
    data = ATTITUDE[["rating", "raises", "critical", "advance"]].assign(name="a")
    data["raises"] = data.raises.where(data.index > 2)
    options = {"covariates": covariates, "rope": (-0.1, 0.1), "alternative": "greater"}
    matrix = pickle.loads(pickle.dumps(ff.correlation_matrix(data, **options)))
    assert matrix.skipped == ("name",)
    assert len(matrix.rows()) == (3 if covariates else 6)
    for row in matrix.rows():
        pair = row["second"], row["first"]
        alone = ff.correlation(*pair, data=data, **options)
        expected = alone.n, alone.test.p, alone.evidence.log_bf10, alone.rope.mass
        assert (row["n"], row["p"], row["log_bf10"], row["rope_mass"]) == pytest.approx(expected)
        assert matrix.square().loc[pair] == pytest.approx(alone.estimate.value)
        assert matrix[pair].estimate == alone.estimate


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ff.from_r(1, 10), "perfect"),
        (lambda: ff.from_r(50, 0.3), "before n"),
        (lambda: ff.from_r(0.3, 4, controlled=2), "from 5"),
        (lambda: ff.correlation(X, 3 - 2 * X), "perfect"),
        (lambda: ff.correlation(X, np.ones(30)), "y is constant"),
        (lambda: ff.correlation(X, Y[:20]), "cannot be paired"),
        (lambda: ff.correlation([1, 2, None], [1, 3, 2]), "too few"),
        (lambda: ff.correlation(X, Y, covariates=[2 * X]), "collinear"),
        (lambda: ff.correlation(X, Y, covariates="age"), "data="),
        (lambda: ff.correlation(X, Y, factors=["age"]), "not among"),
        (lambda: ff.correlation_matrix(ATTITUDE, ["rating"]), "from 2"),
        (lambda: ff.correlation_matrix({"a": X, "b": Y, "c": -X}), "c is a perfect.*'a'"),
        (lambda: ff.correlation_matrix({"a": X, "b": Y[:9]}), "cannot be paired"),
        (lambda: ff.correlation_matrix({"a": X, "b": Y})["a"], "no pair"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ff.InputError, match=message):
        call()


def test_a_beta_prior_that_was_not_stretched_is_pointed_out():
    assert "rules out a negative" in str(ff.from_r(0.3, 50, prior=stats.beta(3, 3)))
    assert "rules out" not in str(ff.from_r(0.3, 50, prior=stats.beta(3, 3, -1, 2)))
