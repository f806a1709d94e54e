import math

import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

import fourfold as ff

NAMES = ("log_odds_ratio", "difference", "risk_ratio")
TABLES = [((16, 100), (5, 90)), ((0, 30), (7, 30)), ((9, 9), (2, 11)), ((0, 5), (0, 8))]


def ends(interval):
    return [interval.low, interval.high]


def as_rows(first, second):
    return [[events, n - events] for events, n in (first, second)]


def grid(first, second, baseline=stats.logistic):
    """The joint posterior on an even grid, with each node's three measures."""
    effect, centre = np.linspace(-7, 7, 561)[:, None], np.linspace(-25, 25, 1001)
    one, other = special.expit(centre + effect / 2), special.expit(centre - effect / 2)
    given = stats.binom.pmf(*first, one) * stats.binom.pmf(*second, other) * baseline.pdf(centre)
    joint = given * stats.norm.pdf(effect)
    log_bf10 = math.log(joint.sum() * 0.025 / given[280].sum())
    return log_bf10, joint / joint.sum(), (effect + 0 * centre, one - other, one / other)


@pytest.mark.parametrize("groups", TABLES[:3])
def test_the_bayesian_cells_match_a_grid(groups):
    r, (log_bf10, weights, measures) = ff.two_proportions(*groups), grid(*groups)
    assert r.evidence.log_bf10 == pytest.approx(log_bf10, abs=1e-6)
    draws = r.draws(4000)
    for name, values in zip(NAMES, measures, strict=True):
        mean = (weights * values).sum()
        assert r[name].posterior.mean == pytest.approx(mean, rel=1e-5)
        assert r[name].posterior.sd == pytest.approx(
            (weights * (values - mean) ** 2).sum() ** 0.5, 1e-4
        )
        assert stats.kstest(draws[name], r[name].posterior.cdf).pvalue > 1e-3
        assert r[name].evidence == r.evidence


def test_a_prior_on_the_baseline_moves_every_measure():
    baseline = stats.norm(-1, 0.5)
    r = ff.two_proportions(*TABLES[0], prior={"baseline": baseline})
    log_bf10, weights, measures = grid(*TABLES[0], baseline)
    assert r.evidence.log_bf10 == pytest.approx(log_bf10, abs=1e-6)
    assert r["difference"].posterior.mean == pytest.approx((weights * measures[1]).sum(), rel=1e-5)


def test_a_triangular_prior_on_the_difference_is_two_uniform_rates():
    r = ff.two_proportions((3, 12), (8, 14), prior={"difference": stats.triang(0.5, -1, 2)})
    log_bf10 = special.betaln(4, 10) + special.betaln(9, 7) - special.betaln(12, 16)
    assert r.evidence.log_bf10 == pytest.approx(log_bf10, abs=1e-6)
    assert r["difference"].posterior.mean == pytest.approx(4 / 14 - 9 / 16, abs=1e-6)
    assert r["risk_ratio"].posterior.mean == pytest.approx(4 / 14 * 15 / 8, rel=1e-5)
    logits = special.digamma([4, 10, 9, 7]) @ [1, -1, -1, 1]
    assert r.posterior.mean == pytest.approx(logits, abs=1e-5)


def test_a_laplace_prior_on_the_log_risk_ratio_is_two_uniform_rates():
    r = ff.two_proportions((3, 12), (8, 14), prior={"risk_ratio": stats.loglaplace(1)})
    # The higher of two uniform rates is Beta(2, 1), where the baseline is uniform.
    marginal = sum(
        integrate.dblquad(
            lambda low, high, k=k: (
                high ** k[0] * (1 - high) ** k[1] * low ** k[2] * (1 - low) ** k[3] / (2 * high)
            ),
            *(0, 1, 0, lambda high: high),
            epsabs=0,
            epsrel=1e-8,
        )[0]
        for k in ((3, 9, 8, 6), (8, 6, 3, 9))
    )
    assert r.evidence.log_bf10 == pytest.approx(
        math.log(marginal) - special.betaln(12, 16), abs=1e-6
    )


@pytest.mark.parametrize("groups", TABLES)
def test_p_is_fishers_and_the_odds_ratio_has_the_conditional_interval(groups):
    table = as_rows(*groups)
    tails = {s: stats.fisher_exact(table, alternative=s).pvalue for s in ("less", "greater")}
    for side, p in tails.items():
        assert ff.two_proportions(*groups, alternative=side).test.p == pytest.approx(p)
    r = ff.two_proportions(*groups)
    assert r.test.p == pytest.approx(min(2 * min(tails.values()), 1))
    expected = stats.contingency.odds_ratio(table).confidence_interval()
    assert np.exp(ends(r.estimate.ci)) == pytest.approx(list(expected), rel=1e-6)


def test_melded_intervals_are_quantiles_of_beta_variables():
    r, uniform = ff.two_proportions((16, 100), (5, 90)), (np.arange(20_000) + 0.5) / 20_000
    upper = stats.beta(6, 85).ppf(uniform)
    assert stats.beta(16, 85).cdf(upper + r["difference"].estimate.ci.low).mean() == pytest.approx(
        0.025, rel=1e-3
    )
    assert stats.beta(16, 85).cdf(upper * r["risk_ratio"].estimate.ci.low).mean() == pytest.approx(
        0.025, rel=1e-3
    )


def test_every_interval_agrees_with_the_test():
    for events in range(10):
        r = ff.two_proportions((events, 20), (1, 22))
        for name in NAMES:
            assert (r[name].null in r[name].estimate.ci) == (r.test.p > 0.05)


@pytest.mark.parametrize("groups", TABLES)
def test_swapping_the_groups_flips_every_measure(groups):
    r, swapped = ff.two_proportions(*groups), ff.two_proportions(*groups[::-1])
    assert swapped.evidence.log_bf10 == pytest.approx(r.evidence.log_bf10, abs=1e-7)
    for name in NAMES:
        for read in (lambda p: p.estimate.ci, lambda p: p.posterior.hdi()):
            with np.errstate(divide="ignore"):
                back = np.array(ends(read(swapped[name])))[::-1]
                back = 1 / back if name == "risk_ratio" else -back
            assert back == pytest.approx(ends(read(r[name])), rel=1e-5, abs=1e-7)


def test_each_measure_has_its_own_rope():
    groups = (40, 400), (44, 410)
    margin = ff.two_proportions(*groups)["difference"].estimate.ci.high
    ropes = {"difference": (-math.inf, margin), "risk_ratio": (0.5, 2), "log_odds_ratio": (1, 2)}
    r = ff.two_proportions(*groups, rope=ropes)
    assert r["difference"].rope.p == pytest.approx(0.025)
    assert (r["risk_ratio"].rope.decision, r.rope.decision) == ("accept", "reject")


def test_a_ropes_bayes_factor_uses_the_prior_that_is_implied_for_its_measure():
    ropes = {"difference": (-0.1, 0.1), "risk_ratio": (0, 0.5)}
    uniform_rates = {"difference": stats.triang(0.5, -1, 2)}
    ratio = ff.two_proportions((3, 12), (8, 14), prior=uniform_rates, rope=ropes)["risk_ratio"].rope
    assert ratio.log_bf_inside == pytest.approx(special.logit(ratio.mass) + math.log(3), abs=1e-5)
    _, weights, (_, differences, _) = grid((0, 0), (0, 0))
    before = special.logit(weights[np.abs(differences) < 0.1].sum())
    rope = ff.two_proportions((3, 12), (8, 14), rope=ropes)["difference"].rope
    assert rope.log_bf_inside == pytest.approx(special.logit(rope.mass) - before, abs=2e-3)


def test_every_measure_of_one_direction_has_the_same_bayes_factor():
    ropes = {"log_odds_ratio": (0, math.inf), "difference": (0, 1), "risk_ratio": (1, math.inf)}
    r = ff.two_proportions((20, 400), (150, 410), rope=ropes)
    logs = [r[name].rope.log_bf_inside for name in NAMES]
    assert logs == pytest.approx([logs[0]] * 3, abs=1e-5)
    assert logs[0] < -50


def test_a_p_far_below_the_smallest_float_matches_mpmath():
    choose = mpmath.binomial
    tail = mpmath.fsum(choose(3000, k) * choose(3000, 3000 - k) for k in range(2900, 3001))
    expected = float(mpmath.log(2 * tail / choose(6000, 3000)))
    assert ff.two_proportions((2900, 3000), (100, 3000)).test.log_p == pytest.approx(
        expected, rel=1e-11
    )


def test_the_largest_groups_reach_the_normal_limit():
    n, events = 10**9, (200_000_000, 200_040_000)
    r = ff.two_proportions((events[0], n), (events[1], n))
    se = math.sqrt(sum(1 / k + 1 / (n - k) for k in events))
    log_bf10 = -stats.norm.logpdf(r.estimate.value, 0, se) + stats.norm.logpdf(0)
    assert r.evidence.log_bf10 == pytest.approx(log_bf10, abs=1e-4)
    assert r.estimate.ci.width == pytest.approx(2 * 1.959964 * se, rel=1e-3)


def test_columns_and_formulas_give_the_counts():
    arm = ["drug"] * 6 + ["placebo"] * 5 + ["other"]
    outcome = [*"wwwwi", None, *"wiiii", "lost"]
    data = pd.DataFrame({"arm": arm, "how they are": outcome})
    r = ff.two_proportions("how they are ~ arm", data, levels=("placebo", "drug"), success="w")
    counted = ff.two_proportions((1, 5), (4, 5))
    assert (r.evidence, r.n, r.dropped) == (counted.evidence, 10, 2)
    assert "placebo minus drug" in r["difference"].label
    assert ff.two_proportions([1, 0, 0, 0, 0], [1, 1, 1, 1, 0]).evidence == counted.evidence
    assert ff.two_proportions([1, 1], [0, 0, 1]).n == 5
    assert r.sequence(every=5).rows()[-1]["log_bf10"] == pytest.approx(counted.evidence.log_bf10)
    assert "risk_ratio" in r.text()


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (((11, 10), (3, 10)), {}, "exceed"),
        (((1.5, 10), (3, 10)), {}, "whole number"),
        (((1, 10),), {}, "second group"),
        (((1, 10**10), (3, 10)), {}, "limit"),
        (([[1, 2], [3]], [1, 0, 1]), {}, "first group"),
        ((list("aab"), list("abb")), {}, "success="),
        (((1, 10), (3, 10)), {"rope": (-0.1, 0.1)}, "units"),
        (((1, 10), (3, 10)), {"rope": {"baseline": (0, 1)}}, "only a prior"),
        (
            ((1, 10), (3, 10)),
            {"prior": {"log_odds_ratio": stats.norm(), "risk_ratio": stats.lognorm(1)}},
            "Keep one",
        ),
    ],
)
def test_bad_input_names_its_cause(arguments, options, message):
    with pytest.raises(ff.InputError, match=message):
        ff.two_proportions(*arguments, **options)
