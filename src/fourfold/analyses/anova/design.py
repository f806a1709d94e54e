"""The factors of a design, its terms, and the orthonormal basis of its cell means."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod

import numpy as np

from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.contrasts import helmert

# A term is a set of factors, held as bits. The intercept is 0.
Term = int
Model = tuple[Term, ...]


def contains(term: Term, part: Term) -> bool:
    return term & part == part


@dataclass(frozen=True)
class Factor:
    """`levels` is in an order that the rows' order cannot change; displays follow `as_seen`."""

    name: str
    levels: tuple[str, ...]
    within: bool
    as_seen: tuple[str, ...]

    @property
    def basis(self) -> Array:
        """A column of ones, then orthonormal contrasts that sum to zero."""
        return np.column_stack([np.ones(len(self.levels)), helmert(len(self.levels))])


@dataclass(frozen=True)
class Basis:
    """Cell means are `matrix` @ effects, and effect j belongs to `terms[j]`."""

    matrix: Array
    terms: Index


@dataclass(frozen=True)
class Design:
    """Cells are numbered by group (the between factors), then by occasion (the within factors)."""

    factors: tuple[Factor, ...]
    terms: Model

    @cached_property
    def cell_factors(self) -> tuple[Factor, ...]:
        """The factors in the order that numbers the cells."""
        return tuple(sorted(self.factors, key=lambda factor: factor.within))

    @cached_property
    def groups(self) -> Basis:
        return self._basis(within=False)

    @cached_property
    def occasions(self) -> Basis:
        return self._basis(within=True)

    @cached_property
    def cells(self) -> Basis:
        terms = self.groups.terms[:, None] | self.occasions.terms
        return Basis(np.kron(self.groups.matrix, self.occasions.matrix), terms.ravel())

    def _basis(self, within: bool) -> Basis:
        matrix: Array = np.ones((1, 1))
        terms = np.zeros(1, dtype=np.intp)
        for bit, factor in enumerate(self.factors):
            if factor.within == within:
                matrix = np.kron(matrix, factor.basis)
                own = (np.arange(len(factor.levels)) > 0) << bit
                terms = (terms[:, None] | own).ravel()
        return Basis(matrix, terms)

    @cached_property
    def within(self) -> Term:
        """The term made of all within factors."""
        return sum(1 << bit for bit, factor in enumerate(self.factors) if factor.within)

    @cached_property
    def strata(self) -> Model:
        """The within terms, each with an error of its own: 0 (subjects) first, `within` last."""
        return tuple(term for term in range(self.within + 1) if contains(self.within, term))

    def projection(self, stratum: Term) -> Array:
        """Orthonormal columns that span a stratum's part of one subject's measurements."""
        columns = self.occasions.matrix[:, self.occasions.terms == stratum]
        return np.asarray(columns / np.linalg.norm(columns, axis=0))

    @cached_property
    def models(self) -> tuple[Model, ...]:
        """Every set of terms in which an interaction comes with its parts, the empty one first."""
        models: list[Model] = [()]
        for term in self.terms:
            parts = {part for part in self.terms if contains(term, part)} - {term}
            models += [(*model, term) for model in models if parts <= set(model)]
        return tuple(models)

    def repeats(self, stratum: Term) -> float:
        """How many of a subject's measurements share each of a random term's effects."""
        return self.size(self.within) / self.size(stratum)

    def factors_of(self, term: Term) -> list[Factor]:
        return [factor for bit, factor in enumerate(self.factors) if term >> bit & 1]

    def size(self, term: Term) -> int:
        """How many combinations of levels the term has."""
        return prod(len(factor.levels) for factor in self.factors_of(term))

    def name(self, term: Term) -> str:
        return ":".join(factor.name for factor in self.factors_of(term))

    def model_name(self, model: Model) -> str:
        """The shortest formula for it, such as "a * b + c"."""
        highest = [term for term in model if sum(contains(other, term) for other in model) == 1]
        crossed = (" * ".join(f.name for f in self.factors_of(term)) for term in sorted(highest))
        return " + ".join(crossed) or "1"

    def labels(self, term: Term) -> list[dict[str, str]]:
        """Each combination of the term's levels, in the order of the cells."""
        factors = [factor for factor in self.cell_factors if factor in self.factors_of(term)]
        names = [factor.name for factor in factors]
        combinations = product(*(factor.levels for factor in factors))
        return [dict(zip(names, levels, strict=True)) for levels in combinations]

    def order_seen(self, cells: Sequence[Mapping[str, object]]) -> list[int]:
        """The order in which to show combinations of levels."""
        seen: dict[str, tuple[object, ...]] = {f.name: f.as_seen for f in self.factors}
        places = [[seen[name].index(level) for name, level in cell.items()] for cell in cells]
        return sorted(range(len(cells)), key=places.__getitem__)

    def spelled(self, term: Term, index: int) -> str:
        """One combination of the term's levels, for a message."""
        return ", ".join(f"{name} = {level!r}" for name, level in self.labels(term)[index].items())

    @property
    def between(self) -> Term:
        """The term made of all between factors."""
        return self.every - self.within

    @property
    def every(self) -> Term:
        return (1 << len(self.factors)) - 1
