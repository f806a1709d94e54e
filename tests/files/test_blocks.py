"""A label that stands only on the first row of its block is never taken for missing values."""

import pytest

import fourfold as ff

BLOCKS = "group,y\na,1\n,2\n,3\nb,4\n,5\n"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (BLOCKS, {}),
        (BLOCKS, {"columns": "y", "where": "group = b"}),
        ("group,y\n1,1\n,2\n,3\n2,4\n,5\n", {"labels": "group"}),
        ("id,y,group\n1,1,a\n2,5,\n3,2,b\n4,7,\n", {}),
        ("id,y,group\n1,1,a\n2,5,\n3,2,\n4,7,b\n5,3,\n", {"columns": ["group", "y"]}),
    ],
)
def test_blocks_are_refused(saved, text, options):
    with pytest.raises(ff.InputError, match=r"Line 3, column 'group'.*fill_down=\[\"group\"\]"):
        ff.read(saved(text), **options)


def test_labels_are_carried_down_before_rows_are_selected(saved, workbook):
    sheet = workbook(data=[["group", "y"], ["a", 1], [None, 2], [None, 3], ["b", 4], [None, 5]])
    for path in (saved(BLOCKS), sheet):
        assert ff.read(path, fill_down="group")["group"].tolist() == list("aaabb")
        assert ff.read(path, fill_down="Group", where="group = b")["y"].tolist() == [4, 5]


def test_a_written_na_is_not_filled(saved):
    table = ff.read(saved("g,y\n1,1\n,2\nNA,3\n2,4\n,5\n"), fill_down="g")
    assert table["g"].fillna(0).tolist() == [1, 1, 0, 2, 2]


def test_filling_does_not_hide_a_summary(saved):
    with pytest.raises(ff.InputError, match="line 8"):
        ff.read(saved(BLOCKS + ",16\n,31\n"), fill_down="group")


@pytest.mark.parametrize(
    ("text", "options", "empty"),
    [
        (BLOCKS, {"missing": {"group": ""}}, 3),
        (BLOCKS, {"where": "group is not missing"}, 0),
        ("group,y\na,1\nNA,2\nb,4\nNA,5\n", {}, 2),
        ("group,y\na,1\n,2\na,3\nb,4\nb,5\n,6\n", {"labels": "group"}, 2),
        ("id,y,group\n1,1,late\n2,5,\n3,2,\n4,7,ill\n5,3,\n", {}, 3),
        ("group,y\n31,1\n,2\n45,4\n,5\n", {}, 2),
    ],
)
def test_gaps_and_remarks_are_not_blocks(saved, text, options, empty):
    assert ff.read(saved(text), **options)["group"].isna().sum() == empty
