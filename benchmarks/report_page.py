"""Time how long Chromium takes to draw reports.

    python benchmarks/report_page.py report.html [more.html ...]

Each view is opened in a new tab, as from a link, so its time includes reading the whole file.
"""

import argparse
import shutil
from pathlib import Path

from common import machine, print_table
from playwright.sync_api import Browser, sync_playwright

VIEWS = ("overview", "topics", "shares?of=topics", "senses")
# Two frames, since charts are drawn once the first has given them their width.
PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def seconds_to_draw(browser: Browser, address: str) -> tuple[float, float]:
    """Return the seconds on the clock, and those of CPU in the tab's process."""
    with browser.new_page() as page:
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable")
        page.goto(address, timeout=0)
        page.wait_for_selector("main .card")
        clock = page.evaluate(f"{PAINTED}.then(() => performance.now() / 1000)")
        metrics = session.send("Performance.getMetrics")["metrics"]
        return clock, next(one["value"] for one in metrics if one["name"] == "ProcessTime")


def measure(browser: Browser, path: Path) -> list[str]:
    times = [seconds_to_draw(browser, f"{path.resolve().as_uri()}#{view}") for view in VIEWS]
    cells = [f"{clock:.1f} ({cpu:.1f})" for clock, cpu in times]
    return [path.stem, f"{path.stat().st_size / 1e6:.1f}", *cells]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("reports", type=Path, nargs="+", metavar="REPORT")
    reports = arguments.parse_args().reports
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        rows = [measure(browser, path) for path in reports]
    print(f"{machine()}. Seconds on the clock, and in brackets of CPU.\n")
    print_table(["Report", "MB", *VIEWS], rows)


if __name__ == "__main__":
    main()
