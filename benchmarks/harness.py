"""What a benchmark is made of, and how it is timed.

Every other module of this package that has a list ``JOBS`` is a topic. The first line of its
docstring heads its table, and the rest is printed above it: say there what is compared::

    JOBS = [
        Job(
            "Two means, all four cells",
            size=50, unit="per group", goal=2,
            make=lambda size, rng: pd.DataFrame(...),
            library=lambda data: {"log_bf10": ff.two_means("y ~ g", data).evidence.log_bf10},
            command=lambda data: ["two-means", csv(data), "y ~ g"],
            reference=lambda data: {"log_bf10": ...},
            peers=[
                python_peer("pingouin", ["pingouin"], run_pingouin),
                r_peer("BayesFactor", ["BayesFactor"], "list(log_bf10 = ...)", inputs),
            ],
        )
    ]

Results are lazy, so ``library`` must read every cell that the peer computes. Import a peer inside
its function, so that the topic loads without it. JAGS is an ``r_peer`` that needs ``rjags``.

All topics together, with every peer, should take about ten minutes on two cores. Starting R or
PyMC takes seconds each time. Shorten a slow peer with ``fraction`` or ``usual_only``. While writing
a topic on a busy machine, use ``python -m benchmarks TOPIC --cpu --match WORD --no-peers``.
"""

import importlib
import importlib.metadata
import importlib.util
import json
import resource
import shutil
import statistics
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

Answer = Mapping[str, Any]
"""Numbers or arrays by name. Accuracy is judged on the names that two answers share."""

_REPEAT_FOR = 0.25
_TOO_SLOW_TO_REPEAT = 2.0

# A child's peak memory starts from its parent's, so commands are started by a small process.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""

_R_FRAME = """
suppressMessages(for (name in c({packages})) library(name, character.only = TRUE))
input <- lapply(jsonlite::fromJSON("input.json"), function(x)
    if (is.list(x)) as.data.frame(x, stringsAsFactors = TRUE) else x)
job <- function() {{ {code} }}
now <- function() {clock}
times <- c()
set.seed(1)
repeat {{
    start <- now(); answer <- job(); times <- c(times, now() - start)
    if (times[1] > {too_slow} || sum(times[-1]) > {repeat_for}) break
}}
seconds <- if (length(times) > 1) mean(times[-1]) else times
jsonlite::write_json(list(seconds = seconds, answer = answer), "output.json", digits = NA)
"""


class Timing(NamedTuple):
    seconds: float
    answer: Answer
    peak_bytes: float | None = None


@dataclass(frozen=True)
class Peer:
    """Other software that does the same job. Make one with ``python_peer`` or ``r_peer``."""

    name: str
    versions: Callable[[], str | None]
    """Of the packages that it needs; ``None`` if one is not installed."""
    start: tuple[str, ...]
    """A command that loads it and stops. Its time is added in the command line's row."""
    time: Callable[[Any, bool], Timing]
    fraction: float | Callable[[int], float] = 1.0
    """The share of the job that it is given, perhaps by size. Its time is scaled to the whole."""
    usual_only: bool = False
    """Run it at the usual size alone, and take that time as a lower bound at the larger one."""


@dataclass(frozen=True)
class Job:
    """One task, timed at ``size`` and at ten times that."""

    name: str
    size: int
    unit: str
    make: Callable[[int, np.random.Generator], Any]
    """Builds the input, untimed, in a temporary working folder where it may write files."""
    library: Callable[[Any], Answer | None]
    goal: float | None = None
    """How many times faster than the fastest peer: 10 if the job is heavy, 2 if it is light."""
    peers: Sequence[Peer] = ()
    command: Callable[[Any], Sequence[object]] | None = None
    """The arguments of ``fourfold``, for the same input."""
    command_goal: float = 2
    reference: Callable[[Any], Answer] | None = None
    """An independent answer. Without one, the distance from the peer's answer is shown."""
    memory_goal: Callable[[Any], float] | None = None
    """The most bytes that the library call may allocate."""


def python_peer(
    name: str, modules: Sequence[str], run: Callable[[Any], Answer | None], **options: Any
) -> Peer:
    """A function of the input. ``modules`` are imported before the clock starts."""

    def timed(data: Any, cpu: bool) -> Timing:
        for module in modules:
            importlib.import_module(module)
        return time_call(partial(run, data), cpu)

    start = (sys.executable, "-c", f"import {', '.join(modules)}")
    return Peer(name, partial(_python_versions, tuple(modules)), start, timed, **options)


def r_peer(
    name: str,
    packages: Sequence[str],
    code: str,
    inputs: Callable[[Any], Mapping[str, Any]],
    **options: Any,
) -> Peer:
    """R code that reads ``input$name`` and ends in a named list of numbers. R times it.

    ``inputs`` gives numbers, arrays and DataFrames by name; columns of text become factors.
    """
    quoted = ", ".join(map(json.dumps, packages))

    def timed(data: Any, cpu: bool) -> Timing:
        Path("input.json").write_text(json.dumps(inputs(data), default=_plain))
        script = _R_FRAME.format(
            packages=quoted,
            code=f"\n{code}\n",
            clock="sum(proc.time()[-3])" if cpu else "proc.time()[[3]]",
            too_slow=_TOO_SLOW_TO_REPEAT,
            repeat_for=_REPEAT_FOR,
        )
        Path("peer.R").write_text(script)
        _run(["Rscript", "peer.R"])
        output = json.loads(Path("output.json").read_text())
        return Timing(output["seconds"][0], output["answer"] or {})

    start = ("Rscript", "-e", "; ".join(f"library({package})" for package in packages) or "0")
    return Peer(name, partial(_r_versions, tuple(packages)), start, timed, **options)


def csv(table: Any, name: str = "data.csv") -> str:
    """Write a DataFrame, or a dict of columns, to the working folder and return its name."""
    pd.DataFrame(table).to_csv(name, index=False)
    return name


def time_call(call: Callable[[], Answer | None], cpu: bool) -> Timing:
    """The median of repeats after a first call, or that call alone if it is slow."""
    clock = _cpu_clock if cpu else time.perf_counter
    times: list[float] = []
    while not times or (times[0] < _TOO_SLOW_TO_REPEAT and sum(times[1:]) < _REPEAT_FOR):
        start = clock()
        answer = call()
        times.append(clock() - start)
    return Timing(statistics.median(times[1:] or times), answer or {})


def time_library(job: Job, data: Any, cpu: bool) -> Timing:
    """Memory is traced in a call of its own, since tracing slows Python down."""
    timing = time_call(partial(job.library, data), cpu)
    tracemalloc.start()
    try:
        job.library(data)
        return timing._replace(peak_bytes=tracemalloc.get_traced_memory()[1])
    finally:
        tracemalloc.stop()


def time_process(arguments: Sequence[object], cpu: bool) -> Timing:
    """A whole process, start-up included: the faster of two runs, or one if it is slow."""
    runs: list[Timing] = []
    while not runs or (len(runs) < 2 and runs[0].seconds < _TOO_SLOW_TO_REPEAT):
        printed = _run([sys.executable, "-S", "-c", _LAUNCHER, *map(str, arguments)])
        wall, busy, kibibytes = map(float, printed.split())
        runs.append(Timing(busy if cpu else wall, {}, 1024 * kibibytes))
    return min(runs, key=lambda run: run.seconds)


def distance(answer: Answer, truth: Answer) -> float | None:
    """The largest absolute difference. Of a longer array, the leading values are compared."""
    gaps = []
    for name in answer.keys() & truth.keys():
        found, right = (np.ravel(np.asarray(side[name], dtype=float)) for side in (answer, truth))
        shared = min(len(found), len(right))
        gaps.append(np.abs(found[:shared] - right[:shared]).max())
    return float(np.max(gaps)) if gaps else None


def _cpu_clock() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _run(arguments: Sequence[str]) -> str:
    done = subprocess.run(arguments, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{arguments[0]} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def _plain(value: Any) -> Any:
    return value.to_dict("list") if isinstance(value, pd.DataFrame) else value.tolist()


@cache
def _python_versions(modules: tuple[str, ...]) -> str | None:
    packages = [module.partition(".")[0] for module in modules]
    if not all(map(importlib.util.find_spec, packages)):
        return None
    distributions = _distributions()
    names = dict.fromkeys(name for package in packages for name in distributions.get(package, []))
    return ", ".join(f"{name} {importlib.metadata.version(name)}" for name in names)


_distributions = cache(importlib.metadata.packages_distributions)


@cache
def _r_versions(packages: tuple[str, ...]) -> str | None:
    if not shutil.which("Rscript"):
        return None
    lines = ['invisible(packageVersion("jsonlite"))', 'cat("R", format(getRversion()))']
    lines += [f'cat(", {name}", format(packageVersion("{name}")))' for name in packages]
    done = subprocess.run(["Rscript", "-e", "; ".join(lines)], capture_output=True, text=True)
    return None if done.returncode else done.stdout
