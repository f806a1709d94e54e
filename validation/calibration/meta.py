"""Simulated meta-analyses."""

import numpy as np
from scipy import special

import fourfold as ff
from validation.calibration.checks import Cells, Study
from validation.calibration.means import cauchy


def _normal(rng, mu, tau):
    ses = rng.uniform(0.08, 0.4, rng.integers(2, 20))
    return ff.meta(rng.normal(mu, np.hypot(ses, tau)), ses, measure="smd")


def meta(rng, null):
    mu, tau = cauchy(rng, null), 0.15 / rng.gamma(1)
    truth = {"mu": mu, "new_study": rng.normal(mu, tau)}
    return Study(_normal(rng, mu, tau), truth, approximate=("mu", "new_study"))


def meta_heterogeneity(rng, null):
    tau = 0.0 if null else 0.15 / rng.gamma(1)
    return Study(_normal(rng, cauchy(rng, False), tau), {"tau": tau})


def meta_model_average(rng, null):
    mu, tau = cauchy(rng, null), rng.integers(2) * 0.15 / rng.gamma(1)
    average = _normal(rng, mu, tau).model_average()
    return Study({"mu": Cells(average.evidence, average.posterior_given_effect)}, {"mu": mu})


def meta_moderator(rng, null):
    dose = rng.normal(20, 5, rng.integers(5, 20))
    slope = 0.0 if null else rng.normal(0, 0.5) / dose.std(ddof=1)
    ses = rng.uniform(0.1, 0.4, len(dose))
    means = cauchy(rng, False) + slope * (dose - dose.mean())
    effects = rng.normal(means, np.hypot(ses, 0.15 / rng.gamma(1)))
    result = ff.meta(effects, ses, measure="smd", moderators={"dose": dose})
    return Study(result, {"dose": slope}, approximate=("dose",))


def meta_means(rng, null):
    """From each arm's mean and SD, so the normal likelihood of Hedges's g is on trial too."""
    mu, tau, count = cauchy(rng, null), 0.15 / rng.gamma(1), rng.integers(2, 12)
    sizes = rng.integers(15, 150, (2, count))
    means = rng.normal([rng.normal(mu, tau, count), np.zeros(count)], sizes**-0.5)
    sds = np.sqrt(rng.chisquare(sizes - 1) / (sizes - 1))
    result = ff.meta_means(sizes[0], means[0], sds[0], sizes[1], means[1], sds[1])
    return Study(result, {"mu": mu}, approximate=("mu",))


def _binary(rng, treated_logits, control_logits, **options):
    sizes = rng.integers(10, 300, (2, len(treated_logits)))
    events = rng.binomial(sizes, special.expit([treated_logits, control_logits]))
    return ff.meta_binary(events[0], sizes[0], events[1], sizes[1], **options)


def _mostly_mu(rng, study):
    """The CIs and the other parameters are slow, so one data set in five checks them."""
    if rng.random() < 0.2:
        return study
    return study._replace(truth={"mu": study.truth["mu"]}, other_model=("mu",))


def meta_binary(rng, null):
    mu, tau = 0.0 if null else 0.58 * rng.standard_t(4), 0.55 / rng.gamma(1.77)
    middle, count = rng.logistic(), rng.integers(2, 7)
    baselines = rng.normal(middle, 0.2 + rng.gamma(2, 1 / 2), count)
    effects = rng.normal(mu, tau, count)
    rates = special.expit([middle + mu / 2, middle - mu / 2])
    truth = {"mu": mu, "tau": tau, "control_rate": rates[1], "risk_difference": rates[0] - rates[1]}
    result = _binary(rng, baselines + effects / 2, baselines - effects / 2)
    return _mostly_mu(rng, Study(result, truth, approximate=tuple(truth)))


def meta_binary_kruschke(rng, null):
    mu, tau, count = rng.normal(0, 10), rng.gamma(1.64, 1 / 0.64), rng.integers(2, 7)
    mode, excess = rng.beta(1.01, 1.01), rng.gamma(2.618, 1 / 0.162)
    controls = special.logit(rng.beta(1 + mode * excess, 1 + (1 - mode) * excess, count))
    result = _binary(rng, controls + rng.normal(mu, tau, count), controls, prior="kruschke")
    truth = {"mu": mu, "tau": tau, "control_rate": mode}
    return _mostly_mu(rng, Study(result, truth, other_model=tuple(truth), has_null=False))


SIMULATORS = {
    "meta": meta,
    "meta_heterogeneity": meta_heterogeneity,
    "meta_model_average": meta_model_average,
    "meta_moderator": meta_moderator,
    "meta_means": meta_means,
    "meta_binary": meta_binary,
    "meta_binary_kruschke": meta_binary_kruschke,
}
