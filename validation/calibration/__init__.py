"""Simulation-based calibration: the truth from the prior, the data from the model."""

from validation.calibration import counts, linear, means, meta

SIMULATORS = means.SIMULATORS | counts.SIMULATORS | linear.SIMULATORS | meta.SIMULATORS

_SLOW = ("anova", "contingency", "meta", "robust", "draws", "informed", "two_proportions")
COUNTS = {name: 2000 if any(word in name for word in _SLOW) else 4000 for name in SIMULATORS}
"""Data sets in a full run."""
