import itertools
import math

import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import fourfold as ff
from fourfold import datasets
from fourfold.analyses.regression import subsets

ATTITUDE = datasets.attitude()
TEETH = datasets.tooth_growth().assign(level=lambda d: d.dose.astype("category"))
X, Z, NOISE = np.random.default_rng(2).normal(size=(3, 30))


def log_bayes_factor(unexplained, n, rank):
    """Liang et al.'s integral over g, against the intercept alone."""

    def integrand(log_g):
        g = mpmath.exp(log_g)
        fit = (1 + g) ** ((n - 1 - rank) / 2) / (1 + g * unexplained) ** ((n - 1) / 2)
        return fit * mpmath.sqrt(n / (16 * mpmath.pi * g)) * mpmath.exp(-n / (16 * g))

    with mpmath.workdps(25):
        cuts = np.arange(-4, 60 - math.log(unexplained), 3.0).tolist()
        return float(mpmath.log(mpmath.quad(integrand, cuts, method="gauss-legendre", maxdegree=3)))


def unexplained(y, *columns):
    matrix = np.column_stack([np.ones(len(y)), *columns]).astype(float)
    return np.linalg.lstsq(matrix, y)[1][0] / (np.var(y) * len(y))


@pytest.mark.parametrize("case", range(3))
def test_least_squares_match_r(peers, case):
    expected = peers["regressions"][case]
    r = ff.regression(expected["formula"], TEETH if case else ATTITUDE)
    assert (r.estimate.value, r.test.statistic) == pytest.approx(
        (expected["r_squared"], expected["f"])
    )
    cells = [p for p in (r["intercept"], *r.parameters[1:-1]) if p.estimate]
    found = [[p.estimate.value, p.estimate.ci.low, p.estimate.ci.high, p.test.p] for p in cells]
    assert np.array(found) == pytest.approx(np.array(expected["coefficients"]))


def test_a_term_with_several_coefficients_has_an_f_test_and_no_estimate(peers):
    term = ff.regression("len ~ supp * level", TEETH)["supp:level"]
    assert (term.test.p, term.test.df) == (pytest.approx(peers["interaction_p"]), (2, 54))
    assert (term.estimate, term.posterior) == (None, None)


def test_subsets_and_inclusion_match_bayesfactor(peers):
    r = ff.regression("rating ~ complaints + privileges + learning + raises", ATTITUDE)
    logs = peers["subsets"]
    assert {terms: r.log_bf(terms) for terms in logs} == pytest.approx(logs, abs=1e-5)
    weights = {t: math.exp(log) / math.comb(4, t.count("+") + 1) for t, log in logs.items()}
    total = 1 + sum(weights.values())
    table = r.subsets().set_index("terms")
    assert dict(table.probability[list(logs)] * total) == pytest.approx(weights, rel=1e-5)
    assert table.probability.is_monotonic_decreasing
    for name, row in r.inclusion().iterrows():
        inside = sum(weight for terms, weight in weights.items() if name in terms)
        assert r[name].evidence.bf10 == pytest.approx(inside / (total - inside), rel=1e-5)
        assert row.probability == pytest.approx(inside / total, rel=1e-5)


@pytest.mark.parametrize(("n", "noise"), [(4, 1), (30, 1e-8), (200_000, 100), (200_000, 0.1)])
def test_the_bayes_factor_matches_mpmath_at_the_extremes(n, noise):
    x, z, e = np.random.default_rng(n).normal(size=(3, n))
    r = ff.regression("y ~ x + z", {"x": x, "z": z, "y": x + noise * e})
    expected = log_bayes_factor(unexplained(x + noise * e, x, z), n, 2)
    assert r.evidence.log_bf10 == pytest.approx(expected, abs=1e-6)
    assert math.isfinite(r["x"].evidence.log_bf10)


def test_an_almost_perfect_fit_has_finite_cells():
    r = ff.regression("y ~ x + z", {"x": X, "z": Z, "y": X + 1e-10 * NOISE})
    assert (r.estimate.ci.low, r.estimate.ci.high, r.posterior.mode) == pytest.approx((1, 1, 1))


def test_every_subset_has_its_own_fit_and_its_interactions_main_effects(monkeypatch):
    monkeypatch.setattr(subsets, "_VALUES_AT_ONCE", 100)
    group = np.arange(30) % 3
    data = {"x": X, "z": Z, "g": group, "y": X * Z + group + NOISE}
    blocks = {"x": [X], "z": [Z], "g": [group == 1, group == 2]}
    table = ff.regression("y ~ x * z * g", data, factors=["g"]).subsets()
    assert len(table) == len(set(table.terms)) == 19
    assert (table.probability.sum(), table.prior_probability.sum()) == pytest.approx((1, 1))
    for row in table[table.r_squared > 0].itertuples():
        terms = [tuple(term.split(":")) for term in row.terms.split(" + ")]
        assert all((name,) in terms for term in terms for name in term)
        products = (itertools.product(*map(blocks.get, term)) for term in terms)
        columns = [np.prod(parts, axis=0) for product in products for parts in product]
        assert 1 - row.r_squared == pytest.approx(unexplained(data["y"], *columns))


def test_covariates_stay_in_every_model():
    r = ff.regression("rating ~ learning + raises", ATTITUDE, covariates=["complaints"])
    free = ff.regression("rating ~ complaints + learning + raises", ATTITUDE)
    assert len(r.subsets()) == 4
    assert r.evidence.log_bf10 == pytest.approx(free.evidence.log_bf10 - free.log_bf("complaints"))
    assert r["complaints"].evidence is None
    assert r["learning"].posterior.mean == pytest.approx(free["learning"].posterior.mean)


def test_a_coefficients_posterior_is_shrunk_by_the_posterior_of_g():
    r = ff.regression("rating ~ complaints + critical", ATTITUDE)
    g = np.exp(np.linspace(-5, 40, 4000))
    log_weights = 13.5 * np.log1p(g) - 14.5 * np.log1p(g * (1 - r.estimate.value))
    weights = special.softmax(
        log_weights + stats.invgamma(0.5, scale=30 / 16).logpdf(g) + np.log(g)
    )
    shrinkage = g / (1 + g)
    slope = r["complaints"]
    assert slope.posterior.mean == pytest.approx(weights @ shrinkage * slope.estimate.value)
    centred = (ATTITUDE - ATTITUDE.mean())[["complaints", "critical"]].to_numpy()
    noise = ATTITUDE.rating.var() * 29 * (1 - shrinkage * r.estimate.value) / 27
    variance = shrinkage * noise * np.linalg.inv(centred.T @ centred)[0, 0]
    square = weights @ (variance + (shrinkage * slope.estimate.value) ** 2)
    assert slope.posterior.sd**2 == pytest.approx(square - slope.posterior.mean**2, rel=1e-5)


@pytest.mark.parametrize("covariates", [[], ["complaints"]])
def test_joint_draws_follow_each_posterior(covariates):
    r = ff.regression("rating ~ learning * raises", ATTITUDE, covariates=covariates)
    draws = r.draws(20_000)
    for parameter in r.parameters:
        assert stats.kstest(draws[parameter.name], parameter.posterior.cdf).pvalue > 1e-3


def test_r_squared_has_the_noncentral_f_interval_and_the_models_evidence():
    r = ff.regression("rating ~ learning + advance", ATTITUDE)
    ends = np.array([r.estimate.ci.low, r.estimate.ci.high])
    assert stats.ncf.sf(r.test.statistic, 2, 27, 30 * ends / (1 - ends)) == pytest.approx(
        [0.025, 0.975]
    )
    logs = r.compare({"none": 0, "some": (0, 1)}).log_evidence
    assert logs["some"] - logs["none"] == pytest.approx(r.evidence.log_bf10)


def test_units_and_offsets_change_nothing_but_the_coefficients():
    plain = ff.regression("y ~ x * z", {"x": X, "z": Z, "y": X + NOISE}, centre=True)
    data = {"x": X * 1e-12, "z": Z * 1e3 + 1.7e9, "y": (X + NOISE) * 1e12}
    moved = ff.regression("y ~ x * z", data, centre=True)
    for name, factor in {"x": 1e24, "z": 1e9, "x:z": 1e21}.items():
        assert moved[name].evidence.log_bf10 == pytest.approx(plain[name].evidence.log_bf10)
        assert moved[name].posterior.mean == pytest.approx(plain[name].posterior.mean * factor)


def test_a_factor_is_what_the_call_says_and_its_reference_sets_the_sign():
    slope = ff.regression("len ~ code", TEETH.assign(code=TEETH.level.cat.codes))
    assert slope.test.df == (1, 58)
    assert "fitted as a slope" in " ".join(slope.notes)
    assert ff.regression("len ~ dose", TEETH, factors=["dose"]).test.df == (2, 57)
    r = ff.regression("len ~ supp", TEETH)
    flipped = ff.regression("len ~ supp", TEETH, reference={"supp": "VC"})
    assert flipped["supp"].posterior.mean == pytest.approx(-r["supp"].posterior.mean)
    assert flipped.evidence.log_bf10 == pytest.approx(r.evidence.log_bf10)


def test_one_factor_of_two_levels_is_the_t_test():
    r = ff.regression("len ~ supp", TEETH)
    means = ff.two_means("len ~ supp", data=TEETH, variances="equal")
    assert (r.test.p, r.evidence.log_bf10) == pytest.approx((means.test.p, means.evidence.log_bf10))


def test_a_coefficient_takes_a_direction_a_prior_and_a_rope():
    formula, plain = "rating ~ complaints + learning", {"data": ATTITUDE}
    r = ff.regression(formula, **plain)
    sides = [
        ff.regression(formula, **plain, alternative={"learning": side})["learning"]
        for side in ("greater", "less")
    ]
    assert sides[0].test.p == pytest.approx(r["learning"].test.p / 2)
    both = np.mean([side.evidence.bf10 for side in sides])
    assert math.log(both) == pytest.approx(r.evidence.log_bf10 - r.log_bf("complaints"))
    options = {"prior": stats.norm(0.2, 0.1), "rope": (-0.1, 0.1)}
    own = ff.regression(formula, **plain, **{k: {"learning": v} for k, v in options.items()})
    value = r["learning"].estimate.value
    alone = ff.effect(value, value / r["learning"].test.statistic, df=27, **options)
    assert own["learning"].evidence.log_bf10 == pytest.approx(alone.evidence.log_bf10)
    assert own["learning"].rope.mass == pytest.approx(alone.rope.mass)


def test_names_hold_spaces_series_pair_by_label_and_missing_rows_are_counted():
    data = {"test score": pd.Series(X + NOISE)[:0:-1], "hours (weekly)": pd.Series(X)}
    r = ff.regression("test score ~ hours (weekly)", data)
    assert (r.n, r.dropped) == (29, 1)
    assert r["hours (weekly)"].estimate.value == pytest.approx(
        np.polyfit(X[1:], (X + NOISE)[1:], 1)[0]
    )


def test_sensitivity_sequence_and_text_cover_the_terms():
    formula = "rating ~ complaints + learning"
    r, wide = (ff.regression(formula, ATTITUDE, prior_scale=s) for s in (0.25, 1))
    assert r["learning"].sensitivity().rows()[-1]["log_bf10"] == wide["learning"].evidence.log_bf10
    early = ff.regression(formula, ATTITUDE[:15], prior_scale=0.25)
    assert r.sequence(every=15).rows()[0]["log_bf10"] == pytest.approx(early.evidence.log_bf10)
    assert "the subsets with learning" in r.text()


def test_long_subsets_are_printed_as_letters():
    r = ff.regression("rating ~ complaints * learning * raises", ATTITUDE)
    ((title, table),) = r.tables().items()
    assert "B = learning" in title
    assert table.terms[0] == "A"
    assert table.terms.is_unique


WIDE = pd.DataFrame(np.random.default_rng(3).normal(size=(40, 24))).add_prefix("v")


@pytest.mark.parametrize(
    ("formula", "data", "message"),
    [
        ("y ~ x + z + w", {"w": X - 2 * Z}, "w is collinear with 'x', 'z'"),
        ("y ~ x + w", {"w": np.ones(30)}, "w is constant"),
        ("y ~ x + z", {"y": X - Z}, "perfect linear function"),
        ("y ~ x + w", {"w": [f"s{k}" for k in range(30)]}, "too many terms.*30 levels"),
        ("y ~ x + x:z", {}, "lacks z"),
        ("y ~ a * b", {"a": list("pqq") * 10, "b": list("rrs") * 10}, "combination of levels"),
        ("y ~ x", {"x": ["n/a", *X[1:]]}, "'n/a' at position 1"),
        ("y ~ x", {"x": X * np.nan}, "No row"),
        ("y ~ x * z", {"x": X * 1e-80, "z": Z * 1e-80}, "x:z is on a scale"),
        ("y ~ sigma", {"sigma": X}, "Rename"),
        ("y ~ 1", {}, "at least one predictor"),
        (f"v0 ~ {' + '.join(WIDE.columns[1:])}", dict(WIDE), "limit of 4,194,304"),
    ],
)
def test_bad_input_names_its_cause(formula, data, message):
    with pytest.raises(ff.InputError, match=message):
        ff.regression(formula, {"x": X, "z": Z, "y": NOISE} | data)


def test_an_interaction_is_found_in_either_order():
    result = ff.regression("len ~ supp * dose", ff.datasets.tooth_growth())
    assert result["dose:supp"] is result["supp:dose"]
    assert "dose:supp" in result
    assert "dose:len" not in result
