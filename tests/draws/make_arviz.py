"""Writes arviz.json: ArviZ's diagnostics of seeded chains. Run it in this folder."""

import json
from pathlib import Path

import numpy as np
from scipy import signal


def autocorrelated(correlation, shape, seed):
    """Standard normal chains of the first autoregressive order."""
    noise = np.random.default_rng(seed).normal(size=(shape[0], shape[1] + 200))
    return signal.lfilter([(1 - correlation**2) ** 0.5], [1, -correlation], noise)[:, 200:]


CHAINS = {
    "independent": autocorrelated(0, (4, 1000), 1),
    "slow": autocorrelated(0.9, (4, 5000), 2),
    "antithetic": autocorrelated(-0.4, (4, 1000), 3),
    "skewed, of odd length": np.exp(autocorrelated(0.5, (2, 2001), 4)),
    "rounded": autocorrelated(0.5, (4, 1000), 5).round(1),
}

if __name__ == "__main__":
    import arviz as az

    found = {
        name: {
            "r_hat": float(az.rhat(chains)),
            "ess_bulk": float(az.ess(chains, method="bulk")),
            "ess_tail": float(az.ess(chains, method="tail", prob=(0.05, 0.95))),
            "mcse_mean": float(az.mcse(chains, method="mean")),
        }
        for name, chains in CHAINS.items()
    }
    Path("arviz.json").write_text(json.dumps({"version": az.__version__, **found}, indent=1) + "\n")
