"""What the chunk tokenizer, the worker pool and the vector type each save on a whole job.

python benchmarks/shortcuts.py --data-dir DATA [--only words lemmas vectors]

The rest of a fit does not depend on how its tokens were made, so it is timed once and added.
The lemmas need en_core_web_sm.
"""

from pathlib import Path
from unittest import mock

import spacy
from common import WORKERS, machine, parser, print_table, timed
from spacy.language import Language

from gensim_ext import HCTModel
from gensim_ext.hct.backends.cpu import sampler
from spacy_sensetopic.corpus import reader, tokenize
from spacy_sensetopic.evaluation import corpora

# The tagger reads about ten thousand words a second, so the lemmas come from every 60th text.
LEMMA_STEP = 60


def compare(nlp: Language, texts: list[str], attr: str) -> None:
    def run(workers: int) -> float:
        return timed(lambda: tokenize(texts, nlp, attr=attr, workers=workers))[0]

    ours, store = timed(lambda: tokenize(texts, nlp, attr=attr, workers=WORKERS))
    times = {"As shipped": ours, "Without the pool": run(1)}
    if attr == "LOWER":
        with mock.patch.object(reader, "Tokenizer", None):  # Every tokenizer then makes Docs.
            times["Without the chunk tokenizer"] = run(WORKERS)
    pipe = nlp.add_pipe("sense_topics", config={"attr": attr, "workers": WORKERS})
    rest, _ = timed(lambda: pipe.fit(store))  # type: ignore[attr-defined]
    print(f"{attr}: {store.num_tokens:,} tokens; the rest of the fit takes {rest:.1f} s")
    rows = [
        [name, f"{time:.1f}", f"{time / ours:.2f}", f"{(time + rest) / (ours + rest):.2f}"]
        for name, time in times.items()
    ]
    print_table(["Tokenising", "Seconds", "× tokenising", "× the whole fit"], rows)


def vector_type(data_dir: Path) -> None:
    """HCT on news, and the same with the sampling kernel that has plain loops over topics."""
    texts, dictionary = corpora.standard_tokens(corpora.load_news(data_dir)[0])

    def run() -> float:
        HCTModel(texts[:200], 50, dictionary, iterations=4, device="cpu")  # Compiles.
        return timed(lambda: HCTModel(texts, 50, dictionary, workers=WORKERS, device="cpu"))[0]

    ours = run()
    with mock.patch.object(sampler, "MAX_DENSE_TOPICS", 0):
        plain = run()
    print(f"HCT, K = 50: {ours:.1f} s, and {plain / ours:.2f}× that without the vector type\n")


def main() -> None:
    options = parser(__doc__, ["words", "lemmas", "vectors"]).parse_args()
    print(machine(), "\n", flush=True)
    texts = corpora.load_mixed(options.data_dir)
    if "words" in options.only:
        compare(spacy.blank("en"), texts, "LOWER")
    if "lemmas" in options.only:
        compare(spacy.load("en_core_web_sm"), texts[::LEMMA_STEP], "LEMMA")
    if "vectors" in options.only:
        vector_type(options.data_dir)


if __name__ == "__main__":
    main()
