"""Bayes factors and the joint posterior, against quadrature and against dense matrices."""

import math
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import fourfold as ff
from tests.anova.exact import balanced_log_evidence, dense_log_likelihood, kernel, subsets
from tests.anova.trials import fit, simulate

DESIGNS = [
    ({"a": 2, "b": 3}, {}),
    ({"a": 3}, {"t": 4}),
    ({"a": 2}, {"s": 2, "t": 3}),
    ({}, {"r": 2, "s": 2, "t": 3}),
]


@pytest.mark.parametrize(
    ("between", "within", "subjects", "effect"),
    [
        ({"a": 2, "b": 2, "c": 3}, {}, 36, 0.4),
        ({"a": 2}, {"t": 2}, 8, 30),
        ({"a": 3}, {"t": 4}, 300, 0.0),
        ({"a": 2}, {"s": 2, "t": 3}, 20, 0.4),
        ({}, {"r": 2, "s": 2, "t": 3}, 12, 2),
        ({"a": 2, "b": 2}, {"s": 2, "t": 2}, 24, 0.4),
    ],
)
def test_bayes_factors_against_quadrature(between, within, subjects, effect):
    data = simulate(between, within, subjects, np.random.default_rng(subjects), effect)
    result, terms = fit(data, between, within), subsets(between | within)[1:]
    null = balanced_log_evidence(data, between, within, [])
    for model in (terms[:1], terms[:-1], terms):
        exact = balanced_log_evidence(data, between, within, model) - null
        found = result.log_bf(" + ".join(map(":".join, model)))
        assert found == pytest.approx(exact, abs=result.evidence.error)
    assert result.evidence.error < 0.005


def test_inclusion_is_over_matched_models():
    between = {"a": 2, "b": 2, "c": 2}
    result = fit(simulate(between, {}, 40, np.random.default_rng(1)), between, {})
    rest = ["1", "b", "c", "b + c", "b * c"]
    above = special.logsumexp(
        [result.log_bf(f"a + {model}".removesuffix(" + 1")) for model in rest]
    )
    below = special.logsumexp([result.log_bf(model) for model in rest])
    assert result["a"].evidence.log_bf10 == pytest.approx(above - below)
    highest = result.log_bf("a * b * c", against="a * b + a * c + b * c")
    assert result["c:a:b"].evidence.log_bf10 == pytest.approx(highest)
    models = result.models
    assert len(models) == 19
    assert models.probability.tolist() == pytest.approx(special.softmax(models.log_bf10))
    assert 0 < models.bf_error.max() < 0.005


def test_two_levels_give_the_t_test():
    """Rouder's scale of 1/2 on orthonormal effects is √2/2 on d."""
    data = simulate({"a": 2}, {}, 25, np.random.default_rng(2))
    term = fit(data, {"a": 2}, {})
    t = ff.two_means("y ~ a", data=data, levels=(0, 1), variances="equal")
    assert term.evidence.log_bf10 == pytest.approx(t.evidence.log_bf10, abs=term.evidence.error)
    assert term.test.p == pytest.approx(t.test.p)
    assert term.estimate.ci.low == pytest.approx(t.estimate.ci.low)
    assert term.posterior.hdi().low == pytest.approx(t.posterior.hdi().low, abs=2e-3)


def test_sensitivity_is_the_analysis_at_other_scales():
    design = {"a": 2}, {"t": 3}
    data = simulate(*design, 16, np.random.default_rng(5))
    varied = fit(data, *design).sensitivity()
    wide = balanced_log_evidence(data, *design, [("a",), ("t",), ("a", "t")], 2)
    wide -= balanced_log_evidence(data, *design, [("a",), ("t",)], 2)
    assert varied.evidence["a:t"][5].log_bf10 == pytest.approx(wide, abs=0.005)
    tips = [(bf10, at) for bf10, found in varied.tipping_scales["a:t"].items() for at in found]
    assert tips
    for bf10, scale in tips:
        there = fit(data, *design, prior_scale=scale)["a:t"].evidence
        assert there.log_bf10 == pytest.approx(math.log(bf10), abs=0.03)


def kernels(result, data, within):
    """The covariance that each variance of a hierarchy adds, in the order of its coordinates."""
    terms = [name.split(":") for name in result.names]
    x = data.x.to_numpy() - data.x.mean()
    if result.fit.settings.vague:
        return [kernel(data, ["id"])] * bool(within) + [kernel(data, term) for term in terms]
    strata = sorted(subsets(within)[:-1], key=lambda s: sum(2 ** list(within).index(f) for f in s))
    random = [kernel(data, ["id", *stratum], stratum) for stratum in strata]
    return random + [kernel(data, term, term) for term in terms] + [np.outer(x, x) / x.var()]


@pytest.mark.parametrize(("between", "within"), DESIGNS)
def test_sufficient_statistics_lose_nothing(between, within):
    rng = np.random.default_rng(3)
    data = simulate(between, within, 19, rng, lost=0.15)
    result = fit(data, between, within, covariates="x")
    hierarchy, parts = result.fit.joint.hierarchy, kernels(result, data, within)
    points = rng.normal(0, 1.5, (4, len(parts)))
    dense = [
        dense_log_likelihood(data.y, np.eye(len(data)) + np.tensordot(np.exp(point), parts, 1))
        + (stats.invgamma.logpdf(np.exp(point), 0.5, scale=hierarchy.scales**2 / 2) + point).sum()
        for point in points
    ]
    assert np.diff(hierarchy.log_density(points)) == pytest.approx(np.diff(dense), abs=1e-8)


@pytest.mark.parametrize("estimand", ["population", "sample"])
@pytest.mark.parametrize(("between", "within"), DESIGNS[1:])
def test_cell_means_given_the_variances_against_dense_matrices(between, within, estimand):
    rng = np.random.default_rng(4)
    whole = simulate(between, within, 13, rng)
    seen = rng.random(len(whole)) > 0.15
    result = fit(whole[seen], between, within, estimand=estimand)
    parts = kernels(result, whole, within)[:-1]
    point, random = rng.normal(size=len(parts)), 2 ** len(within) - 1
    scaled = np.exp(point)[:, None, None] * parts
    # The intercept's variance stands in for a flat prior.
    signal = 1e6 + scaled.sum(axis=0)
    target = signal if estimand == "sample" else 1e6 + scaled[random:].sum(axis=0)
    cells = pd.get_dummies(whole.groupby([*between, *within]).ngroup()).to_numpy(float).T
    cells = cells / cells.sum(axis=1, keepdims=True)
    gain = cells @ target[:, seen] @ np.linalg.inv(signal[seen][:, seen] + np.eye(seen.sum()))
    spread = cells @ target @ cells.T - gain @ target[seen] @ cells.T

    (found,) = result.fit.joint.moments(np.eye(len(cells)), point[None])
    subjects = result.fit.subjects
    means = subjects.centre + subjects.scale * found.centre[0]
    assert means == pytest.approx(gain @ whole.y[seen], abs=1e-5)
    assert found.spread[0] == pytest.approx(spread, abs=2e-3)


@pytest.mark.parametrize(("between", "within"), DESIGNS[:3])
def test_kruschkes_model_against_dense_matrices(between, within):
    rng = np.random.default_rng(5)
    data = simulate(between, within, 19, rng, lost=0.15)
    result = fit(data, between, within, prior="kruschke")
    parts, y = kernels(result, data, within), stats.zscore(data.y.to_numpy(), ddof=1)
    points = rng.normal(-1, 1, (4, 1 + len(parts)))
    rate = (0.5 + math.sqrt(16.25)) / 8
    gamma = stats.gamma(1 + rate / 2, scale=1 / rate)
    assert gamma.std() == pytest.approx(2)
    dense = []
    for place, *logs in points:
        sigma, sds = 0.01 + 9.99 * special.expit(place), np.exp(logs)
        covariance = 25 + sigma**2 * np.eye(len(y)) + np.tensordot(sds**2, parts, 1)
        prior = stats.logistic.logpdf(place) + (gamma.logpdf(sds) + logs).sum()
        dense.append(prior + stats.multivariate_normal(cov=covariance).logpdf(y))
    found = result.fit.joint.hierarchy.log_density(points)
    assert np.diff(found) == pytest.approx(np.diff(dense), abs=1e-7)


@pytest.mark.parametrize("options", [{}, {"prior": "kruschke", "estimand": "sample"}])
def test_draws_follow_the_posteriors(options):
    design = {"a": 2}, {"t": 3}
    data = simulate(*design, 30, np.random.default_rng(6), lost=0.1)
    result = fit(data.assign(x=10 * data.x), *design, covariates="x", **options)
    draws = result.draws(20_000)
    change = result.contrast({"a": 1, "t": (0, 2)}, error="pooled").posterior
    drawn = draws["mean[1, 0]"] - draws["mean[1, 2]"]
    assert (drawn.mean(), drawn.std()) == pytest.approx((change.mean, change.sd), abs=0.012)
    slope = draws["slope[x]"]
    assert abs(slope.mean() - 0.05) < 3 * slope.std() < 0.05
    assert draws["sd"].mean() == pytest.approx(1, abs=0.25)


def test_ordering_against_counted_draws(trial):
    levels = ["Counseling", "Medication", "Control"]
    order = trial.ordering({"treatment": levels, "time": "Post"})
    draws = trial.draws(40_000)[[f"mean[{level}, Post]" for level in levels]]
    assert order.probability == pytest.approx((np.diff(draws) > 0).all(axis=1).mean(), abs=0.006)
    assert order.prior_probability == pytest.approx(1 / 6, rel=order.error)
    assert order.log_bf10 == pytest.approx(math.log(6 * order.probability), abs=order.error)


def test_an_order_of_two_is_the_sign_of_their_contrast(trial):
    order = trial.ordering([{"time": "FollowUp1"}, {"time": "FollowUp2"}])
    gap = trial.contrast({"time": ("FollowUp2", "FollowUp1")}, error="pooled")
    assert order.probability == pytest.approx(gap.posterior.prob(0), rel=1e-3)
    assert order.prior_probability == pytest.approx(0.5)


@pytest.mark.parametrize(("between", "within"), DESIGNS[:3])
def test_the_order_of_the_rows_changes_no_digit(between, within):
    data = simulate(between, within, 24, np.random.default_rng(7), lost=0.05)
    data = data.assign(id="s" + data.id.astype(str), a=data.a.map(dict(enumerate("zyx"))))

    def digits(rows):
        result = fit(rows, between, within, covariates="x")
        follow_ups = result.contrast({"a": ("z", "y")}), result.cell_means("a")
        return [each.to_dict() for each in (result, *follow_ups)], result.draws(3).to_dict()

    assert digits(data) == digits(data.sample(frac=1, random_state=1))


def test_units_and_names_do_not_matter(anxiety, trial):
    names = {"Control": 3, "Medication": 1, "Counseling": 2}
    moved = anxiety.assign(
        anxiety=1.7e9 - anxiety.anxiety / 8, treatment=anxiety.treatment.map(names)
    )
    other = ff.anova("anxiety ~ time * treatment", moved, subject="subject", within="time")
    for term in trial.parameters:
        assert other[term.name].test.log_p == pytest.approx(term.test.log_p)
        assert other[term.name].evidence.log_bf10 == pytest.approx(
            term.evidence.log_bf10, abs=0.005
        )
    for error in ("specific", "pooled"):
        here = trial.contrast({"treatment": ("Control", "Medication")}, error=error)
        there = other.contrast({"treatment": (1, 3)}, error=error)
        assert there.estimate.ci.low == pytest.approx(here.estimate.ci.low / 8)
        assert there.posterior.hdi().low == pytest.approx(here.posterior.hdi().low / 8, abs=1e-3)


def test_dropouts_stay_in_the_model_but_not_in_the_table(anxiety):
    gone = (anxiety.subject <= 6) & (anxiety.time == "FollowUp2")
    call = {"formula": "anxiety ~ treatment * time", "subject": "subject", "within": "time"}
    absent = ff.anova(data=anxiety[~gone], **call)
    blank = ff.anova(data=anxiety.assign(anxiety=anxiety.anxiety.mask(gone)), **call)
    complete = ff.anova(data=anxiety[~gone], missing="complete", **call)
    without = ff.anova(data=anxiety.query("subject > 6"), **call)
    assert [(r.n, r.dropped) for r in (absent, blank, complete)] == [(314, 0), (314, 6), (296, 18)]
    assert absent.dropouts == complete.dropouts == {"Control": 6, "Counseling": 0, "Medication": 0}
    assert absent.evidence == blank.evidence != complete.evidence == without.evidence
    pd.testing.assert_frame_equal(absent.table, without.table)
    assert absent.contrast({"time": ("Pre", "Post")}).n == 80
    late = absent.contrast({"time": ("Pre", "FollowUp2")})
    assert late.n == 74
    assert "6 more left out" in late.details[1]


def test_a_hundred_thousand_subjects_with_dropouts():
    design = {"a": 2}, {"s": 2, "t": 2}
    data = simulate(*design, 100_000, np.random.default_rng(8), lost=0.1)
    tracemalloc.start()
    result = fit(data, *design)
    evidence, change = result["a:s:t"].evidence, result.contrast({"t": (0, 1)}, error="pooled")
    centre, peak = change.posterior.mode, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6
    assert evidence.error < 0.005
    assert abs(centre - change.estimate.value) < 3 * change.se


def test_results_survive_pickling(anxiety):
    result = ff.anova("anxiety ~ treatment * time", anxiety, subject="subject", within="time")
    prior = {"d": stats.Normal(mu=0.5, sigma=0.2)}
    family = result.pairwise("treatment", adjust="tukey", prior=prior)
    for each in (result, family, result.cell_means("time")):
        assert pickle.loads(pickle.dumps(each)).to_dict() == each.to_dict()
