import shutil
from functools import cache

import pytest
from playwright.sync_api import sync_playwright

from tests.plots.cases import made

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """The path of an example's report, which is written once."""
    folder = tmp_path_factory.mktemp("reports")

    @cache
    def write(name):
        made(name).report(folder / f"{name}.html")
        return folder / f"{name}.html"

    return write


@pytest.fixture(scope="module")
def tab():
    program = shutil.which("chromium") or pytest.skip("Needs Chromium: apt-get install chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield browser.new_page(offline=True)
        browser.close()


@pytest.fixture
def visit(tab):
    """Opens a file. The test fails if the page logs an error or asks for anything else."""
    faults, opened = [], []

    def complain(message):
        faults.append(str(message))

    def requested(request):
        if request.url not in opened and not request.url.startswith("data:"):
            faults.append(request.url)

    listeners = {"pageerror": complain, "console": complain, "request": requested}
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_file(path):
        opened.append(path.as_uri())
        tab.set_viewport_size({"width": 1200, "height": 800})
        tab.emulate_media(media="screen")
        tab.goto(path.as_uri())
        return tab

    yield open_file
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []
