"""Chains as a result: the posterior cell of each quantity, with its Monte Carlo errors."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from fourfold.analyses import references
from fourfold.analyses.draws.contrasts import Contrast, combined
from fourfold.analyses.draws.diagnostics import (
    Diagnostics,
    diagnose,
    error_of_mean,
    error_of_quantile,
)
from fourfold.analyses.draws.posterior import DrawnPosterior
from fourfold.analyses.draws.reading import Chains, require_finite
from fourfold.errors import InputError
from fourfold.inference.calls import follow_up
from fourfold.inference.cells import Interval
from fourfold.inference.options import Options, checked_number, read_options
from fourfold.inference.parameter import Parameter
from fourfold.inference.result import Result, as_tree
from fourfold.inference.rope import decide
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import REAL_LINE
from fourfold.priors.base import Seed

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

_LARGEST_TIE = 0.05
_MOST_IN_TEXT = 6
_REASONS = {
    "test": "draws hold no sampling distribution",
    "estimate": "draws hold no sampling distribution",
    "evidence": "draws cannot give the density at a null value reliably",
}
_VEHTARI = (
    "Vehtari, A., Gelman, A., Simpson, D., Carpenter, B., & Bürkner, P.-C. (2021). "
    "Rank-normalization, folding, and localization: An improved R-hat for assessing convergence "
    "of MCMC. Bayesian Analysis, 16, 667–718."
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DrawsResult(Result):
    """The result of ``from_draws``. ``data`` holds the chains of the quantities reported."""

    chains: Chains
    """Every quantity that was passed, reported or not."""
    convergence: Mapping[str, Diagnostics]

    @property
    def diagnostics(self) -> "pd.DataFrame":
        """R-hat, effective sizes and Monte Carlo standard errors, a row for each quantity."""
        import pandas as pd

        return pd.DataFrame(self._rows, index=pd.Index(self.names, name="parameter"))

    def tables(self) -> "Mapping[str, pd.DataFrame]":
        return {"Convergence and Monte Carlo standard errors": self.diagnostics}

    @follow_up
    def contrast(
        self, of: Contrast, *, null: float = 0.0, rope: Any = None, level: float | None = None
    ) -> "DrawsResult":
        """A weighted sum of quantities, taken draw by draw, and checked for convergence.

        A pair is first minus second, and a dict gives weights. A list stands for its mean, and so
        does a pattern such as ``"cell[drug, *]"``.

        >>> import numpy as np, fourfold as ff
        >>> a, b, c = np.random.default_rng(1).normal([[3], [1], [2]], 0.2, (3, 4000))
        >>> r = ff.from_draws({"a": a, "b": b, "c": c}).contrast(("a", ["b", "c"]), rope=(-1, 1))
        >>> r.main.label, round(r.posterior.median, 1), r.rope.decision
        ('a − mean(b, c)', 1.5, 'reject')
        """
        label, values = combined(self.chains, of)
        options: Options = {"rope": rope, "level": self.main.settings.level}
        options |= {} if level is None else {"level": level}
        return draws_result(self.chains, {"contrast": values}, null, options, label=label)

    def to_arviz(self, n: int = 4000, rng: Seed = None) -> "xr.DataTree":
        """The chains as they came, whatever ``n``: new draws of them would hide their errors."""
        return as_tree(self.data)

    @cached_property
    def _rows(self) -> list[dict[str, float | None]]:
        rows = []
        for parameter in self.parameters:
            chains, found = self.data[parameter.name], self.convergence[parameter.name]
            row: dict[str, float | None] = {
                "r_hat": found.r_hat,
                "ess_bulk": round(found.ess_bulk),
                "ess_tail": round(found.ess_tail),
                "mcse_mean": error_of_mean(chains),
                "mcse_hdi": max(_hdi_errors(parameter, chains)),
            }
            if rope := parameter.settings.rope:
                row["mcse_rope"] = error_of_mean((chains >= rope[0]) & (chains <= rope[1]))
            rows.append(row)
        return rows


def is_continuous(chains: Array) -> bool:
    return bool(np.unique(chains, return_counts=True)[1].max() <= _LARGEST_TIE * chains.size + 1)


def draws_result(
    chains: Chains,
    shown: Mapping[str, Array],
    null: float | None,
    options: Options,
    notes: Sequence[str] = (),
    label: str | None = None,
) -> DrawsResult:
    """The result for the ``shown`` quantities, each of which must have converged."""
    settings = read_options(options, dict.fromkeys(shown, REAL_LINE))
    convergence = {name: _checked(label or name, values) for name, values in shown.items()}
    main, *others = (
        Parameter(
            name,
            label or name,
            settings[name],
            posterior_from=partial(
                DrawnPosterior.of, values, convergence[name].ess_bulk, name, settings[name].level
            ),
            reasons=_REASONS,
        )
        for name, values in shown.items()
    )
    parameters = replace(main, null=None if null is None else checked_number("null", null)), *others
    count, length = chains.shape
    r_hat = max(found.r_hat for found in convergence.values())
    size = min(min(found.ess_bulk, found.ess_tail) for found in convergence.values())
    return DrawsResult(
        title="Posterior draws",
        parameters=parameters,
        n=None,
        details=(
            f"{count} chain{'s' * (count > 1)} of {length} draws",
            f"R-hat at most {r_hat:.3f}, effective size at least {size:.0f}",
        ),
        notes=(*notes, *_cautions(chains, parameters, shown)),
        method=(
            "The posterior was summarised from draws. Convergence was judged by rank-normalised "
            "split R-hat and by the bulk and tail effective sample sizes (Vehtari et al., 2021)."
        ),
        references=(references.KRUSCHKE_LIDDELL, _VEHTARI),
        reported=tuple(shown)[1:_MOST_IN_TEXT],
        data=shown,
        joint=partial(_resampled, shown),
        chains=chains,
        convergence=convergence,
    )


def _checked(name: str, chains: Array) -> Diagnostics:
    require_finite(name, chains)
    found = diagnose(name, chains)
    if not is_continuous(chains):
        raise InputError(
            f"{name} is constant or discrete: over {_LARGEST_TIE:.0%} of its draws share one "
            "value, so it has no density and no HDI. Count its values instead."
        )
    if len({chain.tobytes() for chain in chains}) < len(chains):
        raise InputError(
            f"Two chains of {name} are identical, so they cannot show convergence. Give each "
            "chain a seed of its own."
        )
    return found


def _hdi_errors(parameter: Parameter, chains: Array) -> list[float]:
    assert parameter.posterior is not None
    return [error_of_quantile(chains, end) for end in parameter.posterior.hdi().ends]


def _cautions(
    chains: Chains, parameters: Sequence[Parameter], shown: Mapping[str, Array]
) -> Iterator[str]:
    if chains.divergent:
        yield (
            f"The sampler diverged in {chains.divergent} of its draws, so it may have missed part "
            "of the posterior."
        )
    for parameter in parameters:
        if (rope := parameter.rope) and parameter.posterior:
            ends = np.reshape(parameter.posterior.hdi().ends, (-1, 2))
            errors = np.reshape(_hdi_errors(parameter, shown[parameter.name]), ends.shape)
            margins = errors * [-2, 2]
            moved = (Interval.joining((ends + side * margins).tolist()) for side in (-1, 1))
            if any(decide(hdi, rope.low, rope.high) != rope.decision for hdi in moved):
                yield (
                    f"The HDI of {parameter.label} ends within two Monte Carlo errors of the "
                    "ROPE's end, so another run could change the decision. Draw more."
                )


def _resampled(
    shown: Mapping[str, Array], count: int, rng: np.random.Generator
) -> dict[str, Array]:
    """Whole draws, none of them twice while there are enough."""
    size = next(iter(shown.values())).size
    rows = rng.choice(size, count, replace=count > size)
    return {name: values.ravel()[rows] for name, values in shown.items()}
