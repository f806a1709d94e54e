import tracemalloc

import numpy as np
import pytest
from scipy import stats

import fourfold as ff
from fourfold import goals, stop


def test_a_sequence_of_counts_against_its_exact_recursion():
    rule = stop.when(goals.bf_alternative(5), goals.bf_null(3), min_n=10, max_n=43, every=5)
    going, ended, shares, last = np.ones(1), {}, dict.fromkeys([g.label for g in rule.goals], 0), 0
    for n in 10, 15, 20, 25, 30, 35, 40, 43:
        going, last = np.convolve(going, stats.binom.pmf(range(n - last + 1), n - last, 0.65)), n
        bf10 = 1 / ((n + 1) * stats.binom.pmf(range(n + 1), n, 0.5))
        before = going.sum()
        for label, reached in zip(shares, (bf10 >= 5, bf10 <= 1 / 3), strict=True):
            shares[label] += going[reached].sum()
            going[reached] = 0
        ended[n] = before - going.sum() * (n < 43)
    plan = ff.power(ff.proportion, truth={"proportion": 0.65}, stopping=rule, runs=40_000)
    assert plan.stopped_by == pytest.approx(shares, abs=0.008)
    assert plan.n_distribution == pytest.approx(ended, abs=0.008)
    assert abs(plan.expected_n - np.dot([*ended], [*ended.values()])) < 3 * plan.expected_n_error
    assert plan.n_quantile(0.5) == [*ended][np.searchsorted(np.cumsum([*ended.values()]), 0.5)]
    assert plan.misleading["BF01 ≥ 3"] == plan.probability["BF01 ≥ 3"]


def test_five_looks_at_p_raise_the_false_alarms():
    rule = stop.when(goals.p_below(), min_n=200, max_n=1000, every=200)
    for analysis, truth in (ff.mean, {"d": 0}), (ff.correlation, {"rho": 0}):
        plan = ff.power(analysis, truth=truth, stopping=rule, runs=40_000)
        expected = stop.looks([200, 400, 600, 800, 1000]).false_alarm_rate(0.05)
        assert abs(plan.misleading["p < 0.05"] - expected) < 3 * plan.error["p < 0.05"]


def test_stopping_for_a_decision_biases_and_stopping_for_precision_does_not():
    def plan(goal):
        rule = stop.when(goal, min_n=10, max_n=150, every=5)
        return ff.power(ff.mean, truth={"mean": 3, "sd": 10}, stopping=rule, runs=2500)

    decision, precision = plan(goals.p_below()), plan(goals.ci_width(5, on="mean"))
    assert decision.bias > 10 * decision.bias_error
    assert abs(precision.bias) < 3 * precision.bias_error


def test_a_fixed_duration_gives_a_poisson_n_and_counts_the_studies_too_small_to_analyse():
    plan = ff.power(
        ff.mean, truth={"d": 1}, stopping=stop.duration(3), goals={"p": goals.p_below()}
    )
    n = np.arange(2, 25)
    chances = stats.poisson.pmf(n, 3) / stats.poisson.sf(0, 3)
    expected = chances @ stats.ncf.sf(stats.f.isf(0.05, 1, n - 1), 1, n - 1, n)
    assert abs(plan.probability["p"] - expected) < 3 * plan.error["p"]
    assert abs(plan.expected_n - 3 / stats.poisson.sf(0, 3)) < 3 * plan.expected_n_error
    assert plan.failed == round(plan.n_distribution[1] * plan.runs) > 1000
    assert "fewer than 2 observations" in plan.failures[0]
    assert f"failed in {plan.failed:,} of the 10,000" in plan.text()


def test_runs_go_on_until_the_precision_is_reached():
    study = {"truth": {"d": 0.3}, "n": 40, "goals": {"p": goals.p_below()}, "exact": False}
    plan = ff.power(ff.mean, precision=0.002, **study)
    assert 0.0019 < plan.error["p"] <= 0.002
    assert ff.power(ff.mean, precision=0.002, runs=3000, **study).runs == 3000


def test_memory_does_not_grow_with_the_runs():
    def peak(runs):
        tracemalloc.start()
        rule = stop.when(goals.p_below(), min_n=20, max_n=24)
        ff.power(ff.mean, truth={"d": 0.3}, stopping=rule, runs=runs)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(30_000) < 1.3 * peak(5000)


def test_a_rule_applies_to_real_data_too():
    rule = stop.when(goals.bf_alternative(3), min_n=5)
    assert rule.verdict(ff.proportion(14, 18)) == "BF10 ≥ 3"
    assert rule.verdict(ff.proportion(10, 18)) is None
