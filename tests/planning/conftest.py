import pytest


@pytest.fixture(autouse=True)
def _one_core(monkeypatch):
    """A slow machine must not start a pool where a quick one would not."""
    monkeypatch.setattr("loky.cpu_count", lambda: 1)
