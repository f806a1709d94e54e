"""The predictive check of a linear model, which is a check of its residuals."""

from functools import partial

import numpy as np

from fourfold.analyses.regression.design import Design
from fourfold.inference.check import SHAPE, Predictive
from fourfold.numerics.arrays import Array


def residual_check(design: Design) -> Predictive:
    """Residuals in their own SDs. Those of simulated data do not depend on the parameters."""
    matrix = design.matrix()
    basis, outcome = np.linalg.qr(matrix[:, :-1])[0], matrix[:, -1]
    fitted = basis @ (outcome @ basis)
    fitted = (fitted - fitted.mean()) / max(fitted.std(), 1e-300)
    statistics = {name: SHAPE[name] for name in ("skew", "farthest value, in SDs")}
    statistics["curvature"] = partial(_curvature, fitted)
    statistics["change in spread"] = partial(_spread_trend, fitted)
    observed = {"residuals": _standardised_residuals(basis, outcome)}
    return Predictive(observed, partial(_replicate, basis), statistics)


def _standardised_residuals(basis: Array, outcomes: Array) -> Array:
    residuals: Array = outcomes - outcomes @ basis @ basis.T
    residuals /= residuals.std(axis=-1, keepdims=True)
    return residuals


def _replicate(basis: Array, runs: int, rng: np.random.Generator) -> dict[str, Array]:
    return {"residuals": _standardised_residuals(basis, rng.standard_normal((runs, len(basis))))}


def _curvature(fitted: Array, residuals: Array) -> Array:
    return residuals @ fitted**2 / len(fitted)


def _spread_trend(fitted: Array, residuals: Array) -> Array:
    return np.abs(residuals) @ fitted / len(fitted)
