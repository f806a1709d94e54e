"""Ways of giving the same data, which must give the same answer."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fourfold as ff

X, Y = [1.2, 0.4, 2.2, 1.9, 3.1, 0.7], [0.2, 0.1, 1.5, 0.3, 1.1, -0.4]
LONG = pd.DataFrame({"y": X + Y, "g": ["a"] * 6 + ["b"] * 6, "id": [*range(6)] * 2})


def test_a_dict_of_series_is_matched_by_label():
    shuffled = {
        "y": LONG["y"],
        "g": LONG["g"][::-1],
        "id": LONG["id"].sample(frac=1, random_state=1),
    }
    assert ff.two_means("y ~ g", shuffled).test == ff.two_means(X, Y).test
    paired = ff.paired_means("y ~ g", data=shuffled, subject="id")
    assert paired.test.p == pytest.approx(stats.ttest_rel(X, Y).pvalue)


def test_series_in_different_orders_beside_a_list_are_refused():
    mixed = {"y": LONG["y"], "g": LONG["g"][::-1], "id": list(LONG["id"])}
    with pytest.raises(ff.InputError, match="cannot be matched"):
        ff.paired_means("y ~ g", data=mixed, subject="id")


def test_a_batch_matches_series_by_label():
    t, n1 = pd.Series({"a": 2.0, "b": 3.0}), pd.Series({"b": 10, "a": 20})
    found = ff.batch.from_t(t, n1=n1, n2=15).loc["a", "log_bf10"]
    assert found == pytest.approx(ff.from_t(2, n1=20, n2=15).evidence.log_bf10)


def test_a_pooled_variance_needs_only_one_group_that_varies():
    result = ff.two_means(X, [1.0] * 3, variances="equal")
    peer = stats.ttest_ind_from_stats(np.mean(X), np.std(X, ddof=1), 6, 1, 0, 3)
    assert result.test.p == pytest.approx(peer.pvalue)
    assert "SD 0" in str(result)
    for groups, variances in (((X, [1.0] * 3), "unequal"), (([2, 2], [1, 1]), "equal")):
        with pytest.raises(ff.InputError, match="no variance"):
            ff.two_means(*groups, variances=variances)


def test_the_sides_of_the_null_need_no_units():
    result = ff.two_means(X, Y, null=0.5)
    weighed = result.compare({"none": 0.5, "more": np.array([0.5, math.inf])}, [0.5, 0.5])
    one_sided = ff.two_means(X, Y, null=0.5, alternative="greater").evidence
    assert weighed.probability["none"] == pytest.approx(one_sided.prob_null)
    with pytest.raises(ff.InputError, match="proper prior"):
        result.compare({"none": 0.5, "more": (1, math.inf)})


def test_a_direction_against_the_whole_prior_is_refused():
    with pytest.raises(ff.InputError, match="no mass"):
        ff.effect(70, 1, prior=stats.norm(76, 0.1), alternative="less")


def test_any_parameter_name_reaches_arviz():
    table = {"y": X, "mg/day": Y, "draw": [3, 1, 4, 1, 5, 9]}
    tree = ff.regression("y ~ `mg/day` + draw", table).to_arviz(40)
    assert {"mg∕day", "draw_"} <= set(tree["posterior"].data_vars)
