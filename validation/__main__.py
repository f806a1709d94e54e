"""Calibrate every analysis on simulated data, or sweep it with awkward input."""

import argparse
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from validation.calibration import SIMULATORS
from validation.calibration.checks import FAILS_BELOW, calibrate
from validation.extremes.sweep import MAKERS, sweep

PAGE = Path(__file__).parent.parent / "docs" / "validation.md"
HEADINGS = {
    "calibrate": ("Analysis", "Parameter", "Data sets", "HDI", "Ranks", "P(null)", "CI", "Least p"),
    "extremes": (
        "Analysis",
        "Inputs",
        "Refused",
        "Faults",
        "Slowest",
        "With mpmath",
        "Worst error",
    ),
}
Rows = list[tuple[object, ...]]


def calibration_rows(name: str, arguments: argparse.Namespace) -> tuple[Rows, bool]:
    checks = calibrate(name, SIMULATORS[name], arguments.count, arguments.seed)
    rows: Rows = []
    for parameter in dict.fromkeys(check.parameter for check in checks):
        own = {check.kind: check for check in checks if check.parameter == parameter}
        cells = [f"{own[k].observed:.1%}" if k in own else "" for k in HEADINGS["calibrate"][3:7]]
        least = min(check.p for check in own.values())
        verdict = f"{least:.2g}" if least >= FAILS_BELOW else f"**{least:.0e}, failed**"
        rows.append((name, parameter, f"{arguments.count:,}", *cells, verdict))
    return rows, any(check.failed for check in checks)


def extremes_rows(name: str, arguments: argparse.Namespace) -> tuple[Rows, bool]:
    outcomes = sweep(name, range(arguments.count), arguments.seed, arguments.exact)
    faults, refusals = defaultdict(list), defaultdict(list)
    for outcome in outcomes:
        if outcome.fault:
            faults[outcome.fault[0]].append((outcome.code, outcome.fault[1]))
        elif outcome.refusal:
            refusals[re.sub(r"[-\d.e+]*\d", "#", outcome.refusal)[:40]].append(
                (outcome.code, outcome.refusal)
            )
    for line in _examples("FAULT", faults, 2):
        print(line, file=sys.stderr)
    for line in _examples("Refused", refusals, 1) if arguments.refusals else ():
        print(line, file=sys.stderr)
    errors = [outcome.error for outcome in outcomes if outcome.error is not None]
    row = (
        name,
        f"{len(outcomes):,}",
        sum(map(len, refusals.values())),
        sum(map(len, faults.values())),
        f"{max(outcome.seconds for outcome in outcomes):.2g} s",
        len(errors) or "",
        f"{max(errors):.0e}" if errors else "",
    )
    return [row], bool(faults)


def _examples(word: str, by_kind: dict[str, list[tuple[str, str]]], most: int) -> Iterator[str]:
    for kind, found in by_kind.items():
        yield f"{word} ({len(found)}): {kind}"
        for code, details in sorted(found, key=lambda pair: len(pair[0]))[:most]:
            yield f"    {code}\n        {details}"


def _line(cells: tuple[object, ...]) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def _head(command: str) -> list[str]:
    return [_line(HEADINGS[command]), _line(("---",) * len(HEADINGS[command]))]


def write(command: str, order: list[str], name: str, lines: list[str]) -> None:
    """Replace one analysis's rows in the page's table for this command."""
    start, end = f"<!-- {command}: start -->\n", f"<!-- {command}: end -->"
    before, _, rest = PAGE.read_text(encoding="utf-8").partition(start)
    table, _, after = rest.partition(end)
    rows = _head(command)
    for each in order:
        kept = [line for line in table.splitlines() if line.startswith(f"| {each} |")]
        rows += lines if each == name else kept
    body = "\n".join(rows)
    PAGE.write_text(f"{before}{start}\n{body}\n\n{end}{after}", encoding="utf-8")


def main() -> int:
    parser = argparse.ArgumentParser("python -m validation", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    for command, known, count, rows in (
        ("calibrate", SIMULATORS, 2000, calibration_rows),
        ("extremes", MAKERS, 500, extremes_rows),
    ):
        own = commands.add_parser(command)
        own.add_argument("analyses", nargs="*", help=f"any of {', '.join(known)}; all by default")
        own.add_argument("--count", type=int, default=count, help=f"for each analysis ({count})")
        own.add_argument("--seed", type=int, default=0)
        own.add_argument("--write", action="store_true", help="put the rows in docs/validation.md")
        own.set_defaults(known=list(known), rows=rows)
    own.add_argument("--exact", type=int, default=25, help="how many to compare with mpmath (25)")
    own.add_argument("--refusals", action="store_true", help="show each kind of refusal")
    arguments = parser.parse_args()
    if unknown := set(arguments.analyses) - set(arguments.known):
        parser.error(f"no analysis {unknown.pop()!r}; there are {', '.join(arguments.known)}")
    if arguments.count < 1:
        parser.error("--count must be at least 1")
    print(*_head(arguments.command), sep="\n", flush=True)
    failed = False
    for name in arguments.analyses or arguments.known:
        rows, faulty = arguments.rows(name, arguments)
        failed |= faulty
        print(*map(_line, rows), sep="\n", flush=True)
        if arguments.write:
            write(arguments.command, arguments.known, name, list(map(_line, rows)))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
