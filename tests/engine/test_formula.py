import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fourfold.analyses.formula import parse_formula
from fourfold.errors import InputError


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("y ~ 1", []),
        ("y~a*b*c", ["a", "b", "c", "a:b", "a:c", "b:c", "a:b:c"]),
        ("y ~ (a + b):c + b:a + a:b", ["a:c", "b:c", "b:a"]),
        ("y ~ dose (mg) + `a+b` + follow-up", ["dose (mg)", "a+b", "follow-up"]),
    ],
)
def test_terms_expand(text, terms):
    assert [":".join(term) for term in parse_formula(text).terms] == terms


@settings(max_examples=400, derandomize=True, database=None)
@given(st.text("yab ~+*:()`1-", max_size=14))
def test_any_text_is_read_or_clearly_refused(text):
    try:
        formula = parse_formula(text)
    except InputError as error:
        assert "Cannot read the formula" in str(error)  # noqa: PT017
    else:
        assert all(name in text for name in (formula.outcome, *formula.predictors))
