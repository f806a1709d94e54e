"""A short run of every calibration, and proof that each check can fail."""

import math

import pytest

import fourfold as ff
from fourfold.inference.curve import Curve
from validation.calibration import SIMULATORS
from validation.calibration.checks import Study, calibrate


def quick_count(name):
    """Enough to catch a gross error, such as a wrong sign or unit. The full run finds the rest."""
    if "binary" in name:
        return 4
    slow = ("anova", "meta", "robust", "two_proportions", "contingency")
    return 12 if any(word in name for word in slow) else 60


def failures(name, simulate, count):
    return {check.kind for check in calibrate(name, simulate, count) if check.failed}


@pytest.mark.parametrize("name", SIMULATORS)
def test_is_calibrated(name):
    assert not failures(name, SIMULATORS[name], quick_count(name))


def normal_study(bias=0.0, se=1.0, prior_sd=3.0, **options):
    """The truth has SD 3 and the estimate a standard error of 1, whatever the analysis is told."""
    prior = ff.priors.from_mode(0, prior_sd)

    def simulate(rng, null):
        truth = 0.0 if null else rng.normal(0, 3)
        result = ff.effect(rng.normal(truth) + bias, se, prior=prior, **options)
        return Study(result, {"effect": truth})

    return simulate


@pytest.mark.parametrize(
    ("error", "caught_by"),
    [
        ({}, set()),
        ({"se": 0.7}, {"HDI", "CI"}),
        ({"se": 1.6}, {"P(null)"}),
        ({"bias": 0.5}, {"Ranks"}),
        ({"prior_sd": 1.0}, {"HDI"}),
        ({"prior_prob_null": 0.75}, {"P(null)"}),
    ],
    ids=["none", "se too small", "se too large", "bias", "wrong prior", "wrong odds"],
)
def test_a_planted_error_is_caught(error, caught_by):
    found = failures("planted", normal_study(**error), 500)
    assert found >= caught_by
    assert bool(found) == bool(caught_by)


def test_an_error_planted_in_the_engine_is_caught(monkeypatch):
    """Every Bayes factor is made three times too large."""
    sound = Curve.log_bayes_factor

    def tripled(*arguments):
        found = sound(*arguments)
        return found._replace(log=found.log + math.log(3))

    monkeypatch.setattr(Curve, "log_bayes_factor", tripled)
    assert failures("proportion", SIMULATORS["proportion"], 500) == {"P(null)"}


def test_refusing_the_models_own_data_is_a_failure():
    def simulate(rng, null):
        return normal_study(se=-1.0 if null else 1.0)(rng, null)

    assert "Answered" in failures("planted", simulate, 20)
