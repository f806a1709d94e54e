"""The subcommands for means."""

from typing import Any, Literal

import fourfold as ff
from fourfold.analyses.formula import parse_formula
from fourfold.cli.analysis import ANALYSIS, Analysis
from fourfold.cli.arguments import Count, CountPair
from fourfold.cli.output import OUTPUT, Output
from fourfold.cli.reading import READING, Reading
from fourfold.errors import InputError


def mean(
    file: str | None = None,
    column: str | None = None,
    /,
    *,
    n: Count | None = None,
    mean: float | None = None,
    sd: float | None = None,
    null_sd: float | None = None,
    robust: bool = False,
    analysis: Analysis = ANALYSIS,
    output: Output = OUTPUT,
    reading: Reading = READING,
) -> None:
    """One mean against a null value, from a column or from a summary.

    fourfold mean @sleep drug2 --rope mean -0.5 0.5

    fourfold mean --n 20 --mean 111 --sd 15.39 --null 100 --null-sd 15

    Args:
        file: A table; - is standard input, and @sleep a bundled data set.
        column: The column of values.
        n: The size of a sample known only by its summary.
        mean: Its mean.
        sd: Its SD, with n - 1 in the denominator.
        null_sd: A null value for the SD, to test that too.
        robust: Allow for outliers, with Student-t noise.
    """
    options = {"null_sd": null_sd, "robust": robust, **analysis.keywords()}
    if file and column and n is mean is sd is None:
        output.show(ff.mean(column, data=reading.read(file, numbers=[column]), **options))
    elif file or n is None or mean is None or sd is None:
        raise InputError("Give either a file and its column, or all of --n, --mean and --sd.")
    else:
        reading.refuse_without_file()
        output.show(ff.mean(ff.Summary(n=n, mean=mean, sd=sd), **options))


def paired_means(
    file: str,
    first: str,
    second: str | None = None,
    /,
    *,
    subject: str | None = None,
    levels: tuple[str, str] | None = None,
    robust: bool = False,
    analysis: Analysis = ANALYSIS,
    output: Output = OUTPUT,
    reading: Reading = READING,
) -> None:
    """Two measurements of the same units, first minus second.

    fourfold paired-means @sleep drug2 drug1

    fourfold paired-means @anxiety_trial "anxiety ~ time" \\
        --subject subject --levels Post Pre

    Args:
        file: A table; - is standard input, and @sleep a bundled data set.
        first: A column or, with one row for each measurement, "outcome ~ condition".
        second: The column to subtract.
        subject: With a formula, the column that says whose each row is.
        levels: With a formula, the two conditions, first and second.
        robust: Allow for outliers, with Student-t noise.
    """
    if second is None and subject is None:
        raise InputError('Give two columns, or "outcome ~ condition" and --subject.')
    options = {"subject": subject, "levels": levels, "robust": robust, **analysis.keywords()}
    data = _two_samples(reading, file, first, second, subject)
    output.show(ff.paired_means(first, second, data=data, **options))


def two_means(
    file: str | None = None,
    first: str | None = None,
    second: str | None = None,
    /,
    *,
    levels: tuple[str, str] | None = None,
    n: CountPair | None = None,
    mean: tuple[float, float] | None = None,
    sd: tuple[float, float] | None = None,
    variances: Literal["unequal", "equal"] = "unequal",
    robust: bool = False,
    analysis: Analysis = ANALYSIS,
    output: Output = OUTPUT,
    reading: Reading = READING,
) -> None:
    """Two independent groups, first minus second, from a file or from summaries.

    fourfold two-means @tooth_growth "len ~ supp" --levels OJ VC --rope d -0.1 0.1

    fourfold two-means @outliers "score ~ group" --prior "d=t(3, 0.35, 0.1)"

    fourfold two-means --n 30 28 --mean 10.4 8.1 --sd 3.2 4.0

    Args:
        file: A table; - is standard input, and @sleep a bundled data set.
        first: "outcome ~ group" or, with a column for each group, the first of them.
        second: The second group's column.
        levels: With a formula, the two groups, first and second. Otherwise they are sorted.
        n: The sizes of two groups known only by their summaries.
        mean: Their means.
        sd: Their SDs, with n - 1 in the denominator.
        variances: Whether the groups share one variance.
        robust: Allow for outliers, with Student-t noise.
    """
    options = {"levels": levels, "variances": variances, "robust": robust, **analysis.keywords()}
    if file and first and n is mean is sd is None:
        data = _two_samples(reading, file, first, second)
        output.show(ff.two_means(first, second, data=data, **options))
    elif file or n is None or mean is None or sd is None:
        raise InputError(
            'Give either a file and "outcome ~ group", or two values each for --n, --mean and --sd.'
        )
    else:
        reading.refuse_without_file()
        groups = [ff.Summary(n=n[i], mean=mean[i], sd=sd[i]) for i in (0, 1)]
        output.show(ff.two_means(*groups, **options))


def from_t(
    t: float,
    /,
    *,
    n: Count | None = None,
    n1: Count | None = None,
    n2: Count | None = None,
    df: float | None = None,
    analysis: Analysis = ANALYSIS,
    output: Output = OUTPUT,
) -> None:
    """The effect size behind a reported Student's t.

    fourfold from-t 2.4 --n1 30 --n2 28 --sensitivity

    Args:
        t: The statistic, with its sign.
        n: The number of values, or of pairs.
        n1: The size of the first of two groups.
        n2: The size of the second.
        df: The reported degrees of freedom, to be checked against the sizes.
    """
    output.show(ff.from_t(t, n, n1=n1, n2=n2, df=df, **analysis.keywords()))


def _two_samples(
    reading: Reading, file: str, first: str, second: str | None, subject: str | None = None
) -> Any:
    if second is not None:
        return reading.read(file, numbers=[first, second])
    formula = parse_formula(first)
    labels = [*formula.predictors, *([subject] if subject else [])]
    return reading.read(file, numbers=[formula.outcome], labels=labels)
