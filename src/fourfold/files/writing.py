"""Writing files: whole or not at all, and never over the data."""

from __future__ import annotations

import csv
import io
import os
import re
import secrets
from pathlib import Path
from typing import TYPE_CHECKING

from fourfold.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

FilePath = str | os.PathLike[str]

# A spreadsheet runs a cell that starts like this as a formula. A bare number is harmless.
_FORMULA = re.compile(r"(?![+-]?\d+\.?\d*$)(?:[\t\r]|\s*[=+\-@])")

_inputs: set[Path] = set()


def protect(path: FilePath) -> None:
    """Mark a file as input, so that `write_file` never replaces it in this process."""
    _inputs.add(Path(path).resolve())


def check_target(path: FilePath) -> Path:
    """The real place that `path` names, or a refusal if nothing may be written there."""
    target = Path(os.path.realpath(Path(path).expanduser()))
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: its folder does not exist.")
    if target.exists():
        if not target.is_file():
            raise InputError(f"Cannot write {path}: it is not a file. Give a file's name.")
        if any(source.exists() and source.samefile(target) for source in _inputs):
            raise InputError(f"Will not replace {path}: it is an input file. Choose another name.")
        # Replacing a file needs only the folder's permission, and would ignore the file's own.
        if not target.stat().st_mode & 0o222:
            raise InputError(f"Will not replace {path}: it is read-only. Choose another name.")
    return target


def write_file(path: FilePath, content: str | bytes) -> Path:
    """Write text (as UTF-8) or bytes atomically, and return the path.

    A file that `fourfold.read` has read is never replaced, under any of its names.
    """
    try:
        target = check_target(path)
        draft = target.with_name(f".fourfold-{secrets.token_hex(8)}")
        try:
            with draft.open("xb") as stream:
                # A file that was private stays private.
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                stream.write(content.encode() if isinstance(content, str) else content)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    return Path(path)


def table_text(table: pd.DataFrame, delimiter: str = ",") -> str:
    """A table as CSV. A label that a spreadsheet would run as a formula gets a leading ``'``.

    >>> import pandas as pd
    >>> print(table_text(pd.DataFrame({"group": ["=1+1"], "d": [-0.5]})), end="")
    group,d
    '=1+1,-0.5
    """
    if any(name is not None for name in table.index.names):
        table = table.reset_index(allow_duplicates=True)
    text = io.StringIO()
    # On many rows of floats this is faster than DataFrame.to_csv.
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerow(map(_as_text, table.columns))
    columns = []
    for _, column in table.items():
        cells = column.astype(object).where(column.notna(), "").tolist()
        columns.append(map(_as_text, cells) if column.dtype.kind in "OU" else cells)
    writer.writerows(zip(*columns, strict=True))
    return text.getvalue()


def write_table(table: pd.DataFrame, path: FilePath) -> Path:
    """Save a table as ``.csv`` or ``.tsv``, unrounded, with labels kept as text."""
    return write_file(path, table_text(table, table_delimiter(path)))


def table_delimiter(path: FilePath) -> str:
    """The delimiter that a table's file name asks for."""
    delimiters = {".csv": ",", ".tsv": "\t"}
    suffix = Path(path).suffix.lower()
    if suffix not in delimiters:
        raise InputError(f"Cannot write a table to {path}: end its name in .csv or .tsv.")
    return delimiters[suffix]


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
