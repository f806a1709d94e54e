"""Calibrate every analysis, sweep it with awkward input, or give the parsers garbled text."""

import argparse
import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from validation import calibration
from validation.calibration.checks import FAILS_BELOW, calibrate
from validation.extremes import sweep, texts

PAGE = Path(__file__).parent.parent / "docs" / "validation.md"
_CHECKS = ("HDI", "Ranks", "P(null)", "CI")

Rows = list[tuple[object, ...]]


class Command(NamedTuple):
    headings: tuple[str, ...]
    counts: Mapping[str, int]
    """Of a full run, by analysis."""
    rows: Callable[[str, int, argparse.Namespace], tuple[Rows, bool]]
    """An analysis's part of the table, and whether it failed."""


def calibration_rows(name: str, count: int, arguments: argparse.Namespace) -> tuple[Rows, bool]:
    checks = calibrate(name, calibration.SIMULATORS[name], count, arguments.seed)
    rows: Rows = []
    for parameter in dict.fromkeys(check.parameter for check in checks):
        own = {check.kind: check for check in checks if check.parameter == parameter}
        cells = [str(own.get(kind, "")) for kind in _CHECKS]
        least = min(check.p for check in own.values())
        verdict = f"{least:.2g}" if least >= FAILS_BELOW else f"**{least:.1g}, failed**"
        seen = max(check.count for check in own.values())
        rows.append((name, parameter, f"{seen:,}", *cells, verdict))
    return rows, any(check.failed for check in checks)


def extremes_rows(name: str, count: int, arguments: argparse.Namespace) -> tuple[Rows, bool]:
    outcomes = sweep.sweep(name, range(count), arguments.seed, arguments.exact)
    faults, unconverged, refusals = (defaultdict(list) for _ in range(3))
    for outcome in outcomes:
        if outcome.fault:
            faults[outcome.fault[0]].append((outcome.code, outcome.fault[1]))
        elif outcome.unconverged:
            unconverged[outcome.unconverged[0]].append((outcome.code, outcome.unconverged[1]))
        elif outcome.refusal:
            kind = re.sub(r"[-\d.e+]*\d|'.*'", "#", outcome.refusal)[:40]
            refusals[kind].append((outcome.code, outcome.refusal))
    _show("FAULT", faults, 3)
    _show("Not converged", unconverged, 3)
    if arguments.refusals:
        _show("Refused", refusals, 1)
    errors = [outcome.error for outcome in outcomes if outcome.error is not None]
    row = (
        name,
        f"{count:,}",
        *(f"{sum(map(len, kinds.values())):,}" for kinds in (refusals, unconverged, faults)),
        f"{max(outcome.seconds for outcome in outcomes):.2g} s",
        len(errors) or "",
        f"{max(errors):.0e}" if errors else "",
    )
    return [row[: len(COMMANDS[arguments.command].headings)]], bool(faults)


def _show(word: str, by_kind: dict[str, list[tuple[str, str]]], most: int) -> None:
    """The shortest examples of each kind."""
    for kind, found in by_kind.items():
        print(f"{word} ({len(found)}): {kind}", file=sys.stderr)
        for code, details in sorted(found, key=lambda pair: len(pair[0]))[:most]:
            print(f"    {code}\n        {details}", file=sys.stderr)


_OUTCOMES = ("Inputs", "Refused", "Not converged", "Faults", "Slowest")
COMMANDS = {
    "calibrate": Command(
        ("Analysis", "Parameter", "Data sets", *_CHECKS, "Least p"),
        dict.fromkeys(calibration.SIMULATORS, 2000),
        calibration_rows,
    ),
    "extremes": Command(
        ("Analysis", *_OUTCOMES, "With mpmath", "Worst error"), sweep.COUNTS, extremes_rows
    ),
    "fuzz": Command(("Parser", *_OUTCOMES), dict.fromkeys(texts.MAKERS, 2000), extremes_rows),
}


def _line(cells: tuple[object, ...]) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def _head(command: str) -> list[str]:
    headings = COMMANDS[command].headings
    return [_line(headings), _line(("---",) * len(headings))]


def write(page: Path, command: str, name: str, lines: list[str]) -> None:
    """Replace one analysis's rows in the page's table for this command."""
    start, end = f"<!-- {command}: start -->\n", f"<!-- {command}: end -->"
    before, _, rest = page.read_text(encoding="utf-8").partition(start)
    table, _, after = rest.partition(end)
    rows = _head(command)
    for each in COMMANDS[command].counts:
        kept = [line for line in table.splitlines() if line.startswith(f"| {each} |")]
        rows += lines if each == name else kept
    body = "\n".join(rows)
    page.write_text(f"{before}{start}\n{body}\n\n{end}{after}", encoding="utf-8")


def _arguments(words: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m validation", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, command in COMMANDS.items():
        own = commands.add_parser(name)
        own.add_argument("names", nargs="*", help=f"{', '.join(command.counts)}; all by default")
        own.add_argument("--count", type=int, help="for each, in place of the full run's")
        own.add_argument("--seed", type=int, default=0)
        own.add_argument("--write", action="store_true", help="put the rows in docs/validation.md")
        if name != "calibrate":
            own.add_argument("--refusals", action="store_true", help="show each kind of refusal")
            own.set_defaults(exact=0)
        if name == "extremes":
            own.add_argument("--exact", type=int, default=10, help="cases for mpmath, of each (10)")
    arguments = parser.parse_args(words)
    known = COMMANDS[arguments.command].counts
    if unknown := [name for name in arguments.names if name not in known]:
        parser.error(f"no {unknown[0]!r}; there are {', '.join(known)}")
    if arguments.count is not None and arguments.count < 1:
        parser.error("--count must be at least 1")
    return arguments


def main(words: list[str] | None = None) -> int:
    arguments = _arguments(words)
    command, failed = COMMANDS[arguments.command], False
    print(*_head(arguments.command), sep="\n", flush=True)
    for name in arguments.names or command.counts:
        rows, faulty = command.rows(name, arguments.count or command.counts[name], arguments)
        failed |= faulty
        print(*map(_line, rows), sep="\n", flush=True)
        if arguments.write:
            write(PAGE, arguments.command, name, list(map(_line, rows)))
    print(f"{time.process_time():.0f} s of CPU time", file=sys.stderr)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
