"""The groups and occasions of a planned trial, and the truth about its cells."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fourfold.analyses.anova.design import Design, Factor
from fourfold.analyses.anova.result import Anova
from fourfold.analyses.anova.weights import level_index
from fourfold.analyses.columns import listed
from fourfold.analyses.formula import parse_formula
from fourfold.errors import InputError
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import POSITIVE, REAL_LINE
from fourfold.planning.designs.base import Sizes, names_in
from fourfold.planning.truths import Truth, read_truth

_EXAMPLE = (
    'truth={"means": {"drug": {"pre": 50, "post": 44}, "placebo": {"pre": 50, "post": 48}}, '
    '"sd": 10, "correlation": 0.6}, options={"formula": "y ~ arm * time", "within": ["time"]}'
)
_OF_THE_LAYOUT = ("formula", "within", "covariates")


@dataclass(frozen=True, eq=False)
class Layout:
    """Cells run by group and then by occasion, each in the order in which the user gave them."""

    formula: str
    levels: Mapping[str, tuple[str, ...]]
    """By factor, with the within factors last. Their levels are in the order of time."""
    within: tuple[str, ...]
    covariates: Mapping[str, float]
    """The SD of each."""
    subject: str

    @cached_property
    def cells(self) -> list[tuple[str, ...]]:
        return list(itertools.product(*self.levels.values()))

    @cached_property
    def means(self) -> list[str]:
        """The name of each cell's mean in a truth, as in an ANOVA's draws."""
        return [f"mean[{', '.join(cell)}]" for cell in self.cells]

    @cached_property
    def occasions(self) -> int:
        return int(np.prod([len(self.levels[name]) for name in self.within]))

    @property
    def groups(self) -> int:
        return len(self.cells) // self.occasions

    @property
    def keywords(self) -> dict[str, Any]:
        repeated = {"subject": self.subject, "within": list(self.within)} if self.within else {}
        return repeated | {"covariates": list(self.covariates)}

    def table(self, values: Array, covariates: Array, sizes: Sizes) -> dict[str, Any]:
        """Long data of each group's first subjects, from subjects × groups × occasions."""
        subject, group = np.nonzero(np.arange(len(values))[:, None] < sizes)
        cell = (group[:, None] * self.occasions + np.arange(self.occasions)).ravel()
        rows = np.repeat(np.arange(len(subject)), self.occasions)
        return (
            {parse_formula(self.formula).outcome: values[subject, group].ravel()}
            | {self.subject: rows}
            | dict(zip(self.levels, np.array(self.cells)[cell].T, strict=True))
            | dict(zip(self.covariates, covariates[subject, group][rows].T, strict=True))
        )

    def ordered(self, design: Design, rows: Array, within: bool | None = None) -> Array:
        """Rows for the analysis's cells, or its groups or occasions alone, in this order."""
        factors: list[Factor] = [f for f in design.cell_factors if within in (None, f.within)]
        places = np.zeros(1, dtype=np.intp)
        for factor in factors:
            own = [level_index(factor, level) for level in self.levels[factor.name]]
            places = np.add.outer(places * len(own), own).ravel()
        return rows[places]


def read_layout(given: object, options: dict[str, Any]) -> tuple[Layout, Truth]:
    """Takes the options that describe the layout out of ``options``."""
    subject = str(options.pop("subject", "subject"))
    if isinstance(given, Anova):
        if own := [name for name in _OF_THE_LAYOUT if name in options]:
            raise InputError(f"The new trial has the {own[0]} of the earlier one. Leave it out.")
        return _like_pilot(given, subject), Truth(pilot=given)
    if not (isinstance(given, Mapping) and "means" in given and "formula" in options):
        raise InputError(
            f"A trial needs its formula and cell means, as in {_EXAMPLE}. Or give an earlier "
            "result of anova() as truth."
        )
    formula = options.pop("formula")
    within, covariates = (names_in(options.pop(name, None)) for name in _OF_THE_LAYOUT[1:])
    factors = [name for name in parse_formula(formula).predictors if name not in covariates]
    if strays := [name for name in within if name not in factors]:
        raise InputError(f"within names {strays[0]!r}, which is not a factor in {formula!r}.")
    means = dict(_leaves(given["means"], factors, ()))
    found = {
        name: tuple(dict.fromkeys(cell[i] for cell in means)) for i, name in enumerate(factors)
    }
    if absent := [cell for cell in itertools.product(*found.values()) if cell not in means]:
        raise InputError(f"truth has no mean for {', '.join(absent[0])}. Every cell needs one.")
    order = sorted(factors, key=within.__contains__)
    layout = Layout(
        formula,
        {name: found[name] for name in order},
        tuple(name for name in order if name in within),
        dict.fromkeys(covariates, 1.0),
        subject,
    )
    flat = {
        name: means[tuple(cell[order.index(factor)] for factor in factors)]
        for name, cell in zip(layout.means, layout.cells, strict=True)
    }
    flat |= {name: value for name, value in given.items() if name != "means"}
    ranges = {"sd": POSITIVE} | {f"slope[{name}]": REAL_LINE for name in covariates}
    if layout.within:
        ranges["correlation"] = -1 / max(layout.occasions - 1, 1), 1.0
    if lacking := [name for name in ranges if name not in flat]:
        raise InputError(
            f'truth lacks {listed(lacking)}. "sd" is that of one measurement, given any '
            'covariates, and "correlation" that between two measurements of a subject.'
        )
    return layout, read_truth(flat, ranges | dict.fromkeys(layout.means, REAL_LINE), ())


def _leaves(
    means: object, factors: list[str], cell: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], object]]:
    deeper = len(cell) < len(factors)
    if deeper != isinstance(means, Mapping) or (deeper and not means):
        raise InputError(
            f"The means must be nested by {', then '.join(factors)}, as in {_EXAMPLE}; got "
            f"{means!r:.60}{f' at {listed(cell)}' if cell else ''}."
        )
    if isinstance(means, Mapping):
        for level, inner in means.items():
            yield from _leaves(inner, factors, (*cell, str(level)))
    else:
        yield cell, means


def _like_pilot(pilot: Anova, subject: str) -> Layout:
    design = pilot.fit.design
    terms = (":".join(f"`{f.name}`" for f in design.factors_of(term)) for term in design.terms)
    return Layout(
        f"`{pilot.fit.trial.outcome}` ~ {' + '.join(terms)}",
        {factor.name: factor.as_seen for factor in design.cell_factors},
        tuple(factor.name for factor in design.cell_factors if factor.within),
        dict(pilot.fit.subjects.covariate_sds),
        subject,
    )
