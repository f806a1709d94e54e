"""Each command gives what the library gives."""

import io
import math
import re
from pathlib import Path

import pandas as pd
import pytest
from scipy import stats

import fourfold as ff

SLEEP, TEETH, TRIAL = ff.datasets.sleep(), ff.datasets.tooth_growth(), ff.datasets.anxiety_trial()
GROUPS = ff.Summary(n=30, mean=-1.0, sd=2.0), ff.Summary(n=28, mean=0.5, sd=3.0)

SAME = {
    "proportion 14 18 --rope 0.45 0.55 --prior 'beta(2, 3)' --level 0.9": lambda: ff.proportion(
        14, 18, rope=(0.45, 0.55), prior=stats.beta(2, 3), level=0.9
    ),
    "proportion 7 24 --alternative less --stopping successes --other-tests 1": lambda: (
        ff.proportion(7, 24, alternative="less", stopping=ff.stop.successes(), other_tests=1)
    ),
    "proportion @tooth_growth supp --success VC --null 0.3": lambda: ff.proportion(
        "supp", data=TEETH, success="VC", null=0.3
    ),
    "mean @sleep drug1 --null -0.5 --null-sd 2 --prior-prob-null 0.2": lambda: ff.mean(
        "drug1", data=SLEEP, null=-0.5, null_sd=2.0, prior_prob_null=0.2
    ),
    "mean --n 30 --mean -1 --sd 2 --rope mean -inf -0.2 --rope d=-0.1,0.1": lambda: ff.mean(
        GROUPS[0], rope={"mean": (-math.inf, -0.2), "d": (-0.1, 0.1)}
    ),
    "paired-means @sleep drug2 drug1": lambda: ff.paired_means("drug2", "drug1", data=SLEEP),
    "paired-means @anxiety_trial anxiety~time --subject subject --levels Pre Post": lambda: (
        ff.paired_means("anxiety~time", data=TRIAL, subject="subject", levels=("Pre", "Post"))
    ),
    "two-means @tooth_growth len~dose --levels 2 0.5 --prior 'd=t(3, 0.35, 0.1)'": lambda: (
        ff.two_means("len~dose", data=TEETH, levels=(2, 0.5), prior={"d": stats.t(3, 0.35, 0.1)})
    ),
    "two-means --n 30 28 --mean -1 0.5 --sd 2 3 --variances equal": lambda: ff.two_means(
        *GROUPS, variances="equal"
    ),
    "from-t -2.1 --n 40 --stopping 'looks([20, 40], obrien-fleming)'": lambda: ff.from_t(
        -2.1, 40, stopping=ff.stop.looks([20, 40], "obrien-fleming")
    ),
    "proportion 14 18 --null 1/3 --prior 'beta(1/2, 1/2)'": lambda: ff.proportion(
        14, 18, null=1 / 3, prior=stats.beta(0.5, 0.5)
    ),
    "from-t −2.1 --n 40 --prior 'd=posterior(\"mean @sleep drug1\")'": lambda: ff.from_t(
        -2.1, 40, prior={"d": ff.mean("drug1", data=SLEEP)["d"].posterior}
    ),
    "effect -0.4 0.2 --df 9 --alternative 'normal(-0.3, 0.1)'": lambda: ff.effect(
        -0.4, 0.2, 9, alternative=stats.norm(-0.3, 0.1)
    ),
}


@pytest.mark.parametrize("command", SAME)
def test_same_numbers_as_the_library(shell, command):
    assert shell.json(command)["parameters"] == SAME[command]().to_dict()["parameters"]


def test_what_is_printed(shell):
    result, command = (
        ff.paired_means("drug2", "drug1", data=SLEEP),
        "paired-means @sleep drug2 drug1",
    )
    assert shell.output(command) == f"{result}\n"
    assert shell.output(f"{command} --parameter d --verbal") == f"{result.summary('d', True)}\n"
    assert shell.output(f"{command} --text") == f"{result.text()}\n"


def test_follow_ups(shell):
    result = ff.paired_means("drug2", "drug1", data=SLEEP)
    found = shell.json(
        "paired-means @sleep drug2 drug1 --parameter d --sensitivity --check"
        " --compare none=0 'small=(-0.1, 0.1)' 'large=outside(-0.1, 0.1)'"
        " --prior-probabilities none=0.5 small=0.3 large=0.2"
        " --intentions fixed 'two=other_tests(1)'"
    )
    hypotheses = {"none": 0, "small": (-0.1, 0.1), "large": ff.outside(-0.1, 0.1)}
    chances = {"none": 0.5, "small": 0.3, "large": 0.2}
    assert found["compare"] == result["d"].compare(hypotheses, chances).to_dict()
    assert found["sensitivity"] == result["d"].sensitivity().to_dict()
    assert found["check"] == result.check().to_dict()
    assert [row["intention"] for row in found["intentions"]["rows"]] == ["fixed", "two"]
    rule = ff.stop.when(ff.goals.bf_alternative(3), min_n=4)
    found = shell.json("paired-means @sleep drug2 drug1 --rule 'when(bf_alternative(3), min_n=4)'")
    assert found["sequence"] == result.sequence(rule).to_dict()


def test_a_messy_file_prints_what_a_clean_one_does(shell):
    text = TEETH.rename(columns=str.upper).to_csv(index=False, sep=";", decimal=",")
    Path("messy.csv").write_bytes(f"Guinea pigs\n\n{text};;\n".encode("utf-16"))
    assert shell.output("two-means messy.csv len~supp") == shell.output(
        "two-means @tooth_growth len~supp"
    )


def test_rows_left_out_are_printed_with_their_reasons(shell):
    out = shell.output("mean @sleep drug2 --skip 2 --missing drug2=0.8 --where 'patient < 10'")
    assert "n = 7" in out
    assert all(why in out for why in ["1 skipped", "1 not patient < 10", "1 with a missing value"])


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("two-means @tooth_growth len~supp --rope -1 1", "--rope difference -1 1 or --rope d -1 1"),
        ("two-means @tooth_growth len~dose", "--levels"),
        ("two-means @tooth_growth len~supp --n 3 4", "either"),
        ("proportion 14.6 18", "whole number"),
        ("from-t 2 --n 14.6", "whole number"),
        ("from-t nan --n 14", "t must be"),
        ("proportion 14 18 --where x=1", "--where applies to a file"),
        ("proportion 14 18 --success yes", "--success"),
        ("proportion 14 18 --rope 0.4", "two numbers"),
        ("proportion 14 18 --prior 'normal(0, 1)'", "outside the range"),
        ("proportion 14 18 --parameter d", "no parameter 'd'"),
        ("proportion 14 18 --json --text", "Choose one"),
        ("proportion 14 18 --table out.xlsx", ".csv or .tsv"),
        ("proportion 14 18 --table-name studies", "needs --table"),
        ("proportion 14 18 --plot absent/a.png", "folder does not exist"),
        ("proportion 14 18 --check --sensitivity --plot a.png", "one at a time"),
        ("proportion 14 18 --nope", "Unknown option"),
        ("two-means @tooth_growth len ~ supp", "quotation marks around a formula"),
        ("proportion 14 18 --null 1/0", "not a number"),
        ("proportion 14 18 --prior 'posterior(\"proportion 1 2 --table a.csv\")'", "no output"),
        ("proportion 14 18 --prior 'posterior(\"proportion 1\")'", "requires an argument"),
        ("proportion 14 18 --prior 'posterior(3)'", "one analysis"),
        ("proportion 14", "requires an argument"),
        ("mean absent.csv y", "absent.csv: No such file"),
        ("mean @slep y", "Choose from"),
        ("mean @sleep drug", "Did you mean"),
        ("tow-means", "Did you mean two-means"),
        ("update-odds", "either bf10"),
        ("prior greater", "must be a distribution"),
    ],
)
def test_refused_with_one_message(shell, command, words):
    assert words in shell.refusal(command)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "cell", ["a,absent", "a,no $how", 'a,"1,234"', "A,3", "Total,3", "a,it's", "a,1,5"]
)
def test_the_option_that_a_refusal_suggests_can_be_pasted(shell, cell):
    Path("data.csv").write_text(f"g,y\na,1\na,2\nb,4\nb,7\n{cell}\n")
    message = shell.refusal("two-means data.csv y~g")
    option = re.search(r"--[a-z-]+ ('.*'|\".*\"|[^ ,;]+?)(?=[,;] |\.?$| for)", message)[0]
    assert "Two means" in shell.output(f"two-means data.csv y~g {option}")


def test_labels_that_differ_in_case_can_be_kept_apart(shell):
    Path("genes.csv").write_text("g,y\nAA,1\nAA,2\naa,4\naa,7\n")
    assert "aa minus AA" in shell.output("two-means genes.csv y~g --label-case keep --levels aa AA")


def test_a_report_holds_the_follow_ups(shell):
    shell.output("from-t 2.4 --n 30 --compare nothing=0 'tiny=(-0.1, 0.1)' --report out.html")
    assert "tiny" in Path("out.html").read_text(encoding="utf-8")


def test_files_are_saved_but_never_over_the_input(shell):
    SLEEP.to_csv("sleep.csv", index=False)
    assert "input file" in shell.refusal("mean sleep.csv drug1 --table ./sleep.csv")
    shell.output("mean sleep.csv drug1 --table out.csv --plot out.svg")
    expected = ff.mean(SLEEP["drug1"]).to_frame()
    assert pd.read_csv("out.csv")["mode"].tolist() == pytest.approx(expected["mode"].tolist())
    assert "<svg" in Path("out.svg").read_text(encoding="utf-8")


def test_batch_names_bad_rows_and_keeps_the_rest(shell):
    Path("t.csv").write_text("Study;T;N;p\n=A;2,5;30;0,02\n\nB;ns;80;\nC;1;1;\nD;-0,4;80;\n")
    status, out, err = shell.run("batch t.csv")
    table = pd.read_csv(io.StringIO(out))
    assert status == 0
    assert table["Study"].tolist() == ["'=A", "B", "C", "D"]
    expected = [ff.from_t(t, n).evidence.log_bf10 for t, n in [(2.5, 30), (-0.4, 80)]]
    assert table["log_bf10"].dropna().tolist() == pytest.approx(expected)
    assert table["reported_p"][0] == 0.02
    assert "Line 4: 'ns' in column 't'" in err
    assert "Line 5: n must be" in err


def test_batch_copies_every_column_as_it_was_written(shell):
    Path("t.csv").write_text(",id,t,n,p,reported_p,lost\nA,007,2.5,30,NA,1,5%\nB,012,1,,ns,,9%\n")
    rows = [line.split(",")[:7] for line in shell.output("batch t.csv").splitlines()]
    assert rows == [
        ["column_1", "id", "t", "n", "reported_p", "reported_p_6", "lost"],
        ["A", "007", "2.5", "30", "NA", "1", "5%"],
        ["B", "012", "1.0", "", "ns", "", "9%"],
    ]


def test_batch_with_a_total_size_and_a_row_of_totals(shell):
    Path("t.csv").write_text("t,N,n1,n2\n" + "2.1,30,14,16\n" * 4 + "8.4,120,56,64\n")
    rows = shell.json("batch t.csv")["rows"]
    assert rows[0]["log_bf10"] == pytest.approx(ff.from_t(2.1, n1=14, n2=16).evidence.log_bf10)
    assert (rows[4]["p"], rows[4]["problem"][:19]) == (None, "Line 6: not a study")
    assert shell.json("batch t.csv --keep-totals")["rows"][4]["problem"] is None


def test_update_odds(shell):
    found = shell.json("update-odds --bf01 32 --prior-prob-null 0.01")
    assert found["prob_null"] == pytest.approx(32 / (32 + 99))


def test_prior(shell):
    assert "from -1.96 to 1.96" in shell.output("prior 'normal(0, 1)'")
    found = shell.json("prior 'mine=posterior(\"proportion 3 4\")'")["priors"]["mine"]
    assert found["median"] == pytest.approx(stats.beta(4, 2).median())


def test_labels_that_head_blocks_are_settled_by_either_option(shell):
    Path("blocks.csv").write_text("g,y\na,1\n,2\nb,4\n,6\na,2\n,5\nb,9\n,7\n")
    command = "two-means blocks.csv y~g"
    assert re.search("--fill-down g;.*--missing g=", shell.refusal(command))
    assert shell.json(f"{command} --fill-down g")["n"] == 8
    assert shell.json(f"{command} --missing g=")["n"] == 4
