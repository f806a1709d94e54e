"""Whether chains have converged, and how precise their summaries are (Vehtari et al., 2021).

Each function takes one quantity's draws, as chains × draws.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from fourfold.errors import InputError
from fourfold.numerics.arrays import Array

LARGEST_R_HAT = 1.01
LARGEST_R_HAT_ELSEWHERE = 1.05
"""For quantities that are not reported: among thousands, some pass 1.01 by chance."""
LEAST_EFFECTIVE_SIZE = 400


@dataclass(frozen=True)
class Diagnostics:
    r_hat: float
    ess_bulk: float
    ess_tail: float


def diagnose(name: str, chains: Array) -> Diagnostics:
    """The diagnostics of a quantity that is fit to report. Any other is refused."""
    r_hat = require_agreement(name, chains, LARGEST_R_HAT)
    bulk = effective_size(_normal_scores(chains))
    tail = min(effective_size(chains <= end) for end in np.quantile(chains, [0.05, 0.95]))
    if min(bulk, tail) < LEAST_EFFECTIVE_SIZE:
        raise InputError(
            f"The chains are too short to show that they have converged: the {chains.size} draws "
            f"of {name} have an effective size of {math.floor(min(bulk, tail))}, and "
            f"{LEAST_EFFECTIVE_SIZE} is the least that will do. Run the sampler for longer."
        )
    return Diagnostics(r_hat, bulk, tail)


def require_agreement(name: str, chains: Array, limit: float) -> float:
    """Rank-normalised split R-hat, of the draws and of their distances from the median."""
    folded = np.abs(chains - np.median(chains))
    found = max(_r_hat(_normal_scores(values)) for values in (chains, folded))
    if found > limit:
        raise InputError(
            f"The chains have not converged: R-hat of {name} is {found:.4g}, above {limit}, so the "
            "chains, or their halves, describe different distributions. Leave out any warm-up "
            "draws, run the sampler for longer, or reparameterise the model."
        )
    return found


def effective_size(chains: np.typing.ArrayLike) -> float:
    """How many independent draws would give as precise a mean, by Geyer's monotone sequence."""
    halves = _halves(np.asarray(chains, dtype=float))
    length = halves.shape[1]
    within, total = _variances(halves)
    if total == 0:
        return float(halves.size)
    spectra = np.fft.rfft(halves - halves.mean(axis=1, keepdims=True), 2 * length)
    covariances = np.fft.irfft((np.abs(spectra) ** 2).mean(axis=0))[:length] / length
    correlations = np.append(1.0, 1 - (within - covariances[1:]) / total)
    pairs = correlations[: length - 1 : 2] + correlations[1::2]
    kept = int(np.append(pairs[:-1] <= 0, True).argmax())
    time = 2 * np.minimum.accumulate(pairs[:kept]).sum() - 1 + max(correlations[2 * kept], 0)
    return halves.size / max(float(time), 1 / math.log10(halves.size))


def error_of_mean(chains: np.typing.ArrayLike) -> float:
    values = np.asarray(chains, dtype=float)
    return float(values.std(ddof=1)) / math.sqrt(effective_size(values))


def error_of_quantile(chains: Array, value: float) -> float:
    """The error of the share of draws below a value, in the quantity's own units."""
    below = chains <= value
    share, error = float(below.mean()), max(error_of_mean(below), 1 / chains.size)
    low, high = np.quantile(chains, np.clip([share - error, share + error], 0, 1))
    return float(high - low) / 2


def _halves(chains: Array) -> Array:
    half = chains.shape[1] // 2
    return np.concatenate([chains[:, :half], chains[:, -half:]])


def _variances(halves: Array) -> tuple[float, float]:
    """Within the half-chains, and in all."""
    within = float(halves.var(axis=1, ddof=1).mean())
    return within, within * (1 - 1 / halves.shape[1]) + float(halves.mean(axis=1).var(ddof=1))


def _r_hat(chains: Array) -> float:
    within, total = _variances(_halves(chains))
    # Scores are of order one, so anything smaller is rounding in chains that never move.
    return math.sqrt(total / within) if within > 1e-20 else math.inf if total > 1e-20 else 1.0


def _normal_scores(chains: Array) -> Array:
    _, which, counts = np.unique(chains, return_inverse=True, return_counts=True)
    ranks = counts.cumsum() - (counts - 1) / 2
    scores: Array = special.ndtri((ranks - 3 / 8) / (chains.size + 1 / 4))
    return scores[which]
