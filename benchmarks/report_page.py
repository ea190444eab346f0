"""Size each model's report, and time how long Chromium takes to draw it.

    python benchmarks/report_page.py MODEL [MODEL ...]

Each view is opened in a new tab, as from a link, so its time includes reading the whole file.
"""

import argparse
import shutil
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

import spacy
from common import machine, print_table, timed
from playwright.sync_api import Browser, sync_playwright

from spacy_sensetopic.report import write_report

VIEWS = ("overview", "themes", "topics", "shares?of=topics", "senses")
RUNS = 3
# Two frames, since charts are drawn once the first has given them their width.
PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def seconds_to_draw(browser: Browser, address: str) -> float:
    with browser.new_page() as page:
        page.goto(address)
        page.wait_for_selector("main .card")
        return page.evaluate(f"{PAINTED}.then(() => performance.now() / 1000)")


def measure(browser: Browser, model: Path, path: Path) -> list[str]:
    pipe = spacy.load(model).get_pipe("sense_topics")
    writing, _ = timed(partial(write_report, pipe, path))
    drawing = [
        median(seconds_to_draw(browser, f"{path.as_uri()}#{view}") for _ in range(RUNS))
        for view in VIEWS
    ]
    sizes = [f"{pipe.summary.documents:,}", f"{len(pipe.inventory.words):,}"]
    figures = [path.stat().st_size / 1e6, writing, *drawing]
    return [model.name, *sizes, *(f"{figure:.1f}" for figure in figures)]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("models", type=Path, nargs="+", metavar="MODEL")
    models = arguments.parse_args().models
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        rows = [measure(browser, model, Path(folder, "report.html")) for model in models]
    print(f"{machine()}. Times are in seconds.\n")
    print_table(["Model", "Documents", "Words", "MB", "Writing", *VIEWS], rows)


if __name__ == "__main__":
    main()
