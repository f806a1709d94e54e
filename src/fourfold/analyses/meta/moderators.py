"""Moderators of the normal model: their columns, their priors and their cells."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fourfold.analyses.columns import (
    Factor,
    as_names,
    column_name,
    column_names,
    factor,
    is_categorical,
    is_table,
    label_of,
    listed,
    name_of,
    numbers,
)
from fourfold.errors import InputError
from fourfold.inference.options import Settings
from fourfold.numerics.arrays import Array
from fourfold.numerics.contrasts import helmert
from fourfold.priors.families import Normal

MOST_SLOPES = 30
_RESERVED = {"mu", "tau", "i_squared", "new_study", "odds_ratio", "risk_ratio", "correlation"}


def read_moderators(given: Any, factors: Sequence[str] | str) -> dict[str, Array | Factor]:
    """Text, booleans, categoricals and the columns named in `factors` are categorical."""
    if given is None:
        given = {}
    elif not is_table(given):
        given = {name_of(given, "moderator"): given}
    categorical = {column_name(given, name) for name in as_names(factors)}
    found: dict[str, Array | Factor] = {}
    for key in column_names(given):
        name, values = label_of(key), given[key]
        if name in _RESERVED:
            raise InputError(f"moderators: {name!r} is the name of a parameter. Rename it.")
        if isinstance(values, str) or np.ndim(values) != 1:
            got = f"{values!r:.40}" if np.ndim(values) == 0 else f"shape {np.shape(values)}"
            raise InputError(
                f"moderator {name!r} must be one value for each study; got {got}. Give "
                'moderators={"year": years} or a DataFrame.'
            )
        is_factor = key in categorical or _looks_categorical(values)
        read = factor if is_factor else numbers
        found[name] = read(values, f"moderator {name!r}")
    return found


def _looks_categorical(values: Any) -> bool:
    return is_categorical(values) or any(
        isinstance(value, str | bool | np.bool_) for value in values
    )


@dataclass(frozen=True, eq=False)
class Term:
    """A moderator's centred columns. A slope in the user's units is a coefficient × `per_unit`."""

    name: str
    label: str
    columns: slice
    per_unit: float
    levels: Mapping[str, Array]
    """Each level's row of the columns, for a categorical moderator."""
    prior: Normal | None
    """On the slope, or on the difference between any two levels. ``None`` is flat."""

    @property
    def size(self) -> int:
        return int(self.columns.stop - self.columns.start)


@dataclass(frozen=True, eq=False)
class Design:
    terms: tuple[Term, ...]
    matrix: Array

    def priors(self) -> tuple[Array, Array]:
        """The means and precisions of the coefficients."""
        means, precisions = np.zeros((2, self.matrix.shape[1]))
        for term in self.terms:
            if term.prior:
                means[term.columns] = term.prior.location / term.per_unit
                precisions[term.columns] = (term.per_unit / term.prior.scale) ** 2
        return means, precisions


def design(
    moderators: Mapping[str, Array | Factor],
    studies: int,
    settings: Mapping[str, Settings],
    unit: float | None,
) -> Design:
    """Continuous moderators are standardised, and levels get orthonormal sum-to-zero contrasts."""
    terms, matrix = [], np.empty((studies, 0))
    for name, values in moderators.items():
        if isinstance(values, Factor):
            columns, label, levels = _contrasts(name, values)
            per_unit = math.sqrt(2)
        else:
            if np.ptp(values) <= 1e-12 * np.abs(values).max():
                raise InputError(f"moderator {name!r} is {values[0]:g} in every study. Remove it.")
            per_unit, levels = 1 / float(values.std(ddof=1)), {}
            columns = (values[:, None] - values.mean()) * per_unit
            label = f"slope per unit of {name}"
        prior = _prior(name, settings[name], columns.shape[1])
        if prior is None and unit is not None:
            prior = Normal(0, 0.5 * unit * per_unit)
        place = slice(matrix.shape[1], matrix.shape[1] + columns.shape[1])
        terms.append(Term(name, label, place, per_unit, levels, prior))
        matrix = np.column_stack([matrix, columns])
        _require_estimable(name, matrix)
    return Design(tuple(terms), matrix)


def _contrasts(name: str, values: Factor) -> tuple[Array, str, dict[str, Array]]:
    present, codes = np.unique(values.codes, return_inverse=True)
    labels = [values.labels[code] for code in present]
    if len(labels) < 2:
        raise InputError(f"moderator {name!r} is {labels[0]!r} in every study. Remove it.")
    if len(labels) > min(MOST_SLOPES, len(codes) - 1):
        raise InputError(
            f"moderator {name!r} has {len(labels)} levels for {len(codes)} studies: "
            f"{listed(labels)}. Merge levels or, if these are numbers stored as text, convert them."
        )
    coding = helmert(len(labels))
    label = " − ".join(labels) if len(labels) == 2 else f"differences among {listed(labels)}"
    return coding[codes], label, dict(zip(labels, coding, strict=True))


def _prior(name: str, settings: Settings, size: int) -> Normal | None:
    prior = settings.prior
    if not (prior is None or isinstance(prior, Normal)):
        raise InputError(
            f"A moderator takes a normal prior and no other, as in prior={{{name!r}: "
            f"stats.norm(0, 0.5)}}; got {prior}. To test it against any other distribution, give "
            f"alternative={{{name!r}: ...}}."
        )
    if size > 1 and (
        settings.side or settings.theory or settings.rope or (prior and prior.location)
    ):
        raise InputError(
            f"moderator {name!r} has {size + 1} levels, and so no one direction, ROPE or prior "
            "mean. Keep two levels to test their difference."
        )
    return prior


def _require_estimable(name: str, matrix: Array) -> None:
    studies, slopes = matrix.shape
    if slopes > min(studies - 2, MOST_SLOPES):
        raise InputError(
            f"With moderator {name!r} there are {slopes} slopes for {studies} studies. There can "
            f"be at most {MOST_SLOPES}, and two fewer than there are studies."
        )
    if np.linalg.matrix_rank(matrix - matrix.mean(axis=0), tol=1e-6) < slopes:
        raise InputError(
            f"moderator {name!r} is determined by the other moderators, so its effect cannot be "
            "told from theirs. Remove one of them."
        )
