"""What is shown of a result, as plain strings. The terminal, notebook and report arrange them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fourfold.inference.cells import Estimate, Interval
from fourfold.inference.parameter import Parameter
from fourfold.inference.remarks import remarks
from fourfold.inference.result import Result
from fourfold.inference.sensitivity import Sensitivity
from fourfold.inference.view import Row, frequentist_row, summary_row
from fourfold.present import numbers
from fourfold.priors.base import spell_number

if TYPE_CHECKING:
    import pandas as pd

_SIDES = {0: "two-sided", 1: "one-sided, greater", -1: "one-sided, less"}
_HEADINGS = {
    "log_bf10": "BF10",
    "log_p": "p",
    "prob_null": "P(H0)",
    "ci": "CI",
    "hdi": "HDI",
    "log_evidence": "BF against null",
}
_POINT_OF = {"ci": "estimate", "hdi": "mode"}


class Cells(NamedTuple):
    """The lines in each cell of the 2 × 2 table."""

    test: list[str]
    evidence: list[str]
    estimate: list[str]
    posterior: list[str]


class TextTable(NamedTuple):
    headings: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    """For each column, whether it is aligned to the right."""


def cells(parameter: Parameter, labels: bool = False) -> Cells:
    return Cells(
        _test(parameter), _evidence(parameter, labels), _estimate(parameter), _posterior(parameter)
    )


def assumptions(parameter: Parameter) -> list[str]:
    """The hypotheses, the priors and the intentions, as sentences."""
    settings, said = parameter.settings, []
    if parameter.evidence and (stated := parameter.hypotheses):
        said.append(f"H0: {stated[0]}. H1: {stated[1]}.")
    holder = parameter.shares if parameter.shares and not parameter.prior else parameter
    shown_as_h1 = parameter.evidence and holder.prior is parameter.tested.alternative
    if parameter.posterior and holder.prior and not shown_as_h1:
        said.append(f"Prior for the posterior: {holder.name} ~ {holder.prior.label}.")
    elif parameter.posterior and holder.prior is None and not holder.posterior_from:
        said.append(f"Prior for the posterior: flat on {holder.name}.")
    intended = [settings.stopping.label] if settings.stopping else []
    if settings.other_tests:
        intended.append(f"{settings.other_tests} other test{'s' * (settings.other_tests > 1)}")
    if intended:
        said.append(f"p and the CI allow for {' and for '.join(intended)}.")
    return said


def described(result: Result) -> list[str]:
    """The lines about the data."""
    return [*result.details, *filter(None, [dropped(result)])]


def dropped(result: Result) -> str | None:
    if result.left_out:
        reasons = "; ".join(f"{count} {reason}" for reason, count in result.left_out.items())
        return f"Rows dropped: {result.dropped} ({reasons})."
    return "Rows dropped: 0." if result.data and result.n else None


def notes(result: Result, shown: Parameter) -> list[str]:
    """The analysis's own notes, then any disagreement or conflict."""
    said = [*result.notes, *remarks(shown)]
    for other in result.parameters:
        if other.settings.prior and other not in (shown, shown.tested):
            said += [f"{other.name}: {remark}" for remark in remarks(other)]
    return said


def other_parameters(result: Result, shown: Parameter) -> list[Row]:
    """A row for each parameter but the one in the 2 × 2 table. A shared test is not repeated."""
    rows, seen = [], {shown.tested}
    for other in result.parameters:
        if other is not shown:
            repeated = other.tested in seen
            seen.add(other.tested)
            rows.append(
                {"parameter": other.name}
                | frequentist_row(None if repeated else other.test, other.estimate)
                | summary_row(None if repeated else other.evidence, other.posterior)
            )
    return rows


def other_statements(result: Result, shown: Parameter) -> list[str]:
    """The hypotheses behind the other parameters' Bayes factors, and their ROPE decisions."""
    said = []
    for other in result.parameters:
        stated = other.hypotheses if other.tested is not shown.tested and other.evidence else None
        if stated and not other.tested.statements:
            said.append(f"H0: {stated[0]}. H1: {stated[1]}.")
        if other is not shown and other.rope:
            p = other.rope.p
            twin = "" if p is None else f"; equivalence p = {_p_from(p)}"
            said.append(f"{other.name}: {', '.join(_rope(other))}{twin}.")
    return list(dict.fromkeys(said))


def frame_rows(frame: "pd.DataFrame") -> list[Row]:
    """A DataFrame's rows, with an index that means something as their first columns."""
    labelled = any(frame.index.names) or frame.index.dtype.kind not in "iu"
    records = (frame.reset_index() if labelled else frame).to_dict("records")
    return [{str(name): value for name, value in record.items()} for record in records]


def text_table(rows: Sequence[Row]) -> TextTable:
    """Rows as text: an interval's ends in one column, and logs as the numbers they stand for."""
    present = [{k: v for k, v in row.items() if not is_missing(v)} for row in rows]
    names = [name for name in _unique(rows) if any(name in row for row in present)]
    hidden = {f"{name[:-4]}_high" for name in names if name.endswith("_low")}
    hidden |= {name[4:] for name in names if name in ("log_p", "log_bf10")}
    hidden |= {point for stem, point in _POINT_OF.items() if f"{stem}_low" in names}
    names = [name for name in names if name not in hidden]
    return TextTable(
        [_heading(name, hidden & set(_unique(present))) for name in names],
        [[_entry(name, row) if name in row else "" for name in names] for row in present],
        [not any(isinstance(row.get(name), str) for row in present) for name in names],
    )


def is_missing(value: Any) -> bool:
    not_a_number = isinstance(value, float | np.floating) and math.isnan(value)
    return value is None or not_a_number or type(value).__name__ == "NAType"


def _unique(rows: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _heading(name: str, merged: set[str]) -> str:
    stem = name.removesuffix("_low")
    heading = _HEADINGS.get(stem, stem.replace("_", " "))
    return f"{_POINT_OF[stem]} [{heading}]" if _POINT_OF.get(stem) in merged else heading


def _entry(name: str, row: Mapping[str, Any]) -> str:
    value = row[name]
    if name.endswith("_low") and f"{name[:-4]}_high" in row:
        ends = Interval(value, row[f"{name[:-4]}_high"])
        centre = row.get(_POINT_OF.get(name[:-4], ""))
        return (
            numbers.interval(ends)
            if centre is None
            else numbers.with_interval(Estimate(centre, ends))
        )
    if not isinstance(value, float | np.floating):
        return numbers.plain(value)
    if name in ("log_bf10", "log_evidence"):
        return numbers.from_log(float(value))
    if name in ("p", "log_p") or name.startswith("p_"):
        return numbers.p_value(float(value)) if name == "log_p" else _p_from(float(value))
    if "prob" in name or name == "rope_mass":
        return numbers.probability(float(value))
    return numbers.number(float(value))


def _p_from(p: float) -> str:
    return numbers.p_value(math.log(p)) if p > 0 else "< 1e-300"


def _absent(parameter: Parameter, cell: str) -> list[str]:
    return [f"none: {parameter.why_not(cell)}"]


def _test(parameter: Parameter) -> list[str]:
    test = parameter.test
    if test is None:
        return _absent(parameter, "test")
    lines = [f"p = {numbers.p_value(test.log_p)}", numbers.statistic(test)]
    if parameter.null is not None and not parameter.test_from:
        lines.append(f"{_SIDES[parameter.settings.side]}, null {spell_number(parameter.null)}")
    return [line for line in lines if line]


def _evidence(parameter: Parameter, labels: bool) -> list[str]:
    evidence, tested = parameter.evidence, parameter.tested
    if evidence is None:
        return _absent(parameter, "evidence")
    lines = [
        f"BF10 = {numbers.from_log(evidence.log_bf10)}, "
        f"BF01 = {numbers.from_log(-evidence.log_bf10)}",
        f"{numbers.equals('P(H0|data)', numbers.probability(evidence.prob_null))}, "
        f"from P(H0) = {evidence.prior_prob_null:.10g}",
    ]
    if tested.curve and tested.alternative and not tested.evidence_from:
        half, twice = Sensitivity.of(tested).at_scales(np.array([0.5, 2.0])).log_bf10.tolist()
        lines.append(
            f"BF10 at half, twice the scale: {numbers.from_log(half)}, {numbers.from_log(twice)}"
        )
    return lines + [numbers.verbal_label(evidence.log_bf10)] * labels


def _estimate(parameter: Parameter) -> list[str]:
    estimate, rope = parameter.estimate, parameter.rope
    if estimate is None:
        return _absent(parameter, "estimate")
    level = numbers.level(parameter.settings.level)
    lines = [
        numbers.point(estimate.value, estimate.ci),
        f"{level} CI {numbers.interval(estimate.ci)}",
    ]
    if rope and rope.p is not None:
        kind = "non-inferiority" if math.isinf(rope.high - rope.low) else "equivalence"
        lines.append(f"{kind} p = {_p_from(rope.p)}")
    return lines


def _posterior(parameter: Parameter) -> list[str]:
    posterior = parameter.posterior
    if posterior is None:
        return _absent(parameter, "posterior")
    hdi = posterior.hdi()
    return [
        f"mode {numbers.point(posterior.mode, hdi)}",
        f"{numbers.level(posterior.level)} HDI {numbers.interval(hdi)}",
        *_rope(parameter),
    ]


def _rope(parameter: Parameter) -> list[str]:
    rope = parameter.rope
    if rope is None:
        return []
    ends = f"[{spell_number(rope.low)}, {spell_number(rope.high)}]"
    mass = f"{numbers.percent(rope.mass)} inside"
    if rope.log_bf_inside is not None:
        mass += f", BF for inside {numbers.from_log(rope.log_bf_inside)}"
    return [f"ROPE {ends}: {rope.decision}", mass]
