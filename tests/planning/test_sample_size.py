import numpy as np
import pytest
from scipy import stats

import fourfold as ff
from fourfold import goals
from fourfold.errors import InputError
from fourfold.planning.judges import Judge, Rate
from fourfold.planning.search import Search

EQUAL = {"variances": "equal"}
META = ff.meta([0.3, 0.1, 0.45, 0.2, 0.35], [0.15, 0.2, 0.18, 0.12, 0.25], measure="smd")


@pytest.mark.parametrize(
    ("d", "target", "ratio"), [(0.2, 0.9, 1), (1.5, 0.8, 1), (0.01, 0.5, 1), (0.5, 0.99, 2)]
)
def test_n_is_the_first_to_reach_the_target(d, target, ratio):
    found = ff.sample_size(
        ff.two_means,
        truth={"d": d},
        goal=goals.p_below(),
        probability=target,
        ratio=ratio,
        options=EQUAL,
    )
    n = np.array([found.n - 1, found.n])
    df, shift = n * (1 + ratio) - 2, d * np.sqrt(n * ratio / (1 + ratio))
    below, at = stats.ncf.sf(stats.f.isf(0.05, 1, df), 1, df, shift**2)
    assert below < target <= at
    assert found.probability == pytest.approx(at, abs=2e-6)
    assert (found.sizes, found.n_stable, found.n_error) == ((found.n, ratio * found.n), found.n, 0)


@pytest.mark.parametrize(
    "goal", [goals.p_below(), goals.bf_alternative(10), goals.hdi_width(0.5, on="d")]
)
def test_an_exact_search_takes_under_a_hundred_analyses(goal, monkeypatch):
    calls, measure = [], Judge._measure
    monkeypatch.setattr(Judge, "_measure", lambda *given: calls.append(1) or measure(*given))
    ff.sample_size(ff.two_means, truth={"d": 0.5}, goal=goal, options=EQUAL)
    assert 0 < len(calls) < 100


@pytest.mark.parametrize(("rate", "null", "target"), [(0.65, 0.5, 0.8), (0.02, 0.1, 0.9)])
def test_counts_make_a_sawtooth(rate, null, target):
    count, n = np.ogrid[:301, 1:301]
    tail = np.minimum(stats.binom.cdf(count, n, null), stats.binom.sf(count - 1, n, null))
    reached = ((tail < 0.025) * stats.binom.pmf(count, n, rate)).sum(axis=0) >= target
    found = ff.sample_size(
        ff.proportion,
        truth={"proportion": rate},
        goal=goals.p_below(),
        probability=target,
        options={"null": null},
    )
    assert found.n == reached.argmax() + 1
    assert found.n_stable == np.flatnonzero(~reached)[-1] + 2 > found.n
    assert f"only from n = {found.n_stable}" in found.text()


def test_long_steps_along_a_sawtooth_still_end_on_a_crossing():
    def rate(n):
        asked.add(n)
        return Rate(0.8 + (n - 50_000.5) * 1e-5, 0, 0, tooth=0.005)

    asked = set()
    assert Search(rate, rate, 1, 10**6, 0.8).sawtooth(50_001, affordable=20) == (50_001, 50_001)
    assert len(asked) < 40


def test_evidence_for_a_nearly_true_null_is_lost_again():
    study = {"truth": {"d": 0.03}, "options": EQUAL}
    found = ff.sample_size(ff.two_means, goal=goals.bf_null(3), probability=0.85, **study)
    before = ff.power(ff.two_means, n=found.n - 1, goals={"null": goals.bf_null(3)}, **study)
    assert before.probability["null"] < 0.85 <= found.probability
    assert found.n_stable is None


def test_a_target_that_the_prior_alone_reaches_is_not_called_stable():
    options = {"prior": {"d": stats.norm(0.6, 0.24)}, "rope": {"d": (-0.05, 0.05)}}
    study = {"truth": {"d": 0.25}, "options": options}
    found = ff.sample_size(ff.mean, goal=goals.rope_reject(), probability=0.7, **study)
    sizes = [found.n, found.n_stable - 1, found.n_stable]
    first, dip, again = found.plan.curve(sizes)["probability"]
    assert found.n == 2
    assert dip < 0.7 <= min(first, again)


def test_a_simulated_n_has_an_error():
    study = {"truth": {"rho": 0.3}, "goal": goals.p_below()}
    found = ff.sample_size(ff.correlation, exact=False, **study)
    assert 0 < found.n_error < 2
    assert abs(found.n - ff.sample_size(ff.correlation, **study).n) <= 1 + 3 * found.n_error


@pytest.mark.parametrize(
    ("analysis", "truth", "goal", "more", "said"),
    [
        (ff.mean, {"d": 0}, goals.p_below(0.01), {}, "at most 0.01,"),
        (
            ff.mean,
            {"d": stats.norm(0.25, 0.5)},
            goals.p_below(direction="greater"),
            {},
            "at most 0.69,",
        ),
        (ff.mean, {"d": 0.2}, goals.bf_null(3), {}, r"at most 0\.\d+ \(at n = \d\d\)"),
        (ff.mean, {"d": 0.2}, goals.p_below(), {"max_n": 50}, "0.284 at n = 50.*Raise max_n"),
        (ff.mean, {"d": 0}, goals.p_below(), {"options": {"robust": True}}, "tends to about 0.05"),
        (
            ff.mean,
            {"d": 0.1},
            goals.rope_decided(),
            {"options": {"rope": {"d": (-0.1, 0.1)}}},
            "at most 0.05.*Change the goal",
        ),
        (ff.meta, META, goals.ci_width(1e-5), {"runs": 10}, "at most 0,.*Change the goal"),
    ],
)
def test_a_target_out_of_reach_names_the_ceiling(analysis, truth, goal, more, said):
    with pytest.raises(InputError, match=said):
        ff.sample_size(analysis, truth=truth, goal=goal, **more)


@pytest.mark.parametrize(
    ("truth", "goal", "options"),
    [
        (0.65, goals.bf_alternative(3), {}),
        (0.5, goals.bf_null(5), {}),
        (stats.beta(7, 3), goals.rope_decided(), {"rope": (0.42, 0.58)}),
        (0.2, goals.ci_width(0.15), {}),
        (0.3, goals.p_below(), {"null": 0.2, "alternative": "greater"}),
    ],
)
def test_boundaries_followed_along_n_are_those_of_a_fresh_scan(truth, goal, options):
    study = {"truth": {"proportion": truth}, "options": options}
    found = ff.sample_size(ff.proportion, goal=goal, probability=0.7, **study)
    curve = found.plan.curve(range(found.n - 6, found.n + 6))
    fresh = [ff.power(ff.proportion, n=n, goals={"it": goal}, **study) for n in curve.n]
    assert list(curve.probability) == pytest.approx([plan.probability["it"] for plan in fresh])
    assert curve.n[curve.probability >= 0.7].min() == found.n


def test_a_sawtooth_takes_few_analyses_for_each_n(monkeypatch):
    calls, measure = [], Judge._measure
    monkeypatch.setattr(Judge, "_measure", lambda *given: calls.append(1) or measure(*given))
    ff.sample_size(ff.proportion, truth={"proportion": 0.65}, goal=goals.bf_alternative(3))
    assert len(calls) < 150


def test_a_pilots_null_is_not_silently_dropped():
    pilot = ff.mean(ff.Summary(n=20, mean=106, sd=15), null=100)
    with pytest.raises(InputError, match=r'options=\{"null": 100\}'):
        ff.sample_size(ff.mean, truth=pilot, goal=goals.p_below())
    width = ff.power(ff.mean, truth=pilot, n=30, goals={"it": goals.ci_width(12, on="mean")})
    assert 0.2 < width.probability["it"] < 0.8


def test_from_r_is_planned_as_a_correlation():
    assert ff.sample_size(ff.from_r, truth={"rho": 0.3}, goal=goals.p_below()).n == 84
