"""What is drawn is the result's own numbers."""

import math

import numpy as np
import pytest
from scipy import stats

import fourfold as ff
from fourfold.plots import look
from tests.plots.cases import made, scores
from tests.plots.layout import visible_texts


def line(ax, label):
    return next(each for each in ax.lines if each.get_label() == label).get_data()


def bars(ax, colour):
    """The ends of each interval drawn in a colour."""
    thick = (each for each in ax.lines if each.get_linewidth() == 2.5 and len(each.get_xdata()))
    return [list(each.get_xdata()) for each in thick if each.get_color() == colour]


def words(figure):
    return " ".join(" ".join(text.get_text() for text in visible_texts(figure)).split())


def test_the_curves_are_the_prior_and_posterior_densities():
    ax = ff.proportion(14, 18, prior=stats.beta(3, 2)).plot("posterior").axes[0]
    for label, density in [("posterior", stats.beta(17, 6)), ("prior", stats.beta(3, 2))]:
        x, y = line(ax, label)
        np.testing.assert_allclose(y, density.pdf(x), atol=1e-8)


@pytest.mark.parametrize(
    ("example", "name"),
    [("two means", "sd_ratio"), ("regression", "r_squared"), ("meta", "i_squared")],
)
def test_on_a_bent_axis_the_curve_peaks_at_the_mode_and_area_is_probability(example, name):
    parameter = made(example)[name]
    ax = parameter.plot().axes[0]
    x, y = line(ax, "posterior")
    working = parameter.posterior.scale.working(x)
    area = np.trapezoid(y, working)
    assert np.corrcoef(ax.xaxis.get_transform().transform(x), working)[0, 1] == pytest.approx(1)
    assert len(ax.get_xticks()) > 3
    assert x[y.argmax()] == pytest.approx(parameter.posterior.mode)
    assert area == pytest.approx(parameter.posterior.prob(x[0], x[-1]), abs=0.002)


def test_an_hdi_in_two_pieces_is_drawn_in_two():
    result = ff.effect(0, 1, prior=ff.priors.mixture([stats.norm(-1, 0.1), stats.norm(1, 0.1)]))
    pieces = [[piece.low, piece.high] for piece in result.posterior.hdi().pieces]
    assert len(pieces) == 2
    assert bars(result.plot("posterior").axes[0], look.BAYESIAN) == pieces


def test_both_intervals_share_an_axis_that_holds_them():
    result = made("two means")
    for ax, each in zip(result.plot("intervals").axes, result.parameters, strict=True):
        ci, hdi = each.estimate.ci, each.posterior.hdi()
        assert bars(ax, look.FREQUENTIST) == [[ci.low, ci.high]]
        assert bars(ax, look.BAYESIAN) == [[hdi.low, hdi.high]]
        assert ax.get_xlim()[0] < min(ci.low, hdi.low) < max(ci.high, hdi.high) < ax.get_xlim()[1]


def test_an_unbounded_interval_ends_in_an_arrow():
    result = ff.two_rates((0, 100.0), (9, 100.0))
    assert result.estimate.ci.low == 0
    assert "<" in [each.get_marker() for each in result.plot("intervals").axes[0].lines]


def test_the_four_cells_hold_the_papers_numbers():
    shown = words(made("proportion").plot())
    for expected in ("p = 0.031", "BF01 = 0.222", "P(H0|data) = 0.182", "CI [0.524, 0.936]"):
        assert expected in shown
    assert "HDI [0.564, 0.922] 2.5% in the ROPE: reject" in shown


def test_the_four_cells_state_dropped_rows_and_intentions():
    shown = words(ff.mean([1, 2, None, 4, 8], other_tests=2).plot(parameters="mean"))
    assert "dropped: 1" in shown
    assert "2 other tests" in shown


def test_a_histogram_holds_each_groups_share_in_its_bins():
    values = scores().score.to_numpy()
    bins = ff.mean(values).plot("data").axes[0].patches
    edges = [each.get_x() for each in bins] + [bins[-1].get_x() + bins[-1].get_width()]
    counts, heights = np.histogram(values, edges)[0], np.array([b.get_height() for b in bins])
    assert counts.sum() == len(values)
    np.testing.assert_allclose(heights / heights.sum(), counts / len(values))


def test_the_sensitivity_curve_is_equation_six():
    result = ff.effect(1, 10**-0.5, prior=stats.norm(0, 1))
    scale, log_bf10 = result.sensitivity().plot("scale").axes[0].lines[0].get_data()
    ratio = 10 * scale**2
    np.testing.assert_allclose(log_bf10, 5 * ratio / (1 + ratio) - np.log1p(ratio) / 2, atol=1e-6)


@pytest.mark.parametrize("name", ["proportion", "huge t"])
def test_bayes_factor_ticks_name_their_places(name):
    axis = made(name).sensitivity().plot("scale").axes[0].yaxis
    assert len(axis.get_majorticklocs()) > 1
    for place, tick in zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=True):
        head, _, power = tick.get_text().removeprefix("1/").partition("e")
        size = math.log(float(head)) + int(power or 0) * math.log(10)
        assert place == pytest.approx(-size if "/" in tick.get_text() else size)


def test_a_sequence_ends_at_the_result_and_marks_the_stop():
    sequence = made("sequence")
    evidence = sequence.plot().axes[0]
    assert evidence.lines[0].get_ydata()[-1] == pytest.approx(made("mean").evidence.log_bf10)
    stop = line(evidence, f"the rule stops at n = {sequence.stopped_at}")
    assert stop[0][0] == sequence.stopped_at


@pytest.mark.parametrize(
    ("prior", "options", "expected"),
    [
        (stats.beta(7, 2), {"n": 20}, stats.betabinom(20, 7, 2).pmf),
        (stats.norm(3, 4), {"se": 3}, stats.norm(3, 5).pdf),
        # With a normal prior, an observed d is a scaled t.
        (stats.norm(0, 0.5), {"n": (20, 20)}, stats.t(38, 0, math.sqrt(0.25 + 0.1)).pdf),
    ],
)
def test_a_prior_predicts_the_marginal_distribution(prior, options, expected):
    x, y = line(ff.priors.plot(prior, **options).axes[1], "under the prior")
    np.testing.assert_allclose(y, expected(x), rtol=1e-6)


def test_series_differ_without_colour_too():
    assert len({look.series(index)["linestyle"] for index in range(4)}) == 4
    assert len({tuple(look.series(index).values()) for index in range(12)}) == 12
