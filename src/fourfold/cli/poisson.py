"""The subcommands for rates of events."""

import fourfold as ff
from fourfold.analyses.formula import parse_formula
from fourfold.cli.analysis import ANALYSIS, Analysis
from fourfold.cli.notation import number
from fourfold.cli.output import OUTPUT, Output
from fourfold.cli.reading import READING, Reading
from fourfold.errors import InputError


def rate(
    *given: str,
    analysis: Analysis = ANALYSIS,
    output: Output = OUTPUT,
    reading: Reading = READING,
) -> None:
    """Events per unit of exposure, such as falls per patient-year. A test needs --null.

    fourfold rate 14 2000 --null 0.004

    fourfold rate @beta_blockers deaths_control n_control

    Args:
        given: The events, then their exposure (1 if left out). Or a file and those two columns.
    """
    values = [number(word) for word in given]
    if len(given) in (1, 2) and None not in values:
        reading.refuse_without_file()
        output.show(ff.rate(*values, **analysis.keywords()))
    elif len(given) in (2, 3) and values[0] is None:
        data = reading.read(given[0], numbers=given[1:])
        output.show(ff.rate(*given[1:], data=data, **analysis.keywords()))
    else:
        raise InputError("Give the events and their exposure, or a file and those two columns.")


def two_rates(
    *given: str,
    exposure: str | None = None,
    levels: tuple[str, str] | None = None,
    analysis: Analysis = ANALYSIS,
    output: Output = OUTPUT,
    reading: Reading = READING,
) -> None:
    """The ratio of two groups' rates of events, first over second.

    fourfold two-rates 11 800 23 720 --rope 0.8 1.25

    Args:
        given: Events and exposure of the first group, then the second. Or a file, "events ~ group".
        exposure: With a file, the column of each line's exposure: 1 unless given.
        levels: With a file, the two groups, first and second. Otherwise they are sorted.
    """
    values = [number(word) for word in given]
    if len(given) == 4 and None not in values and not (exposure or levels):
        reading.refuse_without_file()
        output.show(ff.two_rates(tuple(values[:2]), tuple(values[2:]), **analysis.keywords()))
    elif len(given) == 2 and values[0] is None:
        formula = parse_formula(given[1])
        numbers = [formula.outcome, *filter(None, [exposure])]
        data = reading.read(given[0], numbers=numbers, labels=formula.predictors)
        options = {"exposure": exposure, "levels": levels, **analysis.keywords()}
        output.show(ff.two_rates(given[1], data=data, **options))
    else:
        raise InputError(
            'Give only the events and exposure of each group, or a file and "events ~ group".'
        )
