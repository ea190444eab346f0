"""The report in a browser: what it answers, how a reader gets about, and what edits do to it."""

import json
import random
import re
from urllib.parse import quote, urlencode

import pytest
from playwright.sync_api import expect
from report_texts import CODES, LABELS, MARKUP, corpus, visit

from spacy_sensetopic import report


def tab(page, name):
    page.locator("nav").get_by_text(name).click()


def expect_open(page, heading, address):
    expect(page.locator("article h2")).to_have_text(heading)
    expect(page).to_have_url(re.compile(f"#{re.escape(address)}$"))


def number_of(model, kind, word):
    return next(model.results([f"{word} {word} {word}"]))[kind]


def share_of(rows, has):
    return f"{sum(map(has, rows))} of {len(rows)}"


def test_each_theme_topic_and_code_counts_its_documents_as_the_results_do(page, model, results):
    theme, topic = (number_of(model, kind, "river otter fish") for kind in ("theme", "topic"))
    for address, has in {
        f"themes/{theme}": lambda row: row["theme"] == theme,
        f"topics/{topic}": lambda row: row["topic"] == topic,
        "codes/debts": lambda row: "Debts" in row["code_names"],
    }.items():
        visit(page, f"{address}?unit=decade")
        total = [] if "topics" in address else [share_of(results, has)]
        expect(page.locator(".answer b")).to_have_text(total)
        for part, groups in {
            "#by-stars": [[row for row in results if row["stars"] == one] for one in LABELS],
            "#over-time": [[row for row in results if row["date"][2] == one] for one in "6789"],
        }.items():
            cells = page.locator(f"{part} td:nth-child(4)")
            expect(cells).to_have_text([share_of(rows, has) for rows in groups])
        expect(page.locator("blockquote footer").first).to_contain_text(" · stars: ")


def test_compare_takes_labels_together_and_the_choice_carries_on(page, model, results):
    rows = [row for row in results if row["stars"] in LABELS[1:]]
    sizes = {theme.id: sum(row["theme"] == theme.id for row in rows) for theme in model.themes}
    tab(page, "Compare")
    for label in LABELS[1:]:
        page.get_by_role("button", name=label).click()
        expect(page.get_by_role("button", name=label, pressed=True)).to_be_focused()
    together = page.locator(".heatmap td:nth-child(2) small")
    expected = [f"{size} of {len(rows)}" for size in sorted(sizes.values(), reverse=True)]
    expect(together).to_have_text(expected)
    together.first.click()
    expect(page.locator(".answer b")).to_have_text(expected[0])
    page.locator("#unit").select_option("decade")
    expect(page.locator("#over-time circle")).to_have_count(4)
    page.locator("#theme-list a").last.click()
    expect(page.locator(".answer b")).to_have_text(expected[-1])
    expect(page.locator("#unit")).to_have_value("decade")
    expect(page.locator("#theme-list a").last).to_be_focused()
    assert not page.locator("blockquote", has_text=f"stars: {LABELS[0]}").count()
    page.get_by_label("Filter themes").fill("Willow OTTER")
    expect(page.locator("#theme-list .number")).to_have_text(
        [str(one.id) for one in model.themes if "otter" in one.words]
    )


def test_a_words_page_charts_every_sense_and_quotes_each_decade(page, model):
    senses = model.senses("bank")
    tab(page, "Words")
    page.locator("#order").select_option("change")
    expect_open(page, "bank", "senses/bank?order=change")
    expect(page.locator(".sense h3")).to_have_text([sense.name for sense in senses])
    expect(page.locator("#over-time .series")).to_have_count(len(senses))
    expect(page.locator("#over-time")).to_contain_text("A clear difference")
    scored = [f"{one.word} {one.score:.1f}" for sense in senses for one in sense.collocations]
    expect(page.get_by_label("Often near, with logDice").locator("a")).to_have_text(scored)
    for decade in "6789":
        page.locator("#period").select_option(f"19{decade}0s")
        expect(page.locator("#over-time [aria-current] th")).to_have_text(f"19{decade}0s")
        dates = page.locator(".sense footer bdi:nth-of-type(3)").all_text_contents()
        assert {date[:3] for date in dates} == {f"19{decade}"}
    assert set(page.locator("blockquote mark").all_text_contents()) == {"bank"}
    use = page.locator(".sense blockquote", has=page.locator("button")).first
    short = use.locator("p").inner_text()
    use.get_by_role("button", name="Read more").click()
    whole = use.locator("p").inner_text()
    assert short.strip("…") in whole != short
    number = int(re.sub(r"\D", "", use.locator("bdi").first.inner_text()))
    assert whole.rpartition("😀")[2] in corpus()[0][number]


def test_a_words_page_has_the_models_confidences_and_topics(page, model):
    portrait = model.inventory.portrait("bank")
    visit(page, "senses/bank")
    for number, facts in enumerate(page.locator(".sense .heading .note").all_text_contents()):
        mean = portrait.point_confidences[portrait.point_senses == number].mean()
        assert float(facts.rpartition("confidence")[2]) == pytest.approx(mean, abs=0.006)
    assert number == len(portrait.shares) - 1
    cells = page.locator("#its-topics tbody .cell:first-of-type").all_text_contents()
    leading = max(float(cell.strip("% \n")) for cell in cells)
    assert leading == pytest.approx(100 * (portrait.shares @ portrait.topics).max(), abs=0.6)


def test_search_and_links_take_words_labels_and_names(page, model):
    sense, name = model.senses("bank")[1], model.topic_names[1]
    visit(page, "words")
    for typed, word in {" GUÍT": "guitar", sense.label: "bank", sense.name: "bank"}.items():
        page.get_by_label("Word or sense").fill(typed)
        expect(page.locator("#word-list b")).to_have_text([word])
    for asked, heading, address in [
        ("senses/GUITAR", "guitar", "senses/guitar"),
        ("words/Bank%231", "bank", "senses/bank"),
        (f"Topics/{quote(name.upper(), safe='')}?unit=eon", name, "topics/1"),
        ("senses/guitars", "Not found: “guitars”", "senses/guitars"),
        ("topics/9", "Not found: topic “9”", "topics/9"),
        ("themes/%", "Not found: theme “%”", "themes/%"),
        ("constructor", "Not found: “constructor”", "constructor"),
    ]:
        visit(page, asked)
        expect_open(page, heading, address)
    visit(page, "method")
    expect(page.locator("dt", has_text="μ")).to_have_count(1)
    expect(page.locator(".series")).to_have_count(3)


def test_back_restores_the_place_and_a_link_opens_at_its_choice(page, model):
    visit(page, "topics/1?unit=year")
    assert page.title() == f"{model.topic_names[1]} · Topics · $title </title>{MARKUP}"
    page.get_by_text("Show as a table").click()
    page.locator("button.more").first.click()
    word = page.locator("#top-words a").first
    word.scroll_into_view_if_needed()
    place, shown = page.evaluate("scrollY"), page.locator("blockquote:visible").count()
    word.press("Enter")
    expect(page.locator("#word h2")).to_be_focused()
    assert page.evaluate("scrollY") == 0 < place
    page.evaluate("history.back()")
    expect(word).to_be_focused()
    assert (page.evaluate("scrollY"), page.locator("blockquote:visible").count()) == (place, shown)
    visit(page, "shares?by=decade")
    page.locator(".finding a").first.click()
    expect(page.locator("#over-time svg")).to_be_in_viewport(ratio=1)


def test_the_overview_leads_with_what_differs(page, model, results):
    themes = sorted(model.themes, key=lambda theme: -theme.share)
    expect(page.locator(".lead").first.locator("th")).to_have_text([one.name for one in themes])
    expect(page.locator(".lead").last.locator("th")).to_contain_text(["Debts"])
    river = model.themes[number_of(model, "theme", "river otter fish")]
    card = page.locator(".card", has_text="differs by stars").locator(
        ".finding", has_text=river.name
    )
    own = [row["theme"] == river.id for row in results if row["stars"] == LABELS[0]]
    share = page.evaluate("share => `${share.toFixed(1)}%`", 100 * sum(own) / len(own))
    expect(card.first.locator(".note")).to_contain_text(f"Higher for {LABELS[0]}: {share}, against")
    expect(card.first.locator("td:nth-child(3)").first).to_have_text(share)


def test_markup_stays_text(page):
    assert page.inner_text("h1") == f"$title </title>{MARKUP}"
    visit(page, "codes/0")
    expect(page.locator("article h2")).to_have_text(next(iter(CODES)))
    visit(page, "senses/bank")
    expect(page.locator("blockquote bdi").first).to_contain_text("<u>")
    visit(page, "shares?of=topics")
    expect(page.locator(".heatmap thead a")).to_have_text(LABELS)
    page.locator(".cell a").first.hover()
    expect(page.locator("#tip")).to_contain_text(f"{LABELS[0]} · ")


def test_the_keyboard_alone_is_enough(page):
    page.locator("nav").get_by_text("Words").press("Enter")
    expect(page.locator("#word-list")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("river")
    page.keyboard.press("Enter")
    expect_open(page, "river", "senses/river")
    page.get_by_label("Word or sense").fill("m")
    second = page.locator("#word-list b").nth(1).inner_text()
    for key in ("ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    expect_open(page, second, f"senses/{second}")
    visit(page, "themes/0?unit=decade")
    page.locator("#over-time .target").first.focus()
    page.keyboard.press("ArrowRight")
    pattern = r"^The 1970s, \d+ documents: [\d.]+% \([\d.]+% to [\d.]+%\)$"
    expect(page.locator("#tip")).to_have_text(re.compile(pattern))


def test_on_a_phone_everything_stays_in_its_card_and_can_be_tapped(page):
    page.set_viewport_size({"width": 340, "height": 700})
    chosen = urlencode({"label": LABELS[:2]}, doseq=True)
    for address in ("", f"themes/0?{chosen}", "topics/0?unit=decade", "senses/bank", "shares"):
        visit(page, address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, address
        faults = page.evaluate(
            """() => {
                const all = (selector) => [...document.querySelectorAll(selector)]
                    .filter((one) => one.checkVisibility());
                const box = (one) => one.getBoundingClientRect();
                const card = (one) => box(one.closest(".finding, .card"));
                const outside = (one) => box(one).right > card(one).right;
                return [
                    ...all(".bars td, .wide, button").filter(outside),
                    ...all("button, select, summary, nav a").filter((one) => box(one).height < 44),
                ].map((one) => one.outerHTML);
            }"""
        )
        assert faults == [], address
    visit(page, f"themes/1?{chosen}")
    expect(page.locator(".answer")).to_be_in_viewport()


def test_each_plot_draws_itself(page, model, tmp_path):
    for figure, marks, size in [
        (report.plot_topic_map(model), "circle", 6),
        (report.plot_shares_by_label(model), ".cell", 18),
        (report.plot_shares_over_time(model, 0, period="decade"), "circle", 4),
        (report.plot_sense_weights(model, "bank"), ".whisker", len(model.senses("bank"))),
    ]:
        figure.write_html(tmp_path / "figure.html")
        page.goto((tmp_path / "figure.html").as_uri())
        expect(page.locator(marks)).to_have_count(size)


def rename(scope, name):
    scope.get_by_role("button", name="Rename").first.click()
    scope.get_by_label("New name").fill(name)
    scope.get_by_label("New name").press("Enter")


def download(page, path):
    """Save the file that the button offers. Firefox's driver sees no download, so it is caught."""
    if page.context.browser.browser_type.name == "chromium":
        with page.expect_download() as started:
            page.get_by_role("button", name="Download edits").click()
        assert started.value.suggested_filename == "edits.json"
        started.value.save_as(path)
        return path
    text = page.evaluate(
        """() => new Promise((done) => {
            URL.createObjectURL = (blob) => (done(blob.text()), "#");
            HTMLAnchorElement.prototype.click = () => {};
            document.getElementById("download").click();
        })"""
    )
    path.write_text(text, "utf-8")
    return path


def test_an_edit_keeps_the_focus_and_a_taken_or_cancelled_name_is_not_used(page, model):
    name, other = (theme.name for theme in model.themes[:2])
    visit(page, "themes/0")
    for typed in ("  ", f" {other.upper()} "):
        rename(page, typed)
        expect(page.locator("input:invalid")).to_have_count(1)
        page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#changes")).to_be_hidden()
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_label("New name")).to_have_value(name)
    rename(page, f" Wi-Fi  {MARKUP}")
    expect(page.locator("article h2")).to_have_text(f"Wi-Fi {MARKUP}")
    expect(page.get_by_role("button", name="Rename")).to_be_focused()
    page.get_by_role("button", name="Hide").press("Enter")
    expect(page.get_by_role("button", name="Show", exact=True)).to_be_focused()
    page.reload()
    expect(page.locator("#changes summary b")).to_have_text("2 changes")


def test_an_edit_that_was_applied_and_then_undone_leaves_the_model(page, copied, tmp_path):
    visit(page, "topics/0")
    rename(page, "Mine")
    copied.apply_edits(download(page, tmp_path / "edits.json"))
    copied.rename_topic(1, "A colleague’s")
    assert copied.topic_names[0] == "Mine"
    page.get_by_role("button", name="Undo").click()
    page.reload()
    expect(page.locator("#changes")).to_contain_text("Download and apply again")
    copied.apply_edits(download(page, tmp_path / "edits.json"))
    assert copied.edits == [{"rename_topic": 1, "name": "A colleague’s"}]
    expect(page.locator("#changes")).to_be_hidden()


def test_two_tabs_keep_each_others_changes(page):
    with page.context.new_page() as other:
        other.goto(f"{page.url.partition('#')[0]}#topics/1")
        rename(other, "From the other tab")
        expect(page.locator("#changes")).to_contain_text("From the other tab")
    visit(page, "topics/0")
    rename(page, "From this one")
    page.reload()
    expect(page.locator("#changes summary b")).to_have_text("2 changes")


# Presses one of the page's buttons for edits, as these random numbers choose, and fills its form.
EDIT = """([button, option, name]) => {
    const pick = (list, place) => list[Math.floor(place * list.length)];
    const buttons = document.querySelectorAll("[aria-label^=Correct] button, #undo");
    pick(buttons, button).click();
    const field = document.querySelector(".edit :is(input, select)");
    if (field) field.value = field.options ? pick(field.options, option).value : name;
    field?.form.requestSubmit();
}"""

# Every name and figure, by a key that says where it stands.
FIGURES = """() => {
    const found = {};
    const parts = ".list a, h2, h3, .note, .answer, .finding, tbody tr, .sense .chips";
    for (const part of document.querySelectorAll(`main :is(${parts})`)) {
        const name = part.querySelector("th, h3")?.textContent ?? "";
        const key = [part.parentNode.closest("[id]")?.id, part.tagName, part.className, name];
        const cells = [...part.querySelectorAll(".note, td, .list bdi, .list a > :last-child")];
        (found[key] ??= []).push(...(cells.length ? cells : [part]).map((one) => one.textContent));
    }
    return found;
}"""
TEST = re.compile(r" ?((A|No) clear difference.*|It is tested once.*)")
QUALITY = re.compile(r" · stability.*|\d+ of the \d+ \w+ differ clearly. ")


def agrees(pending, applied):
    """A pending edit may leave out what only the model can work out, and must match the rest."""
    if pending in (applied, "", "–"):  # The last two are an interval and a q-value.
        return True
    if "about " in pending and "documents are" not in pending:  # The count of a largest topic.
        return re.sub(r"about \d+", "", pending) == re.sub(r"\d+(?= of \d)", "", applied)
    if "tested once" in pending:
        return TEST.sub("", applied).startswith(TEST.sub("", pending)) or "No clear" in applied
    plain = QUALITY.sub("", re.sub(r" \(q\xa0.*\)", "", applied))
    return QUALITY.sub("", pending) == plain


def test_the_page_after_edits_shows_what_the_model_does_once_they_are_applied(
    page, copied, tmp_path, request
):
    rng, made = random.Random(request.node.name), set()  # Each engine makes other edits.
    places = [*(f"topics/{n}" for n in range(6)), *(f"themes/{n}" for n in range(5))]

    def figures():
        found = {}
        for address in [*places[::2], "senses/bank", "shares?of=themes", "shares?of=topics"]:
            visit(page, f"{address}{'&' if '?' in address else '?'}unit=decade")
            found |= {(address, key): texts for key, texts in page.evaluate(FIGURES).items()}
        return found

    for turn in range(2):
        for step in range(9):
            visit(page, rng.choice([*places, "senses/bank", "senses/bank"]))
            page.evaluate(EDIT, [rng.random(), rng.random(), f"Name {turn}.{step}"])
        pending, path = figures(), download(page, tmp_path / "edits.json")
        made |= {next(iter(edit)) for edit in json.loads(path.read_bytes())["edits"]}
        copied.apply_edits(path)
        report.write_report(copied, tmp_path / f"{turn}.html")
        page.goto((tmp_path / f"{turn}.html").as_uri())
        applied = figures()
        expect(page.locator("#changes")).to_be_hidden()
        assert pending.keys() == applied.keys()
        for key, texts in pending.items():
            assert len(texts) == len(applied[key]), key
            assert all(map(agrees, texts, applied[key])), (key, texts, applied[key])
    assert {action.partition("_")[0] for action in made} >= {"rename", "merge", "hide"}


def test_a_merged_theme_stays_among_the_findings_and_a_merged_sense_loses_its_test(
    page, copied, tmp_path
):
    river = number_of(copied, "theme", "river otter fish")
    copied.rename_sense("bank#1", "Inherited")
    report.write_report(copied, tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    for address in (f"themes/{river}", "senses/bank"):
        visit(page, address)
        page.get_by_role("button", name="Merge…").first.click()
        page.get_by_role("button", name="Merge", exact=True).click()
    expect(page.locator(".sense h3").first).to_have_text("Inherited")
    expect(page.get_by_text("clear difference")).to_have_count(0)
    visit(page, "overview")
    expect(page.locator(f".finding a[href='#themes/{river}']")).to_have_count(1)
