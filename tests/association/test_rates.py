import math

import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import fourfold as ff

FALLS = pd.DataFrame(
    {
        "falls": [2, 0, 5, 1, 3, 4, None, 9],
        "years": [1.0, 0.5, 2.0, 1.5, 1.0, 1.0, 1.0, 2.0],
        "arm": list("abababac"),
    }
)


def test_r_gives_the_same_answers(peers):
    one = ff.rate(14, 2000, null=0.004, alternative="greater")
    assert [one.estimate.ci.low, one.estimate.ci.high] == pytest.approx(peers["rate"]["ci"])
    assert one.test.p == pytest.approx(peers["rate"]["greater"])
    two = ff.two_rates((11, 800), (23, 720), alternative="less")
    assert [two.estimate.ci.low, two.estimate.ci.high] == pytest.approx(peers["rate_ratio"]["ci"])
    assert two.test.p == pytest.approx(peers["rate_ratio"]["less"])


@pytest.mark.parametrize(("events", "exposure"), [(0, 3.0), (14, 2e-12), (10**9, 7e12)])
def test_a_gamma_prior_gives_the_conjugate_answer(events, exposure):
    null = (events + 1) / exposure
    r = ff.rate(events, exposure, null=null, prior=stats.gamma(2, scale=null))
    posterior = stats.gamma(2 + events, scale=1 / (exposure + 1 / null))
    assert r.posterior.mean == pytest.approx(posterior.mean(), rel=1e-8, abs=0)
    assert r.posterior.sd == pytest.approx(posterior.std(), rel=1e-6, abs=0)
    with mpmath.workdps(40):
        k = mpmath.mpf(events)
        expected = float(mpmath.loggamma(k + 2) - (k + 2) * mpmath.log(k + 2) + k + 1)
    assert r.evidence.log_bf10 == pytest.approx(expected, abs=1e-6)


def test_the_default_rate_is_flat_and_untested_without_a_null():
    r = ff.rate(14, 2000)
    assert (r.test, r.evidence) == (None, None)
    assert r.posterior.median == pytest.approx(stats.gamma(15).median() / 2000)


@pytest.mark.parametrize("counts", [(0, 0), (5, 0), (11, 23), (10**6, 10**6 + 3000)])
def test_a_beta_prime_prior_on_the_ratio_is_a_beta_on_the_share(counts):
    first, second = counts
    r = ff.two_rates((first, 3), (second, 3), prior=stats.betaprime(2, 3))
    log_marginal = special.betaln(first + 2, second + 3) - special.betaln(2, 3)
    assert r.evidence.log_bf10 == pytest.approx(log_marginal + sum(counts) * math.log(2), abs=1e-6)
    assert r.posterior.median == pytest.approx(stats.betaprime(first + 2, second + 3).median())


def test_the_default_priors_are_log_normal_around_the_null():
    prior = stats.lognorm(1, scale=2)
    for analyse, data in ((ff.rate, (14, 5)), (ff.two_rates, ((11, 8), (23, 7)))):
        given = analyse(*data, null=2, prior=prior)
        assert analyse(*data, null=2).evidence.log_bf10 == pytest.approx(given.evidence.log_bf10)


def test_swapping_the_groups_inverts_the_ratio():
    r, swapped = ff.two_rates((0, 80), (7, 70)), ff.two_rates((7, 70), (0, 80))
    assert swapped.estimate.ci.low * r.estimate.ci.high == pytest.approx(1)
    assert swapped.estimate.ci.high == math.inf
    assert swapped.posterior.hdi().low * r.posterior.hdi().high == pytest.approx(1)
    assert (swapped.test.p, swapped.evidence.bf10) == pytest.approx((r.test.p, r.evidence.bf10))


def test_a_p_far_below_the_smallest_float_matches_mpmath():
    expected = float(mpmath.log(mpmath.gammainc(5000, 0, 100, regularized=True)))
    assert ff.rate(5000, 100, null=1, alternative="greater").test.log_p == pytest.approx(expected)


def test_columns_give_their_totals_and_a_sequence():
    one = ff.rate("falls", "years", data=FALLS, null=1)
    assert (one.evidence, one.n, one.dropped) == (ff.rate(24, 9, null=1).evidence, 7, 1)
    assert one.sequence().rows()[2]["log_bf10"] == ff.rate(7, 3.5, null=1).evidence.log_bf10
    two = ff.two_rates("falls ~ arm", FALLS, exposure="years", levels=("b", "a"))
    assert (two.evidence, two.n, two.dropped) == (ff.two_rates((5, 3), (10, 4)).evidence, 6, 2)
    assert two.sequence().rows()[0]["log_bf10"] == ff.two_rates((0, 0.5), (2, 1)).evidence.log_bf10


def test_overdispersion_is_noted_even_beside_a_short_exposure():
    rng = np.random.default_rng(1)
    exposure = np.append(rng.uniform(1, 3, 99), 0.001)
    clumped = ff.rate(rng.poisson(3 * exposure * rng.exponential(size=100)), exposure)
    assert "vary more than Poisson" in clumped.notes[0]
    assert clumped.check(400).misfits
    assert not any(ff.rate(rng.poisson(3 * exposure), exposure).notes for _ in range(20))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ff.rate(2.5, 10), "events must be a whole number"),
        (lambda: ff.rate([1, -1], 10), "events must be a whole number"),
        (lambda: ff.rate([[1, 2], [3]]), "one column"),
        (lambda: ff.rate(3, 0), "exposure"),
        (lambda: ff.rate(10**10), "limit"),
        (lambda: ff.rate(3, alternative="less"), "null="),
        (lambda: ff.two_rates(3, 4), "first group"),
        (lambda: ff.two_rates((3, 1), (4, 1), exposure="years"), "formula"),
        (lambda: ff.two_rates("falls ~ arm", FALLS), "two groups"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ff.InputError, match=message):
        call()
