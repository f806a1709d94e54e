"""What a case's code may use. To rerun one: ``from validation.extremes.data import *``."""

import io
import itertools
import tempfile
from functools import cache
from math import inf
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import fourfold as ff
from fourfold.cli.contrasts import parse_contrast, parse_order
from fourfold.cli.distributions import parse_distribution

__all__ = [
    "design",
    "drawn",
    "ff",
    "fitted",
    "inf",
    "np",
    "pair",
    "parse_contrast",
    "parse_distribution",
    "parse_order",
    "predictors",
    "reported",
    "stats",
    "trial",
    "values",
]

SHAPES = ("normal", "ties", "outlier", "heavy", "skewed")


def run(code):
    return eval(code, {name: globals()[name] for name in __all__})


def values(n, mean, sd, shape, seed):
    """A sample of some shape, with exactly this mean and SD."""
    rng = np.random.default_rng(seed)
    raw = rng.standard_cauchy(n) if shape == "heavy" else rng.normal(size=n)
    if shape == "ties":
        raw = rng.permutation(np.arange(n) % 5.0)
    elif shape == "outlier":
        raw[-1] = 1e4
    elif shape == "skewed":
        raw = np.exp(2 * raw)
    elif shape == "two peaks":
        raw += 20 * rng.integers(2, size=n)
    elif shape == "bounded":
        raw = raw**2
    return mean + sd * (raw - raw.mean()) / raw.std(ddof=1)


def pair(n, r, unit, offset, shape, seed):
    """Two samples with exactly this correlation."""
    x, other = values(n, 0, 1, shape, seed), values(n, 0, 1, "normal", seed + 1)
    other -= x * (x @ other) / (x @ x)
    y = r * x + np.sqrt((1 - r) * (1 + r)) * other / other.std(ddof=1)
    return unit * (x + offset), y / unit


def predictors(n, count, shared, effect, unit, offset, shape, seed):
    """An outcome y, numbers x0, x1, … that correlate at about ``shared``, and a factor g."""
    rng = np.random.default_rng(seed)
    x = np.sqrt(1 - shared) * rng.normal(size=(count, n)) + np.sqrt(shared) * rng.normal(size=n)
    y = effect * x[0] + values(n, 0, 1, shape, seed + 1)
    columns = {f"x{i}": (x[i] + offset) * unit ** (-1) ** i for i in range(count)}
    groups = np.array(["u", "v", "w"])[np.arange(n) % 3]
    return pd.DataFrame(columns | {"g": groups, "y": unit * (y + offset)})


def design(between, within, sizes, effect, subject_sd, missing, unit, offset, shape, seed):
    """Long data. Factors map to their number of levels; ``sizes`` cycles over the groups."""
    rng = np.random.default_rng(seed)
    groups, times = (
        list(itertools.product(*map(range, factors.values()))) for factors in (between, within)
    )
    members = [group for group, n in zip(groups, itertools.cycle(sizes)) for _ in range(n)]
    rows = [(who, *group, *time) for who, group in enumerate(members) for time in times]
    table = pd.DataFrame(rows, columns=["id", *between, *within])
    factors = [*between, *within]
    y = effect * table[factors[0]] + subject_sd * rng.normal(size=len(members))[table.id]
    table["y"] = unit * (y + values(len(table), 0, 1, shape, seed + 1) + offset)
    table["x"] = (rng.normal(size=len(members))[table.id] + offset) / unit
    # The first few subjects of each group stay complete, so that no cell empties.
    safe = table.groupby([*between, *within]).cumcount() < 3
    table.loc[~safe & (rng.random(len(table)) < missing), "y"] = np.nan
    for factor in factors:
        table[factor] = factor + table[factor].astype(str)
    return table


def trial():
    return design({"a": 3}, {"w": 3}, [5], 0.5, 1, 0, 1.0, 0, "normal", 0)


@cache
def fitted():
    return ff.anova("y ~ a * w", trial(), subject="id", within=["w"])


def drawn(result):
    result.plot().savefig(io.BytesIO(), format="raw", dpi=30)


def reported(result):
    with tempfile.TemporaryDirectory() as folder:
        result.report(Path(folder) / "report.html")
