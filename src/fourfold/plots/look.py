"""The colours and lines that every figure shares."""

from contextlib import AbstractContextManager
from typing import Any

import matplotlib
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.rcsetup import cycler

# Okabe and Ito's colours, which stay apart under each common form of colour blindness.
BLUE = "#0072B2"
VERMILION = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
COLOURS = (BLUE, VERMILION, GREEN, "#CC79A7", ORANGE, "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
DASHES = ("-", "--", "-.", ":")
INK = "#222222"
GREY = "#6B6B6B"
PALE = "#D9D9D9"

BAYESIAN, FREQUENTIST, ROPE, PRIOR, DATA = BLUE, VERMILION, ORANGE, GREY, GREY

WIDE, NARROW = 6.8, 4.4
"""Figure widths in inches: a journal's page, and a single panel."""
SMALL = 8.0
"""The font size of ticks, legends and notes."""

_SETTINGS: dict[str, Any] = {
    "font.size": 9,
    "text.color": INK,
    # Hinting would make the width of a label depend on the resolution.
    "text.hinting": "no_hinting",
    "axes.titlesize": 9,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.labelsize": SMALL,
    "ytick.labelsize": SMALL,
    "axes.prop_cycle": cycler(color=COLOURS),
    "lines.linewidth": 1.5,
    "lines.markersize": 5,
    "legend.fontsize": SMALL,
    "legend.title_fontsize": SMALL,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "figure.constrained_layout.w_pad": 0.09,
    "figure.constrained_layout.h_pad": 0.06,
    "figure.titlesize": 10,
    "figure.labelsize": 9,
}


def house_style() -> AbstractContextManager[None]:
    """Fourfold's look for the length of a ``with`` block, so that your own panels can match.

    Your choice of font stays, so that labels in other scripts can be drawn.

    >>> with house_style():
    ...     matplotlib.rcParams["axes.spines.top"]
    False
    """
    fonts = {key: matplotlib.rcParams[key] for key in ("font.sans-serif", "font.serif")}
    family = {"font.family": [*matplotlib.rcParams["font.family"], "DejaVu Sans"]}
    return style.context(["default", _SETTINGS | fonts | family])


def dress(ax: Axes) -> None:
    """Set on the axes itself, since ticks are made again at each drawing, outside our style."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=SMALL, color=GREY, labelcolor=INK, length=3)


def series(index: int) -> dict[str, Any]:
    """Keywords for one of several lines, which differ in grey print too."""
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}


def hide_y_axis(ax: Axes) -> None:
    ax.set_yticks([])
    ax.spines["left"].set_visible(False)


def mark_null(ax: Axes, value: float, label: str | None = None) -> None:
    ax.axvline(value, color=INK, linewidth=0.8, linestyle=":", label=label)


def mark_rope(ax: Axes, low: float, high: float) -> None:
    """Shade the part of a ROPE that is in view. Call it once the x limits are final."""
    left, right = ax.get_xlim()
    if low < right and high > left:
        span = max(low, left), min(high, right)
        ax.axvspan(*span, color=ROPE, alpha=0.25, linewidth=0.5, zorder=0, label="ROPE")
    ax.set_xlim(left, right)
