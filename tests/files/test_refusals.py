"""What could be misread is refused by line, column and value, and the named option settles it."""

import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fourfold as ff
from fourfold.files.grid import MAX_BYTES

SIX = "a,1.5\nb,2.5\na,3.5\nb,4.5\na,5.5\nb,7\n"
TRIALS = "A,49,615,67,624\nB,44,758,64,771\nC,102,832,126,850\n"


@pytest.mark.parametrize(
    ("text", "words", "option", "rows"),
    [
        ("Title\n\ng,y\n" + SIX + "a,absent\n", ["Line 10", "'y'", 'missing=["absent"]'],
         {"missing": "absent"}, 7),
        ('g,y\n"a\nb",1\n' + SIX + "a,?!\n", ["Line 10", "skip=[10]"], {"skip": 10}, 7),
        ("g,y\n,kg\n" + SIX, ["Line 2", "'kg'", "skip=[2]"], {"skip": [2]}, 6),
        ("y\n1\n2\n3\ntwelve\n", ["Line 5", "'twelve'"], {"skip": 5}, 3),
        ("g,y\n" + SIX + "a,inf\n", ["Line 8", "finite"], {"missing": "inf"}, 7),
        ("g,y\n" + SIX + "a,5²\n", ["Line 8", "'5²'"], {"labels": "y"}, 7),
        ("g,y\n" + SIX + "a,5%\n", ["Line 8", "'5%'"], {"skip": 8}, 6),
        ("g,y\n" + SIX + 'a,"1,234"\n', ["Line 8", "'1,234'", "decimal="], {"decimal": "."}, 7),
        ("g;y\na;38\nb;1.533\n", ["Line 3", "1533", "decimal="], {"decimal": ","}, 2),
        ("g\ty\na\t38\nb\t1.533\n", ["Line 3", "1533", "decimal="], {"decimal": ","}, 2),
        ("g;y\na;1.5\nb;2.5\nb;3,5\n", ["Line 4", "'3,5'", "decimal mark"], {"skip": 4}, 2),
        ("y,g,y\n1,a,2\n3,b,4\n", ["Line 1", "'y'", "1, 3", "rename="], {"rename": {1: "x"}}, 2),
        ("g,y\n" + SIX + "A,1\n", ["Line 8", "'A'", "label_case="], {"label_case": "merge"}, 7),
        ("g,y\n" + SIX + "Total,3\n", ["line 8", "'Total'", "skip=[8]"], {"skip": 8}, 6),
        ("g,y\n" + SIX + "\nMean,4.08\n", ["line 9", "'Mean'"], {"keep_totals": True}, 7),
        ("g,y\n" + SIX + ",24.5\n", ["line 8", "24.5", "sum"], {"skip": 8}, 6),
        ("g,y\n" + SIX + ",4.08\n", ["line 8", "4.08", "mean"], {"skip": 8}, 6),
        ("g,y\n" + SIX + "\nMax,7\n", ["line 9", "'Max'"], {"skip": 9}, 6),
        ("g,y\na,1\na,2\na Total,3\nb,4\n", ["line 4", "'a Total'"], {"skip": 4}, 3),
        ("g,y\n" + SIX + "Mean a,3.5\n", ["line 8", "'Mean a'"], {"skip": 8}, 6),
        ("id,y\n1,1\n2,2\nAverage,1.5\n3,4\n4,7\nAverage,5.5\n", ["skip=[4, 7]"],
         {"skip": [4, 7]}, 4),
        ("g,y\n" + SIX + "M,4\nSD,2\n", ["skip=[8, 9]"], {"skip": [8, 9]}, 6),
        ("y\n1\n2\n4\n7\n5\n3.8\n2.39\n", ["mean", "skip=[7, 8]"], {"skip": [7, 8]}, 5),
        ("y\n1\n2\n6\n3\n8\n\n4\n2.92\n", ["mean", "skip=[8, 9]"], {"skip": [8, 9]}, 5),
        ("y\n0.1234567\n0.2\n0.7\n0.3\n0.330864175\n", ["mean"], {"skip": 6}, 4),
        ("id,y\n1,5\n2,3\n3,9\n\n,0.034\n", ["line 6", "no id"], {"skip": 6}, 3),
        ("s,y\nA,.2\nB,.4\nC,.1\nRandom effects model,.3\n", ["line 5"], {"skip": 5}, 3),
        ("g,y\n" + SIX + "\ng,y\n" + SIX, ["Line 9", "second table"], {"skip": 9}, 12),
        ("g,y,z,note\na,900,3,\nb,1,200,4,\nb,800,5,\n", ["Line 3", "4 cells"], {"skip": 3}, 2),
        ("a,1.5\nb,2.5\na,3\n", ["Line 1", "header=1"], {"header": 1}, 2),
        ("s,a,b,c,d\nAspirin,195,2205,257,2245\n" + TRIALS, ["line 2", "sum"], {"skip": 2}, 3),
        ("g,y\n" + SIX + "a,1,5\n", ["Line 8", "more cells"], {"skip": 8}, 6),
        ("g,y\n" + SIX * 40 + "a,1,5,6,7\n", ["Line 242", "more cells"], {"skip": 242}, 240),
        ("1,2\n3,4\n5,7\n", ["Line 1", "header=1"], {"header": 1}, 2),
    ],
)  # fmt: skip
def test_refused_until_settled(saved, text, words, option, rows):
    path = saved(text)
    with pytest.raises(ff.InputError, match=r"^data\.csv: ") as refusal:
        ff.read(path)
    assert [word for word in words if word not in str(refusal.value)] == []
    assert len(ff.read(path, **option)) == rows


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("", {}, "empty"),
        ("g,y\n", {}, "no rows"),
        ('g,y\na,1\n"b,2\na,3\n"b",4\n', {}, "Line 3: a quotation mark"),
        ('g,y\na,1\n"b,2\na,3\n', {}, "Line 3: a quotation mark"),
        ('g y\na 1\nb\t"2\nc\nd"\n', {"numbers": "y"}, "quotation mark"),
        (bytes(range(256)) * 4, {}, "not text"),
        ("g,y\na,1\n".encode("utf-16-le"), {}, 'encoding="utf-16-le"'),
        ("g  x  y\na  1  5\nb     2\nb  3  7\n", {"numbers": "x"}, "Line 3 does not have"),
        ("g,y\n" + SIX, {"missing": "99,999"}, "one number or several"),
        (b"PK\x03\x04broken", {}, "not a workbook"),
        (b"$FL2broken", {}, r"not a \.sav file"),
        ("g,score\n" + SIX, {"numbers": "scroe"}, "Did you mean 'score'"),
        ("g,y\n" + SIX, {"numbers": "g"}, "'a' is not a number, nor is any other"),
        ("g,y\n" + SIX, {"sheet": "one"}, "no sheets"),
        ("g,y\n" + SIX, {"skip": 99}, "skip"),
        ("g,y\n" + SIX, {"decimal": ";"}, "decimal"),
        ("g,y\n" + SIX, {"encoding": "elvish"}, "elvish"),
        ("g,y\n" + SIX, {"missing": {"z": 1}}, "no column 'z'"),
    ],
)
def test_refused(saved, content, options, words):
    with pytest.raises(ff.InputError, match=words):
        ff.read(saved(content), **options)


def test_absent_and_oversized_files(tmp_path):
    with pytest.raises(ff.InputError, match="No such file"):
        ff.read(tmp_path / "absent.csv")
    with (tmp_path / "huge.csv").open("wb") as huge:
        huge.truncate(MAX_BYTES + 1)
    with pytest.raises(ff.InputError, match="limit of 1 GB"):
        ff.read(tmp_path / "huge.csv")


def test_faults_in_other_columns_and_rows_do_not_matter(saved):
    path = saved("g,y,z,z\na,1,1,x\na,2,oops,X\npilot,broken,3,x\n")
    table = ff.read(path, columns=["g"], numbers="y", where="g != pilot")
    assert table.to_dict("list") == {"g": ["a", "a"], "y": [1, 2]}


def test_label_case(saved):
    path = saved("g,y\nDrug,1\ndrug,2\ndrug,4\n")
    assert ff.read(path, label_case="merge")["g"].tolist() == ["drug"] * 3
    assert ff.read(path, label_case="keep")["g"].tolist() == ["Drug", "drug", "drug"]


def test_ordinary_data_are_not_taken_for_totals(saved):
    rng = np.random.default_rng(3)
    for rows, columns, most, unit in [(8, 1, 4, 1), (40, 4, 60, 10), (500, 30, 100, 1)] * 4:
        table = pd.DataFrame(rng.integers(0, most, (rows, columns)) * unit).add_prefix("q")
        table["scale"] = rng.permutation(["Total", "Verbal"] * (rows // 2))
        assert len(ff.read(saved(table.to_csv(index=False)))) == rows


PIECES = [*',,,;;\t"\n\n\n .-%#|', "\r", "a", "b", "y", "1", "25", "1,234", "NA", "Total", "1e999"]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["", "g,y\n", "g;y\na;1\n"]), st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_text_gives_a_table_or_a_refusal(tmp_path_factory, start, pieces):
    path = tmp_path_factory.getbasetemp() / "fuzzed.csv"
    path.write_bytes((start + "".join(pieces)).encode())
    with contextlib.suppress(ff.InputError):
        assert len(ff.read(path)) > 0
    with contextlib.suppress(ff.InputError):
        assert not np.isinf(ff.read(path, numbers="y", labels="g")["y"]).any()
