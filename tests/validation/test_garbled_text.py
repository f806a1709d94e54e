"""Whatever is typed for a prior, a contrast or a formula gives a sound result or a refusal."""

import pytest

from validation.extremes import sweep, texts


@pytest.mark.parametrize("parser", texts.MAKERS)
def test_garbled_text_is_understood_or_refused(parser):
    outcomes = sweep.sweep(parser, range(200))
    assert not [(outcome.code, outcome.fault) for outcome in outcomes if outcome.fault]
    # Both ends are reached: neither is every text refused, nor every one let through.
    assert 5 < sum(outcome.refusal is None for outcome in outcomes) < 100
