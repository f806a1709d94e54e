"""Reads the gallery's examples and tables. As a script, it redraws the manual's pictures."""

import ast
import contextlib
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from PIL import Image

DOCS = Path(__file__).parents[2] / "docs"
GALLERY = DOCS / "gallery.md"
_DOTS_PER_INCH = 100


class Row(NamedTuple):
    place: str
    expression: str
    printed: list[str]
    computed: list[str]
    note: str


def code(page: Path) -> str:
    text = page.read_text(encoding="utf-8")
    return "\n".join(re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL))


def rows() -> list[Row]:
    lines = GALLERY.read_text(encoding="utf-8").replace("−", "-").splitlines()
    cells = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines if "| `" in line)
    return [
        Row(place, f"({expression.strip('`')})", printed.split(", "), computed.split(", "), note)
        for place, expression, printed, computed, note in cells
    ]


def values() -> dict:
    """The names that the examples define. Statements that only draw are left out."""
    examples, names = ast.parse(code(GALLERY)), {}
    examples.body = [each for each in examples.body if not isinstance(each, ast.With | ast.Expr)]
    exec(compile(examples, GALLERY, "exec"), names)
    return names


def redraw(page: Path) -> None:
    """Run a page, and keep a small copy of each picture that it shows."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        exec(code(page), {})
        for name in re.findall(r"images/([\w-]+\.png)", page.read_text(encoding="utf-8")):
            with Image.open(name) as drawn:
                factor = round(drawn.info["dpi"][0] / _DOTS_PER_INCH)
                small = drawn.convert("RGB").reduce(factor)
            small.quantize(128, Image.Quantize.FASTOCTREE).save(
                DOCS / "images" / name, optimize=True
            )


if __name__ == "__main__":
    redraw(GALLERY)
    redraw(DOCS / "guides" / "report.md")
