"""What follow-up results share: a title, a table, some remarks and a plot."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from os import PathLike
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar

from fourfold.inference.cells import Estimate, Evidence, Test
from fourfold.inference.posterior import Posterior
from fourfold.numerics.arrays import Array

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from fourfold.inference.calls import Call

Row = dict[str, object]


class View(ABC):
    # What a report traces a view to. Set by ``calls.follow_up``.
    call: "Call | None" = None
    data: Mapping[str, Array] = MappingProxyType({})
    references: tuple[str, ...] = ()

    unprinted: ClassVar[tuple[str, ...]] = ()
    """Columns that are exported but not printed."""

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def rows(self) -> list[Row]:
        """The table, unrounded. Columns that mean the same as a result's have the same names."""

    def shown_rows(self) -> list[Row]:
        """The part of the table that is printed."""
        return [{k: v for k, v in row.items() if k not in self.unprinted} for row in self.rows()]

    def remarks(self) -> list[str]:
        """Sentences printed under the table."""
        return []

    def figures(self) -> dict[str, object]:
        """Numbers outside the table that ``to_dict`` holds too."""
        return {}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows())

    def to_dict(self) -> dict[str, Any]:
        from fourfold.present.export import view_dict

        return view_dict(self)

    def plot(self, kind: str | None = None, **options: Any) -> "Figure":
        from fourfold.plots import plot

        return plot(self, kind, **options)

    def report(self, path: str | PathLike[str], title: str | None = None) -> None:
        """Write one self-contained HTML page."""
        from fourfold.reporting import report

        report(self, path, title=title)

    def __repr__(self) -> str:
        from fourfold.present.terminal import view_text

        return view_text(self)

    def _repr_html_(self) -> str:
        from fourfold.present.notebook import view_html

        return view_html(self)


def summary_row(evidence: Evidence | None, posterior: Posterior | None) -> Row:
    """The Bayesian cells as columns. A Bayes factor never travels without the others."""
    hdi = posterior.hdi() if posterior else None
    return {
        "log_bf10": evidence and evidence.log_bf10,
        "prob_null": evidence and evidence.prob_null,
        "mode": posterior and posterior.mode,
        "hdi_low": hdi and hdi.low,
        "hdi_high": hdi and hdi.high,
    }


def frequentist_row(test: Test | None, estimate: Estimate | None) -> Row:
    return {
        "estimate": estimate and estimate.value,
        "ci_low": estimate and estimate.ci.low,
        "ci_high": estimate and estimate.ci.high,
        "p": test and test.p,
        "log_p": test and test.log_p,
    }
