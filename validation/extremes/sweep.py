"""Running cases, and sorting what happens into answers, refusals and faults."""

import signal
import time
import traceback
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from fourfold.errors import AccuracyError, InputError
from validation import generator
from validation.extremes import counts, data, follow_ups, linear, means, meta
from validation.extremes.cases import Case
from validation.extremes.reading import Fault, compare, read

MAKERS = means.MAKERS | counts.MAKERS | linear.MAKERS | meta.MAKERS | follow_ups.MAKERS
CPU_LIMIT = 10
_THOROUGH_EVERY = 5


class Outcome(NamedTuple):
    code: str
    seconds: float
    fault: tuple[str, str] | None = None
    """Its kind, and the details."""
    refusal: str | None = None
    error: float | None = None
    """Of log BF, if it was compared with mpmath."""


def sweep(analysis: str, indices: Iterable[int], seed: int = 0, exact: int = 0) -> list[Outcome]:
    """The first ``exact`` cases that have an independent model are compared with it."""
    outcomes = []
    for index in indices:
        case = MAKERS[analysis](generator(analysis, seed, index))
        outcomes.append(attempt(case, index % _THOROUGH_EVERY == 0, exact > 0))
        exact -= outcomes[-1].error is not None
    return outcomes


def attempt(case: Case, thorough: bool, exact: bool) -> Outcome:
    start, fault, refusal, errors, seconds = time.process_time(), None, None, [], None
    previous = signal.signal(signal.SIGPROF, _time_up)
    signal.setitimer(signal.ITIMER_PROF, CPU_LIMIT)
    try:
        with warnings.catch_warnings(action="error"):
            result = eval(case.code, dict(vars(data)))
            read(result, thorough)
        seconds = time.process_time() - start
        signal.setitimer(signal.ITIMER_PROF, 20 * CPU_LIMIT)
        if exact:
            errors = [compare(result[name], model) for name, model in case.exact.items()]
    except Fault as error:
        fault = error.args
    except Exception as error:
        if isinstance(error, InputError) and not isinstance(error, AccuracyError):
            refusal = str(error)
        else:
            fault = _located(error)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
    seconds = seconds or time.process_time() - start
    return Outcome(case.code, seconds, fault, refusal, max(errors, default=None))


def _time_up(*_: object) -> None:
    raise TimeoutError("out of CPU time")


def _located(error: Exception) -> tuple[str, str]:
    """The kind of error with the innermost line of ours, and the calls that led there."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if "fourfold" in Path(frame.filename).parts] or frames
    path = " > ".join(dict.fromkeys(frame.name for frame in ours))
    kind = type(error).__name__
    if not isinstance(error, TimeoutError):
        kind += f" at {Path(ours[-1].filename).name}:{ours[-1].lineno}"
    return f"{kind} from {ours[0].name}", f"{str(error)[:90]} ({path})"
