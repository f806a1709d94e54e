"""The three calls: for estimates, for means by arm, and for events by arm."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from fourfold.analyses.columns import as_names, column, left_out
from fourfold.analyses.meta.baselines import BetaBaselines, NormalBaselines
from fourfold.analyses.meta.binary_analysis import RATES, BinaryAnalysis
from fourfold.analyses.meta.measures import MEASURES, OTHER, Measure, in_sds, named_measure
from fourfold.analyses.meta.moderators import read_moderators
from fourfold.analyses.meta.normal_analysis import NormalAnalysis, pooled_sds
from fourfold.analyses.meta.result import MetaResult
from fourfold.analyses.meta.studies import Studies, read_studies
from fourfold.errors import InputError
from fourfold.inference.calls import recorded
from fourfold.inference.options import Options, Settings, checked_number, read_options
from fourfold.numerics.integrals import REAL_LINE, Range
from fourfold.priors.base import Prior
from fourfold.priors.derived import Truncated
from fourfold.priors.families import Cauchy


@recorded
def meta(
    effects: Any,
    ses: Any = None,
    measure: str | None = None,
    labels: Any = None,
    moderators: Any = None,
    *,
    n: Any = None,
    factors: Sequence[str] = (),
    data: Any = None,
    null: float = 0.0,
    **options: Unpack[Options],
) -> MetaResult:
    """Pool estimates with their standard errors: effects ~ Normal(μ, √(SE² + τ²)).

    `measure` picks the default priors: "smd", "md", "log_odds_ratio", "log_risk_ratio" or
    "fisher_z". With "correlation", give each r with its `n` and no `ses`; they are pooled as
    Fisher's z. `moderators` is a dict or DataFrame of columns, in which text, and whatever
    `factors` names, is categorical. With `data`, any column may be given by its name.

    >>> r = meta([0.5, 0.2, 0.4, 0.7], [0.2, 0.15, 0.25, 0.3], measure="smd")
    >>> round(r.estimate.value, 2), round(r.posterior.mode, 2), round(r.evidence.bf10, 1)
    (0.38, 0.37, 5.4)
    """
    if (ses is None) != (measure == "correlation") or (ses is None and n is None):
        raise InputError(
            'meta() takes effects with their standard errors, ses. With measure="correlation" it '
            'takes each r with n= and no ses; for Fisher\'s z with ses, say measure="fisher_z".'
        )
    given = {k: v for k, v in {"effects": effects, "ses": ses, "n": n}.items() if v is not None}
    studies = _read(given, labels, moderators, factors, data)
    chosen = OTHER if measure is None else named_measure(measure)
    settings = _settings(options, chosen, dict.fromkeys(studies.moderators, REAL_LINE))
    if measure is None and settings["tau"].prior is None:
        raise InputError(
            "meta() cannot guess the units of the effects. Give measure= (one of "
            f'{", ".join(MEASURES)}), or priors in their units: prior={{"mu": ..., "tau": ...}}.'
        )
    # In unknown units only the standard errors can say how large τ might be.
    typical = float(np.median(studies["ses"])) if ses is not None else 1.0
    priors = _priors(chosen, settings, null, Truncated(Cauchy(0, typical), 0, math.inf))
    return MetaResult.of(NormalAnalysis(studies, chosen, settings, null, priors))


@recorded
def meta_means(
    n1: Any,
    mean1: Any,
    sd1: Any,
    n2: Any,
    mean2: Any,
    sd2: Any,
    measure: str = "smd",
    labels: Any = None,
    moderators: Any = None,
    *,
    factors: Sequence[str] = (),
    data: Any = None,
    null: float = 0.0,
    **options: Unpack[Options],
) -> MetaResult:
    """Pool the first arm's mean minus the second's: as Hedges's g ("smd"), or raw ("md").

    The model is that of `meta`. For "md" the default priors are those of "smd", multiplied by the
    median of the studies' pooled SDs.

    >>> r = meta_means([20, 35], [5.1, 4.8], [1, 1.2], [22, 30], [4.5, 4.6], [1.1, 1.3], "md")
    >>> round(r.estimate.value, 2)
    0.39
    """
    if measure not in ("smd", "md"):
        raise InputError(f'measure must be "smd" or "md" for means by arm; got {measure!r:.60}.')
    given = {"n1": n1, "mean1": mean1, "sd1": sd1, "n2": n2, "mean2": mean2, "sd2": sd2}
    studies = _read(given, labels, moderators, factors, data)
    sds = pooled_sds(*(studies[name] for name in ("n1", "sd1", "n2", "sd2")))
    raw = in_sds(MEASURES["md"].label, float(np.median(sds)))
    chosen = raw if measure == "md" else MEASURES["smd"]
    settings = _settings(options, chosen, dict.fromkeys(studies.moderators, REAL_LINE))
    priors = _priors(chosen, settings, null)
    return MetaResult.of(NormalAnalysis(studies, chosen, settings, null, priors, measure == "smd"))


@recorded
def meta_binary(
    events_t: Any,
    n_t: Any,
    events_c: Any,
    n_c: Any,
    labels: Any = None,
    *,
    data: Any = None,
    null: float = 0.0,
    **options: Unpack[Options],
) -> MetaResult:
    """Pool log odds ratios, treated against control, by the binomial likelihood of each arm.

    No continuity correction is made, and studies with no events are kept. The arms' log odds are
    β ± ρ/2, with ρ ~ Normal(μ, τ) and β normal. `prior="kruschke"` gives the model of Kruschke and
    Liddell (2018), in which the control rates follow a beta distribution.

    >>> r = meta_binary([3, 0, 12], [80, 45, 210], [9, 4, 21], [78, 44, 205])
    >>> round(r["odds_ratio"].posterior.median, 2)
    0.5
    """
    if beyond := sorted({"moderators", "measure"} & set(options)):
        raise InputError(
            f"meta_binary() takes no {beyond[0]}: its model is of one average log odds ratio. For "
            "moderators or risk ratios, give each study's log ratio and standard error to meta()."
        )
    given = {"events_t": events_t, "n_t": n_t, "events_c": events_c, "n_c": n_c}
    studies, measure = _read(given, labels, None, (), data), MEASURES["log_odds_ratio"]
    settings = _settings(options, measure, {name: ends for name, (_, ends) in RATES.items()})
    _refuse_priors_on(list(RATES), settings)
    baselines = BetaBaselines() if settings["mu"].vague else NormalBaselines()
    priors = _priors(measure, settings, checked_number("null", null, (-20, 20)))
    return MetaResult.of(BinaryAnalysis(studies, measure, settings, null, priors, baselines))


def _read(
    given: Mapping[str, Any], labels: Any, moderators: Any, factors: Sequence[str], data: Any
) -> Studies:
    def looked_up(value: Any) -> Any:
        return column(data, value) if isinstance(value, str) and data is not None else value

    if data is not None and isinstance(moderators, str | list | tuple | None):
        names = [*as_names(moderators), *as_names(factors)]
        moderators = {name: column(data, name) for name in names}
    columns = {name: looked_up(value) for name, value in given.items()}
    read = read_moderators(moderators, factors)
    return read_studies(columns, looked_up(labels), read, left_out(data))


def _settings(options: Options, measure: Measure, more: Mapping[str, Range]) -> dict[str, Settings]:
    settings = read_options(options, measure.ranges | dict(more), kruschke=True)
    _refuse_priors_on([name for name in measure.ranges if name not in ("mu", "tau")], settings)
    return settings


def _refuse_priors_on(derived: Sequence[str], settings: Mapping[str, Settings]) -> None:
    for name in derived:
        if settings[name].prior or settings[name].theory or settings[name].side:
            raise InputError(
                f"{name} follows from mu and tau, and takes no prior or alternative of its own. "
                'Give prior={"mu": ..., "tau": ...}, on the scale of the log for a ratio.'
            )


def _priors(
    measure: Measure,
    settings: Mapping[str, Settings],
    null: float,
    in_raw_units: Prior | None = None,
) -> tuple[Prior | None, Prior]:
    null = checked_number("null", null)
    if settings["mu"].vague:
        return measure.vague_priors()
    tau_prior = measure.tau_prior or in_raw_units
    assert tau_prior is not None
    return measure.mu_prior and replace(measure.mu_prior, location=null), tau_prior
