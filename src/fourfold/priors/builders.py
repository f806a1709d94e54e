"""Ways to state a prior."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from fourfold.errors import InputError
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import REAL_LINE, Range, integrate
from fourfold.numerics.scales import LOG
from fourfold.priors import families
from fourfold.priors.adapters import Foreign, as_prior
from fourfold.priors.base import Prior, spell
from fourfold.priors.derived import Mixture, Transformed, Truncated


def mixture(parts: Sequence[object], weights: Sequence[float] | None = None) -> Prior:
    """A weighted mix of priors. The weights are equal unless given, and are scaled to sum to 1.

    >>> from scipy import stats
    >>> print(mixture([stats.norm(-1, 0.5), stats.norm(1, 0.5)], weights=[1, 3]))
    0.25 Normal(-1, 0.5) + 0.75 Normal(1, 0.5)
    """
    priors = [as_prior(part, "each part of a mixture") for part in parts]
    shares = np.ones(len(priors)) if weights is None else np.asarray(weights, dtype=float)
    if not priors or shares.shape != (len(priors),):
        raise InputError(
            f"A mixture needs at least one part and one weight for each; got {len(priors)} parts "
            f"and {shares.size} weights."
        )
    if not (np.isfinite(shares).all() and (shares >= 0).all() and shares.sum() > 0):
        raise InputError(f"weights must be finite, at least 0 and not all 0; got {weights}.")
    used = np.flatnonzero(shares)
    log_weights = np.log(shares[used] / shares.sum())
    return Mixture(tuple(priors[i] for i in used), tuple(log_weights.tolist()))


def truncated(prior: object, low: float = -math.inf, high: float = math.inf) -> Prior:
    """A prior cut to a range and renormalised.

    >>> from scipy import stats
    >>> print(truncated(stats.norm(0.3, 0.2), low=0))
    Normal(0.3, 0.2) above 0
    """
    cut = Truncated(as_prior(prior), float(low), float(high))
    if not low < high or cut.log_kept == -math.inf:
        raise InputError(
            f"The prior {cut.whole.label} has no mass from {low} to {high}. Give a range, low "
            "end first, that overlaps it."
        )
    return cut


def moment(mode: float, null: float = 0.0) -> Prior:
    """The non-local prior of Johnson and Rossell (2010): zero at the null, peaks ``mode`` away.

    Evidence for a true null grows much faster under it than under a prior that peaks there.

    >>> moment(0.5).pdf([0.0, 0.5]).round(3).tolist()
    [0.0, 0.83]
    """
    _require_positive("mode", mode)
    return families.Moment(float(null), mode / math.sqrt(2))


def from_mode(mode: float, sd: float, support: Range = REAL_LINE) -> Prior:
    """The normal, gamma or beta with this mode and SD, on the line, above 0 or between two ends.

    >>> print(from_mode(0.75, 0.1, support=(0, 1)))
    Beta(13.75, 5.249)
    """
    from scipy.optimize import brentq

    _require_positive("sd", sd)
    low, high = _checked_range(support)
    if not low <= mode <= high or not math.isfinite(mode):
        raise InputError(f"mode must be a finite number from {low} to {high}; got {mode}.")
    if math.isinf(low):
        return families.Normal(mode, sd)
    if math.isinf(high):
        rate = (mode + math.hypot(mode, 2 * sd)) / (2 * sd * sd)
        return families.Gamma(1 + mode * rate, rate)
    peak, spread = (mode - low) / (high - low), sd / (high - low)
    if spread >= 12**-0.5:
        raise InputError(
            f"sd must be below {(high - low) * 12**-0.5:.4g}, that of a flat prior; got {sd}."
        )

    def excess(weight: float) -> float:
        a, b = 1 + peak * weight, 1 + (1 - peak) * weight
        return a * b / ((a + b) ** 2 * (a + b + 1)) - spread**2

    weight = brentq(excess, 0, spread**-2)
    return families.Beta(1 + peak * weight, 1 + (1 - peak) * weight, low, high)


def from_quantiles(quantiles: Mapping[float, float], support: Range = REAL_LINE) -> Prior:
    """The normal, log-normal or beta through two quantiles, or nearest to more of them.

    >>> print(from_quantiles({0.05: 0.1, 0.95: 0.6}))
    Normal(0.35, 0.152)
    """
    from scipy.optimize import least_squares

    low, high = _checked_range(support)
    chances = np.array(sorted(quantiles), dtype=float)
    values = np.array([quantiles[chance] for chance in sorted(quantiles)], dtype=float)
    rising = all(
        a < b for row in ([0, *chances, 1], [low, *values, high]) for a, b in pairwise(row)
    )
    if len(chances) < 2 or not rising:
        raise InputError(
            "quantiles must map two or more probabilities between 0 and 1 to rising values "
            f"between {low} and {high}, such as {{0.05: 0.1, 0.95: 0.6}}; got {dict(quantiles)}."
        )
    scores = special.ndtri(chances)
    if math.isinf(high):
        spread, centre = np.polyfit(scores, np.log(values) if low == 0 else values, 1).tolist()
        normal = families.Normal(centre, spread)
        return Transformed(normal, LOG, spell("LogNormal", centre, spread)) if low == 0 else normal
    logits = special.logit((values - low) / (high - low))
    spread, centre = np.polyfit(scores, logits, 1)

    def misses(log_shapes: Array) -> Array:
        a, b = np.exp(log_shapes).tolist()
        found: Array = special.logit(families.Beta(a, b).ppf(chances)) - logits
        return found

    start = np.logaddexp(0, [centre, -centre]) - 2 * math.log(min(spread, 1.0))
    a, b = np.exp(least_squares(misses, start, xtol=1e-13, ftol=1e-13, gtol=1e-13).x).tolist()
    return families.Beta(a, b, low, high)


def from_log_density(
    log_density: Callable[[Array], ArrayLike],
    landmarks: Sequence[float],
    support: Range = REAL_LINE,
    label: str = "custom density",
) -> Prior:
    """A prior from any vectorised log density, which is normalised here.

    ``landmarks`` lists the density's peaks, kinks and jumps, so that no integral can miss one.

    >>> prior = from_log_density(lambda x: -abs(x - 0.3) / 0.1, landmarks=[0.3])
    >>> round(float(prior.pdf(0.3)), 6)
    5.0
    """
    points = np.unique(np.asarray(landmarks, dtype=float))
    ends = float(support[0]), float(support[1])
    if not (len(points) and np.isfinite(points).all() and ends[0] < ends[1]):
        raise InputError(
            "A prior from a log density needs at least one finite landmark, such as its peak, "
            f"and a support with the low end first; got {landmarks} and {support}."
        )
    reach = max(float(np.ptp(points)), 1e-3 * float(np.abs(points).max())) or 1.0
    points = np.append(
        points, [points[0] - reach, points[-1] + reach, *filter(math.isfinite, ends)]
    )
    raw = Foreign(log_density, label, ends, points)
    log_total = integrate(raw.logpdf, points, ends).log
    if not math.isfinite(log_total):
        raise InputError(f"The prior {label!r} is zero at and around its landmarks {landmarks}.")
    return dataclasses.replace(raw, log_total=log_total)


def _require_positive(name: str, value: float) -> None:
    if not 0 < value < math.inf:
        raise InputError(f"{name} must be a finite number above 0; got {value}.")


def _checked_range(support: Range) -> Range:
    low, high = map(float, support)
    if (low, high) in (REAL_LINE, (0, math.inf)) or -math.inf < low < high < math.inf:
        return low, high
    raise InputError(f"support must be (-inf, inf), (0, inf) or two finite ends; got {support}.")
