"""The HTML report in a real browser, of which all tests share one."""

import os
import shutil
from functools import cache
from itertools import count

import pytest

from support.outputs import graphlaw, write_graph

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
VISITS = count()
"""Each visit has an address of its own, so that the page loads afresh."""


@pytest.fixture(scope="package")
def browser():
    missing = pytest.fail if os.environ.get("CI", "").lower() in ("true", "1") else pytest.skip
    if not CHROMIUM:
        missing("chromium is not on PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        missing("playwright is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture(scope="package")
def tab(browser):
    return browser.new_page(offline=True, has_touch=True)


@pytest.fixture(scope="package")
def report_of(tmp_path_factory):
    @cache
    def write(graph, *options):
        folder = tmp_path_factory.mktemp("report")
        path = write_graph(folder / "<i>&.txt", graph) if isinstance(graph, str) else graph
        assert graphlaw("report", path, "-o", folder / "report.html", *options).exit_code == 0
        return (folder / "report.html").as_uri()

    return write


@pytest.fixture
def open_report(tab, report_of):
    """Takes notation or a path. Fails the test if the page logs an error or asks for any other file."""
    problems, allowed = [], []
    listeners = {
        "pageerror": lambda error: problems.append(error),
        "console": lambda message: problems.append(message),
        "request": lambda request: request.url.startswith(tuple(allowed)) or problems.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_(graph, *options, at="", width=1280):
        allowed.append(report_of(graph, *options))
        tab.set_viewport_size({"width": width, "height": 720})
        tab.goto(f"{allowed[-1]}?{next(VISITS)}{at}")
        return tab

    yield open_
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert problems == []
