"""Factorial, repeated-measures and split-plot designs."""

from fourfold.analyses.anova.interface import anova
from fourfold.analyses.anova.reported import from_f

__all__ = ["anova", "from_f"]
