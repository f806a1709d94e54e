"""The subcommands for planning."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

import fourfold as ff
from fourfold.cli.analysis import Analysis, parse_goal, parse_stopping
from fourfold.cli.arguments import Count, Counts, Words
from fourfold.cli.contrasts import parse_contrast
from fourfold.cli.distributions import parse_distribution
from fourfold.cli.earlier import earlier_result
from fourfold.cli.notation import by_name, named
from fourfold.cli.output import Saving
from fourfold.errors import InputError
from fourfold.inference.result import Result
from fourfold.inference.view import View
from fourfold.planning.plans import Planned
from fourfold.planning.rules import When

Kind = Literal[
    "proportion",
    "two-proportions",
    "mean",
    "paired-means",
    "two-means",
    "correlation",
    "regression",
    "anova",
    "meta",
]

_SECONDS_TO_CONNECT = 10
_OPTIONS = ("variances", "robust", "formula", "covariates", "factors", "within", "error", "missing")


@Parameter(name="*", group=Group("The study", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class Study:
    truth: Words = ()
    'Values or distributions: d=0.5, "d=normal(0.5, 0.1)", or "means={drug: 5, placebo: 3}" sd=4.'

    pilot: str | None = None
    'Take the truth from the posterior of another command: "proportion 14 18".'

    ratio: float = 1.0
    "The size of every other group over that of the first."

    variances: Literal["unequal", "equal"] | None = None
    "For two-means: whether the analysis takes the groups to share one variance."

    robust: bool = False
    "For means: analyse with Student-t noise."

    formula: str | None = None
    'For anova and regression: the model, as in "y ~ arm * time".'

    covariates: Words = ()
    "For anova and regression: the predictors that stay in every model."

    factors: Words = ()
    "For regression: the predictors that have two levels."

    within: Words = ()
    "For anova: the factors that vary within subjects."

    contrast: str | None = None
    'For anova: what the goals are about, as in "arm: drug vs placebo; time: post vs pre".'

    error: Literal["specific", "pooled"] | None = None
    "For a contrast: each subject's own score, or the ANOVA's mean squares."

    missing: Literal["available", "complete"] | None = None
    "For anova: whether subjects who drop out stay in the analysis."

    dropout: float = 0.0
    "For anova: the share of subjects who leave before the last measurement."

    def keywords(self, options: Mapping[str, Any]) -> dict[str, Any]:
        if bool(self.truth) == bool(self.pilot):
            raise InputError("Give either --truth, as in --truth d=0.5, or --pilot.")
        own = {name: getattr(self, name) for name in _OPTIONS}
        return {
            "truth": earlier_result(self.pilot, "--pilot") if self.pilot else _truth(self.truth),
            "options": {**options, **{name: value for name, value in own.items() if value}},
            "ratio": self.ratio,
            "contrast": parse_contrast(self.contrast, "--contrast") if self.contrast else None,
            "dropout": self.dropout,
        }


@Parameter(name="*", group=Group("Hypotheses and intentions", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class Hypotheses(Analysis):
    stopping: Annotated[str | None, Parameter(name="--intention")] = None
    'The stopping intention that p allows for, such as "duration(24)".'


@Parameter(name="*", group=Group("Simulation", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class Simulation:
    runs: Count | None = None
    "How many studies to simulate, where the answer cannot be exact."

    precision: float | None = None
    "Simulate until no Monte Carlo error is above this."

    seed: Count = 1
    "The same seed gives the same answer, on any number of workers."

    simulated: bool = False
    "Simulate even where the answer could be exact."

    workers: Count | None = None
    "How many local processes at most. All the cores unless given."

    scheduler: Annotated[str | None, Parameter(metavar="ADDRESS")] = None
    "Run on your Dask cluster: tcp://HOST:8786. Needs fourfold[dask]."

    @contextlib.contextmanager
    def keywords(self) -> Iterator[dict[str, Any]]:
        own = {name: getattr(self, name) for name in ("runs", "precision", "seed", "workers")}
        with contextlib.ExitStack() as stack:
            executor = stack.enter_context(_cluster(self.scheduler)) if self.scheduler else None
            yield own | {"exact": not self.simulated, "executor": executor}


@Parameter(name="*", group=Group("Output", sort_key=3))
@dataclass(frozen=True, kw_only=True)
class Showing(Saving):
    text: bool = False
    "Print a paragraph for a preregistration."

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.json and self.text:
            raise InputError("--json and --text each replace the printed result. Choose one.")

    def _print(self, result: Result | View, extras: Mapping[str, Any], text: str) -> None:
        assert isinstance(result, Planned)
        super()._print(result, extras, result.text() if self.text else text)


STUDY, HYPOTHESES, SIMULATION, SHOWING = Study(), Hypotheses(), Simulation(), Showing()


def power(
    analysis: Kind,
    /,
    *,
    n: Counts = (),
    goal: Words = (),
    stopping: str | None = None,
    study: Study = STUDY,
    hypotheses: Hypotheses = HYPOTHESES,
    simulation: Simulation = SIMULATION,
    output: Showing = SHOWING,
) -> None:
    """How likely a study is to reach its goals.

    fourfold power two-means --truth "d=normal(0.5, 0.1)" --n 64 \\
        --goal "p_below(0.05)" "bf_alternative(10)"

    fourfold power paired-means --truth d=0.4 --runs 1000 \\
        --stopping "when(bf_alternative(10), bf_null(10), min_n=20, max_n=200)"

    Args:
        analysis: The analysis that the study will get.
        n: The size of each group, or one size for each.
        goal: p_below(0.05), bf_alternative(10), bf_null(10), prob_null_below(0.05), ci_width(0.2),
            "hdi_width(0.5, on=d)", rope_reject, rope_accept or rope_decided; name=goal names one.
        stopping: Without --n: "when(GOAL, ..., min_n=20, max_n=200, every=1)" or "duration(50)".
    """
    rule = parse_stopping(stopping, "--stopping", _rule_words()) if stopping else None
    if not (goal or isinstance(rule, When)):
        raise InputError('Give at least one --goal, as in --goal "p_below(0.05)".')
    goals = [(name, parse_goal(text, "--goal")) for name, text in map(named, goal)]
    by_label = [(name or getattr(parsed, "label", "goal"), parsed) for name, parsed in goals]
    given = study.keywords(hypotheses.keywords())
    with simulation.keywords() as effort:
        plan = ff.power(
            _function(analysis),
            n=(n[0] if len(n) == 1 else n) if n else None,
            goals=by_name(by_label, "--goal"),
            stopping=rule,
            **given,
            **effort,
        )
    output.show(plan)


def sample_size(
    analysis: Kind,
    /,
    *,
    goal: str,
    probability: float = 0.8,
    min_n: Count | None = None,
    max_n: Count | None = None,
    study: Study = STUDY,
    hypotheses: Hypotheses = HYPOTHESES,
    simulation: Simulation = SIMULATION,
    output: Showing = SHOWING,
) -> None:
    """The smallest study that reaches a goal with a given probability.

    fourfold sample-size two-means --truth d=0.5 --goal "p_below(0.05)"

    fourfold sample-size proportion --pilot "proportion 6 8" \\
        --goal "hdi_width(0.2)" --text

    Args:
        analysis: The analysis that the study will get.
        goal: p_below(0.05), bf_alternative(10), bf_null(10), prob_null_below(0.05), ci_width(0.2),
            "hdi_width(0.5, on=d)", rope_reject, rope_accept or rope_decided.
        probability: How likely the study must be to reach the goal.
        min_n: The smallest size to consider, per group.
        max_n: The largest.
    """
    wanted, given = parse_goal(goal, "--goal"), study.keywords(hypotheses.keywords())
    with simulation.keywords() as effort:
        found = ff.sample_size(
            _function(analysis),
            goal=wanted,
            probability=probability,
            min_n=min_n,
            max_n=max_n,
            **given,
            **effort,
        )
    output.show(found)


def _function(analysis: str) -> Any:
    return getattr(ff, analysis.replace("-", "_"))


def _rule_words() -> dict[str, Any]:
    goals = {name: getattr(ff.goals, name) for name in ff.goals.__all__ if name.islower()}
    return goals | {"when": ff.stop.when}


def _truth(words: Sequence[str]) -> Any:
    entries = [(name, parse_distribution(text, "--truth")) for name, text in map(named, words)]
    if any(name is None for name, _ in entries):
        raise InputError(f"--truth names each quantity, as in d=0.5; got {' '.join(words)!r:.200}.")
    return by_name(entries, "--truth")


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask: pip install "fourfold[dask]".') from None
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address!r:.200} did not answer: {error}") from None
    with client:
        yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]
