"""Two independent proportions."""

from fourfold.analyses.two_proportions.interface import two_proportions

__all__ = ["two_proportions"]
