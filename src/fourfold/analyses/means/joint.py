"""Independent draws from the normal model's joint posterior: the effect, the share, then σ."""

from functools import partial

import numpy as np
from scipy import special

from fourfold.analyses.means.effects import Effect
from fourfold.analyses.means.model import NormalModel
from fourfold.analyses.means.noise import Slices, TwoVariances
from fourfold.analyses.means.scale_averages import draw_y
from fourfold.inference.parameter import Parameter
from fourfold.numerics import nuisance
from fourfold.numerics.arrays import Array

_DRAWS_AT_ONCE = 2000
_FINER = 5


def draw_effects(
    effect: Effect, raw: Parameter, d: Parameter, count: int, rng: np.random.Generator
) -> dict[str, Array]:
    """Draws of the raw effect, d and sd and, for two variances, their ratio and each one."""
    model, on_raw = effect.model, effect.raw_prior is not None
    posterior = (raw if on_raw else d).posterior
    assert posterior is not None
    values = posterior.sample(count, rng)
    effects = (values - effect.observed) / effect.unit if on_raw else values
    blocks = np.split(effects, range(_DRAWS_AT_ONCE, count, _DRAWS_AT_ONCE))
    sd, log_ratio = np.concatenate(
        [_spreads(model, block, on_raw, rng) for block in blocks], axis=1
    )
    sd *= effect.unit
    draws = {
        raw.name: values if on_raw else effect.null + values * sd,
        "d": (values - effect.null) / sd if on_raw else values,
        "sd": sd,
    }
    if isinstance(model.noise, TwoVariances):
        draws["sd_ratio"] = np.exp(log_ratio / 2)
        draws["sd1"] = sd * np.sqrt(2 * special.expit(log_ratio))
        draws["sd2"] = sd * np.sqrt(2 * special.expit(-log_ratio))
    return draws


def _spreads(model: NormalModel, effects: Array, on_raw: bool, rng: np.random.Generator) -> Array:
    """σ and the log variance ratio, given each error of the raw difference or each d."""
    noise = model.noise
    if isinstance(noise, TwoVariances):
        given = partial(model.given_error if on_raw else model.given_d, effects[:, None])
        gap = float(np.abs(effects if on_raw else effects - model.difference).max())
        log_ratio = nuisance.draw(noise.grid(given, gap, _FINER), rng)
        slices = noise.slices(log_ratio, 0)
    else:
        log_ratio, slices = np.zeros(len(effects)), Slices(0.0, noise.size, noise.residual_df)
    if on_raw:
        residual = slices.squares + slices.size * effects**2
        return np.array([np.sqrt(residual / rng.chisquare(model.df + 1, len(effects))), log_ratio])
    root = np.sqrt(slices.squares + slices.size * model.difference**2)
    shift = effects * slices.size * model.difference / root
    return np.array([root / draw_y(shift, model.df + 1, rng, _FINER), log_ratio])
