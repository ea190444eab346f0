"""Generated data in each benchmark's published format, with answers that are planted."""

import csv
import gzip
import io
import itertools
import json
import random
import tarfile
from contextlib import redirect_stderr, redirect_stdout

from spacy_sensetopic.cli import main
from spacy_sensetopic.evaluation.datasets import WORD_SIMILARITY

SUBJECTS = {
    "river": "river water fish boat shore stream mud reed flood otter willow bicycle",
    "money": "money loan credit cash coin account deposit debt teller savings cheque encryption",
    "music": "guitar drum song melody chord piano singer concert rhythm violin choir tune",
    "sport": "hockey goal puck skate league coach referee match score team rink trophy",
}
SUBJECTS = {name: words.split() for name, words in SUBJECTS.items()}
AMBIGUOUS = {"bank": ("river", "money"), "pitch": ("music", "sport")}
WORDS = [word for words in SUBJECTS.values() for word in words]


def run(*arguments):
    """Return a command's exit code, standard output and standard error."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
    return code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode()


def pack(path, files):
    with tarfile.open(path, "w:bz2" if path.suffix == ".bz2" else "w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def write_benchmarks(folder):
    rng, names = random.Random(0), list(SUBJECTS)

    def words(subject, count):
        return rng.choices(SUBJECTS[subject], k=count)

    def write(name, lines, end="\n"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes("".join(line + end for line in lines).encode())

    (folder / "anes").mkdir(parents=True), (folder / "absa").mkdir()
    coded = [(n % 4, " ".join(words(names[n % 4], 6))) for n in range(220)]
    answers = "verbatim,0,1,95\n" + "".join(f"{t},{n == 0:d},{n == 1:d},1\n" for n, t in coded)
    for number in "356":
        (folder / f"anes/dataset{number}.csv.gz").write_bytes(gzip.compress(answers.encode()))
    sentence = '<sentence><text>{1} {0}</text><aspectCategory category="{0}"/></sentence>'
    aspects = ["food", "service", "price", "ambience"]
    tree = f"<all>{''.join(sentence.format(aspects[n], text) for n, text in coded)}</all>"
    (folder / "absa/Restaurants_Train_v2.xml.gz").write_bytes(gzip.compress(tree.encode()))

    posts = {}
    for number in range(120):
        subject = names[number % 4]
        head = f"Newsgroups: {subject}\nMessage-ID: <{number}@x>\nSubject: {words(subject, 1)[0]}"
        body = " ".join(words(subject, 16))
        posts[f"20_newsgroups/{subject}/{number}"] = f"{head}\n\nThe {body}.\n".encode("latin-1")
    pack(folder / "20_newsgroups.tar.gz", posts)

    for (word, subjects), (split, count) in itertools.product(
        AMBIGUOUS.items(), [("train", 80), ("test", 30)]
    ):
        labels = [number // 2 % 2 for number in range(count)]
        # spaCy splits "well-known", so the word's index differs between the two tokenisations.
        sides = [(" ".join(words(subjects[y], 5)), " ".join(words(subjects[y], 5))) for y in labels]
        lines = [f"6\twell-known {left} {word} {right} ." for left, right in sides]
        write(f"CoarseWSD-20/{word}/{split}.data.txt", lines)
        write(f"CoarseWSD-20/{word}/{split}.gold.txt", map(str, labels))

    def pair(number):
        """Two words and their rating: high if they share a subject."""
        near, subject = number % 4 < 2, names[number // 4 % 4]
        other = subject if near else names[(number // 4 + 1) % 4]
        return SUBJECTS[subject][number % 5], SUBJECTS[other][5 + number % 7], 9.0 if near else 1.0

    for file in WORD_SIMILARITY.values():
        rows = [*map(pair, range(32)), ("Unheard", "river", 5.0)]
        write(f"word-sim/{file}", ["\t".join(map(str, row)) for row in rows], "\r\n")

    # Only the context tells these pairs apart.
    lines = []
    for number in range(24):
        subject, near = AMBIGUOUS["bank"][number % 2], number % 4 < 2
        other = subject if near else AMBIGUOUS["bank"][1 - number % 2]
        sides = [" ".join([*words(s, 5), "<b> Bank </b>", *words(s, 5)]) for s in (subject, other)]
        cells = [str(number), "bank", "n", "bank", "n", *sides, *[str(9.0 if near else 1.0)] * 11]
        lines.append("\t".join(cells))
    write("scws/SCWSratings.txt", lines)

    write("lexsub/lst.gold.candidates", ["bank.n::shore;account;savings and loan;unheard"])
    sentences, answers = [], []
    for number in range(291, 321):
        subject, answer = [("river", "shore"), ("money", "account")][number % 2]
        lemma = "bank.n.v" if number == 310 else "bank.n"
        text = " ".join([*words(subject, 5), "bank", *words(subject, 5)])
        sentences.append(f"{lemma}\t{number}\t5\t{text}")
        answers.append(f"{lemma} {number} :: {answer} 3;savings and loan 1;")
    write("lexsub/lst_all.preprocessed", sentences)
    path = folder / "lexsub/lst_all.preprocessed"  # The published file has stray Latin-1 bytes.
    path.write_bytes(path.read_bytes().replace(b"\n", b" na\xefve\n", 1))
    write("lexsub/lst_all.gold", answers[:-1])

    for part, count in (("train", 200), ("dev", 20), ("test", 40)):
        lines = [
            f"__label__{n % 4 + 1}\t{' '.join(words(names[n % 4], 6))} ." for n in range(count)
        ]
        write(f"sst/sst_{part}.txt", lines)

    (folder / "sanders-tweets").mkdir()
    with (folder / "sanders-tweets/full-corpus.csv").open(
        "w", encoding="utf-8", newline=""
    ) as file:
        table = csv.writer(file, quoting=csv.QUOTE_ALL)
        table.writerow(["Topic", "Sentiment", "TweetId", "TweetDate", "TweetText"])
        for n in range(80):
            text = "\n".join(words(names[n % 4], 8)) if n else "🙂"
            table.writerow([names[n % 4], "neutral", n, "Tue Oct 18 21:53:25 +0000 2011", text])
    short = [(names[n % 4], " ".join(words(names[n % 4], 6))) for n in range(48)]
    write("banking77/train.csv", ["text,category", *(f'"{t}, please",{y}' for y, t in short)])
    write("banking77/test.csv", ["text,category"])
    for file in ("T", "agnewsdataraw-8000", "stackoverflow_true_text"):
        write(f"short-texts/{file}", [f"{y}\t{text}" for y, text in short])
    intents = [[" ".join(rng.choices(WORDS[n % 6 * 8 :][:8], k=6)), str(n % 6)] for n in range(216)]
    splits = {"train": intents[:96], "val": intents[96:144], "test": intents[144:]}
    (folder / "clinc150").mkdir()
    (folder / "clinc150/data_full.json.gz").write_bytes(gzip.compress(json.dumps(splits).encode()))
    reviews = [f"5\t{' '.join(words(names[n % 4], 8))}" for n in range(80)]
    write("alexa-reviews/amazon_alexa.tsv", ["\ufeffrating\tverified_reviews", *reviews])

    addresses = {}
    for year in range(1956, 1996):  # "bank" changes its sense in 1976.
        sides = [
            (" ".join(words(AMBIGUOUS["bank"][year >= 1976], 35)) for _ in "ab") for _ in "abc"
        ]
        lines = [*(" bank ".join(pair) for pair in sides), " ".join(words("music", 70))]
        addresses[f"state_union/{year}-Speaker.txt"] = "\n".join(lines).encode()
    pack(folder / "state_union.tar.gz", addresses)
    write_wide(folder, words, write)
    return folder


def write_wide(folder, words, write):
    """Wikipedia, and the four sense sets, in which each ambiguous word has 12 uses of a sense."""

    def use(word, sense):
        left, right = (" ".join(words(AMBIGUOUS[word][sense], 5)) for _ in range(2))
        return f"{left} {word} {right} .", len(left) + 1, len(left) + 1 + len(word)

    def uses(word):
        return [(number, number % 2, *use(word, number % 2)) for number in range(24)]

    bodies = [" ".join(words(subject, 50)) for subject in SUBJECTS for _ in range(15)]
    articles = "".join(f'<doc id="{n}">\n{body}\n</doc>\n' for n, body in enumerate(bodies))
    pack(folder / "enwiki-AA.tar.bz2", {"AA/wiki_00": articles.encode()})

    twsi = ["target\ttarget_pos\ttarget_position\tgold_sense_ids\tcontext"]
    semcor, key = ["sentence,lemma,lexsn,pos,position"], []
    semeval, dwug, changes = {}, {}, ["lemma\tchange_graded"]
    for word in AMBIGUOUS:
        twsi += [f"{word}\tn\t{a},{b}\t{y}\t{text}" for _, y, text, a, b in uses(word)]
        semcor += [f'{text},{word},{y},NN,"({a}, {b})"' for _, y, text, a, b in uses(word)]
        key += [f"{word}.n {word}.n.{n} {word}%{n % 2}/4" for n in range(24)]
        nodes = (
            f'<instance id="{word}.n.{n}" tokenStart="{a}" tokenEnd="{b}">{text}</instance>'
            for n, _, text, a, b in uses(word)
        )
        semeval[f"contexts/xml-format/{word}.n.xml"] = ["<instances>", *nodes, "</instances>"]
        # Each sense of "bank" has its own period, and both of "pitch" are in both.
        dwug[f"data/{word}_nn/uses.csv"] = [
            "identifier\tgrouping\tcontext\tindexes_target_token"
        ] + [
            f"u{n}\t{1 + (y if word == 'bank' else n // 12)}\t{text}\t{a}:{b}"
            for n, y, text, a, b in uses(word)
        ]
        clusters = (f"u{n}\t{n % 2}" for n in range(24))
        dwug[f"clusters/opt/{word}_nn.csv"] = ["identifier\tcluster", *clusters]
        changes.append(f"{word}_nn\t{float(word == 'bank')}")
    semeval["keys/gold/all.key"], dwug["stats/opt/stats_groupings.csv"] = key, changes

    norwegian = {f"subset{n}/{name[:-3]}tsv": dwug[name] for n in (1, 2) for name in dwug}

    tagged = [f"{word}%1:{kind}:00:: 0 1 15" for word in AMBIGUOUS for kind in (14, 17)]
    index = "\n".join([*tagged, *(f"{word}%1:05:00:: 0 1 0" for word in WORDS)])
    pack(folder / "wordnet-3.0-index.tar.gz", {"wordnet/index.sense": index.encode()})
    write("semcor-wsi/semcorwsi_dataset_all_dev.csv", semcor)
    (folder / "twsi").mkdir()
    (folder / "twsi/Dataset-TWSI-dev.csv.gz").write_bytes(gzip.compress("\n".join(twsi).encode()))
    for archive, root, files in [
        ("semeval2013-task13", "SemEval-2013-Task-13-test-data", semeval),
        ("dwug_en", "dwug_en", dwug),
        ("nor_dia_change", "nor_dia_change", norwegian),
    ]:
        packed = {f"{root}/{name}": "\n".join(lines).encode() for name, lines in files.items()}
        pack(folder / f"{archive}.tar.gz", packed)
