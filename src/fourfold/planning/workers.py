"""Running a job's batches here, on the local cores, or on someone's executor.

Batches are added up in their own order, wherever they ran, so the number of workers changes
nothing. A run that is cut short keeps an unbroken first stretch, which slow studies are not
missing from.
"""

import contextlib
import math
import pickle
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from fourfold.errors import InputError
from fourfold.inference.options import checked_count, checked_number
from fourfold.planning.simulation import Job, Tally

MOST_RUNS = 10**9

_SECONDS_TO_START_A_POOL = 2.0
_SECONDS_TO_JUDGE_BY = 0.2
_SECONDS_BEFORE_A_BAR = 0.5
_MOST_IN_FLIGHT = 512
_LEAST_RUNS_FOR_PRECISION = 100
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Effort:
    """Stop after ``runs``, or sooner once every Monte Carlo error is within ``precision``."""

    runs: int
    precision: float | None = None

    @classmethod
    def read(cls, runs: object, precision: object, usual: "Effort") -> "Effort":
        if runs is None and precision is None:
            return usual
        wanted = None if precision is None else checked_number("precision", precision, (2e-5, 0.5))
        most = MOST_RUNS if runs is None else checked_count("runs", runs, least=1)
        if most > MOST_RUNS:
            raise InputError(f"runs is {most}, past the limit of {MOST_RUNS}.")
        return cls(most, wanted)

    def needed(self, tally: Tally | None) -> int:
        """How many runs it now looks like taking."""
        if self.precision is None:
            return self.runs
        if tally is None or tally.runs < _LEAST_RUNS_FOR_PRECISION:
            return min(self.runs, _LEAST_RUNS_FOR_PRECISION)
        excess = float(tally.errors.max(initial=0)) / self.precision
        return min(self.runs, math.ceil(tally.runs * excess**2))


@dataclass
class Workers(contextlib.ExitStack):
    """With no executor, a pool of processes starts once a job is long enough to repay it."""

    executor: Executor | None = None
    processes: int | None = None
    _in_flight: int = field(default=_MOST_IN_FLIGHT, init=False)

    def __post_init__(self) -> None:
        super().__init__()
        if self.executor is not None and not isinstance(self.executor, Executor):
            raise InputError(
                "executor must be a concurrent.futures executor, such as a Dask client's "
                f"get_executor(); got {self.executor!r:.60}."
            )
        if self.processes is not None:
            self.processes = checked_count("workers", self.processes, least=1)
            if self.executor is not None or self.processes > 1024:
                raise InputError("workers is for the local cores: at most 1024, and no executor.")

    def run(self, job: Job, effort: Effort) -> tuple[Tally, bool]:
        """The tally, and whether Ctrl-C cut it short."""
        tally: Tally | None = None
        label = "Simulating" if job.schedule.rule else f"Simulating n = {job.schedule.looks[0][0]}"
        batches = self._batches(job, effort.runs, lambda: effort.needed(tally))
        try:
            with contextlib.closing(batches), _progress(label) as show:
                for batch in batches:
                    tally = tally + batch if tally else batch
                    if tally.runs >= effort.needed(tally):
                        break
                    show(tally.runs, effort.needed(tally))
        except KeyboardInterrupt:
            if tally is None:
                raise
        assert tally is not None
        return tally, tally.runs < effort.needed(tally)

    def _batches(self, job: Job, most: int, needed: Callable[[], int]) -> Generator[Tally]:
        size, sent, seconds = job.batch_size, 0, 0.0
        while self.executor is None:
            start = time.perf_counter()
            yield job(sent // size, min(size, most - sent))
            # The first batch pays for imports and for tables that later ones reuse.
            seconds += time.perf_counter() - start if sent else 0
            sent += size
            ahead = seconds / max(sent - size, 1) * (needed() - sent)
            if seconds > _SECONDS_TO_JUDGE_BY and ahead > 2 * _SECONDS_TO_START_A_POOL:
                self._start_pool(job)
        packed, pending = _packed(job), deque[Future[Tally]]()
        try:
            while True:
                while sent < needed() and len(pending) < self._in_flight:
                    runs = min(size, most - sent)
                    pending.append(self.executor.submit(_run_batch, packed, sent // size, runs))
                    sent += size
                tally = pending[0].result()
                pending.popleft()
                yield tally
        finally:
            for future in pending:
                future.cancel()

    def _start_pool(self, job: Job) -> None:
        import loky

        self.processes = self.processes or loky.cpu_count()
        if self.processes == 1:
            return
        try:
            _packed(job)
        except InputError:
            self.processes = 1
            return
        # Unlike the standard pool, loky's never reruns the user's script in its workers.
        pool = loky.ProcessPoolExecutor(
            self.processes,
            initializer=signal.signal,
            initargs=(signal.SIGINT, signal.SIG_IGN),
            env=_ONE_THREAD,
        )
        self.callback(pool.shutdown, kill_workers=True)
        self.executor, self._in_flight = pool, 3 * self.processes


def _packed(job: Job) -> bytes:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(job))
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"The study cannot be sent to an executor: {error}. Leave executor out."
        ) from None


@lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> Job:
    job: Job = pickle.loads(packed)
    return job


def _run_batch(packed: bytes, batch: int, runs: int) -> Tally:
    return _unpacked(packed)(batch, runs)


@contextlib.contextmanager
def _progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on the terminal, once the wait has become noticeable."""
    start = time.perf_counter()
    bars: list[Any] = []

    def show(done: int, total: int) -> None:
        if not bars and time.perf_counter() - start > _SECONDS_BEFORE_A_BAR and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            bars.append(stack.enter_context(Progress(console=Console(stderr=True), transient=True)))
            bars[0].add_task(f"{label} (Ctrl-C keeps the runs finished)")
        for bar in bars:
            bar.update(bar.task_ids[0], completed=done, total=total)

    with contextlib.ExitStack() as stack:
        yield show
