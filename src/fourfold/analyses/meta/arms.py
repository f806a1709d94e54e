"""The likelihood of each two-arm study, with its own baseline and effect integrated out.

On a grid of the baseline β and the effect ρ, a study's marginal likelihood for many populations
of baselines and many values of μ at once is a matrix product:
baseline weights × likelihood grid × effect weights.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from fourfold.errors import AccuracyError
from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.grids import Axis

# Within these bounds the odds of an arm stay below the largest float.
_MAX_BASELINE, _MAX_EFFECT = 260.0, 400.0
# The logistic function has poles at ±πi, which limits the trapezoid rule's step on log odds.
_MAX_STEP = 0.55
_BATCH_CELLS = 150_000
_MAX_CELLS = 60_000_000


@dataclass(frozen=True)
class Arms:
    """Counts with one row for the treated arms and one for the control arms."""

    events: Array
    totals: Array
    share: Array
    """Each study's log odds are β + (1 − share)ρ when treated and β − share × ρ otherwise."""

    def __len__(self) -> int:
        return len(self.share)

    def __getitem__(self, chosen: Index) -> "Arms":
        return Arms(self.events[:, chosen], self.totals[:, chosen], self.share[chosen])

    @property
    def loadings(self) -> Array:
        return np.stack([1 - self.share, -self.share])

    def rough(self) -> tuple[Array, Array, Array]:
        """Baselines, effects and the effects' variances with ½ added to each cell.

        They only place the grids: no result depends on the ½.
        """
        events, others = self.events + 0.5, self.totals - self.events + 0.5
        log_odds = np.log(events / others)
        effects = log_odds[0] - log_odds[1]
        return log_odds[1] + self.share * effects, effects, (1 / events + 1 / others).sum(axis=0)

    def log_likelihood(self, baselines: Array, effects: Array) -> Array:
        """For study × baseline and study × effect, the grid study × baseline × effect."""
        rate = self.events / self.totals
        best = (self.totals * (special.entr(rate) + special.entr(1 - rate))).sum(axis=0)
        by_baseline = best[:, None] + self.events.sum(axis=0)[:, None] * baselines
        by_effect = (self.events * self.loadings).sum(axis=0)[:, None] * effects
        grid: Array = by_baseline[:, :, None] + by_effect[:, None, :]
        odds = np.exp(baselines)[:, :, None]
        for totals, loading in zip(self.totals, self.loadings, strict=True):
            ratio = np.exp(loading[:, None] * effects)[:, None, :] if loading.any() else 1.0
            grid -= totals[:, None, None] * np.log(1 + odds * ratio)
        return grid


@dataclass(frozen=True)
class Peaks:
    """Each study's joint mode and variances (columns), under several hyperparameters (rows)."""

    baseline: Array
    effect: Array
    baseline_variance: Array
    effect_variance: Array
    baseline_variance_given_effect: Array


def find_peaks(arms: Arms, coefficients: Array, mu: Array, tau: float) -> Peaks:
    """Damped Newton steps on a concave function, for one row of `coefficients` to each `mu`."""
    _, linear, square, soft = coefficients.T[:, :, None]
    events, totals, loadings = arms.events[:, None], arms.totals[:, None], arms.loadings[:, None]
    mu, precision = mu[:, None], max(tau, 1e-7) ** -2

    def height(baseline: Array, effect: Array) -> Array:
        log_odds = baseline + loadings * effect
        value: Array = (events * log_odds - totals * np.logaddexp(0, log_odds)).sum(axis=0)
        value += baseline * (linear - square * baseline / 2) - soft * np.logaddexp(0, baseline)
        return value - precision * (effect - mu) ** 2 / 2

    baseline, effect, variance = arms.rough()
    effect = mu + (effect - mu) / (1 + precision * variance)
    baseline = baseline + np.zeros_like(effect)
    reached, damping = height(baseline, effect), np.ones_like(effect)
    for _ in range(200):
        rates, rate = special.expit(baseline + loadings * effect), special.expit(baseline)
        scores, information = events - totals * rates, totals * rates * (1 - rates)
        slope_b = scores.sum(axis=0) + linear - square * baseline - soft * rate
        slope_e = (loadings * scores).sum(axis=0) - precision * (effect - mu)
        bend_b = information.sum(axis=0) + square + soft * rate * (1 - rate) + 1e-6
        cross = (loadings * information).sum(axis=0)
        bend_e = (loadings**2 * information).sum(axis=0) + precision
        determinant = bend_b * bend_e - cross**2
        step_b = (bend_e * slope_b - cross * slope_e) / determinant
        step_e = (bend_b * slope_e - cross * slope_b) / determinant
        if (step_b * slope_b + step_e * slope_e).max() < 0.05:
            break
        next_b, next_e = baseline + damping * step_b, effect + damping * step_e
        tried = height(next_b, next_e)
        better = tried >= reached
        baseline, effect = np.where(better, next_b, baseline), np.where(better, next_e, effect)
        reached = np.maximum(tried, reached)
        damping = np.where(better, np.minimum(3 * damping, 1), damping / 5)
    return Peaks(baseline, effect, bend_e / determinant, bend_b / determinant, 1 / bend_b)


def _reach(variance: Array, drop: Array) -> Array:
    """How far from its mode a log likelihood with this curvature has surely fallen by `drop`.

    A binomial log likelihood loses curvature no faster than exp(−distance).
    """
    half = drop * variance / 2
    return half + np.sqrt(half**2 + 4 * half)


def batches(cells: Array) -> Iterator[Index]:
    """Groups of studies whose grids have about as many cells, and together fit in the cache."""
    if cells.max() > _MAX_CELLS:
        raise AccuracyError(
            "A study is too far from the other studies, or from the prior, to be integrated "
            "accurately. Check the counts, or analyse log odds ratios with meta()."
        )
    order = np.argsort(-cells, kind="stable")
    while len(order):
        alike = int((cells[order[:2000]] > cells[order[0]] / 2).sum())
        size = min(alike, max(1, int(_BATCH_CELLS / cells[order[0]])))
        yield order[:size]
        order = order[size:]


@dataclass(frozen=True)
class _Batch:
    """The matrices of studies with grids of one size, scaled so that none of them overflows."""

    studies: Index
    baselines: Array
    log_tilt: Array
    baseline_weights: Array
    marginals: Array
    row_scale: Array
    column_scale: Array


@dataclass(frozen=True)
class StudyIntegrals:
    """Every study's integral at one τ, for populations of baselines (rows) × `mu` (columns)."""

    arms: Arms
    coefficients: Array
    """Location × spread × coefficient. The last spread is the widest."""
    mu: Array
    tau: float
    fineness: float

    def log_likelihood(self) -> Array:
        """The log likelihood of all the studies together: location × spread × μ."""
        total = sum(
            np.log(batch.marginals, out=batch.marginals).sum(axis=0)
            + batch.row_scale.sum(axis=0)
            + batch.column_scale.sum(axis=0)
            for batch in self._batches()
        )
        return np.reshape(total, (*self.coefficients.shape[:2], -1))

    def effect_densities(self, weights: Array, effects: Array) -> Array:
        """The posterior density of each study's effect at its row of `effects`.

        `weights` are the posterior masses of location × spread × μ.
        """
        densities = np.empty_like(effects)
        effects = np.clip(effects, -_MAX_EFFECT, _MAX_EFFECT)
        for batch in self._batches():
            others = weights.reshape(-1, len(self.mu)) / batch.marginals
            own = effects[batch.studies]
            grid, scale = self._likelihood_grid(batch.studies, batch.baselines, batch.log_tilt, own)
            kernel = np.exp(scale + self.log_kernel(own) - batch.column_scale)
            joint = grid.transpose(0, 2, 1) @ (batch.baseline_weights.transpose(0, 2, 1) @ others)
            densities[batch.studies] = (joint * kernel).sum(axis=2)
        return densities

    def _batches(self) -> Iterator[_Batch]:
        baseline_axis, effect_axis, counts = self.axes()
        populations = self.coefficients[..., 0].size
        cells = counts.prod(axis=0) + populations * (counts[0] + len(self.mu))
        for studies in batches(cells):
            baseline_count, effect_count = counts[:, studies].max(axis=1).astype(int)
            baselines = baseline_axis[studies].nodes(baseline_count)
            if self.tau > 0:
                effects, log_weights = effect_axis[studies].nodes(effect_count)
                log_kernel = self.log_kernel(effects) + log_weights[:, :, None]
            else:
                effects = np.tile(self.mu, (len(studies), 1))
                log_kernel = np.where(np.eye(len(self.mu)), 0, -np.inf)
            yield self._batch(studies, *baselines, effects, log_kernel)

    def _batch(
        self, studies: Index, baselines: Array, log_steps: Array, effects: Array, log_kernel: Array
    ) -> _Batch:
        powers = [np.ones_like(baselines), baselines, -(baselines**2) / 2]
        features = np.stack([*powers, -np.logaddexp(0, baselines)], axis=1)
        # The widest population moves into the likelihood, which then peaks where the product does.
        widest = self.coefficients[len(self.coefficients) // 2, -1]
        log_tilt = widest @ features + log_steps
        # Populations lie along the last axis here, as NumPy finds maxima faster down a column.
        log_weights = features.transpose(0, 2, 1) @ (self.coefficients.reshape(-1, 4) - widest).T
        highest = log_weights.max(axis=1, keepdims=True)
        log_weights -= highest
        weights, row_scale = _exp(log_weights).transpose(0, 2, 1), highest.transpose(0, 2, 1)
        grid, scale = self._likelihood_grid(studies, baselines, log_tilt, effects)
        log_kernel = log_kernel + scale
        column_scale = log_kernel.max(axis=1, keepdims=True)
        marginals = weights @ (grid @ _exp(log_kernel - column_scale))
        return _Batch(studies, baselines, log_tilt, weights, marginals, row_scale, column_scale)

    def _likelihood_grid(
        self, studies: Index, baselines: Array, log_tilt: Array, effects: Array
    ) -> tuple[Array, Array]:
        grid = self.arms[studies].log_likelihood(baselines, effects)
        grid += log_tilt[:, :, None]
        scale = grid.max(axis=1, keepdims=True)
        grid -= scale
        return _exp(grid), scale.transpose(0, 2, 1)

    def log_kernel(self, effects: Array) -> Array:
        squares: Array = ((effects[:, :, None] - self.mu) / self.tau) ** 2
        return -squares / 2 - float(np.log(self.tau * np.sqrt(2 * np.pi)))

    def axes(self) -> tuple[Axis, Axis, Array]:
        """Grids that hold and resolve each study's integrand at the extremes of the table."""
        locations, spreads = self.coefficients.shape[:2]
        rows = [locations // 2, locations // 2, 0, -1, 0, -1]
        columns = [spreads // 2, 0, spreads // 2, spreads // 2, -1, -1]
        extremes = np.tile(self.coefficients[rows, columns], (2, 1))
        peaks = find_peaks(self.arms, extremes, np.repeat(self.mu[[0, -1]], 6), self.tau)
        # The corners of the table have next to no weight, so a rough integral does for them.
        full = (11 + np.log(len(self.arms))) * self.fineness
        drop = full * np.tile([1, 0.5, 0.5, 0.5, 0.2, 0.2], 2)[:, None]
        effect_reach = np.minimum(_reach(peaks.effect_variance, drop), self.tau * np.sqrt(2 * drop))
        conditional = np.minimum(
            _reach(peaks.baseline_variance_given_effect, drop), 40 + np.abs(peaks.effect)
        )
        baseline_reach = np.minimum(
            np.minimum(_reach(peaks.baseline_variance, drop), conditional + effect_reach),
            np.sqrt(2 * drop / (extremes[:, 2:3] + 1e-12)),
        )
        baseline_axis = _covering(peaks.baseline, baseline_reach, _MAX_BASELINE, np.array(1e3))
        baseline_step = self._step(peaks.baseline_variance_given_effect)
        effect_step = self._step(peaks.effect_variance)
        core = np.ptp(peaks.effect, axis=0) + 6 * effect_step
        core += np.sqrt(peaks.effect_variance.max(axis=0))
        effect_axis = _covering(peaks.effect, effect_reach, _MAX_EFFECT, core)
        effect_count = effect_axis.count(effect_step) if self.tau > 0 else len(self.mu)
        counts = np.broadcast_arrays(baseline_axis.count(baseline_step), effect_count)
        return baseline_axis, effect_axis, np.stack(counts)

    def _step(self, variance: Array) -> Array:
        step: Array = (1 / variance.min(axis=0) + _MAX_STEP**-2) ** -0.5
        return 1.1 * step / self.fineness


def _exp(values: Array) -> Array:
    """In place, for values up to zero. Single precision is ample, and is vectorised everywhere.

    The floor keeps the results clear of the slow subnormal numbers.
    """
    single = np.maximum(values, -85.0, dtype=np.float32)
    values[...] = np.exp(single, out=single)
    return values


def _covering(modes: Array, reach: Array, bound: float, core: Array) -> Axis:
    low = np.clip((modes - reach).min(axis=0), -bound, bound - 1)
    high = np.clip((modes + reach).max(axis=0), 1 - bound, bound)
    centre = (modes.min(axis=0) + modes.max(axis=0)) / 2
    return Axis(low, high, centre, np.broadcast_to(core, centre.shape))
