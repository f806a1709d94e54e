"""Counts of events over time or any other exposure: one rate, and the ratio of two."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Unpack

import numpy as np
from scipy import special

from fourfold.analyses import references
from fourfold.analyses.columns import Factor, column, dimensions, left_out
from fourfold.analyses.rows import aligned, two_levels
from fourfold.errors import InputError
from fourfold.inference.calls import recorded
from fourfold.inference.check import Predictive
from fourfold.inference.curve import Curve
from fourfold.inference.options import Options, checked_count, checked_number, read_options
from fourfold.inference.parameter import Parameter
from fourfold.inference.pivots import Pivot, Statistic
from fourfold.inference.result import Result
from fourfold.numerics import tails
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import POSITIVE, Range, around
from fourfold.numerics.scales import LOG, Linear
from fourfold.priors.base import Prior
from fourfold.priors.derived import Transformed
from fourfold.priors.families import Normal

_PLAUSIBLE = (1e-100, 1e100)
_MOST_EVENTS = 10**9
_OVERDISPERSED = (
    "The counts vary more than Poisson counts do, so every interval here is too narrow and the "
    "evidence overstated. Compare the units' own rates as means instead."
)


class Tally(NamedTuple):
    """Each unit's events and exposure. A total alone is one unit."""

    counts: Array
    exposures: Array
    missing: int = 0

    @property
    def events(self) -> int:
        return int(self.counts.sum())

    @property
    def exposure(self) -> float:
        return float(self.exposures.sum())

    def __str__(self) -> str:
        return f"{self.events} events in an exposure of {self.exposure:.6g}"


@recorded
def rate(
    events: Any,
    exposure: Any = 1.0,
    *,
    data: Any = None,
    null: float | None = None,
    **options: Unpack[Options],
) -> Result:
    """A Poisson ``rate``: events per unit of exposure, from totals or from a column of each.

    With ``data``, give the columns' names. The test and interval are exact. The posterior uses a
    flat prior, since the units are unknown. With a ``null`` rate, H1 says that
    log(rate / null) ~ Normal(0, 1).

    >>> r = rate(14, 2000, null=0.004)
    >>> round(r.test.p, 3), round(r.evidence.bf10, 2), round(r.posterior.mode, 4)
    (0.068, 1.43, 0.007)
    """
    events, exposure = (column(data, x) if isinstance(x, str) else x for x in (events, exposure))
    tally = _tally(events, exposure, "")
    null = None if null is None else checked_number("null", null, _PLAUSIBLE)
    settings = read_options(options, {"rate": POSITIVE})["rate"]
    if null is None and (settings.side or settings.theory):
        raise InputError("alternative needs a rate to be tested against. Give null= too.")
    parameter = Parameter(
        "rate",
        "events per unit of exposure",
        settings,
        null,
        pivot=partial(RatePivot, tally.events, tally.exposure),
        likelihood=partial(_rate_curve, tally.events, tally.exposure),
        default_theory=None if null is None else _log_normal(null),
    )
    units = len(tally.counts)
    return _result(
        "One rate",
        parameter,
        {"events": tally},
        left_out(data, missing=tally.missing),
        first=partial(_first, tally, null, options) if units > 1 else None,
        steps=units,
    )


@recorded
def two_rates(
    first: Any,
    second: Any = None,
    *,
    data: Any = None,
    exposure: str | None = None,
    levels: Sequence[object] | None = None,
    null: float = 1.0,
    **options: Unpack[Options],
) -> Result:
    """The ``rate_ratio`` of two groups: two ``(events, exposure)`` pairs, or "events ~ group".

    With a formula, ``exposure`` names the column of ``data`` that holds each row's.

    Given their total, the first group's events are binomial whatever the baseline rate. That
    gives the likelihood, and the exact test and interval. The default prior says that
    log(ratio / null) ~ Normal(0, 1).

    >>> r = two_rates((11, 800), (23, 720))
    >>> round(r.estimate.value, 2), round(r.test.p, 3), round(r.evidence.bf10, 2)
    (0.43, 0.027, 4.28)
    """
    null = checked_number("null", null, _PLAUSIBLE)
    if not isinstance(first, str):
        if data is not None or exposure is not None or levels is not None:
            raise InputError('data, exposure and levels go with a formula, such as "falls ~ arm".')
        return _two_rates({"first": first, "second": second}, null, options)
    if second is not None and data is not None:
        raise InputError("A formula names both groups: give data, and no second group.")
    data = second if data is None else data
    events, groups, unused = two_levels(first, data, levels)
    exposures = np.ones(len(events)) if exposure is None else column(data, exposure)
    rows = np.array(aligned((events, "events"), (exposures, "exposure")))
    usable = (groups.codes >= 0) & ~np.isnan(rows).any(axis=0)
    unused["missing"] += int(np.count_nonzero(groups.codes[~usable] >= 0))
    kept = Factor(groups.codes[usable], groups.labels)
    leading = partial(_leading, rows[:, usable], kept, null, options)
    steps = int(usable.sum())
    return replace(leading(steps), left_out=left_out(data, **unused), first=leading, steps=steps)


def _leading(rows: Array, groups: Factor, null: float, options: Options, count: int) -> Result:
    rows, codes = rows[:, :count], groups.codes[:count]
    given = {label: tuple(rows[:, codes == code]) for code, label in enumerate(groups.labels)}
    return _two_rates(given, null, options)


def _two_rates(given: dict[str, Any], null: float, options: Options) -> Result:
    groups = {}
    for name, group in given.items():
        if not isinstance(group, tuple | list) or len(group) != 2:
            raise InputError(f"The {name} group must be (events, exposure); got {group!r:.60}.")
        groups[name] = _tally(group[0], group[1], f"{name} ")
    one, other = groups.values()
    counts = one.events, other.events, one.exposure / other.exposure
    parameter = Parameter(
        "rate_ratio",
        f"rate ratio, {' over '.join(groups)}",
        read_options(options, {"rate_ratio": POSITIVE})["rate_ratio"],
        null,
        pivot=partial(RatioPivot, *counts),
        likelihood=partial(_ratio_curve, *counts),
        default_prior=_log_normal(null),
    )
    return _result("Two rates", parameter, groups, left_out(missing=one.missing + other.missing))


def _rate_curve(events: int, exposure: float) -> Curve:
    """Worked in expected events, so that the units of exposure cannot cost digits."""
    landmarks = around(events, math.sqrt(events + 1), df=events)
    return Curve(partial(_log_poisson, events), landmarks, POSITIVE, Linear(0.0, 1 / exposure))


def _log_poisson(events: int, expected: Array) -> Array:
    """Relative to its peak, so that a large count does not swamp the differences."""
    logs: Array = special.xlogy(events, expected / max(events, 1)) - (expected - events)
    return logs


def _ratio_curve(first: int, second: int, exposures: float) -> Curve:
    one, other = first + 0.5, second + 0.5
    landmarks = around(math.log(one / other / exposures), math.sqrt(1 / one + 1 / other), df=50)
    return Curve(partial(_log_binomial, first, second, exposures), landmarks, scale=LOG)


def _log_binomial(first: int, second: int, exposures: float, log_ratio: Array) -> Array:
    log_odds = log_ratio + math.log(exposures)
    logs: Array = first * special.log_expit(log_odds) + second * special.log_expit(-log_odds)
    return logs


def _log_normal(median: float) -> Prior:
    return Transformed(Normal(math.log(median), 1.0), LOG, f"LogNormal(median {median:.4g}, 1)")


@dataclass(frozen=True)
class RatePivot(Pivot):
    """Poisson tails, which are those of χ²."""

    events: int
    exposure: float
    support = POSITIVE

    @property
    def value(self) -> float:
        return self.events / self.exposure

    def statistic(self, null: float) -> Statistic:
        return "exact test", None, None

    def log_tails(self, parameter: float) -> tuple[float, float]:
        doubled = 2 * parameter * self.exposure
        at_least = float(tails.log_chi2_cdf(doubled, 2 * self.events)) if self.events else 0.0
        return float(tails.log_chi2_sf(doubled, 2 * self.events + 2)), at_least

    def interval(self, tail: float) -> Range:
        low = special.gammaincinv(self.events, tail) if self.events else 0.0
        high = special.gammainccinv(self.events + 1, tail)
        return float(low) / self.exposure, float(high) / self.exposure


@dataclass(frozen=True)
class RatioPivot(Pivot):
    """Binomial tails given the total, written as those of F so that any odds keep their digits."""

    first: int
    second: int
    exposures: float
    """The first group's over the second's."""
    support = POSITIVE

    @property
    def value(self) -> float:
        if not self.second:
            return math.inf if self.first else 1.0
        return self.first / self.second / self.exposures

    def statistic(self, null: float) -> Statistic:
        return "exact test", None, None

    def log_tails(self, parameter: float) -> tuple[float, float]:
        odds = parameter * self.exposures
        at_most = _log_tail(self.second, self.first, 1 / odds)
        return at_most, _log_tail(self.first, self.second, odds)

    def interval(self, tail: float) -> Range:
        low = _least_odds(self.first, self.second, tail)
        high = 1 / _least_odds(self.second, self.first, tail) if self.second else math.inf
        return low / self.exposures, high / self.exposures


def _log_tail(own: int, other: int, odds: float) -> float:
    """The log probability that a group has at least its own share of the events."""
    if not own:
        return 0.0
    return float(tails.log_f_sf(own / (other + 1) / odds, 2 * other + 2, 2 * own))


def _least_odds(own: int, other: int, tail: float) -> float:
    return own / (other + 1) * float(special.fdtri(2 * own, 2 * other + 2, tail)) if own else 0.0


def _tally(events: Any, exposure: Any, group: str) -> Tally:
    names = f"{group}events", f"{group}exposure"
    if dimensions(events) == 0:
        events = [checked_count(names[0], events)]
    if dimensions(exposure) == 0:
        exposure = np.full(len(events), checked_number(names[1], exposure, _PLAUSIBLE))
    counts, exposures = aligned((events, names[0]), (exposure, names[1]))
    present = ~(np.isnan(counts) | np.isnan(exposures))
    tally = Tally(counts[present], exposures[present], int(np.count_nonzero(~present)))
    if not present.any():
        raise InputError(f"{names[0]} has no values.")
    for count in np.unique(tally.counts).tolist():
        checked_count(names[0], count)
    for extreme in (tally.exposures.min(), tally.exposures.max()):
        checked_number(names[1], float(extreme), _PLAUSIBLE)
    if tally.events > _MOST_EVENTS:
        raise InputError(f"{names[0]} total {tally.events}, which is past the limit of 1e9.")
    return tally


def _result(
    title: str,
    parameter: Parameter,
    groups: dict[str, Tally],
    dropped: dict[str, int],
    **extras: Any,
) -> Result:
    columns = {name: tally for name, tally in groups.items() if len(tally.counts) > 1}
    return Result(
        title=title,
        parameters=(parameter,),
        n=sum(len(tally.counts) for tally in groups.values()) if columns else None,
        left_out=dropped,
        details=tuple(f"{name}: {t}" if len(groups) > 1 else str(t) for name, t in groups.items()),
        notes=(_OVERDISPERSED,) * any(map(_is_overdispersed, columns.values())),
        method="The events were modelled as Poisson, with an exact test and interval.",
        references=references.CORE,
        data={name: tally.counts for name, tally in columns.items()},
        predictive=partial(_predictive, columns) if columns else None,
        **extras,
    )


def _is_overdispersed(tally: Tally) -> bool:
    """A fifth more variance than the mean, and four standard errors more."""
    expected = tally.exposures * (tally.events / tally.exposure)
    excess = float(np.sum((tally.counts - expected) ** 2)) - tally.events
    squares = float(expected @ expected)
    return squares > 5 and excess > max(4 * math.sqrt(2 * squares), 0.2 * tally.events)


def _first(tally: Tally, null: float | None, options: Options, count: int) -> Result:
    return rate(tally.counts[:count].sum(), tally.exposures[:count].sum(), null=null, **options)


def _predictive(groups: dict[str, Tally]) -> Predictive:
    observed = {name: tally.counts for name, tally in groups.items()}
    statistics = {"SD": partial(np.std, axis=-1), "largest count": partial(np.max, axis=-1)}
    return Predictive(observed, partial(_replicate, groups), statistics)


def _replicate(groups: dict[str, Tally], runs: int, rng: np.random.Generator) -> dict[str, Array]:
    """Given a group's total, its events fall on the units in proportion to their exposure."""
    return {
        name: rng.multinomial(tally.events, tally.exposures / tally.exposure, runs).astype(float)
        for name, tally in groups.items()
    }
