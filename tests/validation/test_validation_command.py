import pytest

import validation.__main__ as command
from validation.calibration import SIMULATORS


@pytest.fixture
def page(tmp_path, monkeypatch):
    path = tmp_path / "validation.md"
    path.write_text("Above\n<!-- calibrate: start -->\n<!-- calibrate: end -->\nBelow\n")
    monkeypatch.setattr(command, "PAGE", path)
    return path


def test_writing_replaces_one_analysis_and_keeps_the_rest(page):
    for name, count in (("effect", 5), ("proportion", 6), ("effect", 7)):
        assert command.main(["calibrate", name, "--count", str(count), "--write"]) == 0
    lines = page.read_text(encoding="utf-8").splitlines()
    rows = [line.split(" | ")[:3] for line in lines if line.startswith("|")][2:]
    assert rows == [["| proportion", "proportion", "6"], ["| effect", "effect", "7"]]
    assert (lines[0], lines[-1]) == ("Above", "Below")


def test_a_failed_check_is_marked_and_sets_the_status(monkeypatch, capsys):
    sound = SIMULATORS["effect"]
    monkeypatch.setitem(
        SIMULATORS, "effect", lambda *given: sound(*given)._replace(truth={"effect": 99.0})
    )
    assert command.main(["calibrate", "effect", "--count", "20"]) == 1
    assert "failed" in capsys.readouterr().out
