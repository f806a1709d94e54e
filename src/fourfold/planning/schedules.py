"""How many observations a study has, and when it is analysed."""

import math
from dataclasses import dataclass, replace

import numpy as np

from fourfold.errors import InputError
from fourfold.inference.intentions import Duration
from fourfold.inference.options import checked_count, checked_number
from fourfold.numerics.arrays import Index
from fourfold.planning.designs.base import Design, Sizes
from fourfold.planning.rules import When

Ratios = tuple[float, ...]
"""Each group's size over that of the first."""

MOST_LOOKS = 20_000
_MOST_PAST_A_SEARCH = 1000


@dataclass(frozen=True)
class Schedule:
    looks: tuple[Sizes, ...]
    """The size of each group at each analysis."""
    ratios: Ratios
    rule: When | None = None
    expected: tuple[float, ...] | None = None
    """Each group's mean size, if the study runs for a fixed time."""

    @classmethod
    def fixed(cls, n: int, design: Design, ratios: Ratios) -> "Schedule":
        return cls((sizes_at(n, design, ratios),), ratios)

    @property
    def is_fixed(self) -> bool:
        return self.rule is None and self.expected is None

    def sizes(self, runs: int, rng: np.random.Generator) -> Index:
        """Runs × looks × groups."""
        if self.expected is None:
            return np.broadcast_to(self.looks, (runs, *np.shape(self.looks)))
        # The first arrival is sure to come, at some share of the time; the rest are Poisson.
        total = sum(self.expected)
        waited = -np.log1p(rng.random(runs) * math.expm1(-total))
        arrived = 1 + rng.poisson(np.maximum(total - waited, 0))
        return rng.multinomial(arrived, np.divide(self.expected, total))[:, None, :]

    def up_to(self, n: int, design: Design) -> "Schedule":
        """The same kind of study with another size: its n, its most, or its expected n."""
        ratios = self.ratios
        stopping: When | Duration | None = None
        if self.rule:
            stopping = replace(self.rule, max_n=n)
        elif self.expected:
            stopping = Duration(n)
        return read_schedule(None if stopping else n, stopping, design, ratios)


def sizes_at(n: int, design: Design, ratios: Ratios) -> Sizes:
    return tuple(max(math.ceil(n * ratio - 1e-9), design.least) for ratio in ratios)


def read_ratio(ratio: object, design: Design) -> Ratios:
    checked = checked_number("ratio", ratio, (1e-4, 1e4))
    if checked != 1 and design.groups == 1:
        raise InputError(f"ratio is for a study of several groups; got {checked:g}. Leave it out.")
    return (1.0, *[checked] * (design.groups - 1))


def checked_size(name: str, n: object, design: Design) -> int:
    size = checked_count(name, n, least=design.least)
    if size > design.largest * _MOST_PAST_A_SEARCH:
        raise InputError(
            f"{name} is {size}, past the limit of {design.largest * _MOST_PAST_A_SEARCH} for this "
            "kind of study."
        )
    return size


def read_schedule(n: object, stopping: object, design: Design, ratios: Ratios) -> Schedule:
    if stopping is None:
        return _fixed(n, design, ratios)
    if not isinstance(stopping, When | Duration):
        raise InputError(
            "stopping must be fourfold.stop.when(...) or fourfold.stop.duration(...); got "
            f"{stopping!r:.60}. An intention that only changes p goes in "
            'options={"stopping": ...}.'
        )
    if n is not None:
        raise InputError("Give n or stopping, not both: the rule sets the sample size.")
    if isinstance(stopping, Duration):
        typical = checked_size("expected_n", math.ceil(stopping.expected_n), design)
        expected = tuple(stopping.expected_n * ratio for ratio in ratios)
        return Schedule((sizes_at(typical, design, ratios),), ratios, expected=expected)
    if stopping.max_n is None:
        raise InputError("A simulated study must end somewhere: give stop.when() a max_n.")
    checked_size("min_n", stopping.min_n, design)
    span = checked_size("max_n", stopping.max_n, design) - stopping.min_n
    if span // stopping.every > MOST_LOOKS:
        raise InputError(
            f"The rule looks {span // stopping.every} times, past the limit of {MOST_LOOKS}. "
            f"Give every={-(-span // 1000)} for about a thousand."
        )
    looks = stopping.looks(stopping.max_n)
    return Schedule(tuple(sizes_at(look, design, ratios) for look in looks), ratios, stopping)


def _fixed(n: object, design: Design, ratios: Ratios) -> Schedule:
    if n is None:
        raise InputError("Give n, the size of each group, or a rule as stopping.")
    n = n.tolist() if isinstance(n, np.ndarray) else n
    if not isinstance(n, tuple | list):
        return Schedule.fixed(checked_size("n", n, design), design, ratios)
    if len(n) != design.groups or set(ratios) != {1}:
        wanted = "one number" + f", or {design.groups} of them without ratio," * (design.groups > 1)
        raise InputError(f"n must be {wanted} for this study; got {n!r:.60}.")
    sizes = tuple(checked_size("n", size, design) for size in n)
    return Schedule((sizes,), tuple(size / sizes[0] for size in sizes))
