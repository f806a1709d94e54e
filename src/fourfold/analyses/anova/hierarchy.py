"""The two hierarchical models, as densities over their variances with the effects integrated out.

A large effect makes a second, minor mode, at which its variance stays small and the error takes
it up. So each search for the mode starts from least squares, not from the prior.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from fourfold.analyses.anova.design import Model, contains
from fourfold.analyses.anova.gaussian import Gram, intercepts_gram, slopes_gram
from fourfold.analyses.anova.subjects import Subjects
from fourfold.errors import AccuracyError
from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.importance import WeightedPoints, importance_sample

FIXED_SCALE = 0.5
RANDOM_SCALE = 1.0
COVARIATE_SCALE = np.sqrt(2) / 4

# Far beyond any variance ratio that accepted data can support, and within what Cholesky can take.
_LOG_LIMIT = 30.0


@dataclass(frozen=True, eq=False)
class Hierarchy(ABC):
    """The model with the fixed terms in `model`. `saturated` has a column for every effect."""

    subjects: Subjects
    saturated: Gram
    model: Model

    @abstractmethod
    def variances(self, points: Array) -> tuple[Array, Array]:
        """The random terms' variances, and the columns' prior precisions, in units of σ²."""

    @abstractmethod
    def log_density(self, points: Array) -> Array:
        """Prior × likelihood, up to a constant that all models of these data share."""

    @abstractmethod
    def noise(self, points: Array, residual: Array) -> Array:
        """σ² is this times df / χ²(df), given the points and their residual sums of squares."""

    @property
    @abstractmethod
    def df(self) -> float: ...

    @abstractmethod
    def _start(self, noise: float, random: Array) -> tuple[Array, int]:
        """A point near the mode, and how many of its first coordinates are correlated."""

    def sample(self, tolerance: float, fewest: int) -> WeightedPoints:
        """The posterior of the variances, and the marginal likelihood."""
        start, coupled = self._start(*self.subjects.rough_variances(self.model, self.random_terms))
        if not len(start):
            return WeightedPoints(start[None], np.zeros(1), self.log_density(start[None])[0], 0.0)
        return importance_sample(
            self.log_density, start, coupled=coupled, tolerance=tolerance, fewest=fewest
        )

    @cached_property
    def effects(self) -> Index:
        """The columns of `Design.cells` that the model has."""
        present = np.zeros(self.subjects.design.every + 1, dtype=bool)
        present[[0, *self.model]] = True
        return np.flatnonzero(present[self.subjects.design.cells.terms])

    @cached_property
    def columns(self) -> Index:
        cells = len(self.subjects.design.cells.terms)
        return np.append(self.effects, cells + np.arange(len(self.subjects.covariate_sds)))

    @cached_property
    def gram(self) -> Gram:
        return self.saturated.select(self.columns)

    @property
    def random_terms(self) -> int:
        return int(self.saturated.loadings.shape[1])

    @property
    def slope_map(self) -> Array:
        """Takes the effects of the covariates' columns to the slopes of the covariates."""
        return np.eye(len(self.subjects.covariate_sds))

    def _integrate_effects(self, g: Array, precisions: Array) -> tuple[Array, Array]:
        """log(|V| |X'V⁻¹X + precisions|) and the residual sum of squares at each point."""
        log_det, diagonal = np.empty(len(g)), np.empty((len(g), len(self.columns) + 1))
        for rows in self.gram.chunks(len(g)):
            matrix, log_det[rows] = self.gram.with_prior(g[rows], precisions[rows])
            try:
                diagonal[rows] = np.linalg.cholesky(matrix).diagonal(axis1=1, axis2=2)
            except np.linalg.LinAlgError:
                raise AccuracyError(
                    "The model fits the outcome almost exactly, so the noise is lost in rounding. "
                    "Check that the outcome is not computed from the other columns."
                ) from None
        return log_det + 2 * np.log(diagonal[:, :-1]).sum(axis=1), diagonal[:, -1] ** 2


def _whitening(subjects: Subjects) -> Array:
    """Covariates that are white over the rows turn Zellner's prior into independent ones."""
    rows = subjects.seen.sum(axis=1) / subjects.n
    spread = subjects.covariates - rows @ subjects.covariates
    return np.linalg.inv(np.linalg.cholesky(spread.T * rows @ spread)).T


def rouder_gram(subjects: Subjects) -> Gram:
    build = slopes_gram if len(subjects.design.strata) > 2 else intercepts_gram
    return build(subjects, subjects.covariates @ _whitening(subjects))


@dataclass(frozen=True, eq=False)
class Rouder(Hierarchy):
    """Rouder et al. (2012). A point holds log g: the random terms, fixed terms, then covariates."""

    scale: float

    @cached_property
    def scales(self) -> Array:
        """g ~ InvGamma(1/2, scale²/2)."""
        covariates = [COVARIATE_SCALE] * bool(self.subjects.covariate_sds)
        fixed = [self.scale] * len(self.model)
        return np.array([RANDOM_SCALE] * self.random_terms + fixed + covariates)

    @cached_property
    def _owners(self) -> Array:
        """1 where a g (row) governs a column. The intercept has none: its prior is flat."""
        terms = self.subjects.design.cells.terms[self.effects]
        owners = np.zeros((len(self.scales), len(self.columns)))
        fixed = slice(self.random_terms, self.random_terms + len(self.model))
        owners[fixed, : len(terms)] = np.array(self.model)[:, None] == terms
        owners[fixed.stop :, len(terms) :] = 1
        return owners

    @property
    def df(self) -> float:
        return self.subjects.n - 1.0

    @property
    def slope_map(self) -> Array:
        return _whitening(self.subjects)

    def variances(self, points: Array) -> tuple[Array, Array]:
        g = np.exp(np.clip(points, -_LOG_LIMIT, _LOG_LIMIT))
        return g[:, : self.random_terms], (1 / g) @ self._owners

    def log_density(self, points: Array) -> Array:
        log_det, residual = self._integrate_effects(*self.variances(points))
        prior = np.log(self.scales / np.sqrt(2 * np.pi)).sum()
        prior -= np.exp(-np.maximum(points, -_LOG_LIMIT)) @ self.scales**2 / 2
        log_det += points @ (1 + self._owners.sum(axis=1))
        return np.asarray(prior - (log_det + self.df * np.log(residual)) / 2)

    def noise(self, points: Array, residual: Array) -> Array:
        return residual / self.df

    def prior_points(self, cube: Array) -> Array:
        return np.asarray(2 * np.log(self.scales / special.ndtri(1 - cube / 2)))

    def _start(self, noise: float, random: Array) -> tuple[Array, int]:
        rough, fixed = self.subjects.rough, slice(self.random_terms, None)
        squares = np.append(rough.squared_effects[list(self.model)], rough.slopes @ rough.slopes)
        scales, sizes = self.scales[fixed], self._owners[fixed].sum(axis=1)
        g = (scales**2 + squares[: len(scales)] / noise) / (1 + sizes)
        return np.log(np.append(random / noise, g)), self.random_terms


# The data have SD 1, so Gamma(mode s/2, SD 2 s) has these constants.
_GAMMA_RATE = (0.5 + np.sqrt(0.5**2 + 4 * 2**2)) / (2 * 2**2)
_GAMMA_SHAPE = 1 + 0.5 * _GAMMA_RATE
_LOWEST_SIGMA, _HIGHEST_SIGMA = 0.01, 10.0
_INTERCEPT_SD, _SLOPE_SD = 5.0, 2.0


@dataclass(frozen=True, eq=False)
class Kruschke(Hierarchy):
    """The model of Kruschke and Liddell (2018). A point holds the logit of σ's place in its range,
    then the log SD of the subjects' deflections, then that of each term's."""

    @cached_property
    def _shares(self) -> Array:
        """Deflections that need not sum to zero also move every term below their own."""
        design = self.subjects.design
        terms = design.cells.terms[self.effects].tolist()
        return np.array(
            [[contains(t, part) / design.size(t & ~part) for part in terms] for t in self.model]
        )

    @property
    def df(self) -> float:
        return np.inf

    def _sigma(self, points: Array) -> Array:
        return _LOWEST_SIGMA + (_HIGHEST_SIGMA - _LOWEST_SIGMA) * special.expit(points[:, :1])

    def variances(self, points: Array) -> tuple[Array, Array]:
        squares = np.exp(np.clip(2 * points[:, 1:], -_LOG_LIMIT, _LOG_LIMIT / 3))
        priors = np.full((len(points), len(self.columns)), _SLOPE_SD**2)
        priors[:, : len(self.effects)] = squares[:, self.random_terms :] @ self._shares
        priors[:, 0] += _INTERCEPT_SD**2
        noise = self._sigma(points) ** 2
        return squares[:, : self.random_terms] / noise, noise / priors

    def log_density(self, points: Array) -> Array:
        g, precisions = self.variances(points)
        log_det, residual = self._integrate_effects(g, precisions)
        noise = self.noise(points, residual)
        log_det += self.subjects.n * np.log(noise) - np.log(precisions).sum(axis=1)
        place, log_sds = points[:, 0], points[:, 1:]
        prior = special.log_expit(place) + special.log_expit(-place)
        prior += (_GAMMA_SHAPE * log_sds - _GAMMA_RATE * np.exp(log_sds)).sum(axis=1)
        return np.asarray(prior - (log_det + residual / noise) / 2)

    def noise(self, points: Array, residual: Array) -> Array:
        return self._sigma(points)[:, 0] ** 2

    def _start(self, noise: float, random: Array) -> tuple[Array, int]:
        place = special.logit(max(np.sqrt(noise), _LOWEST_SIGMA) / _HIGHEST_SIGMA)
        squares = self.subjects.rough.squared_effects[list(self.model)] + noise
        return np.append(place, np.log(np.append(random, squares)) / 2), 1 + self.random_terms
