"""HTML left in scraped text.

A parser would take "a<b and c>d", <ann@example.org> and vector<int> for tags and lose their words,
so only what cannot be prose counts as markup here.
"""

import html.entities
import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate

_INLINE = (
    "a|abbr|b|big|cite|code|del|em|font|i|ins|mark|s|small|span|strike|strong|sub|sup|tt|u|wbr"
)
_BLOCK = (
    "article|aside|audio|blockquote|body|br|button|caption|center|dd|details|div|dl|dt|fieldset|"
    "figcaption|figure|footer|form|h[1-6]|head|header|hr|html|iframe|img|input|kbd|label|legend|li|"
    "link|main|meta|nav|noscript|o:p|ol|option|p|picture|pre|q|script|section|select|style|summary|"
    "svg|table|tbody|td|textarea|tfoot|th|thead|time|title|tr|ul|video"
)
# No part looks past the next tag of its kind, so that a search takes linear time.
TAG = re.compile(
    rf"""<(?:
        (?P<code>script|style)\b[^<>]*+>(?:[^<]|<(?!/?(?P=code)\b))*+</(?P=code)\s*>
      | !--(?:(?!<!--|-->).)*+-->
      | (?:!doctype|\?xml)\b[^<>]*+>
      | (?:{_INLINE}|{_BLOCK})(?:\s+[\w:-]+=[^<>]*+|\s*+)>
      | (?:audio|details|input|option|table|td|video)
            (?:\s+(?:autoplay|border|checked|controls|disabled|nowrap|open|selected))++[^<>]*+>
      | [a-z][\w:-]*+(?:\s[^<>=]*+=\s*["'][^<>]*+|\s*+/)>
      | /[a-z][\w:-]*+\s*+>
    )""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
# Only with its semicolon: "&copy=1" is part of an address. Feeds often escape twice.
ENTITY = re.compile(r"&(?:amp;)?(?:[A-Za-z][A-Za-z0-9]{1,31}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});")
# How either of them starts. It spares a closer look at the text around <ann@example.org> and R&D.
MARKUP_START = re.compile(r"<(?:[!?/]|[A-Za-z][\w:-]*+(?:[\s/>]|$))|&#?\w+;")

_TAGS = re.compile(rf"(?:{TAG.pattern}[ \t]*+)+", TAG.flags)
_INSIDE_A_WORD = re.compile(
    rf"(?:<(?:{_INLINE})(?:\s[^<>]*)?>)*(?:</(?:{_INLINE})>)*", re.IGNORECASE
)


def strip_html(text: str) -> str:
    """`text` as a browser shows it: without tags, scripts and comments, and with real signs."""
    if "<" not in text and "&" not in text:
        return text
    # Entities go first, since feeds also escape whole tags.
    return _TAGS.sub(_gap, ENTITY.sub(_character, text))


def strip_html_from_pieces(pieces: Sequence[str]) -> list[str]:
    """What is left of each piece of one text, such as its tokens, once the HTML is gone."""
    return _substitute(_substitute(pieces, ENTITY, _character), TAG, lambda _: " ")


def _substitute(
    pieces: Sequence[str], pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str]
) -> list[str]:
    """`pattern.sub` across pieces. A replacement goes to the piece that holds the match's name."""
    text, bounds = "".join(pieces), [0, *accumulate(map(len, pieces))]
    if not pattern.search(text):
        return list(pieces)
    characters = list(text)
    changed: set[int] = set()
    for match in pattern.finditer(text):
        start, end = match.span()
        if (new := replace(match)) != match.group():
            characters[start:end] = [""] * (end - start)
            characters[end - 2] = new
            changed.update(range(bisect_right(bounds, start) - 1, bisect_right(bounds, end - 1)))
    return [
        "".join(characters[bounds[n] : bounds[n + 1]]) if n in changed else piece
        for n, piece in enumerate(pieces)
    ]


def _character(entity: re.Match[str]) -> str:
    name = entity.group().removeprefix("&amp;").lstrip("&") or "amp;"
    if name[0] != "#" and name not in html.entities.html5:
        return entity.group().replace("&amp;", "&")
    return html.unescape(f"&{name}").replace("\xa0", " ")


def _gap(tags: re.Match[str]) -> str:
    """Tags part their neighbours, unless they only style them, as in "<b>un</b>fair"."""
    before = tags.string[tags.start() - 1 : tags.start()]
    return "" if before.isspace() or _INSIDE_A_WORD.fullmatch(tags.group()) else " "
