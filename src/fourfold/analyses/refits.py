"""Sensitivity for a Bayes factor that compares whole models, found by fitting them again."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NoReturn

from fourfold.errors import InputError
from fourfold.inference.parameter import Parameter
from fourfold.inference.result import Result
from fourfold.inference.view import Row, View, summary_row


@dataclass(frozen=True, eq=False, repr=False)
class Refits(View):
    """One parameter's Bayesian cells under each of several priors."""

    name: str
    results: Mapping[str, Result]

    @property
    def title(self) -> str:
        return f"Sensitivity of {self.name} to the prior"

    def rows(self) -> list[Row]:
        return [
            {"prior": label} | summary_row(result[self.name].evidence, result[self.name].posterior)
            for label, result in self.results.items()
        ]


@dataclass(frozen=True, eq=False, repr=False)
class Refitted(Parameter):
    """A parameter whose prior is set by the whole model, unless it is given one of its own."""

    refits: Callable[[], Mapping[str, Result]] = field(kw_only=True)
    """The analysis under other priors, by their labels."""

    def sensitivity(self) -> View:
        if self.settings.prior or self.settings.theory:
            return super().sensitivity()
        return Refits(self.name, self.refits())


def no_joint_draws(name: str, *_: object) -> NoReturn:
    """A prior on one parameter alone takes it out of the model that holds the others."""
    raise InputError(
        f"Joint draws need the default prior, and {name} has one of its own. Draw from "
        f"result[{name!r}].posterior.sample(n), or leave the prior out."
    )
