"""What every random-effects model supplies: the log likelihood of μ and τ."""

from typing import Protocol

from fourfold.numerics.arrays import Array, Index


class Sections(Protocol):
    """The log likelihood as a function of μ, at each of several values of τ."""

    @property
    def centre(self) -> Array:
        """Roughly, the most likely μ in each section."""

    @property
    def width(self) -> Array:
        """Roughly, its standard error."""

    def __call__(self, mu: Array, rows: Index) -> Array:
        """A row of values for each section in `rows`, at its own row of `mu` or a shared one."""


class Surface(Protocol):
    @property
    def scale(self) -> float:
        """The size of τ below which the likelihood hardly changes."""

    @property
    def reach(self) -> float:
        """A τ beyond which the likelihood only falls away."""

    @property
    def studies(self) -> int: ...

    def at(self, tau: Array) -> Sections: ...

    def exact(self, mu: Array, tau: float) -> Array:
        """The log likelihood without any interpolation that `at` may use."""
