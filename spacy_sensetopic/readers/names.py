"""Column names that say what a column holds."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache


@lru_cache(maxsize=1024)
def key(name: str) -> str:
    """A name without its case, spacing and punctuation: "Review Text" is "reviewtext"."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFC", name).casefold())


def _keys(names: str) -> list[str]:
    return [key(name) for name in names.split()]


# Labels and dates are in order of preference.
_NAMES = {
    "text": _keys(
        "text texts body content contents review reviews comment comments message document "
        "sentence paragraph abstract article tweet post feedback description transcript "
        "response answer verbatim narrative notes "
        "inhalt kommentar beschreibung nachricht rezension texte contenu commentaire avis "
        "texto contenido comentario reseña testo tekst "
        "текст отзыв комментарий сообщение 文本 内容 评论 正文 本文"
    ),
    "id": _keys("id docid documentid uuid guid identifier key"),
    "label": _keys(
        "label labels category class topic group newsgroup sentiment tag type rating stars score "
        "kategorie klasse catégorie categoría метка категория 标签 类别"
    ),
    "date": _keys(
        "date datetime timestamp createdat created publishedat published posted time year "
        "datum fecha дата 日期 时间"
    ),
    "code": _keys("code codes codename codelabel theme category label topic name"),
    "codes": _keys("codes suggestedcodes codenames"),
    "keywords": _keys("keywords keyword words terms searchterms synonyms phrases"),
}
_LAST_WORDS = {
    "text": {"text", "body", "content", "comment", "comments", "review", "feedback"},
    "id": {"id"},
    "label": {"label", "category", "class", "sentiment", "rating"},
    "date": {"date", "time", "timestamp", "datetime"},
    "keywords": {"keywords", "words", "terms"},
}


def rank(name: str, role: str) -> int | None:
    """How well `name` fits `role` (such as "text" or "date"): 0 is best, None not at all."""
    if len(name) > 40:
        return None
    name = name.rstrip("0123456789") if role == "keywords" else name
    if key(name) in _NAMES[role]:
        return _NAMES[role].index(key(name))
    # "review_text", "TweetDate" and "meta.label" say their role last, "date_posted" first.
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    if 2 <= len(words) <= 3 and (
        words[-1] in _LAST_WORDS.get(role, ()) or role == words[0] == "date"
    ):
        return len(_NAMES[role])
    return None


def has_text(names: Iterable[str], asked: str | None) -> bool:
    """Whether one of `names` is the text column that the user asked for, or else a usual one."""
    return any(key(n) == key(asked) if asked else rank(n, "text") is not None for n in names)


def is_known(name: str) -> bool:
    """Whether `name` is a usual column name, and so evidence that its row is a header.

    "Good review" could be a cell or a title, so a name with spaces counts only in a few forms.
    """
    if " " in name and not re.fullmatch(r"\w+ (text|body|id|date)", name, re.IGNORECASE):
        return False
    if name.endswith((".", "!")):
        return False
    usual = any(rank(name, role) is not None for role in ("text", "id", "label", "date"))
    return usual or key(name) in ("code", "codes", "keywords")
