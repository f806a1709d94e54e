"""The one place where users' distributions, of any kind, become priors."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fourfold.errors import InputError
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import Range, integrate
from fourfold.priors import families
from fourfold.priors.base import Prior, spell, spell_number
from fourfold.priors.derived import Mixture, Transformed, Truncated

_MOST_MASS_OUTSIDE = 1e-3
_SLIVER = 2.0**-28
_REASONABLE = {
    "location": (-1e100, 1e100),
    **dict.fromkeys(("scale", "rate"), (1e-100, 1e100)),
    **dict.fromkeys(("a", "b", "shape"), (1e-3, 1e15)),
    "df": (1e-3, 1e100),
}


@dataclass(frozen=True, eq=False)
class Foreign(Prior):
    """A prior whose density is someone else's function."""

    log_density: Callable[[Array], ArrayLike]
    name: str
    ends: Range
    points: Array
    log_total: float = 0.0
    quantile: Callable[[Array], ArrayLike] | None = None
    source: str | None = None
    """The code that made it, if that is known."""

    @property
    def label(self) -> str:
        return self.name

    @property
    def support(self) -> Range:
        return self.ends

    @property
    def landmarks(self) -> Array:
        return np.append(self.points, [edge for _, edge, _ in self._blunted_poles])

    @cached_property
    def _blunted_poles(self) -> list[tuple[float, float, float]]:
        """For each infinite density at an end: the end, a sliver's edge, and its mean log height.

        Away from zero, floats are too coarse to follow a pole, so its last sliver is made flat.
        """
        found = []
        for end, inward in zip(self.ends, (1, -1), strict=True):
            if end != 0 and math.isfinite(end):
                points = end + inward * abs(end) * _SLIVER * np.array([0.5, 1, 2])
                with np.errstate(all="ignore"):
                    logs = np.asarray(self.log_density(points))
                    powers = 1 + np.diff(logs) / np.diff(np.log(np.abs(points - end)))
                if 0 < powers[0] < 0.999 and abs(powers[0] - powers[1]) < 1e-4:
                    found.append((end, points[1], logs[1] - math.log(powers[0])))
        return found

    def logpdf(self, x: Array) -> Array:
        logs: Array = np.full(np.shape(x), -np.inf)
        inside = (x >= self.ends[0]) & (x <= self.ends[1]) & np.isfinite(x)
        for pole, edge, log_height in self._blunted_poles:
            sliver = inside & (np.abs(x - pole) < abs(edge - pole))
            logs[sliver] = log_height
            inside &= ~sliver
        if inside.any():
            logs[inside] = self.log_density(x[inside])
        logs -= self.log_total
        return logs

    def ppf(self, probability: ArrayLike) -> Array:
        if self.quantile is None:
            return super().ppf(probability)
        return np.asarray(self.quantile(np.asarray(probability, dtype=float)), dtype=float)[()]

    def __reduce__(self) -> tuple[Any, ...]:
        # Lambdas and the classes of ``make_distribution`` defeat plain pickle.
        import cloudpickle

        values = [getattr(self, field.name) for field in fields(self)]
        return _unpickle, (cloudpickle.dumps(values),)


def _unpickle(values: bytes) -> Foreign:
    import cloudpickle

    return Foreign(*cloudpickle.loads(values))


def as_prior(given: object, argument: str = "prior") -> Prior:
    """A prior from a SciPy distribution of either generation, an earlier posterior, or a prior."""
    if isinstance(given, Prior):
        return _within_reason(given, argument)
    if hasattr(given, "as_prior"):
        return as_prior(given.as_prior())
    if hasattr(given, "posterior") and hasattr(given, "evidence"):
        raise InputError(f"{argument} is a whole result. Pass its .posterior instead.")
    kinds = {kind.__name__ for kind in type(getattr(given, "dist", given)).__mro__}
    if kinds & {"rv_discrete", "DiscreteDistribution"}:
        raise InputError(
            f"{argument} is a discrete distribution. Give a continuous one; to weigh single "
            "values against each other, pass them to compare()."
        )
    if "rv_histogram" in kinds or ("rv_continuous" in kinds and hasattr(given, "dist")):
        return _within_reason(_from_frozen(given, argument), argument)
    if hasattr(given, "icdf") and hasattr(given, "logpdf") and not isinstance(given, type):
        return _from_new_style(given, argument)
    raise InputError(
        f"{argument} must be a distribution with its parameters, such as stats.norm(0, 1), "
        f"something from fourfold.priors, or an earlier posterior; got {given!r:.60}."
    )


def confine(prior: Prior, allowed: Range, argument: str, parameter: str) -> Prior:
    """Cut a prior to a parameter's range, unless that would change what it says."""
    if prior.support[0] >= allowed[0] and prior.support[1] <= allowed[1]:
        return prior
    cut = Truncated(prior, *allowed)
    outside = -math.expm1(cut.log_kept)
    if outside > _MOST_MASS_OUTSIDE:
        low, high = map(spell_number, allowed)
        raise InputError(
            f"{argument} {prior.label} puts {outside:.1%} of its mass outside the range of "
            f"{parameter}, {low} to {high}. Choose one that fits, or cut it with "
            f"fourfold.priors.truncated(prior, {low}, {high})."
        )
    return cut


def _within_reason(prior: Prior, argument: str) -> Prior:
    """Refuse parameters so extreme that the density overflows or loses all its digits."""
    for name, (least, most) in _REASONABLE.items():
        value = getattr(prior, name, None)
        if isinstance(value, float | int) and not least <= value <= most:
            raise InputError(
                f"{argument} {prior.label} is too extreme to compute with: its {name} must be "
                f"from {least:g} to {most:g}."
            )
    points = np.append(prior.landmarks, [end for end in prior.support if math.isfinite(end)])
    points = points[points != 0] if isinstance(prior, Transformed) else points
    if not (len(points) and np.ptp(points) > 1e-12 * np.abs(points).max()):
        raise InputError(
            f"{argument} {prior.label} is too extreme to compute with: it is too narrow, or too "
            "remote, for floating-point numbers. To test a single value, use compare()."
        )
    return prior


def _from_frozen(given: Any, argument: str) -> Prior:
    frozen = given if hasattr(given, "dist") else given.freeze()
    shapes = (frozen.dist.shapes or "").replace(",", " ").split()
    stated = dict(zip([*shapes, "loc", "scale"], frozen.args, strict=False)) | frozen.kwds
    family = frozen.dist.name if frozen.dist.name != "Distribution" else type(frozen.dist).__name__
    if any(np.ndim(value) for value in stated.values()):
        raise InputError(f"{argument} has arrays as its parameters. Give one distribution.")
    values = {"loc": 0.0, "scale": 1.0} | {key: float(value) for key, value in stated.items()}
    shown = [values[key] for key in shapes]
    if not shapes or "loc" in stated or "scale" in stated:
        shown += [values["loc"], values["scale"]]
    label = spell(family, *shown)
    ends = _checked_support(frozen, label, argument, all(map(math.isfinite, shown)))
    source = (
        f"stats.{family}({', '.join(map(repr, shown))})" if family == frozen.dist.name else None
    )
    return _own_family(family, values) or replace(
        _measured(frozen.logpdf, frozen.ppf, label, ends), source=source
    )


def _own_family(family: str, values: dict[str, float]) -> Prior | None:
    """Our own version, if we have one: it is faster, and its far tails do not underflow."""
    location, scale = values["loc"], values["scale"]
    symmetric: dict[str, Callable[[float, float], Prior]] = {
        "norm": families.Normal,
        "cauchy": families.Cauchy,
        "laplace": families.Laplace,
        "logistic": families.Logistic,
    }
    if family in symmetric:
        return symmetric[family](location, scale)
    if family == "t":
        return families.StudentT(location, scale, values["df"])
    if family in ("beta", "uniform"):
        return families.Beta(values.get("a", 1), values.get("b", 1), location, location + scale)
    return None


def _from_new_style(given: Any, argument: str) -> Prior:
    if hasattr(given, "components"):
        pairs = [(c, w) for c, w in zip(given.components, given.weights, strict=True) if w > 0]
        parts = tuple(as_prior(component, argument) for component, _ in pairs)
        return Mixture(parts, tuple(math.log(weight) for _, weight in pairs))
    if np.ndim(given.support()[0]):
        raise InputError(f"{argument} has arrays as its parameters. Give one distribution.")
    label = " ".join(str(given).split())
    ends = _checked_support(given, label, argument)
    if type(given).__name__ == "Normal" and type(given).__module__.startswith("scipy."):
        return families.Normal(float(given.mu), float(given.sigma))
    return _measured(given.logpdf, given.icdf, label, ends)


def _checked_support(given: Any, label: str, argument: str, finite: bool = True) -> Range:
    with np.errstate(all="ignore"):
        low, high = map(float, given.support())
    if not (finite and low < high):
        raise InputError(
            f"{argument} {label} has invalid parameters: each must be finite, and a scale or "
            "shape must be above zero."
        )
    return low, high


def _measured(
    logpdf: Callable[[Array], Array], ppf: Callable[[Array], Array], label: str, ends: Range
) -> Foreign:
    """Take landmarks from quantiles, and from more of them if those let some mass slip by."""
    for quantiles in (families.LANDMARK_QUANTILES, np.linspace(0, 1, 403)[1:-1]):
        with np.errstate(all="ignore"):
            points = np.append(ppf(quantiles), ends)
        prior = Foreign(logpdf, label, ends, np.unique(points[np.isfinite(points)]), quantile=ppf)
        if abs(integrate(prior.logpdf, prior.landmarks, ends).log) < 1e-6:
            break
    return prior
