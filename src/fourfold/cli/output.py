"""The options that say what to print and save, and which follow-ups to add."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Group, Parameter

from fourfold.cli.analysis import parse_goal, parse_stopping
from fourfold.cli.arguments import Count, File, Words
from fourfold.cli.distributions import parse_distribution
from fourfold.cli.notation import by_name, fraction, named
from fourfold.errors import InputError
from fourfold.files.writing import check_target, table_delimiter, write_table
from fourfold.inference.hypotheses import outside
from fourfold.inference.result import Result
from fourfold.inference.side_by_side import side_by_side
from fourfold.inference.view import View

_FOLLOW_UP = Parameter(group=Group("Follow-ups", sort_key=2))


@Parameter(name="*", group=Group("Output", sort_key=3))
@dataclass(frozen=True, kw_only=True)
class Saving:
    """What can be done with any result, plan or table."""

    json: bool = False
    "Print everything as JSON, unrounded."

    plot: File = None
    "Save a figure as .png, .svg or .pdf."

    plot_kind: str | None = None
    "Which figure, where there are several."

    table: File = None
    "Save the numbers as .csv or .tsv, unrounded."

    report: File = None
    "Write a self-contained .html report."

    def __post_init__(self) -> None:
        # Refused now, a mistyped name does not cost the wait for the result.
        if len(set(map(check_target, self._files))) < len(self._files):
            raise InputError("--plot, --table and --report each need a file of their own.")
        if self.plot_kind and not self.plot:
            raise InputError("--plot-kind needs --plot, the file to save the figure in.")
        if self.table:
            table_delimiter(self.table)

    @property
    def _files(self) -> list[str]:
        return [file for file in (self.plot, self.table, self.report) if file is not None]

    def show(self, result: Result | View, extras: Mapping[str, Any] | None = None) -> None:
        """Save and print a result, with any further results or views by name."""
        self._save(result, extras or {})
        self._print(result, extras or {}, str(result))

    def _print(self, result: Result | View, extras: Mapping[str, Any], text: str) -> None:
        if self.json:
            print_json(result.to_dict() | {name: view.to_dict() for name, view in extras.items()})
        else:
            print(text, *extras.values(), sep="\n\n")

    def _save(
        self, result: Result | View, extras: Mapping[str, Any], parameter: str | None = None
    ) -> None:
        """The figure and the table are the follow-up's, if there is one."""
        # By now the data have been read, so an input among these is known.
        for file in self._files:
            check_target(file)
        if len(extras) > 1 and (self.plot or self.table):
            raise InputError(
                f"--plot and --table save one thing, but {' and '.join(extras)} were asked for. "
                "Ask for one at a time, or use --report or --json."
            )
        subject = next(iter(extras.values()), result)
        if self.plot:
            from fourfold.plots import plot

            if parameter and isinstance(subject, Result) and not extras:
                plot(subject[parameter], self.plot_kind, path=self.plot)
            else:
                plot(subject, self.plot_kind, path=self.plot)
        if self.table:
            write_table(self._frame(subject), self.table)
        if self.report:
            from fourfold.reporting import report

            report([result, *extras.values()] if extras else result, self.report)
        for file in self._files:
            print(f"Wrote {file}", file=sys.stderr)

    def _frame(self, subject: Result | View) -> Any:
        return subject.to_frame()


@Parameter(name="*", group=Group("Output", sort_key=3))
@dataclass(frozen=True, kw_only=True)
class Output(Saving):
    """What can be done with the result of an analysis."""

    table_name: str | None = None
    "Save one of the result's further tables, by its title."

    text: bool = False
    "Print a paragraph for a manuscript."

    parameter: str | None = None
    "The parameter to show, plot and follow up, if not the main one."

    verbal: bool = False
    'Add a word, such as "strong", for the size of the Bayes factor.'

    compare: Annotated[Words, _FOLLOW_UP] = ()
    'Weigh hypotheses: none=0 "small=(-0.1, 0.1)" "large=outside(-0.1, 0.1)" "mine=norm(1, 1)".'

    prior_probabilities: Annotated[Words, _FOLLOW_UP] = ()
    "Of the hypotheses compared: none=0.5 small=0.5. Equal unless given."

    sensitivity: Annotated[bool, _FOLLOW_UP] = False
    "How the conclusions move with the prior."

    sequence: Annotated[bool, _FOLLOW_UP] = False
    "The Bayes factor and HDI after each observation."

    every: Annotated[Count | None, _FOLLOW_UP] = None
    "The number of observations from one step of the sequence to the next."

    rule: Annotated[str | None, _FOLLOW_UP] = None
    'Where the sequence would have stopped: "when(bf_alternative(10), bf_null(10), min_n=20)".'

    check: Annotated[bool, _FOLLOW_UP] = False
    "How well the model fits at all."

    intentions: Annotated[Words, _FOLLOW_UP] = ()
    'The same data under several intentions: fixed successes "duration(24)" "other_tests(1)".'

    def show(self, result: Result | View, extras: Mapping[str, Any] | None = None) -> None:
        assert isinstance(result, Result)
        if self.json and self.text:
            raise InputError("--json and --text each replace the printed result. Choose one.")
        if self.table_name and not self.table:
            raise InputError("--table-name needs --table, the file to save the table in.")
        extras = {**(extras or {}), **self._follow_ups(result)}
        self._save(result, extras, self.parameter)
        write = result.text if self.text else result.summary
        self._print(result, extras, "" if self.json else write(self.parameter, self.verbal))

    def _follow_ups(self, result: Result) -> dict[str, View]:
        chosen = result[self.parameter] if self.parameter else result.main
        # A result's own methods trace the answer to its call, and an ANOVA's cover every term.
        asked = chosen if self.parameter else result
        views: dict[str, View] = {}
        if self.compare or self.prior_probabilities:
            weights = _probabilities(self.prior_probabilities)
            views["compare"] = asked.compare(_hypotheses(self.compare), weights)
        if self.sensitivity:
            views["sensitivity"] = asked.sensitivity()
        if self.sequence or self.rule or self.every is not None:
            if chosen is not result.main:
                raise InputError(f"--sequence follows {result.main.name}. Leave out --parameter.")
            rule = parse_goal(self.rule, "--rule") if self.rule else None
            views["sequence"] = result.sequence(rule, 1 if self.every is None else self.every)
        if self.check:
            views["check"] = result.check()
        if self.intentions:
            views["intentions"] = side_by_side(chosen, _intentions(self.intentions))
        return views

    def _frame(self, subject: Result | View) -> Any:
        if self.table_name is None:
            return subject.to_frame()
        tables = subject.tables() if isinstance(subject, Result) else {}
        for title, table in tables.items():
            if title.casefold().startswith(self.table_name.casefold()):
                return table
        titles = ", ".join(map(repr, tables)) or "none"
        raise InputError(f"There is no table {self.table_name!r}. This result has {titles}.")


SAVING, OUTPUT = Saving(), Output()


def print_json(content: object) -> None:
    print(json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False))


def _hypotheses(texts: Sequence[str]) -> dict[str, Any]:
    entries = [
        (name or text, parse_distribution(text, "--compare", {"outside": outside}))
        for name, text in map(named, texts)
    ]
    return dict(by_name(entries, "--compare") or {})


def _probabilities(texts: Sequence[str]) -> dict[str, float] | None:
    entries = [(name, fraction(text)) for name, text in map(named, texts)]
    if any(None in entry for entry in entries):
        raise InputError(
            "--prior-probabilities takes a name and a number for each, as in none=0.5."
        )
    return dict(by_name(entries, "--prior-probabilities")) if entries else None


def _intentions(texts: Sequence[str]) -> dict[str, Any]:
    extras = {"other_tests": lambda count: {"other_tests": count}}
    return {
        name or text: parse_stopping(text, "--intentions", extras)
        for name, text in map(named, texts)
    }
