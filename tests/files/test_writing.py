import csv
import os

import pandas as pd
import pytest

import fourfold as ff
from fourfold.files.writing import write_file, write_table


def test_an_input_is_never_replaced_under_any_name(saved, tmp_path):
    path = saved("y\n1\n2\n")
    ff.read(path)
    (tmp_path / "link.csv").symlink_to(path)
    (tmp_path / "twin.csv").hardlink_to(path)
    for name in ["data.csv", "link.csv", "twin.csv"]:
        with pytest.raises(ff.InputError, match="input file"):
            write_file(tmp_path / name, "lost")
    assert path.read_text() == "y\n1\n2\n"


def test_a_read_only_file_is_not_replaced(tmp_path):
    path = write_file(tmp_path / "final.csv", "old")
    path.chmod(0o444)
    with pytest.raises(ff.InputError, match="read-only"):
        write_file(path, "new")
    assert path.read_text() == "old"


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    path = write_file(tmp_path / "report.html", "old")

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(ff.InputError, match="No space"):
        write_file(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["absent/report.html", "."])
def test_places_that_cannot_be_written(tmp_path, name):
    with pytest.raises(ff.InputError, match="Cannot write"):
        write_file(tmp_path / name, "text")


def test_labels_stay_text_and_numbers_stay_exact(tmp_path):
    labels = ["=1+1", "+A1", "-A1", "@SUM(A1)", "-1", "drug"]
    table = pd.DataFrame(
        {"=name": pd.Categorical(labels), "d": -1 / 3}, index=pd.Index(labels, name="i")
    )
    rows = list(csv.reader(write_table(table, tmp_path / "out.csv").read_text().splitlines()))
    safe = ["'=1+1", "'+A1", "'-A1", "'@SUM(A1)", "-1", "drug"]
    assert rows == [["i", "'=name", "d"], *([label, label, repr(-1 / 3)] for label in safe)]
