"""Senses in corpora of the size that most users have, with a teacher and without."""

from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

import numpy as np

from ..fuzzy import answer_key, fuzzy_scores
from ..metrics import by_word, mean_ari
from ..protocol import MODELS
from ..results import Table
from ..sense_scores import annotate, ari_by_spelling, scored_words, unseen_gain
from ..sense_sets import (
    SenseUse,
    load_nordiachange,
    load_semeval,
    load_semeval_keys,
    load_twsi,
    load_wordnet_lists,
)
from ..short_texts import load_addresses
from ..workspace import Workspace

_FREQUENT = 20


def small_senses(work: Workspace) -> list[Table]:
    """Senses of small corpora in English and Norwegian, with a teacher and without."""
    tuning, sets = work.protocol.split == "tune", {"TWSI": load_twsi(work.data_dir)}
    sets["SemEval-2013"], gold = load_semeval(work.data_dir), load_semeval_keys(work.data_dir)
    texts = _sentences([use for uses in sets.values() for use in uses])
    held = set(np.random.default_rng(0).permutation(texts)[: len(texts) // 5].tolist())
    task = sets.pop("SemEval-2013") if tuning else sets["SemEval-2013"]
    norwegian = load_nordiachange(work.data_dir, 1 if tuning else 2)
    titles = "ARI by spelling on small", "Unseen gain", "SemEval-2013's measures", "NorDiaChange"
    ari, gain, fuzzy, other = map(Table, titles)
    for model, teacher in (("jtw", None), ("jtw-teacher", work.protocol.teacher)):
        for seed in work.seeds(model):
            nlp = work.pipeline(texts, seed, teacher=teacher)
            row = {name: ari_by_spelling(uses, *annotate(nlp, uses)) for name, uses in sets.items()}
            ari.add(MODELS[model], row | {"Mean": fmean(row.values())})
            nlp = work.pipeline([text for text in texts if text not in held], seed, teacher=teacher)
            uses = [use._replace(lemma=name + use.lemma) for name in sets for use in sets[name]]
            gain.add(MODELS[model], {"Gain": unseen_gain(uses, annotate(nlp, uses)[0], held)})
            if not tuning:
                nlp = work.pipeline(_sentences(task), seed, teacher=teacher, attr="LEMMA")
                fuzzy.add(MODELS[model], fuzzy_scores(gold, answer_key(task, *annotate(nlp, task))))
            nlp = work.pipeline(
                _sentences(norwegian), seed, teacher=teacher, lang="nb", attr="LEMMA"
            )
            uses = [norwegian[row] for rows in scored_words(norwegian) for row in rows]
            words, labels = np.array([(use.lemma, use.label) for use in uses]).T
            score = mean_ari(annotate(nlp, uses)[0], words, labels)
            other.add(MODELS[model], {"ARI": score, "Words": len(list(by_word(words)))})
    return [ari, gain, fuzzy, other, _addresses(work)]


def _addresses(work: Workspace) -> Table:
    """The shares of WordNet's two kinds of word that are split, and how far seeds agree."""
    table, kinds = Table("Splits on addresses"), load_wordnet_lists(work.data_dir)
    texts = [text for _, text in load_addresses(work.data_dir)]
    for model, teacher in (("jtw", None), ("jtw-teacher", work.protocol.teacher)):
        splits = []
        for seed in work.seeds(model, headline=True):
            pipe = work.component(texts, seed, teacher=teacher)
            counts = zip(pipe.inventory.words, pipe.inventory.findings.word_counts, strict=True)
            frequent = {word for word, count in counts if count >= _FREQUENT}
            if work.protocol.split == "tune":
                frequent = {word for word in frequent if word < "m"}
            splits.append(split := frequent & dict(pipe.inventory.ambiguous_words()).keys())
            one, two = (len(split & kind) / max(len(frequent & kind), 1) for kind in kinds)
            table.add(MODELS[model], {"Words": len(split), "One-sense": one, "Two-class": two})
        for first, second in combinations(splits, 2):
            shared = len(first & second) / max(len(first | second), 1)
            table.add(MODELS[model], {"Shared by two seeds": shared})
    return table


def _sentences(uses: Sequence[SenseUse]) -> list[str]:
    return list(dict.fromkeys(use.text for use in uses))
