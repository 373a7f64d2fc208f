"""The HTML report in a real browser."""

import shutil

import pytest

from support.outputs import AWKWARD, AWKWARD_NAMES, CLEAN, CONFLICT, graphlaw, write_graph

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def open_report(browser, tmp_path):
    """Fails the test if the page logs an error or asks for any other file."""
    page, problems, report = browser.new_page(offline=True), [], tmp_path / "report.html"
    page.on("pageerror", problems.append)
    page.on("console", problems.append)
    page.on("request", lambda request: request.url.startswith(report.as_uri()) or problems.append(request.url))

    def open_(notation, fragment=""):
        assert graphlaw("report", write_graph(tmp_path / "<i>&.txt", notation), "-o", report).exit_code == 0
        page.goto(report.as_uri() + fragment)
        return page

    yield open_
    page.close()
    assert problems == []


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def test_the_page_opens_on_the_first_finding_with_its_drawings_and_rule(open_report):
    page = open_report(CONFLICT.replace("Reshape(w)", 'Reshape(w) with _datadump_original_op_names=["model/view"]'))
    assert texts(page, "#summary dd")[0].startswith("1 → 0")
    assert texts(page, "h2")[0].startswith("total ")
    assert set(texts(page, "figure.before .box.shared .label")) == {"w", "flat"}
    assert texts(page, "figure.after .box.changed .label") == ["flat_Identity"]
    assert [page.locator(f"figure.{side} .writes").count() for side in ("before", "after")] == [1, 0]
    assert texts(page, ".framework li") == ["flat is model/view"]
    assert ":-" in texts(page, ".rule pre")[0]


def test_a_long_list_is_paged_searched_filtered_and_linked(open_report):
    page = open_report("".join(f"w{i}_ = Variable(); sum{i}_ = HcomAllReduce(w{i}_);" for i in range(150)), "#2")
    rows = page.locator("#list a")
    assert rows.count() == 200
    assert page.locator("[aria-current=true]").get_attribute("href") == "#2"
    page.click("#more")
    assert rows.count() == 300
    page.fill("#search", "SUM137_ input")
    assert texts(page, "#list .category") == ["error", "action"]
    page.keyboard.press("ArrowDown")
    assert texts(page, "h2") == ["copy input 0 of sum137_"]
    page.click("#filter-error")
    assert texts(page, "#list .category") == texts(page, "#detail .category") == ["error"]
    page.fill("#search", "no such node")
    assert page.is_visible("#no-match")


def test_names_stay_text(open_report):
    page = open_report(AWKWARD)
    shown = ""
    for _ in AWKWARD_NAMES:
        shown += "".join(texts(page, "figure.before .box.shared title"))
        page.keyboard.press("ArrowDown")
    assert all(f"{name} (Variable)" in shown for name in AWKWARD_NAMES if name.isprintable())
    assert all(name in shown for name in ("tab\\there", "two\\nlines", "\\u001b[31mred", "right\\u202eleft"))
    assert page.evaluate("[window.broken, document.scripts.length, document.images.length]") == [None, 2, 0]
    assert texts(page, "h1") == ["<i>&.txt"]


def test_a_clean_graph_says_so(open_report):
    assert texts(open_report(CLEAN), "#detail") == ["No findings, and nothing to rewrite."]
