"""Under each intention, p holds its error rate and the CI covers.

A CI misses exactly when the test of the true value rejects, which the last test confirms, so
simulating at values other than the null checks coverage.
"""

import math
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import fourfold as ff

RUNS = 20_000


def miss_rate(outcomes, analyse, truth):
    """The share of simulated (successes, n) whose 95% CI would not hold the truth."""
    misses = 0
    for (successes, n), count in Counter(outcomes).items():
        misses += count * (
            min(analyse(successes, n).main.sampling.log_tails(truth)) < math.log(0.025)
        )
    return misses / len(outcomes)


def limit(runs):
    return 0.05 + 3 * math.sqrt(0.05 * 0.95 / runs)


@pytest.mark.parametrize("truth", [0.5, 0.3])
def test_counts_under_each_stopping_rule(truth):
    rng = np.random.default_rng(1)
    timed = rng.poisson(30, RUNS)
    designs = [
        (
            ff.stop.successes(),
            [(12, 12 + extra) for extra in rng.negative_binomial(12, truth, RUNS)],
        ),
        (ff.stop.failures(), [(z, 12 + z) for z in rng.negative_binomial(12, 1 - truth, RUNS)]),
        (ff.stop.duration(30), list(zip(rng.binomial(timed, truth), timed, strict=True))),
    ]
    for stopping, outcomes in designs:
        rate = miss_rate(outcomes, lambda z, n, s=stopping: ff.proportion(z, n, stopping=s), truth)
        assert 0.02 < rate < limit(RUNS), stopping.label


@pytest.mark.parametrize("truth", [0.5, 0.65])
@pytest.mark.parametrize("boundary", ["unadjusted", "pocock", "obrien-fleming"])
def test_counts_with_interim_looks(boundary, truth):
    looks = ff.stop.looks([20, 40, 60], boundary=boundary)
    sizes = np.array(looks.sizes)
    counts = np.random.default_rng(2).binomial(20, truth, (RUNS, 3)).cumsum(axis=1)
    tail = stats.binom.cdf(np.minimum(counts, sizes - counts), sizes, 0.5)
    stage = ((tail <= stats.norm.sf(looks.critical_z)) | (sizes == 60)).argmax(axis=1)
    outcomes = list(zip(counts[np.arange(RUNS), stage], sizes[stage], strict=True))
    assert (
        0.015
        < miss_rate(outcomes, lambda z, n: ff.proportion(z, n, stopping=looks), truth)
        < limit(RUNS)
    )


def rejects(result, name, truth):
    return min(result[name].sampling.log_tails(truth)) < math.log(0.025)


@pytest.mark.parametrize("truth", [0.0, 0.4])
def test_means_with_interim_looks_and_with_a_fixed_duration(truth):
    rng, runs = np.random.default_rng(3), 2000
    looks = ff.stop.looks([20, 40, 60], boundary="unadjusted")
    misses = Counter()
    for _ in range(runs):
        x = rng.normal(truth, 1, 60)
        n = next(n for n in looks.sizes if n == 60 or ff.mean(x[:n]).test.p < 0.05)
        misses["ignored"] += rejects(ff.mean(x[:n]), "mean", truth)
        misses["looks"] += rejects(ff.mean(x[:n], stopping=looks), "mean", truth)
        timed = ff.mean(x[: max(rng.poisson(8), 2)], stopping=ff.stop.duration(8))
        misses["duration"] += rejects(timed, "mean", truth)
        misses["duration, d"] += rejects(timed, "d", truth)
    assert misses.pop("ignored") / runs > (0.08 if truth == 0 else 0.03)
    for name, count in misses.items():
        assert 0.1 - limit(runs) < count / runs < limit(runs), name


def test_other_tests_hold_the_family_wide_rate():
    critical = ff.effect(0, 1, other_tests=4).estimate.ci.high
    z = np.random.default_rng(4).normal(size=(RUNS, 5))
    assert 0.1 - limit(RUNS) < (abs(z).max(axis=1) > critical).mean() < limit(RUNS)


def test_boundaries_match_the_multivariate_normal():
    sizes = np.array([15, 40, 50])
    correlation = np.sqrt(np.minimum.outer(sizes, sizes) / np.maximum.outer(sizes, sizes))
    for boundary in ("pocock", "O'Brien–Fleming"):
        z = ff.stop.looks(sizes, boundary).critical_z
        inside = stats.multivariate_normal(cov=correlation, seed=1).cdf(z, lower_limit=-z)
        assert inside == pytest.approx(0.95, abs=5e-5)


@pytest.mark.parametrize("stopping", [ff.stop.duration(20), ff.stop.looks([12, 24, 36], "pocock")])
@pytest.mark.parametrize("successes", [0, 7])
def test_intentions_move_the_frequentist_cells_alone(stopping, successes):
    groups = ff.Summary(n=24, mean=successes / 10, sd=1), ff.Summary(n=24, mean=0.1, sd=2)
    for analyse in (
        lambda **o: ff.proportion(successes, 24, **o),
        lambda **o: ff.two_means(*groups, **o),
    ):
        fixed, moved = analyse(), analyse(stopping=stopping)
        assert moved.test.p != fixed.test.p
        assert (moved.evidence, moved.posterior.hdi()) == (fixed.evidence, fixed.posterior.hdi())
        assert moved.main.sampling.log_tails(moved.estimate.ci.high)[0] == pytest.approx(
            math.log(0.025)
        )
        assert fixed.intentions({"moved": stopping})["moved"].estimate == moved.estimate
        assert stopping.label in " ".join(str(moved).split())


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ff.from_t(2, n=20, stopping=ff.stop.successes()), "does not apply"),
        (lambda: ff.effect(2, 1, stopping=ff.stop.duration(9)), "does not apply"),
        (lambda: ff.proportion(0, 9, stopping=ff.stop.successes()), "at least one"),
        (lambda: ff.proportion(3, 9, stopping=ff.stop.looks([5, 10])), "not one of the looks"),
        (lambda: ff.proportion(3, 9, stopping="duration"), "fourfold.stop"),
        (lambda: ff.stop.looks([20, 10]), "rising"),
        (lambda: ff.stop.looks([10, 20], "bonferroni"), "pocock"),
    ],
)
def test_bad_intentions_are_refused(call, words):
    with pytest.raises(ff.InputError, match=words):
        call()
