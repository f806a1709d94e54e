"""The normal model on a plain dense grid of μ and τ, sharing no code with ours."""

import numpy as np
from scipy import special, stats

CAUCHY, INVERSE_GAMMA = stats.cauchy(0, 0.5**0.5), stats.invgamma(1, scale=0.15)


def log_sum(logs, weights):
    return special.logsumexp(logs[weights > 0] + np.log(weights[weights > 0]))


class Grid:
    """`likelihood(mu, tau)` may replace the plain log likelihood."""

    def __init__(self, y, se, mu_prior=CAUCHY, tau_prior=INVERSE_GAMMA, likelihood=None, size=301):
        self.y, self.se = np.asarray(y, dtype=float), np.asarray(se, dtype=float)
        unit = np.hypot(self.y.std(), np.median(self.se)) / np.sqrt(len(self.y))
        even = np.linspace(-8, 8, size)
        self.mu = (self.y.mean() + unit * np.sinh(even))[:, None]
        self.mu_weights = unit * np.cosh(even) * (even[1] - even[0]) * mu_prior.pdf(self.mu[:, 0])
        even = np.linspace(-5, 5, size)
        reach = 0.02 + 4 / np.sqrt(len(self.y)) if len(self.y) < 100 else 0.2
        log_tau = np.log(np.hypot(self.y.std(), 0.05)) + min(reach, 0.4) * np.sinh(even)
        self.tau = np.exp(log_tau)
        steps = self.tau * np.gradient(log_tau) * (even[1] - even[0]) / np.sinh(even[1] - even[0])
        self.tau_weights = steps * tau_prior.pdf(self.tau)
        self.likelihood = likelihood or self.plain
        logs = self.likelihood(self.mu, self.tau)
        weights = np.outer(self.mu_weights, self.tau_weights)
        self.log_total = log_sum(logs, weights)
        self.mass = weights * np.exp(np.minimum(logs - self.log_total, 700))

    def plain(self, mu, tau):
        variances = self.se[:, None] ** 2 + np.atleast_1d(tau) ** 2
        y, weights = self.y - self.y.mean(), 1 / variances
        mu = mu - self.y.mean()
        squares = y**2 @ weights - 2 * mu * (y @ weights) + mu**2 * weights.sum(axis=0)
        return -(squares + np.log(variances).sum(axis=0)) / 2

    def log_without_effect(self, null=0.0):
        return log_sum(self.likelihood(null, self.tau).ravel(), self.tau_weights)

    def log_fixed(self):
        return log_sum(self.likelihood(self.mu, 0.0).ravel(), self.mu_weights)

    def mean(self, values):
        return float((self.mass * values).sum())

    def normal_cdf(self, x, means, sds):
        """The distribution of a quantity that is normal given μ and τ."""
        return [self.mean(special.ndtr((each - means) / sds)) for each in x]

    def study(self, row):
        pull = self.se[row] ** 2 / (self.se[row] ** 2 + self.tau**2)
        return self.y[row] + pull * (self.mu - self.y[row]), np.sqrt(pull) * self.tau
