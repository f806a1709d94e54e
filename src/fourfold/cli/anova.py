"""The subcommands for factorial designs."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

import fourfold as ff
from fourfold.analyses.columns import folded
from fourfold.analyses.formula import parse_formula
from fourfold.cli.analysis import ANALYSIS, Analysis
from fourfold.cli.arguments import Count, Words
from fourfold.cli.contrasts import parse_contrast, parse_labels, parse_order
from fourfold.cli.notation import named
from fourfold.cli.output import OUTPUT, Output
from fourfold.cli.reading import READING, Reading
from fourfold.errors import InputError
from fourfold.inference.view import View

if TYPE_CHECKING:
    import pandas as pd

    from fourfold.analyses.anova.result import Anova

_FOR_EVERY_CELL = ("level", "prior_prob_null", "other_tests")


@Parameter(name="*", group=Group("Contrasts and cells", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class Questions:
    contrast: Words = ()
    'Such as "arm: Control vs Drug, Therapy; time: Post", or "dose: 1=-1, 2=0, 3=1" for weights.'

    pairwise: Annotated[Words, Parameter(metavar="FACTOR...")] = ()
    "Compare all pairs of a factor's levels, or of several factors' cells."

    control: Words = ()
    "With --pairwise, compare each level with this one only."

    at: str | None = None
    'With --pairwise, where to hold the other factors: "time: Post".'

    adjust: Literal["holm", "bonferroni", "tukey", "scheffe", "dunnett", "none"] | None = None
    "The correction of p and the CI for several contrasts. holm unless given."

    error: Literal["specific", "pooled"] | None = None
    "Each subject's own score (the default), or the ANOVA's mean squares, with shrinkage."

    cell_means: bool = False
    "Each cell's mean, with its CI and HDI."

    margins: Annotated[Words, Parameter(metavar="FACTOR...")] = ()
    "The same for the levels of these factors, averaged over the rest."

    ordering: str | None = None
    'The probability and Bayes factor of an order: "arm: Drug < Therapy < Control; time: Post".'

    def check(self) -> None:
        compares = self.contrast or self.pairwise
        for option, needed, met in (
            ("at", "--pairwise", self.pairwise),
            ("control", "--pairwise", self.pairwise),
            ("adjust", "--pairwise or --contrast", compares),
            ("error", "a contrast or cell means", compares or self.cell_means or self.margins),
        ):
            if getattr(self, option) and not met:
                raise InputError(f"--{option} needs {needed}.")

    @property
    def one_contrast(self) -> bool:
        return len(self.contrast) == 1 and not self.adjust

    def views(self, result: "Anova", options: dict[str, Any]) -> dict[str, View]:
        views: dict[str, View] = {}
        error = self.error or "specific"
        shared: dict[str, Any] = {"adjust": self.adjust or "holm", "error": error, **options}
        if self.contrast and not self.one_contrast:
            specs = [parse_contrast(text, "--contrast") for text in self.contrast]
            views["contrasts"] = result.contrasts(specs, **shared)
        if self.pairwise:
            at = parse_contrast(self.at, "--at") if self.at else None
            control = self.control or None
            views["pairwise"] = result.pairwise(*self.pairwise, at=at, control=control, **shared)
        if self.cell_means:
            views["cell_means"] = result.cell_means(error=error)
        if self.margins:
            views["margins"] = result.cell_means(*self.margins, error=error)
        if self.ordering:
            views["ordering"] = result.ordering(parse_order(self.ordering))
        return views


QUESTIONS = Questions()


def anova(
    file: str,
    formula: str,
    /,
    *,
    subject: str | None = None,
    within: Words = (),
    covariates: Words = (),
    wide: Annotated[Words, Parameter(metavar="COLUMN...")] = (),
    separator: str | None = None,
    estimand: Literal["population", "sample"] = "population",
    prior_scale: float | None = None,
    questions: Questions = QUESTIONS,
    analysis: Analysis = ANALYSIS,
    output: Output = OUTPUT,
    reading: Reading = READING,
) -> None:
    """A factorial, repeated-measures or split-plot design, and its contrasts.

    A single --contrast is shown in place of the ANOVA. --rope, --alternative,
    --null and any --prior but kruschke apply to the contrasts.
    --missing complete leaves out every subject who lacks a measurement.

    fourfold anova @tooth_growth "len ~ supp * dose" \\
        --pairwise dose --adjust tukey

    fourfold anova @anxiety_trial "anxiety ~ treatment * time" \\
        --subject subject --within time --rope -2 2 \\
        --contrast "treatment: Medication vs Control; time: Pre vs Post"

    fourfold anova @sleep "hours ~ drug" --wide drug1 drug2 --within drug

    Args:
        file: A table; - is standard input, and @sleep a bundled data set.
        formula: Such as "y ~ arm * time". Every value of a factor is a level.
        subject: The column of ids, for repeated measures.
        within: The factors that vary within a subject.
        covariates: Numeric columns that stay in every model.
        wide: The columns of wide data. Each name spells its --within levels, or: LDHF=low,high.
        separator: What stands between the levels in those names, if not _ . - or a space.
        estimand: Whether the joint posterior describes the population or these subjects.
        prior_scale: Of the prior on each term's standardised effects. 0.5 unless given.
    """
    questions.check()
    options = analysis.keywords()
    own = {name: options.pop(name) for name in _FOR_EVERY_CELL if name in options}
    if isinstance(options.get("prior"), str):
        own["prior"] = options.pop("prior")
    if not (questions.contrast or questions.pairwise):
        own |= options
    if "complete" in reading.missing:
        own["missing"] = "complete"
        reading = replace(reading, missing=tuple(c for c in reading.missing if c != "complete"))
    parsed = parse_formula(formula)
    adjusted = set(map(folded, covariates))
    labels = [name for name in parsed.predictors if folded(name) not in adjusted]
    labels += [subject] if subject else []
    if wide:
        data = _from_wide(reading, file, labels, covariates, wide, within)
        subject = subject or "row"
        data = ff.to_long(
            data,
            _levels(wide),
            within=within,
            value=parsed.outcome,
            subject=subject,
            separator=separator,
        )
    elif separator:
        raise InputError("--separator needs --wide.")
    else:
        data = reading.read(file, numbers=[parsed.outcome, *covariates], labels=labels)
    result = ff.anova(
        formula,
        data,
        subject=subject,
        within=within or None,
        covariates=covariates,
        estimand=estimand,
        prior_scale=prior_scale,
        **own,
    )
    views = questions.views(result, options)
    if questions.one_contrast:
        spec = parse_contrast(questions.contrast[0], "--contrast")
        output.show(result.contrast(spec, error=questions.error or "specific", **options), views)
    else:
        output.show(result, views)


def from_f(
    f: float,
    df1: Count,
    df2: Count,
    /,
    *,
    prior_scale: float = 0.5,
    analysis: Analysis = ANALYSIS,
    output: Output = OUTPUT,
) -> None:
    """The effect size behind the reported F of a between-subjects design.

    fourfold from-f 4.85 2 27

    Args:
        f: The statistic.
        df1: The number of groups, less one.
        df2: The error's degrees of freedom.
        prior_scale: Of the prior on the standardised effects.
    """
    output.show(ff.from_f(f, df1, df2, prior_scale=prior_scale, **analysis.keywords()))


def _levels(wide: Words) -> list[str] | dict[str, list[str]]:
    given = {name: parse_labels(levels) for name, levels in map(named, wide) if name}
    if 0 < len(given) < len(wide):
        raise InputError("--wide: give the levels of every column, or of none.")
    return given or list(wide)


def _from_wide(
    reading: Reading, file: str, labels: list[str], covariates: Words, wide: Words, within: Words
) -> "pd.DataFrame":
    if not within:
        raise InputError("--wide needs --within, the factors that the columns' names spell.")
    between = [name for name in labels if folded(name) not in set(map(folded, within))]
    return reading.read(file, numbers=[*_levels(wide), *covariates], labels=between)
