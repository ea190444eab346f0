"""Reviews on five subjects, in which "bank" has two senses, with markup wherever text can go."""

import base64
import gzip
import json
import random
import re
from collections import namedtuple

from spacy_sensetopic import SenseTopicModel

SUBJECTS = {
    "river": "river water fish boat shore stream mud reed flood otter willow current",
    "money": "money loan credit cash interest account deposit debt teller mortgage savings cheque",
    "music": "guitar drum song melody chord piano singer concert rhythm violin album choir",
    "garden": "garden rose tulip spade compost hedge lawn seed weed orchard daisy fern",
    "kitchen": "kitchen oven soup butter pepper flour ladle onion pastry garlic stew kettle",
}
MARKUP = "</script><!--<script><img/src=x/onerror=window.hacked=1>"
LABELS = ["$1 &lt; $2 %{x}", "</script>", "<a href='x'>best</a>"]
CODES = {f"Strings {MARKUP}": ["guitar", "violin"], "Debts": ["loan", "debt"]}
SECRETS = ["zq.secret@example.org", "4111 1111 1111 1111"]
SETTINGS = {
    "num_topics": 6,
    "num_themes": 5,
    "vector_size": 8,
    "workers": 1,
    "max_doc_share": 0.9,
    "hct": {"iterations": 30},
    "jtw": {"max_steps": 8, "batch_size": 128},
}

Row = namedtuple("Row", "id stars date")


def corpus(count=400, seed=0):
    """Texts, and their rows. The first label favours rivers, and "bank" turns to money in time."""
    rng, texts, rows = random.Random(seed), [], []
    for number in range(count):
        label, year = rng.choice(LABELS), rng.randrange(1960, 2000)
        late = (year - 1960) / 40
        weights = [(4 if label == LABELS[0] else 1) * 2 * (1 - late), 4 * late, 1, 1, 1]
        (subject,) = rng.choices(list(SUBJECTS), weights)
        sentences = []
        for _ in range(2):
            words = rng.choices(SUBJECTS[subject].split(), k=14)
            if subject in ("river", "money"):
                words[10] = "bank"
            # The emoji is one character in Python and two in JavaScript.
            sentences.append(f"😀 The {' '.join(words[:3])} of the {' '.join(words[3:])}.")
        aside = [MARKUP, *SECRETS][number % 12 :][:1]
        texts.append(" ".join([*aside, *sentences]))
        rows.append(Row(f"<u>{number}</u>", label, f"{year}-{number % 12 + 1:02}"))
    return texts, rows


def fitted(count=400, **settings):
    texts, rows = corpus(count)
    return SenseTopicModel(**SETTINGS | settings).fit(texts, metadata=rows)


def visit(page, address):
    """Follow a link in the open report, and wait until its view is drawn."""
    page.evaluate(
        """address => new Promise((done) => {
            history.pushState(null, "", `#${address}`);
            dispatchEvent(new Event("hashchange"));
            const main = document.querySelector("main");
            new MutationObserver(done).observe(main, { attributes: true });
        })""",
        address,
    )


def _unpacked(pack):
    return json.loads(gzip.decompress(base64.b64decode(pack)))


def page_content(path):
    """The page's data, with its packs opened."""
    html = path.read_text("utf-8")
    content = json.loads(re.search(r'"application/json">(.*?)</script>', html, re.DOTALL)[1])
    content["details"] = _unpacked(content["details"])
    content["wordPacks"] = [item for pack in content["wordPacks"] for item in _unpacked(pack)]
    return content
