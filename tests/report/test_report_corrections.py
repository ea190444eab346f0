"""Corrections made in the page, and their way into the model and back."""

import json
import re
import shlex
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect
from report_texts import MARKUP, make_nlp, plain, visit

from spacy_sensetopic.cli import main
from spacy_sensetopic.report import write_report

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


def rename(scope, name):
    scope.get_by_role("button", name="Rename").first.click()
    scope.get_by_label("New name").fill(name)
    scope.get_by_label("New name").press("Enter")


def merge(scope, text):
    scope.get_by_role("button", name="Merge…").first.click()
    value = scope.locator(".edit option", has_text=text).get_attribute("value")
    scope.get_by_label("Merge into this one").select_option(value)
    scope.get_by_role("button", name="Merge", exact=True).click()


def download(page, path):
    with page.expect_download() as started:
        page.get_by_role("button", name="Download edits").click()
    assert started.value.suggested_filename == "edits.json"
    started.value.save_as(path)
    return path


def snapshot(page):
    """The names and figures that an edit changes."""
    found = []
    for address, selectors in {
        "topics/0": ["#topic-list a", "#topic h2", "#by-label td:nth-child(3)"],
        # The page blends a merged theme's words, which the model chooses afresh.
        "themes/0": ["#theme-list bdi", "#theme .note >> nth=0", "#by-label td:nth-child(3)"],
        "senses/bank": ["#word-topics th"],
    }.items():
        visit(page, address)
        found += [page.locator(selector).all_text_contents() for selector in selectors]
    assert all(found)
    return found


def test_edits_show_at_once_survive_a_reload_and_come_back_from_the_model(page, pipe, tmp_path):
    before = snapshot(page)
    visit(page, "topics/1")
    rename(page, f"  Wi-Fi {MARKUP} ")
    expect(page.locator("#topic-list [aria-current] bdi")).to_have_text(f"Wi-Fi {MARKUP}")
    visit(page, "topics/0")
    merge(page, "(topic 1)")
    expect(page.locator("#topic h2")).to_have_text(f"Wi-Fi {MARKUP}")
    visit(page, "topics/2")
    page.get_by_role("button", name="Hide").click()
    expect(page.locator("article h2")).to_have_text("Topic 2 is hidden")
    visit(page, "topics/1")
    assert page.url.endswith("#topics/0")
    expect(page.get_by_role("button", name="Hide")).to_have_count(0)  # The last one must stay.
    visit(page, "themes/0")
    rename(page, "Rivers & “banks”")
    merge(page, "(theme 1)")
    visit(page, "themes/2")
    page.get_by_role("button", name="Hide").click()
    visit(page, "senses/bank")
    merge(page.locator(".sense").first, "bank")
    page.reload()
    expect(page.locator("#changes summary b")).to_have_text("7 changes")
    pending = snapshot(page)
    assert all(old != new for old, new in zip(before, pending, strict=True))

    copy = make_nlp()[1].from_bytes(pipe.to_bytes())
    assert copy.apply_edits(download(page, tmp_path / "edits.json")) == 7
    assert copy.topic_names[:2] == [f"Wi-Fi {MARKUP}"] * 2
    assert (copy.topic_view.hidden, copy.theme_view.members(0)) == ([2], [0, 1])
    assert len(copy.senses("bank")) == 1
    write_report(copy, tmp_path / "edited.html")
    page.goto((tmp_path / "edited.html").as_uri())
    expect(page.locator("#summary")).to_be_visible()
    expect(page.locator("#changes")).to_be_hidden()
    assert snapshot(page) == pending


def test_undo_takes_a_change_back_and_a_blank_name_is_none(page):
    before = snapshot(page)
    visit(page, "topics/0")
    rename(page, "   ")
    expect(page.locator("#changes")).to_be_hidden()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Rename")).to_be_focused()
    merge(page, "(topic 2)")
    expect(page.locator("#topic-list a")).to_have_count(2)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#changes")).to_be_hidden()
    assert snapshot(page) == before


def test_two_tabs_keep_each_others_changes(page):
    with page.context.new_page() as other:
        other.goto(f"{page.url.partition('#')[0]}#topics/1")
        rename(other, "From the other tab")
        expect(page.locator("#changes")).to_contain_text("From the other tab")
    visit(page, "topics/0")
    rename(page, "From this one")
    page.reload()
    expect(page.locator("#changes summary b")).to_have_text("2 changes")


def test_the_downloaded_file_is_refused_by_another_model(page, tmp_path):
    visit(page, "topics/0")
    rename(page, "Mine")
    other = make_nlp(jtw={"epochs": 0})[1].fit(plain(60, seed=1)[0])
    with pytest.raises(ValueError, match="another model"):
        other.apply_edits(download(page, tmp_path / "edits.json"))


def rows_of(path):
    names, *rows = openpyxl.load_workbook(path).active.values
    return [dict(zip(names, row, strict=True)) for row in rows]


def test_the_tutorial_goes_from_a_spreadsheet_to_corrected_results(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    book = openpyxl.Workbook()
    book.active.append(["review", "stars", "date", "product"])
    for number, (text, row) in enumerate(zip(*plain(), strict=True)):
        cells = [text, 2 * (number % 3) + 1, row.date]
        book.active.append([*cells, ["Mini", "Plus"][number % 2]])
    book.save("reviews.xlsx")
    quick = ["--workers=1", "--topics=6", "--set=jtw.epochs=0", "--set=hct.iterations=30"]

    blocks = re.findall(r"```sh\n(.*?)```", TUTORIAL.read_text("utf-8"), re.DOTALL)
    for program, *words in map(shlex.split, "".join(blocks).splitlines()):
        if "edits.json" in words:  # What the tutorial asks the reader to do in the browser.
            page.goto(f"{Path('report.html').resolve().as_uri()}#themes/0")
            rename(page, "Our own name")
            merge(page, "(theme 3)")
            assert len(json.loads(download(page, Path("edits.json")).read_bytes())["edits"]) == 2
        with pytest.raises(SystemExit) as stop:
            main(words + quick * (words[0] == "train"))
        assert (program, stop.value.code) == ("sensetopic", 0), words

    page.reload()
    expect(page.locator("#changes")).to_be_hidden()
    expect(page.locator("#theme h2")).to_have_text("Our own name")
    results = rows_of("results.xlsx")
    assert len(results) == 240
    assert {"topic_name", "product"} <= results[0].keys()
    # The report's figures are those of a pivot table over the results.
    for stars, cell in zip("135", page.locator("#by-label td:nth-child(3)").all(), strict=True):
        own = [row["theme_name"] == "Our own name" for row in results if str(row["stars"]) == stars]
        assert float(cell.inner_text()[:-1]) == pytest.approx(100 * sum(own) / len(own), abs=0.051)
    clear = {row["name"] for row in rows_of("differences.xlsx") if row["q_value"] < 0.05}
    assert "Our own name" in clear
