"""Two proportions, from counts or from outcomes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Unpack

import numpy as np

from fourfold.analyses import references
from fourfold.analyses.columns import binary_outcomes, dimensions, left_out, name_of
from fourfold.analyses.formula import parse_formula
from fourfold.analyses.rows import two_levels
from fourfold.analyses.two_proportions.exact import ExactPivot
from fourfold.analyses.two_proportions.implied import Implied
from fourfold.analyses.two_proportions.measures import LOG_ODDS_RATIO, MEASURES, Counts, Measure
from fourfold.analyses.two_proportions.model import DEFAULT_BASELINE, DEFAULT_PRIOR, Model
from fourfold.errors import InputError
from fourfold.inference.calls import recorded
from fourfold.inference.check import Predictive
from fourfold.inference.options import (
    Options,
    Settings,
    checked_count,
    checked_number,
    read_options,
)
from fourfold.inference.parameter import Parameter
from fourfold.inference.result import Result
from fourfold.numerics.arrays import Array, Index
from fourfold.numerics.integrals import REAL_LINE
from fourfold.priors.families import Normal

LARGEST_GROUP = 10**9

_NAMES = tuple(measure.name for measure in MEASURES)
_RANGES = {m.name: m.scale.natural_range(m.support) for m in MEASURES} | {"baseline": REAL_LINE}
_LABELS = {
    "log_odds_ratio": "log odds ratio, {} against {}",
    "difference": "risk difference, {} minus {}",
    "risk_ratio": "risk ratio, {} over {}",
}
_NO_EFFECT = {"log_odds_ratio": 0.0, "difference": 0.0, "risk_ratio": 1.0}


@recorded
def two_proportions(
    first: Any,
    second: Any = None,
    *,
    data: Any = None,
    levels: Sequence[object] | None = None,
    success: object = None,
    null: float = 0.0,
    **options: Unpack[Options],
) -> Result:
    """Two groups' proportions, as a log odds ratio, a difference and a risk ratio.

    Give two ``(events, n)`` pairs, two columns of outcomes, or ``"outcome ~ group"`` with
    ``data``. ``success`` names the outcome to count, unless they are 0 and 1, or yes and no.

    The groups' logits are β ± ψ/2, with ψ ~ Normal(null, 1) and the ``"baseline"``
    β ~ Logistic(0, 1). A prior on any one measure moves all three. The two-sided p is twice the
    smaller tail of Fisher's exact test, and all three intervals agree with it.

    >>> r = two_proportions((98, 945), (152, 939))
    >>> round(r.evidence.bf10), round(r["risk_ratio"].posterior.median, 2)
    (127, 0.65)
    """
    null = checked_number("null", null, (-100, 100))
    if isinstance(first, str):
        if second is not None and data is not None:
            raise InputError("A formula names both groups: give data, and no second group.")
        data = second if data is None else data
        column, groups, unused = two_levels(first, data, levels)
        name, labels, codes = parse_formula(first).outcome, groups.labels, groups.codes
        # Outcomes in the groups that were left out have no say in what counts as binary.
        column, codes = np.asarray(column, dtype=object)[codes >= 0], codes[codes >= 0]
    elif data is not None or levels is not None:
        raise InputError('data and levels go with a formula, such as "recovered ~ arm".')
    elif _are_counts(first, second):
        counts = Counts(*_checked_pair(first, "first"), *_checked_pair(second, "second"))
        return _analyse(counts, ("first", "second"), "events", null, options)
    else:
        columns = [_outcome_column(first, "first"), _outcome_column(second, "second")]
        name, labels, unused = "outcome", (name_of(first, "first"), name_of(second, "second")), {}
        labels = ("first", "second") if labels[0] == labels[1] else labels
        column, codes = np.concatenate(columns), np.repeat([0, 1], [len(c) for c in columns])
    outcomes, event = binary_outcomes(column, name, success)
    present = ~np.isnan(outcomes)
    unused["missing"] = unused.get("missing", 0) + int(np.count_nonzero(~present))
    outcomes, codes = outcomes[present], codes[present]
    analyse = partial(_analyse, labels=labels, event=f"{name} = {event}", null=null)
    # Two separate columns have no common order, so only a table has a sequence.
    ordered = isinstance(first, str)
    return analyse(
        _tally(outcomes, codes, labels),
        options=options,
        left_out=left_out(data, **unused),
        data={label: outcomes[codes == code] for code, label in enumerate(labels)},
        first=partial(_first, analyse, outcomes, codes, labels, options) if ordered else None,
        steps=len(outcomes) * ordered,
    )


def _are_counts(*groups: Any) -> bool:
    """Beside a longer column, a list of two values is a column too."""
    pairs = [group for group in groups if _is_pair(group)]
    return len(pairs) == len(groups) or any(isinstance(group, tuple) for group in pairs)


def _is_pair(group: Any) -> bool:
    return dimensions(group) == 1 and len(group) == 2


def _checked_pair(group: Any, name: str) -> tuple[int, int]:
    if not _is_pair(group):
        raise InputError(f"The {name} group must be a pair, (events, n); got {group!r:.60}.")
    events, n = group
    events, n = checked_count(f"{name} events", events), checked_count(f"{name} n", n, least=1)
    if events > n:
        raise InputError(f"The {name} group's events ({events}) exceed its n ({n}). Events first.")
    if n > LARGEST_GROUP:
        raise InputError(f"The {name} group's n ({n}) is past the limit of 1e9.")
    return events, n


def _outcome_column(group: Any, name: str) -> Any:
    if dimensions(group) != 1:
        raise InputError(
            f"The {name} group must be (events, n) or a column of outcomes; got {group!r:.60}."
        )
    return np.asarray(group, dtype=object)


def _tally(outcomes: Array, codes: Index, labels: Sequence[str]) -> Counts:
    sizes, events = np.bincount(codes, minlength=2), np.bincount(codes, outcomes, minlength=2)
    if not sizes.all():
        raise InputError(f"The group {labels[int(sizes.argmin())]!r} has no outcomes.")
    return Counts(int(events[0]), int(sizes[0]), int(events[1]), int(sizes[1]))


def _first(
    analyse: Callable[..., Result],
    outcomes: Array,
    codes: Index,
    labels: Sequence[str],
    options: Options,
    count: int,
) -> Result:
    counts = _tally(outcomes[:count], codes[:count], labels)
    return analyse(counts, options=options | {"stopping": None})


def _analyse(
    counts: Counts, labels: Sequence[str], event: str, null: float, options: Options, **extras: Any
) -> Result:
    settings = read_options(options, _RANGES, units=_NAMES, one_null=() if null else _NAMES)
    model = _model(counts, settings, null)
    nulls: dict[str, float] = {LOG_ODDS_RATIO.name: null} if null else _NO_EFFECT

    def parameter(measure: Measure, lead: Parameter | None = None) -> Parameter:
        name, level = measure.name, settings[measure.name].level
        kind: Callable[..., Parameter] = Parameter
        if lead:
            kind = partial(Implied, beforehand=partial(model.implied_prior, measure))
        return kind(
            name,
            _LABELS[name].format(*labels),
            settings[name],
            nulls.get(name),
            pivot=partial(ExactPivot, counts, measure),
            likelihood=partial(model.curve, measure),
            default_prior=None if lead else model.prior,
            shares=None if null else lead,
            posterior_from=partial(model.implied_posterior, measure, level) if lead else None,
            reasons={"posterior": f"the prior on {model.measure.name} piles it up at a bound"},
        )

    lead = parameter(model.measure)
    events1, n1, events2, n2 = counts
    notes = []
    if events1 + events2 in (0, n1 + n2):
        notes.append(
            "Everyone had the same outcome, so the data say little about a ratio: its posterior "
            "rests on the prior."
        )
    return Result(
        title="Two proportions",
        parameters=tuple(lead if m is model.measure else parameter(m, lead) for m in MEASURES),
        n=n1 + n2,
        details=(
            f"{event}: {labels[0]} {events1} of {n1} ({100 * events1 / n1:.3g}%), "
            f"{labels[1]} {events2} of {n2} ({100 * events2 / n2:.3g}%)",
        ),
        notes=tuple(notes),
        method=(
            f"The counts were modelled as binomial, with a {model.baseline} prior on the baseline "
            "logit. A two-sided p is twice the smaller tail of Fisher's exact test. The odds "
            "ratio has the exact conditional interval, and the risk difference and risk ratio "
            "have melded intervals, all of which agree with that test."
        ),
        references=references.CORE,
        reported=_NAMES[1:],
        joint=model.draws,
        predictive=partial(_predictive, model, labels),
        **extras,
    )


def _model(counts: Counts, settings: dict[str, Settings], null: float) -> Model:
    baseline = settings["baseline"]
    if baseline.rope or baseline.theory or baseline.side:
        raise InputError('"baseline" takes only a prior. Put rope and alternative on an effect.')
    given = [measure for measure in MEASURES if settings[measure.name].prior]
    if len(given) > 1:
        raise InputError(
            f"prior is given for both {given[0].name} and {given[1].name}, which measure one "
            "effect. Keep one, and the others follow from it."
        )
    measure = given[0] if given else LOG_ODDS_RATIO
    if null and measure is not LOG_ODDS_RATIO:
        raise InputError(f"null = {null:g} is a log odds ratio, so the prior must be on that too.")
    prior = settings[measure.name].prior or Normal(null, DEFAULT_PRIOR.scale)
    return Model(counts, measure, prior, baseline.prior or DEFAULT_BASELINE)


def _predictive(model: Model, labels: Sequence[str]) -> Predictive:
    observed = dict(zip(labels, np.array(model.counts[::2], dtype=float)[:, None], strict=True))
    return Predictive(
        observed, partial(_replicate, model, labels), {"events": partial(np.sum, axis=-1)}
    )


def _replicate(
    model: Model, labels: Sequence[str], runs: int, rng: np.random.Generator
) -> dict[str, Array]:
    draws = model.draws(runs, rng)
    return {
        label: rng.binomial(n, draws[f"proportion{place}"])[:, None].astype(float)
        for place, (label, n) in enumerate(zip(labels, model.counts[1::2], strict=True), 1)
    }
