"""Running cases, and sorting what happens into answers, refusals and faults."""

import re
import signal
import time
import traceback
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from fourfold.errors import AccuracyError, InputError
from validation import generator
from validation.extremes import (
    counts,
    data,
    follow_ups,
    linear,
    means,
    meta,
    pictures,
    planning,
    texts,
)
from validation.extremes.cases import Case
from validation.extremes.reading import Fault, compare, read

_RESULTS = means.MAKERS | counts.MAKERS | linear.MAKERS | meta.MAKERS
MAKERS = _RESULTS | follow_ups.MAKERS | planning.MAKERS | pictures.makers_for(_RESULTS)

_BY_COST = {
    1500: "batch compare default_t",
    500: "proportion effect from_t rate two_rates",
    250: "mean two_means_equal from_r correlation correlation_matrix built_priors from_draws",
    150: "two_means paired_means regression from_f contingency anova_contrasts intentions",
    60: "anova meta two_proportions power power_of_models",
    40: "mean_robust paired_means_robust two_means_robust meta_means power_of_trials",
    20: "meta_binary meta_follow_ups sample_size plot",
    10: "report",
}
_COUNTS = {name: count for count, names in _BY_COST.items() for name in names.split()}
COUNTS = {name: _COUNTS[name] for name in MAKERS}
"""Inputs in a full run: fewer where each takes long."""

CPU_LIMIT = 10
_THOROUGH_EVERY = 8
_INTERNALS = re.compile(r"np\.(float|int|str)|<class | object at 0x|Traceback")


class OutOfTime(BaseException):
    """Not an ``Exception``, so that no handler in the library can take it for its own."""


class Outcome(NamedTuple):
    code: str
    seconds: float
    fault: tuple[str, str] | None = None
    """Its kind, and the details."""
    refusal: str | None = None
    error: float | None = None
    """Of log BF, if it was compared with mpmath."""
    unconverged: tuple[str, str] | None = None
    """Where an integral missed its error bound, so that the library gave no number."""


def sweep(analysis: str, indices: Iterable[int], seed: int = 0, exact: int = 0) -> list[Outcome]:
    """The first ``exact`` cases that have an independent model are compared with it."""
    outcomes = []
    for index in indices:
        case = (MAKERS | texts.MAKERS)[analysis](generator(analysis, seed, index))
        thorough = analysis in MAKERS and index % _THOROUGH_EVERY == 0
        outcomes.append(attempt(case, thorough, exact > 0))
        exact -= outcomes[-1].error is not None
    return outcomes


def attempt(case: Case, thorough: bool, exact: bool) -> Outcome:
    start, seconds, found = time.process_time(), None, {}
    previous = signal.signal(signal.SIGPROF, _time_up)
    signal.setitimer(signal.ITIMER_PROF, CPU_LIMIT)
    try:
        with warnings.catch_warnings(action="error"):
            result = data.run(case.code)
            read(result, thorough)
        seconds = time.process_time() - start
        signal.setitimer(signal.ITIMER_PROF, 20 * CPU_LIMIT)
        if case.verify:
            case.verify(result)
        if exact:
            errors = (compare(result[name], model) for name, model in case.exact.items())
            found["error"] = max(errors, default=None)
    except Fault as error:
        found["fault"] = error.args
    except AccuracyError as error:
        found["unconverged"] = _located(error)
    except InputError as error:
        if _INTERNALS.search(str(error)):
            found["fault"] = "a refusal shows Python's internals", str(error)
        else:
            found["refusal"] = str(error)
    except (Exception, OutOfTime) as error:
        found["fault"] = _located(error)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
    return Outcome(case.code, seconds or time.process_time() - start, **found)


def _time_up(*_: object) -> None:
    raise OutOfTime("out of CPU time")


def _located(error: BaseException) -> tuple[str, str]:
    """The kind of error with the innermost line of ours, and the calls that led there."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if "fourfold" in Path(frame.filename).parts] or frames
    path = " > ".join(dict.fromkeys(frame.name for frame in ours))
    kind = type(error).__name__
    if not isinstance(error, OutOfTime):
        kind += f" at {Path(ours[-1].filename).name}:{ours[-1].lineno}"
    return f"{kind} from {ours[0].name}", f"{str(error)[:90]} ({path})"
