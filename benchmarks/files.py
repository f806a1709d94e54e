"""Reading files.

`pandas.read_csv` is told the delimiter and the decimal mark, and checks nothing. The goal is to
take no more than twice its time.
"""

import numpy as np
import pandas as pd

import fourfold as ff
from benchmarks.harness import Job, python_peer


def reading(name, **dialect):
    def make(rows, rng):
        table = {
            "id": np.arange(rows),
            "group": rng.choice(["drug", "placebo"], rows),
            "score": rng.normal(100, 15, rows).round(2),
        }
        pd.DataFrame(table).to_csv("data.csv", index=False, **dialect)
        return "data.csv"

    def with_pandas(path):
        return {"mean": pd.read_csv(path, **dialect)["score"].mean()}

    return Job(
        name,
        size=200_000,
        unit="rows",
        goal=0.5,
        make=make,
        library=lambda path: {"mean": ff.read(path)["score"].mean()},
        peers=[python_peer("pandas", ["pandas"], with_pandas)],
    )


JOBS = [reading("CSV"), reading("CSV with semicolons and decimal commas", sep=";", decimal=",")]
