"""Any estimate that comes with a standard error."""

import math
from functools import partial
from typing import Unpack

import numpy as np

from fourfold.analyses import references
from fourfold.inference.calls import recorded
from fourfold.inference.curve import Curve
from fourfold.inference.options import Options, checked_number, read_options
from fourfold.inference.parameter import Parameter
from fourfold.inference.pivots import StudentPivot
from fourfold.inference.result import Result
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import POSITIVE, REAL_LINE, around
from fourfold.numerics.scales import IDENTITY, Linear, Scale


@recorded
def effect(
    estimate: float,
    se: float,
    df: float | None = None,
    *,
    null: float = 0.0,
    **options: Unpack[Options],
) -> Result:
    """An estimate with its standard error, from any model or paper.

    The likelihood is normal, or Student's t if ``df`` is given. Since the units are unknown there
    is no default prior: the posterior uses a flat one, and a Bayes factor waits for yours.

    >>> from scipy import stats
    >>> round(effect(1, 10**-0.5, prior=stats.norm(0, 1)).evidence.bf10, 1)
    28.4
    """
    estimate, se = checked_number("estimate", estimate), checked_number("se", se, POSITIVE)
    df = math.inf if df in (None, math.inf) else checked_number("df", df, POSITIVE)
    parameter = Parameter(
        "effect",
        "effect",
        read_options(options, {"effect": REAL_LINE})["effect"],
        checked_number("null", null),
        pivot=partial(StudentPivot, estimate, se, df),
        likelihood=partial(student_curve, estimate, se, df),
    )
    shape = "normal" if math.isinf(df) else f"Student's t with {df:g} degrees of freedom"
    return Result(
        title="An estimate with its standard error",
        parameters=(parameter,),
        n=None,
        details=(f"estimate {estimate:.6g}, SE {se:.6g}",),
        method=f"The estimate's sampling distribution was taken to be {shape}.",
        references=references.CORE,
    )


def student_curve(estimate: float, se: float, df: float = math.inf) -> Curve:
    """The likelihood of a location, given an estimate and its standard error."""
    # Shifting the origin saves digits for a remote estimate, and would cost them near zero.
    scale: Scale = Linear(estimate) if abs(estimate) > 1e4 * se else IDENTITY
    centre = float(scale.working(estimate))
    return Curve(partial(_log_likelihood, centre, se, df), around(centre, se, df), scale=scale)


def _log_likelihood(estimate: float, se: float, df: float, location: Array) -> Array:
    squares = ((location - estimate) / se) ** 2
    logs: Array = -0.5 * squares if math.isinf(df) else -0.5 * (df + 1) * np.log1p(squares / df)
    return logs
