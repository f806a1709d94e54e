"""A study of means under normal noise, as a result."""

import math
from functools import partial

import numpy as np

from fourfold.analyses import references
from fourfold.analyses.means.effects import LARGEST_T, Effect
from fourfold.analyses.means.joint import draw_effects
from fourfold.analyses.means.model import NormalModel
from fourfold.analyses.means.noise import OneVariance, TwoVariances
from fourfold.analyses.means.spreads import sd_parameter, sd_ratio_parameter
from fourfold.analyses.means.study import Study
from fourfold.errors import InputError
from fourfold.inference.check import Predictive
from fourfold.inference.options import Settings
from fourfold.inference.result import Result, Sampler
from fourfold.numerics.arrays import Array
from fourfold.priors.families import Normal

_VAGUE_SDS = 1000


def welch(
    n1: float | Array, n2: float | Array, variance1: float | Array, variance2: float | Array
) -> tuple[float | Array, float | Array]:
    """The standard error of a difference between two means, and its degrees of freedom."""
    first, second = variance1 / n1, variance2 / n2
    share = first / (first + second)
    return (first + second) ** 0.5, 1 / (share**2 / (n1 - 1) + (1 - share) ** 2 / (n2 - 1))


def normal_result(study: Study) -> Result:
    settings = study.settings()
    effect = _effect(study, settings)
    raw, d = effect.parameters(study.name, study.label, _label_of_d(study), study.sizes)
    parameters = [raw, d]
    first, last = study.groups[0], study.groups[-1]
    if "sd" in settings:
        parameters.append(
            sd_parameter(effect, f"SD of {first.label}", settings["sd"], study.null_sd)
        )
    if "sd_ratio" in settings:
        label = f"SD of {first.label} over SD of {last.label}"
        parameters.append(sd_ratio_parameter(effect, label, settings["sd_ratio"]))
    joint = partial(draw_effects, effect, raw, d)
    apart = _priors_apart(study, settings)
    data = {group.label: group.values for group in study.groups if group.values is not None}
    complete = len(data) == len(study.groups)
    return Result(
        title=study.title,
        parameters=tuple(parameters),
        n=sum(study.sizes),
        left_out=study.left_out,
        details=study.details,
        method=_method(study, settings["d"].vague),
        references=(*references.CORE, references.ROUDER),
        data=data,
        notes=apart,
        joint=partial(_refuse_draws, apart[0]) if apart else joint,
        predictive=partial(Predictive, data, partial(_replicate, study, joint))
        if complete
        else None,
        first=partial(_first, study) if complete else None,
        steps=max(study.sizes),
    )


def _effect(study: Study, settings: dict[str, Settings]) -> Effect:
    groups, vague = study.groups, settings["d"].vague
    if vague and min(study.sizes) < 4:
        raise InputError(
            f'prior="kruschke" needs at least 4 values in each group; got {min(study.sizes)}. '
            "With fewer, the result would describe the prior's arbitrary bounds."
        )
    observed = groups[0].mean - (groups[1].mean if len(groups) == 2 else 0)
    noise: OneVariance | TwoVariances
    if study.two_variances:
        first, second = groups
        unit = math.hypot(first.sd, second.sd) / math.sqrt(2)
        if not 1e-12 < first.sd / second.sd < 1e12:
            raise InputError(
                f"The SDs of {first.label} and {second.label} are {first.sd:.4g} and "
                f"{second.sd:.4g}: one has no variance to speak of. Check their units."
            )
        noise = TwoVariances(first.n, second.n, 2 * math.log(first.sd / second.sd), vague)
        variances = (first.sd / unit) ** 2, (second.sd / unit) ** 2
        se, df = map(float, welch(first.n, second.n, *variances))
    else:
        df = float(sum(study.sizes) - len(groups))
        unit = math.sqrt(sum((group.n - 1) * group.sd**2 for group in groups) / df)
        if unit == 0:
            raise InputError(
                f"{groups[0].label} and {groups[-1].label} have no variance: within each, all the "
                "values are the same. Nothing can be estimated about noise from such values."
            )
        size = 1 / sum(1 / n for n in study.sizes)
        noise, se = OneVariance(size, df, df - vague), size**-0.5
    model = NormalModel((observed - study.null) / unit, noise, se, df)
    if abs(model.difference) > LARGEST_T * se:
        raise InputError(
            f"The {study.name}, {observed:.6g}, is more than 1e12 standard errors from the null, "
            f"{study.null:g}. Give the null value that you mean, with null=."
        )
    vague_prior = None
    if vague:
        spread = math.hypot(unit, observed / 2) * math.sqrt(2) if len(groups) == 2 else unit
        vague_prior = Normal(observed if len(groups) == 1 else 0.0, _VAGUE_SDS * spread)
    own = settings[study.name], settings["d"]
    return Effect(model, observed, study.null, unit, df, *own, vague_prior)


def _priors_apart(study: Study, settings: dict[str, Settings]) -> tuple[str, ...]:
    """A note for each prior that is not part of one joint model."""
    stated = [name for name, own in settings.items() if own.prior]
    apart = [n for n in stated if n != study.name and (n != "d" or study.name in stated)]
    return tuple(f"The prior on {name} bears on the cells of {name} alone." for name in apart)


def _refuse_draws(note: str, count: int, rng: np.random.Generator) -> dict[str, Array]:
    raise InputError(
        f"{note} So there is no joint posterior: leave that prior out, or draw one parameter "
        "with result[name].posterior.sample(n)."
    )


def _label_of_d(study: Study) -> str:
    null = f", less {study.null:g}," if study.null else ""
    return f"{study.label}{null} in SDs"


def _method(study: Study, vague: bool) -> str:
    if study.two_variances:
        model = "Each group was modelled as normal with its own variance, and tested by Welch's t."
        if not vague:
            model += " The first group's share of the variance had a Beta(1.5, 1.5) prior."
        model += " d is the difference over the root of the mean of the two variances."
    elif len(study.groups) == 2:
        model = "The groups were modelled as normal with one variance, and tested by Student's t."
    else:
        values = "values" if study.name == "mean" else "paired differences"
        model = f"The {values} were modelled as normal, and tested by Student's t."
    return f"{model} The prior on {'each SD' if vague else 'the log of the SD'} was flat."


def _first(study: Study, count: int) -> Result:
    return normal_result(study.first(count))


def _replicate(
    study: Study, joint: Sampler, runs: int, rng: np.random.Generator
) -> dict[str, Array]:
    draws = joint(runs, rng)
    effect = draws[study.name]
    sds = [draws.get(name, draws["sd"]) for name in ("sd1", "sd2")]
    means = [effect]
    if len(study.groups) == 2:
        first, second = study.groups
        weight1, weight2 = first.n / sds[0] ** 2, second.n / sds[1] ** 2
        pull = weight1 / (weight1 + weight2) * (first.mean - effect - second.mean)
        base = rng.normal(second.mean + pull, (weight1 + weight2) ** -0.5)
        means = [base + effect, base]
    return {
        group.label: rng.normal(mean[:, None], sd[:, None], (runs, group.n))
        for group, mean, sd in zip(study.groups, means, sds, strict=False)
    }
