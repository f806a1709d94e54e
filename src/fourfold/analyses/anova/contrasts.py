"""One contrast among the cells, with the four cells of any t statistic."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from fourfold.analyses import references
from fourfold.analyses.anova import wording
from fourfold.analyses.anova.fit import Fit
from fourfold.analyses.anova.standard_errors import Reduced
from fourfold.analyses.anova.weights import Weights
from fourfold.analyses.means.effects import LARGEST_T, Effect
from fourfold.analyses.means.joint import draw_effects
from fourfold.analyses.means.model import NormalModel
from fourfold.analyses.means.noise import OneVariance
from fourfold.errors import InputError
from fourfold.inference.calls import follow_up
from fourfold.inference.options import Options, Settings, checked_number, read_options
from fourfold.inference.posterior import DensityPosterior, Posterior
from fourfold.inference.result import Result, Sampler
from fourfold.inference.sequence import Rule, Sequence
from fourfold.numerics import noncentral_t
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import REAL_LINE, around
from fourfold.numerics.scales import Linear

NAME = "contrast"
REFERENCES = (*wording.REFERENCES, references.ROUDER)
_NAMES = (NAME, "d")
_ERROR_TERMS = {
    "specific": "each subject's own score, with each group's own variance",
    "pooled": "the ANOVA's mean squares",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Contrast(Result):
    """``"contrast"`` is in the outcome's units, and ``"d"`` in SDs of a subject's score."""

    se: float
    counts: tuple[int, ...]
    """The subjects used, for each group involved."""

    @follow_up
    def sequence(self, rule: Rule | None = None, every: int = 1) -> Sequence:
        """The Bayes factor and HDI from the first n subjects of each group, as n grows."""
        followed = super().sequence(rule, every)
        return replace(followed, parameter=replace(self.main, sizes=self.counts))


def contrast(
    fit: Fit, weights: Weights, reduced: Reduced, error: str, null: float, options: Options
) -> Contrast:
    null, settings = checked_number("null", null), _settings(fit, options)
    if abs(reduced.value - null) > LARGEST_T * reduced.se:
        raise InputError(f"null is {null:g}, more than 1e12 standard errors from the contrast.")
    se = reduced.size**-0.5
    unit, df = reduced.se / se, reduced.df
    model = NormalModel((reduced.value - null) / unit, OneVariance(reduced.size, df, df), se, df)
    effect = Effect(model, reduced.value, null, unit, df, settings[NAME], settings["d"])
    # A stopping rule's sampling distribution is known for one group or two, without covariates.
    simple = error == "specific" and len(reduced.counts) <= 2 and not fit.subjects.covariate_sds
    d_label = f"{weights.label}{f', less {null:g},' * bool(null)} in SDs of a score"
    raw, d = effect.parameters(NAME, weights.label, d_label, reduced.counts if simple else ())
    joint: Sampler | None = partial(draw_effects, effect, raw, d)
    own_prior = bool(raw.settings.prior or d.settings.prior)
    hierarchical = fit.settings.vague or (error == "pooled" and not own_prior)
    if not own_prior:
        # The default prior on d is for the Bayes factor alone. In the posterior it would shrink
        # the contrast towards the null, and the HDI would no longer keep its level.
        reason = {"posterior": "the joint model's posterior is in the outcome's units"}
        d = replace(d, default_prior=None, posterior_from=partial(_flat_d, effect), reasons=reason)
        shrunk = partial(fit.posterior, weights, NAME, raw.settings.level)
        raw = replace(raw, shares=d, posterior_from=shrunk if hierarchical else None)
        joint = None if hierarchical else partial(_flat_draws, effect)
    count, pools = sum(reduced.counts), hierarchical or error == "pooled"
    involved = weights.cells.reshape(len(fit.trial.enrolled), -1).any(axis=1) | (error == "pooled")
    lacking = int(fit.trial.enrolled[involved].sum()) - count if fit.design.within else 0
    return Contrast(
        title=f"Contrast in {fit.trial.outcome}",
        parameters=(raw, d),
        n=count,
        left_out=fit.trial.left_out,
        details=(
            f"n = {count} subjects, by {_ERROR_TERMS[error]}",
            *[f"{lacking} more left out for want of a measurement"] * (lacking > 0),
        ),
        notes=_notes(fit, weights, error, hierarchical, own_prior),
        method=(
            f"The t test used {_ERROR_TERMS[error]}, and Satterthwaite's degrees of freedom. d is "
            "the contrast over the SD of one subject's score."
        ),
        references=REFERENCES,
        data=fit.data if pools else _cells_involved(fit, weights),
        joint=joint,
        predictive=fit.predictive,
        first=partial(_so_far, fit, weights, error, null, options),
        steps=int(fit.subjects.count()[involved].max()),
        se=reduced.se,
        counts=reduced.counts,
    )


def _so_far(
    fit: Fit, weights: Weights, error: str, null: float, options: Options, count: int
) -> Contrast:
    early = replace(fit, trial=fit.trial.first(count))
    # A stopping intention is about the whole study, and moves no Bayesian cell.
    options = options | {"stopping": None}
    return contrast(early, weights, early.reduce(weights, error), error, null, options)


def _cells_involved(fit: Fit, weights: Weights) -> dict[str, Array]:
    names = set(compress(fit.cell_names, weights.cells))
    return {name: values for name, values in fit.data.items() if name in names}


def _settings(fit: Fit, options: Options) -> dict[str, Settings]:
    shared = fit.settings
    given: Any = {
        "level": shared.level,
        "prior_prob_null": shared.prior_prob_null,
        "other_tests": shared.other_tests,
    } | {key: value for key, value in options.items() if value is not None}
    if shared.vague and "prior" in given:
        raise InputError(
            'Under prior="kruschke" the posterior is the joint one, so a contrast takes no prior. '
            "For a Bayes factor, give what a theory predicts as alternative."
        )
    # A bare ROPE is in the outcome's units. A bare prior could as well be meant for d.
    if not isinstance(given.get("rope", {}), Mapping):
        given["rope"] = {NAME: given["rope"]}
    found = read_options(given, dict.fromkeys(_NAMES, REAL_LINE), units=_NAMES, one_null=_NAMES)
    if shared.vague and found["d"].rope:
        raise InputError('Under prior="kruschke" d has no posterior: give rope in raw units.')
    return {name: replace(own, vague=shared.vague) for name, own in found.items()}


def _flat_d(effect: Effect) -> Posterior | None:
    """Under flat priors on the contrast and on the log of the SD."""
    model, settings = effect.model, effect.standardised
    if settings.vague:
        return None
    t = model.difference / model.se
    density = partial(noncentral_t.log_confidence_density, t=t, df=model.df)
    landmarks = around(t, math.sqrt(1 + t * t / (2 * model.df)))
    scale = Linear(0.0, model.se)
    return DensityPosterior(density, landmarks, scale=scale, name="d", level=settings.level)


def _flat_draws(effect: Effect, count: int, rng: np.random.Generator) -> dict[str, Array]:
    sd = effect.unit * np.sqrt(effect.model.df / rng.chisquare(effect.model.df, count))
    values = rng.normal(effect.observed, sd * effect.model.se)
    return {NAME: values, "d": (values - effect.null) / sd, "sd": sd}


def _notes(
    fit: Fit, weights: Weights, error: str, hierarchical: bool, own_prior: bool
) -> tuple[str, ...]:
    said = []
    if weights.total:
        said.append("The weights do not sum to zero, so this is a level and not a comparison.")
    if fit.subjects.covariate_sds:
        said.append(wording.adjustment(fit))
    if hierarchical:
        said.append(wording.joint_posterior(fit))
    elif not own_prior:
        said.append(
            "The posterior has a flat prior, and so no shrinkage. The pooled error, or a prior of "
            "your own, gives it some."
        )
    elif error == "pooled":
        said.append("The contrast's own prior takes the place of the joint model's shrinkage.")
    if fit.own_subjects and not hierarchical:
        said.append(
            "This posterior describes the population: the sample estimand acts only on the joint "
            "model, which the pooled error uses."
        )
    return tuple(said)
