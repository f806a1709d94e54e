"""Figures as files: the same bytes each time, written whole or not at all."""

import io
from os import PathLike
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from fourfold.errors import InputError
from fourfold.files.writing import FilePath, write_file
from fourfold.plots.look import house_style

_NO_DATES: dict[str, dict[str, None]] = {
    "png": {"Software": None},
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
}
_PRINT_DPI = 300


def format_of(path: FilePath) -> str:
    suffix = Path(path).suffix.lower().lstrip(".") if isinstance(path, str | PathLike) else ""
    if suffix not in _NO_DATES:
        raise InputError(f"Cannot save a plot as {path}: end its name in .png, .svg or .pdf.")
    return suffix


def image(figure: Figure, form: str, dpi: float = _PRINT_DPI, live_text: bool = False) -> bytes:
    """``live_text`` leaves an SVG's letters to the viewer's fonts."""
    settings: dict[Any, Any] = {
        "svg.hashsalt": "fourfold",
        "svg.fonttype": "none" if live_text else "path",
        # Journals refuse Type 3 fonts, which are the default.
        "pdf.fonttype": 42,
    }
    stream = io.BytesIO()
    with house_style(), matplotlib.rc_context(settings):
        figure.savefig(stream, format=form, dpi=dpi, metadata=_NO_DATES[form])
    return stream.getvalue()


def save(figure: Figure, path: FilePath) -> None:
    write_file(path, image(figure, format_of(path)))
