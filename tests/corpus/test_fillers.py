import spacy

from gensim_ext.corpus.fillers import choose_fillers
from spacy_sensetopic.corpus import TrainingCorpus, store, tokenize
from spacy_sensetopic.model.batch import Batch


def test_fillers_pool_their_spellings_and_leave_out_rare_and_long_tokens():
    counts = [("The", 6), ("the", 6), ("1984", 5), ("2001", 6), ("zither", 9), ("a@b" * 9, 99)]
    assert choose_fillers(counts) == ["the", "0000"]


def test_training_and_annotation_give_every_token_the_same_id(monkeypatch):
    monkeypatch.setattr(store, "SHARD_TOKENS", 100)
    monkeypatch.setattr("spacy_sensetopic.corpus.tokenizing.BATCH_SIZE", 400)
    texts = [f"The river, in {1900 + n}, met the bank of word{n}." * (n % 7 > 0) for n in range(60)]
    nlp = spacy.blank("en")
    config = {"num_topics": 2, "vector_size": 4, "workers": 1, "jtw": {"epochs": 0}}
    pipe = nlp.add_pipe("sense_topics", config=config | {"min_count": 2}).fit(texts)
    training = TrainingCorpus(tokenize(texts, nlp, workers=1), pipe.vocabulary)
    assert len(training.store.shards) > 1
    assert {"the", ",", "0000"} <= set(training.fillers) == set(pipe.jtw.fillers)
    text = Batch(pipe.current, [nlp.make_doc(text) for text in texts]).text
    assert [ids.tolist() for ids in text] == [ids.tolist() for ids in training.text]
