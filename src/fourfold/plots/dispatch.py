"""Which function draws which object."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from fourfold.errors import InputError
from fourfold.files.writing import FilePath, check_target
from fourfold.plots.canvas import Canvas
from fourfold.plots.look import house_style
from fourfold.plots.saving import format_of, save

_MODULES = {
    "fourfold.inference.result": "results",
    "fourfold.inference.parameter": "results",
    "fourfold.inference": "views",
    "fourfold.analyses.regression": "relations",
    "fourfold.analyses.correlation": "relations",
    "fourfold.analyses.contingency": "relations",
    "fourfold.analyses.refits": "relations",
    "fourfold.analyses.meta": "meta",
    "fourfold.analyses.anova": "anova",
    "fourfold.planning": "planning",
}
"""By where a class is defined, the module here whose ``KINDS`` lists its plots."""


@dataclass(frozen=True)
class Kind:
    draw: Callable[..., None]
    """Takes the object, a canvas and its own keyword options."""
    caption: str = ""
    """How to read the figure. A report shows each kind that has one."""


def kinds(subject: object) -> dict[str, Kind]:
    """The plots of an object. The first is its default, and a subclass's come first."""
    found: dict[str, Kind] = {}
    for base in type(subject).__mro__:
        module = next((m for home, m in _MODULES.items() if base.__module__.startswith(home)), "")
        if module:
            for name, kind in import_module(f"fourfold.plots.{module}").KINDS.get(base, {}).items():
                found.setdefault(name, kind)
    return found


def plot(subject: object, kind: str | None = None, **options: Any) -> Figure:
    """Draw a result, one of its parameters, a follow-up analysis or a plan.

    Every kind takes ``ax`` (your own axes), ``size`` (width and height in inches) and ``path``
    (a file to save, ending in .png, .svg or .pdf).

    >>> import fourfold as ff
    >>> len(plot(ff.proportion(14, 18), "posterior").axes)
    1
    """
    available = kinds(subject)
    if not available:
        raise InputError(f"A {type(subject).__name__} has no plot. Print it, or use to_frame().")
    if kind is not None and kind not in list(available):
        raise InputError(f"There is no plot {kind!r} here. The kinds are {', '.join(available)}.")
    return render(available[kind or next(iter(available))].draw, subject, **options)


def render(
    draw: Callable[..., None],
    subject: object,
    /,
    *,
    ax: Any = None,
    size: tuple[float, float] | None = None,
    path: FilePath | None = None,
    **options: Any,
) -> Figure:
    """Run a drawing function in the house style, fit its labels, and save it if asked."""
    own = list(inspect.signature(draw).parameters)[2:]
    if unknown := [name for name in options if name not in own]:
        known = ", ".join([*own, "ax", "size", "path"])
        raise InputError(f"This plot has no option {unknown[0]!r}. Its options are {known}.")
    if path is not None:
        format_of(path)
        check_target(path)
    # Labels come from the data, so a dollar sign in one is not mathematics.
    with house_style(), rc_context({"text.parse_math": False}):
        canvas = Canvas(ax, size)
        draw(subject, canvas, **options)
        figure = canvas.finish()
    if path is not None:
        save(figure, path)
    return figure
