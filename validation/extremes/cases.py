"""A case is a line of Python, so that a fault comes with its own reproduction."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from validation.extremes.exact import Exact


class Code(str):
    """Source text, which stays bare inside the repr of a dict or a list."""

    __repr__ = str.__str__


def call(function: str, *arguments: object, **options: object) -> Code:
    named = (f"{name}={value!r}" for name, value in options.items() if value is not None)
    return Code(f"{function}({', '.join([*map(repr, arguments), *named])})")


@dataclass(frozen=True)
class Case:
    code: Code
    exact: Mapping[str, Exact] = field(default_factory=dict)
    """The model of a parameter, where one has been written out independently."""
    verify: Callable[[Any], None] | None = None
    """A further check of the answer, which raises ``Fault``."""


Maker = Callable[[np.random.Generator], Case]


def pick(rng: np.random.Generator, *choices: Any) -> Any:
    return choices[rng.integers(len(choices))]


def some(rng: np.random.Generator, chance: float, *choices: Any) -> Any:
    """One of the choices with this chance, and otherwise ``None``."""
    return pick(rng, *choices) if rng.random() < chance else None


def magnitude(rng: np.random.Generator, low: float, high: float) -> float:
    """Uniform in its log, to three digits."""
    return short(math.exp(rng.uniform(math.log(low), math.log(high))))


def short(number: float) -> float:
    return float(f"{number:.3g}")


def near(number: float, width: float) -> float:
    """Rounded to about a thousandth of a width."""
    return round(float(number), 3 - math.floor(math.log10(width)))


def size(rng: np.random.Generator, least: int, most: float) -> int:
    """As often at or just above the least as anywhere else."""
    return int(pick(rng, least, least + rng.integers(6), *(magnitude(rng, least, most),) * 3))


def unit(rng: np.random.Generator) -> float:
    return pick(rng, 1.0, 1e-12, 1e12, magnitude(rng, 1e-12, 1e12))


def score(rng: np.random.Generator, most: float = 5000) -> float:
    """A t or z: nil, tiny, ordinary or huge."""
    sizes = 0.0, magnitude(rng, 1e-9, 0.1), *rng.uniform(0, 5, 3), *(magnitude(rng, 5, most),) * 3
    return short(pick(rng, *sizes) * pick(rng, -1, 1))


def count(rng: np.random.Generator, trials: int) -> int:
    """None, all, nearly either, about half, or any."""
    few = min(int(rng.integers(1, 4)), trials)
    half, anywhere = int(rng.binomial(trials, 0.5)), int(rng.integers(trials + 1))
    return pick(rng, 0, trials, few, trials - few, half, anywhere, anywhere)


def listed(values: Sequence[float]) -> list[float]:
    return np.asarray(values).tolist()
