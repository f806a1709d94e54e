"""How the Bayesian cells move with the prior, and where a conclusion would change."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from fourfold.errors import AccuracyError, InputError
from fourfold.inference.bounds import best_value, class_bounds
from fourfold.inference.cells import Evidence, Interval
from fourfold.inference.parameter import Parameter
from fourfold.inference.variation import Variations
from fourfold.inference.view import Row, View, summary_row
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import integrate, intersect
from fourfold.priors import families
from fourfold.priors.base import Prior
from fourfold.priors.derived import Truncated

THRESHOLDS = (0.1, 1 / 3, 1.0, 3.0, 10.0)
_FACTORS = (1 / 8, 1 / 4, 1 / 2, 1.0, 2.0, 4.0, 8.0)
_SHIFTS = (-1.0, -0.5, 0.5, 1.0)
_SEARCHED = 100.0


class ScaleCurve(NamedTuple):
    factors: Array
    """Multiples of the prior's own scale."""
    log_bf10: Array
    prob_null: Array


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity(View):
    asked: Parameter
    variations: Variations
    unprinted = ("change", "value")

    @classmethod
    def of(cls, parameter: Parameter) -> "Sensitivity":
        tested = parameter.tested
        if tested.curve is None or tested.null is None or tested.evidence_from:
            raise InputError(
                f"sensitivity() needs a likelihood and a null value, which {parameter.name} lacks."
            )
        return cls(parameter, Variations(tested.curve, tested.null, tested.settings.side))

    @property
    def parameter(self) -> Parameter:
        """The parameter whose prior is varied: d, if a raw difference has none of its own."""
        return self.asked.tested

    @cached_property
    def prior(self) -> Prior:
        """The prior under H1 before any cut to one side. Failing one, a normal to vary."""
        stated, variations = self.parameter.alternative, self.variations
        if stated is None:
            distance = abs(best_value(variations)[0] - variations.origin)
            width = max(distance, float(np.median(np.diff(np.sort(variations.landmarks)))))
            normal = families.Normal(variations.origin, width)
            return variations.unlinked(normal, normal.label + variations.link_words)
        return stated.whole if variations.side and isinstance(stated, Truncated) else stated

    def at_scales(self, factors: Array) -> ScaleCurve:
        """The evidence with the prior's scale multiplied by each factor."""
        logs = self.variations.log_bayes_factors(self.prior, np.asarray(factors, dtype=float))
        log_odds = special.logit(self.parameter.settings.prior_prob_null)
        return ScaleCurve(factors, logs, special.expit(log_odds - logs))

    @cached_property
    def curve(self) -> ScaleCurve:
        """The evidence at 100 scales, from a tenth of the prior's to ten times it."""
        return self.at_scales(np.geomspace(0.1, 10, 100))

    @cached_property
    def max_log_bf10(self) -> float:
        """The bound over all priors: that of a point on the best-fitting value."""
        return max(best_value(self.variations)[1], 0.0)

    @cached_property
    def bounds(self) -> Mapping[str, float]:
        """The largest log BF10 over each class of priors centred on the null."""
        return class_bounds(self.variations)

    @cached_property
    def flat_prior_log_bf10(self) -> float | None:
        """Equation 6 of Tendeiro and Kiers for ``effect``. It changes with the effect's units."""
        if self.parameter.name != "effect":
            return None
        variations = self.variations
        return integrate(variations.log_ratio, variations.landmarks, variations.allowed).log

    @cached_property
    def tipping_scales(self) -> Mapping[float, tuple[float, ...]]:
        """For BF10 of 1/10, 1/3, 1, 3 and 10: the multiples of the scale that give it.

        The search runs from a hundredth of the prior's scale to a hundred times it.
        """
        from scipy.interpolate import CubicSpline

        log_factors = np.linspace(-1, 1, 121) * math.log(_SEARCHED)
        logs = np.maximum(self.at_scales(np.exp(log_factors)).log_bf10, -1e15)
        spline = CubicSpline(log_factors, np.arcsinh(logs))
        return {
            threshold: tuple(
                np.exp(spline.solve(math.asinh(math.log(threshold)), extrapolate=False)).tolist()
            )
            for threshold in THRESHOLDS
        }

    @property
    def tipping_prior_prob_null(self) -> float:
        """The prior probability of the null at which the data leave it an even bet."""
        return float(special.expit(self.at_scales(np.ones(1)).log_bf10[0]))

    @cached_property
    def tipping_ropes(self) -> Mapping[str, Interval | None]:
        """ROPEs centred on the null: the widest to be rejected, and the narrowest accepted."""
        asked = self.asked
        assert asked.posterior is not None
        assert asked.curve is not None
        assert asked.null is not None
        scale, support, hdi = asked.curve.scale, asked.curve.support, asked.posterior.hdi()
        centre = float(scale.working(asked.null))
        distances = np.abs(scale.working(hdi.ends) - centre)

        def rope(half_width: float) -> Interval:
            ends = intersect((centre - half_width, centre + half_width), support)
            return Interval(*scale.natural_range(ends))

        rejected = None if asked.null in hdi else rope(distances.min())
        return {"reject": rejected, "accept": rope(distances.max())}

    @property
    def title(self) -> str:
        return f"Sensitivity to the prior on {self.parameter.name}: {self.prior.label}"

    def rows(self) -> list[Row]:
        return [dict(row) for row in self._rows]

    def figures(self) -> dict[str, object]:
        return {
            "max_log_bf10": self.max_log_bf10,
            "bounds": self.bounds,
            "flat_prior_log_bf10": self.flat_prior_log_bf10,
            "tipping_scales": {f"{bf10:.3g}": at for bf10, at in self.tipping_scales.items()},
            "tipping_prior_prob_null": self.tipping_prior_prob_null,
            "tipping_ropes": self.tipping_ropes,
        }

    def remarks(self) -> list[str]:
        from fourfold.present.prose import sensitivity_sentences

        return sensitivity_sentences(self)

    @cached_property
    def _rows(self) -> list[Row]:
        variations, prior = self.variations, self.prior
        spread, anchor = variations.spread(prior), variations.anchor(prior)
        logs = self.at_scales(np.array(_FACTORS)).log_bf10.tolist()
        rows = [self._moved("scale", f, log, f, 0.0) for f, log in zip(_FACTORS, logs, strict=True)]
        for shift in () if variations.null in prior.support else _SHIFTS:
            log_bf10 = float(variations.log_bayes_factors(prior, np.ones(1), shift * spread)[0])
            rows.append(self._moved("location", shift * spread, log_bf10, 1.0, shift * spread))
        # Each family is matched to the prior's quartiles.
        for shape in (
            families.Normal(anchor, spread / 0.6745),
            families.StudentT(anchor, spread / 0.7649, 3),
            families.Cauchy(anchor, spread),
            families.Moment(anchor, spread / 1.5382),
        ):
            log_bf10 = float(variations.stretched(shape, anchor, np.ones(1))[0])
            label = replace(shape, location=round(anchor, 12) + 0.0).label + variations.link_words
            rows.append(
                self._row("family", None, log_bf10, variations.unlinked(shape, label), True)
            )
        return [row for row in rows if row["log_bf10"] != -math.inf]

    def _moved(
        self, change: str, value: float, log_bf10: float, factor: float, shift: float
    ) -> Row:
        varied = self.variations.varied(self.prior, factor, shift)
        return self._row(change, value, log_bf10, varied, (factor, shift) != (1, 0))

    def _row(
        self, change: str, value: float | None, log_bf10: float, prior: Prior, new: bool
    ) -> Row:
        parameter, settings = self.parameter, self.parameter.settings
        # A theory's prediction is not the prior, so varying it leaves the posterior alone.
        if settings.theory or not (new or parameter.alternative is None or parameter.prior is None):
            posterior = parameter.posterior
        else:
            posterior = self.variations.curve.posterior(prior, parameter.name, settings.level)
        evidence = Evidence(log_bf10, 0.0, settings.prior_prob_null)
        try:
            summary = summary_row(evidence, posterior)
        except AccuracyError:
            # A widened prior can pile the posterior against a bound, closer than floats resolve.
            summary = summary_row(evidence, None)
        return {"change": change, "value": value, "prior": prior.label} | summary
