"""What every analysis promises, whatever its model."""

import dataclasses
import json
import math
import pickle
import re

import numpy as np
import pytest

from tests.conformance.cases import ANALYSES, default

pytestmark = pytest.mark.parametrize("name", ANALYSES)


def with_an_estimate(name):
    """A robust d has no frequentist estimate, so its raw difference stands in."""
    run, target = ANALYSES[name]
    return run, target if default(name)[target].estimate else default(name).names[0]


def test_the_result_is_immutable_and_survives_pickling(name):
    result = default(name)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.n = 0
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_every_form_of_output_holds_the_same_numbers(name):
    result, target = default(name), ANALYSES[name].parameter
    hdi = result[target].posterior.hdi()
    exported = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert exported["format"] == 1
    assert exported["parameters"][target]["posterior"]["hdi"]["low"] == hdi.low
    frame = result.to_frame()
    assert list(frame.columns) == list(default("proportion").to_frame().columns)
    assert frame.loc[target, "hdi_high"] == hdi.high
    for shown in (str(result), result.text(), result._repr_html_()):
        assert not re.search(r"\b(nan|None)\b", shown)
    assert max(map(len, str(result).splitlines())) <= 80


def test_prior_odds_and_level_move_only_their_own_numbers(name):
    run, target = with_an_estimate(name)
    before, after = default(name)[target], run(prior_prob_null=0.8, level=0.8)[target]
    assert after.posterior.hdi().low == pytest.approx(before.posterior.hdi(0.8).low)
    assert before.estimate.ci.low < after.estimate.ci.low < after.estimate.ci.high
    assert after.test.p == before.test.p
    if before.evidence:
        assert after.evidence.log_bf10 == before.evidence.log_bf10
        assert after.evidence.prob_null == pytest.approx(4 / (4 + before.evidence.bf10))


def test_a_direction_changes_the_test_cells_alone(name):
    run, target = ANALYSES[name]
    both = default(name)[target]
    above, below = (run(alternative={target: side})[target] for side in ("greater", "less"))
    assert above.estimate == below.estimate == both.estimate
    assert above.posterior.hdi() == both.posterior.hdi()
    assert both.test.p == pytest.approx(min(2 * above.test.p, 2 * below.test.p, 1))
    if both.evidence and not both.tested.evidence_from:
        share = math.exp(both.tested.alternative.log_mass(both.tested.null, math.inf))
        mixed = share * above.evidence.bf10 + (1 - share) * below.evidence.bf10
        assert mixed == pytest.approx(both.evidence.bf10, rel=max(1e-6, 2 * both.evidence.error))


def test_p_and_the_confidence_interval_agree(name):
    run, target = with_an_estimate(name)
    both = default(name)[target]
    touching = run(level=1 - both.test.p)[target].estimate.ci
    nearest = min(abs(touching.low - both.null), abs(touching.high - both.null))
    assert nearest < 1e-5 * touching.width


def test_a_rope_reads_the_posterior(name):
    run, target = ANALYSES[name]
    posterior = default(name)[target].posterior
    low, high = posterior.ppf([0.002, 0.997]).tolist()
    rope = run(rope={target: (low, high)})[target].rope
    assert rope.mass == pytest.approx(0.995, abs=1e-6)
    assert rope.decision == "accept"


def test_joint_draws_follow_the_posterior(name):
    result, target = default(name), ANALYSES[name].parameter
    draws = result.draws(4000)[target].to_numpy()
    quartiles = result[target].posterior.ppf([0.25, 0.5, 0.75])
    below = (draws[:, None] < quartiles).mean(axis=0)
    assert below == pytest.approx(np.array([0.25, 0.5, 0.75]), abs=0.03)
