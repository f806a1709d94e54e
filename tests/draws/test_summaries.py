"""HDIs against exact ones, contrasts, and the shared features."""

import pickle

import numpy as np
import pytest
from scipy import optimize, stats

import fourfold as ff

A, B, C = np.random.default_rng(0).normal([[[1]], [[2]], [[4]]], 1, (3, 4, 500))


@pytest.fixture(scope="module")
def result():
    return ff.from_draws({"a": A, "b": np.stack([B, C], axis=2)}, rope=(-0.1, 0.1), level=0.9)


@pytest.mark.parametrize("level", [0.5, 0.95])
@pytest.mark.parametrize(
    "exact",
    [
        stats.norm(),
        stats.expon(),
        stats.gamma(0.5),
        stats.gamma(3),
        stats.cauchy(),
        stats.beta(9, 1),
    ],
    ids=lambda exact: f"{exact.dist.name}{exact.args}",
)
def test_one_peak_gives_one_interval(exact, level):
    start = optimize.minimize_scalar(
        lambda t: exact.ppf(t + level) - exact.ppf(t), bounds=(0, 1 - level), method="bounded"
    ).x
    for seed in range(3):
        posterior = ff.from_draws(exact.rvs((4, 2500), random_state=seed)).posterior
        hdi = posterior.hdi(level)
        assert hdi.gaps == ()
        assert posterior.prob(hdi.low, hdi.high) == pytest.approx(level)
        assert exact.cdf(hdi.low) == pytest.approx(start, abs=0.06 * (1 - level) + 0.004)


@pytest.mark.parametrize("sd", [0.1, 1.5])
def test_two_peaks_give_two_pieces(sd):
    rng = np.random.default_rng(1)
    found = ff.from_draws(rng.normal(rng.choice([-5, 5], 10_000), sd), rope=(-1, 1))
    ends = [end for piece in found.posterior.hdi().pieces for end in (piece.low, piece.high)]
    expected = np.add.outer([-5, 5], np.array([-1.96, 1.96]) * sd).ravel()
    assert ends == pytest.approx(expected, abs=0.1 * sd)
    assert found.rope.decision == "reject"


def test_summaries_are_those_of_the_draws_themselves(result):
    posterior = result.posterior
    assert (posterior.mean, posterior.sd) == pytest.approx((A.mean(), A.std(ddof=1)))
    assert posterior.ppf([0, 0.3, 1]) == pytest.approx(np.quantile(A, [0, 0.3, 1]))
    assert posterior.cdf(1.5) == (A <= 1.5).mean()
    assert result.rope.mass == (np.abs(A) <= 0.1).mean()
    assert posterior.pdf([0, 1, 2]) == pytest.approx(stats.norm(1).pdf([0, 1, 2]), abs=0.03)


@pytest.mark.parametrize(("unit", "origin"), [(1e-40, 0), (1e40, 0), (-1, 0), (1, 1.7e9)])
def test_units_and_origin_do_not_matter(result, unit, origin):
    moved, hdi = ff.from_draws(A * unit + origin).posterior, result.posterior.hdi(0.95)
    found = (np.sort([moved.hdi().low, moved.mode, moved.hdi().high]) - origin) / unit
    assert np.sort(found) == pytest.approx([hdi.low, result.posterior.mode, hdi.high], abs=0.002)


def test_there_is_no_bayes_factor(result):
    assert (result.evidence, result.test, result.estimate, result.rope.log_bf_inside) == (None,) * 4
    assert "density" in result.main.why_not("evidence")
    for follow_up in (result.sensitivity, result.check, lambda: result.compare({"a": 0, "b": 1})):
        with pytest.raises(ff.InputError):
            follow_up()


@pytest.mark.parametrize(
    "option", [{"prior": stats.norm()}, {"alternative": "less"}, {"other_tests": 1}]
)
def test_options_that_cannot_apply_are_refused(option):
    with pytest.raises(ff.InputError, match="does not apply to draws"):
        ff.from_draws(A, **option)


@pytest.mark.parametrize(
    ("contrast", "label", "draws"),
    [
        (("b[1]", "a"), "b[1] − a", C - A),
        (("a", ["b[0]", "b[1]"]), "a − mean(b[0], b[1])", A - (B + C) / 2),
        (("b[*]", "a"), "mean(b[*]) − a", (B + C) / 2 - A),
        ({"a": 2, "b[0]": -1, "b[1]": 0.5}, "2 a − b[0] + 0.5 b[1]", 2 * A - B + C / 2),
    ],
)
def test_contrasts_are_taken_draw_by_draw(result, contrast, label, draws):
    found = result.contrast(contrast, rope=(-1, 1))
    assert found.main.label == label
    assert (found.posterior.mean, found.posterior.sd) == pytest.approx(
        (draws.mean(), draws.std(ddof=1))
    )
    assert (found.rope.mass, found.posterior.level) == ((np.abs(draws) <= 1).mean(), 0.9)


@pytest.mark.parametrize(
    "contrast", [("a", "a"), ("a", "z"), ("a", []), ("a",), {}, {"a": "x"}, {"a": 0}, 3, (0, 1)]
)
def test_unclear_contrasts_are_refused(result, contrast):
    with pytest.raises(ff.InputError):
        result.contrast(contrast)


def test_joint_draws_keep_their_rows(result):
    rows = set(zip(A.ravel(), B.ravel(), C.ravel(), strict=True))
    assert set(result.draws(2000).itertuples(index=False, name=None)) == rows
    assert set(result.draws(3000).itertuples(index=False, name=None)) <= rows


def test_results_survive_pickling_and_changes_to_their_input(result):
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()
    draws = A.copy()
    found = ff.from_draws(draws)
    draws[:] = 0
    assert found.posterior.mean == pytest.approx(A.mean())


def test_a_posterior_can_be_the_next_prior(result):
    updated = ff.effect(3, 1, prior=result.posterior).posterior
    assert (updated.mean, updated.sd) == pytest.approx((2, 0.5**0.5), abs=0.06)


def test_to_arviz_and_back(result):
    assert ff.from_draws(result.to_arviz()).diagnostics.r_hat.equals(result.diagnostics.r_hat)
    exact = ff.two_means([3, 5, 4, 8, 6, 7], [1, 2, 4, 3, 2])
    back = ff.from_draws(exact.to_arviz(8000))
    for name in exact.names:
        error = back.diagnostics.mcse_mean[name]
        assert back[name].posterior.mean == pytest.approx(exact[name].posterior.mean, abs=4 * error)
