"""Two groups under Kruschke's priors, from one grid for each group.

Given ν, these priors leave the groups independent, so every posterior is a sum or a convolution of
two three-dimensional grids. That is several times faster than slicing, but only while the mass
fits a small, even grid: a small group's long tails or a lopsided pair of groups do not.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.polynomial import chebyshev, polynomial
from scipy import fft

from fourfold.analyses.robust.model import VAGUE_RANGE, Model, Target, log_constant
from fourfold.numerics.arrays import Array, Index

_DEPTH = 25.0
"""How far the log density has fallen at the grid's faces."""
_TRUSTED_DEPTH = 20.0
_MOST_VALUES = 400
_MOST_POINTS = 250_000
_ALIASING, _ALIASING_OF_D = 0.02, 0.06
_NU_STEPS = np.linspace(-1.7, 2.2, 9)
_D_NODES = 5 * np.sinh(np.linspace(-1.25, 1.25, 17))
_STENCIL = np.arange(-1, 3)
_TO_CUBIC = np.linalg.inv(polynomial.polyvander(_STENCIL, 3))


@dataclass(frozen=True, eq=False)
class Grid:
    """Each group's likelihood and priors, as ν × log scale × offset. The groups share steps."""

    gap: float
    nu: Array
    nu_weights: Array
    log_scales: list[Array]
    offsets: list[Array]
    heights: list[Array]

    @classmethod
    def over(cls, model: Model) -> "Grid | None":
        """``None`` unless the model separates by group, and a small grid resolves it."""
        own_priors = model.spread_prior or model.nu_quantiles is not None
        if own_priors or not (model.vague and model.unequal) or model.groups[0].n > _MOST_VALUES:
            return None
        ends, standard_error = _survey(model)
        narrowest = math.log(model.vague.spread / VAGUE_RANGE)
        if min(ends[1][0], ends[2][0]) < narrowest:
            return None
        scale_step = 0.77 / math.sqrt(model.groups[0].n)
        steps = np.array([min(0.2, 1.6 / math.sqrt(model.n)), scale_step, 0.8 * standard_error])
        for _ in range(3):
            sizes = np.ptp(ends, axis=1) / steps[[0, 1, 1, 2, 2]] + 2
            if sizes[0] * (sizes[1:3] @ sizes[3:]) > _MOST_POINTS:
                break
            nu_steps, *axes = (
                np.arange(low, high + step, step)
                for (low, high), step in zip(ends, steps[[0, 1, 1, 2, 2]], strict=True)
            )
            nu, weights = _nu_rule(model, nu_steps)
            logs = map(partial(_log_heights, model, nu), (0, 1), axes[:2], axes[2:])
            heights = [np.exp(np.clip(own - own.max(), -200, 0, out=own), out=own) for own in logs]
            grid = cls(model.gap, nu, weights, axes[:2], axes[2:], heights)
            if not (coarse := grid._aliasing() > _ALIASING).any():
                return grid
            steps[coarse] *= 0.7
        return None

    def log_curve(self, target: Target) -> tuple[Array, Array] | None:
        """Values of the target, and the log of what a slice there would integrate to."""
        if target == "nu":
            # The nodes crowd towards ν = 1, too closely to interpolate through.
            apart = np.unique(np.log(self.nu) // 0.02, return_index=True)[1]
            first, second = (own.sum(axis=(1, 2)) for own in self.heights)
            return np.log(self.nu[apart]), np.log(first * second)[apart]
        found = self._standardised() if target == "d" else self._difference(target)
        if found is None:
            return None
        held, heights = found
        trusted = np.flatnonzero(heights > heights.max() * math.exp(-_TRUSTED_DEPTH))
        kept = slice(trusted[0], trusted[-1] + 1)
        return held[kept], np.log(heights[kept])

    def _difference(self, target: Target) -> tuple[Array, Array]:
        """The density of the first group's centre, or log scale, less the second's."""
        first, second = (own.sum(axis=1 if target == "effect" else 2) for own in self.heights)
        pairs = (first.T * self.nu_weights) @ second[:, ::-1]
        lags = np.add.outer(*map(np.arange, pairs.shape))
        held = self.gap + _lags(*self.offsets) if target == "effect" else _lags(*self.log_scales)
        return held, np.bincount(lags.ravel(), pairs.ravel()).astype(float)

    def _standardised(self) -> tuple[Array, Array] | None:
        """The density of d: that of the difference at each pair of scales, stretched and added."""
        effects = self.gap + _lags(*self.offsets)
        size = fft.next_fast_len(len(effects), real=True)
        first, second = fft.rfft(self.heights[0], size), fft.rfft(self.heights[1][..., ::-1], size)
        first *= self.nu_weights[:, None, None]
        spectra = first.T @ second.T.mT
        pairs = np.nonzero(spectra[0].real > spectra[0].real.max() * math.exp(-_DEPTH))
        joint = fft.irfft(spectra.transpose(1, 2, 0)[pairs], size)[:, : len(effects)]
        variances = (np.exp(2 * own[i]) for own, i in zip(self.log_scales, pairs, strict=True))
        scale = np.sqrt(np.add(*variances) / 2)
        moments = joint @ polynomial.polyvander(effects, 2) * polynomial.polyvander(1 / scale, 2)
        _, centre, square = moments.sum(axis=0) / moments[:, 0].sum()
        held = centre + math.sqrt(square - centre**2) * _D_NODES
        place = (np.outer(held, scale) - effects[0]) / (effects[1] - effects[0])
        place = np.clip(place, 1, len(effects) - 3)
        cell = place.astype(np.intp)
        near = joint[np.arange(len(scale)), cell + _STENCIL[:, None, None]]
        cubics = np.tensordot(_TO_CUBIC, np.log(np.maximum(near, 1e-15 * joint.max())), 1)
        terms = np.exp(polynomial.polyval(place - cell, cubics, tensor=False)) * scale
        # A large d ties the scales to the difference more tightly than their steps can follow.
        aliases = terms @ _signs(np.array([*pairs, np.add(*pairs)])).T
        if np.abs(aliases).sum(axis=0).max() > _ALIASING_OF_D * terms.sum():
            return None
        return held, terms.sum(axis=1)

    def _aliasing(self) -> Array:
        """Along each axis, the relative error of a step twice as long: the root of the grid's."""
        totals = [own.sum(axis=(1, 2)) for own in self.heights]
        errors = []
        for own, other in zip(self.heights, totals[::-1], strict=True):
            weights = other * self.nu_weights
            signs = [_signs(np.arange(count)) for count in own.shape]
            by_nu = (weights * signs[0]) @ (np.ones(own.shape[1]) @ own)
            by_scale, by_offset = signs[1] @ own, own @ signs[2]
            others = (np.abs(sums).sum(axis=1) @ weights for sums in (by_scale, by_offset))
            errors.append([np.abs(by_nu).sum(), *others])
        relative: Array = np.max(errors, axis=0) / (totals[0] * totals[1] @ self.nu_weights)
        return relative


def _nu_rule(model: Model, steps: Array) -> tuple[Array, Array]:
    """Values of ν and their prior weights: closest near 4, where the likelihood changes fastest."""
    scores = 1.6 * np.sinh(steps) - 1.3
    return model.nu_at(scores), np.exp(-(scores**2) / 2) * np.cosh(steps)


def _log_heights(model: Model, nu: Array, index: int, log_scales: Array, offsets: Array) -> Array:
    """ν and σ enter the misfit only as ν σ², and smoothly, so a few values of that serve all."""
    assert model.vague
    group, (spread, medians) = model.groups[index], model.vague
    log_spreads = np.add.outer(np.log(nu), 2 * log_scales).ravel()
    middle, half = (log_spreads[-1] + log_spreads[0]) / 2, (log_spreads[-1] - log_spreads[0]) / 2
    count = math.ceil(4 * half) + 4
    angles = np.pi * (np.arange(count) + 0.5) / count
    spreads = np.exp(middle + half * np.cos(angles))
    with np.errstate(over="ignore"):
        misfit = group.misfit(*np.broadcast_arrays(offsets, spreads[:, None]))
    series = np.cos(np.outer(np.arange(count), angles)) @ misfit * (2 / count)
    series[0] /= 2
    terms = chebyshev.chebvander((log_spreads - middle) / half, count - 1)
    terms *= np.repeat(-(nu + 1) / 2, len(log_scales))[:, None]
    constants = np.add.outer(group.n * log_constant(nu), (1 - group.n) * log_scales).ravel()
    on_centre = -(((offsets + medians[index]) / (VAGUE_RANGE * spread)) ** 2) / 2
    # One product adds the priors too, and saves two passes over the grid.
    rows = np.vstack([terms.T, constants, np.ones_like(constants)])
    logs: Array = rows.T @ np.vstack([series, np.ones_like(offsets), on_centre])
    return logs.reshape(len(nu), len(log_scales), -1)


def _survey(model: Model) -> tuple[Array, float]:
    """The ends of ν's steps, both log scales and both offsets, and the smaller standard error.

    A coarse grid finds them. It spans every reading of the data, from the core's width to the SD.
    """
    (nu, weights), axes, logs = _nu_rule(model, _NU_STEPS), [], []
    for index, (group, width) in enumerate(zip(model.groups, model.widths, strict=True)):
        root, sd = math.sqrt(group.n), max(group.rough_sd, width)
        growth = _DEPTH / (group.n - 3)
        low, high = math.log(width) - 0.5 - 10 / root, math.log(sd) + 5 / root + growth
        reach = math.asinh(sd * (1 + 2 * math.exp(growth)) * root / width / 4)
        offsets = 4 * width / root * np.sinh(np.linspace(-reach, reach, 21))
        axes.append((np.arange(low, high + 2 / root, 2 / root), offsets))
        logs.append(_log_heights(model, nu, index, *axes[-1]))
    tops = [own.max(axis=(1, 2)) for own in logs]
    by_nu = tops[0] + tops[1] + np.log(weights)
    scale_ends, offset_ends, errors = [], [], []
    for group, own, top, (log_scales, offsets) in zip(model.groups, logs, tops, axes, strict=True):
        profile = (own + (by_nu - top)[:, None, None]).max(axis=0)
        scale_ends.append(_ends(log_scales, profile.max(axis=1)))
        offset_ends.append(_ends(offsets, profile.max(axis=0)))
        errors.append(math.exp(log_scales[profile.max(axis=1).argmax()]) / math.sqrt(group.n))
    return np.array([_ends(_NU_STEPS, by_nu), *scale_ends, *offset_ends]), min(errors)


def _ends(nodes: Array, logs: Array) -> list[float]:
    """The outermost places where the logs fall to the grid's depth."""
    floor = logs.max() - _DEPTH
    return [
        float(np.interp(floor, np.maximum.accumulate(logs[::way]), nodes[::way])) for way in (1, -1)
    ]


def _lags(first: Array, second: Array) -> Array:
    """Every difference between two even axes of one step, in order."""
    return np.append(first[0] - second[:0:-1], first - second[0])


def _signs(places: Index) -> Array:
    """Weights that take the sum of the odd terms from that of the even ones."""
    return 1.0 - 2 * (places % 2)
