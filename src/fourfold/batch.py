"""Many reported statistics at once."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from fourfold.analyses.means import reported
from fourfold.analyses.means.effects import DEFAULT_PRIOR, LARGEST_T
from fourfold.analyses.means.model import cauchy_log_bayes_factor
from fourfold.analyses.means.noise import OneVariance
from fourfold.analyses.rows import by_label
from fourfold.errors import InputError
from fourfold.inference.curve import cauchy_form
from fourfold.inference.options import Options, Settings, read_options
from fourfold.inference.pivots import log_p_value
from fourfold.inference.view import summary_row
from fourfold.numerics.arrays import Array
from fourfold.numerics.integrals import REAL_LINE
from fourfold.numerics.tails import log_t_tails

__all__ = ["from_t"]

_ROWS_AT_ONCE = 20_000


def from_t(
    t: Any,
    n: Any = None,
    *,
    n1: Any = None,
    n2: Any = None,
    df: Any = None,
    posterior: bool = False,
    prior: Any = None,
    alternative: Any = None,
    prior_prob_null: float = 0.5,
    level: float = 0.95,
) -> pd.DataFrame:
    """``fourfold.from_t`` for arrays: a table of p, log BF10 and the probability of the null.

    Each row needs ``n``, or ``n1`` and ``n2``. ``posterior`` adds the mode and HDI of d. A row
    that cannot be analysed keeps its place, with empty cells and the cause under ``problem``.

    >>> from_t([2.5, 0.4], n=[30, 80])[["p", "log_bf10", "prob_null"]].round(3)
           p  log_bf10  prob_null
    0  0.018     0.997      0.270
    1  0.690    -2.017      0.883
    """
    if n is None and (n1 is None or n2 is None):
        raise InputError("Give n, for one group or for pairs, or else both n1 and n2.")
    options = Options(
        prior=prior, alternative=alternative, prior_prob_null=prior_prob_null, level=level
    )
    settings = read_options(options, {"d": REAL_LINE})["d"]
    options["prior"] = settings.prior
    keys = ["t", "n", "n1", "n2", "df"]
    paired = dict(zip(keys, by_label([t, n, n1, n2, df], keys), strict=True))
    given, t = _columns(paired), paired["t"]
    length = len(given["t"])
    names = ["log_p", "log_bf10"] + ["mode", "hdi_low", "hdi_high"] * posterior
    table = {name: np.full(length, np.nan) for name in names}
    one_by_one = np.ones(length, dtype=bool)
    if not posterior and (form := cauchy_form(settings.theory or settings.prior or DEFAULT_PRIOR)):
        for start in range(0, length, _ROWS_AT_ONCE):
            block = slice(start, start + _ROWS_AT_ONCE)
            valid, log_p, log_bf10 = _block(
                {k: v[block] for k, v in given.items()}, settings, *form
            )
            table["log_p"][block][valid], table["log_bf10"][block][valid] = log_p, log_bf10
            one_by_one[block] = ~valid
    problems = {}
    for row in np.flatnonzero(one_by_one).tolist():
        cells = {name: _cell(values[row]) for name, values in given.items()}
        try:
            result = reported.from_t(**cells, **options)
            assert result.test is not None
            found = summary_row(result.evidence, result.posterior if posterior else None)
            for name in names:
                table[name][row] = result.test.log_p if name == "log_p" else found[name]
        except InputError as error:
            problems[row] = f"row {row + 1}: {error}"
    codes = np.full(length, -1, dtype=np.int32)
    codes[list(problems)] = np.arange(len(problems))
    prob_null = special.expit(special.logit(settings.prior_prob_null) - table["log_bf10"])
    columns: dict[str, Any] = {"p": np.exp(table["log_p"]), "log_p": table["log_p"]}
    columns |= {"log_bf10": table["log_bf10"], "prob_null": prob_null} | table
    columns["problem"] = pd.Categorical.from_codes(
        codes, pd.Index(list(problems.values()), dtype=str)
    )
    return pd.DataFrame(columns, index=t.index if isinstance(t, pd.Series) else None, copy=False)


def _columns(given: dict[str, Any]) -> dict[str, Any]:
    arrays = {name: np.asarray(value) for name, value in given.items() if value is not None}
    lengths = {name: len(array) for name, array in arrays.items() if array.ndim}
    if (
        "t" not in arrays
        or len(set(lengths.values())) > 1
        or any(a.ndim > 1 for a in arrays.values())
    ):
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise InputError(
            f"t and each size must be one number or columns of one length; got {shapes}."
        )
    return {
        name: np.broadcast_to(a, max(lengths.values(), default=1)) for name, a in arrays.items()
    }


def _cell(value: Any) -> Any:
    """A cell as a number if it is one, ``None`` if it is empty, and otherwise as it stands."""
    if pd.isna(value) or not str(value).strip():
        return None
    try:
        return float(value)
    except (TypeError, ValueError):
        return str(value)


def _block(
    given: dict[str, Any], settings: Settings, scale: float, side: int
) -> tuple[np.typing.NDArray[np.bool_], Array, Array]:
    """The rows that are plainly valid, in one pass. The rest go through ``from_t`` itself."""
    if any(values.dtype.kind not in "fiu" for values in given.values()):
        # Text becomes infinite, which is never valid, while an empty cell stays empty.
        given = {
            name: [np.inf if isinstance(cell, str) else cell for cell in map(_cell, values)]
            for name, values in given.items()
        }
    empty = np.full(len(given["t"]), np.nan)
    t, n, n1, n2, df = (
        np.asarray(given.get(k, empty), dtype=float) for k in ("t", "n", "n1", "n2", "df")
    )

    def is_size(values: Array) -> np.typing.NDArray[np.bool_]:
        whole: np.typing.NDArray[np.bool_] = (
            (values >= 2) & (values <= 1e15) & (values == np.floor(values))
        )
        return whole

    single = is_size(n) & np.isnan(n1) & np.isnan(n2)
    valid = (single | (is_size(n1) & is_size(n2) & np.isnan(n))) & (np.abs(t) < LARGEST_T)
    with np.errstate(all="ignore"):
        residual = np.where(single, n - 1, n1 + n2 - 2)
        size = np.where(single, n, n1 * n2 / (n1 + n2))
    valid &= np.isnan(df) | (df == residual)
    t, size, residual = t[valid], size[valid], residual[valid]
    noise = OneVariance(size, residual, residual)
    log_bf10 = cauchy_log_bayes_factor(t / np.sqrt(size), noise, scale, side or settings.side)
    return valid, log_p_value(*log_t_tails(t, residual), settings.side), log_bf10
