"""The classical analysis of complete subjects: one regression for each stratum of error."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypedDict

import numpy as np
from scipy import special

from fourfold.analyses.anova.design import Term
from fourfold.analyses.anova.subjects import Subjects
from fourfold.inference.cells import Test
from fourfold.inference.multiplicity import log_any, tail_of_each
from fourfold.numerics import noncentral_f, tails
from fourfold.numerics.arrays import Array, Index

# As a share of the outcome's variance, as when each subject's values have a fixed total.
NO_VARIANCE = 1e-24


class Stratum(NamedTuple):
    """The regression of one within term's contrasts on the groups' effects and the covariates."""

    effects: Index  # the columns of `Design.groups` that it has, before the covariates
    coefficients: Array
    root: Array  # (X'X)⁻¹ is root @ root.T
    errors: Array  # sums of squares and products
    subjects_df: int

    @property
    def df(self) -> int:
        return self.subjects_df * len(self.errors)

    @property
    def mean_square(self) -> float:
        return float(np.trace(self.errors)) / self.df

    @property
    def epsilon(self) -> float:
        """Greenhouse and Geisser's."""
        size = len(self.errors)
        ratio = np.trace(self.errors) ** 2 / (size * np.square(self.errors).sum())
        return float(np.clip(ratio, 1 / size, 1))

    @property
    def sphericity_p(self) -> float | None:
        """Mauchly's test, by the χ² approximation with its second-order term."""
        size, df = len(self.errors), self.subjects_df
        if not 1 < size <= df:
            return None
        log_w = np.linalg.slogdet(self.errors * size / np.trace(self.errors))[1]
        scaled = df - (2 * size**2 + size + 2) / (6 * size)
        cubic = 2 * size**3 + 6 * size**2 + 3 * size + 2
        weight = (size**2 - 4) * (size - 1) * cubic / (288 * (size * scaled) ** 2)
        shape = size * (size + 1) / 2 - 1
        first, second = special.chdtrc([shape, shape + 4], max(-scaled * log_w, 0))
        return min(float(first + weight * (second - first)), 1.0)


class FRow(TypedDict):
    """One test as the F table gives it. ``df``, ``df2`` and ``p`` are corrected by ``epsilon``."""

    term: str
    sum_of_squares: float
    error_sum_of_squares: float
    statistic: float
    df: float
    df2: float
    p: float
    log_p: float
    epsilon: float
    sphericity_p: float | None
    uncorrected_p: float
    partial_eta_squared: float
    eta_squared_low: float
    eta_squared_high: float
    generalised_eta_squared: float


class Source(NamedTuple):
    """One line of the type III table."""

    stratum: Stratum
    sum_of_squares: float
    df: int

    @property
    def test(self) -> Test:
        stratum = self.stratum
        f = self.sum_of_squares / self.df / stratum.mean_square
        df = self.df * stratum.epsilon, stratum.df * stratum.epsilon
        return Test(float(tails.log_f_sf(f, *df)), f, df, "F")


@dataclass(frozen=True, eq=False)
class Strata:
    subjects: Subjects

    @cached_property
    def fits(self) -> dict[Term, Stratum]:
        """Empty if the complete subjects cannot carry the model."""
        subjects, design = self.subjects, self.subjects.design
        counts = subjects.count(subjects.complete)
        if not counts.all():
            return {}
        # The groups' means and a root of the scatter within them stand in for the subjects.
        table = np.hstack([subjects.covariates, subjects.values])[subjects.complete]
        means = subjects.group_means(table, subjects.complete)
        scatter = np.linalg.qr(table - np.repeat(means, counts, axis=0), mode="r")
        between = np.sqrt(counts)[:, None] * np.hstack([design.groups.matrix, means])
        rows = np.vstack([between, np.pad(scatter, ((0, 0), (len(counts), 0)))])
        covariates = len(counts) + np.arange(subjects.covariates.shape[1])
        fits = {}
        for stratum in (term for term in design.strata if term in (0, *design.terms)):
            effects = np.flatnonzero(np.isin(design.groups.terms | stratum, (0, *design.terms)))
            x = rows[:, np.append(effects, covariates)]
            y = rows[:, -subjects.seen.shape[1] :] @ design.projection(stratum)
            df = int(counts.sum()) - x.shape[1]
            basis, triangle = np.linalg.qr(x)
            if df < 1 or np.abs(triangle.diagonal()).min() < 1e-7:
                return {}
            root = np.linalg.inv(triangle)
            residuals = y - basis @ (basis.T @ y)
            fits[stratum] = Stratum(effects, root @ basis.T @ y, root, residuals.T @ residuals, df)
        return fits

    def obstacle(self, stratum: Term) -> str | None:
        """Why a stratum has no tests."""
        if not self.fits:
            return "too few subjects have every measurement"
        if self.fits[stratum].mean_square < NO_VARIANCE:
            return "its error term has no variance"
        return None

    def source(self, term: Term) -> Source | None:
        design = self.subjects.design
        if self.obstacle(term & design.within):
            return None
        fit = self.fits[term & design.within]
        chosen = np.flatnonzero(design.groups.terms[fit.effects] == term & design.between)
        return _source(fit, chosen)

    def test(self, term: Term) -> Test | None:
        source = self.source(term)
        return source.test if source else None

    def rows(self, level: float, other_tests: int) -> list[FRow]:
        """The terms, then each covariate and its interactions with the within terms."""
        design = self.subjects.design
        sources = {design.name(term): self.source(term) for term in design.terms}
        for stratum, fit in self.fits.items():
            for index, name in enumerate(self.subjects.covariate_sds, len(fit.effects)):
                full_name = f"{name}:{design.name(stratum)}" if stratum else name
                usable = not self.obstacle(stratum)
                sources[full_name] = _source(fit, np.array([index])) if usable else None
        return [
            self._row(name, source, level, other_tests + 1)
            for name, source in sources.items()
            if source
        ]

    def _row(self, name: str, source: Source, level: float, tests: int) -> FRow:
        fit, test, squares = source.stratum, source.test, source.sum_of_squares
        assert test.statistic is not None
        df1, df2 = source.df * fit.epsilon, fit.df * fit.epsilon
        tail = tail_of_each((1 - level) / 2, tests)
        low, high = eta_squared_interval(test.statistic, df1, df2, tail)
        log_p = log_any(test.log_p, tests) if tests > 1 else test.log_p
        error = fit.mean_square * fit.df
        all_errors = math.fsum(float(np.trace(other.errors)) for other in self.fits.values())
        return {
            "term": name,
            "sum_of_squares": squares * self.subjects.scale**2,
            "error_sum_of_squares": error * self.subjects.scale**2,
            "statistic": test.statistic,
            "df": df1,
            "df2": df2,
            "p": math.exp(log_p),
            "log_p": log_p,
            "epsilon": fit.epsilon,
            "sphericity_p": fit.sphericity_p,
            "uncorrected_p": float(special.fdtrc(source.df, fit.df, test.statistic)),
            "partial_eta_squared": squares / (squares + error),
            "eta_squared_low": low,
            "eta_squared_high": high,
            "generalised_eta_squared": squares / (squares + all_errors),
        }


def eta_squared_interval(f: float, df1: float, df2: float, tail: float) -> tuple[float, float]:
    low, high = noncentral_f.interval(f, df1, df2, tail)
    return low / (low + df1 + df2 + 1), high / (high + df1 + df2 + 1)


def _source(fit: Stratum, chosen: Index) -> Source:
    root, coefficients = fit.root[chosen], fit.coefficients[chosen]
    squares = (coefficients * np.linalg.solve(root @ root.T, coefficients)).sum()
    return Source(fit, float(squares), coefficients.size)
