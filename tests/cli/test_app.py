"""The command as a whole: its help, its examples and what it imports."""

import io
import os
import pkgutil
import re
import subprocess
import sys

import pytest

from fourfold.cli.app import COMMANDS

PATHS = [path for group in COMMANDS.values() for path in group]


@pytest.mark.parametrize("path", PATHS)
def test_help_shows_examples_that_work(shell, path, monkeypatch):
    name = path.partition(":")[2].replace("_", "-")
    about = pkgutil.resolve_name(f"fourfold.cli.{path}").__doc__.replace("\\\n", "")
    examples = re.findall(r"^ *(?:printf '(.*)' \| +)?fourfold (.*)", about, re.MULTILINE)
    assert examples
    assert f"fourfold {name} " in shell.output(f"{name} --help").partition("\n")[2]
    for piped, command in examples:
        piped_in = io.BytesIO(piped.replace("\\n", "\n").encode())
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped_in))
        assert shell.output(command)


def test_no_command_lists_them_all(shell):
    listing = shell.output("")
    assert all(path.partition(":")[2].replace("_", "-") in listing for path in PATHS)


def imported_by(*arguments):
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "fourfold", *arguments],
        capture_output=True,
        encoding="utf-8",
        env=environment,
        check=True,
    )
    assert "BF10" in done.stdout
    return set(re.findall(r"\| +([\w.]+)$", done.stderr, re.MULTILINE))


def test_a_command_imports_only_what_it_needs():
    heavy = {"matplotlib", "scipy.stats", "scipy.optimize", "jinja2", "pyreadstat"}
    from_file = imported_by("two-means", "@tooth_growth", "len ~ supp")
    assert "pandas" in from_file
    assert not heavy & from_file
    assert not {*heavy, "pandas"} & imported_by("proportion", "14", "18")
