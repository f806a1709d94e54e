import math

import numpy as np
import pytest
from scipy import optimize, stats

import fourfold as ff

INF = math.inf


def normal_log_bf(estimate, se, centre, scale):
    return stats.norm.logpdf(estimate, centre, np.hypot(se, scale)) - stats.norm.logpdf(
        estimate, 0, se
    )


def test_the_averaged_posterior_is_a_spike_and_a_slab():
    comparison = ff.effect(0.2, 0.1).compare({"none": 0, "some": stats.norm(0, 0.3)})
    some = 1 / (1 + math.exp(-normal_log_bf(0.2, 0.1, 0, 0.3)))
    slab, averaged = stats.norm(0.18, 0.1 * 0.9**0.5), comparison.posterior
    assert comparison.probability["some"] == pytest.approx(some)
    assert averaged.mean == pytest.approx(some * 0.18)
    assert averaged.sd**2 == pytest.approx(some * slab.moment(2) - (some * 0.18) ** 2)
    assert averaged.prob(0, 0) == pytest.approx(1 - some)
    assert averaged.ppf([0.2, 0.9]) == pytest.approx([0, slab.ppf(1 - 0.1 / some)])
    assert sum(averaged.prob(p.low, p.high) for p in averaged.hdi().pieces) == pytest.approx(0.95)
    assert "equally probable" in str(comparison)


def test_regions_weighted_by_their_prior_mass_give_the_posterior():
    prior = stats.cauchy(0, 0.5**0.5)
    inside = prior.cdf(0.2) - prior.cdf(-0.1)
    result = ff.from_t(1.7, n=40, rope=(-0.1, 0.2))
    comparison = result.compare(
        {"in": (-0.1, 0.2), "out": ff.outside(-0.1, 0.2)}, {"in": inside, "out": 1 - inside}
    )
    assert comparison.probability["in"] == pytest.approx(result.rope.mass)
    assert comparison.log_evidence["in"] - comparison.log_evidence["out"] == pytest.approx(
        result.rope.log_bf_inside
    )
    assert comparison.posterior.median == pytest.approx(result.posterior.median)


@pytest.mark.parametrize(
    ("hypotheses", "probabilities", "words"),
    [
        ({"a": 0.5}, None, "two or more"),
        ({"a": 0.5, "b": 1.5}, None, "ranges from"),
        ({"a": 0.5, "b": (0.7, 0.6)}, None, "low first"),
        ({"a": 0.5, "b": (2, 3)}, None, "no mass"),
        ({"a": 0, "b": 1}, None, "impossible"),
        ({"a": 0.5, "b": 0.6}, {"a": 0.5, "b": 0.3}, "sum to 1"),
        ({"a": 0.5, "b": 0.6}, {"a": 1}, "one entry for each"),
    ],
)
def test_bad_comparisons_are_refused(hypotheses, probabilities, words):
    with pytest.raises(ff.InputError, match=words):
        ff.proportion(3, 10).compare(hypotheses, probabilities)


def test_sensitivity_matches_the_normal_closed_form():
    sensitivity = ff.effect(0.25, 0.1, prior=stats.norm(0.1, 0.5)).sensitivity()
    curve = sensitivity.curve
    assert curve.log_bf10 == pytest.approx(
        normal_log_bf(0.25, 0.1, 0.1, 0.5 * curve.factors), abs=1e-7
    )
    for row in sensitivity.rows():
        if row["change"] == "location":
            centre = 0.1 + row["value"]
            assert row["log_bf10"] == pytest.approx(normal_log_bf(0.25, 0.1, centre, 0.5))
            assert row["mode"] == pytest.approx((0.25 * 100 + centre * 4) / 104)
    for threshold in (1 / 3, 1, 3):
        [factor] = sensitivity.tipping_scales[threshold]
        assert normal_log_bf(0.25, 0.1, 0.1, 0.5 * factor) == pytest.approx(
            math.log(threshold), abs=1e-5
        )
    assert sensitivity.flat_prior_log_bf10 == pytest.approx(
        math.log(0.1 * math.sqrt(2 * math.pi)) + 2.5**2 / 2
    )


@pytest.mark.parametrize("z", [1.645, 1.96, 3.291])
def test_the_bounds_match_berger_and_sellkes_formulas(z):
    def largest(function):
        return -optimize.minimize_scalar(
            lambda k: -function(k), bounds=(0.1, 9)
        ).fun - stats.norm.logpdf(z)

    assert ff.effect(z, 1).sensitivity().bounds == pytest.approx(
        {
            "any": z * z / 2,
            "symmetric": largest(
                lambda k: math.log((stats.norm.pdf(z - k) + stats.norm.pdf(z + k)) / 2)
            ),
            "unimodal symmetric": largest(
                lambda k: math.log((stats.norm.cdf(k - z) - stats.norm.cdf(-k - z)) / (2 * k))
            ),
            "normal": (z * z - 1) / 2 - math.log(z),
        },
        abs=1e-6,
    )


def test_the_bound_for_a_count_of_zero_is_on_the_edge():
    assert ff.proportion(0, 12).sensitivity().max_log_bf10 == pytest.approx(12 * math.log(2))
    assert ff.proportion(0, 12, alternative="greater").sensitivity().max_log_bf10 == 0


def test_each_tipping_point_tips():
    groups = ff.Summary(n=30, mean=1.0, sd=1.0), ff.Summary(n=25, mean=0.1, sd=1.4)
    sensitivity = ff.two_means(*groups).sensitivity()
    [factor] = sensitivity.tipping_scales[1]
    assert ff.two_means(
        *groups, prior={"d": stats.cauchy(0, factor * 0.5**0.5)}
    ).evidence.bf10 == pytest.approx(1, abs=1e-5)
    assert ff.two_means(
        *groups, prior_prob_null=sensitivity.tipping_prior_prob_null
    ).evidence.prob_null == pytest.approx(0.5)
    for decision, nudge in (("reject", 0.999), ("accept", 1.001)):
        half = sensitivity.tipping_ropes[decision].high
        for width, expected in ((half * nudge, decision), (half / nudge, "undecided")):
            assert (
                ff.two_means(*groups, rope={"difference": (-width, width)}).rope.decision
                == expected
            )


def test_a_sequence_repeats_the_analysis_and_finds_the_stop():
    x = np.random.default_rng(3).normal(0.7, 1, 40)
    rule = ff.stop.when(ff.goals.bf_alternative(10), min_n=5, max_n=40)
    sequence = ff.mean(x).sequence(rule)
    by_hand = {n: ff.mean(x[:n]).evidence.log_bf10 for n in range(2, 41)}
    assert {row["n"]: row["log_bf10"] for row in sequence.rows()} == by_hand
    assert sequence.stopped_at == next(n for n in range(5, 41) if by_hand[n] > math.log(10))


def test_the_check_flags_only_a_model_that_misfits():
    rng = np.random.default_rng(5)
    assert not ff.two_means(rng.normal(size=60), rng.normal(1, 3, 40)).check().misfits
    assert "skew" in {found.statistic for found in ff.mean(rng.lognormal(size=60)).check().misfits}
    assert [found.statistic for found in ff.proportion([0] * 20 + [1] * 20).check().misfits] == [
        "switches"
    ]
    with pytest.raises(ff.InputError, match="raw data"):
        ff.from_t(2, n=10).check()


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (lambda: ff.from_t(2.2, n=5000), "yet the Bayes factor favours the null"),
        (lambda: ff.from_t(6, n=50000, rope=(-0.1, 0.1)), "too small to matter"),
        (lambda: ff.from_t(0, n=125, rope=(-0.1, 0.1)), "not ruled out"),
        (lambda: ff.from_t(1.9, n=30, alternative=stats.norm(0.35, 0.05)), "favours H1 although"),
        (lambda: ff.from_t(-5, n=200, alternative="greater"), "contradict both"),
        (lambda: ff.from_t(4, n=200, alternative=stats.norm(1.5, 0.05)), "contradict both"),
        (lambda: ff.from_t(0, n=200, prior=stats.norm(0.8, 0.05)), "conflict with the prior"),
        (lambda: ff.from_t(3.5, n=50, prior_prob_null=0.999), "prior odds"),
        (lambda: ff.from_t(3, n=50, other_tests=40), "although p does not reject"),
    ],
)
def test_a_disagreement_is_explained(result, words):
    assert words in " ".join(result().to_dict()["notes"])


@pytest.mark.parametrize("t", [0.2, 5.0])
@pytest.mark.parametrize("prior", [None, stats.norm(0.3, 0.5)])
def test_agreement_gets_no_remark(t, prior):
    assert ff.from_t(t, n=50, prior=prior).to_dict()["notes"] == []


@pytest.mark.parametrize(
    "options",
    [{}, {"alternative": "less"}, {"prior": stats.cauchy(0, 1)}, {"prior": stats.norm(0.3, 0.2)}],
)
@pytest.mark.parametrize("posterior", [False, True])
def test_a_batch_equals_single_calls_and_names_bad_rows(options, posterior):
    t = [0.5, "n.s.", -45.0, 2.0, "2.5", INF, 1.0]
    n, n1, n2 = (
        [30, 9, None, 1, 12, 5, None],
        [None, None, 2000] + [None] * 3 + [4],
        [None, None, 900] + [None] * 4,
    )
    table = ff.batch.from_t(t, n, n1=n1, n2=n2, posterior=posterior, prior_prob_null=0.7, **options)
    assert [text.split(":")[0] for text in table.problem.dropna()] == [
        "row 2",
        "row 4",
        "row 6",
        "row 7",
    ]
    assert "'n.s.'" in table.problem[1]
    for row in (0, 2, 4):
        single = ff.from_t(
            float(t[row]), n[row], n1=n1[row], n2=n2[row], prior_prob_null=0.7, **options
        )
        expected = single.to_frame().iloc[0][table.columns[:-1]].astype(float)
        assert table.iloc[row, :-1].astype(float).tolist() == pytest.approx(
            expected.tolist(), abs=1e-6
        )
