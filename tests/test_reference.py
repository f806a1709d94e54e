"""Stored answers from closed forms, mpmath, R and JAGS. Each case names its source."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fourfold as ff

CASES = [
    pytest.param(case, id=f"{path.stem}-{number}")
    for path in sorted((Path(__file__).parent / "reference").glob("*.json"))
    for number, case in enumerate(json.loads(path.read_text()))
]


@pytest.mark.parametrize("case", CASES)
def test_reference_case(case):
    names = {"ff": ff, "np": np, "pd": pd, "stats": stats, "inf": np.inf, "nan": np.nan}
    names["data"] = lambda name: getattr(ff.datasets, name)()
    if "refuses" in case:
        with pytest.raises(ff.InputError) as refusal:
            eval(case["call"], names)
        for word in case["refuses"]:
            assert word.lower() in str(refusal.value).lower()
        return
    names["r"] = eval(case["call"], names)
    for expression, expected, tolerance in case["expect"]:
        wanted = expected if tolerance is None else pytest.approx(expected, abs=tolerance, rel=0)
        assert eval(expression, names) == wanted, expression
