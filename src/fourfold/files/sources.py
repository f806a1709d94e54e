"""Opening a file or standard input, and telling which kind it is."""

from __future__ import annotations

import io
import sys
from pathlib import Path
from typing import BinaryIO

from fourfold.errors import InputError
from fourfold.files.grid import MAX_BYTES, Grid
from fourfold.files.writing import FilePath, protect

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PACKAGE_STARTS = {
    b"$FL2": ".sav",
    b"$FL3": ".zsav",
    b"<stata_dta>": ".dta",
    b"HEADER RECORD*******LIB": ".xpt",
    bytes(12) + b"\xc2\xea\x81\x60": ".sas7bdat",
}
# These two have no signature: old Stata files, and SPSS's portable ones.
_PACKAGE_SUFFIXES = (".dta", ".por")


def open_grids(
    path: FilePath, sheet: str | int | None, delimiter: str | None, encoding: str | None
) -> list[Grid]:
    """The grids that may hold the table. The content decides the kind, since names often lie."""
    data = _load(path)
    if not data or data.isspace():
        raise InputError("The file is empty. Export it again.")
    if data.startswith(b"\x1f\x8b"):
        raise InputError("The file is compressed, or is one of R's own. Save the table as CSV.")
    # Each kind's library is imported only for its own files.
    if data.startswith(_WORKBOOK_STARTS):
        from fourfold.files.workbooks import workbook_grids

        return workbook_grids(data, sheet)
    if sheet is not None:
        raise InputError(f"This is not a workbook, so it has no sheets. Leave out sheet={sheet!r}.")
    kinds = [kind for start, kind in _PACKAGE_STARTS.items() if data.startswith(start)]
    kinds += [kind for kind in _PACKAGE_SUFFIXES if Path(path).suffix.lower() == kind]
    if kinds:
        from fourfold.files.packages import PackageGrid

        return [PackageGrid(data, kinds[0], encoding)]
    from fourfold.files.delimited import text_grids

    return text_grids(data, delimiter, encoding)


def _load(path: FilePath) -> bytes:
    try:
        if str(path) == "-":
            # If a file was redirected here, this is a link to it.
            protect("/dev/stdin")
            return _drain(sys.stdin.buffer)
        file = Path(path).expanduser()
        _check_size(file.stat().st_size)
        protect(file)
        with file.open("rb") as stream:
            return stream.read() if file.is_file() else _drain(stream)
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the path.") from None


def _drain(stream: BinaryIO) -> bytes:
    """The content of a pipe, whose size is not known beforehand."""
    content = io.BytesIO()
    while block := stream.read(1 << 20):
        _check_size(content.tell() + len(block))
        content.write(block)
    return content.getvalue()


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The file is larger than the limit of {MAX_BYTES / 1e9:g} GB. Save only the columns "
            "that you need, or give summary statistics."
        )
