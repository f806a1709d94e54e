"""``from_draws``: which quantities to report, and whether the run as a whole can be trusted."""

import math
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from fourfold.analyses.columns import listed
from fourfold.analyses.draws.diagnostics import LARGEST_R_HAT_ELSEWHERE, require_agreement
from fourfold.analyses.draws.reading import Chains, read_chains
from fourfold.analyses.draws.result import DrawsResult, draws_result, is_continuous
from fourfold.errors import InputError
from fourfold.inference.calls import recorded
from fourfold.inference.options import Options

_MOST_REPORTED = 1000
_MOST_DIVERGENT = 0.01
_NO_BAYES_FACTOR = "a Bayes factor from a smoothed density can be wrong by powers of ten"
_NO_P = "draws have no p value or confidence interval"
_INAPPLICABLE = {
    "prior": f"the sampler's model has fixed it, and {_NO_BAYES_FACTOR}",
    "alternative": f"{_NO_P}, and {_NO_BAYES_FACTOR}",
    "prior_prob_null": _NO_BAYES_FACTOR,
    "stopping": _NO_P,
    "other_tests": _NO_P,
}


@recorded
def from_draws(
    draws: Any,
    parameters: str | Sequence[str] | None = None,
    *,
    null: float | None = None,
    **options: Unpack[Options],
) -> DrawsResult:
    """The HDI, ROPE decision, contrasts, text and plots of a posterior that was drawn elsewhere.

    Chains that have not converged are refused: each quantity reported needs an R-hat of at most
    1.01 and an effective size of 400 (Vehtari et al., 2021). Draws give no p value, and no Bayes
    factor for a point, so of the shared options only ``rope`` and ``level`` apply.

    Args:
        draws: An ArviZ DataTree, as PyMC and Bambi return; an xarray Dataset or DataArray; a
            DataFrame with a row for each draw and perhaps a column ``chain``; an array of draws,
            or of chains × draws; or a dict of such arrays by name.
        parameters: What to report, the main one first: a variable (``"b"``), one of its elements
            (``"b[drug]"``) or a pattern (``"cell[drug, *]"``). By default, everything.
        null: A value of the main parameter to mark in plots.

    >>> import numpy as np
    >>> chains = np.random.default_rng(1).normal(0.5, 0.1, (4, 2000))
    >>> r = from_draws({"slope": chains}, rope=(-0.1, 0.1))
    >>> round(r.posterior.hdi().low, 1), r.rope.decision, r.evidence
    (0.3, 'reject', None)
    """
    for option, reason in _INAPPLICABLE.items():
        if options.get(option) is not None:
            raise InputError(
                f"{option} does not apply to draws: {reason}. Leave it out, and decide by a rope."
            )
    chains = read_chains(draws)
    if chains.divergent > _MOST_DIVERGENT * math.prod(chains.shape):
        raise InputError(
            f"The chains have not converged: {chains.divergent} of {math.prod(chains.shape)} "
            f"draws diverged, more than {_MOST_DIVERGENT:.0%}. Raise target_accept (adapt_delta "
            "in Stan), or reparameterise the model."
        )
    names = _chosen(chains, parameters)
    shown = {name: chains.values[name] for name in names}
    others = [name for name in chains.values if name not in shown]
    for name in others:
        if np.isfinite(chains.values[name]).all():
            require_agreement(name, chains.values[name], LARGEST_R_HAT_ELSEWHERE)
    notes = []
    if others and parameters is None:
        notes.append(f"Not shown, being constant or discrete: {listed(others)}.")
    return draws_result(chains, shown, null, options, notes)


def _chosen(chains: Chains, parameters: str | Sequence[str] | None) -> list[str]:
    if parameters is None:
        # Missing draws are kept in, to be refused by name.
        names = [
            name
            for name, values in chains.values.items()
            if is_continuous(values) or not np.isfinite(values).all()
        ] or list(chains.values)
    else:
        wanted = parameters if isinstance(parameters, list | tuple) else [parameters]
        names = list(dict.fromkeys(name for each in wanted for name in chains.matching(each)))
    if not 0 < len(names) <= _MOST_REPORTED:
        raise InputError(
            f"From 1 to {_MOST_REPORTED} quantities can be reported, not {len(names)}. Name those "
            "that you want, with parameters=."
        )
    return names
