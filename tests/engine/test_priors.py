import math
import pickle

import numpy as np
import pytest
from scipy import stats

import fourfold as ff
from fourfold.priors.adapters import as_prior


@pytest.mark.parametrize(
    "given",
    [
        stats.norm(1, 2),
        stats.cauchy(scale=3),
        stats.t(df=4, loc=1),
        stats.laplace(0, 0.3),
        stats.logistic(2),
        stats.beta(2, 3, -1, 2),
        stats.uniform(1, 3),
        stats.gamma(0.5, scale=2),
        stats.triang(0.3, -1, 2),
        stats.rv_histogram(([1, 0, 50, 0, 1], [0, 1, 2, 2.001, 3, 4]), density=False),
        stats.Normal(mu=1, sigma=2),
        stats.truncate(stats.Normal(), lb=0),
        stats.make_distribution(stats.gamma)(a=3),
        stats.Mixture([stats.Normal(mu=-9, sigma=0.01), stats.Normal()], weights=[0.001, 0.999]),
    ],
    ids=lambda given: as_prior(given).label[:24],
)
def test_scipy_distributions_keep_their_probabilities_and_pickle(given):
    prior = pickle.loads(pickle.dumps(as_prior(given)))
    for cut in (-1.0, 0.2, 1.5, 2.5):
        assert math.exp(prior.log_mass(-math.inf, cut)) == pytest.approx(given.cdf(cut), abs=1e-6)


def test_a_result_with_an_unpicklable_prior_pickles():
    prior = ff.priors.from_log_density(lambda x: -abs(x), [0])
    made = stats.make_distribution(stats.laplace)()
    for given in (prior, made):
        result = ff.two_means([1, 2, 4, 7], [2, 5, 9, 3], prior={"d": given})
        assert pickle.loads(pickle.dumps(result)).evidence == result.evidence


def test_an_earlier_posterior_as_the_prior_equals_pooling_the_data():
    first, pooled = ff.proportion(7, 24), ff.proportion(40, 74)
    second = ff.proportion(33, 50, prior=first.posterior)
    assert second.posterior.hdi().low == pytest.approx(pooled.posterior.hdi().low, abs=1e-7)
    chained = first.evidence.log_bf10 + second.evidence.log_bf10
    assert chained == pytest.approx(pooled.evidence.log_bf10, abs=1e-7)


def test_an_earlier_posterior_carries_its_units():
    earlier = ff.two_means([11, 12, 14, 17], [2, 5, 9, 3])
    later = ff.two_means([9, 12, 15], [3, 5, 6], prior=earlier.posterior)
    assert later.main.prior.median == pytest.approx(earlier.posterior.median, abs=1e-6)
    with pytest.raises(ff.InputError, match="posterior of difference"):
        ff.from_t(2, n=20, prior=earlier.posterior)


@pytest.mark.parametrize("support", [(-math.inf, math.inf), (0, math.inf), (0, 1), (-1, 1)])
def test_elicited_priors_have_what_was_asked(support):
    through = ff.priors.from_quantiles({0.1: 0.2, 0.8: 0.55}, support)
    assert through.cdf([0.2, 0.55]) == pytest.approx([0.1, 0.8], abs=1e-7)
    unmoved = ff.effect(0, 1e7, prior=ff.priors.from_mode(0.3, 0.15, support)).posterior
    assert (unmoved.mode, unmoved.sd) == pytest.approx((0.3, 0.15), abs=1e-6)


def test_the_moment_prior_matches_its_closed_form():
    z, ratio = 2.0, 0.5**2 / 2 / 0.1**2
    shrink = ratio / (1 + ratio)
    truth = -1.5 * math.log1p(ratio) + math.log1p(shrink * z * z) + shrink * z * z / 2
    result = ff.effect(0.2, 0.1, prior=ff.priors.moment(0.5))
    assert result.evidence.log_bf10 == pytest.approx(truth, abs=1e-7)


def test_a_sliver_outside_the_range_is_cut_off():
    assert ff.proportion(3, 10, prior=stats.norm(0.5, 0.15)).main.prior.support == (0, 1)


def test_moments_that_do_not_exist_are_none():
    assert ff.effect(1, 2, df=1).posterior.mean is None
    assert ff.effect(1, 2, df=2).posterior.sd is None
    assert ff.effect(1, 2, df=2).posterior.mean == pytest.approx(1, abs=1e-6)
    assert ff.effect(1, 2, df=3).posterior.sd == pytest.approx(2 * math.sqrt(3), abs=1e-6)


def test_a_small_posterior_probability_keeps_its_digits():
    assert ff.effect(0, 1).posterior.prob(20, np.inf) == pytest.approx(
        stats.norm.sf(20), rel=1e-7, abs=0
    )


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: ff.effect(1, 1, prior=stats.poisson(3)), "discrete"),
        (lambda: ff.effect(1, 1, prior=stats.norm), "with its parameters"),
        (lambda: ff.effect(1, 1, prior=0.707), "0.707"),
        (lambda: ff.effect(1, 1, prior=stats.norm([0, 1], 1)), "arrays"),
        (lambda: ff.effect(1, 1, prior=stats.Normal(mu=0, sigma=-1)), "invalid"),
        (lambda: ff.effect(1, 1, prior="kruschke"), "kruschke"),
        (lambda: ff.effect(1, 1, prior=stats.halfnorm(), alternative="less"), "no mass"),
        (lambda: ff.priors.mixture([stats.norm()], [1, 2]), "one weight for each"),
        (lambda: ff.priors.truncated(stats.uniform(), 2, 3), "no mass"),
        (lambda: ff.priors.from_mode(0.5, 0.4, (0, 1)), "flat prior"),
        (lambda: ff.priors.from_quantiles({0.9: 1, 0.1: 2}), "rising"),
        (lambda: ff.priors.from_log_density(lambda x: 0 * x, [0]), "not integrable"),
    ],
)
def test_bad_priors_are_refused(build, words):
    with pytest.raises(ff.InputError, match=words):
        build()
