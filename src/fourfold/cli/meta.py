"""The subcommands for meta-analysis."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from cyclopts import Group, Parameter

import fourfold as ff
from fourfold.cli.analysis import ANALYSIS, Analysis
from fourfold.cli.arguments import Words
from fourfold.cli.output import OUTPUT, Output
from fourfold.cli.reading import READING, Reading
from fourfold.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from fourfold.analyses.meta.result import MetaResult

_REVMAN_VALUES = {"events 1", "mean 1", "effect estimate"}
_REVMAN_ANALYSIS = ("Comparison Number", "Outcome Number")


@Parameter(name="*", group=Group("Meta-analysis", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class Further:
    labels: str | None = None
    "The column that names the studies."

    model_average: bool = False
    "Weigh fixed against random effects, each with and without an effect."

    publication_bias: bool = False
    "Adjust by a selection model, PET and PEESE."

    direction: Literal["greater", "less"] | None = None
    "The side on which significant results were favoured. That of the average unless given."

    cumulative: bool = False
    "Repeat the analysis after each study, or each --every studies."

    by: str | None = None
    "The column, such as the year, that orders --cumulative."

    leave_one_out: bool = False
    "Repeat the analysis without each study in turn."

    prior_grid: bool = False
    "Vary the priors of mu and tau together."

    def read(
        self,
        reading: Reading,
        file: str,
        values: Sequence[str],
        moderators: Sequence[str] = (),
        factors: Sequence[str] = (),
    ) -> "pd.DataFrame":
        if (self.direction and not self.publication_bias) or (self.by and not self.cumulative):
            raise InputError(
                "--direction goes with --publication-bias, and --by with --cumulative."
            )
        if len(set(values)) < len(values):
            raise InputError(f"A column is named twice among {', '.join(values)}.")
        data = reading.read(
            file,
            numbers=[*values, *filter(None, [self.by])],
            labels=[*factors, *filter(None, [self.labels])],
            columns=moderators,
        )
        if _REVMAN_VALUES & {name.casefold() for name in values}:
            _refuse_several_outcomes(reading, file, values)
        return data

    def show(self, result: "MetaResult", data: "pd.DataFrame", output: Output) -> None:
        views: dict[str, Any] = {}
        if self.model_average:
            views["model_average"] = result.model_average()
        if self.publication_bias:
            views["publication_bias"] = result.publication_bias(self.direction)
        if self.cumulative:
            order = data[self.by] if self.by else None
            views["cumulative"] = result.cumulative(
                order, 1 if output.every is None else output.every
            )
            output = output if output.sequence else replace(output, every=None)
        if self.leave_one_out:
            views["leave_one_out"] = result.leave_one_out()
        if self.prior_grid:
            views["prior_grid"] = result.prior_grid()
        output.show(result, views)


FURTHER = Further()


def meta(
    file: str,
    effects: str,
    ses: str | None = None,
    /,
    *,
    measure: str | None = None,
    n: str | None = None,
    sampling_variances: bool = False,
    log: bool = False,
    moderators: Words = (),
    factors: Words = (),
    further: Further = FURTHER,
    analysis: Analysis = ANALYSIS,
    output: Output = OUTPUT,
    reading: Reading = READING,
) -> None:
    """A random-effects meta-analysis of estimates with their standard errors.

    fourfold meta @bcg y se --measure log_risk_ratio --model-average

    fourfold meta @bcg y se --prior "mu=normal(0, 1)" "tau=halfnormal(0.5)"

    Args:
        file: A table with a row for each study; - is standard input, and @bcg a bundled data set.
        effects: The column of estimates.
        ses: The column of their standard errors.
        measure: smd, md, log_odds_ratio, log_risk_ratio, fisher_z or correlation.
        n: The column of sample sizes. Correlations take it in place of standard errors.
        sampling_variances: The second column holds sampling variances, not standard errors.
        log: The estimates are ratios, to be pooled as logs. The second column is for the logs.
        moderators: Columns that may explain differences between the studies.
        factors: Moderators that are categories, even if they are coded as numbers.
    """
    data = further.read(reading, file, [*filter(None, [effects, ses, n])], moderators, factors)
    if sampling_variances and ses:
        data[ses] = np.sqrt(_positive(data, ses, further.labels, "a variance"))
    if log:
        data[effects] = np.log(_positive(data, effects, further.labels, "a ratio"))
    options = {"n": n, "factors": factors, "data": data, **analysis.keywords()}
    further.show(
        ff.meta(effects, ses, measure, further.labels, moderators, **options), data, output
    )


def meta_means(
    file: str,
    n1: str,
    mean1: str,
    sd1: str,
    n2: str,
    mean2: str,
    sd2: str,
    /,
    *,
    measure: Literal["smd", "md"] = "smd",
    moderators: Words = (),
    factors: Words = (),
    further: Further = FURTHER,
    analysis: Analysis = ANALYSIS,
    output: Output = OUTPUT,
    reading: Reading = READING,
) -> None:
    """A random-effects meta-analysis of means by arm, first minus second.

    fourfold meta-means @exercise_trials n1 mean1 sd1 n2 mean2 sd2 --labels study

    Args:
        file: A table with a row for each study; - is standard input.
        n1: The column of the first arm's sizes.
        mean1: The column of its means.
        sd1: The column of its SDs.
        n2: The column of the second arm's sizes.
        mean2: The column of its means.
        sd2: The column of its SDs.
        measure: Hedges's g (smd), or the raw difference (md).
        moderators: Columns that may explain differences between the studies.
        factors: Moderators that are categories, even if they are coded as numbers.
    """
    data = further.read(reading, file, [n1, mean1, sd1, n2, mean2, sd2], moderators, factors)
    options = {"factors": factors, "data": data, **analysis.keywords()}
    result = ff.meta_means(
        n1, mean1, sd1, n2, mean2, sd2, measure, further.labels, moderators, **options
    )
    further.show(result, data, output)


def meta_binary(
    file: str,
    events_t: str,
    n_t: str,
    events_c: str,
    n_c: str,
    /,
    *,
    further: Further = FURTHER,
    analysis: Analysis = ANALYSIS,
    output: Output = OUTPUT,
    reading: Reading = READING,
) -> None:
    """A random-effects meta-analysis of events in two arms, by the binomial likelihood.

    fourfold meta-binary @beta_blockers deaths_treated n_treated \\
        deaths_control n_control --labels study --prior kruschke

    Args:
        file: A table with a row for each study; - is standard input.
        events_t: The column of events in the treated arm.
        n_t: The column of that arm's sizes.
        events_c: The column of events in the control arm.
        n_c: The column of that arm's sizes.
    """
    names = events_t, n_t, events_c, n_c
    data = further.read(reading, file, names)
    result = ff.meta_binary(*names, further.labels, data=data, **analysis.keywords())
    further.show(result, data, output)


def _positive(data: "pd.DataFrame", name: str, labels: str | None, what: str) -> Any:
    if (wrong := (data[name] <= 0).to_numpy()).any():
        row = int(wrong.argmax())
        study = repr(data[labels].iloc[row]) if labels else row + 1
        raise InputError(
            f"{name!r} is {data[name].iloc[row]:g} for study {study}: {what} must be above 0."
        )
    return data[name]


def _refuse_several_outcomes(reading: Reading, file: str, values: Sequence[str]) -> None:
    """A RevMan export stacks all of a review's analyses, with zeros in the unused columns."""
    found = []
    with suppress(InputError):
        rows = reading.read(file, numbers=values, labels=_REVMAN_ANALYSIS).dropna()
        found = rows[list(_REVMAN_ANALYSIS)].drop_duplicates().to_numpy().tolist()
    if len(found) > 1:
        comparison, outcome = found[0]
        raise InputError(
            f"This RevMan export holds {len(found)} comparisons or outcomes, which must not be "
            f'pooled together. Choose one, as in --where "Comparison Number = {comparison} and '
            f'Outcome Number = {outcome}".'
        )
