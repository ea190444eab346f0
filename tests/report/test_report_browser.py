"""The report in headless Chromium: what it shows, and how a reader gets about in it."""

import re
from urllib.parse import quote

import numpy as np
import pytest
from playwright.sync_api import expect
from report_texts import (
    LABELS,
    MARKUP,
    TAG_BANK,
    TAG_WORD,
    as_format_1,
    corpus,
    make_nlp,
    plain,
    topic_of,
    visit,
)

from spacy_sensetopic.report import write_report


def tab(page, name):
    page.locator("nav").get_by_text(name).click()


def expect_open(page, heading, address):
    expect(page.locator("article h2")).to_have_text(heading)
    assert page.url.partition("#")[2] == address


def test_search_for_a_word_and_open_it(page, pipe):
    tab(page, "Words")
    search = page.get_by_label("Search for a word")
    search.fill("zebra")
    expect(page.locator("#word-list")).to_contain_text("No such word")
    search.fill("Guit")
    page.locator("#word-list a").click()
    expect_open(page, "guitar", "senses/guitar")
    expect(page.locator(".diagnostics")).to_have_count(0)

    search.fill(" BÁNK")
    page.locator("#word-list a").click()
    senses, portrait = pipe.senses("bank"), pipe.inventory.portrait("bank")
    expect(page.locator(".sense h3")).to_have_text([s.name for s in senses])
    expect(page.locator(".sense .use")).to_have_text([e for s in senses for e in s.examples])
    assert set(page.locator(".sense mark").all_text_contents()) == {"bank"}
    for label, field in {
        "Could be replaced by": "substitutes",
        "Often near": "context_words",
    }.items():
        words = [word for sense in senses for word in getattr(sense, field)[:10]]
        assert words
        expect(page.get_by_label(label).locator("> *")).to_have_text(words)
    expect(page.locator(".diagnostics circle")).to_have_count(len(portrait.points))
    # One set of topic shares is in sight, and the second opinion is folded away.
    expect(page.locator(".mix:visible")).to_have_count(1)
    leading = page.locator("#word-topics tbody td").first.inner_text()
    assert float(leading[:-1]) == pytest.approx(100 * portrait.word_topics.max(), abs=0.6)


def test_a_senses_confidence_is_the_mean_of_its_tokens(page, nlp, pipe):
    tokens = [token._ for doc in nlp.pipe(corpus()[0]) for token in doc if token.text == "bank"]
    visit(page, "senses/bank")
    for sense, note in zip(pipe.senses("bank"), page.locator(".sense .note").all(), strict=True):
        mean = np.mean([token.sense_confidence for token in tokens if token.sense == sense.label])
        assert float(note.inner_text().rpartition("confidence")[2]) == pytest.approx(mean, abs=0.02)


def test_the_address_names_what_is_open_through_tabs_reload_and_back(page, pipe):
    tab(page, "Words")
    first = pipe.inventory.ambiguous_words()[0][0]
    expect_open(page, first, f"senses/{quote(first, safe='')}")
    visit(page, "senses/guitar")
    expect_open(page, "guitar", "senses/guitar")
    tab(page, "Topics")
    expect(page.locator("#topic")).to_be_visible()
    largest, other = (int(n) for n in page.locator("#topic-list .number").all_text_contents()[:2])
    page.locator("#topic-list a").nth(1).click()
    expect_open(page, pipe.topic_names[other], f"topics/{other}")
    page.locator("#unit").select_option("quarter")
    expect(page.locator("#over-time .dot")).to_have_count(4)
    tab(page, "Words")
    page.reload()
    expect_open(page, "guitar", "senses/guitar")

    page.go_back()
    expect_open(page, pipe.topic_names[other], f"topics/{other}?unit=quarter")
    page.reload()
    expect(page.locator("#over-time .dot")).to_have_count(4)
    page.go_back()
    expect(page.locator("#over-time .dot")).to_have_count(12)
    page.go_back()
    expect_open(page, pipe.topic_names[largest], f"topics/{largest}")
    page.go_back()
    expect_open(page, "guitar", "senses/guitar")
    page.go_back()
    expect(page.locator("article h2")).to_have_text(first)


def test_a_link_ignores_case_or_says_not_found(page, pipe):
    name = pipe.topic_names[1]
    for asked, heading, address in [
        ("senses/GUITAR", "guitar", "senses/guitar"),
        ("senses/Bank%231", "bank", "senses/bank"),
        (f"Topics/{quote(name.upper(), safe='')}?unit=eon", name, "topics/1"),
        ("senses/guitars", "Not found: “guitars”", "senses/guitars"),
        ("topics/3", "Not found: topic “3”", "topics/3"),
        ("themes/%", "Not found: theme “%”", "themes/%"),
        ("constructor", "Not found: “constructor”", "constructor"),
    ]:
        visit(page, asked)
        expect_open(page, heading, address)


def test_links_lead_from_a_cell_to_a_topic_to_a_word_and_back_to_the_topic(page, pipe):
    music = topic_of(pipe, "music")
    visit(page, "shares?of=topics")
    row = page.locator(f".heatmap tr:has(th a[href='#topics/{music}'])")
    row.locator(".cell a").nth(list(LABELS.values()).index(LABELS["music"])).click()
    expect(page.locator("#topic h2")).to_have_text(pipe.topic_names[music])
    expect(page.get_by_label("Subject")).to_have_value(LABELS["music"])
    page.locator("#topic .bars").get_by_role("link", name="guitar").click()
    expect_open(page, "guitar", "senses/guitar")
    page.locator("#word-topics a").first.click()
    expect_open(page, pipe.topic_names[music], f"topics/{music}")
    page.locator(f".bubble[href='#topics/{(music + 1) % 3}']").click()
    expect(page.locator("#topic-list [aria-current] .number")).to_have_text(f"{(music + 1) % 3}")


def test_the_overview_maps_the_themes_and_leads_with_what_differs(page, pipe):
    themes = sorted(pipe.themes, key=lambda theme: -theme.share)
    expect(page.locator("#summary th")).to_have_text([theme.name for theme in themes])
    expect(page.locator("#summary circle")).to_have_count(len(pipe.theme_model.map.points))
    # Three themes say too little, so the topics follow.
    expect(page.locator(".card", has_text="The topics within").locator("th")).to_have_count(3)
    differs = page.locator(".card", has_text="What differs by subject")
    expect(differs.locator(".finding .note").first).to_contain_text("against 0.0% in the rest")
    # Senses from so little text are left out, and each would come with a use.
    expect(page.locator(".meaning")).to_have_count(0)
    page.evaluate("content.littleText = false")
    visit(page, "overview")
    expect(page.locator(".meaning mark", has_text="bank")).to_have_count(len(pipe.senses("bank")))
    page.locator("#summary th a").first.click()
    expect_open(page, themes[0].name, f"themes/{themes[0].id}")
    expect(page.locator("blockquote p").first).to_have_text(themes[0].examples[0])


def test_a_word_whose_senses_differ_is_listed_until_they_are_merged(page):
    visit(page, "shares?of=senses&by=day")  # Too short a period for a word.
    expect_open(page, "Word senses by month", "shares?of=senses&by=month")
    expect(page.locator("#by option")).to_have_text(["subject", "month"])
    link = page.locator(".finding").get_by_role("link", name="bank", exact=True)
    link.click()
    card = page.locator("#word .finding", has_text="By subject")
    expect(card).to_contain_text("100.0%, against 0.0% in the rest. A clear difference")
    page.get_by_role("button", name="Merge…").first.click()
    page.get_by_role("button", name="Merge", exact=True).click()
    expect(card).to_have_count(0)
    page.go_back()
    expect(page.locator("#compare")).to_be_visible()
    expect(link).to_have_count(0)


def test_examples_can_be_filtered_by_label_and_expanded(page, pipe):
    river = topic_of(pipe, "river")
    visit(page, f"topics/{river}")
    texts = [excerpt.text for excerpt in pipe.summary.excerpts[river]]
    expect(page.locator("blockquote:visible p")).to_have_text(texts[:4])
    page.get_by_role("button", name=f"Show {len(texts) - 4} more").click()
    expect(page.locator("blockquote:visible p")).to_have_text(texts)
    expect(page.locator("blockquote footer").first).to_contain_text(f"subject: {LABELS['river']}")
    visit(page, f"topics/{river}?label={quote(LABELS['money'])}")
    expect(page.locator("#examples")).to_contain_text("None with this subject")
    page.get_by_label("Subject").select_option(LABELS["river"])
    expect(page.locator("blockquote")).to_have_count(len(texts))

    page.evaluate("details.excerpts.forEach((one) => (one.expanded = `${one.text} and so on`))")
    visit(page, f"topics/{river}")
    page.get_by_role("button", name="Read more").first.click()
    expect(page.locator("blockquote p").first).to_have_text(f"{texts[0]} and so on")


def test_the_time_chart_has_gaps_and_its_values_are_read_by_keyboard(page, nlp, pipe):
    (texts, rows), river = corpus(), topic_of(pipe, "river")
    days = np.array([row.date for row in rows], "datetime64[D]")
    visit(page, f"topics/{river}?unit=day")
    runs = 1 + np.count_nonzero(np.diff(np.unique(days)).astype(int) > 1)
    expect(page.locator("#over-time .line")).to_have_count(int(runs))
    expect(page.locator("#over-time .line:not(.faint)")).to_have_count(0)  # No day has ten.

    page.locator("#unit").focus()
    page.locator("#unit").select_option("month")
    expect(page.locator("#over-time .dot")).to_have_count(12)
    expect(page.locator("#over-time :is(.range, .line:not(.faint))")).to_have_count(2)
    expect(page.locator("#over-time")).to_contain_text("Higher from Jan 2024 to Apr 2024: 9")
    for key in ("Tab", "ArrowRight"):
        page.keyboard.press(key)
    february = [text for text, row in zip(texts, rows, strict=True) if row.date[5:7] == "02"]
    mean = np.mean([doc._.topics[river] for doc in nlp.pipe(february)])
    pattern = rf"^Feb 2024: {mean:.1%} \([\d.]+% to [\d.]+%\), 20 documents$"
    expect(page.locator("#tip")).to_have_text(re.compile(pattern))


def test_markup_in_words_documents_and_labels_stays_text(page, pipe):
    title = f"$title </title>{MARKUP}"
    assert page.title() == page.inner_text("h1") == title
    visit(page, f"senses/{quote(TAG_BANK, safe='')}")
    expect(page.locator(".sense mark").first).to_have_text(TAG_BANK)
    visit(page, f"topics/{topic_of(pipe, 'music')}")
    expect(page.locator("#topic .bars th").first).to_have_text(TAG_WORD)
    expect(page.locator("blockquote p").first).to_contain_text(MARKUP)
    visit(page, "shares?of=topics")
    labels = list(LABELS.values())
    expect(page.locator(".heatmap thead bdi")).to_have_text(labels)
    page.locator(".cell a").first.hover()
    expect(page.locator("#tip")).to_contain_text(f"{labels[0]}: ")
    expect(page.locator("#tip")).to_contain_text("80 documents")


def test_the_keyboard_alone_is_enough(page):
    page.locator("nav").get_by_text("Words").press("Enter")
    expect(page.locator("#word-list")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("river\n")
    expect_open(page, "river", "senses/river")
    page.get_by_label("Search for a word").fill("m")
    second = page.locator("#word-list b").nth(1).inner_text()
    for key in ("ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    expect_open(page, second, f"senses/{second}")
    page.keyboard.press("Tab")
    expect(page.locator("#word :focus")).to_have_count(1)

    visit(page, "shares?of=topics")
    page.locator("#compare").get_by_role("link", name="Method").focus()
    for key in ("Tab", "ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator(".cell a").nth(4)).to_be_focused()
    expect(page.locator("#tip")).to_contain_text(page.locator(".cell a").nth(4).inner_text())


def test_every_view_fits_a_phone_and_the_heatmaps_names_stay_in_sight(page):
    page.set_viewport_size({"width": 340, "height": 700})
    for address in (
        "overview",
        "themes/0",
        "topics/0",
        "senses/bank",
        "training",
        "shares?by=week",
    ):
        visit(page, address)
        expect(page.locator(".chart svg").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, address
    visit(page, "shares?of=topics")
    name = page.locator(".heatmap tbody th").first
    left = name.bounding_box()["x"]
    assert page.locator(".wide").evaluate("box => { box.scrollLeft = 999; return box.scrollLeft }")
    assert name.bounding_box()["x"] == left


def test_the_terms_of_the_papers_are_explained(page):
    tab(page, "Method")
    for term in ("HCT", "JTW", "μ", "ζ"):
        expect(page.locator("dt", has_text=term)).to_have_count(1)
    expect(page.locator("#likelihood .line")).to_have_count(1)


def test_many_copies_of_texts_are_pointed_out(page, tmp_path):
    expect(page.get_by_text("repeat an earlier one")).to_have_count(0)
    (texts, rows), pipe = plain(120), make_nlp(jtw={"epochs": 0})[1]
    with pytest.warns(UserWarning, match="120 of the 240"):
        pipe.fit(texts * 2, metadata=rows * 2)
    write_report(make_nlp()[1].from_bytes(pipe.to_bytes()), tmp_path / "copies.html")
    page.goto((tmp_path / "copies.html").as_uri())
    for address in ("overview", "shares"):
        visit(page, address)
        expect(page.get_by_text("120 of the 240 documents repeat")).to_be_visible()


def test_a_format_1_model_has_a_report_with_shares_but_no_themes(page, pipe, tmp_path):
    write_report(as_format_1(pipe), tmp_path / "old.html")
    page.goto((tmp_path / "old.html").as_uri())
    expect(page.locator("#summary th")).to_have_count(3)
    expect(page.locator("nav a:visible")).not_to_contain_text(["Themes"])
    tab(page, "Compare")
    expect(page.locator("#compare")).to_contain_text("Fit it again for intervals")
    shown = [float(text[:-1]) for text in page.locator(".cell a").all_text_contents()]
    assert sorted(shown) == pytest.approx(np.sort(100 * pipe.summary.labels.means, None), abs=0.06)
    visit(page, "topics/0")
    expect(page.locator("#over-time .dot")).to_have_count(12)
    expect(page.locator("#over-time .range")).to_have_count(0)
