"""Studies that the user's own functions simulate and analyse."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fourfold.errors import InputError
from fourfold.inference.result import Result
from fourfold.numerics.integrals import REAL_LINE
from fourfold.planning.designs.base import Design, Observed, Request, Sizes
from fourfold.planning.truths import Truth, as_mapping, read_belief


def custom_design(request: Request) -> Design:
    if not callable(request.simulate):
        raise InputError(
            f"simulate must be a function of (n, rng, **truth); got {request.simulate!r:.60}."
        )
    if isinstance(request.truth, Result):
        truth = Truth(pilot=request.truth)
    else:
        given = as_mapping({} if request.truth is None else request.truth, "effect")
        truth = Truth({name: read_belief(value, name, REAL_LINE) for name, value in given.items()})
    return Custom(
        analysis=request.analysis,
        options=request.options,
        truth=truth,
        focus=None,
        make=request.simulate,
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class Custom(Observed):
    """``make`` returns the analysis's argument, or a tuple of them, in order of arrival."""

    make: Callable[..., Any]

    def generate(self, truth: Mapping[str, Any], sizes: Sizes, rng: np.random.Generator) -> Any:
        made = self.make(sizes[0], rng, **truth)
        return sizes[0], made if isinstance(made, tuple) else (made,)

    def analyse(self, data: Any, sizes: Sizes) -> Any:
        whole, arguments = data
        if sizes[0] < whole:
            if not any(map(_has_rows, arguments)):
                raise InputError(
                    "A sequential rule needs simulate to return the observations in their order "
                    "of arrival, and not a summary of them."
                )
            arguments = [_first_share(argument, sizes[0], whole) for argument in arguments]
        return self.public(*arguments)


def _has_rows(argument: Any) -> bool:
    return isinstance(argument, list | dict) or bool(getattr(argument, "shape", ()))


def _first_share(argument: Any, part: int, whole: int) -> Any:
    if isinstance(argument, dict):
        return {name: _first_share(column, part, whole) for name, column in argument.items()}
    return argument[: math.ceil(len(argument) * part / whole)] if _has_rows(argument) else argument
