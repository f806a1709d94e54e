import json
from pathlib import Path

import pytest

from tests.cli.conftest import shell

__all__ = ["shell"]


@pytest.fixture(scope="session")
def peers():
    """R's answers, written by peers.R."""
    return json.loads(Path(__file__).with_name("peers.json").read_text())
