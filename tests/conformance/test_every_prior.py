"""Every kind of prior against every analysis.

The independent answer averages the likelihood over the prior's quantiles, with SciPy's own
quantile function and a fixed rule: it shares no density and no integrator with the engine. That
each likelihood is right is tested with its analysis.
"""

import json
import pickle

import numpy as np
import pytest
from scipy import special

from tests.conformance.cases import ANALYSES, PRIORS, stated

NODES, WEIGHTS = np.polynomial.legendre.leggauss(12)


def log_average(curve, pieces, below=np.inf):
    """The log of the likelihood's mean under the prior, counting only values below a point."""
    logs = []
    for weight, distribution, (low, high) in pieces:
        top = np.clip(distribution.cdf(below), low, high)
        if top == low:
            continue
        # Panels even in the log odds of the quantile reach far into both tails.
        edges = np.linspace(-36, 36, 61)
        odds = (edges[:-1, None] + 0.6 * (NODES + 1)).ravel()
        share, rest = special.expit(odds), special.expit(-odds)
        span = top - low
        values = np.where(
            odds < 0, distribution.ppf(low + span * share), distribution.isf(1 - top + span * rest)
        )
        working = np.clip(curve.scale.working(values), *curve.support)
        usable = np.abs(working) < 1e9
        masses = weight * span / (high - low) * share * rest * np.tile(0.6 * WEIGHTS, 60)
        with np.errstate(all="ignore"):
            likelihood = curve.log_likelihood(working[usable])
        logs.append(special.logsumexp(likelihood, b=masses[usable]))
    return special.logsumexp(logs) if logs else -np.inf


@pytest.mark.parametrize("kind", PRIORS)
@pytest.mark.parametrize("name", ANALYSES)
def test_prior_against_analysis(name, kind):
    run, target = ANALYSES[name]
    prior, pieces = stated(name, kind)
    result = run(prior={target: prior})
    parameter = result[target]
    curve, posterior, evidence = parameter.curve, parameter.posterior, parameter.evidence

    total = log_average(curve, pieces)
    expected = total - curve.log_point(parameter.null)
    assert evidence.log_bf10 == pytest.approx(expected, abs=max(2e-6, evidence.error))
    assert evidence.error < (0.01 if "robust" in name else 1e-3)

    def cdf(x):
        return np.exp(log_average(curve, pieces, x) - total)

    held = sum(cdf(piece.high) - cdf(piece.low) for piece in posterior.hdi().pieces)
    assert held == pytest.approx(0.95, abs=max(2e-5, evidence.error))
    assert posterior.mode in posterior.hdi()

    weighed = parameter.compare({"null": parameter.null, "theory": prior})
    assert weighed.probability["null"] == pytest.approx(evidence.prob_null, abs=1e-6)
    assert parameter.sensitivity().max_log_bf10 >= evidence.log_bf10 - 1e-6


@pytest.mark.parametrize(("name", "kind"), list(zip(ANALYSES, [*PRIORS] * 5, strict=False)))
def test_an_informed_result_prints_exports_and_pickles(name, kind):
    run, target = ANALYSES[name]
    result = run(prior={target: stated(name, kind).prior})
    restored = pickle.loads(pickle.dumps(result))
    assert restored[target].evidence == result[target].evidence
    assert max(map(len, result.summary(target).splitlines())) <= 80
    exported = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (
        exported["parameters"][target]["evidence"]["log_bf10"] == result[target].evidence.log_bf10
    )
