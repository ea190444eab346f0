"""What a word is: the one definition, for spaCy's tokens and for plain text.

Every token has a *key*, under which it is counted. A key for which `is_word` holds may join a
vocabulary. Most keys follow from the token alone (`WordRules.key`). The others depend on tokens
that touch it (`WordRules.run_keys`) or on HTML around it (`WordRules.markup_keys`).
"""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import accumulate, groupby, pairwise
from typing import Any

import regex

from .markup import strip_html, strip_html_from_pieces
from .spelling import fold, tidy

MAX_WORD_LENGTH = 50
CONTINUED = ""
"""The key of a term's later tokens, such as the "G" of "5G". Its first token has the term."""
MARKUP = "<>"
"""The key of a token that is only HTML."""

_PART = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*+"
# Inside "covid-19", "o'brien", "node.js", "at&t", "col·lecció" and a merged "new york".
_WORD = regex.compile(
    rf"(?=.*\p{{L}})(?:{_PART}(?:(?:[-'._+#&·׳״ ]++){_PART})*+(?:\+\+?|#)?"
    rf"|(?:{_PART}\.){{2,}}|\.net|\p{{L}}/\p{{L}}|\p{{L}}+/\d+)"
)
_INNER_WORD = regex.compile(
    rf"\.net\b|(?:\d++:(?=\d))*{_PART}(?:[-'_&]{_PART}|\.(?:js|net)\b)*+(?:\+\+|#(?!\w))?"
)
_DOMAINS = "com|org|net|edu|gov|mil|int|info|biz|app|dev|xyz|online|site|shop|blog"
# Two letters end an address too, unless they end a program's name. ".NET" ends a few as well.
_HOST = rf"(?<!^(?:asp|vb|ado|ml|json|c#))\.(?:{_DOMAINS}|(?!js|ts|py|rb|sh|cs|md)[a-z]{{2}})"
_ADDRESS = regex.compile(rf"@|://|^www\.|^[/\\~]|[\p{{L}}\p{{N}}]{_HOST}(?:$|[/:?#])")
# What spaCy cuts into pieces that mean nothing alone: "5G", "C#", "e-mail", "USB-C", "Wi-Fi",
# "3-D" and "I/O". An "I" or "a" after a dash usually starts a clause.
_TERM = regex.compile(
    r"""(?<![\p{L}\p{N}])(?:
        \d++(?:[.,]\d++)?\p{Cased}++ | \p{Cased}\#
      | (?<!-)(?:\p{Cased}-\p{Cased}++ | \p{Cased}++-(?:fi|[^\P{Cased}ia]) | \d++-\p{Cased})(?!-)
      | (?<!/)[a-z]/[a-z](?![/+\#])
    )(?![\p{L}\p{N}])""",
    regex.VERBOSE,
)
# Without its apostrophe, a contraction is read only where it spells no other common word.
_CONTRACTION = regex.compile(
    r"""(?P<host>ai|are|ca|could|dare|did|do|does|had|has|have|is|may|might|must|need|ought|sha
            |should|was|were|wo|would)(?P<end>n'?t)(?P<end>'?ve)?
      | (?P<host>can)(?P<end>not)
      | (?P<host>.+?)(?P<end>n't|'ll|'ve|'re|'m|'s|'d)+
      | (?P<host>i)(?P<end>m|ve)
      | (?P<host>could|should|would|might|must|not|we|who)(?P<end>ve)
      | (?P<host>he|she|who|it)(?P<end>ll(?<!hell)|d(?<!shed)|s(?<!its))(?P<end>ve)?
      | (?P<host>you|they|that|there|these|those|this|what|when|where|why|how)
            (?P<end>ll|ve|re|d|s)(?P<end>ve)?""",
    regex.VERBOSE,
)
_NEGATED = {"ai": "is", "ca": "can", "sha": "shall", "wo": "will"}
_ENDINGS = {"nt": "not", "not": "not", "ll": "will", "ve": "have", "re": "are", "m": "am"}
# spaCy takes these for contractions too, but its pieces would lose the word or invent one.
_UNCUT = frozenset(["id", "wed", "shed", "gonna", "gotta", "c'mon", "y'all", "yall"])
# Plain text is cut where spaCy's English rules would, and into single Chinese characters.
_CHUNK = regex.compile(r"\p{Han}|[^\s\p{Han}]+")
_SIGNS = str.maketrans("\u2010\u2011－＃＋．", "---#+.")
_TOKEN = regex.compile(
    r"""(?<!\w)\.(?i:net)\b | (?:\p{L}\.){2,}+(?!\p{L})  # .NET, U.S.
      | \d++\(\p{L}\) | \p{L}++/\d++\b | \d++(?::\d++)++\w*+  # 401(k), OS/2, 5:00pm
      | [\w\p{Cf}]++
        (?:(?: ['’‘`´&·׳״] | [;"](?=t\b) | -(?=\d) | \.(?!(?<=\p{Ll}\.)\p{Lu}) )[\w\p{Cf}]++)*+
        (?:\+\+)?
      | \S""",
    regex.VERBOSE,
)
# The "l'" of "l'eau" and the "dell'" of "dell'acqua", in the languages that write them.
_ELIDING = ("ca", "fr", "it")
_ELIDED = regex.compile(r"(?i)\b(?:[cdjlmnst]|\p{L}*(?:qu|ll)|un|quest)['’](?=\p{L})")
_CLAUSE = regex.compile(r"(\d+)\(([a-z])\)?")  # "401(k)", whose last bracket spaCy cuts off
_JOINS = regex.compile(r"[\p{Cased}\d]|^[-#/]$")
_CACHED = 100_000


def is_word(key: str) -> bool:
    """False for punctuation, numbers, addresses and single letters of an alphabet."""
    if len(key) == 1:  # One ideograph or Hangul syllable is a word.
        return key.isalpha() and unicodedata.east_asian_width(key) == "W"
    if len(key) > MAX_WORD_LENGTH:
        return False
    return key.isalpha() or bool(_WORD.fullmatch(key) and not _ADDRESS.search(key))


def may_join(text: str) -> bool:
    """Whether a token can be part of a term or a contraction with a token that touches it."""
    return bool(_JOINS.search(text))


@dataclass(frozen=True)
class WordRules:
    """The rules for one language. A model saves them, and reads text by them for ever."""

    lang: str = "xx"
    version: int = 2

    @property
    def meta(self) -> dict[str, Any]:
        """What a bundle saves, for `read_rules`."""
        return {"word_rules": asdict(self)}

    def fold(self, text: str) -> str:
        """One spelling for all that a reader could not tell from `text`."""
        return fold(text, self.lang) or text

    def spell(self, text: str) -> str:
        """`text` in lower case, as a vocabulary would show it."""
        return tidy(text, self.lang)

    def key(self, text: str) -> str:
        """The key of a token that stands alone. One such as "“good" or "Mr." has its word's."""
        key = self.fold(text)
        if len(key) > 2 * MAX_WORD_LENGTH:
            return key
        if key == "n't" and self.lang == "en":
            return "not"
        if words := self._contracted(key):
            return "not" if "not" in words else self.key(words[0])
        if key.isalnum() or is_word(key) or key[:1] == "'" or _ADDRESS.search(key):
            return key
        if clause := _CLAUSE.fullmatch(key):
            return clause[1] + clause[2]
        inner = max(filter(is_word, _INNER_WORD.findall(key)), key=len, default=key)
        return key if inner == key else self.key(inner)

    def run_keys(self, tokens: Sequence[str]) -> dict[int, str]:
        """By position, the keys that tokens have because they touch: a term's or a contraction's.

        "5", "G" gives {0: "5g", 1: CONTINUED}, and "wo", "n't" gives {0: "will", 1: "not"}.
        """
        return _run_keys(self, tuple(tokens))

    def markup_keys(self, tokens: Sequence[str], spaces: Iterable[int]) -> dict[int, str]:
        """By position, the keys of a document's tokens that hold HTML: those of what is left."""
        pieces = [f"{text} " if space else text for text, space in zip(tokens, spaces, strict=True)]
        keys = {}
        for position, left in enumerate(strip_html_from_pieces(pieces)):
            if left != pieces[position]:
                rest = [self.key(part) for part in left.split()] or [MARKUP]
                keys[position] = max(filter(is_word, rest), key=len, default=rest[0])
        return keys

    def words(self, text: str) -> list[str]:
        """The keys of a plain text's words, stop words included, with no tokenizer."""
        return [key for key, _ in self.spelled_words(text)]

    def spelled_words(self, text: str) -> list[tuple[str, str]]:
        """`words`, each with its spelling in lower case, such as ("strasse", "straße")."""
        chunks = _CHUNK.findall(strip_html(text))
        return [word for chunk in chunks for word in _chunk_words(self, chunk)]

    def _contracted(self, key: str) -> list[str] | None:
        """The words that an English contraction stands for. An "'s" or "'d" is left as it is."""
        if self.lang != "en" or key in _UNCUT:
            return None
        # The keys beside the apostrophe give "didn;t", and broken exports give 'don"t'.
        match = _CONTRACTION.fullmatch(key.replace(";", "'").replace('"', "'"))
        if match is None:
            return None
        host, ends = match["host"], [end.replace("'", "") for end in match.captures("end")]
        host = _NEGATED.get(host, host) if ends[0] == "nt" else host
        return [host, *(_ENDINGS.get(end, f"'{end}") for end in ends)]


@lru_cache(_CACHED)
def _run_keys(rules: WordRules, tokens: tuple[str, ...]) -> dict[int, str]:
    folded = [rules.fold(token) for token in tokens]
    text, bounds = "".join(folded), [0, *accumulate(map(len, folded))]
    keys = {}
    for position, (token, following) in enumerate(pairwise(folded)):
        if token[-1] == "'" and following[0].isalpha():
            keys[position] = token  # An elided word, such as French "jusqu'", is not "jusqu".
    spans = [match.span() for match in _TERM.finditer(text)]
    if rules.lang == "zh" and len(text) == len(tokens) and text.isalnum():  # "i", "P", "h", ...
        spans = [(0, len(text))]
    for start, end in spans:
        inside = [n for n in range(len(tokens)) if bounds[n] < end and bounds[n + 1] > start]
        if is_word(text[bounds[inside[0]] : end]):  # "non-5", "G" is one word too.
            start = bounds[inside[0]]
        # A token that reaches outside the term keeps a word of its own, as "5G/4" does in "5G/4G".
        free = [n for n in inside if start <= bounds[n] and bounds[n + 1] <= end]
        if len(inside) > 1 and free and not any(is_word(folded[n]) for n in {*inside} - {*free}):
            keys |= dict.fromkeys(free, CONTINUED) | {free[0]: text[start:end]}
    # A contraction ends the run, but may follow a hyphen or a slash: "can/won't".
    first = max((n + 1 for n, token in enumerate(folded) if token in ("-", "#", "/")), default=0)
    last = folded[first:]
    if rules.lang == "en" and len(last) > 1 and "".join(last) in _UNCUT:
        keys |= dict.fromkeys(range(first, len(tokens)), CONTINUED) | {first: "".join(last)}
    elif len(words := rules._contracted("".join(last)) or ()) == len(last) > 1:
        keys |= {n: word for n, word in enumerate(words, first) if word != folded[n]}
    return keys


@lru_cache(_CACHED)
def _chunk_words(rules: WordRules, chunk: str) -> list[tuple[str, str]]:
    """The words of a run of text without spaces."""
    chunk = chunk.translate(_SIGNS)
    if rules.lang in _ELIDING:
        chunk = _ELIDED.sub("", chunk)
    if _ADDRESS.search(chunk.lower().strip("()[]<>\"'“”‘’.,;:!?*")):
        return []
    words = []
    for joins, group in groupby(_TOKEN.findall(chunk), may_join):
        tokens = list(group)
        keys = rules.run_keys(tokens) if joins and len(tokens) > 1 else {}
        for position, token in enumerate(tokens):
            if position in keys:
                words.append(keys[position])
            else:
                words += map(rules.key, rules._contracted(rules.fold(token)) or [token])
    written = {rules.fold(token): tidy(token, rules.lang) for token in _TOKEN.findall(chunk)}
    return [(key, written.get(key, key)) for key in words if is_word(key)]
