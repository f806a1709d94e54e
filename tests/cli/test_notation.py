"""Priors, regions and rules are parsed, never evaluated."""

import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from fourfold import InputError
from fourfold.cli.analysis import parse_goal, parse_rope, parse_stopping
from fourfold.cli.distributions import parse_distribution
from fourfold.cli.spelling import for_command_line

SEEDED = settings(max_examples=150, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("normal(0.3, sd=2)", stats.norm(0.3, 2)),
        ("Normal(−1, 2e0)", stats.norm(-1, 2)),
        ("t(3, 0.35, 0.1)", stats.t(3, 0.35, 0.1)),
        ("cauchy(0, .707)", stats.cauchy(0, 0.707)),
        ("laplace(1, 2)", stats.laplace(1, 2)),
        ("logistic(1, 2)", stats.logistic(1, 2)),
        ("uniform(0.1, 0.5)", stats.uniform(0.1, 0.4)),
        ("beta(2, 5)", stats.beta(2, 5)),
        ("Gamma(2, rate 0.5)", stats.gamma(2, scale=2)),
        ("InvGamma(1, 0.15)", stats.invgamma(1, scale=0.15)),
        ("lognormal(1, 0.5)", stats.lognorm(0.5, scale=np.e)),
        ("half_normal(0.5)", stats.halfnorm(0, 0.5)),
        ("halfcauchy(0.5)", stats.halfcauchy(0, 0.5)),
        ("truncated(norm(0, 1), -inf, 0.5)", stats.truncnorm(-np.inf, 0.5)),
        ("mixture([beta(2, 1), beta(1, 2)], weights=[1, 1])", stats.uniform()),
        ("from_mode(0.3, 0.2)", stats.norm(0.3, 0.2)),
        ("from_quantiles({0.5: 1, 0.8413447460685429: 3})", stats.norm(1, 2)),
        ("stats.skewnorm(4, scale=0.5)", stats.skewnorm(4, scale=0.5)),
    ],
)
def test_densities_agree_with_scipy(text, expected):
    points = np.array([0.2, 0.45, 0.8])
    assert parse_distribution(text, "--prior").pdf(points) == pytest.approx(expected.pdf(points))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("normal(0)", r"normal\(mean, sd\)"),
        ("normal(0, -1)", "sd must be"),
        ("gamma(2, 1)", "rate"),
        ("uniform(1, 0)", "high must be"),
        ("nromal(0, 1)", "Choose from"),
        ("stats.binom(3, 0.5)", "continuous"),
        ("stats.norm(0, -1)", "invalid parameters"),
        ("normal(0, 1", "cannot be read"),
        ("normal(0, 2 ** 3)", "cannot be read"),
        ("open('made.txt', 'w')", "not known"),
        ("(" * 400 + ")" * 400, "cannot be read"),
        ("1," * 1000, "longer than"),
    ],
)
def test_refused(text, words):
    with pytest.raises(InputError, match=words):
        parse_distribution(text, "--prior")


@pytest.mark.parametrize(
    "words", [["d", "-1", "inf"], ["d=-1,inf"], ["d=(-1, inf)"], ["d=-1", "inf"], ["d = [−1 inf]"]]
)
def test_spellings_of_a_rope(words):
    assert parse_rope(words) == {"d": (-1, np.inf)}


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ('Say prior={"d": stats.t(3, 0, 1)}.', 'Say --prior "d=stats.t(3, 0, 1)".'),
        ("prior_prob_null must be below 1.", "--prior-prob-null must be below 1."),
        ("The prior is flat; df=3.", "The prior is flat; df=3."),
        ("Column 'prior_prob_null' holds 'prior=1'.", "Column 'prior_prob_null' holds 'prior=1'."),
        ("Use fourfold.priors.truncated(prior, 0, 1).", "Use truncated(prior, 0, 1)."),
    ],
)
def test_keywords_are_respelled(message, expected):
    assert for_command_line(message, ["--prior", "--prior-prob-null"]) == expected


NAMES = [
    *("normal", "t", "beta", "uniform", "gamma", "lognormal", "halfnormal", "stats.gamma"),
    *("moment", "truncated", "mixture", "from_mode", "from_quantiles"),
    *("looks", "duration", "when", "hdi_width", "bf_null", "p_below"),
]
VALUES = st.recursive(
    st.sampled_from(["0", "1", "-1", "0.5", "20", "1e300", "1e-300", "inf", "d", "9" * 400, "''"]),
    lambda inner: st.one_of(
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]"),
        st.builds("{{{}: {}, {}: {}}}".format, inner, inner, inner, inner),
        st.builds(
            lambda name, items: f"{name}({', '.join(items)})",
            st.sampled_from(NAMES),
            st.lists(inner, max_size=3),
        ),
    ),
    max_leaves=6,
)
SCRAPS = st.lists(st.sampled_from([*"()[]{},=-'\"\\ .\0*", "1", "d", "t", "rope"])).map("".join)


@SEEDED
@given(VALUES | SCRAPS)
def test_any_text_gives_a_value_or_a_refusal(text):
    for parse in (parse_distribution, parse_stopping, parse_goal):
        try:
            parse(text, "--option")
        except InputError as error:
            assert str(error).startswith("--option")  # noqa: PT017
    with contextlib.suppress(InputError):
        assert isinstance(parse_rope(text.split(" ")), tuple | dict)
    assert isinstance(for_command_line(f"rope={text}", ["--rope"]), str)
