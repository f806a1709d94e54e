import json
import shlex

import pytest

from fourfold.cli import main


class Shell:
    """Runs a command in this process, in an empty folder."""

    def __init__(self, capsys):
        self.capsys = capsys

    def run(self, command):
        status = main(shlex.split(command))
        return status, *self.capsys.readouterr()

    def output(self, command):
        status, out, err = self.run(command)
        assert status == 0, err
        return out

    def json(self, command):
        return json.loads(self.output(f"{command} --json"))

    def refusal(self, command):
        status, out, err = self.run(command)
        assert (status, out, err.count("\n")) == (2, "", 1), err
        return err


@pytest.fixture
def shell(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Shell(capsys)
