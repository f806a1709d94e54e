import pandas as pd
import pytest

import fourfold as ff


@pytest.mark.parametrize("name", ff.datasets.catalogue())
def test_the_reader_agrees_with_pandas(name):
    pd.testing.assert_frame_equal(ff.read(ff.datasets.path(name)), getattr(ff.datasets, name)())


def test_simulated_data_say_so():
    simulated = [name for name, line in ff.datasets.catalogue().items() if "SIMULATED" in line]
    assert simulated == ["anxiety_trial", "attitude_draws", "exercise_trials", "outliers"]
