"""A study and its priors as likelihood curves and posteriors, in the user's units.

The model takes the larger group first whichever way they were given, so that swapping the groups
flips every sign exactly.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from scipy import special

from fourfold.analyses.draws.density import Smoothed
from fourfold.analyses.means.effects import DEFAULT_PRIOR
from fourfold.analyses.robust.group import core_width, middle, reduce
from fourfold.analyses.robust.marginal import Marginal
from fourfold.analyses.robust.model import NU_SCORES, VAGUE_RANGE, Model, SpreadPrior, Target, Vague
from fourfold.analyses.robust.sampling import Sampler
from fourfold.analyses.robust.slices import Fit
from fourfold.errors import InputError
from fourfold.inference.curve import Curve
from fourfold.inference.options import Settings
from fourfold.inference.posterior import DensityPosterior
from fourfold.numerics.arrays import Array, LogDensity
from fourfold.numerics.integrals import POSITIVE, REAL_LINE
from fourfold.numerics.scales import IDENTITY, LOG, Linear, Scale
from fourfold.priors.base import Prior
from fourfold.priors.derived import log_density_on

_EFFECTS = ("d", "effect")
_FARTHEST_GAP = 1e7
_WIDEST_RATIO = 1e9
_LARGEST_NU = 1e7
_REACH = {"d": 8.0, "effect": 30.0, "nu": 9.0, "scale": 4.0, "ratio": 4.0}
_LATTICE_AS_DRAWS = 50_000


@dataclass(frozen=True, eq=False)
class Analysis:
    """``groups`` are sorted values. ``settings`` and ``nulls`` are by the model's own names."""

    groups: tuple[Array, ...]
    unequal: bool
    settings: dict[Target, Settings]
    nulls: dict[Target, float]
    _marginals: dict[tuple[Model, Target, bool], Marginal] = field(default_factory=dict)
    _fits: dict[tuple[bool, bool, tuple[Target, ...]], Fit] = field(default_factory=dict)

    def __post_init__(self) -> None:
        widths = self._widths
        if min(widths) * _WIDEST_RATIO < max(widths):
            raise InputError(
                f"Most values of one group lie within {min(widths):.4g}, and of the other within "
                f"{max(widths):.4g}: one has no variance to speak of. Check their units."
            )
        if abs(self._gap) > _FARTHEST_GAP * self.unit:
            raise InputError(
                f"The data lie more than {_FARTHEST_GAP:g} times their spread from the null, "
                f"{self.nulls['effect']:g}. Give the null value that you mean, with null=."
            )
        if self.vague and (spread := self._all_data[1]) > VAGUE_RANGE / 4 * min(widths):
            raise InputError(
                f'prior="kruschke" rules out scales below a thousandth of the SD of all the data, '
                f"{spread:.4g}, but most values of a group lie within {min(widths):.4g}. The "
                "result would describe that bound. Leave prior out."
            )

    @property
    def vague(self) -> bool:
        return self.settings["d"].vague

    @cached_property
    def unit(self) -> float:
        return max(self._widths)

    @cached_property
    def sign(self) -> int:
        """−1 if the model takes the groups in the other order."""
        keys = [
            (len(g), width, middle(g)) for g, width in zip(self.groups, self._widths, strict=True)
        ]
        return 1 if keys[0] >= keys[-1] else -1

    @cached_property
    def stated_on(self) -> Target:
        """The parameter that bears the prior on the effect."""
        return "effect" if self.vague or self.settings["effect"].prior else "d"

    def curve(self, target: Target, thorough: bool = True) -> Curve:
        """The likelihood of one parameter. Unless ``thorough``, only its bulk and its null hold."""
        return self._curve(self._likelihood(target, thorough))

    def posterior(self, target: Target, name: str, prior: Prior | None) -> DensityPosterior:
        """The posterior of one parameter under every prior, of which ``prior`` is its own."""
        level, own = self.settings[target].level, self.settings[target].prior
        if target in _EFFECTS and prior:
            return self.curve(target, own is not None).posterior(prior, name, level)
        if not self.settings[self.stated_on].prior:
            fit = self._fit(target, None if self.vague else "d")
            marginal = self._marginal(fit, target, own is not None)
            return self._curve(marginal).posterior(prior, name, level)
        # The user's prior on the effect may be too narrow or too rough to slice across.
        point, weights = self.sampler.weighted()
        factor, shift = self._orientation(target)
        values = factor * point.value(target)[:, 0] + shift
        order = values.argsort()
        order = order[weights[order] > 1e-9]
        density = Smoothed.of(values[order], weights[order], _LATTICE_AS_DRAWS)
        parts = density, density.landmarks, density.support, self._scale(target)
        return DensityPosterior(*parts, name=name, level=level)

    @cached_property
    def sampler(self) -> Sampler:
        target, own = self.stated_on, self.settings[self.stated_on].prior
        marginal = self._likelihood(target, thorough=own is not None)
        posterior = self._curve(marginal).posterior(own or (None if self.vague else DEFAULT_PRIOR))
        return Sampler(marginal, partial(self._quantiles, target, posterior))

    def natural(self, target: Target, held: Array) -> Array:
        """The model's values of a parameter in the user's units and order."""
        factor, shift = self._orientation(target)
        return self._scale(target).natural(factor * held + shift)

    @cached_property
    def _widths(self) -> list[float]:
        return [core_width(values) for values in self.groups]

    @property
    def _gap(self) -> float:
        first, *others = map(middle, self.groups)
        return first - sum(others) - self.nulls["effect"]

    @cached_property
    def _all_data(self) -> tuple[float, float]:
        values = np.concatenate(self.groups[:: self.sign])
        return float(values.mean()), float(values.std(ddof=1))

    @cached_property
    def _base(self) -> Model:
        groups, unit, vague = self.groups[:: self.sign], self.unit, None
        if self.vague:
            mean, spread = self._all_data
            vague = Vague(spread / unit, tuple((middle(g) - mean) / unit for g in groups))
        return Model(
            tuple(reduce(values, unit) for values in groups),
            self.sign * self._gap / unit,
            tuple(width / unit for width in self._widths[:: self.sign]),
            self.unequal,
            vague=vague,
        )

    def _scale(self, target: Target) -> Scale:
        if target == "effect":
            return Linear(self.nulls["effect"], self.unit)
        return IDENTITY if target == "d" else LOG

    def _orientation(self, target: Target) -> tuple[int, float]:
        """The sign and shift that take the model's values to a curve's working values."""
        if target == "scale":
            return 1, math.log(self.unit)
        return 1 if target == "nu" else self.sign, 0.0

    def _held(self, target: Target, natural: Array | list[float]) -> Array:
        factor, shift = self._orientation(target)
        return factor * (self._scale(target).working(natural) - shift)

    def _quantiles(self, target: Target, posterior: DensityPosterior, chances: Array) -> Array:
        return self.sign * posterior.table.ppf(chances)

    def _likelihood(self, target: Target, thorough: bool) -> Marginal:
        """As under normal noise, the test of a scale takes a flat prior on the mean."""
        flat = self.vague or target in ("effect", "scale")
        return self._marginal(
            self._fit(target, "d" if target == "d" or not flat else None), target, thorough
        )

    def _fit(self, target: Target, stated_on: Target | None) -> Fit:
        """The model with every prior but the target's. On d, the effect's prior is the default."""
        own = [name for name, settings in self.settings.items() if settings.prior]
        others = tuple(name for name in own if name not in (*_EFFECTS, target))
        key = stated_on == "d", stated_on == "d" and target != "d", others
        if key not in self._fits:
            model = replace(
                self._base, standardised=key[0], prior_on_d=DEFAULT_PRIOR.logpdf if key[1] else None
            )
            if "nu" in others and (prior := self.settings["nu"].prior):
                quantiles = np.clip(prior.ppf(special.ndtr(NU_SCORES)), 1, _LARGEST_NU)
                model = replace(model, nu_quantiles=np.maximum.accumulate(quantiles))
            for name in set(others) - {"nu"}:
                model = replace(model, spread_prior=self._spread_prior(model, name))
            self._fits[key] = Fit(model)
        return self._fits[key]

    def _spread_prior(self, model: Model, target: Target) -> SpreadPrior:
        """A user's prior, with the parabola that would move the likelihood's peak as it does."""
        prior = self.settings[target].prior
        assert prior is not None
        marginal = self._marginal(Fit(model), target, True)
        quartiles = self._curve(marginal).posterior(prior).ppf([0.16, 0.5, 0.84])
        low, centre, high = np.sort(self._held(target, quartiles))
        width = (high - low) / 2
        below, at, above = marginal(centre + width * np.array([-1, 0, 1]))
        precision = max(1 + below - 2 * at + above, 0.1) / width**2
        log_density = partial(self._log_prior, target, prior)
        slope, marks = (below - above) / (2 * width), prior.ppf([0.05, 0.3, 0.7, 0.95])
        return SpreadPrior(target, log_density, centre, slope, precision, self._held(target, marks))

    def _log_prior(self, target: Target, prior: Prior, held: Array) -> Array:
        factor, shift = self._orientation(target)
        return log_density_on(prior, self._scale(target), factor * held + shift)

    def _marginal(self, fit: Fit, target: Target, thorough: bool) -> Marginal:
        key = fit.model, target, thorough
        if key not in self._marginals:
            settings = self.settings[target]
            exact = [self.nulls[target]] if target in self.nulls else []
            if thorough:
                anchors = self._held(target, [*exact, *(settings.rope or ())])
                wanted = [fit.spread(target)[0], *anchors[: len(exact)]]
                span = [min(wanted) - _REACH[target], max(wanted) + _REACH[target]]
                medians = [p.median for p in (settings.prior, settings.theory) if p]
                anchors = np.append(anchors, self._held(target, medians))
                marginal = Marginal(fit, target, _finite(anchors), (span[0], span[1]))
            else:
                tested = target in ("d", "ratio") and not self.vague
                marginal = Marginal(fit, target, _finite(self._held(target, exact * tested)))
            self._marginals[key] = marginal
        return self._marginals[key]

    def _curve(self, marginal: Marginal) -> Curve:
        factor, shift = self._orientation(marginal.target)
        return Curve(
            partial(_oriented, marginal, factor, shift),
            np.sort(factor * marginal.slices.held + shift),
            POSITIVE if marginal.target == "nu" else REAL_LINE,
            self._scale(marginal.target),
            marginal.error,
        )


def _oriented(log_likelihood: LogDensity, factor: int, shift: float, working: Array) -> Array:
    return log_likelihood(factor * (working - shift))


def _finite(values: Array) -> tuple[float, ...]:
    return tuple(values[np.isfinite(values)].tolist())
