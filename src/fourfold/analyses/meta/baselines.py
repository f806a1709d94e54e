"""How the studies' baseline log odds β are spread: the part of a binomial model that varies.

Each population has a location and a spread, both on unbounded scales, and a log density of the
form c₀ + c₁β − c₂β²/2 − c₃log(1 + exp β), so that one set of formulas serves all of them.
"""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np
from scipy import special

from fourfold.numerics.arrays import Array
from fourfold.priors.families import Logistic


class Baselines(Protocol):
    share: ClassVar[float]
    """The control arm's log odds are β − share × effect."""
    label: ClassVar[str]

    def coefficients(self, location: Array, spread: Array) -> Array:
        """c₀ to c₃, along a new last axis."""

    def log_prior(self, location: Array, spread: Array) -> Array: ...

    def spread_of(self, sd: float) -> float:
        """A rough spread for log odds with this SD, from which a search can start."""


@dataclass(frozen=True)
class NormalBaselines:
    """β, midway between the arms, is normal with mean `location` and SD 0.2 + exp(`spread`).

    The floor on the SD keeps studies from ever sharing one baseline, which would pool their arms
    as if they had been randomised together.
    """

    share: ClassVar[float] = 0.5
    label: ClassVar[str] = (
        "baseline log odds normal, with mean ~ Logistic(0, 1) and SD − 0.2 ~ Gamma(2, rate 2)"
    )

    def coefficients(self, location: Array, spread: Array) -> Array:
        precision = (0.2 + np.exp(spread)) ** -2
        constant = (np.log(precision) - location**2 * precision) / 2
        terms = np.broadcast_arrays(constant, location * precision, precision, 0.0)
        return np.stack(terms, axis=-1)

    def log_prior(self, location: Array, spread: Array) -> Array:
        of_spread: Array = 2 * spread - 2 * np.exp(spread)
        return Logistic().logpdf(location) + of_spread

    def spread_of(self, sd: float) -> float:
        return float(np.log(sd - 0.2))


@dataclass(frozen=True)
class BetaBaselines:
    """The control rate is beta, with logit(mode) `location` and −log(concentration − 2) `spread`.

    This is the model of Kruschke and Liddell (2018), with their priors.
    """

    share: ClassVar[float] = 0.0
    label: ClassVar[str] = (
        "control rates beta, with mode ~ Beta(1.01, 1.01) "
        "and concentration − 2 ~ Gamma(2.618, rate 0.162)"
    )

    def coefficients(self, location: Array, spread: Array) -> Array:
        excess = np.exp(-spread)
        first = special.expit(location) * excess + 1
        second = special.expit(-location) * excess + 1
        terms = np.broadcast_arrays(-special.betaln(first, second), first, 0.0, first + second)
        return np.stack(terms, axis=-1)

    def log_prior(self, location: Array, spread: Array) -> Array:
        mode: Array = 1.01 * (special.log_expit(location) + special.log_expit(-location))
        return mode - 2.618 * spread - 0.162 * np.exp(-spread)

    def spread_of(self, sd: float) -> float:
        return float(np.log(sd**2 / 10))
