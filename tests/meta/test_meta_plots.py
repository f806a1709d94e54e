import numpy as np
import pytest
from matplotlib.collections import LineCollection, PathCollection

import fourfold as ff
from tests.plots.layout import problems


def collections(ax, kind):
    return [each for each in ax.collections if isinstance(each, kind)]


@pytest.mark.parametrize("count", [2, 200])
def test_the_forest_names_every_study_without_overlap(count):
    rng = np.random.default_rng(count)
    names = [f"Author $x$ and others ({1800 + row})" for row in range(count)]
    figure = ff.meta(rng.normal(0.3, 0.3, count), [0.2] * count, "smd", names).plot()
    labels = figure.axes[0].get_yticklabels()
    assert [label.get_text() for label in labels][3:] == names
    assert problems(figure) == []


def test_the_forest_draws_each_hdi_and_sizes_each_estimate_by_n(exercise):
    ax, studies = exercise.plot().axes[0], exercise.studies
    bars = np.array(collections(ax, LineCollection)[0].get_segments())[2:, :, 0]
    assert bars == pytest.approx(studies[["hdi_low", "hdi_high"]].to_numpy())
    markers = collections(ax, PathCollection)[0]
    assert markers.get_offsets()[:, 0].tolist() == pytest.approx(studies.estimate.tolist())
    assert np.corrcoef(markers.get_sizes(), studies.n)[0, 1] == pytest.approx(1)


def test_an_empty_arm_is_marked_off_the_scale_and_not_corrected(catheters):
    figure = catheters.plot(order="effect")
    _, below, _ = collections(figure.axes[0], PathCollection)
    data = catheters.data
    assert len(below.get_offsets()) == ((data["events_t"] == 0) & (data["events_c"] > 0)).sum()


def test_the_funnel_puts_precise_studies_at_the_top(exercise):
    ax, studies = exercise.plot("funnel").axes[0], exercise.studies
    wanted = np.column_stack([studies.estimate, (studies.ci_high - studies.estimate) / 1.959964])
    assert np.asarray(collections(ax, PathCollection)[0].get_offsets()) == pytest.approx(wanted)
    assert ax.yaxis_inverted()


def test_the_joint_plot_has_the_control_rate_across(catheters):
    points = collections(catheters.plot("rates").axes[0], PathCollection)[0].get_offsets()
    medians = [catheters[name].posterior.median for name in ("control_rate", "treated_rate")]
    assert np.median(np.asarray(points), axis=0) == pytest.approx(medians, rel=0.05)


@pytest.mark.parametrize("name", ["publication_bias", "cumulative", "model_average", "prior_grid"])
def test_a_follow_up_is_drawn_legibly(exercise, name):
    assert problems(getattr(exercise, name)().plot()) == []


def test_plots_refuse_what_they_cannot_draw(exercise):
    with pytest.raises(ff.InputError, match="meta_binary"):
        exercise.plot("rates")
    with pytest.raises(ff.InputError, match="order must be"):
        exercise.plot(order="year")
