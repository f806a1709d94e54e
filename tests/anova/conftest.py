import json
from pathlib import Path

import pandas as pd
import pytest

import fourfold as ff

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def anxiety():
    return ff.datasets.anxiety_trial()


@pytest.fixture(scope="session")
def trial(anxiety):
    return ff.anova("anxiety ~ treatment * time", anxiety, subject="subject", within=["time"])


@pytest.fixture(scope="session")
def mixed():
    return pd.read_csv(HERE / "mixed.csv")


@pytest.fixture(scope="session")
def between():
    return pd.read_csv(HERE / "between.csv")


@pytest.fixture(scope="session")
def peers():
    return json.loads((HERE / "peers.json").read_text())
