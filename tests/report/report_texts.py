"""Texts on three subjects, in which "bank" has two senses, with markup wherever text can go."""

import base64
import gzip
import json
import random
import re

SUBJECTS = {
    "river": "river water fish boat shore stream mud reed flood otter willow current",
    "money": "money loan credit cash interest account deposit debt teller mortgage savings cheque",
    "music": "guitar drum song melody chord piano singer concert rhythm violin album choir",
}
# A top word of every "music" text, and an ambiguous word.
TAG_WORD, TAG_BANK = "<b>solo</b>", "</script><i>x&amp;"
MARKUP = "</script><!--<script><img/src=x/onerror=window.hacked=1>"
LABELS = {"river": "<a href='x'>river</a>", "money": "$1 &lt; $2 %{x}", "music": "</script>"}
CONFIG = {
    "num_topics": 3,
    "vector_size": 8,
    "workers": 1,
    "hct": {"iterations": 30},
    "jtw": {"max_steps": 8, "batch_size": 128},
}


def corpus(count=240, seed=0, year=2024):
    """Texts, and their (id, label, date). Each subject has four months of its own."""
    rng, texts, rows = random.Random(seed), [], []
    for number in range(count):
        index, sentences = number % 3, []
        subject = list(SUBJECTS)[index]
        for _ in range(2):
            words = rng.choices(SUBJECTS[subject].split(), k=10)
            words[4] = TAG_WORD if subject == "music" else "bank"
            if subject != "music":
                words[7] = TAG_BANK
            # The emoji is one character in Python and two in JavaScript.
            sentences.append(f"😀 The {' '.join(words[:3])} of the {' '.join(words[3:])} .")
        texts.append(f"{MARKUP} {' '.join(sentences)}")
        month = 4 * index + number // 3 % 4 + 1
        rows.append(
            (f"<u>{number}</u>", LABELS[subject], f"{year}-{month:02}-{number % 27 + 1:02}")
        )
    return texts, rows


def topic_of(pipe, subject):
    return int(pipe.hct.global_vector(SUBJECTS[subject].split()[0]).argmax())


def page_content(html):
    """The page's data, with its packs opened."""
    content = json.loads(re.search(r'"application/json">(.*?)</script>', html, re.DOTALL)[1])
    for name in ("topicPacks", "wordPacks"):
        packs = [json.loads(gzip.decompress(base64.b64decode(pack))) for pack in content[name]]
        content[name] = [item for pack in packs for item in pack]
    return content
