"""The parts that several analyses share, and the paths through them that few analyses take."""

import math

import numpy as np
import pytest
from scipy import special, stats

import fourfold as ff
from fourfold.numerics.mixtures import log_mixture
from fourfold.numerics.scales import FisherZ, ShareOfVariance, Sinh


@pytest.mark.parametrize("scale", [FisherZ(), Sinh(2.0, 0.3), ShareOfVariance(0.04)], ids=repr)
def test_a_scale_has_the_inverse_and_the_slope_that_it_states(scale):
    working, step = np.array([0.01, 0.3, 2.5]), 1e-6
    slope = (scale.natural(working + step) - scale.natural(working - step)) / (2 * step)
    assert scale.working(scale.natural(working)) == pytest.approx(working)
    assert np.exp(scale.log_slope(working)) == pytest.approx(slope)


@pytest.mark.parametrize("df", [3.0, math.inf])
def test_a_mixture_is_scipys_up_to_a_constant(df):
    centres, widths, log_weights = np.array([[-1, 0.5, 4], [0.2, 1, 3], [-2, 0, -1]])
    x = np.linspace(-200, 200, 30_001)
    parts = stats.t.logpdf(x[:, None], df, centres, widths) + log_weights
    gaps = log_mixture(centres, widths, log_weights, df, x) - special.logsumexp(parts, axis=1)
    assert np.ptp(gaps) < 1e-9


def test_r_squared_and_cohens_f_share_the_noncentral_f_equivalence_test():
    fit = ff.regression("rating ~ advance", ff.datasets.attitude(), rope={"r_squared": (0, 0.2)})
    reported = ff.from_f(fit.test.statistic, 1, 28, rope=(0, 0.5))
    expected = stats.ncf.cdf(fit.test.statistic, 1, 28, 30 * 0.5**2)
    assert (fit.rope.p, reported.rope.p) == pytest.approx((expected, expected))


@pytest.mark.parametrize(
    ("analyse", "columns"),
    [
        (ff.proportion, [[1, 0, 1, 1, 0, 1]]),
        (ff.correlation, [[1, 2, 4, 7, 5, 9], [2, 5, 3, 9, 4, 6]]),
        (lambda *given: ff.meta(*given, "smd"), [[0.1, 0.5, 0.3, 0.7, 0.2, 0.4], [0.2] * 6]),
    ],
    ids=["proportion", "correlation", "meta"],
)
def test_a_step_of_a_sequence_is_the_analysis_of_the_rows_so_far(analyse, columns):
    step = analyse(*columns).sequence(every=4).rows()[0]
    so_far = analyse(*(column[:4] for column in columns))
    assert step["n"] == 4
    assert step["log_bf10"] == pytest.approx(so_far.evidence.log_bf10)
