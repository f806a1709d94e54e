import json
from pathlib import Path

import pandas as pd
import pytest

import fourfold as ff
from fourfold import datasets

ATTITUDE, TEETH = datasets.attitude(), datasets.tooth_growth()
TRIAL = pd.DataFrame(
    {
        "study arm": ["drug", "placebo"] * 6,
        "outcome": ["well", "ill", "well", "well", "ill", "ill"] * 2,
        "falls": [0, 3, 1, 2, 0, 4, 2, 2, 1, 5, 0, 1],
        "years": [1.0, 1.5, 2.0] * 4,
    }
)
COMMANDS = {
    "two-proportions 9 40 17 41 --rope risk_ratio 0.8 1.25": lambda: ff.two_proportions(
        (9, 40), (17, 41), rope={"risk_ratio": (0.8, 1.25)}
    ),
    "two-proportions trial.csv 'outcome ~ study arm' --success well --levels placebo drug": (
        lambda: ff.two_proportions(
            "outcome ~ study arm", TRIAL, success="well", levels=("placebo", "drug")
        )
    ),
    "contingency '12 4 3' 5,11,6 --fixed rows --concentration 2": lambda: ff.contingency(
        [[12, 4, 3], [5, 11, 6]], fixed="rows", concentration=2
    ),
    "contingency trial.csv 'study arm' outcome --counts falls": lambda: ff.contingency(
        "study arm", "outcome", data=TRIAL, counts="falls"
    ),
    "from-r -0.3 50 --controlled 2 --alternative less": lambda: ff.from_r(
        -0.3, 50, controlled=2, alternative="less"
    ),
    "correlation @attitude rating learning --covariates complaints raises": lambda: ff.correlation(
        "rating", "learning", data=ATTITUDE, covariates=["complaints", "raises"]
    ),
    "correlation-matrix trial.csv --level 0.9": lambda: ff.correlation_matrix(TRIAL, level=0.9),
    "regression @tooth_growth 'len ~ supp * dose' --factors dose --reference supp=VC": (
        lambda: ff.regression(
            "len ~ supp * dose", TEETH, factors=["dose"], reference={"supp": "VC"}
        )
    ),
    "regression trial.csv 'falls ~ study arm' --covariates years --centre --prior-scale 0.5": (
        lambda: ff.regression(
            "falls ~ study arm", TRIAL, covariates=["years"], centre=True, prior_scale=0.5
        )
    ),
    "rate 14 2000 --null 0.004": lambda: ff.rate(14, 2000, null=0.004),
    "rate trial.csv falls years": lambda: ff.rate("falls", "years", data=TRIAL),
    "two-rates 11 800 23 720": lambda: ff.two_rates((11, 800), (23, 720)),
    "two-rates trial.csv 'falls ~ study arm' --exposure years": lambda: ff.two_rates(
        "falls ~ study arm", data=TRIAL, exposure="years"
    ),
}


@pytest.fixture(autouse=True)
def _trial_file(shell):
    TRIAL.to_csv("trial.csv", index=False)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_gives_the_librarys_numbers(shell, command):
    found, expected = shell.json(command), json.loads(json.dumps(COMMANDS[command]().to_dict()))
    key = "rows" if "matrix" in command else "parameters"
    assert found[key] == expected[key]
    assert max(map(len, shell.output(command).splitlines())) <= 80


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("correlation-matrix @attitude rating raises learning", "learning"),
        ("regression @attitude 'rating ~ raises' --prior 'raises=normal(0, 1)'", "Normal(0, 1)"),
    ],
)
def test_a_report_is_written(shell, command, shown):
    shell.output(f"{command} --report out.html")
    assert shown in Path("out.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("two-proportions 9 40 17", "four counts"),
        ("two-proportions trial.csv 'outcome ~ study arm'", "--success"),
        ("contingency 12 4 5 11", "in quotes"),
        ("contingency '12 0' '5 0'", "is empty"),
        ("correlation trial.csv falls age", "age"),
        ("from-r 1 20", "perfect"),
        ("regression trial.csv 'falls ~ outcome' --reference ill", "--reference"),
        ("rate trial.csv", "events"),
        ("two-rates 1 2 3 4 --exposure years", "events and exposure"),
    ],
)
def test_bad_input_gets_one_line(shell, command, message):
    assert message in shell.refusal(command)
