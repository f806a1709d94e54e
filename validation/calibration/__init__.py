"""Simulation-based calibration: the truth from the prior, the data from the model."""

from validation.calibration import counts, linear, means, meta

SIMULATORS = means.SIMULATORS | counts.SIMULATORS | linear.SIMULATORS | meta.SIMULATORS
