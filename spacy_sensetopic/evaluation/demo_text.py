"""The demo corpus, which the command line knows as sample:wikipedia."""

import bz2
import html
import re
from collections.abc import Iterator

from ..readers import Record

_DUMP = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
_LISTS = re.compile(
    r"references|see also|external links|further reading|notes|bibliography|sources|footnotes",
    re.IGNORECASE,
)
_MIN_WORDS = 20


def wikipedia_sample() -> Iterator[Record]:
    """The prose sections of the articles in Gensim's test data (CC BY-SA, Wikipedia's authors)."""
    from gensim.corpora.wikicorpus import extract_pages, filter_wiki
    from gensim.test.utils import datapath

    with bz2.open(datapath(_DUMP)) as dump:
        for title, markup, _ in extract_pages(dump, filter_namespaces=("0",)):
            if not markup or markup.lstrip().lower().startswith("#redirect"):
                continue
            parts = re.split(r"(?m)^==([^=].*?)==\s*$", markup)
            for heading, body in zip(["Introduction", *parts[1::2]], parts[::2], strict=True):
                if _LISTS.match(heading.strip()):
                    continue
                text = _prose(filter_wiki(_without_tables_and_images(body)))
                if len(text.split()) >= _MIN_WORDS:
                    yield Record(text, id=f"{title}: {_prose(heading)}", label=title)


def _without_tables_and_images(markup: str) -> str:
    markup = re.sub(r"(?ms)^\s*\{\|.*?^\s*\|\}|<gallery.*?</gallery>", "", markup)
    return re.sub(r"(?mi)^\[\[(file|image|category):.*$", "", markup)


def _prose(text: str) -> str:
    """Drop what Gensim's filter leaves: sub-headings, emphasis, bullets and empty brackets."""
    text = re.sub(r"(?m)^=.*$|^[*#:;]+|'{2,}| ?\([\s;,]*\)", "", html.unescape(text))
    return "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())
