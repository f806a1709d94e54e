"""Results as sentences."""

from typing import TYPE_CHECKING

from fourfold.inference.parameter import Parameter
from fourfold.inference.result import Result
from fourfold.present import layout, numbers
from fourfold.priors.base import spell_number

if TYPE_CHECKING:
    from fourfold.inference.sensitivity import Sensitivity

_DECISIONS = {
    "reject": "lay wholly outside it, so the null value is rejected",
    "accept": "lay wholly inside it, so the effect is taken to be within it for practical purposes",
    "undecided": "lay partly inside it, so no decision is reached",
}
_CLASSES = {
    "any": "any prior",
    "symmetric": "one symmetric about the null",
    "unimodal symmetric": "one that also peaks there",
    "normal": "a normal one",
}


def results_paragraph(result: Result, name: str | None = None, labels: bool = False) -> str:
    shown = result.main if name is None else result[name]
    described = "; ".join(detail.rstrip(".") for detail in result.details)
    sentences = [
        described and f"The data were as follows: {described}.",
        layout.dropped(result) if result.left_out else None,
        estimates_sentence(shown, shown.label),
        _test_sentence(shown),
        evidence_sentence(shown, labels),
        rope_sentence(shown),
    ]
    for other in result.parameters:
        reported = name is None and other.name in result.reported
        if other is not shown and (reported or other is shown.shares or other.rope):
            sentences.append(estimates_sentence(other, other.name))
            if reported and other.tested is other is not shown.tested:
                sentences += [_test_sentence(other), evidence_sentence(other, labels)]
            sentences.append(rope_sentence(other))
    stated = [said for said in layout.assumptions(shown) if not said.startswith("H0")]
    return " ".join(
        map(numbers.plain, filter(None, sentences + stated + layout.notes(result, shown)))
    )


def sensitivity_sentences(sensitivity: "Sensitivity") -> list[str]:
    crossings = [(at, bf10) for bf10, found in sensitivity.tipping_scales.items() for at in found]
    nearest = [
        max((c for c in crossings if c[0] < 1), default=None),
        min((c for c in crossings if c[0] >= 1), default=None),
    ]
    tips = [f"{bf10:.3g} at {at:.3g} times the prior's scale" for at, bf10 in filter(None, nearest)]
    steady = (
        "stays between the same thresholds (1/10, 1/3, 1, 3, 10) over a hundredfold change of scale"
    )
    even = numbers.equals("P(H0)", numbers.probability(sensitivity.tipping_prior_prob_null))
    rejected, accepted = sensitivity.tipping_ropes["reject"], sensitivity.tipping_ropes["accept"]
    assert accepted is not None
    bounds = (
        f"{numbers.from_log(log)} under {_CLASSES[kind]}"
        for kind, log in sensitivity.bounds.items()
    )
    said = [
        f"BF10 {'reaches ' + ', and '.join(tips) if tips else steady}.",
        f"H0 ends as an even bet for someone who starts from {even}.",
        f"A ROPE on {sensitivity.asked.name} is accepted if it covers {numbers.interval(accepted)}"
        + (f", and rejected if it lies within {numbers.interval(rejected)}." if rejected else "."),
        f"BF10 is at most {', '.join(bounds)}.",
    ]
    if sensitivity.parameter.alternative is None:
        said.insert(0, "No proper prior was given, so a normal as wide as the estimate is varied.")
    if sensitivity.flat_prior_log_bf10 is not None:
        said.append(
            "A flat, improper prior (Tendeiro & Kiers, equation 6) gives "
            f"{numbers.from_log(sensitivity.flat_prior_log_bf10)}. That is not a Bayes factor in "
            "the usual sense: it changes with the effect's units."
        )
    return said


def estimates_sentence(parameter: Parameter, subject: str) -> str | None:
    estimate, posterior = parameter.estimate, parameter.posterior
    level, parts = numbers.level(parameter.settings.level), []
    if estimate:
        value = numbers.point(estimate.value, estimate.ci)
        parts.append(f"the estimate was {value}, {level} CI {numbers.interval(estimate.ci)}")
    if posterior:
        mode = numbers.point(posterior.mode, posterior.hdi())
        hdi = numbers.interval(posterior.hdi())
        parts.append(f"the posterior mode was {mode}, {level} HDI {hdi}")
    return f"For {subject}, {', and '.join(parts)}." if parts else None


def _test_sentence(parameter: Parameter) -> str | None:
    test, null = parameter.test, parameter.null
    if test is None:
        return None
    p, statistic = f"p = {numbers.p_value(test.log_p)}", numbers.statistic(test)
    found = f"{p} ({statistic})" if test.statistic is None else f"{statistic}, {p}"
    if null is None or parameter.test_from:
        return f"The test of {parameter.name} gave {found}."
    kind = (
        "two-sided test against",
        "one-sided test for more than",
        "one-sided test for less than",
    )
    return f"The {kind[parameter.settings.side]} {spell_number(null)} gave {found}."


def evidence_sentence(parameter: Parameter, labels: bool) -> str | None:
    evidence, stated = parameter.evidence, parameter.hypotheses
    if evidence is None:
        return None
    h0, h1 = (f"H{k} ({stated[k]})" if stated else f"H{k}" for k in (0, 1))
    winner, loser, symbol = (h1, h0, "BF10") if evidence.log_bf10 >= 0 else (h0, h1, "BF01")
    size = numbers.from_log(abs(evidence.log_bf10))
    word = f"; {numbers.verbal_label(evidence.log_bf10)}" if labels else ""
    return (
        f"The data were {size} times as likely under {winner} as under {loser} ({symbol} = "
        f"{size}{word}), which takes the probability of H0 from {evidence.prior_prob_null:.10g} "
        f"to {numbers.probability(evidence.prob_null)}."
    )


def rope_sentence(parameter: Parameter) -> str | None:
    rope = parameter.rope
    if rope is None:
        return None
    return (
        f"The region of practical equivalence, {spell_number(rope.low)} to "
        f"{spell_number(rope.high)}, held {numbers.percent(rope.mass)} of the posterior; the HDI "
        f"{_DECISIONS[rope.decision]}."
    )
