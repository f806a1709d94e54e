"""One parameter's Bayesian cells under each scale of its prior that a reader can choose."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from fourfold.analyses.anova.sensitivity import ScaleSensitivity
from fourfold.analyses.refits import Refits
from fourfold.errors import InputError
from fourfold.inference.parameter import Parameter
from fourfold.inference.posterior import Posterior
from fourfold.inference.sensitivity import Sensitivity
from fourfold.inference.view import View
from fourfold.priors.base import Prior

FACTORS = (0.1, 0.15, 0.25, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 3.0, 4.0, 7.0, 10.0)
AS_STATED = "as stated"


class Variant(NamedTuple):
    label: str
    statement: str
    """H1 in words."""
    log_bf10: float | None
    posterior: Posterior | None
    prior: Prior | None


def variants(parameter: Parameter, sensitivity: View | None) -> list[Variant]:
    """From the narrowest prior to the widest. One of them is always the analysis as it stands."""
    stated = _variant(AS_STATED, parameter)
    found: list[Variant] = []
    if isinstance(sensitivity, Refits):
        refits = sensitivity.results.items()
        found = [_variant(label, result[parameter.name]) for label, result in refits]
    elif isinstance(sensitivity, ScaleSensitivity) and parameter.evidence:
        pairs = zip(sensitivity.scales, sensitivity.evidence[parameter.name], strict=True)
        found = [stated._replace(label=f"{s:.3g}", log_bf10=one.log_bf10) for s, one in pairs]
    elif parameter.evidence and parameter.tested.alternative:
        return _stretched(parameter, stated)
    own = next((place for place, one in enumerate(found) if _same(one, stated)), None)
    if own is None:
        return [stated, *found]
    found[own] = stated._replace(label=f"{found[own].label}, {AS_STATED}")
    return found


def _variant(label: str, parameter: Parameter) -> Variant:
    evidence, hypotheses = parameter.evidence, parameter.hypotheses
    return Variant(
        label,
        hypotheses[1] if hypotheses else "",
        evidence.log_bf10 if evidence else None,
        parameter.posterior,
        parameter.prior,
    )


def _same(one: Variant, other: Variant) -> bool:
    modes = [each.posterior and each.posterior.mode for each in (one, other)]
    return one.log_bf10 == other.log_bf10 and modes[0] == modes[1]


def _stretched(parameter: Parameter, stated: Variant) -> list[Variant]:
    try:
        sensitivity = Sensitivity.of(parameter)
        logs = sensitivity.at_scales(np.array(FACTORS)).log_bf10.tolist()
    except InputError:
        return [stated]
    found = []
    for factor, log_bf10 in zip(FACTORS, logs, strict=True):
        # A very wide prior can pile the posterior on a bound, beyond what numbers resolve.
        with suppress(InputError):
            own = factor == 1
            found.append(stated if own else _stretch(sensitivity, stated, factor, log_bf10))
    return found


def _stretch(sensitivity: Sensitivity, stated: Variant, factor: float, log_bf10: float) -> Variant:
    asked, tested, variations = sensitivity.asked, sensitivity.parameter, sensitivity.variations
    settings, prior = tested.settings, variations.varied(sensitivity.prior, factor)
    whole = f"{sensitivity.prior.label}, " * prior.label[0].isdigit()
    side = ("", ", above the null", ", below the null")[settings.side]
    statement = f"{tested.name} ~ {whole}{prior.label}{side}"
    variant = stated._replace(label=f"× {factor:g}", statement=statement, log_bf10=log_bf10)
    # A theory's prediction is not the prior, so varying it leaves the posterior alone.
    if settings.theory or tested.prior is None or stated.posterior is None:
        return variant
    if asked is tested:
        posterior = variations.curve.posterior(prior, tested.name, settings.level)
        variant = variant._replace(posterior=posterior, prior=prior)
    elif asked.posterior_given:
        variant = variant._replace(posterior=asked.posterior_given(prior))
    assert variant.posterior is not None
    # Posteriors are lazy, and one that cannot be worked out must fail here.
    variant.posterior.hdi()
    return variant
