"""What every analysis returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from fourfold.errors import InputError
from fourfold.inference.calls import Call, follow_up
from fourfold.inference.cells import Estimate, Evidence, Test
from fourfold.inference.options import checked_count
from fourfold.inference.parameter import Parameter
from fourfold.inference.posterior import Posterior
from fourfold.inference.rope import Rope
from fourfold.numerics.arrays import Array
from fourfold.priors.base import Seed, generator

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr
    from matplotlib.figure import Figure

    from fourfold.inference.check import Check, Predictive
    from fourfold.inference.comparison import Comparison
    from fourfold.inference.sensitivity import Sensitivity
    from fourfold.inference.sequence import Rule, Sequence
    from fourfold.inference.side_by_side import Intentions
    from fourfold.inference.view import View

Sampler = Callable[[int, np.random.Generator], Mapping[str, Array]]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """The four cells of each parameter. ``r["d"]`` picks one; ``r.test`` is the first one's."""

    title: str
    parameters: tuple[Parameter, ...]
    n: int | None
    """The observations used: rows, pairs or studies."""
    left_out: Mapping[str, int] = field(default_factory=dict)
    """How many rows were left out, by reason."""
    details: tuple[str, ...] = ()
    """A line or two that describe the data."""
    notes: tuple[str, ...] = ()
    reported: tuple[str, ...] = ()
    """Parameters that ``text()`` reports beside the main one."""
    method: str = ""
    """The model and the test, in sentences fit for a manuscript."""
    references: tuple[str, ...] = ()
    data: Mapping[str, Array] = field(default_factory=dict)
    """The values used, by label, to be pictured and hashed."""
    joint: Sampler | None = None
    predictive: "Callable[[], Predictive] | None" = None
    first: "Callable[[int], Result] | None" = None
    """The same analysis of the first k of ``steps`` observations."""
    steps: int = 0
    call: Call | None = None

    def __post_init__(self) -> None:
        main = self.parameters[0]
        if main.settings.stopping and main.sampling is None:
            raise InputError(
                f"stopping: {main.settings.stopping.label} does not apply to {main.name}. "
                "Leave it out for a fixed sample size."
            )

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.parameters)

    @property
    def main(self) -> Parameter:
        return self.parameters[0]

    @property
    def dropped(self) -> int:
        return sum(self.left_out.values())

    def __getitem__(self, name: str) -> Parameter:
        for parameter in self.parameters:
            if parameter.name == name:
                return parameter
        raise UnknownParameter(
            f"There is no parameter {name!r}. The parameters are {', '.join(self.names)}."
        )

    def __contains__(self, name: str) -> bool:
        return name in self.names

    @property
    def test(self) -> Test | None:
        return self.main.test

    @property
    def estimate(self) -> Estimate | None:
        return self.main.estimate

    @property
    def evidence(self) -> Evidence | None:
        return self.main.evidence

    @property
    def posterior(self) -> Posterior | None:
        return self.main.posterior

    @property
    def rope(self) -> Rope | None:
        return self.main.rope

    @follow_up
    def compare(
        self,
        hypotheses: Mapping[str, object],
        prior_probabilities: Mapping[str, float] | None = None,
    ) -> "Comparison":
        """Weigh any number of hypotheses about the main parameter."""
        return self.main.compare(hypotheses, prior_probabilities)

    @follow_up
    def sensitivity(self) -> "Sensitivity | View":
        """How the main parameter's Bayesian cells move with the prior."""
        return self.main.sensitivity()

    @follow_up
    def sequence(self, rule: "Rule | None" = None, every: int = 1) -> "Sequence":
        """The Bayes factor and HDI after each observation, and where a rule would have stopped."""
        from fourfold.inference.sequence import follow

        return follow(self, rule, every)

    @follow_up
    def check(self, runs: int = 1000, rng: Seed = None) -> "Check":
        """How well the model fits at all: the data against data simulated from the posterior."""
        from fourfold.inference.check import check

        return check(self, runs, generator(rng))

    @follow_up
    def intentions(self, intentions: Mapping[str, object]) -> "Intentions":
        """The same data under several stopping and testing intentions, side by side."""
        from fourfold.inference.side_by_side import side_by_side

        return side_by_side(self.main, intentions)

    def draws(self, n: int = 10_000, rng: Seed = None) -> "pd.DataFrame":
        """Independent draws from the joint posterior, one column for each quantity."""
        import pandas as pd

        n = checked_count("n", n, least=1)
        if self.joint:
            return pd.DataFrame(dict(self.joint(n, generator(rng))))
        if self.posterior is None:
            raise InputError(
                f"There is no posterior to draw from: {self.main.why_not('posterior')}."
            )
        return pd.DataFrame({self.main.name: self.posterior.sample(n, rng)})

    def to_arviz(self, n: int = 4000, rng: Seed = None) -> "xr.DataTree":
        """Joint draws, as four chains, in the form that ArviZ reads. Needs the arviz extra."""
        length = -(-checked_count("n", n, least=1) // 4)
        draws = self.draws(4 * length, rng)
        return as_tree({str(name): draws[name].to_numpy().reshape(4, length) for name in draws})

    def tables(self) -> "Mapping[str, pd.DataFrame]":
        """Further tables, by title, which are printed, exported and reported with the cells."""
        return {}

    def to_frame(self) -> "pd.DataFrame":
        """One row for each parameter, with the same columns for every analysis."""
        from fourfold.present.export import result_frame

        return result_frame(self)

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain JSON values."""
        from fourfold.present.export import result_dict

        return result_dict(self)

    def summary(self, parameter: str | None = None, labels: bool = False) -> str:
        """What ``print`` shows. ``labels`` adds Jeffreys's word for the Bayes factor's size."""
        from fourfold.present.terminal import result_text

        return result_text(self, parameter, labels)

    def text(self, parameter: str | None = None, labels: bool = False) -> str:
        """A paragraph of results for a manuscript."""
        from fourfold.present.prose import results_paragraph

        return results_paragraph(self, parameter, labels)

    def plot(self, kind: str | None = None, **options: Any) -> "Figure":
        """A figure: the four cells unless another kind is named."""
        from fourfold.plots import plot

        return plot(self, kind, **options)

    def report(self, path: str | PathLike[str], title: str | None = None) -> None:
        """Write one self-contained HTML page."""
        from fourfold.reporting import report

        report(self, path, title=title)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from fourfold.present.notebook import result_html

        return result_html(self)


def as_tree(chains: Mapping[str, Array]) -> "xr.DataTree":
    """Arrays of chains × draws as ArviZ holds them, with the names that it forbids changed."""
    import xarray as xr

    axes = ("chain", "draw")
    variables = {
        name.replace("/", "∕") + "_" * (name in axes): (axes, values)
        for name, values in chains.items()
    }
    coords = dict(zip(axes, map(np.arange, next(iter(chains.values())).shape), strict=True))
    return xr.DataTree.from_dict({"posterior": xr.Dataset(variables, coords)})


class UnknownParameter(InputError, KeyError):
    __str__ = InputError.__str__
