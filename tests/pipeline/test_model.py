"""`SenseTopicModel` by itself, and what follows from there being one of it."""

import copy
import json
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest
import spacy
from planted_texts import CONFIG, GARDENS, MONEY, RIVER, texts

from spacy_sensetopic import SenseTopicModel


def test_a_plain_model_is_the_components(nlp, pipe, tmp_path):
    model = SenseTopicModel(nlp, **CONFIG).fit(texts())
    assert model.to_bytes() == pipe.to_bytes()
    model.to_disk(tmp_path / "alone")
    nlp.to_disk(tmp_path / "pipeline")
    opened = [SenseTopicModel.load(tmp_path / name) for name in ("alone", "pipeline")]
    for other in (*opened, pickle.loads(pickle.dumps(pipe.model))):
        assert list(other.results([RIVER, MONEY])) == list(pipe.results([RIVER, MONEY]))
    assert opened[1].settings == pipe.settings


def test_listing_a_saved_model_imports_nothing_heavy(nlp, pipe, tmp_path):
    nlp.to_disk(tmp_path)
    script = """
import json, sys
from spacy_sensetopic import SenseTopicModel
model = SenseTopicModel.load(sys.argv[1])
names = [one.name for one in (*model.topics(), *model.themes, *model.senses("bank"))]
print(json.dumps([names, sorted(sys.modules)]))
"""
    names, modules = json.loads(subprocess.check_output([sys.executable, "-c", script, tmp_path]))
    assert names == [one.name for one in (*pipe.topics(), *pipe.themes, *pipe.senses("bank"))]
    assert {"spacy", "thinc", "torch", "gensim", "numba", "sklearn"}.isdisjoint(modules)


def test_vectors_of_another_fit_with_the_same_topics_are_not_compared(nlp, pipe, make_nlp):
    other, other_pipe = make_nlp(jtw=CONFIG["jtw"] | {"random_state": 1})
    other_pipe.fit(texts())
    np.testing.assert_array_equal(other_pipe.hct.get_topics(), pipe.hct.get_topics())
    with pytest.raises(ValueError, match="different sense_topics models"):
        nlp(RIVER)[1]._.similarity(other(RIVER)[1])


def test_the_length_of_training_is_the_users_in_a_fit_and_in_an_update(make_nlp):
    _, pipe = make_nlp(hct={"passes": 2})
    assert pipe.fit(texts(60)).hct.trace[-1][0] == 20
    _, loaded = make_nlp(hct={"iterations": 40})
    assert loaded.from_bytes(pipe.to_bytes()).partial_fit(texts(30, 1)).hct.trace[-1][0] == 40


@pytest.mark.parametrize("name", ["hct", "jtw"])
def test_one_part_cannot_learn_alone_but_its_copy_can(copied, name, tmp_path):
    nlp, pipe = copied
    documents = [["rose", "hedge", "river"]] * 5
    with pytest.raises(ValueError, match="partial_fit"):
        getattr(pipe, name).update(documents)
    own = copy.deepcopy(getattr(pipe, name))
    own.update(documents)
    assert "rose" in own.id2word.token2id
    nlp.to_disk(tmp_path)
    assert not spacy.load(tmp_path).get_pipe("sense_topics").senses("rose")


def test_copies_teach_once_and_count_every_time(pipe, make_nlp):
    corpus = texts() + [text.upper() for text in texts(1)] * 240
    _, again = make_nlp()
    again.fit(corpus)
    np.testing.assert_array_equal(again.hct.get_topics(), pipe.hct.get_topics())
    np.testing.assert_array_equal(again.jtw.word_means, pipe.jtw.word_means)
    assert again.summary.documents == 480 and again.themes[0].share > 0.5
    assert sum(sense.count for sense in again.senses("bank")) == 320 + 480
    _, distinct = make_nlp(distinct=True)
    assert distinct.fit(corpus).summary.documents == 240


def test_an_edit_during_an_update_is_refused_and_others_are_all_kept(copied):
    _, pipe = copied

    def edited_meanwhile():
        with pytest.raises(RuntimeError, match="learning from texts"):
            pipe.rename_topic(0, "Lost")
        yield from GARDENS

    def rename(word):
        pipe.rename_sense(f"{word}#0", word.upper())

    threads = [threading.Thread(target=rename, args=[w]) for w in pipe.vocabulary.words[:16]]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert len(pipe.partial_fit(edited_meanwhile()).edits) == 16
