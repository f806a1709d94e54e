"""Nothing overlaps or is clipped, with long labels and extreme numbers."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

import fourfold as ff
from fourfold.plots import labels
from tests.plots.cases import FOLLOW_UPS, LONG, made
from tests.plots.layout import problems, visible_texts

CELLS = [
    "all successes",
    "mean",
    "two means",
    "remote effect",
    "two proportions",
    "correlation",
    "contingency",
    "anova",
    "draws",
]
OTHER_KINDS = [
    *(("two means", kind) for kind in ("posterior", "intervals", "sensitivity", "check")),
    ("remote effect", "intervals"),
    ("two proportions", "intervals"),
    ("regression", "predictors"),
    ("regression", "sensitivity"),
]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *((name, "cells") for name in CELLS),
        *((name, None) for name in FOLLOW_UPS),
        *OTHER_KINDS,
    ],
)
def test_text_stays_apart_and_inside(name, kind):
    assert problems(made(name).plot(kind)) == []


def test_a_table_with_many_long_labels():
    names = [f"{LONG}{k}" for k in range(9)]
    table = pd.DataFrame(np.arange(1, 55).reshape(6, 9), index=names[:6], columns=names)
    assert problems(ff.contingency(table).plot("data")) == []


def test_priors_with_long_names():
    priors = {LONG + "one": stats.beta(7, 2), LONG + "two": stats.beta(0.5, 0.5)}
    assert problems(ff.priors.plot(priors, n=10)) == []


def test_the_check_finds_overlaps_and_clipping():
    figure = Figure(figsize=(2, 2))
    figure.text(0.1, 0.5, "one")
    figure.text(0.1, 0.5, "other")
    figure.text(0.9, 0.1, "outside")
    assert problems(figure) == ["'outside' is clipped", "'one' overlaps 'other'"]


def test_a_shortened_difference_keeps_its_direction():
    label = made("two means").plot("posterior").axes[0].get_xlabel().replace("\n", " ")
    first, second = label.split(" minus ")
    assert (first[-7:], second[-7:]) == ("arm one", "arm two")


@pytest.mark.parametrize("label", [LONG, f"{LONG} over {LONG}", "a minus b " * 30, "x" * 500])
@pytest.mark.parametrize("length", [8, 20, 31, 60])
def test_a_shortened_label_is_no_longer_than_asked(label, length):
    assert 0 < len(labels.shorten(label, length)) <= length


@pytest.mark.parametrize(
    "names",
    [
        [f"{LONG}{arm}, measured again after {weeks} weeks" for arm in "AB" for weeks in (4, 8)],
        [f"{'x' * 40}{k}{'y' * 40}" for k in range(3)],
    ],
)
def test_shortened_names_stay_different(names):
    short = labels.wrap_apart(names, 22, 1)
    assert len(set(short)) == len(names)
    assert max(map(len, short)) <= 22


def test_labels_stay_text_when_the_user_saves_the_figure(tmp_path):
    names = [r"$\notacommand$", "two\nlines\x1b[31m"]
    frame = pd.DataFrame({"y": np.sin(np.arange(20)), "g": names * 10})
    figure = ff.two_means("y ~ g", frame).plot("data")
    figure.savefig(tmp_path / "own.png")
    shown = [text.get_text().split("\n")[0] for text in visible_texts(figure)]
    assert r"$\notacommand$" in shown
    assert not any("\x1b" in text for text in shown)


def test_a_name_with_a_leading_underscore_stays_in_the_legend():
    figure = ff.priors.plot({"_narrow": stats.norm(0, 1), "wide": stats.norm(0, 2)})
    assert [text.get_text() for text in figure.axes[0].get_legend().texts] == ["_narrow", "wide"]
