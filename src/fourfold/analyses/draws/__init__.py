"""Posteriors that another sampler drew."""

from fourfold.analyses.draws.interface import from_draws

__all__ = ["from_draws"]
