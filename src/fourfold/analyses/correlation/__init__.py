"""Pearson's correlation: from data, from a reported r, given covariates, or for every pair."""

from fourfold.analyses.correlation.interface import correlation, from_r
from fourfold.analyses.correlation.matrix import CorrelationMatrix, correlation_matrix

__all__ = ["CorrelationMatrix", "correlation", "correlation_matrix", "from_r"]
