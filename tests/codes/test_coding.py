"""Codes in a fitted pipeline."""

import pickle

import numpy as np
import pytest
import spacy
from coded_reviews import CLAUSES, QUICK, reviews
from scipy import sparse
from spacy.tokens import DocBin

from spacy_sensetopic.codes.learning import _ridge

TEXTS, CODES = reviews(400)
UNSEEN, TRUTH = reviews(100, seed=1)
SECRET = "My cousin Zyxwvut says that 4929123456781234 is too expensive."


@pytest.fixture(scope="module")
def fitted():
    nlp = spacy.blank("en")
    return nlp, nlp.add_pipe("sense_topics", config=QUICK).fit(TEXTS)


@pytest.fixture
def nlp(fitted):
    nlp, pipe = fitted
    before = pipe.current
    yield nlp
    pipe.model.change(lambda _: before)


@pytest.fixture
def pipe(nlp):
    return nlp.get_pipe("sense_topics")


def coded(nlp, texts=UNSEEN):
    return [doc._.codes for doc in nlp.pipe(texts)]


def right(nlp):
    return sum(set(found) == set(true) for found, true in zip(coded(nlp), TRUTH, strict=True))


def test_ridge_equals_the_normal_equations():
    rng = np.random.default_rng(0)
    table, trust, freedom = rng.random((9, 4)), rng.random((9, 2)), 1 + rng.random((4, 2))
    hits, has = rng.integers(2, size=(2, 9, 2)).astype(float)
    found = _ridge(sparse.csr_array(table), hits, has, trust, freedom)
    for code in range(2):
        rows = np.column_stack([table, hits[:, code]])
        left = rows.T * trust[:, code]
        penalty = np.diag(1 / np.append(freedom[:, code], 1))
        expected = np.linalg.solve(left @ rows + penalty, left @ (has - hits)[:, code])
        np.testing.assert_allclose(found[:, code], expected, atol=1e-5)


def test_keywords_alone_need_not_be_in_the_vocabulary(nlp, pipe):
    assert pipe.codes == [] and nlp("The wifi drops")._.codes == {}
    pipe.define_codes({"Wi-Fi": ["wifi"], "Heat": "overheats, too hot"})
    texts = ["The Wi-Fi went, and it is overheating", "The box was blue", "", "?!"]
    assert list(map(set, coded(nlp, texts))) == [{"Wi-Fi", "Heat"}, set(), set(), set()]
    assert [(c.name, c.keywords, c.f1) for c in pipe.codes][1] == (
        "Heat",
        ["overheats", "too hot"],
        None,
    )


def test_examples_teach_several_codes_a_text_and_a_praise_apart_from_its_negation(nlp, pipe):
    pipe.teach_codes(TEXTS[:100], CODES[:100])
    assert right(nlp) >= 97 and all(min(c.precision, c.recall, c.f1) > 0.85 for c in pipe.codes)
    for found in coded(nlp):
        assert list(found.values()) == sorted(found.values(), reverse=True)
        assert all(0.5 <= sure <= 1 for sure in found.values())
    for text, row in zip(UNSEEN, pipe.results(UNSEEN), strict=True):
        for name in filter(None, row["code_names"].split("; ")):
            assert row[f"code:{name}"] == 1 and row[f"clause:{name}"] in text
            assert row[f"clause:{name}"].lower().rstrip(".") in CLAUSES[name]


def test_the_scores_are_of_texts_that_were_held_out(pipe):
    texts = list(dict.fromkeys(TEXTS))[:120]
    pipe.teach_codes(texts, [["Chance"] * (n % 7 < 2) for n in range(120)])
    assert pipe.codes[0].f1 < 0.5


def test_a_correction_holds_against_a_keyword_and_an_earlier_coding(nlp, pipe):
    pipe.define_codes({"Price": ["steep"]})
    pipe.teach_codes(TEXTS[:60], [[name for name in own if name == "Price"] for own in CODES[:60]])
    text = "We keep it upstairs, on a steep shelf."
    for names in ([], ["price"], []):
        pipe.teach_codes([text], [names])
        assert list(nlp(text)._.codes) == [name.title() for name in names]


def test_rows_that_were_coded_before_a_code_was_defined_do_not_count_against_it(nlp, pipe):
    pipe.teach_codes(TEXTS[:100], CODES[:100])
    pipe.define_codes({"Delivery": ["delivery"]})
    assert ["Delivery" in own for own in coded(nlp)] == ["elivery" in text for text in UNSEEN]


def test_a_result_is_the_same_alone_and_from_a_docbin(nlp, pipe):
    pipe.teach_codes(TEXTS[:100], CODES[:100])
    margins = pipe.codebook.margins(UNSEEN)
    assert (margins == np.vstack([pipe.codebook.margins([text]) for text in UNSEEN])).all()
    saved = DocBin(docs=nlp.pipe(UNSEEN), store_user_data=True).to_bytes()
    assert [doc._.codes for doc in DocBin().from_bytes(saved).get_docs(nlp.vocab)] == coded(nlp)


def test_the_saved_model_codes_without_giving_the_coded_texts_away(nlp, pipe, tmp_path):
    pipe.teach_codes([*TEXTS[:100], SECRET, SECRET + "!"], [*CODES[:100], ["Price"], ["Price"]])
    expected = coded(nlp)
    for saved in (pipe.to_bytes(), pickle.dumps(pipe.codebook)):
        assert not any(part in saved.lower() for part in (b"zyx", b"cousin", b"492912"))
    assert not any("xwv" in term or "4929" in term for term in pipe.codebook.weights.terms)
    pipe.save_text(tmp_path / "text")
    pipe.from_bytes(pipe.to_bytes())
    assert coded(nlp) == expected
    with pytest.raises(ValueError, match="load_text"):
        pipe.teach_codes(["One more"], [[]])
    pipe.define_codes({"Heat": ["hot"]})
    assert coded(nlp) == expected and list(nlp("So hot")._.codes) == ["Heat"]
    pipe.load_text(tmp_path / "text").teach_codes(["One more"], [[]])
    assert SECRET in pipe.codebook.private.texts and right(nlp) >= 97


def test_codes_outlive_an_update_and_a_new_fit_with_their_texts_or_without(nlp, pipe):
    pipe.teach_codes(TEXTS[:100], CODES[:100])
    expected = coded(nlp)
    assert pipe.partial_fit(reviews(60, seed=2)[0]) and coded(nlp) == expected
    pipe.fit(reviews(150, seed=3)[0])
    assert right(nlp) >= 97 and pipe.codebook.private
    expected = coded(nlp)
    pipe.from_bytes(pipe.to_bytes()).fit(reviews(60, seed=4)[0])
    assert coded(nlp) == expected
    pipe.clear_codes()
    assert pipe.from_bytes(pipe.to_bytes()).codes == []


def test_doubts_are_distinct_uncoded_texts_near_a_decision(pipe):
    pipe.teach_codes(TEXTS[:30], CODES[:30])
    texts = ["", *TEXTS]
    chosen = [texts[row] for row in pipe.doubts(texts, topn=10)]
    assert len(set(chosen) - {"", *TEXTS[:30]}) == 10
    nearest = np.abs(pipe.codebook.margins(chosen)).min(axis=1)
    assert nearest.max() < np.median(np.abs(pipe.codebook.margins(TEXTS)).min(axis=1))


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("define_codes", [{"A": ["a"], " ": ["b"]}], "name is empty"),
        ("define_codes", [{"Sound": ["a"], "sound ": ["b"]}], "'Sound' twice"),
        ("define_codes", [["Sound"]], "expected each code's name"),
        ("teach_codes", [["a", "b"], [["A"]]], "2 texts and 1 lists"),
        ("teach_codes", [["", " "], [["A"], ["B"]]], "No text has a code"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(pipe, method, arguments, message):
    pipe.define_codes({"Price": ["price"]})
    before = pipe.current
    with pytest.raises(ValueError, match=message):
        getattr(pipe, method)(*arguments)
    assert pipe.current is before
