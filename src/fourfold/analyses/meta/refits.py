"""The analysis done again: on other sets of studies, or under other priors."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fourfold.analyses.columns import numbers
from fourfold.analyses.meta.analysis import Analysis
from fourfold.analyses.meta.fit import Fit
from fourfold.errors import AccuracyError, InputError
from fourfold.inference.cells import Evidence
from fourfold.inference.options import checked_count
from fourfold.inference.parameter import Parameter
from fourfold.inference.view import Row, View, frequentist_row, summary_row
from fourfold.numerics.arrays import Index
from fourfold.numerics.scales import Linear
from fourfold.priors.base import Prior
from fourfold.priors.derived import Transformed, Truncated
from fourfold.priors.families import Cauchy, Normal

MOST_REFITS = 500
_MU_FACTORS = (0.5, 1.0, 2.0)
_TAU_FACTORS = (0.25, 0.5, 1.0, 2.0, 4.0)


@dataclass(frozen=True, eq=False, repr=False)
class Refits(View):
    """The cells of μ, with the mode of τ, for several sets of studies."""

    heading: str
    mu: Parameter
    """From all the studies."""
    found: tuple[Row, ...]
    unprinted = ("n", "prob_null", "tau_mode")

    @property
    def title(self) -> str:
        return f"{self.heading}: mu ({self.mu.label})"

    def rows(self) -> list[Row]:
        return [dict(row) for row in self.found]


def cumulative(analysis: Analysis, mu: Parameter, by: Any, every: int) -> Refits:
    count, every = len(analysis.studies), checked_count("every", every, least=1)
    keys = np.arange(count) if by is None else numbers(by, "by")
    if (complete := analysis.studies.complete) is not None and len(keys) == len(complete):
        keys = keys[complete]
    if len(keys) != count or np.isnan(keys).any():
        raise InputError(
            f"by must give a number for each of the {count} studies that were analysed; got "
            f"{np.isfinite(keys).sum()} numbers in {len(keys)} values."
        )
    order = np.argsort(keys, kind="stable")
    ends = [end for end in (*range(every, count, every), count) if end > 1]
    if len(ends) > MOST_REFITS:
        raise InputError(
            f"cumulative() would fit {len(ends)} models, past the limit of {MOST_REFITS}. Give "
            f"every={-(-count // 100)} for about a hundred."
        )
    sets = ((order[end - 1], order[:end]) for end in ends)
    return Refits("Cumulative meta-analysis", mu, _refitted(analysis, "up_to", sets))


def leave_one_out(analysis: Analysis, mu: Parameter) -> Refits:
    count = len(analysis.studies)
    if not 3 <= count <= MOST_REFITS:
        raise InputError(f"leave_one_out() takes 3 to {MOST_REFITS} studies; there are {count}.")
    sets = ((row, np.delete(np.arange(count), row)) for row in range(count))
    return Refits("Leaving out one study at a time", mu, _refitted(analysis, "without", sets))


def _refitted(analysis: Analysis, key: str, sets: Iterable[tuple[int, Index]]) -> tuple[Row, ...]:
    found = []
    for named, rows in sets:
        part = analysis.of(rows)
        try:
            mu = part.parameters()[0]
        except AccuracyError:
            raise
        except InputError:
            # A few studies may not be enough for the moderators.
            continue
        row: Row = {key: analysis.studies.labels[named], "n": len(rows)}
        row |= frequentist_row(mu.test, mu.estimate) | summary_row(mu.evidence, mu.posterior)
        found.append(row | {"tau_mode": part.fit.tau.mode})
    return tuple(found)


@dataclass(frozen=True, eq=False, repr=False)
class PriorGrid(View):
    """The Bayesian cells of μ as the priors of μ and of τ both vary."""

    mu: Parameter
    found: tuple[Row, ...]
    priors: tuple[Prior | None, Prior]

    @classmethod
    def of(cls, mu: Parameter, fit: Fit) -> "PriorGrid":
        tau_priors = {f"× {f:g}": _stretched(fit.tau_prior, f, 0.0) for f in _TAU_FACTORS}
        median = fit.tau_prior.median
        tau_priors["half-normal"] = Truncated(Normal(0, median / 0.6745), 0, np.inf)
        tau_priors["half-Cauchy"] = Truncated(Cauchy(0, median), 0, np.inf)
        found, null = [], fit.anchors[0]
        for name, tau_prior in tau_priors.items():
            curve = replace(fit, tau_prior=tau_prior).unchecked_mu_curve
            for factor in _MU_FACTORS if mu.prior else (1.0,):
                prior = mu.prior and _stretched(mu.prior, factor, mu.prior.median)
                settings = replace(mu.settings, prior=prior)
                if theory := settings.theory:
                    settings = replace(settings, theory=_stretched(theory, factor, theory.median))
                alternative, evidence = replace(mu, settings=settings).alternative, None
                posterior = curve.posterior(prior, "mu", fit.level)
                if alternative:
                    own = posterior if alternative is prior else None
                    log_bf10 = curve.log_bayes_factor(alternative, null, own).log
                    evidence = Evidence(log_bf10, fit.error, settings.prior_prob_null)
                row: Row = {"tau_prior": name, "mu_prior": f"× {factor:g}"}
                found.append(row | summary_row(evidence, posterior))
        return cls(mu, tuple(found), (fit.mu_prior, fit.tau_prior))

    @property
    def title(self) -> str:
        return f"Sensitivity of mu ({self.mu.label}) to both priors"

    def rows(self) -> list[Row]:
        return [dict(row) for row in self.found]

    def remarks(self) -> list[str]:
        return [
            f"A factor multiplies the scale of the prior: mu ~ {self.priors[0] or 'flat'}, tau ~ "
            f"{self.priors[1]}. The half-normal and half-Cauchy have the same median as the latter."
        ]


def _stretched(prior: Prior, factor: float, fixed_point: float) -> Prior:
    scale = Linear(fixed_point * (1 - factor), factor)
    return prior if factor == 1 else Transformed(prior, scale, f"{prior} × {factor:g}")
