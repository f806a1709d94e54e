"""Every marginal of the normal model against a plain grid over the textbook likelihood."""

import numpy as np
import pytest
from scipy import special, stats

import fourfold as ff

FIRST, SECOND = ff.Summary(n=9, mean=13.0, sd=4.0), ff.Summary(n=14, mean=10.5, sd=2.0)
PRIORS = {
    "default": None,
    "on d": {"d": stats.t(3, 0.4, 0.3)},
    "raw": {"difference": stats.norm(1, 1.5)},
    "vague": "kruschke",
}


def log_effect_prior(prior, raw, sd):
    """The density of the raw effect given σ."""
    if prior == "kruschke":
        return 0 * raw
    [(name, distribution)] = (prior or {"d": stats.cauchy(0, 0.5**0.5)}).items()
    return distribution.logpdf(raw / sd) - np.log(sd) if name == "d" else distribution.logpdf(raw)


def moments(weights, values):
    mean = (weights * values).sum()
    return mean, np.sqrt((weights * (values - mean) ** 2).sum())


def assert_matches(result, weights, quantities):
    draws = result.draws(20_000)
    for name, values in quantities.items():
        mean, sd = moments(weights, values)
        posterior = result[name].posterior
        assert (posterior.mean, posterior.sd) == pytest.approx((mean, sd), abs=2e-4 * sd), name
        assert (draws[name].mean(), draws[name].std()) == pytest.approx((mean, sd), abs=0.035 * sd)


@pytest.mark.parametrize("name", PRIORS)
def test_two_variances(name):
    prior = PRIORS[name]
    raw, log1, log2 = np.ix_(
        np.linspace(-45, 50, 381), np.linspace(0, 4.6, 56), np.linspace(-0.4, 2.8, 46)
    )
    sd1, sd2 = np.exp(log1), np.exp(log2)
    sd, share = np.sqrt((sd1**2 + sd2**2) / 2), sd1**2 / (sd1**2 + sd2**2)
    se = np.sqrt(sd1**2 / FIRST.n + sd2**2 / SECOND.n)
    noise = sum(
        -(g.n - 1) * (np.log(s) + (g.sd / s) ** 2 / 2) for g, s in ((FIRST, sd1), (SECOND, sd2))
    )
    noise = noise + (log1 + log2 if prior == "kruschke" else 1.5 * np.log(share * (1 - share)))
    joint = noise + stats.norm.logpdf(2.5, raw, se) + log_effect_prior(prior, raw, sd)
    result = ff.two_means(FIRST, SECOND, prior=prior)
    assert_matches(
        result, special.softmax(joint), {"difference": raw, "d": raw / sd, "sd_ratio": sd1 / sd2}
    )
    if prior == "kruschke":
        assert result.evidence is None
    else:
        null = special.logsumexp(noise + stats.norm.logpdf(2.5, 0, se))
        truth = special.logsumexp(joint) + np.log(0.25) - null
        assert result.evidence.log_bf10 == pytest.approx(truth, abs=1e-6)


@pytest.mark.parametrize(
    "prior", [None, {"d": stats.norm(2, 0.2)}, {"mean": stats.cauchy(9, 1)}, "kruschke"]
)
def test_one_group(prior):
    mean, log_sd = np.ix_(np.linspace(-37, 63, 2001), np.linspace(-0.3, 4.8, 300))
    sd = np.exp(log_sd)
    joint = -FIRST.n * log_sd - (
        (FIRST.n - 1) * FIRST.sd**2 + FIRST.n * (FIRST.mean - mean) ** 2
    ) / (2 * sd**2)
    on_mean = isinstance(prior, dict) and "mean" in prior
    joint = (
        joint
        + log_effect_prior(prior, mean if on_mean else mean - 10, sd)
        + log_sd * (prior == "kruschke")
    )
    result = ff.mean(FIRST, null=10, prior=prior)
    assert_matches(result, special.softmax(joint), {"mean": mean, "d": (mean - 10) / sd, "sd": sd})


def test_a_null_that_is_best_explained_by_the_smaller_variance():
    """The likelihood of the share then has a second, higher peak far from the sample's ratio."""
    first, second = ff.Summary(n=5, mean=2.0, sd=0.01), ff.Summary(n=100, mean=0.0, sd=1.0)
    raw = ff.two_means(first, second).main.curve
    log1, log2 = np.ix_(np.linspace(-8, 9, 800), np.linspace(-0.6, 1.6, 150))
    sd1, sd2 = np.exp(log1), np.exp(log2)
    share = sd1**2 / (sd1**2 + sd2**2)
    noise = sum(
        -(g.n - 1) * (np.log(s) + (g.sd / s) ** 2 / 2) for g, s in ((first, sd1), (second, sd2))
    )
    noise, se = noise + 1.5 * np.log(share * (1 - share)), np.sqrt(sd1**2 / 5 + sd2**2 / 100)
    at_null, at_peak = (
        special.logsumexp(noise + stats.norm.logpdf(2, value, se)) for value in (0, 2)
    )
    assert raw.log_point(0) - raw.log_point(2) == pytest.approx(at_null - at_peak, abs=1e-6)


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
@pytest.mark.parametrize(
    "groups", [(2, 2, 30.0), (3, 40, 1.0), (400, 900, 0.2), (10**6, 10**5, 0.01)]
)
def test_the_cauchy_shortcuts_agree_with_the_general_integrals(groups, alternative):
    samples = ff.Summary(n=groups[0], mean=groups[2], sd=1.5), ff.Summary(n=groups[1], mean=0, sd=1)
    short = ff.two_means(*samples, alternative=alternative)
    general = ff.two_means(*samples, alternative=alternative, prior={"d": stats.t(1, 0, 0.5**0.5)})
    assert short.evidence.log_bf10 == pytest.approx(general.evidence.log_bf10, abs=1e-6)
    if alternative == "two-sided":
        one, other = short.posterior.hdi(), general.posterior.hdi()
        assert (one.low, one.high) == pytest.approx((other.low, other.high), abs=1e-5 * one.width)
