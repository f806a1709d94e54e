"""A plan in words: its heading, its remarks, and a paragraph for a preregistration."""

import re
from typing import TYPE_CHECKING

from fourfold import __version__
from fourfold.inference.result import Result
from fourfold.inference.view import Row
from fourfold.planning.criteria import (
    BayesFactor,
    NullImprobable,
    PBelow,
    RopeDecision,
    Width,
    function_name,
)
from fourfold.priors.base import spell_number

if TYPE_CHECKING:
    from fourfold.planning.plans import Plan, SampleSize

_WORTH_SHOWING = 5e-5
_SIDES = ("two-sided", "one-sided (greater)", "one-sided (less)")
_FUTURE = {
    "was": "will be",
    "were": "will be",
    "had": "will have",
    "used": "will use",
    "gave": "gives",
}


def _in_the_future(method: str) -> str:
    """An analysis describes itself as done."""
    return re.sub(rf"(?<!was )(?<!were )\b({'|'.join(_FUTURE)})\b", lambda w: _FUTURE[w[0]], method)


class Wording:
    def __init__(self, plan: "Plan", found: "SampleSize | None" = None) -> None:
        from fourfold.present import numbers

        self.numbers, self.plan, self.found = numbers, plan, found
        self.problem, self.schedule = plan.job.problem, plan.job.schedule
        self.design, self.typical = self.problem.design, self.problem.typical

    def title(self) -> str:
        partial = "PARTIAL. " if (self.found or self.plan).partial else ""
        if self.schedule.rule:
            size = f"sequential, n = {self.schedule.rule.min_n} to {self._size()}"
        elif self.schedule.expected:
            size = f"fixed duration, expecting n = {self._size()}"
        else:
            size = f"{'needs ' if self.found else ''}n = {self._size()}"
        return f"{partial}{self._analysis()}: {size}"

    def rows(self) -> list[Row]:
        rows: list[Row] = []
        for row in self.plan.rows():
            name, rate = str(row["goal"]), self.plan.rates[str(row["goal"])]
            bias = self.plan.bias_if_reached[name]
            rows.append(
                {
                    "goal": name if name == row["criterion"] else f"{name}: {row['criterion']}",
                    "probability": self._probability(name),
                    "wrong_sign": self._fault(rate.wrong_sign),
                    "misleading": self._fault(rate.misleading),
                    "bias": None if bias is None else f"{self._signed(bias)}",
                }
            )
        return rows

    def remarks(self) -> list[str]:
        said = [f"Truth: {self.design.truth.label or 'as simulated'}.", *self.design.remarks]
        said += self._assumptions()
        if self.schedule.rule:
            said.append(f"Rule: {self.schedule.rule.label}.")
        said += [*self._stability(), *self._course(), *self._bias()]
        shown = [key for row in self.rows() for key in row if row[key] is not None]
        glossary = {
            "wrong_sign": "Wrong sign: reached with the estimate on the wrong side.",
            "misleading": "Misleading: reached though the conclusion is false.",
            "bias": "Bias: of the estimate, in the studies that reach the goal.",
        }
        if terms := [meaning for key, meaning in glossary.items() if key in shown]:
            said.append(" ".join(terms))
        return [*said, self._method(), *self._troubles()]

    def paragraph(self) -> str:
        rule, size = self.schedule.rule, self._size()
        if rule:
            step = "observation" if rule.every == 1 else f"{rule.every} observations"
            goals = " or ".join(goal.label for goal in rule.goals)
            step += (
                " in the first group" if self._unequal else " per group" * (self.design.groups > 1)
            )
            said = [
                f"We will analyse the data at n = {rule.min_n}, and again after every {step}.",
                f"We will stop when {goals}, or at n = {size}.",
            ]
        elif self.schedule.expected:
            said = [f"We will collect data for a fixed time, in which we expect n = {size}."]
        else:
            said = [f"We will collect n = {size}."]
        said.append(f"The analysis will be: {self._analysis()}.")
        said += [_in_the_future(self.typical.method)] if isinstance(self.typical, Result) else []
        said += self._assumptions()
        said += [
            f"For planning we took the truth to be {self.design.truth.label or 'as simulated'}."
        ]
        said += self.design.remarks
        for name, goal in self.problem.goals.items():
            rate, probability = self.plan.rates[name], self._probability(name)
            parts = [
                f"{self._fault(share)} {words}"
                for words, share in (
                    ("with the wrong sign", rate.wrong_sign),
                    ("with a false conclusion", rate.misleading),
                )
                if share > _WORTH_SHOWING
            ]
            detail = f", which includes {' and '.join(parts)}" if parts else ""
            said.append(f"The probability of reaching {goal.label} is {probability}{detail}.")
        if self.found:
            said.append(f"This is the smallest n at which it is at least {self.found.target:g}.")
        said += [*self._stability(), *self._course(), *self._bias()]
        said += [
            self._method(),
            *self._troubles(),
            f"The plan was made with fourfold {__version__}.",
        ]
        return self.numbers.plain(" ".join(filter(None, said)))

    @property
    def _unequal(self) -> bool:
        return len(set(self.schedule.expected or self.schedule.looks[-1])) > 1

    def _analysis(self) -> str:
        if isinstance(self.typical, Result):
            return self.design.title or self.typical.title
        return function_name(self.design.analysis, "Own analysis")

    def _size(self) -> str:
        sizes = [spell_number(size) for size in self.schedule.expected or self.schedule.looks[-1]]
        if self._unequal:
            return f"{', '.join(sizes[:-1])} and {sizes[-1]}"
        return f"{sizes[0]} {self.design.unit}".strip()

    def _probability(self, name: str) -> str:
        rate = self.plan.rates[name]
        if name in self.plan.exact_goals:
            return self.numbers.probability(rate.probability)
        return f"{rate.probability:.3f} ± {max(rate.error, 0.001):.3f}"

    def _fault(self, share: float) -> str | None:
        if not share >= 0:
            return None
        return self.numbers.probability(share) if share else "0"

    def _signed(self, bias: float) -> str:
        return f"{'+' * (bias > 0)}{self.numbers.number(bias, 100 * (self.plan.bias_error or 0))}"

    def _assumptions(self) -> list[str]:
        """The hypotheses, priors, ROPEs and levels that the goals rest on."""
        said = []
        for part, claim in self.problem.claims.items():
            if claim is None:
                continue
            parameter = self.typical[claim.name]
            settings, level = parameter.settings, self.numbers.level(parameter.settings.level)
            null = spell_number(parameter.null or 0.0)
            if isinstance(part, PBelow):
                sides = f" = {null}, {_SIDES[settings.side]}" * (parameter.null is not None)
                said.append(f"p tests {claim.name}{sides}.")
                said += [f"p allows for {settings.stopping.label}."] if settings.stopping else []
                said += [f"p allows for {settings.other_tests} other tests."] * bool(
                    settings.other_tests
                )
            elif isinstance(part, BayesFactor | NullImprobable):
                if stated := parameter.hypotheses:
                    hidden = parameter.null or claim.name == "mean"
                    shared = parameter.tested is not parameter
                    meaning = f" ({claim.name} = {null})" if hidden and shared else ""
                    said.append(f"H0: {stated[0]}{meaning}. H1: {stated[1]}.")
                if isinstance(part, NullImprobable):
                    said.append(f"P(H0) = {settings.prior_prob_null:g} beforehand.")
            elif isinstance(part, Width) and part.interval == "CI":
                said.append(f"The CI's level is {level}.")
            else:
                holder = parameter.shares if parameter.shares and not parameter.prior else parameter
                prior = f", from the prior {holder.name} ~ {holder.prior}" if holder.prior else ""
                said.append(f"The HDI holds {level}{prior}.")
            if isinstance(part, RopeDecision):
                low, high = map(spell_number, claim.null)
                said.append(f"The ROPE for {claim.name} is [{low}, {high}].")
        return list(dict.fromkeys(said))

    def _stability(self) -> list[str]:
        found = self.found
        if found is None or found.partial:
            return []
        said = [f"The Monte Carlo error of n is about {max(found.n_error, 1):.0f}."] * (
            found.n_error > 0
        )
        if found.n_stable is None:
            said.append(f"At a larger n the probability falls below {found.target:g} again.")
        elif found.n_stable > found.n:
            said.append(
                f"The probability dips after that, and stays at {found.target:g} or more only "
                f"from n = {found.n_stable}."
            )
        return said

    def _course(self) -> list[str]:
        plan = self.plan
        if self.schedule.is_fixed:
            return []
        low, middle, high = map(plan.n_quantile, (0.1, 0.5, 0.9))
        said = [
            f"The final n{' of the first group' * self._unequal} has mean {plan.expected_n:.1f} "
            f"and median {middle}, and 80% of studies end between {low} and {high}."
        ]
        if self.schedule.rule:
            ends = [
                f"{self._percent(share)} at {label}" for label, share in plan.stopped_by.items()
            ]
            rest = max(1 - sum(plan.stopped_by.values()) - plan.failed / plan.runs, 0)
            said.append(
                f"Of the studies, {', '.join(ends).replace(' at ', ' stop at ', 1)}, and "
                f"{self._percent(rest)} end at the largest n with no goal of the rule reached."
            )
        return said

    def _percent(self, share: float) -> str:
        return "none" if share < 1e-12 else self.numbers.percent(share)

    def _bias(self) -> list[str]:
        plan = self.plan
        if plan.exact or plan.bias is None or plan.bias_error is None:
            return []
        error = self.numbers.number(plan.bias_error, 100 * plan.bias_error)
        focus = self.typical[self.problem.focus]
        kind = "estimate" if focus.pivot or focus.estimate else "posterior mode"
        return [
            f"Over all studies, the final {kind} of {focus.name} has a bias of "
            f"{self._signed(plan.bias)} ± {error}."
        ]

    def _method(self) -> str:
        plan = self.plan
        if plan.exact:
            return "The probabilities are exact: from sums and integrals, not from simulation."
        others = " Those without ± are exact." * bool(plan.exact_goals)
        return (
            f"The probabilities are from {plan.runs:,} simulated studies (seed {plan.job.seed}); "
            f"± is the Monte Carlo standard error.{others}"
        )

    def _troubles(self) -> list[str]:
        plan, said = self.plan, []
        if plan.failed:
            said.append(
                f"The analysis failed in {plan.failed:,} of the {plan.runs:,} studies, which count "
                f"as reaching no goal. The first reason: {plan.failures[0]}"
            )
        if self.found and self.found.partial:
            said.append("The search was interrupted, so a smaller n may do.")
        elif plan.partial:
            said.append("The simulation was interrupted: this is from the runs finished by then.")
        return said
