"""What a reader sees, in the terminal, a notebook, a manuscript and JSON."""

import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import fourfold as ff
from fourfold.present import numbers

DRUG, PLACEBO = [5.1, 6.3, 7.0, 5.8, 6.6, math.nan], [4.2, 5.0, 5.9, 4.4, 4.9, 5.3]


def trial(first="drug", **options):
    data = pd.DataFrame({"score": DRUG + PLACEBO, "arm": [first] * 6 + ["placebo"] * 6})
    return ff.two_means("score ~ arm", data=data, levels=(first, "placebo"), **options)


@pytest.mark.parametrize(
    "result",
    [
        trial(),
        trial(variances="equal", rope={"d": (-0.1, 0.1)}),
        ff.proportion(14, 18, rope=(0.45, 0.55)),
        ff.mean(PLACEBO, null=4, null_sd=1),
        ff.paired_means(DRUG, PLACEBO),
        ff.from_t(5000, n=10**7),
    ],
    ids=lambda result: result.title,
)
def test_a_result_fits_one_screen(result):
    lines = str(result).splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80


def test_a_result_names_what_a_reader_could_mistake():
    shown = str(trial(prior_prob_null=0.8))
    for needed in ("drug minus placebo", "H1: d ~ Cauchy(0, 0.7071)", "P(H0) = 0.8", "dropped: 1"):
        assert needed in shown


@pytest.mark.parametrize("form", ["summary", "text"])
def test_a_verbal_label_appears_only_on_request(form):
    write = getattr(ff.from_t(3.4, n=30), form)
    assert "strong" not in write()
    assert "strong evidence for H1" in write(labels=True)


def test_the_default_line_of_sensitivity_is_the_bayes_factor_at_those_scales():
    wanted = [ff.from_t(2.5, n=30, prior=stats.cauchy(0, k / 2**0.5)) for k in (0.5, 2)]
    half, twice = (numbers.from_log(result.evidence.log_bf10) for result in wanted)
    assert f"half, twice the scale: {half}, {twice}" in str(ff.from_t(2.5, n=30))


def test_a_cell_without_meaning_says_why():
    assert "needs a proper prior" in " ".join(str(ff.effect(2, 1)).split())
    assert "are for" in str(trial(prior="kruschke"))


def test_labels_stay_text():
    result = trial("<script>\x1b[31m")
    assert "\x1b" not in str(result) + result.text()
    assert "<script>" not in result._repr_html_()
    assert "&lt;script&gt;" in result._repr_html_()


def test_json_keeps_a_bayes_factor_too_large_for_a_float():
    result = ff.from_t(100, n=10**5, rope=(-0.1, math.inf))
    exported = json.loads(json.dumps(result.to_dict(), allow_nan=False))["parameters"]["d"]
    assert exported["evidence"]["log_bf10"] == result.evidence.log_bf10 > 1000
    assert exported["evidence"]["bf10"] is None
    assert exported["test"]["log_p"] < -1000


@given(st.floats(-1e6, 1e6))
@settings(derandomize=True)
def test_a_number_printed_from_its_log_reads_back(log_value):
    mantissa, _, exponent = numbers.from_log(log_value).partition("e")
    read = math.log(float(mantissa)) + float(exponent or 0) * math.log(10)
    assert read == pytest.approx(log_value, abs=0.05)


def test_rounding_never_crosses_a_threshold():
    assert numbers.p_value(math.log(0.04996 - 1e-4)) == "0.0499"
    assert numbers.probability(1 - 1e-9) == "> 0.999"


@pytest.mark.parametrize(
    "prior",
    [
        stats.t(3, 0.123456789, 0.1),
        stats.gamma(2.5, scale=1 / 7),
        ff.priors.moment(0.3),
        ff.priors.mixture([stats.uniform(0, 1), ff.priors.truncated(stats.norm(), 0)], [1, 2]),
    ],
    ids=["t", "gamma", "moment", "mixture"],
)
def test_the_recorded_call_reruns_the_analysis(prior):
    stopping = ff.stop.looks([15, 30], "obrien-fleming")
    result = ff.from_t(2.2, n=30, prior=prior, stopping=stopping)
    rerun = eval(str(pickle.loads(pickle.dumps(result)).call), {"ff": ff, "stats": stats})
    assert rerun.evidence.log_bf10 == pytest.approx(result.evidence.log_bf10, abs=1e-12)
    assert rerun.test == result.test


def test_a_prior_outside_the_joint_model_is_pointed_out():
    result = ff.mean(PLACEBO, prior={"sd": stats.lognorm(0.2)})
    assert "The prior on sd bears on the cells of sd alone." in str(result)
    with pytest.raises(ff.InputError, match="no joint posterior"):
        result.draws()
    assert np.isfinite(result["sd"].posterior.sample(5)).all()


def test_the_blocks_of_a_folded_table_stand_apart():
    result = ff.regression("rating ~ complaints + learning + raises", ff.datasets.attitude())
    lines = str(result).splitlines()
    above = [lines[i - 1] for i, line in enumerate(lines) if line.startswith("parameter ")]
    assert above == ["", ""]


def test_a_test_that_two_other_parameters_share_is_printed_once():
    result = ff.meta([0.1, 0.5, 0.3, 0.7], [0.2, 0.15, 0.3, 0.25], "smd")
    rows = {line.split()[0]: line.split() for line in str(result).splitlines() if line}
    p = numbers.p_value(result["tau"].test.log_p)
    assert p in rows["tau"]
    assert p not in rows["i_squared"]
