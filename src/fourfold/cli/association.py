"""The subcommands for counts, correlation and regression."""

import re
from typing import Any, Literal

import fourfold as ff
from fourfold.analyses.columns import folded
from fourfold.analyses.formula import parse_formula
from fourfold.cli.analysis import ANALYSIS, Analysis
from fourfold.cli.arguments import Count, Words
from fourfold.cli.notation import named, number
from fourfold.cli.output import OUTPUT, SAVING, Output, Saving
from fourfold.cli.reading import READING, Reading
from fourfold.errors import InputError


def two_proportions(
    *given: str,
    levels: tuple[str, str] | None = None,
    success: str | None = None,
    analysis: Analysis = ANALYSIS,
    output: Output = OUTPUT,
    reading: Reading = READING,
) -> None:
    """Two groups' proportions, from counts or from a column of outcomes.

    fourfold two-proportions 98 945 152 939 --rope risk_ratio 0.9 1.11

    fourfold two-proportions @tooth_growth "supp ~ dose" \\
        --success OJ --levels 2 1 --where "len > 20"

    Args:
        given: Events and n of the first group, then of the second. Or a file, "outcome ~ group".
        levels: With a formula, the two groups, first and second. Otherwise they are sorted.
        success: The outcome to count, unless the column holds 0 and 1, or yes and no.
    """
    counts = _numbers(given)
    if counts and len(counts) == 4 and not (levels or success):
        reading.refuse_without_file()
        output.show(ff.two_proportions(tuple(counts[:2]), tuple(counts[2:]), **analysis.keywords()))
    elif not counts and len(given) == 2:
        formula = parse_formula(given[1])
        data = reading.read(given[0], labels=[formula.outcome, *formula.predictors])
        options = {"levels": levels, "success": success, **analysis.keywords()}
        output.show(ff.two_proportions(given[1], data=data, **options))
    else:
        raise InputError(
            'Give four counts alone (events and n of each group), or a file and "outcome ~ group".'
        )


def contingency(
    *given: str,
    counts: str | None = None,
    fixed: Literal["total", "rows", "columns", "none"] = "total",
    concentration: float = 1.0,
    analysis: Analysis = ANALYSIS,
    output: Output = OUTPUT,
    reading: Reading = READING,
) -> None:
    """Association in a table of counts, or between two columns of categories.

    fourfold contingency "12 4" "5 11" --fixed rows

    fourfold contingency @tooth_growth supp dose --where "len > 15"

    Args:
        given: Each row's counts, in quotes. Or a file, then the columns for rows and columns.
        counts: The file's column that says how many cases each of its lines stands for.
        fixed: Which totals the design fixed.
        concentration: Of the prior on the cells. Above 1 it expects a weaker association.
    """
    options = {"fixed": fixed, "concentration": concentration, **analysis.keywords()}
    rows = [_numbers(re.split(r"\s+|,", row.strip())) for row in given]
    if rows and all(len(row) > 1 for row in rows) and counts is None:
        reading.refuse_without_file()
        output.show(ff.contingency(rows, **options))
    elif len(given) == 3 and not rows[0]:
        file, first, second = given
        data = reading.read(file, labels=[first, second], numbers=[counts] if counts else [])
        output.show(ff.contingency(first, second, data=data, counts=counts, **options))
    else:
        raise InputError(
            'Give each row of counts in quotes, as in "12 4" "5 11", or a file and two columns.'
        )


def correlation(
    file: str,
    x: str,
    y: str,
    /,
    *,
    covariates: Words = (),
    factors: Words = (),
    analysis: Analysis = ANALYSIS,
    output: Output = OUTPUT,
    reading: Reading = READING,
) -> None:
    """Pearson's correlation of two columns, or their partial correlation.

    fourfold correlation @attitude rating learning --rope -0.1 0.1

    fourfold correlation @attitude rating learning --covariates complaints

    Args:
        file: A table; - is standard input, and @sleep a bundled data set.
        x: A column of numbers.
        y: Another.
        covariates: Columns to hold constant.
        factors: The covariates whose numbers are codes for groups.
    """
    data = _read(reading, file, (x, y), covariates, factors)
    options = {"covariates": covariates, "factors": factors, **analysis.keywords()}
    output.show(ff.correlation(x, y, data=data, **options))


def correlation_matrix(
    file: str,
    /,
    *columns: str,
    covariates: Words = (),
    factors: Words = (),
    analysis: Analysis = ANALYSIS,
    output: Saving = SAVING,
    reading: Reading = READING,
) -> None:
    """The correlation of every pair of columns.

    fourfold correlation-matrix @attitude rating learning raises

    Args:
        file: A table; - is standard input, and @sleep a bundled data set.
        columns: By default, every column of numbers.
        covariates: Columns to hold constant.
        factors: The covariates whose numbers are codes for groups.
    """
    data = _read(reading, file, columns, covariates, factors) if columns else reading.read(file)
    options = {"covariates": covariates, "factors": factors, **analysis.keywords()}
    output.show(ff.correlation_matrix(data, columns or None, **options))


def from_r(
    r: float,
    n: Count,
    /,
    *,
    controlled: Count = 0,
    analysis: Analysis = ANALYSIS,
    output: Output = OUTPUT,
) -> None:
    """The population correlation behind a reported r.

    fourfold from-r 0.3 50 --alternative greater

    Args:
        r: The correlation, with its sign.
        n: The number of pairs.
        controlled: For a partial correlation, the number of covariates.
    """
    output.show(ff.from_r(r, n, controlled=controlled, **analysis.keywords()))


def regression(
    file: str,
    formula: str,
    /,
    *,
    factors: Words = (),
    covariates: Words = (),
    reference: Words = (),
    centre: bool = False,
    prior_scale: float | None = None,
    analysis: Analysis = ANALYSIS,
    output: Output = OUTPUT,
    reading: Reading = READING,
) -> None:
    """Linear regression, with the probability of every subset of the terms.

    fourfold regression @attitude "rating ~ complaints + learning + raises"

    fourfold regression @tooth_growth "len ~ supp" --covariates dose \\
        --factors dose --reference supp=VC --rope supp -1 1

    Args:
        file: A table; - is standard input, and @sleep a bundled data set.
        formula: "outcome ~ a + b * c", where * adds the interaction.
        factors: Predictors whose numbers are codes for groups. Words are always factors.
        covariates: Columns that stay in every model.
        reference: The level with which a factor's others are compared: arm=placebo.
        centre: Measure numeric predictors from their means.
        prior_scale: Of the Zellner-Siow prior: 0.354 unless given.
    """
    parsed, levels = parse_formula(formula), {}
    for name, level in map(named, reference):
        if name is None:
            raise InputError(f"--reference takes a factor and its level, as in arm={level}.")
        levels[name] = level
    predictors = (*parsed.predictors, *covariates)
    data = _read(reading, file, (parsed.outcome,), predictors, (*factors, *levels))
    options = {"factors": factors, "covariates": covariates, **analysis.keywords()}
    options |= {} if prior_scale is None else {"prior_scale": prior_scale}
    output.show(ff.regression(formula, data, reference=levels, centre=centre, **options))


def _read(reading: Reading, file: str, numbers: Words, predictors: Words, factors: Words) -> Any:
    declared = set(map(folded, factors))
    others = [name for name in dict.fromkeys(predictors) if folded(name) not in declared]
    return reading.read(file, numbers=numbers, labels=factors, columns=others)


def _numbers(words: Any) -> list[float]:
    """The words as numbers, or nothing unless all of them are."""
    values = [number(word) for word in words if word]
    return [] if None in values else [value for value in values if value is not None]
