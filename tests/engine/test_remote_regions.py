"""Integrals far from the data, or beside a pole that floats cannot approach."""

import math

import mpmath
import numpy as np
import pytest
from scipy import stats

import fourfold as ff
from fourfold.analyses.means import noise
from fourfold.analyses.means.model import NormalModel
from fourfold.numerics.integrals import REAL_LINE
from fourfold.priors.families import Cauchy


@pytest.mark.parametrize("start", [0.0, 3.0, 44.923])
def test_a_pole_anywhere_gives_the_exact_bayes_factor(start):
    # With u = x^0.2 the gamma's pole is gone.
    def term(u):
        return mpmath.exp(-(u**5) / 2 - (u**5 - 1) ** 2 / 2 + 1 / 2)

    wanted = mpmath.quad(term, [0, 1, 2]) * 5 / (mpmath.gamma(0.2) * 2**0.2)
    result = ff.effect(start + 1, 1, null=start, prior=stats.gamma(0.2, start, 2))
    assert result.evidence.log_bf10 == pytest.approx(float(mpmath.log(wanted)), abs=1e-6)


def test_a_rope_far_wider_than_the_data_has_a_finite_bayes_factor():
    result = ff.effect(0, 1, prior=stats.cauchy(0, 1), rope=(-29, 29))
    inside = mpmath.quad(lambda x: mpmath.exp(-x * x / 2) / (1 + x * x), [0, 3, 29])
    beyond = mpmath.quad(lambda x: mpmath.exp((841 - x * x) / 2) / (1 + x * x), [29, 29.2, 31])
    prior_odds = math.atan(29) / math.atan(1 / 29)
    wanted = float(mpmath.log(inside / beyond / prior_odds)) + 841 / 2
    assert result.rope.log_bf_inside == pytest.approx(wanted, abs=1e-6)


def test_class_bounds_do_not_depend_on_the_origin():
    here, there = (
        ff.effect(null - 4, 1, null=null, prior=stats.norm(null, 5)).sensitivity().bounds
        for null in (0, 1e6)
    )
    assert there == pytest.approx(here, abs=1e-5)


def test_sensitivity_survives_a_posterior_piled_against_a_bound():
    rows = ff.proportion(9, 9, prior=stats.beta(0.5, 0.5)).sensitivity().rows()
    assert all(math.isfinite(row["log_bf10"]) for row in rows)


@pytest.mark.parametrize("seed", range(12))
def test_both_ways_of_averaging_over_two_variances_agree(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    n1, n2 = np.round(2 + 10 ** rng.uniform(-1, 5, 2))
    model = NormalModel(rng.normal(0, 3), noise.TwoVariances(n1, n2, rng.normal(0, 3)), 1, 1)
    effects = rng.normal(size=6) * 10 ** rng.uniform(-1, 3, 6)
    found = []
    for most in (0, 2**20):
        monkeypatch.setattr(noise, "_MOST_SHARED_NODES", most)
        found.append(model.log_likelihood_of_d(effects))
    assert found[0] == pytest.approx(found[1], abs=1e-7, rel=1e-12)


def test_an_absurd_prior_is_refused():
    with pytest.raises(ff.InputError, match="too extreme"):
        ff.from_t(2.1, n=30, prior=stats.norm(1e300, 0.1))


def test_a_costly_posterior_serves_as_the_next_prior():
    first, second = ff.Summary(n=12, mean=5, sd=10), ff.Summary(n=12, mean=0, sd=12)
    earlier = ff.two_means(first, second).posterior
    later = ff.two_means(first, second, prior={"difference": earlier})
    points = np.linspace(-20, 20, 500)
    exact = earlier.log_density(earlier.scale.working(points)) - earlier.table.total.log
    assert np.log(earlier.pdf(points) * earlier.scale.unit) == pytest.approx(exact, abs=1e-7)
    assert later["d"].posterior.hdi().width < ff.two_means(first, second)["d"].posterior.hdi().width


def test_a_tipping_rope_stays_within_the_parameter_s_range():
    result = ff.proportion(9, 10, null=0.9)
    accepted = result.sensitivity().tipping_ropes["accept"]
    assert (accepted.low, accepted.high) == (pytest.approx(result.posterior.hdi().low), 1)
    assert ff.from_f(4.85, 2, 27).sensitivity().tipping_ropes["accept"].low == 0


@pytest.mark.parametrize(
    "ends", [(-0.1, 0.1), (-3, 40), (1e9, 1e9 + 1), (1e12, math.inf), (-math.inf, 2), REAL_LINE]
)
def test_a_cauchy_s_mass_is_exact_in_any_range(ends):
    with mpmath.workdps(60):
        low, high = (mpmath.atan((mpmath.mpf(end) - 0.25) / 0.5) for end in ends)
        wanted = float(mpmath.log((high - low) / mpmath.pi))
    assert Cauchy(0.25, 0.5).log_mass(*ends) == pytest.approx(wanted, abs=1e-12)
