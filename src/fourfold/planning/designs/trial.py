"""Factorial and repeated-measures trials with dropout: a term, or one contrast."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import special

from fourfold.analyses.anova import contrasts
from fourfold.analyses.anova.result import Anova
from fourfold.analyses.anova.standard_errors import Reduced
from fourfold.analyses.anova.weights import Spec, Weights, read_weights
from fourfold.analyses.samples import Summary
from fourfold.errors import InputError
from fourfold.inference.options import checked_number
from fourfold.inference.result import Result
from fourfold.numerics.arrays import Array, Index
from fourfold.planning import classical, regions
from fourfold.planning.criteria import Claim, Goal, PBelow
from fourfold.planning.designs.base import Design, Observed, Request, Sizes, Summarised, increments
from fourfold.planning.designs.layout import Layout, read_layout
from fourfold.planning.designs.means import NormalMeans, depends_on_units, running_moments
from fourfold.planning.judges import Judge, Rate
from fourfold.planning.truths import Truth, Values
from fourfold.priors.base import generator

_OF_THE_FIT = ("missing", "estimand", "prior_scale")
_ROUNDING = 1e-12


def trial_design(request: Request) -> Design:
    options = dict(request.options)
    layout, truth = read_layout(request.truth, options)
    vague = isinstance(options.get("prior"), str)
    fitting = options
    if request.contrast is not None:
        names = (*_OF_THE_FIT, *["prior"] * vague)
        fitting = {name: options.pop(name) for name in names if name in options}
    elif "error" in options:
        raise InputError("error is an option of a contrast. Give contrast too, or leave it out.")
    least = 3 + len(layout.covariates)
    noise = generator(None).standard_normal((least, layout.groups, layout.occasions + least))
    data = layout.table(noise[..., least:], noise[..., 3:least], (least,) * layout.groups)
    sample = request.analysis(layout.formula, data, **layout.keywords, **fitting)
    weights = None
    if request.contrast is not None:
        sample.contrast(request.contrast, **options)
        weights = read_weights(sample.fit.design, request.contrast)
    by_scores = (
        weights
        and options.get("error", "specific") == "specific"
        and not (vague or layout.covariates or request.reads_data or options.get("stopping"))
    )
    return (Scores if by_scores else Measurements)(
        analysis=request.analysis,
        options=layout.keywords | fitting,
        truth=truth,
        focus=contrasts.NAME if weights else None,
        groups=layout.groups,
        least=least,
        unit="per group" if layout.groups > 1 else "subjects",
        title=f"Contrast in {sample.fit.trial.outcome}, {weights.label}" if weights else "",
        remarks=_remarks(layout, request.dropout),
        layout=layout,
        sample=sample,
        dropout=request.dropout,
        spec=request.contrast,
        weights=weights,
        follow_up=options if weights else {},
    )


def _remarks(layout: Layout, dropout: float) -> tuple[str, ...]:
    said, cells, share = [], layout.cells, f"{100 * dropout:.4g}%"
    between = len(layout.levels) - len(layout.within)
    if between:
        groups = (" ".join(cell[:between]) for cell in cells[:: layout.occasions])
        said.append(f"The groups are {', '.join(groups)}.")
    if dropout and layout.within:
        order = ", ".join(" ".join(cell[between:]) for cell in cells[: layout.occasions])
        said.append(
            f"n counts those enrolled, of whom {share} leave at random, evenly between the "
            f"measurements ({order})."
        )
    elif dropout:
        said.append(f"n counts those enrolled, of whom {share} leave at random, unmeasured.")
    said += [f"{name} is normal with SD {sd:.4g}." for name, sd in layout.covariates.items()]
    return (" ".join(said),) if said else ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Trial(Design):
    """A subject's measurements are normal, with one variance in each stratum of the design."""

    layout: Layout
    sample: Anova
    """The analysis of some noise, which has the design's terms."""
    dropout: float
    spec: Spec | None
    weights: Weights | None
    follow_up: Mapping[str, Any]
    """The contrast's options."""

    @cached_property
    def staying(self) -> Array:
        """The share of subjects who are measured on each occasion."""
        return 1 - self.dropout * np.linspace(1, 0, self.layout.occasions)[::-1]

    @cached_property
    def null(self) -> float:
        return checked_number("null", self.follow_up.get("null", 0.0))

    @cached_property
    def strata(self) -> Array:
        """For each stratum, the matrix that projects a subject's measurements onto it."""
        design = self.sample.fit.design
        bases = (self._ordered(design.projection(s), within=True) for s in design.strata)
        return np.array([basis @ basis.T for basis in bases])

    @cached_property
    def scoring(self) -> tuple[Array, Array]:
        """The contrast's weights on the groups, and on a subject's measurements."""
        assert self.weights is not None
        ((groups, occasions),) = self.weights.parts
        return self._ordered(groups, within=False), self._ordered(occasions, within=True)

    def variances(self, truth: Mapping[str, Any]) -> Array:
        """Of each stratum, along the first axis."""
        design, variance = self.sample.fit.design, np.square(truth["sd"])
        if "correlation" in truth:
            gains = [self.layout.occasions - 1, *[-1] * (len(design.strata) - 1)]
            return np.array([variance * (1 + gain * truth["correlation"]) for gain in gains])
        names = {s: f"sd_subject[{design.name(s)}]" if s else "sd_subject" for s in design.strata}
        return np.array(
            [variance + design.repeats(s) * truth.get(name, 0.0) ** 2 for s, name in names.items()]
        )

    def score_sd(self, truths: Values) -> Array:
        occasions = self.scoring[1]
        return np.sqrt(self.strata @ occasions @ occasions @ self.variances(truths))

    def completed(self, given: Values) -> Values:
        means, design = np.array([given[n] for n in self.layout.means]), self.sample.fit.design

        def weighed(weights: Array, null: float = 0.0) -> Array:
            """An effect of exactly none must not be lost to rounding."""
            own = self._ordered(weights).T
            values = own @ means - null
            return np.where(np.abs(values) > _ROUNDING * (np.abs(own) @ np.abs(means)), values, 0)

        if self.weights:
            excess = weighed(self.weights.cells, self.null)
            return given | {contrasts.NAME: self.null + excess, "d": excess / self.score_sd(given)}
        effects = {}
        for term, parameter in zip(design.terms, self.sample.parameters, strict=True):
            if own := getattr(parameter, "weights", None):
                effects[parameter.name] = weighed(own.cells)
            else:
                columns = design.cells.matrix[:, design.cells.terms == term]
                effects[parameter.name] = np.linalg.norm(weighed(columns), axis=0)
        return effects | given

    def _ordered(self, rows: Array, within: bool | None = None) -> Array:
        return self.layout.ordered(self.sample.fit.design, rows, within)


@dataclass(frozen=True, eq=False, kw_only=True)
class Measurements(Trial, Observed):
    def generate(self, truth: Mapping[str, Any], sizes: Sizes, rng: np.random.Generator) -> Any:
        layout, count = self.layout, self.layout.occasions
        scores = rng.standard_normal((max(sizes), self.groups, count + 1 + len(layout.covariates)))
        noise, leaving, covariates = np.split(scores, [count, count + 1], axis=2)
        covariates = covariates * list(layout.covariates.values())
        slopes = np.array([truth[f"slope[{name}]"] for name in layout.covariates])
        values = noise @ np.tensordot(np.sqrt(self.variances(truth)), self.strata, 1)
        values += np.reshape([truth[name] for name in layout.means], (self.groups, count))
        values += (covariates @ slopes)[..., None]
        return np.where(special.ndtr(leaving) <= self.staying, values, np.nan), covariates

    def analyse(self, data: Any, sizes: Sizes) -> Any:
        values, covariates = data
        fitted: Any = self.public(self.layout.formula, self.layout.table(values, covariates, sizes))
        return fitted if self.spec is None else fitted.contrast(self.spec, **self.follow_up)

    def closed_form(self, goal: Goal, claim: Claim, typical: Result, sizes: Sizes) -> Rate | None:
        """A term's F test in the full model, unless its df are corrected for non-sphericity."""
        design = self.sample.fit.design
        if self.weights or self.dropout or self.layout.covariates or not self.truth.is_certain:
            return None
        term = design.terms[typical.names.index(claim.name)]
        stratum = term & design.within
        scoring = self._ordered(design.projection(stratum), within=True)
        plain = isinstance(goal, PBelow) and classical.is_plain(typical[claim.name].settings)
        if not plain or scoring.shape[1] > 1 or len(design.terms) < design.every:
            return None
        assert isinstance(goal, PBelow)
        truths, df = self.truths(1, generator(None)), sum(sizes) - self.groups
        means = np.reshape([truths[name] for name in self.layout.means], (self.groups, -1))
        columns = design.groups.matrix[:, design.groups.terms == term - stratum]
        rows = self._ordered(columns, within=False).T
        effects = (rows @ means @ scoring)[:, 0] * (truths[claim.name] != 0)
        variance = self.variances(truths)[design.strata.index(stratum), 0]
        noncentrality = effects @ np.linalg.solve(variance * rows / sizes @ rows.T, effects)
        if claim.centre is None:
            return classical.f_test(goal.bound, len(rows), df, float(noncentrality))
        shift = np.sign(truths[claim.name]) * math.sqrt(noncentrality)
        critical = classical.critical_t(goal.bound, df, 0)
        cdf = partial(regions.t_cdf, df=df, noncentrality=shift)
        return classical.t_test(claim, 0, critical, cdf, truths, np.ones(1))


@dataclass(frozen=True, eq=False, kw_only=True)
class Scores(Trial, Summarised):
    """A contrast of subjects' own scores, which the analysis reduces to four statistics.

    They are t, and the logs of a score's SD, of the effective size, and of the df over that.
    """

    far = NormalMeans.far

    def statistics(self, truths: Values, sizes: Index, rng: np.random.Generator) -> list[Array]:
        (groups, occasions), shape = self.scoring, (len(truths["d"]), *sizes.shape[1:])
        needed = -1 if self.options.get("missing") == "complete" else np.flatnonzero(occasions)[-1]
        for_dropout, *streams = rng.spawn(1 + self.groups)
        added = for_dropout.binomial(increments(sizes), self.staying[needed], shape)
        complete = for_dropout.binomial(added, self.staying[-1] / self.staying[needed])
        # The analysis refuses a design with an empty cell, and a group with one score.
        sound = ((added.cumsum(axis=1) > (groups != 0)) & (complete.cumsum(axis=1) > 0)).all(axis=2)
        sd, involved = self.score_sd(truths)[:, None], np.flatnonzero(groups)
        with np.errstate(all="ignore"):
            means, variances = np.swapaxes(
                [
                    running_moments(
                        streams[g].standard_normal(shape[:2]), added[..., g], streams[g]
                    )
                    for g in involved
                ],
                0,
                1,
            )
            excess = sd * (truths["d"][:, None] + np.tensordot(groups[involved], means, 1))
            counts = np.moveaxis(added.cumsum(axis=1), -1, 0)[involved]
            found = _reduce(excess, groups[involved, None, None], variances * sd**2, counts)
        return [np.where(sound, statistic, np.nan) for statistic in found]

    def points(self, statistics: list[Any], sizes: Any) -> Array:
        return np.array([*statistics, 0 * statistics[0], 0 * statistics[0]])

    def snap(self, points: Array) -> Array:
        return points

    def analyse(self, point: Array) -> Result:
        if np.isnan(point[-1]):
            raise InputError("Too few subjects of a group were left to give it a variance.")
        return self.result(point[:-2].tolist(), ())

    def result(self, statistics: list[float], sizes: Sizes) -> Result:
        assert self.weights is not None
        t, (sd, size, df_per_size) = statistics[0], map(math.exp, statistics[1:])
        se, options = sd / math.sqrt(size), dict(self.follow_up)
        reduced = Reduced(self.null + t * se, se, df_per_size * size, size, (), np.empty(0))
        own: Any = {name: options[name] for name in options.keys() - {"error", "null"}}
        fit = self.sample.fit
        return contrasts.contrast(fit, self.weights, reduced, "specific", self.null, own)

    def estimate(self, name: str, points: Array) -> Array:
        d: Array = points[0] * np.exp(-points[2] / 2)
        return d if name == "d" else self.null + d * np.exp(points[1])

    def scales(self, claim: Claim, typical: Result) -> list[float]:
        return [4.0, 1.0 if depends_on_units(claim, typical) else math.inf, 1.0, 1.5]

    def exact(self, judge: Judge, sizes: Sizes, rough: bool) -> Rate | None:
        """Without dropout, one group's scores or the difference of two is a study of means."""
        groups = self.scoring[0]
        simple = sorted(groups[groups != 0].tolist()) in ([1], [-1], [-1, 1])
        if self.dropout or not (simple and self.truth.is_certain):
            return None
        truths, involved = self.truths(1, generator(None)), np.flatnonzero(groups)
        values = {contrasts.NAME: truths[contrasts.NAME], "sd": self.score_sd(truths)}
        twin = NormalMeans(
            analysis=self._of_summaries,
            options={},
            truth=Truth({name: float(value[0]) for name, value in values.items()}),
            focus=contrasts.NAME,
            groups=len(involved),
            raw=contrasts.NAME,
            null=self.null,
        )
        own = replace(judge, design=twin, analyse=lambda point: twin.analyse(np.array(point)))
        return twin.exact(own, tuple(sizes[group] for group in involved), rough)

    def _of_summaries(self, *groups: Summary) -> Result:
        variances, counts = np.array([(group.sd**2, group.n) for group in groups]).T
        excess = groups[0].mean - self.null
        return self.result(_reduce(excess, np.ones(len(groups)), variances, counts), ())


def _reduce(excess: Any, weights: Array, variances: Array, counts: Array) -> list[Any]:
    """The statistics, from each group's scores along the first axis. The df is Satterthwaite's."""
    loads = weights**2 / counts
    variance, size = (loads * variances).sum(axis=0), 1 / loads.sum(axis=0)
    df = variance**2 / ((loads * variances) ** 2 / (counts - 1)).sum(axis=0)
    return [
        excess / np.sqrt(variance),
        np.log(variance * size) / 2,
        np.log(size),
        np.log(df / size),
    ]
