"""Where a plot is drawn: a new figure, or the user's own axes."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpecBase

from fourfold.errors import InputError
from fourfold.inference.options import checked_number
from fourfold.plots import labels
from fourfold.plots.look import NARROW, WIDE, dress
from fourfold.plots.saving import image
from fourfold.plots.ticks import plain_numbers

Size = tuple[float, float]
_INCHES = (0.5, 100.0)


class Plot(Figure):
    """A figure that pyplot does not hold on to, so that it needs no display and no closing."""

    def show(self, warn: bool = True) -> None:
        """Open the figure in a window."""
        from matplotlib import pyplot

        pyplot.figure(self)
        pyplot.show()

    def _repr_png_(self) -> bytes:
        return image(self, "png", dpi=120)


class Canvas:
    """A drawing function asks it once for a panel, for panels, or for a grid to fill."""

    _figure: Figure

    def __init__(self, ax: Any, size: Size | None) -> None:
        self._given: list[Axes] = [] if ax is None else np.ravel(ax).tolist()
        if not all(isinstance(given, Axes) for given in self._given):
            raise InputError(f"ax must be matplotlib axes, or a list of them; got {ax!r:.60}.")
        if size is not None and np.shape(size) != (2,):
            raise InputError(f"size must be (width, height) in inches; got {size!r:.60}.")
        self._size = None if size is None else [checked_number("size", x, _INCHES) for x in size]
        self._axes: list[Axes] = []

    def panel(self, size: Size = (NARROW, 3.0)) -> Axes:
        return self.panels(1, 1, size)[0]

    def panels(
        self, rows: int, columns: int, size: Size = (WIDE, 3.0), sharex: bool = False, **grid: Any
    ) -> list[Axes]:
        """Axes row by row. The user may give as many, or one, which is then divided."""
        if len(self._given) == rows * columns:
            self._figure = self._root()
            self._axes = self._given
            for ax in self._axes:
                dress(ax)
            return self._axes
        places = self.grid(rows, columns, size, **grid)
        for index in range(rows * columns):
            self.add(places[index], sharex=self._axes[0] if sharex and index else None)
        return self._axes

    def tiles(
        self, count: int, height: float, margin: float, widest: int = 3, wide: bool = False
    ) -> list[Axes]:
        """Panels of one kind in rows of this ``height``, with any spare places left blank."""
        columns = tile_columns(count, widest)
        rows = math.ceil(count / columns)
        width = WIDE if wide or columns > 1 else NARROW
        axes = self.panels(rows, columns, (width, margin + height * rows))
        for ax in axes[count:]:
            ax.set_axis_off()
        return axes[:count]

    def grid(self, rows: int, columns: int, size: Size, **grid: Any) -> GridSpecBase:
        """Places to pass to ``add``, for a layout that is not a plain grid."""
        if not self._given:
            width, height = self._size or size
            self._figure = Plot(figsize=(width, height), layout="constrained")
            return self._figure.add_gridspec(rows, columns, **grid)
        place = self._given[0].get_subplotspec()
        if place is None or len(self._given) > 1:
            raise InputError(
                f"This plot has {rows} by {columns} panels. Give ax= one subplot to divide."
            )
        self._figure = self._root()
        self._given[0].set_visible(False)
        return place.subgridspec(rows, columns, **grid)

    def add(self, place: Any, **options: Any) -> Axes:
        holder = self._given[0].figure if self._given else self._figure
        ax: Axes = holder.add_subplot(place, **options)
        dress(ax)
        self._axes.append(ax)
        return ax

    @property
    def height(self) -> float:
        return self._figure.get_figheight()

    def finish(self) -> Figure:
        for ax in self._axes:
            plain_numbers(ax)
        if engine := self._figure.get_layout_engine():
            engine.execute(self._figure)
        for ax in self._axes:
            labels.fit(ax)
        if not (self._given or self._size):
            self._figure.set_figheight(self.height + max(map(labels.tick_height, self._axes)))
        return self._figure

    def _root(self) -> Figure:
        figure = self._given[0].get_figure(root=True)
        assert figure is not None
        return figure


def tile_columns(count: int, widest: int = 3) -> int:
    return min(2 if count == 4 else count, widest)
