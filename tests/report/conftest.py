import os
import shutil

import pytest
import report_texts
from playwright.sync_api import expect, sync_playwright

from spacy_sensetopic.report import write_report


@pytest.fixture(scope="session")
def nlp():
    return report_texts.fitted()[0]


@pytest.fixture(scope="session")
def pipe():
    return report_texts.fitted()[1]


@pytest.fixture(scope="session")
def report_file(pipe, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(pipe, path, title=f"$title </title>{report_texts.MARKUP}")
    return path


@pytest.fixture(scope="module")
def chromium():
    """One page for a file's tests. Playwright's event loop must not outlast them."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("Chromium is not on the PATH. Install it, as with `apt-get install chromium`.")
    expect.set_options(timeout=15_000)  # Only a failure waits this long.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_context(offline=True).new_page()
        page.set_default_timeout(60_000)
        problems = []
        page.on("console", lambda message: problems.append(f"{message.type}: {message.text}"))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda r: r.url.endswith(".html") or problems.append(r.url))
        yield page, problems
        browser.close()


@pytest.fixture
def page(chromium, report_file):
    """The report, freshly opened. No test may cause an error, a request or markup of its own."""
    page, problems = chromium
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(report_file.as_uri())
    expect(page.locator("#summary")).to_be_visible()
    yield page
    found, problems[:] = problems[:], []
    page.evaluate("localStorage.clear()")
    assert found == []
    assert page.evaluate("window.hacked") is None
    assert page.locator("img, u, i:not(.bar), a[href='x']").count() == 0
    assert page.locator("script").count() == 2
