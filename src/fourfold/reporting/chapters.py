"""What the report says of one result, follow-up analysis or plan."""

import base64
import math
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

import fourfold
from fourfold.analyses.anova.families import Contrasts
from fourfold.errors import InputError
from fourfold.inference.check import Check
from fourfold.inference.remarks import remarks
from fourfold.inference.result import Result
from fourfold.inference.sequence import Sequence
from fourfold.inference.view import Row, View
from fourfold.plots.data import FEWEST_POOLED
from fourfold.plots.dispatch import kinds, plot
from fourfold.plots.saving import image
from fourfold.present import layout
from fourfold.reporting.beliefs import family_quantities, quantities
from fourfold.reporting.provenance import fingerprint

_MOST_POSTERIORS = 8
_MOST_ROWS = 500
_MOST_COLUMNS = 8
_MOST_CHECKS = 12
_VALUES_SIMULATED = 10_000_000
_MOST_EXPLAINED = 40
_PIXELS_PER_INCH = 112
_READING_POSTERIORS = (
    "Each posterior is shaded over its HDI. A dashed line is the prior, where that is a proper "
    "distribution stated in the quantity's own units."
)


class Picture(NamedTuple):
    source: str
    width: int
    height: int
    description: str
    caption: str


class Table(NamedTuple):
    blocks: list[layout.TextTable]
    """A wide table is folded into several, so that it fits a printed page."""
    omitted: int


@dataclass(frozen=True)
class Section:
    title: str
    pictures: list[Picture] = field(default_factory=list)
    table: Table | None = None
    sentences: list[str] = field(default_factory=list)
    lead: str = ""
    """A line above the rest that says what it is of."""

    def __bool__(self) -> bool:
        return bool(self.pictures or self.table or self.sentences)


@dataclass(frozen=True)
class Chapter:
    title: str
    opening: list[Section]
    closing: list[Section] = field(default_factory=list)
    cells: layout.Cells | None = None
    subject: str = ""
    assumptions: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    beliefs: list[dict[str, Any]] = field(default_factory=list)
    paragraphs: dict[str, str] = field(default_factory=dict)
    references: tuple[str, ...] = ()
    call: str = ""
    fingerprint: str | None = None


def chapter(subject: Result | View) -> Chapter:
    return _of_result(subject) if isinstance(subject, Result) else _of_view(subject)


def _of_result(result: Result) -> Chapter:
    main = result.main
    others = Section(
        "The other quantities",
        table=_table(layout.other_parameters(result, main)),
        sentences=layout.other_statements(result, main),
    )
    sensitivity, varied = _follow_up("Sensitivity to the prior", result.sensitivity)
    further = result.tables().items()
    sections = [
        others,
        Section("In pictures", _captioned(result, but="data")),
        *(Section(title, table=_table(layout.frame_rows(frame))) for title, frame in further),
        Section("Prior and posterior", _posteriors(result), lead=_READING_POSTERIORS),
        varied,
        _follow_up("Does the model fit?", lambda: result.check(_runs(result)))[1],
    ]
    caption = kinds(result)["data"].caption
    return Chapter(
        result.title,
        [
            Section(
                "The data", _pictures(result, "data", caption), sentences=layout.described(result)
            )
        ],
        sections,
        layout.cells(main),
        main.label,
        layout.assumptions(main),
        _notes(result),
        quantities(result, sensitivity),
        {"Methods": _methods(result), "Results": result.text()},
        result.references,
        str(result.call or ""),
        fingerprint(result),
    )


def _of_view(view: View) -> Chapter:
    whole = _view_section("", view)
    # Only some views have a paragraph.
    text = getattr(view, "text", None)
    return Chapter(
        view.title,
        [replace(whole, pictures=[], lead="")],
        [Section("In pictures", whole.pictures)],
        beliefs=family_quantities(view.members) if isinstance(view, Contrasts) else [],
        paragraphs={"A paragraph": text()} if text else {},
        references=view.references,
        call=str(view.call or ""),
        fingerprint=fingerprint(view),
    )


def _notes(result: Result) -> list[str]:
    """The printed notes, and why the cells disagree for any other parameter with its own test."""
    said, seen = layout.notes(result, result.main), {result.main.tested}
    for other in result.parameters[1:_MOST_EXPLAINED]:
        tested = other.tested
        # An HDI misses a null on the edge of the range, such as tau = 0, whatever the data say.
        on_edge = tested.prior and tested.null in tested.prior.support
        if other.evidence and not on_edge and (other.rope or tested not in seen):
            said += [f"{other.name}: {one}" for one in remarks(other) if one not in said]
            seen.add(tested)
    return list(dict.fromkeys(said))


def _view_section(title: str, view: View) -> Section:
    view = _without_raw_values(view)
    rows, said = view.shown_rows(), view.remarks()
    if isinstance(view, Check) and len(rows) > _MOST_CHECKS:
        said = [
            f"The table holds the {_MOST_CHECKS} least expected of {len(rows)} features.",
            *said,
        ]
        rows = sorted(rows, key=itemgetter("p"))[:_MOST_CHECKS]
    return Section(title, _captioned(view), _table(rows), said, f"{view.title}.")


def _without_raw_values(view: View) -> View:
    if isinstance(view, Sequence):
        # One step's change in the estimate would give away that step's observation.
        kept: list[dict[str, Any]] = []
        steps: tuple[dict[str, Any], ...] = view.steps
        for step in reversed(steps):
            room = kept[-1]["n"] if kept else math.inf
            if FEWEST_POOLED <= step["n"] <= room - FEWEST_POOLED:
                kept.append(step)
        return replace(view, steps=tuple(kept[::-1]) or view.steps[-1:])
    if isinstance(view, Check):
        # So would the mean, SD and skew of three or four values.
        few = {name for name, band in view.bands.items() if 2 < len(band.observed) < FEWEST_POOLED}
        safe = (
            d for d in view.discrepancies if d.group not in few or d.statistic in ("mean", "SD")
        )
        return replace(view, discrepancies=tuple(safe))
    return view


def _follow_up(title: str, make: Callable[[], View]) -> tuple[View | None, Section]:
    try:
        return (view := make()), _view_section(title, view)
    except InputError as refusal:
        return None, Section(title, sentences=[f"Not available for this analysis: {refusal}"])


def _runs(result: Result) -> int:
    return min(max(_VALUES_SIMULATED // (result.n or 1), 100), 1000) if result.data else 1000


def _methods(result: Result) -> str:
    stated = layout.assumptions(result.main)
    tested = result.main.tested
    others = (each for each in result.parameters if each not in (result.main, tested))
    if priors := [f"{each.name} ~ {each.prior.label}" for each in others if each.prior]:
        stated.append(f"Further priors: {'; '.join(priors)}.")
    if result.evidence:
        stated.append(f"The prior probability of H0 was {result.evidence.prior_prob_null:.10g}.")
    software = f"The analysis was run in fourfold {fourfold.__version__}."
    return " ".join(filter(None, [result.method, *stated, software]))


def _table(rows: list[Row]) -> Table | None:
    if not rows:
        return None
    whole = layout.text_table(rows[:_MOST_ROWS])
    further = np.arange(1, len(whole.headings))
    parts = np.array_split(further, max(math.ceil(len(further) / _MOST_COLUMNS), 1))
    blocks = [
        layout.TextTable(
            [whole.headings[column] for column in (0, *part)],
            [[row[column] for column in (0, *part)] for row in whole.rows],
            [whole.numeric[column] for column in (0, *part)],
        )
        for part in parts
    ]
    return Table(blocks, max(len(rows) - _MOST_ROWS, 0))


def _posteriors(result: Result) -> list[Picture]:
    shown = [each for each in result.parameters[:_MOST_POSTERIORS] if each.posterior]
    size = (3.4, 2.9) if len(shown) > 1 else None
    return _joined(_pictures(each, "posterior", "", size=size) for each in shown)


def _captioned(subject: object, but: str = "") -> list[Picture]:
    listed = kinds(subject).items()
    return _joined(
        _pictures(subject, name, kind.caption)
        for name, kind in listed
        if kind.caption and name != but
    )


def _joined(lists: Iterable[list[Picture]]) -> list[Picture]:
    return [picture for pictures in lists for picture in pictures]


def _pictures(subject: object, kind: str, caption: str, **options: Any) -> list[Picture]:
    """The one picture, or none if that kind does not apply."""
    with suppress(InputError), warnings.catch_warnings():
        # The browser sets the text, in fonts that cover more scripts than ours.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = plot(subject, kind, **options)
        encoded = base64.b64encode(image(figure, "svg", dpi=150, live_text=True)).decode()
        width, height = (round(inches * _PIXELS_PER_INCH) for inches in figure.get_size_inches())
        words = [text for ax in figure.axes for text in (ax.get_xlabel(), ax.get_title()) if text]
        description = f"Plot of the {kind}: {'; '.join(words)}"
        return [
            Picture(f"data:image/svg+xml;base64,{encoded}", width, height, description, caption)
        ]
    return []
