"""One data set under several intentions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from fourfold.errors import InputError
from fourfold.inference.options import Options, Stopping, read_options
from fourfold.inference.parameter import Parameter
from fourfold.inference.view import Row, View, frequentist_row, summary_row
from fourfold.numerics.integrals import REAL_LINE


@dataclass(frozen=True, eq=False, repr=False)
class Intentions(View):
    parameters: Mapping[str, Parameter]

    def __getitem__(self, name: str) -> Parameter:
        return self.parameters[name]

    @property
    def title(self) -> str:
        return f"The same data under {len(self.parameters)} intentions"

    def rows(self) -> list[Row]:
        return [
            {"intention": name}
            | frequentist_row(each.test, each.estimate)
            | summary_row(each.evidence, each.posterior)
            for name, each in self.parameters.items()
        ]

    def remarks(self) -> list[str]:
        return [
            "p and the CI depend on the data that might have been collected. The Bayesian cells "
            "depend only on those that were."
        ]


def side_by_side(parameter: Parameter, intentions: Mapping[str, Any]) -> Intentions:
    """Each intention is ``None`` for a fixed n, a stopping intention, or a dict of both options."""
    if not isinstance(intentions, Mapping) or not intentions:
        raise InputError(
            "intentions() needs a dict, such as {'fixed n': None, 'timed': ff.stop.duration(24), "
            "'one of two': {'other_tests': 1}}."
        )
    varied = {}
    for name, given in intentions.items():
        alone = given is None or isinstance(given, Stopping)
        stated: Mapping[str, Any] = {"stopping": given} if alone else given
        if not isinstance(stated, Mapping) or set(stated) - {"stopping", "other_tests"}:
            raise InputError(
                f"Intention {name!r} must be None, something from fourfold.stop, or a dict of "
                f"stopping and other_tests; got {given!r:.60}."
            )
        options = Options(stopping=stated.get("stopping"), other_tests=stated.get("other_tests", 0))
        read = read_options(options, {name: REAL_LINE})[name]
        settings = replace(parameter.settings, stopping=read.stopping, other_tests=read.other_tests)
        varied[name] = replace(parameter, settings=settings)
        if varied[name].test is None:
            raise InputError(f"Intention {name!r}: {varied[name].why_not('test')}.")
    return Intentions(varied)
