"""Text that fits: wrapped, shortened or thinned until nothing overlaps."""

import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.text import Text
from matplotlib.ticker import (
    FixedLocator,
    MaxNLocator,
)

from fourfold.plots.look import SMALL
from fourfold.plots.ticks import is_numeric

_GLUE = "\N{NO-BREAK SPACE}"
_COMPARISON = re.compile("( (?:minus|over|against|−) )")
_SHORTEST_SIDE = 12
_UNNAMED = re.compile(r"_child\d+|_nolegend_")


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
        if is_numeric(axis):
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
