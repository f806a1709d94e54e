"""Run topics, print their tables, and keep docs/speed.md current."""

import argparse
import contextlib
import importlib
import importlib.metadata
import os
import pkgutil
import platform
import re
import sys
import sysconfig
import tempfile
import time
import traceback
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numpy as np

from benchmarks.harness import Job, Peer, Timing, distance, time_library, time_process

PAGE = Path(__file__).parent.parent / "docs" / "speed.md"
START, END = "<!-- results: start -->", "<!-- results: end -->"
_FOURFOLD = Path(sysconfig.get_path("scripts")) / "fourfold"
_SEED = 20180201


class Row(NamedTuple):
    job: str
    size: str
    fourfold: str
    peer: str = "none"
    ratio: str = ""
    goal: str = ""
    error: str = ""
    memory: str = ""


_HEADINGS = ("Job", "Size", "fourfold", "Fastest peer", "Ratio", "Goal", "Error", "Peak memory")


class Rival(NamedTuple):
    """A peer's time for the whole job, with a mark if it was not measured as such."""

    peer: Peer
    timing: Timing
    mark: str = ""


def rows_of(job: Job, peers: Sequence[Peer], cpu: bool) -> Iterator[Row]:
    usual: dict[str, Rival] = {}
    for size in (job.size, 10 * job.size):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            data = job.make(size, np.random.default_rng([_SEED, size]))
            ours = time_library(job, data, cpu)
            rivals = [_rival(peer, data, size, usual, cpu) for peer in peers]
            usual = usual or {rival.peer.name: rival for rival in rivals}
            best = min(rivals, key=lambda rival: rival.timing.seconds, default=None)
            memory = _bytes(ours.peak_bytes)
            if job.memory_goal:
                limit = job.memory_goal(data)
                memory += f" (goal {_bytes(limit)}: {_verdict(ours.peak_bytes < limit)})"
            label = f"{size:,} {job.unit}"
            row = _compared(job.name, label, ours, best, job.goal)
            yield row._replace(error=_errors(job, data, ours, best), memory=memory)
            if job.command:
                whole = time_process([_FOURFOLD, *job.command(data)], cpu)
                started = [_started(rival, cpu) for rival in rivals]
                best = min(started, key=lambda rival: rival.timing.seconds, default=None)
                row = _compared("… on the command line", label, whole, best, job.command_goal)
                yield row._replace(memory=_bytes(whole.peak_bytes))


def _rival(peer: Peer, data: object, size: int, usual: dict[str, Rival], cpu: bool) -> Rival:
    if peer.usual_only and usual:
        earlier = usual[peer.name]
        mark = f"{earlier.mark} (at the smaller size)"
        return Rival(peer, earlier.timing._replace(answer={}), mark)
    fraction = peer.fraction(size) if callable(peer.fraction) else peer.fraction
    timing = peer.time(data, cpu)
    mark = f" (scaled from {100 * fraction:.2g}%)" if fraction < 1 else ""
    return Rival(peer, timing._replace(seconds=timing.seconds / fraction), mark)


def _started(rival: Rival, cpu: bool) -> Rival:
    seconds = rival.timing.seconds + _start_up(rival.peer.start, cpu)
    return rival._replace(timing=Timing(seconds, {}))


@cache
def _start_up(command: tuple[str, ...], cpu: bool) -> float:
    return time_process(command, cpu).seconds


def _compared(name: str, size: str, ours: Timing, best: Rival | None, goal: float | None) -> Row:
    if best is None:
        return Row(name, size, _seconds(ours.seconds))
    ratio = best.timing.seconds / ours.seconds
    return Row(
        name,
        size,
        _seconds(ours.seconds),
        f"{best.peer.name} {_seconds(best.timing.seconds)}{best.mark}",
        f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×",
        "" if goal is None else f"{goal:g}×: {_verdict(ratio >= goal)}",
    )


def _errors(job: Job, data: object, ours: Timing, best: Rival | None) -> str:
    theirs = best.timing.answer if best else {}
    if job.reference:
        truth = job.reference(data)
        gaps = {"{:.0e}": distance(ours.answer, truth), "(peer {:.0e})": distance(theirs, truth)}
    else:
        gaps = {"{:.0e} from the peer": distance(ours.answer, theirs)}
    return " ".join(form.format(gap) for form, gap in gaps.items() if gap is not None)


def _verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def _seconds(seconds: float) -> str:
    if seconds >= 100:
        return f"{seconds:,.0f} s"
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def _bytes(count: float) -> str:
    return f"{count / 1e6:,.0f} MB" if count >= 1e7 else f"{count / 1e6:.2g} MB"


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _machine() -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = (f"{name} {importlib.metadata.version(name)}" for name in ("numpy", "scipy"))
    return (
        f"{processor[1] if processor else platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, {', '.join(versions)}"
    )


def section(topic: ModuleType, arguments: argparse.Namespace, failed: list[str]) -> Iterator[str]:
    """The lines of a topic's part of the page, each as soon as it is known."""
    title, _, about = topic.__doc__.strip().partition("\n")
    yield from (f"### {title.rstrip('.')}", "", *([about.strip(), ""] if about else []))
    yield from (_line(_HEADINGS), _line(["---"] * len(_HEADINGS)))
    jobs = [job for job in topic.JOBS if arguments.match.lower() in job.name.lower()]
    for job in jobs:
        peers = [peer for peer in job.peers if arguments.peers and peer.versions() is not None]
        try:
            yield from map(_line, rows_of(job, peers, arguments.cpu))
        except Exception:
            traceback.print_exc()
            failed.append(job.name)
            yield _line(Row(job.name, "", "**failed**", ""))
    wanted = [peer for job in jobs for peer in job.peers if arguments.peers]
    versions = {part for peer in wanted for part in (peer.versions() or "").split(", ") if part}
    missing = {peer.name for peer in wanted if peer.versions() is None}
    note = f"{'CPU' if arguments.cpu else 'Elapsed'} time on {_machine()}."
    note += f" Peers: {', '.join(sorted(versions, key=str.lower))}." if versions else ""
    note += f" Not installed: {', '.join(sorted(missing))}." if missing else ""
    yield from ("", note, "")


def write(sections: dict[str, str]) -> None:
    """Replace these topics' sections of the page, and keep the others."""
    before, _, rest = PAGE.read_text(encoding="utf-8").partition(START)
    results, _, after = rest.partition(END)
    parts = re.split(r"<!-- topic: (\w+) -->\n", results)
    merged = dict(zip(parts[1::2], parts[2::2], strict=True)) | sections
    body = "".join(f"<!-- topic: {name} -->\n{merged[name]}" for name in topics() if name in merged)
    PAGE.write_text(f"{before}{START}\n{body}{END}{after}", encoding="utf-8")


def topics() -> list[str]:
    names = {module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])}
    return sorted(names - {"__main__", "harness"}, key=lambda name: (name != "core", name))


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(topics())}; all by default")
    parser.add_argument("--write", action="store_true", help="put the tables into docs/speed.md")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    parser.add_argument("--match", default="", help="run only jobs whose name holds this")
    parser.add_argument("--no-peers", dest="peers", action="store_false", help="time fourfold only")
    arguments = parser.parse_args()
    if unknown := set(arguments.topics) - set(topics()):
        parser.error(f"no topic {unknown.pop()!r}; the topics are {', '.join(topics())}")
    if arguments.write and (arguments.match or not arguments.peers):
        parser.error("--write needs whole topics with their peers")
    failed: list[str] = []
    for name in arguments.topics or topics():
        topic, start, text = importlib.import_module(f"benchmarks.{name}"), time.monotonic(), ""
        if not hasattr(topic, "JOBS"):
            continue
        for line in section(topic, arguments, failed):
            print(line, flush=True)
            text += f"{line}\n"
        print(f"{name} took {time.monotonic() - start:.0f} s\n", file=sys.stderr)
        if arguments.write:
            write({name: text})
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
