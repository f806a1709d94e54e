"""The Bayes factor and probability of every subset of a regression's terms.

The terms are decided one at a time, for all subsets at once. Including a term strikes its rows
and columns from the triangle, and leaving it out rotates its rows into the rest. So each subset
costs a few operations, whatever the number of observations, and is as stable as its own QR.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import special

from fourfold.analyses.formula import Term
from fourfold.analyses.regression.design import Design, triangular
from fourfold.analyses.regression.model import ZellnerSiow
from fourfold.errors import InputError
from fourfold.numerics.arrays import Array
from fourfold.numerics.mixtures import log_sum

MOST_FREE_TERMS = 22
_MOST_TERMS = 62
_VALUES_AT_ONCE = 400_000

Masks = NDArray[np.int64]
"""Subsets as integers, in which bit i is set if term i is in."""


@dataclass(frozen=True, eq=False)
class Subsets:
    """All subsets of the terms other than the covariates that hold each interaction's parts."""

    model: ZellnerSiow

    @cached_property
    def terms(self) -> list[Term]:
        """The widest first, so that the triangles are small by the time that they are many."""
        design = self.model.design
        return sorted(self.model.free_terms, key=lambda term: -len(design.span(term)))

    @property
    def masks(self) -> Masks:
        return self._fits[0]

    @property
    def residual_squares(self) -> Array:
        return self._fits[1]

    @cached_property
    def log_bf10(self) -> Array:
        """Against the covariates alone."""
        ranks = np.full(len(self.masks), self.model.kept_rank)
        for bit, term in enumerate(self.terms):
            ranks += (self.masks >> bit & 1) * len(self.model.design.span(term))
        logs = np.empty(len(ranks))
        for rank in np.flatnonzero(np.bincount(ranks)).tolist():
            chosen = ranks == rank
            logs[chosen] = self.model.log_marginal(self.residual_squares[chosen], rank)
        return logs - float(logs[self.masks.argmin()])

    @cached_property
    def log_prior(self) -> Array:
        """Beta-binomial(1, 1), renormalised over the subsets that are allowed."""
        count, sizes = len(self.terms), np.arange(len(self.terms) + 1)
        return _normalised(
            special.betaln(sizes + 1, count - sizes + 1)[np.bitwise_count(self.masks)]
        )

    @cached_property
    def log_posterior(self) -> Array:
        return _normalised(self.log_prior + self.log_bf10)

    def log_inclusion_odds(self, term: Term) -> tuple[float, float]:
        """Before and after the data. Each side is summed directly, so neither rounds to 1."""
        inside = (self.masks & 1 << self.terms.index(term)) > 0
        before, after = (
            float(log_sum(logs[inside]) - log_sum(logs[~inside]))
            for logs in (self.log_prior, self.log_posterior)
        )
        return before, after

    @cached_property
    def _fits(self) -> tuple[Masks, Array]:
        design, kept = self.model.design, self.model.kept_rank
        order = [index for term in self.terms for index in design.span(term)]
        triangle = triangular(design.triangle[kept:, [*order, -1]])
        masks, squares = zip(
            *_sweep(design, self.terms, 0, np.zeros(1, dtype=np.int64), triangle[:, :, None]),
            strict=True,
        )
        return np.concatenate(masks), np.concatenate(squares)


def check_count(terms: Sequence[Term]) -> None:
    """Refuse too many subsets, before any is fitted."""
    if len(terms) <= MOST_FREE_TERMS:
        return
    masks = np.zeros(1, dtype=np.int64)
    for bit in range(len(terms)):
        if len(terms) <= _MOST_TERMS:
            masks = _branches(terms, bit, masks)[0]
        if len(terms) > _MOST_TERMS or len(masks) > 2**MOST_FREE_TERMS:
            raise InputError(
                f"The subsets of {len(terms)} terms are past the limit of {2**MOST_FREE_TERMS:,}, "
                f"which is {MOST_FREE_TERMS} predictors. Name those that belong in every model "
                "with covariates=, or drop some."
            )


def _branches(
    terms: Sequence[Term], bit: int, masks: Masks
) -> tuple[Masks, NDArray[np.bool_], NDArray[np.bool_]]:
    """The subsets after one more decision, and which of the old ones may leave or take the term."""
    term = set(terms[bit])
    parts = sum(1 << i for i in range(bit) if set(terms[i]) < term)
    wholes = sum(1 << i for i in range(bit) if set(terms[i]) > term)
    leave, take = masks & wholes == 0, masks & parts == parts
    return np.concatenate([masks[leave], masks[take] | 1 << bit]), leave, take


def _sweep(
    design: Design, terms: Sequence[Term], first: int, masks: Masks, triangles: Array
) -> Iterator[tuple[Masks, Array]]:
    """Decide the terms from ``first`` on. ``triangles`` is rows × columns × subsets."""
    for bit in range(first, len(terms)):
        if triangles.size > _VALUES_AT_ONCE and len(masks) > 1:
            for half in (slice(len(masks) // 2), slice(len(masks) // 2, None)):
                yield from _sweep(design, terms, bit, masks[half], triangles[:, :, half])
            return
        width = len(design.span(terms[bit]))
        masks, leave, take = _branches(terms, bit, masks)
        without = triangles[:, width:].compress(leave, axis=2)
        for row in without[:width]:
            _rotate_into(without[width:], row)
        with_term = triangles[width:, width:].compress(take, axis=2)
        triangles = np.concatenate([without[width:], with_term], axis=2)
    yield masks, triangles[0, 0] ** 2


def _rotate_into(triangles: Array, row: Array) -> None:
    """Absorb one more row into each triangle, in place, by Givens rotations."""
    for k in range(len(row)):
        own, extra = triangles[k, k:], row[k:]
        length = np.sqrt(own[0] ** 2 + extra[0] ** 2)
        cosine, sine = own[0] / length, extra[0] / length
        own[:], extra[:] = cosine * own + sine * extra, cosine * extra - sine * own


def _normalised(logs: Array) -> Array:
    return logs - log_sum(logs)
