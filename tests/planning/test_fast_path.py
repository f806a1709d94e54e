"""The fast path and a plain loop over the public function decide every study alike."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import fourfold as ff
from fourfold import goals
from fourfold.planning.judges import Judge

META = ff.meta([0.3, 0.1, 0.45, 0.2, 0.35], [0.15, 0.2, 0.18, 0.12, 0.25], measure="smd")
EVIDENCE = goals.bf_alternative(6), goals.bf_null(3)
TRIAL = {
    "truth": {
        "means": {"drug": {"pre": 5, "post": 4}, "placebo": {"pre": 5, "post": 4.6}},
        "sd": 1.5,
        "correlation": 0.5,
    },
    "options": {"formula": "y ~ arm * time", "within": ["time"]},
    "contrast": {"arm": ("drug", "placebo"), "time": ("post", "pre")},
    "dropout": 0.25,
}


def sequential(*wanted, first=20, last=39):
    return {"stopping": ff.stop.when(*wanted, min_n=first, max_n=last)}


CASES = {
    "informed and one-sided": (
        ff.paired_means,
        {"truth": {"d": 0.2}, "options": {"alternative": {"d": stats.t(3, 0.35, 0.1)}}}
        | sequential(*EVIDENCE),
        80,
    ),
    "a ROPE in raw units": (
        ff.mean,
        {"truth": {"mean": stats.norm(0, 4), "sd": 5}, "options": {"rope": {"mean": (-2, 2)}}}
        | {"n": 40, "goals": [goals.rope_decided(), goals.hdi_width(3.1, on="mean")]},
        500,
    ),
    "heavy-tailed truth": (
        ff.mean,
        {"truth": {"d": stats.cauchy()}, "n": 100, "goals": goals.ci_width(0.5, on="d")},
        900,
    ),
    "proportion": (
        ff.proportion,
        {"truth": {"proportion": stats.beta(6, 4)}} | sequential(*EVIDENCE, last=70),
        80,
    ),
    "two proportions": (
        ff.two_proportions,
        {"truth": {"proportion1": 0.5, "proportion2": 0.3}, "ratio": 1.5}
        | sequential(goals.p_below(0.01, direction="greater")),
        80,
    ),
    "correlation": (ff.correlation, {"truth": {"rho": 0.3}} | sequential(*EVIDENCE), 80),
    "trial with dropout": (ff.anova, TRIAL | sequential(*EVIDENCE), 90),
    "meta-analysis": (ff.meta, {"truth": META, "n": 300, "goals": goals.bf_alternative(10)}, 200),
    "fixed duration": (
        ff.mean,
        {"truth": {"d": 0.7}, "stopping": ff.stop.duration(4), "goals": goals.p_below(0.2)},
        900,
    ),
}


@pytest.fixture
def analyses(monkeypatch):
    """The studies that the fast path analyses in full."""
    calls, measure = [], Judge._measure
    monkeypatch.setattr(Judge, "_measure", lambda *given: calls.append(1) or measure(*given))
    return calls


@pytest.mark.parametrize("case", CASES)
def test_each_study_ends_alike(case, analyses):
    analysis, study, runs = CASES[case]
    job = ff.power(analysis, **study, exact=False, runs=1).job
    studies = job.studies(0, runs)
    fast, plain = job.screened(studies), job.one_by_one(studies)
    assert (fast.look == plain.look).all()
    assert fast.failures == plain.failures
    for part, reached in plain.reached.items():
        assert (fast.reached[part] == reached).all()
        assert (fast.sides[part] == plain.sides[part]).all()
    assert any(0 < reached.sum() < runs for reached in plain.reached.values())
    assert fast.estimates == pytest.approx(plain.estimates, nan_ok=True)
    assert len(analyses) < 0.7 * (plain.look + 1).sum() * len(plain.reached)


@pytest.mark.parametrize("variances", ["equal", "unequal"])
def test_raw_values_through_two_means_stop_at_the_same_n(variances, analyses):
    rule, runs = ff.stop.when(*EVIDENCE, min_n=20, max_n=39), 90
    job = ff.power(
        ff.two_means, truth={"d": 0.4}, stopping=rule, options={"variances": variances}, runs=1
    ).job
    values = np.random.default_rng(5).normal([[[0.5]], [[0]]], [[[1]], [[1.3]]], (2, runs, 39))
    sizes = np.arange(20, 40)

    def ending(first, second):
        for n in sizes:
            verdict = rule.verdict(ff.two_means(first[:n], second[:n], variances=variances))
            if verdict:
                break
        return n, verdict

    design, both = job.problem.design, np.array([sizes, sizes])[:, None]
    means = np.stack([values[..., :n].mean(axis=2) for n in sizes], axis=2)
    spreads = np.stack([values[..., :n].var(axis=2, ddof=1) for n in sizes], axis=2)
    points = design.points(design._statistics(means[0] - means[1], spreads, both), both)
    fast = job.screened(replace(job.studies(0, runs), points=points))
    verdicts = [
        next((goal.label for goal in EVIDENCE if fast.reached[goal][run]), None)
        for run in range(runs)
    ]
    assert list(zip(sizes[fast.look], verdicts, strict=True)) == list(map(ending, *values))
    assert len(set(verdicts)) == 3
    assert len(analyses) < (fast.look + 1).sum()
