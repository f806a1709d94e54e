"""One proportion."""

import math
from functools import partial
from typing import Any, Unpack

import numpy as np
from scipy import special

from fourfold.analyses import references
from fourfold.analyses.columns import (
    binary_outcomes,
    column,
    dimensions,
    left_out,
    name_of,
)
from fourfold.errors import InputError
from fourfold.inference.calls import recorded
from fourfold.inference.check import Predictive
from fourfold.inference.curve import Curve
from fourfold.inference.options import Options, checked_count, checked_number, read_options
from fourfold.inference.parameter import Parameter
from fourfold.inference.pivots import BinomialPivot
from fourfold.inference.result import Result
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import around
from fourfold.priors.families import Beta

_UNIFORM = Beta(1, 1)


@recorded
def proportion(
    successes: Any,
    n: int | None = None,
    *,
    null: float = 0.5,
    data: Any = None,
    success: object = None,
    **options: Unpack[Options],
) -> Result:
    """A proportion, from a count out of ``n`` or from a column of outcomes.

    The likelihood is binomial and the default prior uniform. The test is exact, with twice the
    smaller tail as its two-sided p, so it always agrees with the Clopper–Pearson interval.
    ``success`` names the outcome to count, unless the column holds 0 and 1, or yes and no.

    >>> r = proportion(14, 18)
    >>> round(r.test.p, 3), round(r.evidence.bf01, 2), round(r.posterior.mode, 3)
    (0.031, 0.22, 0.778)
    """
    null = checked_number("null", null, (0, 1))
    given = column(data, successes) if isinstance(successes, str) else successes
    if dimensions(given) == 0:
        trials = checked_count("n", n, least=1)
        count = checked_count("successes", given)
        if count > trials:
            raise InputError(f"successes ({count}) cannot exceed n ({trials}). The count is first.")
        return _analyse(count, trials, null, options, "successes")
    if n is not None:
        raise InputError(
            f"n = {n!r:.40} goes with a count. With a column of outcomes, leave it out."
        )
    name = name_of(given, successes if isinstance(successes, str) else "outcome")
    outcomes, label = binary_outcomes(given, name, success)
    present = outcomes[~np.isnan(outcomes)]
    present.flags.writeable = False
    dropped = left_out(data, missing=len(outcomes) - len(present))
    return _from_outcomes(present, null, options, f"{name} = {label}", dropped)


def binomial_curve(successes: int, trials: int) -> Curve:
    centre = (successes + 0.5) / (trials + 1)
    width = math.sqrt(centre * (1 - centre) / (trials + 1))
    return Curve(partial(_log_likelihood, successes, trials), around(centre, width, 0), (0.0, 1.0))


def _log_likelihood(successes: int, trials: int, chance: Array) -> Array:
    """Relative to its peak, since at large n the two terms alone would swamp their difference."""
    failures, peak = trials - successes, successes / trials
    if not (successes and failures):
        return special.xlogy(successes, chance) + special.xlog1py(failures, -chance)
    above, rest = chance - peak, 1 - peak
    near = np.abs(above) < 0.5 * min(peak, rest)
    log_yes = np.where(near, np.log1p(above / peak), np.log(chance / peak))
    log_no = np.where(near, np.log1p(-above / rest), np.log1p(-chance) - math.log1p(-peak))
    logs: Array = successes * log_yes + failures * log_no
    return logs


def _from_outcomes(
    outcomes: Array, null: float, options: Options, label: str, dropped: dict[str, int]
) -> Result:
    return _analyse(
        int(outcomes.sum()),
        len(outcomes),
        null,
        options,
        label,
        left_out=dropped,
        data={label: outcomes},
        first=partial(_first, outcomes, null, options, label),
        steps=len(outcomes),
    )


def _first(outcomes: Array, null: float, options: Options, label: str, count: int) -> Result:
    return _analyse(int(outcomes[:count].sum()), count, null, options | {"stopping": None}, label)


def _analyse(
    successes: int, trials: int, null: float, options: Options, label: str, **extras: Any
) -> Result:
    parameter = Parameter(
        "proportion",
        f"proportion of {label}",
        read_options(options, {"proportion": (0.0, 1.0)}, kruschke=True)["proportion"],
        null,
        pivot=partial(BinomialPivot, successes, trials),
        likelihood=partial(binomial_curve, successes, trials),
        default_prior=_UNIFORM,
        sizes=(trials,),
    )
    outcomes = extras.get("data", {}).get(label)
    return Result(
        title="One proportion",
        parameters=(parameter,),
        n=trials,
        details=(f"{label}: {successes} of {trials}",),
        method="The count was modelled as binomial, with an exact test and interval.",
        references=references.CORE,
        predictive=partial(_predictive, parameter, label, successes, trials, outcomes),
        **extras,
    )


def _predictive(
    parameter: Parameter, label: str, successes: int, trials: int, outcomes: Array | None
) -> Predictive:
    if outcomes is None:
        observed, statistics = np.array([float(successes)]), {"count": _total}
    else:
        observed, statistics = outcomes, {"count": _total, "switches": _switches}
    replicate = partial(_replicate, parameter, label, trials, len(observed))
    return Predictive({label: observed}, replicate, statistics)


def _replicate(
    parameter: Parameter, label: str, trials: int, length: int, runs: int, rng: np.random.Generator
) -> dict[str, Array]:
    assert parameter.posterior is not None
    chances = parameter.posterior.sample(runs, rng)[:, None]
    return {label: rng.binomial(trials // length, chances, (runs, length)).astype(float)}


def _total(values: Array) -> Array:
    successes: Array = values.sum(axis=-1)
    return successes


def _switches(values: Array) -> Array:
    """Too few or too many changes between neighbours show that the trials are not independent."""
    return _total(np.abs(np.diff(values, axis=-1)))
