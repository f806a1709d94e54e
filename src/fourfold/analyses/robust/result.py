"""A study of means under Student-t noise, as a result."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from fourfold.analyses import references
from fourfold.analyses.means.effects import DEFAULT_PRIOR
from fourfold.analyses.means.spreads import sd_ratio_prior, sd_theory
from fourfold.analyses.means.study import Study
from fourfold.analyses.robust import group, predictive
from fourfold.analyses.robust.analysis import Analysis
from fourfold.analyses.robust.model import MEAN_EXCESS, SHARE_SHAPE, Target
from fourfold.analyses.robust.yuen import trimmed_pivot
from fourfold.errors import InputError
from fourfold.inference.cells import Evidence, Test
from fourfold.inference.curve import Curve
from fourfold.inference.parameter import Parameter
from fourfold.inference.result import Result
from fourfold.numerics.arrays import Array
from fourfold.numerics.scales import Linear
from fourfold.priors.derived import Transformed
from fourfold.priors.families import Gamma

NU_PRIOR = Transformed(
    Gamma(1.0, 1 / MEAN_EXCESS), Linear(1.0), f"1 + Exponential(mean {MEAN_EXCESS:g})"
)

_TARGETS: dict[str, Target] = {"d": "d", "nu": "nu", "sd": "scale", "sd_ratio": "ratio"}
_NO_TWIN = "only the Student-t model defines it"


@dataclass(frozen=True, eq=False, repr=False)
class _Sliced(Parameter):
    """A parameter whose whole curve is costly, and is left until another prior needs it."""

    bulk: Callable[[], Curve] | None = None

    @cached_property
    def evidence(self) -> Evidence | None:
        if self.bulk is None:
            return super().evidence
        return replace(self, likelihood=self.bulk, bulk=None).evidence


def robust_result(study: Study) -> Result:
    """The cells of ``mean``, ``paired_means`` or ``two_means`` with ``robust=True``.

    The noise is Student's t with ν − 1 ~ Exponential(mean 29), as in Kruschke and Liddell (2018).
    The frequentist cells are for 20% trimmed means.

    >>> import fourfold as ff
    >>> r = ff.mean([4.8, 5.1, 5.3, 4.9, 5.4, 5.0, 5.2, 41.0], null=4, robust=True)
    >>> round(r.posterior.median, 1), round(r["nu"].posterior.median)
    (5.1, 1)
    """
    settings = study.settings(nu=(1.0, np.inf))
    data = _raw_values(study)
    ordered = tuple(np.sort(values) for values in data)
    for values, sample in zip(ordered, study.groups, strict=True):
        group.check(values, sample.label, settings["d"].vague)
    nulls: dict[Target, float] = {"effect": study.null, "d": 0.0, "ratio": 1.0}
    if study.null_sd:
        nulls["scale"] = study.null_sd
    by_target = {_TARGETS.get(name, "effect"): own for name, own in settings.items()}
    analysis = Analysis(ordered, study.two_variances, by_target, nulls)
    labelled = {sample.label: values for sample, values in zip(study.groups, data, strict=True)}
    return Result(
        title=f"{study.title}, robust to outliers",
        parameters=_parameters(study, analysis),
        n=sum(study.sizes),
        left_out=study.left_out,
        details=tuple(map(_described, (sample.label for sample in study.groups), ordered)),
        notes=(
            "The frequentist cells are for 20% trimmed means, the Bayesian cells for the centre "
            f"of a Student-t distribution. With symmetric noise both estimate the {study.name}.",
            *filter(None, map(_tie_note, labelled, ordered)),
        ),
        method=_method(study, analysis.vague),
        references=(*references.CORE, references.ROUDER),
        data=labelled,
        joint=partial(_draws, analysis, study.name),
        predictive=partial(predictive.with_tails, analysis, labelled),
        first=partial(_first, study),
        steps=max(study.sizes),
    )


def _raw_values(study: Study) -> list[Array]:
    values = [sample.values for sample in study.groups if sample.values is not None]
    if len(values) < len(study.groups):
        raise InputError(
            "robust=True needs the raw values: a Summary's mean and SD do not show the outliers."
        )
    return values


def _parameters(study: Study, analysis: Analysis) -> tuple[Parameter, ...]:
    def parameter(name: str, label: str) -> _Sliced:
        target = _TARGETS.get(name, "effect")
        return _Sliced(
            name,
            label,
            analysis.settings[target],
            analysis.nulls.get(target),
            likelihood=partial(analysis.curve, target),
            reasons=dict.fromkeys(("test", "estimate"), _NO_TWIN),
        )

    first, last = study.groups[0].label, study.groups[-1].label
    raw = replace(
        parameter(study.name, study.label),
        pivot=partial(trimmed_pivot, analysis.groups, study.equal_variances),
        sizes=study.sizes,
        reasons={},
    )
    shifted = f", less {study.null:g}," if study.null else ""
    d = replace(
        parameter("d", f"{study.label}{shifted} in units of the scale"),
        default_prior=DEFAULT_PRIOR if analysis.stated_on == "d" else None,
        default_theory=DEFAULT_PRIOR,
        test_from=partial(_unadjusted_test, raw),
        reasons={"estimate": _NO_TWIN},
    )
    d = _with_quick_cells(d, analysis)
    others = [
        replace(parameter("nu", "degrees of freedom: low is heavy-tailed"), default_prior=NU_PRIOR)
    ]
    if "scale" in analysis.settings:
        theory = sd_theory(study.null_sd) if study.null_sd else None
        others.insert(0, replace(parameter("sd", f"scale of {first}"), default_theory=theory))
    if study.two_variances:
        ratio = parameter("sd_ratio", f"scale of {first} over scale of {last}")
        prior = None if analysis.vague else sd_ratio_prior(SHARE_SHAPE)
        others.insert(0, replace(ratio, default_prior=prior))
    raw, *others = (_with_quick_cells(p, analysis) for p in (replace(raw, shares=d), *others))
    return raw, d, *others


def _with_quick_cells(parameter: _Sliced, analysis: Analysis) -> _Sliced:
    """Default priors are broad, so their cells need only the bulk of the curve and the null."""
    target, settings = _TARGETS.get(parameter.name, "effect"), parameter.settings
    posterior = partial(analysis.posterior, target, parameter.name, parameter.prior)
    broad = target in ("d", "ratio") and not (settings.prior or settings.theory or settings.side)
    bulk = partial(analysis.curve, target, thorough=False) if broad else None
    return replace(parameter, posterior_from=posterior, bulk=bulk)


def _unadjusted_test(raw: Parameter) -> Test | None:
    """The raw effect's test, before the correction that its borrower applies for itself."""
    return replace(raw, settings=replace(raw.settings, other_tests=0)).test


def _draws(analysis: Analysis, name: str, count: int, rng: np.random.Generator) -> dict[str, Array]:
    point = analysis.sampler.draw(count, rng)
    targets = {name: "effect", **_TARGETS}
    draws = {
        column: analysis.natural(target, point.value(target)[:, 0])
        for column, target in targets.items()
        if target != "ratio" or analysis.unequal
    }
    if analysis.unequal:
        for column, variance in zip(("sd1", "sd2"), point.variances[:: analysis.sign], strict=True):
            draws[column] = analysis.unit * np.sqrt(variance[:, 0])
    return draws


def _described(label: str, ordered: Array) -> str:
    low, median, high = (
        np.interp(np.array([1, 2, 3]) / 4 * (len(ordered) - 1), np.arange(len(ordered)), ordered)
    ).tolist()
    digits = int(np.clip(4 + np.ceil(np.log10(abs(median) / (high - low) + 1e-9)), 4, 15))
    return f"{label}: n = {len(ordered)}, median {median:.{digits}g}, IQR {high - low:.4g}"


def _tie_note(label: str, ordered: Array) -> str | None:
    value, tied = group.commonest(ordered)
    if tied < max(len(ordered) / 3, 3):
        return None
    return (
        f"{tied} of the {len(ordered)} values of {label} are tied at {value:g}. The Student-t "
        "model is drawn to that value, and may take the rest for outliers."
    )


def _method(study: Study, vague: bool) -> str:
    if len(study.groups) == 2:
        scales = "its own scale" if study.two_variances else "the same scale"
        model = (
            f"Each group was modelled as Student's t with {scales} and shared degrees of freedom ν"
        )
        test = "Yuen's t test of 20% trimmed means" + ("" if study.two_variances else ", pooled")
    else:
        values = "values" if study.name == "mean" else "paired differences"
        model = f"The {values} were modelled as Student's t with ν degrees of freedom"
        test = "the t test of a 20% trimmed mean"
    if vague:
        priors = (
            "Each centre had a normal prior with 1,000 times the SD of the data, and each scale a "
            "uniform prior from a thousandth of that SD to 1,000 times it."
        )
    else:
        priors = "The prior on the log of the scale was flat."
        if study.two_variances and not study.settings(nu=(1.0, np.inf))["sd_ratio"].prior:
            priors += " The first group's share of the squared scales had a Beta(1.5, 1.5) prior."
    return f"{model}. {priors} d is in units of the scale, not the SD. The test was {test}."


def _first(study: Study, count: int) -> Result:
    return robust_result(study.first(count))
