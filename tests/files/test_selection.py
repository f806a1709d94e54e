import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fourfold as ff
from fourfold.files.selection import parse_conditions

PEOPLE = "id,age in years,site\n1,17,Gent\n2,18,Leiden\n3,,Gent\n4,40,R and D\n5,65,\n"


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("age in years >= 18", [2, 4, 5]),
        ("`age in years`<18", [1]),
        ("site = gent", [1, 3]),
        ("site != Gent", [2, 4, 5]),
        ("site == 'R and D'", [4]),
        ("site in Gent, Leiden and id > 1", [2, 3]),
        ("id not in (1, 2.0)", [3, 4, 5]),
        (["site is not missing", "age_in_years is missing"], [3]),
    ],
)
def test_rows_are_selected_and_the_rest_counted(saved, where, ids):
    table = ff.read(saved(PEOPLE), where=where)
    assert table["id"].tolist() == ids
    assert sum(table.attrs["left_out"].values()) == 5 - len(ids)


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("site != Gnet", "no value 'Gnet'"),
        ("id > 9", "No row is left"),
        ("id > two", "needs a number"),
        ("site > 2", "not a number"),
        ("id = 1 or id = 2", "not a condition"),
        ("print(1)", "not a condition"),
        ("town = Gent", "no column 'town'"),
    ],
)
def test_refused(saved, where, words):
    with pytest.raises(ff.InputError, match=words):
        ff.read(saved(PEOPLE), where=where)


PIECES = [*"=<>!'\"`(), ", "a", "1", " and ", " in ", " not", " is ", "missing", "\n"]


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=10))
def test_any_text_gives_conditions_or_a_refusal(pieces):
    with contextlib.suppress(ff.InputError):
        for condition in parse_conditions("".join(pieces)):
            assert condition.relation in ("=", "!=", "<", "<=", ">", ">=")
