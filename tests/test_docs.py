"""Every example in the README and the manual runs, and prints what the page shows.

A page is one test, with one namespace and one empty working folder. ``pycon`` blocks are doctests,
``python`` blocks are executed, and each ``$`` line of a ``console`` block is run by bash, its
output compared if any is shown. ``...`` matches anything. ``<!-- needs: package -->`` above a
block skips it where that package is absent. Other blocks, ``sh`` among them, are not run.
"""

import doctest
import importlib.util
import io
import os
import re
import subprocess
import sysconfig
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
FENCE = re.compile(
    r"(?:<!-- needs: (?P<needs>[^>]*?) -->\s*?\n)?"
    r"^(?P<indent> *)(?P<fence>`{3,})(?P<language>\w*)[^\n]*\n"
    r"(?P<code>.*?)^(?P=indent)(?P=fence) *$",
    re.MULTILINE | re.DOTALL,
)
PROMPT = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)


class Block(NamedTuple):
    language: str
    code: str
    lines_above: int
    needs: list[str]


def blocks(text: str) -> Iterator[Block]:
    for found in FENCE.finditer(text):
        above = text.count("\n", 0, found.start("code"))
        needs = (found["needs"] or "").replace(",", " ").split()
        yield Block(found["language"], textwrap.dedent(found["code"]), above, needs)


def run_python(block: Block, page: Path, namespace: dict) -> None:
    assert not block.code.startswith(">>>"), f"{page}:{block.lines_above}: mark it as pycon"
    exec(compile("\n" * block.lines_above + block.code, page, "exec"), namespace)


def run_pycon(block: Block, page: Path, namespace: dict) -> None:
    parser, report = doctest.DocTestParser(), io.StringIO()
    test = parser.get_doctest(block.code, {}, page.name, str(page), block.lines_above)
    test.globs = namespace
    runner = doctest.DocTestRunner(verbose=False, optionflags=FLAGS)
    if runner.run(test, out=report.write, clear_globs=False).failed:
        pytest.fail(report.getvalue(), pytrace=False)


def run_console(block: Block, page: Path, namespace: dict) -> None:
    where = f"{page}:{block.lines_above}"
    stray, *parts = PROMPT.split(block.code)
    assert not stray.strip(), f"{where}: a console block starts with '$ '"
    for command, shown in zip(parts[::2], parts[1::2], strict=True):
        done = subprocess.run(
            ["bash", "-c", command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        # Status 2 is a refusal, which passes only if the page shows its message.
        allowed = (0, 2) if shown.strip(". \n") else (0,)
        same = doctest.OutputChecker().check_output(shown.strip() or "...", done.stdout, FLAGS)
        if done.returncode not in allowed or not same:
            pytest.fail(
                f"{where}: $ {command}\nExpected:\n{shown}\n"
                f"Got, with status {done.returncode}:\n{done.stdout}",
                pytrace=False,
            )


RUNNERS = {"python": run_python, "pycon": run_pycon, "console": run_console}


def run_page(page: Path) -> list[str]:
    """Run a page's examples, and say which were skipped."""
    namespace, skipped = {"__name__": "__main__"}, []
    for block in blocks(page.read_text(encoding="utf-8")):
        if absent := [name for name in block.needs if not importlib.util.find_spec(name)]:
            skipped.append(f"line {block.lines_above} needs {', '.join(absent)}")
        elif block.language in RUNNERS:
            RUNNERS[block.language](block, page, namespace)
    return skipped


@pytest.fixture(autouse=True)
def _as_a_reader(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_page(page):
    if skipped := run_page(page):
        pytest.skip(f"{page.name}: {'; '.join(skipped)}. The other examples passed.")


@pytest.mark.parametrize(
    "example",
    [
        "```pycon\n>>> 1 + 1\n3\n```",
        "- In a list:\n\n    ```python\n    assert 1 + 1 == 3\n    ```",
        "```console\n$ echo two\nthree\n```",
        "```console\n$ exit 2\n```",
    ],
)
def test_a_wrong_example_fails(example, tmp_path):
    (page := tmp_path / "page.md").write_text(example)
    with pytest.raises((AssertionError, pytest.fail.Exception)):
        run_page(page)


def test_blocks_share_a_namespace_and_may_need_a_package(tmp_path):
    (page := tmp_path / "page.md").write_text(
        "```python\na = 1\n```\n```pycon\n>>> b = a + 1\n```\n```python\nassert b == 2\n```\n"
        "```console\n$ echo one \\\n  two three\none ... three\n```\n"
        "<!-- needs: no_such_package -->\n\n```python\nimport no_such_package\n```\n"
    )
    assert run_page(page) == ["line 17 needs no_such_package"]
