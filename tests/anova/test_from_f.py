import math

import numpy as np
import pytest
from scipy import integrate, stats

import fourfold as ff
from tests.anova.exact import balanced_log_evidence
from tests.anova.trials import fit, simulate


@pytest.mark.parametrize(("groups", "subjects", "scale"), [(2, 12, 0.5), (5, 400, 1.0)])
def test_f_gives_the_bayes_factor_of_the_data(groups, subjects, scale):
    between = {"a": groups}
    data = simulate(between, {}, subjects, np.random.default_rng(1))
    test = fit(data, between, {}).test
    reported = ff.from_f(np.float64(test.statistic), *map(np.int64, test.df), prior_scale=scale)
    full, null = (balanced_log_evidence(data, between, {}, m, scale) for m in ([("a",)], []))
    assert reported.evidence.log_bf10 == pytest.approx(full - null, abs=1e-5)
    assert reported.test.p == pytest.approx(test.p)


def test_one_degree_of_freedom_is_a_t_test():
    expected = ff.from_t(2.4, n1=20, n2=20).evidence.log_bf10
    assert ff.from_f(2.4**2, 1, 38).evidence.log_bf10 == pytest.approx(expected)


def test_interval_and_own_prior_against_scipy():
    prior = stats.halfnorm(0, 0.3)
    result = ff.from_f(4.85, 2, 27, prior=prior, level=0.9)
    ends = np.array([result.estimate.ci.low, result.estimate.ci.high])
    assert stats.ncf.cdf(4.85, 2, 27, 30 * ends**2) == pytest.approx([0.95, 0.05])
    marginal = integrate.quad(lambda f: stats.ncf.pdf(4.85, 2, 27, 30 * f * f) * prior.pdf(f), 0, 3)
    exact = math.log(marginal[0]) - stats.f.logpdf(4.85, 2, 27)
    assert result.evidence.log_bf10 == pytest.approx(exact)


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ((-1, 2, 20), {}, "negative"),
        ((math.nan, 2, 20), {}, "f must be"),
        ((3, 1.7, 20.4), {}, "whole numbers"),
        ((3, 0, 20), {}, "df1"),
        ((3, 2, 20), {"alternative": "greater"}, "no direction"),
        ((3, 2, 20), {"prior": stats.norm()}, "prior"),
    ],
)
def test_refusals(arguments, options, words):
    with pytest.raises(ff.InputError, match=words):
        ff.from_f(*arguments, **options)


def test_a_ci_that_reaches_zero_beside_a_small_p_is_explained_once():
    assert " ".join(str(ff.from_f(4, 2, 38)).split()).count("one tail") == 1
