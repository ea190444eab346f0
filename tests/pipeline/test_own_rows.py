"""A token keeps its own values or gets a clear error, whatever is done to its Doc."""

import pickle

import numpy as np
import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st
from planted_texts import MONEY, RIVER, doc_values, values
from spacy.matcher import Matcher
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

pytestmark = pytest.mark.filterwarnings("ignore:Nearly all")


def through_docbin(doc):
    data = DocBin(store_user_data=True, docs=[doc]).to_bytes()
    return next(DocBin().from_bytes(data).get_docs(Vocab()))


def cut(span):
    return span.as_doc(copy_user_data=True)


def merge(doc, start, end):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[start:end])


def split(doc, index, at):
    token = doc[index]
    with doc.retokenize() as retokenizer:
        retokenizer.split(token, [token.text[:at], token.text[at:]], [(token, 0), (token, 0)])


@pytest.mark.parametrize("text", [RIVER, ""])
@pytest.mark.parametrize(
    "carry",
    [
        Doc.copy,
        through_docbin,
        lambda doc: Doc(Vocab()).from_bytes(doc.to_bytes()),
        lambda doc: pickle.loads(pickle.dumps(doc)),
    ],
)
def test_a_carried_doc_keeps_every_value(nlp, pipe, carry, text):
    doc = nlp.make_doc(text)
    doc = pipe(Doc(Vocab(), [t.text for t in doc], [bool(t.whitespace_) for t in doc]))
    assert doc_values(carry(doc)) == doc_values(nlp(text))


def test_a_slice_has_the_values_of_its_span(nlp):
    span = nlp(RIVER)[4:10]
    assert doc_values(cut(span)) == doc_values(span)
    assert doc_values(cut(span.doc[:3])) == doc_values(span.doc[:3])
    with pytest.raises(ValueError, match="copy_user_data=True"):
        span.as_doc()[0]._.context_vector  # noqa: B018


def test_joined_docs_keep_their_rows(nlp):
    docs = list(nlp.pipe([RIVER, "", MONEY, RIVER]))
    joined = Doc.from_docs(docs)
    assert list(map(values, joined)) == [values(token) for doc in docs for token in doc]
    assert np.array_equal(joined._.sense_vectors, np.vstack([d._.sense_vectors for d in docs]))


def test_text_that_was_never_annotated_is_an_error_only_for_itself(nlp):
    first = nlp(RIVER)
    joined = Doc.from_docs([first, nlp.make_doc(MONEY)])
    assert values(joined[5]) == values(first[5])
    with pytest.raises(ValueError, match="no sense_topics values of its own"):
        joined[-2]._.sense  # noqa: B018


def test_the_same_word_at_the_same_offset_of_another_doc_is_not_mistaken(nlp):
    river, money = nlp("bank river water"), nlp("bank loan cash")
    joined = Doc.from_docs([cut(river[:1]), cut(money[1:])])
    with pytest.raises(ValueError, match="more than one"):
        joined[0]._.context_vector  # noqa: B018
    assert values(joined[1]) == values(money[1])
    joined = Doc.from_docs([cut(nlp("mud cash bank")[:1]), nlp.make_doc("fish bank")])
    with pytest.raises(ValueError, match="not annotated"):
        joined[2]._.context_vector  # noqa: B018


def test_a_later_merge_pools_its_parts(copied):
    nlp, _ = copied
    plain = nlp(RIVER)
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "X", "pattern": "otter swam to"}])
    nlp.add_pipe("merge_entities")
    doc = nlp(RIVER)
    assert list(map(values, doc[2:])) == list(map(values, plain[4:]))
    assert doc[1]._.sense == "" and len(doc._.context_vectors) == len(doc)
    for name in ("context_vector", "sense_vector", "topics", "context_topics"):
        assert np.allclose(doc[1]._.get(name), plain[1:4]._.get(name), atol=1e-6)
    assert np.array_equal(doc._.topics, plain._.topics)
    assert np.allclose(doc[:5]._.sense_vector, plain[:7]._.sense_vector, atol=1e-6)
    matcher = Matcher(nlp.vocab)
    matcher.add("BANK", [[{"_": {"sense": {"REGEX": "^bank#"}}}]])
    assert [start for _, start, _ in matcher(doc)] == [3]


def test_a_merge_and_a_split_that_leave_the_length_unchanged(nlp):
    doc, plain = nlp(RIVER), nlp(RIVER)
    doc_values(doc)  # Fills the cache that must not go stale.
    merge(doc, 0, 2)
    split(doc, 7, 2)
    assert len(doc) == len(plain) and doc[4].text == "bank"
    assert values(doc[4]) == values(plain[5])
    assert [token.text for token in doc[7:9]] == ["ri", "ver"]
    assert all(values(token) == ("", *values(plain[8])[1:]) for token in doc[7:9])
    assert np.allclose(doc[5:10]._.sense_vector, plain[6:10]._.sense_vector, atol=1e-6)


def test_annotating_again_replaces_the_old_rows(nlp, pipe):
    doc = cut(nlp(RIVER)[4:10])
    doc_values(doc)
    assert doc_values(pipe(doc)) == doc_values(nlp(doc.text))
    assert len(doc.user_data) == 1


def test_a_newer_layout_is_refused(nlp):
    doc = nlp(RIVER)
    next(iter(doc.user_data.values()))["format"] += 1
    with pytest.raises(ValueError, match="Upgrade"):
        doc._.topics  # noqa: B018


# Words of one length, so that slices of different Docs line up as often as they can.
TEXTS = st.lists(st.sampled_from(["bank", "fish", "loan"]), min_size=1, max_size=7).map(" ".join)


@settings(max_examples=250, deadline=None, derandomize=True, database=None)
@given(st.lists(TEXTS, min_size=1, max_size=3), st.data())
def test_no_sequence_of_edits_gives_a_token_another_tokens_row(nlp, texts, data):
    # Beside each Doc goes, for each token, the original rows that it was made from.
    pool = [(doc, [[row] for row in doc._.context_vectors]) for doc in nlp.pipe(texts)]
    joined = False
    for _ in range(data.draw(st.integers(1, 6))):
        doc, rows = data.draw(st.sampled_from(pool))
        start = data.draw(st.integers(0, len(doc) - 1))
        end = data.draw(st.integers(start + 1, len(doc)))
        edit = data.draw(st.sampled_from(["cut", "cut", "join", "join", "merge", "store"]))
        if edit == "cut":
            pool.append((cut(doc[start:end]), rows[start:end]))
        elif edit == "join":
            other, other_rows = data.draw(st.sampled_from(pool))
            pool.append((Doc.from_docs([doc, other]), rows + other_rows))
            joined = True
        elif edit == "merge":
            merge(doc, start, end)
            rows[start:end] = [[row for part in rows[start:end] for row in part]]
        else:
            pool.append((Doc(nlp.vocab).from_bytes(doc.to_bytes()), list(rows)))
        for doc, rows in pool:
            for token, own in zip(doc, rows, strict=True):
                try:
                    found = token._.context_vector
                except ValueError as error:
                    assert joined and "Annotate this Doc again" in str(error)
                    event("refused")
                else:
                    assert np.allclose(found, np.mean(own, axis=0), atol=1e-6)
