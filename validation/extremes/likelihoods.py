"""Likelihoods and tail areas written out from their definitions, for ``exact``."""

import itertools
import math
import operator

import numpy as np
from mpmath import mp

from validation.extremes.exact import POSITIVE, Bump, log_integral

_STEPS = np.arange(-60, 15, 0.2)


def binomial(successes, trials):
    centre = (successes + 0.5) / (trials + 1)
    width = math.sqrt(centre * (1 - centre) / (trials + 1))
    return Bump(
        lambda p: successes * mp.log(p) + (trials - successes) * mp.log1p(-p), centre, width, (0, 1)
    )


def poisson(events, exposure):
    centre, width = (events + 0.5) / exposure, math.sqrt(events + 1) / exposure
    return Bump(lambda rate: events * mp.log(rate) - rate * exposure, centre, width, POSITIVE)


def rate_ratio(first, second, exposures):
    """Given the total count. ``exposures`` is the first group's over the second's."""

    def log(ratio):
        return first * mp.log(ratio) - (first + second) * mp.log1p(ratio * exposures)

    centre = (first + 0.5) / (second + 0.5) / exposures
    return Bump(log, centre, centre * math.sqrt(1 / (first + 1) + 1 / (second + 1)), POSITIVE)


def log_normal(median):
    return Bump(lambda x: -(mp.log(x / median) ** 2) / 2 - mp.log(x), median, median / 4, POSITIVE)


def student(centre, width, df):
    def log(x):
        square = ((x - centre) / width) ** 2
        return -square / 2 if df == math.inf else -(mp.mpf(df) + 1) / 2 * mp.log1p(square / df)

    return Bump(log, centre, width)


def log_share(bump, low=-math.inf, high=math.inf):
    return log_integral([bump], (low, high)) - log_integral([bump])


def student_tails(t, df):
    return log_share(student(0, 1, df), high=t), log_share(student(0, 1, df), low=t)


def binomial_tails(successes, trials, chance):
    """By the identity between binomial sums and beta integrals."""
    return (
        log_share(binomial(successes, trials - 1), low=chance) if successes < trials else 0,
        log_share(binomial(successes - 1, trials - 1), high=chance) if successes else 0,
    )


def _log_area(peak, power):
    """∫ y^(power − 1) exp(−y²/2 + a·y) dy over its value at the peak in log y.

    What is left is of order one, so doubles hold it to 1e-14.
    """
    peak = np.asarray(peak, dtype=float)[..., None]
    width = 1 / np.sqrt(power + peak**2)
    steps = width * _STEPS
    heights = np.exp(power * (steps - np.expm1(steps)) - (peak * np.expm1(steps)) ** 2 / 2)
    return np.log(heights.sum(axis=-1) * width[..., 0])


def noncentral_t(t, df, size):
    """Of d, given t: the normal density of t·s − d·√size, averaged over the χ-distributed s."""

    def log(d):
        shift = d * mp.sqrt(size)
        pull = shift * t / mp.sqrt(mp.mpf(t) ** 2 + df)
        root = mp.sqrt(pull**2 + 4 * (df + 1))
        peak = (pull + root) / 2 if pull > 0 else 2 * (df + 1) / (root - pull)
        height = (df + 1) * mp.log(peak) - peak**2 / 2 + pull * peak - shift**2 / 2
        return height + float(_log_area(float(peak), df + 1))

    return Bump(log, t / math.sqrt(size), math.sqrt((1 + t * t / (2 * df)) / size))


def unequal_variances(difference, n1, sd1, n2, sd2):
    """Of d, averaged over a Beta(1.5, 1.5) share of the variance on a grid of long doubles."""
    df = n1 + n2 - 2
    logits = 2 * math.log(sd1 / sd2) + np.arange(-50, 50, 0.5 / math.sqrt(4 + min(n1, n2)))
    share, rest = (1 / (1 + np.exp(sign * logits.astype(np.longdouble))) for sign in (-1, 1))
    size = 0.5 / (share / n1 + rest / n2)
    total = (n1 - 1) * sd1**2 / (2 * share) + (n2 - 1) * sd2**2 / (2 * rest) + size * difference**2
    weights = (4 - n1) / 2 * np.log(share) + (4 - n2) / 2 * np.log(rest)
    weights += np.log(size) / 2 - (df + 1) / 2 * np.log(total)

    def log(d):
        pull = float(d) * size * difference / np.sqrt(total)
        root = np.sqrt(pull**2 + 4 * (df + 1))
        peak = np.where(pull > 0, (abs(pull) + root) / 2, 2 * (df + 1) / (root + abs(pull)))
        logs = (df + 1) * np.log(peak) - peak**2 / 2 + pull * peak - size * float(d) ** 2 / 2
        logs += weights
        kept = logs >= logs.max() - 45
        return _log_sum(logs[kept] + _log_area(peak[kept], df + 1))

    sd = math.sqrt((sd1**2 + sd2**2) / 2)
    width = math.sqrt(sd1**2 / n1 + sd2**2 / n2 + difference**2 / (2 * df)) / sd
    return Bump(log, difference / sd, width)


def spread(sd, df):
    """Of a normal SD, with a flat prior on the mean."""
    return Bump(
        lambda sigma: -df * (mp.log(sigma) + (sd / sigma) ** 2 / 2),
        sd,
        sd / math.sqrt(2 * df),
        POSITIVE,
    )


def correlation(r, n):
    """Hotelling's form of the density of r."""

    def log(rho):
        series = _hypergeometric(n - 0.5, (1 + rho * r) / 2)
        return (n - 1) / 2 * mp.log(1 - rho**2) - (n - 1.5) * mp.log(1 - rho * r) + mp.log(series)

    return Bump(log, r, (1 - r * r) / math.sqrt(n), (-1, 1))


def _hypergeometric(c, z):
    """₂F₁(½, ½; c; z). For a large c mpmath can take minutes, while twenty terms are plenty."""
    if c < 100:
        return mp.hyp2f1(0.5, 0.5, c, z)
    ratios = (z * (k + 0.5) ** 2 / ((c + k) * (k + 1)) for k in range(20))
    return 1 + sum(itertools.accumulate(ratios, operator.mul))


def variance_of_effects(explained, rank, df):
    """Of g, when ``rank`` effects explain so many times the residual sum of squares."""

    def log(g):
        return -(rank * mp.log1p(g) + (rank + df) * mp.log1p(explained / (1 + g))) / 2

    centre = 1 + explained * df / rank
    return Bump(log, centre, centre / 4, POSITIVE)


def inverse_gamma(shape, scale):
    return Bump(lambda x: -(shape + 1) * mp.log(x) - scale / x, scale, scale / 4, POSITIVE)


def _log_sum(logs):
    top = logs.max()
    return mp.mpf(float(top)) + float(top - float(top) + np.log(np.exp(logs - top).sum()))


def log_odds_ratio(events1, n1, events2, n2):
    """A rough estimate and its standard error."""
    cells = np.array([events1, n1 - events1, events2, n2 - events2]) + 0.5
    return float(np.log(cells) @ [1, -1, -1, 1]), math.sqrt((1 / cells).sum())


def odds_ratio(events1, n1, events2, n2):
    """Of ψ, with logits β ± ψ/2 and a logistic β summed on a grid of long doubles."""
    step = 0.7 / math.sqrt(3 + (n1 + n2) / 4)

    def log_arm(events, n, logit):
        return events * logit - n * np.logaddexp(0, logit)

    def log(psi):
        # The mass can lie as far out as ±ψ/2. No prior here is centred beyond 1,000.
        reach = 60 + (abs(float(psi)) / 2 if abs(psi) < 1000 else 0)
        baselines = np.arange(-reach, reach, step, dtype=np.longdouble)
        arms = log_arm(events1, n1, baselines + float(psi) / 2)
        arms += log_arm(events2, n2, baselines - float(psi) / 2)
        return _log_sum(arms + log_arm(1, 2, baselines))

    return Bump(log, *log_odds_ratio(events1, n1, events2, n2))


def average_effect(effects, ses, shape, scale):
    """Of μ, with an inverse gamma τ summed on a grid of long doubles."""
    effects, ses = np.array(effects), np.array(ses)
    log_tau = np.arange(-12, 40, 0.3 / math.sqrt(2 + len(ses)), dtype=np.longdouble)
    variances = ses**2 + np.exp(2 * log_tau)[:, None]
    weights = -shape * log_tau - scale * np.exp(-log_tau) - np.log(variances).sum(axis=1) / 2

    def log(mu):
        return _log_sum(weights - ((effects - float(mu)) ** 2 / variances).sum(axis=1) / 2)

    precisions = 1 / (ses**2 + effects.var())
    return Bump(
        log, float(np.average(effects, weights=precisions)), float(precisions.sum() ** -0.5)
    )
