"""Names and confidences on tokens, senses by lemma, and a masked language model's substitutes."""

from itertools import permutations

import planted_texts
import pytest
import spacy
from planted_texts import MONEY, RIVER, SUBJECTS
from spacy.tokens import DocBin

from spacy_sensetopic.corpus.lemmas import add_lookup_lemmatizer
from spacy_sensetopic.encoders import front_end_config


def bank(doc):
    return next(token for token in doc if token.lower_.startswith("bank"))


def test_a_token_has_its_sense_s_name_and_a_confidence(nlp, pipe):
    names = {sense.label: sense.name for sense in pipe.senses("bank")}
    stored = DocBin(docs=nlp.pipe([RIVER, MONEY, "The bank."]), store_user_data=True)
    river, money, bare = map(bank, DocBin().from_bytes(stored.to_bytes()).get_docs(nlp.vocab))
    for token, subject in ((river, "river"), (money, "money")):
        assert token._.sense_name == names[token._.sense]
        assert set(token._.sense_name[6:-1].split(", ")) <= set(SUBJECTS[subject].split())
        assert bare._.sense_confidence < token._.sense_confidence <= 1
    stop_word = river.doc[0]
    assert (stop_word._.sense_name, stop_word._.sense_confidence) == ("", 0)


def test_inflections_share_the_senses_of_their_lemma():
    pytest.importorskip("spacy_lookups_data")
    nlp = spacy.blank("en")
    add_lookup_lemmatizer(nlp)
    pipe = nlp.add_pipe("sense_topics", config=planted_texts.CONFIG | {"attr": "LEMMA"})
    pipe.fit([text.replace("bank", "banks", 1) for text in planted_texts.texts()])
    assert [sense.count for sense in pipe.senses("bank")] == [160, 160]
    senses = [
        [bank(nlp(text.replace("bank", form)))._.sense for text in (RIVER, MONEY)]
        for form in ("bank", "banks")
    ]
    assert senses[0] == senses[1] and sorted(senses[0]) == ["bank#0", "bank#1"]


def test_a_masked_language_model_gives_its_own_substitutes_in_any_script(tmp_path):
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    words = ["замок", "дверь", "ключ", "башня", "крепость", "дворец"]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    sizes = {"hidden_size": 16, "intermediate_size": 8, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(pieces), num_hidden_layers=1, **sizes)
    model = transformers.BertForMaskedLM(config)
    model.cls.predictions.bias.data[-2:] = torch.tensor([6.0, 12.0])  # Nothing in the text says so.
    model.save_pretrained(tmp_path)
    (tmp_path / "vocab.txt").write_text("\n".join(pieces), "utf-8")

    nlp, encoder = spacy.blank("ru"), front_end_config(tmp_path) | {"cache_gb": 0}
    pipe = nlp.add_pipe("sense_topics", config=planted_texts.CONFIG | {"encoder": encoder})
    pipe.fit([" ".join(order) for order in list(permutations(words))[::60]])
    (sense,) = pipe.senses("ключ")
    assert sense.substitutes[:2] == ["дворец", "крепость"]
    assert nlp("ключ дверь")[0]._.sense_name == "ключ (дворец, крепость)"
