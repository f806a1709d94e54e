"""Figures of results, in one look."""

from fourfold.plots.dispatch import plot

__all__ = ["plot"]
