import math

import mpmath as mp
import numpy as np
import pytest
from scipy import special, stats

from fourfold.numerics import lattice, noncentral_f, simultaneous
from fourfold.numerics.importance import importance_sample
from fourfold.numerics.tails import log_t_cdf


@pytest.mark.parametrize(
    ("f", "df1", "df2"), [(3, 2, 20), (0.01, 1, 2), (400, 7, 5000), (1e6, 3, 8)]
)
@pytest.mark.parametrize("noncentrality", [0, 1e-9, 0.7, 12, 60, 3000, 4e6])
def test_noncentral_f_density_against_mpmath(f, df1, df2, noncentrality):
    if noncentrality > 1e6 and df2 > 100:
        noncentrality = 2e4
    with mp.workdps(40):
        x = mp.mpf(noncentrality) / 2 * f * df1 / (mp.mpf(f) * df1 + df2)
        series = mp.hyp1f1(mp.mpf(df1 + df2) / 2, mp.mpf(df1) / 2, x, maxterms=10**6)
        exact = float(mp.log(series) - mp.mpf(noncentrality) / 2)
    found = noncentral_f.log_ratio(np.array([noncentrality], float), f, df1, df2)[0]
    assert found == pytest.approx(exact, rel=1e-11, abs=1e-9)


@pytest.mark.parametrize(("df1", "df2"), [(1, 3), (2.6, 41.3), (9, 4000), (150, 20)])
@pytest.mark.parametrize("noncentrality", [0.5, 12, 45, 900, 2e5])
@pytest.mark.parametrize("chance", [1e-5, 0.3, 0.6, 0.99])
def test_noncentral_f_tails_against_scipy(df1, df2, noncentrality, chance):
    f = stats.ncf.ppf(chance, df1, df2, noncentrality)
    at_most, at_least = noncentral_f.log_tails(noncentrality, f, df1, df2)
    assert (math.exp(at_most), math.exp(at_least)) == pytest.approx((chance, 1 - chance), rel=1e-7)


def test_noncentral_f_far_tail_against_a_full_sum():
    with mp.workdps(40):
        terms = (
            mp.exp(-2) * 2**j / mp.factorial(j) * mp.betainc(50, 1 + j, 0, 1e-6, regularized=True)
            for j in range(120)
        )
        exact = float(mp.log(mp.fsum(terms)))
    assert noncentral_f.log_tails(4, 50 * (1e6 - 1), 2, 100)[1] == pytest.approx(exact, rel=1e-10)


def test_noncentral_f_interval_inverts_the_tails():
    low, high = noncentral_f.interval(6.0, 3, 40, 0.025)
    assert stats.ncf.cdf(6.0, 3, 40, [low, high]) == pytest.approx([0.975, 0.025])
    assert noncentral_f.interval(1.0, 3, 40, 0.025)[0] == 0
    assert noncentral_f.interval(0.0, 3, 40, 0.025) == (0, 0)


@pytest.mark.parametrize("f", [1e12, 3e14, 5e14, 1e15, 3e20])
def test_a_huge_f_leaves_only_the_noise_uncertain(f):
    expected = 2 * f * stats.chi2.ppf([0.025, 0.975], 27) / 27
    assert noncentral_f.interval(f, 2, 27, 0.025) == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize(
    ("means", "t", "df"), [(3, 2.4, 12), (4, 0.3, 2.5), (40, 4.0, 300), (60, 9.0, 1)]
)
def test_tukey_against_scipy(means, t, df):
    exact = stats.studentized_range.sf(t * math.sqrt(2), means, df)
    assert math.exp(simultaneous.tukey(means).log_sf(t, df)) == pytest.approx(exact, rel=1e-6)


@pytest.mark.parametrize(("t", "df"), [(0.0, 4), (2.0, 1), (80.0, 10), (80.0, 1e5)])
def test_a_family_of_one_is_students_t(t, df):
    exact = float(log_t_cdf(-t, df))
    both = pytest.approx(exact + math.log(2), abs=1e-7)
    assert simultaneous.tukey(2).log_sf(t, df) == both
    assert simultaneous.dunnett(np.array([0.9]), True).log_sf(t, df) == both
    assert simultaneous.dunnett(np.array([0.9]), False).log_sf(t, df) == pytest.approx(exact)


@pytest.mark.parametrize("two_sided", [True, False])
def test_dunnett_against_the_multivariate_t(two_sided):
    loadings = np.array([0.5, 0.95, -0.7])
    shape = np.outer(loadings, loadings) + np.diag(1 - loadings**2)
    lower = np.full(3, -2.2 if two_sided else -np.inf)
    inside = stats.multivariate_t(shape=shape, df=9).cdf(
        np.full(3, 2.2), lower_limit=lower, maxpts=50_000, random_state=1
    )
    fitted = simultaneous.one_factor(shape)
    assert np.abs(fitted) == pytest.approx(np.abs(loadings))
    found = math.exp(simultaneous.dunnett(fitted, two_sided).log_sf(2.2, 9))
    assert found == pytest.approx(1 - inside, abs=1e-4)


def test_the_lattice_beats_random_points():
    cube = lattice.uniforms(0, 4096, 10)
    log, error = lattice.log_mean(cube.sum(axis=1) / 2)
    assert abs(log - 10 * math.log(2 * math.expm1(0.5))) < 4 * error < 1e-3
    assert np.array_equal(cube[1024:2048], lattice.uniforms(1024, 2048, 10))


def test_importance_sampling_of_skewed_and_correlated_coordinates():
    shapes = np.array([400, 30, 0.5, 1, 1, 2])
    mixing = np.eye(6)
    mixing[0, 1] = 3

    def log_density(points):
        logs = points @ mixing
        return (shapes * logs - np.exp(logs)).sum(axis=1)

    found = importance_sample(log_density, np.zeros(6), coupled=2, tolerance=5e-4, fewest=1024)
    assert found.log_integral == pytest.approx(special.gammaln(shapes).sum(), abs=1.5e-3)
    means = np.exp(found.log_weights) @ found.points @ mixing
    assert means == pytest.approx(special.digamma(shapes), abs=0.02)


def test_importance_sampling_finds_a_second_mode():
    def log_density(points):
        near = stats.t.logpdf(points, 5).sum(axis=1)
        far = stats.t.logpdf(points - [4, -4, 4, 0], 5).sum(axis=1)
        return np.logaddexp(near, far - 2)

    found = importance_sample(log_density, np.zeros(4), coupled=0, tolerance=1e-3, fewest=1024)
    assert found.log_integral == pytest.approx(math.log1p(math.exp(-2)), abs=3e-3)
