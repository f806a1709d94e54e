"""A regression's result, with its subsets."""

import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from fourfold.analyses.columns import folded, listed
from fourfold.analyses.formula import parse_terms
from fourfold.analyses.regression.subsets import Subsets
from fourfold.analyses.term_result import TermResult
from fourfold.errors import InputError
from fourfold.inference.options import checked_count

if TYPE_CHECKING:
    import pandas as pd

_SUBSETS_SHOWN = 5
_WIDEST_SUBSET = 36
_LETTERS = string.ascii_uppercase + string.ascii_lowercase + string.digits


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RegressionResult(TermResult):
    """``r.evidence`` is the full model's, and ``r["term"].evidence`` that for including a term."""

    space: Subsets

    def subsets(self, top: int | None = None) -> "pd.DataFrame":
        """Every subset of the terms, or the ``top`` few, from the most probable down.

        Each Bayes factor is against the model with the covariates alone.
        """
        count = len(self.space.masks) if top is None else checked_count("top", top, least=1)
        return self._likeliest(count, self._term_names, " + ")

    def inclusion(self) -> "pd.DataFrame":
        """The summed probability of the subsets that hold each term, before and after the data."""
        import pandas as pd

        terms = self.space.model.free_terms
        before, after = np.array([self.space.log_inclusion_odds(term) for term in terms]).T
        return pd.DataFrame(
            {
                "prior_probability": special.expit(before),
                "probability": special.expit(after),
                "log_bf10": after - before,
            },
            index=pd.Index(self._term_names, name="term"),
        )

    def log_bf(self, terms: str) -> float:
        """The log Bayes factor of a subset, such as "a + b", against the covariates alone."""
        space = self.space
        bits = {frozenset(map(folded, term)): 0 for term in space.model.design.terms}
        bits |= {frozenset(map(folded, term)): 1 << i for i, term in enumerate(space.terms)}
        mask = 0
        for term in parse_terms(terms):
            if (key := frozenset(map(folded, term))) not in bits:
                known = listed([":".join(term) for term in space.model.design.terms])
                raise InputError(f"There is no term {':'.join(term)!r}. The terms are {known}.")
            mask |= bits[key]
        found = space.log_bf10[space.masks == mask]
        if not len(found):
            raise InputError(f"{terms!r} has an interaction without its main effects. Use *.")
        return float(found[0])

    def tables(self) -> "Mapping[str, pd.DataFrame]":
        count = len(self.space.masks)
        if count == 2:
            return {}
        title = "Subsets" if count <= _SUBSETS_SHOWN else f"The likeliest of {count:,} subsets"
        table = self.subsets(_SUBSETS_SHOWN)
        # Shortened to fit a page, long subsets would all look alike.
        if table["terms"].str.len().max() > _WIDEST_SUBSET:
            key = (f"{a} = {name}" for a, name in zip(_LETTERS, self._term_names, strict=False))
            title, table = (
                f"{title} ({', '.join(key)})",
                self._likeliest(_SUBSETS_SHOWN, _LETTERS, ""),
            )
        return {title: table.drop(columns="prior_probability")}

    @property
    def _term_names(self) -> list[str]:
        return [":".join(term) for term in self.space.model.free_terms]

    def _likeliest(self, count: int, labels: Sequence[str], joint: str) -> "pd.DataFrame":
        import pandas as pd

        space, model = self.space, self.space.model
        logs = space.log_posterior
        best = np.argpartition(-logs, min(count, len(logs)) - 1)[:count]
        best = best[np.lexsort((space.masks[best], -logs[best]))]
        bits = [1 << space.terms.index(term) for term in model.free_terms]
        empty = "(covariates alone)" if model.kept else "(intercept alone)"
        names = (
            joint.join([name for name, bit in zip(labels, bits, strict=False) if mask & bit])
            or empty
            for mask in space.masks[best].tolist()
        )
        total = model.explained_squares + model.design.residual_squares
        return pd.DataFrame(
            {
                "terms": list(names),
                "r_squared": np.where(
                    (space.masks[best] == 0) & (model.kept == 0),
                    0.0,
                    1 - space.residual_squares[best] / total,
                ),
                "log_bf10": space.log_bf10[best],
                "prior_probability": np.exp(space.log_prior[best]),
                "probability": np.exp(logs[best]),
            }
        )
