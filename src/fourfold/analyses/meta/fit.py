"""A likelihood of μ and τ under priors on both: their curves, and their joint posterior."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from fourfold.analyses.meta.layers import Layer, NearlyNormal, weigh_normals
from fourfold.analyses.meta.normal import NormalSections, NormalSurface
from fourfold.analyses.meta.surface import Sections, Surface
from fourfold.analyses.meta.tabulated import DROP, UNREACHABLE, SlicedModel, Span, tabulate
from fourfold.errors import AccuracyError
from fourfold.inference.curve import Curve
from fourfold.inference.posterior import DensityPosterior
from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.grids import gauss_rule
from fourfold.numerics.integrals import POSITIVE, around, cover_one
from fourfold.numerics.mixtures import log_sum
from fourfold.numerics.table import Table
from fourfold.priors.base import Prior

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(10)
_RULE_ERROR = 1e-5
_CUT_OFF = 5e-4
_LARGEST_DROP = 20_000.0
_TOLERANCE = 0.01


class Cloud(NamedTuple):
    """The points of all the layers, end to end."""

    layer: Index
    mu: Array
    tau: Array
    blur: Array
    masses: Array


@dataclass(frozen=True, eq=False)
class Fit:
    surface: Surface
    mu_prior: Prior | None
    """``None`` is flat."""
    tau_prior: Prior
    anchors: tuple[float, ...]
    """Values of μ at which the curve must be accurate however unlikely they are, null first."""
    level: float = 0.95

    @cached_property
    def mu_curve(self) -> Curve:
        return replace(self.unchecked_mu_curve, error=self.error)

    @cached_property
    def unchecked_mu_curve(self) -> Curve:
        _, log_weights, sections = self.tau_rule
        rows = np.arange(len(log_weights))
        log_mass = log_weights + sections(sections.centre[:, None], rows)[:, 0]
        best = (log_mass + np.log(sections.width)).argmax()
        landmarks = around(sections.centre[best], sections.width[best], self.surface.studies)
        return Curve(partial(_mix, sections, log_weights), landmarks)

    @cached_property
    def tau_curve(self) -> Curve:
        tau = np.sort(np.append(self.tau_rule[0], 0))
        sections = self.surface.at(tau)
        heights = sections(sections.centre[:, None], np.arange(len(tau)))[:, 0]
        heights += np.log(sections.width)
        bands = np.digitize(heights.max() - heights, [3, 13, 34])
        landmarks = np.append(tau[1:][np.diff(bands) != 0], [tau[heights.argmax()], tau[0]])
        landmarks = np.append(landmarks, self.surface.scale)
        likelihood = partial(_averaged_over_mu, self.surface, self.mu_prior)
        return Curve(likelihood, np.unique(landmarks), POSITIVE, error=self.error)

    @cached_property
    def mu(self) -> DensityPosterior:
        return self.unchecked_mu_curve.posterior(self.mu_prior, "mu", self.level)

    @cached_property
    def tau(self) -> DensityPosterior:
        return self.tau_curve.posterior(self.tau_prior, "tau", self.level)

    def mu_curve_at(self, tau: float) -> Curve:
        sections = self.surface.at(np.array([tau]))
        landmarks = around(sections.centre[0], sections.width[0])
        return Curve(partial(_mix, sections, np.zeros(1)), landmarks)

    @cached_property
    def layers(self) -> tuple[Layer, ...]:
        """The joint posterior, on a Gauss rule for the posterior of τ."""
        table = self.tau.table
        unit = float(self.surface.at(np.zeros(1)).width[0])
        kept = table.masses > 1e-10
        stretched, masses = np.arcsinh(table.nodes[kept] / unit), table.masses[kept]
        sd = math.sqrt(np.cov(stretched, aweights=masses, ddof=0))
        count = min(5 + round(25 * sd), 22, len(masses) // 2)
        nodes, weights = gauss_rule(stretched, masses, count)
        taus, prior = unit * np.sinh(nodes), self.mu_prior
        shapes: list[NearlyNormal | None] = [None] * count
        if isinstance(self.surface, NormalSurface) and prior and prior.smoothness:
            sections = self.surface.at(taus)
            shapes = [
                NearlyNormal(*each, prior)
                for each in zip(sections.centre, sections.width, strict=True)
            ]
        return tuple(
            Layer(tau, weight, partial(self._table_at, tau), shape)
            for tau, weight, shape in zip(taus.tolist(), weights.tolist(), shapes, strict=True)
        )

    def cloud(self, blurred: bool = False) -> Cloud:
        """Points for averaging kernels of width τ or, if `blurred`, of any width."""
        layers = self.layers
        mu, masses, blurs = zip(
            *(each.blurred_points if blurred else each.points for each in layers), strict=True
        )
        index = np.repeat(np.arange(len(layers)), list(map(len, mu)))
        tau, weights = np.array([(each.tau, each.weight) for each in layers])[index].T
        return Cloud(
            index, np.concatenate(mu), tau, np.array(blurs)[index], weights * np.concatenate(masses)
        )

    def mu_quantiles(self, for_tau: Array, for_mu: Array) -> tuple[Array, Index]:
        """Values of μ to go with the quantiles `for_tau` of τ, and the layer that each is from."""
        shares = np.cumsum([layer.weight for layer in self.layers])
        chosen = np.searchsorted(shares[:-1], for_tau)
        mu = np.empty(len(for_mu))
        for index in np.unique(chosen):
            mu[chosen == index] = self.layers[index].table.ppf(for_mu[chosen == index])
        return mu, chosen

    def tau_given(self, mu: float) -> tuple[Array, Array]:
        """Values of τ, and their log posterior masses if μ had this value."""
        tau, log_weights, sections = self.tau_rule
        log_mass = log_weights + sections(np.array([mu]), np.arange(len(tau)))[:, 0]
        return tau, log_mass - log_sum(log_mass)

    def drops_needed(self) -> Span:
        """How far below its peak a section must reach, on each side, for this fit's answers."""
        sections, needed = self.tau_rule[2], [0.0, 0.0]
        for mu in (*self.anchors, *self.mu.ppf([1e-3, 1 - 1e-3]).tolist()):
            log_mass = self.tau_given(mu)[1]
            rows = np.flatnonzero(log_mass > log_mass.max() - 6)
            centres = sections.centre[rows]
            drops = (sections(centres[:, None], rows) - sections(np.array([mu]), rows))[:, 0]
            for side, beyond in enumerate((mu < centres, mu >= centres)):
                needed[side] = drops.max(where=beyond, initial=needed[side])
        return needed[0], needed[1]

    @cached_property
    def error(self) -> float:
        """A bound on the error of a log Bayes factor.

        A tabulated surface is checked against a finer and direct calculation, at the posterior and
        at the null. Both sides of the Bayes factor may err, and so may the check.
        """
        if isinstance(self.surface, NormalSurface):
            return _RULE_ERROR
        probes = np.append(self.mu.ppf([0.5, 0.025, 0.975]), self.anchors[0])
        low, likely, high = np.transpose([self._likely_taus(mu) for mu in probes])
        worst, unchecked = 0.0, np.ones(len(probes), dtype=bool)
        # Each value is checked at a τ that goes with it: at others it need not be in the table.
        while unchecked.any():
            tau = float(likely[unchecked][0])
            together = unchecked & (low <= tau) & (tau <= high)
            worst = max(worst, np.abs(self.shortfall(np.sort(probes[together]), tau)).max())
            unchecked &= ~together
        return 3 * float(worst) + _CUT_OFF

    def shortfall(self, mu: Array, tau: float) -> Array:
        """What the surface's interpolation lacks of the exact log likelihood."""
        return self.surface.exact(mu, tau) - self.mu_curve_at(tau).log_likelihood(mu)

    def _table_at(self, tau: float) -> Table:
        return self.mu_curve_at(tau).posterior(self.mu_prior).table

    def _likely_taus(self, mu: float) -> Array:
        tau, log_mass = self.tau_given(mu)
        return tau[np.searchsorted(np.exp(log_mass).cumsum(), [0.1, 0.5, 0.9])]

    @cached_property
    def tau_rule(self) -> tuple[Array, Array, Sections]:
        """Nodes and log weights for averaging over the prior of τ, whatever the value of μ.

        Graded panels resolve the likelihood wherever μ puts its peak. Adaptive ones add the
        prior's own kinks and bounds, and what the likelihood makes of them.
        """
        surface, prior = self.surface, self.tau_prior
        centre = float(surface.at(np.array([surface.reach])).centre[0])
        others = [self.mu_prior.median] if self.mu_prior else []
        probes = np.array([centre, *self.anchors, *others])
        top = math.asinh(max(surface.reach, 3 * np.ptp(probes)) / surface.scale)
        step = min(0.8, 3 / math.sqrt(surface.studies))
        stretched = np.append(np.arange(0, top, step), top + 1.5 * np.arange(15))
        graded = surface.scale * np.sinh(stretched)

        def heights(tau: Array) -> Array:
            return surface.at(tau)(probes, np.arange(len(tau))) + prior.logpdf(tau)[:, None]

        low, high = prior.support
        marks = np.clip(np.append(graded, prior.landmarks), low, high)
        with np.errstate(all="ignore"):
            inner = np.clip(marks, low + 1e-9 * np.ptp(marks), marks.max() * (1 - 1e-9))
            peaks = np.maximum(heights(np.append(inner, prior.median)).max(axis=0), -1e300)
            covering = cover_one(lambda tau: log_sum(heights(tau) - peaks, 1), marks, prior.support)
            edges = np.unique([covering.panels.low, covering.panels.high])
            halves = np.diff(edges)[:, None] / 2
            tau = (edges[:-1, None] + halves * (_NODES + 1)).ravel()
            log_weights = np.log(halves * _WEIGHTS).ravel() + prior.logpdf(tau)
        kept = np.isfinite(log_weights)
        return tau[kept], log_weights[kept], surface.at(tau[kept])


def _mix(sections: Sections, log_weights: Array, mu: Array) -> Array:
    rows = np.arange(len(log_weights))
    blocks = np.array_split(mu.ravel(), 1 + mu.size * len(rows) // 30_000)
    mixed = [log_sum(sections(block, rows) + log_weights[:, None], axis=0) for block in blocks]
    return np.concatenate(mixed).reshape(mu.shape)


def _averaged_over_mu(surface: Surface, mu_prior: Prior | None, tau: Array) -> Array:
    sections = surface.at(np.minimum(tau.ravel(), 1e100))
    if mu_prior is None:
        # Only the normal model allows a flat prior, and its sections are parabolas.
        peaks = sections(sections.centre[:, None], np.arange(tau.size))[:, 0]
        areas: Array = peaks + np.log(math.sqrt(2 * math.pi) * sections.width)
        return areas.reshape(tau.shape)
    logs, rest = np.empty(tau.size), np.arange(tau.size)
    if isinstance(sections, NormalSections) and mu_prior.smoothness:
        _, log_masses, fits = weigh_normals(mu_prior, sections.centre, sections.width, 16)
        logs = sections.height + np.log(sections.width) + log_sum(log_masses, axis=1)
        rest = rest[~fits]
    landmarks = sections.centre[rest, None] + np.outer(sections.width[rest], [-8, -3, 0, 3, 8])
    logs[rest] = mu_prior.log_averages(lambda mu, rows: sections(mu, rest[rows]), landmarks)
    return logs.reshape(tau.shape)


def fit_sliced(
    model: SlicedModel, mu_prior: Prior, tau_prior: Prior, anchors: tuple[float, ...], level: float
) -> Fit:
    """Tabulate the model widely and finely enough for these priors."""
    fit = Fit(NormalSurface.plain(*model.rough()), mu_prior, tau_prior, anchors, level)
    drops = _widened((DROP, DROP), fit.drops_needed())
    least_tau = float(tau_prior.ppf(0.01))
    earlier_error = math.inf
    for _ in range(5):
        fit = replace(fit, surface=tabulate(model, drops, anchors, least_tau))
        wider = _widened(drops, fit.drops_needed())
        if wider != drops:
            drops = wider
            continue
        remoteness = abs(fit.mu_curve.log_point(anchors[0]) - fit.mu.table.total.log)
        allowed = _TOLERANCE * max(1, remoteness / 20)
        stalled = fit.error > 0.7 * earlier_error
        if fit.error < allowed * (10 if stalled or model.fineness > 2 else 1):
            return fit
        if stalled:
            break
        model, earlier_error = model.refined(), fit.error
    raise AccuracyError(UNREACHABLE)


def _widened(drops: Span, needed: Span) -> Span:
    low, high = (
        have if need + 5 <= have else min(1.3 * need + 10, _LARGEST_DROP)
        for have, need in zip(drops, needed, strict=True)
    )
    return low, high
