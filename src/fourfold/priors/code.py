"""Priors as the Python code that makes them, unrounded, so that a call can be rerun."""

import math

from fourfold.priors import families
from fourfold.priors.adapters import Foreign
from fourfold.priors.base import Prior
from fourfold.priors.derived import Mixture, Truncated

_SCIPY_NAMES: dict[type, str] = {
    families.Normal: "norm",
    families.Cauchy: "cauchy",
    families.Laplace: "laplace",
    families.Logistic: "logistic",
}


def code_of(prior: Prior) -> str:
    """A prior that no short call gives, such as a user's own function, is named in brackets."""
    match prior:
        case families.StudentT(location, scale, df):
            return f"stats.t({df}, {location}, {scale})"
        case families.Moment(location, scale):
            return f"ff.priors.moment({scale * math.sqrt(2):.15g}, {location})"
        case families.LocationScale(location, scale) if type(prior) in _SCIPY_NAMES:
            return f"stats.{_SCIPY_NAMES[type(prior)]}({location}, {scale})"
        case families.Beta(a, b, low, high):
            return f"stats.beta({a}, {b}, {low}, {high - low})"
        case families.Gamma(shape, rate):
            return f"stats.gamma({shape}, scale={1 / rate})"
        case Truncated(whole, low, high):
            ends = [f", {k}={v}" for k, v in (("low", low), ("high", high)) if math.isfinite(v)]
            return f"ff.priors.truncated({code_of(whole)}{''.join(ends)})"
        case Mixture(parts, log_weights):
            weights = ", ".join(f"{math.exp(log):.15g}" for log in log_weights)
            return f"ff.priors.mixture([{', '.join(map(code_of, parts))}], [{weights}])"
        case Foreign(source=str(source)):
            return source
    return f"<{prior.label}>"
