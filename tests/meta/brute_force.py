"""Writes brute_force.json: the binomial models on plain dense grids, sharing no code with ours.

Run it as `python tests/meta/brute_force.py [CASE ...]`. It takes about 20 seconds.
"""

import json
import sys
from pathlib import Path

import numpy as np
from scipy import interpolate, special, stats

STORED = Path(__file__).with_suffix(".json")
SHARES = [0.025, 0.5, 0.975]

# Tables (events and total, treated then control), how often each is repeated, and the grids of μ,
# log τ and the baselines' location and log spread: a centre, a unit and a reach for each.
CASES = {
    "two studies": (
        [[3, 10, 6, 10], [12, 40, 15, 38]], 1,
        [(-0.3, 0.8, 60), (-1, 1.5, 6), (0, 1.5, 12), (-0.5, 2, 7)],
    ),
    "2000 studies with arms of 10": (
        [[2, 10, 5, 10], [4, 10, 4, 10], [0, 10, 3, 10], [7, 10, 6, 10], [6, 10, 2, 10]], 400,
        [(-0.05, 0.1, 0.3), (-0.4, 0.2, 0.5), (-0.5, 0.1, 0.2), (-1.2, 0.3, 1.5)],
    ),
    "identical arms of a million": (
        [[100_000, 10**6, 102_000, 10**6], [300_000, 10**6, 304_800, 10**6]], 4,
        [(-0.02, 0.04, 4), (-2.4, 1, 3.5), (-1.5, 0.6, 8), (-0.5, 1, 6)],
    ),
    "arms from 10 to a million": (
        [[1, 10, 3, 10], [40, 500, 61, 480], [52_000, 10**6, 60_000, 10**6], [5, 10, 9, 1000]], 1,
        [(0, 0.8, 40), (0, 1.5, 5), (-2, 1, 12), (-0.5, 1.5, 6)],
    ),
    "very large tau": (
        [[2, 300, 280, 300], [190, 200, 9, 200], [50, 100, 48, 100], [1, 90, 60, 90]], 2,
        [(-0.3, 1, 40), (1.7, 1, 3.5), (-0.3, 0.6, 8), (-0.8, 1.5, 6)],
    ),
    "rare events": (
        [[0, 5000, 2, 5000], [1, 20_000, 3, 19_000], [0, 800, 0, 800], [2, 10**6, 9, 10**6]], 2,
        [(-1, 0.8, 30), (-1, 1.5, 5), (-9.5, 1, 20), (0, 1.5, 6)],
    ),
    "no treated events": (
        [[0, 40, 3, 40], [0, 10, 0, 12], [0, 120, 9, 118]], 1,
        [(-1, 1.5, 60), (-0.5, 1.5, 5), (-3.5, 1.5, 40), (-0.5, 2, 7)],
    ),
    "no events at all": (
        [[0, 50, 0, 50], [0, 200, 0, 100], [0, 10, 0, 10]], 1,
        [(0, 1, 40), (-1, 1.5, 5), (-6, 2, 22), (-0.5, 2, 7)],
    ),
    "kruschke, tau near 0": (
        [[300, 2000, 360, 2000], [100, 1000, 122, 1000], [450, 1500, 518, 1500]], 3,
        [(-0.21, 0.05, 2), (-3.3, 1.5, 7), (-1.3, 0.5, 12), (-2.7, 1, 5)],
    ),
    "kruschke, two studies": (
        [[3, 10, 6, 10], [12, 40, 15, 38]], 1,
        [(-0.7, 1.5, 45), (0, 2, 8), (-0.2, 1, 14), (-2.5, 1.5, 7)],
    ),
}  # fmt: skip
# In these the grid of μ also resolves the narrower likelihood at τ = 0.
WIDE_WITHOUT_TAU = ("two studies", "rare events", "no treated events", "no events at all")


def axis(centre, unit, reach, count):
    even = np.linspace(-1, 1, count) * np.arcsinh(reach / unit)
    return centre + unit * np.sinh(even), unit * np.cosh(even) * (even[1] - even[0])


def quantiles(nodes, masses):
    index = np.arange(len(nodes))
    fine = np.linspace(0, index[-1], 20_001)
    density = np.exp(interpolate.CubicSpline(index, np.log(masses + 1e-40 * masses.max()))(fine))
    at = np.interp(SHARES, (density.cumsum() - density / 2) / density.sum(), fine)
    return interpolate.CubicSpline(index, nodes)(at).tolist()


def moments(values, masses):
    mean = (values * masses).sum()
    return [mean, np.sqrt(((values - mean) ** 2 * masses).sum())]


def solve(name, tables, repeats, grids):
    vague = name.startswith("kruschke")
    share = 0.0 if vague else 0.5
    (mu, d_mu), (log_tau, d_tau), (place, d_place), (spread, d_spread) = (
        axis(*grid, count) for grid, count in zip(grids, (71, 51, 45, 29), strict=True)
    )
    tau, place = np.exp(log_tau), place[:, None, None]
    if vague:
        mu_prior, tau_prior = stats.norm(0, 10), stats.gamma(1.64, scale=1 / 0.64)
        mode, excess = special.expit(place), np.exp(-spread)[:, None]
        prior = stats.beta.pdf(mode, 1.01, 1.01) * mode * (1 - mode)
        prior = prior * stats.gamma.pdf(excess, 2.618, scale=1 / 0.162) * excess
    else:
        mu_prior, tau_prior = stats.t(4, 0, 0.58), stats.invgamma(1.77, scale=0.55)
        excess = np.exp(spread)[:, None]
        prior = stats.logistic.pdf(place) * stats.gamma.pdf(excess, 2, scale=0.5) * excess
    prior = (prior[..., 0] * d_place[:, None] * d_spread).ravel()
    with_null, total, without_tau, parts = np.append(mu, 0), 0, 0, []
    for zt, nt, zc, nc in tables:
        cells = np.array([zt, nt - zt, zc, nc - zc]) + 0.5
        treated, control = np.log(cells[::2] / cells[1::2])
        unit = min(np.sqrt((1 / cells).sum()), 0.5)
        rho, d_rho = axis(treated - control, 3 * unit, 300, 1000)
        beta, d_beta = axis(share * treated + (1 - share) * control, 5 * unit, 150, 600)
        logs = 0
        for events, size, loading in ((zt, nt, 1 - share), (zc, nc, -share)):
            logit = beta[:, None] + loading * rho
            logs = logs + events * logit - size * np.logaddexp(0, logit)
        if vague:
            a, b = 1 + mode * excess, 1 + (1 - mode) * excess
            weights = np.exp(a * beta - (a + b) * np.logaddexp(0, beta) - special.betaln(a, b))
        else:
            weights = stats.norm.pdf(beta, place, 0.2 + excess)
        weights = (weights * d_beta).reshape(len(prior), -1)
        by_rho = np.maximum(weights, 1e-100) @ np.exp(np.maximum(logs - logs.max(), -230))
        # Normalising makes a kernel that is narrower than the grid act as a point.
        squares = (rho[:, None, None] - with_null[:, None]) ** 2
        kernel = np.exp(np.maximum((squares.min(axis=0) - squares) / (2 * tau**2), -230))
        kernel = kernel.reshape(len(rho), -1) * d_rho[:, None]
        kernel /= kernel.sum(axis=0)
        marginal = by_rho @ kernel
        total = total + repeats * np.log(marginal)
        smooth = interpolate.CubicSpline(rho, np.log(by_rho), axis=1)
        without_tau = without_tau + repeats * smooth(mu)
        parts = parts or [rho, by_rho, kernel, marginal]
    mass = (np.exp(total - total.max()) * prior[:, None]).reshape(len(prior), len(with_null), -1)
    mass *= tau_prior.pdf(tau) * tau * d_tau
    at_null = mass[:, -1].sum()
    mass *= np.append(mu_prior.pdf(mu) * d_mu, 0)[:, None]
    log_bf10 = np.log(mass.sum() / at_null)
    log_fixed = special.logsumexp(without_tau, b=np.outer(prior, mu_prior.pdf(mu) * d_mu))
    log_bf_tau = np.log(mass.sum()) + total.max() - log_fixed
    mass /= mass.sum()
    rho, by_rho, kernel, marginal = parts
    first_study = ((by_rho.T @ (mass.reshape(marginal.shape) / marginal)) * kernel).sum(axis=1)
    mass = mass[:, :-1].reshape(len(place), len(spread), len(mu), len(tau))
    edge = max(mass.take([0, -1], axis=index).sum() for index in range(4))
    assert edge < 3e-5, (name, [mass.take([0, -1], axis=index).sum() for index in range(4)])
    control = special.expit(place[:, 0] - share * mu)
    treated = special.expit(place[:, 0] + (1 - share) * mu)
    pairs = mass.sum(axis=(1, 3))
    return {
        "counts": np.transpose(tables).tolist(),
        "repeats": repeats,
        "log_bf10": None if vague else log_bf10,
        "log_bf_tau": log_bf_tau if name in WIDE_WITHOUT_TAU else None,
        "quantiles": {
            "mu": quantiles(mu, mass.sum(axis=(0, 1, 3))),
            "tau": quantiles(tau, mass.sum(axis=(0, 1, 2))),
            "first study": quantiles(rho, first_study),
        },
        "moments": {
            "control_rate": moments(control, pairs),
            "treated_rate": moments(treated, pairs),
            "risk_difference": moments(treated - control, pairs),
        },
    }


if __name__ == "__main__":
    found = json.loads(STORED.read_text()) if STORED.exists() else {}
    for name in sys.argv[1:] or CASES:
        found[name] = solve(name, *CASES[name])
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in found.items())
        STORED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
