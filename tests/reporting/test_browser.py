"""The page in Chromium: its controls against the library, and its layout."""

import math
import re

import pytest
from scipy import stats

import fourfold as ff
from fourfold.present import numbers
from tests.plots.cases import LONG, made, scores

CUT_OFF = """() => [...document.querySelectorAll("main *")]
    .filter((node) => !node.parentElement.closest(".scrolls") && node.checkVisibility())
    .filter((node) => node.getBoundingClientRect().right > innerWidth + 1)
    .map((node) => node.outerHTML.slice(0, 60))"""
BROKEN = "() => [...document.images].filter((image) => !image.naturalWidth).length"


def shown(page, name):
    return page.locator(f"output[name={name}]").inner_text()


def slide(page, name, output, label):
    """Move a slider with the keyboard until its label starts with some text."""
    slider = page.locator(f"input[name={name}]")
    slider.press("Home")
    for _ in range(int(slider.get_attribute("max"))):
        if shown(page, output).split(" (")[0] == label:
            break
        slider.press("ArrowRight")
    assert shown(page, output).split(" (")[0] == label


def set_rope(page, low, high):
    for name, end in [("low", low), ("high", high)]:
        page.fill(f"input[name={name}]", str(end) if math.isfinite(end) else "")


def assert_shows(page, expected):
    """The box against a parameter that the library worked out from scratch."""
    evidence, hdi = expected.evidence, expected.posterior.hdi()
    assert shown(page, "bf10") == numbers.from_log(evidence.log_bf10)
    assert shown(page, "probNull").endswith(numbers.probability(evidence.prob_null))
    assert shown(page, "estimate").endswith(numbers.interval(hdi))
    assert shown(page, "decision").startswith(expected.rope.decision)
    percent = float(re.search(r"[\d.]+", shown(page, "mass"))[0])
    assert percent == pytest.approx(100 * expected.rope.mass, abs=0.1)


def test_each_control_gives_what_the_library_would(visit, written):
    page = visit(written("two means"))
    assert_shows(page, made("two means").main)
    slide(page, "chance", "chanceText", "0.2")
    slide(page, "scale", "factor", "× 0.25")
    prior, decisions = {"d": stats.cauchy(0, 0.25 * math.sqrt(0.5))}, set()
    for rope in [(-1.5, 3), (-20, 20), (12, 15), (-9, math.inf), (-math.inf, 0)]:
        set_rope(page, *rope)
        options = {"prior": prior, "prior_prob_null": 0.2, "rope": {"difference": rope}}
        expected = ff.two_means("score ~ group", data=scores(), **options)
        assert_shows(page, expected.main)
        decisions.add(expected.rope.decision)
    assert decisions == {"accept", "reject", "undecided"}
    page.click("button[name=restore]")
    assert_shows(page, made("two means").main)


def test_a_ratio_takes_a_rope_in_its_own_units(visit, written):
    page = visit(written("two means"))
    page.select_option("select[name=quantity]", index=2)
    set_rope(page, 0.8, 1.25)
    expected = ff.two_means("score ~ group", data=scores(), rope={"sd_ratio": (0.8, 1.25)})
    assert_shows(page, expected["sd_ratio"])
    # On a log axis this ROPE is centred on the null value of 1.
    rope, null = (page.locator(f"svg .{name}").bounding_box() for name in ("rope", "null"))
    assert rope["width"] > 50
    assert rope["x"] + rope["width"] / 2 == pytest.approx(null["x"] + null["width"] / 2, abs=1)


def test_a_one_sided_test_stays_one_sided_and_its_posterior_whole(visit, tmp_path):
    options = {"alternative": "less", "rope": (-0.1, 0.1), "prior_prob_null": 0.37, "level": 0.9}
    ff.effect(0.3, 0.2, prior=stats.norm(0, 0.5), **options).report(tmp_path / "a.html")
    page = visit(tmp_path / "a.html")
    slide(page, "scale", "factor", "× 0.15")
    assert_shows(page, ff.effect(0.3, 0.2, prior=stats.norm(0, 0.075), **options).main)


def test_an_anova_term_follows_the_scale_of_its_prior(visit, written):
    page = visit(written("anova"))
    page.select_option("select[name=quantity]", index=2)
    slide(page, "scale", "factor", "0.125")
    rows = made("anova").sensitivity().to_frame().set_index(["term", "scale"])
    assert shown(page, "bf10") == numbers.from_log(rows.log_bf10["treatment:time", 0.125])
    assert not page.locator("input[name=low]").is_visible()


def test_each_contrast_of_a_family_has_the_controls(visit, written):
    page, family = visit(written("contrasts")), made("contrasts")
    name = list(family)[-1]
    page.select_option("select[name=quantity]", label=name)
    assert_shows(page, family[name].main)


def test_a_rope_that_is_no_range_gives_no_decision(visit, written):
    page = visit(written("proportion"))
    set_rope(page, 0.6, 0.4)
    assert (shown(page, "mass"), "low end first" in shown(page, "decision")) == ("", True)
    set_rope(page, 0.4, math.inf)
    page.locator("input[name=high]").press_sequentially("1e")
    assert shown(page, "mass") == ""


def test_each_chapter_has_controls_of_its_own(visit, tmp_path):
    ff.report([ff.effect(1, 1, rope=(-5, 5)), ff.effect(9, 1, rope=(-5, 5))], tmp_path / "a.html")
    page = visit(tmp_path / "a.html")
    page.locator("input[name=high]").last.fill("20")
    page.locator("input[name=high]").first.fill("-4")
    decisions = page.locator("output[name=decision]").all_inner_texts()
    assert [text.split(":")[0] for text in decisions] == ["reject", "accept"]


@pytest.mark.parametrize("name", ["two means", "anova", "meta", "remote effect", "sequential"])
def test_the_page_fits_a_desktop_and_a_phone(name, visit, written):
    page = visit(written(name))
    assert page.evaluate(BROKEN) == 0
    for width in (1200, 340):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(CUT_OFF) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("name", ["anova", "contrasts"])
def test_print_hides_the_controls_and_cuts_no_table(name, visit, written):
    page = visit(written(name))
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 800})
    assert not page.locator(".beliefs").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 680


def test_labels_stay_text(visit, written):
    page = visit(written("two means"))
    assert LONG + "one" in page.locator("main").inner_text()
    assert "as planned" not in page.locator("b").all_inner_texts()
