"""The call that fits a design."""

from dataclasses import replace
from typing import Any, Unpack

from fourfold.analyses.anova import wording
from fourfold.analyses.anova.fit import Fit
from fourfold.analyses.anova.hierarchy import FIXED_SCALE
from fourfold.analyses.anova.reading import Names, read_trial
from fourfold.analyses.anova.result import Anova
from fourfold.analyses.anova.terms import term_parameter
from fourfold.errors import InputError
from fourfold.inference.calls import recorded
from fourfold.inference.options import Options, checked_number, read_options
from fourfold.numerics.integrals import REAL_LINE

SCALES = (1e-3, 1e3)


@recorded
def anova(
    formula: str,
    data: Any,
    *,
    subject: str | None = None,
    within: Names | None = None,
    covariates: Names = (),
    missing: str = "available",
    estimand: str = "population",
    prior_scale: float | None = None,
    **options: Unpack[Options],
) -> Anova:
    """A factorial, repeated-measures or split-plot design of up to four factors, from long data.

    Each term has a type III F test with the Greenhouse–Geisser correction, and an inclusion Bayes
    factor over matched models under the priors of Rouder et al. (2012). ``prior="kruschke"`` fits
    the hierarchical model of Kruschke and Liddell (2018) instead, for estimation alone.

    Args:
        formula: Such as ``"y ~ arm * time"``. Every value of a factor is a level, numbers too.
        data: One row a measurement.
        subject: The column of ids, for repeated measures.
        within: The factors that vary within a subject.
        covariates: Numeric columns, with one value a subject, that stay in every model.
        missing: "available" keeps incomplete subjects in the Bayesian model; "complete" does not.
        estimand: "sample" makes the joint posterior describe these subjects, not the population.
        prior_scale: Of the prior on each term's standardised effects: 0.5 unless given.

    >>> import fourfold as ff
    >>> trial = ff.datasets.anxiety_trial()
    >>> r = anova("anxiety ~ treatment * time", trial, subject="subject", within=["time"])
    >>> term = r["treatment:time"]
    >>> round(term.test.statistic, 2), round(term.evidence.log_bf10, 2)
    (11.05, 19.25)
    >>> change = r.contrast({"treatment": ("Medication", "Control"), "time": ("Pre", "Post")})
    >>> round(change.estimate.value, 1)
    16.1
    """
    _refuse_what_a_term_cannot_take(options)
    trial = read_trial(formula, data, subject, within, covariates, missing)
    design = trial.subjects.design
    names = [design.name(term) for term in design.terms]
    settings = read_options(options, dict.fromkeys(names, REAL_LINE), kruschke=True)
    shared = replace(settings[names[0]], rope=None)
    if estimand not in ("population", "sample"):
        raise InputError(f'estimand must be "population" or "sample"; got {estimand!r:.60}.')
    if estimand == "sample" and not design.within:
        raise InputError('estimand="sample" needs repeated measures, to tell subjects from noise.')
    if shared.vague and prior_scale is not None:
        raise InputError('prior_scale belongs to the default prior, not to prior="kruschke".')
    scale = checked_number(
        "prior_scale", FIXED_SCALE if prior_scale is None else prior_scale, SCALES
    )
    fit = Fit(trial, shared, scale, estimand == "sample")
    terms = [term_parameter(fit, t, settings[n]) for t, n in zip(design.terms, names, strict=True)]
    if several := [term.name for term in terms if term.settings.rope and term.weights is None]:
        raise InputError(
            f"rope needs one number to hold, but {several[0]} has several degrees of freedom. "
            "Give the rope to a contrast."
        )
    return Anova(
        title=wording.title(fit),
        parameters=tuple(terms),
        n=trial.subjects.n,
        left_out=trial.left_out,
        details=wording.details(fit),
        notes=wording.notes(fit),
        method=wording.method(fit),
        references=wording.REFERENCES,
        data=fit.data,
        joint=fit.draws,
        predictive=fit.predictive,
        fit=fit,
    )


def _refuse_what_a_term_cannot_take(options: Options) -> None:
    if not isinstance(options.get("prior"), str | None):
        raise InputError(
            'The prior of anova is the default one, whose width prior_scale sets, or "kruschke". '
            "Give a distribution to a contrast."
        )
    alternative = options.get("alternative")
    if not (alternative is None or (isinstance(alternative, str) and alternative == "two-sided")):
        raise InputError(
            "A term has no direction. Give alternative to a contrast, or use ordering."
        )
    if "null" in options:
        raise InputError("A term's null is that it has no effect. Give null to a contrast.")
