"""The four sets of ordinary words with labelled senses, WordNet's word lists, and **wide**."""

import ast
import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from .datasets import archived, csv_rows

WIDE_WORDS = 8_000_000
_PASSAGE_WORDS = 300
_SHORTEST_ENDING = 50  # Words. Less at an article's end is mostly headings and lists of links.
_SEMEVAL, _DWUG = "semeval2013-task13.tar.gz", "dwug_en.tar.gz"

GradedKey = dict[str, dict[str, dict[str, float]]]
"""SemEval-2013's answers: word, then instance, then each sense's weight, of which the most is 1."""


class SenseUse(NamedTuple):
    """`text[start:end]` is a form of `lemma` in the sense `label`.

    Attributes:
        lemma: with its part of speech, as in "add.v".
        label: None where DWUG's annotators could not place the use.
        id: SemEval's or DWUG's name for the use.
        period: in DWUG, "1" for 1810 to 1860 and "2" for 1960 to 2010.
    """

    text: str
    start: int
    end: int
    lemma: str
    label: str | None
    id: str = ""
    period: str = ""

    @property
    def spelling(self) -> str:
        return self.text[self.start : self.end].lower()


def _tab_rows(text: str) -> Iterator[dict[str, str]]:
    return csv.DictReader(io.StringIO(text), delimiter="\t", quoting=csv.QUOTE_NONE)


def load_twsi(data_dir: str | Path) -> list[SenseUse]:
    """Return the uses of TWSI's development set (Biemann 2012)."""
    uses = []
    for row in csv_rows(Path(data_dir, "twsi", "Dataset-TWSI-dev.csv.gz"), "\t"):
        start, end = map(int, row["target_position"].split(","))
        start, end = _nearest_form(row["target"], row["context"], start) or (start, end)
        lemma = f"{row['target']}.{row['target_pos']}"
        uses.append(SenseUse(row["context"], start, end, lemma, row["gold_sense_ids"]))
    return uses


def _nearest_form(noun: str, text: str, start: int) -> tuple[int, int] | None:
    """One of TWSI's published spans in eight is a few characters off its word."""
    forms = re.finditer(rf"(?i)\b{re.escape(noun.removesuffix('y'))}\w*", text)
    return min((form.span() for form in forms), key=lambda span: abs(span[0] - start), default=None)


def load_semcor(data_dir: str | Path) -> list[SenseUse]:
    """Return the uses of SemCor-WSI (Mosolova et al. 2025), with spaces for its underscores."""
    uses = []
    for row in csv_rows(Path(data_dir, "semcor-wsi", "semcorwsi_dataset_all_dev.csv")):
        start, end = ast.literal_eval(row["position"])
        lemma = f"{row['lemma']}.{row['pos'][0].lower()}"
        uses.append(SenseUse(row["sentence"].replace("_", " "), start, end, lemma, row["lexsn"]))
    return uses


def load_semeval_keys(data_dir: str | Path) -> GradedKey:
    """Return SemEval-2013 task 13's gold key."""
    (text,) = archived(Path(data_dir, _SEMEVAL), r"keys/gold/(all)\.key").values()
    key: GradedKey = defaultdict(dict)
    for word, instance, *answers in map(str.split, text.splitlines()):
        pairs = (answer.partition("/") for answer in answers)
        weights = {sense: float(weight or 1) for sense, _, weight in pairs}
        most = max(weights.values(), default=1)
        key[word][instance] = {sense: weight / most for sense, weight in weights.items()}
    return dict(key)


def load_semeval(data_dir: str | Path) -> list[SenseUse]:
    """Return SemEval-2013 task 13's uses (Jurgens and Klapaftis), each with its heaviest sense."""
    gold, uses = load_semeval_keys(data_dir), []
    for lemma, text in archived(Path(data_dir, _SEMEVAL), r"xml-format/(.+)\.xml").items():
        for node in ElementTree.fromstring(text):
            if weights := gold.get(lemma, {}).get(node.attrib["id"]):
                span = int(node.attrib["tokenStart"]), int(node.attrib["tokenEnd"])
                label = max(weights, key=weights.__getitem__)
                uses.append(SenseUse(node.text or "", *span, lemma, label, node.attrib["id"]))
    return uses


def load_dwug(data_dir: str | Path) -> list[SenseUse]:
    """Return the uses of English DWUG (Schlechtweg et al.), those in no cluster included."""
    uses = _graph_uses(Path(data_dir, _DWUG), "")
    return [use._replace(lemma=_dwug_lemma(use.lemma)) for use in uses]


def load_nordiachange(data_dir: str | Path, subset: int) -> list[SenseUse]:
    """Return the Norwegian uses of NorDiaChange's first or second subset (Kutuzov et al. 2022)."""
    return _graph_uses(Path(data_dir, "nor_dia_change.tar.gz"), f"subset{subset}/")


def _graph_uses(archive: Path, folder: str) -> list[SenseUse]:
    """Return the uses of a set that is laid out like DWUG."""
    clusters, uses = archived(archive, folder + r"clusters/opt/(.+)\.[ct]sv"), []
    for name, text in archived(archive, folder + r"data/(.+)/uses\.[ct]sv").items():
        placed = (row for row in _tab_rows(clusters[name]) if row["cluster"] != "-1")
        labels = {row["identifier"]: row["cluster"] for row in placed}
        for row in _tab_rows(text):
            start, end = map(int, row["indexes_target_token"].split(":"))
            key, period = row["identifier"], row["grouping"]
            uses.append(SenseUse(row["context"], start, end, name, labels.get(key), key, period))
    return uses


def load_coarsewsd(data_dir: str | Path, split: str) -> list[SenseUse]:
    """Return the "train" or "test" uses of CoarseWSD-20's twenty words."""
    uses = []
    for path in sorted(Path(data_dir, "CoarseWSD-20").glob(f"*/{split}.data.txt")):
        lines = path.read_text("utf-8").rstrip("\n").split("\n")
        labels = path.with_name(f"{split}.gold.txt").read_text("utf-8").split()
        for line, label in zip(lines, labels, strict=True):
            index, text = line.split("\t", 1)
            *before, word = text.split(" ")[: int(index) + 1]
            start = sum(len(token) + 1 for token in before)
            uses.append(SenseUse(text, start, start + len(word), path.parent.name, label))
    if not uses:
        raise FileNotFoundError(f"{data_dir} has no CoarseWSD-20 {split} files. Check data_dir.")
    return uses


def load_coarse_uses(data_dir: str | Path, split: str) -> tuple[list[SenseUse], list[SenseUse]]:
    """Return CoarseWSD-20's two splits. For tuning, every second training use is the test's."""
    train, test = load_coarsewsd(data_dir, "train"), load_coarsewsd(data_dir, "test")
    return (train[::2], train[1::2]) if split == "tune" else (train, test)


def load_dwug_changes(data_dir: str | Path) -> dict[str, float]:
    """Return how far each DWUG lemma's senses changed between the two periods, from 0 to 1."""
    (text,) = archived(Path(data_dir, _DWUG), r"stats/opt/(stats_groupings)\.csv").values()
    return {_dwug_lemma(row["lemma"]): float(row["change_graded"]) for row in _tab_rows(text)}


def _dwug_lemma(name: str) -> str:
    word, _, tag = name.rpartition("_")
    return f"{word}.{tag[0]}"


def load_sense_sets(data_dir: str | Path, split: str = "test") -> dict[str, list[SenseUse]]:
    """Return the four sets by name, or for the split "tune" the two that are tuned on."""
    if split == "tune":
        return {"TWSI": load_twsi(data_dir), "SemCor": load_semcor(data_dir)}
    return {
        "TWSI": load_twsi(data_dir),
        "SemEval-2013": load_semeval(data_dir),
        "SemCor": load_semcor(data_dir),
        "DWUG": load_dwug(data_dir),
    }


def load_wikipedia(data_dir: str | Path, words: int | None = WIDE_WORDS) -> list[str]:
    """Return `enwiki-AA` as passages of 300 words or just over, up to about `words` in all."""
    passages, total = [], 0
    for text in archived(Path(data_dir, "enwiki-AA.tar.bz2"), r"(wiki_\d+)").values():
        for article in re.findall(r"^<doc [^\n]*>\n(.*?)^</doc>", text, re.DOTALL | re.MULTILINE):
            lines, size = [], 0
            for line in filter(str.strip, article.split("\n")):
                lines.append(line)
                size += len(line.split())
                if size >= _PASSAGE_WORDS:
                    passages.append("\n".join(lines))
                    lines, size, total = [], 0, total + size
            if size >= _SHORTEST_ENDING:
                passages.append("\n".join(lines))
                total += size
            if words is not None and total >= words:
                return passages
    return passages


def load_wide(data_dir: str | Path) -> list[str]:
    """Return 8 million words of Wikipedia, then the four sets' distinct sentences, unlabelled."""
    sentences = (use.text for uses in load_sense_sets(data_dir).values() for use in uses)
    return load_wikipedia(data_dir) + list(dict.fromkeys(sentences))


def load_wordnet_lists(data_dir: str | Path) -> tuple[set[str], set[str]]:
    """Return the words that surely have one sense, and those that surely have two kinds.

    The first have one synset in all, four letters or more, and do not look like an inflection.
    The second have 20 tagged uses, a quarter of them in their second lexicographer file.
    """
    files = archived(Path(data_dir, "wordnet-3.0-index.tar.gz"), r"(index\.sense|\w+\.exc)")
    synsets: Counter[str] = Counter()
    tagged: dict[str, Counter[str]] = defaultdict(Counter)
    for key, _, _, uses in map(str.split, files.pop("index.sense").splitlines()):
        word, _, place = key.partition("%")
        synsets[word] += 1
        tagged[word][place.split(":")[1]] += int(uses)
    exceptions = {word for text in files.values() for word in text.split()}
    plain = {word for word, count in synsets.items() if count == 1 and len(word) >= 4}
    one_sense = {word for word in plain - exceptions if not word.endswith(("s", "ed", "ing"))}
    return one_sense, {word for word, uses in tagged.items() if is_divided(uses, 0.25)}


def is_divided(uses: Counter[str], share: float) -> bool:
    """Tell whether there are 20 uses, with at least `share` of them under the second label."""
    counts = sorted(uses.values(), reverse=True)
    return len(counts) > 1 and sum(counts) >= 20 and counts[1] >= share * sum(counts)
