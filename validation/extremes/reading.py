"""Reading everything that a result holds, and checking that its parts agree."""

import json
import math
import pickle
import re

import numpy as np
from scipy import stats

import fourfold as ff
from fourfold.inference.view import View
from validation.extremes.exact import Exact

_DRAWS = 300
_POSTERIOR_TOLERANCE = 1e-5
_ROUNDING = 1e-14
_USELESS_ERROR = 0.05


class Fault(AssertionError):
    """Its first argument is the kind of fault, and its second the values."""


def require(holds: object, kind: str, *seen: object) -> None:
    if not holds:
        raise Fault(kind, ", ".join(map(str, seen)))


def read(result: object, thorough: bool) -> None:
    """``thorough`` adds the slower follow-ups: draws, sensitivity, the predictive check."""
    if isinstance(result, ff.Result):
        for parameter in result.parameters:
            _read_frequentist(parameter)
            _read_bayesian(parameter)
        _read_text(result.text())
    _read_shown(result)
    if thorough and isinstance(result, ff.Result):
        _follow_up(result)


def _read_shown(shown: object) -> None:
    if isinstance(shown, ff.Result | View):
        _read_text(str(shown))
        json.dumps(shown.to_dict(), allow_nan=False)
        shown.to_frame()
    if isinstance(shown, View):
        for row in shown.rows():
            require(all(cell == cell for cell in row.values()), "a table holds NaN", row)


def _read_text(text: str) -> None:
    found = re.search(r"\bnan\b", text, re.IGNORECASE)
    require(not found, "NaN is printed", found and text[: found.end()][-60:])


def _read_frequentist(parameter) -> None:
    name, test, estimate = parameter.name, parameter.test, parameter.estimate
    if test:
        require(-math.inf < test.log_p <= 0, "log p is out of range", name, test)
        require(test.statistic == test.statistic, "a statistic is NaN", name)
    if estimate:
        # An F far below 1 leaves only zero in the interval for its effect size.
        proper = estimate.ci.low < estimate.ci.high or estimate.ci.low == estimate.ci.high == 0
        require(proper, "a CI is empty or NaN", name, estimate)
        require(not math.isnan(estimate.value), "an estimate is NaN", name)
    two_sided = test and not (parameter.settings.side or parameter.test_from)
    if two_sided and estimate and not parameter.estimate_from:
        margin = test.log_p - math.log1p(-parameter.settings.level)
        agree = abs(margin) < 1e-4 or (margin > 0) == (parameter.null in estimate.ci)
        require(agree, "p and the CI disagree", name, test.p, estimate.ci)


def _read_bayesian(parameter) -> None:
    name, evidence, posterior = parameter.name, parameter.evidence, parameter.posterior
    if evidence:
        require(math.isfinite(evidence.log_bf10), "log BF is not finite", name, evidence)
        small = 0 <= evidence.error < _USELESS_ERROR + 1e-10 * abs(evidence.log_bf10)
        require(small, "the stated error of log BF is large", name, evidence)
    if posterior is None:
        return
    hdi, mode, median = posterior.hdi(), posterior.mode, posterior.median
    moments = [value for value in (posterior.mean, posterior.sd) if value is not None]
    summaries = [hdi.low, mode, median, *moments]
    require(np.isfinite(summaries).all(), "a summary is not finite", name, summaries)
    require(hdi.low <= hdi.high, "the HDI is reversed", name, hdi)
    require(mode in hdi, "the mode is outside the HDI", name, mode, hdi)
    if hdi.width > 1e-9 * abs(mode) and math.isfinite(hdi.high):
        ends = np.array([(piece.low, piece.high) for piece in hdi.pieces])
        held = np.diff(posterior.cdf(ends)).sum()
        require(abs(held - posterior.level) < 1e-3, "the HDI's mass is wrong", name, held, hdi)
        half = posterior.cdf(median)
        require(abs(half - 0.5) < 1e-3, "the median and the cdf disagree", name, median, half)
        if len(moments) == 2:
            close = abs(moments[0] - median) <= 1.001 * moments[1]
            require(close, "the mean is over an SD from the median", name, median, moments)
    if rope := parameter.rope:
        require(0 <= rope.mass <= 1, "a ROPE's mass is out of range", name, rope.mass)
        require(rope.p is None or 0 <= rope.p <= 1, "a ROPE's p is out of range", name, rope.p)
        inside = rope.log_bf_inside or 0
        require(math.isfinite(inside), "a ROPE's log BF is not finite", name, inside)


def _follow_up(result: ff.Result) -> None:
    if result.evidence:
        _read_shown(result.sensitivity())
    if result.predictive and (result.n or 0) < 5000:
        _read_shown(result.check(runs=100))
    if result.first and 6 <= result.steps <= 12:
        _read_shown(result.sequence())
    require(str(pickle.loads(pickle.dumps(result))) == str(result), "pickling changes the result")
    # Last, since some priors rule out joint draws, and the refusal ends the reading.
    if result.joint or result.posterior:
        draws = result.draws(_DRAWS)
        require(not draws.isna().any(axis=None), "a draw is NaN")
        for name in set(result.names) & set(draws):
            posterior = result[name].posterior
            if posterior and posterior.hdi().width > 1e-9 * abs(posterior.mode):
                fit = stats.kstest(posterior.cdf(draws[name].to_numpy()), "uniform")
                require(fit.pvalue > 1e-7, "draws and posterior disagree", name, fit.statistic)


def compare(parameter, exact: Exact) -> float:
    """Check a parameter against its exact model, and return the error of its log Bayes factor."""
    name, evidence, right = parameter.name, parameter.evidence, exact.log_bf10()
    error = abs(evidence.log_bf10 - right)
    # The reference is good to about 1e-9, and is given its inputs as rounded doubles.
    allowed = evidence.error + 1e-9 + _ROUNDING * abs(right)
    require(error <= allowed, "log BF is beyond its stated error", name, evidence, right)
    require(error < 1e-6 + _ROUNDING * abs(right), "log BF is off by 1e-6", name, evidence, right)
    if exact.log_tails:
        found, right = parameter.test.log_p, exact.log_p()
        require(abs(found - right) < 1e-7 * (1 + abs(right)), "p is wrong", name, found, right)
    if exact.posterior:
        points = parameter.posterior.ppf([0.025, 0.6])
        below = exact.cdf(points.tolist())
        # Beside a pole, one step between doubles can hold more than the tolerance.
        steps = parameter.posterior.cdf(points + np.outer([-4, 4], abs(np.spacing(points))))
        close = abs(np.subtract(below, [0.025, 0.6])) < _POSTERIOR_TOLERANCE + np.ptp(steps, axis=0)
        require(close.all(), "quantiles 0.025 and 0.6 are wrong", name, points, below)
    return error
