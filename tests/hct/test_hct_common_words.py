import numpy as np

from gensim_ext import HCTModel


def test_a_word_in_every_document_leaves_the_top_words_and_a_subject_s_own_word_stays():
    rng = np.random.default_rng(0)
    subjects = [[f"{name}{n}" for n in range(12)] for name in "abcd"]
    texts = [
        list(rng.permutation([*rng.choice(words, 6), words[0], "said", "said"]))
        for words in subjects * 60
    ]
    model = HCTModel(texts, 4, iterations=60, workers=1)
    said = model.id2word.token2id["said"]
    assert said in model.word_topic_counts.argmax(axis=0)  # By plain counts it would lead.
    top = [[word for word, _ in model.show_topic(topic, 10)] for topic in range(4)]
    assert not any("said" in words for words in top)
    assert sorted(words[0] for words in top) == ["a0", "b0", "c0", "d0"]
    np.testing.assert_allclose(model.get_topics().sum(axis=1), 1, rtol=1e-5)
