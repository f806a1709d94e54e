"""The share of variance that a regression's terms explain, at the predictors' observed values.

It is worked on the scale of Cohen's f, with R² = f² / (1 + f²) and noncentrality N f². On R²
itself, the posterior of a single predictor has a pole at zero, however strong the effect.
"""

import math
from functools import partial

import numpy as np
from scipy import special

from fourfold.analyses.cohens_f import CauchyLength, CohensF
from fourfold.analyses.regression.model import ZellnerSiow
from fourfold.inference.posterior import DensityPosterior
from fourfold.numerics import noncentral_f
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import POSITIVE
from fourfold.numerics.scales import ShareOfVariance
from fourfold.priors.base import Prior
from fourfold.priors.derived import Transformed

SHARE = ShareOfVariance()


def explained_by(model: ZellnerSiow, squares: float, columns: int) -> CohensF:
    """The F of some columns, from the sum of squares that they explain."""
    design = model.design
    f = squares / columns / (design.residual_squares / design.df)
    return CohensF(f, columns, design.df, design.n)


def implied_prior(model: ZellnerSiow) -> Prior:
    label = f"Zellner–Siow, scale {model.scale:.4g}"
    length = CauchyLength(model.design.rank - model.kept_rank, model.scale, label)
    return Transformed(length, SHARE, label)


def posterior_beside_covariates(
    model: ZellnerSiow, explained: CohensF, name: str, level: float
) -> DensityPosterior:
    """The covariates share g with the terms, so their fit bears on the terms' shrinkage."""
    log_density = partial(_log_density, model, explained.df1)
    landmarks = explained.curve().landmarks
    return DensityPosterior(log_density, landmarks, POSITIVE, SHARE, name=name, level=level)


def _log_density(model: ZellnerSiow, columns: int, size: Array) -> Array:
    """Given g and σ, N f² / s is noncentral χ². Over σ, that has the noncentral F's kernel."""
    n = model.design.n
    df = n - 1 - columns
    total = np.full(len(size), -np.inf)
    for factor, squares, log_weight in zip(*model.shrinkage, strict=True):
        odds = factor * model.added_squares / squares
        kernel = noncentral_f.log_ratio(n * size * size / factor, odds * df / columns, columns, df)
        constant = log_weight - columns / 2 * math.log(factor) - (n - 1) / 2 * math.log1p(odds)
        total = np.logaddexp(total, kernel + constant)
    total += special.xlogy(columns - 1, size)
    return total
