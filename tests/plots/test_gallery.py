"""The gallery's tables: what the papers print, against what fourfold computes."""

import re

import numpy as np
import pytest

from tests.plots import gallery


@pytest.fixture(scope="module")
def names():
    return gallery.values()


def rounds_to(values, texts):
    halves = [0.500001 * 10.0 ** -len(text.partition(".")[2]) for text in texts]
    return all(abs(v - float(t)) <= half for v, t, half in zip(values, texts, halves, strict=True))


@pytest.mark.parametrize("row", gallery.rows(), ids=lambda row: row.place)
def test_a_row_is_computed_as_shown_and_any_difference_is_noted(row, names):
    found = np.ravel(eval(row.expression, names))
    assert rounds_to(found, row.computed), found
    assert rounds_to(found, row.printed) == (not row.note), found
    if row.note == "MCMC":
        printed = np.array(row.printed, dtype=float)
        assert np.abs(found - printed).max() <= 0.05 * np.abs(printed).max()


def test_every_table_row_is_read():
    lines = gallery.GALLERY.read_text(encoding="utf-8").splitlines()
    body = [line for line in lines if line.startswith("| ") and not line.startswith("| Place")]
    assert len(gallery.rows()) == len(body) > 40


def test_each_picture_is_drawn_by_an_example_and_kept():
    shown = re.findall(r"\(images/(.*?)\)", gallery.GALLERY.read_text(encoding="utf-8"))
    assert shown == re.findall(r'"([\w-]+\.png)"', gallery.code(gallery.GALLERY))
    assert all((gallery.DOCS / "images" / name).is_file() for name in shown)
