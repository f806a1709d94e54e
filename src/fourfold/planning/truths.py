"""What the world is taken to be like: values, distributions, or an earlier result's posterior."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from scipy import special

from fourfold.errors import InputError
from fourfold.inference.options import checked_number, checked_prior
from fourfold.inference.result import Result
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import Range
from fourfold.priors.adapters import as_prior
from fourfold.priors.base import Prior, generator, spell_number
from fourfold.priors.derived import Transformed

Belief = float | Prior
Values = dict[str, Array]
"""Each quantity's true value in each of many studies."""

META_ANALYSES = ("meta", "meta_means", "meta_binary")

_CUTS = special.ndtr(np.array([-7, -6, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 7.0]))
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(10)


@dataclass(frozen=True, eq=False)
class Truth:
    """Independent beliefs about some quantities, or a pilot's joint posterior of them all."""

    beliefs: Mapping[str, Belief] = field(default_factory=dict)
    pilot: Result | None = None
    source: str = ""
    """Where beliefs that the user did not spell out come from."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.draw(2, generator(None)) if self.pilot else self.beliefs)

    @property
    def label(self) -> str:
        if self.pilot and not self.source:
            return f"the posterior from earlier data ({self.pilot.title}, n = {self.pilot.n})"
        return self.source or ", ".join(
            f"{name} ~ {belief}"
            if isinstance(belief, Prior)
            else f"{name} = {spell_number(belief)}"
            for name, belief in self.beliefs.items()
        )

    @property
    def is_certain(self) -> bool:
        return not self.pilot and all(isinstance(value, float) for value in self.beliefs.values())

    def only(self, name: str) -> "Truth":
        """The truth about a study's one parameter, as a value or a distribution."""
        self.one_of(name)
        if self.pilot is None:
            return self
        return Truth({name: as_prior(self.pilot[name].posterior)}, source=self.label)

    def draw(self, count: int, rng: np.random.Generator) -> Values:
        if self.pilot and self.pilot.joint:
            return dict(self.pilot.joint(count, rng))
        if self.pilot:
            return {str(name): np.asarray(c) for name, c in self.pilot.draws(count, rng).items()}
        return {
            name: belief.sample(count, rng) if isinstance(belief, Prior) else np.full(count, belief)
            for name, belief in self.beliefs.items()
        }

    def one_of(self, *names: str) -> str:
        """Which of several ways of stating one quantity was used. A pilot has them all."""
        given = [name for name in names if name in self.names]
        if not given or (len(given) > 1 and not self.pilot):
            raise InputError(
                f"truth must give exactly one of {', '.join(names)}; it gives "
                f"{', '.join(self.names) or 'nothing'}."
            )
        return given[0]


def read_truth(given: object, ranges: Mapping[str, Range], pilots: Iterable[str]) -> Truth:
    """Check a truth against the quantities, and the earlier results, that a design takes."""
    if isinstance(given, Result):
        if given.call and given.call.function not in (*pilots, "from_draws"):
            raise InputError(
                f"truth is a result of {given.call.function}(), which does not describe this "
                f"study. Give a result of {' or '.join(pilots)}, or name the quantity: "
                f'truth={{"{next(iter(ranges))}": result.posterior}}.'
            )
        return _next_study(given, ranges) if "new_study" in given else Truth(pilot=given)
    beliefs: dict[str, Belief] = {}
    for name, value in as_mapping(given, next(iter(ranges), "effect")).items():
        if name not in ranges:
            raise InputError(
                f"truth names {name!r}, which this study does not have. "
                f"It takes {', '.join(ranges)}."
            )
        beliefs[name] = read_belief(value, name, ranges[name])
    return Truth(beliefs)


def _next_study(earlier: Any, ranges: Mapping[str, Range]) -> Truth:
    """What a meta-analysis predicts for one more study, under the names that its design uses."""
    measure, columns = earlier.analysis.measure, earlier.data
    effect = as_prior(earlier["new_study"].posterior)
    beliefs: dict[str, Belief] = {}
    more = ""
    if measure.own_name == "correlation":
        beliefs = {"rho": Transformed(effect, measure.own_scale, effect.label)}
    elif "control_rate" in earlier:
        control = as_prior(earlier["control_rate"].posterior)
        beliefs, more = {"log_odds_ratio": effect, "proportion2": control}, ", at its control rate"
    elif measure.label.startswith("standardised"):
        beliefs = {"d": effect}
    elif "sd1" in columns:
        sd = float(np.median(np.hypot(columns["sd1"], columns["sd2"]))) / 2**0.5
        beliefs, more = {"difference": effect, "sd": sd}, f", at their median SD of {sd:.4g}"
    if not beliefs or not set(beliefs) <= set(ranges):
        raise InputError(
            f"truth is a meta-analysis of the {measure.label}, which does not describe this study "
            f"in full. Name what it needs, from {', '.join(ranges)}, with "
            'result["new_study"].posterior as the effect.'
        )
    return Truth(beliefs, source=f"what a meta-analysis of {earlier.n} studies predicts{more}")


def as_mapping(given: object, example: str) -> Mapping[str, object]:
    if not isinstance(given, Mapping):
        raise InputError(
            f'truth must name its quantities, as in truth={{"{example}": 0.5}}, or be an earlier '
            f"result; got {given!r:.60}."
        )
    return given


def read_belief(value: object, name: str, allowed: Range) -> Belief:
    if isinstance(value, float | int | Real | str) or value is None:
        return checked_number(f"truth for {name}", value, allowed)
    return checked_prior(value, "truth", name, allowed)


def quantiles(belief: Belief, probability: Array) -> Array:
    return belief.ppf(probability) if isinstance(belief, Prior) else belief + 0 * probability


def quadrature(belief: Belief, landmarks: Array) -> tuple[Array, Array]:
    """Values and weights for averaging a function that is smooth between its landmarks.

    The rule runs over probability, so that poles and heavy tails need no care.
    """
    if not isinstance(belief, Prior):
        return np.array([belief]), np.ones(1)
    inner = belief.cdf(np.concatenate([landmarks[np.isfinite(landmarks)], belief.landmarks]))
    edges = np.unique(np.clip(np.concatenate([_CUTS, inner]), _CUTS[0], _CUTS[-1]))
    halves = np.diff(edges)[:, None] / 2
    weights = (halves * _WEIGHTS).ravel()
    return belief.ppf((edges[:-1, None] + halves * (1 + _NODES)).ravel()), weights / weights.sum()
