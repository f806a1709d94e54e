"""The values behind the reader's controls. The page looks them up, and computes no statistics."""

import math
from collections.abc import Mapping
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from fourfold.inference.cells import Evidence
from fourfold.inference.parameter import Parameter
from fourfold.inference.result import Result
from fourfold.inference.view import View
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import Range
from fourfold.numerics.scales import Scale
from fourfold.plots import labels
from fourfold.plots.density import axis_name, scale_of, trace, view_of
from fourfold.plots.ticks import round_ticks
from fourfold.present import numbers
from fourfold.reporting.variants import AS_STATED, Variant, variants

_CHANCES = (0.001, 0.01, 0.02, *(step / 20 for step in range(1, 20)), 0.98, 0.99, 0.999)
_QUANTILES = special.ndtr(np.linspace(-4.5, 4.5, 121))
_MOST_QUANTITIES = 12
_WIDTH, _HEIGHT = 1000, 200
"""The size of the drawing, as in the page's template."""


def quantities(result: Result, sensitivity: View | None) -> list[dict[str, Any]]:
    """The controls' values for each parameter."""
    usable = [each for each in _rope_first(result) if each.evidence or each.posterior]
    return [_quantity(each, variants(each, sensitivity)) for each in usable]


def family_quantities(members: Mapping[str, Result]) -> list[dict[str, Any]]:
    """The same for one parameter of each result in a family, such as of contrasts."""
    found = []
    for name, member in islice(members.items(), _MOST_QUANTITIES):
        each = _rope_first(member)[0]
        title = name if each is member.main else f"{name} ({each.name})"
        found.append(_quantity(each, variants(each, None)) | {"name": labels.shorten(title, 90)})
    return found


def _rope_first(result: Result) -> list[Parameter]:
    return sorted(result.parameters, key=lambda each: each.settings.rope is None)[:_MOST_QUANTITIES]


def _quantity(parameter: Parameter, scales: list[Variant]) -> dict[str, Any]:
    evidence, posterior, hypotheses = parameter.evidence, parameter.posterior, parameter.hypotheses
    own_chance = evidence.prior_prob_null if evidence else 0.5
    chances = sorted({*_CHANCES, own_chance})
    frame = _Frame.around(parameter, scales) if posterior else None
    own = next(place for place, one in enumerate(scales) if one.label.endswith(AS_STATED))
    moves = any(one.posterior is not posterior for one in scales)
    drawings = (
        [frame.drawn(one, parameter) for one in scales[: None if moves else 1]] if frame else []
    )
    return {
        "name": labels.shorten(axis_name(parameter), 90),
        "h0": hypotheses[0] if hypotheses else "",
        "chances": [_odds(chance) for chance in chances] if evidence else [],
        "chance": chances.index(own_chance),
        "scale": own,
        "rope": [_finite(end) for end in parameter.settings.rope or (math.inf, math.inf)],
        "frame": frame and frame.described(parameter),
        "scales": [
            {"label": one.label, "h1": one.statement} | _evidence(one.log_bf10, chances)
            for one in scales
        ],
        "posteriors": drawings,
    }


def _odds(chance: float) -> str:
    odds = chance / (1 - chance)
    ratio = f"{odds:.3g} to 1" if odds >= 1 else f"1 to {1 / odds:.3g}"
    return f"{chance:.10g} (odds {ratio})"


def _evidence(log_bf10: float | None, chances: list[float]) -> dict[str, Any]:
    if log_bf10 is None:
        return {}
    after = (Evidence(log_bf10, 0.0, chance).prob_null for chance in chances)
    return {"bf10": numbers.from_log(log_bf10), "probNull": list(map(numbers.probability, after))}


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


class _Frame(NamedTuple):
    """One x axis for the posteriors under all scales. Positions on it run from 0 to 1."""

    view: Range
    scale: Scale

    @classmethod
    def around(cls, parameter: Parameter, scales: list[Variant]) -> "_Frame":
        near = [parameter.null, *(parameter.settings.rope or ())]
        views = np.array([view_of(each.posterior, near) for each in scales if each.posterior])
        return cls((float(views.min()), float(views.max())), scale_of(parameter.posterior))

    @property
    def even(self) -> Array:
        """Values at each hundredth of the axis."""
        return self.scale.natural(np.linspace(*self.scale.working_range(self.view), 101))

    def keys(self, values: Array) -> list[float]:
        """What the page looks values up by: shares of the view, which need few digits."""
        low, high = self.view
        return [float(f"{share:.7g}") for share in (values - low) / (high - low)]

    def position(self, values: Any) -> Array:
        low, high = self.scale.working(self.view)
        places: Array = (self.scale.working(values) - low) / (high - low)
        return places

    def described(self, parameter: Parameter) -> dict[str, Any]:
        ticks = round_ticks(*self.view, self.scale)
        null = math.inf if parameter.null is None else float(self.position(parameter.null))
        return {
            "view": self.view,
            "at": self.keys(self.even),
            "null": null if 0 <= null <= 1 else None,
            "ticks": [[float(self.position(at)), text] for at, text in ticks.items()],
        }

    def drawn(self, variant: Variant, parameter: Parameter) -> dict[str, Any]:
        posterior, scale = variant.posterior, self.scale
        assert posterior is not None
        hdi = posterior.hdi()
        pieces = [[piece.low, piece.high] for piece in hdi.pieces]
        x, y = trace(posterior, self.view, scale, [posterior.mode, *np.ravel(pieces)])
        top = float(y.max()) or 1.0
        shaded = [(x >= low) & (x <= high) for low, high in pieces]
        # Dense enough that a straight line between neighbours is right to a few in 10,000.
        nodes = np.concatenate(
            [self.even, posterior.ppf(_QUANTILES), np.ravel(pieces), parameter.settings.rope or ()]
        )
        nodes = np.unique(nodes[np.isfinite(nodes)])
        prior = trace(variant.prior, self.view, scale) if variant.prior else None
        return {
            "estimate": f"mode {numbers.point(posterior.mode, hdi)}, "
            f"{numbers.level(posterior.level)} HDI {numbers.interval(hdi)}",
            "hdi": pieces,
            "at": self.keys(nodes),
            "cdf": np.round(posterior.cdf(nodes), 6).tolist(),
            "curve": self._path(x, y / top),
            "shade": "".join(self._path(x[part], y[part] / top, True) for part in shaded),
            "prior": self._path(prior[0], np.minimum(prior[1] / top, 2)) if prior else "",
        }

    def _path(self, x: Array, y: Array, closed: bool = False) -> str:
        across, down = (self.position(x) * _WIDTH).round(), (_HEIGHT * (1 - 0.95 * y)).round(1)
        points = " ".join(dict.fromkeys(f"{a:g},{b:g}" for a, b in zip(across, down, strict=True)))
        if not points:
            return ""
        return f"M{points}V{_HEIGHT}H{across[0]:g}Z" if closed else f"M{points}"
