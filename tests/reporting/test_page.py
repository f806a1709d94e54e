"""What the report holds, what it leaves out, and how it is written."""

import base64
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import fourfold as ff
from fourfold.reporting import fingerprint
from tests.plots.cases import FOLLOW_UPS, PLANS, RESULTS, made, scores


def parsed(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def section(page, heading):
    return page.find(re.compile("h[23]"), string=re.compile(f"^{re.escape(heading)}")).parent


def drawings(page):
    return [base64.b64decode(image["src"].split(",")[1]).decode() for image in page("img")]


@pytest.fixture
def reported(tmp_path):
    def write(results, **options):
        ff.report(results, tmp_path / "report.html", **options)
        return parsed(tmp_path / "report.html")

    return write


@pytest.mark.parametrize("name", RESULTS)
def test_every_analysis_has_its_cells_paragraphs_and_call(name, written):
    page, result = parsed(written(name)), made(name)
    assert len(section(page, "The four answers").select(".cell")) == 4
    assert section(page, "Results").p.text == result.text()
    assert result.method in section(page, "Methods").text
    assert {each.text for each in page.select(".reference")} == set(result.references)
    assert page.select_one(".beliefs")
    assert page.img
    assert page.footer.pre.text.startswith("ff.")
    assert f"fourfold {ff.__version__}" in page.footer.text
    assert not re.search(r"\b(nan|None)\b| at 0x", page.main.text)


@pytest.mark.parametrize("name", FOLLOW_UPS | PLANS)
def test_every_follow_up_and_plan_has_its_numbers_and_a_picture(name, written):
    page = parsed(written(name))
    assert page.h1.text == made(name).title
    assert page.select("tbody tr")
    assert page.img


@pytest.mark.parametrize("name", PLANS)
def test_a_plan_ends_with_its_paragraph_and_call(name, written):
    page = parsed(written(name))
    assert page.select_one(".paste").text == made(name).text()
    assert re.match(r"ff\.(power|sample_size)\(", page.footer.pre.text)


def test_raw_data_get_every_picture_and_a_hash(written):
    page = parsed(written("two means"))
    for heading in ("The data", "Prior and posterior", "Sensitivity", "Does the model fit"):
        assert section(page, heading).img
    assert "prior on d" in section(page, "Sensitivity").p.text
    assert fingerprint(made("two means")) in page.footer.text


def test_what_does_not_apply_is_explained(written):
    assert "raw data" in section(parsed(written("huge t")), "Does the model fit").text


def test_a_disagreement_is_explained_for_any_parameter(reported):
    # The SD is off its null by just enough for p, and not for the Bayes factor.
    result = ff.mean(ff.Summary(n=2000, mean=101.5, sd=15.5), null=100, null_sd=15)
    assert result["sd"].test.p < 0.05
    assert result["sd"].evidence.bf10 < 1
    (note,) = reported(result).select(".note")
    assert note.text.startswith("sd: p is below 0.05, yet the Bayes factor favours the null")


def test_a_null_on_the_edge_of_the_range_is_no_disagreement(written):
    tau = made("meta")["tau"]
    assert tau.evidence.bf10 < 1
    assert tau.null not in tau.posterior.hdi()
    assert "HDI excludes" not in parsed(written("meta")).text


def test_the_page_refers_to_nothing_outside_itself(written):
    page = parsed(written("meta"))
    assert all(node["src"].startswith("data:") for node in page.select("[src]"))
    assert not page.select("link, [href]")
    assert not re.search(r"url\(|@import", page.style.text)
    assert not any(re.search(r'href="(?!#|data:)', svg) for svg in drawings(page))


def test_no_raw_value_or_path_is_given_away(reported, tmp_path):
    values = np.random.default_rng(5).normal(5000, 300, 24).round(3)
    pd.DataFrame({"y": values, "g": ["a", "b"] * 12}).to_csv(tmp_path / "secret.csv", index=False)
    result = ff.two_means("y ~ g", ff.read(tmp_path / "secret.csv"))
    page = reported([result, result.check()])
    whole = str(page) + "".join(drawings(page))
    assert not [value for value in values if f"{value:.3f}" in whole]
    assert tmp_path.name not in whole
    assert "site-packages" not in whole
    assert not [image for image in page("img") if "in order" in image["alt"]]


def test_a_sequence_is_too_coarse_to_give_away_an_observation(written):
    sizes = [int(row.td.text) for row in parsed(written("sequence")).select("tbody tr")]
    assert sizes[-1] == 40
    assert np.diff([0, *sizes]).min() >= 5


def test_markup_in_a_label_or_title_stays_text(reported):
    label = "</script><i>x</i>{{ 7 * 7 }} 对照"
    page = reported({label: ff.mean(pd.Series([1.0, 2, 4, 7, 5], name=label))}, title=label)
    assert page.title.text == page.h1.text == label
    assert page.select_one(".chapter").text.startswith(label)
    assert not page.i
    assert len(page("script")) == 2


def test_several_results_share_one_list_of_references(reported):
    page = reported(iter([ff.effect(1, 1), ff.effect(2, 1), made("intentions")]))
    assert [link["href"] for link in page.nav("a")] == [f"#{a['id']}" for a in page("article")]
    assert len(page("article")) == 3
    assert len(page.select(".reference")) == len(ff.effect(1, 1).references)


def test_the_same_analysis_gives_the_same_bytes(written, tmp_path):
    RESULTS["proportion"]().report(tmp_path / "again.html")
    assert (tmp_path / "again.html").read_bytes() == written("proportion").read_bytes()


def test_the_hash_follows_the_values_and_their_groups():
    frame = scores()
    changed, regrouped = frame.copy(), frame.copy()
    changed.loc[7, "score"] += 1e-9
    regrouped.loc[7, "group"] = frame.group[0]
    tables = frame, frame.assign(unused=1), changed, regrouped
    same, again, *others = (fingerprint(ff.two_means("score ~ group", each)) for each in tables)
    assert same == again
    assert len({same, *others}) == 3


def test_an_input_file_is_never_replaced(tmp_path):
    (source := tmp_path / "data.csv").write_text("y\n1\n2\n4\n")
    (tmp_path / "link.html").symlink_to(source)
    with pytest.raises(ff.InputError, match="input file"):
        ff.mean(ff.read(source)["y"]).report(tmp_path / "link.html")
    assert source.read_text() == "y\n1\n2\n4\n"


def test_an_interrupted_report_leaves_the_old_one(tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    (path := tmp_path / "report.html").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        replace(ff.effect(1, 1), predictive=interrupt).report(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("results", "name", "message"),
    [
        (ff.effect(1, 1), "report.pdf", r"end its name in \.html"),
        (ff.effect(1, 1), "absent/report.html", "folder does not exist"),
        ([], "report.html", "1 to 100 results; got none"),
        ([ff.effect(1, 1)] * 101, "report.html", "Split them"),
        ([ff.effect(1, 1), 3.2], "report.html", "got a float"),
        (ff.effect(1, 1).main, "report.html", "got a Parameter"),
    ],
    ids=["suffix", "folder", "none", "many", "number", "parameter"],
)
def test_a_refusal_writes_nothing(results, name, message, tmp_path):
    with pytest.raises(ff.InputError, match=message):
        ff.report(results, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_two_results_without_a_list_are_refused():
    with pytest.raises(ff.InputError, match="in one list"):
        ff.report(ff.effect(1, 1), ff.effect(2, 1), "report.html")


@pytest.mark.parametrize(
    "analyse",
    [ff.from_draws, lambda table: ff.from_draws(table).contrast(("a", "b")), ff.correlation_matrix],
)
def test_draws_and_matrices_are_traced_to_their_values(analyse):
    table = pd.DataFrame(np.random.default_rng(1).normal(size=(2000, 2)), columns=["a", "b"])
    changed = table.copy()
    changed.loc[0, "b"] += 0.1
    assert fingerprint(analyse(table)) == fingerprint(analyse(table.copy()))
    assert fingerprint(analyse(table)) != fingerprint(analyse(changed))


def test_an_anovas_follow_ups_are_traced_to_its_call():
    fit = ff.anova("len ~ supp", ff.datasets.tooth_growth())
    assert str(fit.sensitivity().call) == f"{fit.call}.sensitivity()"
    contrast = fit.contrast({"supp": ("OJ", "VC")})
    steps = contrast.sequence(every=10)
    assert str(steps.call) == f"{contrast.call}.sequence(every=10)"
    assert fingerprint(steps) == fingerprint(contrast) is not None


def test_the_call_of_a_comparison_with_an_outside_region_reruns():
    found = ff.from_t(2.5, n=30).compare({"small": (-0.1, 0.1), "large": ff.outside(-0.1, 0.1)})
    assert eval(str(found.call), {"ff": ff}).probability == found.probability
