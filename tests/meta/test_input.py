import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fourfold as ff

Y, SE, NAMES = [0.2, 0.4, 0.1, 0.3], [0.1, 0.2, 0.2, 0.3], ["Abe", "Bo", "Cy", "Di"]
ARMS = [3, 5], [40, 50], [6, 9], [40, 50]


def pooled(**options):
    return ff.meta(Y, SE, "smd", **options)


REFUSALS = {
    "ses is 0 for study 'Bo'.*above 0": lambda: ff.meta(Y, [0.1, 0, 0.2, 0.3], "smd", NAMES),
    "ses is -0.2 for study 3": lambda: ff.meta(Y, [0.1, 0.2, -0.2, 0.3], "smd"),
    "effects holds inf at position 3": lambda: ff.meta([0, 1, np.inf, 0], SE, "smd", NAMES),
    "events_c is 60 for study 'Bo'.*total": lambda: ff.meta_binary(
        *ARMS[:2], [6, 60], ARMS[3], NAMES[:2]
    ),
    "events_t is 0.5 for study 1.*whole": lambda: ff.meta_binary([0.5, 5], *ARMS[1:]),
    "sd2 is 0 for study 2": lambda: ff.meta_means([9, 9], [1, 2], [1, 1], [9, 9], [0, 1], [1, 0]),
    "at least 2 studies; got only study 'Abe'": lambda: ff.meta([0.2], [0.1], "smd", ["Abe"]),
    "ses has 3 values but effects has 4": lambda: ff.meta(Y, SE[:3], "smd"),
    "labels has 2 values": lambda: pooled(labels=NAMES[:2]),
    "At most 20,000": lambda: ff.meta(np.zeros(20_001), np.ones(20_001), "smd"),
    "cannot guess the units": lambda: ff.meta(Y, SE),
    "measure must be one of": lambda: ff.meta(Y, SE, "odds_ratio"),
    "effects is 1 for study 2.*correlation": lambda: ff.meta(
        [0.3, 1], None, "correlation", n=[9, 9]
    ),
    "takes each r with n=": lambda: ff.meta(Y, SE, "correlation"),
    "'Overall' marks a pooled row": lambda: pooled(labels=[*NAMES[:3], "Overall"]),
    "sums of all the others": lambda: ff.meta_binary(
        [3, 5, 9, 17], [40, 50, 70, 160], [6, 9, 8, 23], [40, 50, 71, 161]
    ),
    "row labels differ": lambda: ff.meta(pd.Series(Y, NAMES), pd.Series(SE, NAMES[::-1]), "smd"),
    "takes no moderators": lambda: ff.meta_binary(*ARMS, moderators={"year": [1, 2]}),
    "follows from mu and tau": lambda: ff.meta_binary(*ARMS, prior={"odds_ratio": stats.expon()}),
    "is 1 in every study": lambda: pooled(moderators={"dose": [1] * 4}),
    "4 levels for 4 studies": lambda: pooled(moderators={"site": NAMES}),
    "determined by the other": lambda: pooled(moderators={"a": [1, 2, 3, 4], "b": [2, 4, 6, 8]}),
    "takes a normal prior": lambda: pooled(moderators={"a": Y}, prior={"a": stats.cauchy()}),
    "needs a categorical moderator": lambda: pooled().subgroups(),
    "needs Bayes factors": lambda: pooled(prior="kruschke").model_average(),
    "at least 3 studies": lambda: ff.meta(Y[:2], SE[:2], "smd").publication_bias(),
    "direction must be": lambda: pooled().publication_bias("up"),
    "by must give a number for each": lambda: pooled().cumulative(by=[1, 2]),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_bad_input_names_the_study_and_the_cause(message):
    with pytest.raises(ff.InputError, match=message):
        REFUSALS[message]()


def test_repeated_labels_are_pointed_out():
    assert "repeated: 'Abe'" in " ".join(pooled(labels=["Abe", "Bo", "Abe", "Di"]).notes)
    assert "repeated" not in " ".join(pooled(labels=NAMES).notes)


def test_studies_with_a_missing_value_are_dropped_and_counted():
    r = ff.meta([0.2, None, 0.1, 0.3], SE, "smd", NAMES)
    assert (r.n, r.dropped, r.studies.study.tolist()) == (3, 1, ["Abe", "Cy", "Di"])


def test_the_paragraph_reports_heterogeneity_and_the_prediction():
    text = pooled().text()
    assert all(word in text for word in ("tau", "i_squared", "new_study", "Q(3)"))


def test_a_series_lends_its_labels():
    assert ff.meta(pd.Series(Y, NAMES), SE, "smd").studies.study.tolist() == NAMES


def test_later_changes_to_the_input_or_the_table_do_not_reach_the_result():
    effects = np.array(Y)
    r = ff.meta(effects, SE, "smd")
    effects[0] = 99
    table = r.studies
    table.loc[0, "estimate"] = 98
    assert r.studies.estimate[0] == Y[0]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"prior": "kruschke"}, "tau ~ Gamma(1.64, rate 0.64)"),
        ({"rope": (0.9, 1.1)}, "give it for odds_ratio"),
        ({}, "If these are ratios, pool their logs"),
    ],
)
def test_what_could_be_misread_is_said(options, said):
    assert said in " ".join(ff.meta(Y, SE, "log_odds_ratio", **options).notes)
