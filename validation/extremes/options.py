"""Awkward priors and options, placed by where a parameter's likelihood lies."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from mpmath import mp

from validation.extremes.cases import Code, call, magnitude, near, pick, short, some
from validation.extremes.exact import REAL_LINE, Bump, Exact, Range
from validation.extremes.likelihoods import student

KINDS = ("narrow", "far", "wide", "gapped", "kinked", "heavy", "pole", "new style")
SIDES = {None: 0, "greater": 1, "less": -1}


class Place(NamedTuple):
    """Roughly where the data put a parameter."""

    centre: float
    width: float
    null: float | None = 0.0
    support: Range = REAL_LINE

    def step(self, widths: float) -> float:
        """A point so many widths from the centre, but never more than most of the way to an end."""
        low, high = (self.centre + 0.9 * (end - self.centre) for end in self.support)
        point = float(min(max(self.centre + widths * self.width, low), high))
        rounded = near(point, self.width)
        return rounded if self.support[0] < rounded < self.support[1] else point


class Awkward(NamedTuple):
    """A prior, as a user would give it and as ``exact`` reads it."""

    code: Code
    bumps: Sequence[Bump]


def _normal(centre: float, sd: float) -> Awkward:
    return Awkward(call("stats.norm", centre, sd), [student(centre, sd, math.inf)])


def _beta(a: float, b: float, low: float, high: float) -> Awkward:
    span = high - low

    def log(x: Any) -> Any:
        return mp.log(((x - low) / span) ** (a - 1) * ((low + span - x) / span) ** (b - 1))

    bump = Bump(lambda x: log(x) - mp.log(span), low + span / 2, span / 4, (low, low + span))
    return Awkward(call("stats.beta", a, b, low, span), [bump])


def awkward_prior(rng: np.random.Generator, place: Place, kind: str) -> Awkward:
    prior = _unconfined(rng, place, kind)
    if place.support == REAL_LINE or kind in ("gapped", "pole"):
        return prior
    return prior._replace(code=call("ff.priors.truncated", prior.code, *place.support))


def _unconfined(rng: np.random.Generator, place: Place, kind: str) -> Awkward:
    close, width = place.step(rng.normal(0, 2)), short(place.width * magnitude(rng, 0.2, 5))
    if kind == "narrow":
        centre = pick(rng, close, close if place.null is None else place.null)
        return _normal(centre, short(max(width * magnitude(rng, 1e-4, 0.1), 1e-7 * abs(centre))))
    if kind == "far":
        return _normal(place.step(pick(rng, -1, 1) * magnitude(rng, 10, 300)), width)
    if kind == "wide":
        return _normal(close, short(width * magnitude(rng, 100, 1e6)))
    if kind == "new style":
        return _normal(close, width)._replace(code=call("stats.Normal", mu=close, sigma=width))
    if kind == "heavy":
        df = pick(rng, 0.5, 1.0, 2.0, 3.0)
        return Awkward(call("stats.t", df, close, width), [student(close, width, df)])
    if kind == "kinked":
        sides = (-math.inf, close), (close, math.inf)
        bumps = [Bump(lambda x: -abs(x - close) / width, close, width, side) for side in sides]
        return Awkward(call("stats.laplace", close, width), bumps)
    if kind == "gapped":
        ends = [place.step(sign * magnitude(rng, 3, 30)) for sign in (-1, 1)]
        inner = [place.centre + (end - place.centre) * pick(rng, 0.1, 0.5) for end in ends]
        parts = _beta(1, 1, ends[0], inner[0]), _beta(1, 1, inner[1], ends[1])
        mixed = call("ff.priors.mixture", [part.code for part in parts])
        return Awkward(mixed, [part.bumps[0] for part in parts])
    shape, (low, high) = pick(rng, 0.2, 0.5, 0.9), place.support
    if math.isfinite(high):
        return _beta(shape, pick(rng, 0.5, 2), low, high)
    if math.isinf(low):
        low = pick(rng, close, close if place.null is None else place.null)
    scale = short(width + abs(place.centre - low))
    bump = Bump(
        lambda x: (shape - 1) * mp.log(x - low) - (x - low) / scale, low, scale, (low, math.inf)
    )
    return Awkward(call("stats.gamma", shape, low, scale), [bump])


class Chosen(NamedTuple):
    """Options for a call, and what ``exact`` needs to know of them."""

    options: dict[str, Any]
    priors: dict[str, Awkward]
    theories: dict[str, Awkward]

    def sometimes_vague(self, rng: np.random.Generator) -> "Chosen":
        """Now and then with Kruschke's priors, for which there is no exact model here."""
        if self.priors or rng.random() > 0.3:
            return self
        return self._replace(options=self.options | {"prior": "kruschke"})

    def exact(
        self, name: str, likelihood: Bump, default: Bump | None, null: float, **more: Any
    ) -> dict[str, Exact]:
        """The model of one parameter, unless an option on another one has changed it."""
        given = self.theories.get(name) or self.priors.get(name)
        changed = set(self.priors) - {name} or self.options.get("prior") == "kruschke"
        if changed or not (given or default) or "other_tests" in self.options:
            return {}
        side = SIDES[None if self.theories else self.options.get("alternative")]
        more.setdefault("posterior", name not in self.theories)
        return {name: Exact(likelihood, given.bumps if given else [default], null, side, **more)}


def choose(
    rng: np.random.Generator, places: Mapping[str, Place], kind: str | None = None
) -> Chosen:
    """Half the time an awkward prior or theory on one parameter, and any of the other options."""
    name = pick(rng, *places)
    priors, theories = {}, {}
    if kind := kind or some(rng, 0.5, *KINDS):
        as_theory = places[name].null is not None and rng.random() < 0.2
        (theories if as_theory else priors)[name] = awkward_prior(rng, places[name], kind)
    bounded = kind in ("gapped", "pole")
    options = {
        "prior": {name: prior.code for name, prior in priors.items()} or None,
        "alternative": {name: theory.code for name, theory in theories.items()}
        or (None if bounded else some(rng, 0.4, "greater", "less")),
        "rope": some(rng, 0.4, _rope(rng, places)),
        "level": some(rng, 0.2, 0.5, 0.9, 0.999),
        "prior_prob_null": some(rng, 0.1, 1e-6, 0.999),
        "other_tests": some(rng, 0.05, 1, 1000),
    }
    return Chosen({key: value for key, value in options.items() if value}, priors, theories)


def _rope(rng: np.random.Generator, places: Mapping[str, Place]) -> dict[str, Range]:
    name = pick(rng, *places)
    place = places[name]
    if place.null is not None:
        place = place._replace(centre=place.null)
    reach = magnitude(rng, 0.01, 100)
    low, high = place.step(-reach), place.step(reach)
    return {name: pick(rng, (low, high), (low, high), (low, math.inf), (-math.inf, high))}
