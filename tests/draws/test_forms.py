"""Each form that samplers return, in the library and on the command line."""

import json
import shlex

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr

import fourfold as ff
from fourfold.cli import main

A, B = np.random.default_rng(0).normal([[[1]], [[2]]], 1, (2, 4, 300)).round(6)
TABLE = pd.DataFrame({"chain": np.repeat(range(4), 300), "a": A.ravel(), "b": B.ravel()})
DATASET = xr.Dataset(
    {"a": (("chain", "draw"), A), "b": (("draw", "chain"), B.T)},
    {"chain": range(4), "draw": range(300)},
)
EXPECTED = ff.from_draws({"a": A, "b": B}).to_dict()
FORMS = {
    "lists": {"a": A.tolist(), "b": B.tolist()},
    "DataFrame": TABLE,
    "interleaved rows": TABLE.iloc[np.arange(1200).reshape(4, -1).T.ravel()],
    "Polars": pl.DataFrame(TABLE.to_dict("list")),
    "Stan's columns": TABLE.rename(columns={"chain": "chain__"}).assign(lp__=1.0, divergent__=0),
    "R's columns": TABLE.rename(columns={"chain": ".chain"}).assign(**{".draw": range(1200)}),
    "Dataset": DATASET,
    "stacked": DATASET.stack(sample=("chain", "draw")),
    "to_dataframe": DATASET.to_dataframe(),
    "DataTree": xr.DataTree.from_dict({"posterior": DATASET}),
    "its posterior": xr.DataTree.from_dict({"posterior": DATASET}).posterior,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_digits(form):
    assert ff.from_draws(FORMS[form]).to_dict() == EXPECTED


def test_one_quantity_keeps_any_name_it_has():
    forms = A, A.ravel(), list(A.ravel()), TABLE.a, DATASET.a
    assert [ff.from_draws(form).names[0] for form in forms] == ["effect"] * 3 + ["a"] * 2


def test_elements_are_named_by_their_labels_and_chosen_by_pattern():
    values = np.random.default_rng(1).normal(size=(2, 600, 2, 2))
    labels = {"arm": ["drug", "none"], "week": [0, 8]}
    cell = xr.DataArray(values, labels, ("chain", "draw", "arm", "week"), name="cell")
    assert len(ff.from_draws(cell, "cell").names) == 4
    chosen = ff.from_draws(cell, ["cell[none,0]", "cell[*, 8]"])
    assert chosen.names == ("cell[none, 0]", "cell[drug, 8]", "cell[none, 8]")
    assert chosen.posterior.mean == pytest.approx(values[:, :, 1, 0].mean())


def test_constant_and_discrete_quantities_are_named_but_not_summarised():
    draws = {"one": np.ones_like(A), "a": A, "model": A > 1}
    assert ff.from_draws(draws).names == ("a",)
    assert "'one', 'model'" in ff.from_draws(draws).notes[0]
    with pytest.raises(ff.InputError, match="model is constant or discrete"):
        ff.from_draws(draws, "model")


@pytest.mark.parametrize(
    ("draws", "words"),
    [
        (A.T, "Chains go first"),
        ([], "0 draws"),
        ({}, "empty"),
        (None, "must be numbers"),
        ("draws.csv", "must be numbers"),
        ([[1, 2], [3]], "one length"),
        (A + 1j, "must be numbers"),
        (np.ma.masked_greater(A, 3), "missing"),
        (np.where(A > 3, np.nan, A), "missing"),
        ({"a": A, "b": np.full_like(A, np.inf)}, "of b are missing, infinite"),
        ({"a": A, "b": B[:2]}, "same chains"),
        (TABLE[:-1], "one length"),
        (TABLE[:0], "0 draws"),
        (TABLE.assign(note=["x", *range(len(TABLE) - 1)]), "note must be numbers"),
        (TABLE.assign(**{".log_weight": 0.0}), "weights"),
        (TABLE[["a", "a"]], "same name"),
        (DATASET.rename(draw="step"), 'dimension "draw"'),
        (DATASET.stack(sample=("chain", "draw")).isel(sample=slice(1, None)), "subsample"),
        (xr.DataTree.from_dict({"prior": DATASET}), "no posterior"),
        (np.ones((4, 300)), "constant"),
        (np.broadcast_to(0.0, (4, 1000, 20_000)), "more than 50,000,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(draws, words):
    with pytest.raises(ff.InputError, match=words):
        ff.from_draws(draws)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("draws.csv")
    for chain, rows in TABLE.groupby("chain"):
        header, body = rows[["a", "b"]].assign(lp__=0).to_csv(index=False).split("\n", 1)
        text = f"# model = m\n{header}\n# Adaptation terminated\n# 0.5, 0.4\n{body}# Elapsed\n"
        (tmp_path / f"{chain}.csv").write_text(text)

    def run(words):
        return main(["from-draws", *shlex.split(words)]), *capsys.readouterr()

    return run


@pytest.mark.parametrize("files", ["draws.csv", "0.csv 1.csv 2.csv 3.csv"])
def test_the_command_reads_one_file_or_one_for_each_chain(run, files):
    assert json.loads(run(f"{files} --json")[1]) == EXPECTED


@pytest.mark.parametrize("contrast", ["b a", "b=1 a=-1"])
def test_the_command_takes_a_contrast(run, contrast):
    status, out, _ = run(f"draws.csv --contrast {contrast} --rope -1 1 --level 0.8 --json")
    expected = ff.from_draws(TABLE).contrast(("b", "a"), rope=(-1, 1), level=0.8)
    assert (status, json.loads(out)) == (0, expected.to_dict())


def test_the_command_writes_a_report(run, tmp_path):
    assert run("draws.csv --parameters b --rope -1 1 --report page.html")[0] == 0
    assert "Monte Carlo standard errors" in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "Give a file"),
        ("absent.csv", "Check the path"),
        ("draws.csv 0.csv", "other columns"),
        ("0.csv 0.csv", "identical"),
        ("draws.csv --parameters z", "hold no 'z'"),
        ("draws.csv --contrast a", "two names"),
        ("draws.csv --table draws.csv", "draws.csv"),
    ],
)
def test_the_command_refuses_in_one_line(run, words, message):
    status, out, err = run(words)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_capitals_and_a_column_of_remarks_change_nothing():
    clean = ff.datasets.attitude_draws()
    typed = clean.rename(columns={"chain": "CHAIN"}).assign(remarks="checked")
    assert ff.from_draws(typed).to_dict() == ff.from_draws(clean).to_dict()
