"""The benchmark sets beside the standard corpora, read from their published formats."""

import csv
import gzip
import re
import tarfile
from pathlib import Path
from typing import NamedTuple

WORD_SIMILARITY = {
    "WS353-SIM": "EN-WS-353-SIM.txt",
    "WS353-ALL": "EN-WS-353-ALL.txt",
    "MEN": "EN-MEN-TR-3k.txt",
    "SimLex-999": "EN-SIMLEX-999.txt",
    "MTurk-771": "EN-MTurk-771.txt",
    "MTurk-287": "EN-MTurk-287.txt",
}
_LAST_TRIAL_ITEM = 300


class Occurrence(NamedTuple):
    """The word `tokens[position]` in its lower-cased context."""

    tokens: list[str]
    position: int

    @property
    def word(self) -> str:
        return self.tokens[self.position]


class Substitution(NamedTuple):
    """An item of SemEval-2007 task 10. Substitutes of several words are left out."""

    occurrence: Occurrence
    candidates: list[str]
    gold: set[str]


def archived(path: Path, pattern: str, encoding: str = "utf-8") -> dict[str, str]:
    """Return the text of the members whose paths end in `pattern`, sorted by its first group."""
    wanted, found = re.compile(rf"(?:^|/){pattern}$"), {}
    with tarfile.open(path) as members:
        for member in members:
            if (match := wanted.search(member.name)) and (file := members.extractfile(member)):
                found[match[1]] = file.read().decode(encoding)
    return dict(sorted(found.items()))


def csv_rows(path: Path, delimiter: str = ",") -> list[dict[str, str]]:
    """Return the rows of a table, which may be gzipped."""
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def _lines(path: Path) -> list[str]:
    """The published substitution sentences hold a few bytes that are not UTF-8."""
    return [line for line in path.read_text("utf-8", "replace").split("\n") if line.strip()]


def load_word_pairs(data_dir: Path, split: str) -> dict[str, list[tuple[str, str, float]]]:
    """Return each set's rated pairs. MEN's even-numbered pairs, and no others, are for tuning."""
    sets = {}
    for name, file in WORD_SIMILARITY.items():
        rows = (line.lower().split() for line in _lines(data_dir / "word-sim" / file))
        sets[name] = [(left, right, float(rating)) for left, right, rating in rows]
    return {"MEN": sets["MEN"][1::2]} if split == "tune" else sets | {"MEN": sets["MEN"][::2]}


def load_scws(data_dir: Path) -> list[tuple[Occurrence, Occurrence, float]]:
    """Return the pairs of words in context, with their mean rating."""

    def marked(context: str) -> Occurrence:
        tokens = context.lower().split()
        return Occurrence([t for t in tokens if t not in ("<b>", "</b>")], tokens.index("<b>"))

    rows = (line.split("\t") for line in _lines(data_dir / "scws" / "SCWSratings.txt"))
    return [(marked(row[5]), marked(row[6]), float(row[7])) for row in rows]


def load_lexsub(data_dir: Path, split: str) -> list[Substitution]:
    """Return the trial items ("tune") or the others, if they have a one-word substitute."""
    folder = data_dir / "lexsub"
    pools = dict(line.lower().split("::") for line in _lines(folder / "lst.gold.candidates"))
    answers = {}
    for line in _lines(folder / "lst_all.gold"):
        head, _, votes = line.lower().partition(" :: ")
        answers[head.split()[1]] = {vote.rpartition(" ")[0] for vote in votes.split(";")}
    items = []
    for line in _lines(folder / "lst_all.preprocessed"):
        lemma, number, position, sentence = line.lower().split("\t")
        pool = pools[".".join(lemma.split(".")[:2])]  # "bar.n.v" draws on the pool of "bar.n".
        candidates = sorted({word for word in pool.split(";") if len(word.split()) == 1})
        gold = answers.get(number, set()).intersection(candidates)
        if gold and (int(number) <= _LAST_TRIAL_ITEM) == (split == "tune"):
            occurrence = Occurrence(sentence.split(" "), int(position))
            items.append(Substitution(occurrence, candidates, gold))
    return items


def load_sst(data_dir: Path, part: str) -> tuple[list[list[str]], list[int]]:
    """Return the tokens of the "train", "dev" or "test" sentences, and their classes, 0 to 4."""
    rows = [line.split("\t") for line in _lines(data_dir / "sst" / f"sst_{part}.txt")]
    labels = [int(label.removeprefix("__label__")) - 1 for label, _ in rows]
    return [text.split() for _, text in rows], labels


def load_tweets(data_dir: Path) -> tuple[list[str], list[str]]:
    """Return the Sanders tweets and their four topics."""
    rows = csv_rows(data_dir / "sanders-tweets" / "full-corpus.csv")
    return [row["TweetText"] for row in rows], [row["Topic"] for row in rows]
