"""Several contrasts at once, with p and the CI corrected for their number."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

from scipy import special

from fourfold.analyses import columns
from fourfold.analyses.anova import adjustments
from fourfold.analyses.anova.adjustments import ADJUSTMENTS, AdjustedPivot, Adjustment
from fourfold.analyses.anova.contrasts import REFERENCES, Contrast, contrast
from fourfold.analyses.anova.design import Design
from fourfold.analyses.anova.fit import Fit
from fourfold.analyses.anova.weights import (
    Spec,
    Weights,
    find_factor,
    means_of,
    read_contrast,
    read_weights,
)
from fourfold.errors import InputError
from fourfold.inference.cells import Estimate, Interval, Test
from fourfold.inference.multiplicity import holm
from fourfold.inference.options import Options
from fourfold.inference.parameter import Parameter
from fourfold.inference.pivots import StudentPivot
from fourfold.inference.result import UnknownParameter
from fourfold.inference.view import Row, View, frequentist_row, summary_row

MAX_CONTRASTS = 2000
_NAMES = {"scheffe": "Scheffé"}


@dataclass(frozen=True, eq=False, repr=False)
class Contrasts(View):
    """A table of contrasts. ``family[name]`` is one of them, with all its cells."""

    fit: Fit
    members: Mapping[str, Contrast]
    adjust: str
    scope: str = ""
    """What the names of pairs leave unsaid."""
    references = REFERENCES
    unprinted = ("se", "statistic", "df")

    def __getitem__(self, name: str) -> Contrast:
        for key, member in self.members.items():
            if key.replace("−", "-") == str(name).replace("−", "-"):
                return member
        raise UnknownParameter(
            f"There is no contrast {name!r}. They are {columns.listed(list(self.members))}."
        )

    def __iter__(self) -> Iterator[str]:
        return iter(self.members)

    def __len__(self) -> int:
        return len(self.members)

    @property
    def title(self) -> str:
        return f"Contrasts in {self.fit.trial.outcome}{self.scope}"

    def rows(self) -> list[Row]:
        return [
            {"contrast": name, "n": member.n, "se": member.se}
            | {"statistic": test and test.statistic, "df": test and test.df}
            | frequentist_row(test, member.estimate)
            | summary_row(member.evidence, member.posterior)
            | {"rope_decision": rope and rope.decision, "rope_mass": rope and rope.mass}
            for name, member in self.members.items()
            for test, rope in [(member.test, member.rope or member["d"].rope)]
        ]

    def remarks(self) -> list[str]:
        first = next(iter(self.members.values()))
        said = [_correction(self.adjust, len(self)) + " The Bayesian cells take no correction."]
        settings = first.main.settings
        if settings.side:
            said.append(f"The tests are one-sided: {'greater' if settings.side > 0 else 'less'}.")
        if first.main.null:
            said.append(f"Each is tested against {first.main.null:g}.")
        if first.evidence and (stated := first.main.hypotheses):
            said.append(f"H0: {stated[0]}. H1: {stated[1]}. P(H0) = {settings.prior_prob_null:g}.")
        said += [
            f"ROPE on {parameter.name}: {rope[0]:g} to {rope[1]:g}."
            for parameter in first.parameters
            if (rope := parameter.settings.rope)
        ]
        said = [" ".join([*said, f"The intervals are at {100 * settings.level:g}%.", first.method])]
        return said + list(dict.fromkeys(n for m in self.members.values() for n in m.notes[1:]))

    def text(self, labels: bool = False) -> str:
        """A paragraph of results for a manuscript."""
        from fourfold.present.anova import family_paragraph

        return family_paragraph(self, labels)


def named(design: Design, specs: Mapping[str, Spec] | Sequence[Spec]) -> dict[str, Weights]:
    if isinstance(specs, list | tuple):
        listed = [read_contrast(design, spec) for spec in specs]
        for label, count in Counter(weights.label for weights in listed).most_common(1):
            if count > 1:
                raise InputError(f"The family has {label} {count} times. List each contrast once.")
        return {weights.label: weights for weights in listed}
    if not isinstance(specs, Mapping) or not all(isinstance(s, Mapping) for s in specs.values()):
        raise InputError(
            'contrasts takes a dict of named contrasts, such as {"drug": {"arm": ("Drug", '
            f'"Placebo")}}}}, or a list of them; got {specs!r:.80}.'
        )
    return {str(name): read_contrast(design, spec) for name, spec in specs.items()}


def pairs(
    design: Design, factors: Sequence[str], at: Spec | None, control: object
) -> dict[str, Weights]:
    """Every pair of the factors' combined levels, or each against a control."""
    means = {", ".join(map(str, spec.values())): w for spec, w in means_of(design, factors, at)}
    chosen = list(combinations(means, 2))
    if control is not None:
        levels = list(control) if isinstance(control, list | tuple) else [control]
        if len(levels) != len(factors):
            raise InputError(f"control needs a level of each of {columns.listed(factors)}.")
        cells = read_weights(design, dict(zip(factors, levels, strict=True)) | dict(at or {})).cells
        base = next(name for name, weights in means.items() if (weights.cells == cells).all())
        chosen = [(name, base) for name in means if name != base]
    _check_size(len(chosen))
    form = "({}) − ({})" if len(factors) > 1 else "{} − {}"
    where = _held(design, at)
    return {
        (name := form.format(first, second)): means[first].minus(means[second], name + where)
        for first, second in chosen
    }


def scope_of_pairs(design: Design, factors: Sequence[str], at: Spec | None) -> str:
    return f" by {' and '.join(find_factor(design, f).name for f in factors)}{_held(design, at)}"


def _held(design: Design, at: Spec | None) -> str:
    return f" at {read_weights(design, at).label}" if at else ""


def family(
    fit: Fit,
    weights: Mapping[str, Weights],
    adjust: str | None,
    error: str,
    null: float,
    options: Options,
) -> Contrasts:
    method = str(adjust).lower().replace("é", "e")
    if method not in ADJUSTMENTS:
        raise InputError(
            f"adjust must be one of {columns.listed(ADJUSTMENTS)}; got {adjust!r:.60}."
        )
    _check_size(len(weights))
    reduced = [fit.reduce(one, error) for one in weights.values()]
    members = [
        contrast(fit, *pair, error, null, options)
        for pair in zip(weights.values(), reduced, strict=True)
    ]
    if method != "none":
        adjustment = adjustments.adjustment_for(method, list(weights.values()), reduced)
        members = _adjusted(members, method, adjustment)
    note = _correction(method, len(members))
    members = [replace(member, notes=(note, *member.notes)) for member in members]
    return Contrasts(fit, dict(zip(weights, members, strict=True)), method)


def _check_size(count: int) -> None:
    if not 1 <= count <= MAX_CONTRASTS:
        raise InputError(f"A family must have 1 to {MAX_CONTRASTS} contrasts; this has {count}.")


def _correction(method: str, count: int) -> str:
    if method == "none":
        return f"p and the CI are not corrected for the family of {count}."
    if method == "holm":
        return f"p is corrected for a family of {count} by Holm's method, the CI by Bonferroni's."
    name = _NAMES.get(method, method.title())
    return f"p and the CI are corrected for a family of {count} by {name}'s method."


def _adjusted(members: list[Contrast], method: str, adjustment: Adjustment) -> list[Contrast]:
    settings = members[0].main.settings
    if settings.stopping or settings.other_tests:
        raise InputError(
            f'adjust="{method}" cannot be combined with stopping or other_tests. Put the other '
            'tests in the family, or pass adjust="none".'
        )
    if settings.side and method in ("tukey", "scheffe"):
        raise InputError(
            f'adjust="{method}" is two-sided. For a direction use "holm" or "dunnett".'
        )
    tests = [member.test for member in members if member.test]
    stepped = holm([test.log_p for test in tests])
    adjusted = []
    for member, test, log_p in zip(members, tests, stepped, strict=True):
        raw, d = member.parameters
        single = raw.sampling
        assert isinstance(single, StudentPivot)
        pivot = partial(AdjustedPivot, single, adjustment)
        own_test = partial(_test, raw, single, adjustment)
        own_test = partial(replace, test, log_p=log_p) if method == "holm" else own_test
        estimate = partial(_standardised_estimate, d, single.df, adjustment)
        d = replace(d, pivot=None, test_from=own_test, estimate_from=estimate)
        raw = replace(raw, pivot=pivot, test_from=own_test, shares=d)
        adjusted.append(replace(member, parameters=(raw, d)))
    return adjusted


def _test(raw: Parameter, single: StudentPivot, adjustment: Adjustment) -> Test:
    t, side = single.t(raw.null or 0.0), raw.settings.side
    if side:
        return Test(adjustment.log_one_sided(side * t, single.df), t, single.df, "t")
    return Test(adjustment.log_two_sided(abs(t), single.df), t, single.df, "t")


def _standardised_estimate(d: Parameter, df: float, adjustment: Adjustment) -> Estimate:
    """The interval for d at the error rate that the adjustment leaves to each contrast."""
    assert d.sampling
    critical = adjustment.critical((1 - d.settings.level) / 2, df)
    ends = d.sampling.interval(float(special.stdtr(df, -critical)))
    return Estimate(d.sampling.value, Interval(*ends))
