"""Workbooks, and the files of statistics packages."""

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

import fourfold as ff

ROWS = [["group", "score"], ["a", 1.5], ["b", 2], ["a", 3], ["b", 4.25]]
TABLE = pd.DataFrame(ROWS[1:], columns=ROWS[0])
NOTES = [["About this file"], ["score", "what was measured"], ["group", "who"], ["Version", 2]]


@pytest.mark.parametrize("named", [{}, {"numbers": "score"}])
def test_the_sheet_and_the_header_are_found(workbook, named):
    moved = [["Results"], [], *([None, *row] for row in ROWS)]
    pd.testing.assert_frame_equal(ff.read(workbook(notes=NOTES, data=moved), **named), TABLE)


def test_two_sheets_with_the_same_columns_need_a_choice(workbook):
    path = workbook(raw=ROWS, clean=ROWS[:-1])
    with pytest.raises(ff.InputError, match=r"'raw', 'clean'.*sheet='raw'"):
        ff.read(path)
    assert len(ff.read(path, "Clean")) == 3
    with pytest.raises(ff.InputError, match="The sheets are 'raw', 'clean'"):
        ff.read(path, "final")


def test_numbers_stored_as_text(workbook):
    rows = [ROWS[0], ["a", "1,5"], ["b", " 2 "], [], ["a", 3], ["b", 4.25]]
    pd.testing.assert_frame_equal(ff.read(workbook(data=rows)), TABLE)


@pytest.mark.parametrize("cell", ["#DIV/0!", True, pd.Timestamp("2020-01-02")])
def test_a_cell_that_is_no_number_is_named_by_its_row(workbook, cell):
    with pytest.raises(ff.InputError, match="Line 8, column 'score'"):
        ff.read(workbook(data=[[], [], *ROWS, ["a", cell]]), numbers="score")


def test_a_merged_label_belongs_to_each_of_its_rows(workbook):
    path = workbook(merge="A2:A3", data=[ROWS[0], ["a", 1], [None, 2], ["b", 3], [None, 4]])
    assert ff.read(path)["group"].fillna("?").tolist() == ["a", "a", "b", "?"]


def test_a_name_merged_over_two_rows_of_headers(workbook):
    rows = [["id", "Scores"], [None, "pre", "post"], [1, 2, 3], [2, 4, 6]]
    table = ff.read(workbook(merge="A1:A2", data=rows), columns=["id", "post"])
    assert table.to_dict("list") == {"id": [1, 2], "post": [3, 6]}


def test_the_short_floats_of_stata_keep_their_decimals(tmp_path):
    pd.DataFrame({"y": np.float32([0.1, 0.2, np.nan, 0.3])}).to_stata(tmp_path / "data.dta")
    assert ff.read(tmp_path / "data.dta", where="y <= 0.2")["y"].tolist() == [0.1, 0.2]


def test_a_stray_far_cell_is_refused_before_it_fills_memory(workbook):
    path = workbook(data=ROWS)
    book = openpyxl.load_workbook(path)
    book["data"]["ZZZ9000"] = "x"
    book.save(path)
    with pytest.raises(ff.InputError, match="stray cells"):
        ff.read(path)


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("ods", lambda table, path: table.to_excel(path, index=False)),
        ("sav", pyreadstat.write_sav),
        ("por", pyreadstat.write_por),
        ("dta", pyreadstat.write_dta),
        ("xpt", pyreadstat.write_xport),
    ],
)
def test_each_format(tmp_path, suffix, write):
    write(TABLE, tmp_path / f"data.{suffix}")
    pd.testing.assert_frame_equal(ff.read(tmp_path / f"data.{suffix}", columns=ROWS[0]), TABLE)


def test_declared_missing_codes_and_value_labels(tmp_path):
    path = tmp_path / "data.sav"
    pyreadstat.write_sav(
        pd.DataFrame({"age": [1.0, 2, 2, 1], "mood": [1.0, 3, 9, 5]}),
        path,
        variable_value_labels={"age": {1: "young", 2: "old"}, "mood": {1: "low", 5: "high"}},
        missing_ranges={"mood": [9]},
    )
    table = ff.read(path)
    assert table["age"].tolist() == ["young", "old", "old", "young"]
    assert table["age"].cat.categories.tolist() == ["young", "old"]
    np.testing.assert_equal(table["mood"].to_numpy(), [1, 3, np.nan, 5])
    assert ff.read(path, numbers="age")["age"].tolist() == [1, 2, 2, 1]
    assert len(ff.read(path, where="age = old")) == len(ff.read(path, where="age = 2")) == 2
