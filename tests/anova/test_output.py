"""Printed results, plots, reports and the command line."""

import json

import numpy as np
import pytest

import fourfold as ff
from tests.anova.trials import fit, simulate
from tests.cli.conftest import shell as shell
from tests.plots.layout import problems

CHANGE = {"treatment": ("Medication", "Control"), "time": ("Pre", "Post")}
TRIAL = 'anova @anxiety_trial "anxiety ~ treatment * time" --subject subject --within time'
ORDER = {"treatment": ["Counseling", "Medication", "Control"], "time": "Post"}


def flat(text):
    return " ".join(str(text).split())


def as_json(result):
    return json.loads(json.dumps(result.to_dict(), allow_nan=False))


def test_the_printed_table_holds_both_sides(trial):
    assert "treatment:time 11.05 5.73, 220.51 0.95 2.0e-10 0.223 [0.117, 0.296]" in flat(trial)
    assert "treatment:time 2.3e8 ±" in flat(trial)
    assert "F(5.7, 220.5) = 11.05, Greenhouse–Geisser ε = 0.95" in trial.text()
    assert trial["time"].posterior is None
    assert "use contrast()" in trial["time"].why_not("posterior")


def test_a_large_design_prints_within_80_columns(mixed):
    data = mixed.query("lost == 0")
    call = {"subject": "id", "within": ["hand", "week"], "covariates": "age"}
    result = ff.anova("y ~ arm * hand * week", data, rope={"arm": (-1, 1)}, **call)
    for shown in (result, result.cell_means(), result.pairwise("week", at={"hand": "left"})):
        assert max(map(len, str(shown).splitlines())) <= 80
    assert "hand is left − right." in flat(result)
    assert "The test of age:week gave" in result.text()
    lost = {row["group"]: row["incomplete"] for row in as_json(result)["tables"]["Dropouts"]}
    assert lost == mixed.query("lost == 1").groupby("arm").id.nunique().to_dict()


def test_kruschkes_priors_give_no_bayes_factors(anxiety):
    call = {"subject": "subject", "within": "time", "prior": "kruschke"}
    result = ff.anova("anxiety ~ treatment * time", anxiety, **call)
    assert result.evidence is result.contrast(CHANGE).evidence is None
    assert result.ordering(ORDER).log_bf10 is None
    assert "There are no Bayes factors" in flat(result)
    with pytest.raises(ff.InputError, match="for estimation"):
        result.log_bf("time")


def test_follow_ups_have_a_paragraph_and_a_call(trial):
    family = trial.pairwise("treatment", at={"time": "Post"}, rope=(-2, 2))
    assert "For Counseling − Medication (n = 50), the estimate was -3.3" in family.text()
    assert "Holm" in family.text()
    assert family.title == "Contrasts in anxiety by treatment at Post"
    assert "probability of 0.886, against 0.167 beforehand" in trial.ordering(ORDER).text()
    asked = ".pairwise('treatment', at={'time': 'Post'}, rope=(-2, 2))"
    assert str(family.call) == f"{trial.call}{asked}"
    assert len(trial.contrast(CHANGE).data) == 4


def test_the_check_notices_one_cell_with_too_much_spread():
    design = {"a": 2}, {"t": 3}
    data = simulate(*design, 80, np.random.default_rng(1))
    assert not fit(data, *design).check(400).misfits
    data.loc[(data.a == 1) & (data.t == 2), "y"] *= 2.5
    misfits = fit(data, *design).check(400).misfits
    assert any(m.group == "1, 2" and m.statistic == "SD" and m.observed > m.high for m in misfits)


def test_the_plot_of_means_draws_each_hdi_in_the_order_of_the_rows(trial):
    (ax,) = trial.plot().axes
    times = [label.get_text() for label in ax.get_xticklabels()]
    assert times == ["Pre", "Post", "FollowUp1", "FollowUp2"]
    means = trial.cell_means().to_frame().query("treatment == 'Control'").set_index("time")
    drawn = np.array(ax.collections[0].get_segments())[:, :, 1]
    assert drawn == pytest.approx(means.loc[times, ["hdi_low", "hdi_high"]].to_numpy())
    with pytest.raises(ff.InputError, match="two different factors"):
        trial.plot(x="time", lines="time")


@pytest.mark.parametrize(
    "draw",
    [
        lambda r: r.plot(x="treatment"),
        lambda r: r.pairwise("treatment", rope=(-2, 2)).plot(),
        lambda r: r.pairwise(control=("Control", "Pre"), rope=(-2, 2)).plot(),
        lambda r: r.ordering(ORDER).plot(),
        lambda r: r["time"].sensitivity().plot(),
    ],
    ids=["means", "posteriors", "intervals", "ordering", "scale"],
)
def test_no_text_of_a_plot_is_clipped_or_covered(draw, trial):
    assert problems(draw(trial)) == []


def test_the_command_gives_the_librarys_numbers(shell, trial):
    assert shell.json(TRIAL) == as_json(trial)
    spec = "treatment: Medication vs Control; time: Pre vs Post"
    printed = shell.json(f'{TRIAL} --contrast "{spec}" --rope -2 2 --error pooled --level 0.9')
    assert printed == as_json(trial.contrast(CHANGE, rope=(-2, 2), error="pooled", level=0.9))


def test_the_command_varies_the_prior_of_every_term(shell):
    call = 'anova @tooth_growth "len ~ supp + dose" --prior-scale 1 --sensitivity'
    result = ff.anova("len ~ supp + dose", ff.datasets.tooth_growth(), prior_scale=1)
    assert shell.json(call)["sensitivity"] == as_json(result.sensitivity())


def test_the_commands_follow_ups(shell, trial):
    printed = shell.json(
        f'{TRIAL} --contrast "time: Pre=-1, Post=1" --contrast "time: Pre vs FollowUp1, FollowUp2" '
        '--pairwise treatment --at "time: Post" --control Control --margins time '
        '--ordering "treatment: Control > Medication > Counseling; time: Post"'
    )
    specs = [{"time": {"Pre": -1, "Post": 1}}, {"time": ("Pre", ["FollowUp1", "FollowUp2"])}]
    assert printed["contrasts"] == as_json(trial.contrasts(specs))
    pairs = trial.pairwise("treatment", at={"time": "Post"}, control="Control")
    assert printed["pairwise"] == as_json(pairs)
    assert printed["margins"] == as_json(trial.cell_means("time"))
    assert printed["ordering"]["rows"] == as_json(trial.ordering(ORDER))["rows"]


@pytest.mark.parametrize("spelled", [True, False])
def test_wide_data_with_two_within_factors(spelled, shell, mixed):
    gaps = mixed.query("lost == 0")
    wide = gaps.pivot_table("y", ["id", "arm"], ["hand", "week"])
    cells = list(wide.columns)
    wide.columns = [f"{h}_{w}" if spelled else f"{h[0]}{w}" for h, w in cells]
    wide.to_csv("wide.csv")
    columns = wide.columns if spelled else [f"{h[0]}{w}={h},{w}" for h, w in cells]
    call = 'anova wide.csv "y ~ arm + hand + week" --subject id --within hand week'
    printed = shell.json(f"{call} --wide {' '.join(columns)} --missing complete")
    options = {"subject": "id", "within": ["hand", "week"], "missing": "complete"}
    long = ff.anova("y ~ arm + hand + week", gaps, **options)
    assert printed["parameters"] == as_json(long)["parameters"]


def test_a_report_from_the_command(shell, tmp_path):
    shell.output('anova @tooth_growth "len ~ dose" --pairwise dose --report doses.html')
    page = (tmp_path / "doses.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("F tests", "Models", "Contrasts in len", "pairwise("))


def test_from_f_as_a_command(shell):
    assert shell.json("from-f 4.85 2 27 --prior-scale 1") == as_json(
        ff.from_f(4.85, 2, 27, prior_scale=1)
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ('--at "time: Post"', "--at needs --pairwise"),
        ("--adjust tukey", "--adjust needs"),
        ('--contrast "Pre vs Post"', "cannot be read"),
        ('--contrast "time: Pre=1, Post"', "one weight"),
        ('--ordering "time: Pre"', "one factor in order"),
        ("--separator _", "--separator needs --wide"),
        ("--alternative greater", "no direction"),
    ],
)
def test_the_commands_refusals(options, words, shell):
    assert words in shell.refusal(f"{TRIAL} {options}")
