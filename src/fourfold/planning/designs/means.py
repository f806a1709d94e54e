"""Studies of one mean, of paired differences, and of two means."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from fourfold.analyses.means.normal import welch
from fourfold.analyses.samples import Summary
from fourfold.errors import InputError
from fourfold.inference.options import checked_number
from fourfold.inference.result import Result
from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.integrals import POSITIVE, REAL_LINE
from fourfold.planning import regions
from fourfold.planning.boundaries import SCORES, Line
from fourfold.planning.criteria import Claim, Goal, Width
from fourfold.planning.designs.base import Design, Observed, Request, Sizes, Summarised, increments
from fourfold.planning.judges import Judge, Rate
from fourfold.planning.regions import Effects
from fourfold.planning.truths import META_ANALYSES, Values, read_truth
from fourfold.priors.adapters import as_prior

_UNITLESS = ("d", "sd_ratio", "nu")
_PILOTS = {1: ("mean", "paired_means", "from_t"), 2: ("two_means", "from_t")}
_UNITS = {"mean": "", "paired_means": "pairs", "two_means": "per group"}


def means_design(request: Request) -> Design:
    kind, options = request.analysis.__name__, request.options
    raw, groups = "mean" if kind == "mean" else "difference", 2 if kind == "two_means" else 1
    ranges = {"d": REAL_LINE, raw: REAL_LINE, "sd": POSITIVE, "nu": POSITIVE}
    if groups == 2:
        ranges |= dict.fromkeys(("sd_ratio", "sd1", "sd2"), POSITIVE)
    truth = read_truth(request.truth, ranges, _PILOTS[groups] + META_ANALYSES * (groups == 2))
    effect, names = truth.one_of(raw, "d"), set(truth.names)
    if (
        not truth.pilot
        and names & {"sd1", "sd2"}
        and names & {*ranges} - {effect, "nu"} != {"sd1", "sd2"}
    ):
        raise InputError("truth must give both sd1 and sd2, or else sd and perhaps sd_ratio.")
    if effect == raw and not names & {"sd", "sd1"}:
        raise InputError(f'truth gives the {raw}, so it needs the SD too: add "sd", or give "d".')
    robust = bool(options.get("robust"))
    remarks = []
    if robust and "nu" not in names:
        remarks.append(
            'The simulated noise is normal: "nu" in the truth would make it Student\'s t.'
        )
    kind_of_design = Measured if robust or "nu" in names or request.reads_data else NormalMeans
    return kind_of_design(
        analysis=request.analysis,
        options=options,
        truth=truth,
        focus=effect,
        groups=groups,
        least=5 if robust else 4 if isinstance(options.get("prior"), str) else 2,
        unit=_UNITS[kind],
        remarks=tuple(remarks),
        raw=raw,
        null=checked_number("null", options.get("null", 0.0)),
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class Means(Design):
    raw: str
    """The name of the effect in the outcome's units."""
    null: float

    def completed(self, given: Values) -> Values:
        effect = given[str(self.focus)]
        sd, ratio = (given.get(name, np.ones_like(effect)) for name in ("sd", "sd_ratio"))
        if "sd1" in given:
            sd = np.hypot(given["sd1"], given["sd2"]) / math.sqrt(2)
            ratio = given["sd1"] / given["sd2"]
        second = sd * np.sqrt(2 / (1 + ratio**2))
        spreads = {"sd": sd, "sd_ratio": ratio, "sd1": ratio * second, "sd2": second}
        if self.focus == "d":
            return given | spreads | {self.raw: self.null + effect * sd}
        return given | spreads | {"d": (effect - self.null) / sd}

    def check(self, goal: Goal, claim: Claim, typical: Result) -> None:
        if not {"sd", "sd1"} & set(self.truth.names) and depends_on_units(claim, typical):
            raise InputError(
                f"The goal {goal.label} depends on the outcome's units, so truth needs its SD: "
                'add "sd". Or state the goal and the options in terms of d.'
            )


@dataclass(frozen=True, eq=False, kw_only=True)
class Measured(Means, Observed):
    """Raw values, with normal noise or, if the truth has ``nu``, Student's t."""

    def generate(self, truth: Mapping[str, Any], sizes: Sizes, rng: np.random.Generator) -> Any:
        shape = max(sizes), self.groups
        noise = rng.standard_t(truth["nu"], shape) if "nu" in truth else rng.standard_normal(shape)
        return (
            noise * (truth["sd1"], truth["sd2"])[: self.groups]
            + (truth[self.raw], 0)[: self.groups]
        )

    def analyse(self, data: Any, sizes: Sizes) -> Any:
        samples = [data[:size, group] for group, size in enumerate(sizes)]
        if self.groups == 1 and self.raw == "difference":
            samples.append(np.zeros(sizes[0]))
        return self.public(*samples)


@dataclass(frozen=True, eq=False, kw_only=True)
class NormalMeans(Means, Summarised):
    """The statistics are t, the log of the SD, and the log ratio of the two variances."""

    far = 6.0

    @property
    def _welch(self) -> bool:
        return self.groups == 2 and self.options.get("variances") != "equal"

    def statistics(self, truths: Values, sizes: Index, rng: np.random.Generator) -> list[Array]:
        shape = len(truths["d"]), sizes.shape[1]
        # The means first, so that they are alike at every n whatever the χ² draws consume.
        scores = rng.standard_normal((self.groups, *shape))
        difference, variances = (truths[self.raw] - self.null)[:, None], []
        for group, name in enumerate(("sd1", "sd2")[: self.groups]):
            mean, variance = running_moments(scores[group], increments(sizes)[..., group], rng)
            sd = truths[name][:, None]
            variances.append(variance * (sd * sd))
            difference = difference + mean * (-sd if group else sd)
        return self._statistics(difference, variances, np.moveaxis(sizes, -1, 0))

    def _statistics(self, difference: Any, variances: Any, sizes: Any) -> list[Any]:
        if self._welch:
            se = welch(sizes[0], sizes[1], *variances)[0]
            variance, ratio = (variances[0] + variances[1]) / 2, np.log(variances[0] / variances[1])
            return [difference / se, np.log(variance) / 2, ratio]
        df = sum(sizes) - self.groups
        variance = sum((n - 1) / df * v for n, v in zip(sizes, variances, strict=True))
        return [difference / np.sqrt(variance * sum(1 / sizes)), np.log(variance) / 2, 0.0]

    def _variances(self, log_ratio: Any) -> list[Any]:
        """Each group's variance, as a multiple of the two's mean."""
        return [2 / (1 + np.exp(-log_ratio)), 2 / (1 + np.exp(log_ratio))][: self.groups]

    def _d(self, t: Any, log_ratio: Any, sizes: Any) -> Any:
        return t * sum(v / n for v, n in zip(self._variances(log_ratio), sizes, strict=True)) ** 0.5

    def result(self, statistics: list[float], sizes: Sizes) -> Result:
        t, log_sd, log_ratio = statistics
        sd = math.exp(log_sd)
        means = self.null + sd * self._d(t, log_ratio, sizes), 0.0
        summaries = (
            Summary(n=n, mean=mean, sd=sd * math.sqrt(variance))
            for n, mean, variance in zip(sizes, means, self._variances(log_ratio), strict=False)
        )
        return self.public(*summaries)

    def estimate(self, name: str, points: Array) -> Array:
        if name in ("sd", "sd_ratio"):
            return np.asarray(np.exp(points[1] if name == "sd" else points[2] / 2))
        d: Array = self._d(points[0], points[2], self.sizes(points))
        return d if name == "d" else self.null + d * np.exp(points[1])

    def scales(self, claim: Claim, typical: Result) -> list[float]:
        return [4.0, 1.0 if depends_on_units(claim, typical) else math.inf, 3.0]

    def exact(self, judge: Judge, sizes: Sizes, rough: bool) -> Rate | None:
        claim, truth = judge.claim, self.truth
        if claim is None or claim.name not in ("d", self.raw):
            return None
        has_units = depends_on_units(claim, judge.typical)
        if truth.pilot:
            pilot = truth.pilot
            if (
                has_units
                or "sd1" in truth.names
                or "d" not in pilot
                or pilot.main.null != self.null
            ):
                return None
            effects = Effects(as_prior(pilot["d"].posterior), self._from_d)
        elif all(isinstance(v, float) for name, v in truth.beliefs.items() if name != self.focus):
            effects = Effects(truth.beliefs[str(self.focus)], self._from_focus)
        else:
            return None
        law = _Law(self, np.array(sizes), effects)
        others = int(self.groups == 2 and (self._welch or law.variances[0] != law.variances[1]))
        line: Callable[..., Line]
        if not has_units:
            line = law.along_t
        elif not isinstance(judge.goal, Width) or claim.name == "d":
            line, others = law.along_difference, others + 1
        elif isinstance(effects.belief, float):
            line, others = law.along_spread, others + 1
        else:
            return None
        # Between groups that are alike, it does not matter which has the larger sample variance.
        alike = len(set(sizes)) == len(set(law.variances)) == 1 < self.groups and self._welch
        leaning = "sd_ratio" in judge.typical and judge.typical["sd_ratio"].settings.prior
        return regions.over_lines(judge, effects, line, others, rough, alike and not leaning)

    def _from_d(self, d: Array) -> Values:
        return self.completed({str(self.focus): d if self.focus == "d" else self.null + d})

    def _from_focus(self, effects: Array) -> Values:
        beliefs = self.truth.beliefs.items()
        fixed = {name: np.full(len(effects), v) for name, v in beliefs if isinstance(v, float)}
        return self.completed(fixed | {str(self.focus): effects})


class _Law:
    """The sampling distribution at a fixed size.

    The observed difference is normal. The residual squares, each group's over its true variance,
    sum to a χ², and the first group's share of that is a beta; the three are independent.
    """

    def __init__(self, design: NormalMeans, sizes: Index, effects: Effects) -> None:
        self.design, self.sizes, self.effects = design, sizes, effects
        truths = effects.truths(np.array([0.0, 1.0]))
        self.variances = np.array([truths[name][0] ** 2 for name in ("sd1", "sd2")][: len(sizes)])
        self.se = math.sqrt(sum(self.variances / sizes))
        self.df = float(sum(sizes - 1))
        differences = (truths[design.raw] - design.null) / self.se
        self.origin, self.slope = differences[0], differences[1] - differences[0]
        self.scattered = self.origin + self.slope * effects.scattered()

    def _statistics(self, z: float, squares: float, share_score: float) -> list[Any]:
        """``z`` is the observed difference in true standard errors."""
        dfs = self.sizes - 1
        shares: Array = np.ones(1)
        if len(dfs) == 2:
            chances = special.ndtr([share_score, -share_score])
            shares = special.betaincinv(dfs / 2, dfs[::-1] / 2, chances)
        variances = self.variances * shares * squares / dfs
        return self.design._statistics(z * self.se, variances, self.sizes)

    def _along_first(self, squares: float, share_score: float) -> Any:
        """The study at each ``z``, which only t depends on."""
        start = self.design.points(self._statistics(1.0, squares, share_score), self.sizes)
        return lambda z: np.concatenate([[z * start[0]], start[1:]])

    def _squares(self, score: Any) -> Any:
        return special.chdtri(self.df, special.ndtr(-score))

    def along_t(self, share_score: float = 0.0) -> Line:
        return Line(
            self._along_first(self.df, share_score),
            regions.t_probes(self.scattered, self.df),
            lambda t, effect: regions.t_cdf(t, self.df, self.origin + self.slope * effect),
            lambda t: (regions.t_landmarks(t, self.df) - self.origin) / self.slope,
        )

    def along_difference(self, squares_score: float, share_score: float = 0.0) -> Line:
        return Line(
            self._along_first(self._squares(squares_score), share_score),
            self.scattered + SCORES,
            lambda z, effect: special.ndtr(z - self.origin - self.slope * effect),
            lambda z: (regions.t_landmarks(z, math.inf) - self.origin) / self.slope,
        )

    def along_spread(self, difference_score: float, share_score: float = 0.0) -> Line:
        z = self.scattered[0] + difference_score
        return Line(
            lambda score: self.design.points(
                self._statistics(z, self._squares(score), share_score), self.sizes
            ),
            SCORES,
            lambda score, effect: special.ndtr(score) + 0 * effect,
            lambda _: np.zeros(0),
        )


def running_moments(scores: Array, added: Index, rng: np.random.Generator) -> tuple[Array, Array]:
    """The mean and variance of standard normal values at each look of each run.

    The values that a look adds have a mean, which ``scores`` gives in standard errors, and a χ².
    """
    size, several = added.cumsum(axis=1), (added > 1).any(axis=0)
    total = (scores * np.sqrt(added)).cumsum(axis=1)
    squares = np.square(scores) * (added > 0)
    within = np.broadcast_to(np.maximum(added - 1, 0) / 2, scores.shape)[:, several]
    squares[:, several] += 2 * rng.standard_gamma(within)
    mean = total / size
    return mean, (squares.cumsum(axis=1) - total * mean) / (size - 1)


def depends_on_units(claim: Claim, typical: Result) -> bool:
    """Whether the goal would be judged differently if the outcome were rescaled."""
    for parameter in typical.parameters:
        if parameter.name not in _UNITLESS and (
            parameter.settings.prior or parameter.settings.theory
        ):
            return True
    return claim.name not in _UNITLESS and (claim.name == "sd" or not claim.tests_null)
