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
