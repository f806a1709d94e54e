import math

import mpmath as mp
import numpy as np
import pytest
from scipy import special, stats

from fourfold.errors import AccuracyError
from fourfold.numerics import cauchy_mixture, noncentral_t, nuisance, tails
from fourfold.numerics.integrals import REAL_LINE, around, integrate, integrate_rows
from fourfold.numerics.table import Table

INF = math.inf
LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


def beta_kernel(a, b):
    return lambda x: (a - 1) * np.log(x) + (b - 1) * np.log1p(-x)


def two_hidden_peaks(x):
    return np.logaddexp(-0.5 * ((x - 0.4321) / 1e-4) ** 2, -0.5 * ((x + 0.7777) / 1e-4) ** 2)


KNOWN = {
    "normal": (lambda x: -0.5 * x**2, around(0, 1), REAL_LINE, LOG_ROOT_TWO_PI),
    "narrow, with a poor width": (
        lambda x: -0.5 * ((x - 3) / 1e-6) ** 2,
        around(3, 10),
        REAL_LINE,
        LOG_ROOT_TWO_PI + math.log(1e-6),
    ),
    "far from the landmarks": (
        lambda x: -0.5 * (x - 900) ** 2,
        around(0, 1),
        REAL_LINE,
        LOG_ROOT_TWO_PI,
    ),
    "two peaks between landmarks": (
        two_hidden_peaks,
        np.array([-1.0, 0, 1]),
        REAL_LINE,
        LOG_ROOT_TWO_PI + math.log(2e-4),
    ),
    "heavy tails": (lambda x: -np.log1p(x**2), around(0, 1), REAL_LINE, math.log(math.pi)),
    "a kink that no landmark marks": (
        lambda x: -abs(x - 0.123),
        around(0, 1),
        REAL_LINE,
        math.log(2),
    ),
    "a jump that no landmark marks": (
        lambda x: np.where(x > 0.3, -x, -INF),
        around(0, 1),
        REAL_LINE,
        -0.3,
    ),
    "a remote tail": (
        lambda x: -0.5 * x**2,
        around(0, 1),
        (5000, INF),
        special.log_ndtr(-5000) + LOG_ROOT_TWO_PI,
    ),
    "mild poles": (beta_kernel(0.5, 0.5), np.array([0.5]), (0, 1), math.log(math.pi)),
    "severe poles": (beta_kernel(0.01, 0.05), np.array([0.5]), (0, 1), special.betaln(0.01, 0.05)),
}


@pytest.mark.parametrize("name", KNOWN)
def test_the_stated_error_bounds_the_true_error(name):
    log_density, landmarks, support, truth = KNOWN[name]
    found = integrate(log_density, landmarks, support)
    assert abs(found.log - truth) <= found.error < 1e-5
    assert abs(found.log - truth) < 1e-6


@pytest.mark.parametrize("log_density", [lambda x: 0 * x, lambda x: np.log(x)], ids=["flat", "NaN"])
def test_an_integral_that_does_not_exist_is_refused(log_density):
    with pytest.raises(AccuracyError):
        integrate(log_density, around(0, 1))


def test_rows_are_integrated_independently():
    rng = np.random.default_rng(1)
    centres, widths = rng.normal(0, 50, 2500), 10 ** rng.uniform(-4, 4, 2500)
    logs, errors = integrate_rows(
        lambda x, row: -0.5 * ((x - centres[row, None]) / widths[row, None]) ** 2,
        around(centres + widths, 2 * widths),
    )
    assert (abs(logs - LOG_ROOT_TWO_PI - np.log(widths)) <= errors).all()


def test_the_nuisance_grid_widens_and_refines_until_it_holds():
    shapes = np.array([[0.7], [3.0], [400.0]])
    grid = nuisance.settle(lambda u: shapes * u - np.exp(u), -1.0, 1.0, 0.5)
    assert grid.log_integral == pytest.approx(special.gammaln(shapes[:, 0]), abs=nuisance.ERROR)


@pytest.mark.parametrize("level", [0.01, 0.5, 0.95, 0.9999])
@pytest.mark.parametrize(
    "truth", [stats.gamma(2.5), stats.beta(15, 5), stats.t(1.5), stats.lognorm(1)]
)
def test_the_table_matches_known_distributions(truth, level):
    table = Table(truth.logpdf, truth.ppf([0.2, 0.5, 0.8]), truth.support())
    chances = np.array([1e-4, 0.1, 0.5, 0.97])
    assert table.cdf(truth.ppf(chances)) == pytest.approx(chances, abs=1e-8)
    assert truth.cdf(table.ppf(chances)) == pytest.approx(chances, abs=1e-8)
    [(low, high)] = table.densest(level)
    assert truth.cdf(high) - truth.cdf(low) == pytest.approx(level, abs=1e-7)
    assert truth.pdf(low) == pytest.approx(truth.pdf(high), abs=1e-6)


def test_the_densest_region_has_two_pieces_between_two_poles():
    table = Table(beta_kernel(0.5, 0.5), np.array([0.5]), (0, 1))
    cut = stats.beta(0.5, 0.5).ppf(0.4)
    assert np.ravel(table.densest(0.8)) == pytest.approx([0, cut, 1 - cut, 1], abs=1e-6)


def test_a_flat_density_gets_its_central_interval():
    table = Table(lambda x: 0 * x, np.array([0.5]), (0, 1))
    assert np.ravel(table.densest(0.9)) == pytest.approx([0.05, 0.95])


@pytest.mark.parametrize(
    ("t", "df", "noncentrality"),
    [
        (2, 1000, -5),
        (600, 3, 600),
        (-2, 100, 10),
        (1.5, 1, 4),
        (3, 2, 0.5),
        (40, 1e7, 41),
        (5, 12, -30),
    ],
)
def test_the_noncentral_t_density_matches_mpmath(t, df, noncentrality):
    with mp.workdps(30):
        t, df, shift = mp.mpf(t), mp.mpf(df), mp.mpf(noncentrality)

        def log_term(s):
            chi = (df / 2) * mp.log(df / 2) - mp.loggamma(df / 2) + df * mp.log(s) - df * s * s / 2
            return chi - (t * s - shift) ** 2 / 2 + mp.log(2 / mp.sqrt(2 * mp.pi))

        total = df + t * t
        peak = (t * shift + mp.sqrt((t * shift) ** 2 + 4 * df * total)) / (2 * total)
        cuts = [
            peak * mp.exp(k / mp.sqrt(total * peak**2 + df)) for k in (-40, -8, -2, 0, 2, 8, 20)
        ]
        truth = log_term(peak) + mp.log(
            mp.quad(lambda s: mp.exp(log_term(s) - log_term(peak)), cuts)
        )
    t, df = float(t), float(df)
    central = (
        -0.5 * math.log(df) - special.betaln(df / 2, 0.5) - (df + 1) / 2 * math.log1p(t * t / df)
    )
    found = central + noncentral_t.log_ratio(np.array(float(noncentrality)), t, df)
    assert found == pytest.approx(float(truth), abs=noncentral_t.ERROR)


@pytest.mark.parametrize("rank", [1, 2, 20])
def test_the_short_cauchy_sum_matches_a_long_one(rank):
    rng = np.random.default_rng(rank)
    df, t = np.round(10 ** rng.uniform(0, 7, 200)), 10 ** rng.uniform(-2, 3.7, 200)
    prior_variance, log_g = df * 10 ** rng.uniform(-6, 4, 200), np.arange(-12, 120, 0.05)[:, None]
    g, explained = prior_variance * np.exp(log_g), t * t / df
    fit = (df + rank) / 2 * (np.log1p(explained) - np.log1p(explained / (1 + g)))
    terms = fit - rank / 2 * np.log1p(g) - (log_g + np.exp(-log_g)) / 2
    truth = special.logsumexp(terms, axis=0) + math.log(0.05) - LOG_ROOT_TWO_PI
    singly = [
        cauchy_mixture.log_bayes_factor(*row, rank)
        for row in zip(explained, df, prior_variance, strict=True)
    ]
    assert singly == pytest.approx(truth, abs=cauchy_mixture.ERROR, rel=0)
    together = cauchy_mixture.log_bayes_factor(explained, df, prior_variance, rank)
    assert together == pytest.approx(truth, abs=cauchy_mixture.ERROR, rel=0)


def log_beta_tail(a, b, x):
    return mp.log(mp.betainc(a, b, 0, x, regularized=True))


@pytest.mark.parametrize("size", [38, 41, 43, 44, 47, 80, 1e4])
def test_log_tails_match_mpmath_on_both_sides_of_underflow(size):
    with mp.workdps(40):
        x = mp.mpf(size)
        pairs = [
            (
                tails.log_t_cdf(-size, 1500.0),
                log_beta_tail(750, 0.5, 1500 / (1500 + x * x)) - mp.log(2),
            ),
            (tails.log_f_sf(15 * size, 3, 1500), log_beta_tail(750, 1.5, 500 / (500 + 15 * x))),
            (tails.log_beta_cdf(200, 30, 1 / size), log_beta_tail(200, 30, 1 / x)),
            (tails.log_beta_sf(30, 200, 1 - 1 / size), log_beta_tail(200, 30, 1 / x)),
            (tails.log_chi2_sf(31 * size, 9), mp.log(mp.gammainc(4.5, 15.5 * x, regularized=True))),
            (
                tails.log_chi2_cdf(400 / size, 440),
                mp.log(mp.gammainc(220, 0, 200 / x, regularized=True)),
            ),
        ]
    for found, truth in pairs:
        assert found == pytest.approx(float(truth), rel=1e-11)
