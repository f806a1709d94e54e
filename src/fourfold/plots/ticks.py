"""Round numbers along an axis, written as they are read."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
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
from fourfold.present.numbers import from_log

_Map = Callable[[Array], Array]
_LOG_TEN = math.log(10)
_ROUND_STEPS = (1, 2, 2.5, 5, 10)
_LOG_HEADS = ((10, (1, 1.5, 2, 3, 5, 7)), (150, (1, 2, 5)), (2000, (1, 3)))
"""The ticks within each decade, for views that span less than a ratio."""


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


def is_numeric(axis: Axis) -> bool:
    """Whether the ticks are numbers that were set here, and so may be thinned."""
    return getattr(axis.get_major_formatter(), "func", None) in (_plain, _ratio)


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
