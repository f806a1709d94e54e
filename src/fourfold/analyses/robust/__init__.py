"""Means with Student-t noise, which outliers cannot drag."""

from fourfold.analyses.robust.result import robust_result

__all__ = ["robust_result"]
