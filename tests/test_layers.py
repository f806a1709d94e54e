"""Layers import one way, and heavy libraries load only when they are used."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import fourfold

PACKAGE = Path(fourfold.__file__).parent
LAYERS = [
    {"errors", "__version__"},
    {"numerics", "files", "datasets"},
    {"priors"},
    {"inference"},
    {"analyses", "batch"},
    {"planning", "goals", "stop"},
    {"present"},
    {"plots"},
    {"reporting"},
    {"cli", "__main__"},
]
RANK = {name: rank for rank, layer in enumerate(LAYERS) for name in layer}
PRESENTATION = {"present", "plots", "reporting"}
MODULES = sorted(path for path in PACKAGE.rglob("*.py") if path != PACKAGE / "__init__.py")


def imports(node, local=False):
    """The parts of the package that a module imports, and whether from inside a function."""
    if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("fourfold"):
        for part in node.module.split(".")[1:2] or [alias.name for alias in node.names]:
            yield part, local
    if isinstance(node, ast.Import):
        for alias in node.names:
            if alias.name.startswith("fourfold."):
                yield alias.name.split(".")[1], local
    for child in ast.iter_child_nodes(node):
        yield from imports(child, local or isinstance(node, ast.FunctionDef))


@pytest.mark.parametrize("path", MODULES, ids=lambda path: str(path.relative_to(PACKAGE)))
def test_imports_point_downward(path):
    own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
    for part, local in imports(ast.parse(path.read_text())):
        if own == "files":
            assert part in ("files", "errors")
        elif own != "cli" and not (local and part in PRESENTATION):
            assert RANK[part] <= RANK[own], f"{own} imports {part}"


def test_a_printed_analysis_loads_nothing_heavy():
    script = (
        "import sys, fourfold as ff; str(ff.two_means([1, 2, 4, 7], [2, 5, 9, 3]));"
        "print([m for m in ('pandas', 'matplotlib', 'scipy.stats') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


@pytest.mark.parametrize("name", fourfold.__all__)
def test_every_public_name_resolves_and_is_documented(name):
    assert getattr(fourfold, name).__doc__
