"""A slice of the sweep, and proof that it notices each kind of fault."""

import math

import pytest

from fourfold.inference.curve import Curve
from validation.extremes import likelihoods, sweep
from validation.extremes.cases import Case, Code
from validation.extremes.exact import FLAT, Exact


def faults(outcomes):
    return [outcome for outcome in outcomes if outcome.fault or outcome.unconverged]


def attempt(code, **exact):
    return sweep.attempt(Case(Code(code), exact), thorough=False, exact=True)


def test_the_full_sweep_has_ten_thousand_inputs():
    assert sum(sweep.COUNTS.values()) >= 10_000


@pytest.mark.parametrize("name", sweep.MAKERS)
def test_awkward_input_is_answered_or_refused(name):
    assert not faults(sweep.sweep(name, range(1, 2 + sweep.COUNTS[name] // 100)))


@pytest.mark.parametrize("name", ["proportion", "default_t", "two_rates"])
def test_awkward_input_agrees_with_mpmath(name):
    outcomes = sweep.sweep(name, range(5), exact=1)
    assert not faults(outcomes)
    assert any(outcome.error is not None for outcome in outcomes)


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("np.log(0.0)", "RuntimeWarning"),
        ("ff.proportion(3, 9).tset", "AttributeError"),
        ("sum(1 for _ in iter(int, 1))", "OutOfTime"),
    ],
)
def test_a_warning_a_crash_and_a_hang_are_faults(code, kind, monkeypatch):
    monkeypatch.setattr(sweep, "CPU_LIMIT", 0.2)
    assert attempt(code).fault[0].startswith(kind)


def test_a_refusal_is_not_a_fault():
    outcome = attempt("ff.proportion(9, 3)")
    assert outcome.refusal
    assert not outcome.fault


def test_the_reference_matches_a_closed_form():
    # Under a uniform prior each count of successes has probability 1 / (n + 1).
    exact = Exact(likelihoods.binomial(14, 18), [FLAT], 0.5)
    assert exact.log_bf10() == pytest.approx(math.log(2**18 / 19 / math.comb(18, 14)), abs=1e-10)


@pytest.mark.parametrize(("shift", "kind"), [(math.nan, "not finite"), (1e-5, "stated error")])
def test_an_error_planted_in_the_engine_is_caught(shift, kind, monkeypatch):
    sound = Curve.log_bayes_factor

    def shifted(*arguments):
        found = sound(*arguments)
        return found._replace(log=found.log + shift)

    monkeypatch.setattr(Curve, "log_bayes_factor", shifted)
    exact = Exact(likelihoods.binomial(14, 18), [FLAT], 0.5)
    assert kind in attempt("ff.proportion(14, 18)", proportion=exact).fault[0]
