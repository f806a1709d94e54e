"""One more study, judged by what it does to a meta-analysis."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

import fourfold
from fourfold.analyses.meta.result import MetaResult
from fourfold.analyses.samples import Summary
from fourfold.errors import InputError
from fourfold.inference.result import Result
from fourfold.numerics.arrays import Array, Index
from fourfold.planning.criteria import Claim
from fourfold.planning.designs import design_for
from fourfold.planning.designs.base import Design, Request, Sizes, Summarised
from fourfold.planning.judges import Judge
from fourfold.planning.truths import Truth, Values
from fourfold.priors.base import generator


def meta_design(request: Request) -> Design:
    earlier = request.truth
    if not isinstance(earlier, MetaResult) or earlier.analysis.studies.moderators:
        raise InputError(
            "truth must be the meta-analysis so far, without moderators: the plan is for the "
            "study that will be added to it."
        )
    if request.options:
        raise InputError(
            f"The updated meta-analysis keeps the options of the earlier one. Give "
            f"{', '.join(request.options)} to that."
        )
    measure, options = earlier.analysis.measure, {}
    analysis: Any
    add: Any
    if "events_t" in earlier.data:
        analysis, add = fourfold.two_proportions, _add_events
    elif measure.own_name == "correlation":
        analysis, add = fourfold.correlation, _add_correlation
    elif "sd1" in earlier.data or measure.label.startswith("standardised"):
        analysis, add = fourfold.two_means, _add_means
        options = {"variances": "equal" if measure.label.startswith("standardised") else "unequal"}
    else:
        raise InputError(
            f"The standard error of a new {measure.label} does not follow from n. Use "
            "meta_binary() or meta_means() for the earlier studies, or give simulate=."
        )
    study = design_for(Request(analysis, earlier, options))
    assert isinstance(study, Summarised)
    return Updated(
        analysis=request.analysis,
        options={},
        truth=Truth(pilot=earlier, source=study.truth.label),
        focus=None,
        groups=study.groups,
        least=max(study.least, 4),
        unit=study.unit,
        title=f"{earlier.title}, with one more study",
        study=replace(study, analysis=partial(add, earlier)),
        equal_size=_equal_size(earlier, study),
    )


def _equal_size(earlier: MetaResult, study: Design) -> float:
    """Roughly the n at which the new study is as precise as all the others together."""
    truths = study.truths(100, generator(None))
    if "proportion2" in truths:
        variance = 2 / float(np.median(truths["proportion2"] * (1 - truths["proportion2"])))
    else:
        variance = 2 * float(np.median(truths["sd"])) ** 2 if "sd" in truths else 1.0
    posterior = earlier["mu"].posterior
    assert posterior is not None
    return float(4 * variance / np.ptp(posterior.ppf([0.16, 0.84])) ** 2)


def _add_events(earlier: MetaResult, treated: Sizes, control: Sizes) -> Result:
    return earlier.with_study(*treated, *control)


def _add_correlation(earlier: MetaResult, r: float, n: int) -> Result:
    if "ses" not in earlier.data:
        return earlier.with_study(r, n)
    return earlier.with_study(math.atanh(r), (n - 3) ** -0.5, *[n] * ("n" in earlier.data))


def _add_means(earlier: MetaResult, first: Summary, second: Summary, **_: Any) -> Result:
    arms = first.n, first.mean, first.sd, second.n, second.mean, second.sd
    if "sd1" in earlier.data:
        return earlier.with_study(*arms)
    # A meta-analysis of two copies of the study gives its Hedges's g and that one's variance.
    columns: Any = ([value, value] for value in arms)
    twice: Any = fourfold.meta_means(*columns).analysis
    (effect, _), (variance, _) = twice.estimates()
    return earlier.with_study(effect, variance**0.5, *[first.n + second.n] * ("n" in earlier.data))


@dataclass(frozen=True, eq=False, kw_only=True)
class Updated(Summarised):
    study: Summarised
    """The new study alone, whose "analysis" adds it to the others."""
    equal_size: float
    """Past this n, what moves the result is the study's effect and no longer its z."""

    converges = False

    def truths(self, count: int, rng: np.random.Generator) -> Values:
        joint = self.truth.draw(count, rng)
        own, effect = self.study.truth.draw(count, rng), self.study.truth.names[0]
        own[effect] = np.tanh(joint["new_study"]) if effect == "rho" else joint["new_study"]
        if "control_rate" in joint:
            own["proportion2"] = joint["control_rate"]
        # After the update, "new_study" is about the study after this one.
        del joint["new_study"]
        return self.study.completed(own) | joint

    def statistics(self, truths: Values, sizes: Index, rng: np.random.Generator) -> list[Array]:
        score, *others = self.study.statistics(truths, sizes, rng)
        return [score / self._stretch(sizes[..., 0]), *others]

    def result(self, statistics: list[float], sizes: Sizes) -> Result:
        return self.study.result([statistics[0] * self._stretch(sizes[0]), *statistics[1:]], sizes)

    def estimate(self, name: str, points: Array) -> None:
        return None

    def snap(self, points: Array) -> Array:
        stretch = self._stretch(self.sizes(points)[0])
        snapped = self.study.snap(np.vstack([points[0] * stretch, points[1:]]))
        return np.vstack([snapped[0] / stretch, snapped[1:]])

    def _stretch(self, n: Any) -> Any:
        return (1 + n / self.equal_size) ** 0.5

    def scales(self, claim: Claim, typical: Result) -> list[float]:
        scales = self.study.scales(Claim("difference"), typical)
        if self.study.focus == "d":
            scales[1] = math.inf
        return scales

    def exact(self, judge: Judge, sizes: Sizes, rough: bool) -> None:
        return None
