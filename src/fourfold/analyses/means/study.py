"""What the three analyses of means have in common once their input has been read."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from fourfold.analyses.samples import Sample
from fourfold.inference.options import Options, Settings, read_options
from fourfold.numerics.integrals import POSITIVE, REAL_LINE, Range


@dataclass(frozen=True)
class Study:
    title: str
    name: str
    """The raw effect's name: "mean" or "difference"."""
    label: str
    groups: tuple[Sample, ...]
    """One sample, which may be of paired differences, or two."""
    null: float
    options: Options
    null_sd: float | None = None
    equal_variances: bool = False
    robust: bool = False
    left_out: Mapping[str, int] = field(default_factory=dict)

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(group.n for group in self.groups)

    @property
    def two_variances(self) -> bool:
        return len(self.groups) == 2 and not self.equal_variances

    @property
    def details(self) -> tuple[str, ...]:
        return tuple(_described(group) for group in self.groups)

    def settings(self, **more: Range) -> dict[str, Settings]:
        """The options by parameter. ``more`` gives the ranges of any further parameters."""
        ranges = {self.name: REAL_LINE, "d": REAL_LINE}
        if self.name == "mean" or self.two_variances:
            ranges["sd_ratio" if self.two_variances else "sd"] = POSITIVE
        effects = (self.name, "d")
        return read_options(
            self.options, ranges | more, units=effects, one_null=effects, kruschke=True
        )

    def first(self, count: int) -> "Study":
        """The study after ``count`` observations in each group."""
        groups = tuple(group.first(count) for group in self.groups)
        return replace(self, groups=groups, options=self.options | {"stopping": None}, left_out={})


def _described(group: Sample) -> str:
    ratio = abs(group.mean) / group.sd if group.sd else 0.0
    digits = max(4, min(15, 4 + math.ceil(math.log10(ratio + 1e-9))))
    sd = f"{group.sd:.0f}" if 1e3 < group.sd < 1e15 else f"{group.sd:.4g}"
    return f"{group.label}: n = {group.n}, mean {group.mean:.{digits}g}, SD {sd}"
