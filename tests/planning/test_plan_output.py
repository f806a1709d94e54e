"""Plans as text, data, figures and reports, and from the command line."""

import json
import pickle
import shlex

import numpy as np
import pytest
from scipy import stats

import fourfold as ff
from fourfold import goals
from fourfold.cli import main
from fourfold.errors import InputError

RULE = ff.stop.when(goals.bf_alternative(6), goals.bf_null(3), min_n=10, max_n=60, every=5)


@pytest.fixture(scope="module")
def fixed():
    wanted = {"p": goals.p_below(), "precise": goals.ci_width(0.6, on="d")}
    return ff.power(ff.paired_means, truth={"d": stats.norm(0.4, 0.1)}, n=40, goals=wanted)


@pytest.fixture(scope="module")
def sequential():
    return ff.power(ff.mean, truth={"d": 0.3}, stopping=RULE, runs=500)


def test_the_paragraph_states_what_a_preregistration_needs(sequential):
    text = sequential.text()
    for words in (
        "at n = 10, and again after every 5 observations",
        "stop when BF10 ≥ 6 or BF01 ≥ 3, or at n = 60",
        "will be modelled",
        "Cauchy(0, 0.7071)",
        "truth to be d = 0.3",
        f"{sequential.probability['BF10 ≥ 6']:.3f} ± ",
        f"{sequential.misleading['BF01 ≥ 3']:.3f} with a false conclusion",
        f"mean {sequential.expected_n:.1f}",
        "500 simulated studies (seed 1)",
    ):
        assert words in text


def test_a_plan_prints_exports_and_pickles(fixed, sequential):
    for plan in fixed, sequential:
        assert max(map(len, str(plan).splitlines())) <= 80
        assert str(pickle.loads(pickle.dumps(plan))) == str(plan)
        exported = json.loads(json.dumps(plan.to_dict(), allow_nan=False))
        assert exported["probability"] == plan.probability
        assert plan.to_frame()["probability"].tolist() == list(plan.probability.values())
    with pytest.raises(InputError, match="The goals are 'p', 'precise'"):
        fixed.probability["q"]


def test_the_call_gives_the_plan_again(sequential):
    assert eval(str(sequential.call)).to_dict() == sequential.to_dict()
    for goal in goals.rope_decided(on="d"), goals.prob_null_below(0.01, direction="less"):
        assert eval(repr(goal)) == goal


def test_the_curve_passes_through_the_plan_and_follows_a_steep_rise(fixed):
    lines = {line.get_label(): line for line in fixed.plot().axes[0].lines}
    n, probability = lines["p < 0.05"].get_data()
    assert np.interp(40, n, probability) == fixed.probability["p"]
    n, probability = map(np.asarray, lines["CI width ≤ 0.6 for d"].get_data())
    assert probability[0] < 0.01 < 0.99 < probability[-1]
    assert np.diff(probability).max() < 0.4


def test_each_path_ends_past_a_threshold_or_at_the_largest_n(sequential):
    ends = [line.get_xydata() for line in sequential.plot("paths", studies=12).axes[0].lines]
    ends = [end[0] for end in ends if len(end) == 1]
    assert len(ends) >= 12
    assert all(n == 60 or not -np.log(3) < log_bf < np.log(6) for n, log_bf in ends)


def test_the_histogram_holds_every_study(sequential, fixed):
    bars = sequential.plot("sizes").axes[0].patches
    assert sum(bar.get_height() for bar in bars) == pytest.approx(1)
    for kind in "sizes", "paths":
        with pytest.raises(InputError, match="rule"):
            fixed.plot(kind)


def test_the_dance_shows_each_studys_interval(fixed):
    drawn = fixed.plot("dance", studies=4, interval="ci").axes[0].lines
    ci = fixed.job.studies(0, 4).result(0, 0)["d"].estimate.ci
    assert tuple(drawn[0].get_xdata()) == (ci.low, ci.high)


def test_a_report_holds_the_plan_and_keeps_names_as_text(tmp_path):
    plan = ff.power(ff.proportion, truth={"proportion": 0.7}, n=8, goals={"<b>x": goals.p_below()})
    plan.report(page := tmp_path / "plan.html")
    html = page.read_text(encoding="utf-8")
    assert "We will collect n = 8" in html
    assert "ff.power(ff.proportion" in html
    assert "&lt;b&gt;x" in html
    assert "<b>x" not in html


TRIAL = {"means": {"drug": {"pre": 5, "post": 3}, "none": {"pre": 5, "post": 4}}}
COMMANDS = {
    'power two-means --truth "d=normal(0.5, 0.1)" --n 30 40 --variances equal --rope d -0.1 0.1 '
    '--goal sure=rope_reject "p_below(0.01)"': lambda: ff.power(
        ff.two_means,
        truth={"d": stats.norm(0.5, 0.1)},
        n=(30, 40),
        options={"variances": "equal", "rope": {"d": (-0.1, 0.1)}},
        goals={"sure": goals.rope_reject(), "p < 0.01": goals.p_below(0.01)},
    ),
    'power mean --truth d=0.4 nu=3 --robust --stopping "duration(20)" --goal "p_below(0.1)" '
    "--runs 4 --seed 7": lambda: ff.power(
        ff.mean,
        truth={"d": 0.4, "nu": 3},
        options={"robust": True},
        stopping=ff.stop.duration(20),
        goals=goals.p_below(0.1),
        runs=4,
        seed=7,
    ),
    'sample-size correlation --pilot "from-r 0.6 20" --goal "bf_alternative(10)" '
    "--probability 0.7": lambda: ff.sample_size(
        ff.correlation, truth=ff.from_r(0.6, 20), goal=goals.bf_alternative(10), probability=0.7
    ),
    'sample-size anova --formula "y ~ arm * time" --within time --dropout 0.2 --goal p_below '
    '--truth "means={drug: {pre: 5, post: 3}, none: {pre: 5, post: 4}}" sd=2 correlation=0.5 '
    '--contrast "arm: drug vs none; time: post vs pre"': lambda: ff.sample_size(
        ff.anova,
        truth=TRIAL | {"sd": 2, "correlation": 0.5},
        options={"formula": "y ~ arm * time", "within": "time"},
        contrast={"arm": ("drug", "none"), "time": ("post", "pre")},
        dropout=0.2,
        goal=goals.p_below(),
    ),
}


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: " ".join(command.split()[:2]))
def test_a_command_gives_what_the_library_gives(command, capsys):
    assert main([*shlex.split(command), "--json"]) == 0
    printed, expected = json.loads(capsys.readouterr().out), COMMANDS[command]().to_dict()
    assert printed["probability"] == pytest.approx(expected["probability"], abs=1e-9)
    assert (printed["expected_n"], printed["runs"]) == (expected["expected_n"], expected["runs"])


def test_a_command_writes_its_paragraph_and_figure(capsys, tmp_path):
    command = shlex.split("power correlation --truth rho=0.3 --n 50 --goal p_below --text")
    assert main([*command, "--plot", str(figure := tmp_path / "power.svg")]) == 0
    assert capsys.readouterr().out.startswith("We will collect n = 50.")
    assert figure.stat().st_size


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("power mean --n 9 --goal p_below", "--truth"),
        ("power mean --truth 0.5 --n 9 --goal p_below", "names each quantity"),
        ("power mean --truth d=1 --n 9", "--goal"),
        ("power mean --truth d=1 --n 9 --goal 'open(1)'", "not known"),
        ("power mean --pilot 'power mean' --n 9 --goal p_below", "--pilot takes one analysis"),
        ("sample-size mean --truth d=0 --goal p_below", "at most 0.05"),
    ],
)
def test_a_bad_command_gets_one_message(command, said, capsys):
    assert main(shlex.split(command)) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert said in err
