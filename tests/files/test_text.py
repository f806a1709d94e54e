"""Every ordinary way of saving one table as text gives that table."""

import io

import numpy as np
import pandas as pd
import pytest

import fourfold as ff

ROWS = "1,None,10.5\n2,None,-3\n3,Café noir,\n4,Café noir,0.25\n5,None,12\n"
CLEAN = "id,group,score\n" + ROWS
TABLE = pd.DataFrame(
    {
        "id": [1, 2, 3, 4, 5],
        "group": ["None", "None", "Café noir", "Café noir", "None"],
        "score": [10.5, -3, np.nan, 0.25, 12],
    }
)
SEMICOLONS = CLEAN.replace(",", ";")
QUALTRICS = 'Id,"Which group,\nplease?",Score\n' + ",".join(['"{""ImportId"":""Q""}"'] * 3) + "\n"

SAVED = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": CLEAN.replace("10.5", '"10,5"').replace("0.25", '"0,25"'),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace("noir,\n", "noir,NA\n")
    .replace(",", " ")
    .replace("Café noir", '"Café noir"'),
    "sep line": "sep=;\r\n" + SEMICOLONS,
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Trial, second wave\n\n" + CLEAN,
    "title with commas above semicolons": "Trial, wave 2\nBy lab, by day\n" + SEMICOLONS,
    "full notes": "Exported,by,lab\nVersion,2,3\n,,\n" + CLEAN,
    "comments": "# from the lab, twice, checked\n" + CLEAN + "# end\n",
    "comments among the rows": "# model\n" + CLEAN.replace("3,", "# 1, 2, 3, 4\n#\n3,"),
    "a summary at the side": "id,group,score,,,\n"
    + ROWS.replace("\n", ",,,\n").replace("10.5,,,", "10.5,,Total,19.75"),
    "keys and values": "Project,Sleep,Lab\nAuthor,Us,Them\n" + CLEAN,
    "underlined": "id,group,score\n---,---,---\n" + ROWS,
    "a dash for a unit": "id,group,score\n,,-\n" + ROWS,
    "two header rows": "About,,Outcome\n" + CLEAN,
    "empty rows": CLEAN.replace("2,", "\n , ,\n   \n2,") + ",,\n\n",
    "stray spaces": CLEAN.replace(",", " , ").replace("é n", "é\u00a0 n"),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "trailing delimiter below the header": "id,group,score\n" + ROWS.replace("\n", ",\n"),
    "short row": CLEAN.replace("noir,\n", "noir\n"),
    "row names": ",id,group,score\n" + "".join(f"r{row[0]},{row}\n" for row in ROWS.splitlines()),
    "separate accents": CLEAN.replace("é", "e\u0301", 1),
    "true minus": CLEAN.replace("-", "−"),
    "percent signs": "id,group,score\n" + ROWS.replace("\n", "%\n").replace(",%", ","),
    "Qualtrics": "id,group,score\n" + QUALTRICS + ROWS,
    **{
        f"missing as {word}": CLEAN.replace("noir,\n", f"noir,{word}\n")
        for word in ["NA", "n/a", "N.A.", "NaN", ".", "-", "#N/A", "#NULL!", "null", "None", " "]
    },
}


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("way", SAVED)
def test_same_table_as_the_clean_file(saved, way, named):
    roles = {"columns": list(TABLE), "numbers": "score", "labels": "group"} if named else {}
    table = ff.read(saved(SAVED[way]), **roles)
    pd.testing.assert_frame_equal(table, TABLE)
    assert table.attrs["left_out"] == {}


@pytest.mark.parametrize("way", [way for way in SAVED if isinstance(SAVED[way], str)])
def test_same_table_with_the_line_ends_of_windows(saved, way):
    table = ff.read(saved(SAVED[way].replace("\r\n", "\n").replace("\n", "\r\n")))
    pd.testing.assert_frame_equal(table, TABLE)
    assert table.attrs["left_out"] == {}


def test_columns_come_under_the_names_asked_for(saved):
    path = saved("Reaction Time,GROUP,notes\n1.5,a,x\n2,b,X\n")
    table = ff.read(path, columns=["reaction_time", "Group"])
    assert table.to_dict("list") == {"reaction_time": [1.5, 2], "Group": ["a", "b"]}


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode("utf-16"))))
    pd.testing.assert_frame_equal(ff.read("-"), TABLE)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Guesses\n1\n0\n1\n", [1, 0, 1]),
        ("Reaction time\n1,5\n2,25\n3\n", [1.5, 2.25, 3]),
        ("x\n1\n2\n4\n5\n\n3\n6\n", [1, 2, 4, 5, 3, 6]),
        ("x,y\n$1.50,a\n-$2.25,b\n", [1.5, -2.25]),
        ("state,y\nRI,1\nSC,2\nSD,4\n", ["RI", "SC", "SD"]),
        ("sex,y\nF,1\nF,2\n\nM,4\nM,3\n", ["F", "F", "M", "M"]),
        ("q,StartDate\nWie alt?,Startdatum\n20,2020-01-01\n31,2020-01-02\n", [20, 31]),
        ("q,Respondent ID\nResponse,\nyes,101\nno,102\n", ["yes", "no"]),
        ("x\n1\n\nNA\n2\n", [1, np.nan, 2]),
        ("Drug given\nSmart Drug\nNo Drug\n", ["Smart Drug", "No Drug"]),
        ('x,y\n"1,234",1\n"12,345.5",2\n', [1234, 12345.5]),
        ("x;y\n1,234;1\n0,5;2\n", [1.234, 0.5]),
        ("x;y\n1.234,5;1\n2.000;2\n", [1234.5, 2000]),
        ("x;y\n1 234,5;1\n2;2\n", [1234.5, 2]),
        ("x\ty\n1.234\ta\n2.345\tb\n", [1.234, 2.345]),
        ("x,y\n1.234,a\n25,b\n", [1.234, 25]),
        ("x\ty\nr1\t5\t6\nr2\t7\t8\n", [5, 7]),
        ("x,y\n-,-\n+,-\n", ["-", "+"]),
        ("x\nyes\nno\n\nmaybe\n", ["yes", "no", "maybe"]),
        ("id,y,z\nP1,1,2\nP2,3,4\nP3,,\n", ["P1", "P2", "P3"]),
        ("# x,y\n1,2\n3,5\n4,1\n", [1, 3, 4]),
        ("id,y\n9007199254740993,1\n9007199254740992,2\n", [str(2**53 + 1), str(2**53)]),
        ("Q1,StartDate\nHow old?,Start Date\n20,2020-01-01\n31,2020-01-02\n", [20, 31]),
        ("x,y\nTRUE,1\nFALSE,2\n", [True, False]),
        ("x,y\nNone,1\n5,2\n5,3\nNone,4\n", ["None", "5", "5", "None"]),
    ],
)
def test_first_column(saved, text, values):
    np.testing.assert_equal(ff.read(saved(text)).iloc[:, 0].tolist(), values)


def test_numbers_as_names_of_columns(saved):
    table = ff.read(saved("Sales\nid,2019,2020\n1,5,6\n2,7,8\n3,9,1\n"))
    assert table.to_dict("list") == {"id": [1, 2, 3], "2019": [5, 7, 9], "2020": [6, 8, 1]}


def test_a_decimal_that_first_appears_late_is_kept(saved):
    table = ff.read(saved("x;y\n" + "1;2\n" * 500 + "1,75;2\n"))
    assert table["x"].iloc[-1] == 1.75


def test_numbers_used_as_labels_keep_their_order(saved):
    doses = ff.read(saved("dose,y\n10,1\n2,2\n2.0,3\n0.5,4\n"), labels="dose")["dose"]
    assert doses.tolist() == ["10", "2", "2", "0.5"]
    assert doses.cat.categories.tolist() == ["0.5", "2", "10"]


def test_codes_are_missing_only_when_declared(saved):
    path = saved("age,score\n99,99.0\n-999,5\n")
    assert ff.read(path).notna().all(axis=None)
    assert ff.read(path, missing=[99, -999]).count().tolist() == [0, 1]
    assert ff.read(path, missing={"Score": 99}).count().tolist() == [2, 1]


def test_a_group_called_na(saved):
    path = saved("scale,y\nPA,1\nNA,2\nPA,3\n")
    assert ff.read(path)["scale"].isna().tolist() == [False, True, False]
    assert ff.read(path, not_missing="NA")["scale"].tolist() == ["PA", "NA", "PA"]


def test_notes_below_are_counted_but_an_incomplete_last_row_is_data(saved):
    table = ff.read(saved("group,y\na,1\nb,2\nb,\nSource: the lab\n"))
    assert table["group"].tolist() == ["a", "b", "b"]
    assert table.attrs["left_out"] == {"notes below the table": 1}


def test_one_column_with_decimal_commas_below_a_title(saved):
    path = saved("Trial, wave 2\ntime\n1,5\n2,25\n3\n")
    assert ff.read(path, numbers="time")["time"].tolist() == [1.5, 2.25, 3]


def test_files_joined_end_to_end(saved):
    table = ff.read(saved(CLEAN.encode("utf-8-sig") * 2))
    pd.testing.assert_frame_equal(table, pd.concat([TABLE, TABLE], ignore_index=True))
    assert table.attrs["left_out"] == {"repeated header": 1}


def test_a_mark_between_digits_belongs_to_a_name(saved):
    path = saved("dose 1.5,Dose 15\n1,2\n3,4\n")
    assert ff.read(path, columns=["dose_1_5", "dose15"]).to_numpy().tolist() == [[1, 2], [3, 4]]


def test_another_encoding_by_name(saved):
    path = saved("группа,y\nда,1\nнет,2\n".encode("cp1251"))
    assert ff.read(path, encoding="cp1251")["группа"].tolist() == ["да", "нет"]


@pytest.mark.parametrize("label", ["-", "null", "?"])
def test_a_label_that_fills_the_first_rows_is_not_a_missing_number(saved, label):
    path = saved("test,y\n" + f"{label},1.5\n" * 200 + "+,2.5\n" * 200)
    assert ff.read(path)["test"].value_counts().to_dict() == {label: 200, "+": 200}


def test_a_wide_table_is_read_whole_from_its_first_rows(saved):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 900)).round(2)).add_prefix("v")
    table["late"] = [np.nan] * 20 + [1.5] * 10
    path = saved("A title\n\n" + table.to_csv(sep=";", decimal=",", index=False))
    pd.testing.assert_frame_equal(ff.read(path), table)
