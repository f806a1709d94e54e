"""One mean, paired means and two means, under normal noise."""

from fourfold.analyses.means.interface import mean, paired_means, two_means
from fourfold.analyses.means.reported import from_t

__all__ = ["from_t", "mean", "paired_means", "two_means"]
