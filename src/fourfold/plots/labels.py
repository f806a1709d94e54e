"""Text that fits: wrapped, shortened or thinned until nothing overlaps."""

import math
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.text import Text
from matplotlib.ticker import (
    FixedLocator,
    FuncFormatter,
    LogFormatter,
    MaxNLocator,
    NullLocator,
    ScalarFormatter,
)

from fourfold.numerics.arrays import Array
from fourfold.numerics.scales import IDENTITY, LOG, Scale
from fourfold.plots.look import SMALL
from fourfold.present.numbers import from_log

_Map = Callable[[Array], Array]

_GLUE = "\N{NO-BREAK SPACE}"
_COMPARISON = re.compile("( (?:minus|over|against|−) )")
_SHORTEST_SIDE = 12
_UNNAMED = re.compile(r"_child\d+|_nolegend_")
_LOG_TEN = math.log(10)
_ROUND_STEPS = (1, 2, 2.5, 5, 10)
_LOG_HEADS = ((10, (1, 1.5, 2, 3, 5, 7)), (150, (1, 2, 5)), (2000, (1, 3)))
"""The ticks within each decade, for views that span less than a ratio."""


def shorten(label: object, length: int = 60) -> str:
    """One line. Each side of a comparison is cut on its own, so that the direction survives."""
    words = "".join(c if c.isprintable() or c == _GLUE else " " for c in str(label))
    words = re.sub(" +", " ", words).strip()
    parts = _COMPARISON.split(words)
    for share in range(length, _SHORTEST_SIDE - 1, -1):
        if sum(min(len(part), share) for part in parts) <= length:
            return "".join(_cut(part, share) for part in parts)
    return _cut(words, length)


def _cut(words: str, length: int) -> str:
    """Cut in the middle, since long labels often differ only at the end."""
    if len(words) <= length:
        return words
    tail = max(length // 3, 1)
    return f"{words[: length - tail - 1]}…{words[-tail:]}"


def unbroken(numbers: str) -> str:
    """Numbers with true minus signs, and no line break inside an interval or an equation."""
    glued = re.sub(r"(?<=\d,) (?=[-\d])|(?<=[=~]) | (?=[=~])", _GLUE, numbers)
    return re.sub(r"(?<![\w.])-(?=\d|inf)", "−", glued)


def wrap(label: object, width: int = 26, lines: int = 2) -> str:
    """A label in at most ``lines`` lines of ``width`` characters."""
    length = width * lines
    while len(parts := textwrap.wrap(shorten(label, length), width)) > lines:
        length -= 1
    return "\n".join(parts)


def wrap_apart(names: Iterable[object], width: int, lines: int) -> list[str]:
    """Wrapped labels. Any that differ still do: shared words go, or else they are numbered."""
    whole = [str(name) for name in names]
    short = [wrap(name, width, lines) for name in whole]
    if len(set(short)) < len(set(whole)):
        shared = set.intersection(*(set(name.split()) for name in whole))
        telling = (" ".join("…" if w in shared else w for w in name.split()) for name in whole)
        short = [wrap(re.sub("…( …)+", "…", name), width, lines) for name in telling]
    if len(set(short)) < len(set(whole)):
        return [wrap(f"{place}. {name}", width, lines) for place, name in enumerate(whole, 1)]
    return short


def label_rows(ax: Axes, names: Sequence[object], width: int = 26, lines: int = 2) -> None:
    """Name the rows at y = 0, 1, ..., from the top down."""
    ax.set_yticks(range(len(names)), wrap_apart(names, width, lines))
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)


def label_columns(ax: Axes, names: Sequence[object]) -> None:
    """Name the columns at x = 0, 1, .... Names that collide are wrapped or turned."""
    ax.set_xticks(range(len(names)), wrap_apart(names, 60, 1))
    ax.set_xlim(-0.5, len(names) - 0.5)
    _part_ticks(ax.xaxis)


def tick_height(ax: Axes) -> float:
    """The inches that wrapped or turned names under an axes take, beyond one line."""
    named = ax.axison and isinstance(ax.xaxis.get_major_locator(), FixedLocator)
    heights = [text.get_window_extent().height for text in ax.get_xticklabels()] if named else []
    return max(max(heights, default=0) / ax.figure.dpi - 1.5 * SMALL / 72, 0)


def legend(ax: Axes, columns: int = 3, title: str | None = None) -> None:
    """A legend under the x label, where it can cover nothing."""
    for line in ax.lines:
        # Matplotlib leaves out a label that starts with an underscore, even a group's name.
        if (name := str(line.get_label())).startswith("_") and not _UNNAMED.fullmatch(name):
            line.set_label(f" {name}")
    handles, names = ax.get_legend_handles_labels()
    if not handles:
        return
    names = wrap_apart(names, 36, 2)
    widths = [SMALL * (0.55 * max(map(len, name.split("\n"))) + 3.5) for name in names]
    room = ax.bbox.width * 72 / ax.figure.dpi
    count = min(columns, len(names))
    while count > 1 and sum(map(max, np.array_split(widths, count))) > room:
        count -= 1
    ax.legend(
        handles,
        names,
        title=title and shorten(title, 40),
        ncols=count,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=0,
        borderpad=0,
    )


def plain_numbers(ax: Axes) -> None:
    """Ticks that read as they are: no offset in the corner, and no typeset powers."""
    for axis in (ax.xaxis, ax.yaxis):
        formatter = axis.get_major_formatter()
        if isinstance(formatter, LogFormatter):
            axis.set_major_locator(FixedLocator(_log_ticks(*sorted(axis.get_view_interval()))))
            axis.set_minor_locator(NullLocator())
            axis.set_major_formatter(FuncFormatter(_plain))
        elif isinstance(formatter, ScalarFormatter):
            if axis.get_scale() == "function":
                bend, view = axis.get_transform(), axis.get_view_interval()
                ticks = _bent_ticks(view[0], view[1], bend.transform, bend.inverted().transform)
                axis.set_major_locator(FixedLocator(ticks))
            axis.set_major_formatter(FuncFormatter(_plain))


def round_ticks(low: float, high: float, scale: Scale) -> dict[float, str]:
    """A few round values in a range, with their text."""
    if scale == IDENTITY:
        ticks = list(MaxNLocator(6, steps=_ROUND_STEPS).tick_values(low, high))
    elif scale == LOG:
        ticks = _log_ticks(low, high)
    else:
        ticks = _bent_ticks(low, high, scale.working, scale.natural)
    texts = {float(tick): _plain(tick) for tick in ticks if low <= tick <= high}
    stride = math.ceil(sum(len(text) + 2 for text in texts.values()) / 40)
    return dict(list(texts.items())[:: max(stride, 1)])


def bayes_factor_ticks(axis: Axis) -> None:
    """Ticks for an axis of log Bayes factors, which may be too large to exponentiate."""
    low, high = sorted(end / _LOG_TEN for end in axis.get_view_interval())
    if high - low < 4.5:
        heads = (1, 3) if high - low > 1.3 else (1, 1.5, 2, 3, 5)
        nearest = math.floor(max(low, -high, 0))
        sizes = [
            power + math.log10(head) for power in range(nearest, nearest + 6) for head in heads
        ]
        ticks = sorted({sign * size for size in sizes for sign in (-1, 1)})
    else:
        ticks = list(MaxNLocator(5, integer=True).tick_values(low, high))
    axis.set_major_locator(FixedLocator([t * _LOG_TEN for t in ticks if low <= t <= high]))
    axis.set_major_formatter(FuncFormatter(_ratio))


def fit(ax: Axes) -> None:
    """Fit an axes' text to the room that the layout gave it."""
    if not ax.axison:
        for text in ax.texts:
            _wrap_to(text, ax.bbox.width)
    else:
        _wrap_to(ax.xaxis.label, ax.bbox.width)
        _wrap_to(ax.yaxis.label, ax.bbox.height)
        _part_ticks(ax.xaxis)
    _wrap_to(ax.title, ax.bbox.width)
    if (key := ax.get_legend()) and key.borderaxespad == 0:
        below = ax.xaxis.get_tightbbox()
        key.borderaxespad = 0.5 + (ax.bbox.y0 - below.y0 if below else 0) * 72 / (
            ax.figure.dpi * SMALL
        )
    for text in ax.findobj(Text):
        text.set_parse_math(False)


def _plain(value: float, _: Any = None) -> str:
    digits = f"{value:.12g}" if 1e-4 <= abs(value) < 1e12 else f"{value:.6g}"
    return digits.replace("e-0", "e-").replace("e+", "e").replace("-", "−")


def _ratio(log_value: float, _: Any = None) -> str:
    size = from_log(abs(log_value)).replace(".0e", "e")
    size = size if "e" in size else f"{float(size):g}"
    return f"1/{size}" if log_value < 0 else size


def _log_ticks(low: float, high: float) -> list[float]:
    first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
    if high / low < 3:
        ticks = list(MaxNLocator(5, steps=_ROUND_STEPS).tick_values(low, high))
    else:
        heads = next((heads for ratio, heads in _LOG_HEADS if high / low < ratio), (1,))
        stride = math.ceil((last - first) / 7)
        powers = [power for power in range(first, min(last, 307) + 1) if power % stride == 0]
        ticks = [head * 10.0**power for power in powers for head in heads]
    return [tick for tick in ticks if low <= tick <= high]


def _bent_ticks(low: float, high: float, forth: _Map, back: _Map) -> list[float]:
    """At each fifth of an unevenly spaced axis, the roundest value nearby."""
    first, last = forth(np.array([low, high])).tolist()
    places = np.linspace(first, last, 6)
    ticks = []
    for place, value in zip(places, back(places).tolist(), strict=True):
        rounded = np.array([round(value, digits) for digits in range(16)])
        near = np.abs(forth(rounded) - place) < 0.3 * (places[1] - places[0])
        ticks += rounded[near & (rounded >= low) & (rounded <= high)][:1].tolist()
    return ticks


def _wrap_to(text: Text, room: float) -> None:
    # Saved outside our style, or shown in a browser, text can come out a little wider.
    room *= 0.97
    lines = [shorten(line, 400) for line in text.get_text().splitlines()]
    text.set_text("\n".join(lines))
    width = max(map(len, lines), default=0)
    while width > 8:
        box = text.get_window_extent()
        if (taken := box.height if text.get_rotation() == 90 else box.width) <= room:
            return
        width = max(8, min(width - 1, int(width * room / taken)))
        text.set_text("\n".join(wrap(line, width, 3) for line in lines))


def _collide(axis: Axis) -> bool:
    low, high = sorted(axis.get_view_interval())
    pairs = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=False)
    boxes = [text.get_window_extent() for at, text in pairs if low <= at <= high]
    return any(left.x1 + 8 > right.x0 for left, right in pairwise(boxes))


def _part_ticks(axis: Axis) -> None:
    locator = axis.get_major_locator()
    if isinstance(locator, MaxNLocator):
        for bins in (5, 4, 3, 2, 1):
            if not _collide(axis):
                return
            locator.set_params(nbins=bins, min_n_ticks=min(bins, 2))
    elif _collide(axis):
        places, names = axis.get_majorticklocs(), [t.get_text() for t in axis.get_ticklabels()]
        if getattr(axis.get_major_formatter(), "func", None) in (_plain, _ratio):
            while _collide(axis):
                axis.set_major_locator(FixedLocator((places := places[::2]).tolist()))
            return
        longest_word = max(len(word) for name in names for word in [*name.split(), ""])
        for width in (width for width in (22, 18, 14, 11, 8) if width >= min(longest_word, 14)):
            axis.set_ticks(places, wrap_apart(names, width, 3))
            if not _collide(axis):
                return
        stride = math.ceil(len(places) * 1.4 * SMALL * axis.figure.dpi / 72 / axis.axes.bbox.width)
        kept = np.arange(0, len(places), stride)
        axis.set_ticks(places[kept], wrap_apart((names[i] for i in kept), 18, 1), rotation=90)
