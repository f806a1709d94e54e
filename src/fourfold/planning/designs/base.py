"""What planning needs of a kind of study: a way to simulate it, and to analyse what comes out."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from fourfold.errors import InputError
from fourfold.inference.result import Result
from fourfold.numerics.arrays import Array, Index
from fourfold.planning.criteria import Claim, Goal
from fourfold.planning.screen import Axes
from fourfold.planning.truths import Truth, Values

if TYPE_CHECKING:
    from fourfold.planning.judges import Judge, Rate

Sizes = tuple[int, ...]


@dataclass(frozen=True)
class Request:
    """What the user said about the study, before it is known which design that is."""

    analysis: Callable[..., Any]
    truth: object
    options: Mapping[str, Any]
    reads_data: bool = False
    """Whether a goal is the user's own function, which may want more than summaries."""
    simulate: Callable[..., Any] | None = None
    contrast: Mapping[str, Any] | None = None
    dropout: float = 0.0


@dataclass(frozen=True)
class Studies:
    """Simulated studies, each carried through every look."""

    truths: Values
    sizes: Index
    """Runs × looks × groups."""
    result: Callable[[int, int], Any]
    """The analysis of one run at one look."""
    points: Array | None = None
    """Coordinates × runs × looks, where the analysis depends on a few statistics."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Design(ABC):
    analysis: Callable[..., Any]
    options: Mapping[str, Any]
    truth: Truth
    focus: str | None
    """The parameter whose final estimate is compared with the truth."""
    groups: int = 1
    least: int = 2
    unit: str = ""
    """What n counts, as in "per group"."""
    title: str = ""
    """The analysis's name, where that of a simulated result would not do."""
    remarks: tuple[str, ...] = ()

    largest: ClassVar[int]
    """Where a search for a sample size gives up, unless told otherwise."""

    converges: ClassVar[bool] = True
    """Whether a large enough study leaves no doubt about its parameters."""

    def truths(self, count: int, rng: np.random.Generator) -> Values:
        return self.completed(self.truth.draw(count, rng))

    def completed(self, given: Values) -> Values:
        """The true values in each study, with those that follow from them."""
        return given

    @abstractmethod
    def simulate(self, sizes: Index, rng: np.random.Generator) -> Studies: ...

    def public(self, *data: Any) -> Result:
        """The analysis as the user would call it."""
        result: Result = self.analysis(*data, **self.options)
        return result

    def check(self, goal: Goal, claim: Claim, typical: Result) -> None:  # noqa: B027
        """Refuse a goal whose probability depends on something that the truth leaves out."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Observed(Design):
    """Studies simulated observation by observation, and analysed one at a time."""

    largest = 10_000

    @abstractmethod
    def generate(self, truth: Mapping[str, Any], sizes: Sizes, rng: np.random.Generator) -> Any:
        """One study's data. Its first observations should not depend on how many there are."""

    @abstractmethod
    def analyse(self, data: Any, sizes: Sizes) -> Any:
        """The analysis of the first observations."""

    def closed_form(self, goal: Goal, claim: Claim, typical: Result, sizes: Sizes) -> "Rate | None":
        """The probability of a goal that happens to rest on a few statistics."""
        return None

    def simulate(self, sizes: Index, rng: np.random.Generator) -> Studies:
        seeds = rng.integers(2**63, size=len(sizes))
        truths = self.truths(len(sizes), rng)

        @lru_cache(maxsize=1)
        def data(run: int) -> Any:
            truth = {name: values[run] for name, values in truths.items()}
            final = tuple(sizes[run, -1].tolist())
            return self.generate(truth, final, np.random.default_rng(seeds[run]))

        def result(run: int, look: int) -> Any:
            return self.analyse(data(run), tuple(sizes[run, look].tolist()))

        return Studies(truths, sizes, result)


@dataclass(frozen=True, eq=False, kw_only=True)
class Summarised(Design):
    """Studies that are points: a few statistics, then log n and the log ratio of the two n's."""

    largest = 1_000_000
    discrete: ClassVar[bool] = False
    far: ClassVar[float] = math.inf
    """The size of the first statistic past which margins are smooth in its log."""

    @abstractmethod
    def statistics(self, truths: Values, sizes: Index, rng: np.random.Generator) -> list[Array]:
        """Each statistic, by run and look. ``sizes`` has one run if all are alike."""

    @abstractmethod
    def result(self, statistics: list[float], sizes: Sizes) -> Result:
        """The public analysis of a study with these statistics."""

    @abstractmethod
    def estimate(self, name: str, points: Array) -> Array | None:
        """A parameter's frequentist estimate, if it has a closed form."""

    @abstractmethod
    def scales(self, claim: Claim, typical: Result) -> list[float]:
        """For each statistic, the distance over which a goal's margin bends."""

    @abstractmethod
    def exact(self, judge: "Judge", sizes: Sizes, rough: bool) -> "Rate | None":
        """A goal's probability at a fixed size, if a sum or an integral gives it."""

    def affordable_sums(self, sizes: Sizes) -> float:
        """How many exact probabilities near this size a search may ask for."""
        return math.inf

    def simulate(self, sizes: Index, rng: np.random.Generator) -> Studies:
        # Apart, so that the noise is the same at every n however many draws the truth takes.
        for_truth, for_noise = rng.spawn(2)
        truths = self.truths(len(sizes), for_truth)
        shared = sizes if sizes.strides[0] else sizes[:1]
        possible = np.maximum(shared, self.least)
        statistics = self.statistics(truths, possible, for_noise)
        points = self.points(statistics, np.moveaxis(possible, -1, 0))
        if (shared < self.least).any():
            points[:, (sizes < self.least).any(axis=-1)] = np.nan
        return Studies(truths, sizes, lambda run, look: self.analyse(points[:, run, look]), points)

    def points(self, statistics: list[Any], sizes: Any) -> Array:
        columns = *statistics, np.log(sizes[0]), np.log(sizes[-1] / sizes[0])
        return np.array(np.broadcast_arrays(*columns), dtype=float)

    def sizes(self, points: Array) -> Array:
        """The size of each group, along the first axis."""
        first = np.exp(points[-2])
        both = np.maximum(np.rint([first, first * np.exp(points[-1])]), self.least)
        return both[: self.groups]

    def analyse(self, point: Array) -> Result:
        if np.isnan(point[-1]):
            raise InputError(f"A group had fewer than {self.least} observations.")
        return self.result(point[:-2].tolist(), tuple(map(int, self.sizes(point))))

    def snap(self, points: Array) -> Array:
        return self.points(list(points[:-2]), self.sizes(points))

    def axes(self, claim: Claim, typical: Result) -> Axes:
        scales = np.array([*self.scales(claim, typical), 1.0, 1.0])
        # A prior of the user's may put a narrow feature anywhere.
        informed = any(p.settings.prior or p.settings.theory for p in typical.parameters)
        return Axes(scales, self.snap, math.inf if informed else self.far)


def names_in(option: Any) -> list[str]:
    """An option such as ``covariates``, which may be one name, several or none."""
    return [option] if isinstance(option, str) else list(option or ())


def increments(sizes: Index) -> Index:
    """How many observations each look adds."""
    return np.diff(sizes, axis=1, prepend=0)
