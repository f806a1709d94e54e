"""Simulated trials of any design."""

import math

import numpy as np
import pandas as pd

import fourfold as ff


def simulate(between, within, subjects, rng, effect=0.4, lost=0.0):
    """Long data with columns id, x (a covariate) and y. The factors' levels are 0, 1, ...

    ``between`` and ``within`` give the number of levels by factor, and ``lost`` the share of rows
    that go missing.
    """
    groups, occasions = math.prod(between.values()), math.prod(within.values())
    subject, occasion = np.divmod(np.arange(subjects * occasions), occasions)
    cell = subject % groups * occasions + occasion
    factors = between | within
    levels = dict(zip(factors, np.unravel_index(cell, tuple(factors.values())), strict=True))
    x = rng.normal(size=subjects)[subject]
    y = rng.normal(0, effect, groups * occasions)[cell] + x + rng.normal(size=len(cell))
    for name, count in factors.items():
        y += rng.normal(0, effect, count)[levels[name]]
        if name in within and len(within) > 1:
            y += rng.normal(0, 0.5, (subjects, count))[subject, levels[name]]
    data = pd.DataFrame(
        {"id": subject, **levels, "x": x + rng.normal(size=subjects)[subject], "y": y}
    )
    return data[rng.random(len(data)) >= lost].reset_index(drop=True)


def fit(data, between, within, **options):
    repeated = {"subject": "id", "within": list(within)} if within else {}
    return ff.anova(f"y ~ {' * '.join([*between, *within])}", data, **repeated, **options)
