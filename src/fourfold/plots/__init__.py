"""Figures of results, in one look."""

from fourfold.plots.dispatch import plot
from fourfold.plots.look import house_style

__all__ = ["house_style", "plot"]
