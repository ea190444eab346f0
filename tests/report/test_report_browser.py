"""The report in headless Chromium."""

import os
import re
import shutil
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright
from report_texts import LABELS, MARKUP, TAG_BANK, TAG_WORD, topic_of

expect.set_options(timeout=15_000)  # Only a failure waits this long.


@pytest.fixture(scope="module")
def session(report_file):
    """One page for all the tests, since loading it is most of their cost."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("Chromium is not on the PATH. Install it, as with `apt-get install chromium`.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_page(viewport={"width": 1280, "height": 800}, offline=True)
        page.set_default_timeout(120_000)
        problems, requests = [], []
        page.on("console", lambda message: problems.append(f"{message.type}: {message.text}"))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report_file.as_uri())
        yield page, problems, requests
        browser.close()


@pytest.fixture
def page(session, report_file):
    page, problems, requests = session
    yield page
    assert problems == []
    assert requests == [report_file.as_uri()]
    assert page.evaluate("window.hacked") is None
    assert page.locator("img, u, svg a, i:not(.bar)").count() == 0
    assert page.locator("script").count() == 3


def visit(page, address):
    page.evaluate("address => { location.hash = address }", address)


def ticks(page, plot, axis):
    return page.locator(f"#plot-{plot} .{axis}tick text")


def test_search_for_a_word_and_open_it(page, pipe):
    page.get_by_role("link", name="Senses").click()
    search = page.get_by_label("Search for a word")
    search.fill("zebra")
    expect(page.locator("#word-list")).to_contain_text("No such word")
    search.fill("Guit")
    page.locator("#word-list a").click()
    expect(page.locator("#word-name")).to_have_text("guitar")
    expect(page.locator("#plot-scatter")).to_be_hidden()

    search.fill(" BÁNK")
    page.locator("#word-list a").click()
    senses, points = pipe.senses("bank"), len(pipe.inventory.portrait("bank").points)
    expect(page.locator(".sense h3 bdi")).to_have_text(["bank#0", "bank#1"])
    expect(page.locator(".sense p[dir]")).to_have_text([e for s in senses for e in s.examples])
    assert set(page.locator(".sense mark").all_text_contents()) == {"bank"}
    expect(page.locator(".sense .chips a")).to_have_text(
        [w for s in senses for w in s.context_words]
    )
    expect(page.locator("#plot-scatter .scatterlayer .point")).to_have_count(points)
    expect(page.locator("#plot-weights .boxlayer .point")).to_have_count(points)
    expect(page.locator("#plot-bars .legendtext")).to_have_text(["All uses", "bank#0", "bank#1"])
    page.go_back()
    expect(page.locator("#word-name")).to_have_text("guitar")


def test_markup_in_words_documents_and_labels_stays_text(page, pipe):
    title = f"$title </title>{MARKUP}"
    assert page.title() == page.inner_text("h1") == title
    visit(page, f"senses/{quote(TAG_BANK, safe='')}")
    expect(page.locator("#plot-scatter .legendtext")).to_have_text(
        [f"{TAG_BANK}#{n}" for n in "01"]
    )
    expect(page.locator(".sense mark").first).to_have_text(TAG_BANK)

    music = topic_of(pipe, "music")
    visit(page, f"topics/{music}")
    expect(page.locator("#topic-facts")).to_contain_text(f"Topic {music} ")
    expect(ticks(page, "words", "y").first).to_have_text(TAG_WORD)
    expect(ticks(page, "topic-labels", "y").first).to_have_text(LABELS["music"])
    excerpts = pipe.summary.excerpts[music]
    expect(page.locator("blockquote p")).to_have_text([excerpt.text for excerpt in excerpts])
    expect(page.locator("blockquote footer").first).to_contain_text(excerpts[0].id)

    visit(page, "shares")
    labels = sorted(LABELS.values())
    expect(ticks(page, "labels", "x")).to_have_text(labels)
    expect(page.locator("#plot-time .legend")).to_contain_text(f"{music} · {TAG_WORD}")
    page.locator("#plot-labels .nsewdrag").hover(position={"x": 5, "y": 5})
    expect(page.locator("#plot-labels .hovertext")).to_contain_text(f"{labels[0]} (80 documents)")


def test_the_keyboard_alone_is_enough(page):
    page.get_by_role("link", name="Senses").press("Enter")
    expect(page.locator("#word-list")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("river\n")
    expect(page.locator("#word-name")).to_have_text("river")
    page.keyboard.press("Backspace")
    page.get_by_label("Search for a word").fill("m")
    second = page.locator("#word-list b").nth(1).inner_text()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#word-name")).to_have_text(second)
    page.keyboard.press("Tab")
    expect(page.locator("#word :focus")).to_have_count(1)


def test_a_bubble_opens_its_topic(page):
    visit(page, "topics/0")
    page.locator("#plot-map .point").nth(2).click(force=True)
    expect(page.locator("#topic-facts")).to_contain_text("Topic 2 ")
    expect(page.locator("#topic-list [aria-current] .number")).to_have_text("2")


def test_every_view_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    for address, plot in {
        "topics": "map",
        "senses/bank": "bars",
        "shares": "time",
        "training": "kl",
    }.items():
        visit(page, address)
        figure = page.locator(f"#plot-{plot} .main-svg").first
        expect(figure).to_have_attribute("width", re.compile(r"^(2[89]|3[0-3])\d$"))
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.set_viewport_size({"width": 1280, "height": 800})
