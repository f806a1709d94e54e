"""From long data and a formula to one checked row a subject."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fourfold.analyses import columns
from fourfold.analyses.anova.design import Design, Factor, Term
from fourfold.analyses.anova.trial import Trial, standardised
from fourfold.analyses.formula import parse_formula
from fourfold.analyses.rows import by_label
from fourfold.errors import InputError
from fourfold.numerics.arrays import Array, Index

MAX_FACTORS, MAX_CELLS, MAX_OCCASIONS = 4, 400, 128

Names = str | Sequence[str]


def read_trial(
    formula: str,
    data: Any,
    subject: str | None,
    within: Names | None,
    covariates: Names,
    missing: str,
) -> Trial:
    if missing not in ("available", "complete"):
        raise InputError(f'missing must be "available" or "complete"; got {missing!r:.60}.')
    roles = _Roles.read(formula, data, subject, within, covariates)
    named = [roles.outcome, *roles.factors, *roles.covariates]
    named += [] if roles.subject is None else [roles.subject]
    paired = by_label([data[name] for name in named], list(map(str, named)))
    given = dict(zip(named, paired, strict=True))
    y = columns.numbers(given[roles.outcome], str(roles.outcome))
    coded = [columns.factor(given[name], str(name)) for name in roles.factors]
    measured = [columns.numbers(_numeric(given, name), str(name)) for name in roles.covariates]
    ids = None if roles.subject is None else _ids(given[roles.subject], str(roles.subject))
    keys = [factor.codes for factor in coded] + ([] if ids is None else [ids[0]])
    if len({len(values) for values in (y, *keys, *measured)}) > 1:
        raise InputError("The columns of data differ in length. Give one row a measurement.")

    known = np.logical_and.reduce([key >= 0 for key in keys] + [~np.isnan(x) for x in measured])
    if np.isnan(y[known]).all():
        raise InputError(
            f"None of the {len(y)} rows of data has a value for each of {columns.listed(named)}. "
            "Check the columns, and any selection of rows."
        )
    design = roles.design(coded)
    group, occasion = (_cell_index(design, coded, kind)[known] for kind in (False, True))
    table = np.column_stack([y, *measured])[known]
    if ids is None:
        rows = np.empty(len(table), dtype=np.intp)
        rows[np.lexsort(table.T)] = np.arange(len(table))
        first_rows = np.argsort(rows)
    else:
        present, first_rows, rows = np.unique(ids[0][known], return_index=True, return_inverse=True)
        nested = _Nesting(str(roles.subject), ids[1], present, rows, first_rows)
        nested.check(design, [factor.codes[known] for factor in coded], occasion, table, roles)

    values = np.full((len(first_rows), len(design.occasions.terms)), np.nan)
    observed = ~np.isnan(table[:, 0])
    values[rows[observed], occasion[observed]] = table[observed, 0]
    group, seen = group[first_rows], ~np.isnan(values)
    kept = np.flatnonzero(seen.all(axis=1) if missing == "complete" else seen.any(axis=1))
    kept = kept[np.argsort(group[kept], kind="stable")]
    baseline = dict(zip(map(str, roles.covariates), table[first_rows[kept], 1:].T, strict=True))
    subjects = standardised(design, str(roles.outcome), group[kept], values[kept], baseline)
    usable = int(observed.sum())
    left_out = columns.left_out(
        data, missing=len(y) - usable, incomplete_subject=usable - subjects.n
    )
    enrolled = np.bincount(group, minlength=len(design.groups.terms))
    return Trial(subjects, str(roles.outcome), left_out, enrolled, first_rows[kept])


@dataclass(frozen=True)
class _Roles:
    """The columns, by the data's own spelling of their names."""

    outcome: Any
    factors: list[Any]
    terms: tuple[Term, ...]
    subject: Any
    within: list[Any]
    covariates: list[Any]

    @classmethod
    def read(
        cls, formula: str, data: Any, subject: str | None, within: Names | None, covariates: Names
    ) -> "_Roles":
        def named(names: Names | None) -> list[Any]:
            several = isinstance(names, Iterable) and not isinstance(names, str)
            listed: Any = names if several else [] if names is None else [names]
            return list(dict.fromkeys(columns.column_name(data, name) for name in listed))

        parsed = parse_formula(formula)
        adjusted, repeated = named(covariates), named(within)
        terms = [t for t in map(named, parsed.terms) if not (len(t) == 1 and t[0] in adjusted)]
        factors = list(dict.fromkeys(name for term in terms for name in term))
        masks = {sum(1 << factors.index(name) for name in term) for term in terms}
        ordered = tuple(sorted(masks, key=lambda mask: (mask.bit_count(), mask)))
        identifier = None if subject is None else columns.column_name(data, subject)
        roles = cls(named(parsed.outcome)[0], factors, ordered, identifier, repeated, adjusted)
        roles.check(formula, within is not None)
        return roles

    def check(self, formula: str, within_given: bool) -> None:
        if not 1 <= len(self.factors) <= MAX_FACTORS:
            raise InputError(
                f"The formula must have 1 to {MAX_FACTORS} factors; {formula!r} has "
                f"{len(self.factors)}. Name a numeric predictor in covariates, or use regression."
            )
        names = [self.outcome, *self.factors, *self.covariates, self.subject]
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(
                f"{twice[0]} has two roles. A column is the outcome, a factor, the subject or a "
                "covariate, and a covariate cannot enter an interaction."
            )
        for term in self.terms:
            for bit in range(len(self.factors)):
                if (part := term & ~(1 << bit)) and part not in self.terms:
                    raise InputError(
                        f"The formula has {self._spelled(term)} without {self._spelled(part)}. An "
                        f"interaction needs its parts: write {self._spelled(term, ' * ')}."
                    )
        if self.subject is not None and not within_given:
            raise InputError(
                "within is required with subject: name the factors that vary within a subject, "
                f"from {columns.listed(self.factors)}. If none does, leave subject out."
            )
        if self.within and self.subject is None:
            raise InputError("within needs subject: name the column that identifies each subject.")
        if strays := [name for name in self.within if name not in self.factors]:
            raise InputError(f"within names {strays[0]!r}, which is not a factor in {formula!r}.")

    def design(self, coded: list[columns.Factor]) -> Design:
        factors = []
        for name, column in zip(self.factors, coded, strict=True):
            codes, labels = column.codes, column.labels
            if not 2 <= len(labels) <= MAX_CELLS:
                fix = "If it is a measurement, name it in covariates." if labels[1:] else ""
                raise InputError(
                    f"A factor needs 2 to {MAX_CELLS} levels, but {name} has {len(labels)}: "
                    f"{columns.listed(labels)}. {fix or 'Leave it out of the formula.'}"
                )
            factors.append(Factor(str(name), labels, name in self.within, _as_seen(codes, labels)))
        design = Design(tuple(factors), self.terms)
        if design.size(design.every) > MAX_CELLS or design.size(design.within) > MAX_OCCASIONS:
            raise InputError(
                f"The design has {' × '.join(str(len(f.levels)) for f in factors)} cells. The "
                f"limit is {MAX_CELLS}, and {MAX_OCCASIONS} within a subject. Every value of a "
                "factor is a level: name a measurement in covariates."
            )
        return design

    def _spelled(self, term: Term, operator: str = ":") -> str:
        return operator.join(str(name) for bit, name in enumerate(self.factors) if term >> bit & 1)


@dataclass(frozen=True)
class _Nesting:
    """Which subject each row belongs to."""

    name: str
    labels: Sequence[object]
    codes: Index  # of each subject's label
    rows: Index
    first_rows: Index

    def check(
        self, design: Design, levels: list[Index], occasion: Index, table: Array, roles: _Roles
    ) -> None:
        varying = [self._first_change(codes) for codes in levels]
        for factor, row in zip(design.factors, varying, strict=True):
            if factor.within and row is None:
                raise InputError(
                    f"within names {factor.name}, but {factor.name} does not vary within any "
                    f"{self.name}. Take it out of within, or check the ids."
                )
        for factor, codes, row in zip(design.factors, levels, varying, strict=True):
            if not factor.within and row is not None:
                both = [factor.levels[codes[r]] for r in (self.first_rows[self.rows[row]], row)]
                raise InputError(
                    f"{self._who(row)} is in two groups of {factor.name}: {columns.listed(both)}. "
                    "If ids restart in each group, make them unique. If each subject really has "
                    f"several levels of {factor.name}, add it to within."
                )
        observed = np.flatnonzero(~np.isnan(table[:, 0]))
        places = (self.rows * len(design.occasions.terms) + occasion)[observed]
        if (repeated := np.bincount(places)[places] > 1).any():
            row = observed[repeated.argmax()]
            cell = design.spelled(design.within, occasion[row])
            raise InputError(
                f"{self._who(row)} has two rows{f' for {cell}' * bool(cell)}. Remove the "
                "duplicate, average repeated trials first, or add the factor that tells them apart."
            )
        for name, values in zip(roles.covariates, table.T[1:], strict=True):
            if (row := self._first_change(values)) is not None:
                raise InputError(
                    f"The covariate {name} changes within {self._who(row)}. A covariate has one "
                    "value a subject: use its baseline value."
                )

    def _first_change(self, values: Array | Index) -> int | None:
        changed = values != values[self.first_rows][self.rows]
        return int(changed.argmax()) if changed.any() else None

    def _who(self, row: int) -> str:
        return f"{self.name} {columns.listed([self.labels[self.codes[self.rows[row]]]])}"


def _numeric(data: Any, name: Any) -> Any:
    values = data[name]
    if columns.is_categorical(values):
        raise InputError(f"The covariate {name} is categorical. Put a factor in the formula.")
    return values


def _ids(values: Any, name: str) -> tuple[Index, Sequence[object]]:
    """Numbers skip the comparison of labels, which is slow for a hundred thousand of them."""
    if getattr(getattr(values, "dtype", None), "kind", "") not in ("i", "u"):
        coded = columns.factor(values, name)
        return coded.codes, coded.labels
    import pandas as pd

    codes, labels = pd.factorize(pd.Series(values), sort=True)
    return codes, labels.tolist()


def _as_seen(codes: Index, labels: tuple[str, ...]) -> tuple[str, ...]:
    """Alphabetical order means nothing, so a plot does better to follow the rows."""
    words = not any(character.isdigit() for label in labels for character in label[:1])
    if not words or list(labels) != sorted(labels, key=columns.folded):
        return labels
    return tuple(sorted(labels, key=lambda label: int((codes == labels.index(label)).argmax())))


def _cell_index(design: Design, coded: list[columns.Factor], within: bool) -> Index:
    index = np.zeros_like(coded[0].codes)
    for factor, column in zip(design.factors, coded, strict=True):
        if factor.within == within:
            index = index * len(column.labels) + column.codes
    return index
