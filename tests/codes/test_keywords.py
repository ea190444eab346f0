import pytest

from spacy_sensetopic.codes.words import Keywords, Language, clauses

ENGLISH = Language(
    "en", ["not", "no", "never"], ["the", "does", "is", "keep", "on", "really", "up"]
)
BOOK = {
    "Wi-Fi": ["wifi", "connection drops"],
    "Setup": ["set up", "install*"],
    "Works": ["works"],
    "Broken": ["does not work", "stopped working"],
    "Other": ["C++", "电池", "👎", "Café.", "overheats", "news", "friendly"],
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("WIFI!", "Wi-Fi"),
        ("No Wi-Fi here", "Wi-Fi"),
        ("The connection keeps on\ndropping", "Wi-Fi"),
        ("A good connection. Drops are rare", ""),
        ("the connection never drops", ""),
        ("my wife drops it", ""),
        ("Easy setup", "Setup"),
        ("the set-up worked", "Setup Works"),
        ("An installer came", "Setup"),
        ("It doesn’t really work", "Broken"),
        ("it no longer works", "Broken"),
        ("dont work", "Broken"),
        ("It stopped working", "Broken"),
        ("No problem, works", "Works"),
        ("The clock works but the radio won't work", "Works Broken"),
        ("I write c++", "Other"),
        ("I write C", ""),
        ("这个电池很好", "Other"),
        ("meh👎", "Other"),
        ("a cafe\u0301", "Other"),
        ("It overheated", "Other"),
        ("It is new", ""),
        ("My friends", ""),
        ("Friendly staff", "Other"),
        ("", ""),
    ],
)
def test_keywords(text, expected):
    (found,) = Keywords(list(BOOK.values()), ENGLISH).find([text], ENGLISH.stems([text]))
    assert [name for name, has in zip(BOOK, found, strict=True) if has] == expected.split()


def test_clauses_end_at_punctuation_but_not_within_a_number():
    text = "Loud, at $1,200.50 but so slow!!Why?"
    assert clauses(text) == ["Loud", "at $1,200.50", "but so slow!!", "Why?"]
