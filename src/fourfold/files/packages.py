"""The files of SPSS, Stata and SAS, with their declared missing codes and value labels."""

from __future__ import annotations

import io
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from fourfold.errors import InputError
from fourfold.files.cells import Cell, tidy
from fourfold.files.grid import MAX_CELLS, Grid

_READERS: dict[str, Callable[..., Any]] = {
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".por": pyreadstat.read_por,
    ".dta": pyreadstat.read_dta,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".xpt": pyreadstat.read_xport,
}


class PackageGrid(Grid):
    """A file that names its own columns. Its lines are the case numbers."""

    def __init__(self, data: bytes, suffix: str, encoding: str | None) -> None:
        load = _READERS[suffix]
        options = {"encoding": encoding} if encoding and suffix != ".por" else {}
        try:
            _, size = load(io.BytesIO(data), metadataonly=True, **options)
            if (size.number_rows or 0) * size.number_columns > MAX_CELLS:
                raise InputError(f"The table has more than {MAX_CELLS:,} cells. Save fewer.")
            cases, about = load(io.BytesIO(data), **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
            raise InputError(
                f"This is not a {suffix} file that can be read ({error}). Save it again, or name "
                'the encoding of its text, as in encoding="cp1252".'
            ) from None
        # Stata keeps 0.1 in four bytes, as 0.10000000149. The shortest spelling restores it.
        for name, kind in about.readstat_variable_types.items():
            if kind == "float" and cases[name].dtype.kind == "f":
                values, places = np.unique(cases[name].to_numpy(np.float32), return_inverse=True)
                cases[name] = values.astype(str).astype(float)[places]
        self._cases: pd.DataFrame = cases
        self._labels = [about.variable_value_labels.get(name, {}) for name in cases.columns]
        self.head, self.head_lines = [[tidy(name) for name in cases.columns]], [0]

    def body(self, start: int, text_columns: Collection[int], decimal: str | None) -> pd.DataFrame:
        columns = [
            cells if cells.dtype.kind in "fiu" else cells.astype(str).where(cells.notna())
            for _, cells in self._cases.items()
        ]
        cases = pd.DataFrame(dict(enumerate(columns)))
        return cases.set_axis(pd.RangeIndex(1, len(cases) + 1))

    def value_labels(self, column: int) -> Mapping[Cell, str]:
        return dict(self._labels[column])
