"""Saving, the user's own axes and settings, and refusals."""

import matplotlib
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy import stats

import fourfold as ff
from fourfold.plots import house_style
from tests.plots.cases import made
from tests.plots.layout import problems


@pytest.mark.parametrize(
    ("name", "start"), [("a.png", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.PDF", b"%PDF")]
)
def test_each_format_gives_the_same_bytes_whatever_the_settings(name, start, tmp_path):
    made("proportion").plot("posterior", path=tmp_path / name)
    first = (tmp_path / name).read_bytes()
    with matplotlib.rc_context({"lines.linewidth": 9, "savefig.bbox": "tight", "axes.grid": True}):
        made("proportion").plot("posterior", path=tmp_path / name)
    assert first.startswith(start)
    assert b"/Type3" not in first
    assert (tmp_path / name).read_bytes() == first
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_global_settings_and_pyplot_are_left_alone(tmp_path):
    before, open_figures = matplotlib.rcParams.copy(), pyplot.get_fignums()
    made("proportion").plot("data", path=tmp_path / "a.svg")
    with pytest.raises(ff.InputError):
        made("huge t").plot("data")
    assert matplotlib.rcParams.copy() == before
    assert pyplot.get_fignums() == open_figures


def test_one_panel_is_drawn_on_the_axes_given():
    figure = Figure(layout="constrained")
    left, right = figure.subplots(1, 2)
    assert made("two means").plot("posterior", ax=right) is figure
    assert figure.axes == [left, right]
    assert right.has_data()
    assert not left.has_data()
    assert problems(figure) == []


def test_several_panels_take_as_many_axes_or_divide_one():
    figure = Figure(figsize=(7, 6))
    (left, right), (below, spare) = figure.subplots(2, 2)
    made("comparison").plot(ax=[left, right])
    assert left.has_data()
    assert right.has_data()
    made("two means").plot("intervals", ax=below)
    room = below.get_position().padded(1e-9)
    assert len(figure.axes) == 7
    assert all(room.contains(*ax.get_position().p1) for ax in figure.axes[4:])
    assert not spare.has_data()


def test_the_size_is_in_inches():
    assert made("proportion").plot("data", size=(3, 2)).get_size_inches().tolist() == [3, 2]


def test_a_notebook_shows_the_figure():
    assert made("proportion").plot("data")._repr_png_().startswith(b"\x89PNG")


def test_the_users_own_panels_keep_their_mathematics():
    with house_style():
        assert Figure().text(0, 0, r"$\mu$").get_parse_math()


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("forest", {}, "no plot 'forest' here. The kinds are cells, data"),
        ("posterior", {"colour": "red"}, "no option 'colour'. Its options are parameter, ax"),
        ("posterior", {"parameter": "d"}, "no parameter 'd'"),
        ("cells", {"parameters": []}, "parameters must be a name, or a list"),
        ("intervals", {"parameters": 3}, "parameters must be a name, or a list"),
        ("data", {"ax": "left"}, "ax must be matplotlib axes"),
        ("cells", {"ax": Figure().subplots(2)}, "one subplot to divide"),
        ("data", {"size": 5}, r"size must be \(width, height\)"),
        ("data", {"size": (800, 600)}, "size must be a number between"),
        ("data", {"path": "a.jpg"}, "end its name in .png, .svg or .pdf"),
        ("data", {"path": 3}, "end its name in .png, .svg or .pdf"),
        ("data", {"path": "no/such/folder/a.png"}, "folder does not exist"),
    ],
)
def test_a_refusal_names_the_fix(kind, options, message):
    with pytest.raises(ff.InputError, match=message):
        made("proportion").plot(kind, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 10, "se": 1}, "not both"),
        ({"n": 10, "on": "rho"}, "give its standard error"),
        ({"se": -1}, "se must be"),
    ],
)
def test_a_priors_plot_refuses_what_it_cannot_predict(options, message):
    with pytest.raises(ff.InputError, match=message):
        ff.priors.plot(stats.norm(), **options)
