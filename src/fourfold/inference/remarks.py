"""Plain sentences for when the cells disagree, or the data contradict the prior."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from fourfold.errors import AccuracyError
from fourfold.inference.curve import Curve
from fourfold.inference.parameter import Parameter
from fourfold.priors.base import Prior

_CLEAR = math.log(3)
_CONFLICT_TAIL = 0.005
_CONFLICT_DEFICIT = 3.3
"""The fall in log likelihood that goes with the same tail."""


def remarks(parameter: Parameter) -> list[str]:
    """At most one sentence on conflict and two in all. Agreement gets none."""
    said = list(islice(_conflicts(parameter), 1))
    return said + list(islice(_disagreements(parameter), 1))


def conflicts_with(curve: Curve, prior: Prior) -> bool:
    """Whether the data lie in the far tail of what a prior predicts, or in one of its gaps."""
    try:
        data_alone = curve.posterior(None).table
    except AccuracyError:
        # A likelihood that never falls off, as for a count of zero, bounds only one side.
        return False
    below = float((data_alone.masses * prior.cdf(curve.scale.natural(data_alone.nodes))).sum())
    with np.errstate(all="ignore"):
        best, settled = curve.log_likelihood(
            np.array([data_alone.mode, curve.posterior(prior).table.mode])
        )
    return min(below, 1 - below) < _CONFLICT_TAIL or bool(best - settled > _CONFLICT_DEFICIT)


def _conflicts(parameter: Parameter) -> Iterator[str]:
    tested = parameter.tested
    settings, test = tested.settings, parameter.test
    if not (settings.prior or settings.theory or settings.side) or tested.curve is None:
        return
    if tested.alternative and test and conflicts_with(tested.curve, tested.alternative):
        estimate = parameter.estimate
        if estimate and parameter.null is not None and parameter.null not in estimate.ci:
            yield (
                "The data contradict both hypotheses: they are far from the null, and far from "
                "what H1 predicts. The Bayes factor only says which of the two fits less badly."
            )
    if settings.prior and conflicts_with(tested.curve, settings.prior):
        yield (
            f"The data conflict with the prior on {tested.name}: they lie where it expected less "
            "than 1% of results. The posterior is a compromise that neither supports."
        )


def _disagreements(parameter: Parameter) -> Iterator[str]:
    test = parameter.test
    evidence = parameter.evidence
    posterior = parameter.posterior
    rope = parameter.rope
    settings, null = parameter.settings, parameter.null
    alpha = 1 - settings.level
    rejects = None if test is None else test.p < alpha
    excludes = None if posterior is None or null is None else null not in posterior.hdi()
    log_bf10 = evidence.log_bf10 if evidence else None
    decision = rope.decision if rope else None
    below = f"p is below {alpha:.3g}"

    if log_bf10 is not None and log_bf10 < 0 and rejects:
        yield (
            f"{below}, yet the Bayes factor favours the null: the data are unusual under H0, but "
            "more so under H1, whose prior expects other effects than this one."
        )
    if log_bf10 is not None and log_bf10 < 0 and excludes:
        yield (
            "The HDI excludes the null, yet the Bayes factor favours it: the HDI takes for "
            "granted that there is an effect, and the Bayes factor asks whether there is one."
        )
    if decision == "accept" and (rejects or (log_bf10 or 0) > _CLEAR):
        yield (
            "The tests point away from the exact null, yet the HDI lies inside the ROPE: the "
            "effect is detectable, but too small to matter."
        )
    if log_bf10 is not None and log_bf10 > _CLEAR and False in (rejects, excludes):
        yield (
            "The Bayes factor favours H1 although "
            f"{'p does not reject' if rejects is False else 'the HDI includes'} the null: it "
            "rewards H1 for having predicted such data, which an interval or p does not."
        )
    if log_bf10 is not None and log_bf10 < -_CLEAR and decision == "undecided":
        yield (
            "The Bayes factor favours the null, yet the HDI reaches outside the ROPE: the null "
            "beats H1's wide prior, but effects that matter are not ruled out."
        )
    if (
        evidence
        and abs(evidence.log_bf10) > _CLEAR
        and evidence.log_bf10 * evidence.log_odds_null > 0
    ):
        yield (
            "The Bayes factor and the probability of H0 point different ways: the data are not "
            "enough to overturn the prior odds."
        )
    if parameter.test_from and (estimate := parameter.estimate):
        if rejects and estimate.ci.low == 0:
            yield (
                f"{below}, yet the CI reaches 0: the test spends its whole error rate in one "
                "tail, and the CI half in each."
            )
        if estimate.value > estimate.ci.high > 0:
            yield (
                "The estimate lies above its CI: a sample's value overstates the population's, "
                "the more so with many terms."
            )
    if None not in (rejects, excludes) and rejects != excludes:
        if settings.side:
            cause = "the test is one-sided, and the HDI is not"
        elif settings.stopping or settings.other_tests:
            cause = "p depends on the stopping and testing intentions, and the HDI does not"
        else:
            cause = "the result is near the threshold, or the prior draws the posterior away"
        first = below if rejects else "p does not reject the null"
        yield f"{first}, yet the HDI {'includes the null' if rejects else 'excludes it'}: {cause}."
