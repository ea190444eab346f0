import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from report_texts import CODES, MARKUP, corpus, fitted

from spacy_sensetopic import SenseTopicModel
from spacy_sensetopic.report import write_report

# Each engine's programs, and Playwright's channel for a browser that it has not built itself.
BROWSERS = {
    "chromium": (["chromium", "chromium-browser"], None),
    "firefox": (["firefox-esr", "firefox"], "moz-firefox"),
}


@pytest.fixture(scope="session")
def model():
    """A fitted model that no test may change."""
    model = fitted()
    model.define_codes(CODES)
    return model


@pytest.fixture
def copied(model, tmp_path):
    model.save_text(tmp_path / "text")
    return SenseTopicModel().from_bytes(model.to_bytes()).load_text(tmp_path / "text")


@pytest.fixture(scope="session")
def results(model):
    """What `annotate` gives for each training text, with its label and date."""
    texts, rows = corpus()
    found = zip(model.results(texts), rows, model.codebook.confidences(texts), strict=True)
    return [one | row._asdict() | {"code_names": list(codes)} for one, row, codes in found]


@pytest.fixture(scope="session")
def report_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(model, path, title=f"$title </title>{MARKUP}")
    return path


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    """One page for a file's tests. Playwright's event loop must not outlast them."""
    names, channel = BROWSERS[request.param]
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"{names[0]} is not on the PATH. Install it, as with `apt-get install {names[0]}`.")
    expect.set_options(timeout=30_000)  # Only a failure waits this long.
    with sync_playwright() as playwright:
        browser = playwright[request.param].launch(executable_path=program, channel=channel)
        page = browser.new_context(offline=True).new_page()
        page.set_default_timeout(60_000)
        problems = []
        page.on("console", lambda message: problems.append(f"{message.type}: {message.text}"))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda r: r.url.startswith("http") and problems.append(r.url))
        yield page, problems
        browser.close()


@pytest.fixture
def page(browser, report_file):
    """The report, freshly opened. No test may cause an error, a request or markup of its own."""
    page, problems = browser
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(report_file.as_uri())
    expect(page.locator("main[aria-busy=false]")).to_be_visible()
    yield page
    found, problems[:] = problems[:], []
    hacked = page.evaluate(
        """localStorage.clear(), window.hacked ?? document.querySelector(
            "img, u, i:not(.bar), a[href='x'], script ~ script ~ script")?.outerHTML"""
    )
    assert (found, hacked) == ([], None)
