"""The probability that means lie in a stated order, and the Bayes factor for that order.

The order is a region of the full model's space, so its Bayes factor against the unconstrained
model is its posterior probability over its prior probability. Given the variances each is an
orthant of a normal or t distribution, integrated one coordinate at a time on the lattice.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from fourfold.analyses.anova import wording
from fourfold.analyses.anova.design import Design
from fourfold.analyses.anova.fit import Fit
from fourfold.analyses.anova.hierarchy import Rouder
from fourfold.analyses.anova.weights import Spec, Weights, read_weights
from fourfold.errors import InputError
from fourfold.inference.view import Row, View
from fourfold.numerics import lattice, tails
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import Integral

MAX_MEANS = 12
_TOLERANCE, _STANDARD_ERRORS = 8e-4, 3
_FEWEST_POINTS, _MOST_POINTS = 2**12, 2**17


@dataclass(frozen=True, eq=False, repr=False)
class Ordering(View):
    """Under ``prior="kruschke"`` there is no prior probability and no Bayes factor."""

    fit: Fit
    means: Sequence[Weights]
    unprinted = ("bf_error",)

    def __post_init__(self) -> None:
        basis = self.fit.design.cells
        on_effects = self._steps @ basis.matrix[:, np.isin(basis.terms, self.fit.design.terms)]
        if np.linalg.matrix_rank(on_effects, tol=1e-9) < len(on_effects):
            raise InputError(
                f"In {self.statement} a mean is repeated, or follows from the others under this "
                "formula. Leave it out."
            )
        if any(abs(weights.total - self.means[0].total) > 1e-9 for weights in self.means):
            raise InputError(f"{self.statement} mixes means and differences. Order one kind.")

    @property
    def statement(self) -> str:
        labels = [weights.label for weights in self.means]
        return " < ".join(f"({label})" if " " in label else label for label in labels)

    @property
    def probability(self) -> float:
        return min(math.exp(self._posterior.log), 1.0)

    @property
    def prior_probability(self) -> float | None:
        return None if self._prior is None else math.exp(self._prior.log)

    @property
    def log_bf10(self) -> float | None:
        """For the order, against the same model with no constraint."""
        return None if self._prior is None else min(self._posterior.log, 0.0) - self._prior.log

    @property
    def error(self) -> float:
        """A bound on the numerical error of ``log_bf10``, or of the log of the probability."""
        return self._posterior.error + (self._prior.error if self._prior else 0.0)

    @property
    def title(self) -> str:
        return f"Order of mean {self.fit.trial.outcome}: {self.statement}"

    def rows(self) -> list[Row]:
        names = ("prior_probability", "probability", "log_bf10")
        return [{name: getattr(self, name) for name in names} | {"bf_error": self.error}]

    def remarks(self) -> list[str]:
        said = []
        if self.prior_probability:
            said.append(
                "BF10 is for this order against no constraint, so it cannot exceed "
                f"{1 / self.prior_probability:.3g}. Both take for granted that the means differ."
            )
        if self.error > 0.05:
            said.append("So small a probability is known only roughly.")
        return [" ".join([*said, wording.joint_posterior(self.fit)])]

    def text(self) -> str:
        """A paragraph of results for a manuscript."""
        from fourfold.present.anova import ordering_paragraph

        return ordering_paragraph(self)

    @cached_property
    def _steps(self) -> Array:
        return np.diff([weights.cells for weights in self.means], axis=0)

    @cached_property
    def _posterior(self) -> Integral:
        joint = self.fit.joint
        return _refined(self._posterior_terms, joint.sample.points.shape[1] + len(self._steps))

    @cached_property
    def _prior(self) -> Integral | None:
        if self.fit.settings.vague:
            return None
        return _refined(self._prior_terms, self.fit.joint.sample.points.shape[1] + len(self._steps))

    def _posterior_terms(self, count: int, dimensions: int) -> Array:
        joint = self.fit.joint
        sample = joint.hierarchy.sample(math.inf, count) if count > _FEWEST_POINTS else joint.sample
        centre, spread, noise = map(
            np.concatenate, zip(*joint.moments(self._steps, sample.points), strict=True)
        )
        cube = lattice.uniforms(0, len(centre), dimensions)[:, -len(self._steps) :]
        orthant = _log_orthant(centre, spread * noise[:, None, None], joint.hierarchy.df, cube)
        return orthant + sample.log_weights + math.log(len(centre))

    def _prior_terms(self, count: int, dimensions: int) -> Array:
        joint, steps = self.fit.joint, len(self._steps)
        assert isinstance(joint.hierarchy, Rouder)
        cube = lattice.uniforms(0, count, dimensions)
        spread = joint.prior_spread(self._steps, joint.hierarchy.prior_points(cube[:, :-steps]))
        return _log_orthant(np.zeros((count, steps)), spread, math.inf, cube[:, -steps:])


def read_order(design: Design, order: Spec | Sequence[Spec]) -> list[Weights]:
    """A list of cells, or a dict in which one factor lists its levels, from lowest to highest."""
    specs = order
    if isinstance(order, Mapping):
        listing = {name: levels for name, levels in order.items() if isinstance(levels, list)}
        if len(listing) == 1:
            ((name, levels),) = listing.items()
            specs = [{**order, name: level} for level in levels]
    if not (isinstance(specs, list | tuple) and 2 <= len(specs) <= MAX_MEANS):
        raise InputError(
            f"ordering takes 2 to {MAX_MEANS} means from lowest to highest: a dict in which one "
            'factor has a list of levels, such as {"arm": ["Drug", "Placebo"], "time": "Post"}, or '
            f"a list of dicts; got {order!r:.80}."
        )
    return [read_weights(design, spec) for spec in specs]


def _refined(log_terms: Callable[[int, int], Array], dimensions: int) -> Integral:
    count = _FEWEST_POINTS
    while True:
        log, error = lattice.log_mean(log_terms(count, dimensions))
        if error <= _TOLERANCE or count >= _MOST_POINTS:
            return Integral(log, _STANDARD_ERRORS * max(error, _TOLERANCE))
        count = min(4 * count, _MOST_POINTS)


def _log_orthant(centre: Array, spread: Array, df: float, cube: Array) -> Array:
    """Terms whose mean is P(every coordinate > 0): each is drawn above 0, given those before."""
    root = np.linalg.cholesky(spread + 1e-12 * spread * np.eye(centre.shape[1]))
    log_chance, drawn = np.zeros(len(centre)), np.zeros_like(centre)
    for k in range(centre.shape[1]):
        finite = math.isfinite(df)
        width = np.sqrt((df + np.square(drawn).sum(axis=1)) / (df + k)) if finite else 1.0
        margin = (centre[:, k] + (root[:, k] * drawn).sum(axis=1)) / root[:, k, k]
        log_above = tails.log_t_cdf(margin / width, df + k)
        log_chance += log_above
        if k + 1 < centre.shape[1]:
            tail = np.clip(np.exp(log_above) * cube[:, k], 1e-100, 1 - 1e-16)
            quantile = special.stdtrit(df + k, tail) if finite else special.ndtri(tail)
            drawn[:, k] = np.maximum(-width * quantile, -margin)
    return log_chance
