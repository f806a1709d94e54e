"""The subcommands for one proportion, one estimate, one Bayes factor and one prior."""

import sys
from typing import Any

import fourfold as ff
from fourfold.cli.analysis import ANALYSIS, Analysis
from fourfold.cli.arguments import Counts, File, Ratio
from fourfold.cli.distributions import parse_distribution
from fourfold.cli.notation import named, number
from fourfold.cli.output import OUTPUT, Output, print_json
from fourfold.cli.reading import READING, Reading
from fourfold.errors import InputError
from fourfold.present.export import FORMAT
from fourfold.present.numbers import from_log, plain, probability
from fourfold.priors.adapters import as_prior
from fourfold.priors.base import spell_number


def proportion(
    successes: str,
    n: str,
    /,
    *,
    success: str | None = None,
    analysis: Analysis = ANALYSIS,
    output: Output = OUTPUT,
    reading: Reading = READING,
) -> None:
    """One proportion, from two counts or from a column of outcomes.

    fourfold proportion 14 18 --rope 0.45 0.55

    fourfold proportion @tooth_growth supp --success OJ --where "len > 20"

    Args:
        successes: The count, or a file.
        n: The number of trials, or the file's column of outcomes.
        success: The outcome to count, unless the column holds 0 and 1, or yes and no.
    """
    options = analysis.keywords()
    if number(successes) is None:
        data = reading.read(successes, labels=[n])
        output.show(ff.proportion(n, data=data, success=success, **options))
    elif success is not None:
        raise InputError("--success names an outcome in a file's column. Leave it out with counts.")
    else:
        reading.refuse_without_file()
        output.show(ff.proportion(_count(successes), _count(n), **options))


def effect(
    estimate: float,
    se: float,
    /,
    *,
    df: float | None = None,
    analysis: Analysis = ANALYSIS,
    output: Output = OUTPUT,
) -> None:
    """Any estimate with a standard error. A Bayes factor needs --prior or --alternative.

    fourfold effect 0.42 0.15 --prior "normal(0, 0.5)" --rope -0.1 inf

    Args:
        estimate: The estimate.
        se: Its standard error.
        df: Degrees of freedom, for a t likelihood in place of a normal one.
    """
    output.show(ff.effect(estimate, se, df, **analysis.keywords()))


def update_odds(
    *,
    bf10: float | None = None,
    bf01: float | None = None,
    prior_prob_null: float = 0.5,
    json: bool = False,
) -> None:
    """Turn a reported Bayes factor and your own prior belief into the probability of the null.

    fourfold update-odds --bf01 32 --prior-prob-null 0.01

    Args:
        bf10: The Bayes factor for the alternative.
        bf01: The Bayes factor for the null.
        prior_prob_null: The probability of the null before the data.
        json: Print JSON, unrounded.
    """
    evidence = ff.update_odds(bf10=bf10, bf01=bf01, prior_prob_null=prior_prob_null)
    if json:
        names = ("log_bf10", "prior_prob_null", "prob_null")
        print_json({"format": FORMAT} | {name: getattr(evidence, name) for name in names})
        return
    print(f"BF10 = {from_log(evidence.log_bf10)}, BF01 = {from_log(-evidence.log_bf10)}")
    before, after = probability(prior_prob_null), probability(evidence.prob_null)
    print(f"P(null): {before} before the data, {after} after")


def prior(
    *priors: str,
    plot: File = None,
    n: Counts = (),
    se: float | None = None,
    on: str | None = None,
    null: Ratio = None,
    json: bool = False,
) -> None:
    """Describe priors and plot them, with the data that they predict, before any are collected.

    fourfold prior "t(3, 0.35, 0.1)" "cauchy(0, 0.707)" --n 40 40 --plot p.png

    Args:
        priors: Each a distribution, which may have a name before it.
        plot: Save the figure as .png, .svg or .pdf.
        n: The planned size, or two, to predict a count or an observed d.
        se: The planned standard error, to predict any estimate.
        on: proportion or d, where --n leaves doubt.
        null: The null value, whose prediction is drawn for comparison.
        json: Print JSON, unrounded.
    """
    if not priors:
        raise InputError('Give a prior, as in: fourfold prior "beta(7, 2)".')
    if not plot and (n or (se, on, null) != (None, None, None)):
        raise InputError("--n, --se, --on and --null shape the figure. Give its file with --plot.")
    found = {}
    for name, text in map(named, priors):
        one = as_prior(parse_distribution(text, "The prior"))
        found[name or one.label] = one
    if plot:
        size = n[0] if len(n) == 1 else n or None
        ff.priors.plot(found, n=size, se=se, on=on, null=null, path=plot)
        print(f"Wrote {plot}", file=sys.stderr)
    quantiles = {name: one.ppf([0.025, 0.5, 0.975]).tolist() for name, one in found.items()}
    if json:
        described = {
            name: {"median": median, "eti": {"low": low, "high": high}}
            for name, (low, median, high) in quantiles.items()
        }
        print_json({"format": FORMAT, "priors": described})
        return
    for name, values in quantiles.items():
        low, median, high = map(spell_number, values)
        print(f"{plain(name)}: median {median}, central 95% from {low} to {high}")


def datasets(name: str | None = None, /) -> None:
    """List the bundled data sets, or print one as CSV. @name stands for one in any command.

    fourfold datasets sleep

    Args:
        name: The data set to print.
    """
    if name is not None:
        print(ff.datasets.path(name.removeprefix("@")).read_text(encoding="utf-8"), end="")
        return
    for known, about in ff.datasets.catalogue().items():
        print(f"@{known}\n    {about}")


def _count(text: str) -> Any:
    """A whole number as one. Anything else is left for the analysis to refuse by name."""
    value = number(text)
    return text if value is None else int(value) if value.is_integer() else value
