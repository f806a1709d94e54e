"""Plots and the HTML report.

Each time runs from the data to the saved file, so it includes the analysis and, for a report, the
sensitivity analysis, the predictive check and every value behind the reader's controls.
"""

import numpy as np
import pandas as pd

import fourfold as ff
from benchmarks.harness import Job, csv


def groups(size, rng):
    return pd.DataFrame({"y": rng.normal(100, 15, 2 * size), "group": ["a", "b"] * size})


def split_plot(size, rng):
    subject, time = np.divmod(np.arange(4 * size), 4)
    y = rng.normal(size=size)[subject] + 0.1 * time + rng.normal(size=4 * size)
    return pd.DataFrame({"y": y, "id": subject, "arm": subject % 3, "time": time})


def studies(size, rng):
    ses = rng.uniform(0.1, 0.4, size)
    return rng.normal(0.3, np.hypot(ses, 0.15)), ses


def four_cells(data):
    ff.two_means("y ~ group", data).plot(path="cells.png")


JOBS = [
    Job(
        "Two means, the four cells as a PNG",
        size=1000,
        unit="per group",
        make=groups,
        library=four_cells,
        command=lambda data: ["two-means", csv(data), "y ~ group", "--plot", "cells.png"],
    ),
    Job(
        "Report of two means",
        size=1000,
        unit="per group",
        make=groups,
        library=lambda data: ff.two_means("y ~ group", data).report("report.html"),
        command=lambda data: ["two-means", csv(data), "y ~ group", "--report", "report.html"],
    ),
    Job(
        "Report of a 3 × 4 split-plot ANOVA",
        size=90,
        unit="subjects",
        make=split_plot,
        library=lambda data: ff.anova("y ~ arm * time", data, subject="id", within=["time"]).report(
            "report.html"
        ),
    ),
    Job(
        "Report of a meta-analysis",
        size=20,
        unit="studies",
        make=studies,
        library=lambda data: ff.meta(*data, measure="smd").report("report.html"),
    ),
]
