"""Diagnostics against ArviZ (see make_arviz.py), and the runs that are refused."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import fourfold as ff
from tests.draws.make_arviz import CHAINS, autocorrelated

ARVIZ = json.loads(Path(__file__).with_name("arviz.json").read_text())
GOOD = CHAINS["independent"]
APART = np.arange(4)[:, None]


@pytest.mark.parametrize("name", CHAINS)
def test_diagnostics_are_those_of_arviz(name):
    found = ff.from_draws(CHAINS[name]).diagnostics.iloc[0]
    assert found["r_hat"] == pytest.approx(ARVIZ[name]["r_hat"], abs=1e-4)
    for column in ("ess_bulk", "ess_tail", "mcse_mean"):
        assert found[column] == pytest.approx(ARVIZ[name][column], rel=0.005)


def test_monte_carlo_errors_match_the_scatter_between_runs():
    runs = [ff.from_draws(autocorrelated(0.5, (4, 1500), s), rope=(-1, 1)) for s in range(60)]
    stated = pd.concat(run.diagnostics for run in runs).mean()
    values = [(r.posterior.mean, r.posterior.hdi().high, r.rope.mass) for r in runs]
    ratios = np.std(values, axis=0) / stated[["mcse_mean", "mcse_hdi", "mcse_rope"]]
    assert ratios.between(0.7, 1.3).all()


@pytest.mark.parametrize(
    ("draws", "words"),
    [
        pytest.param(GOOD + 0.3 * APART, "R-hat", id="different centres"),
        pytest.param(GOOD * (1 + APART), "R-hat", id="different spreads"),
        pytest.param(GOOD * (APART > 0), "R-hat", id="one chain stuck"),
        pytest.param(GOOD * 0 + APART, "R-hat", id="every chain stuck"),
        pytest.param(GOOD[0] + np.linspace(0, 1, 1000), "R-hat", id="one drifting chain"),
        pytest.param(np.sort(GOOD.ravel()), "R-hat", id="sorted"),
        pytest.param((GOOD + APART % 2).ravel(), "effective size", id="chains joined end to end"),
        pytest.param(GOOD[:, :60], "effective size", id="short"),
        pytest.param(GOOD[[0, 0, 1, 2]], "identical", id="one seed"),
    ],
)
def test_chains_that_have_not_converged_are_refused(draws, words):
    with pytest.raises(ff.InputError, match=words) as refusal:
        ff.from_draws(draws)
    assert "converge" in str(refusal.value)


def test_a_quantity_that_is_not_reported_must_converge_too():
    draws = {"a": GOOD, "hidden": GOOD + APART, "undefined": GOOD * np.nan}
    with pytest.raises(ff.InputError, match="R-hat of hidden"):
        ff.from_draws(draws, "a")
    assert ff.from_draws(draws | {"hidden": GOOD + 0.2 * APART}, "a").names == ("a",)


def test_a_contrast_is_checked_for_itself():
    result = ff.from_draws({"a": GOOD, "b": GOOD + 0.01 * (APART + GOOD[::-1])})
    with pytest.raises(ff.InputError, match="R-hat of a − b"):
        result.contrast(("a", "b"))


def test_a_few_divergences_are_noted_and_many_refused():
    def trace(count):
        flags = np.arange(4000).reshape(4, -1) < count
        groups = {"posterior": {"a": GOOD}, "sample_stats": {"diverging": flags}}
        return xr.DataTree.from_dict(
            {
                group: xr.Dataset({k: (("chain", "draw"), v) for k, v in variables.items()})
                for group, variables in groups.items()
            }
        )

    assert ff.from_draws(trace(0)).notes == ()
    assert "diverged in 3" in ff.from_draws(trace(3)).contrast("a").text()
    with pytest.raises(ff.InputError, match="41 of 4000 draws diverged"):
        ff.from_draws(trace(41))


def test_a_decision_within_monte_carlo_error_is_noted():
    low = ff.from_draws(GOOD).posterior.hdi().low
    assert "could change the decision" in ff.from_draws(GOOD, rope=(-9, low - 0.01)).notes[0]
    assert ff.from_draws(GOOD, rope=(-9, low - 0.5)).notes == ()
