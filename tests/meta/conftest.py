import pytest

import fourfold as ff


@pytest.fixture(scope="session")
def exercise():
    arms = "n1", "mean1", "sd1", "n2", "mean2", "sd2"
    return ff.meta_means(*arms, labels="study", data=ff.datasets.exercise_trials())


@pytest.fixture(scope="session")
def catheters():
    return ff.meta_binary("zt", "nt", "zc", "nc", data=ff.datasets.catheters())
