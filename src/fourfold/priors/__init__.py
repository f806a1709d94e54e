"""Priors. Any continuous SciPy distribution is one too."""

from typing import TYPE_CHECKING, Any

from fourfold.priors.base import Prior
from fourfold.priors.builders import (
    from_log_density,
    from_mode,
    from_quantiles,
    mixture,
    moment,
    truncated,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = [
    "Prior",
    "from_log_density",
    "from_mode",
    "from_quantiles",
    "mixture",
    "moment",
    "plot",
    "truncated",
]


def plot(prior: object, **options: Any) -> "Figure":
    """Draw a prior and, given ``n``, the data that it predicts, before any are collected."""
    from fourfold.plots.prior import plot_prior

    return plot_prior(prior, **options)
