"""Bayes factors against plain sums over dense grids, which share nothing with the library."""

import numpy as np
import pytest
from scipy import signal, stats

import fourfold as ff

CAUCHY = stats.cauchy(0, 0.5**0.5)
LOG_EXCESS = np.arange(-10, 6.3, 0.6)
NU = 1 + np.exp(LOG_EXCESS)
LOG_NU_WEIGHT = stats.expon(scale=29).logpdf(NU - 1) + LOG_EXCESS


def log_likelihoods(values, centres, scales):
    """ν × scale × centre."""
    squares = ((values[:, None, None] - centres) / scales[:, None]) ** 2
    constants = len(values) * (stats.t.logpdf(0, NU)[:, None, None] - np.log(scales)[:, None])
    return constants - np.array([(nu + 1) / 2 * np.log1p(squares / nu).sum(axis=0) for nu in NU])


def one_group(values, prior):
    edges, scales = np.sinh(np.arange(-500, 501) * 0.009), np.exp(np.arange(-3, 4.5, 0.125))
    centres = np.append((edges[1:] + edges[:-1]) / 2, 0)
    logs = log_likelihoods(values, centres, scales)
    heights = np.tensordot(np.exp(LOG_NU_WEIGHT), np.exp(logs - logs.max()), 1)
    weights = np.diff(prior.cdf(edges / scales[:, None]))
    return np.log((heights[:, :-1] * weights).sum() / heights[:, -1].sum())


def two_groups(x, y, prior, equal=False):
    null, effect, shares = marginals(x, y, prior)
    weight = np.eye(len(shares)) if equal else shares
    return np.log((effect * weight).sum() / (null * weight).sum())


def marginals(x, y, prior):
    """For each pair of scales: the likelihood with no effect, that with one, and their prior."""
    step, scales = 0.05, np.exp(np.arange(-2.4, 3.6, 0.125))
    centres = np.arange(-8, 22, step)
    first, second = (log_likelihoods(values, centres, scales) for values in (x, y))
    first = np.exp(first - first.max() + LOG_NU_WEIGHT[:, None, None])
    second = np.exp(second - second.max())
    variance = (scales[:, None] ** 2 + scales**2) / 2
    share = scales[:, None] ** 2 / (2 * variance)
    null = np.tensordot(first, second, ([0, 2], [0, 2]))
    size = 2 * len(centres)
    spectra = np.fft.rfft(first, size), np.fft.rfft(second[..., ::-1], size)
    by_lag = np.fft.irfft(np.einsum("naf,nbf->abf", *spectra, optimize=True))[..., :-1]
    lags = step * signal.correlation_lags(len(centres), len(centres))
    scale = np.sqrt(variance)[..., None]
    density = prior.pdf(lags / scale) / scale * step
    shares = stats.beta.pdf(share, 1.5, 1.5) * 2 * share * (1 - share) * 0.125
    return null, (by_lag * density).sum(axis=2), shares


def noisy(seed, n, centre, *outliers):
    return np.append(centre + np.random.default_rng(seed).standard_t(6, n), outliers)


@pytest.mark.parametrize(
    ("x", "y", "equal"),
    [
        pytest.param(noisy(1, 18, 1, 14), noisy(2, 15, 0), False, id="an outlier"),
        pytest.param(noisy(3, 5, 1), noisy(4, 4, 0), False, id="tiny"),
        pytest.param(noisy(5, 20, 12), noisy(6, 20, 0), False, id="far apart"),
        pytest.param(noisy(7, 14, 0, *noisy(8, 6, 12)), noisy(9, 12, 1), False, id="bimodal"),
        pytest.param(
            np.exp(noisy(12, 8, 0)), np.round(noisy(13, 8, 0) * 2), True, id="skewed and tied"
        ),
        pytest.param(noisy(10, 24, 12), noisy(11, 8, 0), True, id="far apart, one scale"),
    ],
)
def test_two_groups_are_within_the_stated_error(x, y, equal):
    found = ff.two_means(x, y, robust=True, variances="equal" if equal else "unequal").evidence
    assert abs(found.log_bf10 - two_groups(x, y, CAUCHY, equal)) < found.error < 0.015


@pytest.mark.parametrize(
    "y",
    [
        [1, 3.5, 6, 8.2, 11],
        [1.4, 1.7, 2.3, 9.1, 9.3, 9.4],
        [5.7, 5.8, 5.8, 6.1, 6.1, 8.4, 8.6, 9.1, 9.1, 9.2, 9.3, 9.4],
    ],
)
def test_equal_scales_put_a_peak_at_each_value_of_a_scattered_group(y):
    x, y = 5 + 0.25 * noisy(1, 40, 0), np.array(y)
    _, effect, shares = marginals(x, y, CAUCHY)
    found = ff.two_means(x, y, robust=True)["sd_ratio"].evidence
    assert abs(found.log_bf10 - np.log((effect * shares).sum() / effect.trace())) < found.error


CLUSTERED = {
    "even halves": (
        "4.15 4.39 4.68 4.87 4.93 4.96 5 5.15 5.18 5.25 5.26 5.39",
        "5.52 5.6 5.73 5.89 6.1 6.39 8.67 8.78 9.02 9.14 9.16 9.28",
    ),
    "a bare majority": (
        "4.33 4.76 4.78 4.99 5.01 5.3 5.41 5.99",
        "4.01 4.19 4.38 5.18 5.2 5.82 6.05 6.23 6.51 6.86 6.89 "
        "14.02 14.14 14.33 14.37 14.78 15.31 15.7 16.18 16.43",
    ),
}


@pytest.mark.parametrize("name", CLUSTERED)
def test_heavy_tails_about_one_cluster_are_not_missed(name):
    x, y = (np.array(values.split(), dtype=float) for values in CLUSTERED[name])
    null, effect, shares = marginals(x, y, CAUCHY)
    ratio = ff.two_means(x, y, robust=True)["sd_ratio"].evidence
    pooled = ff.two_means(x, y, robust=True, variances="equal").evidence
    expected = np.log([(effect * shares).sum() / effect.trace(), effect.trace() / null.trace()])
    for found, right in zip((ratio, pooled), expected, strict=True):
        assert abs(found.log_bf10 - right) < min(found.error, 0.004)


def test_a_theory_that_the_data_contradict():
    x, y, theory = noisy(5, 20, 4), noisy(6, 20, 0), stats.norm(-0.5, 0.3)
    found = ff.two_means(x, y, robust=True, alternative={"d": theory}).evidence
    assert found.log_bf10 == pytest.approx(two_groups(x, y, theory), abs=0.01)


@pytest.mark.parametrize(
    ("values", "options", "prior"),
    [
        (noisy(1, 12, 0.8, -15), {}, CAUCHY),
        (noisy(2, 15, 9), {}, CAUCHY),
        (noisy(3, 4, 1), {}, CAUCHY),
        (noisy(4, 12, -2), {"alternative": "greater"}, stats.halfcauchy(0, 0.5**0.5)),
        (noisy(5, 12, 1), {"prior": {"d": stats.uniform(0.2, 0.4)}}, stats.uniform(0.2, 0.4)),
    ],
)
def test_one_group_is_within_the_stated_error(values, options, prior):
    found = ff.mean(values, robust=True, **options).evidence
    assert abs(found.log_bf10 - one_group(values, prior)) < found.error < 0.03


@pytest.mark.parametrize(("n", "shift"), [(12, 1.0), (3000, 0.05), (3000, 2.0)])
def test_a_large_nu_gives_the_normal_model(n, shift):
    rng = np.random.default_rng(n)
    x, y = rng.normal(shift, 1, n), rng.normal(0, 2, n)
    robust = ff.two_means(x, y, robust=True, prior={"nu": stats.uniform(1e6, 1e6)})
    normal = ff.two_means(x, y)
    for name in ("d", "sd_ratio"):
        assert robust[name].evidence.log_bf10 == pytest.approx(
            normal[name].evidence.log_bf10, abs=0.01
        )


def test_a_million_normal_values_keep_their_error_small():
    # Under the null, the pooled values have light tails, and ν runs into the thousands.
    x, y = np.random.default_rng(0).normal([[1], [0]], 1, (2, 1_000_000))
    d = ff.two_means(x, y, robust=True)["d"]
    whole_curve = d.sensitivity().at_scales(np.ones(1)).log_bf10[0]
    assert abs(d.evidence.log_bf10 - whole_curve) < d.evidence.error < 0.015


@pytest.mark.parametrize(
    "prior",
    [
        stats.norm(0.9, 0.001),
        stats.laplace(0.5, 0.05),
        ff.priors.mixture([stats.uniform(0.3, 0.3), stats.uniform(3, 2)]),
    ],
    ids=["narrow", "with a kink", "with a gap"],
)
def test_a_prior_on_the_scale(prior):
    values, prior = noisy(1, 20, 3), ff.priors.truncated(prior, 0, np.inf)
    edges = np.union1d(np.arange(0.2, 6, 0.02), np.arange(0.89, 0.91, 0.0005))
    scales, centres = (edges[1:] + edges[:-1]) / 2, np.arange(-40, 120) * 0.06
    logs = log_likelihoods(values, centres, scales)
    heights = np.tensordot(np.exp(LOG_NU_WEIGHT), np.exp(logs - logs.max()), 1)
    heights *= (prior.pdf(scales) * np.diff(edges))[:, None]
    on_centre = CAUCHY.pdf(centres / scales[:, None]) * 0.06 / scales[:, None]
    expected = np.log((heights * on_centre).sum() / heights[:, 40].sum())
    found = ff.mean(values, robust=True, prior={"sd": prior}).evidence
    assert found.log_bf10 == pytest.approx(expected, abs=0.02)
