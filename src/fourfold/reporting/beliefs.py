"""The values behind the reader's controls. The page looks them up, and computes no statistics."""

import math
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from fourfold.errors import InputError
from fourfold.inference.cells import Evidence
from fourfold.inference.parameter import Parameter
from fourfold.inference.posterior import Posterior
from fourfold.inference.result import Result
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import Range
from fourfold.numerics.scales import IDENTITY, LOG, Scale
from fourfold.plots import labels
from fourfold.plots.density import axis_name, is_ratio, trace, view_of
from fourfold.present import numbers
from fourfold.priors.base import Prior

FACTORS = (0.1, 0.15, 0.25, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 3.0, 4.0, 7.0, 10.0)
_CHANCES = (0.001, 0.01, 0.02, *(step / 20 for step in range(1, 20)), 0.98, 0.99, 0.999)
_QUANTILES = special.ndtr(np.linspace(-4.5, 4.5, 121))
_MOST_QUANTITIES = 12
_WIDTH, _HEIGHT = 1000, 200
"""The size of the drawing, as in the page's template."""


class Belief(NamedTuple):
    """The Bayesian cells under one scale of the prior."""

    factor: float
    statement: str
    log_bf10: float | None
    posterior: Posterior | None
    prior: Prior | None


def quantities(result: Result) -> list[dict[str, Any]]:
    """The controls' values for each parameter. The first one shown is one with a ROPE, if any."""
    ordered = sorted(result.parameters, key=lambda each: each.settings.rope is None)
    usable = [each for each in ordered[:_MOST_QUANTITIES] if each.evidence or each.posterior]
    return [
        _quantity(each, each.tested is result.main.tested or bool(each.rope)) for each in usable
    ]


def _quantity(parameter: Parameter, varied: bool) -> dict[str, Any]:
    evidence, posterior = parameter.evidence, parameter.posterior
    hypotheses = parameter.hypotheses if evidence else None
    stated = Belief(
        1.0,
        hypotheses[1] if hypotheses else "",
        evidence.log_bf10 if evidence else None,
        posterior,
        parameter.prior,
    )
    beliefs = [stated]
    if varied and evidence and parameter.tested.alternative:
        with suppress(InputError):
            beliefs = _along_scale(parameter, stated)
    own_chance = evidence.prior_prob_null if evidence else 0.5
    chances = sorted({*_CHANCES, own_chance})
    frame = _Frame.around(parameter, beliefs) if posterior else None
    moves = any(belief.posterior is not posterior for belief in beliefs)
    return {
        "name": labels.shorten(axis_name(parameter), 90),
        "h0": hypotheses[0] if hypotheses else "",
        "chances": [_odds(chance) for chance in chances] if evidence else [],
        "chance": chances.index(own_chance),
        "scale": [belief.factor for belief in beliefs].index(1.0),
        "fixedPosterior": len(beliefs) > 1 and not moves,
        "rope": [_finite(end) for end in parameter.settings.rope or (math.inf, math.inf)],
        "frame": frame and frame.described(parameter),
        "scales": [
            {"factor": f"× {belief.factor:g}", "h1": belief.statement}
            | _evidence(belief.log_bf10, chances)
            | (frame.drawn(belief, parameter) if frame else {})
            for belief in beliefs
        ],
    }


def _along_scale(parameter: Parameter, stated: Belief) -> list[Belief]:
    sensitivity, tested = parameter.sensitivity(), parameter.tested
    variations, settings = sensitivity.variations, tested.settings
    logs = sensitivity.at_scales(np.array(FACTORS)).log_bf10.tolist()
    side = ("", ", above the null", ", below the null")[settings.side]
    # A theory's prediction is not the prior, so varying it leaves the posterior alone.
    is_prior = not settings.theory and (tested.prior is not None and not settings.vague)
    beliefs = []
    for factor, log_bf10 in zip(FACTORS, logs, strict=True):
        prior = variations.varied(sensitivity.prior, factor)
        whole = "" if prior.label[0].isalpha() else f"{sensitivity.prior.label}, "
        statement = f"{tested.name} ~ {whole}{prior.label}{side}"
        belief = stated._replace(factor=factor, statement=statement, log_bf10=log_bf10)
        if factor == 1:
            belief = stated
        elif is_prior and parameter is tested:
            posterior = variations.curve.posterior(prior, tested.name, settings.level)
            belief = belief._replace(posterior=posterior, prior=prior)
        elif is_prior and parameter.posterior_given:
            belief = belief._replace(posterior=parameter.posterior_given(prior))
        beliefs.append(belief)
    return beliefs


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
    def around(cls, parameter: Parameter, beliefs: list[Belief]) -> "_Frame":
        near = [parameter.null, *(parameter.settings.rope or ())]
        views = np.array([view_of(each.posterior, near) for each in beliefs if each.posterior])
        scale = LOG if is_ratio(parameter.posterior) else IDENTITY
        return cls((float(views.min()), float(views.max())), scale)

    def position(self, values: Any) -> Array:
        low, high = self.scale.working(self.view)
        return (self.scale.working(values) - low) / (high - low)  # type: ignore[no-any-return]

    def described(self, parameter: Parameter) -> dict[str, Any]:
        ticks = labels.round_ticks(*self.view, log=self.scale == LOG)
        null = math.inf if parameter.null is None else float(self.position(parameter.null))
        return {
            "view": self.view,
            "log": self.scale == LOG,
            "null": null if 0 <= null <= 1 else None,
            "ticks": [[float(self.position(at)), text] for at, text in ticks.items()],
        }

    def drawn(self, belief: Belief, parameter: Parameter) -> dict[str, Any]:
        posterior, log = belief.posterior, self.scale == LOG
        assert posterior is not None
        hdi = posterior.hdi()
        pieces = [[piece.low, piece.high] for piece in hdi.pieces]
        x, y = trace(posterior, self.view, log, [posterior.mode, *np.ravel(pieces)])
        top = float(y.max()) or 1.0
        shaded = [(x >= low) & (x <= high) for low, high in pieces]
        # Dense enough that a straight line between neighbours is right to a few in 10,000.
        even = self.scale.natural(
            np.interp(np.arange(101), (0, 100), self.scale.working(self.view))
        )
        nodes = np.concatenate(
            [even, posterior.ppf(_QUANTILES), np.ravel(pieces), parameter.settings.rope or ()]
        )
        nodes = np.unique(nodes[np.isfinite(self.position(nodes))])
        prior = trace(belief.prior, self.view, log) if belief.prior else None
        return {
            "estimate": f"mode {numbers.point(posterior.mode, hdi)}, "
            f"{numbers.level(posterior.level)} HDI {numbers.interval(hdi)}",
            "hdi": pieces,
            "at": [float(f"{at:.7g}") for at in self.position(nodes)],
            "cdf": np.round(posterior.cdf(nodes), 6).tolist(),
            "curve": self._path(x, y / top),
            "shade": "".join(self._path(x[part], y[part] / top, True) for part in shaded),
            "prior": self._path(prior[0], np.minimum(prior[1] / top, 2)) if prior else "",
        }

    def _path(self, x: Array, y: Array, closed: bool = False) -> str:
        across, down = (self.position(x) * _WIDTH).round(), (_HEIGHT * (1 - 0.95 * y)).round(1)
        points = " ".join(f"{a:g},{b:g}" for a, b in zip(across, down, strict=True))
        if not points:
            return ""
        return f"M{points}V{_HEIGHT}H{across[0]:g}Z" if closed else f"M{points}"
