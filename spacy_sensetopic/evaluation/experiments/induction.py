"""Induced senses of ordinary words: the four sense sets, WordNet's lists, and SemEval-2013."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language

from ..fuzzy import answer_key, fuzzy_scores
from ..protocol import MODELS
from ..results import Table
from ..sense_scores import (
    agrees_with_its_cluster,
    ari_by_spelling,
    matched_words,
    split_shares,
)
from ..sense_sets import (
    SenseUse,
    load_semeval_keys,
    load_sense_sets,
    load_wordnet_lists,
)
from ..workspace import Workspace

_TUNING_SETS = ("TWSI", "SemCor")
_FIRST_TEST_WORD = "m"
_CONFIDENCE_BOUNDS = (0.25, 0.5, 0.75, 0.9)
_OURS = "token._.sense"
_PARTICIPANTS = {
    "hdp-wsi-sample-50k": "Unimelb 50k, its published answers",
    "y-22-cluster-test-remove5-add1000": "AI-KU remove5-add1000, its published answers",
}


class Answers(NamedTuple):
    """Each use's `sense` and `sense_confidence`, and whether its word has several senses."""

    labels: np.ndarray
    confidences: np.ndarray
    ambiguous: np.ndarray


def ordinary_senses(work: Workspace) -> list[Table]:
    """Which words are split, ARI by spelling, and confidence, with models fitted on wide."""
    sets = _sets(work)
    one_sense, two_class = load_wordnet_lists(work.data_dir)
    split, ari = Table("Words that get several senses"), Table("ARI by spelling")
    errors = Table(
        "Errors by token._.sense_confidence",
        "A use is an error if most of the uses that got its sense have another label. "
        "Only words with several senses count.",
    )
    for seed in work.seeds("jtw", headline=True):
        nlp = work.pipeline(work.wide, seed)
        pipe: Any = nlp.get_pipe("sense_topics")
        counts = work.wide.encoded.word_counts(len(work.wide.words)).tolist()
        chosen = {
            word: count
            for word, count in zip(work.wide.words, counts, strict=True)
            if work.protocol.split == "test" or word < _FIRST_TEST_WORD
        }
        sizes = dict(zip(pipe.inventory.words, pipe.inventory.num_senses.tolist(), strict=True))
        pairs = matched_words(chosen, one_sense, two_class)
        split.note = f"{len(pairs)} pairs of words of like frequency."
        split.add(_OURS, _split_scores(pairs, sizes))
        later = [pair for pair in pairs if min(pair) >= _FIRST_TEST_WORD]
        if later:
            split.add(f"{_OURS}, the pairs from m to z", _split_scores(later, sizes))
        answers = {name: annotate(nlp, uses) for name, uses in sets.items()}
        ari.add(_OURS, _ari_scores(sets, {name: one.labels for name, one in answers.items()}))
        for band, scores in _errors_by_confidence(sets, answers).items():
            errors.add(band, scores)
    if ari.rows:
        ari.add("One cluster", _ari_scores(sets, {n: np.zeros(len(u)) for n, u in sets.items()}))
    return [split, ari, errors]


def semeval(work: Workspace) -> list[Table]:
    """SemEval-2013 task 13's fuzzy measures, with one sense for each use, counted by lemma."""
    name = "SemEval-2013" if work.protocol.split == "test" else "TWSI"
    uses, keys = load_sense_sets(work.data_dir)[name], load_semeval_keys(work.data_dir)
    gold = keys.pop("all")
    if name == "TWSI":
        uses = [use._replace(id=str(number)) for number, use in enumerate(uses)]
        gold, keys = answer_key(uses, [use.label for use in uses]), {}
    table = Table(f"Fuzzy measures on {name}", "In percent.")
    sentences = list(dict.fromkeys(use.text for use in uses))

    def add(row: str, texts: Sequence[str], seed: int, encoder: bool = False) -> None:
        nlp = work.pipeline(list(texts), seed, encoder, attr="LEMMA")
        table.add(row, fuzzy_scores(gold, answer_key(uses, annotate(nlp, uses).labels)))

    for seed in work.seeds("jtw"):
        add("JTW, fitted on wide", work.wide.texts, seed)
        add("JTW, fitted on the set's sentences", sentences, seed)
    for seed in work.seeds("jtw-encoder"):
        add(f"{MODELS['jtw-encoder']}, fitted on the set's sentences", sentences, seed, True)
    if table.rows:
        table.add("One cluster", fuzzy_scores(gold, answer_key(uses, [0] * len(uses))))
        for file, participant in _PARTICIPANTS.items():
            if file in keys:
                table.add(participant, fuzzy_scores(gold, keys[file]))
    return [table]


def annotate(nlp: Language, uses: Sequence[SenseUse]) -> Answers:
    """Run the pipeline over each distinct sentence."""
    pipe: Any = nlp.get_pipe("sense_topics")
    sizes = dict(zip(pipe.inventory.words, pipe.inventory.num_senses.tolist(), strict=True))
    rows = defaultdict(list)
    for row, use in enumerate(uses):
        rows[use.text].append(row)
    labels, confidences = np.empty(len(uses), object), np.empty(len(uses))
    for doc, own in zip(nlp.pipe(rows), rows.values(), strict=True):
        for row in own:
            token = doc[int(np.searchsorted(doc.to_array("IDX"), uses[row].start, "right")) - 1]
            labels[row], confidences[row] = token._.sense, token._.sense_confidence
    ambiguous = [sizes.get(label.rpartition("#")[0], 1) > 1 for label in labels]
    return Answers(labels, confidences, np.array(ambiguous))


def _sets(work: Workspace) -> dict[str, list[SenseUse]]:
    sets = load_sense_sets(work.data_dir)
    return sets if work.protocol.split == "test" else {name: sets[name] for name in _TUNING_SETS}


def _split_scores(pairs: list[tuple[str, str]], sizes: dict[str, int]) -> dict[str, float]:
    one, two = split_shares(pairs, sizes)
    senses = [sizes[word] for _, word in pairs if sizes[word] > 1]
    return {
        "One-sense words": one,
        "Two-class words": two,
        "Senses of a split two-class word": fmean(senses or [np.nan]),
    }


def _ari_scores(sets: dict[str, list[SenseUse]], labels: dict[str, np.ndarray]) -> dict[str, float]:
    scores = {name: ari_by_spelling(uses, labels[name]) for name, uses in sets.items()}
    return scores | {"Mean": fmean(scores.values())}


def _errors_by_confidence(
    sets: dict[str, list[SenseUse]], answers: dict[str, Answers]
) -> dict[str, dict[str, float]]:
    bounds = [0, *_CONFIDENCE_BOUNDS, 1]
    table: dict[str, dict[str, float]] = defaultdict(dict)
    for name, uses in sets.items():
        labels, confidences, ambiguous = answers[name]
        rows, agreeing = agrees_with_its_cluster(uses, labels)
        bands = np.digitize(confidences[rows], _CONFIDENCE_BOUNDS)
        for band, low in enumerate(bounds[:-1]):
            own = agreeing[ambiguous[rows] & (bands == band)]
            table[f"{low} to {bounds[band + 1]}"][name] = 1 - own.mean() if len(own) else np.nan
    return table
