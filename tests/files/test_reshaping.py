import numpy as np
import pandas as pd
import pytest

import fourfold as ff


def wide(*names):
    values = np.arange(2 * len(names)).reshape(2, -1)
    return pd.DataFrame(values, columns=list(names)).assign(arm=["a", "b"])


def test_agrees_with_melt_and_keeps_the_rows_left_out():
    data = wide("pre", "post").astype({"pre": float})
    data.loc[0, "pre"] = np.nan
    data.attrs["left_out"] = {"skipped by line": 1}
    long = ff.to_long(data, ["pre", "post"], within="time", value="y")
    melted = data.assign(subject=[1, 2]).melt(["subject", "arm"], var_name="time", value_name="y")
    expected = melted.sort_values("subject", kind="stable", ignore_index=True)
    pd.testing.assert_frame_equal(long.astype({"time": str}), expected)
    assert long.attrs == data.attrs


@pytest.mark.parametrize(
    ("names", "levels"),
    [
        (["score_pre", "score_post"], [["pre", "post"]]),
        (["dose_0.5", "dose_0.25"], [["0.5", "0.25"]]),
        (["week10", "week12"], [["week10", "week12"]]),
        (["a_x", "b_x", "a_y", "b_y"], [list("abab"), list("xxyy")]),
        (["rt.a.1", "rt.a.2", "rt.b.1", "rt.b.2"], [list("aabb"), list("1212")]),
    ],
)
def test_levels_spelled_in_the_names(names, levels):
    within = ["f", "g"][: len(levels)]
    first = ff.to_long(wide(*names), names, within=within).iloc[: len(names)]
    assert [first[factor].tolist() for factor in within] == levels
    assert first["value"].tolist() == list(range(len(names)))


def test_levels_given_outright():
    cells = {"LL": ("lo", "lo"), "LH": ("lo", "hi"), "HL": ("hi", "lo"), "HH": ("hi", "hi")}
    long = ff.to_long(wide(*cells), cells, within=["f", "g"])
    assert long.query("f == 'hi' and g == 'lo'")["value"].tolist() == [2, 6]


@pytest.mark.parametrize(
    ("names", "within", "words"),
    [
        (["a_x", "b_x", "a_y"], ["f", "g"], "0 columns hold"),
        (["ax", "by"], ["f", "g"], "one for each"),
        (["a", "b"], "arm", "two columns named 'arm'"),
        (["a"], "f", "two or more"),
    ],
)
def test_refused(names, within, words):
    with pytest.raises(ff.InputError, match=words):
        ff.to_long(wide(*names), names, within=within)


def test_an_index_and_a_dict_of_columns_keep_ids_and_groups():
    columns = {"id": [7, 9], "arm": ["a", "b"], "pre": [1, 2], "post": [3, None]}
    frame = pd.DataFrame(columns)
    expected = ff.to_long(frame, ["pre", "post"], within="time", subject="id")
    assert expected["id"].tolist() == [7, 7, 9, 9]
    for data in (frame.set_index(["id", "arm"]), columns):
        long = ff.to_long(data, ["pre", "post"], within="time", subject="id")
        pd.testing.assert_frame_equal(long.astype(expected.dtypes), expected)


def test_levels_may_be_numbers_and_nullable_values_stay_numbers():
    data = pd.DataFrame({"first": [1, 2], "last": [3, None]}, dtype="Int64")
    long = ff.to_long(data, {"first": 0, "last": 0.5}, within="week")
    assert long["week"].tolist() == ["0", "0.5", "0", "0.5"]
    assert long["value"].dtype == "Int64"
    assert long["value"].fillna(-1).tolist() == [1, 3, 2, -1]
