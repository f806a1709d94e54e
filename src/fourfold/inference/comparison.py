"""Any number of hypotheses about one parameter, weighed against each other."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from scipy import special

from fourfold.errors import InputError
from fourfold.inference.averaged import AveragedPosterior
from fourfold.inference.curve import Curve
from fourfold.inference.hypotheses import Outside, cut_to
from fourfold.inference.options import checked_prior
from fourfold.inference.parameter import Parameter
from fourfold.inference.view import Row, View
from fourfold.priors.base import Prior, spell, spell_number
from fourfold.priors.derived import Mixture


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(View):
    parameter: Parameter
    hypotheses: Mapping[str, float | Prior]
    statements: Mapping[str, str]
    prior_probability: Mapping[str, float]
    log_evidence: Mapping[str, float]
    """Each hypothesis's log marginal likelihood, less that of the null value."""
    probability: Mapping[str, float]
    equal_by_default: bool

    @cached_property
    def posterior(self) -> AveragedPosterior:
        """The posterior averaged over the hypotheses. A point hypothesis is a spike in it."""
        spikes: dict[float, float] = {}
        parts, weights, slab_probability = [], [], 0.0
        for name, hypothesis in self.hypotheses.items():
            if not isinstance(hypothesis, Prior):
                spikes[hypothesis] = spikes.get(hypothesis, 0.0) + self.probability[name]
            elif self.probability[name] > 0:
                parts.append(hypothesis)
                weights.append(math.log(self.prior_probability[name]))
                slab_probability += self.probability[name]
        curve = self.parameter.curve
        name = self.parameter.name
        level = self.parameter.settings.level
        assert curve is not None
        slab = (
            curve.posterior(Mixture(tuple(parts), tuple(weights)), name, level) if parts else None
        )
        return AveragedPosterior(spikes, slab, slab_probability, name=name, level=level)

    @property
    def title(self) -> str:
        return f"Hypotheses about {self.parameter.name} ({self.parameter.label})"

    def rows(self) -> list[Row]:
        return [
            {
                "hypothesis": name,
                "statement": self.statements[name],
                "prior_probability": self.prior_probability[name],
                "log_evidence": self.log_evidence[name],
                "probability": self.probability[name],
            }
            for name in self.hypotheses
        ]

    def figures(self) -> dict[str, object]:
        return {"posterior": self.posterior}

    def remarks(self) -> list[str]:
        averaged = self.posterior
        equal = "The hypotheses were taken as equally probable beforehand."
        hdi = averaged.hdi()
        return [equal] * self.equal_by_default + [
            "The probabilities hold only among these hypotheses. Averaged over them, the median "
            f"is {averaged.median:.4g}, and the {100 * averaged.level:g}% HDI runs from "
            f"{hdi.low:.4g} to {hdi.high:.4g}{', with gaps' if hdi.gaps else ''}."
        ]


def compare(
    parameter: Parameter,
    hypotheses: Mapping[str, object],
    probabilities: Mapping[str, float] | None,
) -> Comparison:
    if parameter.shares and (directions := _directions(parameter, hypotheses)):
        return compare(parameter.shares, directions, probabilities)
    curve = parameter.curve
    if curve is None:
        raise InputError(
            f"compare() needs a likelihood in one parameter; {parameter.name} has none."
        )
    if not isinstance(hypotheses, Mapping) or len(hypotheses) < 2:
        raise InputError(
            "compare() needs a dict of two or more named hypotheses, such as "
            f"{{'none': 0, 'some': (0, inf)}}; got {hypotheses!r:.80}."
        )
    read = {name: _hypothesis(parameter, curve, name, given) for name, given in hypotheses.items()}
    beforehand = _prior_probabilities(list(read), probabilities)
    logs = np.array(
        [
            curve.log_marginal(model).log if isinstance(model, Prior) else curve.log_point(model)
            for model, _ in read.values()
        ]
    )
    with np.errstate(divide="ignore"):
        weighted = logs + np.log(list(beforehand.values()))
    if weighted.max() == -np.inf:
        raise InputError("The data are impossible under every one of these hypotheses.")
    logs -= logs.max() if parameter.null is None else curve.log_point(parameter.null)
    return Comparison(
        parameter,
        {name: model for name, (model, _) in read.items()},
        {name: statement for name, (_, statement) in read.items()},
        beforehand,
        dict(zip(read, logs.tolist(), strict=True)),
        dict(zip(read, special.softmax(weighted).tolist(), strict=True)),
        probabilities is None,
    )


def _directions(parameter: Parameter, hypotheses: object) -> dict[str, object] | None:
    """The hypotheses about ``shares``, if they are only the null and its sides, and so unitless."""
    null, shares = parameter.null, parameter.shares
    if parameter.prior_for_regions or not (shares and isinstance(hypotheses, Mapping)):
        return None
    words: dict[object, object] = {(null, math.inf): "greater", (-math.inf, null): "less"}
    words |= {"greater": "greater", "less": "less", null: shares.null}
    found = {}
    for name, given in hypotheses.items():
        key = tuple(given) if isinstance(given, list | np.ndarray) else given
        if not (isinstance(key, str | tuple | Real) and key in list(words)):
            return None
        found[name] = words[key]
    return found


def _hypothesis(
    parameter: Parameter, curve: Curve, name: str, given: Any
) -> tuple[float | Prior, str]:
    allowed = curve.scale.natural_range(curve.support)
    if isinstance(given, Real):
        point = float(given)
        if not (allowed[0] <= point <= allowed[1] and math.isfinite(curve.scale.working(point))):
            raise InputError(
                f"Hypothesis {name!r} is {point}, but {parameter.name} ranges from "
                f"{allowed[0]} to {allowed[1]}."
            )
        return point, f"= {spell_number(point)}"
    if isinstance(given, str) and given in ("greater", "less") and parameter.null is not None:
        given = (parameter.null, math.inf) if given == "greater" else (-math.inf, parameter.null)
    if isinstance(given, Outside):
        return _region(parameter, name, given), spell("outside ", given.low, given.high)
    if isinstance(given, tuple | list | np.ndarray):
        if (
            len(given) != 2
            or not all(isinstance(e, Real) for e in given)
            or not given[0] < given[1]
        ):
            raise InputError(f"Hypothesis {name!r} must be (low, high), low first; got {given!r}.")
        return _region(parameter, name, (float(given[0]), float(given[1]))), spell("in ", *given)
    prior = checked_prior(given, f"hypothesis {name!r}", parameter.name, allowed)
    return prior, f"~ {prior.label}"


def _region(parameter: Parameter, name: str, region: tuple[float, float] | Outside) -> Prior:
    prior = parameter.prior_for_regions
    if prior is None:
        shares = parameter.shares
        other = f", or compare on r[{shares.name!r}]" if shares and shares.curve else ""
        raise InputError(
            f"Hypothesis {name!r} is a region, which needs a proper prior on {parameter.name} to "
            f"say what it predicts. Give the analysis prior={{{parameter.name!r}: ...}}{other}."
        )
    cut = cut_to(prior, region)
    if cut is None:
        raise InputError(f"Hypothesis {name!r} is a region where the prior {prior} has no mass.")
    return cut


def _prior_probabilities(names: list[str], given: Any) -> dict[str, float]:
    if given is None:
        return dict.fromkeys(names, 1 / len(names))
    if isinstance(given, list | tuple) and len(given) == len(names):
        given = dict(zip(names, given, strict=True))
    if not isinstance(given, Mapping) or set(given) != set(names):
        raise InputError(
            f"prior_probabilities must be a dict with one entry for each of {names}; got {given!r}."
        )
    valid = all(isinstance(value, Real) and 0 <= float(value) <= 1 for value in given.values())
    # Thirds typed as 0.33 are close enough.
    if not valid or abs(sum(given.values()) - 1) > 0.0101:
        raise InputError(
            f"prior_probabilities must lie from 0 to 1 and sum to 1; got {dict(given)}."
        )
    return {name: given[name] / sum(given.values()) for name in names}
