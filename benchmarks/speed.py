"""The CPU speed table: each figure is a ratio to a peer in the same run, on two workers.

python benchmarks/speed.py --data-dir DATA [--only hct100 hct1000 fit annotate import]

It needs the package's `benchmarks` extra; the transformers extra and en_core_web_sm add a row each.
"""

import importlib.util
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial

import numpy as np
import spacy
from common import WORKERS, machine, parser, print_table, timed
from gensim.models import LdaMulticore, Word2Vec
from spacy.language import Language
from topic_tables import TopicRace

from spacy_sensetopic.evaluation import corpora

SHOWN_WORDS = ("key", "card", "power", "apple", "java")


def fit_pipeline(texts: list[str]) -> Language:
    nlp = spacy.blank("en")
    nlp.add_pipe("sense_topics", config={"workers": WORKERS, "device": "cpu"}).fit(texts)
    return nlp


def whole_fit(texts: list[str]) -> Language:
    """`pipe.fit` from raw strings, against two Gensim models that are given ready token lists."""
    fit_pipeline(texts[:500])
    ours, nlp = timed(partial(fit_pipeline, texts))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    pipe = nlp.get_pipe("sense_topics")
    documents, dictionary = corpora.standard_tokens(texts)
    bags = [dictionary.doc2bow(document) for document in documents]
    lda, _ = timed(
        lambda: LdaMulticore(
            bags, pipe.hct.num_topics, dictionary, WORKERS, passes=10, eval_every=None
        )
    )
    skip_gram, _ = timed(lambda: Word2Vec(documents, sg=1, epochs=5, workers=WORKERS))
    print(f"mixed: pipe.fit is {(lda + skip_gram) / ours:.2f}× the speed of the two together")
    print(f"This process's peak resident memory after pipe.fit: {peak:.1f} GB\n")
    times = {"pipe.fit": ours, "LdaMulticore, 10 passes": lda, "Skip-gram, 5 epochs": skip_gram}
    print_table(["Work", "Seconds"], [[name, f"{value:.1f}"] for name, value in times.items()])
    senses = [sense for word in SHOWN_WORDS for sense in pipe.senses(word)]
    rows = [[sense.label, sense.count, ", ".join(sense.context_words[:6])] for sense in senses]
    print_table(["Sense", "Count", "Context words"], rows)
    return nlp


def annotation(nlp: Language, texts: list[str]) -> None:
    """Words a second on a sample of mixed, as the median of interleaved passes."""
    sample = [texts[i] for i in np.random.default_rng(0).permutation(len(texts))[:4000]]
    with tempfile.TemporaryDirectory() as folder:
        nlp.to_disk(folder)
        chosen = {"components.sense_topics.attributes": ["doc.topics", "theme_name"]}
        light = spacy.load(folder, config=chosen)
    light.tokenizer = nlp.tokenizer

    def tokenize() -> int:
        return sum(len(doc) for doc in nlp.tokenizer.pipe(sample))

    def annotate() -> int:
        return sum(
            min(len(doc._.context_vectors), len(doc._.sense_vectors)) for doc in nlp.pipe(sample)
        )

    def themes() -> int:
        return sum(len(doc) for doc in light.pipe(sample) if doc._.theme_name is not None)

    def rate(work: Callable[[], int]) -> float:
        seconds, words = timed(work)
        return words / seconds

    works = {"spaCy's tokenizer": tokenize, "With sense_topics": annotate}
    works["With the documents' topics and themes alone"] = themes
    passes = [list(map(rate, works.values())) for _ in range(8)][1:]  # The first warms the caches.
    rates = dict(zip(works, np.median(passes, axis=0), strict=True))
    alone = rates["spaCy's tokenizer"]
    if spacy.util.is_package("en_core_web_sm"):
        small = spacy.load("en_core_web_sm")
        rates["en_core_web_sm"] = rate(lambda: sum(map(len, small.pipe(sample[:200]))))
    if importlib.util.find_spec("transformers"):
        make = spacy.registry.misc.get("sensetopic.HFEncoder.v1")
        encoder = make(name="distilbert/distilbert-base-uncased", cache_gb=0)
        encoder([nlp.make_doc("Load the weights.")])
        docs = list(nlp.tokenizer.pipe(sample[:100]))
        rates["DistilBERT"] = rate(lambda: sum(map(len, encoder(docs))))
    rows = [[name, f"{value:,.0f}", f"{value / alone:.3f}"] for name, value in rates.items()]
    print_table(["Annotation", "Words/s", "Share of the tokenizer's"], rows)


BLANK = """
import sys, time, catalogue, spacy
if sys.argv[1] == "hidden":
    listed = catalogue.Registry._get_entry_points
    catalogue.Registry._get_entry_points = lambda self: [
        point for point in listed(self) if not point.value.startswith("spacy_sensetopic")
    ]
began = time.perf_counter()
spacy.blank("en")
print(time.perf_counter() - began)
assert ("spacy_sensetopic" in sys.modules) == (sys.argv[1] == "installed")
"""


def import_cost() -> None:
    """`spacy.blank("en")` in fresh processes, with our entry points and with them hidden."""
    times: dict[str, list[float]] = {"installed": [], "hidden": []}
    for mode in list(times) * 5:
        times[mode].append(float(subprocess.check_output([sys.executable, "-c", BLANK, mode])))
    installed, hidden = map(statistics.median, times.values())
    print(f'spacy.blank("en"): {installed:.3f} s with the package, {hidden:.3f} s without\n')


def main() -> None:
    arguments = parser(__doc__, ["fit", "annotate", "import", "hct100", "hct1000"])
    arguments.add_argument("--seed", type=int, default=0, help="for the topic models")
    arguments.add_argument(
        "--patience", type=float, default=75, help="the longest try for a common quality, seconds"
    )
    options = arguments.parse_args()
    print(machine(), "\n", flush=True)
    if {"fit", "annotate"} & set(options.only):
        texts = corpora.load_mixed(options.data_dir)
        nlp = whole_fit(texts) if "fit" in options.only else fit_pipeline(texts)
        if "annotate" in options.only:
            annotation(nlp, texts)
    if "import" in options.only:
        import_cost()
    for num_topics in (100, 1000):
        if f"hct{num_topics}" in options.only:
            TopicRace(options.data_dir, num_topics, options.seed).report(options.patience)


if __name__ == "__main__":
    main()
