from pathlib import Path

import numpy as np
import pytest

import fourfold as ff
from tests.cli.conftest import Shell

MEANS = "meta-means @exercise_trials n1 mean1 sd1 n2 mean2 sd2 --labels study"
RATIOS = "name,ratio,variance\nAbe,0.5,0.04\nBo,0.8,0.09\nCy,1.1,0.16\n"


@pytest.fixture
def shell(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ratios.csv").write_text(RATIOS)
    return Shell(capsys)


def test_means_and_their_follow_ups_match_the_library(shell, exercise):
    found = shell.json(
        f"{MEANS} --model-average --publication-bias --direction greater --leave-one-out "
        "--cumulative --by weeks --every 4"
    )
    assert found["parameters"] == exercise.to_dict()["parameters"]
    views = {
        "model_average": exercise.model_average(),
        "publication_bias": exercise.publication_bias("greater"),
        "leave_one_out": exercise.leave_one_out(),
        "cumulative": exercise.cumulative(ff.datasets.exercise_trials().weeks, every=4),
    }
    assert {name: found[name] for name in views} == {k: v.to_dict() for k, v in views.items()}


def test_counts_match_the_library(shell, catheters):
    found = shell.json("meta-binary @catheters zt nt zc nc")
    assert found["parameters"] == catheters.to_dict()["parameters"]


def test_ratios_and_variances_are_converted(shell):
    found = shell.json(
        "meta ratios.csv ratio variance --log --sampling-variances --measure log_risk_ratio"
    )
    r = ff.meta(np.log([0.5, 0.8, 1.1]), [0.2, 0.3, 0.4], "log_risk_ratio")
    assert found["parameters"]["mu"]["evidence"]["log_bf10"] == pytest.approx(r.evidence.log_bf10)


def test_moderators_are_printed_within_80_columns(shell):
    printed = shell.output(f"{MEANS} --moderators weeks setting")
    assert "setting: group − home" in printed
    assert max(map(len, printed.splitlines())) <= 80


def test_the_report_holds_the_studies_and_the_forest(shell):
    shell.output("meta ratios.csv ratio variance --measure smd --labels name --report out.html")
    page = Path("out.html").read_text(encoding="utf-8")
    assert "Abe" in page
    assert "Each row is a posterior density" in page


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("meta ratios.csv ratio variance", "--measure"),
        ("meta ratios.csv ratio ratio --measure smd", "named twice"),
        ("meta @bcg y se --measure smd --log", "for study 1: a ratio must be above 0"),
        ("meta @bcg y se --measure smd --direction less", "--publication-bias"),
        ("meta-binary @catheters nt zt zc nc", "for study 1"),
    ],
)
def test_bad_input_gets_one_message(shell, command, said):
    assert said in shell.refusal(command)


def test_a_revman_export_with_several_outcomes_is_not_pooled(shell):
    rows = [f"1,{outcome},{events},40,6,40" for outcome in (1, 2) for events in (3, 4)]
    header = "Comparison Number,Outcome Number,Events 1,Total 1,Events 2,Total 2"
    Path("review.csv").write_text("\n".join([header, *rows]))
    command = 'meta-binary review.csv "Events 1" "Total 1" "Events 2" "Total 2"'
    assert "2 comparisons or outcomes" in shell.refusal(command)
