"""Each page's examples run as they are written, in order, on made-up reviews."""

import csv
import random
import re
import shlex
import shutil
import webbrowser
from contextlib import chdir
from pathlib import Path

import numpy as np
import openpyxl
import pandas
import pytest
import spacy
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

import gensim_ext
from spacy_sensetopic.cli import main

DOCS = Path(__file__).parents[2] / "docs"
SUBJECTS = [
    "sound speaker bass music loud volume quality song",
    "wifi connection drops router network dropping signal disconnect",
    "price expensive cheap money bank fee worth charged",
    "battery power plug charger cable socket portable hours",
    "river boat bank fish reeds flood mud stream",
    "apollo moon landed astronauts mission lunar orbit rocket",
    "tax relief interest rates prices fall budget cut",
    "setup easy install app instructions simple minutes account",
]
# These examples download a model or a data set, or need a cluster. Other tests cover their calls.
ELSEWHERE = re.compile(
    r"bert\b|MiniLM|teacher|senses-model|word_predictor"
    r"|--ray|distributed|sensetopic (evaluate|datasets)"
)
COLUMNS = ["review", "stars", "date", "product", "variation"]


def reviews(count=320):
    rng = random.Random(0)
    for number in range(count):
        words = rng.choices(SUBJECTS[number % len(SUBJECTS)].split(), k=7)
        text = f"The {' '.join(words[:3])} of the {' '.join(words[3:])}."
        day = f"{rng.choice([2023, 2024])}-{rng.randint(1, 12):02}-15"
        yield text, rng.randint(1, 5), day, rng.choice(["Mini", "Plus"]), rng.choice("AB")


def examples(page):
    """The page's Python blocks and `sensetopic` commands."""
    text = page.read_text("utf-8")
    for language, block in re.findall(
        r"^```(python|sh)\n(.*?)^```", text, re.DOTALL | re.MULTILINE
    ):
        lines = block.replace("\\\n", " ").splitlines()
        commands = [line for line in lines if line.startswith("sensetopic ")]
        yield from (
            one
            for one in ([block] if language == "python" else commands)
            if not ELSEWHERE.search(one)
        )


def run(command):
    with pytest.raises(SystemExit) as stop:
        main(shlex.split(command, comments=True)[1:])
    assert stop.value.code == 0, command


def write_sheet(name, header, rows):
    book = openpyxl.Workbook()
    for row in (header, *rows):
        book.active.append(row)
    book.save(name)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """What the pages take as given."""
    with chdir(folder := tmp_path_factory.mktemp("given")):
        rows = list(reviews())
        for name in ("reviews.xlsx", "tickets.xlsx"):
            write_sheet(name, COLUMNS, rows)
        write_sheet("next-month.xlsx", COLUMNS, list(reviews(400))[320:])
        codes = ["Sound", "Wi-Fi", "Price; Sound", *["none"] * 5] * 5
        write_sheet(
            "coded.xlsx", ["text", "codes"], zip([row[0] for row in rows], codes, strict=False)
        )
        with open("addresses.csv", "w", newline="") as file:
            csv.writer(file).writerows([["text", "year"], *((r[0], 1950 + r[1] * 9) for r in rows)])
        tutorial = (DOCS / "tutorial.md").read_text("utf-8")
        Path("codebook.csv").write_text(re.findall(r"```csv\n(.*?)```", tutorial, re.DOTALL)[0])
        run("sensetopic train reviews.xlsx --themes 8 --topics 10 --workers 1 --output model")
        run("sensetopic annotate model reviews.xlsx --output out.spacy")
        shutil.copytree("model", "model-b")
    return folder


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "page",
    [page for page in sorted(DOCS.glob("*.md")) if any(examples(page))],
    ids=lambda p: p.stem,
)
def test_a_pages_examples_run(page, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "here"))
    monkeypatch.setattr(webbrowser, "open", lambda *_: True)
    nlp = spacy.load("model")
    texts, stars, *_ = map(list, zip(*reviews(), strict=True))
    given = {
        "nlp": nlp,
        "pipe": nlp.get_pipe("sense_topics").load_text("model.text"),
        "texts": texts,
        "documents": [text.lower().split() for text in texts],
        "stars": stars,
        "labels": stars,
        "ask_my_model": str.title,
        "np": np,
    }
    used = [spacy, pandas, GridSearchCV, make_pipeline, FunctionTransformer, LinearSVC]
    used += [gensim_ext.HCTSkipGram, gensim_ext.HCTTransformer]
    given |= {one.__name__: one for one in used}
    for example in examples(page):
        if not example.startswith("sensetopic "):
            exec(example, given)
            continue
        if "--file edits.json" in example and not Path("edits.json").exists():
            run("sensetopic edit model --export edits.json")  # As if from the report.
        run(example)


def test_every_link_between_pages_leads_somewhere():
    pages = {
        path.resolve(): path.read_text("utf-8")
        for path in [*DOCS.glob("*.md"), *DOCS.parent.glob("*.md")]
    }
    broken = []
    for page, text in pages.items():
        for name, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", text):
            target = (page.parent / name).resolve() if name else page
            headings = re.findall(r"^#+ (.*)", pages.get(target, ""), re.MULTILINE)
            anchors = {re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings}
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []
