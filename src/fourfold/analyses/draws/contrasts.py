"""Weighted sums of named quantities, written as the contrasts of a factor's levels are."""

from collections.abc import Mapping

import numpy as np

from fourfold.analyses.draws.reading import Chains, require_finite
from fourfold.errors import InputError
from fourfold.inference.options import checked_number
from fourfold.numerics.arrays import Array
from fourfold.priors.base import spell_number

Side = str | list[str]
Contrast = Side | tuple[Side, Side] | Mapping[str, float]


def combined(chains: Chains, contrast: Contrast) -> tuple[str, Array]:
    """A contrast's label and its draws."""
    if isinstance(contrast, Mapping) and contrast:
        total, words = np.zeros(chains.shape), []
        for name, given in contrast.items():
            weight = checked_number(f"The weight of {name!r}", given, (-1e50, 1e50))
            label, values = _mean_of(chains, name)
            total += weight * values
            factor = "" if abs(weight) == 1 else f"{spell_number(abs(weight))} "
            words.append(f"{'−' if weight < 0 else '+'} {factor}{label}")
        return " ".join(words).removeprefix("+ "), total
    if isinstance(contrast, tuple) and len(contrast) == 2:
        (first, plus), (second, minus) = (_mean_of(chains, side) for side in contrast)
        return f"{first} − {second}", plus - minus
    if isinstance(contrast, str | list):
        return _mean_of(chains, contrast)
    raise InputError(
        'A contrast is a pair, first minus second, such as ("a", ["b", "c"]), or a dict of '
        f"weights; got {contrast!r:.80}."
    )


def _mean_of(chains: Chains, side: Side) -> tuple[str, Array]:
    wanted = list(side) if isinstance(side, list | tuple) else [side]
    names = [name for each in wanted for name in chains.matching(each)]
    if not names or len(set(names)) < len(names):
        raise InputError(f"A mean needs one or more different quantities; got {side!r:.80}.")
    for name in names:
        require_finite(name, chains.values[name])
    label = f"mean({', '.join(wanted)})" if len(names) > 1 else names[0]
    return label, np.mean([chains.values[name] for name in names], axis=0)
