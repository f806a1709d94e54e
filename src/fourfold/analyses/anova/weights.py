"""From a user's description of a contrast to weights on the cells."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from fourfold.analyses import columns
from fourfold.analyses.anova.design import Design, Factor
from fourfold.errors import InputError
from fourfold.inference.options import checked_number
from fourfold.numerics.arrays import Array
from fourfold.priors.base import spell_number

Spec = Mapping[str, object]

_EXAMPLE = '{"arm": ("Drug", "Placebo"), "time": "Post"}'


class Part(NamedTuple):
    """Each subject's score is `occasions` · values, and `groups` weighs the groups' mean scores.

    A between factor's weights are scaled to a difference of two means, and the scale moves to
    `occasions`. So the standardised size does not depend on how the weights were written.
    """

    groups: Array
    occasions: Array


@dataclass(frozen=True, eq=False)
class Weights:
    """One part, or two for a pair of cells that differ in both group and occasion."""

    label: str
    parts: tuple[Part, ...]
    by_factor: Mapping[str, Array]
    sides: tuple["Weights", ...] = ()
    """The two means, if this is their difference."""

    @cached_property
    def cells(self) -> Array:
        return np.asarray(sum(np.kron(*part) for part in self.parts))

    @cached_property
    def total(self) -> float:
        """Exactly 0 for a comparison, so that the outcome's origin cannot leak into it."""
        total = math.fsum(self.cells)
        return 0.0 if abs(total) < 1e-12 * np.abs(self.cells).sum() else total

    def minus(self, other: "Weights", label: str) -> "Weights":
        (first,), (second,) = self.parts, other.parts
        parts: tuple[Part, ...] = (first, Part(-second.groups, second.occasions))
        if np.array_equal(first.occasions, second.occasions):
            parts = (Part(first.groups - second.groups, first.occasions),)
        elif np.array_equal(first.groups, second.groups):
            parts = (Part(first.groups, first.occasions - second.occasions),)
        return Weights(label, parts, {}, (self, other))

    def pair(self, family: Sequence["Weights"]) -> frozenset[object] | None:
        """The two means compared, if that is all that sets this apart from the rest of a family."""
        if self.sides:
            return frozenset(side.cells.tobytes() for side in self.sides)
        varied = {
            name: own
            for name, own in self.by_factor.items()
            if any(not np.array_equal(own, other.by_factor[name]) for other in family)
        }
        compared = [name for name, own in (varied or self.by_factor).items() if own.min() < 0]
        levels = self.by_factor[compared[0]] if compared else np.empty(0)
        if (varied and len(compared) > 1) or sorted(levels[levels != 0]) != [-1, 1]:
            return None
        held = tuple(own.tobytes() for name, own in varied.items() if name != compared[0])
        return frozenset((compared[0], index, held) for index in np.flatnonzero(levels).tolist())


def find_factor(design: Design, name: object) -> Factor:
    factors = {factor.name: factor for factor in design.factors}
    matches = [f for f in factors if f == name] or [
        f for f in factors if columns.folded(f) == columns.folded(name)
    ]
    if not matches:
        raise InputError(
            f"There is no factor {name!r}. The factors are {columns.listed(list(factors))}."
        )
    return factors[matches[0]]


def level_index(factor: Factor, level: object) -> int:
    return columns.Factor(np.empty(0, dtype=np.intp), factor.levels).index(level, factor.name)


def read_weights(design: Design, spec: Spec) -> Weights:
    """A pair is first minus second, a list is its mean, a level holds the factor there, a dict
    gives weights, and a factor left out is averaged over."""
    if not isinstance(spec, Mapping) or not spec:
        raise InputError(f"A contrast is a dict by factor, such as {_EXAMPLE}; got {spec!r:.80}.")
    factors = [find_factor(design, name) for name in spec]
    if len(set(factors)) < len(factors):
        raise InputError(f"The contrast {spec!r:.80} names a factor twice.")
    read = {
        f.name: _entry(f, e, _prefix(design, f))
        for f, e in zip(factors, spec.values(), strict=True)
    }
    by_factor = {
        f.name: read[f.name].weights
        if f.name in read
        else np.full(len(f.levels), 1 / len(f.levels))
        for f in design.factors
    }
    between = [by_factor[f.name] for f in design.factors if not f.within]
    within = [by_factor[f.name] for f in design.factors if f.within]
    scale = math.prod(max(w[w > 0].sum(), -w[w < 0].sum()) for w in between)
    part = Part(_product(between) / scale, _product(within) * scale)
    return Weights(_label(list(read.values())), (part,), by_factor)


def read_contrast(design: Design, spec: Spec) -> Weights:
    """As `read_weights`, but a list of two levels cannot be mistaken for their difference."""
    weights = read_weights(design, spec)
    for name, entry in spec.items():
        if weights.total and isinstance(entry, list) and len(entry) == 2:
            raise InputError(
                f"For {name}, the list {entry!r:.80} is the mean of its levels, so nothing is "
                f"compared. For first minus second write {tuple(entry)!r:.80}, or "
                '"a vs b" on the command line. To test the mean, give each level the weight 0.5.'
            )
    return weights


def means_of(
    design: Design, names: Sequence[object], at: Spec | None
) -> list[tuple[Spec, Weights]]:
    """Each combination of the named factors' levels, with the other factors as ``at`` says."""
    factors = [find_factor(design, name) for name in names]
    if not factors or len(set(factors)) < len(factors):
        raise InputError(f"Name one or more different factors; got {names!r:.80}.")
    if not isinstance(at, Mapping | None):
        raise InputError(
            f'at must be a dict by factor, such as {{"time": "Post"}}; got {at!r:.80}.'
        )
    if clash := [name for name in at or {} if find_factor(design, name) in factors]:
        raise InputError(
            f"at holds {clash[0]}, whose levels are the ones to be shown. Leave it out."
        )
    combinations = product(*(factor.levels for factor in factors))
    specs = [{f.name: level for f, level in zip(factors, c, strict=True)} for c in combinations]
    return [(spec, read_weights(design, {**spec, **(at or {})})) for spec in specs]


class _Entry(NamedTuple):
    weights: Array
    words: str
    compares: bool


def _product(vectors: list[Array]) -> Array:
    return reduce(lambda left, right: np.outer(left, right).ravel(), vectors, np.ones(1))


def _prefix(design: Design, factor: Factor) -> str:
    """The factor's name, where a level alone would not say whose it is."""
    others = {columns.folded(level) for f in design.factors if f != factor for level in f.levels}
    unclear = any(
        level[0] in "-.0123456789" or columns.folded(level) in others for level in factor.levels
    )
    return f"{factor.name} " * unclear


def _entry(factor: Factor, entry: object, prefix: str) -> _Entry:
    if hasattr(entry, "items"):
        return _weighted(factor, dict(entry.items()))
    # A list that holds a list can only be a pair, as JSON spells one.
    if isinstance(entry, list) and any(isinstance(side, list | tuple) for side in entry):
        entry = tuple(entry)
    if not isinstance(entry, tuple):
        return _mean_of(factor, entry, prefix)
    if len(entry) != 2:
        raise InputError(
            f"For {factor.name}, a tuple is a pair, first minus second; got {entry!r:.80}. Put "
            'levels to average in a list, as in ("a", ["b", "c"]).'
        )
    first, second = (_mean_of(factor, side, prefix) for side in entry)
    if (shared := first.weights * second.weights).any():
        level = factor.levels[shared.argmax()]
        raise InputError(f"The contrast has {factor.name} = {level!r} on both sides of its pair.")
    return _Entry(first.weights - second.weights, f"{first.words} − {second.words}", True)


def _mean_of(factor: Factor, levels: object, prefix: str) -> _Entry:
    several = levels if isinstance(levels, Collection) and not isinstance(levels, str) else [levels]
    chosen = _indices(factor, list(several))
    weights = np.bincount(chosen, minlength=len(factor.levels)) / len(chosen)
    words = ", ".join(factor.levels[index] for index in chosen)
    words = f"mean({words})" if len(chosen) > 1 else words
    return _Entry(weights, prefix + words, False)


def _weighted(factor: Factor, given: Mapping[object, object]) -> _Entry:
    chosen, weights = _indices(factor, list(given)), np.zeros(len(factor.levels))
    for index, (level, weight) in zip(chosen, given.items(), strict=True):
        weights[index] = checked_number(f"The weight of {level!r}", weight, (-1e50, 1e50))
    if np.abs(weights).max() < 1e-50:
        raise InputError(f"The weights for {factor.name} are all 0.")
    words = ", ".join(f"{factor.levels[i]}: {spell_number(weights[i])}" for i in chosen)
    return _Entry(weights, f"{factor.name} weighted ({words})", True)


def _indices(factor: Factor, levels: list[object]) -> list[int]:
    chosen = [level_index(factor, level) for level in levels]
    if not chosen or len(set(chosen)) < len(chosen):
        raise InputError(
            f"For {factor.name}, name one or more different levels; got {levels!r:.80}."
        )
    return chosen


def _label(entries: list[_Entry]) -> str:
    compared = [entry.words for entry in entries if entry.compares]
    held = ", ".join(entry.words for entry in entries if not entry.compares)
    crossed = " × ".join(f"({words})" if compared[1:] else words for words in compared)
    return " at ".join(filter(None, [crossed, held]))
