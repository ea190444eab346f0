"""One definition of a word: in training, in annotation, and in plain text without spaCy."""

import pickle
import unicodedata
import warnings
from pathlib import Path

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc

from gensim_ext import Bundle, ModelFileError
from gensim_ext.corpus.lower_case import LowerCaseRules
from gensim_ext.corpus.words import WordRules, is_word
from spacy_sensetopic.corpus import (
    TokenStore,
    TrainingCorpus,
    Vocabulary,
    VocabularySettings,
    tokenize,
)
from spacy_sensetopic.corpus.advice import warn_of_language, warn_of_markup

ENGLISH = [
    ("It won't come, I'm gonna call", "it will not come am gonna call"),
    ("I dont, ain’t, can't and cannot; youre", "do not is not can not and can not you are"),
    ("im on OS/2 at 5:00pm", "am on os/2 at"),
    ("CA, AI and NT: my id, Na", "ca ai and nt my id na"),
    ("John's shouldn't've we'll they'd", "john should not have we will they"),
    ("5G, 4K and 16GB; 3.5mm 401k 401(k)", "5g 4k and 16gb 3.5mm 401k 401k"),
    ("C#, F#. (.NET) ASP.NET Node.js C++ B2B", "c# f# .net asp.net node.js c++ b2b"),
    ("Wi-Fi e-mail USB-C COVID-19 AT&T I/O TCP/IP", "wi-fi e-mail usb-c covid-19 at&t i/o tcp ip"),
    ("non-5G 4G/5G Wi\u2011Fi ｅ－ｍａｉｌ", "non-5g 4g 5g wi-fi e-mail"),
    ("well-known great-I 5-star #tag", "well known great star tag"),
    ("42 3.5 x j. 24/7 ™ :D me@example.org www.x.org example.com bbc.co.uk/news @name", ""),
    ("Mr. Smith of the U.S. doin' O'Brien’s", "mr smith of the u.s. doin o'brien"),
    ("ﬁne ｆｉｎｅ fi\u00adne fi\u200bne FINE 𝐟𝐢𝐧𝐞 f\u0456ne", "fine " * 7),
    ("Café CAFE\u0301 İstanbul TNFα", "café café istanbul tnfα"),
    (
        "<p>Lovely music.<br /><br />Costumes &amp; sets, <b>superb</b>, &nbsp;truly.</p>",
        "lovely music costumes sets superb truly",
    ),
    (
        '<a href="x.html" class="big link">caf&eacute;</a> &Eacute;cole &quot;wood&quot;',
        "café école wood",
    ),
    ("<script>var hidden = 1;</script> shown <!-- secret note --> too", "shown too"),
    ("<details open><summary>Clip</summary> <video controls> here </video>", "clip here"),
    ("if size < limit and count > zero", "if size limit and count zero"),
]


@pytest.fixture(scope="module")
def nlp():
    return spacy.blank("en")


def stored_keys(tokens):
    return [k for s in tokens.shards for k in s.keys.take(s.form_keys[s.tokens >> 1])]


def stored_words(texts, nlp):
    return list(filter(is_word, stored_keys(tokenize(texts, nlp, workers=1))))


@pytest.mark.parametrize(("text", "expected"), ENGLISH)
def test_every_entry_point_finds_the_same_words(nlp, text, expected):
    expected = expected.split()
    assert stored_words([text], nlp) == stored_words([nlp(text)], nlp) == expected
    assert WordRules("en").words(text) == expected
    vocabulary = Vocabulary(sorted({*expected, "other"}), rules=WordRules("en"))
    assert [vocabulary.words[i] for i in vocabulary.read([nlp(text)]).codes if i >= 0] == expected


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("de", "Straße STRASSE straße im Ei", ["straße", "ei", "im"]),
        ("tr", "ISPARTA Isparta ısparta İzmir izmir", ["ısparta", "izmir"]),
        ("el", "οδός ΟΔΟΣ Οδός νερό", ["οδός", "νερό"]),
        ("fa", "کتاب كتاب کتـــاب می\u200cرود می\u200cرود میرود", ["می\u200cرود", "کتاب"]),
        ("ro", "școală şcoală școală apă", ["școală", "apă"]),
        ("ru", "вода вoда ВОДА мост", ["вода", "мост"]),
        ("it", "quest'anno l’acqua dell'acqua", ["acqua", "anno"]),
        ("zh", "水iPhone水5G", ["水", "5g", "iphone"]),
        ("xx", "ｶﾒﾗ カメラ 물", ["カメラ", "물"]),
    ],
)
def test_spellings_of_one_word_are_one_and_shown_as_usually_written(lang, text, expected):
    nlp = spacy.blank(lang)
    vocabulary = Vocabulary.build(tokenize([text], nlp))
    assert vocabulary.words == expected
    for typed in text.split()[: 3 * (lang not in ("it", "zh", "xx"))]:
        assert vocabulary.spelling(typed) in expected


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("fr", "L'eau qu’il boit aujourd'hui", "eau il boit aujourd'hui"),
        ("it", "quest'anno l’acqua dell'isola", "anno acqua isola"),
    ],
)
def test_elided_pieces_are_dropped_with_or_without_a_tokenizer(lang, text, expected):
    assert (
        WordRules(lang).words(text) == stored_words([text], spacy.blank(lang)) == expected.split()
    )


def test_a_contraction_in_one_token_is_no_word_of_its_own(nlp):
    assert stored_words(["DON'T didn;t isn&#39;t don&#34;t It´s"], nlp) == ["not"] * 4 + ["it"]


def test_text_that_was_tokenised_with_spaces_has_no_pieces_either(nlp):
    doc = Doc(nlp.vocab, words=["we", "ca", "n't", "go", "5", "G"])
    assert stored_words([doc], nlp) == ["we", "can", "not", "go"]


def test_no_rule_reaches_into_the_next_document(nlp):
    assert stored_words(["buy 5", "G wo", "n't <b", "class='x'>"], nlp)[:3] == ["buy", "wo", "not"]


def test_training_and_annotation_agree_on_any_text(nlp):
    parts = [*"5GC#-'’ß<>&;/. \u200b", " ", "wo", "n't", "nt", "<br>", "&amp;", "fi", "Bank", "İ"]

    @settings(max_examples=150, deadline=None, derandomize=True, database=None)
    @given(st.lists(st.lists(st.sampled_from(parts), max_size=10).map("".join), min_size=1))
    def check(texts):
        docs = [nlp(text) for text in texts]
        tokens = tokenize(docs, nlp, workers=1)
        assert [tokens.text(n) for n in range(len(texts))] == texts
        keys = stored_keys(tokens)
        vocabulary = Vocabulary(sorted(set(keys)), rules=WordRules("en"))
        assert vocabulary.read(docs).codes.tolist() == [vocabulary.token2id[key] for key in keys]

    check()


def test_an_example_marks_the_whole_term(nlp):
    training = TrainingCorpus(
        tokenize(["My Wi-Fi broke"], nlp), Vocabulary(["wi-fi"], rules=WordRules("en"))
    )
    assert training.example(0) == ("My Wi-Fi broke", 3, 8)


def test_the_rules_and_stop_words_are_saved(nlp, tmp_path):
    tokenize(["the 5G mast"], nlp, folder=tmp_path)
    built = Vocabulary.build(TokenStore.open(tmp_path), VocabularySettings(stop_words=["The"]))
    built.read([nlp("5G")])
    bundle = Bundle.from_bytes(built.to_bundle().to_bytes(), "vocabulary")
    for copy in (Vocabulary.from_bundle(bundle), pickle.loads(pickle.dumps(built))):
        assert (copy.rules, copy.stop_words) == (WordRules("en"), {"the"})
        assert copy.read([nlp("5G")]).codes.tolist() == [copy.token2id["5g"], -1]
    bundle.meta["word_rules"]["version"] = 99
    with pytest.raises(ModelFileError, match="word rules"):
        Vocabulary.from_bundle(bundle)


def test_format_1_keeps_its_rules_when_it_learns_more(nlp):
    folder = Path(__file__).parents[1] / "fixtures" / "format_1_parts" / "tokens"
    assert TokenStore.open(folder).rules == LowerCaseRules()
    old = Vocabulary(["wo", "straße"], rules=LowerCaseRules())
    assert old.read([nlp("won't STRASSE Straße")]).codes.tolist() == [0, -1, -1, 1]
    text = f"gonna 5G Node.js STRASSE {unicodedata.normalize('NFD', 'Café')}"
    grown = Vocabulary.build(tokenize([text], nlp), base=old)
    assert grown.words[2:] == ["café", "gon", "na", "node.js", "strasse"]
    assert grown.rules == LowerCaseRules()
    again = tokenize([text], nlp, rules=LowerCaseRules()).under(WordRules("en"))
    assert stored_keys(again) == stored_keys(tokenize([text], nlp))


GERMAN = "Der Zug ist mit der Verspätung nach Wien gefahren und die Leute sind müde."
PROSE = "The train was late again, and all of the people on it were tired."


@pytest.mark.parametrize(
    ("texts", "lang", "flag"),
    [
        ([GERMAN], "en", "--lang de"),
        ([GERMAN, PROSE], "en", "--lang de"),
        ([PROSE], "de", "--lang en"),
        (["Le train est arrivé en retard et les gens sont très fatigués."], "en", "--lang fr"),
        (
            ["El tren llegó tarde a la ciudad y todos los viajeros estaban cansados."],
            "en",
            "--lang es",
        ),
        (["Поезд опять опоздал, и все люди в нём очень устали."], "en", "--lang ru"),
        (["今日は東京で雨が降っています。"], "en", "--lang ja"),
        (["今天北京下雨了，火车晚点。"], "xx", "--lang zh"),
        (["รถไฟมาสายอีกแล้ว"], "en", "--lang th"),
        ([PROSE] * 9 + [GERMAN], "en", None),
        ([GERMAN], "de", None),
        ([GERMAN], "xx", None),
        (["今天北京下雨了，火车晚点。"], "zh", None),
        (["river bank mud die van son pour", "loan cash rate fund"], "en", None),
        (["", "42"], "en", None),
    ],
)
def test_another_language_is_named_with_its_flag(nlp, texts, lang, flag):
    tokens = tokenize(texts, spacy.blank("zh") if lang == "zh" else nlp)
    with warnings.catch_warnings(record=True, action="always") as caught:
        warn_of_language(tokens, lang)
    assert [flag in str(warning.message) for warning in caught] == [True] * bool(flag)


def test_only_real_markup_is_warned_of(nlp):
    plain = ["a < b, R&D and <ann@example.org>", "vector<int> & more"]
    with warnings.catch_warnings(action="error"):
        warn_of_markup(tokenize(plain, nlp))
    for marked in ("one<br>two", "fish &amp; chips", "it&#39;s"):
        with pytest.warns(UserWarning, match="HTML.*strip_html.*Document 2"):
            warn_of_markup(tokenize([*plain, marked], nlp))
